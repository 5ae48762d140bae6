//! Quoted phrases and times: the conditions that a row must meet, beyond being in scope.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::question::Question;
use super::scope::Scope;
use crate::index::rows::{RowSummary, Voice};
use crate::text::terms::Analyser;
use crate::{Filter, Result};

pub(super) struct Sieve {
    times: Option<RangeInclusive<i64>>,
    pub quoted: Option<FxHashSet<u32>>,
}

impl Sieve {
    pub(super) fn new(scope: &Scope<'_>, question: &Question, filter: &Filter) -> Result<Self> {
        let mut quoted = None::<FxHashSet<u32>>;
        for phrase in &question.phrases {
            let rows = scope.words.phrase(phrase)?.into_iter();
            quoted = Some(rows.filter(|row| quoted.as_ref().is_none_or(|earlier| earlier.contains(row))).collect());
        }
        let (since, until) = (filter.since, filter.until.into_iter().chain(filter.as_of).min());
        let [start, end] = [since, until].map(|time| time.map(|time| time.as_millisecond()));
        Ok(Self { times: start.or(end).map(|_| start.unwrap_or(i64::MIN)..=end.unwrap_or(i64::MAX)), quoted })
    }

    pub(super) fn passes(&self, scope: &Scope<'_>, row: u32, mark: RowSummary) -> bool {
        // Notes and documents have times of their own kind, by which they came into scope.
        let is_timely = |times: &RangeInclusive<i64>| {
            mark.voice() <= Voice::Document || times.contains(&scope.words.rows[row as usize].at)
        };
        self.quoted.as_ref().is_none_or(|rows| rows.contains(&row)) && self.times.as_ref().is_none_or(is_timely)
    }
}

/// Whether `text` has the phrase only by skipping part of an identifier, as `NoChanges verifies` has "no verify".
///
/// The index cannot tell, since it gives all the parts of a word one position.
pub(super) fn only_seems_to_hold(text: &str, phrase: &[String], analyser: &mut Analyser) -> bool {
    // Each word is its whole term, and then its parts.
    let mut words = Vec::<Vec<String>>::new();
    analyser.terms(text, |term, position, _| {
        words.resize_with(position as usize + 1, Vec::new);
        words[position as usize].push(term.to_owned());
    });
    let seems = |run: &&[Vec<String>]| run.iter().zip(phrase).all(|(word, term)| word.contains(term));
    let is_unbroken = |run: &[Vec<String>]| {
        let ends = |word: &[String], term: &String| word[0] == *term || word.last() == Some(term);
        let begins = |word: &[String], term: &String| word.iter().take(2).any(|part| part == term);
        (1..run.len()).all(|at| ends(&run[at - 1], &phrase[at - 1]) && begins(&run[at], &phrase[at]))
    };
    let mut runs = words.windows(phrase.len()).filter(seems).peekable();
    runs.peek().is_some() && !runs.any(is_unbroken)
}
