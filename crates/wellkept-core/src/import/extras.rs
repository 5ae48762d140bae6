//! What an account export holds beside conversations: projects become documents, memories become proposals, and the
//! rest is named. They are as private as its conversations, and go to the same space.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::importer::bookmark_of;
use super::report::Imported;
use crate::domain::space::Space;
use crate::store::receipt::Actor;
use crate::text::counted;
use crate::tools::memories::MemoryFile;
use crate::tools::{self, Extra};
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Caller, Filter, Places, Result};

const MOST_NAMED: usize = 8;

impl Caller {
    pub(super) fn take_extras(&self, extras: Vec<Extra>, space: Option<&str>, report: &mut Imported) -> Result<()> {
        let (mut documents, mut memories, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        let mut names = HashMap::new();
        for extra in extras {
            match extra {
                Extra::Document { name, .. } | Extra::Memories { name, .. } if !self.is_person() => left_out.push(name),
                Extra::Document { name, text } => {
                    // Projects, and the files of one, may have the same name.
                    let count = names.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                    documents.push((PathBuf::from(if *count == 1 { name } else { format!("({count}) {name}") }), text));
                }
                Extra::Memories { name, text } => memories.push((PathBuf::from(name), MemoryFile::of_text(&text))),
                Extra::LeftOut(name) => left_out.push(name),
            }
        }
        if !documents.is_empty() || !memories.is_empty() {
            let space = space.map_or_else(|| self.write(chats, |_, name| Ok(name)), |name| Ok(name.to_owned()))?;
            let added = self.add_texts(documents, &space)?;
            (report.documents, report.revised) = (added.new, added.revised);
            report.problems.extend(added.problems);
            // A model wrote them, so they must not read as the person's.
            self.vault.caller(Actor::Kept, None).propose_memory_files(&memories, Some(&space), report)?;
        }
        left_out.sort();
        left_out.dedup();
        if !left_out.is_empty() {
            let others = left_out.split_off(left_out.len().min(MOST_NAMED)).len();
            left_out.extend((others > 0).then(|| format!("and {}", counted(others, "other file"))));
            report.notices.push(format!("Left out of the export: {}.", left_out.join(", ")));
        }
        Ok(())
    }

    /// The account exports in the Downloads folder that have not been imported from there.
    pub fn waiting_exports(&self, places: &Places) -> Result<Vec<PathBuf>> {
        let found = if self.is_person() { tools::downloaded_exports(places) } else { Vec::new() };
        self.read(&Filter::default(), |snapshot| {
            let is_new = |file: &Path| matches!(bookmark_of(snapshot.unchecked().catalog(), file), Ok(None));
            Ok(found.iter().filter(|(_, file)| is_new(file)).map(|(export, _)| export.clone()).collect())
        })
    }
}

/// The name of the space for exports, which is made if it is not there.
fn chats(snapshot: &Snapshot<'_>, batch: &mut Batch) -> Result<String> {
    let chats = super::sealing::new_chats()?;
    match snapshot.access.spaces.iter().find(|space: &&Space| space.name == chats.name) {
        Some(space) => space.check_holds_conversations()?,
        None => batch.charter(&chats),
    }
    Ok(chats.name)
}
