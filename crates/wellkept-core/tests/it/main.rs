//! The library through its public surface.

mod access;
mod compiling;
mod correction;
mod forgetting;
mod hand_edits;
mod histories;
mod promises;
mod providers;
mod recall;
mod search;
mod server;
mod sleeping;
mod tokens;
mod world;
