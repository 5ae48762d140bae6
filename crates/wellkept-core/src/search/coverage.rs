//! How far each space has been indexed, and what that cost.

use std::collections::BTreeMap;

use serde::Serialize;

use super::scope::Scope;
use crate::index::rows::{Run, Voice};
use crate::index::vectors::Vectors;
use crate::index::words::Words;
use crate::store::local;
use crate::vault::snapshot::Snapshot;
use crate::{Filter, Result};

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The encoder's name, or why there is none.
    pub model: String,
    pub paused: bool,
    pub spaces: BTreeMap<String, SpaceCoverage>,
}

/// Counts of turns, passages and notes.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SpaceCoverage {
    /// Found by their words.
    pub indexed: usize,
    /// Found by their meaning too.
    pub embedded: usize,
    pub waiting: usize,
    /// What is left out, and of which index, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
    /// Spent on its vectors.
    pub cpu_seconds: f32,
    pub vector_bytes: u64,
    /// Its share of the word index. Only the person is told, since it reveals the size of the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word_bytes: Option<u64>,
}

pub(crate) fn coverage(snapshot: &Snapshot<'_>) -> Result<Coverage> {
    let model = snapshot.caller.vault.find_model().map(|(key, _)| key);
    let mut coverage = Coverage {
        model: model.as_ref().map_or_else(|cause| format!("none: {cause}"), String::clone),
        paused: snapshot.files().stamp(local::EMBEDDING_PAUSED)?.is_some(),
        spaces: BTreeMap::new(),
    };
    let Some(words) = Words::open(snapshot.files(), snapshot.unchecked().catalog())? else { return Ok(coverage) };
    let vectors = Vectors::open(snapshot.files(), &words, model.as_deref().unwrap_or("none"))?;
    let is_asked_for = |name: &str| {
        snapshot
            .filter
            .space
            .as_ref()
            .is_none_or(|only| snapshot.access.space_named(only).is_ok_and(|only| only.name == name))
    };
    for space in snapshot.access.spaces.iter().filter(|space| !space.retired && is_asked_for(&space.name)) {
        let filter = Filter { space: Some(space.name.clone()), all: true, ..snapshot.filter.clone() };
        let snapshot = snapshot.seen_by(snapshot.caller, &filter)?;
        coverage.spaces.insert(space.name.clone(), space_coverage(&snapshot, &words, &vectors)?);
    }
    Ok(coverage)
}

fn space_coverage(snapshot: &Snapshot<'_>, words: &Words, vectors: &Vectors) -> Result<SpaceCoverage> {
    let (scope, mut space) = (Scope::new(snapshot, words, &[])?, SpaceCoverage::default());
    let mut milliseconds = 0;
    for slot in vectors.slots.iter().filter(|slot| scope.contains(slot.row)) {
        space.embedded += usize::from(slot.piece == 0);
        space.vector_bytes += vectors.bytes_each() as u64;
        milliseconds += u64::from(slot.milliseconds);
    }
    let rows = || scope.runs().flat_map(Run::rows);
    let of_tools = rows().filter(|row| words.marks[*row as usize].voice() == Voice::Tool).count();
    let turns: usize = snapshot.conversations()?.iter().map(|conversation| conversation.turns).sum();
    let indexed_turns: usize = scope.runs().filter(|run| run.conversation > 0).map(|run| run.count as usize).sum();
    let skipped = [
        ("tool calls and output, found by words only", of_tools),
        ("scaffolding and recalled text, not searched", turns.saturating_sub(indexed_turns)),
    ];
    space.skipped = skipped.into_iter().filter(|(_, count)| *count > 0).collect();
    (space.indexed, space.waiting) = (scope.rows, scope.rows.saturating_sub(of_tools + space.embedded));
    space.cpu_seconds = (milliseconds as f32 / 100.0).round() / 10.0;
    let share =
        f64::from(scope.mean_length) * scope.rows as f64 / words.runs.iter().map(|run| run.length as f64).sum::<f64>();
    space.word_bytes = snapshot.caller.is_person().then(|| (share * words.bytes() as f64) as u64);
    Ok(space)
}
