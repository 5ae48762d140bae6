//! Times the capture of one more turn of a 50 MB transcript, against that of a small one.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::history::succeed;

const ROUNDS: usize = 31;

#[derive(clap::Args)]
pub(crate) struct HookSpeed {
    /// A release build
    #[arg(long, default_value = "target/release/kept")]
    kept: PathBuf,
}

impl HookSpeed {
    pub(crate) fn run(self) -> Result<()> {
        let kept = std::path::absolute(&self.kept)?;
        let mut sessions = [Session::of(50_000)?, Session::of(50_000_000)?];
        for session in &sessions {
            let mut calls = vec![session.hook(&kept)?];
            while calls.last().is_some_and(|(_, finished)| !finished) {
                ensure!(calls.len() < 1000, "the hook makes no progress");
                calls.push(session.hook(&kept)?);
            }
            let longest = calls.iter().map(|(took, _)| *took).max().unwrap_or_default();
            println!("{} turns from nothing: {} calls, the longest {longest:.0?}", session.turns, calls.len());
        }
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (session, times) in sessions.iter_mut().zip(&mut times) {
                session.speak()?;
                times.push(session.hook(&kept)?);
            }
        }
        let [(small, true), (large, true)] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1) else {
            bail!("the hook usually runs out of time");
        };
        println!(
            "one more turn: {small:.1?} at 50 kB, {large:.1?} at 50 MB, ratio {:.2}",
            large.div_duration_f64(small)
        );
        Ok(())
    }
}

/// A Claude Code session with a vault of its own.
struct Session {
    home: TempDir,
    transcript: File,
    turns: usize,
}

impl Session {
    fn of(bytes: u64) -> Result<Self> {
        let home = TempDir::new()?;
        fs::write(home.path().join("event.json"), r#"{"hook_event_name": "Stop", "transcript_path": "s.jsonl"}"#)?;
        let mut session = Self { transcript: File::create(home.path().join("s.jsonl"))?, home, turns: 0 };
        while session.transcript.metadata()?.len() < bytes {
            session.speak()?;
        }
        Ok(session)
    }

    fn speak(&mut self) -> Result<()> {
        self.turns += 1;
        let words: String = (0..300).map(|word| format!("w{} ", (word * 7919 + self.turns * 31) % 20_000)).collect();
        let message = json!({"role": "user", "content": words});
        let record = json!({"type": "user", "sessionId": "s", "uuid": self.turns.to_string(), "message": message});
        Ok(self.transcript.write_all(format!("{record}\n").as_bytes())?)
    }

    /// How long the hook took, and whether it captured everything.
    fn hook(&self, kept: &Path) -> Result<(Duration, bool)> {
        let (home, mut command, start) = (self.home.path(), Command::new(kept), Instant::now());
        command.env_clear().env("HOME", home).current_dir(home).args(["hook", "claude-code", "--vault", "vault"]);
        succeed(command.stdin(File::open(home.join("event.json"))?))?;
        let (took, log) = (start.elapsed(), home.join("vault/.local/capture/claude-code"));
        let outcome: Value = serde_json::from_slice(&fs::read(&log)?)?;
        fs::remove_file(log)?;
        let failure = outcome["last_error"]["cause"].as_str();
        ensure!(matches!(failure, None | Some("time")), "the hook failed: {failure:?}");
        Ok((took, failure.is_none()))
    }
}
