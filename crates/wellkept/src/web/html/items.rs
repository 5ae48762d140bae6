//! Items as the pages show them: always with their standing, and with a link to their exact words.

use maud::{Markup, html};
use serde_json::{Value, json};
use wellkept_core::text::{counted, visible};
use wellkept_core::{Attention, Basis, Citation, Flag, Item, ItemType, NoteFacts, Origin, Related, Standing, Via};

use super::markdown::Source;
use super::words::{capital, marked, spoken};
use crate::web::visit::Visit;

const CARD_BYTES: usize = 360;

/// Standing, kind and flags.
pub(in crate::web) fn badges(item: &Item) -> Markup {
    let attention = item.note.as_ref().map(|note| note.attention).filter(|attention| *attention != Attention::Active);
    html! {
        span.badge.(item.standing) {
            @if item.standing == Standing::Proposed { "Unreviewed" } @else { (capital(item.standing)) }
        }
        @for flag in &item.flags {
            span.badge.(if matches!(flag, Flag::Closed | Flag::Cut | Flag::HandEdited) { "plain" } else { "flag" }) {
                (capital(spoken(flag)))
            }
        }
        @if let Some(attention) = attention { span.badge.plain { (capital(attention)) } }
    }
}

/// Whose words these are, which the source's structure says and the words themselves cannot.
pub(in crate::web) fn voice(item: &Item) -> String {
    let role = match (item.origin, item.via) {
        (Some(Origin::Person), Some(Via::Answer)) => "You, answering",
        (Some(Origin::Person), Some(Via::Feedback)) => "You, refusing a tool call",
        (Some(Origin::Person), Some(Via::Command)) => "You, by a command",
        (Some(Origin::Person), _) => "You",
        (Some(Origin::Agent), _) if item.action => "Tool call",
        (Some(Origin::Agent), _) => "Assistant",
        (Some(Origin::External), _) => "Tool output",
        (Some(Origin::Recalled), _) => "Recalled from memory",
        (Some(Origin::System) | None, _) => "Scaffolding",
    };
    item.speaker.as_ref().map_or_else(|| role.to_owned(), |speaker| format!("{role} ({})", visible(speaker)))
}

pub(in crate::web) fn author(name: &str) -> &str {
    match name {
        "person" => "you",
        "kept" => "Wellkept",
        agent => agent,
    }
}

/// Assistants write Markdown, and so do the authors of such files. What a person types is shown as they typed it.
pub(in crate::web) fn is_markdown(item: &Item) -> bool {
    let path = item.path.as_deref().unwrap_or_default().to_lowercase();
    match item.item_type {
        ItemType::Turn => item.origin == Some(Origin::Agent) && !item.action,
        ItemType::Passage | ItemType::Document => path.ends_with(".md") || path.ends_with(".markdown"),
        _ => false,
    }
}

/// An item's text in one run, with its highlights.
pub(in crate::web) fn excerpt(item: &Item) -> Markup {
    if is_markdown(item) {
        Source::new(&item.text, &item.highlights).inline()
    } else {
        marked(&item.text, &item.highlights)
    }
}

fn label(field: &str) -> String {
    capital(match field {
        "rationale" => "why".to_owned(),
        "authority" => "who decides".to_owned(),
        "lasts" => "likely to last".to_owned(),
        "reach" => "how far it reaches".to_owned(),
        "about_files" => "files".to_owned(),
        "when" => "comes up with".to_owned(),
        other => other.replace('_', " "),
    })
}

fn sort_of(item: &Item) -> String {
    let kind = |note: &NoteFacts| capital(note.kind) + if note.basis == Basis::Inferred { ", inferred" } else { "" };
    match (&item.note, item.item_type) {
        (Some(note), _) if note.operation.is_some() => format!("Change by {}", author(&note.author)),
        (Some(note), _) if note.author == "person" => kind(note),
        (Some(note), _) => format!("{}, from {}", kind(note), author(&note.author)),
        (None, ItemType::Turn) => voice(item),
        (None, other) => item.turns.map_or_else(|| capital(other), |turns| counted(turns, "turn")),
    }
}

impl Visit {
    pub(in crate::web) fn byline(&self, item: &Item) -> Markup {
        let facts = [
            Some(sort_of(item)),
            item.place.map(|place| place.to_string()),
            item.source
                .as_ref()
                .map(|source| source.tool.clone())
                .filter(|tool| !wellkept_core::Tool::is_any_program(tool)),
            item.project.clone(),
            item.work.branch.clone().filter(|_| item.item_type == ItemType::Conversation),
            Some(&item.space)
                .filter(|space| !["", "personal"].contains(&space.as_str()))
                .map(|space| format!("in {space}")),
        ];
        html! {
            p.byline {
                @if item.standing != Standing::Evidence || !item.flags.is_empty() { (badges(item)) }
                @for fact in facts.iter().flatten() { span.fact { (visible(fact)) } }
                @if let Some(at) = item.at { span.fact { (self.date(at)) } }
            }
        }
    }

    pub(in crate::web) fn cards<'a>(&self, items: impl IntoIterator<Item = &'a Item>) -> Markup {
        html! { ul.cards { @for item in items { li { (self.card(item)) } } } }
    }

    pub(in crate::web) fn card(&self, item: &Item) -> Markup {
        let mut item = item.clone();
        item.shorten(CARD_BYTES);
        let titles: Vec<_> = item.title.iter().chain(&item.heading).map(|title| visible(title)).collect();
        let title = titles.join(" › ");
        html! {
            a.words.(item.item_type) href=(self.address(&item)) {
                @if !title.is_empty() { strong { (title) } }
                @if item.item_type != ItemType::Conversation || item.score.is_some() { span.text { (excerpt(&item)) } }
            }
            (self.operation(&item))
            (self.byline(&item))
            @if let Some(successor) = item.successor { p.aside { (self.sentence(&format!("Now: {successor}"))) } }
            @if let Some(tie) = &item.connection {
                p.aside { (self.sentence(&format!("Connected: {} {} {}", tie.from, spoken(tie.relation), tie.to))) }
            }
        }
    }

    /// What a note that is a change would do.
    pub(in crate::web) fn operation(&self, item: &Item) -> Markup {
        let operation = item.note.as_ref().and_then(|note| note.operation.as_ref());
        html! { @if let Some(operation) = operation { p.operation { (self.sentence(&capital(operation))) } } }
    }

    /// Every field of a note beyond its text, since approving it approves these too.
    pub(in crate::web) fn particulars(&self, item: &Item, note: &NoteFacts) -> Markup {
        let Value::Object(mut fields) = json!(note.details) else { return html! {} };
        let more = json!({
            "holds_until": note.valid_until, "subjects": note.subjects, "set_aside_because": note.attention_reason,
            "comes_back_with": note.dormant_until, "steps_done": note.steps_done, "closed": note.closed, "reason": note.reason,
        });
        fields.extend(more.as_object().cloned().unwrap_or_default());
        let rows: Vec<_> = fields.iter().map(|(name, value)| (label(name), self.lines(value))).collect();
        html! {
            dl.particulars {
                @for (label, values) in rows.iter().filter(|(_, values)| !values.is_empty()) {
                    dt { (label) }
                    @for value in values {
                        dd {
                            @if value.parse::<Citation>().is_ok() { (self.sentence(value)) } @else { (visible(value)) }
                        }
                    }
                }
                @if !note.relations.is_empty() { dt { "Links" } }
                @for related in &note.relations {
                    dd {
                        (self.relation(item, related))
                        @if let Some(why) = &related.why { ": " (visible(why)) }
                        @if let Some(link) = related.link { " " a.quiet href=(super::url(link)) { "(the link)" } }
                    }
                }
            }
        }
    }

    /// A field's value as lines to read, whatever its shape, so that a field which is added later is shown too.
    fn lines(&self, value: &Value) -> Vec<String> {
        match value {
            Value::Null => Vec::new(),
            Value::String(text) => vec![text.parse().map_or_else(|_| text.clone(), |at| self.minute(at))],
            Value::Array(values) => values.iter().flat_map(|value| self.lines(value)).collect(),
            Value::Object(fields) => {
                let field = |(name, value): (&String, _)| format!("{}: {}", label(name), self.lines(value).join(", "));
                let others = fields.iter().filter(|(name, _)| *name != "text").map(field);
                vec![self.lines(&value["text"]).into_iter().chain(others).collect::<Vec<_>>().join(" · ")]
            }
            other => vec![other.to_string()],
        }
    }

    fn relation(&self, item: &Item, related: &Related) -> Markup {
        let end = |end: Citation| {
            if end.id() == item.id { "This".to_owned() } else { end.to_string() }
        };
        let words = format!("{} {} {}", end(related.from), spoken(related.relation), end(related.to).to_lowercase());
        self.sentence(&words)
    }
}
