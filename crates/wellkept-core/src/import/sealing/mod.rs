//! Seals one batch of an import: drops what is forgotten or known, chooses each conversation's space, and commits.
//!
//! The whole batch is one receipt, made under the lock, so a crash leaves all of it or none.

mod exports;

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use super::correcting::Reconciler;
use super::pending::{PendingConversation, PendingMessage};
use super::report::Imported;
use super::versions::Versions;
use crate::domain::segment::{Header, Segment, Turn, title_id};
use crate::domain::shortlist::Shortlist;
use crate::domain::space::Space;
use crate::domain::state::NoteState;
use crate::index::catalog::Conversation;
use crate::spaces::route;
use crate::store::body::{Partition, Seal};
use crate::store::receipt::{Act, Actor, Step};
use crate::text::find_quote;
use crate::tools::{self, Tool};
use crate::vault::transaction::{Batch, Transaction};
use crate::{Audience, Citation, Id, Origin, Problem, Result};

/// A hit re-hashes its whole segment, and forgetting a turn rewrites it, so segments stay small.
const SEGMENT_BYTES: usize = 48 * 1024;
/// Where account exports go.
const CHATS: &str = "chats";

/// Account exports hold people's private lives, so their space starts closed to agents.
pub(super) fn new_chats() -> Result<Space> {
    let purpose = format!("Conversations from {} exports.", tools::account_exports().join(" and "));
    Ok(Space::new(CHATS, &purpose)?.closed())
}

pub(super) struct Sealer<'a> {
    transaction: &'a Transaction<'a>,
    /// The space that the caller asked for.
    chosen: Option<Id>,
    report: &'a mut Imported,
    refused: &'a mut HashSet<Id>,
    unfinished: &'a mut HashSet<Rc<Path>>,
    spaces: Vec<Space>,
    /// Notes whose quote has not been captured yet.
    awaiting: Vec<NoteState>,
    batch: Batch,
}

impl<'a> Sealer<'a> {
    pub(super) fn new(
        transaction: &'a Transaction<'a>,
        chosen: Option<Id>,
        report: &'a mut Imported,
        refused: &'a mut HashSet<Id>,
        unfinished: &'a mut HashSet<Rc<Path>>,
    ) -> Result<Self> {
        let person = transaction.vault.person(None);
        let snapshot = transaction.snapshot(&person)?;
        let awaiting = snapshot.shortlisted(Shortlist::AwaitingQuote)?.into_iter();
        let awaiting = awaiting.filter(|state| state.awaited_quote.is_some()).cloned().collect();
        let spaces = snapshot.access.spaces;
        Ok(Self { transaction, chosen, report, refused, unfinished, spaces, awaiting, batch: Batch::default() })
    }

    pub(super) fn add_all(&mut self, mut conversations: impl Iterator<Item = PendingConversation>) -> Result<()> {
        let catalog = &*self.transaction.catalog;
        let mut versions = Versions::new(catalog)?;
        // In one transaction, the many lookups take the database's lock once.
        catalog.transaction(|| conversations.try_for_each(|pending| self.add(pending, &mut versions)))
    }

    fn add(&mut self, pending: PendingConversation, versions: &mut Versions<'_>) -> Result<()> {
        let PendingConversation { mut header, naming, original, private, exported, is_retitled, messages, branches } =
            pending;
        let catalog = &self.transaction.catalog;
        let is_orphan = tools::parent_of(&header).map_or(Ok(false), |parent| catalog.is_forgotten(parent))?;
        if is_orphan || catalog.is_forgotten(header.conversation)? {
            self.unfinished.extend(messages.into_iter().map(|message| message.file));
            return Ok(());
        }
        if catalog.is_forgotten(title_id(header.conversation))? {
            header.title = None;
        }
        let known = self.transaction.catalog.conversation(header.conversation)?;
        let mut reconciler =
            Reconciler::new(self.transaction.files(), versions, &naming, known.as_ref().map(|known| known.no));
        for message in messages {
            let of_original = original.as_ref().map(|naming| reconciler.versions().of_message(naming, &message));
            if of_original.transpose()?.is_none_or(|known| known.versions.is_empty() && !known.has_forgotten) {
                self.take(&header, message, &mut reconciler)?;
            }
        }
        reconciler.note_branches(branches)?;
        let reconciled = reconciler.finish();
        if let Some(known) = &known {
            for (corrects, segment) in &reconciled.corrections {
                self.cite_awaited(&segment.turns);
                self.seal(segment, known.space, Some(*corrects));
            }
        }
        self.report.corrected += reconciled.corrected_turns;
        if reconciled.new_turns > 0 {
            self.count(&header.tool, known.is_none(), reconciled.new_turns);
        }
        let turns = reconciled.appended;
        if turns.is_empty() {
            known.into_iter().for_each(|known| self.amend(&known, header.clone(), is_retitled));
            return Ok(());
        }
        let space = match (&known, &exported) {
            (Some(known), _) => known.space,
            (None, Some(from)) => self.destination_of_exported(&header, from)?,
            (None, None) => self.destination(&header, private)?,
        };
        self.cite_awaited(&turns);
        let mut turns = turns.into_iter().peekable();
        while turns.peek().is_some() {
            let mut segment = Segment { header: header.clone(), turns: Vec::new() };
            let mut bytes = 0;
            while let Some(turn) = turns.next_if(|_| bytes < SEGMENT_BYTES) {
                bytes += turn.size() + 150;
                segment.turns.push(turn);
            }
            self.seal(&segment, space, None);
        }
        Ok(())
    }

    /// A title or a parent that is learnt after the last turn was sealed is a segment of no turns.
    fn amend(&mut self, known: &Conversation, header: Header, is_retitled: bool) {
        let has_new_title = is_retitled && header.title.is_some() && known.title != header.title;
        if has_new_title || known.parent.is_none() && header.parent.is_some() {
            self.seal(&Segment { header, turns: Vec::new() }, known.space, None);
        }
    }

    fn seal(&mut self, segment: &Segment, space: Id, corrects: Option<Seal>) {
        let body = self.batch.body(&Partition::Private, segment.seal());
        let conversation = segment.header.conversation;
        self.batch.act(&Partition::Private, Act::Seal { conversation, body, space, corrects });
    }

    pub(super) fn commit(self, by: &Actor) -> Result<()> {
        self.transaction.commit(by, self.batch)
    }

    fn take(&mut self, header: &Header, message: PendingMessage, reconciler: &mut Reconciler<'_, '_>) -> Result<()> {
        let file = message.file.clone();
        let positional = message.turns.iter().find(|incoming| incoming.is_positional());
        if positional.is_some() && self.refused.contains(&header.conversation) {
            self.unfinished.insert(file);
            return Ok(());
        }
        let line = positional.and_then(|incoming| incoming.line);
        let is_copy =
            message.turns.first().map(|incoming| self.is_exported_copy(header, &incoming.turn)).transpose()?;
        if is_copy != Some(true) && !reconciler.take(message)? {
            let message = format!(
                "conversation {:?} already has different text at this position, so the rest of it was left out. \
                 Give each turn an `id` to send a conversation in parts.",
                header.source
            );
            self.report.problems.push(Problem::new(&file, line, message));
            self.report.failed = true;
            self.refused.insert(header.conversation);
            self.unfinished.insert(file);
        }
        Ok(())
    }

    /// An export names each turn by its citation, so one that comes back is known, also if it has been forgotten since.
    /// What agents and tokens send has a tool of its own, so they cannot test guesses this way.
    fn is_exported_copy(&self, header: &Header, turn: &Turn) -> Result<bool> {
        let (true, Ok(conversation), Ok(original)) =
            (Tool::is_any_program(&header.tool), header.source.parse::<Id>(), turn.said.source.parse::<Citation>())
        else {
            return Ok(false);
        };
        let catalog = &self.transaction.catalog;
        Ok(catalog.digests(original.id)?.contains(&turn.digest())
            || catalog.is_forgotten(original.id)?
            || catalog.is_forgotten(conversation)?)
    }

    fn destination(&mut self, header: &Header, private: bool) -> Result<Id> {
        let parent = tools::parent_of(header).filter(|_| self.chosen.is_none());
        if let Some(parent) = parent.map(|id| self.transaction.catalog.conversation(id)).transpose()?.flatten() {
            return Ok(parent.space);
        }
        let holds_conversations = |space: &&Space| space.audience == Audience::Internal;
        match self.chosen.filter(|id| self.spaces.iter().filter(holds_conversations).any(|space| space.id == *id)) {
            Some(chosen) => Ok(chosen),
            None if private => self.chats(),
            None => Ok(route(self.spaces.iter().filter(holds_conversations), header.project.as_ref())),
        }
    }

    fn chats(&mut self) -> Result<Id> {
        let space = match self.spaces.iter().find(|space| space.name == CHATS) {
            Some(space) => space.clone(),
            None => {
                let space = new_chats()?;
                self.create(space.clone());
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
        self.notice(notice);
        Ok(space.id)
    }

    fn create(&mut self, space: Space) -> Id {
        let id = space.id;
        self.batch.charter(&space);
        self.spaces.push(space);
        id
    }

    fn notice(&mut self, notice: String) {
        self.report.notices.extend((!self.report.notices.contains(&notice)).then_some(notice));
    }

    fn count(&mut self, tool: &str, is_new: bool, turns: usize) {
        let count = self.report.tools.entry(tool.to_owned()).or_default();
        count.conversations += usize::from(is_new);
        count.turns += turns;
        self.report.conversations += usize::from(is_new);
        self.report.turns += turns;
    }

    /// Gives a citation to each note whose quote is in these turns. Only the person's own words count, or an agent
    /// could supply the quote by saying it. An agent that may not read the turn is not told that it was found.
    fn cite_awaited(&mut self, turns: &[Turn]) {
        self.awaiting.retain(|state| {
            let quote = state.awaited_quote.as_deref().unwrap_or_default();
            let mut spoken = turns.iter().rev().filter(|turn| turn.said.origin == Origin::Person);
            let citation = spoken.find_map(|turn| Some(turn.citation.narrowed(find_quote(&turn.said.text, quote)?)));
            citation
                .inspect(|&citation| self.batch.step(&Partition::Private, state.id(), Step::Cite { citation }))
                .is_none()
        });
    }
}
