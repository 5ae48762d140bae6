//! Who may read what, and which part of that a request asks for. This is the only place where access is decided.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::Caller;
use crate::cache::follow::Progress;
use crate::evidence::project::Project;
use crate::knowledge::entry::{Entry, Event};
use crate::knowledge::space::Space;
use crate::store::body::Shelf;
use crate::store::receipt::Actor;
use crate::{Audience, Error, Id, Result, Standing};

/// Narrows a read. The default is everything that the caller may read, as it stands now.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    pub space: Option<String>,
    /// A project's name, remote or folder.
    pub project: Option<String>,
    /// An agent otherwise reads its current project and what has no project.
    pub everywhere: bool,
    pub since: Option<Timestamp>,
    /// Inclusive.
    pub until: Option<Timestamp>,
    /// What held then.
    pub as_of: Option<Timestamp>,
    /// What the vault knew then.
    pub known_at: Option<Timestamp>,
    /// With superseded, revoked and rejected notes.
    pub all: bool,
    pub offset: usize,
    pub limit: Option<usize>,
}

pub(crate) struct Access {
    actor: Actor,
    /// The spaces that the caller may read, by name.
    pub spaces: Vec<Space>,
    /// The project that the caller works in.
    pub current: Option<Project>,
    chosen_spaces: Vec<Id>,
    /// `None` for all of them.
    chosen_projects: Option<HashSet<Option<Id>>>,
}

impl Access {
    pub(super) fn new(
        caller: &Caller,
        filter: &Filter,
        mut spaces: Vec<Space>,
        projects: &BTreeMap<Id, Project>,
        progress: &Progress,
    ) -> Result<Self> {
        let current = caller.folder.as_deref().and_then(|folder| {
            let known =
                || Some(Project::of_folder(folder, None)).filter(|project| projects.contains_key(&project.id()));
            Project::of_repository(folder).or_else(known)
        });
        // A receipt that cannot be read may be the one that closed a space or revoked a note.
        let in_doubt = |space: &Space| {
            progress.damaged().any(|(ledger, _)| ledger.shelf == Shelf::Private || ledger.shelf == space.record())
        };
        spaces.retain(|space| caller.is_person() || !in_doubt(space) && admits(space, &caller.actor, current.as_ref()));
        let chosen_projects = match (&filter.project, &current, &caller.actor) {
            (Some(wanted), ..) => Some(matching(wanted, caller, projects).map(|project| Some(project.id())).collect()),
            (None, Some(current), Actor::Agent(_)) if !filter.everywhere => Some(current.scopes().into()),
            _ => None,
        };
        let mut access =
            Self { actor: caller.actor.clone(), spaces, current, chosen_spaces: Vec::new(), chosen_projects };
        access.chosen_spaces = match &filter.space {
            Some(name) if access.unmade_notebook(name).is_some() => Vec::new(),
            Some(name) => vec![access.space_named(name)?.id],
            None => access.spaces.iter().filter(|space| !space.retired).map(|space| space.id).collect(),
        };
        Ok(access)
    }

    pub(crate) fn space(&self, id: Id) -> Option<&Space> {
        self.spaces.iter().find(|space| space.id == id)
    }

    /// An agent's own notebook is also called `notebook`.
    pub(crate) fn space_named(&self, name: &str) -> Result<&Space> {
        let name = self.notebook(name).map_or_else(|| name.trim().to_lowercase(), |(_, notebook)| notebook);
        self.spaces.iter().find(|space| space.name == name || space.id.to_string() == name).ok_or_else(|| {
            Error::NotFound(format!("there is no space {name:?} that you can read. `kept list spaces` shows them."))
        })
    }

    /// The notebook to make, if `name` is the caller's and this is its first use.
    pub(crate) fn unmade_notebook(&self, name: &str) -> Option<Space> {
        let (agent, notebook) = self.notebook(name).filter(|_| self.space_named(name).is_err())?;
        let space = Space::new(&notebook, &format!("What {agent} has learnt about its own work.")).ok()?;
        Some(Space { notebook_of: Some(agent.to_owned()), ..space })
    }

    fn notebook(&self, name: &str) -> Option<(&str, String)> {
        let Actor::Agent(agent) = &self.actor else { return None };
        let (name, notebook) = (name.trim().to_lowercase(), format!("notebook-{agent}"));
        (name == "notebook" || name == notebook).then_some((agent, notebook))
    }

    pub(crate) fn reads_conversations(&self) -> bool {
        self.actor != Actor::Outsider
    }

    pub(crate) fn reads_conversation_in(&self, space: Id) -> bool {
        self.reads_conversations() && self.space(space).is_some()
    }

    pub(crate) fn reads_note(&self, entry: &Entry, now: Timestamp) -> bool {
        let is_served = || entry.standing(now) == Standing::Accepted && entry.shelf != Shelf::Private;
        self.space(entry.space).is_some() && (self.actor != Actor::Outsider || is_served())
    }

    /// A note's past may lie in a space that it has left, or in the private ledger, which outsiders never see.
    pub(crate) fn reads_event(&self, event: &Event) -> bool {
        event.space().is_none_or(|space| self.actor == Actor::Person || self.space(space).is_some())
            && (self.actor != Actor::Outsider || event.record.is_some())
    }

    /// Whether the request asks for what is in this space and project. It never does if the caller may not read it.
    pub(crate) fn selects(&self, space: Id, project: Option<Id>) -> bool {
        self.chosen_spaces.contains(&space)
            && self.chosen_projects.as_ref().is_none_or(|chosen| chosen.contains(&project))
    }

    /// Whether an agent is being kept to its current project, and could ask wider.
    pub(crate) fn is_narrowed(&self) -> bool {
        self.chosen_projects.as_ref().is_some_and(|chosen| chosen.contains(&None))
    }
}

fn admits(space: &Space, actor: &Actor, current: Option<&Project>) -> bool {
    !space.retired
        && match actor {
            Actor::Person | Actor::Kept => true,
            Actor::Agent(name) => {
                space.open_to_agents
                    && space.admits(current)
                    && space.notebook_of.as_ref().is_none_or(|own| own == name)
            }
            Actor::Outsider => space.audience == Audience::Public,
        }
}

/// The projects that `wanted` can mean: those that have it as name or key, else the folder that it is, else a new name.
pub(crate) fn matching(
    wanted: &str,
    caller: &Caller,
    known: &BTreeMap<Id, Project>,
) -> impl Iterator<Item = Project> + use<> {
    let named = Project::named(wanted);
    let is_meant =
        |project: &&Project| [&project.name, &project.key].iter().any(|name| name.to_lowercase() == named.key);
    let mut projects: Vec<Project> = known.values().filter(is_meant).cloned().collect();
    let here = caller.folder.as_deref().and_then(Project::of_repository);
    projects.extend(here.filter(|here| is_meant(&here) && !projects.contains(here)));
    if projects.is_empty() {
        let is_path = wanted.starts_with('.') || wanted.contains(['/', '\\']);
        let folder = caller.folder.clone().unwrap_or_default().join(wanted);
        projects.push(if is_path { Project::of_folder(&folder, None) } else { named });
    }
    projects.into_iter()
}
