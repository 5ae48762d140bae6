//! Small BERT models on the CPU: a sentence encoder, a reranker, their download, and a fast scan of many vectors.
//!
//! This is a crate of its own so that it can be optimised even in debug builds, where it would otherwise crawl.
//! It serves `wellkept-core` alone, and changes with it.

mod bert;
mod dense;
mod download;
mod error;
mod hub;
mod quantised;
mod text;
mod weights;

pub use download::{Hub, tls};
pub use error::{Error, Result};
pub use hub::{ENGLISH, MULTILINGUAL, Published, RERANKER};
pub use quantised::{Probe, Quantised};
pub use text::{Encoder, Reranker};
