//! Lists everything of one sort, for `list`. The list is complete unless the filter has a limit.

use std::cmp::Reverse;

use crate::domain::state::NoteState;
use crate::domain::vocabulary;
use crate::review::shown;
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Citation, Filter, Found, Item, Result, Standing};

vocabulary! {
    pub enum Listing { Conversations, Documents, Notes, Proposals, Spaces, Pages }
}

impl Caller {
    /// Everything of one sort that the filter selects, the latest first.
    pub fn list(&self, listing: Listing, filter: &Filter) -> Result<Found> {
        self.read(filter, |snapshot| {
            if listing == Listing::Pages {
                let titled = |item: Item| Item { text: item.title.clone().unwrap_or_default(), ..item };
                let items = snapshot.page(snapshot.page_items()?).into_iter().map(titled).collect();
                return Ok(Found { items, notices: snapshot.notices() });
            }
            if listing == Listing::Proposals && !crate::review::requests::requests(snapshot)?.is_empty() {
                snapshot
                    .notice("What teammates and agents have done to your notes and documents waits in `kept review`.");
            }
            let found = snapshot.found(snapshot.page(listed(snapshot, listing)?))?;
            shown::mark_shown(snapshot, &found.items);
            Ok(found)
        })
    }

    /// How many there are, whatever the filter's limit.
    pub fn count(&self, listing: Listing, filter: &Filter) -> Result<usize> {
        self.read(filter, |snapshot| Ok(listed(snapshot, listing)?.len()))
    }
}

fn listed(snapshot: &Snapshot<'_>, listing: Listing) -> Result<Vec<Citation>> {
    let is_proposal = |state: &NoteState| state.decided == Standing::Proposed;
    Ok(match listing {
        Listing::Conversations => snapshot.conversations()?.iter().map(|found| found.id.into()).collect(),
        Listing::Documents => {
            let mut documents = snapshot.documents()?;
            documents.sort_by_key(|revision| (Reverse(revision.recorded), revision.about.path.clone()));
            documents.iter().map(|revision| revision.citation()).collect()
        }
        Listing::Notes => {
            latest(snapshot, |state| state.note.operation.is_none() && (snapshot.filter.all || !is_proposal(state)))?
        }
        Listing::Proposals => latest(snapshot, is_proposal)?,
        Listing::Pages => snapshot.page_items()?.iter().map(|page| page.citation).collect(),
        Listing::Spaces => {
            let spaces = snapshot.access.spaces.iter().filter(|space| snapshot.filter.all || !space.retired);
            spaces.map(|space| space.id.into()).collect()
        }
    })
}

/// The selected notes that are `wanted`, the latest first.
fn latest(snapshot: &Snapshot<'_>, wanted: impl Fn(&NoteState) -> bool) -> Result<Vec<Citation>> {
    let mut states: Vec<_> =
        snapshot.entries()?.filter(|state| wanted(state) && snapshot.selects_note(state)).collect();
    states.sort_by_key(|state| Reverse(state.first().counter));
    Ok(states.into_iter().map(NoteState::citation).collect())
}
