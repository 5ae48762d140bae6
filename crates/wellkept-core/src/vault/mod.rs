//! The vault and the handles to it. Every call is made as an actor, and the handle's type says what it can do.

pub(crate) mod access;
pub(crate) mod checks;
pub(crate) mod concerns;
pub(crate) mod describe;
pub(crate) mod documents;
pub(crate) mod item;
pub(crate) mod models;
pub(crate) mod note_files;
pub(crate) mod pages;
pub(crate) mod seen;
pub(crate) mod snapshot;
pub(crate) mod token;
pub(crate) mod transaction;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

pub use self::access::Filter;
use self::models::Models;
use self::transaction::Projections;
use crate::domain::graph::Graph;
use crate::index::catalog::Catalog;
use crate::store::disk::Disk;
use crate::store::files::Files;
use crate::store::receipt::Actor;
use crate::store::settings;
use crate::{Error, Id, Places, Result};

/// The time, which the library is handed rather than finding out.
#[derive(Clone, Debug)]
pub struct Clock {
    fixed: Option<Timestamp>,
    zone: Arc<OnceLock<TimeZone>>,
    find_zone: fn() -> TimeZone,
}

impl Clock {
    /// The system's clock, unless `fixed` replaces it; receipts then say so.
    pub fn new(fixed: Option<Timestamp>, zone: TimeZone) -> Self {
        Self { fixed, zone: Arc::new(zone.into()), find_zone: || TimeZone::UTC }
    }

    /// The same, but the zone is looked up on another thread. A system's takes a tenth as long as a search.
    pub fn finding_zone(fixed: Option<Timestamp>, find_zone: fn() -> TimeZone) -> Self {
        let clock = Self { fixed, zone: Arc::default(), find_zone };
        let early = clock.clone();
        std::thread::Builder::new().spawn(move || _ = early.zone()).ok();
        clock
    }

    pub fn now(&self) -> ZonedDateTime {
        self.instant().to_zoned_datetime(self.zone().clone())
    }

    pub fn zone(&self) -> &TimeZone {
        self.zone.get_or_init(self.find_zone)
    }

    /// To the millisecond, which is what the catalog keeps.
    pub(crate) fn instant(&self) -> Timestamp {
        let now = self.fixed.unwrap_or_else(Timestamp::now);
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }
}

/// The notes as they were last folded whole, and at which version of the catalog.
type FoldedGraph = (Version, Arc<Graph>);

/// One folder that holds everything. It is created by the first write, and is cheap to clone.
#[derive(Clone)]
pub struct Vault {
    pub(crate) files: Files,
    pub(crate) clock: Clock,
    graph: Arc<Mutex<Option<FoldedGraph>>>,
    file_memory: Arc<note_files::FileMemory>,
    pub(crate) models: Models,
    pub(crate) places: Option<Arc<Places>>,
    projections: Projections,
}

/// A catalog's folder, and the number of events in it.
type Version = (String, i64);

impl Vault {
    pub(crate) fn new(folder: &Path, clock: Clock, disk: Arc<dyn Disk>, projections: Projections) -> Result<Self> {
        let files = Files::new(std::path::absolute(folder).map_err(Error::at(folder))?, disk);
        settings::exists(&files)?;
        Ok(Self {
            files,
            clock,
            projections,
            models: Models::default(),
            places: None,
            graph: Arc::default(),
            file_memory: Arc::default(),
        })
    }

    /// The name of the agent whose environment `variable` looks up, or `None` if it is the person's.
    pub fn calling_agent(variable: impl Fn(&str) -> Option<String>) -> Option<String> {
        crate::tools::calling_agent(variable)
    }

    /// Says where the tools keep their history. Without it, no file that an agent names is believed about who spoke.
    pub fn with_places(self, places: Places) -> Self {
        Self { places: Some(Arc::new(places)), ..self }
    }

    /// Says which folder the settings mean by `~`.
    pub fn with_home(mut self, folder: PathBuf) -> Self {
        self.files.home = Some(folder);
        self
    }

    /// Whether anything has been written to it yet.
    pub fn exists(&self) -> Result<bool> {
        settings::exists(&self.files)
    }

    pub fn folder(&self) -> &Path {
        self.files.root()
    }

    /// The owner, working in `folder`.
    pub fn person(&self, folder: Option<&Path>) -> Person {
        Person(self.caller(Actor::Person, folder))
    }

    /// The person, as far as a tool's form shows their choice. Only `review/forms.rs` may say what that can decide.
    pub(crate) fn person_through(&self, tool: &str) -> Person {
        Person(Caller { through: Some(tool.to_owned()), ..self.caller(Actor::Person, None) })
    }

    /// An agent working in `folder`. It reads the spaces that are open to it, and can only propose.
    pub fn agent(&self, name: &str, folder: Option<&Path>) -> Caller {
        // The name goes into receipts and a folder's name, so it is made one short word.
        let name: String = crate::domain::note::slug(name).chars().take(40).collect();
        self.caller(
            Actor::Agent(match name.as_str() {
                "" => "agent".to_owned(),
                // It must not read as somebody else in the log.
                "person" | "kept" | "outsider" | crate::domain::state::SOMEONE_SHARING => format!("agent-{name}"),
                _ => name,
            }),
            folder,
        )
    }

    /// Somebody who reads only the accepted notes and the documents of public spaces.
    pub fn outsider(&self) -> Caller {
        self.caller(Actor::Outsider, None)
    }

    pub(crate) fn caller(&self, actor: Actor, folder: Option<&Path>) -> Caller {
        Caller {
            vault: self.clone(),
            actor,
            token: None,
            folder: folder.map(Path::to_owned),
            grant: None,
            project: None,
            seen: Vec::new(),
            through: None,
        }
    }

    /// The notes as the vault knew them at `known_at`. The present state is folded once for each change to it.
    fn graph(&self, catalog: &Catalog, known_at: Option<Timestamp>) -> Result<Arc<Graph>> {
        if let Some(time) = known_at {
            return Ok(Arc::new(Graph::fold(catalog.events()?.into_iter().filter(|event| event.at <= time).collect())));
        }
        if let Some(graph) = self.folded_graph(catalog)? {
            return Ok(graph);
        }
        let graph = Arc::new(Graph::fold(catalog.events()?));
        *self.graph.lock().unwrap_or_else(PoisonError::into_inner) =
            version(catalog)?.map(|version| (version, graph.clone()));
        Ok(graph)
    }

    /// The present state, if this process has folded it already.
    fn folded_graph(&self, catalog: &Catalog) -> Result<Option<Arc<Graph>>> {
        let version = version(catalog)?;
        let folded = self.graph.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(folded.as_ref().filter(|(known, _)| Some(known) == version.as_ref()).map(|(_, graph)| graph.clone()))
    }
}

/// A catalog in memory has no folder of its own by which to know it again.
fn version(catalog: &Catalog) -> Result<Option<Version>> {
    let events = catalog.event_count()?;
    Ok(catalog.folder.clone().filter(|_| !catalog.is_in_memory()).map(|folder| (folder, events)))
}

/// Anybody who reads the vault or proposes to it.
///
/// It has no way to decide anything:
///
/// ```compile_fail,E0599
/// fn approve_own(agent: &wellkept_core::Caller) {
///     agent.approve(&["n-7k2"]);
/// }
/// ```
#[derive(Clone)]
pub struct Caller {
    pub(crate) vault: Vault,
    pub(crate) actor: Actor,
    /// What they are limited to, if they came over HTTP.
    pub(crate) token: Option<Arc<token::Rights>>,
    /// Where they work, which gives their current project.
    pub(crate) folder: Option<PathBuf>,
    /// The delegation to whose ground they are confined.
    pub(crate) grant: Option<Id>,
    /// The project to take for their current one, when there is no folder to give it.
    pub(crate) project: Option<crate::domain::project::Project>,
    /// What must still be as they saw it, for a write to go ahead.
    pub(crate) seen: Vec<seen::Seen>,
    /// The tool in whose form the person is answering.
    pub(crate) through: Option<String>,
}

impl Caller {
    pub fn clock(&self) -> &Clock {
        &self.vault.clock
    }

    pub(crate) fn files(&self) -> &Files {
        &self.vault.files
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.files().home.as_deref()
    }

    pub(crate) fn is_person(&self) -> bool {
        self.actor == Actor::Person
    }
}

/// The vault's owner, who alone accepts, revokes, forgets and grants.
#[derive(Clone)]
pub struct Person(Caller);

impl Deref for Person {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.0
    }
}
