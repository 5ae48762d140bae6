//! The texts that an arrival brings to the indexes.

use jiff::Timestamp;

use super::catalog::{Arrival, Catalog, Placed};
use super::rows::Voice;
use crate::domain::segment::{Segment, Turn};
use crate::store::body::Seal;
use crate::store::files::Files;
use crate::{Citation, Error, Origin, Result};

#[derive(Default)]
pub(crate) struct Arrived {
    /// The number of the conversation, or zero for a note or a document.
    pub conversation: i64,
    pub recorded: Timestamp,
    pub texts: Vec<Text>,
}

/// A turn, a passage or a note.
pub(crate) struct Text {
    pub citation: Citation,
    pub voice: Voice,
    pub at: Timestamp,
    pub abandoned: bool,
    pub speaker: Option<String>,
    /// A title, headings or subjects, which count double.
    pub heading: String,
    pub body: String,
}

impl Text {
    fn new(citation: Citation, voice: Voice, at: Timestamp, body: String) -> Self {
        Self { citation, voice, at, abandoned: false, speaker: None, heading: String::new(), body }
    }
}

/// What no longer matches its seal brings nothing, nor does a segment that a correction has retired.
pub(crate) fn of(files: &Files, catalog: &Catalog, arrival: &Arrival) -> Result<Arrived> {
    let arrived = match *arrival {
        Arrival::Segment(no) => {
            catalog.segment(no)?.filter(|placed| !placed.is_retired).map(|placed| turns(files, placed)).transpose()
        }
        Arrival::Note(seal) => note(catalog, seal),
        Arrival::Document(citation) => passages(files, catalog, citation),
    };
    match arrived {
        Err(Error::Damaged(_)) => Ok(Arrived::default()),
        arrived => arrived.map(Option::unwrap_or_default),
    }
}

fn turns(files: &Files, placed: Placed) -> Result<Arrived> {
    let text = |turn: Turn| {
        let voice = match (turn.is_speech(), turn.said.origin, &turn.said.speaker) {
            (false, ..) => Voice::Tool,
            (true, Origin::Agent, None) => Voice::Assistant,
            (true, ..) => Voice::Person,
        };
        let (said, at) = (turn.said, placed.recorded);
        let text = Text::new(turn.citation, voice, said.at.unwrap_or(at), said.text);
        Text { abandoned: said.abandoned, speaker: said.speaker, ..text }
    };
    let Segment { header, turns } = Segment::read(files, placed.seal)?;
    let mut texts: Vec<Text> = turns.into_iter().filter(Turn::is_evidence).map(text).collect();
    // The title leads to the conversation's first words.
    if let Some(first) = texts.iter_mut().find(|text| text.voice != Voice::Tool && placed.turns_before == 0) {
        first.heading = header.title.unwrap_or_default();
    }
    Ok(Arrived { conversation: placed.conversation, recorded: placed.recorded, texts })
}

fn note(catalog: &Catalog, seal: Seal) -> Result<Option<Arrived>> {
    let Some(note) = catalog.note(seal)? else { return Ok(None) };
    let heading: Vec<&str> = note.title.iter().chain(&note.subjects).map(String::as_str).collect();
    let details = note.side_words().filter(|words| !heading.contains(words));
    let body = [note.text.as_str()].into_iter().chain(details).collect::<Vec<_>>().join("\n");
    let text = Text::new(Citation::new(note.id, seal.revision()), Voice::Note, note.observed, body);
    Ok(Some(Arrived { texts: vec![Text { heading: heading.join(", "), ..text }], ..Arrived::default() }))
}

fn passages(files: &Files, catalog: &Catalog, document: Citation) -> Result<Option<Arrived>> {
    let mut revisions = catalog.revisions(document.id)?.into_iter();
    let Some(revision) = revisions.find(|revision| revision.citation() == document) else { return Ok(None) };
    let text =
        |(citation, heading, body)| Text { heading, ..Text::new(citation, Voice::Document, revision.recorded, body) };
    Ok(Some(Arrived { texts: revision.passages(files)?.into_iter().map(text).collect(), ..Arrived::default() }))
}
