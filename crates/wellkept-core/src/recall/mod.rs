//! Finding things again, by words and by meaning.

pub(crate) mod search;
pub(crate) mod terms;
