//! Importing: gathers what the readers hear into batches, and seals each while letting other writers in between.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::sealing::{Arrived, Sealer, Waiting, prepare};
use crate::cache::catalog::Catalog;
use crate::evidence::project::Project;
use crate::evidence::redact::redact;
use crate::evidence::segment::Header;
use crate::id::{Noun, fingerprint};
use crate::recall::english::is_stop_word;
use crate::recall::terms::Analyser;
use crate::sources::memories::is_memory;
use crate::sources::{self, Bookmark, Exclusions, Heading, Heard, Key, Sink};
use crate::vault::change::Change;
use crate::{Caller, Error, Filter, Id, Origin, Places, Problem, Result};

/// Large enough that commits cost little, small enough to bound memory and the time that the lock is held.
const BATCH_BYTES: usize = 16 << 20;
/// How often an import with a deadline commits, so that little is lost if it is cut off.
const HURRIED_BATCH: Duration = Duration::from_millis(50);

pub enum ImportFrom<'a> {
    /// Every tool's history.
    Discovered(&'a Places),
    /// Claude Code's auto-memory, as proposals.
    DiscoveredMemories(&'a Places),
    /// Markdown files or folders of them, as proposals.
    Memories(&'a [PathBuf]),
    /// Files, folders or zips. A `MEMORY.md` or its folder is taken as memories.
    Paths(&'a [PathBuf]),
    Stream(&'a mut dyn Read),
}

/// What an import has added so far.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    pub conversations: usize,
    pub turns: usize,
    pub problems: Vec<Problem>,
    pub tools: BTreeMap<String, ToolCount>,
    pub files: usize,
    /// Notes proposed from memory files.
    pub proposals: usize,
    /// Conversations, files and folders that the settings kept out.
    pub excluded: usize,
    /// Documents whose file had changed, and that have a new revision.
    pub revised: usize,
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

impl Caller {
    /// Seals every turn that is not sealed yet. New conversations go to `space`, or else where they are routed.
    pub fn import(
        &self,
        from: ImportFrom<'_>,
        space: Option<&str>,
        progress: &mut dyn FnMut(&Imported),
    ) -> Result<Imported> {
        let view = self.view(&Filter::default())?;
        let chosen = space.map(|name| view.space_for_conversations(name).map(|space| space.id)).transpose()?;
        let bookmarks = view.catalog.folder.clone().map(|folder| Catalog::open(self.files(), folder)).transpose()?;
        drop(view);
        let mut import = Import::new(self, chosen, bookmarks, progress)?;
        let memories = import.read(from)?;
        import.flush()?;
        self.propose_memories(&memories, space, &mut import.report)?;
        import.report.suggestion = import.latest_prompt.as_ref().and_then(|(_, prompt)| telling_words(prompt));
        let documents = self.revise_documents()?;
        import.report.revised = documents.revised;
        import.report.problems.extend(documents.problems);
        Ok(import.report)
    }

    /// Imports without touching the word index. At `deadline` it stops with [`Error::Busy`], keeping its progress.
    pub(super) fn import_until(&self, paths: &[PathBuf], deadline: Instant) -> Result<Imported> {
        let folder = Change::begin(&self.vault)?.catalog.folder.clone();
        let (bookmarks, mut progress) = (folder.map(|folder| Catalog::open(self.files(), folder)), |_: &Imported| ());
        let mut import = Import::new(self, None, bookmarks.transpose()?, &mut progress)?;
        import.deadline = Some(deadline);
        for path in paths {
            import.report.failed |= !sources::read_path(path, self.clock().zone(), &mut import)?;
        }
        import.flush()?;
        Ok(import.report)
    }
}

/// A heading's project, folder and remote.
type ProjectClues = (Option<String>, Option<PathBuf>, Option<String>);

struct Import<'a> {
    caller: &'a Caller,
    space: Option<Id>,
    saved_bookmarks: Option<Catalog>,
    progress: &'a mut dyn FnMut(&Imported),
    report: Imported,
    exclusions: Exclusions,
    /// A source may name the project just once, and that must keep out the turns after it too.
    excluded: HashSet<Id>,
    deadline: Option<Instant>,
    file: Rc<Path>,
    projects: HashMap<ProjectClues, Option<Project>>,
    latest_prompt: Option<(Option<jiff::Timestamp>, String)>,
    /// Conversations and files with turns that were turned away.
    refused: HashSet<Id>,
    unfinished: HashSet<Rc<Path>>,

    // The batch.
    waiting: Vec<Waiting>,
    places: HashMap<Id, usize>,
    bookmarks: HashMap<Rc<Path>, Bookmark>,
    bytes: usize,
    begun: Instant,
}

impl Sink for Import<'_> {
    fn begin(&mut self, path: &Path) -> Result<Option<Bookmark>> {
        self.file = path.into();
        self.report.files += 1;
        (self.progress)(&self.report);
        Ok(self.saved_bookmarks.as_ref().map(|saved| bookmark_of(saved, path)).transpose()?.flatten())
    }

    fn turn(&mut self, heading: &Heading, Heard { key, line, mut said }: Heard) -> Result<()> {
        // Any program can write the neutral format or a pipe, so an agent's word that the person spoke is not taken.
        let is_hearsay = !self.caller.is_person() && (heading.tool == "neutral" || *self.file == *Path::new("-"));
        if is_hearsay && said.origin == Origin::Person {
            (said.origin, said.via) = (Origin::Agent, None);
        }
        let identity: &[&str] = match &key {
            Key::Global(key) => &[&heading.tool, key],
            Key::Local(key) => &[&heading.tool, &heading.source, "id", key],
            Key::Position(position) => &[&heading.tool, &heading.source, "position", &position.to_string()],
        };
        let turn = prepare(Id::derived(Noun::Turn, identity), said);
        let is_latest = self.latest_prompt.as_ref().is_none_or(|(at, _)| *at <= turn.said.at);
        let may_show = self.caller.is_person() || !heading.private;
        if is_latest
            && may_show
            && turn.said.via == Some(crate::Via::Prompt)
            && (25..2000).contains(&turn.said.text.len())
        {
            self.latest_prompt = Some((turn.said.at, turn.said.text.clone()));
        }
        self.bytes += turn.said.text.len() + 400;
        let arrived = Arrived { turn, by_position: matches!(key, Key::Position(_)), file: self.file.clone(), line };
        self.conversation(heading).turns.push(arrived);
        self.flush_if_due()
    }

    fn bookmark(&mut self, bookmark: Bookmark) -> Result<()> {
        self.bookmarks.insert(self.file.clone(), bookmark);
        self.flush_if_due()
    }

    fn problem(&mut self, problem: Problem) {
        self.report.problems.push(problem);
    }

    fn excludes_path(&mut self, path: &Path) -> bool {
        let is_excluded = self.exclusions.cover_path(path);
        self.report.excluded += usize::from(is_excluded);
        is_excluded
    }

    fn excludes(&mut self, heading: &Heading) -> bool {
        if self.exclusions.is_empty() {
            return false;
        }
        let (conversation, project) = (conversation_id(heading), self.project(heading));
        if self.exclusions.cover_tool(&heading.tool)
            || self.exclusions.cover_work(heading.folder.as_deref(), project.as_ref())
        {
            self.report.excluded += usize::from(self.excluded.insert(conversation));
        }
        self.excluded.contains(&conversation)
    }
}

impl<'a> Import<'a> {
    fn new(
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
            projects: HashMap::new(),
            latest_prompt: None,
            refused: HashSet::new(),
            unfinished: HashSet::new(),
            waiting: Vec::new(),
            places: HashMap::new(),
            bookmarks: HashMap::new(),
            bytes: 0,
            begun: Instant::now(),
        })
    }

    /// Reads the conversations, and returns the paths of the memory files.
    fn read(&mut self, from: ImportFrom<'_>) -> Result<Vec<PathBuf>> {
        let zone = self.caller.clock().zone();
        match from {
            ImportFrom::Discovered(places) => self.read_histories(places)?,
            ImportFrom::DiscoveredMemories(places) => return Ok(places.memories()),
            ImportFrom::Memories(paths) => return Ok(paths.to_vec()),
            ImportFrom::Stream(input) => self.report.failed |= !sources::read_stream(input, zone, self)?,
            ImportFrom::Paths(paths) => {
                let (memories, histories): (Vec<_>, _) = paths.iter().cloned().partition(|path| is_memory(path));
                for path in histories {
                    self.report.failed |= !sources::read_path(&path, zone, self)?;
                }
                return Ok(memories);
            }
        }
        Ok(Vec::new())
    }

    fn read_histories(&mut self, places: &Places) -> Result<()> {
        for (tool, path) in places.histories() {
            if self.exclusions.cover_tool(tool) {
                self.report.excluded += 1;
            } else {
                sources::read_history(&path, self.caller.clock().zone(), self)?;
            }
        }
        if self.saved_bookmarks.is_none() && !places.memories().is_empty() {
            let notice = "Claude Code has memory files too. To review them as proposals: kept import --memories";
            self.report.notices.push(notice.to_owned());
        }
        Ok(())
    }

    fn project(&mut self, heading: &Heading) -> Option<Project> {
        let clues = (heading.project.clone(), heading.folder.clone(), heading.remote.clone());
        self.projects.entry(clues).or_insert_with(|| heading.recognise_project()).clone()
    }

    /// The conversation's part of the batch, with whatever more `heading` tells of it.
    fn conversation(&mut self, heading: &Heading) -> &mut Waiting {
        let conversation = conversation_id(heading);
        let place = *self.places.entry(conversation).or_insert_with(|| {
            let (tool, source) = (heading.tool.clone(), redact(&heading.source).into_owned());
            let header = Header { conversation, tool, source, title: None, project: None };
            self.waiting.push(Waiting { header, private: heading.private, turns: Vec::new() });
            self.waiting.len() - 1
        });
        let header = &mut self.waiting[place].header;
        if let Some(title) = heading.title.as_ref().filter(|title| header.title.as_ref() != Some(*title)) {
            header.title = Some(redact(title).into_owned());
        }
        if header.project.is_none() {
            self.waiting[place].header.project = self.project(heading);
        }
        &mut self.waiting[place]
    }

    fn flush_if_due(&mut self) -> Result<()> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || self.bytes >= BATCH_BYTES || self.deadline.is_some() && self.begun.elapsed() >= HURRIED_BATCH {
            self.flush()?;
        }
        if is_late { Err(Error::Busy) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.waiting.is_empty() && self.bookmarks.is_empty() {
            return Ok(());
        }
        let change = Change::begin(&self.caller.vault)?;
        let mut sealer = Sealer::new(&change, self.space, &mut self.report, &mut self.refused, &mut self.unfinished)?;
        self.waiting.drain(..).try_for_each(|waiting| sealer.add(waiting))?;
        sealer.commit(&self.caller.actor)?;
        // A bookmark would hide a refusal from the next run, and may name a project that has been forgotten.
        let mut finished = self.bookmarks.drain().filter(|(file, _)| !self.unfinished.contains(file));
        let catalog = &change.catalog;
        catalog.transaction(|| {
            finished.try_for_each(|(file, bookmark)| catalog.set_bookmark(file_key(&file), &bookmark))
        })?;
        if self.deadline.is_none() {
            change.finish();
        }
        self.places.clear();
        (self.bytes, self.begun) = (0, Instant::now());
        (self.progress)(&self.report);
        Ok(())
    }
}

fn conversation_id(heading: &Heading) -> Id {
    Id::derived(Noun::Conversation, &[&heading.tool, &heading.source])
}

pub(super) fn bookmark_of(catalog: &Catalog, path: &Path) -> Result<Option<Bookmark>> {
    catalog.bookmark(file_key(path))
}

fn file_key(path: &Path) -> u64 {
    fingerprint(&[&std::path::absolute(path).unwrap_or_default().to_string_lossy()])
}

/// The two longest plain words, in their order.
fn telling_words(text: &str) -> Option<String> {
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
