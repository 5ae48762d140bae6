//! Reads other tools' histories. Readers only parse: redaction, deduplication and sealing happen once, in the sink.

mod archive;
mod bookmark;
mod calls;
mod exclusions;
mod formats;
mod json;
pub(crate) mod memories;
mod places;
mod reading;
mod records;
mod scribe;
mod survey;
#[cfg(test)]
mod tests;
mod walk;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::exclusions::Exclusions;
pub use self::places::Places;
pub(crate) use self::survey::survey;
pub(crate) use self::walk::{read_history, read_path, read_stream};
use crate::evidence::project::Project;
use crate::evidence::redact::redact;
use crate::evidence::turn::Utterance;
use crate::{Problem, Result};

/// Begins the name of the folder in which we run a model's command. What a tool records there is never imported.
pub(crate) const OWN_RUN_FOLDER: &str = "wellkept-model-run-";

/// The conversation that a turn belongs to, as far as the source has described it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// `claude-code`, `codex`, `neutral` and so on.
    pub tool: String,
    /// The source's own id; with `tool`, the conversation's identity.
    pub source: String,
    pub title: Option<String>,
    /// The working directory, from which the project is recognised.
    pub folder: Option<PathBuf>,
    /// Where the work has moved to since. It matters only to exclusions.
    pub moved_to: Option<PathBuf>,
    /// A folder that is gone, of which the source keeps only the name that it made from the path.
    pub lost_folder: Option<String>,
    /// The git remote, where the source records it.
    pub remote: Option<String>,
    /// A project that the source names outright.
    pub project: Option<String>,
    /// From an account export, which holds the person's private life.
    pub private: bool,
}

impl Heading {
    /// Reads the repository's files, so it is worth remembering.
    pub(crate) fn recognise_project(&self) -> Option<Project> {
        let named = self.project.as_deref().map(|name| Project::named(&redact(name)));
        named.or_else(|| Some(Project::of_folder(self.folder.as_ref()?, self.remote.as_deref())))
    }
}

/// What makes a turn the same turn when it is met again. Keys are hashed into citations, so they must never change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    /// Unique across all of the tool's conversations, so that a fork repeats nothing. New text is a new revision.
    Global(String),
    /// Unique within its conversation. New text is a new revision.
    Local(String),
    /// Known only by its position, which the sender promised not to reuse. New text is an error.
    Position(u64),
}

/// A turn as a reader found it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Heard {
    pub key: Key,
    /// Where it stands in its file, for messages.
    pub line: Option<u64>,
    pub said: Utterance,
}

/// How far a file has been read, in the reader's own terms. It holds no turn's text.
pub(crate) type Bookmark = String;

/// Where readers deliver. Delivering a turn again is harmless.
pub(crate) trait Sink {
    /// Reading `path` begins. Returns the bookmark that an earlier run left for it.
    fn begin(&mut self, path: &Path) -> Result<Option<Bookmark>>;
    fn turn(&mut self, heading: &Heading, turn: Heard) -> Result<()>;
    /// All of the current file up to this bookmark has been delivered. It is saved once those turns are sealed.
    fn bookmark(&mut self, bookmark: Bookmark) -> Result<()>;
    fn problem(&mut self, problem: Problem);

    /// The conversation has a title that no turn has carried.
    fn title(&mut self, _: &Heading) {}

    /// Whether time is short. A file that cannot be read in parts is then left, or it would hold up those after it.
    fn is_hurried(&self) -> bool {
        false
    }

    /// Whether a file or folder is to be left unopened.
    fn excludes_path(&mut self, _: &Path) -> bool {
        false
    }

    /// Whether a conversation is unwanted. A file that holds just that one is then read no further.
    fn excludes(&mut self, _: &Heading) -> bool {
        false
    }
}
