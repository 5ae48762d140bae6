//! The memory of work done: a conversation's digest in words, whether a branch was merged, and why code is as it is.
//!
//! Nothing here is stored. It joins the digests in the catalog with what git says at the time of asking.

pub(crate) mod around;
pub(crate) mod events;
pub(crate) mod files;
pub(crate) mod lines;
pub(crate) mod merges;
pub(crate) mod why;
