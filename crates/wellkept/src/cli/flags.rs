//! The flags that several commands share. Each resolves into the library's arguments of the same name.

use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wellkept_core::api::values::word;
use wellkept_core::{Filter, api};

use crate::session::Session;

#[derive(clap::Args, Default)]
pub(super) struct Narrowing {
    /// Only this project, by name, remote or folder
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// For an agent: every project, not only the current one
    #[arg(long)]
    everywhere: bool,
    /// Only from this time on: a date, or words such as "3 weeks ago"
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only conversations that read or edited this file, and notes about it
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Only conversations on this branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// With superseded, revoked and rejected notes
    #[arg(long)]
    all: bool,
    /// Only notes of this kind, such as decision or thread
    #[arg(long)]
    kind: Option<String>,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    paging: Paging,
}

#[derive(clap::Args, Default)]
pub(super) struct Moment {
    /// What held at this time
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
    /// What the vault knew at this time
    #[arg(long, value_name = "TIME")]
    known_at: Option<String>,
}

#[derive(clap::Args, Default)]
pub(super) struct Paging {
    /// At most this many
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Skip this many first
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    offset: usize,
}

impl Narrowing {
    /// Whether an empty answer may be the flags' doing.
    pub(super) fn narrows(&self) -> bool {
        let named = [&self.project, &self.since, &self.until, &self.kind, &self.moment.as_of, &self.moment.known_at];
        named.into_iter().chain([&self.file, &self.branch]).any(|flag| flag.is_some())
            || self.paging.offset > 0
            || self.paging.limit == Some(0)
    }

    pub(super) fn resolve(&self, session: &Session) -> Result<api::Narrowing> {
        Ok(api::Narrowing {
            space: session.space.clone(),
            project: self.project.clone(),
            everywhere: self.everywhere,
            since: self.since.clone(),
            until: self.until.clone(),
            file: self.file.clone(),
            branch: self.branch.clone(),
            all: self.all,
            kind: word("kind", self.kind.as_deref())?,
            moment: self.moment.resolve(),
            paging: self.paging.resolve(),
        })
    }

    /// For a command that only the command line has.
    pub(super) fn filter(&self, session: &Session) -> Result<Filter> {
        Ok(self.resolve(session)?.filter(&session.clock)?)
    }
}

impl Moment {
    pub(super) fn resolve(&self) -> api::Moment {
        api::Moment { as_of: self.as_of.clone(), known_at: self.known_at.clone() }
    }
}

impl Paging {
    pub(super) fn resolve(&self) -> api::Paging {
        api::Paging { limit: self.limit, offset: self.offset }
    }
}

// What brings a note back, and how often. A doc comment here would replace the help of each command that has it.
#[derive(clap::Args)]
pub(super) struct Condition {
    /// What brings it up: words, "PATH is edited", "BRANCH is checked out" or "BRANCH is merged"; part alternatives with commas
    #[arg(long, value_name = "WORDS", help_heading = "Coming back")]
    when: Option<String>,
    /// The time that brings it up
    #[arg(long, value_name = "TIME", help_heading = "Coming back")]
    at: Option<String>,
    /// It repeats: friday, month, '2 weeks'
    #[arg(long, value_name = "INTERVAL", help_heading = "Coming back")]
    every: Option<String>,
    /// The least time between two firings [default: 1 day]
    #[arg(long, value_name = "SPAN", help_heading = "Coming back")]
    cooldown: Option<String>,
    /// How often it may fire [default: 3]
    #[arg(long, value_name = "N", help_heading = "Coming back")]
    firings: Option<u32>,
    /// When it stops firing [default: after 90 days; a branch, never]
    #[arg(long, value_name = "TIME", help_heading = "Coming back")]
    expires: Option<String>,
}

impl Condition {
    pub(super) fn resolve(self) -> api::Condition {
        let Self { when, at, every, cooldown, firings, expires } = self;
        api::Condition { when, at, every, cooldown, firings, expires }
    }
}

/// Parses one of the library's `words`, which help, completions and errors can then list.
pub(super) fn one_of<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = wellkept_core::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse())
}
