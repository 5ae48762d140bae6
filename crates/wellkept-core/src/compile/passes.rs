//! The record of passes: when each ran, how it ended and what it cost. It holds no words.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::model::fault::{Failure, Fault};
use crate::knowledge::space::Space;
use crate::knowledge::vocabulary;
use crate::store::disk::Lock;
use crate::store::files::Files;
use crate::store::receipt::Actor;
use crate::{Caller, Error, Id, Result, Vault};

const FOLDER: &str = ".local/passes";
const PASSES_KEPT: usize = 500;
const FAILURES_BORNE: usize = 3;

vocabulary! {
    pub enum Job { Compile, Sleep }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    Running,
    Done,
    /// The rest waits until the person has reviewed some proposals.
    QueueFull,
    /// The rest waits for another run or another day.
    Capped,
    /// Its process ended first.
    Interrupted,
    Failed(Fault),
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => out.write_str("running"),
            Self::Done => out.write_str("done"),
            Self::QueueFull => out.write_str("paused until the queue has room"),
            Self::Capped => out.write_str("paused at the cap on tokens"),
            Self::Interrupted => out.write_str("interrupted"),
            Self::Failed(fault) => write!(out, "failed: {fault}"),
        }
    }
}

/// One run of the compiler or of sleep over one space.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pass {
    /// The space's name, which is not stored with the rest.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub space: String,
    pub job: Job,
    pub started: Timestamp,
    pub unattended: bool,
    pub outcome: Outcome,
    pub proposals: usize,
    /// Citations added to notes that were there already.
    pub citations: usize,
    /// Pages written or removed.
    pub pages: usize,
    pub tokens: u64,
    /// The failure in full, for whoever ran the pass. It is not stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// One space's record.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Log {
    /// The oldest first.
    pub passes: Vec<Pass>,
    /// Failures in a row, counted from the start of a pass so that one which is killed counts too.
    failures: BTreeMap<Job, usize>,
    spent: BTreeMap<Date, u64>,
}

impl Log {
    pub(crate) fn read(files: &Files, space: Id) -> Result<Self> {
        let mut log: Self = files.read_state(&file(space))?;
        let is_unfinished = log.passes.last().is_some_and(|pass| pass.outcome == Outcome::Running);
        if is_unfinished && files.try_lock(&lock(space))?.is_some() {
            log.mark_interrupted();
        }
        Ok(log)
    }

    fn mark_interrupted(&mut self) {
        if let Some(pass) = self.passes.last_mut().filter(|pass| pass.outcome == Outcome::Running) {
            pass.outcome = Outcome::Interrupted;
        }
    }

    pub(crate) fn latest(&self, job: Job) -> Option<&Pass> {
        self.passes.iter().rfind(|pass| pass.job == job)
    }

    /// Whether the job has failed so often that it no longer runs unattended.
    pub(crate) fn is_stopped(&self, job: Job) -> bool {
        let is_running = self.latest(job).is_some_and(|pass| pass.outcome == Outcome::Running);
        !is_running && self.failures.get(&job).is_some_and(|failures| *failures >= FAILURES_BORNE)
    }

    pub(crate) fn forgive(files: &Files, space: &Space) -> Result<()> {
        let _lock = take_lock(files, space)?;
        let log: Self = files.read_state(&file(space.id))?;
        files.write_state(&file(space.id), &Self { failures: BTreeMap::new(), ..log })
    }
}

/// A pass in progress. While it lasts, no other runs in its space; the vault's own lock is not held.
pub(crate) struct Run {
    /// The handle that unattended work has, which can only propose.
    pub kept: Caller,
    pub space: Space,
    pub pass: Pass,
    pub log: Log,
    day: Date,
    _lock: Lock,
}

impl Run {
    /// Takes the space. Nothing is on record until the run is started.
    pub(crate) fn new(vault: &Vault, space: &Space, job: Job, unattended: bool) -> Result<Self> {
        let _lock = take_lock(&vault.files, space)?;
        let mut log: Log = vault.files.read_state(&file(space.id))?;
        log.mark_interrupted();
        let pass = Pass {
            space: String::new(),
            job,
            started: vault.clock.instant(),
            unattended,
            outcome: Outcome::Running,
            proposals: 0,
            citations: 0,
            pages: 0,
            tokens: 0,
            failure: None,
        };
        let (kept, day) = (vault.caller(Actor::Kept, None), vault.clock.now().date());
        Ok(Self { kept, space: space.clone(), pass, log, day, _lock })
    }

    /// Does the work, with a record before it and after it.
    pub(crate) fn record(mut self, work: impl FnOnce(&mut Self) -> Result<Outcome, Failure>) -> Result<Pass> {
        *self.log.failures.entry(self.pass.job).or_default() += 1;
        self.log.passes.drain(..self.log.passes.len().saturating_sub(PASSES_KEPT - 1));
        self.log.passes.push(self.pass.clone());
        self.save()?;
        let (outcome, failure) = match work(&mut self) {
            Ok(outcome) => (outcome, None),
            Err(Failure { fault: Fault::Cap, .. }) => (Outcome::Capped, None),
            Err(failure) => (Outcome::Failed(failure.fault), Some(failure.to_string())),
        };
        self.pass.outcome = outcome;
        if failure.is_none() {
            self.log.failures.remove(&self.pass.job);
        }
        self.save()?;
        Ok(Pass { space: self.space.name, failure, ..self.pass })
    }

    /// Records `tokens` in place of the `estimate` that was recorded for the same request.
    pub(crate) fn spend(&mut self, estimate: u64, tokens: u64) -> Result<()> {
        for total in [&mut self.pass.tokens, self.log.spent.entry(self.day).or_default()] {
            *total = total.saturating_sub(estimate).saturating_add(tokens);
        }
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        self.log.passes.pop();
        self.log.passes.push(self.pass.clone());
        self.kept.files().write_state(&file(self.space.id), &self.log)
    }
}

/// Tokens by day, over all spaces.
pub(crate) fn spending(files: &Files) -> Result<BTreeMap<Date, u64>> {
    let mut days = BTreeMap::<Date, u64>::new();
    for name in files.walk(FOLDER)?.iter().filter(|name| name.ends_with(".json")) {
        for (day, tokens) in files.read_state::<Log>(name)?.spent {
            days.entry(day).and_modify(|total| *total = total.saturating_add(tokens)).or_insert(tokens);
        }
    }
    Ok(days)
}

pub(crate) fn spent_today(vault: &Vault) -> Result<u64> {
    Ok(spending(&vault.files)?.get(&vault.clock.now().date()).copied().unwrap_or_default())
}

fn take_lock(files: &Files, space: &Space) -> Result<Lock> {
    let busy = || format!("a pass is running in the space {}. Try again when it has finished.", space.name);
    files.try_lock(&lock(space.id))?.ok_or_else(|| Error::Refused(busy()))
}

fn file(space: Id) -> String {
    format!("{FOLDER}/{space}.json")
}

fn lock(space: Id) -> String {
    format!("{FOLDER}/{space}.lock")
}
