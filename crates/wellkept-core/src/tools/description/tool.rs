//! [`Tool`]: everything that Wellkept knows about one AI tool.
//!
//! A description sets the fields that apply, and takes the rest from [`Tool::new`].

use std::path::{Path, PathBuf};

use super::hooks::{Hooks, Moment};
use super::places::Places;
use super::setup::ToolSetup;
use crate::tools::shared::{Call, Calls, DatabaseFormat, JsonFormat, TextFormat};

/// An AI tool whose history Wellkept can read, or which it can be connected to.
pub struct Tool {
    /// Its name in commands, settings and results. Conversations' ids are made from it, so it must never change.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// Other names that the command line takes for it.
    pub aliases: &'static [&'static str],
    /// How `kept setup` connects it, if it can.
    pub setup: Option<ToolSetup>,

    /// How it is run in a terminal, if it can be.
    pub program: Option<Program>,

    /// The names by which it greets an MCP server, if it has been seen to put a server's form before the person.
    pub(crate) shows_forms_as: &'static [&'static str],

    pub(crate) source: Source,
    pub(crate) json: Option<JsonFormat>,
    /// Reads the files of an account export that hold its projects and its memories. `None` for any other file.
    pub(crate) extras: Option<ReadExtras>,
    pub(crate) text: Option<TextFormat>,
    pub(crate) database: Option<DatabaseFormat>,

    /// The files and folders in which its history may be. They need not exist.
    pub(crate) history: fn(&Places) -> Vec<PathBuf>,
    /// The name of its history's file, if it keeps that inside the project. An agent can edit such a file.
    pub(crate) file_in_project: Option<&'static str>,
    /// Whether a folder among its history is not to be searched for transcripts.
    pub(crate) skips_folder: fn(&Path) -> bool,
    /// The folder in which the transcripts of a transcript's subagents would be.
    pub(crate) subagents: fn(&Path) -> Option<PathBuf>,
    /// The id of a subagent's parent, if the subagent's own id includes it.
    pub(crate) parent_in_id: fn(&str) -> Option<&str>,
    /// What its agent's calls do.
    pub(crate) calls: Calls,
    pub(crate) memories: Option<Memories>,

    /// Variables that it sets for the commands that its agent runs. Without one, its agent counts as the person.
    ///
    /// A variable that is also set in the person's own terminal, or that people set themselves, is no marker.
    pub(crate) markers: &'static [&'static str],
    /// How the names begin, in lower case, by which it introduces itself to an MCP server.
    pub(crate) mcp_clients: &'static [&'static str],
    /// The variable in which it tells an MCP server the project's folder.
    pub(crate) project_variable: Option<&'static str>,
}

/// The words of a command line, each of which takes one more.
pub struct Program {
    /// Goes on with the conversation whose id follows.
    pub reopen: &'static [&'static str],
    /// Begins a conversation with the prompt that follows.
    pub start: &'static [&'static str],
}

/// Where a tool's history comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// The tool writes it on this machine.
    Transcripts,
    /// The person downloads it from their account.
    AccountExport,
    /// Any program can write it.
    AnyProgram,
}

/// The files in which a tool's agent keeps its own notes.
pub(crate) struct Memories {
    pub folders: fn(&Places) -> Vec<PathBuf>,
    /// For one of those folders, the name that the tool has made from its project's path.
    pub project_name: fn(&Path) -> Option<&str>,
}

impl Tool {
    /// A tool of which nothing but the name is known.
    pub(crate) const fn new(name: &'static str, title: &'static str) -> Self {
        Self {
            name,
            title,
            aliases: &[],
            setup: None,
            source: Source::Transcripts,
            json: None,
            extras: None,
            text: None,
            database: None,
            history: |_| Vec::new(),
            file_in_project: None,
            skips_folder: |_| false,
            subagents: |_| None,
            parent_in_id: |_| None,
            calls: &[],
            shows_forms_as: &[],
            program: None,
            memories: None,
            markers: &[],
            mcp_clients: &[],
            project_variable: None,
        }
    }

    /// Its hook dialect, if it runs hooks.
    pub fn hooks(&self) -> Option<&Hooks> {
        self.setup.as_ref()?.hooks.as_ref()
    }

    /// The names of the calls that a hook is to be run for at this event, as a pattern. `None` if it is about no call.
    pub fn hook_matcher(&self, event: &str) -> Option<String> {
        let moment = self.hooks()?.moment(event)?;
        let names = self
            .calls
            .iter()
            .chain(self.hooks()?.calls)
            .filter(|(_, call)| self.is_hooked(*call, moment))
            .map(|(name, _)| *name);
        Some(names.collect::<Vec<_>>().join("|")).filter(|pattern| !pattern.is_empty())
    }

    /// Where a hook cannot speak before an edit, reading the file is the last chance to.
    pub(crate) fn is_hooked(&self, call: Call, moment: Moment) -> bool {
        let speaks_before =
            self.hooks().is_some_and(|hooks| hooks.events.iter().any(|(_, own)| *own == Moment::BeforeCall));
        match (call, moment) {
            (Call::Edit, Moment::BeforeCall) | (Call::Run, Moment::AfterCall) => true,
            (Call::Read | Call::Edit, Moment::AfterCall) => !speaks_before,
            _ => false,
        }
    }

    pub(crate) fn has_reader(&self) -> bool {
        self.json.is_some() || self.text.is_some() || self.database.is_some()
    }

    /// Each file or folder of its history that exists.
    pub(crate) fn history_in(&self, places: &Places) -> Vec<PathBuf> {
        (self.history)(places).into_iter().filter(|path| path.exists()).collect()
    }

    /// The titles of those `tools` whose history can be read, and comes from `source`.
    pub(crate) fn titles(tools: &[Self], source: Source) -> Vec<&'static str> {
        tools.iter().filter(|tool| tool.has_reader() && tool.source == source).map(|tool| tool.title).collect()
    }
}

type ReadExtras = fn(&serde_json::Value) -> Option<Vec<crate::tools::shared::Extra>>;
