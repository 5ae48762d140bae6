//! How close in meaning each row is to the question.

use std::ops::Range;

use wellkept_encoder::{Probe, Quantised};

use super::scope::Scope;
use super::sieve::Sieve;
use crate::index::rows::{Run, Voice};
use crate::index::vectors::Vectors;

/// How many vectors stand for the whole when its centre is sought.
const SAMPLE: usize = 400;
/// Cosines this far above the usual are akin; and the best counts in full only if it is twice as far.
const AKIN: f32 = 0.13;
/// How far a text's closest sentence speaks for the whole.
const BEST_SENTENCE: f32 = 0.85;

pub(super) struct Meaning<'a> {
    /// The closest rows, each with its closeness.
    pub nearest: Vec<(u32, f32)>,
    /// How many rows in scope should have a vector and do not yet.
    pub waiting: usize,
    vectors: &'a Vectors,
    probe: Probe,
    /// The question as it is, without regard to what is usual here.
    plain: Probe,
    /// For each row, one more than the number of its first vector, or zero.
    starts: Vec<u32>,
    usual: f32,
    spread: f32,
}

impl<'a> Meaning<'a> {
    pub(super) fn new(scope: &Scope<'_>, sieve: &Sieve, vectors: &'a Vectors, question: &[f32]) -> Self {
        let starts = vectors.starts(scope.words);
        let plain = Probe::new(question);
        let (sample, waiting) = survey(scope, vectors, &starts);
        let centre = centre(vectors, &sample, question.len());
        // What all of a history has in common, such as being about one program, tells its parts apart poorly.
        let question: Vec<f32> = question.iter().zip(&centre).map(|(asked, common)| asked - 0.75 * common).collect();
        let usual = question.iter().zip(&centre).map(|(asked, common)| asked * common).sum();
        let probe = Probe::new(&question);
        let mut meaning = Self { nearest: Vec::new(), waiting, vectors, probe, plain, starts, usual, spread: 1.0 };
        let lifts: Vec<(u32, f32)> =
            meaning.shortlist(scope, sieve).into_iter().map(|row| (row, meaning.of(row))).collect();
        meaning.spread = lifts.iter().map(|(_, lift)| *lift).fold(2.0 * AKIN, f32::max);
        meaning.nearest = lifts.into_iter().map(|(row, lift)| (row, lift / meaning.spread)).collect();
        meaning
    }

    /// From 0 for a row no closer than usual to 1 for the closest. A sentence can speak for a turn on many subjects.
    pub(super) fn of(&self, row: u32) -> f32 {
        let mut cosines = self.slots(row).map(|slot| self.probe.cosine(self.vectors.values(slot)));
        let Some(whole) = cosines.next() else { return 0.0 };
        let cosine = whole + BEST_SENTENCE * (cosines.fold(whole, f32::max) - whole);
        ((cosine - self.usual) / self.spread).clamp(0.0, 1.0)
    }

    /// The cosine of the row's closest vector, if it has any.
    pub(super) fn cosine(&self, row: u32) -> Option<f32> {
        self.slots(row).map(|slot| self.plain.cosine(self.vectors.values(slot))).reduce(f32::max)
    }

    /// Whether a row this close is worth showing even if it shares no word with the question.
    pub(super) fn is_akin(&self, closeness: f32) -> bool {
        closeness * self.spread >= AKIN
    }

    /// The number of the row's closest sentence, if its sentences have vectors.
    pub(super) fn closest_sentence(&self, row: u32) -> Option<usize> {
        let cosines = self.slots(row).skip(1).map(|slot| self.probe.cosine(self.vectors.values(slot)));
        cosines.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(number, _)| number)
    }

    fn slots(&self, row: u32) -> Range<usize> {
        let Some(first) = (self.starts[row as usize] as usize).checked_sub(1) else { return 0..0 };
        first..first + self.vectors.slots[first..].iter().take_while(|slot| slot.row == row).count()
    }

    /// The rows of the vectors whose signs are nearest, with all that tie with the last.
    fn shortlist(&self, scope: &Scope<'_>, sieve: &Sieve) -> Vec<u32> {
        let (mut distances, mut tally) = (self.probe.distances(&self.vectors.signs), vec![0; 1 << u16::BITS]);
        for (slot, distance) in self.vectors.slots.iter().zip(&mut distances) {
            match scope.place(slot.row) {
                Some((_, mark)) if sieve.passes(scope, slot.row, mark) => tally[usize::from(*distance)] += 1,
                _ => *distance = u16::MAX,
            }
        }
        let mut total = 0;
        let is_enough = |count: usize| {
            total += count;
            total >= Probe::SHORTLIST
        };
        let furthest = tally.into_iter().position(is_enough).unwrap_or(usize::from(u16::MAX) - 1);
        let near = self.vectors.slots.iter().zip(distances).filter(|(_, distance)| usize::from(*distance) <= furthest);
        let mut rows: Vec<u32> = near.map(|(slot, _)| slot.row).collect();
        rows.dedup();
        rows
    }
}

/// A sample of the vectors in scope, chosen by key so that their order does not matter; and how many are missing.
fn survey(scope: &Scope<'_>, vectors: &Vectors, starts: &[u32]) -> (Vec<usize>, usize) {
    let wanted =
        || scope.runs().flat_map(Run::rows).filter(|row| scope.words.marks[*row as usize].voice() != Voice::Tool);
    let slots: Vec<u32> = wanted().filter_map(|row| starts[row as usize].checked_sub(1)).collect();
    let mask = (slots.len() / SAMPLE).next_power_of_two() as u64 - 1;
    let sample = slots.iter().map(|slot| *slot as usize).filter(|slot| vectors.slots[*slot].key & mask == 0);
    (sample.collect(), wanted().count() - slots.len())
}

/// The mean, drawn towards zero when there are too few vectors to say what is usual.
fn centre(vectors: &Vectors, sample: &[usize], dimensions: usize) -> Vec<f32> {
    let mut sums = vec![0.0; dimensions];
    for &slot in sample {
        sums.iter_mut().zip(Quantised::restore(vectors.values(slot))).for_each(|(sum, value)| *sum += f64::from(value));
    }
    sums.into_iter().map(|sum| (sum / (sample.len() + 20) as f64) as f32).collect()
}
