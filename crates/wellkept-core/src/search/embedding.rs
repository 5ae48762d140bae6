//! Makes the vectors, a few seconds' worth at a time and in order of worth, so that it can stop and resume anywhere.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use serde::Serialize;
use wellkept_encoder::Quantised;

use super::scope::Scope;
use crate::index::rows::{Run, Voice};
use crate::index::texts::{self, Text};
use crate::index::vectors::{self, Slot, Vectors};
use crate::index::words::Words;
use crate::store::local;
use crate::vault::models::Model;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Transaction;
use crate::{Caller, Citation, Filter, Id, Person, Result};

/// Batches start this small and double until they take about [`BATCH_TIME`], however fast the machine and the model are.
const FIRST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 1 << 15;
const BATCH_TIME: Duration = Duration::from_secs(2);
/// A query embeds at most this many notes that have no vector yet.
const NOTES_AT_ONCE: usize = 32;
const MOST_SENTENCES: usize = 8;
const SHORTEST_SENTENCE: usize = 26;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Embedded {
    /// How many turns, passages and notes were given vectors just now.
    pub embedded: usize,
    pub waiting: usize,
    /// Why it stopped early, if it did.
    pub notices: Vec<String>,
}

impl Caller {
    /// Embeds what has no vector yet, until it is done or paused or `progress` says to stop. It downloads nothing.
    pub fn embed(&self, progress: &mut dyn FnMut(&Embedded) -> ControlFlow<()>) -> Result<Embedded> {
        let mut report = Embedded::default();
        let model = match self.vault.model() {
            Ok(model) => model,
            Err(cause) => return Ok(report.stopped(format!("Nothing was embedded: {cause}"))),
        };
        let (mut lock, mut tried, mut batch) = (None, HashSet::new(), FIRST_BATCH);
        loop {
            let snapshot = self.snapshot(&Filter { everywhere: true, all: true, ..Filter::default() })?;
            let Some(words) = Words::open(self.files(), snapshot.unchecked().catalog())? else { return Ok(report) };
            let mut rows = waiting(&snapshot, &Scope::new(&snapshot, &words, &[])?, &model, Voice::Assistant)?;
            // What cannot be read would wait for ever.
            rows.retain(|row| tried.is_empty() || !tried.contains(&words.rows[*row as usize].key()));
            report.waiting = rows.len();
            if rows.is_empty() {
                return self.discard_former_vectors(&words, &model).map(|()| report);
            } else if progress(&report).is_break() {
                return Ok(report);
            } else if self.files().stamp(local::EMBEDDING_PAUSED)?.is_some() {
                return Ok(report.stopped("Embedding is paused. `kept index --resume` goes on with it.".to_owned()));
            }
            lock = lock.map_or_else(|| self.files().try_lock(local::EMBEDDING_LOCK), |lock| Ok(Some(lock)))?;
            if lock.is_none() {
                // Another process is at it; this one takes over if that stops.
                std::thread::sleep(BATCH_TIME);
                continue;
            }
            rows.truncate(batch);
            let (start, made) = (Instant::now(), make(&snapshot, &words, &model, &rows)?);
            batch = if start.elapsed() < BATCH_TIME { batch * 2 } else { batch / 2 }.clamp(FIRST_BATCH, LARGEST_BATCH);
            let done: HashSet<u64> = made.iter().map(|(slot, _)| slot.key).collect();
            tried.extend(rows.iter().map(|row| words.rows[*row as usize].key()).filter(|key| !done.contains(key)));
            keep(&Transaction::begin(&self.vault)?, &model, made)?;
            report.embedded += done.len();
        }
    }

    /// Another model's vectors answer until this one's are all made.
    fn discard_former_vectors(&self, words: &Words, model: &Model) -> Result<()> {
        for (former, _) in vectors::models(self.files(), words)?.into_iter().filter(|(key, _)| *key != model.key) {
            vectors::discard_model(Transaction::begin(&self.vault)?.files(), words, &former)?;
        }
        Ok(())
    }
}

impl Embedded {
    fn stopped(self, why: String) -> Self {
        Self { notices: vec![why], ..self }
    }
}

impl Person {
    /// While it is paused, nothing is embedded but new notes. Words are always indexed.
    pub fn pause_embedding(&self, paused: bool) -> Result<()> {
        if paused {
            self.files().write(local::EMBEDDING_PAUSED, b"")
        } else {
            self.files().remove(local::EMBEDDING_PAUSED)
        }
    }

    /// Throws every vector away, so that they are all made again.
    pub fn discard_vectors(&self) -> Result<()> {
        vectors::discard(Transaction::begin(&self.vault)?.files())
    }
}

/// The stored vectors of those of these notes that have one.
pub(crate) fn vectors_of(snapshot: &Snapshot<'_>, notes: &HashSet<Citation>) -> Result<HashMap<Id, Vec<f32>>> {
    let Ok((model, _)) = snapshot.caller.vault.find_model() else { return Ok(HashMap::new()) };
    let Some(words) = Words::open(snapshot.files(), snapshot.unchecked().catalog())? else { return Ok(HashMap::new()) };
    let vectors = Vectors::open(snapshot.files(), &words, &model)?;
    let whole = vectors.slots.iter().enumerate().filter(|(_, slot)| slot.piece == 0);
    let cited = whole.filter_map(|(number, slot)| Some((number, words.rows.get(slot.row as usize)?.citation())));
    let wanted = cited.filter(|(_, citation)| notes.contains(citation));
    Ok(wanted.map(|(number, note)| (note.id, Quantised::restore(vectors.values(number)).collect())).collect())
}

/// The model to put a question to: the chosen one, unless the one before it still has more vectors.
pub(super) fn answering_model(snapshot: &Snapshot<'_>, words: &Words) -> Result<Model> {
    let (vault, mut models) = (&snapshot.caller.vault, vectors::models(snapshot.files(), words)?);
    let chosen = vault.find_model().map(|(key, _)| key).ok();
    models.sort_by_key(|(key, count)| (*count, Some(key) == chosen.as_ref()));
    let former = models.pop().filter(|(key, _)| Some(key) != chosen.as_ref());
    former.and_then(|(key, _)| vault.published_model(&key)).unwrap_or_else(|| vault.model())
}

/// Gives the newest notes their vectors, so that a note can be recalled as soon as it is saved. It waits for nobody.
pub(super) fn catch_up_notes(snapshot: &Snapshot<'_>, scope: &Scope<'_>, model: &Model) -> Result<()> {
    let mut rows = waiting(snapshot, scope, model, Voice::Note)?;
    rows.truncate(NOTES_AT_ONCE);
    if rows.is_empty() {
        return Ok(());
    }
    let made = make(snapshot, scope.words, model, &rows)?;
    Transaction::if_free(&snapshot.caller.vault, snapshot.caller.file_check())?
        .map_or(Ok(()), |transaction| keep(&transaction, model, made))
}

/// The rows without a vector, down to the voice `least`: the most worthy voice first, and in each the newest.
fn waiting(snapshot: &Snapshot<'_>, scope: &Scope<'_>, model: &Model, least: Voice) -> Result<Vec<u32>> {
    let voice = |row: &u32| scope.words.marks[*row as usize].voice();
    let runs = scope.runs().rev().filter(|run| least > Voice::Document || run.conversation == 0);
    let mut rows: Vec<u32> = runs.flat_map(Run::rows).filter(|row| voice(row) <= least).collect();
    if !rows.is_empty() {
        let starts = Vectors::open(snapshot.files(), scope.words, &model.key)?.starts(scope.words);
        rows.retain(|row| starts[*row as usize] == 0);
        rows.sort_by_key(voice);
    }
    Ok(rows)
}

fn make(snapshot: &Snapshot<'_>, words: &Words, model: &Model, rows: &[u32]) -> Result<Vec<(Slot, Quantised)>> {
    let (start, mut by_run) = (ProcessTime::now(), BTreeMap::<u32, Vec<u32>>::new());
    let copies = Vectors::open(snapshot.files(), words, &model.key)?.copies_for(words, rows);
    let copied: HashSet<u32> = copies.iter().map(|(slot, _)| slot.row).collect();
    for &row in rows.iter().filter(|row| !copied.contains(row)) {
        by_run.entry(words.marks[row as usize].run).or_default().push(row);
    }
    let (mut slots, mut texts) = (Vec::new(), Vec::new());
    for (run, rows) in by_run {
        let arrival = words.runs[run as usize].arrival;
        let first = words.runs[words.runs.partition_point(|run| run.arrival < arrival)].first;
        let Some(arrival) = snapshot.unchecked().catalog().arrival(arrival.into())? else { continue };
        let arrived = texts::of(snapshot.files(), snapshot.unchecked().catalog(), &arrival)?.texts;
        for (row, text) in rows.into_iter().filter_map(|row| Some((row, arrived.get((row - first) as usize)?))) {
            for (piece, text) in (0..).zip(pieces(text)) {
                slots.push(Slot { key: words.rows[row as usize].key(), row, piece, milliseconds: 0 });
                texts.push(text);
            }
        }
    }
    let vectors = model.encoder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
    let milliseconds = (start.elapsed().as_secs_f32() * 1000.0 / slots.len() as f32).round() as u16;
    Ok(slots
        .into_iter()
        .zip(vectors)
        .map(|(slot, vector)| (Slot { milliseconds, ..slot }, Quantised::new(&vector)))
        .chain(copies)
        .collect())
}

/// Stores vectors whose rows are still the same. Something may have been forgotten while the model ran.
fn keep(transaction: &Transaction<'_>, model: &Model, mut made: Vec<(Slot, Quantised)>) -> Result<()> {
    transaction.follow()?;
    let Some(words) = Words::open(transaction.files(), &transaction.catalog)? else { return Ok(()) };
    let starts = Vectors::open(transaction.files(), &words, &model.key)?.starts(&words);
    let is_wanted = |row: usize, key| words.rows.get(row).is_some_and(|found| found.key() == key) && starts[row] == 0;
    made.retain(|(slot, _)| is_wanted(slot.row as usize, slot.key));
    vectors::add(transaction.files(), &words, &model.key, &made)
}

/// The whole text, and then, unless the assistant said it, its first sentences: people say several things in one breath.
fn pieces(text: &Text) -> Vec<String> {
    // A conversation's title can be forgotten while its turns stay, so it goes into none of their vectors.
    let heading = Some(&text.heading).filter(|heading| text.voice <= Voice::Document && !heading.is_empty());
    let label = text.speaker.as_ref().or(heading);
    let sentences = if text.voice <= Voice::Person { sentences(&text.body) } else { Vec::new() };
    let parts = [text.body.as_str()].into_iter().chain(sentences.into_iter().map(|bytes| &text.body[bytes]));
    parts.map(|part| label.map_or_else(|| part.to_owned(), |label| format!("{label}: {part}"))).collect()
}

/// The sentences that get vectors of their own; none if there is only one.
pub(super) fn sentences(text: &str) -> Vec<Range<usize>> {
    let (mut previous, mut end) = (' ', 0);
    let ends_sentence = |letter: char| {
        let before = std::mem::replace(&mut previous, letter);
        matches!(letter, '\n' | '。' | '！' | '？') || letter == ' ' && matches!(before, '.' | '!' | '?')
    };
    let trimmed = text.split_inclusive(ends_sentence).map(|sentence| {
        end += sentence.len();
        let start = end - sentence.trim_start().len();
        start..start + sentence.trim().len()
    });
    let sentences: Vec<_> = trimmed.filter(|bytes| bytes.len() >= SHORTEST_SENTENCE).take(MOST_SENTENCES).collect();
    if sentences.len() > 1 { sentences } else { Vec::new() }
}
