//! The brief for a purpose: what bears on it, weighed by what is at stake rather than by how recent it is.

use std::collections::{HashMap, HashSet};

use super::brief::{Ask, Brief, Work};
use super::excerpt::Focus;
use super::journal::Occasion;
use super::lines::{Resolution, quoted};
use super::sheet::{Left, Offer, Section, Sheet};
use super::triggers::Trigger;
use super::wording::Wording;
use crate::knowledge::entry::Entry;
use crate::vault::view::View;
use crate::{Attention, Caller, Error, Flag, Id, Item, ItemType, Kind, Query, Relation, Result, Standing, shorten};

const MOST_EVIDENCE: usize = 120;
const MOST_NOTES: usize = 40;
/// The least match that bears on a purpose, as a share of the best.
const FLOOR: f32 = 0.25;
const NOTE_FLOOR: f32 = 0.35;
/// The same when something better than evidence is at hand: the object of the work, or an accepted answer.
const NARROW_FLOOR: f32 = 0.6;
/// How many of the best notes, and of the best evidence, are given at full depth. As many again are one step coarser.
const LEADING_NOTES: usize = 5;
const LEADING_EVIDENCE: usize = 2;

struct Candidate {
    item: Item,
    /// How well it matches the purpose; 1 for the best.
    bearing: f32,
    /// It is here for its tie to something else, whatever its words.
    tied: bool,
    why: String,
}

impl Caller {
    pub fn context(&self, ask: &Ask) -> Result<Brief> {
        if ask.purpose.trim().is_empty() && ask.about.is_none() {
            return Err(Error::Invalid(
                "a brief needs a purpose. Say what the work is, or run `kept resume`.".to_owned(),
            ));
        }
        let brief = self.read(&ask.scope(), |view| view.context(ask))?;
        Ok(self.logged(brief, ask, Occasion::Context))
    }
}

impl View<'_> {
    fn context(&self, ask: &Ask) -> Result<Brief> {
        let budget = ask.budget()?;
        let object = ask.about.as_ref().map(|reference| self.item(self.resolve(reference)?)).transpose()?;
        let mut candidates = self.candidates(ask, object.as_ref())?;
        let purpose = Some(quoted(&shorten(&ask.purpose, (budget / 10).min(60))))
            .filter(|_| budget >= 100 && !ask.purpose.is_empty());
        let mut sheet =
            Sheet::new(self, &purpose.map_or("Brief".to_owned(), |purpose| format!("Brief for {purpose}")), budget);
        sheet.focus = Focus::new(&ask.purpose, candidates.iter().map(|candidate| candidate.item.text.as_str()));
        let mut judge = Judge::new(self, ask, &candidates, object.is_some())?;
        if let Some(object) = object {
            let resolution = depth(ask.work).max(Resolution::Structure);
            let offer = Offer::new(Section::by_standing(object.standing), resolution, "it is the object of the work");
            sheet.offer(object, offer)?;
        }
        candidates.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        for candidate in candidates {
            match judge.objection(&candidate, &sheet)? {
                Some(left) => sheet.leave(&candidate.item, left),
                None => judge.offer(candidate, &mut sheet)?,
            }
        }
        if sheet.items().next().is_none() {
            self.notice("Nothing that bears on this was taken. Try other words, or a larger budget.");
        }
        sheet.finish(ask.explain)
    }

    fn candidates(&self, ask: &Ask, object: Option<&Item>) -> Result<Vec<Candidate>> {
        let words = match object {
            Some(object) if object.note.is_some() || ask.purpose.trim().is_empty() => {
                format!("{} {}", ask.purpose, shorten(&object.text, 300))
            }
            _ => ask.purpose.clone(),
        };
        let mut candidates = self.matches(&words)?;
        let said = Wording::with_parts(&ask.purpose);
        for trigger in self.entries()?.filter_map(|entry| Trigger::of(self, entry)) {
            if !trigger.has_expired() && trigger.comes_up_in(&said) {
                self.tie(&mut candidates, trigger.entry.id(), 1.0, "the purpose brings up its condition".to_owned())?;
            }
        }
        let is_leading = |candidate: &&Candidate| candidate.item.note.is_some() && candidate.bearing >= NARROW_FLOOR;
        let leading =
            candidates.iter().filter(is_leading).take(LEADING_NOTES).map(|found| (found.item.id, 0.7 * found.bearing));
        for (id, bearing) in object.map(|object| (object.id, 1.0)).into_iter().chain(leading).collect::<Vec<_>>() {
            let is_object = object.is_some_and(|object| object.id == id);
            for (other, why) in self.ties(id, is_object || ask.work == Work::Correct)? {
                self.tie(&mut candidates, other, bearing, why)?;
            }
        }
        let is_part =
            |item: &Item| object.is_some_and(|object| item.id == object.id || item.conversation == Some(object.id));
        for part in candidates.iter_mut().filter(|candidate| is_part(&candidate.item)) {
            (part.bearing, part.tied, part.why) =
                (part.bearing + 1.0, true, "it is part of the object, and matches".to_owned());
        }
        Ok(candidates)
    }

    /// Notes are looked for apart, so that a long history cannot crowd them out.
    fn matches(&self, words: &str) -> Result<Vec<Candidate>> {
        let query = |types| Query { types, per_conversation: Some(0), ..Query::new(words, self.filter.clone()) };
        let mut hits = self.hits(&query(Vec::new()), MOST_EVIDENCE, true)?;
        if hits.len() >= MOST_EVIDENCE && self.entries()?.next().is_some() {
            let known: HashSet<Id> = hits.iter().map(|hit| hit.id).collect();
            let notes = self.hits(&query(vec![ItemType::Note]), MOST_NOTES, true)?;
            hits.extend(notes.into_iter().filter(|note| !known.contains(&note.id)));
        }
        let best = hits.iter().filter_map(|hit| hit.score).fold(f32::MIN_POSITIVE, f32::max);
        let candidate = |item: Item| {
            let bearing = item.score.unwrap_or(best) / best;
            Candidate {
                item,
                bearing,
                tied: false,
                why: format!("it matches {:.0}% as well as the best", 100.0 * bearing),
            }
        };
        Ok(hits.into_iter().filter(|hit| hit.item_type != ItemType::Page).map(candidate).collect())
    }

    /// The notes that `id` stands on, the commitments that stand on it, and if `all`, any other that is linked to it.
    fn ties(&self, id: Id, all: bool) -> Result<Vec<(Id, String)>> {
        let mut ties: Vec<_> = match self.entry(id)? {
            Some(entry) => self.successors(entry)?.iter().map(|new| (new.id(), format!("it replaces {id}"))).collect(),
            None => Vec::new(),
        };
        for edge in self.edges(id)?.into_iter().filter(|edge| edge.relation != Relation::Supersedes) {
            let Some(other) = self.entry(edge.other_end(id).id())?.filter(|other| self.selects_note(other)) else {
                continue;
            };
            let is_ground = edge.dependency().is_some_and(|(dependant, _)| dependant.id() == id);
            if all || is_ground || other.note.kind.can_close() && other.closed.is_none() {
                ties.push((other.id(), format!("{} {} {}", edge.from.id(), edge.relation, edge.to.id())));
            }
        }
        ties.truncate(MOST_NOTES);
        Ok(ties)
    }

    fn tie(&self, candidates: &mut Vec<Candidate>, note: Id, bearing: f32, why: String) -> Result<()> {
        match candidates.iter_mut().find(|known| known.item.id == note) {
            Some(known) if known.bearing > bearing => known.tied = true,
            Some(known) => (known.bearing, known.tied, known.why) = (bearing, true, why),
            None => {
                let item = self.unless_damaged(self.item(note.into()))?;
                candidates.extend(item.map(|item| Candidate { item, bearing, tied: true, why }));
            }
        }
        Ok(())
    }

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

/// Commitment, contradiction and risk raise a candidate. Its age does nothing.
fn worth(Candidate { item, bearing, .. }: &Candidate) -> f32 {
    let Some(note) = &item.note else { return *bearing };
    let is_commitment = note.closed.is_none() && !matches!(note.kind, Kind::Fact | Kind::Companion | Kind::Return);
    let factors = [(item.standing == Standing::Accepted, 2.0), (is_commitment, 1.3), (!item.concerns.is_empty(), 1.3)];
    factors.iter().filter(|(applies, _)| *applies).fold(*bearing, |worth, (_, factor)| worth * factor)
}

fn depth(work: Work) -> Resolution {
    match work {
        Work::Orient => Resolution::Synopsis,
        Work::Plan => Resolution::Structure,
        Work::Edit => Resolution::Passage,
        Work::Audit | Work::Correct => Resolution::Lineage,
    }
}

/// Decides, candidate by candidate, whether it enters and at what resolution.
struct Judge<'a> {
    view: &'a View<'a>,
    purpose: Wording,
    depth: Resolution,
    /// For notes, and for evidence.
    floors: [f32; 2],
    taken: [usize; 2],
    former: Vec<Former>,
    /// The conversations quoted so far, each with its place among them.
    conversations: HashMap<Id, usize>,
    texts: HashSet<String>,
}

impl<'a> Judge<'a> {
    fn new(view: &'a View<'a>, ask: &Ask, candidates: &[Candidate], has_object: bool) -> Result<Self> {
        let accepted = || candidates.iter().filter(|found| found.item.standing == Standing::Accepted);
        let leading = || accepted().filter(|found| found.bearing >= NARROW_FLOOR);
        let floors = match (leading().any(|found| is_disputed(&found.item)), has_object) {
            (true, _) => [NOTE_FLOOR, FLOOR],
            (false, true) => [NARROW_FLOOR; 2],
            (false, false) => [NOTE_FLOOR, if leading().next().is_some() { NARROW_FLOOR } else { FLOOR }],
        };
        let notes = accepted().filter_map(|found| view.entry(found.item.id).ok().flatten());
        Ok(Self {
            view,
            purpose: Wording::with_parts(&ask.purpose),
            depth: depth(ask.work),
            floors,
            taken: [0; 2],
            former: Former::of(view, notes)?,
            conversations: HashMap::new(),
            texts: HashSet::new(),
        })
    }

    fn objection(&self, candidate: &Candidate, sheet: &Sheet<'_>) -> Result<Option<Left>> {
        let is_weak = !candidate.tied && candidate.bearing < self.floors[usize::from(candidate.item.note.is_none())];
        let objection = match self.view.entry(candidate.item.id)? {
            Some(entry) => self.against_note(entry, candidate.tied),
            None => self.against_evidence(&candidate.item, sheet)?,
        };
        Ok(objection.or(is_weak.then_some(Left::Weak)))
    }

    fn against_note(&self, entry: &Entry, tied: bool) -> Option<Left> {
        let rests = entry.attention() != Attention::Active || entry.note.kind == Kind::Practice;
        if !self.view.selects_note(entry) {
            Some(Left::Replaced)
        } else if entry.accepted.is_none() && entry.note.governs() {
            Some(Left::Unreviewed)
        } else if entry.attention() == Attention::Archived || rests && !self.purpose.calls_for(&entry.note) {
            Some(Left::NotCalledFor)
        } else {
            (entry.note.kind == Kind::Intent && !tied && !self.purpose.calls_for(&entry.note)).then_some(Left::Waiting)
        }
    }

    fn against_evidence(&self, item: &Item, sheet: &Sheet<'_>) -> Result<Option<Left>> {
        let quotes_it = |note: &Item| {
            let cites = note.note.iter().flat_map(|note| &note.cites);
            cites
                .filter(|cite| cite.citation.id() == item.id)
                .any(|_| Wording::of(&note.text).covers(&Wording::of(&item.text)))
        };
        if self.texts.contains(&item.text) || sheet.items().any(quotes_it) {
            return Ok(Some(Left::Repeated));
        }
        let is_echo = || self.former.iter().any(|former| former.is_echoed_by(item));
        Ok(self.view.discredited(item)?.or_else(|| is_echo().then_some(Left::Replaced)))
    }

    fn offer(&mut self, Candidate { item, why, .. }: Candidate, sheet: &mut Sheet<'_>) -> Result<()> {
        let class = usize::from(item.note.is_none());
        let resolution = match self.taken[class] / [LEADING_NOTES, LEADING_EVIDENCE][class] {
            // A dispute is settled by the words behind it.
            0 if is_disputed(&item) => self.depth.max(Resolution::Passage),
            0 => self.depth,
            1 => self.depth.coarser().unwrap_or(self.depth),
            _ => Resolution::Gist,
        };
        let mut offer = Offer::new(Section::by_standing(item.standing), resolution, why);
        if item.note.is_none() {
            offer.order = self.place_in_brief(&item)?;
            self.texts.insert(item.text.clone());
        }
        self.taken[class] += usize::from(sheet.offer(item, offer)?);
        Ok(())
    }

    /// Evidence is read source by source, the best source first, and each in its own order.
    fn place_in_brief(&mut self, item: &Item) -> Result<(usize, usize)> {
        let next = self.conversations.len();
        let source = *self.conversations.entry(item.conversation.unwrap_or(item.id)).or_insert(next);
        Ok(match item.item_type {
            ItemType::Turn => self.view.turn(item.citation).map(|at| (source, at.placed.turns_before + at.line))?,
            _ => (source, item.citation.range().map_or(0, |range| range.start)),
        })
    }
}

fn is_disputed(item: &Item) -> bool {
    item.flags.iter().any(|flag| matches!(flag, Flag::Contested | Flag::Challenged))
}

/// A claim that has been replaced. Turns that no note cites may still repeat it.
pub(super) struct Former {
    claim: Wording,
    /// The words that its successor dropped, and those that it brought.
    dropped: Wording,
    brought: Wording,
    until: jiff::Timestamp,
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
        // A long turn has most words of any short claim, and says much else.
        let is_candidate =
            item.item_type == ItemType::Turn && item.text.len() < 600 && item.at.is_some_and(|at| at <= self.until);
        is_candidate && {
            let said = Wording::of(&item.text);
            said.covers(&self.claim) && said.covers(&self.dropped) && !said.covers(&self.brought)
        }
    }
}
