//! A conversation to read, a page of turns at a time.

use anyhow::{Context, Result};
use maud::{Markup, html};
use wellkept_core::text::counted;
use wellkept_core::{Filter, Item, Origin, Seen, Shown, Standing};

use super::note::past;
use super::{branches, search, spaces};
use crate::web::html::forms::{drawer, submit};
use crate::web::html::items::{badges, is_markdown, voice};
use crate::web::html::markdown::Source;
use crate::web::html::words::name;
use crate::web::html::work::{digest, files};
use crate::web::html::{form_url, landing, notices, pager, query, url};
use crate::web::visit::{Reply, Visit};

pub(super) const TURNS: usize = 50;
/// How many turns are shown before a cited one.
const LEAD_IN: usize = 10;
/// So few need no digest.
const FEW_TURNS: usize = 6;
const MOST_FILES: usize = 30;

/// The page that holds this turn.
pub(super) fn around(visit: &Visit, turn: &Item, seen: Seen) -> Result<Reply> {
    let (conversation, mut filter) = (turn.conversation.context("a turn has no conversation")?, visit.moment_filter()?);
    let position = visit.position(turn.citation)?;
    (filter.offset, filter.limit) = (if position < TURNS { 0 } else { position - LEAD_IN }, Some(TURNS));
    show(visit, &visit.show(&conversation.to_string(), &filter)?, seen, filter.offset, Some(turn))
}

pub(super) fn show(visit: &Visit, shown: &Shown, seen: Seen, offset: usize, cited: Option<&Item>) -> Result<Reply> {
    let (item, total) = (&shown.item, shown.item.turns.unwrap_or(0));
    let end = total.min(offset.saturating_add(TURNS));
    let missing = end.saturating_sub(offset).saturating_sub(shown.items.len());
    let plain = Visit { fields: visit.moment(), ..visit.clone() };
    let pages = pager(&plain, &url(item.id), offset, TURNS, end < total);
    let is_opening = offset == 0 && cited.is_none();
    let mut own = Filter::default();
    (own.conversation, own.limit) = (Some(item.id), Some(MOST_FILES));
    let edited = visit.edited_files(&own)?;
    let body = html! {
        (past(visit))
        h1.long { (name(item, 120)) }
        (visit.byline(item))
        @if shown.items.is_empty() && offset >= total {
            p.aside { "It has no turn this far on." }
        } @else if missing == 0 {
            p.seal {
                "✓ Seal checked: " @if total > TURNS {
                    "turns " (offset + 1) " to " (end)
                } @else { "these words" } " are as they were captured."
            }
        } @else if visit.fields.get("known_at").is_none() {
            p.failure { "Seal broken: " (counted(missing, "turn")) " on this page cannot be trusted or shown." }
        }
        (notices(&shown.notices))
        .actions.bar {
            (branches::carry_on(item, visit.reopen_command(item.id)?.as_deref()))
            (drawer(&form_url(item.id, seen), "Move", None, html! {
                (spaces::choice(visit, "To the space", Some(&item.space))?) (submit("move", "Move"))
            }))
            a.button.danger href={ "/forget/" (item.id) } { "Forget…" }
        }
        .columns {
            div {
                form #search action=(url(item.id)) role="search" {
                    input type="search" name="q" value=[visit.fields.get("q")] aria-label="Search this conversation"
                        placeholder="Search this conversation" autocomplete="off";
                }
                #results aria-live="polite" { (search::within(visit, item.id)?) }
                @if is_opening && !shown.digest.is_empty() && (item.work.summary.is_some() || total > FEW_TURNS) {
                    section.panel { h2.label { "In short" } (digest(&shown.digest)) }
                }
                @if offset > 0 { (pages) }
                .turns {
                    @for other in &shown.items {
                        @let cited = cited.filter(|cited| cited.id == other.id && cited.text == other.text);
                        (turn(visit, other, cited))
                    }
                }
                (pages)
            }
            aside {
                (files(item.project.as_deref(), edited.iter().map(|(path, _)| path)))
                p.aside { "Select any words to keep them as a note." }
            }
        }
    };
    Reply::page("A conversation", body)
}

/// Everything but speech is folded.
fn turn(visit: &Visit, turn: &Item, cited: Option<&Item>) -> Markup {
    let highlights = cited.map(|cited| [cited.highlights.clone(), visit.marks(&turn.text)].concat());
    let source = Source::new(&turn.text, highlights.as_deref().unwrap_or_default());
    let source = if cited.is_some() { source.landing(0) } else { source };
    let is_speech = !turn.action && matches!(turn.origin, Some(Origin::Person | Origin::Agent));
    let is_raw = cited.is_some() && visit.fields.get("raw").is_some();
    let origin = turn.origin.map(|origin| origin.to_string()).unwrap_or_default();
    let facts = html! {
        @if !turn.flags.is_empty() || turn.standing != Standing::Evidence { (badges(turn)) }
        @if let Some(at) = turn.at { span.fact { (visit.minute(at)) } }
        span.tools {
            @if is_raw {
                a href=(landing(&url(turn.citation))) { "Formatted" }
            } @else if is_markdown(turn) {
                a href=(landing(&query("raw", true).url(&url(turn.citation)))) { "Raw" }
            }
            a href=(query("cite", turn.citation).url("/new")) { "Keep" } a href={ "/forget/" (turn.id) } { "Forget" }
        }
    };
    html! {
        article.turn.(origin).machine[!is_speech] id=[cited.map(|_| "cited")] {
            @if is_speech {
                header.byline { strong { (voice(turn)) } (facts) }
                div data-cite=(turn.citation) {
                    @if is_raw { (source.verbatim()) } @else if is_markdown(turn) { (source.render()) } @else { (source.typed()) }
                }
            } @else {
                details open[cited.is_some()] {
                    summary { strong { (voice(turn)) } " " (name(turn, 100)) }
                    div data-cite=(turn.citation) { (source.verbatim()) }
                    footer.byline { (facts) }
                }
            }
            @if let Some(successor) = turn.successor {
                p.notice { (visit.sentence(&format!("What holds now is {successor}."))) }
            }
        }
    }
}
