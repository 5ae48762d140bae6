//! Taking in one file that came without a place of its own, such as one dropped on a page.

use std::path::Path;

use crate::documents::add::revise;
use crate::domain::document;
use crate::domain::revision::{About, Revision};
use crate::domain::space::PERSONAL;
use crate::spaces;
use crate::store::body::Seal;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Filter, Id, ImportFrom, Imported, Item, Person, Problem, Result};

/// These are never documents, so what the importer has to say about them is the answer.
const HISTORY_EXTENSIONS: [&str; 5] = ["zip", "jsonl", "ndjson", "gz", "zst"];
/// Nor is the JSON of an account export, whose name is one of these, with any number or id.
const EXPORT_NAMES: [&str; 2] = ["conversations", "manifest-"];

/// Where a file was put down.
#[derive(Clone, Copy, Debug)]
pub enum UploadTo<'a> {
    /// No place in particular, so routing decides.
    Anywhere,
    Space(&'a str),
    /// A file of the document's name revises it, and any other goes to its space.
    Document(&'a str),
}

#[derive(Clone, Debug)]
pub enum Uploaded {
    History(Imported),
    Document(Box<Item>),
    /// A document that was kept already now has the file's words.
    Revision(Box<Item>),
    /// It had them already.
    Unchanged(Box<Item>),
    Refused(Vec<Problem>),
}

impl Person {
    /// Imports `copy` if it holds conversations, and otherwise keeps it as a document that is known by its name alone.
    pub fn upload(&self, copy: &Path, to: UploadTo<'_>, progress: &mut dyn FnMut(&Imported)) -> Result<Uploaded> {
        let space = match to {
            UploadTo::Anywhere => None,
            UploadTo::Space(space) => Some(space.to_owned()),
            UploadTo::Document(reference) => {
                let revision =
                    self.read(&Filter::default(), |snapshot| snapshot.revision(snapshot.resolve(reference)?))?;
                if is_namesake(&revision, copy) {
                    return self.revise_with(revision.citation().id, copy);
                }
                (revision.space != PERSONAL).then(|| revision.space.to_string())
            }
        };
        let extension = copy.extension().unwrap_or_default().to_ascii_lowercase();
        let name = copy.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_id = |rest: &str| rest.is_empty() || rest.contains(char::is_numeric);
        let is_history = HISTORY_EXTENSIONS.iter().any(|known| extension == *known)
            || EXPORT_NAMES.iter().filter_map(|start| name.strip_prefix(start)?.strip_suffix(".json")).any(is_id);
        match self.import(ImportFrom::Paths(&[copy.to_owned()]), space.as_deref(), progress) {
            Ok(imported) if !imported.failed || imported.turns > 0 => return Ok(Uploaded::History(imported)),
            outcome if is_history => return Ok(Uploaded::Refused(outcome?.problems)),
            // A public space takes no conversations, but it does take documents.
            _ => {}
        }
        if space.is_none()
            && let Some(closed) = self.read(&Filter::default(), |snapshot| closed_home_of(snapshot, copy))?
        {
            let message = format!(
                "a document of this name is in {closed}, which not every agent may read. Drop the file on that \
                 document's page to revise it, or choose a space under Import."
            );
            return Ok(Uploaded::Refused(vec![Problem::new(copy, None, message)]));
        }
        let mut added = self.add_copy(copy, space.as_deref())?;
        Ok(match added.items.pop() {
            Some(item) if added.revised > 0 => Uploaded::Revision(Box::new(item)),
            Some(item) if added.new == 0 => Uploaded::Unchanged(Box::new(item)),
            Some(item) => Uploaded::Document(Box::new(item)),
            None => Uploaded::Refused(added.problems),
        })
    }

    /// A file on disk that the document follows is still followed, from its next change on.
    fn revise_with(&self, id: Id, copy: &Path) -> Result<Uploaded> {
        let contents = match document::open(copy) {
            Ok(contents) => contents,
            Err(reason) => return Ok(Uploaded::Refused(vec![Problem::new(copy, None, reason)])),
        };
        let plan = |snapshot: &Snapshot<'_>, batch: &mut Batch| {
            let current = snapshot.revision(id.into())?;
            let space = spaces::writable_space(snapshot, batch, &current.space.to_string())?;
            if current.file != Seal::of(&contents.whole) || !snapshot.is_whole(&current) {
                let title = contents.title.clone().unwrap_or_else(|| current.about.title.clone());
                revise(batch, &space.record(), space.id, id, About { title, ..current.about }, contents);
            }
            Ok(())
        };
        self.write(plan, |snapshot, ()| Ok(Uploaded::Revision(Box::new(snapshot.item(id.into())?))))
    }
}

/// The file may well be a revision of what is kept there, and must not land in the open by default.
fn closed_home_of(snapshot: &Snapshot<'_>, file: &Path) -> Result<Option<String>> {
    let documents = snapshot.documents()?;
    let namesakes = documents.iter().filter(|revision| revision.space != PERSONAL && is_namesake(revision, file));
    let mut homes = namesakes.filter_map(|revision| snapshot.access.space(revision.space));
    Ok(homes.find(|space| !space.open_to_agents || !space.limited_to.is_empty()).map(|space| space.name.clone()))
}

fn is_namesake(revision: &Revision, file: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name(Path::new(&revision.about.path)) == name(file)
}
