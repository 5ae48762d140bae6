//! Chooses among many notes by the state that the catalog keeps, without folding them all.

use std::collections::BTreeSet;

use super::Snapshot;
use crate::domain::glossary::Glossary;
use crate::domain::mentions::Key;
use crate::domain::shortlist::Shortlist;
use crate::domain::state::NoteState;
use crate::domain::wording::Wording;
use crate::index::notes::PlainNotes;
use crate::{Citation, Filter, Id, Operation, Result, Standing};

impl Snapshot<'_> {
    /// At least those of [`Snapshot::entries`] that are on the list.
    pub(crate) fn shortlisted(&self, list: Shortlist) -> Result<Vec<&NoteState>> {
        self.entries_among(self.catalog.shortlisted(list)?)
    }

    /// At least those that are clearly like these words, and the conditional ones, which other words may bring up.
    pub(crate) fn entries_bearing_on(&self, words: &Wording) -> Result<Vec<&NoteState>> {
        self.entries_among(
            [self.catalog.notes_like(words)?, self.catalog.shortlisted(Shortlist::Conditional)?].concat(),
        )
    }

    /// Those that have the rarest of these words, of each word no more than a few.
    pub(crate) fn entries_like(&self, words: &Wording) -> Result<Vec<&NoteState>> {
        const RAREST: usize = 4;
        const MANY: usize = 24;
        let lists = words.terms().take(32).map(|term| self.catalog.notes_with_word(term, MANY));
        let mut lists = lists.collect::<Result<Vec<_>>>()?;
        lists.retain(|list| !list.is_empty());
        lists.sort_by_key(Vec::len);
        self.entries_among(lists.into_iter().take(RAREST).flatten().collect())
    }

    /// At least those that have this term, unless it is in too many notes to tell any of them apart.
    pub(crate) fn entries_with_rare_word(&self, term: &str) -> Result<Vec<&NoteState>> {
        const MANY: usize = 40;
        let ids = self.catalog.notes_with_word(term, MANY)?;
        if ids.len() < MANY { self.entries_among(ids) } else { Ok(Vec::new()) }
    }

    /// The operations on the list that the caller may read, whatever was asked for, in the order of their acceptance.
    pub(crate) fn operations(&self, list: Shortlist) -> Result<Vec<&NoteState>> {
        let listed = self.catalog.shortlisted(list)?.into_iter().filter_map(|id| self.entry(id).transpose());
        let mut operations = listed.collect::<Result<Vec<_>>>()?;
        operations.retain(|state| state.is_accepted(self.now) && self.is_sound(&state.partition, state.seal));
        operations.sort_by_key(|state| (state.accepted, state.id()));
        Ok(operations)
    }

    /// The glossary of one space, or of all that the caller reads.
    pub(crate) fn glossary(&self, space: Option<Id>) -> Result<Glossary> {
        let mut glossary = Glossary::default();
        for state in self.operations(Shortlist::Aliases)? {
            if let Some(Operation::Alias { name, subject }) = &state.note.operation
                && space.is_none_or(|space| space == state.space)
            {
                glossary.add(name, subject);
            }
        }
        Ok(glossary)
    }

    /// At least those that have all the words of a name, unless each of its words is in more than `most`.
    pub(crate) fn entries_naming(&self, name: &str, most: usize) -> Result<Vec<&NoteState>> {
        let words = Wording::of(name);
        let lists = words.terms().map(|term| self.catalog.notes_with_word(term, most)).collect::<Result<Vec<_>>>()?;
        self.entries_among(lists.into_iter().min_by_key(Vec::len).unwrap_or_default())
    }

    /// In the spaces that are in use.
    pub(crate) fn count_proposals(&self) -> Result<usize> {
        let is_in_use = |space| self.access.space(space).is_some_and(|space| !space.retired);
        Ok(self
            .catalog
            .proposals_by_space()?
            .into_iter()
            .filter(|(space, _)| is_in_use(*space))
            .map(|(_, count)| count)
            .sum())
    }

    /// At least those that have this very text.
    pub(crate) fn entries_saying(&self, text: &str) -> Result<Vec<&NoteState>> {
        self.entries_among(self.catalog.filed_under(&Key::Says(text.to_owned()))?)
    }

    /// The notable notes, those in `also`, and the latest `most` of each sort of plain note; and how many are left.
    pub(crate) fn foremost_entries(
        &self,
        most: usize,
        mut also: Vec<Id>,
    ) -> Result<(Vec<&NoteState>, Vec<PlainNotes>)> {
        if !self.selects_by_place_alone() {
            return Ok((self.entries()?.collect(), Vec::new()));
        }
        let mut rest = self.catalog.plain_notes()?;
        rest.retain(|notes| self.access.selects(notes.space, notes.project));
        also.extend(self.catalog.shortlisted(Shortlist::Notable)?);
        for notes in &rest {
            also.extend(self.catalog.latest_of(notes, most)?);
        }
        let foremost = self.entries_among(also)?;
        for state in &foremost {
            let graph = self.graph_around(state.id())?;
            if let Some(notes) = rest.iter_mut().find(|notes| notes.include(state, graph)) {
                notes.count -= 1;
            }
        }
        rest.retain(|notes| notes.count > 0);
        Ok((foremost, rest))
    }

    /// The revisions that a search reads, each with whether it was accepted. A replaced note is among them, so that
    /// its wording still leads to its successor.
    pub(crate) fn searched_notes(&self) -> Result<Vec<(Citation, bool)>> {
        if self.selects_by_place_alone() {
            let notes = self.catalog.standing_notes()?.into_iter();
            let selected = notes.filter(|note| self.access.selects(note.space, note.project));
            return Ok(selected.map(|note| (note.citation, note.is_accepted)).collect());
        }
        let leads_on =
            |state: &NoteState| self.filter.as_of.is_none() && state.standing(self.now) == Standing::Superseded;
        let selected =
            self.entries()?.filter(|state| self.selects_note(state) || leads_on(state) && self.selects_work_of(state));
        Ok(selected.map(|state| (state.citation(), state.decided == Standing::Accepted)).collect())
    }

    fn entries_among(&self, ids: Vec<Id>) -> Result<Vec<&NoteState>> {
        // The catalog's state is that of today.
        if self.filter.known_at.is_some() {
            return Ok(self.entries()?.collect());
        }
        let mut entries = Vec::new();
        for id in BTreeSet::from_iter(ids) {
            entries.extend(self.any_note(id)?.filter(|state| self.in_scope(state)));
        }
        Ok(entries)
    }

    /// Whether a standing note's space and project are all that decide if it is asked for.
    fn selects_by_place_alone(&self) -> bool {
        let Filter { since, until, as_of, known_at, kind, all, ref file, ref branch, .. } = self.filter;
        self.access.reads_whole_spaces()
            && [since, until, as_of, known_at] == [None; 4]
            && kind.is_none()
            && !all
            && file.is_none()
            && branch.is_none()
    }
}
