//! Evidence that would mislead: it says what no longer holds, or gives an instruction that nobody approved.

use std::collections::HashSet;

use jiff::Timestamp;

use super::offer::Left;
use super::wording::Wording;
use crate::knowledge::entry::Entry;
use crate::vault::view::View;
use crate::{Flag, Item, ItemType, Relation, Result, Standing};

/// A longer turn has most words of any short claim, and says much else.
const LONGEST_ECHO: usize = 600;

impl View<'_> {
    /// Whether evidence is the source of a note that fell, or of an instruction that nobody has approved.
    pub(super) fn discredited(&self, evidence: &Item) -> Result<Option<Left>> {
        if evidence.flags.contains(&Flag::Outdated) {
            return Ok(Some(Left::Replaced));
        }
        let mut objection = None;
        for edge in self.stated_edges(evidence.id)?.filter(|edge| edge.quoted && evidence.item_type == ItemType::Turn) {
            let Some(entry) = self.entry(edge.stated_by)? else { continue };
            match entry.standing(self.now) {
                _ if self.filter.as_of.is_some_and(|time| entry.held_at(time)) => return Ok(None),
                Standing::Accepted => return Ok(None),
                Standing::Revoked => objection = Some(Left::Replaced),
                Standing::Proposed | Standing::Rejected if entry.note.governs() => objection = Some(Left::Unreviewed),
                _ => {}
            }
        }
        Ok(objection)
    }
}

/// A claim that has been replaced. Turns that no note cites may still repeat it.
pub(super) struct Former {
    claim: Wording,
    /// The words that its successor dropped, and those that it brought.
    dropped: Wording,
    brought: Wording,
    until: Timestamp,
}

impl Former {
    /// All that these notes replaced, however long ago.
    pub(super) fn of<'e>(view: &'e View<'_>, notes: impl Iterator<Item = &'e Entry>) -> Result<Vec<Self>> {
        let (mut former, mut seen) = (Vec::new(), HashSet::new());
        let mut unvisited: Vec<&Entry> = notes.collect();
        while let Some(new) = unvisited.pop() {
            for edge in view.edges(new.id())?.into_iter().filter(|edge| edge.relation == Relation::Supersedes) {
                let is_former = |old: &&Entry| old.successors.contains(&new.id()) && !view.selects_note(old);
                if let Some(old) = view.entry(edge.to.id())?.filter(is_former).filter(|old| seen.insert(old.id())) {
                    let (claim, now) = (Wording::of(&old.note.text), Wording::of(&new.note.text));
                    let (dropped, brought) = (claim.without(&now), now.without(&claim));
                    former.push(Self { claim, dropped, brought, until: new.first().at });
                    unvisited.push(old);
                }
            }
        }
        Ok(former)
    }

    pub(super) fn is_echoed_by(&self, item: &Item) -> bool {
        let is_candidate = item.item_type == ItemType::Turn
            && item.text.len() < LONGEST_ECHO
            && item.at.is_some_and(|at| at <= self.until);
        is_candidate && {
            let said = Wording::of(&item.text);
            said.covers(&self.claim) && said.covers(&self.dropped) && !said.covers(&self.brought)
        }
    }
}
