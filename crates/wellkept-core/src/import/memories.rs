//! Brings other tools' memory files in. A model wrote them, so they are only ever proposed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::report::Imported;
use crate::domain::note::Note;
use crate::id::Noun;
use crate::notes::remember;
use crate::platform::RealPath;
use crate::spaces;
use crate::spaces::route;
use crate::text::redact::redact;
use crate::tools::Exclusions;
use crate::tools::memories::{MemoryFile, memory_files};
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Basis, Caller, Id, Origin, Problem, Result};

/// A project's key, and a note's text.
type Claim = (Option<String>, String);

impl Caller {
    pub(super) fn propose_memories(&self, paths: &[PathBuf], space: Option<&str>, report: &mut Imported) -> Result<()> {
        let exclusions = Exclusions::of(self.files())?;
        let mut files = Vec::new();
        for path in paths.iter().flat_map(|path| memory_files(path)) {
            report.files += 1;
            match (!exclusions.cover_path(&path)).then(|| MemoryFile::read(&path, self.home())) {
                Some(Ok(file)) if !exclusions.cover_memory(&file) => {
                    files.push((path, file));
                }
                Some(Err(cause)) => {
                    report.failed |= paths.contains(&path);
                    report.problems.push(Problem::new(
                        &path,
                        None,
                        format!("{cause}. Check the file and import it again."),
                    ));
                }
                _ => report.excluded += 1,
            }
        }
        self.propose_memory_files(&files, space, report)
    }

    pub(super) fn propose_memory_files(
        &self,
        files: &[(PathBuf, MemoryFile)],
        space: Option<&str>,
        report: &mut Imported,
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let plan = |snapshot: &Snapshot<'_>, batch: &mut Batch| {
            // Whatever was decided about a claim, it is not put to the person again.
            let mut known: HashSet<Claim> = snapshot.entries()?.map(|state| claim(&state.note)).collect();
            files
                .iter()
                .try_for_each(|(path, file)| add_memories(snapshot, batch, (path, file), space, &mut known, report))
        };
        self.write(plan, |_, ()| Ok(()))
    }
}

fn add_memories(
    snapshot: &Snapshot<'_>,
    batch: &mut Batch,
    (path, file): (&Path, &MemoryFile),
    space: Option<&str>,
    known: &mut HashSet<Claim>,
    report: &mut Imported,
) -> Result<()> {
    let routed = route(snapshot.access.spaces.iter(), file.project.as_ref()).to_string();
    let space = spaces::writable_space(snapshot, batch, space.unwrap_or(&routed))?.id;
    for (place, memory) in file.memories.iter().enumerate() {
        let Some(id) = unused_id(snapshot, path, place)? else { continue };
        let note = Note {
            id,
            kind: memory.kind,
            basis: Basis::Inferred,
            origin: Origin::Agent,
            title: memory.title.as_deref().map(|title| redact(title).into_owned()),
            project: file.project.clone(),
            observed: file.changed.map_or(snapshot.now, |changed| changed.min(snapshot.now)),
            ..remember::blank_note(snapshot, &memory.text)
        };
        if let Err(refusal) = snapshot.check(&note, None) {
            report.problems.push(Problem::new(path, None, refusal.to_string()));
        } else if known.insert(claim(&note)) {
            batch.propose(space, &note);
            report.proposals += 1;
        }
    }
    Ok(())
}

/// An id made from the memory's place and not from its words, or `None` if what stood there was forgotten.
fn unused_id(snapshot: &Snapshot<'_>, path: &Path, place: usize) -> Result<Option<Id>> {
    let path = path.real_path().unwrap_or_else(|_| path.to_owned());
    let mut edition = 0;
    loop {
        let id = Id::derived(Noun::Note, &[&path.to_string_lossy(), &format!("{place}.{edition}")]);
        if snapshot.is_forgotten(id)? {
            return Ok(None);
        } else if snapshot.unchecked().graph()?.entry(id).is_none() {
            return Ok(Some(id));
        }
        edition += 1;
    }
}

fn claim(note: &Note) -> Claim {
    (note.project.as_ref().map(|project| project.key.clone()), note.text.clone())
}
