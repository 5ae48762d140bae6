//! Writing notes, and linking, closing and parking them.
//!
//! What the person writes is accepted at once. What anybody else writes is a proposal.

pub(crate) mod corrections;
pub(crate) mod operations;
pub(crate) mod park;
pub(crate) mod quotes;
pub(crate) mod remember;
pub(crate) mod supersede;
