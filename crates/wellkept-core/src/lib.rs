//! Wellkept: one local memory for AI tools that can prove what it says.

mod error;
mod evidence;
mod recall;
mod sources;

pub use error::{Error, Problem, Result};
pub use evidence::turn::{Origin, Via};
