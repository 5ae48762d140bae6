//! Who will be able to read a note once it is approved, and where it could go for agents to read it.

use crate::domain::space::Space;
use crate::domain::state::NoteState;
use crate::spaces::route;
use crate::vault::snapshot::Snapshot;
use crate::{Audience, Standing};

/// A sentence.
pub(super) fn readers(space: &Space) -> String {
    let name = &space.name;
    match (space.audience, &space.notebook_of) {
        (Audience::Public, _) => format!("It goes to {name}, which is public: anybody with a token can read it."),
        _ if space.sharing.remote.is_some() && !space.sharing.own => {
            format!("It goes to {name}, which is shared: everybody who syncs that can read it.")
        }
        _ if !space.open_to_agents => format!("It goes to {name}, which is closed to agents: only you can read it."),
        (_, Some(agent)) => format!("Only you and {agent} can read it."),
        _ if !space.limited_to.is_empty() => format!("It goes to {name}, which agents read only in its projects."),
        _ => format!("It goes to {name}, where you and your agents can read it."),
    }
}

/// For a note in a closed space, one that the person's agents read and nobody else does.
pub(super) fn open_space<'a>(snapshot: &'a Snapshot<'_>, state: &NoteState) -> Option<&'a Space> {
    snapshot.access.space(state.space).filter(|space| !space.open_to_agents && state.note.operation.is_none())?;
    let fits = |space: &&Space| space.open_to_agents && space.is_private() && !space.retired;
    snapshot.access.space(route(snapshot.access.spaces.iter().filter(fits), state.note.project.as_ref())).filter(fits)
}

pub(super) fn notice_if_closed(snapshot: &Snapshot<'_>, state: &NoteState) {
    if let Some(open) = open_space(snapshot, state).filter(|_| state.decided == Standing::Accepted) {
        let (id, closed) = (state.id(), snapshot.space_name(state.space));
        snapshot.notice(format!(
            "No agent can read {id}, since {closed} is closed. To let them: kept move {id} {}",
            open.name
        ));
    }
}
