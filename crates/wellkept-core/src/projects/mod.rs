//! Keeps one repository one project, through clones, worktrees, moves and new remotes.
//!
//! Joining can widen what an agent is given, so each join is a receipt and can be undone. It never opens a space: a
//! limit or a route names the very project that the person wrote, and an excluded project is joined to nothing.

mod evidence;
mod folders;
pub(crate) mod former_worktree;
pub(crate) mod joining;
pub(crate) mod listing;
pub(crate) mod merging;
