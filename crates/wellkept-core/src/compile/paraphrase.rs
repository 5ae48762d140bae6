//! Recognises a claim that the person has rejected before in other words. Without the sentence encoder it does nothing.
//!
//! An encoder puts two claims on one topic as close as two wordings of one claim. What tells them apart is whether the
//! words in which they differ are close too. A match only flags the proposal, and never drops it.

use super::candidate::{Candidate, Effect};
use super::known;
use crate::domain::claim::Claim;
use crate::job_log::Run;
use crate::text::terms::Analyser;
use crate::{Filter, Id, Result};

/// The least cosine between two claims. Both thresholds were chosen with the English model.
const SAME_TOPIC: f32 = 0.45;
/// The least cosine between the words in which they differ.
const SAME_POINT: f32 = 0.4;
/// The most rejections, and the most candidates, that are compared. It bounds the time taken.
const MAX_COMPARED: usize = 100;

/// Marks each candidate that seems to mean the same as a recent rejection as repeating it.
pub(super) fn recognise<'c>(run: &Run, candidates: impl Iterator<Item = &'c mut Candidate>) -> Result<()> {
    let candidates: Vec<_> = candidates.filter(|candidate| candidate.effect.is_none()).take(MAX_COMPARED).collect();
    let rejected = if candidates.is_empty() { Vec::new() } else { latest_rejections(run)? };
    if rejected.is_empty() {
        return Ok(());
    }
    let Ok(model) = run.caller.vault.model() else {
        tracing::debug!("there is no encoder, so paraphrases of rejected claims go unrecognised");
        return Ok(());
    };
    let texts = rejected.iter().map(|(_, text)| text).chain(candidates.iter().map(|candidate| &candidate.text));
    let vectors = model.encoder.embed(&texts.map(String::as_str).collect::<Vec<_>>())?;

    let mut analyser = Analyser::default();
    let (old, new) = vectors.split_at(rejected.len());
    for (candidate, vector) in candidates.into_iter().zip(new) {
        let near = rejected.iter().zip(old).filter(|(_, other)| cosine(vector, other) >= SAME_TOPIC);
        for ((id, text), _) in near {
            let Some([mine, theirs]) = differences(&candidate.text, text, &mut analyser) else { continue };
            if let [mine, theirs] = &model.encoder.embed(&[&mine, &theirs])?[..]
                && cosine(mine, theirs) >= SAME_POINT
            {
                candidate.effect = Some((Effect::Repeats, *id));
                break;
            }
        }
    }
    Ok(())
}

/// The words that each claim has and the other lacks, or `None` if either has none or the two plainly differ.
fn differences(new: &str, old: &str, analyser: &mut Analyser) -> Option<[String; 2]> {
    let new_claim = Claim::of(new, analyser);
    let old_claim = Claim::of(old, analyser);
    let mut words_not_in = |text: &str, other: &Claim| {
        let words = text.split_whitespace().map(|word| word.trim_matches(|letter: char| !letter.is_alphanumeric()));
        let is_own = |word: &&str| {
            let word = Claim::of(word, analyser);
            word.len() > 0 && word.shared(other) == 0
        };
        words.filter(is_own).collect::<Vec<_>>().join(" ")
    };
    // An encoder hardly notices a "not", or another number or name, and each makes it a different claim.
    if new_claim.departs_from(&old_claim) {
        return None;
    }
    Some([words_not_in(new, &old_claim), words_not_in(old, &new_claim)])
        .filter(|both| both.iter().all(|words| !words.is_empty()))
}

/// The vectors have length 1, so this is their dot product.
fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn latest_rejections(run: &Run) -> Result<Vec<(Id, String)>> {
    run.caller.read(&Filter::default(), |snapshot| {
        let rejected = known::rejections(snapshot, run.space.id)?;
        Ok(rejected.iter().take(MAX_COMPARED).map(|state| (state.id(), state.note.text.clone())).collect())
    })
}
