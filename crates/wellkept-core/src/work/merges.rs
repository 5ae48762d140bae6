//! Whether a branch has been merged, though it may have been squashed, rebased or deleted since.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::domain::digest::{Cited, Digest, is_merge};
use crate::domain::project::worktree::USUAL_MAINS;
use crate::git::{Commit, Git, branch_name};
use crate::vault::snapshot::Snapshot;

/// Bounds the time in a busy repository.
const MOST_COMMITS: &str = "--max-count=2000";
/// A shorter subject, such as "Fix tests", is on many branches.
const TELLING_SUBJECT: usize = 25;

/// A commit is recorded a little after it is made.
const SLACK: SignedDuration = SignedDuration::from_mins(2);

#[derive(Default)]
pub(crate) struct Merges {
    mains: Vec<String>,
    /// The main branch's commits since the work began.
    landed: Vec<Commit>,
    /// The branches that have commits which it lacks.
    ahead: Vec<String>,
}

impl Merges {
    /// Outside a repository, and without git, nothing is known.
    pub(crate) fn since(snapshot: &Snapshot<'_>, time: Timestamp, patience: Duration) -> Self {
        let Some(git) = snapshot.worktree().map(|worktree| Git::new(&worktree.top, patience)) else {
            return Self::default();
        };
        let mains = git.main_branches();
        if mains.is_empty() {
            snapshot.notice("Whether branches are merged is not known: git is missing, or there is no main branch.");
            return Self::default();
        }
        let since = format!("--since=@{} +0000", time.as_second());
        let arguments: Vec<&str> =
            [MOST_COMMITS, &since].into_iter().chain(mains.iter().map(String::as_str)).chain(["--"]).collect();
        let mut landed = git.log(&arguments);
        landed.retain(|commit| commit.committed <= snapshot.now);
        Self { landed, ahead: git.branches(&mains), mains }
    }

    pub(crate) fn after(&self, time: Timestamp) -> Self {
        let landed = self.landed.iter().filter(|commit| commit.committed >= time).cloned().collect();
        Self { landed, mains: self.mains.clone(), ahead: self.ahead.clone() }
    }

    pub(crate) fn is_main(&self, branch: &str) -> bool {
        self.mains.iter().any(|main| branch_name(main) == branch)
            || self.mains.is_empty() && USUAL_MAINS.contains(&branch)
    }

    /// "merged" or "not merged", if it can be told from the digests of the conversations on it, the latest first.
    pub(crate) fn state<'d>(
        &self,
        branch: &str,
        digests: impl Iterator<Item = &'d Digest> + Clone,
    ) -> Option<&'static str> {
        let mut commits = digests.clone().flat_map(|digest| digest.commits.iter().rev());
        let last = commits.find(|commit| commit.what.branch.as_deref() == Some(branch));
        // A branch may go on after it has been merged.
        let is_after_it =
            |landed: &Commit| last.is_none_or(|last| last.turn.at.duration_since(landed.committed) <= SLACK);
        let request = digests.clone().find_map(|digest| digest.pull_requests.last()?.what.rsplit('/').next());
        let brings_it = |landed: &Commit| {
            let subject = &landed.subject;
            let is_merge = is_merge(subject) && !subject.contains(&format!(" into {branch}"));
            let mut names = subject.split([' ', '\'']).take_while(|word| *word != "into");
            let names_it = is_merge && names.any(|name| name == branch || name.ends_with(&format!("/{branch}")))
                || request.is_some_and(|number| subject.ends_with(&format!("(#{number})")));
            names_it && is_after_it(landed)
                || last.is_some_and(|Cited { what: last, .. }| {
                    last.has_id(&landed.id) || last.subject.len() >= TELLING_SUBJECT && *subject == last.subject
                })
        };
        match self.landed.iter().any(brings_it) {
            _ if self.is_main(branch) => None,
            true => Some("merged"),
            false => self.ahead.iter().any(|ahead| ahead == branch).then_some("not merged"),
        }
    }
}
