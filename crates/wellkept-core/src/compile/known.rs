//! An index of a space's notes by their words, so that a new claim is compared with a few notes and not with all.
//!
//! The compiler and sleep build one for each pass. It is never stored.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::domain::claim::{Claim, Likeness, Term};
use crate::domain::state::NoteState;
use crate::text::terms::Analyser;
use crate::vault::snapshot::Snapshot;
use crate::{Citation, Id, Kind, Result, Standing};

/// Notes that are alike share their rarest words, so only this many of a claim's are looked up.
const WORDS_LOOKED_UP: usize = 4;
/// How many of the latest notes with each of those words are compared.
const NOTES_PER_WORD: usize = 24;

/// What comparing needs to know of a note.
pub(crate) struct KnownNote {
    pub id: Id,
    pub kind: Kind,
    pub standing: Standing,
    pub project: Option<Id>,
    pub is_closed: bool,
    pub cites: Vec<Citation>,
    pub claim: Claim,
}

impl KnownNote {
    pub(crate) fn is_open_thread(&self) -> bool {
        (self.kind, self.standing, self.is_closed) == (Kind::Thread, Standing::Accepted, false)
    }

    /// Whether the note applies in `project`. One of another project does not, unless the person rejected it.
    pub(crate) fn applies_in(&self, project: Option<Id>) -> bool {
        self.project.is_none() || project.is_none() || self.project == project || self.standing == Standing::Rejected
    }
}

#[derive(Default)]
pub(crate) struct KnownNotes {
    /// The oldest first.
    pub notes: Vec<KnownNote>,
    by_term: FxHashMap<Term, Vec<usize>>,
    analyser: Analyser,
}

impl KnownNotes {
    /// Indexes a space's notes of every standing.
    pub(crate) fn of(snapshot: &Snapshot<'_>, space: Id) -> Result<Self> {
        let mut states: Vec<&NoteState> =
            snapshot.entries_in(space)?.filter(|state| state.note.operation.is_none()).collect();
        states.sort_by_key(|state| (state.first().counter, state.note.observed));
        let mut known = Self::default();
        for state in states {
            let existing = known.analyse(state, snapshot);
            known.add(existing);
        }
        Ok(known)
    }

    /// Adds the notes that quote a closed space and lie elsewhere, so that agents can read them.
    pub(crate) fn add_drawn_from(&mut self, snapshot: &Snapshot<'_>, space: Id) -> Result<()> {
        if snapshot.access.space(space).is_none_or(|space| space.open_to_agents) {
            return Ok(());
        }
        let is_here = |cited: Citation| {
            let conversation = snapshot.conversation_of(cited).and_then(|id| snapshot.conversation(id).ok()?);
            conversation.is_some_and(|conversation| conversation.space == space)
        };
        let elsewhere =
            snapshot.readable_entries()?.filter(|state| state.space != space && state.note.operation.is_none());
        for state in elsewhere.filter(|state| state.cites().any(is_here)) {
            let existing = self.analyse(state, snapshot);
            self.add(existing);
        }
        Ok(())
    }

    /// Analyses a note, without adding it to the index.
    pub(crate) fn analyse(&mut self, state: &NoteState, snapshot: &Snapshot<'_>) -> KnownNote {
        KnownNote {
            id: state.id(),
            kind: state.note.kind,
            standing: state.standing(snapshot.now),
            project: state.note.project.as_ref().map(|project| snapshot.projects.main(project.id())),
            is_closed: state.closed.is_some(),
            cites: state.cites().collect(),
            claim: self.claim(&state.note.text),
        }
    }

    pub(crate) fn claim(&mut self, text: &str) -> Claim {
        Claim::of(text, &mut self.analyser)
    }

    pub(crate) fn add(&mut self, existing: KnownNote) {
        for term in existing.claim.terms() {
            self.by_term.entry(*term).or_default().push(self.notes.len());
        }
        self.notes.push(existing);
    }

    /// The notes that say much the same as `claim`, the closest and then the latest first.
    pub(crate) fn like(&self, claim: &Claim, project: Option<Id>) -> Vec<(Likeness, &KnownNote)> {
        let mut lists: Vec<&Vec<usize>> = claim.terms().filter_map(|term| self.by_term.get(term)).collect();
        lists.sort_by_key(|list| list.len());
        let latest = lists.iter().take(WORDS_LOOKED_UP).flat_map(|list| list.iter().rev().take(NOTES_PER_WORD));
        let mut places: Vec<usize> = latest.copied().collect();
        places.sort_unstable_by_key(|place| Reverse(*place));
        places.dedup();
        let near = places.into_iter().map(|place| &self.notes[place]).filter(|existing| existing.applies_in(project));
        let mut like: Vec<_> = near.filter_map(|existing| Some((claim.likeness(&existing.claim)?, existing))).collect();
        like.sort_by_key(|(likeness, _)| *likeness);
        like
    }

    /// The notes that have at least a third of their words in `text`, those with the most first.
    pub(crate) fn touched_by(&self, text: &Claim, project: Option<Id>) -> Vec<&KnownNote> {
        let mut shared = FxHashMap::<usize, usize>::default();
        for &place in text.terms().filter_map(|term| self.by_term.get(term)).flatten() {
            *shared.entry(place).or_default() += 1;
        }
        let with_percent = |(place, count): (usize, usize)| (100 * count / self.notes[place].claim.len(), count, place);
        let mut shares: Vec<_> = shared.into_iter().map(with_percent).filter(|(percent, ..)| *percent >= 33).collect();
        shares.sort_unstable_by_key(|share| Reverse(*share));
        shares
            .into_iter()
            .map(|(.., place)| &self.notes[place])
            .filter(|existing| existing.applies_in(project))
            .collect()
    }
}

/// The claims that the person turned down in a space, the latest first.
pub(super) fn rejections<'a>(snapshot: &'a Snapshot<'_>, space: Id) -> Result<Vec<&'a NoteState>> {
    let is_rejected = |state: &&NoteState| state.decided == Standing::Rejected && state.note.operation.is_none();
    let mut rejected: Vec<&NoteState> = snapshot.entries_in(space)?.filter(is_rejected).collect();
    rejected.sort_by_key(|state| Reverse(state.events.last().map(|event| event.counter)));
    Ok(rejected)
}
