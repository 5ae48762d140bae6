//! The library through its public surface.

mod access;
mod correction;
mod forgetting;
mod hand_edits;
mod histories;
mod promises;
mod recall;
mod search;
mod tokens;
mod world;
