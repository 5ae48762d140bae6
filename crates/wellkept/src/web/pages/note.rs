//! One note: what it says, why it stands, what it rests on, and what has been done to it.

use anyhow::{Context, Result};
use maud::{Markup, html};
use wellkept_core::text::visible;
use wellkept_core::{Cite, Item, Logged, NoteFacts, Seen, Shown};

use super::{correct, graph};
use crate::web::html::items::author;
use crate::web::html::markdown::Source;
use crate::web::html::words::capital;
use crate::web::html::work::files;
use crate::web::html::{landing, notices, space_url, url};
use crate::web::visit::{Reply, Visit};

pub(super) fn show(visit: &Visit, Shown { item, notices: said, .. }: &Shown, seen: Seen) -> Result<Reply> {
    let note = item.note.as_deref().context("a note has no facts")?;
    let trace = graph::trace(visit, item)?;
    let body = html! {
        (past(visit))
        (notices(said))
        article.note {
            (visit.byline(item))
            h1.unseen[item.title.is_none()] { (item.title.as_deref().map_or_else(|| capital(note.kind), visible)) }
            .statement { (Source::new(&item.text, &item.highlights).typed()) }
            (visit.operation(item))
            @if let Some(successor) = item.successor {
                p.notice { (visit.sentence(&format!("What holds now is {successor}."))) }
            }
            @for concern in &item.concerns {
                p.notice {
                    (visit.sentence(&capital(&concern.reason))) "." @if concern.reaffirmed {
                        " You have reaffirmed it."
                    }
                }
            }
            (visit.particulars(item, note))
        }
        (correct::actions(visit, item, note, seen)?)
        .columns {
            div {
                h2.label { "In their exact words" }
                @for cite in &note.cites { (quote(visit, cite)?) }
                @if let Some(quote) = &note.awaited_quote {
                    p.notice { "Not captured or checked yet: “" (visible(quote)) "”" }
                }
                @else if note.cites.is_empty() { p.aside { "It cites nothing, and stands on its author's word." } }
                @if let Some(around) = item.around.as_ref().filter(|around| !around.conversations.is_empty()) {
                    h2.label { "Conversations" }
                    ol.receipts {
                        @for it in &around.conversations {
                            li { span.aside { (visit.date(it.at)) } a href=(url(it.id)) { (visible(&it.title)) } }
                        }
                    }
                }
                (graph::draw(visit, &trace))
                (receipts(visit, &visit.log(Some(&item.id.to_string()), &visit.moment_filter()?)?.items))
            }
            aside { (time_line(visit, item, note)) }
        }
    };
    Reply::page("A note", body)
}

/// Says so when the page is not showing the present.
pub(super) fn past(visit: &Visit) -> Markup {
    let views = [("as_of", "what held on"), ("known_at", "what was known on")];
    html! {
        @for (field, words) in views {
            @if let Some(time) = visit.fields.get(field) {
                p.notice { "You are seeing " (words) " " (time) ". " a href=(visit.path) { "Back to the present" } }
            }
        }
    }
}

fn quote(visit: &Visit, cite: &Cite) -> Result<Markup> {
    let (Some(words), Some(source)) = (&cite.quote, visit.sketches(&[cite.citation])?.pop()) else {
        return Ok(html! { p.notice { "A quote cannot be shown: " (cite.unavailable.unwrap_or("it is gone")) "." } });
    };
    Ok(html! {
        figure.quote {
            blockquote { a href=(landing(&url(cite.citation))) { (visible(words)) } }
            figcaption { (visit.byline(&source)) }
        }
    })
}

fn time_line(visit: &Visit, item: &Item, note: &NoteFacts) -> Markup {
    let times = [
        ("Observed", item.at),
        ("Holds from", note.valid_from),
        ("Recorded", Some(note.recorded)),
        ("Holds until", note.valid_until),
    ];
    let mut times: Vec<_> = times.into_iter().filter_map(|(label, at)| Some((at?, label))).collect();
    times.sort_by_key(|(at, _)| *at);
    html! {
        h2.label { "Time line" }
        ol.times { @for (at, label) in times { li { strong { (label) } span { (visit.minute(at)) } } } }
        h2.label { "Space" }
        p { a href=(space_url(&item.space)) { (item.space) } }
        (files(item.project.as_deref(), item.around.iter().flat_map(|around| &around.files)))
        (citation(item))
    }
}

/// The one place where an id is shown, since a terminal or an agent needs it.
pub(super) fn citation(item: &Item) -> Markup {
    html! { details.fold { summary { "Citation" } code.select { (item.citation) } } }
}

pub(super) fn receipts(visit: &Visit, history: &[Logged]) -> Markup {
    html! {
        h2.label { "History" }
        ol.receipts {
            @for logged in history {
                li title={ "Receipt " (logged.receipt) } {
                    @match logged.about {
                        Some(about) => a.aside href=(url(about)) { (visit.minute(logged.at)) },
                        None => span.aside { (visit.minute(logged.at)) },
                    }
                    span {
                        (capital(author(&logged.by))) " " (visit.sentence(&logged.text)) @if logged.undone {
                            " " span.badge.plain { "Undone" }
                        }
                    }
                }
            }
        }
    }
}
