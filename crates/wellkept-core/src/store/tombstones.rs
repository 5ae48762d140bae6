//! What has been forgotten, and which bodies that leaves alive.

use std::collections::{HashMap, HashSet};

use super::body::{Seal, Shelf};
use super::ledger::Line;
use super::receipt::{Act, Ending, How, Step};
use crate::Id;
use crate::id::Noun;

#[derive(Default)]
pub(crate) struct Tombstones {
    pub ids: HashSet<Id>,
    /// What each record has forgotten of its own. Others may write to a record, so that alone reaches no further.
    pub struck: HashMap<Shelf, HashSet<Id>>,
    /// What went because this machine let go of its whole space, which other machines are not told.
    pub with_space: HashSet<Id>,
    bodies: HashSet<Seal>,
    resealed: HashMap<Seal, Seal>,
}

impl Tombstones {
    pub(crate) fn of(lines: &[Line]) -> Self {
        let mut tombstones = Self::default();
        let holders = holders(lines);
        for (shelf, act) in acts(lines) {
            match (shelf, act) {
                (Shelf::Private, Act::Forget { ids, bodies, resealed }) => {
                    tombstones.ids.extend(ids);
                    if ids.iter().any(|id| id.noun() == Noun::Space) {
                        tombstones.with_space.extend(ids);
                    }
                    tombstones.bodies.extend(bodies);
                    tombstones.resealed.extend(resealed.iter().copied());
                }
                (_, Act::Forget { ids, bodies, .. }) => {
                    tombstones.bodies.extend(bodies.iter().filter(|seal| is_only_on(shelf, **seal, lines)));
                    let held = ids.iter().filter(|id| holders.get(id).is_some_and(|all| all.contains_key(shelf)));
                    tombstones.struck.entry(shelf.clone()).or_default().extend(held);
                }
                _ => {}
            }
        }
        // A thing is gone altogether once every record that had it has forgotten it or let it go.
        for id in tombstones.struck.values().flatten() {
            let is_struck = |shelf: &Shelf| tombstones.struck.get(shelf).is_some_and(|ids| ids.contains(id));
            if holders[id].iter().all(|(shelf, has_let_go)| *has_let_go || is_struck(shelf)) {
                tombstones.ids.insert(*id);
            }
        }
        tombstones
    }

    pub(crate) fn covers(&self, shelf: &Shelf, act: &Act) -> bool {
        let is_struck = |id| self.struck.get(shelf).is_some_and(|ids| ids.contains(&id));
        act.subject().is_some_and(|id| self.ids.contains(&id) || is_struck(id))
    }

    /// What a record has forgotten, but lives on in another space.
    pub(crate) fn living_elsewhere(&self) -> impl Iterator<Item = (Shelf, Id)> {
        let struck = self.struck.iter().flat_map(|(shelf, ids)| ids.iter().map(|id| (shelf.clone(), *id)));
        struck.filter(|(_, id)| !self.ids.contains(id))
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
                let survivor = self.survivor(seal).filter(|_| !self.covers(shelf, act));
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

/// A record can give up a body only if no other shelf has need of it.
fn is_only_on(shelf: &Shelf, seal: Seal, lines: &[Line]) -> bool {
    acts(lines).all(|(other, act)| other == shelf || act.bodies().into_iter().all(|named| named != seal))
}

/// The records that each note or document has been in, and whether its last move there was away.
fn holders(lines: &[Line]) -> HashMap<Id, HashMap<&Shelf, bool>> {
    let mut lines: Vec<_> = lines.iter().filter(|line| line.shelf != Shelf::Private).collect();
    lines.sort_by_key(|line| (line.receipt.counter, line.id));
    let mut holders = HashMap::<Id, HashMap<&Shelf, bool>>::new();
    for (shelf, act) in lines.into_iter().flat_map(|line| acts(std::slice::from_ref(line))) {
        let Some(id) = act.subject().filter(|id| matches!(id.noun(), Noun::Note | Noun::Document)) else { continue };
        let has_let_go = holders.entry(id).or_default().entry(shelf).or_default();
        match act {
            Act::Note { step: Step::Revoke { how: Ending::Moved, .. }, .. } => *has_let_go = true,
            Act::Note { step: Step::Accept { how: How::Moved, .. }, .. } => *has_let_go = false,
            _ => {}
        }
    }
    holders
}

pub(crate) fn acts(lines: &[Line]) -> impl Iterator<Item = (&Shelf, &Act)> {
    lines.iter().flat_map(|line| line.receipt.acts.iter().map(|act| (&line.shelf, act)))
}
