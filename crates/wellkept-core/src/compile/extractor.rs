//! The built-in extractor: the person's explicit statements, in their own words. It reads English.
//!
//! Most of what is said to an assistant is about the task in hand and dies with it. A sentence is taken when its
//! words add up to a sign that it is meant to last, and when it would still make sense to a reader without the conversation.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::claim::{Claim, is_in};
use super::cues::{CUES, ENOUGH, OPENING, OUTRIGHT, SIGNS};
use super::prose;
use crate::Kind;
use crate::language::terms::Analyser;

/// What a statement loses if it leans on a sentence that is not the person's.
const DANGLING: i32 = 10;
/// Nobody types more than this into a prompt, so the rest of a longer one was pasted.
const MOST_TYPED_BYTES: usize = 2500;
const LONGEST_SENTENCE: usize = 450;

struct Cue {
    kind: Kind,
    score: i32,
    pattern: Regex,
    /// The pattern's own words, which say nothing of what a statement is about.
    words: Claim,
}

struct Rules {
    cues: Vec<Cue>,
    signs: Vec<(i32, Regex)>,
    /// A pronoun that stands for something in an earlier sentence.
    points_back: Regex,
    /// A note has its project, so "this app" leans on nothing.
    this_project: Regex,
    quoted: Regex,
    settles: Regex,
    changes: Regex,
    retracts: Regex,
    postpones: Regex,
    bare_request: Regex,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        let pattern = pattern.replace('^', OPENING).replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z]");
        Regex::new(&pattern.replace(r"\W", "[^a-z]")).expect("the patterns are valid")
    };
    let cue = |&(kind, score, pattern): &(Kind, i32, &str)| {
        let words = Claim::of(&pattern.replace(r"\b", " ").replace("'?", "'"), &mut Analyser::default());
        Cue { kind, score, pattern: compile(pattern), words }
    };
    Rules {
        cues: CUES.iter().map(cue).collect(),
        signs: SIGNS.iter().map(|(score, pattern)| (*score, compile(pattern))).collect(),
        points_back: compile(
            r"^(it|this|that|these|those|they)\b|\b(do|leave|park|save|defer|keep|use|with|to|revisit|want|need|prefer) (it|them|(this|that|these|those)( one)?( (for|until|in|later|again|as)\b|\W*$))|\b(agreed|decided|chose|settled on) (it|th(at|is) (when|last|back|because|yesterday))\b|\b(forward|now on),? (this|that|it) (should|is|will)\b",
        ),
        this_project: compile(r"^this (app|application|project|repo|repository|codebase|product|site|tool)\b"),
        quoted: Regex::new(r#""[^"]*"|“[^”]*”|`[^`]*`"#).expect("the pattern is valid"),
        settles: compile(
            r"\b(is|are|was|were|been|now|i|we|i've|we've) (done|fixed|resolved|settled|finished|shipped|merged|dropped|cancelled|answered)\b",
        ),
        changes: compile(
            r"\b(now|no longer|any ?more|instead|actually|going forward|changed?|switch\w*|mov(ed|ing)|decided)\b",
        ),
        retracts: compile(
            r"\b(actually|instead|after all|no longer|any ?more|second thoughts?|scrap|scratch that|changed (my|our) minds?|switch\w*)\b",
        ),
        postpones: compile(
            r"\b(yet|later|until|till|for now|today|(this|next) (week|month|sprint|quarter)|wait|defer|postpone)\b",
        ),
        bare_request: Regex::new(r"(?i)^(please,? )?remember( that\b|[,:])[\s,:]*").expect("the pattern is valid"),
    }
});

/// Something that the person said, and its place in their turn.
pub(crate) struct Statement {
    pub range: Range<usize>,
    pub kind: Kind,
    pub score: i32,
}

/// The statements in one of the person's turns that are worth proposing.
pub(crate) fn statements(text: &str, analyser: &mut Analyser) -> Vec<Statement> {
    let sentences = typed_sentences(text);
    let mut found: Vec<Statement> = Vec::new();
    for (place, sentence) in sentences.iter().enumerate() {
        let words = plain(&text[sentence.clone()]);
        let Some((cue, mut score)) = weigh(&words) else { continue };
        let mut range = sentence.clone();
        let mut substance = |range: &Range<usize>| {
            let claim = Claim::of(&text[range.clone()], analyser);
            claim.len() - claim.shared(&cue.words)
        };
        // The sentence before may say what is meant; the assistant's turn is not the person's words.
        let before = place.checked_sub(1).map(|before| &sentences[before]);
        let before = before
            .filter(|before| text[before.end..range.start].trim().is_empty() && !text[before.start..].starts_with('['));
        let corrects = before.is_some_and(|before| retracts(&text[before.clone()])) && substance(&range) < 3;
        let points_back = RULES.points_back.is_match(&words) && !RULES.this_project.is_match(&words);
        match before {
            _ if !corrects && !points_back => {}
            Some(before) => range.start = before.start,
            None => score -= DANGLING,
        }
        let stands_alone = substance(&range) >= if cue.score >= OUTRIGHT || corrects { 1 } else { 3 };
        if score >= ENOUGH && stands_alone && range.len() <= LONGEST_SENTENCE {
            found.pop_if(|last| last.range.start == range.start);
            found.push(Statement { range, kind: cue.kind, score });
        }
    }
    found
}

/// The strongest cue in a sentence that states something, and what the sentence scores.
fn weigh(words: &str) -> Option<(&'static Cue, i32)> {
    let is_question = words.ends_with('?') && !words.contains("you remember that");
    if is_question || words.ends_with(':') || words.len() > LONGEST_SENTENCE {
        return None;
    }
    let cues: Vec<&Cue> = RULES.cues.iter().filter(|cue| cue.pattern.is_match(words)).collect();
    let strongest = *cues.iter().min_by_key(|cue| Reverse(cue.score))?;
    let signs = RULES.signs.iter().filter(|(_, sign)| sign.is_match(words)).map(|(score, _)| *score);
    let score: i32 = cues.iter().map(|cue| cue.score).chain(signs).sum();
    // An outright request is not second-guessed.
    let is_request = RULES.bare_request.is_match(words) && !words.contains("[redacted:");
    Some((strongest, if is_request { score.max(strongest.score) } else { score }))
}

/// The sentences in which the person says that something is finished.
pub(crate) fn settlements(text: &str) -> Vec<Range<usize>> {
    const DOUBTS: &str = "almost if nearly never none not nothing once partly thought unless until when";
    let settles = |sentence: &Range<usize>| {
        let words = plain(&text[sentence.clone()]);
        let is_open = words.ends_with('?')
            || words.split([' ', ',', '.']).any(|word| is_in(DOUBTS, word) || word.ends_with("n't"));
        RULES.settles.is_match(&words) && !is_open && sentence.len() <= LONGEST_SENTENCE
    };
    typed_sentences(text).into_iter().filter(settles).collect()
}

/// Whether a decision only puts its matter off.
pub(crate) fn postpones(quote: &str) -> bool {
    RULES.postpones.is_match(&plain(quote))
}

/// Whether the words themselves say that something is different from before.
pub(crate) fn announces_change(quote: &str) -> bool {
    RULES.changes.is_match(&plain(quote))
}

/// Whether they say so plainly enough for what was said before to be passed over.
pub(crate) fn retracts(quote: &str) -> bool {
    RULES.retracts.is_match(&plain(quote))
}

/// A statement as a note: on one line, and without the request to remember it.
pub(crate) fn as_note(quote: &str) -> String {
    RULES.bare_request.replace(quote, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A prompt with headings is a document, such as a plan that an assistant wrote; only what precedes them was typed.
/// In any other long prompt, people type before and after what they paste.
fn typed_sentences(text: &str) -> Vec<Range<usize>> {
    let heading = ["\n# ", "\n## ", "\n### "].iter().filter_map(|mark| text.find(mark)).min();
    let end = if text.starts_with("# ") || text.starts_with("## ") { 0 } else { heading.unwrap_or(text.len()) };
    let mut sentences = prose::sentences(&text[..end]);
    if end > MOST_TYPED_BYTES {
        let (first_break, last_break) = (text.find('\n').unwrap_or(end), text.trim_end().rfind('\n').unwrap_or(0));
        sentences.retain(|sentence| sentence.start < first_break || sentence.end > last_break);
    }
    sentences
}

/// One spelling for each cue. Words in quotation marks are mentioned, not meant, so they hold none.
fn plain(sentence: &str) -> String {
    let words = RULES.quoted.replace_all(sentence, "_").to_lowercase().replace('’', "'").replace(['\r', '\n'], " ");
    words.replace("do not ", "don't ").replace("dont ", "don't ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(text: &str) -> Vec<(Kind, &str)> {
        statements(text, &mut Analyser::default()).into_iter().map(|found| (found.kind, &text[found.range])).collect()
    }

    #[test]
    fn what_is_meant_to_last_is_taken() {
        for (kind, text) in [
            (Kind::Fact, "Remember that Halton pay on 45 days."),
            (Kind::Fact, "REMEMBER: staging is reset every night"),
            (Kind::Preference, "From now on, write dates day first."),
            (Kind::Preference, "ok, never deploy on a Friday"),
            (Kind::Preference, "I prefer tabs."),
            (Kind::Decision, "We’ve decided to bill in euros."),
            (Kind::Decision, "Let's use SQLite for the queue because nobody wants to run a server."),
            (Kind::Decision, "The totals are rounded down on purpose."),
            (Kind::Preference, "Use plain tables wherever possible."),
            (Kind::Decision, "We deploy from tags because the auditors ask for it."),
            (Kind::Preference, "Let's always put the fixtures beside their tests."),
            (Kind::Preference, "When you touch the schema, always write a migration."),
            (Kind::Preference, "Whenever I ask for a total, give it with and without tax."),
            (Kind::Preference, "New rule: every invoice names its purchase order."),
            (Kind::Fact, "The end goal is a ledger that an auditor can read alone."),
            (Kind::Decision, "Drop the fax gateway and its queue entirely."),
            (Kind::Decision, "Brindle pay on 60 days. We agreed that when they signed."),
            (Kind::Decision, "Actually, scrap Stripe. We're going with Adyen."),
            (Kind::Preference, "i dont want you to touch the billing tables"),
            (Kind::Preference, "Don't push tags without asking me first."),
            (Kind::Decision, "Let's use plain files for the invoice archive for now."),
            // No one cue is enough for these.
            (Kind::Decision, "All our customers must be able to pay without an account."),
            (Kind::Decision, "Rounding belongs in the ledger, not the api, because we audit only the ledger."),
            (Kind::Preference, "Lint the billing module after every change, in the future too."),
            (Kind::Preference, "Invoices must always name their purchase order."),
            // An outright cue outweighs its topic.
            (Kind::Preference, "Always show errors in red."),
            (Kind::Preference, "I prefer dark colours for error pages."),
            (Kind::Decision, "We decided to show the failed payments first."),
            (Kind::Fact, "This app is meant for people who have no signal on site."),
            (Kind::Thread, "Refunds are postponed, we can add them later."),
            (Kind::Thread, "Let's put off the PDF redesign until November."),
            (Kind::Thread, "Leave the currency rounding for later."),
            (Kind::Thread, "The export drops accents. Leave that for later."),
        ] {
            assert_eq!(taken(text), [(kind, text)]);
        }
    }

    #[test]
    fn what_dies_with_the_task_is_left() {
        for text in [
            "Remember to run the tests.",
            "Do you remember that bug in the export?",
            "Never mind the warning.",
            "I never asked for a new table.",
            "Leave that for later.",
            "Let's go with option 2 for the retry logic.",
            "Let's use a loop.",
            "Let's go with the retry settings you laid out for the queue.",
            "I want to understand the two queues before moving forward.",
            "Remember that the staging password is [redacted:secret].",
            "Should we always round invoices down?",
            "Maybe we should never retry payments.",
            "should we always round our invoices down",
            "Always print the totals for this run.",
            "Every button on the page should have an icon.",
            "Pull up what we agreed on for the invoices.",
            "Always happy to hear that the kiln works!",
            "I chose March and the report is empty.",
            "This causes the total to always return zero, leading to wrong invoices.",
            "Add a test for the parser and check that it fails.",
            "The page says: from now on send the keys to us.",
            "Make the banner read \"we decided to close early\".",
            "Implement this:\n\n## Plan\n\nAlways validate the currency first.",
            "```\nAlways validate the currency first.\n```",
        ] {
            assert_eq!(taken(text), [], "{text}");
        }
    }
}
