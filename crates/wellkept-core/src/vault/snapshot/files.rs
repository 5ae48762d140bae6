//! The files of the checkout that the caller works in, and what has become of those that notes are about.

use std::path::Path;

use jiff::Timestamp;

use super::Snapshot;
use crate::Result;
use crate::domain::project::worktree::{Worktree, path_within};
use crate::domain::shortlist::Shortlist;
use crate::domain::state::NoteState;
use crate::git::{Git, HURRIED};

/// The renames and deletions since some time. Git is asked only once a note's file is missed.
#[derive(Default)]
pub(super) struct Moves {
    since: Option<Timestamp>,
    moves: Vec<(String, Option<String>)>,
    is_unknown: bool,
}

impl Snapshot<'_> {
    /// The checkout that the caller is in, unless they ask about another project.
    pub(crate) fn worktree(&self) -> Option<&Worktree> {
        let find = || {
            let current = self.access.current.as_ref().map(|project| project.id());
            // Nothing may be kept yet under the checkout's own name, but only under one that it was joined to.
            let names = [current, current.map(|id| self.projects.main(id))];
            let is_asked_for =
                self.access.spaces.iter().any(|space| names.iter().any(|it| self.access.selects(space.id, *it)));
            Worktree::around(self.caller.folder.as_deref().filter(|_| is_asked_for)?, self.caller.home())
        };
        self.worktree.get_or_init(find).as_ref()
    }

    /// A path as somebody typed it, from the top of the project. It is from their folder, if there is such a file.
    pub(crate) fn path_in_project(&self, typed: &str) -> String {
        let (typed, folder) = (typed.trim(), self.caller.folder.as_deref().unwrap_or(Path::new("")));
        let top = self.worktree().map_or(folder, |worktree| &worktree.top);
        let is_from_here = typed.starts_with('.') && !top.join(typed).exists() || folder.join(typed).exists();
        path_within(top, if is_from_here { folder } else { top }, typed)
    }

    /// The present paths of the files that a note is about. Outside its project's checkout, those that it names.
    pub(crate) fn files_of(&self, state: &NoteState) -> Vec<String> {
        let named = &state.note.details.about_files;
        let main = |project: &crate::domain::project::Project| self.projects.main(project.id());
        let is_here = || state.note.project.as_ref().map(main) == self.access.current.as_ref().map(main);
        match (!named.is_empty() && is_here()).then(|| self.worktree()).flatten() {
            Some(worktree) => {
                named.iter().filter_map(|path| self.follow(worktree, path, state.note.observed)).collect()
            }
            None => named.clone(),
        }
    }

    /// A file that is missing and was not deleted may be on another branch, so it is not gone.
    fn follow(&self, worktree: &Worktree, path: &str, since: Timestamp) -> Option<String> {
        let exists = |path: &str| worktree.top.join(path).exists();
        if exists(path) {
            return Some(path.to_owned());
        }
        let mut known = self.moves.borrow_mut();
        if known.since.is_none_or(|asked| since < asked) {
            let git = Git::new(&worktree.top, HURRIED);
            *known = Moves { since: Some(since), moves: git.moves_since(since), is_unknown: !git.answers() };
        }
        let moved =
            |path: String, (old, new): &(String, Option<String>)| if path == *old { new.clone() } else { Some(path) };
        known.moves.iter().try_fold(path.to_owned(), moved).filter(|_| !known.is_unknown)
    }

    /// The notes of every standing that are about the file at this path in the project.
    pub(crate) fn notes_about(&self, path: &str) -> Result<Vec<&NoteState>> {
        let mut notes = self.shortlisted(Shortlist::AboutFiles)?;
        notes.retain(|state| self.files_of(state).iter().any(|file| file == path));
        Ok(notes)
    }

    /// Whether a note has to do with the filter's file and branch. No note is of a branch.
    pub(super) fn selects_work_of(&self, state: &NoteState) -> bool {
        let is_about = |wanted: &String| {
            let mut files = self.files_of(state).into_iter().chain(state.note.details.about_files.clone());
            files.any(|file| self.is_meant_by(&self.path_in_project(wanted), &file))
        };
        self.filter.branch.is_none() && self.filter.file.as_ref().is_none_or(is_about)
    }
}
