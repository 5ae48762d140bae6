//! What the person is shown of a note in review: its quotes in their surroundings, what it would change, and any reason
//! for doubt. All of it is checked against the present state, not taken from when the note was proposed.

use super::audience;
use super::diff::{Difference, differences};
use super::question::Question;
use crate::domain::relation::Link;
use crate::domain::state::NoteState;
use crate::id::Noun;
use crate::notes::corrections;
use crate::vault::seen::Seen;
use crate::vault::snapshot::Snapshot;
use crate::{Attention, Cause, Citation, Concern, Flag, Id, Item, Operation, Relation, Result, shorten};
use serde::Serialize;
use std::collections::{HashMap, HashSet};

const UNBACKED: &str = "No checked quote supports this.";

/// An item with all that is needed to decide on it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReviewItem {
    #[serde(flatten)]
    pub item: Item,
    pub question: Question,
    /// What the person must be told before they decide, by itself or in a group. Each is a sentence.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Something is wrong with it, so a yes to its group leaves it out unless the person picks it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub doubtful: bool,
    #[serde(skip)]
    pub seen: Seen,
    /// Why an accepted note is here. Notes with the same cause and source come together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<Concern>,
    /// Each quote in its surroundings.
    pub context: Vec<Vec<Item>>,
    /// What it would replace or change, or what happened to it.
    pub about: Vec<Item>,
    /// What it has in common with its neighbours, which can be decided along with it.
    pub group: String,
    /// How its words differ from those that it would replace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<Difference>,
    /// Why it no longer applies, as checked just now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obsolete: Option<String>,
    /// Who will be able to read it once it is approved, as a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readers: Option<String>,
    /// Its own space is closed to agents, and it can be approved into this one instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_space: Option<String>,
    /// It is one of two notes that contradict each other, of which the newer can replace the older.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
}

impl ReviewItem {
    /// It is a proposal that only seems to contradict a note, and the person can say that both hold.
    pub fn can_stand_beside(&self) -> bool {
        self.correction.is_some() && self.question == Question::Proposal
    }

    /// The open space into which all of a group can be approved.
    pub fn open_space_of(group: &[Self]) -> Option<&str> {
        group.first()?.open_space.as_deref().filter(|_| group.iter().all(|it| it.open_space == group[0].open_space))
    }
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Correction {
    pub new: Citation,
    pub old: Citation,
    /// The old one's, where the new one will be.
    pub space: String,
    /// Who will read it there, as a sentence, if it is in another space now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readers: Option<String>,
}

/// An accepted note by its space, its project and its words.
pub(super) type Wordings<'a> = HashMap<(Id, Option<Id>, &'a str), Id>;

pub(super) fn wording(state: &NoteState) -> (Id, Option<Id>, &str) {
    (state.space, state.note.project.as_ref().map(|project| project.id()), &state.note.text)
}

/// `because` is the concern for which an accepted note is here. A proposal has none.
pub(super) fn note_item(
    snapshot: &Snapshot<'_>,
    state: &NoteState,
    because: Option<Concern>,
    group: String,
    accepted: &Wordings<'_>,
) -> Result<ReviewItem> {
    let in_context = |citation: Citation| match citation.id.noun() {
        Noun::Turn => snapshot.in_context(citation, 1).ok(),
        _ => snapshot.item(citation).ok().map(|item| vec![item]),
    };
    let changed = changed_by(state).filter(|_| because.is_none()).map(|link| link.to);
    let operation = state.note.operation.iter().filter(|operation| operation.replaced_words().is_none());
    let targets = operation.flat_map(|operation| operation.targets()).map(Citation::from);
    let source = because.iter().map(|concern| concern.source).filter(|source| *source != state.citation());
    let mut about: Vec<Item> = changed.chain(targets).chain(source).filter_map(|at| snapshot.item(at).ok()).collect();
    let correction = correction(snapshot, state, because.as_ref())?;
    let old = correction.as_ref().map(|correction| correction.old).filter(|_| because.is_none());
    about.extend(old.filter(|old| about.iter().all(|item| item.id != old.id)).and_then(|old| snapshot.item(old).ok()));
    let successors: Vec<Item> = about.iter().filter_map(|item| snapshot.item(item.successor?).ok()).collect();
    let item = snapshot.note_item(state)?;
    let obsolete = if because.is_none() { obsolescence(snapshot, state, accepted)? } else { None };
    let mut doubts = doubts(&item, obsolete.as_deref());
    doubts.extend(rejected_before(snapshot, &item));
    doubts.extend(old.map(|old| format!("It seems to contradict {}, which holds now.", old.id)));
    doubts
        .extend(correction.iter().filter_map(|it| Some(format!("If it replaces the older: {}", it.readers.as_ref()?))));
    let is_new_claim = because.is_none() && state.note.operation.is_none();
    let is_unbacked = is_new_claim && state.cites().next().is_none();
    let unbacked = (is_unbacked && doubts.is_empty()).then(|| UNBACKED.to_owned());
    Ok(ReviewItem {
        item,
        question: if because.is_some() { Question::Flagged } else { Question::Proposal },
        doubtful: because.is_none() && !doubts.is_empty(),
        warnings: doubts
            .into_iter()
            .chain(unbacked)
            .chain(habit(snapshot, state).filter(|_| because.is_none()))
            .collect(),
        seen: snapshot.seen(state.id())?,
        context: state.cites().filter_map(in_context).collect(),
        about: [about, successors].concat(),
        group,
        diff: because.is_none().then(|| diff(snapshot, state)).flatten().unwrap_or_default(),
        obsolete,
        readers: snapshot.access.space(state.space).filter(|_| is_new_claim).map(audience::readers),
        open_space: audience::open_space(snapshot, state).filter(|_| is_new_claim).map(|space| space.name.clone()),
        correction,
        because,
    })
}

/// The correction that a proposal would make, or that the newer of two notes in conflict would.
pub(super) fn correction(
    snapshot: &Snapshot<'_>,
    state: &NoteState,
    because: Option<&Concern>,
) -> Result<Option<Correction>> {
    let rival = because.filter(|concern| {
        concern.source.id != state.id() && matches!(concern.cause, Cause::Conflict | Cause::Challenged)
    });
    let rival = rival.map(|concern| snapshot.entry(concern.source.id)).transpose()?.flatten();
    let new = match rival {
        Some(rival) if rival.accepted > state.accepted => rival,
        None if because.is_some() => return Ok(None),
        _ => state,
    };
    let is_the_pair = |old: &&NoteState| rival.is_none_or(|rival| [rival.id(), state.id()].contains(&old.id()));
    let Some(old) = corrections::replaceable(snapshot, new)?.filter(is_the_pair) else { return Ok(None) };
    let moves_to = snapshot.access.space(old.space).filter(|_| old.space != new.space);
    let space = snapshot.space_name(old.space);
    Ok(Some(Correction { new: new.citation(), old: old.citation(), space, readers: moves_to.map(audience::readers) }))
}

/// How often it was said is told, and raises nothing.
fn habit(snapshot: &Snapshot<'_>, state: &NoteState) -> Option<String> {
    let conversations: HashSet<Id> = state.cites().filter_map(|cited| snapshot.conversation_of(cited)).collect();
    (conversations.len() > 1).then(|| format!("It rests on words from {} conversations.", conversations.len()))
}

/// The words of the rejected proposal that this one is like, so that the two can be compared.
fn rejected_before(snapshot: &Snapshot<'_>, item: &Item) -> Option<String> {
    let like = item.concerns.iter().find(|concern| concern.flag == Flag::LikeRejected)?;
    let (words, _) = snapshot.text(like.source).ok()?;
    Some(format!("You rejected something like it: “{}”", shorten(&words, 200)))
}

fn diff(snapshot: &Snapshot<'_>, state: &NoteState) -> Option<Vec<Difference>> {
    let text = |citation: Citation| snapshot.text(citation.id.into()).ok().map(|(text, _)| text);
    let (old, new) = match &state.note.operation {
        Some(Operation::Guide { replaces, .. } | Operation::Describe { replaces }) => {
            (replaces.clone(), state.note.text.clone())
        }
        Some(Operation::Link { from, relation: Relation::Supersedes, to }) => (text(*to)?, text(*from)?),
        _ => {
            let replaced = changed_by(state).find(|link| link.relation == Relation::Supersedes)?;
            (text(replaced.to)?, state.note.text.clone())
        }
    };
    Some(differences(&old, &new))
}

pub(super) fn accepted_wordings<'a>(snapshot: &'a Snapshot<'_>) -> Result<Wordings<'a>> {
    let is_claim = |state: &&NoteState| state.is_accepted(snapshot.now) && state.note.operation.is_none();
    Ok(snapshot.entries()?.filter(is_claim).map(|state| (wording(state), state.id())).collect())
}

/// What has happened since the proposal was made that leaves it with no point.
fn obsolescence(snapshot: &Snapshot<'_>, state: &NoteState, accepted: &Wordings<'_>) -> Result<Option<String>> {
    let operation = state.note.operation.as_ref();
    // A challenge to a proposal keeps its point, whatever becomes of that.
    let has_held = |id| snapshot.entry(id).is_ok_and(|target| target.is_none_or(|target| target.accepted.is_some()));
    let changed = changed_by(state).filter(|link| link.relation == Relation::Supersedes || has_held(link.to.id));
    let grounds = changed.map(|link| link.to.id).chain(state.cites().map(Citation::id).filter(|_| operation.is_some()));
    let fallen = grounds.filter(|id| id.noun() == Noun::Note).filter_map(|id| snapshot.accepted(id).err());
    let overtaken = snapshot.check_still_applies(state).err().into_iter().chain(fallen);

    // One side of a conflict is not to be let rest.
    let (subject, flag) = match operation {
        Some(&Operation::Attend { note, attention: Attention::Dormant }) => {
            (snapshot.entry(note)?.unwrap_or(state), Flag::Contested)
        }
        _ => (state, Flag::Unsupported),
    };
    let flagged = snapshot.concerns(subject)?.into_iter().filter(|concern| concern.flag == flag);
    let twin = accepted.get(&wording(state)).filter(|twin| changed_by(state).all(|link| link.to.id != **twin));
    let twin = twin.filter(|_| operation.is_none()).map(|twin| format!("{twin} says this already."));
    Ok(overtaken.map(|error| error.to_string()).chain(flagged.map(|concern| concern.reason)).chain(twin).next())
}

/// The reasons not to take a note at its word.
fn doubts(item: &Item, obsolete: Option<&str>) -> Vec<String> {
    let mut doubts = Vec::from_iter(obsolete.map(|why| format!("No longer applies: {why}")));
    let Some(note) = &item.note else { return doubts };
    let unavailable = note.cites.iter().filter_map(|cite| cite.unavailable);
    doubts.extend(unavailable.map(|why| format!("A quote cannot be shown: {why}.")));
    doubts.extend(note.awaited_quote.iter().map(|quote| {
        format!("You said “{quote}”, as the agent reported it. That conversation is not kept here yet, so this is unchecked.")
    }));
    doubts
}

pub(super) fn changed_by(state: &NoteState) -> impl Iterator<Item = &Link> {
    state.note.relations.iter().filter(|link| matches!(link.relation, Relation::Supersedes | Relation::Challenges))
}
