//! The first, rough pass of ranking: over every match, to pick the stretches that are worth a careful look.

use rustc_hash::FxHashMap;

use super::clues::Held;
use super::rank::Ranking;
use super::signals::{Match, Merit};

const FEWEST: usize = 80;

impl Ranking<'_> {
    /// Enough stretches for `wanted` hits, of which at most `cap` are from one whole unless that is zero.
    pub(super) fn shortlist(&self, wanted: usize, cap: usize, date_worth: f32) -> Vec<usize> {
        let scores = self.rough_scores(date_worth);
        let count = FEWEST.max(wanted.saturating_mul(3));
        // Were they all of one long conversation, the cap would leave too few hits.
        let most_of_one = if cap == 0 { usize::MAX } else { cap.saturating_add(3) };
        let mut chosen = Vec::new();
        for among in [count.saturating_mul(2), usize::MAX] {
            chosen = best(&scores, among);
            chosen.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
            let (found, mut taken) = (chosen.len(), FxHashMap::<u32, usize>::default());
            chosen.retain(|stretch| {
                let taken = taken.entry(self.scope.stretches[*stretch].whole).or_default();
                *taken += 1;
                *taken <= most_of_one
            });
            if chosen.len() >= count || found < among {
                break;
            }
        }
        let least = chosen.get(count).map_or(0.0, |last| scores[*last]);
        chosen.into_iter().filter(|stretch| scores[*stretch] >= least).collect()
    }

    /// For each stretch, about the score of its best row; zero if it has no hit.
    fn rough_scores(&self, date_worth: f32) -> Vec<f32> {
        let quoted = self.most_in_stretches(self.sieve.quoted.iter().flatten().map(|row| (*row, 1.0)));
        let meaning = self.most_in_stretches(self.meaning.iter().flat_map(|meaning| meaning.nearest.iter().copied()));
        let date = self.most_in_stretches(self.near_the_date());
        let if_accepted = Merit { accepted: 1.0, ..Merit::default() }.factor();
        let score = |(number, &Held { in_all: words_in_stretch, at_best: words }): (usize, &Held)| {
            let [together_in_stretch, meaning, date] =
                [&quoted, &meaning, &date].map(|most| most.get(number).copied().unwrap_or(0.0));
            let date = if self.question.is_sentence || words + meaning > 0.0 { date_worth * date } else { 0.0 };
            if words + together_in_stretch + meaning + date == 0.0 {
                return 0.0;
            }
            let best = Match { words, words_in_stretch, together_in_stretch, date, ..Match::default() };
            let factor = if self.scope.stretches[number].is_accepted { if_accepted } else { 1.0 };
            Match { meaning, meaning_in_stretch: meaning, ..best }.points() * factor
        };
        self.clues.in_stretches.iter().enumerate().map(score).collect()
    }

    /// For each stretch as far as the last that has one, the greatest value of any row that passes the sieve.
    fn most_in_stretches(&self, values: impl Iterator<Item = (u32, f32)>) -> Vec<f32> {
        let mut most = Vec::<f32>::new();
        for (row, value) in values {
            let passing = self.scope.place(row).filter(|(_, mark)| self.sieve.passes(self.scope, row, *mark));
            let Some((stretch, _)) = passing else { continue };
            most.resize(most.len().max(stretch + 1), 0.0);
            most[stretch] = most[stretch].max(value);
        }
        most
    }
}

/// The places of the `count` highest scores above zero, and of all that tie with the last, whose order must not matter.
fn best(scores: &[f32], count: usize) -> Vec<usize> {
    let mut found: Vec<f32> = scores.iter().copied().filter(|score| *score > 0.0).collect();
    let least = if found.len() > count { *found.select_nth_unstable_by(count, |a, b| b.total_cmp(a)).1 } else { 0.0 };
    (0..scores.len()).filter(|place| scores[*place] > 0.0 && scores[*place] >= least).collect()
}
