//! Adds up one note's steps, in causal order, to its state.
//!
//! Two rules keep copies of a shared space in agreement and the person in charge. A record speaks for a note only
//! while it holds it, which depends on that record's own steps alone. And what others do to a rule that the person
//! has accepted is only suggested.

use std::collections::HashSet;

use super::note::Standing;
use super::state::{Event, NoteState};
use crate::Id;
use crate::store::body::{Partition, Seal};
use crate::store::receipt::{Ending, How, Step};

impl NoteState {
    /// `None` if the note's current revision cannot be read: an older one must not stand in for it.
    pub(crate) fn fold(mut events: Vec<Event>) -> Option<Self> {
        let governs = events.iter().filter_map(|event| event.note.as_ref()).any(|note| note.governs());
        mark_undone(&mut events, governs);
        let is_live_revision = |event: &&Event| !event.undone && event.step.revision().is_some();
        let latest = events.iter().filter(is_live_revision).rfind(|event| !(governs && event.untrusted));
        if latest.is_some_and(|event| event.note.is_none()) {
            return None;
        }
        let mut entry = events.iter().find_map(Self::begin)?;
        let live: Vec<&Event> = events.iter().filter(|event| !event.undone).collect();
        let mut last_departure = None;
        for &event in &live {
            if event.is_arrival() || entry.is_approved_elsewhere(event) {
                if entry.may_arrive(event, &live) {
                    entry.arrive(event);
                }
            } else if event.record.is_none_or(|record| entry.held_by.contains(&record)) {
                last_departure = event.is_departure().then_some(event).or(last_departure);
                entry.take(event);
            }
        }
        entry.fall_back_to_its_space(&live);
        match last_departure {
            // It left for a space that this machine does not have.
            Some(departure) if entry.held_by.is_empty() && entry.revoked.is_none() => entry.end_by(departure),
            _ if entry.decided == Standing::Proposed && !events.iter().any(|event| is_live_revision(&event)) => {
                entry.decided = Standing::Revoked;
                entry.withdrawn = true;
            }
            _ => {}
        }
        Some(Self { events, ..entry })
    }

    fn begin(event: &Event) -> Option<Self> {
        let space = event.space()?;
        Some(Self {
            note: event.note.clone()?,
            seal: event.step.revision()?,
            partition: event.partition.clone(),
            space,
            held_by: vec![space],
            decided: Standing::Proposed,
            accepted: None,
            reason: None,
            revoked: None,
            withdrawn: false,
            heads: Vec::new(),
            hand_edited: false,
            vouched: false,
            suggestion: None,
            added_cites: Vec::new(),
            awaited_quote: None,
            found_quote: None,
            reaffirmed: Default::default(),
            lost_grounds: Vec::new(),
            events: Vec::new(),
            successors: Vec::new(),
            replaced: None,
            attended: None,
            closed: None,
            ticked: Vec::new(),
        })
    }

    /// Of two spaces that held it at once, the one with its latest words may be the one that has let it go.
    fn fall_back_to_its_space(&mut self, live: &[&Event]) {
        let has_left = |event: &&&Event| {
            event.partition == self.partition && event.record.is_some_and(|at| !self.held_by.contains(&at))
        };
        let may_stand = |event: &&&Event| {
            event.record == Some(self.space) && event.note.is_some() && !(event.untrusted && self.would_govern(event))
        };
        if live.iter().any(|event| has_left(&event))
            && let Some(event) = live.iter().rfind(may_stand).filter(|_| !self.held_by.is_empty())
        {
            self.revise(event);
        }
    }

    /// The person can approve a proposal into another space than the one that it waited in.
    fn is_approved_elsewhere(&self, event: &Event) -> bool {
        matches!(event.step, Step::Accept { .. })
            && !event.untrusted
            && (&self.partition, self.decided) == (&Partition::Private, Standing::Proposed)
            && event.record.is_some_and(|record| record != self.space)
    }

    /// Others can bring a note into a space only if it has left one that they could have had it in.
    fn may_arrive(&self, arrival: &Event, live: &[&Event]) -> bool {
        let has_had_it = |record: Id| {
            live.iter().any(|event| event.record == Some(record) && event.step.revision().is_some())
                && arrival.record != Some(record)
        };
        let lets_go = |event: &&Event| event.untrusted && event.is_departure() && event.record.is_some_and(has_had_it);
        let is_there = arrival.record.is_some_and(|record| self.held_by.contains(&record));
        !arrival.untrusted || self.held_by.is_empty() || is_there || live.iter().any(lets_go)
    }

    fn arrive(&mut self, event: &Event) {
        let Some(space) = event.space() else { return };
        // The private ledger records no departure.
        if self.partition == Partition::Private {
            self.held_by.clear();
        }
        // The rule has not ended after all, but gone to another space that the person has.
        let left = self.suggestion.take_if(|suggestion| suggestion.is_departure()).and_then(|left| left.record);
        self.held_by.retain(|holder| *holder != space && Some(*holder) != left);
        self.held_by.push(space);
        self.space = space;
        self.take(event);
        if event.step.revision() == Some(self.seal) {
            self.partition = event.partition.clone();
        }
    }

    fn take(&mut self, event: &Event) {
        match (&event.step, self.decided) {
            (Step::Propose { space, .. }, Standing::Proposed) => {
                self.revise(event);
                self.place_in(*space);
            }
            (Step::Accept { body, replaces, .. }, _) if event.untrusted && self.would_govern(event) => {
                self.take_others_words(event, *body, replaces)
            }
            (Step::Accept { body, how, replaces, space }, _) => {
                self.accept(event, *body, *how, replaces);
                space.inspect(|space| self.place_in(*space));
            }
            (Step::Reject { .. }, _) if !event.untrusted && self.suggestion.is_some() => self.suggestion = None,
            (Step::Reject { .. }, decided)
                if decided == Standing::Proposed
                    || decided == Standing::Accepted && !self.vouched && event.record.is_none() =>
            {
                self.decided = Standing::Rejected;
                self.accepted = None;
                self.reason.clone_from(&event.remark);
            }
            (Step::Revoke { .. }, _) if event.untrusted && self.is_the_persons() && self.note.governs() => {
                self.suggestion = Some(event.clone());
            }
            (Step::Revoke { how: Ending::Moved, .. }, _) => {
                self.held_by.retain(|holder| Some(*holder) != event.record);
                self.space = self.held_by.last().copied().unwrap_or(self.space);
            }
            (Step::Revoke { .. }, _) => self.end_by(event),
            (Step::Quote { .. }, _) => self.awaited_quote.clone_from(&event.remark),
            (Step::Cite { citation }, _) => {
                self.added_cites.extend(Some(*citation).filter(|new| !self.added_cites.contains(new)));
                self.found_quote =
                    self.awaited_quote.take().map(|quote| (quote, *citation)).or(self.found_quote.take());
            }
            (Step::Reaffirm { answers, causes }, _) => self.reaffirmed.add(answers, causes, event.counter),
            (Step::Lose { ground }, _) => self.lost_grounds.push(*ground),
            _ => {}
        }
    }

    fn accept(&mut self, event: &Event, body: Seal, how: How, replaces: &[Seal]) {
        self.vouched = !event.untrusted || self.vouched && body == self.seal;
        self.hand_edited = how == How::HandEdited || how == How::Moved && self.hand_edited;
        self.revise(event);
        self.lead_with(body, replaces);
        if self.decided != Standing::Revoked {
            self.decided = Standing::Accepted;
            self.reason = None;
            self.accepted.get_or_insert((event.counter, event.receipt));
        }
    }

    /// Words that would tell agents what to do are only proposed by others' acceptance of them.
    fn take_others_words(&mut self, event: &Event, body: Seal, replaces: &[Seal]) {
        if body == self.seal {
            self.lead_with(body, replaces);
        } else if self.is_the_persons() {
            self.suggestion = event.note.as_ref().map(|_| event.clone()).or(self.suggestion.take());
        } else if self.decided != Standing::Revoked {
            self.revise(event);
            self.lead_with(body, replaces);
            self.decided = Standing::Proposed;
            self.accepted = None;
            self.reason = None;
        }
    }

    fn end_by(&mut self, event: &Event) {
        let Step::Revoke { how, .. } = event.step else { return };
        if self.decided == Standing::Rejected {
            return;
        }
        self.decided = Standing::Revoked;
        self.suggestion = None;
        self.reason.clone_from(&event.remark);
        self.revoked.get_or_insert(if let Ending::Replaced(from) = how { from } else { event.at });
        self.withdrawn |= how == Ending::RolledBack || self.accepted.is_none();
    }

    /// Makes `body` the latest revision. Suggested words that it is or replaces are thereby answered.
    fn lead_with(&mut self, body: Seal, replaces: &[Seal]) {
        let is_answered = |seal: &Seal| *seal == body || replaces.contains(seal);
        self.suggestion.take_if(|suggestion| suggestion.step.revision().as_ref().is_some_and(is_answered));
        self.heads.retain(|head| !is_answered(head));
        self.heads.push(body);
    }

    fn revise(&mut self, event: &Event) {
        if let (Some(note), Some(seal)) = (&event.note, event.step.revision()) {
            self.note = note.clone();
            self.seal = seal;
            self.partition = event.partition.clone();
        }
    }

    fn place_in(&mut self, space: Id) {
        self.space = space;
        self.held_by = vec![space];
    }

    fn is_the_persons(&self) -> bool {
        self.decided == Standing::Accepted && self.vouched
    }

    fn would_govern(&self, event: &Event) -> bool {
        self.note.governs() || event.note.as_ref().is_some_and(|note| note.governs())
    }
}

/// Others cannot undo what the person decided about a note that governs.
fn mark_undone(events: &mut [Event], governs: bool) {
    let mut undone = HashSet::new();
    for event in events.iter_mut().rev() {
        let is_undone_by = |untrusted| undone.contains(&(event.record, event.receipt, untrusted));
        event.undone = is_undone_by(false) || is_undone_by(true) && (event.untrusted || !governs);
        if let (Step::Undo { receipt }, false) = (&event.step, event.undone) {
            undone.insert((event.record, *receipt, event.untrusted));
        }
    }
}
