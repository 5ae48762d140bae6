//! Wellkept: one local memory for AI tools that can prove what it says.
//!
//! Open a [`Vault`], take a handle to it as the [`Person`] or as an agent (a [`Caller`]), and call its methods.
//! The library prints nothing and reads no environment, except to find git and its settings.
//!
//! ```
//! use wellkept_core::{Clock, Draft, Filter, Query, Standing, Vault};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let vault = Vault::open(folder, Clock::new(None, jiff::tz::TimeZone::system()))?;
//! let proposal = vault.agent("billing-bot", None).remember(&Draft::new("Halton pay on 45 days."))?;
//! let person = vault.person(None);
//! person.approve(&[proposal.citation.to_string()])?;
//! let found = person.search(&Query::new("when do Halton pay", Filter::default()))?;
//! assert_eq!(found.items[0].standing, Standing::Accepted);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The types of everyday reads and writes are at the root. The modules hold what only some programs need.

pub mod api;
mod briefs;
mod browse;
mod compile;
mod documents;
mod domain;
mod error;
#[cfg(test)]
mod faults;
mod forget;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod id;
mod import;
mod index;
mod job_log;
mod jobs;
mod llm;
mod log;
mod notes;
pub mod platform;
mod process;
mod projects;
mod review;
mod search;
mod sleep;
mod spaces;
mod store;
mod subjects;
mod sync;
pub mod text;
mod tools;
mod upkeep;
mod vault;
mod work;
mod working_copy;

pub use briefs::branches::BranchWork;
pub use briefs::brief::{Ask, Brief, BriefSection, BriefWork, Lost, Omitted, Substance, Verdict, Work};
pub use briefs::delegation::Charge;
pub use briefs::triggers::{Due, DueState};
pub use browse::ladder::Rung;
pub use browse::list::Listing;
pub use browse::show::Shown;
pub use browse::trace::{Trace, Traced};
pub use compile::by_agent::Portion;
pub use compile::{Backlog, Compile, Compiled};
pub use documents::add::Added;
pub use domain::deed::{Deed, Task, TaskState};
pub use domain::delegation::{Delegation, Withheld};
pub use domain::document::map::Place;
pub use domain::flag::Flag;
pub use domain::kind::Kind;
pub use domain::note::{Attention, Basis, Details, DocumentState, Lasts, Operation, PlanStep, Reach, Standing};
pub use domain::relation::Relation;
pub use domain::space::Audience;
pub use domain::turn::{Origin, Via};
pub use error::{Error, Missing, Mistake, Problem, Refusal, Result};
pub use forget::{Forget, Forgetting, Remains, Staying};
pub use id::{Citation, Id};
pub use import::report::{Imported, ToolCount};
pub use import::run::ImportFrom;
pub use import::upload::{UploadTo, Uploaded};
pub use job_log::fault::Fault;
pub use job_log::{Job, Outcome, Pass};
pub use jobs::choosing::{ModelChoice, ModelOffer};
pub use llm::Keys;
pub use log::{Log, Logged};
pub use notes::park::Fate;
pub use notes::remember::Draft;
pub use projects::listing::ProjectEntry;
pub use review::diff::{Difference, Edit};
pub use review::forms::Form;
pub use review::item::{Correction, ReviewItem};
pub use review::question::{Choices, Question};
pub use review::queue::Review;
pub use review::rollback::Rollback;
pub use search::embedding::Embedded;
pub use search::query::Query;
pub use sleep::Slept;
pub use spaces::SpaceSettings;
pub use store::receipt::Cause;
pub use subjects::editing::SubjectEntry;
pub use sync::{Remote, Synced};
pub use tools::{Places, Program, Tool};
pub use upkeep::export::Exported;
pub use upkeep::status::{Status, ToolStatus};
pub use upkeep::usefulness::Usefulness;
pub use upkeep::verify::Verified;
pub use vault::documents::{DocumentFacts, OutlineEntry, RevisionEntry};
pub use vault::item::{
    Around, Cite, Concern, Connection, Explanation, Found, Item, ItemType, Neighbour, NoteFacts, Part, Projection,
    Reason, Related, Source, SpaceFacts, WorkFacts,
};
pub use vault::models::Download;
pub use vault::pages::{Page, PageKind};
pub use vault::seen::Seen;
pub use vault::{Caller, Clock, Filter, Person, Vault};
pub use work::files::FileStory;
pub use work::lines::DigestLine;
pub use work::why::{Certainty, CommitFacts, Why};

use self::admin::Coverage;
use self::hooks::CaptureFailure;
use self::text::{counted, estimate_tokens, framed, shorten, visible};
use self::tokens::Verb;

/// For the owner's view of the machinery: indexes, schedules, spending, prompts, and the briefs that were given.
pub mod admin {
    pub use crate::briefs::journal::{Given, Occasion};
    pub use crate::compile::request::COMPILE_PROMPT;
    pub use crate::domain::space::Upkeep;
    pub use crate::jobs::controls::{Consent, Spending};
    pub use crate::jobs::schedule::Schedule;
    pub use crate::search::coverage::{Coverage, SpaceCoverage};
    pub use crate::sleep::narrative::SLEEP_PROMPT;
    pub use crate::vault::models::Embed;
}

/// For a program that an AI tool runs as its hook: how to register it, what it is sent, and how capturing went.
pub mod hooks {
    pub use crate::import::capture::{Capture, CaptureFailure, CaptureLog, FailedCapture};
    pub use crate::llm::command::OWN_RUN_VARIABLE;
    pub use crate::tools::{Cue, HookCall, HookNesting, Hooks, Permission, SettingsFiles, ToolSetup};
}

/// For writing accepted rules into the files that AI tools read by themselves.
pub mod rules {
    pub use crate::briefs::export::{Skill, replacing_skill, with_exported_section};
    pub use crate::briefs::exported::StaleExport;
}

/// For a front end in which the person reviews one item after another, and can undo.
pub mod sitting {
    pub use crate::review::sitting::{Agenda, Answer, Decided, Sitting};
    pub use crate::review::undo::{LastChange, Undoable};
}

/// For letting programs in over HTTP.
pub mod tokens {
    pub use crate::vault::token::{Secret, Token, Verb};
}
