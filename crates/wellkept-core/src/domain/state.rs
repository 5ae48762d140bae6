//! One note's state, and the steps that it was folded from.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::kind::Enters;
use super::note::{Attention, Note, Standing};
use super::reaffirmation::Reaffirmations;
use crate::id::Noun;
use crate::store::body::{Partition, Seal};
use crate::store::receipt::{Actor, Ending, How, Step};
use crate::{Citation, Id};

/// Who did what arrived through a remote that others can push to.
pub(crate) const SOMEONE_SHARING: &str = "someone-sharing";

/// A step, with what its receipt and its bodies say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    pub subject: Id,
    pub receipt: Id,
    pub counter: u64,
    pub at: Timestamp,
    pub clock_set: bool,
    pub by: Actor,
    /// The tool in whose form the person answered.
    pub through: Option<String>,
    pub partition: Partition,
    /// The space whose record holds the receipt.
    pub record: Option<Id>,
    /// It arrived through a remote that others can push to.
    pub untrusted: bool,
    pub step: Step,
    /// The reason or quote that the step names.
    pub remark: Option<String>,
    /// The revision that the step names, unless it cannot be read.
    #[serde(skip)]
    pub note: Option<Arc<Note>>,
    #[serde(skip)]
    pub undone: bool,
}

impl Event {
    /// The names in receipts that others could have pushed are only claimed.
    pub(crate) fn author(&self) -> String {
        if self.untrusted { SOMEONE_SHARING.to_owned() } else { self.by.to_string() }
    }

    /// The space in which it happened, as far as it says.
    pub(crate) fn space(&self) -> Option<Id> {
        self.record.or(match self.step {
            Step::Propose { space, .. } => Some(space),
            Step::Accept { space, .. } => space,
            _ => None,
        })
    }

    /// Its place in causal order. A move's departure counts one more than its arrival, but takes effect just before
    /// every arrival of that moment, so that two moves which cross cannot leave the note nowhere.
    pub(crate) fn order(&self) -> (u64, u8, Id) {
        match self {
            _ if self.is_departure() => (self.counter.saturating_sub(1), 1, self.receipt),
            _ if self.is_arrival() => (self.counter, 2, self.receipt),
            _ => (self.counter, 0, self.receipt),
        }
    }

    pub(crate) fn is_arrival(&self) -> bool {
        matches!(self.step, Step::Accept { how: How::Moved, .. })
    }

    pub(crate) fn is_departure(&self) -> bool {
        matches!(self.step, Step::Revoke { how: Ending::Moved, .. })
    }

    /// Whether this is a choice of the person's that `undo` can reverse.
    pub(crate) fn is_decision(&self) -> bool {
        match self.step {
            Step::Accept { how, .. } => how != How::Moved,
            Step::Revoke { how, .. } => how != Ending::Moved,
            Step::Reject { .. } | Step::Reaffirm { .. } => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NoteState {
    /// The current revision, and where its body is.
    pub note: Arc<Note>,
    pub seal: Seal,
    pub partition: Partition,
    pub space: Id,
    /// The spaces that it has entered and not left, the latest last. Two moves at once leave it in more than one.
    pub held_by: Vec<Id>,
    /// What the person decided. Never `superseded`, which depends on other notes: see [`NoteState::standing`].
    pub decided: Standing,
    /// The receipt that accepted the note, and its place in causal order.
    pub accepted: Option<(u64, Id)>,
    /// Why it was rejected or revoked.
    pub reason: Option<String>,
    pub revoked: Option<Timestamp>,
    /// Its acceptance was undone or rolled back, so it never held.
    pub withdrawn: bool,
    /// Accepted revisions that nothing replaces. More than one means that it was changed in two places at once.
    pub heads: Vec<Seal>,
    pub hand_edited: bool,
    /// Its present words were accepted by the person, and not only by somebody who can push to a remote.
    pub vouched: bool,
    /// Somebody else's new words for this rule, or their ending of it. The rule stays in force until the person decides.
    pub suggestion: Option<Event>,
    /// Citations that were added later.
    pub added_cites: Vec<Citation>,
    /// Words that wait for their turn to be captured.
    pub awaited_quote: Option<String>,
    /// The quote that was awaited, and where it was found.
    pub found_quote: Option<(String, Citation)>,
    pub reaffirmed: Reaffirmations,
    /// What it rested on by links that were forgotten with their other ends.
    pub lost_grounds: Vec<Id>,
    pub events: Vec<Event>,

    // What other notes do to this one; the graph fills these in.
    pub successors: Vec<Id>,
    /// When the first successor began to hold, and whether its author chose that time.
    pub replaced: Option<(Timestamp, bool)>,
    /// The motions in force.
    pub attended: Option<(Attention, Id)>,
    pub closed: Option<Id>,
    /// The steps that were ticked, each by its number and its words at the time.
    pub ticked: Vec<(usize, String)>,
}

impl NoteState {
    pub(crate) fn id(&self) -> Id {
        self.note.id
    }

    pub(crate) fn citation(&self) -> Citation {
        Citation::new(self.id(), self.seal.revision())
    }

    /// A note whose successor was given a start in the future stays accepted until then.
    pub(crate) fn standing(&self, now: Timestamp) -> Standing {
        match (self.decided, self.replaced) {
            (Standing::Accepted, Some((from, chosen))) if from <= now || !chosen => Standing::Superseded,
            (decided, _) => decided,
        }
    }

    pub(crate) fn is_accepted(&self, now: Timestamp) -> bool {
        self.standing(now) == Standing::Accepted
    }

    /// Accepted, and within the times that its author gave it. When it was written down does not count.
    pub(crate) fn is_in_force(&self, now: Timestamp) -> bool {
        self.is_accepted(now)
            && self.note.valid_from.is_none_or(|from| from <= now)
            && self.note.valid_until.is_none_or(|until| now < until)
    }

    /// When it stopped holding, or will.
    pub(crate) fn end(&self) -> Option<Timestamp> {
        [self.note.valid_until, self.replaced.map(|(from, _)| from), self.revoked].into_iter().flatten().min()
    }

    pub(crate) fn held_at(&self, time: Timestamp) -> bool {
        let stood = !self.withdrawn && self.decided != Standing::Rejected;
        stood && self.note.holds_from().is_none_or(|from| from <= time) && self.end().is_none_or(|end| time < end)
    }

    pub(crate) fn attention(&self) -> Attention {
        let usual = if self.note.kind.policy().enters == Enters::WhenCalledFor {
            Attention::Dormant
        } else {
            Attention::Active
        };
        self.attended.map_or(usual, |(attention, _)| attention)
    }

    /// By the person, and not merely by its kind.
    pub(crate) fn is_made_dormant(&self) -> bool {
        matches!(self.attended, Some((Attention::Dormant, _)))
    }

    /// Whether the step with this number, from 1, was ticked. One that has moved since is known by its words.
    pub(crate) fn is_ticked(&self, number: usize) -> bool {
        let words = |number: usize| self.note.details.steps.get(number.checked_sub(1)?).map(|step| &step.text);
        let is_it = |(then, said): &(usize, String)| *then == number || words(*then) != Some(said);
        self.ticked.iter().any(|tick| words(number) == Some(&tick.1) && is_it(tick))
    }

    pub(crate) fn cites(&self) -> impl Iterator<Item = Citation> {
        let added = self.added_cites.iter().filter(|citation| !self.note.cites.contains(citation));
        self.note.cites.iter().chain(added).copied()
    }

    /// Whether it belongs on pages. Sleep's own proposals do not, or each pass would have more to say of the last.
    pub(crate) fn is_filed(&self) -> bool {
        let is_own =
            || self.first().by == Actor::Kept && self.note.cites.iter().all(|cited| cited.id.noun() == Noun::Note);
        let counts = match self.decided {
            Standing::Proposed => !is_own(),
            decided => decided != Standing::Rejected && !self.withdrawn,
        };
        counts && self.note.operation.is_none()
    }

    /// How much it would cost not to know this. How often it was said does not count.
    pub(crate) fn importance(&self) -> f32 {
        let details = &self.note.details;
        let bonuses = [self.decided == Standing::Accepted, details.rationale.is_some(), !details.dissent.is_empty()];
        self.note.kind.policy().importance + 0.5 * bonuses.into_iter().filter(|applies| *applies).count() as f32
    }

    /// When an open thread was last touched, if that is over a month ago and nothing is to bring it up.
    pub(crate) fn quiet_since(&self, now: Timestamp) -> Option<Timestamp> {
        const MONTH: jiff::SignedDuration = jiff::SignedDuration::from_hours(30 * 24);
        let details = &self.note.details;
        let is_waiting = details.due.is_some() || details.when.is_some() || details.delegation.is_some();
        let is_open = self.note.kind == super::kind::Kind::Thread && self.is_accepted(now) && self.closed.is_none();
        let touched = self.events.iter().map(|event| event.at).max()?;
        (is_open && !is_waiting && self.attention() == Attention::Active && now.duration_since(touched) > MONTH)
            .then_some(touched)
    }

    pub(crate) fn is_revised(&self) -> bool {
        let proposes = |event: &&Event| event.untrusted || matches!(event.step, Step::Propose { .. });
        self.events.iter().filter(proposes).any(|event| event.step.revision().is_some_and(|seal| seal != self.seal))
    }

    /// The receipt that accepted the present words, and not merely an earlier revision.
    pub(crate) fn acceptance(&self) -> Option<Id> {
        let accepts = |event: &&Event| matches!(event.step, Step::Accept { body, how, .. } if body == self.seal && how != How::Moved);
        let event = self.events.iter().filter(|event| !event.undone).rfind(accepts);
        self.accepted.map(|(_, first)| event.map_or(first, |event| event.receipt))
    }

    /// Whether it replaces what it supersedes: it does unless it was withdrawn, or revoked before it was to begin.
    pub(crate) fn has_held(&self) -> bool {
        let is_cancelled = self.revoked.zip(self.note.valid_from).is_some_and(|(revoked, from)| revoked < from);
        self.accepted.is_some() && !self.withdrawn && !is_cancelled
    }

    pub(crate) fn was_in(&self, space: Id) -> bool {
        self.events.iter().any(|event| event.space() == Some(space))
    }

    /// Who wrote it; or, if its present words came from a remote and the person has not accepted them, that they did.
    pub(crate) fn author(&self) -> String {
        let others = self.revision(self.citation()).filter(|event| event.untrusted && !self.vouched);
        others.unwrap_or(self.first()).author()
    }

    /// The revision that somebody else suggests in place of the one in force.
    pub(crate) fn suggested_revision(&self) -> Option<Citation> {
        Some(Citation::new(self.id(), self.suggestion.as_ref()?.step.revision()?.revision()))
    }

    /// The first step, which says who wrote the note and when the vault learnt of it.
    pub(crate) fn first(&self) -> &Event {
        &self.events[0]
    }

    /// The event that brought in the revision which `citation` names.
    pub(crate) fn revision(&self, citation: Citation) -> Option<&Event> {
        let wanted = if citation.revision == 0 { self.seal.revision() } else { citation.revision };
        self.events.iter().rfind(|event| event.step.revision().is_some_and(|seal| seal.revision() == wanted))
    }
}
