//! The work that a snapshot's conversations did: their digests, and their edits.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeBounds;

use jiff::Timestamp;

use super::{Located, Snapshot};
use crate::domain::deed::{ends_with_path, is_absolute};
use crate::domain::digest::Digest;
use crate::domain::project::worktree::{USUAL_MAINS, Worktree};
use crate::index::catalog::Conversation;
use crate::index::work::{Edit, WorkKey};
use crate::{Citation, Result};

const MOST_RECENT: usize = 500;
/// Less of a tool's id than this could be taken for a name.
const LEAST_OF_AN_ID: usize = 8;
/// A line that more edits have added than this is everyday code, and the latest of them will do.
const MOST_EDITS_OF_A_LINE: usize = 100;

impl Snapshot<'_> {
    /// The digest as it stood at the time that is asked about.
    pub(crate) fn digest(&self, conversation: &Conversation) -> Result<Digest> {
        let mut digest = self.catalog.digest(conversation.no)?;
        let until = self.filter.until.into_iter().chain(self.filter.as_of).min();
        if self.filter.known_at.is_some() || until.is_some_and(|until| until < conversation.last_active()) {
            digest = self.digest_within(conversation, digest.folder, ..=until.unwrap_or(Timestamp::MAX))?;
        }
        Ok(digest)
    }

    /// As many of the conversations asked for as a page has time to read the digests of, the latest first.
    pub(crate) fn recent_conversations(&self) -> Result<Vec<Conversation>> {
        Ok(self.conversations()?.into_iter().take(MOST_RECENT).collect())
    }

    /// A digest of only the turns in a period.
    pub(crate) fn digest_within(
        &self,
        conversation: &Conversation,
        folder: Option<String>,
        period: impl RangeBounds<Timestamp>,
    ) -> Result<Digest> {
        let mut digest = Digest::beginning_in(folder);
        for located in self.turns(conversation, 0..conversation.turns)? {
            if located.turn().said.at.is_none_or(|at| period.contains(&at)) {
                digest.extend(located.turn(), located.placed.recorded);
            }
        }
        Ok(digest)
    }

    pub(crate) fn subagents(&self, parent: &Conversation) -> Result<Vec<Conversation>> {
        Ok(self.catalog.subagents(parent.id)?.into_iter().filter_map(|found| self.if_readable(found)).collect())
    }

    /// The conversation that its own tool knows by this id, or by one that begins so.
    pub(super) fn conversation_called(&self, id: &str) -> Result<Option<Citation>> {
        let id = id.trim();
        let mut called = if id.is_empty() { Vec::new() } else { self.catalog.conversations_called(id)? };
        called.retain(|found| found.source == id || id.len() >= LEAST_OF_AN_ID && found.parent.is_none());
        let mut readable: Vec<_> = called.into_iter().filter_map(|found| self.if_readable(found)).collect();
        readable.sort_by_key(|found| found.source != id);
        Ok(readable.first().filter(|first| first.source == id || readable.len() == 1).map(|found| found.id.into()))
    }

    /// The conversation with this number, if it is in the spaces and projects asked for.
    pub(crate) fn conversation_numbered(&self, no: i64) -> Result<Option<Conversation>> {
        let found =
            self.catalog.conversation_numbered(no)?.filter(|found| self.access.selects(found.space, found.project));
        Ok(found.and_then(|found| self.if_readable(found)))
    }

    /// The latest first.
    pub(crate) fn conversations_under(&self, key: WorkKey<'_>) -> Result<Vec<Conversation>> {
        let numbers = self.catalog.conversations_under(key)?.into_iter();
        let found = numbers.filter_map(|(no, _)| self.conversation_numbered(no).transpose());
        let mut found: Vec<_> = found.collect::<Result<_>>()?;
        found.sort_by_key(|found| std::cmp::Reverse((found.last_active(), found.id)));
        Ok(found)
    }

    /// For each of these lines, the edits that added it.
    pub(crate) fn edits_adding<'l>(&self, lines: impl Iterator<Item = &'l str>) -> Result<Vec<Vec<Edit>>> {
        let mut selected = HashMap::new();
        lines.map(|line| self.selected(self.catalog.edits_adding(line, MOST_EDITS_OF_A_LINE)?, &mut selected)).collect()
    }

    pub(crate) fn edits_of(&self, path: &str) -> Result<Vec<Edit>> {
        let mut edits = self.catalog.edits_named(path)?;
        edits.retain(|edit| self.is_same_file(&edit.path, path));
        self.selected(edits, &mut HashMap::new())
    }

    /// The conversations that edited a file, each with its last edit of it, the latest first.
    pub(crate) fn editors_of(&self, path: &str) -> Result<Vec<(Conversation, Edit)>> {
        let (mut edits, mut seen) = (self.edits_of(path)?, HashSet::new());
        edits.sort_by(|a, b| b.cmp(a));
        let mut editors = Vec::new();
        for edit in edits.into_iter().filter(|edit| seen.insert(edit.conversation)) {
            editors.extend(self.conversation_numbered(edit.conversation)?.map(|found| (found, edit)));
        }
        Ok(editors)
    }

    pub(crate) fn edits_in(&self, conversation: &Conversation) -> Result<Vec<Edit>> {
        self.selected(self.catalog.edits_in(conversation.no)?, &mut HashMap::new())
    }

    /// The project's files that were edited between the request before a turn and the next.
    pub(crate) fn files_edited_around(&self, located: &Located) -> Result<Vec<String>> {
        let Some(said) = located.turn().said.at else { return Ok(Vec::new()) };
        let requests = self.digest(&located.conversation)?.requests;
        let mut times = requests.iter().map(|request| request.at);
        let start = times.clone().rfind(|at| *at <= said).unwrap_or(Timestamp::MIN);
        let exchange = start..times.find(|at| *at > said).unwrap_or(Timestamp::MAX);
        let mut edits = self.edits_in(&located.conversation)?;
        edits.retain(|edit| exchange.contains(&edit.at) && !is_absolute(&edit.path));
        Ok(edits.into_iter().map(|edit| edit.path).collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Those of the conversations asked for that did not fail. `failed` remembers each conversation's that did.
    fn selected(&self, edits: Vec<Edit>, failed: &mut HashMap<i64, Option<Vec<Citation>>>) -> Result<Vec<Edit>> {
        let mut selected = Vec::new();
        for edit in edits {
            let no = edit.conversation;
            if let std::collections::hash_map::Entry::Vacant(unknown) = failed.entry(no) {
                unknown.insert(self.conversation_numbered(no)?.map(|_| self.catalog.failed_edits(no)).transpose()?);
            }
            selected.extend(failed[&no].as_ref().is_some_and(|failed| !failed.contains(&edit.turn)).then_some(edit));
        }
        Ok(selected)
    }

    /// The numbers of those on the branch that is checked out. All work ends up on the main one, so that has none.
    pub(crate) fn conversations_on_this_branch(&self) -> Result<HashSet<i64>> {
        let branch = self.worktree().and_then(Worktree::branch).filter(|it| !USUAL_MAINS.contains(&it.as_str()));
        let Some(branch) = branch else { return Ok(HashSet::new()) };
        Ok(self.catalog.conversations_under(WorkKey::Branch(&branch))?.into_iter().map(|(no, _)| no).collect())
    }

    /// The numbers of the conversations with the filter's file, branch and id, if it names any.
    pub(super) fn conversations_of_work(&self) -> Result<Option<HashSet<i64>>> {
        let mut numbers = None::<HashSet<i64>>;
        if let Some(file) = self.filter.file.as_deref().map(|file| self.path_in_project(file)) {
            let touched = self.catalog.conversations_under(WorkKey::File(&file))?.into_iter();
            numbers = Some(touched.filter(|(_, path)| self.is_meant_by(&file, path)).map(|(no, _)| no).collect());
        }
        if let Some(branch) = &self.filter.branch {
            let on_it = self.catalog.conversations_under(WorkKey::Branch(branch.trim()))?.into_iter().map(|(no, _)| no);
            numbers =
                Some(on_it.filter(|no| numbers.as_ref().is_none_or(|with_file| with_file.contains(no))).collect());
        }
        if let Some(id) = self.filter.conversation {
            let own = self.conversation(id)?.map(|found| found.no).into_iter();
            numbers = Some(own.filter(|no| numbers.as_ref().is_none_or(|others| others.contains(no))).collect());
        }
        Ok(numbers)
    }

    /// Whether a path in a turn names this file. Where the checkout was gone, it may begin further up or further down.
    pub(crate) fn is_same_file(&self, recorded: &str, path: &str) -> bool {
        let is_alike = ends_with_path(path, recorded) || path.contains('/') && ends_with_path(recorded, path);
        recorded == path || is_alike && !self.is_file_here(recorded)
    }

    fn is_file_here(&self, path: &str) -> bool {
        !is_absolute(path) && self.worktree().is_some_and(|worktree| worktree.top.join(path).exists())
    }

    /// What is not the path of a file here is taken for the end of one, such as its name.
    pub(super) fn is_meant_by(&self, wanted: &str, path: &str) -> bool {
        self.is_same_file(path, wanted) || ends_with_path(path, wanted) && !self.is_file_here(wanted)
    }
}
