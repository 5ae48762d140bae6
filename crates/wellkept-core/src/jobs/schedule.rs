//! Decides which jobs are due, and runs them unattended.
//!
//! Any number of processes may try at once: the locks and the job log see to it that a due pass runs only once. A job
//! that has failed three times in a row waits for the person.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::compile::propose::room_in_queue;
use crate::compile::unread;
use crate::domain::space::{Space, Upkeep};
use crate::job_log::{Job, JobLog, Outcome, Pass, Run};
use crate::llm::{Keys, Model};
use crate::sleep::manifest::PageManifest;
use crate::store::disk::Lock;
use crate::store::local::DUE;
use crate::store::receipt::Actor;
use crate::store::settings;
use crate::text::time::has_passed;
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Error, Filter, Person, Places, Result, Vault, compile, sleep};

/// How far back unattended compiling reads. Older conversations are left to `kept compile`.
const RECENT: SignedDuration = SignedDuration::from_hours(14 * 24);
/// How long a conversation must have paused before it is compiled, since people change their minds within one.
const QUIET: SignedDuration = SignedDuration::from_mins(10);
/// How often a hook checks for due work, and how often histories are searched for turns that hooks missed.
const LOOK_EVERY: SignedDuration = SignedDuration::from_mins(5);
/// How often a hook starts importing and embedding even though no space is due.
const CATCH_UP_EVERY: SignedDuration = SignedDuration::from_hours(1);

/// The state of one space's unattended work.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Schedule {
    pub space: String,
    pub upkeep: Upkeep,
    /// The remote model that the space has been opened to.
    pub model_allowed: Option<String>,
    /// Whether agents may compile it inside their conversations.
    pub agents_compile: bool,
    /// How many notes are missing from the pages, or have changed since those were written.
    pub waiting: usize,
    /// Whether sleep is due.
    pub due: bool,
    pub running: bool,
    /// The jobs that failed three times in a row, and wait for the person.
    pub stopped: Vec<Job>,
    /// The latest first.
    pub passes: Vec<Pass>,
}

fn is_due(snapshot: &Snapshot<'_>, space: &Space, job: Job, log: &JobLog) -> Result<bool> {
    let upkeep = &space.upkeep;
    let pause = SignedDuration::from_mins(upkeep.pause_minutes.into());
    let has_paused_enough = log.latest(job).is_none_or(|pass| has_passed(pause, pass.started, snapshot.now));
    if !upkeep.sleep || !has_paused_enough || log.is_stopped(job) {
        return Ok(false);
    }
    if job == Job::Compile {
        let by_model = upkeep.unattended_model && !matches!(Model::configured(snapshot.files(), &|_| None), Ok(None));
        let has_paused = |placed: &crate::index::catalog::Placed| has_passed(QUIET, placed.recorded, snapshot.now);
        let unread = unread::unread(snapshot, space.id, &unread::Reader::of(by_model), Some(recent(snapshot.now)))?;
        let is_ready = unread.iter().any(|unread| unread.segments.iter().all(|(placed, _)| has_paused(placed)));
        return Ok(is_ready && room_in_queue(snapshot, space.id, true)? > 0);
    }
    let manifest = PageManifest::read(snapshot.files(), space)?;
    let (waiting, untold) = (manifest.waiting(snapshot, space)?, manifest.untold(snapshot, space)?);
    let longest_wait = SignedDuration::from_hours(upkeep.waiting_hours.into());
    let is_overdue = waiting.iter().chain(&untold).any(|since| has_passed(longest_wait, *since, snapshot.now));
    Ok(is_overdue || waiting.len() >= upkeep.waiting_notes as usize)
}

/// A notice for each job that has stopped, and for each log that is corrupt.
pub(crate) fn notices(snapshot: &Snapshot<'_>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for space in snapshot.access.spaces.iter().filter(|space| !space.retired).map(Some).chain([None]) {
        let place = space.map(|space| format!(" in the space {}", space.name)).unwrap_or_default();
        let log = JobLog::read(snapshot.files(), space.map(|space| space.id))?;
        lines.extend(log.corruption(snapshot.files(), space.map(|space| space.id)));
        lines.extend(log.stopped_passes().map(|Pass { job, outcome, .. }| {
            format!(
                "Unattended {job} has stopped{place} after three failures in a row; the last was {outcome}. \
                 Then run `kept sleep --resume`."
            )
        }));
    }
    Ok(lines)
}

impl Person {
    /// The schedule of each space that is not retired.
    pub fn schedules(&self) -> Result<Vec<Schedule>> {
        self.read(&Filter::default(), |snapshot| {
            let vault_log = JobLog::read(snapshot.files(), None)?;
            let schedule = |space: &Space| {
                let log = JobLog::read(snapshot.files(), Some(space.id))?;
                Ok(Schedule {
                    space: space.name.clone(),
                    upkeep: space.upkeep,
                    model_allowed: space.model_allowed.clone(),
                    agents_compile: space.agents_compile,
                    waiting: PageManifest::read(snapshot.files(), space)?.waiting(snapshot, space)?.len(),
                    due: is_due(snapshot, space, Job::Sleep, &log)?,
                    running: log.passes.last().is_some_and(|pass| pass.outcome == Outcome::Running),
                    stopped: vault_log.stopped_passes().chain(log.stopped_passes()).map(|pass| pass.job).collect(),
                    passes: log
                        .passes
                        .into_iter()
                        .rev()
                        .map(|pass| Pass { space: space.name.clone(), ..pass })
                        .collect(),
                })
            };
            snapshot.access.spaces.iter().filter(|space| !space.retired).map(schedule).collect()
        })
    }
}

impl Vault {
    /// Whether a hook or an MCP server should start a process for [`Vault::run_due`]. It checks only every few minutes.
    pub fn wants_upkeep(&self) -> Result<bool> {
        if !self.is_time_for("hook")? {
            return Ok(false);
        }
        let caught_up: Option<Timestamp> = self.files.read_state(&last_check_file("import"))?;
        let is_behind = |then| has_passed(CATCH_UP_EVERY, then, self.clock.instant());
        if caught_up.map_or_else(|| self.find_model().is_ok(), is_behind) {
            return Ok(true);
        }
        let caller = self.caller(Actor::Kept, None);
        caller.read_without_index(&Filter::default(), |snapshot| {
            for space in snapshot.access.spaces.iter().filter(|space| !space.retired) {
                let log = JobLog::read(snapshot.files(), Some(space.id))?;
                if is_due(snapshot, space, Job::Compile, &log)? || is_due(snapshot, space, Job::Sleep, &log)? {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// Imports and embeds what is new, and then compiles and sleeps each space that is due.
    /// Importing and embedding are among the passes only if they found something, or failed.
    pub fn run_due(&self, places: Option<&Places>, keys: Keys<'_>) -> Result<Vec<Pass>> {
        if !settings::exists(&self.files)? {
            return Ok(Vec::new());
        }
        let caller = self.caller(Actor::Kept, None);
        let mut passes = if self.is_time_for("import")? { caller.import_and_embed(places)? } else { Vec::new() };
        let model = Model::configured(&self.files, keys);
        for space in caller.spaces_for_pass(&Filter::default())? {
            for job in [Job::Compile, Job::Sleep] {
                passes.extend(caller.run_if_due(&space, job, &model)?);
            }
        }
        Ok(passes)
    }

    /// Returns true at most once in [`LOOK_EVERY`] for each `purpose`, across processes.
    pub(super) fn is_time_for(&self, purpose: &str) -> Result<bool> {
        let file = last_check_file(purpose);
        let now = self.clock.instant();
        let last: Option<Timestamp> = self.files.read_state(&file)?;
        let is_time = settings::exists(&self.files)? && last.is_none_or(|last| has_passed(LOOK_EVERY, last, now));
        if is_time {
            self.files.write_state(&file, &now)?;
        }
        Ok(is_time)
    }
}

impl Caller {
    fn run_if_due(&self, space: &Space, job: Job, model: &Result<Option<Model>>) -> Result<Option<Pass>> {
        let Some(_slot) = self.free_slot(space.upkeep.at_once)? else { return Ok(None) };
        let is_due = |log: &JobLog| self.read(&Filter::default(), |snapshot| is_due(snapshot, space, job, log));
        if !is_due(&JobLog::read(self.files(), Some(space.id))?)? {
            return Ok(None);
        }
        let run = match Run::new(&self.vault, space, job, true) {
            Err(Error::Refused(_)) => return Ok(None),
            run => run?,
        };
        // Another process may have finished this very pass in the meantime.
        if !is_due(&run.recorder.log)? {
            return Ok(None);
        }
        // A mistake in the model's settings fails only the passes that would use it.
        let model = if space.upkeep.unattended_model { model.as_ref().map(Option::as_ref) } else { Ok(None) };
        let (pass, _) = match (model, job) {
            (Err(error), _) => run.record(|_| Err(Error::invalid(error.to_string()).into()))?,
            (Ok(model), Job::Compile) => compile::pass(run, model, Some(recent(self.clock().instant())))?,
            (Ok(model), _) => sleep::pass(run, model)?,
        };
        Ok(Some(pass))
    }

    /// Takes one of the `at_once` locks that limit how many unattended passes run, across processes.
    fn free_slot(&self, at_once: u32) -> Result<Option<Lock>> {
        (0..at_once).find_map(|slot| self.files().try_lock(&format!("{DUE}/slot-{slot}")).transpose()).transpose()
    }
}

/// The file that holds when [`Vault::is_time_for`] last returned true for `purpose`.
pub(super) fn last_check_file(purpose: &str) -> String {
    format!("{DUE}/{purpose}.json")
}

fn recent(now: Timestamp) -> Timestamp {
    now.checked_sub(RECENT).unwrap_or(now)
}
