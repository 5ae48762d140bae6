//! Compares two claims: the same, one within the other, in conflict, or about different things.

use super::{Claim, Term, Word};
use crate::text::english::is_in;

/// How a claim relates to another. The variants are in order, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Same,
    /// It says nothing that the other does not.
    Narrower,
    /// It says all that the other does, and a little more.
    Fuller,
    /// One denies what the other asserts, or turns it round.
    Opposed,
    /// They fill one place in two ways: "on 30 days" and "on 45 days", or "by post" and "by courier".
    Rival,
    /// The same, but for a number or a name.
    Varied,
    /// The same, but for some plain words, which may or may not be synonyms.
    Alike,
}

impl Likeness {
    /// Whether the two can hardly both hold.
    pub(crate) fn conflicts(self) -> bool {
        matches!(self, Self::Opposed | Self::Rival)
    }
}

impl Claim {
    /// How this claim relates to `other`, or `None` if they are about different things.
    pub(crate) fn likeness(&self, other: &Self) -> Option<Likeness> {
        // They must share 60% of their average length. The bits give an upper bound, which is quicker to check.
        let is_few = |shared: usize| 200 * shared / (self.asserted_count + other.asserted_count).max(1) < 60;
        let shared_at_most = self.asserted_count - (self.asserted_bits & !other.asserted_bits).count_ones() as usize;
        if is_few(shared_at_most) || is_few(self.asserted().filter(|(term, _)| other.asserts(term).is_some()).count()) {
            return None;
        }
        let mine = self.words_not_in(other);
        let theirs = other.words_not_in(self);
        let lacks_topic = |a: &Self, b: &Self| a.topic.as_ref().is_some_and(|topic| !b.words.contains_key(topic));
        // If this holds both ways, two names have changed places: "Ana reports to Imre".
        let names = |a: &Self, b: &Self| {
            a.topic.as_ref().and_then(|topic| b.words.get(topic)).is_some_and(|word| word.is_value)
        };
        let has_exception =
            |words: &[(Term, Word)]| words.iter().any(|(_, word)| word.denied) && self.denies() && other.denies();
        Some(match (&mine[..], &theirs[..]) {
            _ if lacks_topic(self, other) && lacks_topic(other, self) => return None,
            _ if self.opposes(other) => Likeness::Opposed,
            _ if self.topic != other.topic && names(self, other) && names(other, self) => Likeness::Varied,
            ([], []) => Likeness::Same,
            // A prohibition with fewer words forbids more, so neither holds the other.
            ([], more) | (more, []) if has_exception(more) => Likeness::Alike,
            ([], _) => Likeness::Narrower,
            (_, []) => Likeness::Fuller,
            ([mine], [theirs])
                if self.exclusive_role(mine).is_some_and(|place| other.exclusive_role(theirs) == Some(place)) =>
            {
                Likeness::Rival
            }
            _ if mine.iter().chain(&theirs).any(|(_, word)| word.is_value) => Likeness::Varied,
            _ => Likeness::Alike,
        })
    }

    /// Whether they differ only in framing, inflection and small words. Any other difference may make another claim.
    pub(crate) fn is_certainly_same_as(&self, other: &Self) -> bool {
        let in_order = |claim: &Self| {
            let mut words: Vec<_> = claim.asserted().map(|(term, word)| (word.place, *term, word.denied)).collect();
            words.sort_unstable();
            words.into_iter().map(|(_, term, denied)| (term, denied)).collect::<Vec<_>>()
        };
        // Bit 0 is "on", which is mostly a preposition.
        let opposites = |claim: &Self| [claim.opposites[0] & !1, claim.opposites[1]];
        self.likeness(other) == Some(Likeness::Same)
            && in_order(self) == in_order(other)
            && opposites(self) == opposites(other)
    }

    /// Whether this adds to `other` at most one word in three, and only everyday ones that forbid nothing.
    pub(crate) fn adds_little_to(&self, other: &Self) -> bool {
        let added = self.words_not_in(other);
        3 * added.len() <= self.len()
            && added.iter().all(|(_, word)| word.is_everyday && !word.is_value && !word.denied)
    }

    /// Whether it has a number or a name that the other lacks, conflicts with it, or only one of them denies anything.
    pub(crate) fn departs_from(&self, other: &Self) -> bool {
        self.denies() != other.denies()
            || self.adds_value_to(other)
            || self.likeness(other).is_some_and(Likeness::conflicts)
    }

    /// Whether they have opposite words, or a word that one denies and the other asserts, or two sides swapped.
    fn opposes(&self, other: &Self) -> bool {
        let is_reversed = |a: &Word, b: &Word| {
            a.denied != b.denied || matches!(a.role_word.zip(b.role_word), Some(("from", "to") | ("to", "from")))
        };
        let only = |claim: &Self, side: usize| claim.opposites[side] & !claim.opposites[1 - side];
        let lesser = |claim: &Self| claim.asserted().find(|(_, word)| word.role_word == Some("than")).map(|it| *it.0);
        let is_turned = lesser(self).zip(lesser(other));
        is_turned.is_some_and(|(a, b)| a != b && other.asserts(&a).is_some() && self.asserts(&b).is_some())
            || (0..2).any(|side| only(self, side) & only(other, 1 - side) != 0)
            || self.asserted().any(|(term, word)| other.asserts(term).is_some_and(|same| is_reversed(word, same)))
    }

    /// The small word before `word`, if only one value can follow it: "on 30 days" or a closing "by post", but not
    /// "invoice 1041".
    fn exclusive_role(&self, (term, word): &(Term, Word)) -> Option<&'static str> {
        word.role_word
            .filter(|role_word| word.is_number || self.last == Some(*term) && is_in("at by in on with", role_word))
    }

    fn asserts(&self, term: &Term) -> Option<&Word> {
        self.words.get(term).filter(|word| !word.is_reason)
    }

    /// The words that this asserts and `other` does not. A rejected alternative does not count, so "spaces, not tabs"
    /// adds nothing to "spaces".
    fn words_not_in(&self, other: &Self) -> Vec<(Term, Word)> {
        let denies_all = self.asserted().all(|(_, word)| word.denied);
        let own = self.asserted().filter(|(term, _)| other.asserts(term).is_none());
        own.filter(|(_, word)| denies_all || !word.is_alternative).map(|(term, word)| (*term, *word)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
    use super::*;
    use crate::text::terms::Analyser;

    #[test]
    fn claims_are_compared_by_what_they_assert() {
        for (new, old, likeness) in [
            ("From now on, always indent with spaces.", "I prefer indenting with spaces", Some(Same)),
            ("Don’t deploy on Fridays", "Never deploy on a Friday.", Some(Same)),
            ("Indent with spaces, not tabs", "Indent with spaces", Some(Same)),
            ("Invoices go out monthly", "Invoices go out monthly by post", Some(Narrower)),
            ("Deploy on Fridays", "Never deploy on Fridays", Some(Opposed)),
            ("I prefer tabs over spaces", "I prefer spaces over tabs", Some(Opposed)),
            ("Halton like blue more than red", "Halton like red more than blue", Some(Opposed)),
            ("Halton pay on 45 days", "Halton pay on 30 days", Some(Rival)),
            ("Invoice 1041 was paid late", "Invoice 1042 was paid late", Some(Varied)),
            (
                "I changed my mind: SQLite for invoices instead of Postgres because hosting is too dear",
                "We decided on Postgres for invoices because we need transactions",
                Some(Opposed),
            ),
            ("The billing queue runs on Redis", "The billing queue runs on Postgres", Some(Rival)),
            ("We decided to use Redis for the billing queue", "We use Postgres for the billing queue", Some(Varied)),
            ("Ana reports to Imre", "Imre reports to Ana", Some(Varied)),
            ("Telemetry is off in staging", "Telemetry is on in staging", Some(Opposed)),
            ("Back up the ledger before the close", "Back up the ledger after the close", Some(Opposed)),
            ("The Leeds office opens in August", "The Leeds office closes in August", Some(Opposed)),
            ("The standup is at 9 pm daily", "The standup is at 9am daily", Some(Opposed)),
            ("Move invoices from Postgres to SQLite", "Move invoices from SQLite to Postgres", Some(Opposed)),
            ("Actually, I prefer spaces to tabs", "I prefer tabs to spaces", Some(Opposed)),
            ("I prefer tabs to spaces", "I prefer tabs over spaces", Some(Same)),
            ("Halton pay on forty-five days", "Halton pay on 45 days", Some(Same)),
            ("The freezer runs at -20 degrees", "The freezer runs at 20 degrees", Some(Rival)),
            ("Halton invoices are in €.", "Halton invoices are in $.", Some(Rival)),
            ("The studio fee is $40", "The studio fee is €40", Some(Rival)),
            ("Paper invoices go out by courier", "Paper invoices go out by post", Some(Rival)),
            ("Never push to main", "Never push to main without a review", Some(Alike)),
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
