//! Text as people read it: titles in place of ids, dates in words, and nothing invisible.

use std::ops::Range;

use jiff::Timestamp;
use maud::{Markup, html};
use wellkept_core::text::{shorten, visible};
use wellkept_core::{Citation, Flag, Item, ItemType};

use super::{landing, url};
use crate::web::visit::Visit;

const NAME_LETTERS: usize = 90;

/// A word of the library's vocabulary, such as `depends-on`, as it is spoken.
pub(in crate::web) fn spoken(word: impl ToString) -> String {
    word.to_string().replace('-', " ")
}

pub(in crate::web) fn capital(words: impl ToString) -> String {
    let words = words.to_string();
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// One line that names an item.
pub(in crate::web) fn name(item: &Item, letters: usize) -> String {
    let words = item.quote.as_ref().or(item.title.as_ref()).unwrap_or(&item.text);
    let line = words.split_whitespace().take(letters).collect::<Vec<_>>().join(" ");
    if line.is_empty() { format!("a {}", item.item_type) } else { visible(&shorten(&line, letters)) }
}

/// Plain text, with these bytes of it marked.
pub(in crate::web) fn marked(text: &str, highlights: &[Range<usize>]) -> Markup {
    marked_within(text, 0..text.len(), highlights)
}

pub(super) fn marked_within(text: &str, bytes: Range<usize>, highlights: &[Range<usize>]) -> Markup {
    html! {
        @for (part, is_marked) in pieces(bytes, highlights) {
            @let words = visible(text.get(part).unwrap_or_default());
            @if is_marked { mark { (words) } } @else { (words) }
        }
    }
}

/// Cuts `whole` where highlights begin and end, and says of each piece whether it is inside one.
pub(super) fn pieces(whole: Range<usize>, highlights: &[Range<usize>]) -> Vec<(Range<usize>, bool)> {
    let edges = highlights.iter().flat_map(|range| [range.start, range.end]).filter(|edge| whole.contains(edge));
    let mut edges: Vec<usize> = edges.chain([whole.start, whole.end]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges.windows(2).map(|pair| (pair[0]..pair[1], highlights.iter().any(|range| range.contains(&pair[0])))).collect()
}

/// One of the library's messages, with what it puts between backticks as code.
pub(in crate::web) fn message(text: &str) -> Markup {
    code_spans(&visible(&capital(text)))
}

pub(super) fn code_spans(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } }
    }
}

/// Each citation in `text`, with where it stands.
fn citations(text: &str) -> Vec<(Range<usize>, Citation)> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '.' | ':'));
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let words = words.map(|word| word.trim_end_matches(['.', ':']));
    words.filter_map(|word| Some((start(word)..start(word) + word.len(), word.parse().ok()?))).collect()
}

impl Visit {
    /// One of the library's sentences, with each id replaced by a link that says what it is.
    pub(in crate::web) fn sentence(&self, text: &str) -> Markup {
        let text = visible(text);
        // Where the sentence quotes the thing itself, its id adds nothing.
        let is_quoted =
            |range: &Range<usize>| text[range.end..].starts_with(" “") || text[range.end..].starts_with(" (");
        let found = citations(&text);
        let wanted: Vec<_> = found.iter().filter(|(range, _)| !is_quoted(range)).map(|(_, at)| *at).collect();
        let items = if wanted.is_empty() { Vec::new() } else { self.sketches(&wanted).unwrap_or_default() };
        let starts = [0].into_iter().chain(found.iter().map(|(range, _)| range.end));
        html! {
            @for (start, (range, citation)) in starts.zip(&found) {
                (code_spans(&text[start..range.start]))
                @match items.iter().find(|item| item.id == citation.id()) {
                    _ if is_quoted(range) => {}
                    Some(item) => (self.mention(item)),
                    None if citation.to_string().starts_with("r-") => "a decision",
                    None => "something that is gone",
                }
            }
            (code_spans(&text[found.last().map_or(0, |(range, _)| range.end)..]))
        }
    }

    pub(in crate::web) fn mention(&self, item: &Item) -> Markup {
        html! { a href=(self.address(item)) { "“" (name(item, NAME_LETTERS).trim_end_matches('.')) "”" } }
    }

    /// Opens the item, at the very words if it is evidence.
    pub(in crate::web) fn address(&self, item: &Item) -> String {
        match item.item_type {
            ItemType::Turn | ItemType::Passage => {
                let marks: Vec<_> = item.marks.iter().map(|bytes| format!("{}-{}", bytes.start, bytes.end)).collect();
                let fields =
                    if marks.is_empty() { self.moment() } else { self.moment().with("marks", marks.join(".")) };
                landing(&fields.url(&url(item.citation)))
            }
            _ if item.flags.contains(&Flag::Outdated) => self.moment().url(&url(item.citation)),
            _ => self.moment().url(&url(item.id)),
        }
    }

    pub(in crate::web) fn date(&self, at: Timestamp) -> Markup {
        html! { time datetime=(at) title=(self.minute(at)) { (self.day(at)) } }
    }

    pub(in crate::web) fn minute(&self, at: Timestamp) -> String {
        format!("{}, {}", self.day(at), self.clock().zone().to_datetime(at).strftime("%H:%M"))
    }

    pub(in crate::web) fn day(&self, at: Timestamp) -> String {
        let (date, today) = (self.clock().zone().to_datetime(at).date(), self.clock().now().date());
        match date {
            _ if date == today => "today".to_owned(),
            _ if today.yesterday().is_ok_and(|yesterday| yesterday == date) => "yesterday".to_owned(),
            _ if date.year() == today.year() => date.strftime("%-d %B").to_string(),
            _ => date.strftime("%-d %B %Y").to_string(),
        }
    }
}
