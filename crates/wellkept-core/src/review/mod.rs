//! Review: what waits for the person's word, their decisions, and taking those back.
//!
//! Every decision is a method of [`crate::Person`], and is about the very bytes that they were shown.

mod audience;
pub(crate) mod decide;
pub(crate) mod diff;
pub(crate) mod forms;
pub(crate) mod item;
pub(crate) mod question;
pub(crate) mod queue;
pub(crate) mod requests;
pub(crate) mod rollback;
pub(crate) mod shown;
pub(crate) mod sitting;
pub(crate) mod undo;
