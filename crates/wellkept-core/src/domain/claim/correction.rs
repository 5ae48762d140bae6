//! Whether a claim corrects another. This is said to the person at once, so it asks for more than a conflict does.

use super::{Claim, Likeness, Word};

impl Claim {
    pub(crate) fn corrects(&self, old: &Self) -> bool {
        let own = |claim: &Self, other: &Self| {
            let words = claim.asserted().filter(|(term, _)| !other.words.contains_key(term));
            let mut words: Vec<Word> = words.map(|(_, word)| *word).collect();
            words.sort_by_key(|word| word.place);
            words
        };
        let (mine, theirs) = (own(self, old), own(old, self));
        let both = |holds: fn(&[Word]) -> bool| holds(&mine) && holds(&theirs);
        let has_figures_only = both(|words| !words.is_empty() && words.iter().all(|word| word.is_number));
        match self.likeness(old) {
            // "Open at 9" and "close at 5" are about different things, and two reversals cancel out.
            Some(Likeness::Opposed) => {
                let turns = self.opposites[0] & old.opposites[1] | self.opposites[1] & old.opposites[0];
                let is_turned_twice = turns != 0 && self.denies() != old.denies();
                !is_turned_twice && !both(|words| words.iter().any(|word| !word.has_opposite))
            }
            // A figure near the start says which thing is meant. A shop can be closed on two dates, and a customer can
            // have ordered twice.
            Some(Likeness::Rival | Likeness::Varied) if has_figures_only => {
                let is_state = both(|words| matches!(words[0].role_word, Some("is" | "are")));
                both(|words| words[0].place > 1 || words[0].role_word.is_some())
                    && !self.words.values().any(|word| word.is_month || word.is_deed && !word.is_reason && !is_state)
            }
            // One can pay by card and by cheque.
            Some(Likeness::Rival) => both(|words| words.iter().all(|word| word.is_value)),
            _ => {
                let is_name_given = |words: &[Word]| {
                    words.first().is_some_and(|first| first.role_word == Some("is"))
                        && words.iter().all(|word| word.is_value)
                };
                self.shared(old) > 0 && both(is_name_given)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::terms::Analyser;

    #[test]
    fn a_correction_is_told_from_a_second_fact() {
        let mut wrong = Vec::new();
        for (new, old, corrects) in [
            ("Halton pay on 60 days", "Halton pay on 45 days", true),
            ("Halton pay in 60 days", "Halton pay on 45 days", true),
            ("A mug costs £16", "A mug costs £14", true),
            ("Always quote prices excluding VAT", "Always quote prices including VAT", true),
            ("Halton's phone is 01632 960222", "Halton's phone is 01632 960111", true),
            ("Our accountant is Tom Reed", "Our accountant is Priya Shah", true),
            ("Deliveries come on Friday", "Deliveries come on Tuesday", true),
            ("Never deploy on Fridays", "Deploy on Fridays", true),
            ("Uploads are limited to 20 MB", "Uploads are limited to 10 MB", true),
            ("Halton's estimated delivery is 8 days", "Halton's estimated delivery is 5 days", true),
            ("Halton ordered lot 2", "Halton ordered lot 1", false),
            ("Halton bought 60 mugs", "Halton bought 40 mugs", false),
            ("Brindle pay on 30 days", "Halton pay on 45 days", false),
            ("We are closed on 26 December", "We are closed on 25 December", false),
            ("Customers can pay by cheque", "Customers can pay by card", false),
            ("Anna does not work on Fridays", "Anna works on Mondays", false),
            ("We sell mugs in green", "We sell mugs in blue", false),
            ("Delivery is not free under £50", "Delivery is free over £50", false),
            ("The shop closes at 5", "The shop opens at 9", false),
            ("Invoice 1042 was paid late", "Invoice 1041 was paid late", false),
            ("Our solicitor is Tom Reed", "Our accountant is Priya Shah", false),
        ] {
            let claim = |text| Claim::of(text, &mut Analyser::default());
            wrong.extend((claim(new).corrects(&claim(old)) != corrects).then_some(new));
        }
        assert_eq!(wrong, [""; 0]);
    }
}
