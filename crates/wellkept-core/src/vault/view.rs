//! One caller's view of the vault at one moment. Every read goes through it, and it re-hashes what it hands out.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::access::{Access, matching};
use super::change::{self, Change};
use super::item::Concern;
use super::{Caller, Filter, working_copy};
use crate::cache::catalog::{Catalog, Conversation, Placed};
use crate::cache::follow::{self, Progress};
use crate::cache::{self, indexer};
use crate::evidence::project::Project;
use crate::evidence::revision::Revision;
use crate::evidence::segment::{Segment, Turn};
use crate::id::Noun;
use crate::knowledge::entry::Entry;
use crate::knowledge::graph::{Edge, Graph};
use crate::knowledge::markdown;
use crate::knowledge::note::Note;
use crate::store::body::{Seal, Shelf};
use crate::store::files::Files;
use crate::store::settings;
use crate::text::counted;
use crate::{Citation, Error, Id, Result, Standing};

/// How many parsed segments a view keeps at hand.
const SEGMENTS_KEPT: usize = 256;

pub(crate) struct View<'a> {
    pub caller: &'a Caller,
    pub catalog: Rc<Catalog>,
    pub access: Access,
    pub filter: Filter,
    /// The clock, or the earlier time at which the vault is being looked at.
    pub now: Timestamp,
    pub projects: BTreeMap<Id, Project>,
    graph: OnceCell<Arc<Graph>>,
    /// The graph as it is now, when `graph` is of the past.
    present: OnceCell<Option<Arc<Graph>>>,
    segments: RefCell<HashMap<Seal, Rc<Segment>>>,
    soundness: RefCell<HashMap<(Shelf, Seal), bool>>,
    notices: RefCell<Vec<String>>,
    pub(super) concerns: RefCell<FxHashMap<Id, Vec<Concern>>>,
    pub(super) paths: OnceCell<super::glance::Paths>,
}

/// A turn with where it stands.
pub(crate) struct Located {
    pub conversation: Conversation,
    pub placed: Placed,
    pub segment: Rc<Segment>,
    pub line: usize,
}

impl Located {
    pub(crate) fn turn(&self) -> &Turn {
        &self.segment.turns[self.line]
    }
}

impl Caller {
    /// Never waits for a writer: if the caches are behind and the lock is taken, it answers with a notice.
    pub(crate) fn view(&self, filter: &Filter) -> Result<View<'_>> {
        self.view_of(self.readable_catalog(true)?, filter)
    }

    /// A view for a hook, which has no time to bring the word index up to date and must not search.
    pub(crate) fn glance(&self, filter: &Filter) -> Result<View<'_>> {
        self.view_of(self.readable_catalog(false)?, filter)
    }

    fn view_of(&self, (catalog, notice): (Catalog, Option<String>), filter: &Filter) -> Result<View<'_>> {
        catalog.freeze()?;
        let view = View::new(self, Rc::new(catalog), filter)?;
        notice.into_iter().for_each(|notice| view.notice(notice));
        view.notice_damage()?;
        if let Some(name) = filter.project.as_ref().filter(|_| self.is_person())
            && !matching(name, self, &view.projects).any(|project| view.projects.contains_key(&project.id()))
        {
            view.notice(format!("Nothing is kept of a project {name:?}. `kept list conversations` shows their names."));
        }
        Ok(view)
    }

    /// Reads with `read`. Should the cache turn out to be damaged, it is rebuilt and the read is made again.
    pub(crate) fn read<T>(&self, filter: &Filter, read: impl Fn(&View<'_>) -> Result<T>) -> Result<T> {
        self.check_may(crate::Verb::Read)?;
        // tantivy answers some damaged files with a panic.
        match catch_unwind(AssertUnwindSafe(|| read(&self.view(filter)?))) {
            Ok(Err(Error::Cache(_))) | Err(_) => {
                Change::rebuilding(&self.vault)?.finish();
                read(&self.view(filter)?)
            }
            Ok(outcome) => outcome,
        }
    }

    fn readable_catalog(&self, with_index: bool) -> Result<(Catalog, Option<String>)> {
        let files = self.files();
        if !settings::exists(files)? {
            return Ok((Catalog::empty()?, None));
        }
        let cached = cache::current(files)?.and_then(|folder| Catalog::open(files, folder).ok());
        let Some(catalog) = cached.filter(|catalog| Progress::of(catalog).is_ok_and(|progress| progress.built)) else {
            // With nothing to answer from, there is no choice but to wait for whoever is building it.
            return Ok((Change::begin(&self.vault)?.into_catalog(with_index)?, None));
        };
        if follow::is_current(files, &catalog)?
            && (!with_index || indexer::is_current(files, &catalog))
            && self.vault.is_working_copy_current(&catalog)?
            && change::is_purged(files, &catalog)?
        {
            return Ok((catalog, None));
        }
        Ok(
            match Change::if_free(&self.vault)
                .and_then(|change| change.map(|change| change.into_catalog(with_index)).transpose())
            {
                Ok(Some(caught_up)) => (caught_up, None),
                Ok(None) => {
                    (catalog, Some("Another process is writing, so the very latest may be missing.".to_owned()))
                }
                Err(error) if self.is_person() => (catalog, Some(format!("The very latest may be missing: {error}"))),
                Err(_) => (catalog, Some("The very latest may be missing; `kept status` says why.".to_owned())),
            },
        )
    }
}

impl<'a> View<'a> {
    pub(crate) fn new(caller: &'a Caller, catalog: Rc<Catalog>, filter: &Filter) -> Result<Self> {
        let projects = catalog.projects()?;
        let mut view = Self {
            access: Access::new(caller, filter, catalog.spaces()?, &projects, &Progress::of(&catalog)?)?,
            filter: filter.clone(),
            now: filter.known_at.unwrap_or(Timestamp::MAX).min(caller.clock().instant()),
            caller,
            catalog,
            projects,
            graph: OnceCell::new(),
            present: OnceCell::new(),
            segments: RefCell::default(),
            soundness: RefCell::default(),
            notices: RefCell::default(),
            concerns: RefCell::default(),
            paths: OnceCell::new(),
        };
        if let Some(grant) = caller.grant {
            // As it stands now, whatever time the request asks about.
            let graph = caller.vault.graph(&view.catalog, None)?;
            view.access.honour(grant, &graph, &view.catalog, view.now)?;
        }
        Ok(view)
    }

    /// What the holder of a delegation would see.
    pub(crate) fn within_grant(&self, delegation: &Entry) -> Result<Self> {
        let mut view = Self::new(self.caller, self.catalog.clone(), &Filter { everywhere: true, ..Filter::default() })?;
        view.access.confine(delegation, self.graph()?, &self.catalog)?;
        Ok(view)
    }

    pub(crate) fn files(&self) -> &Files {
        self.caller.files()
    }

    pub(crate) fn notice(&self, notice: impl Into<String>) {
        let (notice, mut notices) = (notice.into(), self.notices.borrow_mut());
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub(crate) fn notices(&self) -> Vec<String> {
        self.notices.borrow().clone()
    }

    fn notice_damage(&self) -> Result<()> {
        let progress = Progress::of(&self.catalog)?;
        if !self.caller.is_person() {
            if progress.damaged().any(|(ledger, _)| ledger.shelf == Shelf::Private) {
                self.notice("The vault is closed until its owner has run `kept verify`.");
            }
            return Ok(());
        }
        for (ledger, damage) in progress.damaged() {
            self.notice(format!("The ledger {} {damage}. Run `kept verify`.", ledger.file()));
        }
        let unreadable = self.catalog.unreadable()?.len();
        if unreadable > 0 {
            self.notice(format!(
                "Left out: {} that cannot be read. Run `kept verify`.",
                counted(unreadable, "sealed file")
            ));
        }
        working_copy::news(&self.catalog)?.into_iter().for_each(|news| self.notice(news));
        for problem in working_copy::problems(&self.catalog)? {
            self.notice(format!("{}: {}", problem.path, problem.message));
        }
        Ok(())
    }

    /// Turns damage into a notice, for reads that can do without the damaged part.
    pub(crate) fn unless_damaged<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        let Err(Error::Damaged(_)) = outcome else { return outcome.map(Some) };
        self.notice("Something that no longer matches its seal was left out. Run `kept verify`.");
        Ok(None)
    }

    /// The one project that `wanted` names.
    pub(crate) fn project_named(&self, wanted: &str) -> Result<Project> {
        let mut projects: Vec<Project> = matching(wanted, self.caller, &self.projects).collect();
        // A bare name already stands for every repository of that name.
        let is_current = |project: &Project| self.access.current.as_ref() == Some(project);
        match projects.iter().position(is_current).or((projects.len() == 1).then_some(0)) {
            Some(index) => Ok(projects.swap_remove(index)),
            None => Ok(Project::named(wanted)),
        }
    }

    /// Understands an id, a unique prefix of one, a citation, or a document's path; after a document, `#anchor`.
    ///
    /// What the caller may not read is not there.
    pub(crate) fn resolve(&self, reference: &str) -> Result<Citation> {
        let named = |name: &str| self.resolve_id(name).or_else(|error| self.document_from(name)?.ok_or(error));
        named(reference).or_else(|error| match reference.rsplit_once('#') {
            Some((document, anchor)) => self.anchored(named(document)?, anchor),
            None => Err(error),
        })
    }

    fn resolve_id(&self, reference: &str) -> Result<Citation> {
        Citation::parse(reference, |ids| match self.readable_within(ids)?[..] {
            [id] => Ok(id),
            [] => Err(not_found(reference)),
            [first, second, ..] => {
                Err(Error::Invalid(format!("{reference:?} could be {first}, {second} or more. Give more of the id.")))
            }
        })
    }

    fn readable_within(&self, ids: RangeInclusive<Id>) -> Result<Vec<Id>> {
        let mut readable = Vec::new();
        let candidates = match ids.start().noun() {
            Noun::Page => {
                let pages: BTreeSet<Id> = self.page_items()?.iter().map(|page| page.id).collect();
                return Ok(pages.range(ids).copied().collect());
            }
            Noun::Note => self.graph()?.within(ids).map(Entry::id).collect(),
            Noun::Space => self.access.spaces.iter().map(|space| space.id).filter(|id| ids.contains(id)).collect(),
            _ => self.catalog.evidence_within(&ids)?,
        };
        for id in candidates {
            if readable.len() < 2 && self.may_read(id)? {
                readable.push(id);
            }
        }
        Ok(readable)
    }

    pub(crate) fn may_read(&self, id: Id) -> Result<bool> {
        Ok(match id.noun() {
            Noun::Turn => self.place(id.into())?.is_some(),
            Noun::Conversation => self.conversation(id)?.is_some(),
            Noun::Note => self.entry(id)?.is_some(),
            Noun::Document => !self.revisions(id)?.is_empty(),
            Noun::Space => self.access.space(id).is_some(),
            // A page is a source for nothing, so it cannot be cited or linked.
            Noun::Project | Noun::Receipt | Noun::Page => false,
        })
    }

    pub(crate) fn knew(&self, recorded: Timestamp) -> bool {
        self.filter.known_at.is_none_or(|time| recorded <= time)
    }

    /// Whether evidence from this time is within the times asked for.
    pub(crate) fn selects_time(&self, at: Timestamp) -> bool {
        self.within_period(at) && self.filter.as_of.is_none_or(|time| at <= time)
    }

    fn within_period(&self, at: Timestamp) -> bool {
        self.filter.since.is_none_or(|since| since <= at) && self.filter.until.is_none_or(|until| at <= until)
    }

    /// Every note, readable or not: use [`View::entry`], [`View::entries`] and [`View::edges`] for the caller's sake.
    pub(crate) fn graph(&self) -> Result<&Graph> {
        if let Some(graph) = self.graph.get() {
            return Ok(graph);
        }
        let graph = self.caller.vault.graph(&self.catalog, self.filter.known_at)?;
        Ok(self.graph.get_or_init(|| graph))
    }

    pub(crate) fn entry(&self, id: Id) -> Result<Option<&Entry>> {
        Ok(self.graph()?.entry(id).filter(|entry| self.reads(entry)))
    }

    /// A motion names its targets, so it is readable only where they all are.
    fn reads(&self, entry: &Entry) -> bool {
        let mut targets = entry.note.motion.iter().flat_map(|motion| motion.targets());
        self.reads_note(entry) && targets.all(|id| self.reads_target(id).unwrap_or(false))
    }

    /// Looking at the past opens nothing that is closed now.
    fn reads_note(&self, entry: &Entry) -> bool {
        let is_open_now = || {
            let present = self.present.get_or_init(|| self.caller.vault.graph(&self.catalog, None).ok());
            let entry = present.as_ref().and_then(|graph| graph.entry(entry.id()));
            entry.is_some_and(|entry| self.access.reads_note(entry, self.caller.clock().instant()))
        };
        self.access.reads_note(entry, self.now) && (self.filter.known_at.is_none() || is_open_now())
    }

    fn reads_target(&self, id: Id) -> Result<bool> {
        match id.noun() {
            Noun::Note => Ok(self.graph()?.entry(id).is_some_and(|entry| self.reads_note(entry))),
            _ => self.may_read(id),
        }
    }

    pub(crate) fn entry_at(&self, reference: &str) -> Result<(&Entry, Citation)> {
        let citation = self.resolve(reference)?;
        let entry = self.entry(citation.id)?.ok_or_else(|| {
            Error::Invalid(format!(
                "{} is not a note. `kept list notes` and `kept list proposals` show them.",
                citation.id
            ))
        })?;
        Ok((entry, citation))
    }

    /// The notes and motions of every standing in the spaces and projects asked for.
    pub(crate) fn entries(&self) -> Result<impl Iterator<Item = &Entry>> {
        Ok(self.graph()?.entries().filter(|entry| self.in_scope(entry)))
    }

    pub(crate) fn in_scope(&self, entry: &Entry) -> bool {
        self.access.selects(entry.space, entry.note.project.as_ref().map(Project::id)) && self.reads(entry)
    }

    /// Whether the note's standing and times are those asked for.
    pub(crate) fn selects_note(&self, entry: &Entry) -> bool {
        let stands = match self.filter.as_of {
            Some(time) => entry.held_at(time) || self.filter.all && entry.note.start() <= time,
            None => self.filter.all || matches!(entry.standing(self.now), Standing::Accepted | Standing::Proposed),
        };
        stands && self.within_period(entry.note.observed)
    }

    /// The accepted notes that stand where this one stood.
    pub(crate) fn successors(&self, entry: &Entry) -> Result<Vec<&Entry>> {
        let is_current = |entry: &&Entry| entry.standing(self.now) == Standing::Accepted && self.reads(entry);
        Ok(self.graph()?.lineage(entry.id()).into_iter().filter(is_current).collect())
    }

    /// The edges of `id` that are stated in something that the caller may read. The other end may not be readable.
    pub(crate) fn stated_edges(&self, id: Id) -> Result<impl Iterator<Item = &Edge>> {
        let graph = self.graph()?;
        Ok(graph.edges(id).filter(|edge| graph.entry(edge.stated_by).is_some_and(|entry| self.reads(entry))))
    }

    /// The edges of `id` that lead to something that the caller may read.
    pub(crate) fn edges(&self, id: Id) -> Result<Vec<&Edge>> {
        let readable = |edge: &'_ Edge| self.may_read(edge.other_end(id).id);
        self.stated_edges(id)?.filter_map(|edge| readable(edge).map(|yes| yes.then_some(edge)).transpose()).collect()
    }

    pub(crate) fn conversation(&self, id: Id) -> Result<Option<Conversation>> {
        let conversation = self.catalog.conversation(id)?;
        Ok(conversation.filter(|found| self.access.reads_conversation(found) && self.knew(found.recorded)))
    }

    /// The conversations asked for, the latest first.
    pub(crate) fn conversations(&self) -> Result<Vec<Conversation>> {
        let mut conversations = self.catalog.conversations()?;
        conversations.retain(|found| {
            let (started, ended) = (found.started.unwrap_or(found.recorded), found.ended.unwrap_or(found.recorded));
            let latest = self.filter.since.map_or(started, |since| since.min(ended).max(started));
            self.access.reads_conversation(found)
                && self.access.selects(found.space, found.project)
                && self.knew(found.recorded)
                && self.selects_time(latest)
        });
        Ok(conversations)
    }

    /// For each conversation's number, whether its space and project are asked for. It is quick, for ranking's sake.
    pub(crate) fn conversation_numbers(&self) -> Result<Vec<bool>> {
        let projects = || self.projects.keys().copied().map(Some).chain([None]);
        let spaces = self.catalog.spaces()?;
        let places = spaces.iter().flat_map(|space| projects().map(|project| (space.id, project)));
        let (asked, others): (Vec<_>, Vec<_>) = places
            .partition(|&(space, project)| self.access.reads_conversations() && self.access.selects(space, project));
        let mut numbers = vec![others.is_empty(); self.catalog.last_conversation_number()? + 1];
        for (space, project) in asked.into_iter().filter(|_| !others.is_empty()) {
            self.catalog.conversation_numbers(space, project)?.into_iter().for_each(|number| numbers[number] = true);
        }
        if self.access.is_confined() {
            let hidden =
                self.catalog.conversations()?.into_iter().filter(|found| !self.access.reads_conversation(found));
            hidden.for_each(|found| numbers[found.no as usize] = false);
        }
        Ok(numbers)
    }

    pub(super) fn place(&self, turn: Citation) -> Result<Option<(Conversation, Placed, usize)>> {
        let Some((placed, line)) = self.catalog.locate(turn)? else { return Ok(None) };
        let conversation = self.catalog.conversation_numbered(placed.conversation)?;
        let readable = conversation.filter(|found| self.access.reads_conversation(found));
        Ok(readable.filter(|_| self.knew(placed.recorded)).map(|conversation| (conversation, placed, line)))
    }

    pub(crate) fn turn(&self, citation: Citation) -> Result<Located> {
        let (conversation, placed, line) = self.place(citation)?.ok_or_else(|| not_found(citation))?;
        let segment = self.segment(placed.seal)?;
        if segment.turns.get(line).is_none_or(|turn| turn.citation != citation.whole()) {
            return Err(Error::Cache(format!("it has {citation} in the wrong place")));
        }
        Ok(Located { conversation, placed, segment, line })
    }

    /// The turns at these positions in a conversation, without those whose seal is broken.
    pub(crate) fn turns(&self, conversation: &Conversation, positions: std::ops::Range<usize>) -> Result<Vec<Located>> {
        let segments = self.catalog.segments(conversation.no)?;
        let first = segments.partition_point(|placed| placed.turns_before <= positions.start).saturating_sub(1);
        let mut turns = Vec::new();
        for &placed in segments[first..].iter().take_while(|placed| placed.turns_before < positions.end) {
            let Some(segment) = self.unless_damaged(self.segment(placed.seal))? else { continue };
            let lines = (0..segment.turns.len()).filter(|line| positions.contains(&(placed.turns_before + line)));
            let located = |line| Located { conversation: conversation.clone(), placed, segment: segment.clone(), line };
            turns.extend(lines.filter(|_| self.knew(placed.recorded)).map(located));
        }
        Ok(turns)
    }

    pub(crate) fn segment(&self, seal: Seal) -> Result<Rc<Segment>> {
        let mut segments = self.segments.borrow_mut();
        if let Some(segment) = segments.get(&seal) {
            return Ok(segment.clone());
        }
        if segments.len() >= SEGMENTS_KEPT {
            segments.clear();
        }
        Ok(segments.entry(seal).or_insert(Rc::new(Segment::read(self.files(), seal)?)).clone())
    }

    /// Whether a body still matches its seal.
    pub(crate) fn is_sound(&self, shelf: &Shelf, seal: Seal) -> bool {
        *self
            .soundness
            .borrow_mut()
            .entry((shelf.clone(), seal))
            .or_insert_with(|| shelf.read(self.files(), seal).is_ok())
    }

    /// A document's revisions, the oldest first.
    pub(crate) fn revisions(&self, document: Id) -> Result<Vec<Revision>> {
        let mut revisions = self.catalog.revisions(document)?;
        revisions.retain(|revision| self.access.reaches(document, revision.space) && self.knew(revision.recorded));
        Ok(revisions)
    }

    pub(crate) fn revision(&self, citation: Citation) -> Result<Revision> {
        let is_named = |revision: &Revision| citation.revision == 0 || revision.citation() == citation.whole();
        self.revisions(citation.id)?.into_iter().rfind(is_named).ok_or_else(|| not_found(citation))
    }

    /// The current revision of each document asked for.
    pub(crate) fn documents(&self) -> Result<Vec<Revision>> {
        let mut documents = Vec::new();
        for id in self.catalog.documents()? {
            let held = |revision: &Revision| self.filter.as_of.is_none_or(|time| revision.recorded <= time);
            documents.extend(self.revisions(id)?.into_iter().rfind(held).filter(|revision| {
                let project = revision.about.project.as_ref().map(Project::id);
                self.access.selects(revision.space, project) && self.selects_time(revision.recorded)
            }));
        }
        Ok(documents)
    }

    /// The revision of a note that `citation` names, checked against its seal.
    pub(crate) fn note<'e>(&self, entry: &'e Entry, citation: Citation) -> Result<(&'e Note, Seal)> {
        let event = entry.revision(citation).filter(|event| self.access.reads_event(event));
        let (event, seal) =
            event.and_then(|event| Some((event, event.step.revision()?))).ok_or_else(|| not_found(citation))?;
        let shelf = if seal == entry.seal { &entry.shelf } else { &event.shelf };
        let (body, note) = (shelf.read(self.files(), seal)?, event.note.as_deref().ok_or_else(|| not_found(citation))?);
        if !markdown::tidy(&String::from_utf8_lossy(&body)).ends_with(&note.text) {
            return Err(Error::Cache(format!("it has other words for {citation} than were sealed")));
        }
        Ok((note, seal))
    }

    /// The whole text that `citation` points into, and the citation of exactly that revision.
    pub(crate) fn text(&self, citation: Citation) -> Result<(String, Citation)> {
        match citation.id.noun() {
            Noun::Turn => Ok((self.turn(citation)?.turn().said.text.clone(), citation.whole())),
            Noun::Document => {
                let revision = self.revision(citation)?;
                Ok((revision.read(self.files())?, revision.citation()))
            }
            Noun::Note => {
                let (note, seal) = self.note(self.entry(citation.id)?.ok_or_else(|| not_found(citation))?, citation)?;
                Ok((note.text.clone(), Citation::new(note.id, seal.revision())))
            }
            _ => Err(Error::Invalid(format!("{citation} has no words of its own. Cite a turn or a passage in it."))),
        }
    }

    /// The exact words that `citation` opens.
    pub(crate) fn quote(&self, citation: Citation) -> Result<String> {
        cited(&self.text(citation)?.0, citation).map(str::to_owned)
    }
}

pub(crate) fn cited(text: &str, citation: Citation) -> Result<&str> {
    citation
        .range()
        .map_or(Some(text), |range| text.get(range))
        .ok_or_else(|| Error::Invalid(format!("{citation} names words that are not there. Try {}.", citation.whole())))
}

pub(crate) fn not_found(reference: impl std::fmt::Display) -> Error {
    Error::NotFound(format!(
        "nothing that you can read is called {reference}. Find it with `kept search` or `kept list`."
    ))
}
