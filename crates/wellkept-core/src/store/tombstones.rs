//! What has been forgotten, and which bodies that leaves alive.

use std::collections::{HashMap, HashSet};

use super::body::{Seal, Shelf};
use super::ledger::Line;
use super::receipt::Act;
use crate::Id;
use crate::id::Noun;

#[derive(Default)]
pub(crate) struct Tombstones {
    pub ids: HashSet<Id>,
    bodies: HashSet<Seal>,
    resealed: HashMap<Seal, Seal>,
}

impl Tombstones {
    pub(crate) fn of(lines: &[Line]) -> Self {
        let mut tombstones = Self::default();
        let mut holders = HashMap::<Id, HashSet<&Shelf>>::new();
        for (shelf, act) in acts(lines).filter(|(shelf, _)| **shelf != Shelf::Private) {
            let subject = act.subject().filter(|id| matches!(id.noun(), Noun::Note | Noun::Document));
            subject.map(|id| holders.entry(id).or_default().insert(shelf));
        }
        for (shelf, act) in acts(lines) {
            match (shelf, act) {
                (Shelf::Private, Act::Forget { ids, bodies, resealed }) => {
                    tombstones.ids.extend(ids);
                    tombstones.bodies.extend(bodies);
                    tombstones.resealed.extend(resealed.iter().copied());
                }
                // Others may write to a record, so it can destroy only what it alone holds.
                (_, Act::Forget { ids, .. }) => {
                    let is_its_own = |id: &&Id| holders.get(id).is_some_and(|all| all.iter().all(|one| *one == shelf));
                    tombstones.ids.extend(ids.iter().filter(is_its_own));
                }
                _ => {}
            }
        }
        tombstones
    }

    pub(crate) fn covers(&self, act: &Act) -> bool {
        act.subject().is_some_and(|subject| self.ids.contains(&subject))
    }

    /// The body that now stands for `seal`, unless nothing of it is left.
    pub(crate) fn survivor(&self, seal: Seal) -> Option<Seal> {
        self.lineage(seal).last().filter(|last| !self.bodies.contains(last))
    }

    /// The files of the bodies that must be there, and of those that must not.
    pub(crate) fn sort_bodies(&self, lines: &[Line]) -> (HashMap<String, Seal>, HashSet<String>) {
        let (mut alive, mut dead) = (HashMap::new(), HashSet::new());
        for (shelf, act) in acts(lines) {
            for seal in act.bodies() {
                let survivor = self.survivor(seal).filter(|_| !self.covers(act));
                alive.extend(survivor.map(|seal| (shelf.file(seal), seal)));
                dead.extend(self.lineage(seal).filter(|seal| Some(*seal) != survivor).map(|seal| shelf.file(seal)));
            }
        }
        dead.retain(|file| !alive.contains_key(file));
        (alive, dead)
    }

    fn lineage(&self, seal: Seal) -> impl Iterator<Item = Seal> {
        std::iter::successors(Some(seal), |seal| self.resealed.get(seal).copied()).take(self.resealed.len() + 1)
    }
}

pub(crate) fn acts(lines: &[Line]) -> impl Iterator<Item = (&Shelf, &Act)> {
    lines.iter().flat_map(|line| line.receipt.acts.iter().map(|act| (&line.shelf, act)))
}
