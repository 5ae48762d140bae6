//! The [`Importer`], to which the readers deliver. It gathers turns into batches, and takes the lock only to seal one.
//!
//! A file's bookmark is saved only after its turns are sealed. A prompt counts as the person's only if no agent could
//! have written the file that it came from.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::pending::{Naming, PendingConversation, PendingMessage, PendingTurn};
use super::report::Imported;
use super::sealing::Sealer;
use super::workplaces::Workplaces;
use crate::domain::project::Project;
use crate::domain::segment::Header;
use crate::domain::turn::Utterance;
use crate::id::{Noun, fingerprint};
use crate::index::catalog::Catalog;
use crate::projects::former_worktree::repository_of;
use crate::store::receipt::Actor;
use crate::text::redact::redact;
use crate::tools::{
    Bookmark, Branches, Exclusions, ExportedSpace, Extra, Heading, OtherKeys, OwnFolders, ParsedMessage, Sink, Tool,
};
use crate::vault::note_files::FileCheck;
use crate::vault::transaction::Transaction;
use crate::{Caller, Error, Id, Origin, Problem, Result, Via};

/// Large enough that commits cost little, small enough to bound memory and the time that the lock is held.
const BATCH_BYTES: usize = 20 << 20;
/// How often an import with a deadline commits, so that little is lost if it is cut off.
const HURRIED_BATCH: Duration = Duration::from_millis(50);

const HEARSAY: &str = "An agent could have written what was imported, so its prompts count as the agent's. \
    To have them count as theirs, the person imports it in their own terminal.";

/// A heading's project, folder and remote.
type ProjectClues = (Option<String>, Option<PathBuf>, Option<String>);

pub(super) struct Importer<'a> {
    pub caller: &'a Caller,
    space: Option<Id>,
    saved_bookmarks: Option<Catalog>,
    progress: &'a mut dyn FnMut(&Imported),
    pub report: Imported,
    pub exclusions: Exclusions,
    /// A source may name the project just once, and that must keep out the turns after it too.
    excluded: HashSet<Id>,
    pub deadline: Option<Instant>,
    file: Rc<Path>,
    pub own_folders: OwnFolders,
    /// Whether the present file is believed about who spoke.
    is_trusted: bool,
    projects: HashMap<ProjectClues, Option<Project>>,
    former_places: HashMap<PathBuf, Option<Heading>>,
    pub workplaces: Workplaces,
    pub latest_prompt: Option<(Option<Timestamp>, String)>,
    pub extras: Vec<Extra>,
    /// Something came from an account export. Elsewhere a file that is no conversation is not worth naming.
    pub is_account_export: bool,
    /// Conversations in which a position had other text than before. The rest of them is left out.
    refused: HashSet<Id>,
    /// Files with turns that were not sealed. They get no bookmark.
    unfinished: HashSet<Rc<Path>>,

    // The batch.
    pending: Vec<PendingConversation>,
    /// Where each conversation is in `pending`.
    positions: HashMap<Id, usize>,
    bookmarks: HashMap<Rc<Path>, Bookmark>,
    bytes: usize,
    begun: Instant,
    /// An earlier batch is sealed, and not yet in the word index.
    is_index_behind: bool,
}

impl Sink for Importer<'_> {
    fn begin(&mut self, path: &Path) -> Result<Option<Bookmark>> {
        self.file = path.into();
        self.is_trusted = self.trusts(path);
        self.report.files += 1;
        (self.progress)(&self.report);
        Ok(self.saved_bookmarks.as_ref().map(|saved| bookmark_of(saved, path)).transpose()?.flatten())
    }

    fn message(&mut self, heading: &Heading, message: ParsedMessage) -> Result<()> {
        let is_own_run = |folder: &PathBuf| folder.to_string_lossy().contains(crate::tools::OWN_RUN_FOLDER);
        if heading.folder.as_ref().is_some_and(is_own_run) {
            return Ok(());
        }
        self.is_account_export |= heading.private && heading.exported.is_none();
        let ParsedMessage { mut turns, other_keys, is_void } = message;
        for turn in turns.iter_mut().filter(|turn| turn.said.origin == Origin::Person) {
            if self.is_hearsay(heading) {
                turn.said.origin = Origin::Agent;
                turn.said.via = None;
                if !self.is_sent(heading) && !self.report.notices.iter().any(|notice| notice == HEARSAY) {
                    self.report.notices.push(HEARSAY.to_owned());
                }
            }
        }
        turns.iter_mut().for_each(|turn| self.workplaces.complete(heading, self.caller.home(), &mut turn.said));
        let naming = &self.conversation(heading).naming;
        let turns: Vec<PendingTurn> = turns.into_iter().map(|turn| PendingTurn::new(naming, turn)).collect();
        // A program may give a question and its answer the same id.
        let other_keys = if naming.is_transcript { other_keys } else { OtherKeys::Listed(Vec::new()) };
        for PendingTurn { turn, .. } in &turns {
            if self.caller.is_person() || !heading.private {
                self.note_prompt(&turn.said);
            }
            self.bytes += turn.size() + 400;
        }
        let file = self.file.clone();
        self.conversation(heading).messages.push(PendingMessage { turns, other_keys, is_void, file });
        self.flush_if_due()
    }

    fn bookmark(&mut self, bookmark: Bookmark) -> Result<()> {
        // A bookmark for an untrusted file would keep the person's own import from reading it.
        if self.is_trusted {
            self.bookmarks.insert(self.file.clone(), bookmark);
        }
        self.flush_if_due()
    }

    fn problem(&mut self, problem: Problem) {
        self.report.problems.push(problem);
    }

    fn extra(&mut self, extra: Extra) {
        self.is_account_export |= !matches!(extra, Extra::LeftOut(_));
        self.extras.push(extra);
    }

    fn excludes_path(&mut self, path: &Path) -> bool {
        let is_excluded = self.exclusions.cover_path(path);
        self.report.excluded += usize::from(is_excluded);
        is_excluded
    }

    fn excludes(&mut self, heading: &Heading) -> bool {
        let conversation = conversation_id(heading);
        let projects = &mut self.projects;
        let mut covers =
            |heading: &Heading| self.exclusions.cover(heading, |place| project_of(place, self.caller, projects));
        let former = heading.folder.as_ref().filter(|_| self.exclusions.name_places()).and_then(|folder| {
            let find = || former_place(heading, self.caller).map(|(place, _)| place);
            self.former_places.entry(folder.clone()).or_insert_with(find).as_ref()
        });
        if covers(heading) || former.is_some_and(covers) {
            self.report.excluded += usize::from(self.excluded.insert(conversation));
        }
        let is_forgotten = || self.saved_bookmarks.as_ref().is_some_and(|saved| is_forgotten(saved, heading));
        self.excluded.contains(&conversation)
            || !self.positions.contains_key(&conversation) && !self.is_sent(heading) && is_forgotten()
    }

    fn title(&mut self, heading: &Heading) {
        self.conversation(heading).is_retitled = true;
    }

    fn branches(&mut self, heading: &Heading, branches: Branches) {
        self.conversation(heading).branches.push(branches);
    }

    fn is_hurried(&self) -> bool {
        self.deadline.is_some()
    }
}

impl<'a> Importer<'a> {
    pub(super) fn new(
        caller: &'a Caller,
        space: Option<Id>,
        saved: Option<Catalog>,
        progress: &'a mut dyn FnMut(&Imported),
    ) -> Result<Self> {
        Ok(Self {
            caller,
            exclusions: Exclusions::of(caller.files())?,
            excluded: HashSet::new(),
            space,
            saved_bookmarks: saved,
            progress,
            report: Imported::default(),
            deadline: None,
            file: Path::new("-").into(),
            own_folders: match (&caller.actor, &caller.vault.places) {
                (Actor::Agent(_), Some(places)) => OwnFolders::of(places),
                _ => OwnFolders::default(),
            },
            is_trusted: false,
            projects: HashMap::new(),
            former_places: HashMap::new(),
            workplaces: Workplaces::default(),
            latest_prompt: None,
            extras: Vec::new(),
            is_account_export: false,
            refused: HashSet::new(),
            unfinished: HashSet::new(),
            pending: Vec::new(),
            positions: HashMap::new(),
            bookmarks: HashMap::new(),
            bytes: 0,
            begun: Instant::now(),
            is_index_behind: false,
        })
    }

    /// Whether the vault had no catalog when this import began.
    pub(super) fn is_first(&self) -> bool {
        self.saved_bookmarks.is_none()
    }

    /// Whether it was sent to us, as opposed to found in a tool's own file.
    fn is_sent(&self, heading: &Heading) -> bool {
        Tool::is_any_program(&heading.tool) || *self.file == *Path::new("-")
    }

    /// An agent is believed only about the files that tools write themselves.
    pub(super) fn trusts(&self, path: &Path) -> bool {
        !matches!(self.caller.actor, Actor::Agent(_)) || self.caller.token.is_some() || self.own_folders.hold(path)
    }

    /// Whether an agent could have written it. Any program can write the neutral format, wherever it is found.
    fn is_hearsay(&self, heading: &Heading) -> bool {
        !self.is_trusted || self.is_sent(heading) && !self.caller.is_person() && self.caller.token.is_none()
    }

    /// What a token sends, and hearsay, go to conversations of their own, so that neither can add to the person's,
    /// correct them or test guesses at them.
    fn as_kept<'h>(&self, heading: &'h Heading) -> Cow<'h, Heading> {
        match &self.caller.token {
            Some(token) => Cow::Owned(Heading { tool: token.author(), folder: None, ..heading.clone() }),
            None if self.is_hearsay(heading) => {
                Cow::Owned(Heading { tool: format!("{} from {}", heading.tool, self.caller.actor), ..heading.clone() })
            }
            None => Cow::Borrowed(heading),
        }
    }

    /// Only the person's import makes open spaces or adds to closed ones by name. A token's turns go where it may write.
    fn allowed_space(&self, exported: Option<&ExportedSpace>) -> Option<ExportedSpace> {
        match exported? {
            space if self.caller.is_person() => Some(space.clone()),
            space if space.is_closed && self.caller.token.is_none() => {
                let name = format!("imported-{}", space.name).chars().take(50).collect();
                Some(ExportedSpace { name, is_closed: true })
            }
            _ => None,
        }
    }

    /// Keeps the latest prompt that is of a length to suggest a search from.
    fn note_prompt(&mut self, said: &Utterance) {
        let is_latest = self.latest_prompt.as_ref().is_none_or(|(at, _)| *at <= said.at);
        if is_latest && said.via == Some(Via::Prompt) && (25..2000).contains(&said.text.len()) {
            self.latest_prompt = Some((said.at, said.text.clone()));
        }
    }

    /// The conversation's part of the batch, with whatever more `heading` tells of it.
    fn conversation(&mut self, found: &Heading) -> &mut PendingConversation {
        let is_copy = self.is_hearsay(found) && !self.is_sent(found);
        let heading = &*self.as_kept(found);
        let naming = |heading: &Heading| Naming {
            tool: heading.tool.clone(),
            source: heading.source.clone(),
            is_transcript: !Tool::is_any_program(&found.tool),
        };
        let exported = self.allowed_space(heading.exported.as_ref());
        let conversation = conversation_id(heading);
        let position = *self.positions.entry(conversation).or_insert_with(|| {
            let tool = heading.tool.clone();
            let source = redact(&heading.source).into_owned();
            let folder = heading.folder.as_ref().map(|folder| redact(&folder.to_string_lossy()).into_owned());
            let header = Header { conversation, tool, source, title: None, project: None, folder, parent: None };
            self.pending.push(PendingConversation {
                header,
                naming: naming(heading),
                original: is_copy.then(|| naming(found)),
                private: heading.private,
                exported,
                is_retitled: false,
                messages: Vec::new(),
                branches: Vec::new(),
            });
            self.pending.len() - 1
        });
        let header = &mut self.pending[position].header;
        if let Some(title) = heading.title.as_ref().filter(|title| header.title.as_ref() != Some(*title)) {
            header.title = Some(redact(title).into_owned());
        }
        if let Some(parent) = heading.parent.as_ref().filter(|_| header.parent.is_none()) {
            header.parent = Some(Id::derived(Noun::Conversation, &[&heading.tool, parent]));
        }
        if header.project.is_none() {
            self.pending[position].header.project = project_of(heading, self.caller, &mut self.projects);
        }
        &mut self.pending[position]
    }

    fn flush_if_due(&mut self) -> Result<()> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || self.bytes >= BATCH_BYTES || self.deadline.is_some() && self.begun.elapsed() >= HURRIED_BATCH {
            self.seal_batch()?;
        }
        if is_late { Err(Error::Busy) } else { Ok(()) }
    }

    /// Seals the last batch, and unless there is a deadline, completes the word index.
    pub(super) fn flush(&mut self) -> Result<()> {
        if !self.pending.is_empty() || !self.bookmarks.is_empty() || self.is_index_behind {
            let transaction = self.seal_batch()?;
            if std::mem::take(&mut self.is_index_behind) {
                transaction.finish();
            }
        }
        Ok(())
    }

    /// Sealing keeps only one core busy, so the batch before is indexed on another.
    fn seal_batch(&mut self) -> Result<Transaction<'a>> {
        let transaction = Transaction::checking(&self.caller.vault, FileCheck::Folders)?;
        if self.is_index_behind {
            transaction.while_indexing(|| self.seal(&transaction))?;
        } else {
            self.seal(&transaction)?;
        }
        self.is_index_behind = self.deadline.is_none();
        self.positions.clear();
        self.bytes = 0;
        self.begun = Instant::now();
        (self.progress)(&self.report);
        Ok(transaction)
    }

    fn seal(&mut self, transaction: &Transaction<'_>) -> Result<()> {
        for pending in self.pending.iter().filter(|_| self.caller.token.is_some()) {
            let known = transaction.catalog.conversation(pending.header.conversation)?;
            known.map_or(Ok(()), |known| self.caller.check_may_continue(known.space))?;
        }
        let mut sealer =
            Sealer::new(transaction, self.space, &mut self.report, &mut self.refused, &mut self.unfinished)?;
        sealer.add_all(self.pending.drain(..))?;
        sealer.commit(&self.caller.actor)?;
        // A bookmark would hide a refusal from the next run, and may name a project that has been forgotten.
        let mut finished = self.bookmarks.drain().filter(|(file, _)| !self.unfinished.contains(file));
        let catalog = &transaction.catalog;
        let save = || finished.try_for_each(|(file, bookmark)| catalog.set_bookmark(file_key(&file), &bookmark));
        // The turns are sealed, and without its bookmark a file is merely read again.
        if let Err(error) = catalog.transaction(save) {
            tracing::debug!(error = <&str>::from(&error), "bookmarks were not saved");
        }
        Ok(())
    }
}

fn conversation_id(heading: &Heading) -> Id {
    Id::derived(Noun::Conversation, &[&heading.tool, &heading.source])
}

fn project_of(
    heading: &Heading,
    caller: &Caller,
    known: &mut HashMap<ProjectClues, Option<Project>>,
) -> Option<Project> {
    let clues = (heading.project.clone(), heading.folder.clone(), heading.remote.clone());
    let recognise = || {
        let former = former_place(heading, caller).filter(|(_, is_sure)| *is_sure && heading.remote.is_none());
        former.as_ref().map_or(heading, |(place, _)| place).recognise_project(caller.home())
    };
    known.entry(clues).or_insert_with(recognise).clone()
}

/// Where a conversation in a worktree that is gone may be said to have taken place, and whether that is sure.
fn former_place(heading: &Heading, caller: &Caller) -> Option<(Heading, bool)> {
    let former = repository_of(heading.folder.as_ref()?, heading.branch.as_deref(), caller.folder.as_deref())?;
    Some((Heading { folder: Some(former.repository), ..heading.clone() }, former.is_sure))
}

/// A shortcut that avoids reading a forgotten conversation. Sealing checks again under the lock, so errors are ignored.
pub(super) fn is_forgotten(catalog: &Catalog, heading: &Heading) -> bool {
    catalog.is_forgotten(conversation_id(heading)).unwrap_or(false)
}

pub(super) fn bookmark_of(catalog: &Catalog, path: &Path) -> Result<Option<Bookmark>> {
    catalog.bookmark(file_key(path))
}

fn file_key(path: &Path) -> u64 {
    fingerprint(&[&std::path::absolute(path).unwrap_or_default().to_string_lossy()])
}
