//! Text for people and agents. Stored text is always made visible and indented, so it cannot pose as ours.

mod document;
pub(crate) mod failure;
mod history;
mod next_step;
mod note;
mod passes;
mod review;
pub(crate) mod terminal;
pub(crate) mod work;

use console::style;
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub(crate) use wellkept_core::text::counted;
use wellkept_core::text::visible;
use wellkept_core::tokens::{Token, Verb};
use wellkept_core::{
    Around, Attention, Brief, Clock, Explanation, Item, ItemType, Neighbour, Origin, Problem, Reason, Relation, Shown,
    Standing, Via,
};

/// How much of a neighbouring turn is shown.
const NEIGHBOUR_BYTES: usize = 600;

pub(crate) struct Renderer {
    zone: TimeZone,
}

impl Renderer {
    pub(crate) fn new(clock: &Clock) -> Self {
        Self { zone: clock.zone().clone() }
    }

    pub(crate) fn date(&self, at: Timestamp) -> String {
        self.zone.to_datetime(at).date().to_string()
    }

    /// Standing, who, tool, project, date and citation, on one line.
    pub(crate) fn header(&self, item: &Item) -> String {
        let standing = match item.standing {
            _ if item.item_type == ItemType::Space => style("space".to_owned()).cyan(),
            _ if item.projection.is_some() => style("write-up (a projection of accepted notes)".to_owned()).cyan(),
            _ if item.item_type == ItemType::Page => style("made from notes".to_owned()).cyan(),
            Standing::Proposed => style("proposed (unreviewed)".to_owned()).yellow(),
            Standing::Accepted => style(item.standing.to_string()).green(),
            Standing::Evidence => style(item.standing.to_string()).cyan(),
            other => style(other.to_string()).red(),
        };
        let mut flags: String =
            item.flags.iter().map(|flag| format!(" {}", style(format!("[{flag}]")).red())).collect();
        let resting = item.note.as_ref().map(|note| note.attention).filter(|attention| *attention != Attention::Active);
        flags.extend(resting.map(|attention| format!(" [{attention}]")));
        let space =
            Some(&item.space).filter(|space| !["", "personal"].contains(&space.as_str()) && item.charter.is_none());
        let facts = [
            Some(who(item)),
            item.source.as_ref().map(|source| source.tool.clone()),
            item.project.clone(),
            item.work.branch.clone(),
            space.map(|space| format!("in {space}")),
            item.at.map(|at| self.date(at)),
        ];
        let facts: String = facts.into_iter().flatten().map(|fact| format!(" · {}", inline(&fact))).collect();
        format!("{standing}{flags}{} · {}", style(facts).dim(), style(item.citation).bold())
    }

    /// The same as [`Self::hits`], each with the notes that it replaces or challenges.
    pub(crate) fn changes(&self, items: &[Item]) -> String {
        let change = |item: &Item| {
            let links = item.note.iter().flat_map(|note| &note.relations).filter(|link| link.from.id() == item.id);
            let links = links.filter(|link| matches!(link.relation, Relation::Supersedes | Relation::Challenges));
            links.fold(self.hit(item), |text, link| text + &field(&link.relation.to_string(), &link.to.to_string()))
        };
        items.iter().map(change).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn hits(&self, items: &[Item]) -> String {
        items.iter().map(|item| self.hit(item)).collect::<Vec<_>>().join("\n")
    }

    /// The header, the text, and what a reader must know before relying on it.
    pub(crate) fn hit(&self, item: &Item) -> String {
        let operation = item
            .note
            .as_ref()
            .and_then(|note| note.operation.as_ref())
            .map(|operation| field("change", &operation.to_string()));
        let guidance = item.charter.as_ref().map(|charter| field("guidance", &charter.guidance));
        let mut text = format!("{}\n{}{}", self.header(item), operation.unwrap_or_default(), body(item));
        text.extend(guidance);
        text.extend(item.work.summary.as_ref().map(|summary| field("work", summary)));
        text.extend(item.concerns.iter().map(|concern| field(&concern.flag.to_string(), &concern.reason)));
        text.extend(item.successor.map(|successor| field("now", &successor.to_string())));
        let connection = item.connection.as_ref().map(|tie| format!("{} {} {}", tie.from, tie.relation, tie.to));
        text.extend(connection.map(|connection| field("connected", &connection)));
        text.extend(item.around.as_deref().map(|around| self.around(item, around)));
        text.extend(item.explanation.as_deref().map(explained));
        text
    }

    fn around(&self, item: &Item, Around { conversations, files, .. }: &Around) -> String {
        let conversation = |it: &Neighbour| match item.conversation == Some(it.id) {
            true => field("in", &format!("{} {}", it.id, it.title)),
            false => field("conversation", &format!("{} {} {}", it.id, self.date(it.at), it.title)),
        };
        let is_said = item.note.as_ref().is_some_and(|note| note.details.about_files == *files) && item.score.is_none();
        conversations.iter().map(conversation).collect::<String>()
            + &field("files", &if is_said { String::new() } else { files.join(", ") })
    }

    /// All that is known of an item.
    pub(crate) fn whole(&self, item: &Item) -> String {
        let mut text = self.hit(item);
        text.extend(item.note.as_ref().map(|note| self.note_fields(item, note)));
        text.extend(item.charter.as_ref().map(|charter| note::charter_fields(charter)));
        text += &work::added(item);
        text.extend(item.whole_length.map(|length| field("cut from", &counted(length, "byte"))));
        text.extend(item.path.as_ref().map(|path| field("file", path)));
        text.extend(item.document.as_ref().map(|map| self.map(item, map)));
        text
    }

    pub(crate) fn shown(&self, Shown { item, items, digest, up, down, .. }: &Shown) -> String {
        let text = match item.item_type {
            ItemType::Turn => self.among(item, items),
            ItemType::Conversation => format!("{}{}\n{}", self.whole(item), work::digest(digest), self.hits(items)),
            ItemType::Vault | ItemType::Project | ItemType::Subject => {
                format!("{}\n{}", style(item.item_type).cyan(), body(item))
            }
            _ => [item].into_iter().chain(items).map(|item| self.whole(item)).collect::<Vec<_>>().join("\n"),
        };
        let steps = up.iter().map(|rung| ("Up", rung)).chain(down.iter().map(|rung| ("Down", rung)));
        steps.fold(text, |text, (way, rung)| {
            let title = style(inline(&rung.title)).dim();
            format!("{text}\n{way} to the {}: kept show {}  {title}", rung.level, inline(&rung.reference))
        })
    }

    /// A turn, marked, among its shortened neighbours.
    fn among(&self, centre: &Item, turns: &[Item]) -> String {
        let render = |turn: &Item| match turn.citation == centre.citation {
            true => format!("{} {}", style("▶").bold(), self.whole(centre)),
            false => self.hit(&shortened(turn, NEIGHBOUR_BYTES)),
        };
        turns.iter().map(render).collect::<Vec<_>>().join("\n")
    }
}

fn explained(why: &Explanation) -> String {
    let listed = |reasons: &[Reason], between| {
        reasons.iter().map(|reason| format!("{:.2} {}", reason.value, reason.name)).collect::<Vec<_>>().join(between)
    };
    let lines = [
        ("score", format!("{:.2}", why.score)),
        ("matched", why.matched.join(", ")),
        ("points", listed(&why.points, " + ")),
        ("times", listed(&why.factors, " × ")),
    ];
    lines.iter().map(|(label, value)| field(label, value)).collect()
}

fn who(item: &Item) -> String {
    let role = match (item.origin, item.via) {
        (Some(Origin::Agent), _) if item.action => "tool call".to_owned(),
        (Some(Origin::External), _) if item.item_type == ItemType::Turn => "tool output".to_owned(),
        (Some(Origin::External), _) if matches!(item.item_type, ItemType::Document | ItemType::Passage) => {
            document::whereabouts(item)
        }
        (Some(origin), None | Some(Via::Prompt)) => origin.to_string(),
        (Some(origin), Some(via)) => format!("{origin}'s {via}"),
        (None, _) => item.item_type.to_string(),
    };
    match (&item.note, &item.charter, item.turns, &item.speaker) {
        (Some(note), ..) if note.operation.is_some() => format!("change by {}", note.author),
        (Some(note), ..) => format!("{} ({}) by {}", note.kind, note.basis, note.author),
        (_, Some(charter), ..) => note::charter_summary(charter),
        (_, _, Some(turns), _) => format!("conversation of {}", counted(turns, "turn")),
        (.., Some(speaker)) => format!("{speaker} ({role})"),
        _ => role,
    }
}

/// The text, indented, with its highlights.
fn body(item: &Item) -> String {
    let (mut text, mut end) = (String::new(), 0);
    for range in &item.highlights {
        let (Some(before), Some(marked)) = (item.text.get(end..range.start), item.text.get(range.clone())) else {
            continue;
        };
        text += &format!("{}{}", visible(before), style(visible(marked)).bold().yellow());
        end = range.end;
    }
    text += &visible(&item.text[end..]);
    text.lines().map(|line| format!("{} {line}\n", style("│").dim())).collect()
}

pub(crate) fn shortened(item: &Item, bytes: usize) -> Item {
    let mut item = item.clone();
    item.shorten(bytes);
    item
}

/// One labelled line, or nothing if there is no value.
pub(crate) fn field(label: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("  {} {}\n", style(format!("{label}:")).dim(), inline(value)) }
}

/// Stored text made safe for the middle of a line.
pub(crate) fn inline(text: &str) -> String {
    visible(text).replace(['\n', '\t'], " ")
}

pub(crate) fn problem(problem: &Problem) -> String {
    let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
    inline(&format!("{}{line}: {}", problem.path, problem.message))
}

/// The brief, and after it any explanation, which is outside its budget.
pub(crate) fn brief(brief: &Brief) -> String {
    let verdicts = brief.explanation.iter().map(|verdict| {
        format!("\n{} {}: {}", if verdict.taken { "taken" } else { "left " }, verdict.citation, verdict.why)
    });
    brief.text.clone() + &verdicts.collect::<String>()
}

/// Such as "may read, propose in personal".
pub(crate) fn token_rights(token: &Token) -> String {
    let verbs: Vec<String> = token.verbs.iter().map(Verb::to_string).collect();
    let spaces = if token.spaces.is_empty() { "every public space".to_owned() } else { token.spaces.join(", ") };
    format!("may {} in {spaces}{}", verbs.join(", "), if token.public { ", as an outsider" } else { "" })
}
