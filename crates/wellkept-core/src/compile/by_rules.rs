//! A pass of the compiler with the built-in extractor, which needs no model.
//!
//! It reads all that is unread before proposing, so that only the person's last word on a matter is proposed.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::Timestamp;

use super::candidate::{Candidate, Results};
use super::extractor::change::retracts;
use super::extractor::{as_note, settlements, statements};
use super::known::{KnownNote, KnownNotes};
use super::propose::{place_all, room_for_pass};
use super::unread::{self, Reader, SpokenTurn, mark_read};
use crate::domain::claim::Likeness;
use crate::job_log::{Outcome, Run};
use crate::store::body::Seal;
use crate::text::terms::Analyser;
use crate::vault::snapshot::Snapshot;
use crate::{Citation, Filter, Id, Kind, Result};

/// A candidate, with where it was found.
struct Finding {
    candidate: Candidate,
    segment: Seal,
}

/// Proposes from all that is unread, as far as the queue has room. A segment with anything left stays unread.
pub(super) fn compile(run: &Run, since: Option<Timestamp>, results: &mut Results) -> Result<Outcome> {
    let Some((segments, mut findings)) =
        run.caller.read(&Filter::default(), |snapshot| find_statements(snapshot, run, since))?
    else {
        return Ok(Outcome::QueueFull);
    };
    if segments.is_empty() {
        return Ok(Outcome::Done);
    }
    let claims =
        findings.iter_mut().filter(|finding| !finding.candidate.only_settles).map(|finding| &mut finding.candidate);
    super::paraphrase::recognise(run, claims)?;
    let segment_of: HashMap<Citation, Seal> =
        findings.iter().map(|finding| (finding.candidate.quote, finding.segment)).collect();
    let had_room =
        place_all(run, &Reader::Rules, findings.iter().map(|finding| &finding.candidate).collect(), results, |left| {
            let unfinished: HashSet<Seal> = left.iter().map(|candidate| segment_of[&candidate.quote]).collect();
            mark_read(
                segments.iter().copied().filter(|segment| !unfinished.contains(segment)).collect(),
                None,
                &Reader::Rules,
            )
        })?;
    Ok(if had_room { Outcome::Done } else { Outcome::QueueFull })
}

/// The unread segments that are intact, and their findings: the latest first. `None` if the
/// queue has no room.
fn find_statements(
    snapshot: &Snapshot<'_>,
    run: &Run,
    since: Option<Timestamp>,
) -> Result<Option<(Vec<Seal>, Vec<Finding>)>> {
    let unread = unread::unread(snapshot, run.space.id, &Reader::Rules, since)?;
    if !unread.is_empty() && room_for_pass(snapshot, run, &Reader::Rules)? == 0 {
        return Ok(None);
    }
    let mut segments = Vec::new();
    let mut findings = Vec::new();
    let mut analyser = Analyser::default();
    for unread in unread {
        let mut next_turn = String::new();
        for (placed, through) in unread.segments.iter().rev() {
            let Some(speech) = unread::speech(snapshot, placed, *through)? else { continue };
            segments.push(placed.seal);
            for spoken in speech.iter().rev().filter(|spoken| spoken.by_person) {
                let finding = |range, kind| Finding::new(spoken, range, kind, unread.conversation.project);
                let stated = statements(&spoken.text, &next_turn, &mut analyser);
                next_turn.clone_from(&spoken.text);
                findings.extend(stated.into_iter().rev().map(|found| finding(found.range, Some(found.kind))));
                findings.extend(settlements(&spoken.text).into_iter().map(|range| finding(range, None)));
            }
        }
    }
    drop_retracted(&mut findings);
    // Closing a thread shortens every later brief, so it comes before anything that adds to them.
    findings.sort_by_key(|finding| !finding.candidate.only_settles);
    Ok(Some((segments, findings)))
}

/// Where the person changed their mind, keeps only their last word. `findings` has the latest first.
fn drop_retracted(findings: &mut Vec<Finding>) {
    let mut later = KnownNotes::default();
    let mut retractions = HashSet::new();
    findings.retain(|Finding { candidate, .. }| {
        if candidate.only_settles {
            return true;
        }
        let claim = later.claim(&candidate.text);
        let overrules = |(likeness, existing): &(Likeness, &KnownNote)| match likeness {
            Likeness::Opposed => true,
            Likeness::Rival | Likeness::Varied | Likeness::Alike => retractions.contains(&existing.cites[0]),
            _ => false,
        };
        let stands = !later.like(&claim, candidate.project).iter().any(overrules);
        retractions.extend(retracts(&candidate.text).then_some(candidate.quote));
        later.add(candidate.as_known_note(candidate.quote.id, claim));
        stands
    });
}

impl Finding {
    /// Without a kind, the sentence only says that something is finished.
    fn new(spoken: &SpokenTurn, range: Range<usize>, kind: Option<Kind>, project: Option<Id>) -> Self {
        let candidate = Candidate {
            text: as_note(&spoken.text[range.clone()]),
            kind: kind.unwrap_or_default(),
            basis: None,
            details: Default::default(),
            subjects: Vec::new(),
            quote: spoken.turn.narrowed(range),
            more_quotes: Vec::new(),
            by_person: true,
            project,
            effect: None,
            only_settles: kind.is_none(),
        };
        Self { candidate, segment: spoken.segment }
    }
}
