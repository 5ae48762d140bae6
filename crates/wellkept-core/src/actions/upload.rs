//! Taking in one file that came without a place of its own, such as one dropped on a page.

use std::path::Path;

use crate::{ImportFrom, Imported, Item, Person, Problem, Result};

/// These are never documents, so what the importer has to say about them is the answer.
const HISTORY_EXTENSIONS: [&str; 6] = ["zip", "json", "jsonl", "ndjson", "gz", "zst"];

#[derive(Clone, Debug)]
pub enum Uploaded {
    History(Imported),
    Document(Box<Item>),
    Refused(Vec<Problem>),
}

impl Person {
    /// Imports `copy` if it holds conversations, and otherwise keeps it as a document that is known by its name alone.
    #[doc(hidden)]
    pub fn upload(&self, copy: &Path, space: Option<&str>, progress: &mut dyn FnMut(&Imported)) -> Result<Uploaded> {
        let extension = copy.extension().unwrap_or_default().to_ascii_lowercase();
        let is_history = HISTORY_EXTENSIONS.iter().any(|known| extension == *known);
        match self.import(ImportFrom::Paths(&[copy.to_owned()]), space, progress) {
            Ok(imported) if !imported.failed || imported.turns > 0 => return Ok(Uploaded::History(imported)),
            outcome if is_history => return Ok(Uploaded::Refused(outcome?.problems)),
            // A public space takes no conversations, but it does take documents.
            _ => {}
        }
        let mut added = self.add_copy(copy, space)?;
        Ok(added.items.pop().map_or(Uploaded::Refused(added.problems), |item| Uploaded::Document(Box::new(item))))
    }
}
