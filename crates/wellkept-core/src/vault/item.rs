//! The one shape that every result has, in the terminal, over MCP and over HTTP.

use std::ops::Range;

use jiff::Timestamp;
use serde::Serialize;

use crate::domain::vocabulary;
use crate::{Attention, Audience, Basis, Cause, Citation, Details, DocumentState, Flag, Id, Kind, Operation, Origin};
use crate::{Deed, Relation, Standing, Via};

vocabulary! {
    pub enum ItemType { Turn, Passage, Note, Conversation, Document, Page, Space, Project, Subject, Vault }
}

/// Any result: a turn, a passage, a note, or something that holds them.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Item {
    #[serde(rename = "type")]
    pub item_type: ItemType,
    pub id: Id,
    pub citation: Citation,
    pub space: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The best excerpt in a hit; otherwise the whole text.
    pub text: String,
    /// The length in bytes of the whole, when `text` is less than that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_length: Option<usize>,
    /// The bytes of `text` that matched or were cited.
    #[serde(skip)]
    pub highlights: Vec<Range<usize>>,
    /// Of a hit, where the matches in its excerpt stand in the whole text. With none, an empty range where that begins.
    #[serde(skip)]
    pub marks: Vec<Range<usize>>,
    /// The cited words, when the citation names only part of `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// A tool call rather than speech.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub action: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    pub standing: Standing,
    pub flags: Vec<Flag>,
    /// The reasons for the flags.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub concerns: Vec<Concern>,
    /// What stands in its place now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<Citation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The conversation that a turn is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Id>,
    #[serde(flatten)]
    pub work: WorkFacts,
    /// What a turn has to do with the code that `why` was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// How many turns a conversation has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<usize>,
    /// A note's file, while it has one; or where a document came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The heading that a passage stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// A passage's lines or page.
    #[serde(flatten)]
    pub place: Option<crate::Place>,
    #[serde(flatten)]
    pub document: Option<Box<crate::DocumentFacts>>,
    /// How well a hit answers its query: about 2 for a weak match, and 8 or more for a strong one.
    #[serde(skip)]
    pub score: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Box<Explanation>>,
    /// What ties it to a hit, if that is why it was recalled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<Connection>,
    /// Given by `recall` and `show`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub around: Option<Box<Around>>,
    /// It is a write-up: made from notes, and a source for nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projection: Option<Box<Projection>>,
    #[serde(flatten)]
    pub note: Option<Box<NoteFacts>>,
    #[serde(flatten)]
    pub charter: Option<Box<SpaceFacts>>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Source {
    pub tool: String,
    pub conversation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<String>,
}

/// The conversations and files that something has to do with.
#[derive(Clone, Debug, Default, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Around {
    /// The latest first.
    pub conversations: Vec<Neighbour>,
    pub files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Neighbour {
    pub id: Id,
    pub title: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
}

/// What a write-up stands for.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Projection {
    /// The notes that it states.
    pub states: Vec<Citation>,
    /// How many of the subject's accepted notes it does not.
    pub left_out: usize,
    /// What to give `show` for all of them.
    pub down: String,
}

vocabulary! {
    /// `wrote`: it made these very lines, or the commit. `touched` is weaker evidence.
    pub enum Part { Wrote, Asked, Explained, Corrected, Touched }
}

/// What a turn did, or what a conversation came to.
#[derive(Clone, Debug, Default, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct WorkFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The lines that an edit added are given only when its turn is opened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deeds: Vec<Deed>,
    /// It is the result of a call that failed or was refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The conversation that started this subagent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent_of: Option<Id>,
    /// A conversation's work in a few words, such as "2 files edited, 1 commit, cut off".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

/// What a note adds to an item.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct NoteFacts {
    pub kind: Kind,
    pub basis: Basis,
    /// Who first wrote it: `person`, an agent's name, or `kept`.
    pub author: String,
    pub attention: Attention,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attention_reason: Option<String>,
    /// The condition on which a dormant note comes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dormant_until: Option<String>,
    #[schemars(with = "String")]
    pub recorded: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub valid_from: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub valid_until: Option<Timestamp>,
    /// The receipt that accepted it. Nothing else is an approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Id>,
    /// Why it was rejected or revoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The outcome with which it was closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<String>,
    /// The numbers of a plan's steps that are ticked, or whose documents are kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps_done: Vec<usize>,
    pub cites: Vec<Cite>,
    /// Words that nothing has checked yet: they are cited once their turn is captured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaited_quote: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relations: Vec<Related>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subjects: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "motion")]
    pub operation: Option<Operation>,
    /// The states that make sense after a companion note's present one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<DocumentState>,
    #[serde(flatten)]
    pub details: Details,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Cite {
    pub citation: Citation,
    /// Read from the sealed evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Why there is no quote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<&'static str>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Related {
    pub from: Citation,
    pub relation: Relation,
    pub to: Citation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The link as a thing of its own, which can be revoked, if it was added later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Id>,
}

/// Why a note carries a flag.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Concern {
    pub flag: Flag,
    pub cause: Cause,
    /// The thing at the root of it.
    pub source: Citation,
    pub reason: String,
    /// The person has reaffirmed the note in spite of it, though it is still true.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reaffirmed: bool,
}

/// Why something is among the results that was not found for its own sake. Read it as: `from` `relation` `to`.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Connection {
    pub from: Citation,
    pub relation: Relation,
    pub to: Citation,
}

/// Why a hit ranks where it does: its score is the sum of the points, times each factor.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    pub score: f32,
    /// The words of the question that are in the hit itself.
    pub matched: Vec<String>,
    pub points: Vec<Reason>,
    pub factors: Vec<Reason>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Reason {
    pub name: &'static str,
    pub value: f32,
}

/// What a space adds to an item.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct SpaceFacts {
    pub name: String,
    pub purpose: String,
    pub guidance: String,
    pub audience: Audience,
    pub open_to_agents: bool,
    pub limited_to: Vec<String>,
    pub routed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notebook_of: Option<String>,
    pub retired: bool,
    /// The git remote through which it is shared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
}

/// Items, and what the reader should know about them, such as what was left out.
#[derive(Clone, Debug, Default, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Found {
    pub items: Vec<Item>,
    pub notices: Vec<String>,
}

impl Item {
    pub(crate) fn new(item_type: ItemType, citation: Citation, space: String, text: String) -> Self {
        Self {
            item_type,
            id: citation.id,
            citation,
            space,
            project: None,
            title: None,
            text,
            whole_length: None,
            highlights: Vec::new(),
            marks: Vec::new(),
            quote: None,
            origin: None,
            via: None,
            action: false,
            speaker: None,
            standing: Standing::Evidence,
            flags: Vec::new(),
            concerns: Vec::new(),
            successor: None,
            at: None,
            source: None,
            conversation: None,
            work: WorkFacts::default(),
            part: None,
            turns: None,
            path: None,
            heading: None,
            place: None,
            document: None,
            score: None,
            explanation: None,
            connection: None,
            around: None,
            projection: None,
            note: None,
            charter: None,
        }
    }

    /// Cuts `text` to about `bytes` around its first highlight, marking each cut with an ellipsis.
    pub fn shorten(&mut self, bytes: usize) {
        let focus = self.highlights.first().map_or(0, |highlight| highlight.start);
        let start = focus.saturating_sub(bytes / 4).min(self.text.len().saturating_sub(bytes));
        self.excerpt(start..start.saturating_add(bytes));
    }

    /// Keeps exactly these bytes of the text. An ellipsis marks a cut inside a sentence.
    pub(crate) fn keep_only(&mut self, words: Range<usize>) {
        let Some(kept) = self.text.get(words.clone()).filter(|kept| kept.len() < self.text.len()) else { return };
        let rest = &self.text[words.end..];
        let ends_sentence =
            rest.is_empty() || rest.starts_with(['\n', '\r']) || kept.ends_with(['.', '!', '?', '。', '！', '？']);
        self.whole_length.get_or_insert(self.text.len());
        self.text = format!("{kept}{}", if ends_sentence { "" } else { "…" });
        self.highlights.clear();
    }

    /// Keeps only `window` of the text, widened or narrowed a little so as not to split a word.
    pub(crate) fn excerpt(&mut self, window: Range<usize>) {
        let text = &self.text;
        let boundary = |at: usize| {
            let at = text.floor_char_boundary(at);
            let near = text.floor_char_boundary(at.saturating_sub(20));
            let space = text[near..at].rfind([' ', '\n']).filter(|_| at < text.len() && near > 0);
            space.map_or(at, |space| near + space + 1)
        };
        let start = boundary(window.start);
        let end = boundary(window.end).max(start);
        if (start, end) == (0, text.len()) {
            return;
        }
        let (before, after) = (if start > 0 { "…" } else { "" }, if end < text.len() { "…" } else { "" });
        let kept = if after.is_empty() { &text[start..end] } else { text[start..end].trim_end() };
        let moved = |at: usize| at.clamp(start, start + kept.len()) - start + before.len();
        self.highlights = self.highlights.iter().map(|range| moved(range.start)..moved(range.end)).collect();
        self.highlights.retain(|range| !range.is_empty());
        self.whole_length.get_or_insert(text.len());
        self.text = format!("{before}{kept}{after}");
    }
}
