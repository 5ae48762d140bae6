//! The brief for a purpose: what bears on it, weighed by what is at stake rather than by how recent it is.

use std::collections::HashSet;

use super::brief::{Ask, Brief, Work};
use super::builder::BriefBuilder;
use super::focus::Focus;
use super::journal::Occasion;
use super::judge::{Candidate, Judge, LEADING_NOTES, NARROW_FLOOR, depth, is_put_away};
use super::lines::{Resolution, quoted};
use super::offer::{Offer, Section};
use super::triggers::Trigger;
use super::write_up::WriteUp;
use crate::domain::kind::Role;
use crate::domain::shortlist::Shortlist;
use crate::domain::wording::Wording;
use crate::search::query;
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Error, Flag, Id, Item, ItemType, Mistake, Query, Relation, Result, Standing, shorten};

const MOST_EVIDENCE: usize = 120;
const MOST_NOTES: usize = 40;
/// In a smaller budget, a write-up's own words would crowd out its notes.
const ROOM_FOR_WRITE_UP: usize = 600;

impl Caller {
    pub fn context(&self, ask: &Ask) -> Result<Brief> {
        if ask.purpose.trim().is_empty() && ask.about.is_none() {
            return Err(Error::Invalid(Mistake::NoPurpose));
        }
        let brief = self.read(&ask.scope(), |snapshot| context(snapshot, ask))?;
        Ok(self.logged(brief, ask, Occasion::Context))
    }
}

impl crate::Person {
    /// The brief that an agent at work in `ask`'s project would get. It is not logged as given.
    pub fn preview_context(&self, agent: Option<&str>, ask: &Ask) -> Result<Brief> {
        let named = |name: &String| self.read(&ask.scope(), |snapshot| snapshot.project_named(name));
        let project = ask.filter.project.as_ref().map(named).transpose()?;
        let agent = Caller { project, ..self.vault.agent(agent.unwrap_or_default(), None) };
        agent.context(&Ask { preview: true, ..ask.clone() })
    }
}

fn context(snapshot: &Snapshot<'_>, ask: &Ask) -> Result<Brief> {
    let budget = ask.budget()?;
    let object = ask.about.as_ref().map(|reference| snapshot.item(snapshot.resolve(reference)?)).transpose()?;
    let mut candidates = candidates(snapshot, ask, object.as_ref())?;
    let is_unknown = candidates.is_empty();
    let purpose = Some(quoted(&shorten(&ask.purpose, (budget / 10).min(60))))
        .filter(|_| budget >= 100 && !ask.purpose.is_empty());
    let mut builder = BriefBuilder::new(
        snapshot,
        &purpose.map_or("Brief".to_owned(), |purpose| format!("Brief for {purpose}")),
        budget,
    );
    builder.focus = Focus::new(&ask.purpose, candidates.iter().map(|candidate| candidate.item.text.as_str()));
    let mut judge = Judge::new(snapshot, ask, &candidates, object.is_some())?;
    if let Some(object) = object {
        let resolution = depth(ask.work).max(Resolution::Structure);
        let offer = Offer::new(Section::by_standing(object.standing), resolution, "it is the object of the work");
        builder.offer(object, offer)?;
    }
    candidates.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    // Deeper work needs the quotes behind each note.
    let mut notes = Vec::new();
    for candidate in candidates.iter().filter(|it| it.item.note.is_some() && ask.work <= Work::Plan) {
        notes.extend(judge.objection(candidate, &builder)?.is_none().then_some(candidate.item.id));
    }
    let write_up = WriteUp::of_hits(snapshot, &notes, &ask.purpose)?
        .filter(|_| ask.about.is_none() && budget >= ROOM_FOR_WRITE_UP);
    let mut unwritten = write_up.as_ref();
    for candidate in candidates {
        if write_up.as_ref().is_some_and(|write_up| write_up.stands_for(candidate.item.id)) {
            unwritten.take().map(|write_up| write_up.offer_to(&mut builder, depth(ask.work))).transpose()?;
            continue;
        }
        match judge.objection(&candidate, &builder)? {
            Some(left) => builder.leave(&candidate.item, left),
            None => judge.offer(candidate, &mut builder)?,
        }
    }
    if builder.items().next().is_none() {
        let too_little = "Nothing that bears on this was taken. Try other words, or a larger budget.";
        snapshot.notice(if is_unknown { query::NOTHING_BEARS } else { too_little });
    } else if builder.items().all(|item| item.flags.contains(&Flag::Weak)) {
        snapshot.notice(query::ALL_WEAK);
    }
    builder.finish(ask.explain)
}

fn candidates(snapshot: &Snapshot<'_>, ask: &Ask, object: Option<&Item>) -> Result<Vec<Candidate>> {
    let words = match object {
        Some(object) if object.note.is_some() || ask.purpose.trim().is_empty() => {
            format!("{} {}", ask.purpose, shorten(&object.text, 300))
        }
        _ => ask.purpose.clone(),
    };
    let mut candidates = matches(snapshot, &words)?;
    let said = Wording::with_parts(&snapshot.glossary(None)?.widened(&ask.purpose));
    for trigger in Trigger::among(snapshot, &snapshot.shortlisted(Shortlist::Conditional)?)? {
        if !trigger.has_expired() && trigger.comes_up_in(&said) {
            tie(snapshot, &mut candidates, trigger.entry.id(), 1.0, "the purpose brings up its condition".to_owned())?;
        }
    }
    let is_leading = |candidate: &&Candidate| candidate.item.note.is_some() && candidate.bearing >= NARROW_FLOOR;
    let leading =
        candidates.iter().filter(is_leading).take(LEADING_NOTES).map(|found| (found.item.id, 0.7 * found.bearing));
    for (id, bearing) in object.map(|object| (object.id, 1.0)).into_iter().chain(leading).collect::<Vec<_>>() {
        let is_object = object.is_some_and(|object| object.id == id);
        for (other, why) in ties(snapshot, id, is_object || ask.work == Work::Correct)? {
            tie(snapshot, &mut candidates, other, bearing, why)?;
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
fn matches(snapshot: &Snapshot<'_>, words: &str) -> Result<Vec<Candidate>> {
    let query = |types| Query { types, per_conversation: Some(0), ..Query::new(words, snapshot.filter.clone()) };
    let mut hits = query::hits(snapshot, &query(Vec::new()), MOST_EVIDENCE, true)?;
    if hits.len() >= MOST_EVIDENCE && !snapshot.searched_notes()?.is_empty() {
        let known: HashSet<Id> = hits.iter().map(|hit| hit.id).collect();
        let notes = query::hits(snapshot, &query(vec![ItemType::Note]), MOST_NOTES, true)?;
        hits.extend(notes.into_iter().filter(|note| !known.contains(&note.id)));
    }
    // What will not be given must not set the standard for the rest.
    let awake = hits.iter().filter(|hit| !is_put_away(snapshot, hit)).filter_map(|hit| hit.score);
    let best = awake.reduce(f32::max).or(hits.first().and_then(|hit| hit.score)).unwrap_or(1.0).max(f32::MIN_POSITIVE);
    let candidate = |item: Item| {
        let bearing = item.score.unwrap_or(best) / best;
        Candidate { item, bearing, tied: false, why: format!("it matches {:.0}% as well as the best", 100.0 * bearing) }
    };
    Ok(hits.into_iter().filter(|hit| hit.item_type != ItemType::Page).map(candidate).collect())
}

/// The notes that `id` stands on, the commitments that stand on it, and if `all`, any other that is linked to it.
fn ties(snapshot: &Snapshot<'_>, id: Id, all: bool) -> Result<Vec<(Id, String)>> {
    let mut ties: Vec<_> = match snapshot.entry(id)? {
        Some(entry) => snapshot.successors(entry)?.iter().map(|new| (new.id(), format!("it replaces {id}"))).collect(),
        None => Vec::new(),
    };
    for edge in snapshot.edges(id)?.into_iter().filter(|edge| edge.relation != Relation::Supersedes) {
        let Some(other) = snapshot.entry(edge.other_end(id).id())?.filter(|other| snapshot.selects_note(other)) else {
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

fn tie(snapshot: &Snapshot<'_>, candidates: &mut Vec<Candidate>, note: Id, bearing: f32, why: String) -> Result<()> {
    match candidates.iter_mut().find(|known| known.item.id == note) {
        Some(known) if known.bearing > bearing => known.tied = true,
        Some(known) => (known.bearing, known.tied, known.why) = (bearing, true, why),
        None => {
            let item = snapshot.unless_damaged(snapshot.item(note.into()))?;
            candidates.extend(item.map(|item| Candidate { item, bearing, tied: true, why }));
        }
    }
    Ok(())
}

/// Commitment, contradiction and risk raise a candidate. Its age does nothing.
fn worth(Candidate { item, bearing, .. }: &Candidate) -> f32 {
    let Some(note) = &item.note else { return *bearing };
    let is_commitment = note.closed.is_none() && note.kind.policy().role != Role::Knowledge;
    let factors = [(item.standing == Standing::Accepted, 2.0), (is_commitment, 1.3), (!item.concerns.is_empty(), 1.3)];
    factors.iter().filter(|(applies, _)| *applies).fold(*bearing, |worth, (_, factor)| worth * factor)
}
