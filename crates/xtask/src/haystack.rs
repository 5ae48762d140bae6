//! A haystack: conversations, and questions whose answers are known to lie in certain turns.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
pub(crate) struct Haystack {
    sessions: Vec<Session>,
    pub questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Session {
    id: String,
    started_at: Timestamp,
    turns: Vec<Turn>,
}

#[derive(Deserialize)]
struct Turn {
    id: String,
    role: String,
    speaker: Option<String>,
    at: Option<Timestamp>,
    text: String,
}

#[derive(Deserialize)]
pub(crate) struct Question {
    pub text: String,
    pub asked_at: Option<Timestamp>,
    pub evidence_turns: Vec<String>,
    pub evidence_sessions: Vec<String>,
}

impl Haystack {
    /// Reads JSON, gzipped or not, and keeps only the questions that have an answer.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let json = match path.extension().is_some_and(|extension| extension == "gz") {
            true => File::open(path).and_then(|file| io::read_to_string(flate2::read::GzDecoder::new(file).by_ref())),
            false => fs::read_to_string(path),
        };
        let name = || path.display().to_string();
        let mut haystack: Self = serde_json::from_str(&json.with_context(name)?).with_context(name)?;
        haystack.questions.retain(|question| !question.evidence_sessions.is_empty());
        Ok(haystack)
    }

    /// The turns in the neutral format, with no question or label. `joined` makes them one conversation.
    pub(crate) fn lines(&self, joined: bool) -> String {
        let line = |(session, turn, at): (&Session, &Turn, Timestamp)| {
            let Turn { id, role, speaker, text, .. } = turn;
            let conversation = if joined { "all" } else { &session.id };
            let turn = json!({"conversation": conversation, "id": id, "role": role, "speaker": speaker, "at": at, "text": text});
            format!("{turn}\n")
        };
        self.turns().map(line).collect()
    }

    pub(crate) fn latest(&self) -> Option<Timestamp> {
        self.turns().map(|(.., at)| at).max()
    }

    fn turns(&self) -> impl Iterator<Item = (&Session, &Turn, Timestamp)> {
        let turns = self.sessions.iter().flat_map(|session| session.turns.iter().map(move |turn| (session, turn)));
        let spoken = turns.filter(|(_, turn)| !turn.text.trim().is_empty());
        spoken.map(|(session, turn)| (session, turn, turn.at.unwrap_or(session.started_at)))
    }
}
