//! The conversations and documents that a snapshot holds.

use std::rc::Rc;

use super::{Snapshot, not_found};
use crate::domain::project::Project;
use crate::domain::revision::Revision;
use crate::domain::segment::{Lines, Segment, Turn};
use crate::index::catalog::{Conversation, Placed};
use crate::store::body::{Partition, Seal};
use crate::{Citation, Error, Id, Result};

/// How many segments a snapshot keeps at hand.
const SEGMENTS_KEPT: usize = 256;

/// A turn with where it stands.
pub(crate) struct Located {
    pub conversation: Conversation,
    pub placed: Placed,
    pub line: usize,
    turn: Rc<Turn>,
}

impl Located {
    pub(crate) fn turn(&self) -> &Turn {
        &self.turn
    }
}

impl Snapshot<'_> {
    pub(crate) fn conversation(&self, id: Id) -> Result<Option<Conversation>> {
        let conversation = self.catalog.conversation(id)?;
        Ok(conversation.and_then(|found| self.if_readable(found)))
    }

    /// With the main id of its project in place of any alias.
    pub(super) fn if_readable(&self, found: Conversation) -> Option<Conversation> {
        let is_readable = self.access.reads_conversation(&found) && self.knew(found.recorded);
        is_readable.then(|| Conversation { project: found.project.map(|id| self.projects.main(id)), ..found })
    }

    /// The conversations asked for, the latest first.
    pub(crate) fn conversations(&self) -> Result<Vec<Conversation>> {
        let mut conversations = self.catalog.conversations()?;
        let of_work = self.conversations_of_work()?;
        conversations.retain(|found| {
            let (started, ended) = (found.started.unwrap_or(found.recorded), found.last_active());
            let latest = self.filter.since.map_or(started, |since| since.min(ended).max(started));
            self.access.selects(found.space, found.project)
                && self.selects_time(latest)
                && of_work.as_ref().is_none_or(|numbers| numbers.contains(&found.no))
        });
        Ok(conversations.into_iter().filter_map(|found| self.if_readable(found)).collect())
    }

    /// For each conversation's number, whether its space and project are asked for. It is quick, for ranking's sake.
    pub(crate) fn conversation_numbers(&self) -> Result<Vec<bool>> {
        let projects = || self.projects.ids().map(Some).chain([None]);
        let spaces = self.catalog.spaces()?;
        let places = spaces.iter().flat_map(|space| projects().map(|project| (space.id, project)));
        let (asked, others): (Vec<_>, Vec<_>) = places
            .partition(|&(space, project)| self.access.reads_conversations() && self.access.selects(space, project));
        let mut numbers = vec![others.is_empty(); self.catalog.last_conversation_number()? + 1];
        for (space, project) in asked.into_iter().filter(|_| !others.is_empty()) {
            self.catalog.conversation_numbers(space, project)?.into_iter().for_each(|number| numbers[number] = true);
        }
        if self.access.is_confined() {
            let hidden =
                self.catalog.conversations()?.into_iter().filter(|found| !self.access.reads_conversation(found));
            hidden.for_each(|found| numbers[found.no as usize] = false);
        }
        if let Some(of_work) = self.conversations_of_work()? {
            (0..).zip(&mut numbers).for_each(|(number, is_asked)| *is_asked &= of_work.contains(&number));
        }
        Ok(numbers)
    }

    /// A conversation, and after it the subagents that it started, directly or not.
    pub(crate) fn with_subagents(&self, conversation: Id) -> Result<Vec<Id>> {
        let ids = self.catalog.with_subagents(vec![conversation])?.into_iter();
        ids.filter_map(|id| self.conversation(id).map(|found| found.and(Some(id))).transpose()).collect()
    }

    pub(crate) fn holds_conversations(&self, space: Id) -> Result<bool> {
        Ok(self
            .catalog
            .conversations()?
            .iter()
            .any(|found| found.space == space && self.access.reads_conversation(found)))
    }

    pub(crate) fn turn_ids(&self, conversation: Id) -> Result<Vec<Id>> {
        let readable = self.conversation(conversation)?.map(|found| found.id);
        self.catalog.turns_of(&readable.into_iter().collect())
    }

    /// The segments of a space that the compiler has not finished, each with the last turn that it has read there.
    pub(crate) fn unread_segments(&self, space: Id, reader: u8) -> Result<Vec<(Placed, Option<Citation>)>> {
        let is_readable = self.access.space(space).is_some() && self.access.reads_conversations();
        if is_readable { self.catalog.unread_segments(space, reader) } else { Ok(Vec::new()) }
    }

    pub(crate) fn conversation_of(&self, turn: Citation) -> Option<Id> {
        Some(self.place(turn).ok()??.0.id)
    }

    pub(in crate::vault) fn place(&self, turn: Citation) -> Result<Option<(Conversation, Placed, usize)>> {
        let Some((placed, line)) = self.catalog.locate(turn)? else { return Ok(None) };
        let conversation = self.catalog.conversation_numbered(placed.conversation)?;
        let readable = conversation.filter(|found| self.access.reads_conversation(found));
        Ok(readable.filter(|_| self.knew(placed.recorded)).map(|conversation| (conversation, placed, line)))
    }

    pub(crate) fn turn(&self, citation: Citation) -> Result<Located> {
        let (conversation, placed, line) = self.place(citation)?.ok_or_else(|| not_found(citation))?;
        let turn = self.lines(placed.seal)?.turn(self.files(), line)?.filter(|turn| turn.citation == citation.whole());
        let turn = turn.ok_or_else(|| Error::Cache(format!("it has {citation} in the wrong place")))?;
        Ok(Located { conversation, placed, line, turn })
    }

    /// The turns at these positions in a conversation, without those whose seal is broken.
    pub(crate) fn turns(&self, conversation: &Conversation, positions: std::ops::Range<usize>) -> Result<Vec<Located>> {
        let segments = self.catalog.segments(conversation.no)?;
        let first = segments.partition_point(|placed| placed.turns_before <= positions.start).saturating_sub(1);
        let mut turns = Vec::new();
        for &placed in segments[first..].iter().take_while(|placed| placed.turns_before < positions.end) {
            let Some(lines) = self.unless_damaged(self.lines(placed.seal))? else { continue };
            let is_wanted =
                |line: &usize| positions.contains(&(placed.turns_before + line)) && self.knew(placed.recorded);
            for line in (0..lines.turns()).filter(is_wanted) {
                let turn = self.unless_damaged(lines.turn(self.files(), line))?.flatten();
                turns.extend(turn.map(|turn| Located { conversation: conversation.clone(), placed, line, turn }));
            }
        }
        Ok(turns)
    }

    pub(crate) fn segment(&self, seal: Seal) -> Result<Segment> {
        Segment::read(self.files(), seal)
    }

    fn lines(&self, seal: Seal) -> Result<Rc<Lines>> {
        let mut segments = self.segments.borrow_mut();
        if let Some(segment) = segments.get(&seal) {
            return Ok(segment.clone());
        }
        if segments.len() >= SEGMENTS_KEPT {
            segments.clear();
        }
        Ok(segments.entry(seal).or_insert(Rc::new(Lines::read(self.files(), seal)?)).clone())
    }

    /// Whether a body still matches its seal.
    pub(crate) fn is_sound(&self, partition: &Partition, seal: Seal) -> bool {
        *self
            .soundness
            .borrow_mut()
            .entry((partition.clone(), seal))
            .or_insert_with(|| partition.read(self.files(), seal).is_ok())
    }

    /// A document's revisions, the oldest first; for an outsider, only the current one.
    pub(crate) fn revisions(&self, document: Id) -> Result<Vec<Revision>> {
        let mut revisions = self.catalog.revisions(document)?;
        revisions.retain(|revision| self.access.reads_revision(revision));
        if !self.access.reads_history() {
            revisions.drain(..revisions.len().saturating_sub(1));
        }
        revisions.retain(|revision| self.knew(revision.recorded));
        Ok(revisions)
    }

    pub(crate) fn revision(&self, citation: Citation) -> Result<Revision> {
        let is_named = |revision: &Revision| citation.revision == 0 || revision.citation() == citation.whole();
        self.revisions(citation.id)?.into_iter().rfind(is_named).ok_or_else(|| not_found(citation))
    }

    /// The current revisions that an agent has added, and that the person has not answered for.
    pub(crate) fn offered_documents(&self) -> Result<Vec<Revision>> {
        let mut offered = Vec::new();
        for id in self.catalog.offered()? {
            offered.extend(self.revisions(id)?.pop().filter(|revision| {
                let project = revision.about.project.as_ref().map(Project::id);
                revision.partition == Partition::Private && self.access.selects(revision.space, project)
            }));
        }
        Ok(offered)
    }

    /// The current revision of each document asked for.
    pub(crate) fn documents(&self) -> Result<Vec<Revision>> {
        let mut documents = Vec::new();
        for id in
            self.catalog.documents()?.into_iter().filter(|_| self.filter.file.is_none() && self.filter.branch.is_none())
        {
            let held = |revision: &Revision| self.filter.as_of.is_none_or(|time| revision.recorded <= time);
            documents.extend(self.revisions(id)?.into_iter().rfind(held).filter(|revision| {
                let project = revision.about.project.as_ref().map(Project::id);
                self.access.selects(revision.space, project) && self.selects_time(revision.recorded)
            }));
        }
        Ok(documents)
    }
}
