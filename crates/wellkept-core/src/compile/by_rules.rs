//! A pass with the built-in extractor.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use jiff::Timestamp;

use super::claim::Likeness;
use super::extractor::{as_note, retracts, settlements, statements};
use super::known::{Held, Known};
use super::passes::{Outcome, Run};
use super::propose::{Candidate, Made, Proposer};
use super::unread::{Said, reading};
use crate::language::terms::Analyser;
use crate::store::body::{Seal, Shelf};
use crate::vault::view::View;
use crate::{Filter, Id, Kind, Result};

struct Find {
    candidate: Candidate,
    segment: Seal,
    /// Without one, it only says that something is finished.
    score: Option<i32>,
}

/// Proposes the best of all that is unread, as far as the queue has room. A segment with anything left stays unread.
pub(super) fn compile(run: &Run, since: Option<Timestamp>, made: &mut Made) -> Result<Outcome> {
    let space = run.space.id;
    let Some((mut segments, mut finds)) = run.kept.read(&Filter::default(), |view| survey(view, space, since))? else {
        return Ok(Outcome::QueueFull);
    };
    if segments.is_empty() {
        return Ok(Outcome::Done);
    }
    let claims = finds.iter_mut().filter(|find| find.score.is_some()).map(|find| &mut find.candidate);
    super::paraphrase::recognise(run, claims)?;
    let mut left = HashSet::new();
    *made = run.kept.write(
        |view, batch| {
            let (room, mut proposer) = (view.room_in_queue(space)?, Proposer::new(view, batch, space)?);
            for Find { candidate, segment, score } in &finds {
                match score {
                    _ if proposer.made.proposals.len() >= room => _ = left.insert(*segment),
                    Some(_) => proposer.consider(candidate)?,
                    None => proposer.settle(candidate)?,
                }
            }
            segments.retain(|segment| !left.contains(segment));
            reading(segments, None, false).into_iter().for_each(|act| proposer.batch.act(&Shelf::Private, act));
            Ok(proposer.made)
        },
        |_, made| Ok(made),
    )?;

    Ok(if left.is_empty() { Outcome::Done } else { Outcome::QueueFull })
}

/// The sound unread segments, and what is in them, the best and then the latest first. `None` if there is no room.
fn survey(view: &View<'_>, space: Id, since: Option<Timestamp>) -> Result<Option<(Vec<Seal>, Vec<Find>)>> {
    let unread = view.unread(space, false, since)?;
    if !unread.is_empty() && view.room_in_queue(space)? == 0 {
        return Ok(None);
    }
    let (mut segments, mut finds, mut analyser) = (Vec::new(), Vec::new(), Analyser::default());
    for unread in unread {
        for (placed, through) in unread.segments.iter().rev() {
            let Some(speech) = view.speech(placed, *through)? else { continue };
            segments.push(placed.seal);
            for said in speech.iter().rev().filter(|said| said.by_person) {
                let find = |range, kind, score| Find::new(said, range, kind, unread.conversation.project, score);
                let stated = statements(&said.text, &mut analyser).into_iter().rev();
                finds.extend(stated.map(|found| find(found.range, found.kind, Some(found.score))));
                finds.extend(settlements(&said.text).into_iter().map(|range| find(range, Kind::Fact, None)));
            }
        }
    }
    drop_retracted(&mut finds);
    // Closing a thread shortens every later brief, so it comes before anything that adds to them.
    finds.sort_by_key(|find| find.score.map(Reverse));
    Ok(Some((segments, finds)))
}

/// Where the person changed their mind, keeps only where they ended up. `finds` has the latest first.
fn drop_retracted(finds: &mut Vec<Find>) {
    let (mut later, mut retractions) = (Known::default(), HashSet::new());
    finds.retain(|Find { candidate, score, .. }| {
        if score.is_none() {
            return true;
        }
        let claim = later.claim(&candidate.text);
        let overrules = |(likeness, held): &(Likeness, &Held)| match likeness {
            Likeness::Opposed => true,
            Likeness::Varied | Likeness::Alike => retractions.contains(&held.cites[0]),
            _ => false,
        };
        let stands = !later.like(&claim, candidate.project).iter().any(overrules);
        retractions.extend(retracts(&candidate.text).then_some(candidate.quote));
        later.add(candidate.held_as(candidate.quote.id, claim));
        stands
    });
}

impl Find {
    fn new(said: &Said, range: Range<usize>, kind: Kind, project: Option<Id>, score: Option<i32>) -> Self {
        let candidate = Candidate {
            text: as_note(&said.text[range.clone()]),
            kind,
            basis: None,
            rationale: None,
            subjects: Vec::new(),
            quote: said.turn.narrowed(range),
            by_person: true,
            project,
            bearing: None,
        };
        Self { candidate, segment: said.segment, score }
    }
}
