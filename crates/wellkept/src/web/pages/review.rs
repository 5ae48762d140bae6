//! The queue, one item at a time and one key each.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::internal::{counted, visible};
use wellkept_core::{Edit, Filter, Item, ReviewItem};

use super::unknown_act;
use crate::web::html::forms::{drawer, hidden, submit};
use crate::web::html::items::voice;
use crate::web::html::words::{capital, marked, name};
use crate::web::html::{empty, forms, notices, query};
use crate::web::visit::{Reply, Visit};

const SITTING: usize = 20;
const QUOTED_BYTES: usize = 900;
const NEIGHBOUR_BYTES: usize = 260;
const MOST_AFFECTED: usize = 8;

pub(super) fn count(visit: &Visit) -> Result<Reply> {
    let status = visit.status(&Filter::default())?;
    Ok(Reply::Part(html! { @if status.proposals + status.flagged > 0 { (status.proposals + status.flagged) } }))
}

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let mut filter = visit.filter(SITTING)?;
    filter.limit = Some(SITTING);
    let (review, skipped) = (visit.review(&filter)?, filter.offset);
    let left = review.items.len() + review.waiting;
    let body = html! {
        header.heading {
            h1 { "Review" }
            @if left > 0 {
                p.aside { (left) " to go" @if skipped > 0 { ", " a href="/review" { (skipped) " skipped" } } }
            }
            (undo(visit))
        }
        (notices(&review.notices))
        @match review.items.first() {
            Some(current) => {
                @let group: Vec<_> = review.items.iter().take_while(|other| other.group == current.group).collect();
                (card(visit, current, skipped)?)
                @if group.len() > 1 { (together(visit, &group, skipped)) }
                (up_next(visit, &review.items, group.len(), skipped))
            }
            None if skipped > 0 => (empty("That was the last one", html! {
                a href="/review" { "Go back to what you skipped" }
            })),
            None => (empty("All clear", html! {
                "Proposals from your agents come here, and so do notes whose grounds have changed."
            })),
        }
    };
    Reply::page("Review", body)
}

fn undo(visit: &Visit) -> Markup {
    html! {
        @if let Some(receipt) = visit.fields.get("undo") {
            form.undo method="post" action=(visit.fields.only(&["offset"]).url("/review")) {
                (hidden("receipt", receipt))
                button name="act" value="undo" data-key="u" { "Undo the last decision " kbd { "U" } }
            }
        }
    }
}

fn card(visit: &Visit, reviewed: &ReviewItem, skipped: usize) -> Result<Markup> {
    let item = &reviewed.item;
    Ok(html! {
        article.review {
            section.claim {
                (visit.byline(item))
                @if let Some(title) = &item.title { h2 { (visible(title)) } }
                p.statement { (visible(&item.text)) }
                (visit.motion(item))
                @if let Some(concern) = &reviewed.because {
                    p.notice { (visit.sentence(&capital(&concern.reason))) "." }
                }
                @if let Some(why) = &reviewed.obsolete { p.notice { (visit.sentence(&capital(why))) } }
                @if let Some(note) = &item.note { (visit.particulars(item, note)) }
                (difference(reviewed))
                (affected(visit, reviewed)?)
            }
            section.grounds { (grounds(visit, reviewed)) }
            footer.actions { (choices(visit, reviewed, skipped)) }
        }
    })
}

fn difference(reviewed: &ReviewItem) -> Markup {
    html! {
        @if !reviewed.diff.is_empty() {
            h3.label { "What changes" }
            p.diff {
                @for part in &reviewed.diff {
                    @match part.edit {
                        Edit::Removed => del { (visible(&part.text)) },
                        Edit::Added => ins { (visible(&part.text)) },
                        _ => (visible(&part.text)),
                    }
                }
            }
        }
    }
}

/// What rests on the note itself if it is flagged, and otherwise on what it would change.
fn affected(visit: &Visit, reviewed: &ReviewItem) -> Result<Markup> {
    let mut filter = Filter::default();
    filter.limit = Some(MOST_AFFECTED);
    let roots = if reviewed.because.is_some() { std::slice::from_ref(&reviewed.item) } else { &reviewed.about };
    let mut affected = Vec::new();
    for root in roots {
        affected.extend(visit.trace(&root.id.to_string(), &filter)?.affects);
    }
    affected.retain(|traced| traced.item.id != reviewed.item.id);
    Ok(html! {
        @if !affected.is_empty() {
            h3.label { "What it would affect" }
            ul.plain { @for traced in &affected { li { (visit.mention(&traced.item)) } } }
        }
    })
}

fn grounds(visit: &Visit, reviewed: &ReviewItem) -> Markup {
    let note = reviewed.item.note.as_deref();
    let is_cited = |turn: &Item| note.is_some_and(|note| note.cites.iter().any(|cite| cite.citation == turn.citation));
    html! {
        @for turns in &reviewed.context {
            h3.label { "Where it comes from" }
            @for turn in turns { (excerpt(visit, turn, is_cited(turn))) }
        }
        @for why in note.iter().flat_map(|note| &note.cites).filter_map(|cite| cite.unavailable) {
            p.notice { "A quote cannot be shown: " (why) "." }
        }
        @if let Some(quote) = note.and_then(|note| note.awaited_quote.as_ref()) {
            p.notice {
                "It quotes you as saying “" (visible(quote))
                "”. No such words have been captured, so this is unchecked."
            }
        } @else if reviewed.context.is_empty() && reviewed.about.is_empty() {
            p.aside { "It cites nothing. You have only its author's word for it." }
        }
        @if !reviewed.about.is_empty() { h3.label { "What it is about" } (visit.cards(&reviewed.about)) }
    }
}

fn excerpt(visit: &Visit, turn: &Item, is_cited: bool) -> Markup {
    let mut turn = turn.clone();
    let quoted = turn.highlights.first().map_or(0, |range| range.len() * 2);
    turn.shorten(if is_cited { QUOTED_BYTES.max(quoted) } else { NEIGHBOUR_BYTES });
    html! {
        a.excerpt.cited[is_cited] href=(visit.address(&turn)) {
            span.who {
                (turn.title.as_deref().map_or_else(|| voice(&turn), visible))
                @if let (true, Some(at)) = (is_cited, turn.at) { ", " (visit.date(at)) }
            }
            (marked(&turn.text, &turn.highlights))
        }
    }
}

fn choices(visit: &Visit, reviewed: &ReviewItem, skipped: usize) -> Markup {
    let (url, note) = (query("offset", skipped).url("/review"), hidden("note", reviewed.item.citation));
    let (act, label) = if reviewed.because.is_some() { ("reaffirm", "Still holds") } else { ("approve", "Approve") };
    let skip = visit.fields.only(&["undo"]).with("offset", skipped + 1).url("/review");
    html! {
        form.inline method="post" action=(url) {
            (note)
            button.primary name="act" value=(act) data-key="a" { (label) " " kbd { "A" } }
        }
        @if reviewed.because.is_some() {
            (drawer(&url, "Revoke", Some("r"), html! {
                (note) (forms::required("reason", "Why does it no longer hold?")) (submit("revoke", "Revoke it"))
            }))
        } @else {
            (drawer(&url, "Reject", Some("r"), html! {
                (note) (forms::line("reason", "Why? A reason teaches the compiler; Enter skips it.", None))
                (submit("reject", "Reject it"))
            }))
        }
        (drawer(&url, "Edit", Some("e"), html! {
            (note) (forms::text("text", "Your wording (Ctrl-Enter accepts it)", &reviewed.item.text))
            (submit("reword", "Accept these words"))
        }))
        a.button href=(skip) data-key="s" { "Skip " kbd { "S" } }
        a.quiet href=(visit.address(&reviewed.item)) { "Open the note" }
    }
}

/// Every member is shown whole, since the person accepts only what they have seen.
fn together(visit: &Visit, group: &[&ReviewItem], skipped: usize) -> Markup {
    let acts = match group[0].because {
        Some(_) => [("reaffirm", "They still hold"), ("revoke", "Revoke them")],
        None => [("approve", "Approve them"), ("reject", "Reject them")],
    };
    html! {
        form.panel.group method="post" action=(query("offset", skipped).url("/review")) {
            h2 { "Decide " (counted(group.len(), "note")) " together" }
            p.aside { (visit.sentence(&capital(&group[0].group))) }
            @for ReviewItem { item, .. } in group {
                .member {
                    label.switch {
                        input type="checkbox" name="note" value=(item.citation) checked;
                        span.words { (visible(&item.text)) }
                    }
                    (visit.motion(item))
                    (visit.byline(item))
                    @if let Some(note) = &item.note { (visit.particulars(item, note)) }
                }
            }
            // Enter in the reason would otherwise press the first button, which accepts them all.
            button hidden disabled {}
            .actions {
                button name="act" value=(acts[0].0) data-key="G" { (acts[0].1) " " kbd { "⇧G" } }
                button name="act" value=(acts[1].0) { (acts[1].1) }
                input name="reason" aria-label="Reason" placeholder="Reason" autocomplete="off";
            }
        }
    }
}

fn up_next(visit: &Visit, items: &[ReviewItem], shown: usize, skipped: usize) -> Markup {
    let to = |index: usize| visit.fields.only(&["undo"]).with("offset", skipped + index).url("/review");
    html! {
        @if items.len() > shown {
            h2.label { "Up next" }
            ul.queue {
                @for (index, next) in items.iter().enumerate().skip(shown) {
                    li { a href=(to(index)) { (name(&next.item, 110)) } }
                }
            }
        }
    }
}

pub(super) fn decide(visit: &Visit) -> Result<Reply> {
    let (fields, back) = (&visit.fields, visit.fields.only(&["offset"]));
    let notes = || fields.need("note").map(|_| fields.all("note"));
    let decided = match fields.need("act")? {
        "approve" => visit.approve(&notes()?)?,
        "reject" => visit.reject(&notes()?, fields.get("reason"))?,
        "reaffirm" => visit.reaffirm(&notes()?)?,
        "revoke" => visit.revoke(&notes()?, fields.need("reason")?)?,
        "reword" => visit.reword(fields.need("note")?, fields.need("text")?)?,
        "undo" => {
            fields.need("receipt")?.split(',').try_for_each(|receipt| visit.undo(Some(receipt)).map(drop))?;
            return Reply::done(&back.url("/review"), "undone");
        }
        other => return Err(unknown_act(other)),
    };
    // A decision about notes in several spaces has a receipt in each.
    let mut receipts = std::collections::BTreeSet::new();
    for item in &decided.items {
        let log = visit.log(Some(&item.id.to_string()), &Filter::default())?;
        receipts.extend(log.items.first().map(|latest| latest.receipt.to_string()));
    }
    Ok(Reply::Go(back.with("undo", Vec::from_iter(receipts).join(",")).url("/review")))
}
