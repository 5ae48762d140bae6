//! The library through its public surface.

mod promises;
mod world;
