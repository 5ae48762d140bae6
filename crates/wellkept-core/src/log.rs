//! Turns receipts into sentences, for `log`, `trace`, undo and the export.
//!
//! Receipts hold no words, so each sentence is made on reading. What the caller may not read yields none.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::domain::space::{PERSONAL, Space};
use crate::domain::state::{Event, NoteState, SOMEONE_SHARING};
use crate::id::Noun;
use crate::store::body::{Partition, Seal};
use crate::store::ledger::{Ledger, Line};
use crate::store::receipt::{Act, Ending, How, Step};
use crate::text::{counted, shorten};
use crate::vault::snapshot::{Snapshot, not_found};
use crate::{Caller, Citation, Filter, Id, Result};

/// One thing that a receipt did.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Logged {
    pub receipt: Id,
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The time came from `KEPT_NOW` or the like, and not from the system's clock.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clock_set: bool,
    pub by: String,
    /// A sentence whose subject is `by`.
    pub text: String,
    /// What it was done to, if that is one thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<Id>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Log {
    /// The latest first.
    pub items: Vec<Logged>,
    pub notices: Vec<String>,
}

impl Caller {
    /// All that was done, or all that was done to one thing, or by one receipt.
    pub fn log(&self, reference: Option<&str>, filter: &Filter) -> Result<Log> {
        self.read(filter, |snapshot| {
            let receipts = reference.and_then(Id::starting_with).filter(|ids| ids.start().noun() == Noun::Receipt);
            let mut items = match (reference, receipts) {
                (Some(reference), None) => history(snapshot, snapshot.resolve(reference)?)?,
                (_, receipts) => {
                    sentences(snapshot, |line, _| receipts.as_ref().is_none_or(|ids| ids.contains(&line.id)))?
                }
            };
            if let (Some(reference), true) = (reference, items.is_empty()) {
                return Err(not_found(reference));
            }
            items.retain(|logged| snapshot.selects_time(logged.at));
            Ok(Log { items: snapshot.page(items), notices: snapshot.notices() })
        })
    }
}

/// What was done to one thing, the latest first. A note's history includes its successors and the operations on it.
pub(crate) fn history(snapshot: &Snapshot<'_>, of: Citation) -> Result<Vec<Logged>> {
    let Some(state) = snapshot.entry(of.id)? else {
        let id = if of.id.noun() == Noun::Turn { snapshot.turn(of)?.conversation.id } else { of.id };
        return sentences(snapshot, |_, act| act.subject() == Some(id));
    };
    let concerns_it = |other: &&NoteState| {
        let targets_it = other.note.operation.as_ref().is_some_and(|operation| operation.targets().contains(&of.id));
        other.id() == of.id || targets_it || state.successors.contains(&other.id())
    };
    let mut events: Vec<&Event> =
        snapshot.readable_entries()?.filter(concerns_it).flat_map(|other| &other.events).collect();
    events.sort_by_key(|event| (event.counter, event.receipt));
    events.into_iter().rev().filter_map(|event| step_sentence(snapshot, event).transpose()).collect()
}

/// A sentence for each `wanted` act in every ledger, the latest first.
pub(crate) fn sentences(snapshot: &Snapshot<'_>, wanted: impl Fn(&Line, &Act) -> bool) -> Result<Vec<Logged>> {
    if !snapshot.access.reads_history() {
        return Ok(Vec::new());
    }
    let mut lines = Ledger::all_lines(snapshot.files())?;
    lines.retain(|line| snapshot.knew(line.receipt.at));
    lines.sort_by_key(|line| Reverse((line.receipt.counter, line.id)));
    let chosen = snapshot.filter.space.as_ref().and_then(|name| snapshot.access.space_named(name).ok());
    let in_chosen = chosen.map(|space| last_seen_in(space, &lines));
    let mut sentences = Vec::new();
    for line in &lines {
        let mut sealed = BTreeSet::new();
        for act in line.receipt.acts.iter().rev().filter(|act| wanted(line, act)) {
            match *act {
                Act::Seal { conversation, .. } => {
                    let found =
                        snapshot.conversation(conversation)?.filter(|found| in_chosen_space(snapshot, found.space));
                    sealed.extend(found.map(|found| found.id));
                }
                Act::Note { note, ref step } => {
                    let state = snapshot.entry(note)?.filter(|state| in_chosen_space(snapshot, state.space));
                    let mut events = state.into_iter().flat_map(|state| &state.events);
                    let event = events.find(|event| event.receipt == line.id && event.step == *step);
                    sentences.extend(event.map(|event| step_sentence(snapshot, event)).transpose()?.flatten());
                }
                Act::Forget { ref ids, .. } if snapshot.caller.is_person() && !ids.is_empty() => {
                    let is_chosen = |id: &Id| in_chosen.as_ref().is_none_or(|chosen| chosen.contains(id));
                    let ids: Vec<Id> = ids.iter().copied().filter(is_chosen).collect();
                    if !ids.is_empty() {
                        sentences.push(logged(snapshot, line, format!("forgot {}", count_by_noun(&ids)), None));
                    }
                }
                Act::Space { space, body } => {
                    let text = charter_words(snapshot, space, body, earlier_charter(&lines, line, space));
                    sentences.extend(text.map(|text| logged(snapshot, line, text, act.subject())));
                }
                _ => {
                    sentences.extend(act_words(snapshot, act)?.map(|text| logged(snapshot, line, text, act.subject())))
                }
            }
        }
        match Vec::from_iter(sealed)[..] {
            [] => {}
            [id] => sentences.push(logged(snapshot, line, format!("sealed turns of the conversation {id}"), Some(id))),
            ref ids => {
                sentences.push(logged(snapshot, line, format!("sealed turns of {} conversations", ids.len()), None))
            }
        }
    }
    // A repository is recognised by several joins at once.
    sentences.dedup_by(|a, b| (a.receipt, &a.text) == (b.receipt, &b.text));
    Ok(sentences)
}

/// The sentence for a line. A remote can claim any author, so one that is not trusted is named only as somebody
/// sharing.
fn logged(snapshot: &Snapshot<'_>, line: &Line, text: String, about: Option<Id>) -> Logged {
    let is_claimed =
        snapshot.access.spaces.iter().any(|space| space.record() == line.partition && space.sharing.distrusts(line));
    let by = if is_claimed { SOMEONE_SHARING.to_owned() } else { line.receipt.by.to_string() };
    Logged { receipt: line.id, at: line.receipt.at, clock_set: line.receipt.clock_set, by, text, about, undone: false }
}

fn in_chosen_space(snapshot: &Snapshot<'_>, space: Id) -> bool {
    snapshot
        .filter
        .space
        .as_ref()
        .is_none_or(|name| snapshot.access.space_named(name).is_ok_and(|chosen| chosen.id == space))
}

/// The words for an act that is neither a segment nor a note's step, if the caller is to see it.
fn act_words(snapshot: &Snapshot<'_>, act: &Act) -> Result<Option<String>> {
    let space = |id: Id| snapshot.access.space(id).filter(|_| in_chosen_space(snapshot, id)).map(|space| &space.name);
    Ok(match *act {
        Act::Move { conversation, space: to } if snapshot.may_read(conversation)? => {
            space(to).map(|name| format!("moved the conversation {conversation} to the space {name}"))
        }
        Act::Document { document, text, .. } => {
            let revision = snapshot.revisions(document)?.into_iter().find(|revision| revision.text == text);
            let revision = revision.filter(|revision| in_chosen_space(snapshot, revision.space));
            revision.map(|revision| format!("sealed the document {} “{}”", revision.citation(), revision.about.title))
        }
        _ if !snapshot.caller.is_person() || snapshot.filter.space.is_some() => None,
        Act::Forget { ref bodies, .. } => Some(format!("gave up {}", counted(bodies.len(), "sealed file"))),
        Act::Hide { ref ids } => Some(format!("hid {} that others had forgotten", count_by_noun(ids))),
        Act::Join { project, to } if to.noun() == Noun::Project => {
            Some(format!("merged the project {project} into {to}"))
        }
        Act::Join { project, .. } => Some(format!("recognised the project {project} by its first commit")),
        Act::Unread { space } => Some(format!("had the space {} compiled again", snapshot.space_name(space))),
        Act::Part { project, .. } => Some(format!("made {project} a project of its own again")),
        Act::Keep { ref ids } => Some(format!("answered for {}", count_by_noun(ids))),
        _ => None,
    })
}

/// The space's charter before `line`, among `lines`, the latest first.
fn earlier_charter(lines: &[Line], line: &Line, id: Id) -> Option<Seal> {
    let earlier = &lines[lines.partition_point(|other| other.receipt.counter >= line.receipt.counter)..];
    earlier.iter().flat_map(|line| line.receipt.acts.iter().rev()).find_map(|act| match *act {
        Act::Space { space, body } if space == id => Some(body),
        _ => None,
    })
}

fn charter_words(snapshot: &Snapshot<'_>, id: Id, new: Seal, old: Option<Seal>) -> Option<String> {
    let name = &snapshot.access.space(id).filter(|_| in_chosen_space(snapshot, id))?.name;
    let read = |seal| Partition::Private.read_salted::<Space>(snapshot.files(), seal).ok();
    if old.is_none() && id != PERSONAL {
        return Some(format!("created the space {name}"));
    }
    let changes =
        read(new).zip(old.map_or_else(|| Some(Space::personal()), read)).map(|(new, old)| new.changes_from(&old));
    let changes = changes.filter(|changes| !changes.is_empty()).map(|changes| format!(": {}", changes.join(", ")));
    Some(format!("changed the space {name}{}", changes.unwrap_or_default()))
}

/// The sentence for one step in the life of a note, if the caller is to see it.
pub(crate) fn step_sentence(snapshot: &Snapshot<'_>, event: &Event) -> Result<Option<Logged>> {
    let may_read = snapshot.access.reads_history() && snapshot.access.reads_event(event);
    let Some(state) = snapshot.entry(event.subject)?.filter(|_| may_read) else { return Ok(None) };
    // The sentence quotes the revision that was current at the time.
    let so_far =
        state.events.iter().filter(|earlier| earlier.counter <= event.counter && snapshot.access.reads_event(earlier));
    let then = event
        .step
        .revision()
        .or(so_far.filter(|earlier| !earlier.undone).filter_map(|earlier| earlier.step.revision()).next_back());
    let then = Citation::new(state.id(), then.unwrap_or(state.seal).revision());
    let Some((note, _)) = snapshot.unless_damaged(snapshot.note(state, then))? else { return Ok(None) };
    let it = match &note.operation {
        Some(operation) => format!("the change {} ({operation})", note.id),
        None => {
            format!("the {} {} “{}”", note.kind, note.id, shorten(note.text.lines().next().unwrap_or_default(), 60))
        }
    };
    let why = event
        .remark
        .as_ref()
        .filter(|remark| !remark.is_empty())
        .map(|remark| format!(": {remark}"))
        .unwrap_or_default();
    let text = match event.step {
        Step::Propose { .. } if event.receipt == state.first().receipt => format!("proposed {it}"),
        Step::Propose { .. } => format!("revised the proposal of {it}"),
        Step::Accept { how: How::Written, .. } if note.operation.is_some() => format!("made {it}"),
        Step::Accept { how: How::Written, .. } => format!("wrote {it}"),
        Step::Accept { how: How::Approved, .. } => format!("approved {it}"),
        Step::Accept { how: How::Edited, .. } => format!("accepted new words for {it}"),
        Step::Accept { how: How::HandEdited, .. } => format!("hand-edited {it}"),
        Step::Accept { how: How::Moved, .. } => {
            format!("moved {it} to the space {}", snapshot.space_name(event.record.unwrap_or(state.space)))
        }
        Step::Reject { .. } => format!("rejected {it}{why}"),
        Step::Revoke { how: Ending::Moved, .. } | Step::Quote { .. } | Step::Lose { .. } | Step::Resemble { .. } => {
            return Ok(None);
        }
        Step::Revoke { .. } => format!("revoked {it}{why}"),
        Step::Cite { citation } if snapshot.may_read(citation.id)? => format!("cited {citation} for {it}"),
        Step::Cite { .. } => return Ok(None),
        Step::Reaffirm { .. } => format!("reaffirmed {it}"),
        Step::Undo { receipt } => format!("undid {receipt} for {it}"),
    };
    let text = text + &event.through.as_ref().map(|tool| format!(", in a form of {tool}")).unwrap_or_default();
    let Event { receipt, at, clock_set, undone, .. } = *event;
    Ok(Some(Logged { receipt, at, clock_set, by: event.author(), text, about: Some(note.id), undone }))
}

/// The things that `lines`, the latest first, last put in `space`. The catalog cannot say this of what was forgotten.
fn last_seen_in(space: &Space, lines: &[Line]) -> HashSet<Id> {
    let mut inside = HashSet::new();
    let mut conversations = HashMap::new();
    for (line, act) in lines.iter().rev().flat_map(|line| line.receipt.acts.iter().map(move |act| (line, act))) {
        let (ids, is_inside) = match *act {
            Act::Seal { conversation, body, space: to, .. } => {
                conversations.insert(body, conversation);
                (vec![conversation], to == space.id)
            }
            Act::Move { conversation: id, space: to }
            | Act::Note { note: id, step: Step::Propose { space: to, .. } | Step::Accept { space: Some(to), .. } } => {
                (vec![id], to == space.id)
            }
            Act::Note { note: id, step: Step::Accept { .. } } | Act::Document { document: id, .. } => {
                (vec![id], line.partition == space.record())
            }
            // A turn that was forgotten by itself is placed by the segment that held it.
            Act::Forget { ref ids, ref bodies, ref resealed } => {
                for (old, new) in resealed {
                    conversations.extend(conversations.get(old).map(|conversation| (*new, *conversation)));
                }
                let segments = bodies.iter().chain(resealed.iter().map(|(old, _)| old));
                let is_inside = segments.filter_map(|seal| conversations.get(seal)).any(|id| inside.contains(id));
                (ids.iter().copied().filter(|id| id.noun() == Noun::Turn).collect(), is_inside)
            }
            _ => continue,
        };
        for id in ids {
            if is_inside {
                inside.insert(id);
            } else {
                inside.remove(&id);
            }
        }
    }
    inside
}

/// Counts ids by what they name: "1 conversation, 12 turns".
fn count_by_noun(ids: &[Id]) -> String {
    let nouns = [Noun::Space, Noun::Conversation, Noun::Turn, Noun::Document, Noun::Note];
    let counts =
        nouns.map(|noun| (ids.iter().filter(|id| id.noun() == noun).count(), format!("{noun:?}").to_lowercase()));
    counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(*count, noun))
        .collect::<Vec<_>>()
        .join(", ")
}
