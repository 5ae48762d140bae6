//! Replaces secrets with `[redacted:KIND]` before anything is sealed.
//!
//! Every imported byte passes through here, and so does every hook's start. One scan looks for the literal cues of all
//! rules at once; a rule's pattern is compiled only when its cue is first met, and is tried only where the cue stands.

mod judge;
mod rules;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use self::judge::{Name, is_secret};
use self::rules::{RULES, Shape};

const MARK: &str = "[redacted:";

/// How far past its cue a rule looks, which keeps the whole scan linear.
const REACH: usize = 16 * 1024;
/// One secret can stand between another and its cue, so a text that held any is scanned again.
const MOST_PASSES: usize = 8;

/// Borrows exactly when nothing was found. Redacting twice changes nothing more.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let passes = std::iter::successors(replace_secrets(text), |clean| replace_secrets(clean));
    passes.take(MOST_PASSES).last().map_or(Cow::Borrowed(text), Cow::Owned)
}

fn replace_secrets(text: &str) -> Option<String> {
    let mut clean = String::new();
    let mut done = 0;
    for (secret, kind) in secrets(text) {
        if secret.start >= done {
            clean.extend([&text[done..secret.start], MARK, kind, "]"]);
        }
        done = done.max(secret.end);
    }
    (done > 0).then(|| clean + &text[done..])
}

/// In order of position. Where two rules find the same secret, the one that knows its vendor comes first.
fn secrets(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static CUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
        let cues = RULES.iter().enumerate().flat_map(|(index, rule)| rule.cues.iter().map(move |cue| (cue, index)));
        let (cues, rules): (Vec<&str>, _) = cues.unzip();
        let scanner = AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(cues);
        (scanner.expect("the cues are few"), rules)
    });
    let (scanner, rule_of_cue) = &*CUES;
    let mut found = Vec::new();
    let mut resume = [0; RULES.len()];
    for cue in scanner.find_overlapping_iter(text) {
        let index = rule_of_cue[cue.pattern()];
        if cue.start() >= resume[index]
            && !is_in_mark(&text[..cue.start()])
            && let Some(candidate) = candidate(index, text, cue.range())
        {
            resume[index] = candidate.end;
            if is_secret(RULES[index].shape, text, cue.range(), candidate.clone()) {
                found.push((candidate, index));
            } else if matches!(RULES[index].shape, Shape::Assigned | Shape::Variable) && candidate.len() < 200 {
                // A harmless value can hold the next assignment: `secret: "token=…"`.
                resume[index] = 0;
            }
        }
    }
    found.sort_by_key(|(secret, index)| (secret.start, *index));
    found.into_iter().map(|(secret, index)| (secret, RULES[index].kind)).collect()
}

fn candidate(index: usize, text: &str, cue: Range<usize>) -> Option<Range<usize>> {
    static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let rule = &RULES[index];
    let start = match rule.shape {
        Shape::Token if !starts_word(&text[..cue.start]) => return None,
        Shape::Assigned if Name::ending_at(text, cue.clone()).is_none() => return None,
        Shape::Variable if !Name::ending_at(text, cue.clone()).is_some_and(|name| name.is_upper_case()) => return None,
        Shape::Assigned | Shape::Variable => cue.end,
        Shape::Token | Shape::Framed => cue.start,
    };
    let pattern = PATTERNS[index].get_or_init(|| {
        RegexBuilder::new(&format!("^(?:{})", rule.pattern)).unicode(false).build().expect("the pattern is valid")
    });
    let groups = pattern.captures(&text.as_bytes()[start..text.floor_char_boundary(start + REACH)])?;
    let secret = groups.iter().skip(1).flatten().next().or(groups.get(0))?;
    Some(start + secret.start()..text.ceil_char_boundary(start + secret.end()))
}

/// The kind that a mark names is no cue, or redacting again would find more.
fn is_in_mark(before: &str) -> bool {
    let kind = before.bytes().rev().take(32).take_while(|byte| byte.is_ascii_lowercase() || *byte == b'-').count();
    before[..before.len() - kind].ends_with(MARK)
}

/// An escaped line break or a percent-encoded sign ends a word as a real one does.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
