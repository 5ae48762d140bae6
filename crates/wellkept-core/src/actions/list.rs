//! Listing everything of one sort.

use std::cmp::Reverse;

use crate::knowledge::entry::Entry;
use crate::knowledge::vocabulary;
use crate::vault::view::View;
use crate::{Caller, Citation, Filter, Found, Item, Result, Standing};

vocabulary! {
    pub enum Listing { Conversations, Documents, Notes, Proposals, Spaces, Pages }
}

impl Caller {
    /// Complete unless the filter has a limit; the latest first.
    pub fn list(&self, listing: Listing, filter: &Filter) -> Result<Found> {
        self.read(filter, |view| {
            if listing == Listing::Pages {
                let titled = |item: Item| Item { text: item.title.clone().unwrap_or_default(), ..item };
                let items = view.page(view.page_items()?).into_iter().map(titled).collect();
                return Ok(Found { items, notices: view.notices() });
            }
            let found = view.found(view.page(view.listed(listing)?))?;
            view.mark_shown(&found.items);
            Ok(found)
        })
    }
}

impl View<'_> {
    fn listed(&self, listing: Listing) -> Result<Vec<Citation>> {
        let is_proposal = |entry: &Entry| entry.decided == Standing::Proposed;
        Ok(match listing {
            Listing::Conversations => self.conversations()?.iter().map(|found| found.id.into()).collect(),
            Listing::Documents => {
                let mut documents = self.documents()?;
                documents.sort_by_key(|revision| (Reverse(revision.recorded), revision.about.path.clone()));
                documents.iter().map(|revision| revision.citation()).collect()
            }
            Listing::Notes => {
                self.latest(|entry| entry.note.motion.is_none() && (self.filter.all || !is_proposal(entry)))?
            }
            Listing::Proposals => self.latest(is_proposal)?,
            Listing::Pages => self.page_items()?.iter().map(|page| page.citation).collect(),
            Listing::Spaces => {
                let spaces = self.access.spaces.iter().filter(|space| self.filter.all || !space.retired);
                spaces.map(|space| space.id.into()).collect()
            }
        })
    }

    fn latest(&self, wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Citation>> {
        let mut entries: Vec<_> = self.entries()?.filter(|entry| wanted(entry) && self.selects_note(entry)).collect();
        entries.sort_by_key(|entry| Reverse(entry.first().counter));
        Ok(entries.into_iter().map(Entry::citation).collect())
    }

    /// The part that the filter's offset and limit ask for, with a notice of what follows it.
    pub(crate) fn page<T>(&self, all: Vec<T>) -> Vec<T> {
        let (offset, limit) = (self.filter.offset, self.filter.limit.unwrap_or(usize::MAX));
        self.notice_rest(offset.saturating_add(limit), all.len());
        all.into_iter().skip(offset).take(limit).collect()
    }

    pub(crate) fn notice_rest(&self, end: usize, total: usize) {
        if end < total {
            self.notice(format!("{} more follow; see them with an offset of {end}.", total - end));
        }
    }
}
