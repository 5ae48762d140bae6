//! A segment: consecutive turns of one conversation, sealed as one body of JSON Lines, a header and then a turn a line.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::project::Project;
use super::turn::Utterance;
use crate::id::Noun;
use crate::store::body::{Body, Partition, Seal, salt};
use crate::store::files::{Files, to_json};
use crate::{Citation, Id, Origin, Result, Via, shorten};

/// The bytes that are kept of a tool's call or output, or of scaffolding. What is said is kept whole.
pub(crate) const KEPT_OF_START: usize = 4096;
const KEPT_OF_END: usize = 2048;
const CUT: &str = "\n[…]\n";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub conversation: Id,
    pub tool: String,
    /// The source's own id for the conversation.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Project>,
    /// The folder in which it began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// For a subagent, the conversation that started it. Some tools put that into `source` instead, so readers of
    /// this field go through `tools::parent_of`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Id>,
}

/// The tombstone of a conversation's title, which keeps an import from bringing it back.
pub(crate) fn title_id(conversation: Id) -> Id {
    Id::derived(Noun::Page, &["title", &conversation.to_string()])
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub citation: Citation,
    /// The length in bytes that the text had before it was cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_from: Option<usize>,
    /// The edition of the readers that read it. A later one may correct it.
    #[serde(default)]
    pub edition: u32,
    #[serde(flatten)]
    pub said: Utterance,
}

impl Turn {
    /// Scaffolding and our own output coming back are kept, but are evidence of nothing.
    pub(crate) fn is_evidence(&self) -> bool {
        !matches!(self.said.origin, Origin::System | Origin::Recalled)
    }

    /// Tells a turn that is met again from one that its source has rewritten.
    pub(crate) fn digest(&self) -> i64 {
        digest(&self.said.text)
    }

    /// Takes out the middle of a long text, which was `length` bytes at its source. Tests say at the end what failed.
    pub(crate) fn cut(&mut self, length: usize) {
        let text = &self.said.text;
        if text.len() > KEPT_OF_START + CUT.len() + KEPT_OF_END {
            let end = &text[text.ceil_char_boundary(text.len() - KEPT_OF_END)..];
            self.said.text = [self.start_of_text(), CUT, end].concat();
            self.cut_from = Some(length);
        }
    }

    /// About how many bytes of words it holds.
    pub(crate) fn size(&self) -> usize {
        self.said.text.len() + self.said.facts.written().map(str::len).sum::<usize>()
    }

    /// All that format 1 kept of a long text.
    pub(crate) fn start_of_text(&self) -> &str {
        &self.said.text[..self.said.text.floor_char_boundary(KEPT_OF_START)]
    }

    /// Said by the person or the assistant, as opposed to a tool's call or output.
    pub(crate) fn is_speech(&self) -> bool {
        matches!(self.said.origin, Origin::Person | Origin::Agent) && !self.said.action
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub header: Header,
    pub turns: Vec<Turn>,
}

impl Segment {
    pub(crate) fn seal(&self) -> Body {
        #[derive(Serialize)]
        struct FirstLine<'a> {
            salt: String,
            #[serde(flatten)]
            header: &'a Header,
        }
        let lines = [to_json(&FirstLine { salt: salt(), header: &self.header })].into_iter();
        Body::new(lines.chain(self.turns.iter().map(to_json)).fold(String::new(), |body, line| body + &line + "\n"))
    }

    /// Stands in for a title. It is never stored, so it goes when its turn is forgotten.
    pub(crate) fn opening_words(&self) -> String {
        let speech = self.turns.iter().filter(|turn| turn.is_speech());
        let first = speech.clone().find(|turn| turn.said.via == Some(Via::Prompt)).or_else(|| speech.clone().next());
        first
            .and_then(|turn| turn.said.text.lines().next())
            .map_or("Untitled".to_owned(), |line| shorten(line.trim(), 70))
    }

    /// Reads a segment that still matches its seal.
    pub(crate) fn read(files: &Files, seal: Seal) -> Result<Self> {
        let lines = Lines::read(files, seal)?;
        let turns = (0..lines.turns()).map(|line| lines.parse(files, line + 1)).collect::<Result<_>>()?;
        Ok(Self { header: lines.parse(files, 0)?, turns })
    }
}

/// A segment that matches its seal, of which only the turns that are wanted are parsed.
pub(crate) struct Lines {
    seal: Seal,
    text: String,
    lines: Vec<(Range<usize>, OnceCell<Rc<Turn>>)>,
}

impl Lines {
    pub(crate) fn read(files: &Files, seal: Seal) -> Result<Self> {
        let text = String::from_utf8(Partition::Private.read(files, seal)?);
        let (text, mut end) = (text.map_err(|cause| Partition::Private.malformed(files, seal, cause))?, 0);
        let placed = |line: &str| {
            end += line.len();
            (end - line.len()..end, OnceCell::new())
        };
        Ok(Self { seal, lines: text.split_inclusive('\n').map(placed).collect(), text })
    }

    pub(crate) fn turns(&self) -> usize {
        self.lines.len().saturating_sub(1)
    }

    pub(crate) fn turn(&self, files: &Files, number: usize) -> Result<Option<Rc<Turn>>> {
        let Some((_, parsed)) = self.lines.get(number + 1) else { return Ok(None) };
        if parsed.get().is_none() {
            parsed.set(Rc::new(self.parse(files, number + 1)?)).ok();
        }
        Ok(parsed.get().cloned())
    }

    fn parse<T: DeserializeOwned>(&self, files: &Files, line: usize) -> Result<T> {
        let line = self.lines.get(line).map_or("", |(bytes, _)| &self.text[bytes.clone()]);
        serde_json::from_str(line).map_err(|cause| Partition::Private.malformed(files, self.seal, cause))
    }
}

pub(crate) fn digest(text: &str) -> i64 {
    crate::id::fingerprint(&[text]) as i64
}
