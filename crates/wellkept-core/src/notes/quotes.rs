//! Turns the quotes that come with a new note into citations. A quote counts only if it is found in sealed words.

use crate::domain::space::Space;
use crate::search::query;
use crate::store::receipt::Actor;
use crate::text::find_quote;
use crate::text::redact::redact;
use crate::vault::snapshot::{Snapshot, cited};
use crate::{Citation, Error, Filter, ItemType, Origin, Query, Refusal, Result};

/// The citation of `quote` within what `reference` names, checked against the sealed words.
pub(crate) fn pin(snapshot: &Snapshot<'_>, reference: &str, quote: Option<&str>) -> Result<Citation> {
    let citation = snapshot.resolve(reference)?;
    let quote = quote.map(redact);
    let not_there = || Error::Refused(Refusal::QuoteNotThere(citation));
    if let (Some(conversation), Some(quote)) = (snapshot.conversation(citation.id)?, &quote) {
        let turns = snapshot.turns(&conversation, 0..conversation.turns)?;
        let mut turns = turns.iter().map(|located| located.turn()).filter(|turn| turn.is_evidence());
        let pinned = turns.find_map(|turn| Some(turn.citation.narrowed(find_quote(&turn.said.text, quote)?)));
        return pinned.ok_or_else(not_there);
    }
    let (text, whole) = snapshot.text(citation)?;
    let part = cited(&text, citation)?;
    let start = citation.range().map_or(0, |range| range.start);
    match quote {
        Some(quote) => {
            let range = find_quote(part, &quote).ok_or_else(not_there)?;
            Ok(whole.narrowed(start + range.start..start + range.end))
        }
        None => Ok(citation.range().map_or(whole, |range| whole.narrowed(range))),
    }
}

/// The latest turn in which the person said these very words.
pub(super) fn said_by_person(snapshot: &Snapshot<'_>, quote: &str) -> Result<Option<Citation>> {
    let phrase = format!("\"{}\"", quote.replace('"', " "));
    let query =
        Query { types: vec![ItemType::Turn], per_conversation: Some(0), ..Query::new(phrase, Filter::default()) };
    let mut hits = query::search(snapshot, &query)?.items;
    hits.retain(|hit| hit.origin == Some(Origin::Person));
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.at));
    Ok(hits.iter().find_map(|hit| pin(snapshot, &hit.citation.whole().to_string(), Some(quote)).ok()))
}

/// The same where the caller may not read: the person sees the citation, and the caller never does. For a token, only
/// the note's own space is looked through.
pub(super) fn said_out_of_sight(snapshot: &Snapshot<'_>, quote: &str, space: &Space) -> Result<Option<Citation>> {
    if snapshot.caller.is_person() {
        return Ok(None);
    }
    let space = snapshot.caller.token.as_ref().map(|_| space.name.clone());
    let owner = snapshot.caller.vault.caller(Actor::Kept, None);
    said_by_person(&snapshot.seen_by(&owner, &Filter { space, ..Filter::default() })?, quote)
}
