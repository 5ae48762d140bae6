//! Everything that Wellkept knows about other AI tools. The rest of the code asks here, and matches no tool's name.
//!
//! - `known` has one module for each tool, and the list of them. `description` is the shape that each fills in.
//! - `shared` is what their readers are written with.
//! - The rest works over the list: `walk` takes a path to the right reader, `markers` tells an agent from the person,
//!   and `hook_call` reads a hook's message.
//!
//! Nothing here writes to the vault or to a tool's files.

mod description;
mod exclusions;
mod hook_call;
mod known;
mod lookup;
mod markers;
pub(crate) mod memories;
mod shared;
#[cfg(test)]
mod tests;
mod walk;

pub use self::description::{HookNesting, Hooks, Permission, Places, Program, SettingsFiles, Tool, ToolSetup};
pub(crate) use self::exclusions::Exclusions;
pub(crate) use self::hook_call::typed_words;
pub use self::hook_call::{Cue, HookCall};
pub(crate) use self::known::EDITION;
pub(crate) use self::lookup::{OwnFolders, account_exports, histories, parent_of, subagent_folders};
pub(crate) use self::markers::calling_agent;
pub(crate) use self::shared::folders::children;
pub(crate) use self::shared::{
    Bookmark, Branches, ExportedSpace, Extra, Heading, Key, MessageId, OtherKeys, ParsedMessage, ParsedTurn, Sink,
};
pub(crate) use self::walk::{downloaded_exports, read_history, read_path, read_stream, stripped_bookmark, survey};

/// Begins the name of the folder in which we run a model's command. What a tool records there is never imported.
pub(crate) const OWN_RUN_FOLDER: &str = "wellkept-model-run-";
