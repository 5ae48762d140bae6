//! Listing, renaming, merging and splitting subjects. Each change is a note, so an agent's is a proposal.

use std::collections::BTreeMap;

use serde::Serialize;

use super::finding::Subject;
use crate::domain::names::{key, mentions};
use crate::domain::space::{PERSONAL, Space};
use crate::domain::state::NoteState;
use crate::notes::operations::{add_alias, add_operation};
use crate::notes::remember::redacted;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Caller, Error, Filter, Found, Id, Operation, Result};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SubjectEntry {
    pub title: String,
    /// What to give `show`.
    pub reference: String,
    pub space: String,
    /// Its other names in the glossary.
    pub aliases: Vec<String>,
    pub notes: usize,
}

impl Caller {
    /// The subjects that have a page or are in the glossary. Of a project, those that have notes of it.
    pub fn subjects(&self, filter: &Filter) -> Result<Vec<SubjectEntry>> {
        self.read(filter, |snapshot| {
            let mut entries = Vec::new();
            for space in snapshot.access.spaces.iter().filter(|space| is_asked_for(snapshot, space)) {
                let mut subjects = super::of_space(snapshot, space)?;
                let glossary = snapshot.glossary(Some(space.id))?;
                let is_unused = |key: &String| subjects.iter().all(|subject| subject.key != *key);
                let unused = glossary.entries().filter(|names| names.len() > 1 && is_unused(&names[0].key));
                let unused: Vec<_> = unused.map(Subject::without_notes).collect();
                // Its notes may have gone to a space that others cannot read.
                subjects.extend(unused.into_iter().filter(|_| self.is_person()));
                if filter.project.is_some() {
                    subjects.iter_mut().for_each(|subject| subject.notes.retain(|state| snapshot.in_scope(state)));
                    subjects.retain(|subject| !subject.notes.is_empty());
                }
                entries.extend(subjects.into_iter().map(|subject| SubjectEntry {
                    reference: subject.reference(),
                    space: space.name.clone(),
                    notes: subject.notes.len(),
                    title: subject.title,
                    aliases: subject.aliases,
                }));
            }
            Ok(entries)
        })
    }

    /// The old title stays as another name.
    pub fn rename_subject(&self, old: &str, new: &str, space: Option<&str>) -> Result<Found> {
        self.edit_subjects(|snapshot, batch| {
            let found = existing(snapshot, old, space)?;
            let [(space, subject)] = &found[..] else { return Err(in_several_spaces()) };
            let taken = called(snapshot, new, Some(&space.to_string()))?;
            if taken.iter().any(|(_, other)| other.key != subject.key && other.is_founded) {
                return Err(Error::refused(format!(
                    "{new:?} is another subject. Merge the two, or choose another title."
                )));
            }
            Ok(vec![add_alias(snapshot, batch, *space, [&subject.title, new], "")?])
        })
    }

    /// Makes each of `names` another name for `into`, in the spaces that have both. No note need bear them yet.
    pub fn merge_subjects(&self, names: &[String], into: &str, space: Option<&str>) -> Result<Found> {
        self.edit_subjects(|snapshot, batch| {
            let mut made = Vec::new();
            for name in names {
                let titles = |name| -> Result<BTreeMap<Id, String>> {
                    Ok(called(snapshot, name, space)?.into_iter().map(|(space, it)| (space, it.title)).collect())
                };
                let (from, to) = (titles(name.as_str())?, titles(into)?);
                let mut spaces: Vec<Id> = from.keys().copied().filter(|space| to.contains_key(space)).collect();
                if spaces.is_empty() {
                    spaces.push(match (&from.keys().chain(to.keys()).collect::<Vec<_>>()[..], space) {
                        ([only], _) => **only,
                        ([], Some(named)) => snapshot.access.space_named(named)?.id,
                        ([], None) => PERSONAL,
                        _ => return Err(in_several_spaces()),
                    });
                }
                for space in spaces {
                    let (name, into) = (from.get(&space).unwrap_or(name), to.get(&space).map_or(into, String::as_str));
                    if key(name) == key(into) {
                        return Err(Error::refused(format!("{name:?} is that subject already. Name another.")));
                    }
                    made.push(add_alias(snapshot, batch, space, [name, into], "")?);
                }
            }
            Ok(made)
        })
    }

    /// Moves `notes` from a subject to `new`. Without any, it takes back the name `new`, or the notes that mention it.
    pub fn split_subject(&self, subject: &str, new: &str, notes: &[String], space: Option<&str>) -> Result<Found> {
        self.edit_subjects(|snapshot, batch| {
            let named = notes.iter().map(|note| Ok(snapshot.entry_at(note)?.0.id())).collect::<Result<Vec<_>>>()?;
            let found = existing(snapshot, subject, space)?;
            let has = |id: &Id| found.iter().flat_map(|(_, subject)| &subject.notes).any(|state| state.id() == *id);
            if let Some(stranger) = named.iter().find(|id| !has(id)) {
                return Err(Error::refused(format!("{stranger} is not filed under {subject:?}. Name notes that are.")));
            }
            let is_moved = |state: &&&NoteState| match named.is_empty() {
                true => {
                    [&state.note.text].into_iter().chain(&state.note.subjects).any(|it| mentions(&key(it), &key(new)))
                }
                false => named.contains(&state.id()),
            };
            let mut made = Vec::new();
            for (space, subject) in &found {
                let is_alias = subject.aliases.iter().any(|alias| key(alias) == key(new));
                if subject.key == key(new) {
                    return Err(Error::invalid(format!(
                        "{new:?} is the subject's own name. Give the new one another."
                    )));
                } else if is_alias {
                    made.push(add_alias(snapshot, batch, *space, [new, new], "")?);
                }
                for state in subject.notes.iter().filter(is_moved).filter(|_| !is_alias || !named.is_empty()) {
                    let (from, subject) = (subject.title.clone(), redacted(&new.to_owned()));
                    made.push(add_operation(snapshot, batch, Operation::File { note: state.id(), from, subject }, "")?);
                }
            }
            let nothing =
                || Error::invalid(format!("no note of {subject:?} mentions {new:?}. Name the notes to move."));
            Some(made).filter(|made| !made.is_empty()).ok_or_else(nothing)
        })
    }

    fn edit_subjects(&self, plan: impl FnOnce(&Snapshot<'_>, &mut Batch) -> Result<Vec<Id>>) -> Result<Found> {
        self.write(plan, |snapshot, made| snapshot.found(made))
    }
}

/// A name may be private, so it is never carried into another space unasked.
fn in_several_spaces() -> Error {
    Error::invalid("several spaces have notes on that, and each has its own names. Say which space is meant.")
}

fn is_asked_for(snapshot: &Snapshot<'_>, space: &Space) -> bool {
    let named = snapshot.filter.space.as_ref().map(|name| snapshot.access.space_named(name).map(|named| named.id));
    named.map_or(!space.retired, |named| named.is_ok_and(|named| named == space.id))
}

/// The subject of this name in each space that has one, or in the space `only`.
pub(crate) fn called<'a>(snapshot: &'a Snapshot<'_>, name: &str, only: Option<&str>) -> Result<Vec<(Id, Subject<'a>)>> {
    let only = only.map(|name| snapshot.access.space_named(name)).transpose()?;
    let mut found = Vec::new();
    for space in snapshot.access.spaces.iter().filter(|space| only.map_or(!space.retired, |only| only.id == space.id)) {
        let with_notes = super::all_in(snapshot, space)?.into_iter().filter(|subject| subject.is_called(name));
        let subject = with_notes.max_by_key(|subject| subject.key == key(name));
        let listed =
            snapshot.glossary(Some(space.id))?.entries().map(Subject::without_notes).find(|it| it.is_called(name));
        found.extend(subject.or(listed).map(|subject| (space.id, subject)));
    }
    Ok(found)
}

fn existing<'a>(snapshot: &'a Snapshot<'_>, name: &str, only: Option<&str>) -> Result<Vec<(Id, Subject<'a>)>> {
    let missing = || Error::not_found(format!("there is no subject {name:?}. Name one that is listed."));
    Some(called(snapshot, name, only)?).filter(|found| !found.is_empty()).ok_or_else(missing)
}
