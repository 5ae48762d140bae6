//! Tells when a hit says again what a better one said, as a plan that was pasted into three conversations does.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::text::terms::Analyser;

/// Short texts are alike by chance, and a long one is told by its beginning.
const FEWEST_TERMS: usize = 8;
const MOST_BYTES: usize = 2000;
/// The share of their terms that two texts have in common.
const ALIKE: f32 = 0.85;

#[derive(Default)]
pub(super) struct Repeats(Vec<Wording>);

#[derive(Default)]
struct Wording {
    terms: FxHashSet<u64>,
    /// "45 days" does not repeat "60 days", however alike the rest is; nor does "not" repeat its absence.
    decisive: Vec<String>,
}

impl Repeats {
    /// Whether `text` repeats an earlier one. If not, it becomes one of those.
    pub(super) fn is_repeat(&mut self, text: &str, analyser: &mut Analyser) -> bool {
        let mut wording = Wording::default();
        analyser.terms(&text[..text.floor_char_boundary(MOST_BYTES)], |term, _, _| {
            wording.terms.insert(FxBuildHasher.hash_one(term));
            if term.bytes().all(|byte| byte.is_ascii_digit()) || ["no", "not", "never", "dont"].contains(&term) {
                wording.decisive.push(term.to_owned());
            }
        });
        let is_repeat = wording.terms.len() >= FEWEST_TERMS && self.0.iter().any(|earlier| earlier.is_like(&wording));
        self.0.extend((!is_repeat).then_some(wording));
        is_repeat
    }
}

impl Wording {
    fn is_like(&self, other: &Self) -> bool {
        let shared = || self.terms.intersection(&other.terms).count();
        self.decisive == other.decisive && shared() as f32 >= ALIKE * self.terms.len().max(other.terms.len()) as f32
    }
}
