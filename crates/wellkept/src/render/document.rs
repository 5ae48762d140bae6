//! Where a passage stands, and a document's map.

use console::style;
use wellkept_core::{DocumentFacts, Item};

use super::{Renderer, field, inline};

/// The document, the heading, and the lines or page.
pub(super) fn whereabouts(item: &Item) -> String {
    let heading = item.heading.as_ref().filter(|heading| item.title.as_ref() != Some(*heading));
    let heading =
        heading.filter(|heading| item.place.is_none_or(|place| !heading.eq_ignore_ascii_case(&place.to_string())));
    let names: Vec<&str> = item.title.iter().chain(heading).map(String::as_str).collect();
    format!("{}{}", names.join(" › "), item.place.map(|place| format!(", {place}")).unwrap_or_default())
}

impl Renderer {
    pub(super) fn map(&self, item: &Item, map: &DocumentFacts) -> String {
        let mut text = field("all of it", &format!("kept show {}", map.whole));
        for (index, revision) in map.revisions.iter().enumerate() {
            let label = if index == 0 { "current revision" } else { "earlier revision" };
            text += &field(label, &format!("{} of {}", revision.citation, self.date(revision.at)));
        }
        if let Some(first) = map.outline.first() {
            let name = if item.successor.is_some() { item.citation.to_string() } else { item.id.to_string() };
            text += &field("outline", &format!("open a part as in `kept show {name}#{}`", first.anchor));
        }
        for entry in &map.outline {
            let place = entry.place.map(|place| format!(", {place}")).unwrap_or_default();
            let anchor = style(inline(&format!("#{}{place}", entry.anchor))).dim();
            text += &format!("  {}{}  {anchor}\n", "  ".repeat(entry.level.into()), inline(&entry.title));
        }
        text
    }
}
