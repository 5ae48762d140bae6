//! Notices that a new note contradicts one that holds, and lets the person put it in that one's place.
//!
//! The likeness is only a guess from the words. So the new note challenges the old, and the person decides.

use crate::domain::claim::Claim;
use crate::domain::graph::Edge;
use crate::domain::kind::Kind;
use crate::domain::note::Note;
use crate::domain::state::NoteState;
use crate::domain::wording::Wording;
use crate::text::terms::Analyser;
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Id, Item, Relation, Result};

pub(crate) const SEEM_TO_CONTRADICT: &str = "They seem to contradict each other.";

impl Caller {
    /// The accepted note that this one challenges, and could replace.
    pub fn contradicted_by(&self, note: Id) -> Result<Option<Item>> {
        self.read_without_index(&crate::Filter { everywhere: true, ..Default::default() }, |snapshot| {
            let new = snapshot.entry(note)?.filter(|state| state.standing(snapshot.now).stands());
            let is_disputed = |old: &&NoteState| {
                let mut edges = snapshot.stated_edges(note).into_iter().flatten();
                let is_link = |edge: &Edge| edge.relation == Relation::Challenges && edge.to.id == old.id();
                new.is_some_and(|new| new.accepted.is_none()) || edges.any(is_link)
            };
            let old = new.map(|new| replaceable(snapshot, new)).transpose()?.flatten();
            old.filter(is_disputed).map(|old| snapshot.note_item(old)).transpose()
        })
    }
}

/// The latest accepted note that can hardly hold if `note` does.
pub(crate) fn contradicted<'a>(snapshot: &'a Snapshot<'_>, note: &Note) -> Result<Option<&'a NoteState>> {
    let is_linked =
        note.relations.iter().any(|link| matches!(link.relation, Relation::Supersedes | Relation::Challenges));
    if is_linked || !is_claim(note) {
        return Ok(None);
    }
    let project = |note: &Note| note.project.as_ref().map(|project| snapshot.projects.main(project.id()));
    let could_clash = |old: &&NoteState| {
        let is_of_another_time = old.end().is_some_and(|end| end <= note.valid_from.unwrap_or(snapshot.now))
            || note.valid_until.is_some_and(|until| until <= old.note.valid_from.unwrap_or(snapshot.now));
        let is_in_notebook = snapshot.access.space(old.space).is_none_or(|space| space.notebook_of.is_some());
        old.id() != note.id
            && old.is_accepted(snapshot.now)
            && is_claim(&old.note)
            && project(note).zip(project(&old.note)).is_none_or(|(one, other)| one == other)
            && !is_of_another_time
            && !is_in_notebook
    };
    let mut analyser = Analyser::default();
    let claim = Claim::of(&note.text, &mut analyser);
    let clashes = |old: &&NoteState| claim.corrects(&Claim::of(&old.note.text, &mut analyser));
    let near = snapshot.entries_like(&Wording::of(&note.text))?.into_iter();
    Ok(near.filter(could_clash).filter(clashes).max_by_key(|old| old.accepted))
}

/// The accepted note that `state` could take the place of: one that it challenges, or has come to contradict.
pub(crate) fn replaceable<'a>(snapshot: &'a Snapshot<'_>, state: &NoteState) -> Result<Option<&'a NoteState>> {
    challenged(snapshot, state).map_or_else(|| contradicted(snapshot, &state.note), |old| Ok(Some(old)))
}

fn challenged<'a>(snapshot: &'a Snapshot<'_>, state: &NoteState) -> Option<&'a NoteState> {
    let links =
        state.note.relations.iter().filter(|link| link.relation == Relation::Challenges && is_claim(&state.note));
    links.filter_map(|link| snapshot.accepted(link.to.id).ok()).find(|old| is_claim(&old.note))
}

fn is_claim(note: &Note) -> bool {
    note.operation.is_none() && matches!(note.kind, Kind::Fact | Kind::Preference | Kind::Decision | Kind::Instruction)
}
