//! The checkout that a folder is in: where its top is, and which branch it had when. It runs no program.

use std::fs;
use std::path::{Path, PathBuf};

use gix_discover::DOT_GIT_DIR;
use gix_discover::path::{from_gitdir_file, from_plain_file};
use jiff::Timestamp;

/// What a main branch is called, where nothing says otherwise.
pub(crate) const USUAL_MAINS: [&str; 2] = ["main", "master"];

#[derive(Clone)]
pub(crate) struct Worktree {
    /// Spelt as the folder was, since that is how a tool spells the files in it.
    pub top: PathBuf,
    git_folder: PathBuf,
}

/// A worktree's branches over time, from git's log of `HEAD`.
#[derive(Default)]
pub(crate) struct BranchLog(Vec<(Timestamp, Option<String>)>);

impl Worktree {
    /// `None` for a folder that is gone. A repository at the top of `home` counts only for `home` itself.
    pub(crate) fn around(folder: &Path, home: Option<&Path>) -> Option<Self> {
        let folder = Some(folder).filter(|folder| folder.is_absolute() && folder.exists())?;
        let mut tops = folder.ancestors().take_while(|top| home != Some(top) || *top == folder);
        let top = tops.find(|top| top.join(DOT_GIT_DIR).exists())?;
        let git = top.join(DOT_GIT_DIR);
        Some(Self { top: top.to_owned(), git_folder: if git.is_file() { from_gitdir_file(&git).ok()? } else { git } })
    }

    /// The branch that is checked out, or being rebased.
    pub(crate) fn branch(&self) -> Option<String> {
        ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"].iter().find_map(|file| {
            let text = fs::read_to_string(self.git_folder.join(file)).ok()?;
            // A repository that keeps its references in tables has a stand-in here.
            Some(text.split_once("refs/heads/")?.1.trim().to_owned()).filter(|branch| branch != ".invalid")
        })
    }

    /// Whether this is a shallow clone that has nothing from before the commit.
    pub(crate) fn history_is_cut_at(&self, commit: &str) -> bool {
        let common = from_plain_file(&self.git_folder.join("commondir")).and_then(Result::ok).unwrap_or_default();
        fs::read_to_string(self.git_folder.join(common).join("shallow")).is_ok_and(|ends| ends.contains(commit))
    }

    pub(crate) fn branch_log(&self) -> BranchLog {
        let log = fs::read(self.git_folder.join("logs/HEAD")).unwrap_or_default();
        let named = |name: &str| {
            (name.len() < 7 || !name.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| name.to_owned())
        };
        // Read from the end, each checkout says what had been there before it.
        let mut branch = self.branch();
        let mut periods = Vec::new();
        for line in String::from_utf8_lossy(&log).lines().rev() {
            let (who, what) = line.split_once('\t').unwrap_or((line, ""));
            let at = who.rsplit(' ').nth(1).and_then(|seconds| Timestamp::from_second(seconds.parse().ok()?).ok());
            periods.extend(at.map(|at| (at, branch.clone())));
            if let Some((from, _)) =
                what.strip_prefix("checkout: moving from ").and_then(|rest| rest.split_once(" to "))
            {
                branch = named(from);
            }
        }
        BranchLog(periods)
    }
}

impl BranchLog {
    /// `None` before the log begins.
    pub(crate) fn at(&self, time: Timestamp) -> Option<String> {
        self.0.get(self.0.partition_point(|(since, _)| *since > time))?.1.clone()
    }
}

/// `path` as it is recorded: from `top` if it is in there, with slashes, and without `.` and `..`.
pub(crate) fn path_within(top: &Path, folder: &Path, path: &str) -> String {
    let slashed = |path: &Path| path.to_string_lossy().replace('\\', "/");
    let path = slashed(path.as_ref());
    let whole = if crate::domain::deed::is_absolute(&path) { path } else { format!("{}/{path}", slashed(folder)) };
    let mut parts = Vec::new();
    for (place, part) in whole.split('/').enumerate() {
        match part {
            ".." if parts.len() > 1 => _ = parts.pop(),
            "" | "." if place > 0 => {}
            _ => parts.push(part),
        }
    }
    let whole = parts.join("/");
    whole.strip_prefix(&format!("{}/", slashed(top).trim_end_matches('/'))).map_or(whole.clone(), str::to_owned)
}

/// The text of a file of code. `None` for anything else, and for what is too large to have been written by hand.
pub(crate) fn source_text(path: &Path) -> Option<String> {
    const MOST_BYTES: u64 = 16 << 20;
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MOST_BYTES)?;
    Some(encoding_rs::UTF_8.decode(&fs::read(path).ok()?).0.into_owned())
}
