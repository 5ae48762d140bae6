//! One space, in tabs.

use std::collections::BTreeSet;

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::text::visible;
use wellkept_core::{Error, Filter, Listing, Seen, SpaceFacts};

use super::spaces::{all, audience, named, not_a_space, readers};
use super::{admin, tokens, upkeep, wiki};
use crate::web::html::forms::{hidden, line, submit, switch, text};
use crate::web::html::{notices, query, tabs};
use crate::web::visit::{Reply, Visit};

const LATEST: usize = 5;

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let seen = visit.seen(&visit.subject, &Filter::default()).map_err(|_| not_a_space())?;
    let space = &named(visit, &visit.subject)?;
    let (tab, bar) = tabs(visit, &["files", "guidance", "access", "index", "sleep"]);
    let body = html! {
        p.eyebrow { a href="/spaces" { "Spaces" } }
        h1 { (space.name) }
        p.lead { (visible(&space.purpose)) }
        (readers(space))
        (bar)
        (notices(&all(visit)?.notices))
        @match (tab, visit.fields.get("page")) {
            ("guidance", _) => (guidance(space, seen)),
            ("access", _) => { (access(visit, space, seen)?) (tokens::panel(visit, space)?) },
            ("index", _) => (index(visit, space)?),
            ("sleep", _) => (upkeep::tab(visit, &space.name, seen)?),
            (_, Some(page)) => (wiki::page(visit, &space.name, page)?),
            (_, None) => (files(visit, space)?),
        }
    };
    Ok(Reply::page("A space", body)?.within(Some(&space.name)))
}

fn within(space: &SpaceFacts) -> Filter {
    let mut filter = Filter::default();
    filter.space = Some(space.name.clone());
    filter
}

fn files(visit: &Visit, space: &SpaceFacts) -> Result<Markup> {
    let mut filter = within(space);
    filter.limit = Some(LATEST);
    let latest = |listing: Listing, title: &str| {
        let items = visit.list(listing, &filter)?.items;
        Ok::<_, Error>(html! {
            @if !items.is_empty() || listing == Listing::Notes {
                header.heading {
                    h2.label { (title) }
                    a.quiet href=(query("space", &space.name).with("tab", listing).url("/library")) { "See all" }
                }
                @if items.is_empty() {
                    p.aside { "None yet. " a href=(query("space", &space.name).url("/new")) { "Write the first" } "." }
                }
                (visit.cards(&items))
            }
        })
    };
    Ok(html! {
        .columns {
            div {
                (latest(Listing::Proposals, "Waiting for review")?)
                (latest(Listing::Notes, "Latest notes")?)
                (latest(Listing::Documents, "Documents")?)
                (latest(Listing::Conversations, "Conversations")?)
            }
            aside { (wiki::contents(visit, &space.name)?) }
        }
    })
}

fn guidance(space: &SpaceFacts, seen: Seen) -> Markup {
    html! {
        form.stack.narrow method="post" {
            (hidden("seen", seen))
            (text("purpose", "What is it for?", &space.purpose))
            (text("guidance", "When should an agent read it? What is a good note here?", &space.guidance))
            (submit("guidance", "Save"))
        }
    }
}

fn access(visit: &Visit, space: &SpaceFacts, seen: Seen) -> Result<Markup> {
    let known = visit.list_projects(&Filter::default())?;
    let known: BTreeSet<&String> =
        known.iter().map(|project| &project.item.text).chain(&space.limited_to).chain(&space.routed).collect();
    let projects = |name: &str, legend: &str, chosen: &[String]| {
        html! {
            @if !known.is_empty() {
                fieldset.row {
                    legend { (legend) }
                    @for project in &known {
                        label.switch {
                            input type="checkbox" name=(name) value=(project) checked[chosen.contains(project)]; span {
                                (visible(project))
                            }
                        }
                    }
                }
            }
        }
    };
    Ok(html! {
        form.stack.narrow method="post" {
            (hidden("seen", seen))
            (audience(space.audience))
            (switch("agents", "Agents may read it, and so their models' providers", space.open_to_agents))
            (projects("limited_to", "Agents reach it only from these projects (none: from any)", &space.limited_to))
            (projects("routed", "New notes of these projects go here, and their conversations unless it is public", &space.routed))
            (switch("retired", "Retired: no writes, and read only when it is named", space.retired))
            .actions {
                (submit("access", "Save")) a.button.danger href={ "/forget/" (space.name) } {
                    "Forget the whole space…"
                }
            }
        }
    })
}

fn index(visit: &Visit, space: &SpaceFacts) -> Result<Markup> {
    Ok(html! {
        form.filters action="/search" {
            .wide { (line("q", "Try a recall in this space", None)) }
            (hidden("by", "meaning")) (hidden("space", &space.name))
            button.primary { "Recall" }
        }
        (admin::indexes(visit, &visit.coverage(&within(space))?))
    })
}
