//! Reduces a sentence to what it asserts, so that the compiler and sleep can compare two without a model.
//!
//! A claim is a set of stemmed words, each marked with the part that it plays. The rules know only English: in other
//! languages a claim is just its words.

mod correction;
mod likeness;

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

pub(crate) use self::likeness::Likeness;
use crate::text::english::{in_figures, is_everyday, is_in, is_stop_word, word_at};
use crate::text::terms::Analyser;

/// Words that frame a claim or stress it, and that a rewording adds or drops freely.
const FRAMING: &str = "actually agree agreed also all always anymore changed decide decided decision each ever every \
    forward future going henceforth i'd i'll i'm i've just let let's like likes make mind must need needs now ok okay \
    person please prefer preferred prefers really remember sure switch switched switching use used user uses using \
    want wants we'll we're we've";
/// Words that deny what follows them, up to the end of the clause.
const DENIALS: &str = "aren't avoid avoids can't cannot didn't dislike dislikes doesn't don't dont hate hates isn't \
    mustn't never no nor not shouldn't stop wasn't without won't";
const MONTHS: &str = "january february march april may june july august september october november december";
/// Those of everyday business that do not end in "ed".
const PAST_TENSES: &str = "bought brought got lost made paid sent sold spent took won";
const PERIODS: &str = "daily weekly monthly yearly";
/// Small words that say what part the next word plays, as "by" does in "by post".
const ROLE_WORDS: &str = "after are at by every for from in is least most of on than to was were with within";
/// Pairs of opposites. Many are too common to count as words of a claim, and yet reverse it.
const OPPOSITES: [(&str, &str); 12] = [
    ("on", "off"),
    ("before", "after"),
    ("up", "down"),
    ("over above", "under below"),
    ("most maximum", "least minimum"),
    ("more", "less fewer"),
    ("am", "pm"),
    ("open opens opened", "close closes closed"),
    ("enable enables enabled", "disable disables disabled"),
    ("include includes included including", "exclude excludes excluded excluding"),
    ("public", "private"),
    ("first", "last"),
];

/// The part that a word plays in its claim.
#[derive(Clone, Copy, Debug)]
struct Word {
    denied: bool,
    /// Denied only as the alternative that lost, and not as a rule of its own.
    is_alternative: bool,
    /// A number or a name, which no rewording changes.
    is_value: bool,
    is_number: bool,
    is_everyday: bool,
    is_month: bool,
    /// It tells what somebody did, as "ordered" does, and not what something is, as "is limited" does.
    is_deed: bool,
    /// It is one of the [`OPPOSITES`].
    has_opposite: bool,
    /// It follows "because", and so is no part of what is asserted.
    is_reason: bool,
    /// The one of the [`ROLE_WORDS`] that comes just before it.
    role_word: Option<&'static str>,
    /// How many other words of the claim come before it.
    place: usize,
}

/// A word's hash, since claims are compared far more often than they are made.
pub(crate) type Term = u64;

/// What a sentence asserts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Claim {
    words: BTreeMap<Term, Word>,
    /// The word that it opens with, which is usually what it is about.
    topic: Option<Term>,
    /// The last word that it asserts.
    last: Option<Term>,
    /// Bit `n` of `[0]` is set if it has the first word of pair `n` of the [`OPPOSITES`], and of `[1]` if the second.
    opposites: [u16; 2],
    /// How many words it asserts.
    asserted_count: usize,
    /// A bit for each of those, by hash, which rules out most unlike claims without comparing their words.
    asserted_bits: u128,
}

/// The state of the parser within a sentence.
#[derive(Default)]
struct Clause {
    last_word: String,
    denied: bool,
    is_alternative: bool,
    is_reason: bool,
    /// How many words have followed a word of choosing, such as "prefer".
    words_since_choice: Option<usize>,
}

impl Clause {
    /// Takes in the next word and the `gap` before it. Returns whether the word is a denial, and so no word of the
    /// claim.
    fn denies(&mut self, word: &str, gap: &str, opens: bool) -> bool {
        self.denied &= !(opens || gap.contains([',', ';', '(', ')']) || is_in("but because so since", word));
        self.is_reason = word == "because" || self.is_reason && !opens && !gap.contains([',', ';']);
        let is_set_aside = match word {
            "over" | "than" => self.words_since_choice.is_some(),
            "to" => self.words_since_choice == Some(1),
            _ => self.last_word == "instead" && word == "of",
        };
        let weighs = word.starts_with("prefer") || is_in("choose chose pick rather", word);
        self.words_since_choice = if weighs { Some(0) } else { self.words_since_choice.map(|words| words + 1) };
        let denies = is_set_aside || is_in(DENIALS, word);
        if denies {
            self.denied = true;
            self.is_alternative = is_set_aside || word == "not";
        }
        denies
    }
}

impl Claim {
    pub(crate) fn of(text: &str, analyser: &mut Analyser) -> Self {
        let mut claim = Self::default();
        let mut clause = Clause::default();
        let mut previous_position = None;
        let mut previous_end = 0;
        let text = &*in_figures(text);
        analyser.terms(text, |term, position, bytes| {
            // The analyser may give several terms for one word. The first is enough.
            if previous_position == Some(position) {
                return;
            }
            let gap = text.get(previous_end..bytes.start).unwrap_or_default();
            let written = &text[bytes.clone()];
            let opens = previous_position.is_none() || gap.contains(['\n', ':']) || gap.contains(". ");
            previous_position = Some(position);
            previous_end = bytes.end;
            let word = word_at(text, bytes.start);
            if !clause.denies(&word, gap, opens) {
                claim.note_opposite(&word, &clause);
                if !(is_stop_word(term) || is_in(FRAMING, &word) || is_in("instead rather longer", &word)) {
                    claim.add(term, written, gap, opens, &clause);
                }
            }
            clause.last_word = word;
        });
        // "Off" is a state, while an "on" beside it is only a preposition.
        claim.opposites[0] &= !(claim.opposites[1] & 1);
        claim.asserted_count = claim.asserted().count();
        claim.asserted_bits = claim.asserted().fold(0, |bits, (term, _)| bits | 1 << (term % 128));
        claim
    }

    fn note_opposite(&mut self, word: &str, clause: &Clause) {
        for (pair, (one, other)) in OPPOSITES.iter().enumerate().filter(|_| !clause.is_reason) {
            self.opposites[0] |= u16::from(is_in(one, word)) << pair;
            self.opposites[1] |= u16::from(is_in(other, word)) << pair;
        }
    }

    fn add(&mut self, term: &str, written: &str, gap: &str, opens: bool, clause: &Clause) {
        let is_number = written.starts_with(char::is_numeric);
        let sign = gap.rsplit_once(' ').map(|(_, sign)| sign).filter(|sign| is_number && is_in("- $ € £ ¥", sign));
        let is_name = written.chars().skip(usize::from(opens)).any(char::is_uppercase);
        let lower = written.to_lowercase();
        let is_past = lower.ends_with("ed") && !term.ends_with("ed") || is_in(PAST_TENSES, &lower);
        let word = Word {
            denied: clause.denied,
            is_alternative: clause.denied && clause.is_alternative,
            is_value: is_name || written.contains(char::is_numeric) || is_in(PERIODS, &lower),
            is_number,
            is_everyday: is_everyday(term),
            is_month: is_in(MONTHS, &lower),
            is_deed: is_past && !opens && !is_in("a an are be get gets is our the", &clause.last_word),
            has_opposite: OPPOSITES.iter().any(|(one, other)| is_in(one, &lower) || is_in(other, &lower)),
            is_reason: clause.is_reason,
            role_word: ROLE_WORDS.split(' ').find(|role_word| *role_word == clause.last_word),
            place: self.words.len(),
        };
        let term = FxBuildHasher.hash_one((sign, term));
        if self.words.is_empty() && (opens || gap.contains(',') || clause.last_word == "that") {
            self.topic = Some(term);
        }
        if !word.is_reason {
            self.last = Some(term);
        }
        self.words.entry(term).or_insert(word);
    }

    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    fn asserted(&self) -> impl Iterator<Item = (&Term, &Word)> {
        self.words.iter().filter(|(_, word)| !word.is_reason)
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.words.keys()
    }

    /// How many of this claim's words the other has too.
    pub(crate) fn shared(&self, other: &Self) -> usize {
        self.terms().filter(|term| other.words.contains_key(*term)).count()
    }

    /// How many of this claim's words are in at least one of the others.
    pub(crate) fn found_in(&self, others: &[&Self]) -> usize {
        self.terms().filter(|term| others.iter().any(|other| other.words.contains_key(*term))).count()
    }

    pub(crate) fn denies(&self) -> bool {
        self.words.values().any(|word| word.denied)
    }

    pub(crate) fn opens_with_what_is_denied_in(&self, other: &Self) -> bool {
        let first = self.words.iter().find(|(_, word)| word.place == 0 && !word.denied);
        first.and_then(|(term, _)| other.words.get(term)).is_some_and(|word| word.denied)
    }

    pub(crate) fn adds_number_to(&self, other: &Self) -> bool {
        self.words.iter().any(|(term, word)| word.is_number && !other.words.contains_key(term))
    }

    /// Whether it has a number or a name that the other lacks.
    pub(crate) fn adds_value_to(&self, other: &Self) -> bool {
        self.words.iter().any(|(term, word)| word.is_value && !other.words.contains_key(term))
    }
}
