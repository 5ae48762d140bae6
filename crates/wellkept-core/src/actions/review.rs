//! The one queue: proposals, and accepted notes that something has happened to.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::id::Noun;
use crate::knowledge::entry::Entry;
use crate::vault::view::View;
use crate::{Caller, Cause, Citation, Concern, Filter, Item, Relation, Result, Standing};

/// The revisions of proposals that the person has been shown, a citation a line.
const SHOWN: &str = ".local/shown";
/// About two minutes' worth.
const QUEUE: usize = 20;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    pub items: Vec<ReviewItem>,
    /// How many more wait behind these.
    pub waiting: usize,
    pub notices: Vec<String>,
}

/// A note with all that is needed to decide on it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReviewItem {
    #[serde(flatten)]
    pub item: Item,
    /// Why an accepted note is here. Notes with the same cause and source come together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<Concern>,
    /// Each quote in its surroundings.
    pub context: Vec<Vec<Item>>,
    /// What it would replace or change, or what happened to it.
    pub about: Vec<Item>,
}

impl Caller {
    /// Flagged notes by cause, and then proposals, the oldest first.
    pub fn review(&self, filter: &Filter) -> Result<Review> {
        self.read(filter, |view| {
            let queue = view.queue()?;
            let (offset, limit) = (filter.offset, filter.limit.unwrap_or(QUEUE));
            let waiting = queue.len().saturating_sub(offset.saturating_add(limit));
            let items = queue.into_iter().skip(offset).take(limit);
            let items =
                items.filter_map(|(entry, because)| view.unless_damaged(view.review_item(entry, because)).transpose());
            let items: Vec<ReviewItem> = items.collect::<Result<_>>()?;
            view.mark_shown(items.iter().map(|reviewed| &reviewed.item));
            Ok(Review { items, waiting, notices: view.notices() })
        })
    }
}

impl View<'_> {
    pub(crate) fn queue(&self) -> Result<Vec<(&Entry, Option<Concern>)>> {
        let mut entries: Vec<&Entry> = self.entries()?.collect();
        entries.sort_by_key(|entry| entry.first().counter);
        let mut flagged = BTreeMap::<(Cause, Citation), Vec<_>>::new();
        let mut proposals = Vec::new();
        for entry in entries {
            match entry.standing(self.now) {
                Standing::Proposed => proposals.push((entry, None)),
                Standing::Accepted if entry.closed.is_none() => {
                    let Some(concern) = self.concerns(entry)?.into_iter().find(|concern| !concern.reaffirmed) else {
                        continue;
                    };
                    // The two sides of a conflict each name the other.
                    let root = if concern.cause == Cause::Conflict {
                        concern.source.min(entry.id().into())
                    } else {
                        concern.source
                    };
                    flagged.entry((concern.cause, root)).or_default().push((entry, Some(concern)));
                }
                _ => {}
            }
        }
        Ok(flagged.into_values().flatten().chain(proposals).collect())
    }

    fn review_item(&self, entry: &Entry, because: Option<Concern>) -> Result<ReviewItem> {
        let in_context = |citation: Citation| match citation.id.noun() {
            Noun::Turn => self.in_context(citation, 1).ok(),
            _ => self.item(citation).ok().map(|item| vec![item]),
        };
        let changes = |relation| matches!(relation, Relation::Supersedes | Relation::Challenges);
        let changed = entry.note.relations.iter().filter(|link| because.is_none() && changes(link.relation));
        let targets = entry.note.motion.iter().flat_map(|motion| motion.targets()).map(Citation::from);
        let source = because.iter().map(|concern| concern.source).filter(|source| *source != entry.citation());
        let about: Vec<Item> =
            changed.map(|link| link.to).chain(targets).chain(source).filter_map(|at| self.item(at).ok()).collect();
        let successors: Vec<Item> = about.iter().filter_map(|item| self.item(item.successor?).ok()).collect();
        Ok(ReviewItem {
            item: self.note_item(entry)?,
            context: entry.cites().filter_map(in_context).collect(),
            about: [about, successors].concat(),
            because,
        })
    }

    /// Notes which revisions of proposals the person has seen. Should that fail, they are asked to look again.
    pub(crate) fn mark_shown<'i>(&self, items: impl IntoIterator<Item = &'i Item>) {
        let is_revised = |item: &&Item| {
            let entry = self.entry(item.id).ok().flatten().filter(|entry| entry.decided == Standing::Proposed);
            entry.is_some_and(Entry::is_revised) && !self.was_shown(item.citation).unwrap_or(false)
        };
        let proposals = items.into_iter().filter(|item| item.standing == Standing::Proposed && self.caller.is_person());
        for item in proposals.filter(is_revised) {
            self.files().append(SHOWN, format!("{}\n", item.citation.whole()).as_bytes()).ok();
        }
    }

    pub(super) fn was_shown(&self, citation: Citation) -> Result<bool> {
        let (shown, wanted) = (self.files().read(SHOWN)?.unwrap_or_default(), citation.whole().to_string());
        Ok(shown.split(|byte| *byte == b'\n').any(|line| line == wanted.as_bytes()))
    }
}
