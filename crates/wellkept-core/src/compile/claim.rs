//! What a sentence asserts, as far as its words show, and how two such claims compare.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::language::english::{is_everyday, is_stop_word};
use crate::language::terms::Analyser;

/// Words that frame a claim or stress it, and that a rewording adds or drops freely.
const FRAMING: &str = "actually agree agreed also all always anymore changed decide decided decision each ever every \
    forward future going henceforth i'd i'll i'm i've just let let's like likes make mind must need needs now ok okay \
    person please prefer preferred prefers really remember sure switch switched switching use used user uses using \
    want wants we'll we're we've";
/// Each denies what follows it, up to the end of its clause.
const DENIALS: &str = "aren't avoid avoids can't cannot didn't dislike dislikes doesn't don't dont hate hates isn't \
    mustn't never no nor not shouldn't stop wasn't without won't";
const NAMED_VALUES: &str = "one two three four five six seven eight nine ten daily weekly monthly yearly";

const MEASURING: &str = "after are at by every for in is most least of on to was were within";

#[derive(Clone, Copy, Debug)]
struct Word {
    denied: bool,
    /// Denied only as the alternative that lost, and not as a rule of its own.
    is_alternative: bool,
    /// A number or a name, which no rewording changes.
    is_value: bool,
    is_everyday: bool,
    /// A number that measures, as in "on 45 days", and does not name, as in "invoice 1041".
    is_quantity: bool,
    /// It follows "because", and so is no part of what is asserted.
    is_reason: bool,
}

/// A word's hash, since claims are compared far more often than they are made.
pub(crate) type Term = u64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Claim {
    words: BTreeMap<Term, Word>,
    /// The word that it opens with, which is usually what it is about.
    topic: Option<Term>,
}

/// The closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Same,
    /// It says nothing that the other does not.
    Narrower,
    /// It says all that the other does, and a little more.
    Fuller,
    /// One denies what the other asserts, or they differ in one quantity.
    Opposed,
    /// The same, but for a number or a name.
    Varied,
    /// The same, but for some plain words, which may or may not be synonyms.
    Alike,
}

impl Claim {
    pub(crate) fn of(text: &str, analyser: &mut Analyser) -> Self {
        let (mut claim, mut denied, mut weighs, mut previous) = (Self::default(), false, false, (None, 0));
        let (mut last_word, mut is_alternative, mut is_reason) = (String::new(), false, false);
        analyser.terms(text, |term, position, bytes| {
            if previous.0 == Some(position) {
                return;
            }
            let (gap, written) = (text.get(previous.1..bytes.start).unwrap_or_default(), &text[bytes.clone()]);
            let opens = previous.0.is_none() || gap.contains(['\n', ':']) || gap.contains(". ");
            previous = (Some(position), bytes.end);
            let word = contraction(text, bytes.start);
            denied &= !(opens || gap.contains([',', ';', '(', ')']) || is_in("but because so since", &word));
            is_reason = word == "because" || is_reason && !opens && !gap.contains([',', ';']);
            weighs |= word.starts_with("prefer") || is_in("choose chose pick rather", &word);
            let is_set_aside = weighs && is_in("over than", &word) || last_word == "instead" && word == "of";
            if is_in(DENIALS, &word) || is_set_aside {
                (denied, is_alternative) = (true, is_set_aside || word == "not");
            } else if !(is_stop_word(term) || is_in(FRAMING, &word) || is_in("instead rather longer", &word)) {
                let is_name = written.chars().skip(usize::from(opens)).any(char::is_uppercase);
                let is_value = is_name || written.contains(char::is_numeric) || is_in(NAMED_VALUES, &word);
                let is_quantity = written.starts_with(char::is_numeric) && is_in(MEASURING, &last_word);
                let (is_everyday, term) = (is_everyday(term), FxBuildHasher.hash_one(term));
                if claim.words.is_empty() && (opens || gap.contains(',') || last_word == "that") {
                    claim.topic = Some(term);
                }
                claim.words.entry(term).or_insert(Word {
                    denied,
                    is_alternative: denied && is_alternative,
                    is_value,
                    is_everyday,
                    is_quantity,
                    is_reason,
                });
            }
            last_word = word;
        });
        claim
    }

    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.words.keys()
    }

    /// How many of this claim's words the other has too.
    pub(crate) fn shared(&self, other: &Self) -> usize {
        self.terms().filter(|term| other.words.contains_key(*term)).count()
    }

    /// `None` if they are about different things.
    pub(crate) fn likeness(&self, other: &Self) -> Option<Likeness> {
        let shared = self.asserted().filter(|(term, _)| other.asserts(term).is_some()).count();
        if 200 * shared / (self.asserted().count() + other.asserted().count()).max(1) < 60 {
            return None;
        }
        // What one sets aside and the other does not mention is no difference: "spaces, not tabs" repeats "spaces".
        let (mine, theirs) = (self.beyond(other), other.beyond(self));
        let has_value = |words: &[Word]| words.iter().any(|word| word.is_value);
        let differs = |(term, word): (&Term, &Word)| other.asserts(term).is_some_and(|w| w.denied != word.denied);
        let is_quantity = |words: &[Word]| matches!(words, [word] if word.is_quantity);
        let strays = |a: &Self, b: &Self| a.topic.as_ref().is_some_and(|topic| !b.words.contains_key(topic));
        // Two names that have changed places.
        let names = |a: &Self, b: &Self| {
            a.topic.as_ref().and_then(|topic| b.words.get(topic)).is_some_and(|word| word.is_value)
        };
        Some(match (mine.len(), theirs.len()) {
            _ if strays(self, other) && strays(other, self) => return None,
            _ if self.asserted().any(differs) || is_quantity(&mine) && is_quantity(&theirs) => Likeness::Opposed,
            _ if self.topic != other.topic && names(self, other) && names(other, self) => Likeness::Varied,
            (0, 0) => Likeness::Same,
            (0, _) => Likeness::Narrower,
            (_, 0) => Likeness::Fuller,
            _ if has_value(&mine) || has_value(&theirs) => Likeness::Varied,
            _ => Likeness::Alike,
        })
    }

    /// Whether this adds to `other` at most one word in three, and only everyday ones that forbid nothing.
    pub(crate) fn adds_little_to(&self, other: &Self) -> bool {
        let added = self.beyond(other);
        3 * added.len() <= self.len() && added.iter().all(|word| word.is_everyday && !word.is_value && !word.denied)
    }

    /// Whether it has a number or a name that the other lacks, or only one of them denies anything.
    pub(crate) fn departs_from(&self, other: &Self) -> bool {
        let denies = |claim: &Self| claim.words.values().any(|word| word.denied);
        let is_new_value = |(term, word): (&Term, &Word)| word.is_value && !other.words.contains_key(term);
        denies(self) != denies(other)
            || self.words.iter().any(is_new_value)
            || self.likeness(other) == Some(Likeness::Opposed)
    }

    fn asserted(&self) -> impl Iterator<Item = (&Term, &Word)> {
        self.words.iter().filter(|(_, word)| !word.is_reason)
    }

    fn asserts(&self, term: &Term) -> Option<&Word> {
        self.words.get(term).filter(|word| !word.is_reason)
    }

    fn beyond(&self, other: &Self) -> Vec<Word> {
        let denies_all = self.asserted().all(|(_, word)| word.denied);
        let own = self.asserted().filter(|(term, _)| other.asserts(term).is_none());
        own.map(|(_, word)| *word).filter(|word| denies_all || !word.is_alternative).collect()
    }
}

/// The word at `start` in small letters, with any ending such as "n't".
pub(crate) fn contraction(text: &str, start: usize) -> String {
    let letters = text[start..].chars().take(30).map(|letter| if letter == '’' { '\'' } else { letter });
    letters.take_while(|letter| letter.is_alphanumeric() || *letter == '\'').flat_map(char::to_lowercase).collect()
}

pub(crate) fn is_in(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
    use super::*;

    #[test]
    fn claims_are_compared_by_what_they_assert() {
        for (new, old, likeness) in [
            ("From now on, always indent with spaces.", "I prefer indenting with spaces", Some(Same)),
            ("Don’t deploy on Fridays", "Never deploy on a Friday.", Some(Same)),
            ("Indent with spaces, not tabs", "Indent with spaces", Some(Same)),
            ("Invoices go out monthly", "Invoices go out monthly by post", Some(Narrower)),
            ("Deploy on Fridays", "Never deploy on Fridays", Some(Opposed)),
            ("I prefer tabs over spaces", "I prefer spaces over tabs", Some(Opposed)),
            ("Halton pay on 45 days", "Halton pay on 30 days", Some(Opposed)),
            ("Invoice 1041 was paid late", "Invoice 1042 was paid late", Some(Varied)),
            (
                "I changed my mind: SQLite for invoices instead of Postgres because hosting is too dear",
                "We decided on Postgres for invoices because we need transactions",
                Some(Opposed),
            ),
            ("The billing queue runs on Redis", "The billing queue runs on Postgres", Some(Varied)),
            ("We decided to use Redis for the billing queue", "We use Postgres for the billing queue", Some(Varied)),
            ("Ana reports to Imre", "Imre reports to Ana", Some(Varied)),
            ("Keep commit messages brief", "Keep commit messages short", Some(Alike)),
            ("Acme pay on 30 days", "Halton pay on 30 days", None),
            ("The office closes in August", "Halton pay on 30 days", None),
            ("", "", None),
        ] {
            let claim = |text| Claim::of(text, &mut Analyser::default());
            assert_eq!(claim(new).likeness(&claim(old)), likeness, "{new} / {old}");
        }
    }
}
