//! Writes one item of a brief.
//!
//! Stored text only ever stands between “ and ” on one line, or behind a bar, and never holds those marks. So it cannot
//! pose as a heading, a standing or the end of the brief.

use std::fmt::Write;

use jiff::Timestamp;

use super::focus::Focus;
use crate::domain::state::NoteState;
use crate::domain::state::SOMEONE_SHARING;
use crate::text::escape::defused;
use crate::vault::snapshot::Snapshot;
use crate::work::lines::DigestLine;
use crate::{Basis, Cause, Citation, Flag, Id, Item, ItemType, Kind, NoteFacts, Origin, Relation, Result, Standing};
use crate::{shorten, visible};

/// Of any list under an item. The rest are counted.
pub(super) const MOST_LISTED: usize = 5;
const MOST_STEPS: usize = 12;

/// How much is said of an item. Each step says all that the one before does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Resolution {
    /// What a dormant note is about, and when it comes back. Nothing else is ever shortened so far.
    Stub,
    /// A claim with all that speaks against it, or one sentence of evidence.
    Gist,
    /// With its reasons and steps.
    Synopsis,
    /// With alternatives, relations and outline.
    Structure,
    /// With exact words, line by line.
    Passage,
    /// With its source and what came before it.
    Lineage,
}

impl Resolution {
    pub(super) fn coarser(self) -> Option<Self> {
        [Self::Passage, Self::Structure, Self::Synopsis, Self::Gist].into_iter().find(|other| *other < self)
    }

    /// In bytes of letters and digits.
    fn size(self, item: &Item) -> usize {
        let size = match self {
            Self::Stub | Self::Gist => 90,
            Self::Synopsis => 240,
            Self::Structure => 420,
            Self::Passage | Self::Lineage => 1200,
        };
        // Half a claim can mean its opposite, and half an instruction is worse.
        match item.note.as_ref().map(|note| note.kind) {
            Some(kind) if kind.policy().governs || kind == Kind::Return => size + 1000,
            Some(_) => size + 300,
            None => size,
        }
    }
}

/// An item as it is written, and every item that those lines quote.
pub(super) struct Written {
    pub text: String,
    pub items: Vec<Item>,
}

pub(super) struct Pen<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub focus: &'a Focus,
    /// Whether the brief quotes this already.
    pub holds: &'a dyn Fn(Citation) -> bool,
}

impl Pen<'_> {
    pub(super) fn write(&self, item: &Item, resolution: Resolution) -> Result<Written> {
        if let (Resolution::Stub, Some(note)) = (resolution, &item.note) {
            return Ok(self.stub(item, note));
        }
        let cut = self.cut(item, resolution);
        let mut text = match resolution >= Resolution::Passage && cut.text.contains('\n') {
            true => format!("- {}:\n{}", self.label(&cut), barred(&cut.text)),
            false => format!("- {}: {}\n", self.label(&cut), quoted(&cut.text)),
        };
        for concern in
            item.concerns.iter().filter(|concern| !matches!(concern.flag, Flag::Contested | Flag::Challenged))
        {
            text += &format!("  {}: {}\n", concern.flag, concern.reason);
        }
        let replaced = if item.standing == Standing::Accepted { "to be replaced" } else { "replaced" };
        text.extend(item.successor.map(|successor| format!("  {replaced} by {successor}\n")));
        let mut written = Written { text, items: vec![cut] };
        self.write_caveats(item, &mut written)?;
        match &item.note {
            Some(note) => self.write_note(item, note, resolution, &mut written.text),
            None => self.write_evidence(item, resolution, &mut written.text)?,
        }
        Ok(written)
    }

    fn stub(&self, item: &Item, note: &NoteFacts) -> Written {
        let about = if note.subjects.is_empty() { stub_words(&item.text) } else { note.subjects.join(", ") };
        let until = note.dormant_until.as_ref().map(|until| format!("; it comes back with {}", quoted(until)));
        let text = format!("- {}: on {}{}\n", self.label(item), quoted(&about), until.unwrap_or_default());
        Written { text, items: vec![Item { whole_length: Some(item.text.len()), text: about, ..item.clone() }] }
    }

    fn cut(&self, item: &Item, resolution: Resolution) -> Item {
        let (mut cut, size) = (item.clone(), resolution.size(item));
        match item.citation.range().and(item.highlights.first()).filter(|_| item.quote.is_some()) {
            Some(cited) => cut.excerpt(cited.start..cited.start + size.max(cited.len().min(2 * size))),
            None if item.note.is_some() => cut.excerpt(Focus::default().window(&item.text, size)),
            None => cut.excerpt(self.focus.sentences(&item.text, size)),
        }
        cut
    }

    /// Standing, date and citation, and then whose words they are.
    fn label(&self, item: &Item) -> String {
        let mut label = match (&item.note, item.standing) {
            (Some(note), Standing::Proposed) => format!("unreviewed {}", note.kind),
            (Some(note), standing) => format!("{standing} {}", note.kind),
            (None, standing) => standing.to_string(),
        };
        // Only that nobody said it is worth the words.
        label.extend(item.note.iter().filter(|note| note.basis == Basis::Inferred).map(|_| ", inferred"));
        label.extend(
            item.note.iter().filter(|note| note.author == SOMEONE_SHARING).map(|_| format!(", by {SOMEONE_SHARING}")),
        );
        let date = item.at.map(|at| format!(" {}", short_date(self.snapshot, at))).unwrap_or_default();
        write!(label, "{date} {}", item.citation).ok();
        label.extend(voice(item).map(|voice| format!(" {voice}")));
        let project = item.project.as_ref().filter(|_| !self.snapshot.access.is_narrowed());
        label.extend(project.map(|project| format!(" in {}", name(project))));
        label.extend(item.flags.iter().map(|flag| format!(" [{flag}]")));
        label
    }

    /// A challenge or a qualification travels with its claim, at every resolution.
    fn write_caveats(&self, item: &Item, written: &mut Written) -> Result<()> {
        let caveats = caveats(self.snapshot, item)?;
        for &(how, citation) in caveats.iter().take(MOST_LISTED) {
            if (self.holds)(citation) {
                written.text += &format!("  {how} {}, also in this brief\n", citation.id());
            } else if let Some(other) = self.snapshot.unless_damaged(self.snapshot.item(citation))? {
                let other =
                    self.cut(&other, if other.note.is_some() { Resolution::Gist } else { Resolution::Synopsis });
                written.text += &format!("  {how} {}: {}\n", self.label(&other), quoted(&other.text));
                written.items.push(other);
            }
        }
        written.text += &more(caveats.len(), MOST_LISTED, "against it");
        Ok(())
    }

    fn write_note(&self, item: &Item, note: &NoteFacts, resolution: Resolution, text: &mut String) {
        let (details, letters) = (&note.details, if resolution < Resolution::Passage { 240 } else { 1200 });
        let mut add = |from: Resolution, label: &str, values: &[String]| {
            if resolution >= from {
                let shown = values.iter().take(MOST_LISTED).map(|value| quoted(&shorten(value, letters)));
                text.extend(shown.map(|value| format!("  {label}: {value}\n")));
                *text += &more(values.len(), MOST_LISTED, label);
            }
        };
        add(Resolution::Gist, "uncertain", details.uncertainty.as_slice());
        add(Resolution::Gist, "dissent", &details.dissent);
        add(Resolution::Gist, "closed", note.closed.as_slice());
        add(Resolution::Gist, "when", details.when.as_slice());
        add(Resolution::Gist, "limits", details.limits.as_slice());
        add(Resolution::Synopsis, "because", details.rationale.as_slice());
        add(Resolution::Synopsis, "reopen when", details.reopen_when.as_slice());
        add(Resolution::Synopsis, "outcome", details.outcome.as_slice());
        add(Resolution::Synopsis, "changed", details.changed.as_slice());
        add(Resolution::Synopsis, "to integrate", details.integrate.as_slice());
        add(Resolution::Structure, "alternative", &details.alternatives);
        add(Resolution::Structure, "who decides", details.authority.as_slice());
        text.extend(details.state.map(|state| format!("  state: {state}\n")));
        text.extend(details.due.map(|due| match &details.every {
            Some(every) => format!("  due every {}, from {}\n", quoted(every), minute(self.snapshot, due)),
            None => format!("  due {}\n", minute(self.snapshot, due)),
        }));
        let until = note.valid_until.filter(|until| *until > self.snapshot.now);
        text.extend(until.map(|until| format!("  holds until {}\n", date(self.snapshot, until))));
        if resolution >= Resolution::Synopsis {
            write_steps(note, text);
        }
        if resolution >= Resolution::Structure {
            write_relations(item.id, note, resolution, text);
        }
        if resolution >= Resolution::Passage || note.kind == Kind::Return && resolution > Resolution::Gist {
            write_quotes(note, letters, text);
        }
        if resolution == Resolution::Lineage {
            let receipt = note.receipt.map(|receipt| format!(", accepted by receipt {receipt}")).unwrap_or_default();
            *text += &format!("  recorded {} by {}{receipt}\n", date(self.snapshot, note.recorded), name(&note.author));
        }
    }

    fn write_evidence(&self, item: &Item, resolution: Resolution, text: &mut String) -> Result<()> {
        if item.item_type == ItemType::Document && resolution >= Resolution::Structure {
            let outline = self.snapshot.document_facts(item.citation)?.outline;
            for section in outline.iter().take(MOST_STEPS) {
                *text += &format!("  section {}: {}\n", section.citation, quoted(&section.title));
            }
            *text += &more(outline.len(), MOST_STEPS, "of its outline");
        }
        if let (Resolution::Lineage, Some(source), Some(conversation)) = (resolution, &item.source, item.conversation) {
            *text += &format!("  said in {conversation}, from {}\n", name(&source.tool));
        }
        Ok(())
    }
}

/// Enough of a note to know it by, and too little to act on.
pub(crate) fn stub_words(text: &str) -> String {
    const MOST_WORDS: usize = 5;
    let words: Vec<&str> = text.split_whitespace().collect();
    shorten(&words[..words.len().div_ceil(2).min(MOST_WORDS)].join(" "), 40).trim_end_matches('…').to_owned() + "…"
}

fn write_steps(note: &NoteFacts, text: &mut String) {
    for (number, step) in (1..).zip(&note.details.steps).take(MOST_STEPS) {
        let after: String = step.after.iter().map(|earlier| format!(", after {earlier}")).collect();
        let state = if note.steps_done.contains(&number) { ", done".to_owned() } else { after };
        *text += &format!("  step {number}{state}: {}\n", quoted(&shorten(&step.text, 160)));
    }
    *text += &more(note.details.steps.len(), MOST_STEPS, "of its steps");
}

fn write_relations(id: Id, note: &NoteFacts, resolution: Resolution, text: &mut String) {
    let is_told = |relation| match relation {
        Relation::Challenges | Relation::Qualifies => false,
        Relation::Supersedes => resolution == Resolution::Lineage,
        _ => true,
    };
    let relations: Vec<_> = note.relations.iter().filter(|related| is_told(related.relation)).collect();
    let end = |end: Citation| if end.id() == id { "this".to_owned() } else { end.to_string() };
    for related in relations.iter().take(MOST_LISTED) {
        *text += &format!("  {} {} {}\n", end(related.from), related.relation, end(related.to));
    }
    *text += &more(relations.len(), MOST_LISTED, "of its links");
}

fn write_quotes(note: &NoteFacts, letters: usize, text: &mut String) {
    for cite in note.cites.iter().take(MOST_LISTED) {
        let words = cite.quote.as_ref().map(|quote| quoted(&shorten(quote, letters)));
        *text +=
            &format!("  rests on {}: {}\n", cite.citation, words.as_deref().or(cite.unavailable).unwrap_or_default());
    }
    *text += &more(note.cites.len(), MOST_LISTED, "of its sources");
}

fn more(count: usize, shown: usize, what: &str) -> String {
    if count > shown { format!("  and {} more: {what}\n", count - shown) } else { String::new() }
}

/// What still challenges, qualifies or conflicts with an item; the accepted first.
pub(super) fn caveats(snapshot: &Snapshot<'_>, item: &Item) -> Result<Vec<(&'static str, Citation)>> {
    let conflicts = item.concerns.iter().filter(|concern| concern.cause == Cause::Conflict);
    let mut caveats: Vec<_> = conflicts.map(|concern| ("conflicts with", concern.source)).collect();
    let stands = |entry: &NoteState| match entry.standing(snapshot.now) {
        _ if snapshot.filter.as_of.is_some() => snapshot.selects_note(entry),
        Standing::Accepted => entry.closed.is_none(),
        standing => standing == Standing::Proposed && !entry.note.governs(),
    };
    let is_accepted_note = item.standing == Standing::Accepted && snapshot.filter.as_of.is_none();
    let is_settled =
        is_accepted_note && !item.flags.iter().any(|flag| matches!(flag, Flag::Contested | Flag::Challenged));
    for edge in snapshot.edges(item.id)?.into_iter().filter(|edge| edge.to.id() == item.id) {
        let how = match edge.relation {
            // The person has looked at two of their notes, and said that both hold.
            Relation::Challenges if is_settled && snapshot.accepted(edge.from.id()).is_ok() => continue,
            Relation::Challenges => "challenged by",
            Relation::Qualifies => "qualified by",
            _ => continue,
        };
        if snapshot.entry(edge.from.id())?.is_none_or(stands)
            && caveats.iter().all(|(_, known)| known.id() != edge.from.id())
        {
            caveats.push((how, edge.from));
        }
    }
    caveats.sort_by_key(|(_, other)| {
        snapshot.entry(other.id()).ok().flatten().is_some_and(|entry| entry.accepted.is_none())
    });
    Ok(caveats)
}

fn voice(item: &Item) -> Option<String> {
    let role = match (item.item_type, item.origin) {
        (ItemType::Note, _) => return item.title.as_deref().map(quoted),
        (ItemType::Turn, Some(Origin::Person)) => "person",
        (ItemType::Turn, Some(Origin::Agent)) if item.action => "tool call",
        (ItemType::Turn, Some(Origin::Agent)) => "agent",
        (ItemType::Turn, _) => "tool output",
        (ItemType::Conversation, _) => return Some("conversation".to_owned()),
        (other, _) => {
            let names: Vec<_> = item.title.iter().chain(&item.heading).map(String::as_str).collect();
            return Some(format!("{other} {}", quoted(&shorten(&names.join(" › "), 100))));
        }
    };
    Some(item.speaker.as_ref().map_or_else(|| role.to_owned(), |speaker| format!("{role} {}", name(speaker))))
}

/// A line of a digest, under its conversation.
pub(super) fn digest_line(line: &DigestLine) -> Written {
    let voice = line.origin.and(voice(&line.turn)).map(|voice| format!(" {voice}")).unwrap_or_default();
    let flags: String =
        line.turn.flags.iter().filter(|flag| **flag != Flag::Cut).map(|flag| format!(" [{flag}]")).collect();
    Written {
        text: format!("  {}, {}{voice}{flags}: {}\n", line.label, line.citation, quoted(&line.text)),
        items: vec![line.turn.clone()],
    }
}

/// A name needs no quotation marks if it is one plain word.
pub(super) fn name(name: &str) -> String {
    let is_plain =
        name.len() <= 80 && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    if is_plain { name.to_owned() } else { quoted(&shorten(name, 120)) }
}

pub(super) fn quoted(text: &str) -> String {
    format!("“{}”", inert(text).split_whitespace().collect::<Vec<_>>().join(" "))
}

fn barred(text: &str) -> String {
    inert(text).lines().map(|line| format!("  | {line}\n")).collect()
}

fn inert(text: &str) -> String {
    defused(&visible(text)).replace(['“', '”'], "\"")
}

pub(super) fn date(snapshot: &Snapshot<'_>, at: Timestamp) -> String {
    snapshot.caller.clock().zone().to_datetime(at).date().to_string()
}

/// Without the year, if that is this one. It takes a third of the tokens.
fn short_date(snapshot: &Snapshot<'_>, at: Timestamp) -> String {
    let [day, today] = [at, snapshot.now].map(|time| snapshot.caller.clock().zone().to_datetime(time).date());
    if day.year() == today.year() { day.strftime("%b %-d").to_string() } else { day.to_string() }
}

pub(super) fn minute(snapshot: &Snapshot<'_>, at: Timestamp) -> String {
    snapshot.caller.clock().zone().to_datetime(at).strftime("%F %R").to_string()
}
