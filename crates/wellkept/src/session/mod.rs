//! The process's environment, for every front end: which vault, who is calling, the clock, and the standard streams.
//!
//! The library reads no environment and prints nothing, so all that it needs of either passes through here.

pub(crate) mod background;
pub(crate) mod download;
pub(crate) mod files;
pub(crate) mod log;
pub(crate) mod model;
pub(crate) mod tools;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::{env, fmt};

use anyhow::{Context, Result, bail};
use console::style;
use etcetera::BaseStrategy;
use jiff::tz::TimeZone;
use serde::Serialize;
use wellkept_core::api::{Channel, Request};
use wellkept_core::platform::System;
use wellkept_core::text::visible;
use wellkept_core::{Caller, Clock, Person, Places, Vault};

use crate::render::failure;
use crate::render::terminal::{fitted, json};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Everywhere")]
pub(crate) struct Globals {
    /// The vault's folder [default: $KEPT_VAULT, else `wellkept` in your data folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub vault: Option<PathBuf>,
    /// Read only this space, or write to it
    #[arg(long, global = true, value_name = "NAME")]
    pub space: Option<String>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

pub(crate) struct Session {
    pub vault: Vault,
    pub space: Option<String>,
    pub json: bool,
    /// The agent that is calling, if one is.
    pub agent: Option<String>,
    pub folder: Option<PathBuf>,
    pub clock: Clock,
}

impl Session {
    pub(crate) fn new(Globals { vault, space, json }: Globals) -> Result<Self> {
        let now = variable("KEPT_NOW").map(|now| now.parse()).transpose();
        let now = now.context("KEPT_NOW is not an RFC 3339 time. Set it like 2026-03-02T09:14:00Z, or unset it")?;
        let clock = Clock::finding_zone(now, TimeZone::system);
        let named = vault.or_else(|| env::var_os("KEPT_VAULT").filter(|folder| !folder.is_empty()).map(PathBuf::from));
        let vault = Vault::open(&named.map_or_else(default_vault, Ok)?, clock.clone())?;
        let vault = match etcetera::choose_base_strategy() {
            Ok(folders) => vault
                .with_home(folders.home_dir().to_owned())
                .with_models_in(folders.cache_dir().join("wellkept/models")),
            Err(_) => vault,
        };
        let folder = env::current_dir().ok();
        let mut session = Self { vault, space, json, agent: Vault::calling_agent(variable), folder, clock };
        if let Ok(places) = session.places() {
            session.vault = session.vault.with_places(places);
        }
        Ok(session)
    }

    pub(crate) fn caller(&self) -> Caller {
        match &self.agent {
            Some(name) => self.vault.agent(name, self.folder.as_deref()),
            None => (*self.vault.person(self.folder.as_deref())).clone(),
        }
    }

    /// Runs a request as whoever is calling.
    pub(crate) fn run<R: Request>(&self, request: R) -> Result<R::Answer> {
        Ok(request.run(&self.caller(), Channel::Local)?)
    }

    pub(crate) fn person(&self) -> Result<Person> {
        if let Some(name) = &self.agent {
            bail!(
                "only the person can do this, and the caller is the agent {name}. Ask them to run it in their own terminal."
            );
        }
        Ok(self.vault.person(self.folder.as_deref()))
    }

    pub(crate) fn places(&self) -> Result<Places> {
        Ok(Places::new(home()?, self.folder.clone().unwrap_or_default(), |name| env::var_os(name)))
    }

    /// Whether there is somebody to ask.
    pub(crate) fn is_interactive(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    /// Prints `value` as JSON, or `text` for people.
    pub(crate) fn print(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let output = if self.json { json(value)? } else { fitted(&text()) };
        if !output.is_empty() {
            writeln!(io::stdout().lock(), "{}", output.trim_end())?;
        }
        Ok(())
    }

    pub(crate) fn notices(&self, notices: &[impl AsRef<str>]) {
        for notice in notices {
            writeln!(io::stderr(), "{}", style(fitted(&visible(notice.as_ref()))).for_stderr().yellow()).ok();
        }
    }

    pub(crate) fn confirm(&self, question: &str) -> Result<bool> {
        Ok(matches!(self.ask(&format!("{question} [y/N]"))?.as_str(), "y" | "yes"))
    }

    /// The answer in lower case. It is empty if there is nobody to ask.
    fn ask(&self, question: &str) -> Result<String> {
        let mut answer = String::new();
        if self.is_interactive() {
            write!(io::stderr(), "{question} ")?;
            io::stdin().read_line(&mut answer)?;
        }
        Ok(answer.trim().to_lowercase())
    }
}

/// A failure that the command has already described.
#[derive(Debug)]
pub(crate) struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("see above")
    }
}

pub(crate) fn report_error(error: &anyhow::Error, as_json: bool) {
    let message = failure::for_terminal(error);
    writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), visible(&message)).ok();
    if let (true, Ok(object)) = (as_json, json(&serde_json::json!({"error": message}))) {
        writeln!(io::stdout(), "{object}").ok();
    }
}

pub(crate) fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

pub(crate) fn home() -> Result<PathBuf> {
    etcetera::home_dir().context("your home folder is not known. Set HOME")
}

pub(crate) fn default_vault() -> Result<PathBuf> {
    let folders = etcetera::base_strategy::choose_native_strategy();
    let folders = folders.context("your data folder is not known. Name the vault with --vault")?;
    let usual = folders.data_dir().join("wellkept");
    // What a child of a Store app such as Claude Desktop writes under `AppData` may go to a store of that app's own.
    let is_unsafe = System::THIS == System::Windows && !usual.exists();
    Ok(if is_unsafe { folders.home_dir().join(".wellkept") } else { usual })
}
