//! What others have done that takes effect only when the person agrees: a teammate's change to a rule, a teammate's
//! forget, and a document that an agent has added to a space which others read.

use super::diff::differences;
use super::item::ReviewItem;
use super::question::Question;
use super::shown;
use crate::domain::revision::Revision;
use crate::domain::state::NoteState;
use crate::id::Noun;
use crate::spaces;
use crate::store::body::{Body, Partition};
use crate::store::receipt::Act;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Audience, Citation, Error, Filter, Flag, Forget, Found, Id, Item, Person, Refusal, Result};

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub id: Id,
    pub space: Id,
    pub question: Question,
}

impl Person {
    /// Accepts the words that others now suggest for these rules.
    pub(super) fn approve_suggested(&self, ids: &[Id]) -> Result<Found> {
        let suggested = self.read(&Filter::default(), |snapshot| {
            let citation = |id: &Id| {
                Ok(snapshot.entry(*id)?.and_then(NoteState::suggested_revision).unwrap_or((*id).into()).to_string())
            };
            ids.iter().map(citation).collect::<Result<Vec<_>>>()
        })?;
        self.approve(&suggested)
    }

    /// Destroys what others have forgotten, provided that nothing of the person's own would go with it.
    pub(super) fn destroy_hidden(&self, ids: &[Id]) -> Result<()> {
        let preview = self.preview_forget(Forget::References(ids.iter().map(Id::to_string).collect()))?;
        let is_own = |item: &&Item| {
            !item.flags.contains(&Flag::Hidden) && item.note.as_ref().is_none_or(|note| note.operation.is_none())
        };
        if let Some(own) = preview.removed.iter().find(is_own) {
            return Err(Error::Refused(Refusal::WouldTakeOwn { hidden: ids[0], own: own.id }));
        }
        self.forget(&preview, true).map(drop)
    }
}

/// Only the person is asked.
pub(crate) fn requests(snapshot: &Snapshot<'_>) -> Result<Vec<Request>> {
    if !snapshot.caller.is_person() {
        return Ok(Vec::new());
    }
    let mut requests = Vec::new();
    for state in snapshot.entries()?.filter(|state| state.suggestion.is_some() && state.is_accepted(snapshot.now)) {
        let question = if state.suggested_revision().is_some() { Question::Reworded } else { Question::Ended };
        requests.push(Request { id: state.id(), space: state.space, question });
    }
    let hidden = snapshot.access.hidden();
    if !hidden.is_empty() {
        let whole = snapshot.with_hidden()?;
        let notes = whole.entries()?.filter(|state| !is_about_any(state, |id| hidden.contains(&id)));
        let notes = notes.map(|state| (state.id(), state.space));
        let documents = whole.documents()?.into_iter().map(|revision| (revision.document, revision.space));
        let forgotten = notes.chain(documents).filter(|(id, _)| hidden.contains(id));
        requests.extend(forgotten.map(|(id, space)| Request { id, space, question: Question::Forgotten }));
    }
    for revision in snapshot.offered_documents()? {
        let space = snapshot.access.space(revision.space);
        if space.is_some_and(|space| space.sharing.remote.is_some() || space.audience == Audience::Public) {
            requests.push(Request { id: revision.document, space: revision.space, question: Question::Offered });
        }
    }
    Ok(requests)
}

pub(super) fn request_group(snapshot: &Snapshot<'_>, request: &Request) -> String {
    let space = snapshot.space_name(request.space);
    match request.question {
        Question::Offered => format!("Added to {space} by an agent"),
        Question::Forgotten => format!("Forgotten by somebody who shares {space}"),
        Question::Ended => format!("Ended by somebody who shares {space}"),
        _ => format!("Reworded by somebody who shares {space}"),
    }
}

pub(super) fn request_item(snapshot: &Snapshot<'_>, request: &Request) -> Result<ReviewItem> {
    let whole = snapshot.with_hidden()?;
    let current = whole.item(request.id.into())?;
    let suggestion = whole.entry(request.id)?.and_then(|state| state.suggestion.as_ref());
    let seen = snapshot.seen(request.id)?;
    let (item, about) = match whole.entry(request.id)?.and_then(NoteState::suggested_revision) {
        Some(suggested) if request.question == Question::Reworded => (snapshot.item(suggested)?, vec![current]),
        _ => (current, Vec::new()),
    };
    let warning = match request.question {
        Question::Offered => {
            format!("It has not left this machine. It came from {}.", item.path.as_deref().unwrap_or_default())
        }
        Question::Forgotten => {
            "It is hidden until you decide. If you keep it, you alone have it. Destroying cannot be undone.".to_owned()
        }
        Question::Ended => {
            let why = suggestion.and_then(|event| event.remark.as_deref()).filter(|why| !why.is_empty());
            format!(
                "It stays in force until you decide.{}",
                why.map(|why| format!(" They said: {why}")).unwrap_or_default()
            )
        }
        _ => "Your words stay in force until you decide.".to_owned(),
    };
    Ok(ReviewItem {
        diff: about.first().map(|old| differences(&old.text, &item.text)).unwrap_or_default(),
        item,
        about,
        question: request.question,
        warnings: vec![warning],
        doubtful: false,
        seen,
        because: None,
        context: Vec::new(),
        group: request_group(snapshot, request),
        obsolete: None,
        readers: None,
        open_space: None,
        correction: None,
    })
}

/// Plans the answer if `reference` is hidden or is a document, and returns its id and what becomes of it. Notes are decided elsewhere.
pub(super) fn answer_request(
    snapshot: &Snapshot<'_>,
    batch: &mut Batch,
    reference: &str,
    approves: bool,
) -> Result<Option<(Id, &'static str)>> {
    let whole = snapshot.with_hidden()?;
    let hidden = snapshot.access.hidden();
    let citation = whole.resolve(reference)?;
    let id = citation.id;
    let mut ids = vec![id];
    if hidden.contains(&id) {
        if approves {
            return Err(Error::Refused(Refusal::ForgottenByOthers(id)));
        }
        // Its links and its closing were forgotten with it, and come back with it.
        let operations = whole.readable_entries()?.filter(|state| is_about_any(state, |target| target == id));
        ids.extend(operations.map(NoteState::id).filter(|operation| hidden.contains(operation)));
    } else if id.noun() != Noun::Document {
        return Ok(None);
    } else {
        let revision = offered_revision(snapshot, citation)?;
        if approves {
            share(snapshot, batch, &revision)?;
        }
    }
    batch.act(&Partition::Private, Act::Keep { ids });
    let is_shared = approves && !hidden.contains(&id);
    Ok(Some((id, if is_shared { "is shared from now on" } else { "is kept on this machine alone" })))
}

fn offered_revision(snapshot: &Snapshot<'_>, citation: Citation) -> Result<Revision> {
    let id = citation.id;
    let current = snapshot.revision(id.into())?;
    if current.partition != Partition::Private {
        return Err(Error::Refused(Refusal::NotWaiting(id)));
    }
    let was_seen = match citation.revision {
        0 => snapshot.revisions(id)?.len() == 1 || shown::was_shown(snapshot, current.citation())?,
        _ => citation.whole() == current.citation(),
    };
    was_seen.then_some(current).ok_or_else(|| shown::changed_since_shown(id))
}

/// Copies an agent's revision into its space's record, from where it is synced and served.
fn share(snapshot: &Snapshot<'_>, batch: &mut Batch, revision: &Revision) -> Result<()> {
    let record = spaces::writable_space(snapshot, batch, &revision.space.to_string())?.record();
    let mut copy =
        |seal| Ok::<_, Error>(batch.body(&record, Body::new(Partition::Private.read(snapshot.files(), seal)?)));
    let file = copy(revision.file)?;
    let text = copy(revision.text)?;
    let map = copy(revision.map)?;
    let about = batch.body(&record, Body::salted(&revision.about));
    batch.act(&record, Act::Document { document: revision.document, file, text, map, about, space: None });
    Ok(())
}

fn is_about_any(state: &NoteState, is_target: impl Fn(Id) -> bool) -> bool {
    state.note.operation.iter().flat_map(|operation| operation.targets()).any(is_target)
}
