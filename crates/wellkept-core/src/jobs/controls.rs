//! The person's controls for unattended work and for models.
//!
//! A change to a space's schedule or consent is a receipt, so no edit to a file can make it.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Serialize;

use crate::domain::space::{Space, Upkeep};
use crate::job_log::{self, JobLog};
use crate::llm::{Keys, Model};
use crate::store::settings::ModelSettings;
use crate::vault::snapshot::Snapshot;
use crate::vault::transaction::Batch;
use crate::{Error, Filter, Person, Result};

/// Tokens spent on models, over all spaces.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// The model that is configured, where it is, and who pays for it.
    pub model: Option<String>,
    pub today: u64,
    pub daily_cap: u64,
    pub run_cap: u64,
    pub days: BTreeMap<Date, u64>,
}

/// Whether a space's words may go to the model that is configured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    Given,
    /// None was given, or it was for another model.
    Missing,
    /// The model runs on this machine.
    NotNeeded,
}

impl Person {
    /// `None` if no model is configured.
    pub fn consent(&self, space: &str, keys: Keys<'_>) -> Result<Option<Consent>> {
        let allowed =
            self.read(&Filter::default(), |snapshot| Ok(snapshot.access.space_named(space)?.model_allowed.clone()))?;
        Ok(Model::configured(self.files(), keys)?.map(|model| match () {
            () if model.is_local().unwrap_or(false) => Consent::NotNeeded,
            () if allowed == Some(model.settings.destination()) => Consent::Given,
            () => Consent::Missing,
        }))
    }

    /// Sets when unattended work runs in the space.
    pub fn set_upkeep(&self, space: &str, upkeep: Upkeep) -> Result<()> {
        if upkeep.waiting_notes == 0 || !(1..=16).contains(&upkeep.at_once) {
            let fault = "a space is due at one waiting note or more, and 1 to 16 passes can run at once";
            return Err(Error::invalid(format!("{fault}. To stop unattended work, turn sleep off.")));
        }
        self.amend_charter(space, |space| space.upkeep = upkeep)
    }

    /// Lets the space's words go to the model that is configured now, and to no other, or withdraws every consent.
    pub fn allow_model(&self, space: &str, allowed: bool) -> Result<()> {
        let no_model = || Error::refused("no model is configured. Choose one with `kept model use` first.".to_owned());
        let destination =
            if allowed { Some(ModelSettings::read(self.files())?.ok_or_else(no_model)?.destination()) } else { None };
        self.amend_charter(space, |space| {
            // A yes to unattended work was for the model that it was given to.
            space.upkeep.unattended_model &= space.model_allowed.is_none() || space.model_allowed == destination;
            space.model_allowed = destination;
            space.agents_compile &= allowed;
        })
    }

    /// Lets jobs that stopped after three failures run unattended again.
    pub fn resume_upkeep(&self, space: &str) -> Result<()> {
        JobLog::resume_stopped(self.files(), Some(self.snapshot(&Filter::default())?.access.space_named(space)?))?;
        JobLog::resume_stopped(self.files(), None)
    }

    /// What models have cost, and the caps on that.
    pub fn spending(&self) -> Result<Spending> {
        let settings = ModelSettings::read(self.files())?;
        let model = settings.as_ref().map(ModelSettings::description);
        let settings = settings.unwrap_or_default();
        let today = job_log::spent_today(&self.vault)?;
        let days = job_log::spending(self.files())?;
        Ok(Spending { model, today, daily_cap: settings.tokens_per_day, run_cap: settings.tokens_per_run, days })
    }

    pub(super) fn amend_charter(&self, space: &str, change: impl FnOnce(&mut Space)) -> Result<()> {
        let plan = |snapshot: &Snapshot<'_>, batch: &mut Batch| {
            let mut space = snapshot.access.space_named(space)?.clone();
            change(&mut space);
            batch.charter(&space);
            Ok(())
        };
        self.write(plan, |_, ()| Ok(()))
    }
}
