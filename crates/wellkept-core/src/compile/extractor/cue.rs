//! Finds the cue by which a sentence says that something is to last.

use std::sync::LazyLock;

use super::cues::{CUES, DISOWNING, DOUBTS};
use super::pattern::Pattern;
use crate::Kind;
use crate::domain::claim::Claim;
use crate::text::terms::Analyser;

pub(super) struct Cue {
    pub kind: Kind,
    pattern: Pattern,
    source: &'static str,
}

impl Cue {
    /// The cue of a sentence in normal form. `None` if it has none, or states nothing as the speaker's own.
    pub(super) fn of(words: &str) -> Option<&'static Self> {
        static ALL: LazyLock<Vec<Cue>> = LazyLock::new(|| {
            CUES.iter().map(|&(kind, source)| Cue { kind, pattern: Pattern::new(source), source }).collect()
        });
        static RULED_OUT: LazyLock<Vec<Pattern>> = LazyLock::new(|| DOUBTS.iter().copied().map(Pattern::new).collect());
        static POLITE_REQUEST: Pattern = Pattern::new(
            r"^(from now on|going forward),? (can|could|would) you\b|^(can|could|would) you\b.*\b(remember that|from now on|going forward)\b",
        );

        if words.ends_with(':') || words.ends_with('?') && !POLITE_REQUEST.is_match(words) {
            return None;
        }
        let (cue, found) = ALL.iter().find_map(|cue| Some((cue, cue.pattern.find(words)?)))?;
        let is_doubtful =
            DISOWNING.is_match(&words[..found.start()]) || RULED_OUT.iter().any(|doubt| doubt.is_match(words));
        (!is_doubtful).then_some(cue)
    }

    /// The pattern's own words, which say nothing of what a statement is about.
    pub(super) fn words(&self, analyser: &mut Analyser) -> Claim {
        Claim::of(&self.source.replace(r"\b", " ").replace("'?", "'"), analyser)
    }
}
