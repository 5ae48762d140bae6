//! Everything of one sort, a page at a time.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::text::{counted, visible};
use wellkept_core::{Filter, Found, ItemType, Listing, Query, Standing};

use super::{project, spaces};
use crate::web::html::forms::{choice, hidden, input, switch};
use crate::web::html::words::message;
use crate::web::html::{empty, notices, pager, tabs};
use crate::web::visit::{Reply, Visit};

const ITEMS: usize = 30;
const MOST_MATCHES: usize = 300;
const KINDS: [&str; 10] =
    ["", "fact", "preference", "decision", "instruction", "practice", "lesson", "thread", "plan", "intent"];

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let (tab, bar) = tabs(visit, &["notes", "conversations", "documents", "proposals"]);
    let (listing, filter) = (tab.parse()?, visit.filter(ITEMS)?);
    let (found, total) = match visit.fields.get("q") {
        Some(words) => matching(visit, listing, words, &filter)?,
        None => (visit.list(listing, &filter)?, visit.count(listing, &filter)?),
    };
    let help = match listing {
        _ if visit.fields.get("q").is_some() => "Try other words, or loosen the filters.",
        Listing::Notes => "Select words in a conversation to keep them, or write a new note.",
        Listing::Conversations => "Import your tools' history, or drop an export of your chats on this page.",
        Listing::Documents => "Drop a file on any page to keep it whole.",
        _ => "What agents and the compiler propose waits here until you have reviewed it.",
    };
    let body = html! {
        header.heading {
            h1 { "Library" }
            p.aside.total {
                @if visit.fields.get("q").is_some() && total == MOST_MATCHES { "The best " }
                (counted(total, tab.trim_end_matches('s')))
                @if let Some(file) = &filter.file { " to do with " (visible(file)) }
            }
        }
        (bar)
        (filters(visit, tab, listing)?)
        (notices(&found.notices))
        @if found.items.is_empty() { (empty(&format!("No {tab} here"), message(help))) }
        (visit.cards(found.items.iter().take(ITEMS)))
        (pager(visit, "/library", filter.offset, ITEMS, filter.offset.saturating_add(ITEMS) < total))
    };
    Ok(Reply::page("Library", body)?.within(filter.space.as_deref()))
}

fn filters(visit: &Visit, tab: &str, listing: Listing) -> Result<Markup> {
    let (field, spaces) = (|name| visit.fields.get(name), [vec![String::new()], spaces::names(visit)?].concat());
    Ok(html! {
        form.filters action="/library" {
            (hidden("tab", tab))
            @if let Some(file) = field("file") { (hidden("file", file)) }
            .wide { (input("search", "q", "With the words", field("q"))) }
            @if spaces.len() > 2 { (choice("space", "Space", &spaces, field("space"))) }
            (project::choice(visit)?)
            @if matches!(listing, Listing::Notes | Listing::Proposals) { (choice("kind", "Kind", &KINDS, field("kind"))) }
            @if listing == Listing::Notes { (switch("all", "With past notes", field("all").is_some())) }
            button { "Filter" }
        }
    })
}

/// The page of those that have the words, and how many do.
fn matching(visit: &Visit, listing: Listing, words: &str, filter: &Filter) -> Result<(Found, usize)> {
    let mut query = Query::new(words, filter.clone());
    (query.filter.offset, query.filter.limit, query.prefix) = (0, Some(MOST_MATCHES), true);
    query.types = vec![match listing {
        Listing::Conversations => ItemType::Conversation,
        Listing::Documents => ItemType::Document,
        _ => ItemType::Note,
    }];
    let mut found = visit.search(&query)?;
    found.items.retain(|item| (item.standing == Standing::Proposed) == (listing == Listing::Proposals));
    let total = found.items.len();
    found.items.drain(..filter.offset.min(total));
    Ok((found, total))
}
