//! Reads what `why` is asked about.

use std::sync::LazyLock;

use regex::Regex;

use crate::git::{Commit, Git};
use crate::text::terms::SHORT_HASH;
use crate::vault::snapshot::Snapshot;
use crate::{Error, Result};

pub(super) enum Target {
    /// Counted from 1.
    Lines {
        path: String,
        first: usize,
        last: usize,
    },
    File(String),
    Commit(Commit),
}

impl Target {
    /// Lines may be written as compilers and forges write them: `a.rs:7:12` has a column, and `a.rs#L7-L9` a range.
    pub(super) fn read(snapshot: &Snapshot<'_>, git: Option<&Git>, typed: &str) -> Result<Self> {
        static LINES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(.+?)(?::|#L)([0-9]{1,9})(?:[-,]L?([0-9]{1,9})|:[0-9]+)?:?$").expect("valid")
        });
        let typed = typed.trim();
        if let Some(found) = LINES.captures(typed) {
            let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<usize>().ok());
            let (first, last) = (number(2).unwrap_or(0), number(3).or(number(2)).unwrap_or(0));
            if first == 0 || last < first {
                return Err(Error::invalid(format!(
                    "{typed:?} names no lines. Count them from 1, the first before the last."
                )));
            }
            return Ok(Self::Lines { path: project_path(snapshot, &found[1])?, first, last });
        }
        let path = project_path(snapshot, typed)?;
        if super::text_of(snapshot, &path).is_some() || !snapshot.edits_of(&path)?.is_empty() {
            return Ok(Self::File(path));
        }
        let is_id = typed.len() >= SHORT_HASH && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
        let by_id = || is_id.then(|| Commit { id: typed.to_lowercase(), ..Commit::default() });
        let unknown = || {
            Error::not_found(format!(
                "{typed:?} is no file or commit here. Write PATH, PATH:LINE, PATH:FIRST-LAST or a commit."
            ))
        };
        git.and_then(|git| git.commit(typed)).or_else(by_id).map(Self::Commit).ok_or_else(unknown)
    }
}

/// A path from the top of the project, which it may not leave.
pub(in crate::work) fn project_path(snapshot: &Snapshot<'_>, typed: &str) -> Result<String> {
    let outside =
        || Error::invalid(format!("{typed:?} is outside this project. Ask from the repository that it is in."));
    Some(snapshot.path_in_project(typed)).filter(|path| !crate::domain::deed::is_absolute(path)).ok_or_else(outside)
}
