//! What capturing one more turn costs for a 50 MB transcript, against a small one: `cargo bench --bench hook`.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const ROUNDS: usize = 31;

/// A Claude Code session with a vault of its own.
struct Session {
    home: TempDir,
    transcript: File,
    turns: usize,
}

impl Session {
    fn of(bytes: u64) -> Self {
        let home = TempDir::new().unwrap();
        let mut session = Self { transcript: File::create(home.path().join("s.jsonl")).unwrap(), home, turns: 0 };
        while session.transcript.metadata().unwrap().len() < bytes {
            session.speak();
        }
        session
    }

    fn speak(&mut self) {
        self.turns += 1;
        let words: String = (0..300).map(|word| format!("w{} ", (word * 7919 + self.turns * 31) % 20_000)).collect();
        let message = json!({"role": "user", "content": words});
        let record = json!({"type": "user", "sessionId": "s", "uuid": self.turns.to_string(), "message": message});
        self.transcript.write_all(format!("{record}\n").as_bytes()).unwrap();
    }

    /// How long the hook took, and whether it captured everything.
    fn hook(&self) -> (Duration, bool) {
        let (log, start) = (self.home.path().join("vault/.local/capture/claude-code"), Instant::now());
        let mut command = Command::new(env!("CARGO_BIN_EXE_kept"));
        command.env_clear().env("HOME", self.home.path()).current_dir(self.home.path());
        command.args(["hook", "claude-code", "--vault", "vault"]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(br#"{"hook_event_name": "Stop", "transcript_path": "s.jsonl"}"#).unwrap();
        child.wait().unwrap();
        let took = start.elapsed();
        let outcome: Value = serde_json::from_slice(&fs::read(&log).unwrap()).unwrap();
        fs::remove_file(log).unwrap();
        let failure = outcome["last_error"]["cause"].as_str();
        assert!(matches!(failure, None | Some("time")), "{failure:?}");
        (took, failure.is_none())
    }
}

fn main() {
    let mut sessions = [Session::of(50_000), Session::of(50_000_000)];
    for session in &sessions {
        let mut calls = vec![session.hook()];
        while calls.last().is_some_and(|(_, finished)| !finished) {
            assert!(calls.len() < 1000, "the hook makes no progress");
            calls.push(session.hook());
        }
        let (longest, _) = calls.iter().max().unwrap();
        println!("{} turns from nothing: {} calls, the longest {longest:.0?}", session.turns, calls.len());
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (session, times) in sessions.iter_mut().zip(&mut times) {
            session.speak();
            times.push(session.hook());
        }
    }
    let [(small, true), (large, true)] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1) else {
        panic!("the hook usually runs out of time");
    };
    println!("one more turn: {small:.1?} at 50 kB, {large:.1?} at 50 MB, ratio {:.2}", large.div_duration_f64(small));
}
