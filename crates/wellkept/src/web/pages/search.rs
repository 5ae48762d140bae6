//! Search as you type, by words or by meaning, now or at another time.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::api::{Recall, Search};
use wellkept_core::{Citation, Id, Item, ItemType, Query};

use super::project;
use super::spaces::names;
use crate::web::html::forms::{choice, input, switch};
use crate::web::html::items::{excerpt, voice};
use crate::web::html::words::name;
use crate::web::html::{empty, notices, pager, url};
use crate::web::visit::{Reply, Visit};

const HITS: usize = 20;
/// A search takes so many from one conversation.
const FROM_ONE: usize = 3;
const FILTERS: [&str; 8] = ["type", "space", "project", "since", "until", "as_of", "known_at", "all"];

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    // The script asks for the results alone on each keystroke.
    if visit.fields.get("part").is_some() {
        return Ok(Reply::Part(results(visit)?));
    }
    let (field, any) = (|name| visit.fields.get(name), |words: Vec<String>| [vec![String::new()], words].concat());
    let body = html! {
        h1 { "Search" }
        form #search action="/search" role="search" {
            input.query type="search" name="q" value=[field("q")] aria-label="Search your memory"
                autofocus[field("q").is_none()]
                placeholder="Words, a question, or an \"exact phrase\"" autocomplete="off";
            fieldset.segments aria-label="How to search" {
                label { input type="radio" name="by" value="words" checked[field("by") != Some("meaning")]; "By words" }
                label {
                    input type="radio" name="by" value="meaning" checked[field("by") == Some("meaning")]; "By meaning"
                }
            }
            details.fold open[FILTERS.iter().any(|name| field(name).is_some())] {
                summary { "Filters and time" }
                .filters {
                    (choice("type", "Sort of thing", &["", "note", "turn", "passage"], field("type")))
                    (choice("space", "Space", &any(names(visit)?), field("space")))
                    (project::choice(visit)?)
                    (switch("all", "With past notes", field("all").is_some()))
                }
                .filters {
                    (input("date", "since", "From", field("since")))
                    (input("date", "until", "To", field("until")))
                    (input("date", "as_of", "What held on", field("as_of")))
                    (input("date", "known_at", "What was known on", field("known_at")))
                }
            }
        }
        #results aria-live="polite" { (results(visit)?) }
    };
    Ok(Reply::page("Search", body)?.within(field("space")))
}

fn results(visit: &Visit) -> Result<Markup> {
    if visit.fields.get("q").is_none() {
        let help = html! {
            "Every conversation, note and document is searched. Dates work too: “the invoice bug last March”."
        };
        return Ok(empty("What are you looking for?", help));
    }
    let mut search: Search = visit.fields.arguments()?;
    // One more than a page, to tell whether another follows.
    search.narrowing.paging.limit = Some(HITS + 1);
    let offset = search.narrowing.paging.offset;
    let by_meaning = visit.fields.get("by") == Some("meaning");
    search.per_conversation = Some(FROM_ONE);
    search.prefix = !by_meaning;
    let found = if by_meaning { visit.run(Recall { search, rerank: false })? } else { visit.run(search)? };
    let whole_page = Visit { fields: visit.fields.only(&[&FILTERS[..], &["q", "by"]].concat()), ..visit.clone() };
    Ok(html! {
        (notices(&found.notices))
        @if found.items.is_empty() {
            (empty("Nothing found", html! {
                "Try other words" @if !by_meaning { ", search by meaning," } " or loosen the filters."
            }))
        }
        (grouped(visit, &found.items[..found.items.len().min(HITS)])?)
        (pager(&whole_page, "/search", offset, HITS, found.items.len() > HITS))
    })
}

/// The turns of one conversation stand together, where the best of them ranks.
fn grouped(visit: &Visit, hits: &[Item]) -> Result<Markup> {
    let mut groups = Vec::<Vec<&Item>>::new();
    for hit in hits {
        match groups.iter_mut().find(|group| hit.conversation.is_some() && group[0].conversation == hit.conversation) {
            Some(group) => group.push(hit),
            None => groups.push(vec![hit]),
        }
    }
    let wholes: Vec<Citation> = groups.iter().filter_map(|group| Some(group[0].conversation?.into())).collect();
    let wholes = visit.sketches(&wholes)?;
    let searched = visit.fields.only(&["q", "as_of", "known_at"]);
    Ok(html! {
        ul.cards {
            @for group in &groups {
                li {
                    @match wholes.iter().find(|whole| Some(whole.id) == group[0].conversation) {
                        Some(whole) => {
                            a.words.conversation href=(visit.address(whole)) { strong { (name(whole, 110)) } }
                            (visit.byline(whole))
                            (turns(visit, group.iter().copied()))
                            @if group.len() >= FROM_ONE {
                                a.quiet href=(searched.url(&url(whole.id))) { "All hits in this conversation" }
                            }
                        }
                        None => @for hit in group { (visit.card(hit)) },
                    }
                }
            }
        }
    })
}

fn turns<'a>(visit: &Visit, hits: impl Iterator<Item = &'a Item>) -> Markup {
    html! {
        @for hit in hits {
            a.excerpt.hit.turn href=(visit.address(hit)) {
                span.who { (voice(hit)) @for flag in &hit.flags { ", " (flag) } } span.text { (excerpt(hit)) }
            }
        }
    }
}

/// The hits in one conversation, if the address asks for any.
pub(super) fn within(visit: &Visit, conversation: Id) -> Result<Markup> {
    let Some(words) = visit.fields.get("q") else { return Ok(html! {}) };
    let mut query = Query::new(words, visit.moment_filter()?);
    (query.types, query.per_conversation, query.prefix) = (vec![ItemType::Turn], Some(0), true);
    let skipped = visit.fields.get("hits").and_then(|digits| digits.parse().ok()).unwrap_or(0);
    (query.filter.conversation, query.filter.offset, query.filter.limit) =
        (Some(conversation), skipped, Some(HITS + 1));
    let found = visit.search(&query)?;
    let next = visit.moment().with("q", words).with("hits", skipped.saturating_add(HITS));
    Ok(html! {
        section.panel {
            (notices(&found.notices))
            @if found.items.is_empty() { p.aside { "Nothing in this conversation has those words." } }
            (turns(visit, found.items.iter().take(HITS)))
            @if found.items.len() > HITS { a.quiet href=(next.url(&url(conversation))) { "More hits" } }
        }
    })
}
