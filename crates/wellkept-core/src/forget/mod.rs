//! Forgetting: the one act that destroys. It is previewed, commits as one receipt, and is then carried out everywhere.
//!
//! What was derived from the words goes with them. Whatever else holds them is named, and goes if the person wants that.

mod preview;
pub(crate) mod reach;
mod receipt;
mod scan;
pub(crate) mod stray_files;
mod traces;
mod words;

use jiff::Timestamp;

pub use self::preview::{Forgetting, Remains, Staying};
use self::reach::Reach;
use self::traces::{Hold, Traces};
use self::words::Words;
use crate::domain::project::Project;
use crate::domain::space::PERSONAL;
use crate::id::Noun;
use crate::index::bookmarks::CarriedBookmarks;
use crate::index::vectors;
use crate::store::files::Files;
use crate::store::ledger::{Ledger, Line};
use crate::vault::access::matching;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Transaction;
use crate::{Citation, Error, Filter, Id, Missing, Person, Refusal, Result};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Forget {
    /// A note, turn, conversation or document by id, or a space by name.
    Reference(String),
    References(Vec<String>),
    Project(String),
    /// The conversations that ended before this time, in one space or in all.
    ConversationsBefore(Timestamp, Option<String>),
}

/// All that one forget reaches.
struct Plan<'a> {
    what: Forget,
    takes_repeats: bool,
    reach: Reach<'a>,
    words: Words,
    traces: Traces,
    /// Files that hold the words, and are not the vault's own.
    files: Vec<String>,
}

impl Person {
    pub fn preview_forget(&self, what: Forget) -> Result<Forgetting> {
        self.preview(&what, false)
    }

    /// The same, along with whatever repeats the words.
    pub fn preview_forget_with_repeats(&self, what: Forget) -> Result<Forgetting> {
        self.preview(&what, true)
    }

    fn preview(&self, what: &Forget, takes_repeats: bool) -> Result<Forgetting> {
        self.read(&Filter { with_hidden: true, ..Filter::default() }, |snapshot| {
            let plan = Plan::new(snapshot, what, takes_repeats, &Ledger::all_lines(snapshot.files())?)?;
            Forgetting::of(snapshot, &plan)
        })
    }

    /// Destroys exactly what the preview showed. Protected material goes only with `force`.
    pub fn forget(&self, preview: &Forgetting, force: bool) -> Result<Forgetting> {
        let mut transaction = Transaction::begin(&self.vault)?;
        let snapshot = transaction.snapshot(self)?.with_hidden()?;
        let lines = sound_lines(self.files())?;
        let plan = Plan::new(&snapshot, preview.what(), preview.takes_repeats, &lines)?;
        let forgetting = Forgetting::of(&snapshot, &plan)?;
        if !forgetting.destroys_the_same_as(preview) {
            return Err(Error::refused("the vault has changed since the preview. Run it again to see what would go."));
        }
        if let (Some((reason, others)), false) = (forgetting.protected.split_first(), force) {
            let others =
                (!others.is_empty()).then(|| format!(", and for {}", crate::counted(others.len(), "more such reason")));
            return Err(Error::Refused(Refusal::Protected(reason.clone() + &others.unwrap_or_default())));
        }
        if forgetting.removed.is_empty() {
            return forgetting.carried_out(&snapshot, None, None);
        }
        let batch = receipt::plan(&snapshot, &plan, &lines)?;
        drop(plan);
        drop(snapshot);
        let bookmarks = CarriedBookmarks::of(&transaction.catalog);
        let receipt = transaction.commit_and_rebuild(&self.actor, batch)?;
        // Without them the next import is only slower.
        bookmarks.save_in(&transaction.catalog).ok();
        let setback = transaction.setback.take().or_else(|| finish(&transaction, &forgetting.files).err());
        forgetting.carried_out(&transaction.snapshot(self)?.with_hidden()?, receipt, setback)
    }
}

/// What is left to do once the bodies are gone. If it fails, some of the words may still be on the disk.
fn finish(transaction: &Transaction<'_>, files: &[String]) -> Result<()> {
    files.iter().try_for_each(|name| transaction.files().remove(name))?;
    // It holds short hashes of the words of prompts.
    transaction.files().remove(crate::store::local::BRIEF_HOLDINGS)?;
    // Vectors are carried over to the new word index. Where there is no room for that, they all go.
    transaction.follow().or_else(|_| vectors::discard(transaction.files()))
}

impl<'a> Plan<'a> {
    fn new(snapshot: &'a Snapshot<'a>, what: &Forget, takes_repeats: bool, lines: &[Line]) -> Result<Self> {
        let mut named = snapshot.unchecked().catalog().with_subagents(named(snapshot, what)?)?;
        let mut reach = Reach::of(snapshot, named.clone())?;
        let words = scan::words_of(snapshot, &reach)?;
        let findings = scan::scan(snapshot, &reach.gone, &words)?;
        // Whatever joins may have a title or a summary that was made from it in turn.
        let traces = loop {
            let traces = Traces::of(&findings, &reach.gone, words.is_statement);
            let repeats = traces.held(Hold::Repeats).filter(|held| takes_repeats && held.id.noun() != Noun::Space);
            let joining: Vec<Id> = traces.held(Hold::Derived).chain(repeats).map(Citation::id).collect();
            if joining.is_empty() {
                break traces;
            }
            named.extend(joining);
            reach = Reach::of(snapshot, named.clone())?;
        };
        let files = stray_files::holding(snapshot.files(), lines, &words, &reach.gone)?;
        Ok(Self { what: what.clone(), takes_repeats, reach, words, traces, files })
    }
}

fn named(snapshot: &Snapshot<'_>, what: &Forget) -> Result<Vec<Id>> {
    Ok(match what {
        Forget::Reference(reference) => {
            let space = snapshot.access.space_named(reference).map(|space| space.id);
            match space.or_else(|_| snapshot.resolve(reference).map(Citation::id))? {
                PERSONAL => contents(snapshot, |space, _| space == PERSONAL)?,
                id if id.noun() == Noun::Space => [vec![id], contents(snapshot, |space, _| space == id)?].concat(),
                id => vec![id],
            }
        }
        Forget::References(references) => {
            let each = references.iter().map(|reference| named(snapshot, &Forget::Reference(reference.clone())));
            let mut ids = each.collect::<Result<Vec<_>>>()?.concat();
            let mut seen = std::collections::HashSet::new();
            ids.retain(|id| seen.insert(*id));
            ids
        }
        Forget::Project(name) => {
            let projects: Vec<Id> =
                matching(name, snapshot.caller, &snapshot.projects).map(|project| project.id()).collect();
            let contents = contents(snapshot, |_, project| project.is_some_and(|project| projects.contains(&project)))?;
            let unknown = || Error::NotFound(Missing::Project(name.clone()));
            Some(contents).filter(|contents| !contents.is_empty()).ok_or_else(unknown)?
        }
        Forget::ConversationsBefore(time, space) => {
            let space =
                space.as_ref().map(|name| snapshot.access.space_named(name).map(|space| space.id)).transpose()?;
            let mut old = snapshot.unchecked().catalog().conversations()?;
            old.retain(|found| found.last_active() < *time && space.is_none_or(|id| id == found.space));
            old.iter().map(|found| found.id).collect()
        }
    })
}

/// The conversations, documents and notes whose space and project are `wanted`, retired spaces included.
fn contents(snapshot: &Snapshot<'_>, wanted: impl Fn(Id, Option<Id>) -> bool) -> Result<Vec<Id>> {
    let conversations =
        snapshot.unchecked().catalog().conversations()?.into_iter().filter(|found| wanted(found.space, found.project));
    let mut ids: Vec<Id> = conversations.map(|found| found.id).collect();
    for id in snapshot.unchecked().catalog().documents()? {
        let revisions = snapshot.revisions(id)?;
        let mut scopes =
            revisions.iter().map(|revision| (revision.space, revision.about.project.as_ref().map(Project::id)));
        ids.extend(scopes.any(|(space, project)| wanted(space, project)).then_some(id));
    }
    let notes = snapshot
        .unchecked()
        .graph()?
        .entries()
        .filter(|state| wanted(state.space, state.note.project.as_ref().map(Project::id)));
    Ok(ids.into_iter().chain(notes.map(|state| state.id())).collect())
}

/// A receipt that cannot be read may name a body with the words.
fn sound_lines(files: &Files) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for ledger in Ledger::all(files)? {
        let chain = ledger.read(files)?;
        if let Some((_, damage)) = chain.damage {
            let file = files.path(&ledger.file());
            return Err(Error::Damaged(format!("nothing was forgotten, because {} {damage}.", file.display())));
        }
        lines.extend(chain.lines);
    }
    Ok(lines)
}
