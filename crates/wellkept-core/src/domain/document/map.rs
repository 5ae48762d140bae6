//! A document's map: its outline, its passages and a synopsis, all extracted and none generated.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::text::redact::redact;

/// Blocks are joined into a passage up to this size, and a longer block is cut.
const PASSAGE_BYTES: usize = 1200;
const SYNOPSIS_BYTES: usize = 320;
const HEADING_BYTES: usize = 160;

/// Where something stands in its document. All count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// The first line and the last.
    Lines(u32, u32),
    Page(u32),
    Cell(u32),
    /// Of a table. The heading is its sheet.
    Rows(u32, u32),
    Paragraphs(u32, u32),
}

impl Place {
    /// From the start of this place to the end of a later one. `None` across pages or cells.
    fn through(self, later: Self) -> Option<Self> {
        match (self, later) {
            (Self::Lines(first, _), Self::Lines(_, last)) => Some(Self::Lines(first, last)),
            (Self::Rows(first, _), Self::Rows(_, last)) => Some(Self::Rows(first, last)),
            (Self::Paragraphs(first, _), Self::Paragraphs(_, last)) => Some(Self::Paragraphs(first, last)),
            _ => (self == later).then_some(self),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (noun, first, last) = match *self {
            Self::Lines(first, last) => ("line", first, last),
            Self::Rows(first, last) => ("row", first, last),
            Self::Paragraphs(first, last) => ("paragraph", first, last),
            Self::Page(page) => ("page", page, page),
            Self::Cell(cell) => ("cell", cell, cell),
        };
        if first == last { write!(f, "{noun} {first}") } else { write!(f, "{noun}s {first}-{last}") }
    }
}

/// What every format is read into: its text, and the blocks that it is made of.
#[derive(Default)]
pub(super) struct Draft {
    pub text: String,
    pub blocks: Vec<Block>,
}

impl Draft {
    /// For text that has been neither redacted nor measured. What is blank is passed over.
    pub(super) fn add(&mut self, role: Role, place: Place, text: &str) -> Result<(), String> {
        super::check_length(self.text.len() + text.len())?;
        let role =
            if let Role::Heading(level, title) = role { Role::Heading(level, redact(&title).into()) } else { role };
        if !text.trim().is_empty() {
            self.push(role, place, redact(text).trim());
        }
        Ok(())
    }

    pub(super) fn push(&mut self, role: Role, place: Place, text: &str) {
        let start = self.text.len();
        self.blocks.push(Block { role, place, bytes: start..start + text.len() });
        self.text.extend([text, if text.is_empty() { "" } else { "\n\n" }]);
    }
}

/// A heading, a paragraph or the like.
#[derive(Debug)]
pub(super) struct Block {
    pub role: Role,
    pub place: Place,
    /// Its part of the document's text.
    pub bytes: Range<usize>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Role {
    /// Opens a section with this level and title.
    Heading(u8, String),
    /// Running text, which may serve as the synopsis.
    Prose,
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Map {
    pub synopsis: String,
    pub outline: Vec<Section>,
    pub passages: Vec<Passage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Section {
    pub level: u8,
    pub title: String,
    /// Unique within the document, and spelled as GitHub spells a heading's.
    pub anchor: String,
    /// The index of its first passage.
    pub passage: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// The index of the section that it stands in.
    pub section: Option<usize>,
    pub place: Place,
    /// Its part of the document's text.
    pub bytes: Range<usize>,
}

impl Passage {
    /// The very line where the text has its source's lines, which that of HTML has not; else the passage's place.
    fn place_at(&self, byte: usize, text: &str) -> Place {
        let breaks = |end: usize| text.get(self.bytes.start..end.min(self.bytes.end)).map_or(0, breaks);
        match self.place {
            Place::Lines(first, last) if first + breaks(self.bytes.end) == last => {
                Place::Lines(first + breaks(byte), first + breaks(byte))
            }
            place => place,
        }
    }
}

fn breaks(text: &str) -> u32 {
    text.matches('\n').count() as u32
}

impl Map {
    pub(super) fn of(draft: &Draft) -> Self {
        let mut map = Self { synopsis: synopsis(draft), ..Self::default() };
        let mut anchors = HashMap::new();
        for block in &draft.blocks {
            if let Role::Heading(level, title) = &block.role {
                let title = one_line(title, HEADING_BYTES);
                let anchor = anchor(&title, &mut anchors);
                map.outline.push(Section { level: *level, title, anchor, passage: map.passages.len() });
            }
            pieces(block, &draft.text).into_iter().for_each(|(place, bytes)| map.push(place, bytes));
        }
        map.outline.retain(|section| section.passage < map.passages.len());
        map
    }

    /// Each section, with the bytes of it and its subsections.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (&Section, Range<usize>)> {
        self.outline.iter().enumerate().filter_map(|(index, section)| {
            let next = self.outline[index + 1..].iter().find(|next| next.level <= section.level);
            let end = next.map_or(self.passages.len(), |next| next.passage).max(section.passage + 1);
            Some((section, self.passages.get(section.passage)?.bytes.start..self.passages.get(end - 1)?.bytes.end))
        })
    }

    pub(crate) fn touched_by(&self, bytes: &Range<usize>) -> &[Passage] {
        let rest = &self.passages[self.passages.partition_point(|passage| passage.bytes.end <= bytes.start)..];
        &rest[..rest.partition_point(|passage| passage.bytes.start < bytes.end)]
    }

    pub(crate) fn heading_of(&self, passage: &Passage) -> Option<String> {
        Some(self.outline.get(passage.section?)?.title.clone())
    }

    /// The lines of these bytes of `text`, or the page or cell that they begin on.
    pub(crate) fn place_of(&self, bytes: &Range<usize>, text: &str) -> Option<Place> {
        let touched = self.touched_by(bytes);
        let first = touched.first()?.place_at(bytes.start, text);
        let last = touched.last()?.place_at(bytes.end, text);
        first.through(last).or(Some(first))
    }

    /// A passage never crosses a heading, or the end of a page, a cell or a row.
    fn push(&mut self, place: Place, bytes: Range<usize>) {
        let section = self.outline.len().checked_sub(1);
        if let Some(open) = self.passages.last_mut()
            && open.section == section
            && bytes.end - open.bytes.start <= PASSAGE_BYTES
            && (open.place == place || !matches!(place, Place::Rows(..)))
            && let Some(place) = open.place.through(place)
        {
            open.place = place;
            open.bytes.end = bytes.end;
        } else {
            self.passages.push(Passage { section, place, bytes });
        }
    }
}

/// A block in parts that fit a passage, cut between lines where it can be, else between sentences or words.
fn pieces(block: &Block, text: &str) -> Vec<(Place, Range<usize>)> {
    let mut pieces = Vec::new();
    let mut rest = &text[block.bytes.clone()];
    let mut lines_before = 0;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(fitting(rest, PASSAGE_BYTES, &["\n", ". ", "。", " "]));
        let place = match block.place {
            Place::Lines(first, last) => {
                let start = last.min(first + lines_before);
                Place::Lines(start, if after.is_empty() { last } else { last.min(start + breaks(piece.trim_end())) })
            }
            page => page,
        };
        let start = block.bytes.end - rest.len();
        pieces.extend(Some((place, start..start + piece.trim_end().len())).filter(|(_, bytes)| !bytes.is_empty()));
        rest = after;
        lines_before += breaks(piece);
    }
    pieces
}

/// The length of the longest start of `text` that fits, ending after the first of `stops` found in its later half.
fn fitting(text: &str, most: usize, stops: &[&str]) -> usize {
    if text.len() <= most {
        return text.len();
    }
    let window = &text[..text.floor_char_boundary(most)];
    let end_at = |stop: &&str| Some(window.rfind(stop)? + stop.len()).filter(|end| *end > most / 2);
    stops.iter().find_map(end_at).unwrap_or(window.len())
}

/// The first paragraph that says something, else whatever comes first.
fn synopsis(draft: &Draft) -> String {
    let words = |block: &Block| &draft.text[block.bytes.clone()];
    let prose = || draft.blocks.iter().filter(|block| block.role == Role::Prose).map(words);
    let is_sentence = |text: &&str| text.len() >= 24 && (text.ends_with(['.', '。', '?', '!']) || text.contains(". "));
    let first = prose().take(20).find(is_sentence).or(prose().next()).or(draft.blocks.first().map(words));
    // Source code often opens with a comment that says what it is for; its signs say nothing.
    let is_sign = |word: &&str| word.chars().all(|c| "/!#*".contains(c));
    let lines = first.unwrap_or_default().lines().flat_map(|line| line.split_whitespace().skip_while(is_sign));
    one_line(&lines.collect::<Vec<_>>().join(" ").replace(r#"""""#, ""), SYNOPSIS_BYTES)
}

fn one_line(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match fitting(&line, most, &[". ", "。", " "]) {
        end if end == line.len() => line,
        end => format!("{} …", line[..end].trim_end()),
    }
}

/// The anchor that a heading has, or that somebody means by typing this.
pub(crate) fn slug(title: &str) -> String {
    let slug = title.to_lowercase().replace(' ', "-");
    slug.nfc().filter(|&c| c.is_alphanumeric() || is_combining_mark(c) || c == '-' || c == '_').collect()
}

fn anchor(title: &str, taken: &mut HashMap<String, u32>) -> String {
    let base = Some(slug(title)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "section".to_owned());
    let mut anchor = base.clone();
    while taken.contains_key(&anchor) {
        let repeats = taken.entry(base.clone()).or_default();
        *repeats += 1;
        anchor = format!("{base}-{repeats}");
    }
    taken.insert(anchor.clone(), 0);
    anchor
}
