//! The real binary, in scratch homes.

mod everyday;
mod home;
