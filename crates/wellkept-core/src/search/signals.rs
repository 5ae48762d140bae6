//! The formula: how well a row matches, times how likely a row of its kind is to be the one wanted.

use crate::{Explanation, Reason};

/// How well a row matches. Each is from 0 to about 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    /// The question's words, in it and its neighbours.
    pub words: f32,
    pub own_words: f32,
    /// Those that it is the first to use for a while. News is told once, and then only referred to.
    pub new_words: f32,
    pub words_in_stretch: f32,
    /// Words that are together in the question and together here.
    pub together: f32,
    pub together_in_stretch: f32,
    pub date: f32,
    pub meaning: f32,
    pub meaning_before: f32,
    pub meaning_in_stretch: f32,
    pub reranked: f32,
}

impl Match {
    fn parts(&self) -> [(&'static str, f32); 10] {
        [
            ("words here and nearby", 5.7 * self.words),
            ("words here", 0.8 * self.own_words),
            ("words brought up here", 0.6 * self.new_words),
            ("words in the stretch", 3.0 * self.words_in_stretch),
            ("words close together in the stretch", 1.1 * self.together_in_stretch),
            ("near the date asked", 2.6 * self.date),
            ("meaning", 2.0 * self.meaning),
            ("meaning of what it follows", 0.35 * self.meaning_before),
            ("best meaning in the stretch", 2.6 * self.meaning_in_stretch),
            ("reranker", 6.0 * self.reranked),
        ]
    }

    pub(super) fn points(&self) -> f32 {
        self.parts().iter().map(|(_, points)| points).sum()
    }
}

/// What speaks for a row whatever its words. Each is from 0 to 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Merit {
    pub named_speaker: f32,
    /// A conversation's subject is set out at its start, and again after a pause.
    pub opening: f32,
    /// "Yes, do that" answers little.
    pub substance: f32,
    /// People's facts and wishes come in the first person.
    pub personal: f32,
    /// The question is in the first person too.
    pub about_asker: f32,
    /// A person says it in reply to a question.
    pub answers: f32,
    pub says_when: f32,
    pub says_how_much: f32,
    pub by_addressee: f32,
    pub accepted: f32,
    pub on_branch: f32,
    pub abandoned: f32,
    /// "Now let me check the tests" has the words, and tells nothing.
    pub narrates: f32,
    pub repeats: f32,
    /// From -1 for a note long unused to 1 for one in constant use.
    pub usage: f32,
}

impl Merit {
    fn parts(&self) -> [(&'static str, f32); 15] {
        [
            ("said by the one named", 1.0 + 0.33 * self.named_speaker),
            ("early in the sitting", 1.0 + 0.29 * self.opening),
            ("substantial", 1.0 + 0.33 * self.substance),
            ("first-hand", 1.0 + 0.11 * self.personal),
            ("about the one who asks", 1.0 + 0.16 * self.about_asker),
            ("answers a question", 1.0 + 0.05 * self.answers),
            ("says when", 1.0 + 0.22 * self.says_when),
            ("says how much", 1.0 + 0.13 * self.says_how_much),
            ("said by the assistant, as asked", 1.0 + 0.22 * self.by_addressee),
            ("accepted", 1.0 + 0.5 * self.accepted),
            ("on the current branch", 1.0 + 0.15 * self.on_branch),
            ("on an abandoned branch", 1.0 - 0.2 * self.abandoned),
            ("only narrates", 1.0 - 0.3 * self.narrates),
            ("repeats a better hit", 1.0 - 0.3 * self.repeats),
            ("use", 1.0 + 0.05 * self.usage),
        ]
    }

    pub(super) fn factor(&self) -> f32 {
        self.parts().iter().map(|(_, factor)| factor).product()
    }
}

impl Explanation {
    pub(super) fn new(matched: Vec<String>, how_well: &Match, merit: &Merit) -> Self {
        let rounded = |value: f32| (value * 1000.0).round() / 1000.0;
        let reasons = |parts: &[(&'static str, f32)], neutral: f32| {
            let reasons = parts.iter().map(|&(name, value)| Reason { name, value: rounded(value) });
            reasons.filter(|reason| reason.value != neutral).collect()
        };
        let score = rounded(how_well.points() * merit.factor());
        Self { score, matched, points: reasons(&how_well.parts(), 0.0), factors: reasons(&merit.parts(), 1.0) }
    }
}
