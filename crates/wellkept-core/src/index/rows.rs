//! What ranking needs to know about each turn, passage and note, in three tables beside the word index.
//!
//! A row is one such thing. A run is the rows that arrived together: a segment, a document or a note. A pause
//! within a segment starts a new run.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::{Citation, Id};

/// Whose words a row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::FromRepr)]
#[repr(u8)]
pub(crate) enum Voice {
    // In order of worth, which is the order in which they are embedded.
    Note,
    Document,
    /// The person, or anybody else who speaks under a name.
    Person,
    Assistant,
    /// A tool's call or output.
    Tool,
}

impl Voice {
    /// How much one occurrence of a word counts, in tenths, so that sums are exact in any order.
    /// Assistants and tools say far more than people do, and less of it matters.
    pub(crate) fn tenths(self) -> u32 {
        match self {
            Self::Note | Self::Person => 10,
            Self::Document => 8,
            Self::Assistant => 5,
            Self::Tool => 2,
        }
    }

    pub(crate) fn weight(self) -> f32 {
        self.tenths() as f32 / 10.0
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Run {
    /// The number of the conversation in the catalog, or zero for a note or a document.
    pub conversation: u32,
    pub arrival: u32,
    pub first: u32,
    pub count: u32,
    /// How many of its rows are not a tool's.
    pub speech: u32,
    /// The sum of its rows' weights.
    pub weight: u32,
    /// The sum of its rows' lengths.
    pub length: u64,
    // Times are in milliseconds.
    pub recorded: i64,
    pub earliest: i64,
    pub latest: i64,
}

impl Run {
    pub(crate) fn rows(&self) -> Range<u32> {
        self.first..self.first.saturating_add(self.count)
    }
}

/// Whether talk that stopped at one time and went on at another, in milliseconds, was taken up afresh.
pub(crate) fn is_pause(stopped: i64, resumed: i64) -> bool {
    const THREE_HOURS: i64 = 3 * 3_600_000;
    resumed.saturating_sub(stopped) > THREE_HOURS
}

/// The part of a row that is read for every match, kept small for that reason.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RowSummary {
    pub run: u32,
    /// How many rows before it in the run are not a tool's.
    pub speech: u32,
    /// In bytes, as far as this can count.
    pub length: u16,
    pub voice: u8,
    pub traits: u8,
}

impl RowSummary {
    /// It speaks in the first person.
    pub(crate) const PERSONAL: u8 = 1;
    /// It says when something happened.
    pub(crate) const TIMED: u8 = 2;
    pub(crate) const ABANDONED: u8 = 4;
    /// It has a figure in it.
    pub(crate) const NUMBERED: u8 = 8;
    /// It has a question in it.
    pub(crate) const ASKS: u8 = 16;
    /// It only says what the assistant is about to do.
    pub(crate) const NARRATES: u8 = 32;

    /// Its length times its voice's tenths.
    pub(crate) fn weight(self) -> u32 {
        u32::from(self.length) * self.voice().tenths()
    }

    pub(crate) fn voice(self) -> Voice {
        Voice::from_repr(self.voice).unwrap_or(Voice::Tool)
    }

    pub(crate) fn is(self, quality: u8) -> bool {
        self.traits & quality != 0
    }
}

/// The rest of a row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    pub at: i64,
    id: u64,
    revision: u64,
    /// A passage's place in its document; otherwise empty.
    span: [u32; 2],
}

impl Row {
    pub(super) fn new(citation: Citation, at: i64) -> Self {
        let span = citation.range().map_or([0; 2], |range| [range.start as u32, range.end as u32]);
        Self { at, id: citation.id.bits(), revision: citation.revision.into(), span }
    }

    pub(crate) fn citation(&self) -> Citation {
        let (whole, [start, end]) = (Citation::new(Id::from_bits(self.id), self.revision as u32), self.span);
        if start < end { whole.narrowed(start as usize..end as usize) } else { whole }
    }

    /// Stays the same when the index is built again, which a row's number does not.
    pub(crate) fn key(&self) -> u64 {
        self.id ^ (self.revision << 32 | u64::from(self.span[0])).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}
