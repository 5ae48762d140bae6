//! The part of the word index that one request reads. Every statistic comes from here, so nothing else can sway a score.
//!
//! A conversation may go on for months and be about many things, so what counts as a turn's surroundings is a stretch
//! of it. The speech in scope is numbered in order, skipping ahead to a new stretch after each pause.

use rustc_hash::FxHashMap;

use crate::index::rows::{RowSummary, Run, is_pause};
use crate::index::words::Words;
use crate::vault::snapshot::Snapshot;
use crate::{Citation, ItemType, Result};

/// How many turns of speech, or passages, a stretch holds. The tool calls among them come along.
const STRETCH: u32 = 20;
const OUTSIDE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The conversation, document or note that it is part of.
    pub whole: u32,
    /// Its length, with each voice weighted.
    pub weight: u32,
    /// It is the start of the whole, or follows a pause.
    pub opens: bool,
    pub is_accepted: bool,
}

pub(super) struct Scope<'a> {
    pub words: &'a Words,
    pub stretches: Vec<Stretch>,
    pub rows: usize,
    pub mean_length: f32,
    pub mean_weight: f32,
    /// For each run, the number of its first speech.
    starts: Vec<u32>,
    /// The runs inside: whole by whole, and in each in the order of speaking.
    order: Vec<u32>,
}

impl<'a> Scope<'a> {
    /// What the view asks for, of the `types` given, or of every type if there are none.
    pub(super) fn new(snapshot: &Snapshot<'_>, words: &'a Words, types: &[ItemType]) -> Result<Self> {
        let types = if snapshot.filter.kind.is_some() { &[ItemType::Note] } else { types };
        let wants = |these: &[ItemType]| types.is_empty() || these.iter().any(|wanted| types.contains(wanted));
        let conversations = wants(&[ItemType::Turn, ItemType::Conversation]).then(|| snapshot.conversation_numbers());
        let conversations = conversations.transpose()?.unwrap_or_default();
        let mut others = FxHashMap::<Citation, bool>::default();
        if wants(&[ItemType::Passage, ItemType::Document]) {
            others.extend(snapshot.documents()?.iter().map(|revision| (revision.citation(), false)));
        }
        if wants(&[ItemType::Note]) {
            others.extend(snapshot.searched_notes()?);
        }
        let known_at = snapshot.filter.known_at.map_or(i64::MAX, |time| time.as_millisecond());
        // A correction stands in the place of what it corrects.
        let displaced = snapshot.unchecked().catalog().displaced_arrivals()?;
        let place = |run: &Run| displaced.get(&run.arrival).copied().unwrap_or(Some(run.arrival));
        let (mut order, mut accepted) = (Vec::with_capacity(words.runs.len()), Vec::new());
        for (number, run) in (0..).zip(words.runs.iter()).filter(|(_, run)| place(run).is_some()) {
            let conversation = run.conversation as usize;
            if conversation == 0 {
                if let Some(is_accepted) = others.remove(&words.rows[run.first as usize].citation().whole()) {
                    order.push(number);
                    accepted.extend(is_accepted.then_some(number));
                }
            } else if conversations.get(conversation) == Some(&true) && run.recorded <= known_at {
                order.push(number);
            }
        }
        let runs: &[Run] = &words.runs;
        order.sort_by_key(|run| (runs[*run as usize].conversation, place(&runs[*run as usize])));
        Ok(Self::of_runs(words, order, &accepted))
    }

    fn of_runs(words: &'a Words, order: Vec<u32>, accepted: &[u32]) -> Self {
        let (mut stretches, mut starts) = (Vec::<Stretch>::with_capacity(order.len()), vec![OUTSIDE; words.runs.len()]);
        let (mut rows, mut length, mut weight) = (0, 0.0, 0.0);
        let (mut previous, mut next, mut whole) = (None::<&Run>, 0, 0);
        for &number in &order {
            let run = &words.runs[number as usize];
            let earlier = previous.replace(run).filter(|it| it.conversation == run.conversation && it.conversation > 0);
            let at = |row: u32| words.rows[row as usize].at;
            if earlier.is_none_or(|earlier| is_pause(at(earlier.rows().end - 1), at(run.first))) {
                whole += u32::from(earlier.is_none());
                next = stretches.len() as u32 * STRETCH;
                let is_accepted = accepted.binary_search(&number).is_ok();
                stretches.push(Stretch { whole, weight: 0, opens: true, is_accepted });
            }
            let mut add = |speech: u32, weight: u32| {
                if (speech / STRETCH) as usize >= stretches.len() {
                    stretches.push(Stretch { whole, weight: 0, opens: false, is_accepted: false });
                }
                stretches.last_mut().into_iter().for_each(|last| last.weight = last.weight.saturating_add(weight));
            };
            if next % STRETCH + run.speech < STRETCH {
                add(next, run.weight);
            } else {
                run.rows().map(|row| words.marks[row as usize]).for_each(|it| add(next + it.speech, it.weight()));
            }
            starts[number as usize] = next;
            next += run.speech;
            rows += run.count as usize;
            (length, weight) = (length + run.length as f64, weight + f64::from(run.weight));
        }
        let mean_length = (length / rows as f64).max(1.0) as f32;
        let mean_weight = (weight / stretches.len() as f64).max(1.0) as f32;
        Self { words, stretches, rows, mean_length, mean_weight, starts, order }
    }

    /// The row's stretch and mark, unless it is outside.
    pub(super) fn place(&self, row: u32) -> Option<(usize, RowSummary)> {
        let mark = *self.words.marks.get(row as usize)?;
        let start = *self.starts.get(mark.run as usize).filter(|start| **start != OUTSIDE)?;
        Some((((start + mark.speech) / STRETCH) as usize, mark))
    }

    pub(super) fn contains(&self, row: u32) -> bool {
        self.place(row).is_some()
    }

    /// In order.
    pub(super) fn runs(&self) -> impl DoubleEndedIterator<Item = &'a Run> {
        let runs: &'a [Run] = &self.words.runs;
        self.order.iter().map(move |&run| &runs[run as usize])
    }

    /// The rows of a stretch in order, each with its mark.
    pub(super) fn rows_of(&self, stretch: usize) -> impl Iterator<Item = (u32, RowSummary)> {
        let start = |run: &u32| self.starts[*run as usize];
        let first = stretch as u32 * STRETCH;
        let earlier = self.order.partition_point(|run| start(run) < first).saturating_sub(1);
        let runs = self.order[earlier..].iter().take_while(move |run| start(run) < first + STRETCH);
        runs.flat_map(move |run| {
            let rows = self.words.runs[*run as usize].rows();
            let marks = &self.words.marks[rows.start as usize..rows.end as usize];
            let [from, to] =
                [first, first + STRETCH].map(|end| marks.partition_point(|it| start(run) + it.speech < end));
            (rows.start + from as u32..).zip(marks[from..to].iter().copied())
        })
    }
}
