//! Writing a note, and every way of correcting one short of forgetting it.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::internal::visible;
use wellkept_core::{Draft, Filter, Item, Kind, NoteFacts, Query, Relation, Standing};

use super::spaces::names;
use super::unknown_act;
use crate::commands::remember::Fields;
use crate::web::html::forms::{button, choice, drawer, hidden, input, line, required, submit, text};
use crate::web::html::words::name;
use crate::web::html::{empty, url};
use crate::web::visit::{Reply, Visit};

const KINDS: [&str; 7] = ["fact", "preference", "decision", "instruction", "practice", "thread", "plan"];
const ATTENTIONS: [&str; 4] = ["dormant", "released", "archived", "active"];
const RELATIONS: [&str; 13] = [
    "depends-on",
    "supports",
    "challenges",
    "qualifies",
    "supersedes",
    "derived-from",
    "used-as-source",
    "composed-into",
    "branched-from",
    "produced-by",
    "accepted-through",
    "returned-to",
    "belongs-to",
];

pub(super) fn actions(visit: &Visit, item: &Item, note: &NoteFacts) -> Result<Markup> {
    // The citation names the revision on the page, so that nobody decides on words they have not seen.
    let (to, is_claim) = (url(item.citation), note.motion.is_none());
    let form = |label, key, act, fields: Markup| drawer(&to, label, key, html! { (fields) (submit(act, label)) });
    let edit = form("Edit", Some("e"), "reword", text("text", "New wording for the same claim", &item.text));
    Ok(html! {
        .actions.bar {
            @if item.standing == Standing::Proposed {
                (button(&to, "approve", "Approve"))
                (form("Reject", None, "reject", line("reason", "Why?", None)))
                (edit)
            } @else if item.standing == Standing::Accepted {
                @if item.concerns.iter().any(|concern| !concern.reaffirmed) { (button(&to, "reaffirm", "Still holds")) }
                @if is_claim {
                    (edit)
                    (form("Supersede", Some("s"), "supersede", html! {
                        (text("text", "What holds instead?", &item.text))
                        (input("date", "valid_from", "Since when, if not now?", None))
                    }))
                    a.button href={ "/link/" (item.id) } { "Link" }
                    @if note.kind.can_close() && note.closed.is_none() {
                        (form("Close", None, "close", required("outcome", "How did it end?")))
                    }
                    (form("Park", None, "park", html! {
                        (required("rationale", "Why set this aside?"))
                        (line("when", "Bring it back when these words come up", None))
                        (input("date", "at", "Or on this day", None))
                    }))
                    (form("Attention", None, "attend", html! {
                        (choice("attention", "How readily should it enter a brief?", &ATTENTIONS, None))
                        (required("reason", "Why?"))
                    }))
                    (form("Move", None, "move", choice("space", "To the space", &names(visit)?, Some(&item.space))))
                }
                (form("Revoke", None, "revoke", required("reason", "Why does it no longer hold?")))
            }
            @if matches!(item.standing, Standing::Accepted | Standing::Rejected | Standing::Revoked) {
                (button(&to, "undo", "Undo last change"))
            }
            a.button.danger href={ "/forget/" (item.id) } { "Forget…" }
        }
    })
}

pub(super) fn change(visit: &Visit) -> Result<Reply> {
    let (subject, fields) = (visit.subject.as_str(), &visit.fields);
    let done = match fields.need("act")? {
        "approve" => visit.approve(&[subject]).map(|_| "kept"),
        "reject" => visit.reject(&[subject], fields.get("reason")).map(|_| "saved"),
        "reaffirm" => visit.reaffirm(&[subject]).map(|_| "saved"),
        "reword" => visit.reword(subject, fields.need("text")?).map(|_| "saved"),
        "revoke" => visit.revoke(&[subject], fields.need("reason")?).map(|_| "revoked"),
        "close" => visit.close(subject, fields.need("outcome")?).map(|_| "saved"),
        "attend" => visit.attend(subject, fields.need("attention")?.parse()?, fields.need("reason")?).map(|_| "saved"),
        "move" => visit.relocate(subject, fields.need("space")?).map(|_| "saved"),
        "undo" => visit.undo(Some(subject)).map(|_| "undone"),
        "link" => visit
            .link(subject, fields.need("relation")?.parse()?, fields.need("target")?, fields.get("why"))
            .map(|_| "linked"),
        "accompany" => {
            let state = fields.get("state").map(str::parse).transpose()?;
            visit.accompany(subject, fields.get("purpose"), state).map(|_| "saved")
        }
        "supersede" => {
            let mut draft = draft(visit, fields.need("text")?)?;
            draft.relations.push((Relation::Supersedes, subject.to_owned()));
            return Reply::done(&url(visit.remember(&draft)?.id), "superseded");
        }
        "park" => return park(visit),
        other => return Err(unknown_act(other)),
    }?;
    Reply::done(&url(subject.parse::<wellkept_core::Citation>()?.id()), done)
}

/// A branch that leads back to this note.
fn park(visit: &Visit) -> Result<Reply> {
    let item = visit.show(&visit.subject, &Filter::default())?.item;
    let mut draft = draft(visit, &item.text)?;
    (draft.kind, draft.space, draft.project) = (Some(Kind::Branch), Some(item.space), item.project);
    draft.relations.push((Relation::BranchedFrom, item.id.to_string()));
    Reply::done(&url(visit.park(&draft)?.id), "parked")
}

fn draft(visit: &Visit, text: &str) -> Result<Draft> {
    visit.fields.parse::<Fields>()?.draft(text.to_owned(), visit.fields.owned("space"), visit.clock())
}

pub(super) fn blank(visit: &Visit) -> Result<Reply> {
    let source = visit.fields.get("cite").map(|cite| visit.show(cite, &Filter::default())).transpose()?;
    let source = source.map(|shown| shown.item);
    let space = source.as_ref().map_or("personal", |source| &source.space);
    let quote = source.as_ref().map_or("", |source| source.quote.as_ref().unwrap_or(&source.text));
    let body = html! {
        h1 { "A new note" }
        @if let Some(source) = &source {
            figure.quote { blockquote { (visible(quote)) } figcaption { (visit.byline(source)) } }
        }
        form.stack.panel method="post" action="/new" {
            label {
                span {
                    "One claim that makes sense by itself"
                }
                textarea name="text" rows="4" required autofocus { (quote) }
            }
            @if let Some(source) = &source { (hidden("cite", source.citation)) }
            .filters {
                (choice("kind", "Kind", &KINDS, None))
                (choice("space", "Space", &names(visit)?, Some(space)))
                (line("project", "Project, if only one", source.as_ref().and_then(|source| source.project.as_deref())))
            }
            button.primary { "Keep it" }
        }
    };
    Reply::page("A new note", body)
}

pub(super) fn write(visit: &Visit) -> Result<Reply> {
    Reply::done(&url(visit.remember(&draft(visit, visit.fields.need("text")?)?)?.id), "kept")
}

/// The other end is found by searching, so that nobody has to know an id.
pub(super) fn choose_link(visit: &Visit) -> Result<Reply> {
    let item = visit.show(&visit.subject, &Filter::default())?.item;
    let words = visit.fields.get("q").map_or_else(|| name(&item, 200), str::to_owned);
    let mut candidates = visit.search(&Query::new(words, Filter::default()))?.items;
    candidates.retain(|candidate| candidate.id != item.id);
    let body = html! {
        h1 { "Link " (visit.mention(&item)) }
        form.filters { .wide { (line("q", "Find the other end", visit.fields.get("q"))) } button { "Search" } }
        @if candidates.is_empty() {
            (empty("Nothing found", html! { "Search for the note, turn or passage to link to." }))
        } @else {
            form.stack method="post" action=(url(item.id)) {
                (choice("relation", "This note", &RELATIONS, None))
                @for candidate in &candidates {
                    .pick {
                        input type="radio" name="target" value=(candidate.citation) aria-label=(name(candidate, 80))
                            required; div { (visit.card(candidate)) }
                    }
                }
                (line("why", "Why, in a sentence (optional)", None))
                (submit("link", "Link them"))
            }
        }
    };
    Reply::page("Link", body)
}
