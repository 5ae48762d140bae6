//! Writing: take the lock, catch up, check, make the bodies durable, append one receipt, let the rest follow.
//!
//! A write that fails leaves no receipt, and one that has committed does not fail: if the disk takes no more after
//! that, the catalog goes on in memory, and the next process finishes the rest.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::note_files::FileCheck;
use super::snapshot::Snapshot;
use super::{Caller, Filter, Vault};
use crate::domain::markdown;
use crate::domain::note::Note;
use crate::domain::space::Space;
use crate::domain::state::NoteState;
use crate::index::catalog::Catalog;
use crate::index::follow::{self, Progress};
use crate::index::indexer;
use crate::store::body::{Body, Partition, Seal};
use crate::store::disk::Lock;
use crate::store::files::Files;
use crate::store::ledger::{Ledger, Line};
use crate::store::local::{LOCK, PURGED, UNFINISHED_PAGES};
use crate::store::receipt::{Act, Actor, How, Receipt, Step};
use crate::store::settings;
use crate::{Error, Id, Result};

/// Long enough for another process to rebuild the caches of a very large history.
const PATIENCE: Duration = Duration::from_secs(300);

/// The right to write. Never hold one across a prompt or a model call.
pub(crate) struct Transaction<'a> {
    pub vault: &'a Vault,
    pub catalog: Rc<Catalog>,
    /// What kept a committed [`Transaction::commit_and_rebuild`] from being carried out in full.
    pub setback: Option<Error>,
    pub file_check: FileCheck,
    _lock: Lock,
}

/// How the layers above mend what they make from the record. Each can be repeated.
#[derive(Clone, Copy)]
pub(crate) struct Projections {
    /// Takes in edits by hand, and writes the notes' files.
    pub reconcile_files: fn(&Transaction<'_>) -> Result<()>,
    /// Take out what was forgotten.
    pub purges: &'static [fn(&Transaction<'_>) -> Result<()>],
    /// Removes what a killed process has left.
    pub tidy: fn(&Files) -> Result<()>,
    pub finish_pages: fn(&Transaction<'_>) -> Result<()>,
}

/// Acts and their bodies, which commit as one receipt in each partition.
#[derive(Default)]
pub(crate) struct Batch {
    partitions: BTreeMap<Partition, (Vec<Body>, Vec<Act>)>,
    charters: BTreeMap<Id, Space>,
    through: Option<String>,
}

impl Batch {
    pub(crate) fn body(&mut self, partition: &Partition, body: Body) -> Seal {
        let seal = body.seal;
        self.partitions.entry(partition.clone()).or_default().0.push(body);
        seal
    }

    pub(crate) fn act(&mut self, partition: &Partition, act: Act) {
        self.partitions.entry(partition.clone()).or_default().1.push(act);
    }

    pub(crate) fn step(&mut self, partition: &Partition, note: Id, step: Step) {
        self.act(partition, Act::Note { note, step });
    }

    /// A step in the partition where the note's current revision is.
    pub(crate) fn step_of(&mut self, entry: &NoteState, step: impl FnOnce(&mut Self) -> Step) {
        let step = step(self);
        self.step(&entry.partition, entry.id(), step);
    }

    /// A reason or a quote. Secrets never reach it.
    pub(crate) fn remark(&mut self, partition: &Partition, words: &str) -> Seal {
        self.body(partition, Body::salted(&crate::text::redact::redact(words.trim())))
    }

    pub(crate) fn note(&mut self, partition: &Partition, note: &Note) -> Seal {
        self.body(partition, Body::new(markdown::render(note)))
    }

    pub(crate) fn propose(&mut self, space: Id, note: &Note) -> Seal {
        let body = self.note(&Partition::Private, note);
        self.step(&Partition::Private, note.id, Step::Propose { body, space });
        body
    }

    /// In a record, the space goes without saying.
    pub(crate) fn accept(
        &mut self,
        partition: &Partition,
        space: Id,
        note: Id,
        body: Seal,
        how: How,
        replaces: Vec<Seal>,
    ) {
        self.step(
            partition,
            note,
            Step::Accept { body, how, replaces, space: (*partition == Partition::Private).then_some(space) },
        );
    }

    pub(crate) fn charter(&mut self, space: &Space) {
        let body = self.body(&Partition::Private, Body::salted(space));
        self.act(&Partition::Private, Act::Space { space: space.id, body });
        self.charters.insert(space.id, space.clone());
    }

    /// The charter that this batch gives a space, on which any further change to it must build.
    pub(crate) fn chartered(&self, space: Id) -> Option<&Space> {
        self.charters.get(&space)
    }
}

impl Caller {
    /// Plans a batch against the present state and commits it, all under the lock; then reads what came of it.
    pub(crate) fn write<P, T>(
        &self,
        plan: impl FnOnce(&Snapshot<'_>, &mut Batch) -> Result<P>,
        outcome: impl FnOnce(&Snapshot<'_>, P) -> Result<T>,
    ) -> Result<T> {
        self.check_may(crate::Verb::Propose)?;
        let transaction = Transaction::checking(&self.vault, self.file_check())?;
        let mut batch = Batch { through: self.through.clone(), ..Batch::default() };
        let planned = {
            let snapshot = transaction.snapshot(self)?;
            snapshot.check_seen()?;
            plan(&snapshot, &mut batch)?
        };
        transaction.commit(&self.actor, batch)?;
        transaction.finish();
        outcome(&transaction.snapshot(self)?, planned)
    }
}

impl<'a> Transaction<'a> {
    /// Waits for the lock, creating the vault if need be, and finishes whatever an earlier process left undone.
    pub(crate) fn begin(vault: &'a Vault) -> Result<Self> {
        Self::checking(vault, FileCheck::EveryFile)
    }

    pub(crate) fn checking(vault: &'a Vault, check: FileCheck) -> Result<Self> {
        Self::holding(vault, wait_for_lock(&vault.files)?, check, follow::catch_up)
    }

    pub(crate) fn rebuilding(vault: &'a Vault) -> Result<Self> {
        Self::holding(vault, wait_for_lock(&vault.files)?, FileCheck::EveryFile, follow::rebuild)
    }

    pub(crate) fn if_free(vault: &'a Vault, check: FileCheck) -> Result<Option<Self>> {
        vault.files.try_lock(LOCK)?.map(|lock| Self::holding(vault, lock, check, follow::catch_up)).transpose()
    }

    fn holding(
        vault: &'a Vault,
        lock: Lock,
        file_check: FileCheck,
        catalog: fn(&Files) -> Result<Catalog>,
    ) -> Result<Self> {
        settings::set_current_format(&vault.files)?;
        let mut transaction =
            Self { vault, catalog: Rc::new(catalog(&vault.files)?), setback: None, file_check, _lock: lock };
        match transaction.settle() {
            Err(Error::Cache(_)) => transaction.rebuild()?,
            outcome => outcome?,
        }
        Ok(transaction)
    }

    /// Builds the catalog again from the ledgers, which also carries out any forgetting.
    pub(crate) fn rebuild(&mut self) -> Result<()> {
        self.catalog = Rc::new(Catalog::empty()?);
        self.catalog = Rc::new(follow::rebuild(self.files())?);
        self.settle()
    }

    /// Takes in hand edits, and finishes any forgetting and any pages.
    fn settle(&self) -> Result<()> {
        (self.vault.projections.reconcile_files)(self)?;
        if !is_purged(self.files(), &self.catalog)? {
            crate::index::discard_other_versions(self.files())?;
            self.vault.projections.purges.iter().try_for_each(|purge| purge(self))?;
            self.files().write_state(PURGED, &Progress::of(&self.catalog)?.forgotten)?;
        }
        (self.vault.projections.tidy)(self.files())?;
        // Pages are a source for nothing, so failing at them holds up no write.
        if self.files().stamp(UNFINISHED_PAGES)?.is_some() {
            (self.vault.projections.finish_pages)(self).ok();
        }
        Ok(())
    }

    pub(crate) fn files(&self) -> &'a Files {
        &self.vault.files
    }

    /// All that `caller` may read, as it stands under the lock.
    pub(crate) fn snapshot<'c>(&self, caller: &'c Caller) -> Result<Snapshot<'c>> {
        Snapshot::new(caller, self.catalog.clone(), &Filter { everywhere: true, ..Filter::default() })
    }

    /// Every write depends on the private ledger, which says what the spaces are and what was forgotten.
    pub(crate) fn check_writable(&self, partition: &Partition) -> Result<()> {
        let progress = Progress::of(&self.catalog)?;
        let Some((ledger, damage)) =
            progress.damaged().find(|(ledger, _)| [partition, &Partition::Private].contains(&&ledger.partition))
        else {
            return Ok(());
        };
        Err(Error::Damaged(format!(
            "nothing was written, because {} {damage}.",
            self.files().path(&ledger.file()).display()
        )))
    }

    pub(crate) fn commit(&self, by: &Actor, batch: Batch) -> Result<()> {
        self.commit_in_order(by, vec![batch])
    }

    /// Commits all of the batches or none, each with a greater counter than the last.
    pub(crate) fn commit_in_order(&self, by: &Actor, batches: Vec<Batch>) -> Result<()> {
        self.check_committable(by, &batches)?;
        let lines = self.append(by, batches, &Progress::of(&self.catalog)?)?;
        if !lines.is_empty() && follow::take_own(self.files(), &self.catalog, lines).is_err() {
            self.catalog.replace_with(follow::catch_up_in_memory(self.files())?);
        }
        Ok(())
    }

    /// For a change after which earlier receipts read differently, such as forgetting. Returns its last receipt.
    pub(crate) fn commit_and_rebuild(&mut self, by: &Actor, batch: Batch) -> Result<Option<Id>> {
        let batches = vec![batch];
        self.check_committable(by, &batches)?;
        let progress = Progress::of(&self.catalog)?;
        // Windows removes no file that is open.
        self.catalog.replace_with(Catalog::empty()?);
        crate::index::discard(self.files())?;
        let receipt = self.append(by, batches, &progress)?.last().map(|line| line.id);
        if let Err(setback) = self.rebuild() {
            self.setback = Some(setback);
            self.catalog = Rc::new(follow::catch_up_in_memory(self.files())?);
        }
        Ok(receipt)
    }

    fn check_committable(&self, by: &Actor, batches: &[Batch]) -> Result<()> {
        batches.iter().flat_map(|batch| batch.partitions.keys()).try_for_each(|partition| match by {
            Actor::Outsider => Err(Error::refused("this access is for reading only. Ask the vault's owner for more.")),
            _ => self.check_writable(partition),
        })
    }

    /// The receipts of one batch share their counter and time, by which `undo` knows them for one decision.
    /// The private partition goes first, since a space must exist before its record does.
    fn append(&self, by: &Actor, batches: Vec<Batch>, progress: &Progress) -> Result<Vec<Line>> {
        let files = self.files();
        for (partition, (bodies, _)) in batches.iter().flat_map(|batch| &batch.partitions) {
            partition.store(files, bodies)?;
        }
        let (at, clock_set) = (self.vault.clock.instant(), self.vault.clock.fixed.is_some());
        let mut lines = Vec::<Line>::new();
        let appended = (progress.counter + 1..).zip(batches).try_for_each(|(counter, batch)| {
            for (partition, (_, acts)) in batch.partitions {
                let ledger = Ledger::own(files, partition)?;
                let earlier = lines.iter().rfind(|line| line.partition == ledger.partition);
                let head = earlier.map_or_else(|| progress.head(&ledger), |line| line.head);
                let receipt = Receipt {
                    previous: head.seal,
                    counter,
                    at,
                    clock_set,
                    by: by.clone(),
                    through: batch.through.clone(),
                    acts,
                };
                lines.push(ledger.append(files, head, receipt)?);
            }
            Ok(())
        });
        if appended.is_err() {
            lines.iter().rev().map(Line::ledger).for_each(|ledger| ledger.take_back(files, progress.head(&ledger)));
        }
        appended.map(|()| lines)
    }

    /// Brings the working copy and the word index up to the catalog.
    pub(crate) fn follow(&self) -> Result<()> {
        (self.vault.projections.reconcile_files)(self)?;
        indexer::catch_up(self.files(), &self.catalog)
    }

    /// The same after a commit, which a failure here does not undo: the next process tries again, and says so.
    pub(crate) fn finish(&self) {
        self.follow().ok();
    }

    /// Runs `write` while another thread brings the word index up to what was committed before. If that fails, the
    /// index stays behind until the next [`Transaction::follow`].
    pub(crate) fn while_indexing<T>(&self, write: impl FnOnce() -> T) -> T {
        let files = self.files();
        let index = || follow::saved(files).map(|saved| saved.freeze().and_then(|()| indexer::catch_up(files, &saved)));
        std::thread::scope(|threads| {
            std::thread::Builder::new().spawn_scoped(threads, index).ok();
            write()
        })
    }

    pub(super) fn into_catalog(self, with_index: bool) -> Result<Catalog> {
        if with_index {
            self.follow()?;
        }
        Rc::into_inner(self.catalog).ok_or_else(|| Error::Cache("it is still in use".to_owned()))
    }
}

pub(super) fn is_settled(files: &Files, catalog: &Catalog) -> Result<bool> {
    Ok(is_purged(files, catalog)? && files.stamp(UNFINISHED_PAGES)?.is_none())
}

pub(crate) fn is_purged(files: &Files, catalog: &Catalog) -> Result<bool> {
    Ok(files.read_state::<usize>(PURGED)? == Progress::of(catalog)?.forgotten)
}

fn wait_for_lock(files: &Files) -> Result<Lock> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(lock) = files.try_lock(LOCK)? {
            return Ok(lock);
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    Err(Error::Busy)
}
