//! Briefs: context composed afresh from the vault for one purpose, within a budget, with no generative model.
//!
//! `context`, `resume`, `handoff`, `recap`, `inject` and `delegation` choose what to offer. All of them offer it to the
//! `builder`, which keeps the budget and the account of what was left out, and has `lines` write it.

pub(crate) mod branches;
pub(crate) mod brief;
pub(crate) mod builder;
mod context;
pub(crate) mod delegation;
pub(crate) mod export;
pub(crate) mod exported;
mod file;
mod focus;
mod former;
mod groups;
mod handoff;
mod hints;
pub(crate) mod inject;
pub(crate) mod journal;
mod judge;
pub(crate) mod lines;
mod loss;
mod moves;
mod offer;
mod prompt;
mod recall;
mod recap;
mod reminders;
mod resume;
mod resumption;
pub(crate) mod triggers;
pub(crate) mod work;
pub(crate) mod write_up;
