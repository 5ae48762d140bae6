//! The compiler: reads the conversations that it has not read yet, and proposes the little that is worth keeping.
//!
//! `by_rules`, `by_model` or `by_agent` finds candidates, and `propose` compares each with the notes that exist. It works as
//! `Actor::Kept`, which cannot accept anything, and every proposal quotes words that were really said.

pub(crate) mod by_agent;
mod by_model;
mod by_rules;
mod candidate;
mod checks;
mod extractor;
mod habits;
pub(crate) mod known;
mod paraphrase;
pub(crate) mod propose;
pub(crate) mod request;
mod transcript;
pub(crate) mod unread;

use jiff::Timestamp;
use serde::Serialize;

use self::by_model::ModelReader;
use self::candidate::Results;
pub(crate) use self::extractor::sounds_lasting;
use self::transcript::Transcript;
use self::unread::Reader;
use crate::domain::space::Space;
use crate::job_log::{Job, Pass, Report, Run};
use crate::llm::{Keys, Model};
use crate::spaces;
use crate::store::body::Partition;
use crate::store::receipt::Act;
use crate::text::counted;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Caller, Error, Filter, Item, Person, Result};

/// What to compile, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compile {
    /// By default, every space in turn.
    pub space: Option<String>,
    /// Only conversations that went on until this time or later.
    pub since: Option<Timestamp>,
    /// Only say what would be read.
    pub dry_run: bool,
    /// Use the built-in extractor even if a model is configured.
    pub without_model: bool,
}

/// What compiling did, or in a dry run would do.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Compiled {
    /// The new proposals; in a dry run, the conversations that would be read.
    pub items: Vec<Item>,
    /// The model that was used, or `None` for the built-in extractor.
    pub model: Option<String>,
    /// What a dry run found.
    pub unread: Backlog,
    pub passes: Vec<Pass>,
    pub notices: Vec<String>,
}

/// How much is unread.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Backlog {
    pub segments: usize,
    pub requests: usize,
    /// Roughly how many tokens would be sent to the model.
    pub tokens: u64,
}

impl Caller {
    /// Runs a pass in each space that has anything unread.
    ///
    /// A pass that fails is reported among the passes, and what it had not finished stays unread.
    pub fn compile(&self, options: &Compile, keys: Keys<'_>) -> Result<Compiled> {
        let filter = Filter { space: options.space.clone(), everywhere: true, ..Filter::default() };
        let model = if options.without_model { None } else { Model::configured(self.files(), keys)? };
        let mut compiled = Compiled::default();
        let mut proposals = Vec::new();
        for space in self.spaces_for_pass(&filter)? {
            let model = model.as_ref().filter(|_| self.is_person() || space.upkeep.unattended_model);
            compiled.model = compiled.model.or(model.map(|model| model.settings.destination()));
            if options.dry_run {
                estimate(&self.snapshot(&filter)?, &space, model, options.since, &mut compiled)?;
                continue;
            }
            let unread = self.read(&filter, |snapshot| {
                unread::unread(snapshot, space.id, &Reader::of(model.is_some()), options.since)
            })?;
            if !unread.is_empty() {
                let run = Run::new(&self.vault, &space, Job::Compile, !self.is_person())?;
                let (pass, report) = pass(run, model, options.since)?;
                compiled.passes.push(pass);
                proposals.extend(report.proposals);
                compiled.notices.extend(report.notices);
            }
        }
        let found = self.read(&filter, |snapshot| snapshot.found(proposals.iter().copied()))?;
        compiled.items.extend(found.items);
        compiled.notices.extend(found.notices);
        Ok(compiled)
    }

    /// The space that the filter names, or else every readable space that is not retired.
    pub(crate) fn spaces_for_pass(&self, filter: &Filter) -> Result<Vec<Space>> {
        if !self.snapshot(filter)?.access.reads_conversations() {
            return Err(Error::refused("this access is for reading only. Ask the vault's owner for more."));
        }
        self.read(filter, |snapshot| match &filter.space {
            Some(name) => Ok(vec![spaces::writable_space(
                snapshot,
                &mut Default::default(),
                &snapshot.access.space_named(name)?.name,
            )?]),
            None => Ok(snapshot.access.spaces.iter().filter(|space| !space.retired).cloned().collect()),
        })
    }
}

impl Person {
    /// How many conversations [`Caller::compile`] has yet to read.
    pub fn unread_conversations(&self) -> Result<usize> {
        let reader = Reader::of(matches!(Model::configured(self.files(), &|_| None), Ok(Some(_))));
        self.read(&Filter::default(), |snapshot| {
            let spaces = snapshot.access.spaces.iter().filter(|space| !space.retired);
            spaces.map(|space| Ok(unread::unread(snapshot, space.id, &reader, None)?.len())).sum()
        })
    }

    /// Makes the space's conversations unread again, for whichever reader comes next. No words yield a note twice.
    pub fn compile_again(&self, space: &str) -> Result<()> {
        let plan = |snapshot: &Snapshot<'_>, batch: &mut Batch| {
            batch.act(&Partition::Private, Act::Unread { space: snapshot.access.space_named(space)?.id });
            Ok(())
        };
        self.write(plan, |_, ()| self.files().remove(crate::store::local::AGENT_PIECES))
    }
}

/// One pass over the run's space.
pub(crate) fn pass(run: Run, model: Option<&Model>, since: Option<Timestamp>) -> Result<(Pass, Report)> {
    run.record(|run| {
        let mut results = Results::default();
        let outcome = match model {
            Some(model) => by_model::compile(run, model, since, &mut results),
            None => by_rules::compile(run, since, &mut results).map_err(Into::into),
        };
        report(run, results);
        outcome
    })
}

/// Tells the run what came of its candidates.
fn report(run: &mut Run, results: Results) {
    let notices = &mut run.report.notices;
    if results.unfounded > 0 {
        let dropped = counted(results.unfounded, "suggestion");
        notices.push(format!("Dropped {dropped} of the model's that the conversation's words do not bear out."));
    }
    if results.rejected_before > 0 {
        let claims = counted(results.rejected_before, "claim");
        notices.push(format!("Left out {claims} that you have rejected before. `kept remember` keeps one anyway."));
    }
    run.report.proposals = results.proposals;
    run.recorder.pass.citations = results.citations;
}

/// Adds what a pass would read to a dry run's `totals`. It sends nothing, not even a question to the model's server.
pub(crate) fn estimate(
    snapshot: &Snapshot<'_>,
    space: &Space,
    model: Option<&Model>,
    since: Option<Timestamp>,
    totals: &mut Compiled,
) -> Result<()> {
    let reader = model.map(|model| ModelReader::new(snapshot, model)).transpose()?;
    for unread in unread::unread(snapshot, space.id, &Reader::of(model.is_some()), since)? {
        totals.unread.segments += unread.segments.len();
        totals.items.extend(snapshot.unless_damaged(snapshot.conversation_item(&unread.conversation))?);
        if let Some(reader) = &reader {
            reader.estimate(&Transcript::of(snapshot, &unread)?, totals);
        }
    }
    Ok(())
}
