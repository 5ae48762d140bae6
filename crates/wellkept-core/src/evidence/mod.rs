//! Evidence: conversations and documents, sealed as they came.

pub(crate) mod document;
pub(crate) mod project;
pub(crate) mod redact;
pub(crate) mod revision;
pub(crate) mod segment;
pub(crate) mod turn;
