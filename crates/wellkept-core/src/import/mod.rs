//! Importing: reads tools' histories, and seals what is new or has been corrected.
//!
//! `run` (for a command) and `capture` (for a hook) choose what to read. The readers in `tools` deliver to `importer`,
//! which gathers `pending` turns into batches. For each batch, `correcting` compares them with what is sealed, and
//! `sealing` commits the difference.
//!
//! Every turn is redacted before it is sealed, and importing the same source twice adds nothing.

pub(crate) mod capture;
mod correcting;
mod extras;
mod importer;
mod memories;
mod pending;
pub(crate) mod report;
pub(crate) mod run;
mod sealing;
pub(crate) mod upload;
mod versions;
mod workplaces;
