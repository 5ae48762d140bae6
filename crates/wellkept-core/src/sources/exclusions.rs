//! The `[import]` settings: tools, projects and paths whose history is never taken in.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use super::formats::TOOLS;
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
}

impl Exclusions {
    pub(crate) fn of(files: &Files) -> Result<Self> {
        let Settings { exclude_tools, exclude_projects, exclude_paths } = settings::section(files, "import")?;
        let tools: Vec<String> = exclude_tools.iter().map(|tool| tool.trim().to_lowercase()).collect();
        if let Some(unknown) = tools.iter().find(|tool| !TOOLS.contains(&tool.as_str())) {
            return Err(invalid(files, format!("{unknown:?} is none of the tools {}", TOOLS.join(", "))));
        }
        let projects = exclude_projects.iter().map(|name| Project::named(name)).collect();
        Ok(Self { tools, projects, paths: patterns(&exclude_paths).map_err(|cause| invalid(files, cause))? })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.projects.is_empty() && self.paths.is_empty()
    }

    pub(crate) fn cover_tool(&self, tool: &str) -> bool {
        self.tools.iter().any(|excluded| excluded == tool)
    }

    /// Whether work done in this folder, or on this project, is excluded.
    pub(crate) fn cover_work(&self, folder: Option<&Path>, project: Option<&Project>) -> bool {
        self.projects.iter().any(|excluded| excluded.covers(project))
            || folder.is_some_and(|folder| self.cover_path(folder))
    }

    /// Whether a pattern matches the path or a folder above it, as it is written or with links resolved.
    pub(crate) fn cover_path(&self, path: &Path) -> bool {
        let matches = |path: &Path| path.ancestors().any(|part| self.paths.matched(part, true).is_ignore());
        !self.paths.is_empty() && (matches(path) || path.canonicalize().is_ok_and(|real| matches(&real)))
    }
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
