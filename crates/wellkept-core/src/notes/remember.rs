//! Writing a note. From the person it is accepted at once; from anybody else it is a proposal.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::corrections::{SEEM_TO_CONTRADICT, contradicted};
use super::quotes::{pin, said_by_person, said_out_of_sight};
use crate::domain::markdown::tidy;
use crate::domain::note::Note;
use crate::domain::project::Project;
use crate::domain::relation::Link;
use crate::domain::space::Space;
use crate::domain::state::NoteState;
use crate::id::Noun;
use crate::spaces;
use crate::spaces::route;
use crate::store::body::{Partition, salt};
use crate::store::receipt::{How, Step};
use crate::text::redact::redact;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Basis, Caller, Citation, Details, Error, Id, Item, Kind, Origin, Refusal, Relation, Result, Standing};

/// A note that is yet to be written. What is left unset is taken from the note that it supersedes, if any.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draft {
    pub text: String,
    pub kind: Option<Kind>,
    pub basis: Option<Basis>,
    pub title: Option<String>,
    pub subjects: Vec<String>,
    pub space: Option<String>,
    /// By default, the repository that the caller works in.
    pub project: Option<String>,
    /// It belongs to no project.
    pub everywhere: bool,
    /// Citations, each with the words in it to pin, if not all.
    pub cites: Vec<(String, Option<String>)>,
    /// The person's words, from a turn that has no citation yet. It is cited as soon as it is captured.
    pub quote: Option<String>,
    pub relations: Vec<(Relation, String)>,
    pub valid_from: Option<Timestamp>,
    pub valid_until: Option<Timestamp>,
    pub details: Details,
    /// Only propose it, even if it is the person's.
    pub propose: bool,
}

impl Draft {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Caller {
    /// A note that contradicts one which holds is made to challenge it.
    pub fn remember(&self, draft: &Draft) -> Result<Item> {
        let outcome = |snapshot: &Snapshot<'_>, id: Id| {
            let is_shared = |space| snapshot.access.space(space).is_some_and(|space| !space.is_private());
            let accepted = snapshot.entry(id)?.filter(|state| state.accepted.is_some() && is_shared(state.space));
            let unlinked = accepted.map(|state| contradicted(snapshot, &state.note)).transpose()?.flatten();
            Ok((snapshot.item(id.into())?, unlinked.map(|old| old.id().to_string())))
        };
        match self.write(|snapshot, batch| add(snapshot, batch, draft, true), outcome)? {
            (item, None) => Ok(item),
            (item, Some(old)) => {
                self.link(&item.id.to_string(), Relation::Challenges, &old, Some(SEEM_TO_CONTRADICT))?;
                self.read_without_index(&Default::default(), |snapshot| snapshot.item(item.id.into()))
            }
        }
    }

    /// Writes several notes with one receipt in each ledger, or none of them.
    pub fn remember_all(&self, drafts: &[Draft]) -> Result<Vec<Id>> {
        self.write(
            |snapshot, batch| drafts.iter().map(|draft| add_draft(snapshot, batch, draft)).collect(),
            |_, ids| Ok(ids),
        )
    }
}

pub(crate) fn add_draft(snapshot: &Snapshot<'_>, batch: &mut Batch, draft: &Draft) -> Result<Id> {
    add(snapshot, batch, draft, false)
}

fn add(snapshot: &Snapshot<'_>, batch: &mut Batch, draft: &Draft, seeks_conflict: bool) -> Result<Id> {
    let draft = &*as_return(snapshot, draft)?;
    let link =
        |(relation, to): &(Relation, String)| Ok(Link { relation: *relation, to: endpoint(snapshot, to)?, why: None });
    let relations: Vec<Link> = draft.relations.iter().map(link).collect::<Result<_>>()?;
    let replaced = relations.iter().find(|link| link.relation == Relation::Supersedes);
    let replaced = replaced.map(|link| snapshot.accepted(link.to.id)).transpose()?;
    let (space, project) = scope(snapshot, batch, draft, replaced)?;

    let pin = |(reference, quote): &(String, Option<String>)| pin(snapshot, reference, quote.as_deref());
    let mut cites: Vec<Citation> = draft.cites.iter().map(pin).collect::<Result<_>>()?;
    let mut awaited = draft.quote.as_deref().filter(|quote| !quote.trim().is_empty());
    if let Some(citation) = awaited.map(|quote| said_by_person(snapshot, &redact(quote))).transpose()?.flatten() {
        cites.push(citation);
        awaited = None;
    }
    let comes_back = (draft.details.when.is_some() || draft.details.due.is_some()).then_some(Kind::Intent);
    let kind = draft.kind.or(replaced.map(|old| old.note.kind)).or(comes_back).unwrap_or_default();
    let is_backed = snapshot.caller.is_person() || !cites.is_empty() || awaited.is_some();
    let mut note = Note {
        kind,
        basis: draft.basis.unwrap_or(if is_backed { kind.policy().basis } else { Basis::Inferred }),
        title: redacted(&draft.title),
        project,
        subjects: redacted(&draft.subjects),
        observed: observed(snapshot, &cites, replaced)?,
        valid_from: draft.valid_from,
        valid_until: draft.valid_until,
        details: redacted(&Details {
            about_files: about_files(snapshot, draft, kind, space.id, &cites)?,
            ..draft.details.clone()
        }),
        cites,
        relations,
        ..blank_note(snapshot, &draft.text)
    };
    if seeks_conflict
        && space.notebook_of.is_none()
        && let Some(old) = contradicted(snapshot, &note)?
        // Whoever shares the space must not learn of a note in another, so that link is made apart from the note.
        && (old.space == space.id || space.is_private())
    {
        note.relations.push(Link { relation: Relation::Challenges, to: old.id().into(), why: None });
    }
    snapshot.check(&note, None)?;
    if let Some(repeated) = same_proposal(snapshot, space.id, &note)? {
        return Ok(repeated);
    }
    add_note(snapshot, batch, &space, space.record(), &note, draft.propose);
    if let Some(quote) = awaited {
        let body = batch.remark(&Partition::Private, &crate::text::shorten(quote, 4000));
        batch.step(&Partition::Private, note.id, Step::Quote { body });
        if let Some(citation) = said_out_of_sight(snapshot, &redact(quote), &space)? {
            batch.step(&Partition::Private, note.id, Step::Cite { citation });
        }
    }
    Ok(note.id)
}

/// Whatever a delegate writes is a return: its report on the delegation. That is linked to the delegation, and to the
/// thing that the work was about.
fn as_return<'d>(snapshot: &Snapshot<'_>, draft: &'d Draft) -> Result<Cow<'d, Draft>> {
    let named = draft.relations.iter().filter(|(relation, _)| *relation == Relation::ReturnedTo);
    let named = named.filter_map(|(_, to)| snapshot.entry_at(to).ok()).map(|(state, _)| state);
    let granted = snapshot.caller.grant.map(|grant| snapshot.entry(grant)).transpose()?.flatten();
    let Some((state, terms)) =
        granted.into_iter().chain(named).find_map(|state| Some((state, state.note.details.delegation.as_ref()?)))
    else {
        return Ok(Cow::Borrowed(draft));
    };
    let mut draft =
        Draft { kind: Some(Kind::Return), space: Some(state.space.to_string()), everywhere: true, ..draft.clone() };
    draft.project = state.note.project.as_ref().map(|project| project.key.clone());
    draft.relations.retain(|(relation, _)| !matches!(relation, Relation::ReturnedTo | Relation::Supersedes));
    let objects =
        [state.id()].into_iter().chain(terms.about.filter(|about| snapshot.may_read(*about).unwrap_or(false)));
    draft.relations.extend(objects.map(|id| (Relation::ReturnedTo, id.to_string())));
    Ok(Cow::Owned(draft))
}

/// The caller's note with this text and nothing else.
pub(crate) fn blank_note(snapshot: &Snapshot<'_>, text: &str) -> Note {
    Note {
        id: Id::random(Noun::Note),
        kind: Kind::default(),
        basis: Basis::default(),
        origin: if snapshot.caller.is_person() { Origin::Person } else { Origin::Agent },
        title: None,
        project: None,
        subjects: Vec::new(),
        observed: snapshot.now,
        valid_from: None,
        valid_until: None,
        cites: Vec::new(),
        relations: Vec::new(),
        operation: None,
        details: Details::default(),
        other: Default::default(),
        salt: salt(),
        text: tidy(&redact(text)),
    }
}

/// Every new note passes here. It is accepted into `partition` only if the person wrote it, and is otherwise proposed.
pub(crate) fn add_note(
    snapshot: &Snapshot<'_>,
    batch: &mut Batch,
    space: &Space,
    partition: Partition,
    note: &Note,
    propose: bool,
) {
    if snapshot.caller.is_person() && !propose {
        let body = batch.note(&partition, note);
        batch.accept(&partition, space.id, note.id, body, How::Written, Vec::new());
    } else {
        batch.propose(space.id, note);
    }
}

/// One end of a relation. A note is linked as a whole, and a document at the revision that is meant.
pub(crate) fn endpoint(snapshot: &Snapshot<'_>, reference: &str) -> Result<Citation> {
    let citation = snapshot.resolve(reference)?;
    match citation.id.noun() {
        Noun::Note | Noun::Conversation => Ok(citation.id.into()),
        _ => Ok(snapshot.item(citation)?.citation),
    }
}

/// The space and the project that a new note goes to.
fn scope(
    snapshot: &Snapshot<'_>,
    batch: &mut Batch,
    draft: &Draft,
    replaced: Option<&NoteState>,
) -> Result<(Space, Option<Project>)> {
    let project = match (&draft.project, replaced) {
        (Some(name), _) => Some(snapshot.project_named(&redact(name))?),
        _ if draft.everywhere => None,
        (None, Some(old)) => old.note.project.clone(),
        (None, None) => snapshot
            .caller
            .folder
            .as_deref()
            .and_then(|folder| Project::of_repository_under(folder, snapshot.caller.home())),
    };
    let usual = || snapshot.access.default_space(route(snapshot.access.spaces.iter(), project.as_ref()));
    let routed = || replaced.map_or_else(usual, |old| old.space);
    let space = spaces::writable_space(snapshot, batch, &draft.space.clone().unwrap_or_else(|| routed().to_string()))?;
    // A notebook follows its agent everywhere.
    let project = project.filter(|_| space.notebook_of.is_none() || draft.project.is_some());
    if project.is_some() && !space.admits(project.as_ref()) {
        return Err(Error::Refused(Refusal::SpaceLimited(space.name)));
    }
    Ok((space, project))
}

/// The files that a draft names, or else those that were edited between the request that it quotes and the next.
fn about_files(
    snapshot: &Snapshot<'_>,
    draft: &Draft,
    kind: Kind,
    space: Id,
    cites: &[Citation],
) -> Result<Vec<String>> {
    /// Work on more files than this is about none in particular.
    const MOST_FILES: usize = 3;
    let named = &draft.details.about_files;
    // A rule outlasts the files that were at hand when it was given.
    let quoted = cites.iter().find(|cited| cited.id.noun() == Noun::Turn && named.is_empty() && !kind.policy().governs);
    let Some(located) = quoted.map(|cited| snapshot.turn(*cited)).transpose()? else {
        return Ok(named.iter().map(|path| snapshot.path_in_project(path)).collect());
    };
    // Another space may have other readers, who are not to learn what the conversation did.
    let files = if located.conversation.space == space { snapshot.files_edited_around(&located)? } else { Vec::new() };
    Ok(if files.len() <= MOST_FILES { files } else { Vec::new() })
}

/// When the cited words were said, unless that is before the note that this one corrects.
fn observed(snapshot: &Snapshot<'_>, cites: &[Citation], replaced: Option<&NoteState>) -> Result<Timestamp> {
    let turns = cites.iter().filter(|citation| citation.id.noun() == Noun::Turn);
    let times = turns.map(|citation| Ok(snapshot.turn(*citation)?.turn().said.at)).collect::<Result<Vec<_>>>()?;
    let said = times.into_iter().flatten().max().filter(|said| replaced.is_none_or(|old| old.note.start() <= *said));
    Ok(said.unwrap_or(snapshot.now))
}

/// Agents retry, and a retry should not cost the person a second review.
fn same_proposal(snapshot: &Snapshot<'_>, space: Id, note: &Note) -> Result<Option<Id>> {
    let is_same = |state: &&NoteState| {
        let old = &state.note;
        (state.decided, state.space, &old.text) == (Standing::Proposed, space, &note.text)
            && **old == Note { id: old.id, salt: old.salt.clone(), observed: old.observed, ..note.clone() }
    };
    Ok(if snapshot.caller.is_person() {
        None
    } else {
        snapshot.entries_saying(&note.text)?.into_iter().find(is_same).map(NoteState::id)
    })
}

/// `value` with secrets taken out of every string in it.
pub(crate) fn redacted<T: Serialize + DeserializeOwned + Default>(value: &T) -> T {
    fn clean(value: &mut Value) {
        match value {
            Value::String(text) => *text = tidy(&redact(text)),
            Value::Array(values) => values.iter_mut().for_each(clean),
            Value::Object(fields) => fields.values_mut().for_each(clean),
            _ => {}
        }
    }
    let mut value = serde_json::json!(value);
    clean(&mut value);
    serde_json::from_value(value).unwrap_or_default()
}
