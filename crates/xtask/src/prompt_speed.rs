//! Times the prompt hook against a search, each a fresh process.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use serde_json::json;
use wellkept_core::{Clock, Draft, Filter, ImportFrom, Kind, Vault};

use crate::history::{self, race, succeed};

const ROUNDS: usize = 41;

#[derive(clap::Args)]
pub(crate) struct PromptSpeed {
    /// A release build
    #[arg(long, default_value = "target/release/kept")]
    kept: PathBuf,
    #[arg(long, default_value_t = 1000)]
    conversations: usize,
    /// The numbers of notes to measure with, in rising order
    #[arg(long, value_delimiter = ',', default_value = "100,1000,10000")]
    notes: Vec<usize>,
}

impl PromptSpeed {
    pub(crate) fn run(self) -> Result<()> {
        let (scratch, kept) = (tempfile::tempdir()?, std::path::absolute(&self.kept)?);
        let (vault, event) = (scratch.path().join("vault"), scratch.path().join("event.json"));
        let person = Vault::open(&vault, Clock::new(None, TimeZone::UTC))?.person(None);
        person.import(ImportFrom::Stream(&mut turns(self.conversations).as_bytes()), None, &mut |_| {})?;
        let command = || {
            let mut command = Command::new(&kept);
            command.env_clear().current_dir(&scratch).env("HOME", scratch.path()).env("KEPT_VAULT", &vault);
            command
        };
        println!("| Notes | Search | Prompt hook | Ratio |\n|--:|--:|--:|--:|");
        for (&before, &count) in [0].iter().chain(&self.notes).zip(&self.notes) {
            person.remember_all(&(before..count).map(note).collect::<Vec<_>>())?;
            // Every prompt brings a note up in a new conversation, which is the most that the hook ever does.
            let hook = |round| {
                let message = json!({"hook_event_name": "UserPromptSubmit", "session_id": format!("{count}-{round}"), "prompt": history::question(round)});
                fs::write(&event, message.to_string())?;
                succeed(command().args(["hook", "claude-code"]).stdin(File::open(&event)?))
            };
            let search = |round| succeed(command().args(["search", &history::question(round)]));
            let given = person.briefs_given(&Filter::default())?.len();
            let [search, hook] = race(ROUNDS, [&search, &hook])?;
            ensure!(
                person.briefs_given(&Filter::default())?.len() > given + ROUNDS / 2,
                "the hook injected too little to be timed"
            );
            println!("| {count} | {:.1} ms | {:.1} ms | {:.2} |", 1000.0 * search, 1000.0 * hook, hook / search);
        }
        Ok(())
    }
}

fn turns(conversations: usize) -> String {
    let lines = |number: usize| {
        let turns = history::conversation(number, 270).into_iter().zip(["user", "assistant"].iter().cycle());
        turns.map(move |(text, role)| {
            format!("{}\n", json!({"conversation": number.to_string(), "role": role, "text": text}))
        })
    };
    (0..conversations).flat_map(lines).collect()
}

/// Every tenth is an intent.
fn note(number: usize) -> Draft {
    let mut draft = Draft::new(format!("{} {}", history::question(number), history::question(usize::MAX - number)));
    if number.is_multiple_of(10) {
        (draft.kind, draft.details.when) = (Some(Kind::Intent), Some(history::question(number)));
    }
    draft
}
