//! What each word of a question says about every row and stretch in scope.

use std::panic::resume_unwind;
use std::thread::ScopedJoinHandle;

use rustc_hash::FxHashSet;

use super::question::{Asked, Question};
use super::scope::Scope;
use super::sieve::Sieve;
use crate::Result;
use crate::index::rows::RowSummary;
use crate::index::words::{Posting, SPEAKER};

/// BM25's constants: how soon repeating a word stops counting, and how far length is held against a text.
const ROW_SATURATION: f32 = 1.0;
const ROW_LENGTH: f32 = 0.75;
const STRETCH_SATURATION: f32 = 0.9;
const STRETCH_LENGTH: f32 = 0.75;
/// A name says who spoke more than what was said.
const NAME: f32 = 0.1;
/// Among fewer rows, starting a thread costs more than it saves.
const MANY_ROWS: usize = 30_000;

/// One term of the question.
pub(super) struct Clue {
    pub term: String,
    pub word: String,
    pub is_name: bool,
    /// How many rows in scope have it.
    pub rows: usize,
    /// Its part of the whole question; the shares add up to one.
    pub share: f32,
    stretch_share: f32,
}

/// How much of the question a stretch holds, from 0 to 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    pub in_all: f32,
    /// If its strongest match for each term were all in one row.
    pub at_best: f32,
}

#[derive(Default)]
pub(super) struct Clues {
    pub all: Vec<Clue>,
    pub in_stretches: Vec<Held>,
    /// The rows spoken by somebody whom the question names.
    pub by_named: FxHashSet<u32>,
}

/// One term's matches in one stretch.
#[derive(Clone, Copy)]
struct Tally {
    stretch: u32,
    count: u32,
    /// The count, with each voice weighted.
    tenths: u32,
    /// The greatest [`strength`] in a row that passes the sieve.
    strongest: f32,
}

impl Clues {
    pub(super) fn gather(scope: &Scope<'_>, question: &Question, sieve: &Sieve) -> Result<Self> {
        // Always in the same two halves, so that the sums are the same however many threads make them.
        let (first, second) = question.terms.split_at(question.terms.len() / 2);
        let follow = |terms| Self::follow(scope, sieve, terms);
        let (clues, others) = std::thread::scope(|threads| {
            let is_much = scope.rows >= MANY_ROWS && !first.is_empty();
            let helper = is_much.then(|| std::thread::Builder::new().spawn_scoped(threads, || follow(first)).ok());
            let others = follow(second);
            let join = |helper: ScopedJoinHandle<'_, _>| helper.join().unwrap_or_else(|panic| resume_unwind(panic));
            (helper.flatten().map_or_else(|| follow(first), join), others)
        });
        Ok(clues?.joined(others?))
    }

    /// Shares are not yet parts of one.
    fn follow(scope: &Scope<'_>, sieve: &Sieve, terms: &[Asked]) -> Result<Self> {
        let mut clues = Self { in_stretches: vec![Held::default(); scope.stretches.len()], ..Self::default() };
        let mut tallies = Vec::with_capacity(scope.stretches.len());
        for asked in terms {
            let spoken = scope.words.postings(&format!("{SPEAKER}{}", asked.term), |row| scope.contains(row))?;
            clues.by_named.extend(spoken.iter().map(|posting| posting.row));
            let rows = tally(scope, sieve, &asked.term, &mut tallies)?;
            let clue = Clue::new(scope, asked, !spoken.is_empty(), rows, &tallies);
            for tally in &tallies {
                let length = scope.stretches[tally.stretch as usize].weight as f32 / scope.mean_weight;
                let count = tally.tenths as f32 / 10.0 / (1.0 - STRETCH_LENGTH + STRETCH_LENGTH * length);
                let held = &mut clues.in_stretches[tally.stretch as usize];
                held.in_all += clue.stretch_share * count / (count + STRETCH_SATURATION);
                held.at_best += clue.worth(tally.strongest);
            }
            clues.all.push(clue);
        }
        Ok(clues)
    }

    fn joined(mut self, other: Self) -> Self {
        self.all.extend(other.all);
        self.by_named.extend(other.by_named);
        let sum = |part: fn(&Clue) -> f32| self.all.iter().map(part).sum::<f32>().max(f32::MIN_POSITIVE);
        let (total, stretch_total) = (sum(|clue| clue.share), sum(|clue| clue.stretch_share));
        for clue in &mut self.all {
            (clue.share, clue.stretch_share) = (clue.share / total, clue.stretch_share / stretch_total);
        }
        for (held, more) in self.in_stretches.iter_mut().zip(other.in_stretches) {
            held.in_all = (held.in_all + more.in_all) / stretch_total;
            held.at_best = (held.at_best + more.at_best) / total;
        }
        self
    }
}

/// Makes `tallies` those of `term`, and returns how many rows have it.
fn tally(scope: &Scope<'_>, sieve: &Sieve, term: &str, tallies: &mut Vec<Tally>) -> Result<usize> {
    let mut rows = 0;
    tallies.clear();
    scope.words.each_posting(term, |posting| {
        let Some((stretch, mark)) = scope.place(posting.row) else { return };
        let (stretch, count) = (stretch as u32, u32::from(posting.count));
        let strongest = if sieve.passes(scope, posting.row, mark) { strength(scope, posting, mark) } else { 0.0 };
        let tally = Tally { stretch, count, tenths: count * mark.voice().tenths(), strongest };
        if !tallies.last_mut().is_some_and(|last| last.absorb(tally)) {
            tallies.push(tally);
        }
        rows += 1;
    })?;
    if !tallies.is_sorted_by(|a, b| a.stretch < b.stretch) {
        tallies.sort_by_key(|tally| tally.stretch);
        tallies.dedup_by(|tally, last| last.absorb(*tally));
    }
    Ok(rows)
}

impl Clue {
    fn new(scope: &Scope<'_>, asked: &Asked, is_name: bool, rows: usize, tallies: &[Tally]) -> Self {
        // A conversation keeps coming back to its subject, while other words, however rare, turn up once.
        let repeats: u32 = tallies.iter().map(|tally| tally.count.min(8)).sum();
        let topicality = ((repeats + 2) as f32 / (tallies.len() + 1) as f32).powf(0.8);
        let weight = asked.weight * topicality * if is_name { NAME } else { 1.0 };
        let (among_rows, among_stretches) = (rarity(rows, scope.rows), rarity(tallies.len(), scope.stretches.len()));
        Self {
            term: asked.term.clone(),
            word: asked.word.clone(),
            is_name,
            rows,
            share: weight * (among_rows + among_stretches),
            stretch_share: weight * among_stretches,
        }
    }

    /// What the term is worth to a row, given its [`strength`] there.
    pub(super) fn worth(&self, strength: f32) -> f32 {
        self.share * strength / (strength + ROW_SATURATION)
    }
}

impl Tally {
    /// Adds `other` if it is of the same stretch.
    fn absorb(&mut self, other: Self) -> bool {
        if self.stretch == other.stretch {
            self.count = self.count.saturating_add(other.count);
            self.tenths = self.tenths.saturating_add(other.tenths);
            self.strongest = self.strongest.max(other.strongest);
        }
        self.stretch == other.stretch
    }
}

/// How often a term stands in a row, allowing for the row's voice and length.
pub(super) fn strength(scope: &Scope<'_>, posting: Posting, mark: RowSummary) -> f32 {
    let count = (u32::from(posting.count) * mark.voice().tenths()) as f32 / 10.0;
    count / (1.0 - ROW_LENGTH + ROW_LENGTH * f32::from(mark.length) / scope.mean_length)
}

fn rarity(found_in: usize, total: usize) -> f32 {
    (1.0 + (total.saturating_sub(found_in) as f32 + 0.5) / (found_in as f32 + 0.5)).ln()
}
