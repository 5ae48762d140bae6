//! Keeping files as documents.
//!
//! A document is known by its space and its file's real path, so adding a file again never makes a second one.
//! A file with the very contents of a document whose own file is gone is that document, moved.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::following;
use super::places::{Places, version};
use crate::domain::document::{self, Contents, walk::walk};
use crate::domain::project::Project;
use crate::domain::revision::{About, Revision};
use crate::domain::space::Space;
use crate::platform::RealPath;
use crate::spaces;
use crate::spaces::route;
use crate::store::body::{Body, Partition, Seal};
use crate::store::disk::{Disk, RealDisk, Stamp};
use crate::store::files::to_json;
use crate::store::local::{DOCUMENT_PLACES, FOLLOWED_DOCUMENTS};
use crate::store::receipt::Act;
use crate::text::redact::redact;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::{Batch, Transaction};
use crate::{Audience, Caller, Error, Filter, Id, Item, Problem, Result};

/// The documents that were added on this machine, each with its file's stamp when it was last read.
pub(super) type Followed = BTreeMap<Id, Stamp>;

/// Bounds memory, and the time that the lock is held.
const BATCH_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// Each file that is kept, whether or not it was already.
    pub items: Vec<Item>,
    /// Each file that was skipped, with the reason.
    pub problems: Vec<Problem>,
    pub new: usize,
    pub revised: usize,
    /// Nothing could be kept of something that was named.
    pub failed: bool,
}

/// A file to be kept.
pub(super) struct SourceFile {
    pub path: PathBuf,
    pub stamp: Stamp,
    /// Where it goes, unless that is left to routing.
    space: Option<String>,
    why: Why,
}

/// Why a file is being read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Why {
    Named,
    InNamedFolder,
    /// The rest were not asked for just now.
    Changed,
    Moved(Id),
    /// It has appeared in a folder that somebody added.
    New {
        by_person: bool,
    },
}

impl SourceFile {
    pub(super) fn new(path: PathBuf, space: Option<&str>, why: Why) -> Self {
        Self { stamp: RealDisk.stamp(&path).unwrap_or_default(), path, space: space.map(str::to_owned), why }
    }
}

impl Caller {
    /// Keeps files, or the files in folders, whole. One that is kept already gets a new revision if it has changed.
    pub fn add(&self, paths: &[PathBuf], space: Option<&str>, progress: &mut dyn FnMut(&Path)) -> Result<Added> {
        self.check_is_local()?;
        let mut added = Added::default();
        let mut wanted = Vec::new();
        let mut seen = HashSet::new();
        let roots: Vec<_> = paths.iter().filter_map(|path| self.root(path, &mut added.problems)).collect();
        for root in &roots {
            let found = walk(root, self.files().root());
            added.problems.extend(found.skipped);
            let files = found.files.into_iter().filter(|path| seen.insert(path.clone()));
            let why = if root.is_dir() { Why::InNamedFolder } else { Why::Named };
            wanted.extend(files.map(|path| SourceFile::new(path, space, why)));
        }
        let tried: Vec<_> = wanted.iter().map(|file| (file.path.clone(), version(&file.path, file.stamp))).collect();
        let kept = self.keep(wanted, document::open, &mut added, progress)?;
        let folders: HashSet<&Path> = kept.iter().flat_map(|(path, _)| path.ancestors()).collect();
        added.failed = roots.len() < paths.len() || !roots.iter().all(|root| folders.contains(root.as_path()));
        let everywhere = Filter { everywhere: true, ..Filter::default() };
        added.items = self.read(&everywhere, |snapshot| snapshot.found(kept.iter().map(|(_, id)| *id)))?.items;
        let kept_folders: Vec<_> =
            roots.iter().filter(|root| root.is_dir() && folders.contains(root.as_path())).collect();
        if !kept_folders.is_empty() {
            let space =
                space.map(|name| self.read(&everywhere, |it| Ok(it.access.space_named(name)?.id))).transpose()?;
            self.change_places(|places| {
                kept_folders.iter().for_each(|folder| places.keep_folder(space, folder, self.is_person()));
                places
                    .passed_over
                    .extend(tried.into_iter().filter(|(path, _)| !folders.contains(path.as_path())).map(|it| it.1));
            })?;
        }
        Ok(added)
    }

    pub(super) fn change_places(&self, change: impl FnOnce(&mut Places)) -> Result<()> {
        let _lock = Transaction::begin(&self.vault)?;
        let mut places = self.files().read_state::<Places>(DOCUMENT_PLACES)?;
        change(&mut places);
        self.files().write_state(DOCUMENT_PLACES, &places)
    }

    /// Keeps a file under its bare name, which no later import can follow to a file on disk.
    pub(crate) fn add_copy(&self, copy: &Path, space: Option<&str>) -> Result<Added> {
        let mut added = Added::default();
        let path = PathBuf::from(copy.file_name().unwrap_or_default());
        match document::open(copy) {
            Ok(contents) => {
                let file =
                    SourceFile { path, stamp: Stamp::default(), space: space.map(str::to_owned), why: Why::Named };
                let kept = self.seal_documents(vec![(file, contents)], &mut added)?;
                added.items =
                    self.read(&Filter::default(), |snapshot| snapshot.found(kept.iter().map(|(_, id)| *id)))?.items;
            }
            Err(reason) => added.problems.push(Problem::new(&path, None, reason)),
        }
        Ok(added)
    }

    /// Keeps texts that came inside something else, each under its name. One that was forgotten stays so.
    pub(crate) fn add_texts(&self, texts: Vec<(PathBuf, String)>, space: &str) -> Result<Added> {
        let (mut added, mut read) = (Added::default(), Vec::new());
        for (path, text) in texts {
            match document::read(&path, text.into_bytes()) {
                Ok(contents) => {
                    let (space, why) = (Some(space.to_owned()), Why::InNamedFolder);
                    read.push((SourceFile { path, stamp: Stamp::default(), space, why }, contents));
                }
                Err(reason) => added.problems.push(Problem::new(&path, None, reason)),
            }
        }
        if !read.is_empty() {
            self.seal_documents(read, &mut added)?;
        }
        Ok(added)
    }

    /// The one name of `path`, which is what makes a file the same document however it is reached.
    fn root(&self, path: &Path, problems: &mut Vec<Problem>) -> Option<PathBuf> {
        let is_ours = |root: &Path| self.files().root().real_path().is_ok_and(|vault| root.starts_with(vault));
        let reason = match path.real_path() {
            Ok(root) if is_ours(&root) => "it is part of the vault. Name a file outside it.".to_owned(),
            Ok(root) => return Some(root),
            Err(cause) => format!("{cause}. Check the path."),
        };
        problems.push(Problem::new(path, None, reason));
        None
    }

    /// Reads without the lock, and commits in batches.
    pub(super) fn keep(
        &self,
        wanted: Vec<SourceFile>,
        open: fn(&Path) -> Result<Contents, String>,
        added: &mut Added,
        progress: &mut dyn FnMut(&Path),
    ) -> Result<Vec<(PathBuf, Id)>> {
        let mut kept = Vec::new();
        let mut read = Vec::new();
        let mut bytes = 0;
        for file in wanted {
            progress(&file.path);
            match open(&file.path) {
                Ok(contents) => {
                    bytes += contents.whole.len() + contents.text.len();
                    read.push((file, contents));
                }
                Err(reason) => added.problems.push(Problem::new(&file.path, None, reason)),
            }
            if bytes >= BATCH_BYTES {
                kept.extend(self.seal_documents(std::mem::take(&mut read), added)?);
                bytes = 0;
            }
        }
        if !read.is_empty() {
            kept.extend(self.seal_documents(read, added)?);
        }
        Ok(kept)
    }

    fn seal_documents(&self, read: Vec<(SourceFile, Contents)>, added: &mut Added) -> Result<Vec<(PathBuf, Id)>> {
        let transaction = Transaction::begin(&self.vault)?;
        let mut batch = Batch::default();
        let mut kept = Vec::new();
        let snapshot = transaction.snapshot(self)?;
        let mut followed = self.files().read_state::<Followed>(FOLLOWED_DOCUMENTS)?;
        let places_before = self.files().read_state::<Places>(DOCUMENT_PLACES)?;
        let mut places = places_before.clone();
        let mut gone = following::here(&snapshot, &followed, &places)?;
        gone.retain(|(current, _)| !Path::new(&current.about.path).exists());
        // A forgotten file is known under any name.
        let mut forgotten = HashSet::new();
        for (id, stamp) in followed.iter().filter(|(_, stamp)| stamp.identity != 0) {
            forgotten.extend(snapshot.is_forgotten(*id)?.then_some(stamp.identity));
        }
        let mut spaces = BTreeMap::new();
        let mut stamps = Vec::new();
        for (file, contents) in read {
            let folder = file.path.parent().filter(|folder| folder.is_absolute());
            let project = folder.and_then(|folder| Project::of_repository_under(folder, self.home()));
            let routed = || route(snapshot.access.spaces.iter(), project.as_ref()).to_string();
            let name = file.space.clone().unwrap_or_else(routed);
            let space =
                spaces.get(&name).cloned().map_or_else(|| space_for_documents(&snapshot, &mut batch, &name), Ok)?;
            let space = &*spaces.entry(name).or_insert(space);
            let revives = file.why == Why::Named && self.is_person();
            let found = places.document_at(&snapshot, space.id, &file.path, revives)?;
            let is_unknown = !found.map_or(Ok(false), |id| snapshot.may_read(id))?;
            let was_forgotten = is_unknown && !revives && forgotten.contains(&file.stamp.identity);
            let Some(mut id) = found.filter(|_| !was_forgotten) else {
                let reason = "it was forgotten. Add it by name to keep it again.";
                added.problems.push(Problem::new(&file.path, None, reason));
                continue;
            };
            let seal = Seal::of(&contents.whole);
            let is_it = |(old, stamp): &(Revision, Stamp)| match file.why {
                Why::Moved(document) => old.document == document,
                _ => {
                    // Two files that were made from one template are not one document.
                    let is_akin = stamp.identity == file.stamp.identity
                        || Path::new(&old.about.path).file_name() == file.path.file_name();
                    is_akin && old.space == space.id && old.file == seal && file.path.is_absolute()
                }
            };
            if let Some(place) = is_unknown.then(|| gone.iter().position(is_it)).flatten() {
                let (old, _) = gone.swap_remove(place);
                id = old.document;
                places.move_document(id, space.id, Path::new(&old.about.path), &file.path);
            } else if matches!(file.why, Why::Moved(_)) {
                continue;
            }
            if snapshot.access.is_hidden(id) {
                let reason = "somebody else has forgotten it. Keep it or destroy it in `kept review` first.";
                added.problems.push(Problem::new(&file.path, None, reason));
                continue;
            }
            let revisions = snapshot.revisions(id)?;
            let partition = self.partition_for(&file, space, &revisions);
            let about = about(&file.path, &contents, project);
            let is_kept = |current: &Revision| {
                let is_in_place = (current.partition == partition || partition == Partition::Private)
                    && current.about.path == about.path;
                let is_same = current.file == seal && current.text == Seal::of(contents.text.as_bytes());
                is_in_place && is_same && snapshot.is_whole(current)
            };
            if !revisions.last().is_some_and(is_kept) {
                *(if revisions.is_empty() { &mut added.new } else { &mut added.revised }) += 1;
                revise(&mut batch, &partition, space.id, id, about, contents);
            }
            followed.entry(id).or_default();
            stamps.push((id, file.stamp));
            kept.push((file.path, id));
        }
        // The files are followed from before the commit. Their stamps come after it, and only save reading them again.
        self.files().write_state(FOLLOWED_DOCUMENTS, &followed)?;
        transaction.commit(&self.actor, batch)?;
        if places != places_before {
            self.files().write_state(DOCUMENT_PLACES, &places)?;
        }
        followed.extend(stamps);
        self.files().write_state(FOLLOWED_DOCUMENTS, &followed).ok();
        transaction.finish();
        Ok(kept)
    }

    /// A record can be synced or served, so it takes only files that the person chose. What an agent adds stays private
    /// until the person lets it in. A file is followed into the record only if it began there, and nothing of it waits.
    fn partition_for(&self, file: &SourceFile, space: &Space, revisions: &[Revision]) -> Partition {
        let mut ends = revisions.first().into_iter().chain(revisions.last());
        let is_followed = ends.all(|revision| revision.partition != Partition::Private);
        // Nobody has chosen a file at a new path, so it goes unasked only where no other people read.
        let is_unshared = space.audience != Audience::Public && space.sharing.remote.is_none();
        let is_chosen = match file.why {
            Why::Named | Why::InNamedFolder => self.is_person(),
            Why::New { by_person } => by_person && is_followed && is_unshared,
            Why::Moved(_) => is_followed && is_unshared,
            Why::Changed => is_followed,
        };
        if is_chosen { space.record() } else { Partition::Private }
    }
}

fn about(path: &Path, contents: &Contents, project: Option<Project>) -> About {
    let name = || redact(&path.file_name().unwrap_or_default().to_string_lossy()).into_owned();
    About {
        path: redact(&path.to_string_lossy()).into_owned(),
        title: contents.title.clone().unwrap_or_else(name),
        project,
    }
}

pub(crate) fn revise(
    batch: &mut Batch,
    partition: &Partition,
    space: Id,
    document: Id,
    about: About,
    contents: Contents,
) {
    let bodies =
        [Body::new(contents.whole), Body::new(contents.text), Body::new(to_json(&contents.map)), Body::salted(&about)];
    let [file, text, map, about] = bodies.map(|body| batch.body(partition, body));
    let space = (*partition == Partition::Private).then_some(space);
    batch.act(partition, Act::Document { document, file, text, map, about, space });
}

/// What is in a public space is served to outsiders, so only the person puts it there.
pub(super) fn takes_documents(snapshot: &Snapshot<'_>, space: &Space) -> bool {
    snapshot.caller.is_person() || space.audience != Audience::Public
}

fn space_for_documents(snapshot: &Snapshot<'_>, batch: &mut Batch, name: &str) -> Result<Space> {
    Some(spaces::writable_space(snapshot, batch, name)?).filter(|space| takes_documents(snapshot, space)).ok_or_else(
        || Error::refused("only the person can add a document to a public space. Ask them, or use another space."),
    )
}
