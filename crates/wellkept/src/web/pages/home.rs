//! Today: what waits, what is due, where each project's branches stopped, and whether capture is working.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::hooks::Capture;
use wellkept_core::text::{counted, visible};
use wellkept_core::{Ask, DueState, Filter, ProjectEntry, Status};

use super::{admin, branches, brief, project};
use crate::web::html::forms::hidden;
use crate::web::html::words::{capital, message};
use crate::web::html::{notices, pager};
use crate::web::visit::{Reply, Visit};

const PROJECTS: usize = 4;
const BRANCHES: usize = 3;
const UNFOLDED_SECTIONS: usize = 3;
/// In tokens: enough to take up the thread, and short enough to read several.
const BRIEF_BUDGET: usize = 800;

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let (all, now) = (Filter::default(), visit.clock().now());
    let (status, captures) = (visit.status(&all)?, visit.capture_status(&visit.app.places)?);
    let projects = visit.list_projects(&all)?;
    let is_new = status.conversations + status.documents + status.notes + status.proposals == 0;
    let greeting = match now.hour() {
        4..12 => "Good morning",
        12..18 => "Good afternoon",
        _ => "Good evening",
    };
    let body = html! {
        header.opening { p.eyebrow { (now.strftime("%A, %-d %B")) } h1 { (greeting) } }
        (notices(&status.notices))
        .columns {
            div { @if is_new { (welcome()) } @else { (waiting(&status)) (due(visit)?) (work(visit, &projects)?) } }
            aside { (holdings(&status)) (project_list(&projects)) @if !is_new { (offers(visit)?) } (capture(visit, &status, &captures)) }
        }
    };
    Reply::page("Today", body)
}

fn welcome() -> Markup {
    html! {
        section.panel {
            h2 { "Nothing is kept yet" }
            p { "Your tools have been writing history all along. Bring it in, and it can be searched within a minute." }
            p { "Or drop a file on this page: an export of your chats, a spreadsheet, a PDF." }
            p.aside { (message("For coding tools, run `kept setup` in a terminal, and new conversations will arrive by themselves.")) }
            p.actions {
                a.button.primary href="/import" { "Import your history" } a.button href="/new" { "Write a note" }
            }
        }
    }
}

fn waiting(status: &Status) -> Markup {
    let parts = [(status.proposals, "proposal"), (status.flagged, "flagged note")];
    let parts: Vec<_> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
    html! {
        @if parts.is_empty() {
            p.calm { "Nothing waits for your review." }
        } @else {
            section.invitation {
                div { h2 { (parts.join(" and ")) " to review" } p { "Agents treat a proposal as unconfirmed until you accept it." } }
                a.button.primary href="/review" data-key="r" { "Review " kbd { "R" } }
            }
        }
    }
}

fn due(visit: &Visit) -> Result<Markup> {
    let mut due = visit.due(&Filter::default())?;
    due.retain(|due| matches!(due.state, DueState::Due | DueState::Resting));
    Ok(html! {
        @if !due.is_empty() {
            section.panel.due {
                h2 { "Due" }
                ul.cards {
                    @for due in &due { li { (visit.card(&due.item)) p.aside { (visit.sentence(&capital(&due.why))) } } }
                }
            }
        }
    })
}

fn work(visit: &Visit, projects: &[ProjectEntry]) -> Result<Markup> {
    let offset = visit.filter(PROJECTS)?.offset;
    let active: Vec<_> = projects.iter().filter(|project| project.conversations > 0).collect();
    let most = if active.len() == 1 { 2 * BRANCHES } else { BRANCHES };
    let mut ask = Ask::new("", Filter::default());
    (ask.budget, ask.preview) = (Some(BRIEF_BUDGET), true);
    Ok(html! {
        @if active.is_empty() {
            section.panel { h2 { "Where things stand" } (brief::sections(visit, &visit.resume(&ask)?, UNFOLDED_SECTIONS)) }
        }
        @for own in active.iter().skip(offset).take(PROJECTS) {
            section.panel.project {
                header {
                    h2 { a href=(project::address(own)) { (visible(&own.item.text)) } }
                    a.quiet href={ (project::address(own)) "?tab=branches" } { "All branches" }
                }
                (branches::list(visit, &branches::of_project(visit, &own.item, 0, most)?))
            }
        }
        (pager(visit, "/", offset, PROJECTS, offset.saturating_add(PROJECTS) < active.len()))
    })
}

/// What would make the memory better, and has not been done.
fn offers(visit: &Visit) -> Result<Markup> {
    let (unread, model) = (visit.unread_conversations()?, visit.spending().ok().and_then(|spending| spending.model));
    Ok(html! {
        @if unread > 0 || model.is_none() { h2.label { "Find what is worth keeping" } }
        @if unread > 0 {
            form.offer method="post" action="/admin" {
                p.aside {
                    (counted(unread, "conversation")) " not read yet."
                    @if let Some(model) = &model { " " (message(&format!("in the spaces that allow it, they go to {model}."))) }
                }
                (hidden("from", "today")) button name="act" value="compile" { "Compile now" }
            }
        }
        @if model.is_none() {
            p.aside { "A language model finds far more. " a href="/admin?tab=model" { "Choose a model" } }
        }
        @if visit.app.vault.missing_encoder().is_some() { h2.label { "Search by meaning" } (admin::download_offer(visit, "today")) }
    })
}

fn project_list(projects: &[ProjectEntry]) -> Markup {
    let list = |projects: &[ProjectEntry]| {
        html! {
            ul.counts {
                @for own in projects {
                    li { a href=(project::address(own)) { span { (visible(&own.item.text)) } small { (own.conversations) } } }
                }
            }
        }
    };
    let (first, rest) = projects.split_at(projects.len().min(2 * PROJECTS));
    html! {
        @if !projects.is_empty() { h2.label { "Projects" } (list(first)) }
        @if !rest.is_empty() { details.fold { summary { (rest.len()) " more" } (list(rest)) } }
    }
}

fn holdings(status: &Status) -> Markup {
    let counts = [("notes", status.notes), ("conversations", status.conversations), ("documents", status.documents)];
    html! {
        h2.label { "Kept" }
        ul.counts {
            @for (name, count) in counts {
                li { a href={ "/library?tab=" (name) } { span { (capital(name)) } strong { (count) } } }
            }
        }
    }
}

fn capture(visit: &Visit, status: &Status, captures: &BTreeMap<String, Capture>) -> Markup {
    let is_in_use = |tool: &&String| {
        status.tools.contains_key(*tool) || captures[*tool].files > 0 || failing(&captures[*tool]).is_some()
    };
    let tools: BTreeSet<&String> = status.tools.keys().chain(captures.keys()).filter(is_in_use).collect();
    html! {
        h2.label { "Capture" }
        @if tools.is_empty() { p.aside { "No tool's history was found on this machine." } }
        ul.health {
            @for tool in tools {
                @let capture = captures.get(tool).cloned().unwrap_or_default();
                @let (class, words) = health(visit, &capture);
                li.(class) {
                    strong { @if wellkept_core::Tool::is_any_program(tool) { "Other programs" } @else { (visible(tool)) } }
                    span { (words) }
                    @if let Some(at) = status.tools.get(tool).and_then(|kept| kept.latest) {
                        span { "Latest turn: " (visit.date(at)) }
                    }
                }
            }
        }
    }
}

/// The last error, unless capture has worked since.
fn failing(capture: &Capture) -> Option<String> {
    let error = capture.log.last_error.as_ref().filter(|error| Some(error.at) >= capture.log.last_worked);
    error.map(|error| error.cause.to_string())
}

fn health(visit: &Visit, capture: &Capture) -> (&'static str, Markup) {
    match (failing(capture), capture.unread, capture.log.last_worked) {
        (Some(cause), ..) => ("bad", message(&cause)),
        (None, 1.., _) => ("warn", html! { a href="/import" { (counted(capture.unread, "file")) " not read yet" } }),
        (None, 0, Some(at)) => ("good", html! { "Hook last worked " (visit.minute(at)) }),
        (None, 0, None) => ("idle", html! { "By import; no hook has run" }),
    }
}
