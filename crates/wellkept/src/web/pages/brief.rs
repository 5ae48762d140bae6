//! Briefs, laid out for a person, and previewed exactly as an agent would get them.

use std::collections::BTreeMap;

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::api::Context;
use wellkept_core::text::{counted, visible};
use wellkept_core::{Brief, BriefSection, Item, Standing};

use super::{project, spaces};
use crate::web::html::items::{badges, voice};
use crate::web::html::words::name;
use crate::web::html::work::digest;
use crate::web::html::{empty, forms, notices};
use crate::web::visit::{Reply, Visit};

const LINE_LETTERS: usize = 200;

pub(super) fn sections(visit: &Visit, brief: &Brief, unfolded: usize) -> Markup {
    let mut counts = BTreeMap::<&str, usize>::new();
    brief.omitted.iter().for_each(|omitted| *counts.entry(&omitted.kind).or_default() += omitted.count);
    let omitted: Vec<String> = counts.into_iter().map(|(kind, count)| counted(count, kind)).collect();
    let (first, rest) = brief.sections.split_at(unfolded.min(brief.sections.len()));
    let left_out = html! { @if !omitted.is_empty() { p.aside { "Left out: " (omitted.join(", ")) "." } } };
    html! {
        .brief {
            @for part in first { (section(visit, brief, part)) }
            @if rest.is_empty() { (left_out) } @else {
                details.fold {
                    summary { "The rest of the brief" }
                    @for part in rest { (section(visit, brief, part)) }
                    (left_out)
                }
            }
        }
    }
}

fn section(visit: &Visit, brief: &Brief, section: &BriefSection) -> Markup {
    html! {
        h3.label { (section.title) }
        @for work in &section.work { p.remark { (visit.sentence(&work.heading)) } (digest(&work.lines)) }
        ul {
            @for remark in section.remarks.iter().filter(|_| section.work.is_empty()) { li.remark { (visit.sentence(remark)) } }
            @for item in &brief.items { @if section.citations.contains(&item.citation) { (line(visit, item)) } }
        }
    }
}

fn line(visit: &Visit, item: &Item) -> Markup {
    let is_plain = item.standing == Standing::Accepted && item.flags.is_empty();
    html! {
        li {
            a.words href=(visit.address(item)) { (name(item, LINE_LETTERS)) }
            " "
            span.byline {
                @if !is_plain { (badges(item)) }
                @if item.conversation.is_some() { span.fact { (voice(item)) } }
                @if let Some(at) = item.at { span.fact { (visit.date(at)) } }
            }
        }
    }
}

pub(super) fn preview(visit: &Visit) -> Result<Reply> {
    let field = |name| visit.fields.get(name);
    // Agents differ only in their notebooks.
    let notebooks = spaces::all(visit)?.items.into_iter().filter_map(|space| space.charter?.notebook_of);
    let agents: Vec<String> = [String::new()].into_iter().chain(notebooks).collect();
    let body = html! {
        p.eyebrow { a href="/admin" { "Admin" } }
        h1 { "Preview a brief" }
        form.filters action="/brief" {
            .wide { (forms::line("purpose", "The work at hand", field("purpose"))) }
            (forms::choice("for", "Depth", &["orient", "plan", "edit", "audit", "correct"], field("for")))
            (project::choice(visit)?)
            @if agents.len() > 1 { (forms::choice("agent", "Agent", &agents, field("agent"))) }
            (forms::input("number", "budget", "Tokens", field("budget").or(Some("2000"))))
            button.primary { "Compose" }
        }
        @match field("purpose") {
            Some(_) => (composed(visit)?),
            None => (empty("What would an agent be told?", html! {
                "Describe a piece of work. The brief holds only what an agent there may read, and is not logged as given."
            })),
        }
    };
    Reply::page("Preview a brief", body)
}

fn composed(visit: &Visit) -> Result<Markup> {
    let mut ask = visit.fields.arguments::<Context>()?.into_ask(visit.clock())?;
    ask.explain = true;
    let brief = visit.preview_context(visit.fields.get("agent"), &ask)?;
    Ok(html! {
        (notices(&brief.notices))
        section.panel { (sections(visit, &brief, usize::MAX)) }
        details.fold {
            summary { "Word for word, about " (counted(brief.tokens, "token")) } pre { (visible(&brief.text)) }
        }
        details.fold {
            summary { "Why each candidate was taken or left" }
            ul {
                @for verdict in &brief.explanation {
                    @let verb = if verdict.taken { "Took" } else { "Left" };
                    li {
                        (visit.sentence(&format!("{verb} {}: {}", verdict.citation, verdict.why)))
                    }
                }
            }
        }
    })
}
