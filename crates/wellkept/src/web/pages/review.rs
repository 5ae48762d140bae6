//! A sitting of review, one item at a time and one key each. The rules are the library's `Sitting`.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::api::Narrowing;
use wellkept_core::sitting::{Agenda, Answer, Decided, Sitting};
use wellkept_core::text::{counted, shorten, visible};
use wellkept_core::tokens::Secret;
use wellkept_core::{Edit, Error, Filter, Item, Question, ReviewItem, Seen};

use super::unknown_act;
use crate::transport::lock;
use crate::web::fields::Fields;
use crate::web::html::forms::{drawer, hidden, submit};
use crate::web::html::items::voice;
use crate::web::html::words::{capital, name};
use crate::web::html::{empty, forms, items, notices};
use crate::web::visit::{OpenSitting, Reply, Visit};

const OPEN_SITTINGS: usize = 32;
const MOST_NAMED: usize = 3;
const QUOTED_BYTES: usize = 900;
const NEIGHBOUR_BYTES: usize = 260;
const MOST_AFFECTED: usize = 8;

pub(super) fn count(visit: &Visit) -> Result<Reply> {
    let status = visit.status(&Filter::default())?;
    Ok(Reply::Part(html! { @if status.proposals + status.flagged > 0 { (status.proposals + status.flagged) } }))
}

/// Does `work` in the sitting that the address names, or in a new one. It is given the fields that lead back there.
fn in_sitting(visit: &Visit, work: impl FnOnce(&mut OpenSitting, &Fields) -> Result<Reply>) -> Result<Reply> {
    let ticket = visit.fields.owned("sitting").unwrap_or_else(new_ticket);
    let address = visit.fields.only(&["space", "project"]).with("sitting", &ticket);
    let filter = address.arguments::<Narrowing>()?.filter(visit.clock())?;
    let mut sittings = lock(&visit.app.sittings);
    let known = sittings.iter().position(|open| open.ticket == ticket).and_then(|index| sittings.remove(index));
    sittings.push_front(known.unwrap_or_else(|| OpenSitting { ticket, sitting: Sitting::new(&filter), undone: None }));
    sittings.truncate(OPEN_SITTINGS);
    work(&mut sittings[0], &address)
}

/// It only tells sittings apart, so a few random letters will do.
fn new_ticket() -> String {
    Secret::random().to_string().chars().rev().take(12).collect()
}

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    in_sitting(visit, |open, address| {
        let agenda = open.sitting.agenda(visit)?;
        let (url, back) = (address.url("/review"), address.url("/review/turn"));
        let body = html! {
            header.heading {
                h1 { "Review" }
                p.aside hidden[agenda.to_go() + agenda.skipped + agenda.beyond == 0] {
                    (agenda.to_go()) " to go"
                    @if agenda.skipped > 0 { ", " a href=(back) { (agenda.skipped) " skipped" } }
                    @if agenda.beyond > 0 { ", " (agenda.beyond) " more after those" }
                }
            }
            (last_step(visit, open, &url))
            (notices(&agenda.notices))
            @match agenda.group.first() {
                Some(current) => {
                    (card(visit, current, &url)?)
                    @if agenda.group.len() > 1 { (together(visit, &agenda.group, &url)) }
                    (up_next(&agenda.later, address))
                }
                None => (ending(&agenda, address)),
            }
            @if open.sitting.decided().len() > 1 {
                h2.label { "Decided in this sitting" }
                ul.plain.aside {
                    @for decided in open.sitting.decided().iter().rev() { li { (told(visit, decided)) } }
                }
            }
        };
        Reply::page("Review", body)
    })
}

/// What was just decided or undone, and the way back.
fn last_step(visit: &Visit, open: &OpenSitting, url: &str) -> Markup {
    let decided = open.sitting.decided();
    let undoable = decided.iter().rfind(|decided| decided.can_undo());
    html! {
        @if open.undone.is_some() || !decided.is_empty() {
            .done.step {
                p role="status" {
                    @match (&open.undone, decided.last()) {
                        (Some(undone), _) => { "Undone: " (told(visit, undone)) }
                        (None, Some(last)) => (told(visit, last)),
                        (None, None) => {}
                    }
                }
                @if let Some(undoable) = undoable {
                    form.inline method="post" action=(url) {
                        (hidden("decisions", decided.len()))
                        button name="act" value="undo" data-key="u" {
                            "Undo"
                            @if open.undone.is_some() || decided.last().is_some_and(|last| !last.can_undo()) {
                                " the one before (" (undoable.verb) ")"
                            }
                            " " kbd { "U" }
                        }
                    }
                }
            }
        }
    }
}

fn told(visit: &Visit, decided: &Decided) -> Markup {
    let named: Vec<String> = decided.ids.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    let others = decided.ids.len() - named.len();
    html! {
        (visit.sentence(&format!("{} {}", capital(decided.verb), named.join(", "))))
        @if others > 0 { " and " (counted(others, "other")) }
    }
}

fn ending(agenda: &Agenda, address: &Fields) -> Markup {
    let skipped = html! { a.button href=(address.url("/review/turn")) { "Go back to what you skipped" } };
    match (agenda.skipped, agenda.beyond) {
        (0, 0) => empty(
            "All clear",
            html! {
                "Proposals from your agents come here, and so do notes whose grounds have changed."
            },
        ),
        (_, 0) => empty("That was the last one", skipped),
        _ => empty(
            "That is enough for one sitting",
            html! {
                a.button href=(address.with("more", true).url("/review/turn")) { "Go on" }
                @if agenda.skipped > 0 { " " (skipped) }
            },
        ),
    }
}

fn card(visit: &Visit, reviewed: &ReviewItem, url: &str) -> Result<Markup> {
    let item = &reviewed.item;
    Ok(html! {
        article.review {
            section.claim {
                (visit.byline(item))
                @if let Some(title) = &item.title { h2 { (visible(title)) } }
                p.statement { (visible(&item.text)) }
                (to_weigh(visit, reviewed))
                (affected(visit, reviewed)?)
            }
            section.grounds { (grounds(visit, reviewed)) }
            footer.actions { (choices(visit, reviewed, url)) }
        }
    })
}

/// All that a yes accepts beside the words, and all that speaks against it: the same alone and in a group.
fn to_weigh(visit: &Visit, reviewed: &ReviewItem) -> Markup {
    let item = &reviewed.item;
    html! {
        (visit.operation(item))
        @for concern in item.concerns.iter().filter(|concern| !concern.reaffirmed) {
            p.notice { (visit.sentence(&capital(&concern.reason))) "." }
        }
        @for warning in &reviewed.warnings {
            p.notice[reviewed.doubtful].aside[!reviewed.doubtful] { (visit.sentence(warning)) }
        }
        @if let Some(note) = &item.note { (visit.particulars(item, note)) }
        (difference(reviewed))
        @if let Some(readers) = &reviewed.readers { p.aside.readers { (visible(readers)) } }
    }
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
        @if reviewed.context.is_empty() && reviewed.about.is_empty() && reviewed.question == Question::Proposal {
            p.aside { "You have only its author's word for it." }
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
            (items::excerpt(&turn))
        }
    }
}

fn choices(visit: &Visit, reviewed: &ReviewItem, url: &str) -> Markup {
    let (choices, shown) = (reviewed.question.choices(), hidden("seen", reviewed.seen));
    let (yes, why) = match reviewed.question {
        Question::Flagged => ("Still holds".to_owned(), "Why does it no longer hold?"),
        Question::Proposal if reviewed.open_space.is_some() => {
            ("Approve for me alone".to_owned(), "Why? Enter skips it.")
        }
        Question::Proposal if reviewed.correction.is_some() => {
            ("Approve as disputed".to_owned(), "Why? Enter skips it.")
        }
        Question::Proposal => (capital(choices.yes), "Why? A reason teaches the compiler; Enter skips it."),
        _ => (capital(choices.yes), "Why? Enter skips it."),
    };
    let no = capital(choices.no);
    html! {
        form.inline method="post" action=(url) {
            (shown)
            @if let Some(correction) = &reviewed.correction {
                (hidden("new", correction.new))
                button.primary name="act" value="replace" data-key="p" data-accepts {
                    "Replace the older note" @if correction.space != reviewed.item.space { ", in " (correction.space) }
                    " " kbd { "P" }
                }
            }
            @if reviewed.can_stand_beside() {
                button name="act" value="beside" data-key="b" data-accepts { "Both hold " kbd { "B" } }
            }
            @if let Some(space) = &reviewed.open_space {
                (hidden("into", space))
                button.primary[reviewed.correction.is_none()] name="act" value="into" data-key="o" data-accepts {
                    "Approve for my agents, in " (space) " " kbd { "O" }
                }
            }
            button.primary[reviewed.correction.is_none() && reviewed.open_space.is_none()] name="act" value="yes"
                data-key="a" data-accepts { (yes) " " kbd { "A" } }
        }
        (drawer(url, &no, Some("r"), html! {
            (shown)
            @if choices.needs_reason { (forms::required("reason", why)) } @else { (forms::line("reason", why, None)) }
            (submit("no", &format!("{no} it")))
        }))
        @if choices.can_reword {
            (drawer(url, "Edit", Some("e"), html! {
                (shown) (forms::text("text", "Your wording (Ctrl-Enter accepts it)", &reviewed.item.text))
                (submit("reword", "Accept these words"))
            }))
        }
        form.inline method="post" action=(url) {
            (hidden("id", reviewed.item.id))
            button name="act" value="skip" data-key="s" { "Skip " kbd { "S" } }
        }
        a.quiet href=(visit.address(&reviewed.item)) { "Open the " (reviewed.item.item_type) }
    }
}

/// Every member is shown whole, since the person accepts only what they have seen.
fn together(visit: &Visit, group: &[ReviewItem], url: &str) -> Markup {
    let choices = group[0].question.choices();
    html! {
        form.panel.group method="post" action=(url) {
            h2 { "Decide " (counted(group.len(), &group[0].item.item_type.to_string())) " together" }
            p.aside {
                (visit.sentence(&capital(&group[0].group))) "."
                @if group.iter().any(|member| member.doubtful) { " Those in doubt are not ticked." }
            }
            @for member in group {
                .member {
                    label.switch {
                        input type="checkbox" name="seen" value=(member.seen) checked[!member.doubtful];
                        span.words {
                            @if let Some(title) = &member.item.title { strong { (visible(title)) } }
                            (visible(&member.item.text))
                        }
                    }
                    (visit.byline(&member.item))
                    @for quote in quotes(&member.item) {
                        p.aside { "Quotes “" (visible(&shorten(quote, NEIGHBOUR_BYTES))) "”" }
                    }
                    (to_weigh(visit, member))
                }
            }
            // Enter in the reason would otherwise press the first button, which accepts them all.
            button hidden disabled {}
            .actions {
                button name="act" value="yes" data-key="G" data-accepts { (capital(choices.yes)) " them " kbd { "⇧G" } }
                @if let Some(space) = ReviewItem::open_space_of(group) {
                    (hidden("into", space))
                    button name="act" value="into" data-accepts { "Approve them for my agents, in " (space) }
                }
                button name="act" value="no" { (capital(choices.no)) " them" }
                input name="reason" aria-label="Reason" placeholder="Reason" autocomplete="off";
            }
        }
    }
}

fn quotes(item: &Item) -> impl Iterator<Item = &String> {
    item.note.iter().flat_map(|note| &note.cites).filter_map(|cite| cite.quote.as_ref())
}

fn up_next(later: &[ReviewItem], address: &Fields) -> Markup {
    html! {
        @if !later.is_empty() {
            h2.label { "Up next" }
            ul.queue {
                @for ReviewItem { item, .. } in later {
                    li { a href=(address.with("id", item.id).url("/review/turn")) { (name(item, 110)) } }
                }
            }
        }
    }
}

/// Moves about in the sitting, which decides nothing: to one item, on to more, or back to what was skipped.
pub(super) fn turn(visit: &Visit) -> Result<Reply> {
    in_sitting(visit, |open, address| {
        match (visit.fields.get("id"), visit.fields.get("more")) {
            (Some(id), _) => open.sitting.turn_to(id.parse()?),
            (None, Some(_)) => open.sitting.go_on(),
            (None, None) => open.sitting.unskip(),
        }
        Ok(Reply::Go(address.url("/review")))
    })
}

pub(super) fn decide(visit: &Visit) -> Result<Reply> {
    let fields = &visit.fields;
    let shown: Vec<Seen> = fields.all("seen").into_iter().map(str::parse).collect::<Result<_, _>>()?;
    in_sitting(visit, |OpenSitting { sitting, undone, .. }, address| {
        let mut answer = |answer| sitting.decide(visit, &shown, answer).map(|_| None);
        *undone = match fields.need("act")? {
            "yes" => answer(Answer::Yes)?,
            "beside" => answer(Answer::Beside)?,
            "into" => answer(Answer::Into(fields.need("into")?))?,
            "replace" => answer(Answer::Replace(fields.need("new")?.parse()?))?,
            "no" => answer(Answer::No { reason: fields.get("reason").unwrap_or_default() })?,
            "reword" => answer(Answer::Reword(fields.need("text")?))?,
            "skip" => {
                sitting.skip(fields.need("id")?.parse()?);
                undone.take()
            }
            "undo" if fields.owned("decisions") == Some(sitting.decided().len().to_string()) => {
                Some(sitting.undo(visit)?)
            }
            "undo" => {
                return Err(Error::refused("this review has moved on in another tab. Reload it.").into());
            }
            other => return Err(unknown_act(other)),
        };
        Ok(Reply::Go(address.url("/review")))
    })
}
