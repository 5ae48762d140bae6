//! Words: how text becomes terms and tokens, and the little that is known of English.

pub(crate) mod english;
pub(crate) mod terms;
pub(crate) mod tokens;
