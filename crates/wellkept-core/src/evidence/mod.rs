//! Evidence: conversations and documents, sealed as they came.

pub(crate) mod turn;
