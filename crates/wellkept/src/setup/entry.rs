//! Our entries in other tools' settings, and how to know them again after the program has moved.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::tools::{Hooks, Tool};

pub(super) const SERVER_NAME: &str = "kept";

pub(super) struct Entries {
    pub program: String,
    pub server_args: Vec<String>,
    /// A line for the shell. Codex ties its trust to it, so it must stay the same across upgrades.
    pub hook_command: String,
    pub hooks: Hooks,
}

impl Entries {
    pub(super) fn new(tool: Tool, program: &Path, vault: Option<&Path>) -> Result<Self> {
        let program = text(program)?;
        let vault = vault.map(text).transpose()?;
        let vault_args = vault.iter().flat_map(|vault| ["--vault", vault]);
        Ok(Self {
            server_args: ["mcp", "--agent", tool.id()]
                .into_iter()
                .chain(vault_args.clone())
                .map(String::from)
                .collect(),
            hook_command: shlex::try_join([&program, "hook", tool.id()].into_iter().chain(vault_args))?,
            hooks: tool.hooks(),
            program,
        })
    }

    pub(super) fn is_our_hook(&self, command: &str) -> bool {
        let words = shlex::split(command).unwrap_or_default();
        matches!(&words[..], [program, verb, ..] if self.is_our_program(program) && verb == "hook")
    }

    pub(super) fn is_our_program(&self, program: &str) -> bool {
        program == self.program || Path::new(program).file_stem().is_some_and(|stem| stem == "kept")
    }

    pub(super) fn may_replace_server(&self, program: Option<&str>) -> Result<()> {
        let is_ours = program.is_some_and(|program| self.is_our_program(program));
        ensure!(is_ours, "another MCP server is already called `{SERVER_NAME}`");
        Ok(())
    }
}

/// Every shell on Windows takes forward slashes, and some of them eat backslashes.
fn text(path: &Path) -> Result<String> {
    let text =
        path.to_str().with_context(|| format!("{} cannot be written into settings. Rename it.", path.display()))?;
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() })
}

/// A settings file being edited. Each method leaves all that is not ours as it was.
pub(super) trait Settings: ToString {
    fn add_server(&mut self, entries: &Entries) -> Result<()>;
    fn remove_server(&mut self, entries: &Entries);
    fn add_hook(&mut self, event: &str, entries: &Entries) -> Result<()>;
    fn remove_hooks(&mut self, entries: &Entries);
}
