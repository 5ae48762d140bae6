//! A write-up: what holds of one subject, given in place of several of its notes.
//!
//! It is composed when it is asked for, from the accepted notes that the caller may read, in their own words. So it is
//! never out of date, and has nothing that a model wrote.

use std::collections::HashSet;

use super::builder::BriefBuilder;
use super::lines::{Resolution, caveats, date, quoted};
use super::offer::{Left, Offer, Section};
use crate::compile::known::KnownNotes;
use crate::domain::graph::Edge;
use crate::domain::kind::{Enters, Role};
use crate::domain::state::NoteState;
use crate::subjects::finding::Subject;
use crate::subjects::{self, MOST_LOOKED_UP};
use crate::vault::snapshot::Snapshot;
use crate::work::around::{neighbours, sources};
use crate::work::lines::paths;
use crate::{
    Attention, Filter, Flag, Id, Item, ItemType, Neighbour, Projection, Relation, Result, Standing, counted, shorten,
};

const MOST_STATED: usize = 8;
const MOST_IN_FULL: usize = 60;
const MOST_SOURCES: usize = 3;
/// In tokens: for a result of `recall`, and for `show`, which must fit a tool's result.
const BUDGET: usize = 1000;
const BUDGET_IN_FULL: usize = 2600;
/// Held back for the lines that say where it comes from and what it leaves out.
const CLOSING: usize = 150;

pub(super) struct WriteUp<'a> {
    snapshot: &'a Snapshot<'a>,
    subject: Subject<'a>,
    /// The notes that it stands for, the most needed first.
    notes: Vec<&'a NoteState>,
    /// Those that hold, but that evidence or a proposal speaks against. Such words are not the accepted notes' own.
    doubted: Vec<Id>,
    /// Of each note that it stands for.
    flags: Vec<(Id, Flag)>,
}

/// The write-up of a subject for `show`, if any of its notes hold.
pub(crate) fn in_full(snapshot: &Snapshot<'_>, subject: &Subject<'_>) -> Result<Option<String>> {
    let mut subject = subject.clone();
    subject.notes.retain(|state| state.is_accepted(snapshot.now) && snapshot.in_scope(state));
    let mut write_up = WriteUp::new(snapshot, subject, &[])?;
    write_up.add_others(MOST_IN_FULL, |_| true)?;
    if write_up.notes.is_empty() || !is_of_the_present(&snapshot.filter) {
        return Ok(None);
    }
    let mut builder = BriefBuilder::terse(snapshot, "", BUDGET_IN_FULL);
    write_up.offer(&mut builder, Resolution::Structure, MOST_IN_FULL)?;
    Ok(Some(builder.lines()))
}

/// A write-up says what holds now, so it answers no question about another time or standing.
fn is_of_the_present(filter: &Filter) -> bool {
    [filter.as_of, filter.known_at, filter.since, filter.until] == [None; 4] && !filter.all && filter.kind.is_none()
}

/// Whether a note is part of what holds of its subject. What others wrote stays under its own heading.
fn holds(snapshot: &Snapshot<'_>, state: &NoteState) -> bool {
    state.is_in_force(snapshot.now)
        && state.vouched
        && state.closed.is_none()
        && state.note.operation.is_none()
        && state.note.details.delegation.is_none()
        && state.note.kind.policy().enters != Enters::OnItsCondition
        && matches!(state.attention(), Attention::Active | Attention::Released)
        && snapshot.selects_note(state)
}

impl<'a> WriteUp<'a> {
    /// For the subject that several of `hits` share, if there is one. They are the best first.
    pub(super) fn of_hits(snapshot: &'a Snapshot<'a>, hits: &[Id], question: &str) -> Result<Option<Self>> {
        let mut notes = hits.iter().filter_map(|id| snapshot.entry(*id).transpose()).collect::<Result<Vec<_>>>()?;
        notes.retain(|state| holds(snapshot, state) && is_of_the_present(&snapshot.filter));
        let Some(subject) = subjects::shared_by(snapshot, &notes, question)? else { return Ok(None) };
        notes.retain(|hit| subject.notes.iter().any(|state| state.id() == hit.id()));
        let mut write_up = Self::new(snapshot, subject, &notes)?;
        if write_up.notes.len() < 2 {
            return Ok(None);
        }
        let is_rule = |it: &NoteState| it.note.governs() && it.note.kind.policy().enters != Enters::WhenCalledFor;
        write_up.add_others(write_up.notes.len() + MOST_STATED, is_rule)?;
        Ok(Some(write_up))
    }

    fn new(snapshot: &'a Snapshot<'a>, subject: Subject<'a>, first: &[&'a NoteState]) -> Result<Self> {
        let mut write_up = Self { snapshot, subject, notes: Vec::new(), doubted: Vec::new(), flags: Vec::new() };
        first.iter().try_for_each(|state| write_up.take(state))?;
        Ok(write_up)
    }

    fn take(&mut self, state: &'a NoteState) -> Result<()> {
        let snapshot = self.snapshot;
        let Some(item) = snapshot.unless_damaged(snapshot.bare_note_item(state, state.citation()))? else {
            return Ok(());
        };
        self.flags.extend(item.flags.iter().map(|flag| (item.id, *flag)));
        let is_in_force = |id| snapshot.entry(id).is_ok_and(|it| it.is_some_and(|it| it.is_in_force(snapshot.now)));
        match caveats(snapshot, &item)?.iter().all(|(_, other)| is_in_force(other.id)) {
            true => self.notes.push(state),
            false => self.doubted.push(state.id()),
        }
        Ok(())
    }

    /// Takes in the subject's other notes, the weightiest and then the latest first, until it has `most`.
    fn add_others(&mut self, most: usize, is_wanted: impl Fn(&NoteState) -> bool) -> Result<()> {
        let mut others: Vec<&NoteState> = self.subject.notes.iter().rev().copied().collect();
        others.retain(|it| is_wanted(it));
        others.retain(|it| holds(self.snapshot, it) && !self.stands_for(it.id()) && !self.doubted.contains(&it.id()));
        others.sort_by(|a, b| b.importance().total_cmp(&a.importance()));
        others.into_iter().take(most.saturating_sub(self.notes.len())).try_for_each(|state| self.take(state))
    }

    pub(super) fn stands_for(&self, note: Id) -> bool {
        self.notes.iter().any(|state| state.id() == note)
    }

    /// As one result.
    pub(super) fn into_item(mut self) -> Result<Item> {
        self.add_others(MOST_STATED, |_| true)?;
        let mut builder = BriefBuilder::terse(self.snapshot, "", BUDGET);
        let stated = self.offer(&mut builder, Resolution::Synopsis, MOST_STATED)?;
        let projection = Projection {
            left_out: self.subject.notes.len() - stated.len(),
            states: stated.iter().map(|state| state.citation()).collect(),
            down: self.subject.reference(),
        };
        let space = self.snapshot.space_name(self.notes[0].space);
        let mut flags = Vec::new();
        for (_, flag) in self.flags.iter().filter(|(id, _)| stated.iter().any(|state| state.id() == *id)) {
            flags.extend((!flags.contains(flag)).then_some(*flag));
        }
        Ok(Item {
            flags,
            standing: Standing::Accepted,
            projection: Some(Box::new(projection)),
            title: Some(self.subject.title.clone()),
            ..Item::new(ItemType::Page, self.subject.id().into(), space, builder.lines())
        })
    }

    /// As a part of a brief.
    pub(super) fn offer_to(&self, builder: &mut BriefBuilder<'_>, resolution: Resolution) -> Result<()> {
        self.offer(builder, resolution, MOST_STATED).map(drop)
    }

    /// Returns the notes that it states: `most`, and any rule beyond those, since a rule is not to be summed up.
    fn offer(&self, builder: &mut BriefBuilder<'_>, resolution: Resolution, most: usize) -> Result<Vec<&'a NoteState>> {
        let aliases: Vec<String> = self.subject.aliases.iter().map(|alias| quoted(alias)).collect();
        let aliases = if aliases.is_empty() { String::new() } else { format!(", also called {}", aliases.join(", ")) };
        builder.remark(Section::WriteUp, &format!("What holds of {}{aliases}:", quoted(&self.subject.title)));
        let (mut stated, mut known) = (Vec::new(), KnownNotes::default());
        // Only the best answer gets room before the rules do.
        let mut notes: Vec<_> = self.notes.iter().enumerate().collect();
        notes.sort_by_key(|(rank, state)| *rank > 0 && !state.note.governs());
        builder.within(builder.room().saturating_sub(CLOSING), |builder| {
            for (rank, &state) in notes {
                let claim = known.analyse(state, self.snapshot);
                let is_said = known
                    .like(&claim.claim, claim.project)
                    .iter()
                    .any(|(_, it)| claim.claim.is_certainly_same_as(&it.claim));
                let adds_nothing =
                    is_said && state.note.details.rationale.is_none() && state.note.details.dissent.is_empty();
                if adds_nothing || rank >= most && stated.len() >= most && !state.note.governs() {
                    builder.leave_note(state, Left::WrittenUp);
                    continue;
                }
                let offer = Offer::new(Section::WriteUp, resolution, "it is part of the write-up");
                let offer = Offer { order: (part_of(state), rank), remark: self.replaced(state, resolution)?, ..offer };
                if builder.offer_note(state, offer)? || builder.holds(state.citation()) {
                    stated.push(state);
                    known.add(claim);
                }
            }
            Ok(())
        })?;
        builder.remark_at(Section::WriteUp, (usize::MAX, 1), &self.omissions(&stated, most));
        self.origins(&stated)?.inspect(|origins| builder.remark_at(Section::WriteUp, (usize::MAX, 0), origins));
        Ok(stated)
    }

    /// What a note has replaced. The old words are given only to somebody who opens the subject.
    fn replaced(&self, state: &NoteState, resolution: Resolution) -> Result<Option<String>> {
        let snapshot = self.snapshot;
        let replaces = |edge: &&Edge| edge.relation == Relation::Supersedes && edge.from.id == state.id();
        let Some(edge) = snapshot.edges(state.id())?.into_iter().find(replaces) else { return Ok(None) };
        let Some(old) = snapshot.entry(edge.to.id)?.filter(|old| snapshot.is_sound(&old.partition, old.seal)) else {
            return Ok(None);
        };
        let words = (resolution > Resolution::Synopsis).then(|| format!(": {}", quoted(&shorten(&old.note.text, 160))));
        let when = date(snapshot, state.note.start());
        Ok(Some(format!("on {when} it replaced {}, which no longer holds{}", old.id(), words.unwrap_or_default())))
    }

    /// The conversations' titles are not the notes' words, so only the person is given them.
    fn origins(&self, stated: &[&NoteState]) -> Result<Option<String>> {
        let snapshot = self.snapshot;
        let conversations = neighbours(snapshot, stated.iter().flat_map(|state| sources(snapshot, state)).collect())?;
        let name = |it: &Neighbour| match snapshot.caller.is_person() {
            true => format!("{} {}", it.id, quoted(&shorten(&it.title, 50))),
            false => it.id.to_string(),
        };
        let mut named: Vec<String> = conversations.iter().take(MOST_SOURCES).map(name).collect();
        named.extend(
            (conversations.len() > MOST_SOURCES).then(|| format!("{} more", conversations.len() - MOST_SOURCES)),
        );
        let mut files: Vec<String> = stated.iter().flat_map(|state| snapshot.files_of(state)).collect();
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        let from = (!named.is_empty()).then(|| format!("From {}.", named.join(", ")));
        let about = (!files.is_empty()).then(|| format!("Files: {}.", quoted(&paths(files.iter().take(MOST_SOURCES)))));
        Ok(from.into_iter().chain(about).reduce(|from, about| format!("{from} {about}")))
    }

    fn omissions(&self, stated: &[&NoteState], most: usize) -> String {
        let doubted: Vec<String> = self.doubted.iter().take(MOST_SOURCES).map(Id::to_string).collect();
        let others = self.subject.notes.len() - stated.len() - doubted.len();
        let at_least = if self.subject.notes.len() >= MOST_LOOKED_UP / 2 { "at least " } else { "" };
        let parts = [
            (!doubted.is_empty()).then(|| format!("the disputed {}", doubted.join(" and "))),
            (others > 0).then(|| format!("{at_least}{}", counted(others, "other note"))),
            Some("the notes' sources".to_owned()),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        let down = if most == MOST_IN_FULL { "ID, for a note".to_owned() } else { self.subject.reference() };
        format!("Not here: {}. Down: kept show {down}", parts.join("; "))
    }
}

/// What is decided comes first, then how things are done, what is known, and what is open.
fn part_of(state: &NoteState) -> usize {
    match state.note.kind.policy().role {
        Role::Commitment => 1 + usize::from(state.note.governs()),
        Role::Knowledge => 3,
        Role::Obligation | Role::Offer => 4,
    }
}
