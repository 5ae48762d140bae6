//! Wellkept: one local memory for AI tools that can prove what it says.
//!
//! Open a [`Vault`], take a handle to it as the [`Person`] or as an agent (a [`Caller`]), and call its methods.
//! The library prints nothing and reads no environment.

mod actions;
mod cache;
mod compile;
mod compose;
mod error;
mod evidence;
#[cfg(test)]
mod faults;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod id;
mod inert;
mod knowledge;
mod language;
mod recall;
mod sleep;
mod sources;
mod store;
mod sync;
mod text;
mod time;
mod upkeep;
mod vault;

pub use actions::add::Added;
pub use actions::capture::{Capture, CaptureFailure, CaptureLog, FailedCapture};
pub use actions::export::Exported;
pub use actions::forget::{Forget, Forgetting, Remains};
pub use actions::import::{ImportFrom, Imported, ToolCount};
pub use actions::ladder::Rung;
pub use actions::list::Listing;
pub use actions::log::{Log, Logged};
pub use actions::park::Fate;
pub use actions::remember::Draft;
pub use actions::review::{Difference, Edit, Review, ReviewItem};
pub use actions::rollback::Rollback;
pub use actions::show::Shown;
pub use actions::spaces::SpaceSettings;
pub use actions::trace::{Trace, Traced};
pub use actions::upload::Uploaded;
pub use compile::exchange::COMPILE_PROMPT;
pub use compile::model::Keys;
pub use compile::model::command::OWN_RUN_VARIABLE;
pub use compile::model::fault::Fault;
pub use compile::passes::{Job, Outcome, Pass};
pub use compile::{Backlog, Compile, Compiled};
pub use compose::brief::{Ask, Brief, BriefSection, Omitted, Verdict, Work};
pub use compose::delegation::Charge;
pub use compose::export::{Skill, replacing_skill, with_exported_section};
pub use compose::inject::Cue;
pub use compose::journal::{Given, Occasion};
pub use compose::triggers::{Due, DueState};
pub use error::{Error, Problem, Result};
pub use evidence::document::map::Place;
pub use evidence::turn::{Origin, Via};
pub use id::{Citation, Id};
pub use inert::{framed, is_invisible, visible};
pub use knowledge::delegation::{Delegation, Withheld};
pub use knowledge::note::{Attention, Basis, Details, DocumentState, Kind, Motion, PlanStep, Standing};
pub use knowledge::relation::Relation;
pub use knowledge::space::{Audience, Upkeep};
pub use language::tokens::estimate_tokens;
pub use recall::coverage::{Coverage, SpaceCoverage};
pub use recall::embedding::Embedded;
pub use recall::search::Query;
pub use recall::tiers::Tier;
pub use sleep::Slept;
pub use sleep::narrative::SLEEP_PROMPT;
pub use sources::Places;
pub use store::receipt::Cause;
pub use sync::{Remote, Synced};
pub use text::{counted, shorten};
pub use time::{Period, parse_coming, parse_period};
pub use upkeep::controls::Spending;
pub use upkeep::schedule::Schedule;
pub use upkeep::status::{Status, ToolStatus};
pub use upkeep::verify::Verified;
pub use vault::documents::{DocumentFacts, OutlineEntry, RevisionEntry};
pub use vault::item::Connection;
pub use vault::item::{Cite, Concern, Flag, Found, Item, ItemType, NoteFacts, Related, Source, SpaceFacts};
pub use vault::item::{Explanation, Reason};
pub use vault::models::{Download, Embed};
pub use vault::pages::{Page, PageKind};
pub use vault::token::{Secret, Token, Verb};
pub use vault::{Caller, Clock, Filter, Person, Vault};
