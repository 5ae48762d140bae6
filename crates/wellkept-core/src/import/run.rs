//! The entry points of an import, for the person, agents and tokens. They choose which sources are read.
//!
//! A file is skipped only on the word of a catalog that is up to date with the ledgers.

use std::io::Read;
use std::path::PathBuf;
use std::time::Instant;

use super::importer::Importer;
use super::report::Imported;
use crate::git::PATIENT;
use crate::index::catalog::Catalog;
use crate::index::follow;
use crate::projects::{joining, listing};
use crate::spaces;
use crate::text::counted;
use crate::text::english::is_stop_word;
use crate::text::terms::Analyser;
use crate::tools::OwnFolders;
use crate::tools::memories::{is_memory, memory_folders};
use crate::vault::note_files::FileCheck;
use crate::vault::transaction::Transaction;
use crate::{Caller, Error, Filter, Mistake, Places, Result, tools};

/// What an import reads.
pub enum ImportFrom<'a> {
    /// Every tool's history.
    Discovered(&'a Places),
    /// Every tool's memory files, as proposals.
    DiscoveredMemories(&'a Places),
    /// Markdown files or folders of them, as proposals.
    Memories(&'a [PathBuf]),
    /// Files, folders or zips. A `MEMORY.md` or its folder is taken as memories.
    Paths(&'a [PathBuf]),
    Stream(&'a mut dyn Read),
}

impl Caller {
    /// Seals every turn that is not sealed yet. New conversations go to `space`, or else where they are routed.
    pub fn import(
        &self,
        from: ImportFrom<'_>,
        space: Option<&str>,
        progress: &mut dyn FnMut(&Imported),
    ) -> Result<Imported> {
        self.check_is_local()?;
        let snapshot = self.snapshot(&Filter::default())?;
        let chosen =
            space.map(|name| spaces::space_for_conversations(&snapshot, name).map(|space| space.id)).transpose()?;
        let catalog = snapshot.unchecked().catalog();
        let folder = catalog.folder.clone();
        // A read does not wait for the lock, so its catalog may be from before an older vault was put back.
        let is_stale = folder.is_some() && !follow::is_current(self.files(), catalog)?;
        drop(snapshot);
        let bookmarks = if is_stale { self.current_bookmarks()? } else { self.bookmarks_in(folder)? };
        let mut importer = Importer::new(self, chosen, bookmarks, progress)?;
        let memories = importer.read(from)?;
        importer.flush()?;
        importer.join_projects();
        if importer.is_account_export {
            self.take_extras(std::mem::take(&mut importer.extras), space, &mut importer.report)?;
        }
        self.propose_memories(&memories, space, &mut importer.report)?;
        importer.report.suggestion = importer.latest_prompt.as_ref().and_then(|(_, prompt)| suggested_search(prompt));
        let documents = self.revise_documents()?;
        importer.report.revised += documents.revised;
        importer.report.documents += documents.new;
        importer.report.problems.extend(documents.problems);
        Ok(importer.report)
    }

    /// Seals turns that are sent as they happen, in the neutral format. Sending one again adds nothing.
    pub fn receive(&self, turns: &mut dyn Read, space: Option<&str>) -> Result<Imported> {
        self.check_may(crate::Verb::Capture)?;
        let snapshot = self.snapshot(&Filter::default())?;
        let granted = self.token.as_ref().and_then(|token| token.spaces.first()).map(ToString::to_string);
        let chosen =
            space.or(granted.as_deref()).map(|name| spaces::space_for_conversations(&snapshot, name)).transpose()?;
        drop(snapshot);
        let mut progress = |_: &Imported| ();
        let mut importer = Importer::new(self, chosen.map(|space| space.id), None, &mut progress)?;
        importer.read(ImportFrom::Stream(turns))?;
        importer.flush()?;
        Ok(importer.report)
    }

    /// Imports without touching the word index. At `deadline` it stops with [`Error::Busy`], keeping its progress.
    pub(super) fn import_until(&self, paths: &[PathBuf], deadline: Instant) -> Result<Imported> {
        self.import_unwatched(|importer| {
            importer.deadline = Some(deadline);
            for path in paths {
                importer.report.failed |= !tools::read_path(path, self.clock().zone(), importer)?;
            }
            Ok(())
        })
    }

    /// Imports all that is new in one tool's history, its databases and compressed files included.
    pub(crate) fn import_history(&self, tool: &str, places: &Places) -> Result<Imported> {
        self.import_unwatched(|importer| {
            importer.read_histories(places, |owner| owner == tool)?;
            importer.flush()?;
            importer.join_projects();
            Ok(())
        })
    }

    fn import_unwatched(&self, read: impl FnOnce(&mut Importer<'_>) -> Result<()>) -> Result<Imported> {
        let mut progress = |_: &Imported| ();
        let mut importer = Importer::new(self, None, self.current_bookmarks()?, &mut progress)?;
        read(&mut importer)?;
        importer.flush()?;
        Ok(importer.report)
    }

    fn current_bookmarks(&self) -> Result<Option<Catalog>> {
        let folder = Transaction::checking(&self.vault, FileCheck::Folders)?.catalog.folder.clone();
        self.bookmarks_in(folder)
    }

    /// A connection of the import's own, which holds no lock and sees bookmarks as they are saved.
    fn bookmarks_in(&self, cache_folder: Option<String>) -> Result<Option<Catalog>> {
        cache_folder.map(|folder| Catalog::open(self.files(), folder)).transpose()
    }
}

impl Importer<'_> {
    /// Reads the conversations, and returns the paths of the memory files.
    fn read(&mut self, from: ImportFrom<'_>) -> Result<Vec<PathBuf>> {
        let zone = self.caller.clock().zone();
        match from {
            ImportFrom::Discovered(places) => {
                self.read_histories(places, |_| true)?;
                for export in self.caller.waiting_exports(places)? {
                    let path = export.to_string_lossy();
                    let quoted = shlex::try_quote(&path).unwrap_or_default();
                    self.report
                        .notices
                        .push(format!("An export of chats lies in Downloads. To take it in: kept import {quoted}"));
                }
            }
            ImportFrom::DiscoveredMemories(places) => {
                return Ok(memory_folders(places).map(|(_, folder)| folder).collect());
            }
            ImportFrom::Memories(paths) => return Ok(paths.to_vec()),
            ImportFrom::Stream(input) => self.report.failed |= !tools::read_stream(input, zone, self)?,
            ImportFrom::Paths(paths) => {
                let (memories, histories): (Vec<_>, _) = paths.iter().cloned().partition(|path| is_memory(path));
                let is_vault = |path: &&PathBuf| path.join("kept.toml").is_file() && path.join("spaces").is_dir();
                if let Some(vault) = histories.iter().find(is_vault) {
                    return Err(Error::Invalid(Mistake::VaultIsNoHistory(vault.clone())));
                }
                for path in histories {
                    self.report.failed |= !tools::read_path(&path, zone, self)?;
                }
                return Ok(memories);
            }
        }
        Ok(Vec::new())
    }

    /// The turns are sealed by now, so a failure here does not fail the import. The next one tries again.
    fn join_projects(&mut self) {
        if let Err(error) = self.try_joining() {
            tracing::warn!(error = error.variant(), "projects could not be joined");
        }
    }

    fn try_joining(&mut self) -> Result<()> {
        let caller = self.caller;
        let folders = || caller.folder.iter().cloned().chain(self.workplaces.checkouts());
        if !joining::recognise(caller, folders(), PATIENT)? && self.report.conversations + self.report.corrected == 0 {
            return Ok(());
        }
        let joined = joining::adopt_strays(caller, folders())?;
        let likely =
            if caller.is_person() { caller.read(&Filter::default(), listing::likely_current)?.len() } else { 0 };
        if joined > 0 && caller.is_person() {
            let folders = counted(joined, "former folder");
            self.report
                .notices
                .push(format!("Joined {folders} to the repository that has the same work: kept project list"));
        }
        if likely > 0 {
            let projects = counted(likely, "other project");
            self.report.notices.push(format!("{projects} may be this one. To see and merge them: kept project list"));
        }
        Ok(())
    }

    /// An agent's import leaves out a history that it could have written, which the person's will find.
    fn read_histories(&mut self, places: &Places, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        self.own_folders = OwnFolders::of(places);
        for (tool, path) in tools::histories(places).filter(|(tool, _)| is_wanted(tool)) {
            if self.exclusions.cover_tool(tool) {
                self.report.excluded += 1;
            } else if self.trusts(&path) {
                tools::read_history(&path, self.caller.clock().zone(), self)?;
            }
        }
        if self.is_first()
            && let Some((tool, _)) = memory_folders(places).next()
        {
            let next_step = "To review them as proposals: kept import --memories";
            self.report.notices.push(format!("{} has memory files too. {next_step}", tool.title));
        }
        Ok(())
    }
}

/// The two longest plain words, in their order.
fn suggested_search(text: &str) -> Option<String> {
    let mut words = Vec::new();
    Analyser::default().terms(text, |term, _, range| {
        let word = text[range].to_lowercase();
        if !is_stop_word(term) && word.chars().all(char::is_alphabetic) && !words.contains(&word) {
            words.push(word);
        }
    });
    let mut longest = words.clone();
    longest.sort_by_key(|word| std::cmp::Reverse(word.len()));
    longest.truncate(2);
    words.retain(|word| longest.contains(word));
    Some(words.join(" ")).filter(|words| !words.is_empty())
}
