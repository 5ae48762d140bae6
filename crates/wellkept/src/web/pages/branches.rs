//! Where each of a project's branches stopped, and the ways to carry on from there.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::text::visible;
use wellkept_core::{Ask, BranchWork, Filter, Item};

use crate::web::html::words::{capital, name};
use crate::web::html::work::digest;
use crate::web::visit::{Reply, Visit};

/// A page of the project's branches. Git is asked, in the project's own folder, which of them are merged.
pub(super) fn of_project(visit: &Visit, project: &Item, offset: usize, limit: usize) -> Result<Vec<BranchWork>> {
    let mut filter = Filter::default();
    (filter.project, filter.offset, filter.limit) = (Some(project.id.to_string()), offset, Some(limit));
    Ok(visit.in_project(&project.id.to_string())?.branches(&filter)?)
}

pub(super) fn list(visit: &Visit, branches: &[BranchWork]) -> Markup {
    html! {
        @for branch in branches {
            article.branch {
                p.byline {
                    @if let Some(name) = &branch.name { code.name { (visible(name)) } }
                    @if let Some(state) = branch.state { span.badge.accepted[state == "merged"] { (capital(state)) } }
                    @if let Some(source) = &branch.last.source { span.fact { (visible(&source.tool)) } }
                    @if let Some(at) = branch.last.at { span.fact { (visit.date(at)) } }
                    @if let Some(summary) = &branch.last.work.summary { span.fact { (summary) } }
                }
                a.words href=(visit.address(&branch.last)) { strong { (name(&branch.last, 110)) } }
                @if !branch.lines.is_empty() {
                    (digest(&branch.lines))
                    .actions.small { (carry_on(&branch.last, branch.reopen.as_deref())) }
                }
            }
        }
    }
}

pub(super) fn carry_on(conversation: &Item, reopen: Option<&str>) -> Markup {
    html! {
        button type="button" data-copy-from={ "/handoff/" (conversation.id) }
            title="All that another tool needs to carry on" { "Copy the handoff" }
        @if let Some(command) = reopen {
            button type="button" data-copy=(command) title=(command) { "Copy the command that reopens it" }
        }
    }
}

/// For the script to put on the clipboard.
pub(super) fn handoff(visit: &Visit) -> Result<Reply> {
    let mut ask = Ask::new("", Filter::default());
    ask.about = Some(visit.subject.clone());
    Ok(Reply::Part(html! { pre { (wellkept_core::text::framed(&visit.handoff(&ask)?.text)) } }))
}
