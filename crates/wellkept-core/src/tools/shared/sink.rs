//! What a reader produces, and the [`Sink`] that it delivers to. The importer is the sink that matters.
//!
//! Delivering a turn twice is harmless, so a reader that is in doubt delivers it again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::keys::{Key, OtherKeys};
use super::rewinds::Branches;
use crate::domain::project::Project;
use crate::domain::turn::Utterance;
use crate::text::redact::redact;
use crate::{Problem, Result};

/// The conversation that a turn belongs to, as far as the source has described it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// The tool's name.
    pub tool: String,
    /// The source's own id; with `tool`, the conversation's identity.
    pub source: String,
    pub title: Option<String>,
    /// For a subagent, the source's id of the conversation that started it.
    pub parent: Option<String>,
    /// The working directory, from which the project is recognised.
    pub folder: Option<PathBuf>,
    /// Where the work has moved to since. It matters only to exclusions.
    pub moved_to: Option<PathBuf>,
    /// A folder that is gone, of which the source keeps only the name that it made from the path.
    pub lost_folder: Option<String>,
    /// The branch on which it began, where the source records only that.
    pub branch: Option<String>,
    /// The git remote, where the source records it.
    pub remote: Option<String>,
    /// A project that the source names outright.
    pub project: Option<String>,
    /// From an account export, which holds the person's private life.
    pub private: bool,
    /// From one of our own exports.
    pub exported: Option<ExportedSpace>,
}

/// The space that an exported conversation was in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ExportedSpace {
    pub name: String,
    /// Not every agent could read it, or the export does not say.
    pub is_closed: bool,
}

impl Heading {
    /// This reads the repository's files, so callers cache the result.
    pub(crate) fn recognise_project(&self, home: Option<&Path>) -> Option<Project> {
        let named = self.project.as_deref().map(|name| Project::named(&redact(name)));
        named.or_else(|| Some(Project::of_folder_under(self.folder.as_ref()?, self.remote.as_deref(), home)))
    }
}

/// A turn as a reader found it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ParsedTurn {
    pub key: Key,
    /// Where it stands in its file, for messages.
    pub line: Option<u64>,
    pub said: Utterance,
}

/// The turns of one message of the source, such as a reply and its tool calls.
#[derive(Clone, Debug)]
pub(crate) struct ParsedMessage {
    pub turns: Vec<ParsedTurn>,
    pub other_keys: OtherKeys,
    /// The message turned out to be a copy or a wrapper. Turns that were sealed from it earlier are withdrawn.
    pub is_void: bool,
}

/// What an account export holds beside conversations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Extra {
    Document {
        name: String,
        text: String,
    },
    /// Markdown, with a memory in each paragraph or list item.
    Memories {
        name: String,
        text: String,
    },
    LeftOut(String),
}

/// How far a file has been read, in the reader's own terms. It holds no turn's text.
pub(crate) type Bookmark = String;

/// Where readers deliver.
pub(crate) trait Sink {
    /// Reading `path` begins. Returns the bookmark that an earlier run left for it.
    fn begin(&mut self, path: &Path) -> Result<Option<Bookmark>>;
    fn message(&mut self, heading: &Heading, message: ParsedMessage) -> Result<()>;
    /// All of the current file up to this bookmark has been delivered. It is saved once those turns are sealed.
    fn bookmark(&mut self, bookmark: Bookmark) -> Result<()>;
    fn problem(&mut self, problem: Problem);

    fn extra(&mut self, _: Extra) {}

    /// The conversation has a title that no turn has carried.
    fn title(&mut self, _: &Heading) {}

    /// Says which messages were abandoned. They may have been delivered in an earlier run.
    fn branches(&mut self, _: &Heading, _: Branches) {}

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
