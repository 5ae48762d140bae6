//! A document's map: its outline, its passages and a synopsis, all extracted and none generated.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Blocks are joined into a passage up to this size, and a longer block is cut.
const PASSAGE_BYTES: usize = 1200;
const SYNOPSIS_BYTES: usize = 320;
const HEADING_BYTES: usize = 160;

/// Where something stands in its document. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// The first line and the last.
    Lines(u32, u32),
    Page(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Lines(first, last) if first == last => write!(f, "line {first}"),
            Self::Lines(first, last) => write!(f, "lines {first}-{last}"),
            Self::Page(page) => write!(f, "page {page}"),
        }
    }
}

/// What every format is read into: a heading, a paragraph or the like.
#[derive(Debug)]
pub(super) struct Block {
    pub role: Role,
    pub place: Place,
    pub text: String,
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
    pub text: String,
}

impl Map {
    pub(super) fn of(blocks: Vec<Block>) -> Self {
        let mut map = Self { synopsis: synopsis(&blocks), ..Self::default() };
        let mut anchors = HashMap::new();
        for block in blocks {
            if let Role::Heading(level, title) = &block.role {
                let title = one_line(title, HEADING_BYTES);
                let anchor = anchor(&title, &mut anchors);
                map.outline.push(Section { level: *level, title, anchor, passage: map.passages.len() });
            }
            pieces(&block).into_iter().for_each(|(place, text)| map.push(place, text));
        }
        map.outline.retain(|section| section.passage < map.passages.len());
        map
    }

    /// A passage never crosses a heading or a page's end.
    fn push(&mut self, place: Place, text: &str) {
        let section = self.outline.len().checked_sub(1);
        let open = self.passages.last_mut().filter(|last| last.section == section);
        match (open.filter(|last| last.text.len() + text.len() <= PASSAGE_BYTES), place) {
            (Some(Passage { place: Place::Lines(_, end), text: joined, .. }), Place::Lines(first, last)) => {
                joined.extend([if first > *end + 1 { "\n\n" } else { "\n" }, text]);
                *end = last;
            }
            (Some(last), Place::Page(_)) if last.place == place => last.text.extend(["\n\n", text]),
            _ => self.passages.push(Passage { section, place, text: text.to_owned() }),
        }
    }
}

/// A block in parts that fit a passage, cut between lines where it can be, else between sentences or words.
fn pieces(block: &Block) -> Vec<(Place, &str)> {
    let mut pieces = Vec::new();
    let (mut rest, mut lines_before) = (&*block.text, 0);
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(fitting(rest, PASSAGE_BYTES, &["\n", ". ", "。", " "]));
        let breaks = |text: &str| text.matches('\n').count() as u32;
        let place = match block.place {
            Place::Lines(first, last) => {
                let start = last.min(first + lines_before);
                Place::Lines(start, if after.is_empty() { last } else { last.min(start + breaks(piece.trim_end())) })
            }
            page => page,
        };
        pieces.extend(Some((place, piece.trim_end())).filter(|(_, text)| !text.is_empty()));
        (rest, lines_before) = (after, lines_before + breaks(piece));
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
fn synopsis(blocks: &[Block]) -> String {
    let prose = || blocks.iter().filter(|block| block.role == Role::Prose);
    let is_sentence = |block: &&Block| block.text.len() >= 24 && block.text.contains(['.', '。', '?', '!']);
    let first = prose().take(20).find(is_sentence).or(prose().next()).or(blocks.first());
    first.map(|block| one_line(&block.text, SYNOPSIS_BYTES)).unwrap_or_default()
}

fn one_line(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match fitting(&line, most, &[". ", "。", " "]) {
        end if end == line.len() => line,
        end => format!("{} …", line[..end].trim_end()),
    }
}

fn anchor(title: &str, taken: &mut HashMap<String, u32>) -> String {
    let mut base = title.to_lowercase().replace(' ', "-");
    base.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
    let base = if base.is_empty() { "section".to_owned() } else { base };
    let mut anchor = base.clone();
    while taken.contains_key(&anchor) {
        let repeats = taken.entry(base.clone()).or_default();
        *repeats += 1;
        anchor = format!("{base}-{repeats}");
    }
    taken.insert(anchor.clone(), 0);
    anchor
}
