//! What an import tells its caller, both while it runs and at the end.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Problem;

/// What an import has added so far.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    pub conversations: usize,
    pub turns: usize,
    /// Sealed turns that are now read differently, or that a rewind has abandoned.
    pub corrected: usize,
    pub problems: Vec<Problem>,
    pub tools: BTreeMap<String, ToolCount>,
    pub files: usize,
    /// Notes proposed from memory files.
    pub proposals: usize,
    /// Conversations, files and folders that the settings kept out.
    pub excluded: usize,
    /// Documents whose file had changed or moved, and that have a new revision.
    pub revised: usize,
    /// New files in kept folders, and in an export's projects.
    pub documents: usize,
    /// Something that was named could not be imported at all.
    pub failed: bool,
    pub notices: Vec<String>,
    /// Words from the person's latest prompt, as a first search to try.
    pub suggestion: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ToolCount {
    pub conversations: usize,
    pub turns: usize,
}
