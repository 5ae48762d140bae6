//! Which of the candidates for a purpose enter its brief, and at what resolution.

use std::collections::{HashMap, HashSet};

use super::brief::{Ask, Work};
use super::builder::BriefBuilder;
use super::former::FormerClaims;
use super::lines::Resolution;
use super::offer::{Left, Offer, Section};
use super::triggers::Trigger;
use crate::domain::kind::Enters;
use crate::domain::state::NoteState;
use crate::domain::wording::Wording;
use crate::text::gist;
use crate::vault::snapshot::Snapshot;
use crate::{Attention, Flag, Id, Item, ItemType, Kind, Origin, Result, Standing};

/// The least match that bears on a purpose, as a share of the best.
const FLOOR: f32 = 0.25;
const NOTE_FLOOR: f32 = 0.35;
/// The same when something better than evidence is at hand: the object of the work, or an accepted answer.
pub(super) const NARROW_FLOOR: f32 = 0.6;
/// How many of the best notes, and of the best evidence, are given at full depth. As many again are one step coarser.
pub(super) const LEADING_NOTES: usize = 5;
const LEADING_EVIDENCE: usize = 2;

pub(super) struct Candidate {
    pub item: Item,
    /// How well it matches the purpose; 1 for the best.
    pub bearing: f32,
    /// It is here for its tie to something else, whatever its words.
    pub tied: bool,
    pub why: String,
}

pub(super) fn depth(work: Work) -> Resolution {
    match work {
        Work::Orient => Resolution::Synopsis,
        Work::Plan => Resolution::Structure,
        Work::Edit => Resolution::Passage,
        Work::Audit | Work::Correct => Resolution::Lineage,
    }
}

pub(super) struct Judge<'a> {
    snapshot: &'a Snapshot<'a>,
    purpose: Wording,
    depth: Resolution,
    /// For notes, and for evidence.
    floors: [f32; 2],
    taken: [usize; 2],
    former: FormerClaims<'a>,
    /// The conversations quoted so far, each with its place among them.
    conversations: HashMap<Id, usize>,
    texts: HashSet<String>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot<'a>,
        ask: &Ask,
        candidates: &[Candidate],
        has_object: bool,
    ) -> Result<Self> {
        let accepted = || candidates.iter().filter(|found| found.item.standing == Standing::Accepted);
        let leading = || accepted().filter(|it| it.bearing >= NARROW_FLOOR && !is_put_away(snapshot, &it.item));
        let floors = match (leading().any(|found| is_disputed(&found.item)), has_object) {
            (true, _) => [NOTE_FLOOR, FLOOR],
            (false, true) => [NARROW_FLOOR; 2],
            (false, false) => [NOTE_FLOOR, if leading().next().is_some() { NARROW_FLOOR } else { FLOOR }],
        };
        Ok(Self {
            snapshot,
            purpose: Wording::with_parts(&snapshot.glossary(None)?.widened(&ask.purpose)),
            depth: depth(ask.work),
            floors,
            taken: [0; 2],
            former: FormerClaims::new(snapshot),
            conversations: HashMap::new(),
            texts: HashSet::new(),
        })
    }

    pub(super) fn objection(&self, candidate: &Candidate, builder: &BriefBuilder<'_>) -> Result<Option<Left>> {
        let is_weak = !candidate.tied && candidate.bearing < self.floors[usize::from(candidate.item.note.is_none())];
        let objection = match self.snapshot.entry(candidate.item.id)? {
            Some(entry) => self.against_note(entry, candidate),
            None => self.against_evidence(&candidate.item, builder)?,
        };
        Ok(objection.or(is_weak.then_some(Left::Weak)))
    }

    fn against_note(&self, entry: &NoteState, &Candidate { tied, bearing, .. }: &Candidate) -> Option<Left> {
        let is_called_for = match entry.attended.map(|(attention, _)| attention) {
            Some(Attention::Archived) => false,
            // If its condition has not come it is only named, and even that takes room.
            Some(Attention::Dormant) => tied || bearing >= NARROW_FLOOR,
            Some(Attention::Released) => self.purpose.names_subject_of(&entry.note),
            _ => entry.note.kind.policy().enters != Enters::WhenCalledFor || self.purpose.calls_for(&entry.note),
        };
        if !self.snapshot.selects_note(entry) {
            Some(Left::Replaced)
        } else if entry.accepted.is_none() && entry.note.governs() {
            Some(Left::Unreviewed)
        } else if !is_called_for {
            Some(Left::NotCalledFor)
        } else {
            (entry.note.kind == Kind::Intent && !tied && !self.purpose.calls_for(&entry.note)).then_some(Left::Waiting)
        }
    }

    fn against_evidence(&self, item: &Item, builder: &BriefBuilder<'_>) -> Result<Option<Left>> {
        let quotes_it = |note: &Item| {
            let cites = note.note.iter().flat_map(|note| &note.cites);
            cites
                .filter(|cite| cite.citation.id() == item.id)
                .any(|_| Wording::of(&note.text).covers(&Wording::of(&item.text)))
        };
        if self.texts.contains(&item.text) || builder.items().any(quotes_it) {
            return Ok(Some(Left::Repeated));
        }
        // A program's output says little in a few lines, so it enters only as one of the best matches.
        let is_output = item.item_type == ItemType::Turn && (item.action || item.origin == Some(Origin::External));
        if says_nothing(item) || is_output && self.taken[1] >= 2 * LEADING_EVIDENCE && self.depth < Resolution::Passage
        {
            return Ok(Some(Left::Weak));
        }
        self.former.objection(item)
    }

    pub(super) fn offer(
        &mut self,
        Candidate { item, why, .. }: Candidate,
        builder: &mut BriefBuilder<'_>,
    ) -> Result<()> {
        let class = usize::from(item.note.is_none());
        let resolution = match self.taken[class] / [LEADING_NOTES, LEADING_EVIDENCE][class] {
            // A dispute is settled by the words behind it.
            0 if is_disputed(&item) => self.depth.max(Resolution::Passage),
            0 => self.depth,
            1 if item.note.is_none() && self.depth == Resolution::Synopsis => self.depth,
            1 => self.depth.coarser().unwrap_or(self.depth),
            _ => Resolution::Gist,
        };
        let mut offer = Offer::new(Section::by_standing(item.standing), resolution, why);
        if let Some(entry) = self.snapshot.entry(item.id)?.filter(|entry| entry.is_made_dormant()) {
            match Trigger::among(self.snapshot, &[entry])?
                .pop()
                .filter(|it| it.has_come() || it.comes_up_in(&self.purpose))
            {
                Some(trigger) => (offer.section, offer.remark) = (Section::Woken, Some(trigger.remark().to_owned())),
                None => (offer.section, offer.resolution) = (Section::Dormant, Resolution::Stub),
            }
        } else if item.note.is_none() {
            offer.order = self.place_in_brief(&item)?;
            self.texts.insert(item.text.clone());
        }
        self.taken[class] += usize::from(builder.offer(item, offer)?);
        Ok(())
    }

    /// Evidence is read source by source, the best source first, and each in its own order.
    fn place_in_brief(&mut self, item: &Item) -> Result<(usize, usize)> {
        let next = self.conversations.len();
        let source = *self.conversations.entry(item.conversation.unwrap_or(item.id)).or_insert(next);
        Ok(match item.item_type {
            ItemType::Turn => self.snapshot.turn(item.citation).map(|at| (source, at.placed.turns_before + at.line))?,
            _ => (source, item.citation.range().map_or(0, |range| range.start)),
        })
    }
}

/// An assistant's narration, or a bare "yes", which ranks well only by its neighbours.
fn says_nothing(item: &Item) -> bool {
    let is_narration = item.origin == Some(Origin::Agent) && !item.action && gist::is_narration(&item.text);
    item.item_type == ItemType::Turn && (is_narration || item.highlights.is_empty() && item.text.len() < 12)
}

pub(super) fn is_put_away(snapshot: &Snapshot<'_>, item: &Item) -> bool {
    let entry = item.note.as_ref().and_then(|_| snapshot.entry(item.id).ok().flatten());
    entry.is_some_and(|entry| entry.is_made_dormant() || entry.attention() == Attention::Archived)
}

fn is_disputed(item: &Item) -> bool {
    item.flags.iter().any(|flag| matches!(flag, Flag::Contested | Flag::Challenged))
}
