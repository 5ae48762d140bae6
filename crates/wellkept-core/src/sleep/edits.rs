//! What the person wrote on a page becomes proposals, since a page is never a source.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::binding::Leaf;
use super::sheet::{PARTICULARS, unescaped};
use crate::id::fingerprint;
use crate::knowledge::entry::Entry;
use crate::knowledge::space::Space;
use crate::vault::change::Batch;
use crate::vault::pages::OnDisk;
use crate::vault::view::View;
use crate::{Attention, Basis, Draft, Id, Motion, PageKind, Relation, Result};

/// Whoever deletes more statements than this is clearing the page, not judging each.
const MOST_REMOVALS: usize = 10;

/// A note's citation, with any particulars before it.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"({}(\\.|[^*\\])*\*)? ?\[(?<id>n-[0-9a-z]{{12}})\](\([^)]*\))?", regex::escape(PARTICULARS));
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Tells lines apart by their words alone, so that an editor's tidying is not taken for an edit.
pub(super) fn line_key(line: &str) -> u64 {
    fingerprint(&unescaped(&CITATION.replace_all(unmarked(line), "")).split_whitespace().collect::<Vec<_>>())
}

fn unmarked(line: &str) -> &str {
    let line = line.trim();
    ["- ", "* ", "+ ", "> "].iter().find_map(|mark| line.strip_prefix(mark)).unwrap_or(line)
}

fn cited(line: &str) -> impl Iterator<Item = Id> {
    CITATION.captures_iter(line).filter_map(|found| found["id"].parse().ok())
}

/// Proposes what is new on the page, and notes in its leaf that this has been done. `ours` are the lines we wrote.
pub(super) fn take_in(
    view: &View<'_>,
    batch: &mut Batch,
    space: &Space,
    page: &OnDisk,
    ours: &HashSet<u64>,
    leaf: &mut Leaf,
) -> Result<Vec<Id>> {
    let (mut proposals, mut added) = (Vec::new(), Vec::new());
    let new_lines =
        page.text.lines().filter(|line| line.contains(char::is_alphanumeric) && !ours.contains(&line_key(line)));
    for line in new_lines {
        leaf.lines.push(line_key(line));
        // A line about a forgotten note still has its words.
        if cited(line).any(|id| view.catalog.is_forgotten(id).unwrap_or(true)) {
            continue;
        }
        let words = unescaped(&CITATION.replace_all(unmarked(line), ""));
        match cited(line).next().filter(|_| line.contains(PARTICULARS)).and_then(|id| view.accepted(id).ok()) {
            Some(old) if old.space == space.id => proposals.push(view.add_draft(batch, &correction(old, words))?),
            _ => added.push(words),
        }
    }
    let subject = page.title.iter().filter(|_| page.kind == Some(PageKind::Subject));
    let added = added.join("\n");
    for part in added.chars().collect::<Vec<_>>().chunks(crate::vault::checks::MAX_NOTE_BYTES / 8) {
        let (space, subjects) = (Some(space.id.to_string()), subject.clone().cloned().collect());
        let draft = Draft { space, subjects, basis: Some(Basis::Reported), ..Draft::new(String::from_iter(part)) };
        proposals.push(view.add_draft(batch, &draft)?);
    }

    let still_cited: HashSet<Id> = page.text.lines().flat_map(cited).collect();
    let removed: Vec<Id> = leaf.notes.extract_if(.., |id| !still_cited.contains(id)).collect();
    for &note in removed.iter().filter(|note| removed.len() <= MOST_REMOVALS && view.accepted(**note).is_ok()) {
        let motion = Motion::Attend { note, attention: Attention::Dormant };
        proposals.push(view.add_motion(batch, motion, "It was deleted from a page by hand.")?);
    }
    leaf.awaits.extend(&proposals);
    Ok(proposals)
}

/// A page shows only the opening of a long note, so new words for that qualify the note and do not replace it.
fn correction(old: &Entry, words: String) -> Draft {
    let is_whole = old.note.text.chars().count() <= super::subjects::OPENING_LETTERS;
    let draft = Draft { space: Some(old.space.to_string()), basis: Some(old.note.basis), ..Draft::new(words) };
    match is_whole {
        true => Draft {
            relations: vec![(Relation::Supersedes, old.id().to_string())],
            subjects: old.note.subjects.clone(),
            details: old.note.details.clone(),
            valid_until: old.note.valid_until,
            ..draft
        },
        false => Draft { relations: vec![(Relation::Qualifies, old.id().to_string())], ..draft },
    }
}
