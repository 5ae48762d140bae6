//! Which revisions the person has been shown, so that approving by a bare id never accepts words that they have not read.

use crate::Error;
use crate::id::Noun;
use crate::store::body::Partition;
use crate::store::local;
use crate::vault::snapshot::Snapshot;
use crate::{Citation, Id, Item, Result, Standing};

/// Notes which revisions of proposals the person has seen. Should that fail, they are asked to look again.
pub(crate) fn mark_shown<'i>(snapshot: &Snapshot<'_>, items: impl IntoIterator<Item = &'i Item>) {
    let has_other_revisions = |item: &&Item| match snapshot.entry(item.id).ok().flatten() {
        Some(state) => item.standing == Standing::Proposed && (state.is_revised() || state.suggestion.is_some()),
        None => {
            item.id.noun() == Noun::Document
                && snapshot.revision(item.citation).is_ok_and(|revision| revision.partition == Partition::Private)
        }
    };
    let revised = items.into_iter().filter(|_| snapshot.caller.is_person()).filter(has_other_revisions);
    for item in revised.filter(|item| !was_shown(snapshot, item.citation).unwrap_or(false)) {
        snapshot.files().append(local::SHOWN, format!("{}\n", item.citation.whole()).as_bytes()).ok();
    }
}

pub(super) fn was_shown(snapshot: &Snapshot<'_>, citation: Citation) -> Result<bool> {
    let shown = snapshot.files().read(local::SHOWN)?.unwrap_or_default();
    let wanted = citation.whole().to_string();
    Ok(shown.split(|byte| *byte == b'\n').any(|line| line == wanted.as_bytes()))
}

pub(super) fn changed_since_shown(id: Id) -> Error {
    Error::Refused(crate::Refusal::ChangedSinceShown(id))
}
