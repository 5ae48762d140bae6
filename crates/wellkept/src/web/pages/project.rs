//! One project: its activity, recap, branches, subjects, threads, files and folders, and merging others into it.

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};
use wellkept_core::api::Narrowing;
use wellkept_core::text::{counted, visible};
use wellkept_core::{Ask, Error, Filter, Flag, Kind, Listing, Missing, ProjectEntry};

use super::{activity, branches, brief, unknown_act};
use crate::render::failure::Usage;
use crate::web::html::forms::{hidden, input, submit};
use crate::web::html::work::files;
use crate::web::html::{notices, pager, query, tabs};
use crate::web::visit::{Reply, Visit};

const BRANCHES: usize = 12;
const MOST_LISTED: usize = 15;

pub(super) fn address(project: &ProjectEntry) -> String {
    format!("/projects/{}", project.item.id)
}

/// Two projects may have one name, so the choice goes by id.
pub(super) fn choice(visit: &Visit) -> Result<Markup> {
    let (projects, chosen) = (visit.list_projects(&Filter::default())?, visit.fields.get("project"));
    Ok(html! {
        @if !projects.is_empty() {
            label {
                span { "Project" }
                select name="project" {
                    option value="" { "Any" }
                    @for ProjectEntry { item, .. } in &projects {
                        option value=(item.id) selected[chosen == Some(&item.text) || chosen == Some(&item.id.to_string())] {
                            (visible(&item.text))
                        }
                    }
                }
            }
        }
    })
}

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let all = visit.in_project(&visit.subject)?.list_projects(&Filter::default())?;
    let missing = || Error::NotFound(Missing::Reference(visit.subject.clone()));
    let mut own = Filter::default();
    own.project = Some(visit.subject.clone());
    // The address may have a name, or the id that it had before a merge.
    let id = visit.list_projects(&own)?.first().map(|named| named.item.id);
    let project = all.iter().find(|project| Some(project.item.id) == id).ok_or_else(missing)?;
    let library = |tab| query("project", project.item.id).with("tab", tab).url("/library");
    let (tab, bar) = tabs(visit, &["recap", "branches", "folders"]);
    let body = html! {
        p.eyebrow { "Project" }
        h1 { (visible(&project.item.text)) }
        p.byline {
            a.fact href=(library("conversations")) { (counted(project.conversations, "conversation")) }
            a.fact href=(library("notes")) { (counted(visit.count(Listing::Notes, &own)?, "note")) }
            @if let Some(at) = project.item.at { span.fact { "last active " (visit.date(at)) } }
        }
        (bar)
        @match tab {
            "branches" => (all_branches(visit, project)?),
            "folders" => { (folders(visit, project, &own)?) (merging(visit, project, &all)) }
            _ => .columns { div { (recap(visit, &own)?) } aside { (matters(visit, project, &own)?) } },
        }
    };
    Reply::page("A project", body)
}

/// By default of the last week in which anything happened.
fn recap(visit: &Visit, own: &Filter) -> Result<Markup> {
    let days = visit.activity(own)?;
    let day = |name| visit.fields.get(name).and_then(|written| written.parse::<Date>().ok());
    let until = day("until").or(days.keys().next_back().copied()).unwrap_or(visit.clock().now().date());
    let since = day("since").unwrap_or(until.saturating_sub(6.days()));
    let period = query("since", since).with("until", until).with("project", &visit.subject);
    let mut ask = Ask::new("", period.arguments::<Narrowing>()?.filter(visit.clock())?);
    ask.preview = true;
    let recap = visit.in_project(&visit.subject)?.recap(&ask)?;
    Ok(html! {
        (activity::picture(&days, &visit.path, (since, until)))
        form #recap .filters action=(visit.path) {
            (input("date", "since", "From", Some(&since.to_string())))
            (input("date", "until", "To", Some(&until.to_string())))
            button { "Recap" }
        }
        @if recap.sections.iter().all(|section| section.work.is_empty() && section.citations.is_empty()) {
            p.calm { "Nothing is kept from that time." }
        } @else {
            section.panel { (notices(&recap.notices)) (brief::sections(visit, &recap, usize::MAX)) }
        }
    })
}

fn matters(visit: &Visit, project: &ProjectEntry, own: &Filter) -> Result<Markup> {
    let mut subjects = visit.subjects(own)?;
    subjects.sort_by_key(|subject| std::cmp::Reverse(subject.notes));
    let (mut of_threads, mut of_files) = (own.clone(), own.clone());
    (of_threads.kind, of_files.limit) = (Some(Kind::Thread), Some(MOST_LISTED));
    let mut threads = visit.list(Listing::Notes, &of_threads)?.items;
    threads.retain(|thread| !thread.flags.contains(&Flag::Closed));
    let edited = visit.edited_files(&of_files)?;
    Ok(html! {
        @if !threads.is_empty() {
            h2.label { "Open threads" }
            ul.plain.spaced { @for thread in threads.iter().take(MOST_LISTED / 2) { li { (visit.mention(thread)) } } }
            a.quiet href=(query("project", project.item.id).with("kind", "thread").url("/library")) { "All threads" }
        }
        @if !subjects.is_empty() {
            h2.label { "Subjects" }
            ul.counts {
                @for subject in subjects.iter().take(MOST_LISTED) {
                    li { a href={ "/show/" (subject.reference) } { span { (visible(&subject.title)) } small { (subject.notes) } } }
                }
            }
        }
        (files(Some(&visit.subject), edited.iter().map(|(path, _)| path)))
        form action="/file" { (hidden("project", project.item.id)) (input("text", "path", "Open a file by its path", None)) }
    })
}

fn all_branches(visit: &Visit, project: &ProjectEntry) -> Result<Markup> {
    let offset = visit.filter(BRANCHES)?.offset;
    let found = branches::of_project(visit, &project.item, offset, BRANCHES + 1)?;
    Ok(html! {
        @if found.is_empty() { p.calm { "There are no branches to show here." } } @else {
            section.panel { (branches::list(visit, &found[..found.len().min(BRANCHES)])) }
        }
        @if found.len() <= BRANCHES { p.aside { "Of a long history, only the latest conversations are looked through. A recap reaches any period." } }
        (pager(visit, &visit.path, offset, BRANCHES, found.len() > BRANCHES))
    })
}

fn folders(visit: &Visit, project: &ProjectEntry, own: &Filter) -> Result<Markup> {
    Ok(html! {
        h2.label { "Where its conversations took place" }
        ul.plain {
            @for (folder, count) in visit.folders(own)? {
                li { code { (visible(&folder)) } " " span.aside { (counted(count, "conversation")) } }
            }
        }
        h2.label { "It is known as" }
        @for (place, alias) in project.aliases.iter().enumerate() {
            form.heading.narrow method="post" {
                p { code { (visible(alias)) } }
                @if place > 0 { (hidden("alias", alias)) button name="act" value="part" { "Make it a project again" } }
            }
        }
    })
}

fn merging(visit: &Visit, project: &ProjectEntry, all: &[ProjectEntry]) -> Markup {
    let mut others: Vec<_> = all.iter().filter(|other| other.item.id != project.item.id).collect();
    others.sort_by_key(|other| !other.may_be_current);
    html! {
        @if !others.is_empty() {
            form.stack.panel.narrow method="post" {
                h2 { "Merge others into it" }
                p.aside { "For the same work in another folder. An agent in either is then given the memory of both." }
                div {
                    @for other in others {
                        label.switch {
                            input type="checkbox" name="other" value=(other.item.id);
                            span {
                                (visible(&other.item.text)) " "
                                @if other.may_be_current { span.badge.proposed { "Looks like this one" } " " }
                                span.aside {
                                    (counted(other.conversations, "conversation"))
                                    @if let Some(alias) = other.aliases.first() { " · " (visible(alias)) }
                                    @if let Some(at) = other.item.at { " · " (visit.date(at)) }
                                }
                            }
                        }
                    }
                }
                (submit("merge", "Merge"))
            }
        }
    }
}

pub(super) fn change(visit: &Visit) -> Result<Reply> {
    let back = query("tab", "folders").url(&visit.path);
    match visit.fields.need("act")? {
        "merge" => {
            let others: Vec<String> = visit.fields.all("other").into_iter().map(str::to_owned).collect();
            anyhow::ensure!(!others.is_empty(), Usage("no project is ticked. Tick those to merge.".to_owned()));
            visit.merge_projects(&others, &visit.subject)?;
            Reply::done(&back, "Merged.")
        }
        "part" => {
            visit.part_projects(&[visit.fields.need("alias")?.to_owned()])?;
            Reply::done(&back, "It is a project of its own again.")
        }
        other => Err(unknown_act(other)),
    }
}
