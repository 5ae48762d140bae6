//! Proposes changes that keep a space in order: conflicts, notes to merge, split or set aside, aliases and guidance.
//!
//! No proposal is made twice, so a rejection is final. A note that holds reasons, dissent or contrary evidence is never
//! merged away or set aside.

use std::collections::{BTreeSet, HashSet};

use jiff::SignedDuration;
use rustc_hash::FxHashMap;

use super::aliases;
use crate::compile::known::KnownNotes;
use crate::domain::claim::Likeness;
use crate::domain::names::key;
use crate::domain::space::Space;
use crate::domain::state::NoteState;
use crate::notes::{operations, remember};
use crate::review::queue;
use crate::store::body::Partition;
use crate::store::receipt::Step;
use crate::subjects::finding::{Subject, with_pages};
use crate::subjects::{self, Established};
use crate::text::english::{is_in, word_at};
use crate::text::prose::sentences;
use crate::text::time::has_passed;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Attention, Draft, Error, Flag, Id, Kind, Operation, Relation, Result, Standing, shorten};

/// The fewest notes from which guidance is proposed. A smaller space has not yet shown what it is for.
const NOTES_FOR_GUIDANCE: usize = 15;
/// The least time between two proposals of guidance.
const GUIDANCE_INTERVAL: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The first is what is proposed. A line that opens with either is sleep's own, and is replaced.
const GUIDANCE_OPENINGS: [&str; 2] = ["Read this space when the work concerns ", "Its main subjects are "];

/// Phrases that show that a note's text gives a reason or records dissent.
const ARGUING: [&str; 9] =
    ["because", ", since ", " so that ", "reason", "instead of", "rather than", "disagree", "dissent", "objection"];

struct Tidier<'a> {
    snapshot: &'a Snapshot<'a>,
    batch: &'a mut Batch,
    space: &'a Space,
    /// What an operation has already dealt with: a note's attention (`None`), or its link to another note.
    already_handled: HashSet<(Id, Option<Id>)>,
    /// The two sides of each conflict that has been proposed.
    disputed: HashSet<Id>,
    room: usize,
    proposals: Vec<Id>,
}

/// Proposes as much as the queue has room for, the most pressing first. The next pass finds the rest again.
///
/// Returns the proposals, and whether the queue is now full.
pub(super) fn propose(snapshot: &Snapshot<'_>, batch: &mut Batch, space: &Space) -> Result<(Vec<Id>, bool)> {
    let operations = snapshot.entries_in(space.id)?.filter_map(|state| state.note.operation.as_ref());
    let already_handled = operations.flat_map(|operation| match *operation {
        Operation::Attend { note, .. } => vec![(note, None)],
        Operation::Link { from, to, .. } => vec![(from.id, Some(to.id)), (to.id, Some(from.id))],
        _ => Vec::new(),
    });
    let waiting = snapshot.entries_in(space.id)?.filter(|state| state.decided == Standing::Proposed);
    let conflicts = waiting
        .filter_map(|state| state.note.operation.as_ref())
        .filter(|operation| matches!(operation, Operation::Link { relation: Relation::Challenges, .. }));
    let disputed = conflicts.flat_map(Operation::targets).collect();
    let room = queue::room_in_queue(snapshot, space.id)?;
    let mut tidier = Tidier {
        snapshot,
        batch,
        space,
        already_handled: already_handled.collect(),
        disputed,
        room,
        proposals: Vec::new(),
    };
    if room > 0 {
        let mut notes = subjects::filed(snapshot, space)?;
        notes.retain(|state| is_active(snapshot, state));
        let all = subjects::all_in(snapshot, space)?;
        let subjects = with_pages(all.clone(), &mut Established::read(snapshot, space)?);
        tidier.compare(&notes)?;
        notes.iter().try_for_each(|state| tidier.set_aside_if_stale(state))?;
        tidier.split(&notes, &subjects)?;
        tidier.name_aliases(all)?;
        tidier.guide(&notes, &subjects)?;
    }
    let is_full = tidier.is_full();
    Ok((tidier.proposals, is_full))
}

/// A note as a proposal quotes it, so that the proposal can be read without looking anything up.
pub(super) fn in_words(state: &NoteState) -> String {
    format!("“{}”", shorten(&state.note.text, 160).replace('\n', " ").trim_end_matches('.'))
}

fn is_active(snapshot: &Snapshot<'_>, state: &NoteState) -> bool {
    state.is_accepted(snapshot.now) && state.attention() == Attention::Active && state.closed.is_none()
}

impl Tidier<'_> {
    fn is_full(&self) -> bool {
        self.proposals.len() >= self.room
    }

    /// Finds notes that repeat, include or contradict one another.
    fn compare(&mut self, notes: &[&NoteState]) -> Result<()> {
        let snapshot = self.snapshot;
        let mut known = KnownNotes::default();
        for &state in notes {
            let existing = known.analyse(state, snapshot);
            let earlier = known
                .like(&existing.claim, existing.project)
                .into_iter()
                .filter(|(_, other)| other.project == existing.project);
            let closest = earlier.map(|(likeness, other)| (likeness, other.id)).next();
            let is_repeat = matches!(closest, Some((Likeness::Same | Likeness::Narrower, _)));
            if let Some((likeness, other)) = closest.filter(|_| !self.is_full()) {
                self.reconcile(state, likeness, snapshot.accepted(other)?)?;
            }
            if !is_repeat {
                known.add(existing);
            }
        }
        Ok(())
    }

    /// Proposes what to do about two notes that are alike, unless they are linked already.
    fn reconcile(&mut self, later: &NoteState, likeness: Likeness, earlier: &NoteState) -> Result<()> {
        let is_linked =
            self.snapshot.stated_edges(later.id())?.any(|edge| edge.other_end(later.id()).id == earlier.id());
        let is_claim = |state: &NoteState| !state.note.kind.can_close();
        match likeness {
            _ if is_linked => Ok(()),
            // One whose time has run out is simply of another period.
            Likeness::Opposed | Likeness::Rival
                if [later, earlier].iter().any(|state| state.end().is_some_and(|end| end <= self.snapshot.now)) =>
            {
                Ok(())
            }
            Likeness::Opposed | Likeness::Rival if is_claim(later) && is_claim(earlier) => {
                self.dispute(later, earlier, "seems to contradict")
            }
            _ if later.note.kind != earlier.note.kind => Ok(()),
            Likeness::Varied if later.note.kind == crate::Kind::Decision => {
                self.dispute(later, earlier, "seems to decide the same matter otherwise than")
            }
            Likeness::Same if self.is_protected(later)? => self.set_aside_duplicate(earlier, later),
            Likeness::Same => self.set_aside_duplicate(later, earlier),
            Likeness::Fuller => self.merge(earlier, later),
            Likeness::Narrower => self.merge(later, earlier),
            _ => Ok(()),
        }
    }

    fn dispute(&mut self, later: &NoteState, earlier: &NoteState, how: &str) -> Result<()> {
        let (new, old) = (in_words(later), in_words(earlier));
        let reason =
            format!("{new} {how} the earlier {old}. With this link, briefs show both as contested until one ends.");
        self.link(later, Relation::Challenges, earlier, &reason)
    }

    /// Proposes each likely alias among the names in accepted notes, unless the two have been paired or parted before.
    fn name_aliases(&mut self, mut all: Vec<Subject<'_>>) -> Result<()> {
        let snapshot = self.snapshot;
        all.retain(|subject| subject.notes.iter().any(|state| is_active(snapshot, state)));
        let operations = snapshot.entries_in(self.space.id)?.filter_map(|state| state.note.operation.as_ref());
        let mut paired: HashSet<BTreeSet<String>> =
            operations.map(|it| it.names().into_iter().map(|name| key(name)).collect()).collect();
        for ([short, full], why) in aliases::likely(&all) {
            let was_parted = [short, full].iter().any(|it| paired.contains(&BTreeSet::from([it.key.clone()])));
            if !self.is_full() && !was_parted && paired.insert([short, full].map(|it| it.key.clone()).into()) {
                let [short, full] = [short, full].map(|subject| subject.title.as_str());
                let reason = format!(
                    "“{short}” and “{full}” seem to be one thing: {why}. With this, they share a write-up, and a search for \
                     either finds both."
                );
                self.proposals.push(operations::add_alias(
                    snapshot,
                    self.batch,
                    self.space.id,
                    [short, full],
                    &reason,
                )?);
            }
        }
        Ok(())
    }

    fn merge(&mut self, lesser: &NoteState, fuller: &NoteState) -> Result<()> {
        if self.is_protected(lesser)? {
            return Ok(());
        }
        let reason = format!("{} says all that {} does, and can take its place.", in_words(fuller), in_words(lesser));
        self.link(fuller, Relation::Supersedes, lesser, &reason)
    }

    /// Proposes to set a note aside if it is stale.
    fn set_aside_if_stale(&mut self, state: &NoteState) -> Result<()> {
        let concerns = self.snapshot.concerns(state)?;
        match concerns.iter().find(|concern| concern.flag == Flag::Stale && !concern.reaffirmed) {
            Some(concern) => self.set_aside(state, &format!("is stale: {}", concern.reason)),
            None => Ok(()),
        }
    }

    /// Proposes a note for each sentence of one that covers several subjects. The whole is set aside only once every
    /// part is accepted, so nothing can be lost.
    fn split(&mut self, notes: &[&NoteState], subjects: &[Subject<'_>]) -> Result<()> {
        let mut names = FxHashMap::<Id, Vec<&str>>::default();
        for subject in subjects {
            for state in &subject.notes {
                names.entry(state.id()).or_default().push(&subject.title);
            }
        }
        let mut known = KnownNotes::default();
        for state in
            notes.iter().filter(|state| matches!(state.note.kind, Kind::Fact | Kind::Preference | Kind::Decision))
        {
            let Some(names) = names.get(&state.id()).filter(|names| names.len() > 1 && !self.is_full()) else {
                continue;
            };
            let parts = separable_parts(&state.note.text, names, &mut known);
            if parts.is_empty() || self.is_protected(state)? {
                continue;
            }
            let quoting =
                self.snapshot.stated_edges(state.id())?.filter(|edge| edge.quoted && edge.to.id == state.id());
            let made: Vec<&NoteState> =
                quoting.filter_map(|edge| self.snapshot.entry(edge.from.id).ok().flatten()).collect();
            if made.is_empty() && self.proposals.len() + parts.len() <= self.room {
                parts.into_iter().try_for_each(|part| self.propose_part(state, part))?;
            } else if made.len() == parts.len() && made.iter().all(|part| is_active(self.snapshot, part)) {
                self.set_aside(state, "has been split into notes of one claim each")?;
            }
        }
        Ok(())
    }

    fn propose_part(&mut self, whole: &NoteState, part: std::ops::Range<usize>) -> Result<()> {
        let note = &whole.note;
        let draft = Draft {
            kind: Some(note.kind),
            basis: Some(note.basis),
            space: Some(self.space.id.to_string()),
            project: note.project.as_ref().map(|project| project.key.clone()),
            cites: vec![(whole.citation().narrowed(part.clone()).to_string(), None)],
            valid_from: Some(note.start()),
            valid_until: note.valid_until,
            ..Draft::new(&note.text[part])
        };
        match remember::add_draft(self.snapshot, self.batch, &draft) {
            Err(error @ (Error::Refused(_) | Error::Invalid(_))) => {
                tracing::warn!(note = %whole.id(), error = error.variant(), "a part of a note could not be proposed");
            }
            made => self.proposals.push(made?),
        }
        Ok(())
    }

    /// Proposes guidance that names the space's main subjects, since guidance tells agents when to read the space.
    fn guide(&mut self, notes: &[&NoteState], subjects: &[Subject<'_>]) -> Result<()> {
        let snapshot = self.snapshot;
        let is_rival = |other: &Space| {
            other.id != self.space.id && other.open_to_agents && !other.retired && other.notebook_of.is_none()
        };
        // With one space there is nothing to choose, and guidance could only keep agents away.
        if !self.space.open_to_agents || !snapshot.access.spaces.iter().any(is_rival) {
            return Ok(());
        }
        let guidance = &self.space.guidance;
        let own: Vec<&str> =
            guidance.lines().filter(|line| !GUIDANCE_OPENINGS.iter().any(|ours| line.starts_with(ours))).collect();
        let said = format!("{} {}", self.space.purpose, own.join(" ")).to_lowercase();
        let accepted = |subject: &'_ Subject<'_>| {
            subject.notes.iter().filter(|state| is_active(snapshot, state)).map(|state| state.id()).collect()
        };
        let mut by_namings: Vec<&Subject<'_>> = subjects.iter().filter(|subject| !subject.is_file()).collect();
        by_namings.sort_by_key(|subject| std::cmp::Reverse((subject.namings, subject.notes.len())));
        let mut main: Vec<(&str, Vec<Id>)> =
            by_namings.into_iter().map(|subject| (subject.title.as_str(), accepted(subject))).collect();
        main.retain(|(name, notes)| notes.len() >= 3 && !said.contains(&name.to_lowercase()));
        main.truncate(6);
        main.sort();
        let names: Vec<&str> = main.iter().map(|(name, _)| *name).collect();
        let Some((last, others)) = names.split_last() else { return Ok(()) };
        let text =
            format!("{}\n{}{} or {last}.", own.join("\n"), GUIDANCE_OPENINGS[0], others.join(", ")).trim().to_owned();

        let mut earlier = snapshot
            .entries_in(self.space.id)?
            .filter(|state| matches!(state.note.operation, Some(Operation::Guide { .. })));
        let is_too_soon = earlier.any(|state| {
            state.decided == Standing::Proposed
                || state.note.text == text
                || !has_passed(GUIDANCE_INTERVAL, state.first().at, snapshot.now)
        });
        if notes.len() < NOTES_FOR_GUIDANCE || main.len() < 2 || is_too_soon || text == *guidance || self.is_full() {
            return Ok(());
        }
        let drawn_from = main.iter().map(|(_, notes)| notes[0]).collect::<BTreeSet<_>>().into_iter().collect();
        let operation = Operation::Guide { drawn_from, replaces: guidance.clone() };
        self.proposals.push(operations::add_operation(snapshot, self.batch, operation, &text)?);
        Ok(())
    }

    /// Whether the note holds contrary evidence, reasons or dissent, or is something that can be closed. Tidying would
    /// lose these first, and they are needed most.
    fn is_protected(&self, state: &NoteState) -> Result<bool> {
        let details = &state.note.details;
        let text = state.note.text.to_lowercase();
        let argues = |relation| matches!(relation, Relation::Challenges | Relation::Qualifies);
        let is_argument = self
            .snapshot
            .stated_edges(state.id())?
            .any(|edge| argues(edge.relation) || edge.relation == Relation::Supports && edge.from.id == state.id());
        let has_reasons = details.rationale.is_some()
            || !details.alternatives.is_empty()
            || ARGUING.iter().any(|words| text.contains(words));
        let is_contested = self.snapshot.concerns(state)?.iter().any(|concern| concern.flag == Flag::Contested);
        Ok(is_argument
            || self.disputed.contains(&state.id())
            || has_reasons
            || is_contested
            || !details.dissent.is_empty()
            || state.note.kind.can_close())
    }

    /// Proposes to set a duplicate aside. The proposal cites the `twin`, so it is shown with that and flagged if that
    /// falls.
    fn set_aside_duplicate(&mut self, state: &NoteState, twin: &NoteState) -> Result<()> {
        let made = self.proposals.len();
        self.set_aside(state, &format!("is said by {} too", twin.id()))?;
        if let Some(&proposal) = self.proposals.get(made) {
            self.batch.step(&Partition::Private, proposal, Step::Cite { citation: twin.citation() });
        }
        Ok(())
    }

    /// `fault` ends a sentence about the note.
    fn set_aside(&mut self, state: &NoteState, fault: &str) -> Result<()> {
        if !self.is_full() && !self.is_protected(state)? && self.already_handled.insert((state.id(), None)) {
            let operation = Operation::Attend { note: state.id(), attention: Attention::Dormant };
            let reason =
                format!("{} {fault}. Dormant, it stays out of briefs, and search still finds it.", in_words(state));
            self.proposals.push(operations::add_operation(self.snapshot, self.batch, operation, &reason)?);
        }
        Ok(())
    }

    fn link(&mut self, from: &NoteState, relation: Relation, to: &NoteState, reason: &str) -> Result<()> {
        if self.already_handled.insert((from.id(), Some(to.id()))) {
            if relation == Relation::Challenges {
                self.disputed.extend([from.id(), to.id()]);
            }
            let operation = Operation::Link { from: from.id().into(), relation, to: to.id().into() };
            self.proposals.push(operations::add_operation(self.snapshot, self.batch, operation, reason)?);
        }
        Ok(())
    }
}

/// The note's sentences, if each stands alone and is about subjects that no other is about.
fn separable_parts(text: &str, subjects: &[&str], known: &mut KnownNotes) -> Vec<std::ops::Range<usize>> {
    const LEANING: &str = "it its it's they their this that that's these those he she so but and also then otherwise";
    let parts = sentences(text);
    let mut taken = HashSet::new();
    let is_all_prose = parts.iter().map(|part| part.len() + 4).sum::<usize>() >= text.len();
    let mut stands_alone = |part: &std::ops::Range<usize>| {
        let claim = known.claim(&text[part.clone()]);
        let about: Vec<&str> = subjects.iter().copied().filter(|name| known.claim(name).shared(&claim) > 0).collect();
        !is_in(LEANING, &word_at(text, part.start))
            && !about.is_empty()
            && about.into_iter().all(|name| taken.insert(name))
    };
    if (2..=5).contains(&parts.len()) && is_all_prose && parts.iter().all(&mut stands_alone) {
        parts
    } else {
        Vec::new()
    }
}
