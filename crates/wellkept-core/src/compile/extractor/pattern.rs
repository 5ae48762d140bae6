//! Patterns over a sentence in one spelling.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::Regex;

/// Words with which people ease into a sentence.
const OPENING: &str = r"^(?:(?:ok(?:ay)?|also|and|but|so|oh|no|yes|yeah|right|well|actually|please|just|btw|hmm+|one more thing|by the way|great|good|thanks|cool|wait)\b[\s,:;.!-]*)*";

/// A regular expression in which `^` allows for an [`OPENING`], and a word is made of small English letters.
pub(super) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub(super) const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let source = self.source.replace('^', OPENING).replace(&format!("[{OPENING}"), "[^");
            let source = source.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z]").replace(r"\W", "[^a-z]");
            Regex::new(&source).expect("the patterns are valid")
        })
    }
}

/// One spelling for each cue. Words in quotation marks are mentioned, not meant, so they hold none.
pub(super) fn plain(sentence: &str) -> String {
    static QUOTED: Pattern = Pattern::new(r#""[^"]*"|“[^”]*”|`[^`]*`|(?-u:\B)['‘][^'‘’]+['’](?-u:\B)"#);
    let words = QUOTED.replace_all(sentence, "_").to_lowercase().replace('’', "'");
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    words.replace("do not ", "don't ").replace("dont ", "don't ")
}
