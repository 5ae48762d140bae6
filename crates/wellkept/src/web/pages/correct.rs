//! Every way of correcting a note, short of forgetting it.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::api::{Change, Channel, Condition, Park, Request};
use wellkept_core::sitting::Undoable;
use wellkept_core::{Filter, Item, Kind, NoteFacts, Query, Seen, Standing};

use super::{spaces, supersede, unknown_act};
use crate::web::html::forms::{choice, drawer, hidden, input, line, required, submit, text};
use crate::web::html::layout::exposure;
use crate::web::html::words::name;
use crate::web::html::{empty, form_url, url};
use crate::web::visit::{Reply, Visit};

const ATTENTIONS: [&str; 4] = ["active", "released", "dormant", "archived"];
const FATES: [&str; 4] = ["integrated", "rejected", "superseded", "released"];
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

pub(super) fn actions(visit: &Visit, item: &Item, note: &NoteFacts, seen: Seen) -> Result<Markup> {
    let (to, is_claim) = (form_url(item.citation, seen), note.operation.is_none());
    let accept = |act: &str, label: &str| {
        html! { form.inline method="post" action=(to) { button name="act" value=(act) data-accepts { (label) } } }
    };
    let form = |label, key, act, fields: Markup| drawer(&to, label, key, html! { (fields) (submit(act, label)) });
    let edit = form("Edit", Some("e"), "reword", text("text", "New wording for the same claim", &item.text));
    Ok(html! {
        @if let Some(old) = visit.contradicted_by(item.id)? {
            .notice.offer {
                p { "It seems to contradict " (visit.mention(&old)) "." }
                @let exposure = exposure(&spaces::named(visit, &old.space)?).map(|word| format!(" ({word})"));
                (accept("replace", &format!("Replace that note, in {}{}", old.space, exposure.unwrap_or_default())))
            }
        }
        .actions.bar {
            @if item.standing == Standing::Proposed {
                (accept("approve", "Approve"))
                (form("Reject", None, "reject", line("reason", "Why?", None)))
                (edit)
            } @else if item.standing == Standing::Accepted {
                @if item.concerns.iter().any(|concern| !concern.reaffirmed) { (accept("reaffirm", "Still holds")) }
                @if is_claim {
                    (edit)
                    (form("Supersede", Some("s"), "supersede", supersede::fields(visit, item, note.kind)?))
                    a.button href={ "/link/" (item.id) } { "Link" }
                    @if note.kind == Kind::Branch && note.closed.is_none() {
                        (form("Close", None, "unpark", html! {
                            (choice("fate", "How did it end?", &FATES, None)) (line("reason", "Why? (optional)", None))
                        }))
                    } @else if note.kind.can_close() && note.closed.is_none() {
                        (form("Close", None, "close", required("outcome", "How did it end?")))
                    }
                    (form("Park", None, "park", html! {
                        (required("rationale", "Why set this aside?"))
                        (line("when", "Bring it back when these words come up", None))
                        (input("date", "at", "Or on this day", None))
                    }))
                    (form("Attention", None, "attend", html! {
                        (choice("attention", "How readily should it enter a brief?", &ATTENTIONS, Some(&note.attention.to_string())))
                        p.aside { "Released: only when its subject comes up. Dormant: not until its words do. Archived: never." }
                        (input("text", "when", "If dormant, the words that bring it back", None))
                        (required("reason", "Why?"))
                    }))
                    (form("Move", None, "move", spaces::choice(visit, "To the space", Some(&item.space))?))
                }
                (form("Revoke", None, "revoke", required("reason", "Why does it no longer hold?")))
            }
            @if matches!(item.standing, Standing::Accepted | Standing::Rejected | Standing::Revoked) {
                @if let Some(last) = visit.last_change(item.id)? {
                    form.inline method="post" action=(to) {
                        (hidden("note", last.step.note)) (hidden("receipt", last.step.receipt))
                        button name="act" value="undo" { (last.label) }
                    }
                }
            }
            a.button.danger href={ "/forget/" (item.id) } { "Forget…" }
        }
    })
}

pub(super) fn change(visit: &Visit) -> Result<Reply> {
    let (subject, fields) = (visit.subject.as_str(), &visit.fields);
    let person = visit.as_seen()?;
    let make = |change: Change| change.run(&person, Channel::Local);
    let need = |name| fields.need(name).map(str::to_owned);
    let done = match fields.need("act")? {
        "approve" => person.approve(&[subject]).map(|_| "Approved."),
        "replace" => {
            let new = person.replace_with(subject)?.items.remove(0);
            return Reply::done(&url(new.id), &supersede::outcome(visit, &new));
        }
        "unpark" => person.unpark(subject, fields.need("fate")?.parse()?, fields.get("reason")).map(|_| "Closed."),
        "reject" => person.reject(&[subject], fields.get("reason")).map(|_| "Rejected."),
        "reaffirm" => person.reaffirm(&[subject]).map(|_| "Saved."),
        "reword" => person.reword(subject, fields.need("text")?).map(|_| "Saved."),
        "revoke" => person.revoke(&[subject], fields.need("reason")?).map(|_| "Revoked."),
        "close" => make(Change::Close { note: subject.into(), outcome: need("outcome")? }).map(|_| "Saved."),
        "attend" => {
            let attention = fields.need("attention")?.parse()?;
            let until = Condition { when: fields.get("when").map(str::to_owned), ..Condition::default() };
            make(Change::Attention { note: subject.into(), attention, reason: need("reason")?, until })
                .map(|_| "Saved.")
        }
        "move" => person.relocate(subject, fields.need("space")?).map(|_| "Saved."),
        "undo" => {
            let step = Undoable { note: fields.need("note")?.parse()?, receipt: fields.need("receipt")?.parse()? };
            person.undo_steps(&[step]).map(|_| "Undone.")
        }
        "link" => {
            let relation = fields.need("relation")?.parse()?;
            let why = fields.owned("why");
            make(Change::Link { from: subject.into(), relation, to: need("target")?, why }).map(|_| "Linked.")
        }
        "accompany" => {
            let state = fields.get("state").map(str::parse).transpose()?;
            make(Change::Companion { document: subject.into(), purpose: fields.owned("purpose"), state })
                .map(|_| "Saved.")
        }
        "supersede" => return supersede::save(visit),
        "park" => return park(visit),
        other => return Err(unknown_act(other)),
    }?;
    Reply::done(&url(subject.parse::<wellkept_core::Citation>()?.id()), done)
}

/// A branch that leads back to this note.
fn park(visit: &Visit) -> Result<Reply> {
    let item = visit.show(&visit.subject, &Filter::default())?.item;
    let request = Park {
        text: item.text,
        reason: visit.fields.owned("rationale").unwrap_or_default(),
        from: Some(item.id.to_string()),
        space: Some(item.space),
        project: item.project,
        condition: visit.fields.arguments()?,
        ..Park::default()
    };
    let person = visit.as_seen()?;
    Reply::done(&url(request.run(&person, Channel::Local)?.item.id), "Parked. It comes back when its moment does.")
}

/// The other end is found by searching, so that nobody has to know an id.
pub(super) fn choose_link(visit: &Visit) -> Result<Reply> {
    let seen = visit.seen(&visit.subject, &Filter::default())?;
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
            form.stack method="post" action=(form_url(item.id, seen)) {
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
    Ok(Reply::page("Link", body)?.within(Some(&item.space)))
}
