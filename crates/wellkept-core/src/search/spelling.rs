//! Finds the words that were meant, among the vault's own: for one that is misspelt, and for one that is half typed.

use std::collections::BTreeMap;

use super::clues::Clues;
use super::question::{Asked, Question};
use super::scope::Scope;
use crate::Result;
use crate::text::english::is_stop_word;
use crate::text::terms::{Analyser, fold};
use crate::vault::snapshot::Snapshot;

/// A shorter word is one slip from too many others, and a longer one is not a word.
const LETTERS: std::ops::RangeInclusive<usize> = 5..=24;
const MOST_REPAIRS: usize = 4;
/// Fewer letters than this begin too many words.
const SHORTEST_BEGINNING: usize = 3;
const MOST_COMPLETIONS: usize = 6;
/// The most that the stemmer takes off a word, as from "condensations".
const LONGEST_ENDING: usize = 7;
/// How many texts are read to see how a term is written.
const TEXTS_READ: usize = 3;
/// A guess counts for less than what was typed.
const GUESSED: f32 = 0.5;

/// Which mistakes a word that is nowhere in the vault may be taken to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slips {
    None,
    /// Swapped letters, and a double letter for a single one or the reverse. These seldom make another real word.
    Obvious,
    Any,
}

pub(super) struct Speller<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub scope: &'a Scope<'a>,
}

impl Speller<'_> {
    /// Replaces the words that nothing has, and returns each with its replacement.
    pub(super) fn repair(
        &self,
        question: &mut Question,
        clues: &Clues,
        slips_in: impl Fn(&str) -> Slips,
    ) -> Result<Vec<(String, String)>> {
        let is_meant = |term| question.phrases.iter().chain([&question.known]).any(|terms| terms.contains(term));
        let is_missing = |place: &usize| {
            let (asked, clue) = (&question.terms[*place], &clues.all[*place]);
            clue.rows == 0 && !clue.is_name && asked.is_whole_word() && !is_meant(&asked.term)
        };
        let missing: Vec<usize> = (0..question.terms.len()).filter(is_missing).take(MOST_REPAIRS).collect();
        let mut repairs = Vec::new();
        for place in missing {
            let typed = question.terms[place].word.clone();
            let Some(meant) = self.nearest(&typed, &slips_in)?.filter(|it| !question.has(&it.term)) else { continue };
            repairs.push((typed, meant.word.clone()));
            question.terms[place] = meant;
        }
        Ok(repairs)
    }

    /// The commonest word in scope that is one slip away.
    fn nearest(&self, word: &str, slips_in: impl Fn(&str) -> Slips) -> Result<Option<Asked>> {
        let letters: Vec<char> = word.to_lowercase().chars().collect();
        if !LETTERS.contains(&letters.len()) || !letters.iter().all(|letter| letter.is_alphabetic()) {
            return Ok(None);
        }
        let (mut analyser, mut terms, spellings) = (Analyser::default(), Vec::new(), slips(&letters, slips_in(word)));
        spellings.iter().for_each(|spelling| analyser.terms(spelling, |term, _, _| terms.push(term.to_owned())));
        let Some(term) = self.commonest(terms)?.into_iter().next() else { return Ok(None) };
        // A slip may be no word at all, and only share a stem with one.
        let written = self.written(&term)?;
        let word = written.iter().find(|word| spellings.contains(word)).or(written.first()).cloned();
        Ok(word.map(|word| Asked { term, word, weight: GUESSED }))
    }

    /// Asks too for the commonest words that begin as the last one does.
    pub(super) fn complete(&self, question: &mut Question) -> Result<()> {
        let mut begun = String::new();
        fold(question.last_word(), &mut begun);
        if begun.chars().count() < SHORTEST_BEGINNING {
            return Ok(());
        }
        let mut terms = self.scope.words.terms_beginning(&begun)?;
        // The index has "condens" for "condensation", of which "condensat" is a beginning too.
        let stems = (begun.len().saturating_sub(LONGEST_ENDING).max(SHORTEST_BEGINNING)..begun.len()).rev();
        let stems = stems.filter_map(|end| begun.get(..end)).flat_map(|stem| [stem.to_owned(), format!("{stem}i")]);
        for stem in stems {
            terms.extend(self.written(&stem)?.iter().any(|word| word.starts_with(&begun)).then_some(stem));
        }
        let terms = self.commonest(terms)?.into_iter().take(MOST_COMPLETIONS);
        question.complete(terms.map(|term| Asked { term, word: begun.clone(), weight: GUESSED }).collect());
        Ok(())
    }

    /// Those of `terms` that are in scope and say something, the commonest first.
    fn commonest(&self, terms: Vec<String>) -> Result<Vec<String>> {
        let mut counts: BTreeMap<String, usize> = terms.into_iter().map(|term| (term, 0)).collect();
        for (term, count) in counts.iter_mut().filter(|(term, _)| !is_stop_word(term)) {
            *count = self.scope.words.postings(term, |row| self.scope.contains(row))?.len();
        }
        let mut found: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
        found.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        Ok(found.into_iter().map(|(term, _)| term).collect())
    }

    /// The words, in small letters, for which a term stands in a few of the texts that have it.
    fn written(&self, term: &str) -> Result<Vec<String>> {
        let postings = self.scope.words.postings(term, |row| self.scope.contains(row))?;
        let mut texts: Vec<_> = postings.iter().map(|it| self.scope.words.rows[it.row as usize].citation()).collect();
        texts.sort_unstable();
        let (mut analyser, mut words) = (Analyser::default(), Vec::new());
        for item in texts.into_iter().take(TEXTS_READ).filter_map(|citation| self.snapshot.item(citation).ok()) {
            for text in [&item.text].into_iter().chain(&item.title) {
                analyser
                    .terms(text, |found, _, bytes| words.extend((found == term).then(|| text[bytes].to_lowercase())));
            }
        }
        Ok(words)
    }
}

/// The words made by swapping, dropping, adding or changing a letter. People get the first letter right.
fn slips(letters: &[char], allowed: Slips) -> Vec<String> {
    let alphabet: Vec<char> = ('a'..='z').chain(letters.iter().copied().filter(|letter| !letter.is_ascii())).collect();
    let mut spellings = Vec::new();
    for at in (1..=letters.len()).filter(|_| allowed != Slips::None) {
        let mut splice = |dropped: usize, added: &[char]| {
            let rest = letters.get(at + dropped..);
            spellings.extend(rest.map(|rest| letters[..at].iter().chain(added).chain(rest).collect::<String>()));
        };
        if let [this, next, ..] = letters[at..] {
            splice(2, &[next, this]);
        }
        if allowed == Slips::Any || letters.get(at) == Some(&letters[at - 1]) {
            splice(1, &[]);
        }
        splice(0, &[letters[at - 1]]);
        for letter in alphabet.iter().filter(|_| allowed == Slips::Any) {
            splice(0, &[*letter]);
            splice(1, &[*letter]);
        }
    }
    spellings
}
