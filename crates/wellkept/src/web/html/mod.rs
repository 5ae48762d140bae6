//! What pages are made of. Stored text enters only through maud's escaping or through `markdown`.

pub(super) mod forms;
pub(super) mod items;
pub(super) mod layout;
pub(super) mod markdown;
pub(super) mod words;
pub(super) mod work;

use maud::{Markup, html};
use wellkept_core::{Citation, Seen};

use super::fields::Fields;
use super::visit::Visit;

pub(super) fn url(citation: impl Into<Citation>) -> String {
    format!("/show/{}", citation.into())
}

/// Opens a page at its marked words.
pub(super) fn landing(url: &str) -> String {
    format!("{url}#marked")
}

/// Where a form about `item` is sent, with what the person saw of it.
pub(super) fn form_url(item: impl Into<Citation>, seen: Seen) -> String {
    query("seen", seen).url(&url(item))
}

/// A name may be in any script, and a redirect must be ASCII.
pub(super) fn space_url(name: &str) -> String {
    let escaped = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("/spaces/{}", name.bytes().map(escaped).collect::<String>())
}

pub(super) fn query(name: &str, value: impl ToString) -> Fields {
    Fields::default().with(name, value)
}

pub(super) fn empty(title: &str, help: Markup) -> Markup {
    html! { .empty { h3 { (title) } p { (help) } } }
}

/// The library's notices, but for those about paging, which the pages do by links.
pub(super) fn notices(notices: &[String]) -> Markup {
    let is_paging = |notice: &&String| notice.contains("with an offset") || notice.contains("raise the limit");
    html! {
        @for notice in notices.iter().filter(|notice| !is_paging(notice)) { p.notice { (words::message(notice)) } }
    }
}

/// Each cell has its heading with it, since on a phone the rows are stacked.
pub(super) fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [Markup; N]>) -> Markup {
    html! {
        table.stacking {
            tr { @for heading in headings { th { (heading) } } }
            @for row in rows { tr { @for (cell, heading) in row.iter().zip(headings) { td data-label=(heading) { (cell) } } } }
        }
    }
}

/// Links to the pages before and after the one of `size` that starts at `offset`.
pub(super) fn pager(visit: &Visit, path: &str, offset: usize, size: usize, has_more: bool) -> Markup {
    let to = |offset: usize| visit.fields.with("offset", offset).url(path);
    html! {
        @if offset > 0 || has_more {
            nav.pager aria-label="Pages" {
                @if offset > 0 { a.button href=(to(offset.saturating_sub(size))) rel="prev" { "← Previous" } }
                @if has_more { a.button href=(to(offset.saturating_add(size))) rel="next" { "Next →" } }
            }
        }
    }
}

/// Tabs that set the query's `tab`. The first is the default.
pub(super) fn tabs<'a>(visit: &Visit, names: &[&'a str]) -> (&'a str, Markup) {
    let current = names.iter().find(|name| visit.fields.get("tab") == Some(name)).unwrap_or(&names[0]);
    let kept = visit.fields.only(&["space", "project", "file"]);
    let bar = html! {
        nav.tabs aria-label="Sections" {
            @for name in names {
                a href=(kept.with("tab", name).url(&visit.path)) aria-current=[(name == current).then_some("page")] {
                    (words::capital(name))
                }
            }
        }
    };
    (current, bar)
}
