//! The warnings that a result can carry.

use super::vocabulary;

vocabulary! {
    /// Derived, never stored.
    pub enum Flag {
        /// Two accepted notes conflict.
        Contested,
        Challenged,
        /// Its evidence is broken, forgotten or was misread.
        Unsupported,
        /// Its source changed, its time ran out, or something that it depends on fell.
        Stale,
        /// A proposal that may repeat one which the person rejected.
        LikeRejected,
        /// An open thread that nobody has touched for a month.
        Quiet,
        HandEdited,
        Closed,
        /// It does not hold yet.
        Upcoming,
        /// Evidence for a note that was replaced, or a revision that is no longer the current one.
        Outdated,
        /// On a branch that its conversation left.
        Abandoned,
        /// The prompt of a run with nobody at the keyboard, which a script may have written.
        Headless,
        /// A reading of a turn that has since been corrected.
        Misread,
        /// Somebody who shares its space has forgotten it, and the person has yet to decide.
        Hidden,
        /// Tool output that was cut before it was sealed.
        Cut,
        /// A hit that may well have nothing to do with the question.
        Weak,
    }
}
