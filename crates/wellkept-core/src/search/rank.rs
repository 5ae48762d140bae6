//! The second, careful pass of ranking: scores the rows of the stretches on the shortlist.

use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::clues::{Clue, Clues, strength};
use super::meaning::Meaning;
use super::question::Question;
use super::scope::Scope;
use super::sieve::Sieve;
use super::signals::{Match, Merit};
use crate::index::rows::{RowSummary, Voice};
use crate::index::words::Posting;
use crate::{Citation, Result};

/// How much of a word's strength reaches the turns around it. An answer rarely repeats the question's words.
const REACH: [(isize, f32); 3] = [(1, 0.6), (2, 0.3), (-1, 0.1)];
/// Words are together when they are at most this many positions apart.
const TOGETHER: u32 = 4;
const SUBSTANTIAL_BYTES: f32 = 160.0;
/// A word that has not been used for this many turns is brought up anew.
const LULL: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub row: u32,
    /// The conversation, document or note that it is part of.
    pub whole: u32,
    pub how_well: Match,
    pub merit: Merit,
    pub mark: RowSummary,
    /// The share of the question that it holds itself.
    pub held: f32,
    /// How many of the question's terms that is.
    pub terms: u8,
    /// One of them is written as a name.
    pub holds_name: bool,
    pub is_weak: bool,
    stretch: usize,
}

impl Candidate {
    pub(super) fn score(&self) -> f32 {
        self.how_well.points() * self.merit.factor()
    }

    pub(super) fn citation(&self, scope: &Scope<'_>) -> Citation {
        scope.words.rows[self.row as usize].citation()
    }

    fn is_speech(&self) -> bool {
        self.mark.voice() != Voice::Tool
    }
}

pub(super) struct Ranking<'a> {
    pub scope: &'a Scope<'a>,
    pub question: &'a Question,
    pub clues: &'a Clues,
    pub meaning: Option<&'a Meaning<'a>>,
    pub sieve: &'a Sieve,
    /// The numbers of the conversations to prefer, as being on the branch in hand.
    pub on_branch: &'a HashSet<i64>,
}

impl Ranking<'_> {
    /// Enough candidates for `wanted` hits with at most `cap` from one whole, in no order.
    pub(super) fn candidates(&self, wanted: usize, cap: usize) -> Result<Vec<Candidate>> {
        let date_worth = self.date_worth();
        let chosen = self.shortlist(wanted, cap, date_worth);
        // Reading the postings again is quicker than being given the memory to keep them all.
        let mut is_chosen = vec![false; self.scope.words.marks.len()];
        let rows = chosen.iter().flat_map(|stretch| self.scope.rows_of(*stretch));
        rows.for_each(|(row, _)| is_chosen[row as usize] = true);
        let within =
            |clue: &Clue| self.scope.words.postings(&clue.term, |row| is_chosen.get(row as usize) == Some(&true));
        let postings = self.clues.all.iter().map(within).collect::<Result<Vec<_>>>()?;
        let mut places: FxHashMap<u32, usize> = postings.iter().flatten().map(|posting| (posting.row, 0)).collect();
        let mut candidates = self.rows_of(&chosen, &mut places);
        for (clue, postings) in self.clues.all.iter().zip(&postings) {
            self.add_words(clue, postings, &places, &mut candidates);
        }
        self.add_togetherness(&postings, &places, &mut candidates)?;
        for stretch in candidates.chunk_by_mut(|a, b| a.stretch == b.stretch) {
            self.add_context(stretch, date_worth);
        }
        candidates.retain(|candidate| self.is_hit(candidate));
        Ok(candidates)
    }

    /// A date tells more the less of the history lies near it.
    fn date_worth(&self) -> f32 {
        // In whole percents, so that the sum is the same in any order.
        let near: u64 = self.near_the_date().map(|(_, closeness)| (100.0 * closeness).round() as u64).sum();
        -(near as f32 / 100.0 / self.scope.rows as f32).clamp(0.02, 0.95).ln() / 3.0
    }

    /// The rows near the date asked for, each with its closeness.
    pub(super) fn near_the_date(&self) -> impl Iterator<Item = (u32, f32)> {
        self.question.date.iter().flat_map(move |date| {
            let runs = self.scope.runs().filter(|run| date.closeness(run.earliest, run.latest) > 0.0);
            runs.flat_map(|run| run.rows()).map(move |row| {
                let at = self.scope.words.rows[row as usize].at;
                (row, date.closeness(at, at))
            })
        })
    }

    /// The speech of each stretch in order, so that turns are neighbours however many tool calls lay between them; and
    /// after it the tool calls that match. The rows that match are the keys of `places`, which is told where they are.
    fn rows_of(&self, chosen: &[usize], places: &mut FxHashMap<u32, usize>) -> Vec<Candidate> {
        let mut candidates = Vec::with_capacity(2 * places.len());
        for &stretch in chosen {
            let words_in_stretch = self.clues.in_stretches[stretch].in_all;
            let (whole, how_well) =
                (self.scope.stretches[stretch].whole, Match { words_in_stretch, ..Match::default() });
            let is_quoted = |row: &u32| self.sieve.quoted.as_ref().is_some_and(|rows| rows.contains(row));
            let (speech, mut calls): (Vec<_>, Vec<_>) =
                self.scope.rows_of(stretch).partition(|(_, mark)| mark.voice() != Voice::Tool);
            calls.retain(|(row, _)| places.contains_key(row) || is_quoted(row));
            for (row, mark) in speech.into_iter().chain(calls) {
                places.entry(row).and_modify(|place| *place = candidates.len());
                candidates.push(Candidate {
                    row,
                    whole,
                    stretch,
                    mark,
                    how_well,
                    merit: Merit::default(),
                    held: 0.0,
                    holds_name: false,
                    is_weak: false,
                    terms: 0,
                });
            }
        }
        candidates
    }

    fn add_words(
        &self,
        clue: &Clue,
        postings: &[Posting],
        places: &FxHashMap<u32, usize>,
        candidates: &mut [Candidate],
    ) {
        let (mut own, is_named) = (vec![0.0; candidates.len()], self.question.names(&clue.word));
        for posting in postings {
            let place = places[&posting.row];
            own[place] = strength(self.scope, *posting, candidates[place].mark);
        }
        let mut is_reached: Vec<bool> = own.iter().map(|strength| *strength > 0.0).collect();
        for place in postings.iter().map(|posting| places[&posting.row]) {
            REACH.iter().filter_map(|(by, _)| neighbour(candidates, place, *by)).for_each(|it| is_reached[it] = true);
            let mut before = (1..=LULL).map_while(|by| neighbour(candidates, place, -by.cast_signed()));
            let is_new = !clue.is_name && candidates[place].is_speech() && before.all(|other| own[other] == 0.0);
            let candidate = &mut candidates[place];
            candidate.terms += 1;
            candidate.held += clue.share;
            candidate.holds_name |= is_named;
            candidate.how_well.own_words += clue.worth(own[place]);
            candidate.how_well.new_words += if is_new { clue.share * candidate.mark.voice().weight() } else { 0.0 };
        }
        for place in (0..candidates.len()).filter(|place| is_reached[*place]) {
            let reaching = |&(by, part): &(isize, f32)| Some(part * own[neighbour(candidates, place, -by)?]);
            let nearby: f32 = REACH.iter().filter_map(reaching).sum();
            candidates[place].how_well.words += clue.worth(own[place] + nearby);
        }
    }

    fn add_togetherness(
        &self,
        postings: &[Vec<Posting>],
        places: &FxHashMap<u32, usize>,
        candidates: &mut [Candidate],
    ) -> Result<()> {
        let (mut earlier, mut earlier_share) = (FxHashMap::<u32, Vec<u32>>::default(), 0.0);
        for (clue, postings) in self.clues.all.iter().zip(postings) {
            let has_company = |posting: &Posting| candidates[places[&posting.row]].terms > 1;
            let postings: Vec<Posting> = postings.iter().copied().filter(has_company).collect();
            let mut here = FxHashMap::default();
            self.scope.words.positions(&clue.term, &postings, |row, positions| {
                if earlier.get(&row).is_some_and(|earlier| are_together(earlier, &positions)) {
                    let candidate = &mut candidates[places[&row]];
                    candidate.how_well.together +=
                        2.0 * candidate.mark.voice().weight() * clue.share.min(earlier_share);
                }
                here.insert(row, positions);
            })?;
            (earlier, earlier_share) = (here, clue.share);
        }
        Ok(())
    }

    /// Adds what comes from the row's place in its stretch, and from the stretch as a whole.
    fn add_context(&self, stretch: &mut [Candidate], date_worth: f32) {
        let (mut meaning_before, mut is_asked) = (0.0, false);
        for (place, candidate) in stretch.iter_mut().enumerate() {
            let meaning = self.meaning.map_or(0.0, |meaning| meaning.of(candidate.row));
            let date = self.question.date.as_ref().map_or(0.0, |date| {
                let at = self.scope.words.rows[candidate.row as usize].at;
                date_worth * date.closeness(at, at)
            });
            candidate.how_well = Match { date, meaning, meaning_before, ..candidate.how_well };
            candidate.merit = self.merit(candidate, place, is_asked);
            (meaning_before, is_asked) = (meaning, candidate.mark.is(RowSummary::ASKS));
        }
        let most =
            |signal: fn(&Match) -> f32| stretch.iter().map(|candidate| signal(&candidate.how_well)).fold(0.0, f32::max);
        let (together_in_stretch, meaning_in_stretch) = (most(|it| it.together), most(|it| it.meaning));
        for candidate in stretch {
            candidate.how_well = Match { together_in_stretch, meaning_in_stretch, ..candidate.how_well };
        }
    }

    fn merit(&self, candidate: &Candidate, place: usize, is_asked: bool) -> Merit {
        let (mark, voice, question) = (candidate.mark, candidate.mark.voice(), self.question);
        let (stretch, is_note) = (self.scope.stretches[candidate.stretch], voice == Voice::Note);
        let is_personal = is_note || mark.is(RowSummary::PERSONAL);
        let conversation = || self.scope.words.runs[mark.run as usize].conversation.into();
        Merit {
            named_speaker: self.clues.by_named.contains(&candidate.row).into(),
            opening: if stretch.opens && candidate.is_speech() { 1.0 / (1.0 + place as f32 / 1.5) } else { 0.0 },
            substance: if is_note { 1.0 } else { (f32::from(mark.length) / SUBSTANTIAL_BYTES).min(1.0) },
            personal: is_personal.into(),
            about_asker: (question.is_about_asker && is_personal).into(),
            answers: (is_asked && voice == Voice::Person).into(),
            says_when: (question.asks_when && mark.is(RowSummary::TIMED)).into(),
            says_how_much: (question.asks_how_much && mark.is(RowSummary::NUMBERED)).into(),
            by_addressee: (question.addresses_assistant && voice == Voice::Assistant).into(),
            accepted: stretch.is_accepted.into(),
            on_branch: (!self.on_branch.is_empty() && self.on_branch.contains(&conversation())).into(),
            abandoned: mark.is(RowSummary::ABANDONED).into(),
            narrates: mark.is(RowSummary::NARRATES).into(),
            ..Merit::default()
        }
    }

    fn is_hit(&self, candidate: &Candidate) -> bool {
        let Match { words, date, meaning, .. } = candidate.how_well;
        let may_answer = self.question.is_sentence && candidate.is_speech() && words + date > 0.0;
        let is_akin = self.meaning.is_some_and(|all| all.is_akin(meaning));
        (candidate.terms > 0 || may_answer || is_akin || self.sieve.quoted.is_some())
            && self.sieve.passes(self.scope, candidate.row, candidate.mark)
    }
}

fn neighbour(candidates: &[Candidate], place: usize, distance: isize) -> Option<usize> {
    let other = place.checked_add_signed(distance)?;
    let (this, that) = (&candidates[place], candidates.get(other)?);
    (this.stretch == that.stretch && this.is_speech() && that.is_speech()).then_some(other)
}

fn are_together(these: &[u32], those: &[u32]) -> bool {
    these.iter().any(|this| {
        let nearest = those.partition_point(|that| that + TOGETHER < *this);
        those.get(nearest).is_some_and(|that| *that <= this + TOGETHER)
    })
}
