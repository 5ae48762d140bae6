//! Files, as the conversations that edited them and the notes about them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::why::{project_path, text_of};
use crate::domain::deed::{ends_with_path, is_absolute};
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Filter, Item, Person, Result};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileStory {
    /// From the top of the project.
    pub path: String,
    /// What is in it now, if it is on this machine.
    pub text: Option<String>,
    /// Those that edited it, the latest first, as far as the filter's limit.
    pub conversations: Vec<Item>,
    pub editors: usize,
    pub notes: Vec<Item>,
}

impl Person {
    pub fn file_story(&self, path: &str, filter: &Filter) -> Result<FileStory> {
        self.read(&Filter { at_work: true, ..filter.clone() }, |snapshot| {
            let mut path = project_path(snapshot, path)?;
            if text_of(snapshot, &path).is_none() {
                // It may be only the end of a path, such as the file's name.
                let files = edited(snapshot)?.into_iter().map(|(file, _)| file);
                path =
                    files.filter(|file| ends_with_path(file, &path)).min_by_key(|file| *file != path).unwrap_or(path);
            }
            let editors: Vec<_> = snapshot.editors_of(&path)?.into_iter().map(|(editor, _)| editor.id).collect();
            let notes = snapshot.notes_about(&path)?.into_iter().filter(|state| snapshot.selects_note(state));
            Ok(FileStory {
                text: text_of(snapshot, &path).filter(|text| !text.contains('\0')),
                editors: editors.len(),
                conversations: snapshot.found(snapshot.page(editors))?.items,
                notes: snapshot.found(notes.map(|state| state.citation()))?.items,
                path,
            })
        })
    }
}

impl Caller {
    /// The project's files that the conversations asked for have edited, each with how many did, the most edited first.
    pub fn edited_files(&self, filter: &Filter) -> Result<Vec<(String, usize)>> {
        self.read(filter, |snapshot| Ok(snapshot.page(edited(snapshot)?)))
    }
}

fn edited(snapshot: &Snapshot<'_>) -> Result<Vec<(String, usize)>> {
    let mut counts = BTreeMap::<String, usize>::new();
    for conversation in &snapshot.recent_conversations()? {
        let edited = snapshot.digest(conversation)?.edited().into_iter().map(|edit| edit.what);
        edited.filter(|path| !is_absolute(path)).for_each(|path| *counts.entry(path).or_default() += 1);
    }
    let mut files = Vec::from_iter(counts);
    files.sort_by_key(|(_, count)| Reverse(*count));
    Ok(files)
}
