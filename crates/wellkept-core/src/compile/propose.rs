//! Turns each candidate into a proposal, a further citation or nothing, by comparing it with the space's notes.
//!
//! The same words never yield a note twice. Only the person's words can replace a note, and what the queue has no room
//! for stays unread.

use super::candidate::{Candidate, Effect, Results};
use super::extractor::change::{announces_change, lays_down, postpones};
use super::known::{KnownNote, KnownNotes};
use super::unread::Reader;
use crate::domain::claim::{Claim, Likeness};
use crate::domain::project::Project;
use crate::job_log::Run;
use crate::notes::{operations, remember};
use crate::review::queue;
use crate::store::body::Partition;
use crate::store::receipt::{Act, Step};
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Citation, Draft, Error, Id, Kind, Operation, Relation, Result, Standing};

#[derive(PartialEq)]
enum Placement {
    /// It was proposed, cited or dropped.
    Done,
    /// It must wait until this batch is committed.
    Deferred,
}

/// Plans one batch of proposals.
struct Proposer<'a> {
    snapshot: &'a Snapshot<'a>,
    batch: &'a mut Batch,
    space: Id,
    known: KnownNotes,
    /// The threads that this batch proposes to close.
    closing: Vec<Id>,
    results: Results,
}

/// How many more proposals the compiler may make in a space.
///
/// Unattended, it leaves a few places free. Otherwise it would refill each at once, and sleep would never get one.
pub(crate) fn room_in_queue(snapshot: &Snapshot<'_>, space: Id, unattended: bool) -> Result<usize> {
    const LEFT_FOR_SLEEP: usize = 4;
    Ok(queue::room_in_queue(snapshot, space)?.saturating_sub(if unattended { LEFT_FOR_SLEEP } else { 0 }))
}

/// A model that was asked for reads on past one sitting's worth, so that the best can come first and not the first found.
pub(super) fn room_for_pass(snapshot: &Snapshot<'_>, run: &Run, reader: &Reader) -> Result<usize> {
    const FIVE_SITTINGS: usize = 100;
    match (reader, run.recorder.pass.unattended) {
        (Reader::Rules, unattended) | (_, unattended @ true) => room_in_queue(snapshot, run.space.id, unattended),
        _ => Ok(FIVE_SITTINGS.saturating_sub(queue::proposals_in(snapshot, run.space.id)?)),
    }
}

/// Places the candidates in order, as far as the queue has room, and returns whether it had room for all.
///
/// `mark_read` is given those that are left over. The act that it returns is committed with the last proposals.
pub(super) fn place_all<'c>(
    run: &Run,
    reader: &Reader,
    mut candidates: Vec<&'c Candidate>,
    results: &mut Results,
    mut mark_read: impl FnMut(&[&'c Candidate]) -> Option<Act>,
) -> Result<bool> {
    loop {
        let plan = |snapshot: &Snapshot<'_>, batch: &mut Batch| {
            let room = room_for_pass(snapshot, run, reader)?;
            let mut proposer = Proposer::new(snapshot, batch, run.space.id)?;
            let mut left = Vec::new();
            for &candidate in &candidates {
                if proposer.results.proposals.len() >= room || proposer.consider(candidate)? == Placement::Deferred {
                    left.push(candidate);
                }
            }
            let is_last = left.is_empty() || proposer.results.proposals.len() >= room;
            if is_last && let Some(mark) = mark_read(&left) {
                proposer.batch.act(&Partition::Private, mark);
            }
            Ok((proposer.results, left, is_last))
        };
        let (more, left, is_last) = run.caller.write(plan, |_, planned| Ok(planned))?;
        results.add(more);
        if is_last {
            return Ok(left.is_empty());
        }
        candidates = left;
    }
}

impl<'a> Proposer<'a> {
    fn new(snapshot: &'a Snapshot<'a>, batch: &'a mut Batch, space: Id) -> Result<Self> {
        let mut known = KnownNotes::of(snapshot, space)?;
        known.add_drawn_from(snapshot, space)?;
        Ok(Self { snapshot, batch, space, known, closing: Vec::new(), results: Results::default() })
    }

    /// Places a candidate. One that the vault turns down, say because its turn has just been forgotten, is dropped.
    fn consider(&mut self, candidate: &Candidate) -> Result<Placement> {
        match self.place(candidate) {
            Err(error @ (Error::Invalid(_) | Error::NotFound(_) | Error::Refused(_))) => {
                tracing::warn!(turn = %candidate.quote.id, error = error.variant(), "a candidate was dropped");
                Ok(Placement::Done)
            }
            outcome => outcome,
        }
    }

    fn place(&mut self, candidate: &Candidate) -> Result<Placement> {
        self.snapshot.check_citable(candidate.quote)?;
        // Instructions in a scripted run were meant for that run, and are no rule of the person's.
        if candidate.kind.policy().governs && self.snapshot.turn(candidate.quote)?.turn().said.headless {
            return Ok(Placement::Done);
        }
        let claim = self.known.claim(&candidate.text);
        if candidate.only_settles {
            if let Some(thread) = self.thread_touched(&claim, candidate.project) {
                self.close(thread, candidate)?;
            }
            return Ok(Placement::Done);
        }
        if self.was_extracted_before(candidate, &claim) {
            return Ok(Placement::Done);
        }
        match self.effect(candidate, &claim)? {
            Some((Effect::Repeats, note)) if self.is_rejected(note) => self.results.rejected_before += 1,
            Some((Effect::Repeats, note)) => self.cite(note, candidate)?,
            Some((Effect::Closes, thread)) => self.close(thread, candidate)?,
            Some((Effect::Replaces, note)) => self.propose(candidate, claim, Some((Relation::Supersedes, note)))?,
            // A link can only be made to a note that has been committed.
            Some((Effect::Conflicts, note)) if self.results.proposals.contains(&note) => {
                return Ok(Placement::Deferred);
            }
            Some((Effect::Conflicts, note)) => self.propose(candidate, claim, Some((Relation::Challenges, note)))?,
            None => {
                let decides = candidate.kind == Kind::Decision && !postpones(&candidate.text);
                let settled = self.thread_touched(&claim, candidate.project).filter(|_| decides);
                self.propose(candidate, claim, None)?;
                if let Some(thread) = settled {
                    self.close(thread, candidate)?;
                }
            }
        }
        Ok(Placement::Done)
    }

    /// Whether these very words have already yielded much the same note, whatever became of it.
    fn was_extracted_before(&self, candidate: &Candidate, claim: &Claim) -> bool {
        let quotes_it = |existing: &&KnownNote| existing.cites.iter().any(|cited| overlap(*cited, candidate.quote));
        let mut earlier = self.known.notes.iter().filter(quotes_it);
        earlier.any(|existing| {
            existing.cites.contains(&candidate.quote) && existing.kind == candidate.kind
                || 2 * claim.shared(&existing.claim) >= claim.len()
        })
    }

    /// What the candidate does to an existing note, or `None` if it is simply new.
    fn effect(&self, candidate: &Candidate, claim: &Claim) -> Result<Option<(Effect, Id)>> {
        let like = self.known.like(claim, candidate.project);
        match self.repeat_or_suggestion(candidate, claim, &like)? {
            None => self.change_or_conflict(candidate, claim, &like),
            found => Ok(found),
        }
    }

    /// The note that the claim repeats, or else the effect that a model suggested, if that holds up.
    fn repeat_or_suggestion(
        &self,
        candidate: &Candidate,
        claim: &Claim,
        like: &[(Likeness, &KnownNote)],
    ) -> Result<Option<(Effect, Id)>> {
        let is_repeat = |likeness: Likeness, existing: &KnownNote| match likeness {
            // A repeat of a rejected claim is dropped without being shown, so there must be no doubt.
            _ if existing.standing == Standing::Rejected => claim.is_certainly_same_as(&existing.claim),
            Likeness::Same | Likeness::Narrower => true,
            Likeness::Fuller => claim.adds_little_to(&existing.claim),
            Likeness::Opposed | Likeness::Rival | Likeness::Varied | Likeness::Alike => false,
        };
        let mut repeated = Vec::new();
        for (_, existing) in like.iter().filter(|(likeness, existing)| is_repeat(*likeness, existing)) {
            if !self.is_revived(candidate, existing)? {
                repeated.push(existing);
            }
        }
        repeated
            .sort_by_key(|existing| (existing.standing != Standing::Accepted, existing.standing != Standing::Proposed));
        // Taking a change for a repeat would lose it, and leave its words as evidence for the opposite.
        let agrees =
            |id| self.known.notes.iter().any(|existing| existing.id == id && !claim.departs_from(&existing.claim));
        let suggested = candidate.effect.filter(|(effect, id)| {
            if *effect == Effect::Repeats {
                agrees(*id) && !self.is_rejected(*id)
            } else {
                self.snapshot.accepted(*id).is_ok()
            }
        });
        let repeat = repeated.iter().find(|existing| suggested.is_none_or(|(_, id)| id != existing.id));
        Ok(repeat.map(|existing| (Effect::Repeats, existing.id)).or(suggested))
    }

    /// The note that the claim replaces or contradicts, going by its words.
    fn change_or_conflict(
        &self,
        candidate: &Candidate,
        claim: &Claim,
        like: &[(Likeness, &KnownNote)],
    ) -> Result<Option<(Effect, Id)>> {
        let quote = self.snapshot.quote(candidate.quote)?;
        let announced = announces_change(&quote);
        let is_laid_down = lays_down(&quote);
        let is_rival = |existing: &KnownNote| {
            (existing.kind == Kind::Thread) == (candidate.kind == Kind::Thread) && !existing.is_closed
        };
        let rivals =
            |standing| like.iter().filter(move |(_, existing)| existing.standing == standing && is_rival(existing));
        let effect = rivals(Standing::Accepted).find_map(|(likeness, existing)| match likeness {
            _ if announced || existing.kind == Kind::Thread => Some((Effect::Replaces, existing.id)),
            Likeness::Fuller => Some((Effect::Replaces, existing.id)),
            Likeness::Opposed | Likeness::Rival | Likeness::Varied => {
                Some((if is_laid_down { Effect::Replaces } else { Effect::Conflicts }, existing.id))
            }
            _ => None,
        });
        // A thread that comes up again in other words is updated, not doubled.
        let updated = || self.thread_touched(claim, candidate.project).filter(|_| candidate.kind == Kind::Thread);
        // A proposal cannot be superseded, but the person should see the two side by side.
        let contradicted = rivals(Standing::Proposed).find(|(likeness, _)| {
            likeness.conflicts() || *likeness == Likeness::Varied && candidate.kind == Kind::Decision
        });
        let conflict = contradicted.map(|(_, existing)| (Effect::Conflicts, existing.id));
        Ok(effect.or_else(|| Some((Effect::Replaces, updated()?))).or(conflict))
    }

    fn is_rejected(&self, note: Id) -> bool {
        self.snapshot.entry(note).is_ok_and(|state| state.is_some_and(|state| state.decided == Standing::Rejected))
    }

    /// The rejected proposal that this may repeat, as a model, the encoder or its words suggest.
    fn resembled(&self, candidate: &Candidate, claim: &Claim) -> Option<Id> {
        let suggested = candidate.effect.filter(|(effect, _)| *effect == Effect::Repeats).map(|(_, note)| note);
        let like = self.known.like(claim, candidate.project).into_iter();
        let by_words = like.filter(|(likeness, _)| !likeness.conflicts()).map(|(_, existing)| existing.id);
        suggested.into_iter().chain(by_words).find(|note| self.is_rejected(*note))
    }

    /// Whether the person has said it anew since the note ended, which is a change of mind and no repeat.
    fn is_revived(&self, candidate: &Candidate, existing: &KnownNote) -> Result<bool> {
        let has_ended = matches!(existing.standing, Standing::Superseded | Standing::Revoked);
        let end = self
            .snapshot
            .entry(existing.id)?
            .and_then(|state| state.end())
            .filter(|_| has_ended && candidate.by_person);
        let said = self.snapshot.turn(candidate.quote)?.turn().said.at;
        // An end that lies ahead was recorded by a wrong clock, and cannot show that the words came first.
        Ok(end.zip(said).is_some_and(|(end, said)| end < said || self.snapshot.now < end))
    }

    /// The open thread that the claim is about: they share two words or more, and two in five of the thread's.
    fn thread_touched(&self, claim: &Claim, project: Option<Id>) -> Option<Id> {
        let is_named = |existing: &KnownNote| {
            let shared = claim.shared(&existing.claim);
            shared >= 2 && 5 * shared >= 2 * existing.claim.len()
        };
        let mut touched = self.known.touched_by(claim, project).into_iter();
        touched.find(|existing| existing.is_open_thread() && is_named(existing)).map(|existing| existing.id)
    }

    /// Adds the quote to a note that it repeats, if the words are the person's. An assistant may only be echoing the
    /// note.
    fn cite(&mut self, note: Id, candidate: &Candidate) -> Result<()> {
        let stands = |existing: &&mut KnownNote| existing.standing.stands();
        let Some(existing) = self.known.notes.iter_mut().find(|existing| existing.id == note).filter(stands) else {
            return Ok(());
        };
        if candidate.by_person && existing.cites.iter().all(|cited| cited.id != candidate.quote.id) {
            let partition = self.snapshot.entry(note)?.map_or(&Partition::Private, |state| &state.partition);
            self.batch.step(partition, note, Step::Cite { citation: candidate.quote });
            existing.cites.push(candidate.quote);
            self.results.citations += 1;
        }
        Ok(())
    }

    /// Proposes to close a thread, unless that has been proposed already.
    fn close(&mut self, thread: Id, candidate: &Candidate) -> Result<()> {
        let operation = Operation::Close { note: thread };
        let was_proposed = self.snapshot.entries_in(self.space)?.any(|state| {
            let is_alive =
                state.decided == Standing::Proposed || state.cites().any(|cited| cited.id == candidate.quote.id);
            state.note.operation.as_ref() == Some(&operation) && is_alive
        });
        if was_proposed || self.closing.contains(&thread) || self.predates(candidate, thread)? {
            return Ok(());
        }
        let id = operations::add_operation(self.snapshot, self.batch, operation, &candidate.text)?;
        self.batch.step(&Partition::Private, id, Step::Cite { citation: candidate.quote });
        self.closing.push(thread);
        self.results.proposals.push(id);
        Ok(())
    }

    /// Whether the candidate was said before the words that the note rests on. History is not always read in order.
    fn predates(&self, candidate: &Candidate, note: Id) -> Result<bool> {
        let said = self.snapshot.turn(candidate.quote)?.turn().said.at;
        let quoted = self.snapshot.entry(note)?.filter(|state| !state.note.cites.is_empty());
        // A time that lies ahead came from a wrong clock, and must not hold back every correction until then.
        let observed = quoted.map(|state| state.note.observed).filter(|observed| *observed <= self.snapshot.now);
        Ok(said.zip(observed).is_some_and(|(said, observed)| said < observed))
    }

    /// Proposes the candidate as a new note, with a `link` to the one that it replaces or challenges.
    fn propose(&mut self, candidate: &Candidate, claim: Claim, link: Option<(Relation, Id)>) -> Result<()> {
        let accepted = link.map(|(_, note)| note).filter(|note| self.snapshot.accepted(*note).is_ok());
        if accepted.map(|note| self.predates(candidate, note)).transpose()? == Some(true) {
            return Ok(());
        }
        // What an assistant says may call a note into question, but only the person's words replace one.
        let link =
            link.map(|(relation, note)| (if candidate.by_person { relation } else { Relation::Challenges }, note));
        let project: Option<&Project> = candidate.project.and_then(|id| self.snapshot.projects.get(&id));
        let inherits_scope = matches!(link, Some((Relation::Supersedes, _)));
        let draft = Draft {
            kind: Some(candidate.kind),
            basis: candidate.basis,
            subjects: candidate.subjects.clone(),
            space: Some(self.space.to_string()),
            project: project.filter(|_| !inherits_scope).map(|project| project.key.clone()),
            cites: [&candidate.quote]
                .into_iter()
                .chain(&candidate.more_quotes)
                .map(|at| (at.to_string(), None))
                .collect(),
            details: candidate.details.clone(),
            relations: link.iter().map(|(relation, note)| (*relation, note.to_string())).collect(),
            ..Draft::new(&candidate.text)
        };
        let id = remember::add_draft(self.snapshot, self.batch, &draft)?;
        if let Some(rejected) = self.resembled(candidate, &claim) {
            self.batch.step(&Partition::Private, id, Step::Resemble { rejected });
        }
        self.known.add(candidate.as_known_note(id, claim));
        self.results.proposals.push(id);
        Ok(())
    }
}

fn overlap(a: Citation, b: Citation) -> bool {
    a.id == b.id && a.range().zip(b.range()).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
}
