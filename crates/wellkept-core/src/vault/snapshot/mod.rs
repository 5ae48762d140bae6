//! One caller's view of the vault at one moment. Every read goes through it, and it re-hashes what it hands out.

mod evidence;
mod files;
mod folding;
mod misreading;
mod notes;
mod opening;
mod shortlists;
mod unchecked;
mod work;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use elsa::FrozenMap;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

pub(crate) use self::evidence::Located;
use super::access::{Access, matching};
use super::{Caller, Filter};
use crate::domain::graph::Graph;
use crate::domain::project::Project;
use crate::domain::project::groups::Projects;
use crate::domain::project::worktree::Worktree;
use crate::domain::reaffirmation::Fault;
use crate::domain::segment::Lines;
use crate::domain::space::Space;
use crate::domain::state::NoteState;
use crate::id::Noun;
use crate::index::catalog::Catalog;
use crate::index::follow::Progress;
use crate::store::body::{Partition, Seal};
use crate::store::files::Files;
use crate::{Citation, Error, Id, Missing, Result};

pub(crate) struct Snapshot<'a> {
    pub caller: &'a Caller,
    pub(in crate::vault) catalog: Rc<Catalog>,
    pub access: Access,
    pub filter: Filter,
    /// The clock, or the earlier time at which the vault is being looked at.
    pub now: Timestamp,
    pub projects: Projects,
    graph: OnceCell<Arc<Graph>>,
    /// The graph around each thing that was asked about while `graph` was not needed.
    parts: FrozenMap<Id, Box<Graph>>,
    /// How many more events may be folded in parts.
    affordable_events: Cell<Option<usize>>,
    /// The notes whose words have been read.
    opened: RefCell<BTreeSet<Id>>,
    /// The graph as it is now, when `graph` is of the past.
    present: OnceCell<Option<Arc<Graph>>>,
    segments: RefCell<HashMap<Seal, Rc<Lines>>>,
    soundness: RefCell<HashMap<(Partition, Seal), bool>>,
    worktree: OnceCell<Option<Worktree>>,
    moves: RefCell<files::Moves>,
    notices: RefCell<Vec<String>>,
    pub(super) faults: RefCell<FxHashMap<Id, Vec<Fault>>>,
    pub(super) paths: OnceCell<super::note_files::Paths>,
}

impl<'a> Snapshot<'a> {
    pub(in crate::vault) fn new(caller: &'a Caller, catalog: Rc<Catalog>, filter: &Filter) -> Result<Self> {
        let projects = catalog.projects()?;
        let mut snapshot = Self {
            access: Access::new(caller, filter, &catalog, &projects)?,
            filter: filter.clone(),
            now: filter.known_at.unwrap_or(Timestamp::MAX).min(caller.clock().instant()),
            graph: caller
                .vault
                .folded_graph(&catalog)?
                .filter(|_| filter.known_at.is_none())
                .map(OnceCell::from)
                .unwrap_or_default(),
            parts: FrozenMap::new(),
            affordable_events: Cell::new(Some(catalog.event_count()? as usize)),
            opened: RefCell::default(),
            caller,
            catalog,
            projects,
            present: OnceCell::new(),
            segments: RefCell::default(),
            soundness: RefCell::default(),
            worktree: OnceCell::new(),
            moves: RefCell::default(),
            notices: RefCell::default(),
            faults: RefCell::default(),
            paths: OnceCell::new(),
        };
        if let Some(grant) = caller.grant {
            // As it stands now, whatever time the request asks about.
            let graph = caller.vault.graph(&snapshot.catalog, None)?;
            snapshot.access.honour(grant, &graph, &snapshot.catalog, caller.clock().instant())?;
        }
        if !snapshot.access.reads_history() {
            // Asking about later times would find the day of a change that is not public yet.
            snapshot.filter.as_of = filter.as_of.map(|time| time.min(snapshot.now));
        }
        Ok(snapshot)
    }

    /// The same moment, as `caller` would see it through `filter`.
    pub(crate) fn seen_by<'c>(&self, caller: &'c Caller, filter: &Filter) -> Result<Snapshot<'c>> {
        Snapshot::new(caller, self.catalog.clone(), filter)
    }

    /// What the holder of a delegation would see.
    pub(crate) fn within_grant(&self, delegation: &NoteState) -> Result<Self> {
        let mut snapshot =
            Self::new(self.caller, self.catalog.clone(), &Filter { everywhere: true, ..Filter::default() })?;
        snapshot.access.confine(delegation, self.graph()?, &self.catalog)?;
        Ok(snapshot)
    }

    /// The same, with what others have forgotten if the caller is the person.
    pub(crate) fn with_hidden(&self) -> Result<Self> {
        Self::new(self.caller, self.catalog.clone(), &Filter { with_hidden: true, ..self.filter.clone() })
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
        let main = |project: &Project| self.projects.main(project.id());
        let is_one = projects.iter().all(|project| main(project) == main(&projects[0]));
        match projects.iter().position(is_current).or(is_one.then_some(0)) {
            Some(index) => Ok(projects.swap_remove(index)),
            None => Ok(Project::named(wanted)),
        }
    }

    /// Understands an id, a unique prefix of one, a citation, a tool's own id for a conversation, or a document's
    /// path; after a document, `#anchor`.
    ///
    /// What the caller may not read is not there.
    pub(crate) fn resolve(&self, reference: &str) -> Result<Citation> {
        let named = |name: &str| {
            let known_otherwise = |error| self.document_from(name)?.or(self.conversation_called(name)?).ok_or(error);
            self.resolve_id(name).or_else(known_otherwise)
        };
        let citation = named(reference).or_else(|error| match reference.rsplit_once('#') {
            Some((document, anchor)) => self.anchored(named(document)?, anchor),
            None => Err(error),
        })?;
        if self.is_closed_revision(citation)? { Err(not_found(reference)) } else { Ok(citation) }
    }

    fn resolve_id(&self, reference: &str) -> Result<Citation> {
        let citation = Citation::parse(reference, |ids| match self.readable_within(ids)?[..] {
            [id] => Ok(id),
            [] => Err(not_found(reference)),
            [first, second, ..] => {
                Err(Error::invalid(format!("{reference:?} could be {first}, {second} or more. Give more of the id.")))
            }
        });
        citation.unwrap_or_else(|| Err(crate::error::references::not_a_reference(reference)))
    }

    fn readable_within(&self, ids: RangeInclusive<Id>) -> Result<Vec<Id>> {
        let mut readable = Vec::new();
        let candidates = match ids.start().noun() {
            Noun::Page => {
                let pages: BTreeSet<Id> = self.page_items()?.iter().map(|page| page.id).collect();
                return Ok(pages.range(ids).copied().collect());
            }
            Noun::Note => self.catalog.notes_within(&ids)?,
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

    /// Whether `citation` names a revision that is no longer current, and the caller reads no history.
    pub(crate) fn is_closed_revision(&self, citation: Citation) -> Result<bool> {
        if self.access.reads_history() || citation.revision == 0 {
            return Ok(false);
        }
        let current = match self.entry(citation.id)? {
            Some(entry) => Some(entry.citation()),
            None => self.revisions(citation.id)?.last().map(|revision| revision.citation()),
        };
        Ok(current != Some(citation.whole()))
    }

    /// Whether the id is a tombstone, which nothing new may take. That tells nothing of what it stood for.
    pub(crate) fn is_forgotten(&self, id: Id) -> Result<bool> {
        self.catalog.is_forgotten(id)
    }

    /// The tombstones of one space's record whose notes live on elsewhere. They cannot be moved back.
    pub(crate) fn forgotten_in(&self, space: &Space) -> Result<Vec<Id>> {
        let all = Progress::of(&self.catalog)?.forgotten_in_space.into_iter();
        Ok(all.filter(|(record, _)| *record == space.record()).map(|(_, id)| id).collect())
    }

    /// Names are unique in the whole vault, so this counts the spaces that the caller may not read too.
    pub(crate) fn is_space_name_taken(&self, name: &str) -> Result<bool> {
        Ok(self.catalog.spaces()?.iter().any(|space| space.name == name))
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
            _ => Err(Error::invalid(format!("{citation} has no words of its own. Cite a turn or a passage in it."))),
        }
    }

    /// The exact words that `citation` opens.
    pub(crate) fn quote(&self, citation: Citation) -> Result<String> {
        cited(&self.text(citation)?.0, citation).map(str::to_owned)
    }

    /// The part that the filter's offset and limit ask for, with a notice of what follows it.
    pub(crate) fn page<T>(&self, all: Vec<T>) -> Vec<T> {
        let (offset, limit) = (self.filter.offset, self.filter.limit.unwrap_or(usize::MAX));
        self.notice_rest(offset.saturating_add(limit), all.len());
        all.into_iter().skip(offset).take(limit).collect()
    }

    pub(crate) fn notice_rest(&self, end: usize, total: usize) {
        if end < total {
            self.notice(format!("{} more follow; see them with an offset of {end}.", total - end));
        }
    }
}

pub(crate) fn cited(text: &str, citation: Citation) -> Result<&str> {
    citation
        .range()
        .map_or(Some(text), |range| text.get(range))
        .ok_or_else(|| Error::invalid(format!("{citation} names words that are not there. Try {}.", citation.whole())))
}

pub(crate) fn not_found(reference: impl std::fmt::Display) -> Error {
    Error::NotFound(Missing::Reference(reference.to_string()))
}
