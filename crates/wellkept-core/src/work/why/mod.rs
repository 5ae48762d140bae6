//! `why`: from a line, a file or a commit to the turn that wrote it, and what was said around that.
//!
//! Rebases and squashes change commits but not lines, so the way back is by content. Nothing needs to have been
//! written into the repository, and a turn is said to have written something only on strong evidence.

mod around;
mod authors;
mod target;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use self::authors::{Author, Line};
use self::target::Target;
pub(super) use self::target::project_path;
use super::merges::Merges;
use crate::domain::project::worktree::source_text;
use crate::domain::vocabulary;
use crate::git::{Commit, Git, PATIENT};
use crate::text::redact::redact;
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Error, Filter, Item, Result, counted};

/// How many conversations, or commits of a range, an answer tells of.
const MOST_TOLD: usize = 3;
/// So many lines on each side of a short one are asked about with it.
const NEIGHBOURS: usize = 4;

vocabulary! {
    /// `sure`: a turn added these very lines, or made the commit. `likely`: it edited the file, or made the lines' commit.
    /// `possible`: it was only going on when the commit was made.
    pub enum Certainty { Sure, Likely, Possible, Unknown }
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Why {
    pub certainty: Certainty,
    /// The turns, the best conversation first and each with its `part`; then the notes about the file.
    pub items: Vec<Item>,
    pub commits: Vec<CommitFacts>,
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct CommitFacts {
    pub id: String,
    pub subject: String,
    pub author: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// Whether the main branch has it, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged: Option<bool>,
}

/// What is known of a target, before the talk around it is read.
#[derive(Default)]
struct Finding {
    authors: Vec<Author>,
    commits: Vec<Commit>,
    path: Option<String>,
    /// The code that is asked about, by which to choose among reasons.
    code: String,
}

impl Caller {
    /// `target` is `PATH`, `PATH:LINE`, `PATH:FIRST-LAST` or a commit, in the repository that the caller works in.
    pub fn why(&self, target: &str, filter: &Filter) -> Result<Why> {
        self.check_is_local()?;
        self.read_without_index(&Filter { at_work: true, ..filter.clone() }, |snapshot| {
            let git = snapshot.worktree().map(|worktree| Git::new(&worktree.top, PATIENT));
            let finding = match Target::read(snapshot, git.as_ref(), target)? {
                Target::Lines { path, first, last } => of_lines(snapshot, git.as_ref(), path, first, last)?,
                Target::File(path) => of_file(snapshot, git.as_ref(), path)?,
                Target::Commit(commit) => of_commit(snapshot, git.as_ref(), commit)?,
            };
            answer(snapshot, git.as_ref(), finding)
        })
    }
}

pub(super) fn text_of(snapshot: &Snapshot<'_>, path: &str) -> Option<String> {
    let top = snapshot.worktree().map(|worktree| &worktree.top).or(snapshot.caller.folder.as_ref())?;
    source_text(&top.join(path))
}

fn of_lines(snapshot: &Snapshot<'_>, git: Option<&Git>, path: String, first: usize, last: usize) -> Result<Finding> {
    let unreadable =
        || Error::not_found(format!("{path} is no file here, so its lines cannot be read. Ask about the path alone."));
    let text = text_of(snapshot, &path).ok_or_else(unreadable)?;
    let texts: Vec<&str> = text.lines().collect();
    if first > texts.len() {
        return Err(Error::invalid(format!("{path} has {}. Name one of them.", counted(texts.len(), "line"))));
    }
    let asked = first..=last.min(texts.len());
    let (from, to) = (first.saturating_sub(NEIGHBOURS).max(1), last.saturating_add(NEIGHBOURS).min(texts.len()));
    let line = |number: usize, then: &str| Line {
        paths: vec![path.clone(), then.to_owned()],
        text: texts[number - 1].to_owned(),
        is_asked: asked.contains(&number),
    };

    let mut by_commit = BTreeMap::<Option<String>, (Option<Commit>, Vec<Line>)>::new();
    match git.and_then(|git| git.blame(&path, from, to)) {
        Some(blamed) => {
            for blamed in blamed.into_iter().filter(|blamed| blamed.number <= texts.len()) {
                let id = blamed.commit.as_ref().map(|commit| commit.id.clone());
                by_commit.entry(id).or_insert((blamed.commit, Vec::new())).1.push(line(blamed.number, &blamed.path));
            }
        }
        None => {
            snapshot.notice("Git could not say when this was committed, so the answer goes by the words alone.");
            by_commit.insert(None, (None, (from..=to).map(|number| line(number, &path)).collect()));
        }
    }
    let asked_in = |lines: &[Line]| lines.iter().filter(|line| line.is_asked).count();
    let mut groups: Vec<_> = by_commit.into_values().filter(|(_, lines)| asked_in(lines) > 0).collect();
    groups.sort_by_key(|(_, lines)| std::cmp::Reverse(asked_in(lines)));

    let mut finding = Finding { code: texts[first - 1..*asked.end()].join("\n"), ..Finding::default() };
    for (commit, lines) in groups.into_iter().take(MOST_TOLD) {
        let added = git.zip(commit.as_ref()).map(|(git, commit)| added_by(snapshot, git, commit));
        let added = added.transpose()?.unwrap_or_default();
        finding.authors.extend(authors::of_lines(snapshot, &lines, commit.as_ref(), &added)?);
        finding.commits.extend(commit);
    }
    Ok(Finding { path: Some(path), ..finding })
}

/// A shallow clone's oldest commit seems to have added everything.
fn added_by(snapshot: &Snapshot<'_>, git: &Git, commit: &Commit) -> Result<Vec<Line>> {
    if snapshot.worktree().is_some_and(|worktree| worktree.history_is_cut_at(&commit.id)) {
        snapshot.notice(
            "This clone is shallow, so the commit may be older than it seems. `git fetch --unshallow` mends that.",
        );
        return Ok(Vec::new());
    }
    // A commit from before every conversation is often a huge first one, and need not be read.
    if snapshot.conversations()?.iter().all(|found| found.started > Some(commit.committed)) {
        return Ok(Vec::new());
    }
    let lines = git.added_lines(&commit.id).into_iter();
    Ok(lines.map(|(path, text)| Line { paths: vec![path], text, is_asked: true }).collect())
}

fn of_file(snapshot: &Snapshot<'_>, git: Option<&Git>, path: String) -> Result<Finding> {
    let paths = [vec![path.clone()], git.map(|git| git.former_paths(&path)).unwrap_or_default()].concat();
    let text = text_of(snapshot, &path).unwrap_or_default();
    let lines = text.lines().map(|text| Line { paths: paths.clone(), text: text.to_owned(), is_asked: true });
    let authors = authors::of_file(snapshot, &lines.collect::<Vec<_>>(), &paths)?;
    let commits =
        git.map(|git| git.log(&[&format!("--max-count={MOST_TOLD}"), "--no-merges", "--", &path])).unwrap_or_default();
    Ok(Finding { authors, commits, code: path.clone(), path: Some(path) })
}

fn of_commit(snapshot: &Snapshot<'_>, git: Option<&Git>, commit: Commit) -> Result<Finding> {
    // One that git does not have is known by its id alone.
    let known = git.filter(|_| !commit.subject.is_empty());
    let added = known.map(|git| added_by(snapshot, git, &commit)).transpose()?.unwrap_or_default();
    let authors = authors::of_commit(snapshot, &commit, &added)?;
    Ok(Finding {
        authors,
        code: commit.subject.clone(),
        commits: known.map(|_| commit).into_iter().collect(),
        path: None,
    })
}

fn answer(snapshot: &Snapshot<'_>, git: Option<&Git>, mut finding: Finding) -> Result<Why> {
    finding.authors.sort_by_key(|author| author.certainty);
    let mut items = Vec::<Item>::new();
    let mut told = Vec::new();
    for author in &finding.authors {
        if told.len() < MOST_TOLD && !told.contains(&author.conversation.id) {
            told.push(author.conversation.id);
            items.extend(around::turns(snapshot, author, &finding.code)?);
        }
    }
    for state in finding.path.iter().map(|path| snapshot.notes_about(path)).collect::<Result<Vec<_>>>()?.concat() {
        let is_told = snapshot.selects_note(state) && (state.accepted.is_some() || !state.note.governs());
        items.extend(is_told.then(|| snapshot.unless_damaged(snapshot.note_item(state))).transpose()?.flatten());
    }
    let first = finding.authors.iter().find(|author| items.first().is_some_and(|it| it.id == author.turn.id));
    let certainty = first.map_or(Certainty::Unknown, |author| author.certainty);
    if certainty >= Certainty::Possible {
        let lead = match certainty {
            Certainty::Possible => "No edit in the conversations that are kept has these lines.",
            _ => "No conversation that is kept wrote this.",
        };
        snapshot.notice(format!("{lead} It may have been written by hand, elsewhere, or before them."));
    }
    let mains = git.filter(|_| !finding.commits.is_empty()).map(Git::main_branches).unwrap_or_default();
    let mut commits = Vec::new();
    for commit in finding.commits {
        let merged = match git.and_then(|git| git.is_merged(&commit.id, &mains)) {
            Some(false) => Some(was_squashed(snapshot, &finding.authors, &commit)?),
            known => known,
        };
        let subject = redact(&commit.subject).into_owned();
        commits.push(CommitFacts { id: commit.id, subject, author: commit.author, at: commit.authored, merged });
    }
    Ok(Why { certainty, items, commits, notices: snapshot.notices() })
}

/// Whether the branch on which a conversation made this commit has been merged, though the commit itself was not.
fn was_squashed(snapshot: &Snapshot<'_>, authors: &[Author], commit: &Commit) -> Result<bool> {
    let digests = authors.iter().take(MOST_TOLD).map(|author| snapshot.digest(&author.conversation));
    let digests = digests.collect::<Result<Vec<_>>>()?;
    let made = digests.iter().flat_map(|digest| &digest.commits).find(|made| made.what.has_id(&commit.id));
    Ok(made.and_then(|made| made.what.branch.as_deref()).is_some_and(|branch| {
        Merges::since(snapshot, commit.authored, PATIENT).state(branch, digests.iter()) == Some("merged")
    }))
}
