//! Works out what setup would change, and changes it.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use wellkept_core::Places;

use super::entry::Entries;
use super::file::{self, Wanted};
use super::toml;
use super::tools::{Files, Tool};

/// What setup needs to know of this machine.
pub(super) struct Machine<'a> {
    pub places: &'a Places,
    /// This program, by its absolute path.
    pub program: &'a Path,
    /// The vault, unless it is the default one.
    pub vault: Option<&'a Path>,
}

impl Machine<'_> {
    pub(super) fn has(&self, tool: Tool) -> bool {
        let files = tool.files(self.places);
        files.folder.is_dir() || files.servers.is_file()
    }
}

/// One tool's part in a setup.
pub(super) struct Plan {
    pub tool: Tool,
    entries: Entries,
    pub changes: Vec<Change>,
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
pub(super) struct Change {
    pub tool: &'static str,
    #[serde(flatten)]
    pub file: Wanted,
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Problem {
    pub path: String,
    pub message: String,
}

impl Problem {
    fn new(path: &Path, cause: &anyhow::Error) -> Self {
        let message = format!("{cause:#}. The file was left as it is: put that right, and run this again.");
        Self { path: path.display().to_string(), message }
    }
}

impl Plan {
    pub(super) fn new(tool: Tool, connect: bool, machine: &Machine<'_>) -> Result<Self> {
        let entries = Entries::new(tool, machine.program, machine.vault)?;
        let (mut changes, mut problems) = (Vec::new(), Vec::new());
        for file in wanted(tool, tool.files(machine.places), connect) {
            match file.edit(&entries) {
                Ok(edit) if edit.changes.is_empty() => {}
                Ok(edit) => changes.push(Change { tool: tool.id(), file, changes: edit.changes }),
                Err(cause) => problems.push(Problem::new(&file.path, &cause)),
            }
        }
        Ok(Self { tool, entries, changes, problems })
    }

    /// A change that fails becomes a problem, and is described in what is returned.
    pub(super) fn apply(&mut self) -> Vec<String> {
        let known = self.problems.len();
        self.changes.retain(|change| {
            let outcome = change.file.apply(&self.entries);
            outcome.map_err(|cause| self.problems.push(Problem::new(&change.file.path, &cause))).is_ok()
        });
        self.problems[known..].iter().map(|problem| format!("{}: {}", problem.path, problem.message)).collect()
    }
}

fn wanted(tool: Tool, Files { servers, hooks, .. }: Files, connect: bool) -> Vec<Wanted> {
    let Some(hooks) = hooks.filter(|hooks| *hooks != servers) else {
        return vec![Wanted {
            path: servers,
            server: Some(connect),
            hooks: (tool != Tool::ClaudeDesktop).then_some(connect),
        }];
    };
    let inline = tool == Tool::Codex && file::read(&servers).is_ok_and(|text| toml::holds_hooks(&text));
    vec![
        Wanted { path: servers, server: Some(connect), hooks: inline.then_some(connect) },
        Wanted { path: hooks, server: None, hooks: Some(connect && !inline) },
    ]
}
