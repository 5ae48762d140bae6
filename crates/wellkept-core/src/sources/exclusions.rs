//! The `[import]` settings: tools, projects and paths whose history is never taken in.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use super::Heading;
use super::formats::TOOLS;
use super::memories::MemoryFile;
use crate::evidence::project::Project;
use crate::store::files::Files;
use crate::store::settings;
use crate::{Error, Result};

/// A misspelt setting would let in what the person meant to keep out, so it is an error.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    exclude_tools: Vec<String>,
    exclude_projects: Vec<String>,
    exclude_paths: Vec<String>,
}

pub(crate) struct Exclusions {
    tools: Vec<String>,
    projects: Vec<Project>,
    paths: Gitignore,
    /// The projects and paths as they would stand in a name that was made from a path.
    dashed: Vec<String>,
}

impl Exclusions {
    pub(crate) fn of(files: &Files) -> Result<Self> {
        let Settings { exclude_tools, exclude_projects, exclude_paths } = settings::section(files, "import")?;
        let tools: Vec<String> = exclude_tools.iter().map(|tool| tool.trim().to_lowercase()).collect();
        if let Some(unknown) = tools.iter().find(|tool| !TOOLS.contains(&tool.as_str())) {
            return Err(invalid(files, format!("{unknown:?} is none of the tools {}", TOOLS.join(", "))));
        }
        let projects = exclude_projects.iter().map(|name| Project::named(name)).collect();
        let names = exclude_projects.iter().filter_map(|name| name.rsplit('/').next());
        let lines =
            exclude_paths.iter().map(String::as_str).filter(|line| !line.trim().is_empty() && !line.starts_with('!'));
        let dashed = names.chain(lines).map(dashed).collect();
        Ok(Self { tools, projects, dashed, paths: patterns(&exclude_paths).map_err(|cause| invalid(files, cause))? })
    }

    fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.projects.is_empty() && self.paths.is_empty()
    }

    pub(crate) fn cover_tool(&self, tool: &str) -> bool {
        self.tools.iter().any(|excluded| excluded == tool)
    }

    /// Whether a conversation is excluded, by its tool or by anywhere that it has taken place.
    pub(crate) fn cover(&self, heading: &Heading, mut project: impl FnMut(&Heading) -> Option<Project>) -> bool {
        let mut covers = |place: &Heading| self.cover_work(place.folder.as_deref(), project(place).as_ref());
        let at = |folder: &PathBuf| Heading { folder: Some(folder.clone()), ..Heading::default() };
        !self.is_empty()
            && (self.cover_tool(&heading.tool)
                || covers(heading)
                || heading.moved_to.as_ref().is_some_and(|folder| covers(&at(folder)))
                || heading.lost_folder.as_ref().is_some_and(|name| self.cover_lost_folder(name)))
    }

    /// Where its folder is gone, a memory's project has the name that was made from the path.
    pub(crate) fn cover_memory(&self, file: &MemoryFile) -> bool {
        self.cover_work(file.folder.as_deref(), file.project.as_ref())
            || file.folder.is_none()
                && file.project.as_ref().is_some_and(|project| self.cover_lost_folder(&project.name))
    }

    /// Such a name has dashes for slashes too, so whatever it could have been made from counts.
    fn cover_lost_folder(&self, name: &str) -> bool {
        let name = dashed(name);
        self.dashed.iter().any(|pattern| {
            pattern.split('*').try_fold(0, |from, piece| Some(from + name[from..].find(piece)?)).is_some()
        })
    }

    /// Whether work done in this folder, or on this project, is excluded.
    fn cover_work(&self, folder: Option<&Path>, project: Option<&Project>) -> bool {
        self.projects.iter().any(|excluded| excluded.covers(project))
            || folder.is_some_and(|folder| self.cover_path(folder))
    }

    /// Whether a pattern matches the path or a folder above it, as it is written or with links resolved.
    pub(crate) fn cover_path(&self, path: &Path) -> bool {
        let matches = |path: &Path| path.ancestors().any(|part| self.paths.matched(part, true).is_ignore());
        !self.paths.is_empty() && (matches(path) || path.canonicalize().is_ok_and(|real| matches(&real)))
    }
}

/// The words in lower case, each between dashes. A `*` stands for every wildcard.
fn dashed(text: &str) -> String {
    let plain = text.split_once(['[', '{']).map_or_else(|| text.to_owned(), |(plain, _)| format!("{plain}*"));
    let plain = plain.to_ascii_lowercase().replace('?', "*");
    let words = plain.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '*');
    words.filter(|word| !word.is_empty()).fold("-".to_owned(), |all, word| all + word + "-")
}

/// Patterns as in `.gitignore`. One that does not start at the root matches anywhere, which includes the home folder.
fn patterns(lines: &[String]) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new("/");
    builder.case_insensitive(true)?;
    for line in lines.iter().map(|line| line.trim().replace('\\', "/")).filter(|line| !line.is_empty()) {
        let anywhere = || format!("**/{}", line.trim_start_matches("~/"));
        builder.add_line(None, &if line.starts_with('/') { line.clone() } else { anywhere() })?;
    }
    builder.build()
}

fn invalid(files: &Files, cause: impl std::fmt::Display) -> Error {
    settings::invalid(files, format_args!("in [import], {cause}"))
}
