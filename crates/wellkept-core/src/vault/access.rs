//! Who may read what, and which part of that a request asks for. This is the only place where access is decided.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::Caller;
use super::token::{Rights, Verb};
use crate::domain::graph::Graph;
use crate::domain::project::Project;
use crate::domain::project::groups::Projects;
use crate::domain::revision::Revision;
use crate::domain::space::Space;
use crate::domain::state::{Event, NoteState};
use crate::index::catalog::{Catalog, Conversation};
use crate::index::follow::Progress;
use crate::store::body::Partition;
use crate::store::receipt::Actor;
use crate::{Audience, Error, Id, Kind, Missing, Mistake, Operation, Refusal, Relation, Result, Standing};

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
    /// Of notes, only this kind.
    pub kind: Option<crate::Kind>,
    /// Only the conversations that read or edited this file, and the notes about it.
    pub file: Option<String>,
    /// Only the conversations that were on this branch.
    pub branch: Option<String>,
    /// Of conversations, only this one.
    pub conversation: Option<Id>,
    /// With superseded, revoked and rejected notes.
    pub all: bool,
    pub offset: usize,
    pub limit: Option<usize>,
    /// It is for a piece of work, so the person too is kept to one project, and what has no project comes with it.
    pub(crate) at_work: bool,
    /// With what others have forgotten, for the person to decide on.
    pub(crate) with_hidden: bool,
}

pub(crate) struct Access {
    actor: Actor,
    token: Option<Arc<Rights>>,
    /// The spaces that the caller may read, by name.
    pub spaces: Vec<Space>,
    /// The project that the caller works in.
    pub current: Option<Project>,
    chosen_spaces: Vec<Id>,
    /// `None` for all of them.
    chosen_projects: Option<HashSet<Option<Id>>>,
    ground: Option<Ground>,
    /// What others have forgotten. Nobody reads it, unless the person asks in order to decide on it.
    hidden: BTreeSet<Id>,
    reads_hidden: bool,
}

/// What a delegation lets its holder read, of all that they could read without it.
struct Ground {
    granted: HashSet<Id>,
    withheld: HashSet<Id>,
}

impl Access {
    pub(super) fn new(caller: &Caller, filter: &Filter, catalog: &Catalog, projects: &Projects) -> Result<Self> {
        let (mut spaces, progress) = (catalog.spaces()?, Progress::of(catalog)?);
        let current = caller.folder.as_deref().and_then(|folder| {
            let known = || {
                Some(Project::of_folder_under(folder, None, caller.home()))
                    .filter(|project| projects.get(&project.id()).is_some())
            };
            Project::of_repository_under(folder, caller.home()).or_else(known)
        });
        let current = current.or_else(|| caller.project.clone());
        // A receipt that cannot be read may be the one that closed a space or revoked a note.
        let in_doubt = |space: &Space| {
            progress
                .damaged()
                .any(|(ledger, _)| ledger.partition == Partition::Private || ledger.partition == space.record())
        };
        spaces.retain(|space| caller.is_person() || !in_doubt(space) && admits(space, &caller.actor, current.as_ref()));
        spaces.retain(|space| caller.token.as_ref().is_none_or(|token| is_granted(token, space)));
        let chosen_projects = match (&filter.project, &current, &caller.actor) {
            (Some(wanted), ..) if filter.at_work => {
                Some(matching(wanted, caller, projects).flat_map(|project| project.scopes()).collect())
            }
            (Some(wanted), ..) => Some(matching(wanted, caller, projects).map(|project| Some(project.id())).collect()),
            _ if filter.everywhere || caller.grant.is_some() => None,
            (None, Some(current), actor) if filter.at_work || matches!(actor, Actor::Agent(_)) => {
                Some(projects.with_aliases(current).iter().flat_map(Project::scopes).collect())
            }
            _ => None,
        };
        let mut access = Self {
            actor: caller.actor.clone(),
            token: caller.token.clone(),
            spaces,
            current,
            chosen_spaces: Vec::new(),
            chosen_projects,
            ground: None,
            hidden: catalog.hidden()?,
            reads_hidden: filter.with_hidden && caller.is_person(),
        };
        access.chosen_spaces = match &filter.space {
            Some(name) if access.unmade_notebook(name).is_some() => Vec::new(),
            Some(name) => vec![access.space_named(name)?.id],
            None => access.spaces.iter().filter(|space| !space.retired).map(|space| space.id).collect(),
        };
        Ok(access)
    }

    /// Confines the caller to a delegation that is in force. Only a receipt puts one in force, and no edit of a file.
    pub(super) fn honour(&mut self, grant: Id, graph: &Graph, catalog: &Catalog, now: Timestamp) -> Result<()> {
        let entry =
            graph.entry(grant).filter(|entry| entry.note.details.delegation.is_some() && self.reads_note(entry, now));
        let fault = match entry {
            None => "is not a delegation",
            Some(entry) if entry.standing(now) == Standing::Proposed || entry.hand_edited => "has not been approved",
            Some(entry) if entry.standing(now) != Standing::Accepted || entry.closed.is_some() => "has ended",
            Some(entry) if entry.note.valid_until.is_none_or(|deadline| deadline <= now) => "has expired",
            Some(entry) => return self.confine(entry, graph, catalog),
        };
        Err(Error::Refused(Refusal::Grant { id: grant, fault }))
    }

    /// Leaves only a delegation's ground, the delegation itself, and what was returned to it.
    pub(super) fn confine(&mut self, delegation: &NoteState, graph: &Graph, catalog: &Catalog) -> Result<()> {
        let (id, terms) = (delegation.id(), delegation.note.details.delegation.as_deref());
        let is_return = |id: &Id| graph.entry(*id).is_some_and(|entry| entry.note.kind == Kind::Return);
        let returns = graph
            .edges(id)
            .filter(|edge| edge.relation == Relation::ReturnedTo)
            .map(|edge| edge.from.id)
            .filter(is_return);
        // A note is granted or withheld along with its corrections.
        let corrected = |id: Id| graph.lineage(id).into_iter().map(NoteState::id).chain([id]);
        let ground = terms.iter().flat_map(|terms| &terms.ground).copied().flat_map(corrected);
        let granted: HashSet<Id> = ground.chain(returns).chain([id]).collect();
        let mut homes = granted.clone();
        for &id in &granted {
            homes.extend(graph.entry(id).map(|entry| entry.space));
            homes.extend(catalog.conversation(id)?.map(|conversation| conversation.space));
            homes.extend(catalog.revisions(id)?.iter().map(|revision| revision.space));
        }
        self.spaces.retain(|space| homes.contains(&space.id));
        self.chosen_spaces.retain(|space| homes.contains(space));
        let mut withheld: HashSet<Id> =
            terms.iter().flat_map(|terms| &terms.withheld).filter_map(|kept| kept.id()).flat_map(corrected).collect();
        // So is the evidence that it quotes, unless that is granted by name.
        for cite in withheld.iter().filter_map(|id| graph.entry(*id)).flat_map(NoteState::cites).collect::<Vec<_>>() {
            let conversation =
                catalog.locate(cite)?.map(|(placed, _)| catalog.conversation_numbered(placed.conversation));
            let source = conversation.transpose()?.flatten().map_or(cite.id, |conversation| conversation.id);
            withheld.extend(Some(source).filter(|source| !granted.contains(source)));
        }
        self.ground = Some(Ground { granted, withheld });
        Ok(())
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.ground.is_some()
    }

    /// Whether the caller may read this note, document or conversation, as far as its space and any grant go.
    pub(crate) fn reaches(&self, id: Id, space: Id) -> bool {
        let names = |ids: &HashSet<Id>| ids.contains(&id) || ids.contains(&space);
        self.space(space).is_some()
            && (self.reads_hidden || !self.is_hidden(id))
            && self.ground.as_ref().is_none_or(|ground| names(&ground.granted) && !names(&ground.withheld))
    }

    /// The ids of what others have forgotten, for the person to decide on.
    pub(crate) fn hidden(&self) -> &BTreeSet<Id> {
        &self.hidden
    }

    pub(crate) fn is_hidden(&self, id: Id) -> bool {
        self.hidden.contains(&id)
    }

    /// What an agent has added stays on this machine until the person lets it into the record.
    pub(crate) fn reads_revision(&self, revision: &Revision) -> bool {
        self.reaches(revision.document, revision.space)
            && (revision.partition != Partition::Private || self.reads_conversations())
    }

    pub(crate) fn space(&self, id: Id) -> Option<&Space> {
        self.spaces.iter().find(|space| space.id == id)
    }

    /// An agent's own notebook is also called `notebook`.
    pub(crate) fn space_named(&self, name: &str) -> Result<&Space> {
        let name = self.notebook(name).map_or_else(|| name.trim().to_lowercase(), |(_, notebook)| notebook);
        self.spaces
            .iter()
            .find(|space| space.name == name || space.id.to_string() == name)
            .ok_or_else(|| Error::NotFound(Missing::Space(name.to_owned())))
    }

    /// The notebook to make, if `name` is the caller's and this is its first use.
    pub(crate) fn unmade_notebook(&self, name: &str) -> Option<Space> {
        let (agent, notebook) = self.notebook(name).filter(|_| self.space_named(name).is_err())?;
        let space = Space::new(&notebook, &format!("What {agent} has learnt about its own work.")).ok()?;
        Some(Space { notebook_of: Some(agent.to_owned()), ..space })
    }

    fn notebook(&self, name: &str) -> Option<(&str, String)> {
        let (Actor::Agent(agent), None) = (&self.actor, &self.token) else { return None };
        let (name, notebook) = (name.trim().to_lowercase(), format!("notebook-{agent}"));
        (name == "notebook" || name == notebook).then_some((agent, notebook))
    }

    /// Where a write goes that names no space and would otherwise be routed to `routed`.
    pub(crate) fn default_space(&self, routed: Id) -> Id {
        self.token.as_ref().and_then(|token| token.spaces.first().copied()).unwrap_or(routed)
    }

    /// Conversations stay on the machine, so no token reads them, not even those that it sent.
    pub(crate) fn reads_conversations(&self) -> bool {
        self.actor != Actor::Outsider && self.token.is_none()
    }

    pub(crate) fn reads_conversation(&self, conversation: &Conversation) -> bool {
        self.reads_conversations() && self.reaches(conversation.id, conversation.space)
    }

    /// An outsider reads only the words in force: no receipts, no earlier revisions, and no reasons for any change.
    pub(crate) fn reads_history(&self) -> bool {
        self.actor != Actor::Outsider
    }

    /// The path of a note's file would invite an agent to edit it.
    pub(crate) fn knows_note_files(&self) -> bool {
        self.actor == Actor::Person
    }

    pub(crate) fn reads_note(&self, entry: &NoteState, now: Timestamp) -> bool {
        // A delegation says what was withheld and why, and is for one agent alone.
        let is_served = || {
            entry.is_in_force(now) && entry.partition != Partition::Private && entry.note.details.delegation.is_none()
        };
        // Others' proposals are drawn from conversations, and the person has not yet agreed that they may leave.
        let is_own = || entry.decided == Standing::Proposed && entry.first().by == self.actor && !entry.is_revised();
        // Sleep took its names from notes that may have left the space since.
        let is_sleeps_alias = || {
            matches!(entry.note.operation, Some(Operation::Alias { .. }))
                && entry.accepted.is_none()
                && entry.first().by == Actor::Kept
        };
        self.reaches(entry.id(), entry.space)
            && match (&self.actor, &self.token) {
                (Actor::Agent(_), _) if is_sleeps_alias() => false,
                (Actor::Outsider, _) => is_served(),
                (_, Some(_)) => entry.partition != Partition::Private || is_own(),
                (_, None) => true,
            }
    }

    /// Whether [`Self::reads_note`] holds for every note in the spaces that the caller reads.
    pub(super) fn reads_whole_spaces(&self) -> bool {
        self.reads_conversations() && self.ground.is_none() && self.hidden.is_empty()
    }

    /// A note's past may lie in a space that it has left, or in the private ledger, which no token sees.
    pub(crate) fn reads_event(&self, event: &Event) -> bool {
        event.space().is_none_or(|space| self.actor == Actor::Person || self.space(space).is_some())
            && (self.reads_conversations() || event.record.is_some() || event.by == self.actor)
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

impl Caller {
    pub(crate) fn check_may(&self, verb: Verb) -> Result<()> {
        let Some(token) = self.token.as_ref().filter(|token| !token.verbs.contains(&verb)) else { return Ok(()) };
        Err(Error::refused(format!("the token {} may not {verb}. Ask the vault's owner for one that may.", token.name)))
    }

    /// A token's conversation may since have been moved, or have been begun by an earlier token of its name.
    pub(crate) fn check_may_continue(&self, space: Id) -> Result<()> {
        let refusal = "that conversation is outside this token's spaces. Give its new turns another `conversation`.";
        let is_granted = self.token.as_ref().is_none_or(|token| token.spaces.contains(&space));
        is_granted.then_some(()).ok_or_else(|| Error::refused(refusal.to_owned()))
    }

    /// For what reads this machine's files.
    pub(crate) fn check_is_local(&self) -> Result<()> {
        let refusal = || Error::refused("no token may do this. Run it on the vault's own machine.");
        self.token.is_none().then_some(()).ok_or_else(refusal)
    }
}

/// Refuses a token that could not do what it is meant to.
pub(super) fn check_grantable(token: &Rights, spaces: &[&Space]) -> Result<()> {
    let fault = match spaces.iter().find(|space| !admits(space, &token.actor(), None)) {
        _ if token.public && token.verbs != [Verb::Read].into() => {
            "a public token can only read. Leave out the other verbs".to_owned()
        }
        _ if !token.public && spaces.is_empty() => {
            return Err(Error::Invalid(Mistake::TokenWithoutSpaces));
        }
        Some(space) if token.public => {
            format!("the space {} is not public. Change its audience, or choose another", space.name)
        }
        Some(space) => format!(
            "the space {} is not open to every agent and project, so a token cannot reach it. Open it, or choose another",
            space.name
        ),
        None if token.verbs.contains(&Verb::Capture) => return spaces[0].check_holds_conversations(),
        None => return Ok(()),
    };
    Err(Error::refused(format!("{fault}.")))
}

fn is_granted(token: &Rights, space: &Space) -> bool {
    token.spaces.contains(&space.id) || token.public && token.spaces.is_empty()
}

pub(crate) fn admits(space: &Space, actor: &Actor, current: Option<&Project>) -> bool {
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

/// The projects that `wanted` can mean, with their aliases: those that have it as name, key or id, else the folder
/// that it is, else a new name.
pub(crate) fn matching(wanted: &str, caller: &Caller, known: &Projects) -> impl Iterator<Item = Project> + use<> {
    let is_meant = |project: &&Project| project.is_called(wanted);
    let mut projects: Vec<Project> = known.all().filter(is_meant).cloned().collect();
    let here = caller.folder.as_deref().and_then(|folder| Project::of_repository_under(folder, caller.home()));
    projects.extend(here.filter(|here| is_meant(&here) && !projects.contains(here)));
    if projects.is_empty() {
        // A token's holder is not on this machine, and learns nothing of its folders.
        let is_path = caller.token.is_none() && (wanted.starts_with('.') || wanted.contains(['/', '\\']));
        let folder = caller.folder.clone().unwrap_or_default().join(wanted);
        projects.push(if is_path {
            Project::of_folder_under(&folder, None, caller.home())
        } else {
            Project::named(wanted)
        });
    }
    let mut seen = HashSet::new();
    let with_aliases: Vec<Project> = projects.iter().flat_map(|project| known.with_aliases(project)).collect();
    with_aliases.into_iter().filter(move |project| seen.insert(project.id()))
}
