//! A document: its purpose and state, its map, its revisions, and its words.

use std::ops::Range;

use anyhow::{Context, Result};
use maud::{Markup, html};
use wellkept_core::text::visible;
use wellkept_core::{Citation, DocumentFacts, Filter, Item, ItemType, Place, Seen, Shown};

use super::graph;
use super::note::{citation, past};
use crate::web::html::forms::{drawer, hidden, submit, text};
use crate::web::html::items::is_markdown;
use crate::web::html::markdown::Source;
use crate::web::html::words::{capital, name};
use crate::web::html::{form_url, landing, notices, query, url};
use crate::web::visit::{Reply, Visit};

const PAGE_BYTES: usize = 60_000;
/// How much is shown before a passage that is not on the first page.
const LEAD_BYTES: usize = 2000;
const MOST_HEADINGS: usize = 300;

pub(super) fn show(visit: &Visit, opened: Shown, seen: Seen) -> Result<Reply> {
    let mut filter = visit.moment_filter()?;
    filter.limit = Some(MOST_HEADINGS);
    let whole = opened.item.citation.whole().to_string();
    let Shown { item, items: companions, .. } = visit.show(&whole, &filter)?;
    let facts = item.document.as_deref().context("a document has no map")?;
    let passage = Some(&opened.item).filter(|opened| opened.item_type == ItemType::Passage);
    let all = visit.show(&facts.whole.to_string(), &filter)?.item;
    let body = html! {
        (past(visit))
        (notices(&opened.notices))
        h1 data-document=(item.id) { (name(&item, 120)) }
        (visit.byline(&item))
        @if let Some(newer) = item.successor {
            p.notice { "This is an earlier revision. " a href=(url(newer)) { "Open the current one" } }
        }
        (purpose(&item, companions.first(), seen))
        .columns.mapped {
            (map(&item, facts))
            div {
                @if let Some(place) = passage.and_then(|passage| passage.place) {
                    p.aside { "Marked: " @if let Some(heading) = passage.and_then(|it| it.heading.as_ref()) { (visible(heading)) ", " } (place) "." }
                }
                (words(visit, &all, passage))
                (graph::draw(visit, &graph::trace(visit, &item)?))
            }
            aside { (about(visit, &item, facts)) }
        }
    };
    Reply::page("A document", body)
}

fn purpose(item: &Item, companion: Option<&Item>, seen: Seen) -> Markup {
    let (to, note) = (form_url(item.id, seen), companion.and_then(|companion| companion.note.as_deref()));
    let purpose = companion.map_or("", |companion| &companion.text);
    html! {
        @match note.and_then(|note| note.details.state) {
            Some(state) => p.lead { span.badge.accepted { (capital(state)) } " " (visible(purpose)) },
            None => p.aside { "You have not yet said what it is for." },
        }
        .actions.bar {
            (drawer(&to, "Purpose", None, html! {
                (text("purpose", "What is this document for?", purpose)) (submit("accompany", "Save"))
            }))
            @for state in note.iter().flat_map(|note| &note.moves) {
                form.inline method="post" action=(to) {
                    (hidden("act", "accompany")) button name="state" value=(state) { "→ " (capital(state)) }
                }
            }
            a.button.danger href={ "/forget/" (item.id) } { "Forget…" }
        }
    }
}

/// All of the revision that `passage` is part of.
pub(super) fn whole_text(visit: &Visit, passage: &Item) -> Result<String> {
    let document = visit.show(&passage.citation.whole().to_string(), &Filter::default())?.item;
    let whole = document.document.context("a document has no map")?.whole;
    Ok(visit.show(&whole.to_string(), &Filter::default())?.item.text)
}

/// A page of `all` the text: the one with the passage, or the place that the address names.
fn words(visit: &Visit, all: &Item, passage: Option<&Item>) -> Markup {
    let (text, to) = (all.text.as_str(), url(all.citation.whole()));
    let highlights = passage.map(|passage| marked_bytes(visit, passage)).unwrap_or_default();
    let number = |name| visit.fields.get(name).and_then(|digits| digits.parse::<usize>().ok());
    let wanted = highlights.first().map(|first| first.start).or(number("at")).unwrap_or(0).min(text.len());
    let around_it = if wanted + LEAD_BYTES < PAGE_BYTES { 0 } else { line_start(text, wanted - LEAD_BYTES) };
    let start = number("from").map_or(around_it, |from| line_start(text, from));
    let end = line_start(text, start + PAGE_BYTES);
    let source = Source { window: start..end, ..Source::new(text, &highlights) }.landing(wanted);
    let is_raw = visit.fields.get("raw").is_some();
    let from = |byte: usize| visit.moment().with("from", byte);
    let pages = html! {
        nav.pager aria-label="Pages" hidden[start == 0 && end == text.len()] {
            @if start > 0 { a.button href=(from(start.saturating_sub(PAGE_BYTES)).url(&to)) rel="prev" { "← Previous" } }
            @if end < text.len() { a.button href=(from(end).url(&to)) rel="next" { "Read on →" } }
        }
    };
    html! {
        @if start > 0 { (pages) }
        article #cited .panel.paper data-cite=(all.citation.whole()) {
            @match (is_raw, is_markdown(all), passage.and_then(|passage| passage.place).or(all.place)) {
                (false, true, _) => (source.render()),
                (true, ..) | (.., Some(Place::Lines(..))) => (source.verbatim()),
                _ => (source.typed()),
            }
        }
        @if is_markdown(all) {
            p.aside { @if is_raw { a href=(from(start).url(&to)) { "Formatted" } } @else {
                a href=(from(start).with("raw", true).url(&to)) { "Raw" }
            } }
        }
        (pages)
    }
}

/// In the whole text: the words of a hit, or else all that is cited.
fn marked_bytes(visit: &Visit, passage: &Item) -> Vec<Range<usize>> {
    let cited = passage.citation.range().unwrap_or_default();
    let start = cited.start.saturating_sub(passage.highlights.first().map_or(0, |highlight| highlight.start));
    let marks = visit.marks(&passage.text).into_iter().filter(|mark| !mark.is_empty());
    let marks: Vec<_> = marks.map(|mark| start + mark.start..start + mark.end).collect();
    if marks.is_empty() { vec![cited] } else { marks }
}

/// Where the line with this byte begins, unless that is far off.
fn line_start(text: &str, byte: usize) -> usize {
    let (near, byte) = (text.floor_char_boundary(byte.saturating_sub(LEAD_BYTES)), text.floor_char_boundary(byte));
    text[near..byte].rfind('\n').filter(|_| byte < text.len()).map_or(byte, |end| near + end + 1)
}

fn map(item: &Item, facts: &DocumentFacts) -> Markup {
    let address =
        |section: Citation| landing(&query("at", section.range().unwrap_or_default().start).url(&url(item.citation)));
    html! {
        @if facts.outline.len() > 1 {
            nav.map aria-label="Contents" {
                h2.label { "Contents" }
                ul.outline {
                    @for entry in &facts.outline {
                        li data-level=(entry.level) { a href=(address(entry.citation)) { (visible(&entry.title)) } }
                    }
                    @if facts.outline.len() == MOST_HEADINGS { li.aside { "Search finds any later headings." } }
                }
            }
        }
    }
}

fn about(visit: &Visit, item: &Item, facts: &DocumentFacts) -> Markup {
    html! {
        h2.label { "Revisions" }
        ol.times {
            @for (index, revision) in facts.revisions.iter().enumerate() {
                li {
                    a href=(url(revision.citation)) { (visit.minute(revision.at)) }
                    @if index == 0 { span { "Current" } }
                }
            }
        }
        @if let Some(path) = &item.path { h2.label { "From" } p.aside { (visible(path)) } }
        (citation(item))
    }
}
