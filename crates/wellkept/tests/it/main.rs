//! The real binary, in scratch homes.

mod briefs;
mod documents;
mod everyday;
mod home;
mod hooks;
mod importing;
mod mcp;
mod recall;
mod setup;
mod terminal;
mod upkeep;
