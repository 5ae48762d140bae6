//! Times the built `kept`, each search being a fresh process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::history::{self, race, seconds, succeed};

#[derive(clap::Args)]
pub(crate) struct Speed {
    /// A release build. ripgrep and GNU time are needed too
    #[arg(long, default_value = "target/release/kept")]
    kept: PathBuf,
    /// The default makes about 100,000 turns
    #[arg(long, default_value_t = 8000)]
    conversations: usize,
}

impl Speed {
    pub(crate) fn run(self) -> Result<()> {
        let (scratch, kept) = (tempfile::tempdir()?, std::path::absolute(&self.kept)?);
        let path = |name: &str| scratch.path().join(name);
        let in_vault = |program: &Path, vault: &str| {
            let mut command = Command::new(program);
            command.env_clear().current_dir(path("")).env("HOME", path("")).env("KEPT_VAULT", path(vault));
            command
        };
        let megabytes = write_history(&path("history"), self.conversations)? / 1_000_000;
        println!("{} turns, {megabytes} MB", self.conversations * history::TURNS_EACH);

        let fts5 = seconds(|| index_with_fts5(&path("history"), &path("fts5.sqlite")))?;
        let mut measured = in_vault(Path::new("/usr/bin/time"), "large");
        let first =
            seconds(|| succeed(measured.args(["-f", "%M", "-o", "peak"]).arg(&kept).args(["import", "history"])))?;
        let peak = fs::read_to_string(path("peak"))?.trim().parse::<u64>()? / 1024;
        println!("import: {first:.1} s, {:.2} times FTS5, in {peak} MB", first / fts5);
        let again = seconds(|| succeed(in_vault(&kept, "large").args(["import", "history"])))?;
        println!("unchanged import: {:.1}% of the first", 100.0 * again / first);

        let search = |round| succeed(in_vault(&kept, "large").args(["search", &history::question(round)]));
        let scan = |round| {
            let word = history::question(round).split(' ').max_by_key(|word| word.len()).map(str::to_owned);
            let found = Command::new("rg").args(["-ilF", "--no-ignore"]).args(word).arg(path("history")).output();
            found.map(drop).context("cannot run rg")
        };
        let [search, scan] = race(41, [&search, &scan])?;
        println!("search: {:.1} ms, {:.1} times as fast as ripgrep", 1000.0 * search, scan / search);

        let add_and_find = |vault: &str, round: usize| {
            let turn = json!({"conversation": format!("new{round}"), "role": "user", "text": format!("Call it heron{round}.")});
            fs::write(path("new.jsonl"), format!("{turn}\n"))?;
            succeed(in_vault(&kept, vault).args(["import", "new.jsonl"]))?;
            succeed(in_vault(&kept, vault).args(["search", &format!("heron{round}")]))
        };
        let [large, small] = race(11, [&|round| add_and_find("large", round), &|round| add_and_find("small", round)])?;
        println!("adding a turn and finding it: {:.2} times what it costs in an empty vault", large / small);
        Ok(())
    }
}

/// Writes Claude Code transcripts, and returns their size.
fn write_history(folder: &Path, conversations: usize) -> Result<usize> {
    fs::create_dir(folder)?;
    let mut size = 0;
    for number in 0..conversations {
        let line = |(turn, text): (usize, &String)| {
            let (role, content) = match turn % 2 {
                0 => ("user", json!(text)),
                _ => ("assistant", json!([{"type": "text", "text": text}])),
            };
            let record = json!({
                "type": role, "sessionId": format!("session-{number}"), "uuid": format!("{number}-{turn}"),
                "parentUuid": turn.checked_sub(1).map(|parent| format!("{number}-{parent}")),
                "timestamp": "2026-03-02T09:14:00Z", "cwd": "/srv/app", "message": {"role": role, "content": content},
            });
            format!("{record}\n")
        };
        let transcript: String = history::conversation(number, 270).iter().enumerate().map(line).collect();
        size += transcript.len();
        fs::write(folder.join(format!("session-{number}.jsonl")), transcript)?;
    }
    Ok(size)
}

fn index_with_fts5(history: &Path, file: &Path) -> Result<()> {
    let database = rusqlite::Connection::open(file)?;
    database.execute_batch("create virtual table turns using fts5(text, tokenize = porter); begin")?;
    let mut insert = database.prepare("insert into turns values (?)")?;
    for transcript in history.read_dir()? {
        for line in fs::read_to_string(transcript?.path())?.lines() {
            let content = &serde_json::from_str::<Value>(line)?["message"]["content"];
            insert.execute([content.as_str().or(content[0]["text"].as_str())])?;
        }
    }
    Ok(database.execute_batch("commit")?)
}
