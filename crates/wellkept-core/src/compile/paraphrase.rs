//! Knows a rejected claim again when it shares no words with its first wording. It needs the sentence encoder.

use super::candidate::{Bearing, Candidate};
use super::claim::Claim;
use super::passes::Run;
use crate::language::terms::Analyser;
use crate::{Filter, Id, Result};

/// Sentence encoders put rewordings above this cosine, and sentences that only share a topic below it.
const SAME_MEANING: f32 = 0.75;
/// Bounds the time taken, for the rejections and for the candidates alike.
const MOST_COMPARED: usize = 100;

/// Marks the candidates that mean the same as a recent rejection as repeats of it.
pub(super) fn recognise<'c>(run: &Run, candidates: impl Iterator<Item = &'c mut Candidate>) -> Result<()> {
    let candidates: Vec<_> = candidates.filter(|candidate| candidate.bearing.is_none()).take(MOST_COMPARED).collect();
    let rejected = if candidates.is_empty() { Vec::new() } else { latest_rejections(run)? };
    let texts = rejected.iter().map(|(_, text)| text).chain(candidates.iter().map(|candidate| &candidate.text));
    let texts: Vec<&str> = texts.map(String::as_str).collect();
    let encoder = (!rejected.is_empty()).then(|| run.kept.vault.model().ok()).flatten().map(|model| model.encoder);
    let Some(vectors) = encoder.map(|encoder| encoder.embed(&texts)).transpose()? else { return Ok(()) };

    let (mut analyser, (old, new)) = (Analyser::default(), vectors.split_at(rejected.len()));
    for (candidate, vector) in candidates.into_iter().zip(new) {
        let claim = Claim::of(&candidate.text, &mut analyser);
        let is_near = |other: &[f32]| vector.iter().zip(other).map(|(a, b)| a * b).sum::<f32>() >= SAME_MEANING;
        let mut near = rejected.iter().zip(old).filter(|(_, other)| is_near(other)).map(|(rejection, _)| rejection);
        // An encoder hardly notices a "not" or another number, and either makes it a different claim.
        let same = near.find(|(_, text)| !claim.departs_from(&Claim::of(text, &mut analyser)));
        candidate.bearing = same.map(|(id, _)| (Bearing::Repeats, *id));
    }
    Ok(())
}

fn latest_rejections(run: &Run) -> Result<Vec<(Id, String)>> {
    run.kept.read(&Filter::default(), |view| {
        let rejected = view.rejections(run.space.id)?;
        Ok(rejected.iter().take(MOST_COMPARED).map(|entry| (entry.id(), entry.note.text.clone())).collect())
    })
}
