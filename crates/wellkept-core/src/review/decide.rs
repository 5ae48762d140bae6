//! The person's decisions about notes: approving, rejecting, revoking, reaffirming and rewording.
//!
//! They are methods of [`Person`] alone, and one that names several notes is made for all of them or for none.

use super::shown::{self, changed_since_shown};
use super::{audience, requests};
use crate::domain::markdown::tidy;
use crate::domain::note::Note;
use crate::domain::relation::Link;
use crate::domain::state::NoteState;
use crate::notes::{corrections, operations};
use crate::spaces;
use crate::spaces::moving::accept;
use crate::store::body::{Body, Partition};
use crate::store::receipt::{Ending, How, Step};
use crate::text::redact::redact;
use crate::vault::concerns::Support;
use crate::vault::snapshot::{Snapshot, not_found};
use crate::vault::transaction::Batch;
use crate::{Citation, Error, Found, Id, Operation, Person, Refusal, Relation, Result, Standing};

impl Person {
    /// Accepts the very bytes that were shown. A citation names them; a bare id means the revision last shown.
    pub fn approve(&self, references: &[impl AsRef<str>]) -> Result<Found> {
        self.approve_into(references, None)
    }

    /// The same, but into `space` if one is named. What the notes quote stays where it is.
    pub fn approve_into(&self, references: &[impl AsRef<str>], space: Option<&str>) -> Result<Found> {
        let mut changes: Vec<(Id, Operation)> = Vec::new();
        self.answer(references, Some(true), |snapshot, batch, state, citation| {
            if state.suggestion.is_some() {
                return take_suggestion(snapshot, batch, state, citation);
            }
            check_approvable(snapshot, state, citation)?;
            if let Some(operation) = &state.note.operation {
                check_compatible(state.id(), operation, &changes)?;
                changes.push((state.id(), operation.clone()));
            }
            let chosen = space.filter(|_| state.note.operation.is_none());
            let chosen = chosen.map(|name| spaces::writable_space(snapshot, batch, name)).transpose()?;
            let partition =
                chosen.as_ref().map_or_else(|| accepted_partition(snapshot, state), |it| Ok(it.record()))?;
            let body = batch.body(&partition, Body::new(state.partition.read(snapshot.files(), state.seal)?));
            accept(batch, &partition, chosen.map_or(state.space, |it| it.id), state, body, How::Approved);
            // It may have been proposed before the note that it contradicts was accepted.
            if let Some(old) = corrections::contradicted(snapshot, &state.note)? {
                let link =
                    Operation::Link { from: state.id().into(), relation: Relation::Challenges, to: old.id().into() };
                operations::add_operation(snapshot, batch, link, corrections::SEEM_TO_CONTRADICT)?;
            }
            carry_guidance(snapshot, batch, state, Some(&state.note.text));
            Ok(())
        })
    }

    /// Puts a note in the place of the one that it contradicts, and so in that one's space, for the same readers.
    pub fn replace_with(&self, reference: &str) -> Result<Found> {
        let other_space = self.read(&Default::default(), |snapshot| {
            let (state, citation) = snapshot.entry_at(reference)?;
            let old = rival(snapshot, state, citation)?;
            Ok((state.accepted.is_some() && old.space != state.space).then(|| snapshot.space_name(old.space)))
        })?;
        other_space.as_ref().map(|space| self.relocate(reference, space)).transpose()?;
        // The move has checked what they saw, and has changed it.
        let person = if other_space.is_some() { &self.vault.person(self.folder.as_deref()) } else { self };
        person.settle(reference, true)
    }

    /// Accepts a proposal beside the note that it seemed to contradict, since both hold.
    pub fn approve_beside(&self, reference: &str) -> Result<Found> {
        self.settle(reference, false)
    }

    fn settle(&self, reference: &str, replaces: bool) -> Result<Found> {
        self.decide(&[reference], |snapshot, batch, state, citation| {
            let old = rival(snapshot, state, citation)?;
            let mut note = (*state.note).clone();
            note.relations.retain(|link| link.to.id != old.id());
            note.relations.extend(replaces.then(|| Link {
                relation: Relation::Supersedes,
                to: old.id().into(),
                why: None,
            }));
            snapshot.check(&note, Some(state))?;
            let space = spaces::writable_space(
                snapshot,
                batch,
                &snapshot.space_name(if replaces { old.space } else { state.space }),
            )?;
            let body = batch.note(&space.record(), &note);
            accept(batch, &space.record(), space.id, state, body, How::Edited);
            Ok(())
        })
    }

    /// Turns down a proposal, or what somebody else has done to a note or a document, which then stays as it is.
    pub fn reject(&self, references: &[impl AsRef<str>], reason: Option<&str>) -> Result<Found> {
        self.answer(references, Some(false), |snapshot, batch, state, _| {
            if state.suggestion.is_none() {
                check_proposed(snapshot, state)?;
            }
            let reason = reason.filter(|reason| !reason.trim().is_empty());
            let reason = reason.map(|reason| batch.remark(&Partition::Private, reason));
            batch.step(&Partition::Private, state.id(), Step::Reject { reason });
            Ok(())
        })
    }

    /// Ends notes that no longer hold. They stay in the history.
    pub fn revoke(&self, references: &[impl AsRef<str>], reason: &str) -> Result<Found> {
        self.decide(references, |snapshot, batch, state, _| {
            snapshot.accepted(state.id())?;
            carry_guidance(snapshot, batch, state, None);
            batch.step_of(state, |batch| Step::Revoke {
                how: Ending::Revoked,
                reason: batch.remark(&state.partition, reason),
            });
            Ok(())
        })
    }

    /// Lets flagged notes stand in spite of what they are flagged for now.
    pub fn reaffirm(&self, references: &[impl AsRef<str>]) -> Result<Found> {
        self.decide(references, |snapshot, batch, state, _| {
            let unflagged = || Error::Refused(Refusal::NotFlagged(state.id()));
            let step = snapshot.reaffirmation(snapshot.accepted(state.id())?)?.ok_or_else(unflagged)?;
            batch.step(&state.partition, state.id(), step);
            Ok(())
        })
    }

    /// Gives a note new words as a new revision. A proposal is thereby accepted, since the person wrote them.
    ///
    /// This is for wording. When the claim itself has changed, supersede it, so that its time line is kept.
    pub fn reword(&self, reference: &str, text: &str) -> Result<Found> {
        self.decide(&[reference], |snapshot, batch, state, citation| {
            match state.decided {
                Standing::Proposed => check_approvable(snapshot, state, citation)?,
                _ => check_current(snapshot, snapshot.accepted(state.id())?, citation)?,
            }
            revise(snapshot, batch, state, &Note { text: tidy(&redact(text)), ..(*state.note).clone() })
        })
    }

    fn decide(
        &self,
        references: &[impl AsRef<str>],
        decide: impl FnMut(&Snapshot<'_>, &mut Batch, &NoteState, Citation) -> Result<()>,
    ) -> Result<Found> {
        self.answer(references, None, decide)
    }

    /// Decides on each reference in one write. With `approves`, one may also name a request, which gets that answer.
    fn answer(
        &self,
        references: &[impl AsRef<str>],
        approves: Option<bool>,
        mut decide: impl FnMut(&Snapshot<'_>, &mut Batch, &NoteState, Citation) -> Result<()>,
    ) -> Result<Found> {
        let plan = |snapshot: &Snapshot<'_>, batch: &mut Batch| {
            let mut ids = Vec::new();
            let mut outcomes = Vec::new();
            for reference in references.iter().map(AsRef::as_ref) {
                let answered = approves.map(|approves| requests::answer_request(snapshot, batch, reference, approves));
                if let Some((id, outcome)) = answered.transpose()?.flatten() {
                    ids.push(id);
                    outcomes.push(format!("{id} {outcome}."));
                    continue;
                }
                let (state, citation) = snapshot.entry_at(reference)?;
                if !ids.contains(&state.id()) {
                    decide(snapshot, batch, state, citation)?;
                    ids.push(state.id());
                    let stays = approves == Some(false) && state.suggestion.is_some();
                    outcomes.extend(stays.then(|| format!("{} stays as you had it.", state.id())));
                }
            }
            Ok((ids, outcomes))
        };
        self.write(plan, |snapshot, (ids, outcomes): (Vec<Id>, Vec<String>)| {
            outcomes.into_iter().for_each(|outcome| snapshot.notice(outcome));
            for id in ids.iter().filter(|_| approves == Some(true)) {
                snapshot.entry(*id)?.into_iter().for_each(|state| audience::notice_if_closed(snapshot, state));
            }
            snapshot.found(ids)
        })
    }
}

/// Accepts `note` as the next revision of `state`.
pub(crate) fn revise(snapshot: &Snapshot<'_>, batch: &mut Batch, state: &NoteState, note: &Note) -> Result<()> {
    snapshot.check(note, Some(state))?;
    let partition = accepted_partition(snapshot, state)?;
    let body = batch.note(&partition, note);
    accept(batch, &partition, state.space, state, body, How::Edited);
    carry_guidance(snapshot, batch, state, Some(&note.text));
    snapshot.settle_flags(batch, state)
}

/// Accepts the words that somebody else has suggested for a rule.
fn take_suggestion(snapshot: &Snapshot<'_>, batch: &mut Batch, state: &NoteState, citation: Citation) -> Result<()> {
    let id = state.id();
    let suggested = state.suggestion.as_ref().and_then(|event| Some((&event.partition, event.step.revision()?)));
    let Some((from, seal)) = suggested else {
        return Err(Error::Refused(Refusal::EndedByOthers(id)));
    };
    let suggested = Citation::new(id, seal.revision());
    if citation.whole() != suggested && !(citation.revision == 0 && shown::was_shown(snapshot, suggested)?) {
        return Err(Error::Refused(Refusal::RewordedByOthers(id)));
    }
    let partition = accepted_partition(snapshot, state)?;
    let body = batch.body(&partition, Body::new(from.read(snapshot.files(), seal)?));
    accept(batch, &partition, state.space, state, body, How::Approved);
    Ok(())
}

/// Carries new guidance or a new purpose into the charter as `words`, or with `None` takes it out again.
/// What has been changed in some other way since is left alone.
pub(super) fn carry_guidance(snapshot: &Snapshot<'_>, batch: &mut Batch, state: &NoteState, words: Option<&str>) {
    let (Some(operation), Some(space)) = (&state.note.operation, snapshot.access.space(state.space)) else { return };
    let mut space = batch.chartered(space.id).unwrap_or(space).clone();
    if let Some((replaces, now)) = operation.replaced_words().zip(space.words_changed_by(operation))
        && [replaces, &state.note.text].contains(&now.as_str())
    {
        *now = words.unwrap_or(replaces).to_owned();
        batch.charter(&space);
    }
}

fn accepted_partition(snapshot: &Snapshot<'_>, state: &NoteState) -> Result<Partition> {
    let space = snapshot.access.space(state.space).ok_or_else(|| not_found(state.id()))?;
    state
        .note
        .operation
        .as_ref()
        .map_or(Ok(space.record()), |operation| operations::partition_for_operation(snapshot, space, operation))
}

fn check_proposed(snapshot: &Snapshot<'_>, state: &NoteState) -> Result<()> {
    match state.standing(snapshot.now) {
        Standing::Proposed => Ok(()),
        standing => Err(Error::Refused(Refusal::NotAProposal { note: state.id(), standing: standing.to_string() })),
    }
}

fn check_current(snapshot: &Snapshot<'_>, state: &NoteState, citation: Citation) -> Result<()> {
    let was_seen = match citation.revision {
        0 => {
            state.decided != Standing::Proposed || !state.is_revised() || shown::was_shown(snapshot, state.citation())?
        }
        _ => citation.whole() == state.citation(),
    };
    was_seen.then_some(()).ok_or_else(|| changed_since_shown(state.id()))
}

fn check_approvable(snapshot: &Snapshot<'_>, state: &NoteState, citation: Citation) -> Result<()> {
    check_proposed(snapshot, state)?;
    check_current(snapshot, state, citation)?;
    for cite in state.cites() {
        if matches!(snapshot.support(cite)?, Support::Broken) {
            return Err(Error::Damaged(format!("{} quotes {cite}, whose seal is broken.", state.id())));
        }
    }
    snapshot.check_still_applies(state)
}

/// Changes that are approved together have no order, so none may depend on coming after another.
fn check_compatible(id: Id, operation: &Operation, others: &[(Id, Operation)]) -> Result<()> {
    let clashes = |other: &Operation| match (operation, other) {
        (Operation::Close { note }, Operation::Close { note: same }) => note == same,
        (Operation::Attend { note, attention }, Operation::Attend { note: same, attention: other }) => {
            note == same && attention != other
        }
        (
            Operation::Link { from, relation: Relation::Supersedes, to },
            Operation::Link { from: back, relation: Relation::Supersedes, to: again },
        ) => from.id == again.id && to.id == back.id,
        _ => false,
    };
    others.iter().find(|(_, other)| clashes(other)).map_or(Ok(()), |(other, _)| {
        Err(Error::refused(format!("{other} and {id} change one note in two ways. Approve one of them.")))
    })
}

/// The accepted note that the cited one contradicts, if that is still as it was shown.
fn rival<'a>(snapshot: &'a Snapshot<'_>, state: &NoteState, citation: Citation) -> Result<&'a NoteState> {
    match state.decided {
        Standing::Proposed => check_approvable(snapshot, state, citation)?,
        _ => check_current(snapshot, snapshot.accepted(state.id())?, citation)?,
    }
    let alone = || Error::refused(format!("{} contradicts no note that holds. Reload the review.", state.id()));
    corrections::replaceable(snapshot, state)?.ok_or_else(alone)
}
