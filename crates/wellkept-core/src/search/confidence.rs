//! How sure it is that a hit has anything to do with the question. A ranking always has a best, even of nothing.

use super::rank::{Candidate, Ranking};
use crate::index::rows::Voice;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    None,
    Weak,
    Good,
}

/// For each measure, the least that is weak and the least that is good. The lower lines are as high as they can be
/// before questions that do have an answer go without one.
const WITH_MEANING: [f32; 2] = [0.355, 0.55];
const BY_WORDS: [f32; 2] = [0.13, f32::INFINITY];
/// The share of the question that a row holds itself. Beside meaning, it takes more to count.
const HELD: [f32; 2] = [0.25, 0.45];
/// The same with every word worth as much, since in a small vault rarity says little.
const COUNTED: [f32; 2] = [0.33, f32::INFINITY];
const HELD_AGAINST_MEANING: [f32; 2] = [0.5, 0.8];

/// Unrelated texts have about this mean cosine, and this deviation from it. Less than the last bears in no vault.
const UNRELATED: (f32, f32, f32) = (0.1, 0.072, 0.25);

impl Ranking<'_> {
    /// How close the closest text would come by chance, which is less among few.
    fn by_chance(&self) -> f32 {
        let (mean, deviation, least) = UNRELATED;
        (mean + deviation * (2.0 * (self.scope.rows as f32).ln()).sqrt()).clamp(least, WITH_MEANING[0])
    }

    pub(super) fn confidence(&self, candidate: &Candidate) -> Confidence {
        let grade = |value: f32, [weak, good]: [f32; 2]| match value {
            _ if value >= good => Confidence::Good,
            _ if value >= weak => Confidence::Weak,
            _ => Confidence::None,
        };
        let (how_well, is_tools) = (candidate.how_well, candidate.mark.voice() == Voice::Tool);
        let has_only_a_date = how_well.date > 0.0 && !self.question.terms.iter().any(|asked| asked.is_whole_word());
        // A name that most notes have is worth little for ranking them, but all of them bear on its owner.
        let is_note_on_it = candidate.holds_name && candidate.mark.voice() == Voice::Note;
        if self.sieve.quoted.is_some() || has_only_a_date || is_note_on_it {
            return Confidence::Good;
        }
        match self.meaning.map(|meaning| meaning.cosine(candidate.row)) {
            Some(Some(cosine)) => grade(cosine + 0.5 * how_well.words_in_stretch, [self.by_chance(), WITH_MEANING[1]])
                .max(grade(candidate.held, HELD_AGAINST_MEANING)),
            Some(None) if is_tools => grade(candidate.held, HELD_AGAINST_MEANING),
            // Words alone cannot tell that what somebody said, or what was said on a day, is beside the point.
            _ if candidate.mark.voice() > Voice::Document && candidate.merit.named_speaker + how_well.date > 0.0 => {
                grade(candidate.held, [0.0, HELD[1]])
            }
            _ => grade(how_well.words + how_well.words_in_stretch, BY_WORDS)
                .max(grade(candidate.held, HELD))
                .max(grade(f32::from(candidate.terms) / self.question.terms.len() as f32, COUNTED)),
        }
    }
}
