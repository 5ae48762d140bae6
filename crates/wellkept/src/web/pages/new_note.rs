//! Writing a note, from nothing or from words that were selected.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::api::Remember;
use wellkept_core::text::{counted, visible};
use wellkept_core::{Filter, Item, ItemType};

use super::{document, spaces};
use crate::web::html::forms::{choice, hidden, line};
use crate::web::html::items::is_markdown;
use crate::web::html::markdown::Source;
use crate::web::html::url;
use crate::web::visit::{Reply, Visit};

const KINDS: [&str; 7] = ["fact", "preference", "decision", "instruction", "practice", "thread", "plan"];

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let open = |cite| Ok(visit.show(cite, &Filter::default())?.item);
    let sources: Vec<Item> = visit.fields.all("cite").into_iter().map(open).collect::<Result<_>>()?;
    let words: Vec<String> = sources.iter().map(|source| plain_words(visit, source)).collect::<Result<_>>()?;
    let space = sources.first().map(|source| source.space.as_str()).or(visit.fields.get("space"));
    let project = sources.first().and_then(|source| source.project.as_deref());
    let body = html! {
        h1 { "A new note" }
        @if sources.len() > 1 { p.aside { "It quotes " (counted(sources.len(), "turn")) "." } }
        @for source in &sources { (quote(visit, source)) }
        form.stack.panel method="post" action="/new" {
            label {
                span { "One claim that makes sense by itself" }
                textarea name="text" rows="4" required autofocus { (words.join("\n")) }
            }
            @for source in &sources { (hidden("cite", source.citation)) }
            .filters {
                (choice("kind", "Kind", &KINDS, None))
                (spaces::choice(visit, "Space", space)?)
                (line("project", "Project, if only one", project))
            }
            button.primary { "Keep it" }
        }
    };
    Ok(Reply::page("A new note", body)?.within(space))
}

fn quote(visit: &Visit, source: &Item) -> Markup {
    html! {
        figure.quote {
            blockquote { (visible(source.quote.as_ref().unwrap_or(&source.text))) }
            figcaption { (visit.byline(source)) }
        }
    }
}

/// The cited words as they read on their page, without Markdown's marks or a terminal's colour codes.
fn plain_words(visit: &Visit, source: &Item) -> Result<String> {
    let words = match (source.item_type, source.citation.range()) {
        (ItemType::Turn, range) if is_markdown(source) => {
            Source::new(&source.text, &[]).plain(range.unwrap_or(0..source.text.len()))
        }
        // What is a mark depends on what came before, such as a fence that opens code.
        (ItemType::Passage, Some(range)) if is_markdown(source) => {
            Source::new(&document::whole_text(visit, source)?, &[]).plain(range)
        }
        _ => source.quote.as_ref().unwrap_or(&source.text).clone(),
    };
    Ok(console::strip_ansi_codes(&words).trim().to_owned())
}

pub(super) fn write(visit: &Visit) -> Result<Reply> {
    Reply::done(&url(visit.run(note_in_form(visit)?)?.item.id), "Kept.")
}

pub(super) fn note_in_form(visit: &Visit) -> Result<Remember> {
    visit.fields.need("text")?;
    Ok(visit.fields.arguments()?)
}
