//! A sitting of review, for the terminal and the pages alike: what comes next, what was skipped, and what can be undone.
//!
//! A sitting holds ids and no words, so nothing that is forgotten lingers in it. The queue is read again at every step,
//! since one decision can settle or raise others.

use std::collections::HashSet;

use super::item::ReviewItem;
use super::question::Question;
use super::queue;
use super::queue::{QUEUE, Waiting};
use super::undo::Undoable;
use crate::vault::seen::{Seen, out_of_date};
use crate::vault::snapshot::Snapshot;
use crate::{Citation, Error, Filter, Id, Person, Result};

#[derive(Clone, Debug)]
pub struct Sitting {
    filter: Filter,
    /// How many items it takes on in all.
    size: usize,
    /// What it has taken on, decided or not. The order is kept, so that nothing jumps while the person works.
    order: Vec<Id>,
    skipped: HashSet<Id>,
    decided: Vec<Decided>,
}

/// Where a sitting stands.
#[derive(Clone, Debug)]
pub struct Agenda {
    /// The item to show now, and after it the others that can be decided along with it. Empty when the sitting is over.
    pub group: Vec<ReviewItem>,
    /// What follows those.
    pub later: Vec<ReviewItem>,
    pub skipped: usize,
    /// How many wait that the sitting has no room for.
    pub beyond: usize,
    /// How many it has taken on, with those that are decided or skipped.
    pub total: usize,
    pub notices: Vec<String>,
}

impl Agenda {
    pub fn to_go(&self) -> usize {
        self.group.len() + self.later.len()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Answer<'a> {
    Yes,
    /// Yes, and into this space.
    Into(&'a str),
    /// Let this note, which is the one shown or its rival, replace the one that it contradicts.
    Replace(Citation),
    /// Yes, and the note that it seems to contradict holds too.
    Beside,
    No {
        reason: &'a str,
    },
    /// Yes, in these words.
    Reword(&'a str),
}

/// One decision, about one item or a group.
#[derive(Clone, Debug)]
pub struct Decided {
    /// Such as "approved".
    pub verb: &'static str,
    pub ids: Vec<Id>,
    /// Empty if it cannot be undone.
    steps: Vec<Undoable>,
}

impl Decided {
    pub fn can_undo(&self) -> bool {
        !self.steps.is_empty()
    }
}

impl Sitting {
    pub fn new(filter: &Filter) -> Self {
        Self {
            // Decisions are about the present.
            filter: Filter { as_of: None, known_at: None, ..filter.clone() },
            size: filter.limit.unwrap_or(QUEUE),
            order: Vec::new(),
            skipped: HashSet::new(),
            decided: Vec::new(),
        }
    }

    /// The decisions that stand, the earliest first.
    pub fn decided(&self) -> &[Decided] {
        &self.decided
    }

    pub fn agenda(&mut self, person: &Person) -> Result<Agenda> {
        let (order, agenda) = person.read(&self.filter, |snapshot| {
            let queue = queue::queue(snapshot)?;
            let order = self.order_for(snapshot, &queue);
            let waiting = order.iter().filter_map(|id| queue.iter().find(|waiting| waiting.id() == *id));
            let (skipped, open): (Vec<_>, Vec<_>) = waiting.partition(|waiting| self.skipped.contains(&waiting.id()));
            let beyond = queue.len() - skipped.len() - open.len();
            let (group, later) = first_group(queue::review_items(snapshot, open)?);
            super::shown::mark_shown(snapshot, group.first().map(|first| &first.item));
            let agenda = Agenda {
                group,
                later,
                skipped: skipped.len(),
                beyond,
                total: order.len(),
                notices: snapshot.notices(),
            };
            Ok((order, agenda))
        })?;
        self.order = order;
        Ok(agenda)
    }

    /// Lets go of what was settled elsewhere, and fills any room with the best of what waits.
    fn order_for(&self, snapshot: &Snapshot<'_>, queue: &[Waiting<'_>]) -> Vec<Id> {
        let decided = self.decided.iter().flat_map(|decided| decided.ids.iter().copied());
        let live: HashSet<Id> = queue.iter().map(Waiting::id).chain(decided).collect();
        let mut order: Vec<Id> = self.order.iter().copied().filter(|id| live.contains(id)).collect();
        let others = queue.iter().skip(self.filter.offset).filter(|waiting| !order.contains(&waiting.id()));
        let mut taken: Vec<Waiting<'_>> = others.take(self.size.saturating_sub(order.len())).cloned().collect();
        queue::gather(snapshot, &mut taken);
        order.extend(taken.iter().map(Waiting::id));
        order
    }

    /// Decides on all of `shown` or, if any has changed since, on none.
    pub fn decide(&mut self, person: &Person, shown: &[Seen], answer: Answer<'_>) -> Result<&Decided> {
        let ids: Vec<Id> = shown.iter().map(|seen| seen.citation.id).collect();
        let question = person.read(&self.filter, |snapshot| common_question(&queue::queue(snapshot)?, &ids))?;
        let verb = carry_out(&person.having_seen(shown), question, shown, answer)?;
        let is_final = matches!(question, Question::Forgotten | Question::Offered);
        let ids = if let Answer::Replace(new) = answer { vec![new.id] } else { ids };
        let steps = if is_final { Vec::new() } else { person.last_decisions(&ids)? };
        self.decided.push(Decided { verb, ids, steps });
        Ok(&self.decided[self.decided.len() - 1])
    }

    /// Reverses the latest decision that can be, and shows its items next.
    pub fn undo(&mut self, person: &Person) -> Result<Decided> {
        let nothing = || Error::refused("there is nothing to undo in this review.");
        let latest = self.decided.iter().rposition(Decided::can_undo).ok_or_else(nothing)?;
        match person.undo_steps(&self.decided[latest].steps) {
            Ok(_) => {}
            // What was changed again elsewhere must not bar the way to the decisions before it.
            Err(refusal @ (Error::Refused(_) | Error::NotFound(_))) => {
                self.decided[latest].steps.clear();
                return Err(refusal);
            }
            Err(error) => return Err(error),
        }
        let undone = self.decided.remove(latest);
        undone.ids.iter().rev().for_each(|id| self.turn_to(*id));
        Ok(undone)
    }

    pub fn skip(&mut self, id: Id) {
        self.skipped.insert(id);
    }

    /// Brings back all that was skipped.
    pub fn unskip(&mut self) {
        self.skipped.clear();
    }

    /// Shows this item next.
    pub fn turn_to(&mut self, id: Id) {
        self.skipped.remove(&id);
        self.order.retain(|other| *other != id);
        self.order.insert(0, id);
    }

    /// Makes room for another sitting's worth.
    pub fn go_on(&mut self) {
        self.size = self.order.len() + QUEUE;
    }
}

/// Parts the first item's group from the rest.
fn first_group(items: Vec<ReviewItem>) -> (Vec<ReviewItem>, Vec<ReviewItem>) {
    let Some(first) = items.first().cloned() else { return Default::default() };
    items.into_iter().partition(|item| item.group == first.group && item.question == first.question)
}

fn common_question(queue: &[Waiting<'_>], ids: &[Id]) -> Result<Question> {
    let question = |id: &Id| queue.iter().find(|waiting| waiting.id() == *id).map(Waiting::question);
    let questions: Vec<Question> = ids.iter().map(question).collect::<Option<_>>().ok_or_else(out_of_date)?;
    match questions[..] {
        [] => Err(Error::invalid("nothing is chosen. Choose at least one to decide on.")),
        [first, ..] if questions.iter().all(|question| *question == first) => Ok(first),
        _ => Err(Error::invalid("these ask different questions. Decide on them one by one.")),
    }
}

/// What each answer to each question does. Returns the word for it.
fn carry_out(person: &Person, question: Question, shown: &[Seen], answer: Answer<'_>) -> Result<&'static str> {
    let citations: Vec<String> = shown.iter().map(|seen| seen.citation.to_string()).collect();
    let ids: Vec<Id> = shown.iter().map(|seen| seen.citation.id).collect();
    match (question, answer) {
        (_, Answer::No { reason }) if question.choices().needs_reason && reason.trim().is_empty() => {
            Err(Error::invalid("this needs a reason. Say it in a few words."))
        }
        (Question::Proposal, Answer::Yes) => person.approve(&citations).map(|_| "approved"),
        (Question::Proposal, Answer::Into(space)) => person.approve_into(&citations, Some(space)).map(|_| "approved"),
        (Question::Proposal | Question::Flagged, Answer::Replace(new)) => {
            person.replace_with(&new.to_string()).map(|_| "accepted as the correction")
        }
        (Question::Proposal, Answer::Beside) if let [only] = &citations[..] => {
            person.approve_beside(only).map(|_| "approved")
        }
        (_, Answer::Into(_) | Answer::Replace(_) | Answer::Beside) => {
            Err(Error::invalid("that is no answer to this question. Reload the review."))
        }
        (Question::Proposal, Answer::No { reason }) => person.reject(&citations, Some(reason)).map(|_| "rejected"),
        (Question::Flagged, Answer::Yes) => person.reaffirm(&citations).map(|_| "reaffirmed"),
        (Question::Flagged, Answer::No { reason }) => person.revoke(&citations, reason).map(|_| "revoked"),
        (Question::Reworded, Answer::Yes) => person.approve_suggested(&ids).map(|_| "approved"),
        (Question::Reworded, Answer::No { reason }) => {
            person.reject(&citations, Some(reason)).map(|_| "kept as it was")
        }
        (Question::Ended | Question::Forgotten, Answer::Yes) => person.reject(&citations, None).map(|_| "kept"),
        (Question::Ended, Answer::No { reason }) => person.revoke(&citations, reason).map(|_| "revoked"),
        (Question::Forgotten, Answer::No { .. }) => person.destroy_hidden(&ids).map(|()| "destroyed"),
        (Question::Offered, Answer::Yes) => person.approve(&citations).map(|_| "shared"),
        (Question::Offered, Answer::No { .. }) => person.reject(&citations, None).map(|_| "withheld"),
        (_, Answer::Reword(text)) => match &citations[..] {
            [note] if question.choices().can_reword => person.reword(note, text).map(|_| "reworded and accepted"),
            _ => Err(Error::invalid("only a note can be given new words, and one at a time.")),
        },
    }
}
