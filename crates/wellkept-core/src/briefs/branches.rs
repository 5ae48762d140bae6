//! A project's branches, each with where its last conversation stopped, for the pages.

use super::handoff::reopening_words;
use super::work::{Told, by_branch};
use crate::git::HURRIED;
use crate::vault::snapshot::Snapshot;
use crate::work::lines::{DigestLine, Lines};
use crate::work::merges::Merges;
use crate::{Caller, Filter, Item, Result};

const QUOTE_BYTES: usize = 150;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BranchWork {
    pub name: Option<String>,
    /// "merged" or "not merged", if git can tell.
    pub state: Option<&'static str>,
    /// Its last conversation, whose `at` is when that ended.
    pub last: Item,
    /// Where that stopped, and what is left. A merged branch has none.
    pub lines: Vec<DigestLine>,
    /// A line for a shell that opens that conversation again in its own tool.
    pub reopen: Option<String>,
}

impl Caller {
    /// The branches of the latest conversations, the latest first and the merged ones last.
    pub fn branches(&self, filter: &Filter) -> Result<Vec<BranchWork>> {
        self.read(filter, |snapshot| {
            let conversations = snapshot.recent_conversations()?;
            let recent = conversations.iter().filter_map(|found| Told::of(snapshot, found).transpose());
            let recent: Vec<Told> = recent.collect::<Result<_>>()?;
            let oldest = recent.iter().filter_map(|told| told.conversation.started).min();
            let merges = oldest.map(|time| Merges::since(snapshot, time, HURRIED)).unwrap_or_default();
            let state_of = |(branch, all): (Option<&str>, Vec<_>)| {
                (all[0], branch.and_then(|branch| merges.state(branch, all.iter().map(|told: &&Told| &told.digest))))
            };
            let mut branches: Vec<_> = by_branch(&recent).into_iter().map(state_of).collect();
            branches.sort_by_key(|(_, state)| *state == Some("merged"));
            let described = snapshot.page(branches).into_iter().map(|(last, state)| describe(snapshot, last, state));
            described.filter_map(|branch| snapshot.unless_damaged(branch).transpose()).collect()
        })
    }

    /// As [`BranchWork::reopen`].
    pub fn reopen_command(&self, conversation: crate::Id) -> Result<Option<String>> {
        self.read(&Filter::default(), |snapshot| {
            let told = snapshot.conversation(conversation)?.map(|found| Told::of(snapshot, &found)).transpose()?;
            Ok(told.flatten().as_ref().and_then(command))
        })
    }
}

fn describe(snapshot: &Snapshot<'_>, last: &Told, state: Option<&'static str>) -> Result<BranchWork> {
    let mut lines = Lines::new(snapshot, &last.digest, QUOTE_BYTES);
    if state != Some("merged") {
        lines.in_short()?;
    }
    Ok(BranchWork {
        name: last.digest.work_branch().map(str::to_owned),
        state,
        last: Item { at: Some(last.conversation.last_active()), ..snapshot.conversation_item(&last.conversation)? },
        lines: lines.finish(),
        reopen: command(last),
    })
}

/// Tools look for a conversation under the folder that they are started in.
fn command(told: &Told) -> Option<String> {
    let is_here = |folder: &&str| !folder.contains(char::is_control) && std::path::Path::new(folder).is_dir();
    let folder = told.digest.folder.as_deref().filter(is_here).and_then(|folder| shlex::try_quote(folder).ok());
    Some(folder.map(|folder| format!("cd {folder} && ")).unwrap_or_default() + &reopening_words(told)?)
}
