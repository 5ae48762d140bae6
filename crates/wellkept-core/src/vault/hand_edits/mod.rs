//! Turns what the person did to the working copy into receipts. What cannot be taken in is reported and left alone.

mod deletions;

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::change::{Batch, Change, is_purged};
use super::view::View;
use super::working_copy::{
    Agreement, Listing, Manifest, Written, charter_file, file_name, notes_folder, render_charter,
};
use crate::evidence::redact::redact;
use crate::id::Noun;
use crate::knowledge::entry::Entry;
use crate::knowledge::markdown::{self, Fields};
use crate::knowledge::note::{Note, id_in_file_name};
use crate::knowledge::relation::Link;
use crate::knowledge::space::Space;
use crate::store::body::{Seal, salt};
use crate::store::disk::Stamp;
use crate::store::files::to_json;
use crate::store::receipt::{Ending, How, Step};

use crate::vault::checks::MAX_NOTE_BYTES;
use crate::{Audience, Error, Id, Origin, Problem, Relation, Result, Standing};

pub(super) struct HandEdits<'a> {
    change: &'a Change<'a>,
    view: &'a View<'a>,
    batch: &'a mut Batch,
    /// The file that each note has.
    homes: HashMap<Id, String>,
    held: BTreeSet<String>,
    outcome: Agreement,
}

/// A file that is not as it was written.
struct Edited<'a> {
    name: &'a str,
    stamp: Stamp,
    space: &'a Space,
    was: Option<&'a Written>,
}

/// The thing that a file is now known to be, and the revision of it that the file says.
type Taken = (Id, Option<Seal>);

impl<'a> HandEdits<'a> {
    /// Returns the files that must be left alone, and why.
    pub(super) fn take(
        change: &'a Change<'a>,
        view: &'a View<'a>,
        listing: &Listing,
        manifest: &mut Manifest,
        batch: &'a mut Batch,
    ) -> Result<(BTreeSet<String>, Agreement)> {
        let present = manifest.iter().filter(|(name, _)| listing.contains_key(*name));
        let homes = present.map(|(name, written)| (written.id, name.clone())).collect();
        let mut edits = Self { change, view, batch, homes, held: BTreeSet::new(), outcome: Agreement::default() };
        let surviving: BTreeSet<String> = edits.homes.values().map(|name| parent(name).to_owned()).collect();
        for (name, &stamp) in listing {
            let was = manifest.get(name);
            let space = view.access.spaces.iter().find(|space| name.starts_with(&format!("{}/", space.folder())));
            let Some(space) = space.filter(|_| was.is_none_or(|was| was.stamp != Some(stamp))) else { continue };
            match edits.take_file(&Edited { name, stamp, space, was }) {
                Ok((id, seal)) => {
                    edits.homes.insert(id, name.clone());
                    manifest.insert(name.clone(), Written { id, seal, stamp: Some(stamp) });
                }
                Err(error @ Error::Cache(_)) => return Err(error),
                Err(error) => edits.hold(name, format!("This file was left as it is and not taken in: {error}")),
            }
        }
        edits.take_deletions(listing, &surviving, manifest)?;
        Ok((edits.held, edits.outcome))
    }

    fn hold(&mut self, name: &str, message: String) {
        self.held.insert(name.to_owned());
        self.outcome.problems.push(Problem::new(&self.view.files().path(name), None, message));
    }

    fn take_file(&mut self, file: &Edited<'_>) -> Result<Taken> {
        let invalid = |cause: String| Error::Invalid(format!("{cause}. Correct it and save it again."));
        if file.stamp.length > 2 * MAX_NOTE_BYTES as u64 {
            return Err(Error::Invalid("it is too long for a note. Keep it with `kept add`.".to_owned()));
        }
        let bytes = self.view.files().read(file.name)?.unwrap_or_default();
        let claimed = self.claimed_id(&bytes).or(file.was.map(|was| was.id));
        if let Some(id) = claimed.filter(|id| self.view.catalog.is_forgotten(*id).unwrap_or(false)) {
            // What was here when the note was forgotten goes with it. What came later may be new writing.
            let is_later = is_purged(self.view.files(), &self.view.catalog)?;
            let refusal =
                format!("{id} was forgotten. Delete this file, or remove its `id` line to keep it as a new note.");
            return if is_later { Err(Error::Invalid(refusal)) } else { Ok((id, None)) };
        }
        // It may be another file's new name, and a mistake in it must not count as that file's deletion.
        claimed.map(|id| self.homes.entry(id).or_insert_with(|| file.name.to_owned()));
        let (fields, text) = markdown::split(&bytes).map_err(invalid)?;
        let words = format!("{}\n{text}", to_json(&fields));
        if redact(&words) != words {
            return Err(invalid("it seems to hold a secret".to_owned()));
        }
        self.change.check_writable(&file.space.record())?;
        if file.name == charter_file(file.space) {
            return Ok(self.take_charter(file.space, fields, text));
        }
        let entry = claimed.map(|id| self.known(id)).transpose()?;
        let note = self.assemble(file, entry, fields, text).map_err(invalid)?;
        match entry {
            Some(entry)
                if self.homes[&entry.id()] == file.name && file.was.is_none() && !entry.was_in(file.space.id) =>
            {
                let (id, here, there) = (entry.id(), &file.space.name, self.view.space_name(entry.space));
                Err(Error::Invalid(format!(
                    "the note is still in the space {there}. To move it: kept move {id} {here}"
                )))
            }
            Some(entry) if self.homes[&entry.id()] == file.name => self.take_revision(file, entry, note),
            // A crash came between writing the note's new file and removing its old one.
            Some(entry) if note == *entry.note && file_name(self.view, entry).as_deref() == Some(file.name) => {
                Ok((entry.id(), Some(entry.seal)))
            }
            Some(entry) if note == *entry.note => Err(Error::Invalid(format!(
                "it is a copy of {}. Change it to make it a new note, or delete it.",
                self.homes[&entry.id()]
            ))),
            _ => self.take_new(file, note),
        }
    }

    /// Read without parsing, so that even a file with a mistake in it is known for what it is.
    fn claimed_id(&self, bytes: &[u8]) -> Option<Id> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let front_matter = text.trim_start().strip_prefix("---")?.split("\n---").next()?;
        let mut pairs = front_matter.lines().filter_map(|line| line.split_once(':'));
        let (_, id) = pairs.find(|(key, _)| key.trim_end().trim_matches(['"', '\'']).eq_ignore_ascii_case("id"))?;
        id.trim().trim_matches(['"', '\'']).parse().ok()
    }

    fn known(&self, id: Id) -> Result<&'a Entry> {
        self.view.entry(id)?.filter(|entry| entry.note.motion.is_none()).ok_or_else(|| {
            Error::Invalid(format!("this vault has no note {id}. Remove the `id` line to keep it as a new note."))
        })
    }

    /// Fills in what the person left out, and what is not theirs to set.
    fn assemble(
        &self,
        file: &Edited<'_>,
        entry: Option<&Entry>,
        mut fields: Fields,
        text: String,
    ) -> Result<Note, String> {
        let base = entry.map(|entry| &*entry.note);
        if let Some(base) = base.filter(|_| fields.is_empty()) {
            return Ok(Note { text, ..base.clone() });
        }
        fields.remove("motion");
        if base.is_none() {
            // Wiki links may use the name that the person gave the file, and their own ids are theirs to keep.
            let stem = file.name.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map(|(stem, _)| stem);
            let title = stem.filter(|stem| id_in_file_name(stem).is_none() && !fields.contains_key("title"));
            fields.extend(title.map(|title| ("title".to_owned(), title.into())));
            let own_id = fields.remove("id");
            fields.extend(own_id.map(|id| ("former_id".to_owned(), id)));
        }
        fields.insert("id".to_owned(), json!(base.map_or_else(|| new_id(file), |base| base.id)));
        fields.insert("origin".to_owned(), json!(base.map_or(Origin::Person, |base| base.origin)));
        fields.insert("salt".to_owned(), json!(base.map_or_else(salt, |base| base.salt.clone())));
        fields.entry("observed").or_insert(json!(base.map_or(self.view.now, |base| base.observed)));
        markdown::assemble(fields, text, self.view.caller.clock().zone())
    }

    fn take_charter(&mut self, space: &Space, mut fields: Fields, guidance: String) -> Taken {
        let purpose = fields.remove("purpose").map_or_else(|| space.purpose.clone(), markdown::text);
        let edited = Space { purpose, guidance, ..space.clone() };
        if edited != *space {
            self.batch.charter(&edited);
        }
        // Any other key, such as an audience, means nothing here and must not look as if it did.
        (space.id, fields.is_empty().then(|| Seal::of(render_charter(&edited).as_bytes())))
    }

    fn take_revision(&mut self, file: &Edited<'_>, entry: &Entry, note: Note) -> Result<Taken> {
        let (id, was) = (entry.id(), file.was.filter(|was| was.stamp.is_some()));
        let deletion = entry.events.iter().rfind(|event| event.is_decision() && !event.undone);
        let deletion = deletion.filter(|event| matches!(event.step, Step::Revoke { how: Ending::Deleted, .. }));
        let revived = deletion.filter(|_| was.is_none()).map(|event| event.receipt);
        // With no record of the file, one that says an earlier revision is merely behind.
        let unchanged = entry.events.iter().rfind(|event| {
            let seal = event.step.revision();
            event.note.as_deref() == Some(&note) && (seal == Some(entry.seal) || was.is_none_or(|was| was.seal == seal))
        });
        if unchanged.is_none() {
            self.view.check(&note, Some(entry))?;
        }
        if let Some(receipt) = revived {
            self.batch.step(&entry.shelf, id, Step::Undo { receipt });
        }
        if let Some(event) = unchanged {
            return Ok((id, event.step.revision()));
        }
        match if revived.is_some() { Standing::Accepted } else { entry.standing(self.view.now) } {
            Standing::Proposed => Ok((id, Some(self.batch.propose(entry.space, &note)))),
            Standing::Accepted if entry.note.governs() || self.needs_review(entry.space, &note)? => {
                self.propose_instead(file, entry, note).map(|()| (id, None))
            }
            Standing::Accepted => {
                let seen = was.and_then(|was| was.seal).filter(|seal| *seal != entry.seal);
                let replaces = seen.map_or_else(|| entry.heads.clone(), |seal| vec![seal]);
                self.view.settle_flags(self.batch, entry)?;
                Ok((id, Some(self.accept(self.view.access.space(entry.space).unwrap_or(file.space), &note, replaces))))
            }
            standing => {
                Err(Error::Invalid(format!("{id} is {standing}. Remove the `id` line to keep this as a new note.")))
            }
        }
    }

    fn take_new(&mut self, file: &Edited<'_>, note: Note) -> Result<Taken> {
        let note = Note { id: new_id(file), origin: Origin::Person, salt: salt(), ..note };
        if self.view.entry(note.id)?.is_none() {
            self.view.check(&note, None)?;
            if file.name.starts_with(&notes_folder(file.space)) && !self.needs_review(file.space.id, &note)? {
                self.accept(file.space, &note, Vec::new());
            } else {
                self.batch.propose(file.space.id, &note);
            }
        }
        Ok((note.id, None))
    }

    /// The edit as a successor that waits for review. Saving again revises that proposal.
    fn propose_instead(&mut self, file: &Edited<'_>, old: &Entry, mut note: Note) -> Result<()> {
        // It is made of the old words, so it goes if they are forgotten.
        let links = [Relation::Supersedes, Relation::DerivedFrom].map(|relation| Link {
            relation,
            to: old.id().into(),
            why: None,
        });
        let replaced: Vec<_> = old
            .note
            .relations
            .iter()
            .filter(|link| link.relation == Relation::Supersedes)
            .map(|link| link.to)
            .collect();
        note.relations.retain(|link| !replaced.contains(&link.to));
        note.relations.extend(links.clone());
        let is_pending_edit = |entry: &&Entry| {
            entry.decided == Standing::Proposed
                && entry.note.origin == Origin::Person
                && entry.note.relations.ends_with(&links)
        };
        let pending = self.view.entries()?.find(is_pending_edit).map(|entry| &*entry.note);
        let note = match pending {
            Some(pending) => Note {
                id: pending.id,
                salt: pending.salt.clone(),
                observed: pending.observed,
                origin: Origin::Person,
                ..note
            },
            None => Note { id: new_id(file), salt: salt(), observed: self.view.now, origin: Origin::Person, ..note },
        };
        if pending != Some(&note) {
            self.batch.propose(old.space, &note);
        }
        self.outcome
            .news
            .push(format!("Your edit of {} waits in `kept review`; the accepted text stays in force.", old.id()));
        Ok(())
    }

    fn accept(&mut self, space: &Space, note: &Note, replaces: Vec<Seal>) -> Seal {
        let body = self.batch.note(&space.record(), note);
        self.batch.accept(&space.record(), space.id, note.id, body, How::HandEdited, replaces);
        body
    }

    /// Any program can write a file, so a file alone changes neither what agents are told to do nor what is served.
    fn needs_review(&self, space: Id, note: &Note) -> Result<bool> {
        let is_guarded = |space: Id, note: &Note| {
            note.governs() || self.view.access.space(space).is_some_and(|space| space.audience == Audience::Public)
        };
        let graph = self.view.graph()?;
        let replaced = note.relations.iter().filter(|link| link.relation == Relation::Supersedes);
        let mut replaced =
            replaced.filter_map(|link| graph.entry(link.to.id)).filter(|old| !old.successors.contains(&note.id));
        Ok(is_guarded(space, note) || replaced.any(|old| is_guarded(old.space, &old.note)))
    }
}

/// The same for the same file, so that a crash before the file is rewritten does not make a second note of it.
fn new_id(file: &Edited<'_>) -> Id {
    Id::derived(Noun::Note, &[file.name, &file.stamp.length.to_string(), &file.stamp.modified.to_string()])
}

fn parent(name: &str) -> &str {
    name.rsplit_once('/').unwrap_or_default().0
}
