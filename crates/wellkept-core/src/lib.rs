//! Wellkept: one local memory for AI tools that can prove what it says.

mod error;
mod evidence;
mod recall;
mod sources;
mod time;

pub use error::{Error, Problem, Result};
pub use evidence::turn::{Origin, Via};
pub use sources::Places;
pub use time::{Period, parse_period};
