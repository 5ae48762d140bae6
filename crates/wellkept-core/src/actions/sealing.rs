//! What every imported turn goes through, whatever tool it came from: redaction, deduplication, routing and sealing.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::import::Imported;
use super::spaces::route;
use crate::evidence::redact::redact;
use crate::evidence::segment::{Header, Segment, Turn};
use crate::evidence::turn::Utterance;
use crate::knowledge::entry::Entry;
use crate::knowledge::space::Space;
use crate::store::body::Shelf;
use crate::store::receipt::{Act, Actor, Step};
use crate::text::find_quote;
use crate::vault::access::admits;
use crate::vault::change::{Batch, Change};
use crate::{Audience, Citation, Id, Origin, Problem, Result};

/// Tool calls, tool output and scaffolding are cut to this. What the person and the assistant say is kept whole.
const MAX_MACHINE_BYTES: usize = 4096;
/// A hit re-hashes its whole segment, and forgetting a turn rewrites it, so segments stay small.
const SEGMENT_BYTES: usize = 48 * 1024;
/// Where account exports go.
const CHATS: &str = "chats";

/// Turns of one conversation that may or may not be new.
pub(super) struct Waiting {
    pub header: Header,
    pub private: bool,
    /// The title is to be kept even if no turn is new.
    pub is_retitled: bool,
    pub turns: Vec<Arrived>,
}

pub(super) struct Arrived {
    pub turn: Turn,
    pub by_position: bool,
    pub file: Rc<Path>,
    pub line: Option<u64>,
}

/// A turn as it will be sealed.
pub(super) fn prepare(id: Id, mut said: Utterance) -> Turn {
    let length = said.text.len();
    if said.origin == Origin::Recalled {
        said.text = citations_in(&said.text);
    }
    for text in [&mut said.text].into_iter().chain(&mut said.speaker) {
        if let Cow::Owned(redacted) = redact(text) {
            *text = redacted;
        }
    }
    let mut turn = Turn { citation: id.into(), cut_from: None, said };
    if !turn.is_speech() && turn.said.text.len() > MAX_MACHINE_BYTES {
        turn.said.text = turn.said.text[..turn.said.text.floor_char_boundary(MAX_MACHINE_BYTES)].to_owned();
        turn.cut_from = Some(length);
    }
    turn
}

/// Recalled text is kept as ids alone, or it would outlive a `forget`.
fn citations_in(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    let mut seen = HashSet::new();
    let ids = words.filter(|word| word.parse::<Id>().is_ok() && seen.insert(*word));
    ["(recalled)"].into_iter().chain(ids).collect::<Vec<_>>().join(" ")
}

pub(super) struct Sealer<'a> {
    change: &'a Change<'a>,
    chosen: Option<Id>,
    report: &'a mut Imported,
    refused: &'a mut HashSet<Id>,
    unfinished: &'a mut HashSet<Rc<Path>>,
    spaces: Vec<Space>,
    /// Notes whose quote has not been captured yet.
    awaiting: Vec<Entry>,
    digests: HashMap<Id, Vec<i64>>,
    batch: Batch,
}

impl<'a> Sealer<'a> {
    pub(super) fn new(
        change: &'a Change<'a>,
        chosen: Option<Id>,
        report: &'a mut Imported,
        refused: &'a mut HashSet<Id>,
        unfinished: &'a mut HashSet<Rc<Path>>,
    ) -> Result<Self> {
        let person = change.vault.person(None);
        let view = change.view(&person)?;
        let awaiting = view.entries()?.filter(|entry| entry.awaited_quote.is_some()).cloned().collect();
        let (spaces, digests, batch) = (view.access.spaces, HashMap::new(), Batch::default());
        Ok(Self { change, chosen, report, refused, unfinished, spaces, awaiting, digests, batch })
    }

    pub(super) fn add(&mut self, Waiting { header, private, is_retitled, turns }: Waiting) -> Result<()> {
        let conversation = header.conversation;
        if self.change.catalog.is_forgotten(conversation)? {
            self.unfinished.extend(turns.into_iter().map(|arrived| arrived.file));
            return Ok(());
        }
        let turns = turns.into_iter().filter_map(|arrived| self.if_new(&header, arrived).transpose());
        let turns: Vec<Turn> = turns.collect::<Result<_>>()?;
        if turns.is_empty() {
            return if is_retitled { self.retitle(header) } else { Ok(()) };
        }
        let known = self.change.catalog.conversation(conversation)?;
        let space = known.as_ref().map_or_else(|| self.destination(&header, private), |known| Ok(known.space))?;
        self.count(&header.tool, known.is_none(), turns.len());
        self.cite_awaited(space, &turns);
        let mut turns = turns.into_iter().peekable();
        while turns.peek().is_some() {
            let (mut segment, mut bytes) = (Segment { header: header.clone(), turns: Vec::new() }, 0);
            while let Some(turn) = turns.next_if(|_| bytes < SEGMENT_BYTES) {
                bytes += turn.said.text.len() + 150;
                segment.turns.push(turn);
            }
            self.seal(&segment, space);
        }
        Ok(())
    }

    /// A title that comes after the last turn was sealed is a segment of no turns.
    fn retitle(&mut self, header: Header) -> Result<()> {
        let known = self.change.catalog.conversation(header.conversation)?;
        if let Some(known) = known.filter(|known| known.title != header.title) {
            self.seal(&Segment { header, turns: Vec::new() }, known.space);
        }
        Ok(())
    }

    fn seal(&mut self, segment: &Segment, space: Id) {
        let body = self.batch.body(&Shelf::Private, segment.seal());
        self.batch.act(&Shelf::Private, Act::Seal { conversation: segment.header.conversation, body, space });
    }

    pub(super) fn commit(self, by: &Actor) -> Result<()> {
        self.change.commit(by, self.batch)
    }

    /// The turn with its revision, unless these words are sealed under its id already, or were forgotten.
    fn if_new(
        &mut self,
        header: &Header,
        Arrived { mut turn, by_position, file, line }: Arrived,
    ) -> Result<Option<Turn>> {
        let (id, digest, catalog) = (turn.citation.id, turn.digest(), &self.change.catalog);
        if by_position && self.refused.contains(&header.conversation) {
            self.unfinished.insert(file);
            return Ok(None);
        }
        if self.is_exported_copy(header, &turn)? {
            return Ok(None);
        }
        let digests = match self.digests.entry(id) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(unknown) => unknown.insert(catalog.digests(id)?),
        };
        if digests.contains(&digest) || catalog.is_forgotten(id)? {
            return Ok(None);
        }
        if by_position && !digests.is_empty() {
            let message = format!(
                "conversation {:?} already has different text at this position, so the rest of it was left out. \
                 Give each turn an `id` to send a conversation in parts.",
                header.source
            );
            self.report.problems.push(Problem::new(&file, line, message));
            self.report.failed = true;
            self.refused.insert(header.conversation);
            self.unfinished.insert(file);
            return Ok(None);
        }
        turn.citation = Citation::new(id, digests.len() as u32);
        digests.push(digest);
        Ok(Some(turn))
    }

    /// An export names each turn by its citation, so one that comes back is known, also if it has been forgotten since.
    /// What agents and tokens send has a tool of its own, so they cannot test guesses this way.
    fn is_exported_copy(&self, header: &Header, turn: &Turn) -> Result<bool> {
        let ("neutral", Ok(conversation), Ok(original)) =
            (&*header.tool, header.source.parse::<Id>(), turn.said.source.parse::<Citation>())
        else {
            return Ok(false);
        };
        let catalog = &self.change.catalog;
        Ok(catalog.digests(original.id)?.contains(&turn.digest())
            || catalog.is_forgotten(original.id)?
            || catalog.is_forgotten(conversation)?)
    }

    fn destination(&mut self, header: &Header, private: bool) -> Result<Id> {
        let holds_conversations = |space: &&Space| space.audience == Audience::Internal;
        match self.chosen.filter(|id| self.spaces.iter().filter(holds_conversations).any(|space| space.id == *id)) {
            Some(chosen) => Ok(chosen),
            None if private => self.chats(),
            None => Ok(route(self.spaces.iter().filter(holds_conversations), header.project.as_ref())),
        }
    }

    /// Account exports hold people's private lives, so their space starts closed to agents.
    fn chats(&mut self) -> Result<Id> {
        let space = match self.spaces.iter().find(|space| space.name == CHATS) {
            Some(space) => space.clone(),
            None => {
                let space = Space::new(CHATS, "Conversations from ChatGPT and Claude.ai exports.")?.closed();
                self.batch.charter(&space);
                self.spaces.push(space.clone());
                space
            }
        };
        space.check_holds_conversations()?;
        let notice = match space.open_to_agents {
            true => format!("Exported chats went to the space `{CHATS}`, which you have opened to agents."),
            false => format!(
                "Exported chats went to the space `{CHATS}`, which is closed to agents. \
                 To open it: kept space change {CHATS} --agents open"
            ),
        };
        self.report.notices.extend((!self.report.notices.contains(&notice)).then_some(notice));
        Ok(space.id)
    }

    fn count(&mut self, tool: &str, is_new: bool, turns: usize) {
        let count = self.report.tools.entry(tool.to_owned()).or_default();
        count.conversations += usize::from(is_new);
        count.turns += turns;
        self.report.conversations += usize::from(is_new);
        self.report.turns += turns;
    }

    /// Only the person's own words count, or an agent could supply the quote by saying it.
    fn cite_awaited(&mut self, space: Id, turns: &[Turn]) {
        let Some(space) = self.spaces.iter().find(|known| known.id == space) else { return };
        self.awaiting.retain(|entry| {
            let quote = entry.awaited_quote.as_deref().unwrap_or_default();
            let mut spoken = turns.iter().rev().filter(|turn| turn.said.origin == Origin::Person);
            let citation = spoken.find_map(|turn| Some(turn.citation.narrowed(find_quote(&turn.said.text, quote)?)));
            let citation = citation.filter(|_| admits(space, &entry.first().by, entry.note.project.as_ref()));
            citation
                .inspect(|&citation| self.batch.step(&Shelf::Private, entry.id(), Step::Cite { citation }))
                .is_none()
        });
    }
}
