//! A file of a project: the notes and conversations behind it, and behind any one of its lines.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::text::{counted, visible};
use wellkept_core::{Certainty, Deed, FileStory, Filter, Item, Person, Why};

use crate::render::work::{certainty, part_played};
use crate::web::html::items::{excerpt, voice};
use crate::web::html::words::{capital, name};
use crate::web::html::{notices, pager, query, url};
use crate::web::visit::{Reply, Visit};

const CONVERSATIONS: usize = 5;
const LINES: usize = 500;
const LONGEST_LINE: usize = 400;

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let project = visit.fields.need("project")?;
    let (person, mut filter) = (visit.in_project(project)?, Filter::default());
    (filter.project, filter.limit) = (Some(project.to_owned()), Some(CONVERSATIONS));
    let story = person.file_story(visit.fields.need("path")?, &filter)?;
    let (folder, file_name) = story.path.rsplit_once('/').unwrap_or(("", &story.path));
    let all = query("tab", "conversations").with("project", project).with("file", &story.path);
    let body = html! {
        p.eyebrow { (visible(folder)) }
        h1 { (visible(file_name)) }
        @if !story.notes.is_empty() { h2.label { "Notes about it" } (visit.cards(&story.notes)) }
        header.heading {
            h2.label { "Edited in " (counted(story.editors, "conversation")) }
            a.quiet href=(all.url("/library")) { "All that read or edited it" }
        }
        (visit.cards(&story.conversations))
        (source(visit, &person, project, &story)?)
    };
    Reply::page("A file", body)
}

fn source(visit: &Visit, person: &Person, project: &str, story: &FileStory) -> Result<Markup> {
    let Some(text) = &story.text else {
        return Ok(
            html! { p.aside { "The project has no text file at this path on this machine, so there are no lines to show." } },
        );
    };
    let lines: Vec<&str> = text.lines().collect();
    let asked =
        visit.fields.get("line").and_then(|digits| digits.parse().ok()).filter(|line| (1..=lines.len()).contains(line));
    let offset = asked.map_or(visit.filter(LINES)?.offset, |line| line.saturating_sub(1) / LINES * LINES);
    let mut filter = Filter::default();
    filter.project = Some(project.to_owned());
    let why = asked.map(|line| person.why(&format!("{}:{line}", story.path), &filter)).transpose()?;
    let here = Visit { fields: visit.fields.only(&["project", "path"]), ..visit.clone() };
    Ok(html! {
        header.heading { h2.label { "Its lines" } p.aside { "Choose one to see who wrote it, and why." } }
        .source {
            @for (number, line) in (1..).zip(&lines).skip(offset).take(LINES) {
                a.line id=[(asked == Some(number)).then_some("marked")]
                    href={ (here.fields.with("line", number).url("/file")) "#marked" } {
                    span.number { (number) } code { (visible(&wellkept_core::text::shorten(line, LONGEST_LINE))) }
                }
                @if let Some(why) = why.as_ref().filter(|_| asked == Some(number)) { (answer(visit, why)) }
            }
        }
        (pager(&here, "/file", offset, LINES, offset.saturating_add(LINES) < lines.len()))
    })
}

fn answer(visit: &Visit, why: &Why) -> Markup {
    let turns: Vec<&Item> = why.items.iter().filter(|item| item.conversation.is_some()).collect();
    html! {
        section.panel.why {
            @if let Some(sentence) = certainty(why) { p.seal[why.certainty == Certainty::Sure].aside[why.certainty != Certainty::Sure] { (sentence) } }
            (notices(&why.notices))
            @for commit in &why.commits {
                p.byline {
                    code { (commit.id[..commit.id.len().min(9)]) } span.fact { (visible(&commit.subject)) }
                    span.fact { (visible(&commit.author)) } span.fact { (visit.date(commit.at)) }
                    @if commit.merged == Some(false) { span.badge { "Not merged" } }
                }
            }
            @for own in turns.chunk_by(|a, b| a.conversation == b.conversation) {
                @if let Some(conversation) = own[0].conversation {
                    p { a.words href=(url(conversation)) { strong { (visible(own[0].title.as_deref().unwrap_or("Untitled"))) } } }
                }
                @for turn in own {
                    @let is_edit = turn.work.deeds.iter().any(|deed| matches!(deed, Deed::Edit { .. }));
                    a.excerpt.hit href=(visit.address(turn)) {
                        span.who { (capital(part_played(turn))) " · " (voice(turn)) }
                        span.text { @if is_edit { (name(turn, 140)) } @else { (excerpt(turn)) } }
                    }
                }
            }
        }
    }
}
