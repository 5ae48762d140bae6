//! What capturing one more turn costs for a 50 MB transcript, against a small one: `cargo bench --bench hook`.

use std::fs::File;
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

    fn kept(&self, arguments: &[&str], input: &str) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kept"));
        command.env_clear().env("HOME", self.home.path()).current_dir(self.home.path()).args(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
    }

    fn hook(&self) -> Duration {
        let start = Instant::now();
        self.kept(&["hook", "claude-code"], r#"{"hook_event_name": "Stop", "transcript_path": "s.jsonl"}"#);
        start.elapsed()
    }

    fn is_captured(&self) -> bool {
        self.kept(&["status", "--json"], "")["turns"] == self.turns
    }
}

fn main() {
    let mut sessions = [Session::of(50_000), Session::of(50_000_000)];
    for session in &sessions {
        let calls: Vec<_> = std::iter::from_fn(|| (!session.is_captured()).then(|| session.hook())).collect();
        let longest = calls.iter().max().unwrap();
        println!("{} turns from nothing: {} calls, the longest {longest:.0?}", session.turns, calls.len());
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (session, times) in sessions.iter_mut().zip(&mut times) {
            session.speak();
            times.push(session.hook());
        }
    }
    assert!(sessions.iter().all(Session::is_captured));
    let [small, large] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!("one more turn: {small:.1?} at 50 kB, {large:.1?} at 50 MB, ratio {:.2}", large.div_duration_f64(small));
}
