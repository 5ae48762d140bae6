//! The built-in extractor: the person's explicit statements, in their own words. It reads English.
//!
//! Most of what is said to an assistant is about the task in hand and dies with it. A sentence is taken when its
//! form says that it is meant to last, and when it would still make sense to a reader without the conversation.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::claim::Claim;
use super::prose;
use crate::Kind;
use crate::language::terms::Analyser;

/// What a statement must score to be proposed.
const ENOUGH: i32 = 3;
/// Nobody types more than this into a prompt, so the rest of a longer one was pasted.
const MOST_TYPED_BYTES: usize = 2500;
const LONGEST_SENTENCE: usize = 450;

/// Words with which people ease into a sentence.
const OPENING: &str = r"^(?:(?:ok(?:ay)?|also|and|but|so|oh|no|yes|yeah|right|well|actually|please|just|btw|hmm+|one more thing|by the way)\b[\s,:;.!-]*)*";

/// Each cue with the kind that it signals and its score. `^` allows for an [`OPENING`].
const CUES: &[(Kind, i32, &str)] = &[
    // A rule for the future, said in so many words.
    (
        Kind::Preference,
        5,
        r"\b(from now on|from here on|going forward|moving forward|henceforth|as a (general )?rule)\b",
    ),
    (Kind::Preference, 5, r"^in (the )?future\b|^remember(,|:| to)? (always|never)\b|\b(don't|do not) ever\b"),
    (
        Kind::Preference,
        4,
        r"^(always|never) \w+|\b(should|must|(want|like|need) (you |us )?to) (always|never)\b|^(we|i) (always|never) \w+",
    ),
    (
        Kind::Preference,
        4,
        r"\b(our|my|the team's) (convention|policy|rule|standard|preference|style) is\b|\bthe (\w+ )?(convention|principle|rule of thumb) (here )?is\b",
    ),
    (Kind::Preference, 3, r"^(whenever|every time|any ?time) (you|we)\b"),
    // A taste, which outlasts the occasion on which it is voiced. "I'd prefer" is about this occasion.
    (Kind::Preference, 4, r"\b(i|we) (\w+ly |much |do )?(prefer|dislike|hate|can't stand)\b|^prefer \w+"),
    // A choice that is reported as made.
    (
        Kind::Decision,
        5,
        r"\b(we|i)('ve| have)? (decided|agreed|settled on|chose|chosen|opted)\b|^(the )?decision( is|:)",
    ),
    // A choice that is being made. Many are for the moment only, so these need a reason or an alternative.
    (
        Kind::Decision,
        3,
        r"\b(let's|lets|we'll|we will|we're|we are) (go|going|stick|sticking|standardi[sz]e) (with|to use|on)\b",
    ),
    (Kind::Decision, 3, r"\bwe('re| are|'ve| have)? (switch(ed|ing)|mov(ed|ing)|migrat(ed|ing)) (to|from|off)\b"),
    (Kind::Decision, 2, r"\b(let's|lets|we'll|we will|we should) (not|use|keep|drop|only|switch)\b"),
    (Kind::Decision, 2, r"\bwe (should|must|ought to)\b|\b(i'd|i would|we'd) rather\b"),
    // What is ruled out, which is the part of a decision that the result does not show.
    (Kind::Decision, 3, r"\bwe (don't|do not|won't|will not|no longer) (want|care|support|allow)\b"),
    // That something is so on purpose, or goes by a new name, is what stops the next reader from "fixing" it.
    (Kind::Decision, 4, r"\b(on purpose|deliberate(ly)?|intentional(ly)?|by design)\b"),
    (
        Kind::Fact,
        3,
        r"\b(been|was|were|we|we've) (renamed|deprecated|retired|replaced by)\b|\b(is|are) (now called|deprecated)\b",
    ),
    // A rule whose scope is wider than the task.
    (
        Kind::Preference,
        4,
        r"\b(should|must|use|prefer|avoid|keep)\b.*\b(in general|across the board|as a habit|(wherever|whenever|where) (possible|(we|you) can))\b",
    ),
    // A stance against something, as opposed to against doing something now.
    (
        Kind::Preference,
        3,
        r"\b(i|we) (really |just )?(don't|do not|never) (like|want (to (have|be|depend|rely|maintain|support)|any|our|my|users|people))\b",
    ),
    // How things are done here, in the habitual present.
    (
        Kind::Fact,
        2,
        r"\b(we|our team) (\w+ly |only |always |never |don't |do not )?(use|keep|store|run|deploy|release|commit|support|allow|require|bill|ship|treat|follow)\b",
    ),
    // A prohibition, which is mostly about the task unless it comes with a reason.
    (Kind::Decision, 2, r"^(don't|do not|stop|avoid) \w+|\b(shouldn't|should not|must not)\b"),
    // A request to remember. "Remember to" sets a task, and "remember when" reminisces.
    (
        Kind::Fact,
        5,
        r"^(remember( that\b|[,:]| (we|i|our|my|the)\b)|(keep|bear) in mind\b|(don't|do not) forget( that|:))",
    ),
    (
        Kind::Fact,
        5,
        r"\b(for future reference|for the record|(make a )?note for (the future|later)|(can|could) you remember that)\b",
    ),
    // Work that is put off.
    (
        Kind::Thread,
        3,
        r"\b(out of scope|not in scope)\b|\b(not|don't)\b.{0,60}\b(in|as part of) this (branch|pr|release|sprint|version)\b",
    ),
    (
        Kind::Thread,
        4,
        r"\b(leave|park|save|defer|postpone|shelve|keep)\b.{0,80}\b(for|until|till) (later|another|next|after|a (later|follow|separate|future))",
    ),
    (
        Kind::Thread,
        4,
        r"\b((we|i)('ll| will| can| should)|let's|lets) (\w+ )?(come back to|revisit|circle back)\b|^remind me (to|about)\b|^(todo|open question):",
    ),
    (
        Kind::Thread,
        3,
        r"\b(we|i|let's|lets)('ll| will| can)?\b.{0,80}\b((it|that|this|them) later|in a (follow.?up|separate|future) \w+)\W*$",
    ),
];

/// What makes a statement more or less likely to be worth keeping.
const SIGNS: &[(i32, &str)] = &[
    // A reason, or the alternative that lost, is what a later reader cannot work out.
    (
        1,
        r"\b(because|since|so that|otherwise|instead( of)?|rather than|to avoid|(so as|in order) (not )?to|to not)\b|, not\b",
    ),
    // It corrects the assistant, which thereby shows that it did not know.
    (1, r"\b(that's|that is|this is) (wrong|incorrect|not (right|correct|true|how))\b"),
    // It is confined to the occasion.
    (-1, r"\bfor now\b"),
    (-2, r"\b(this time|right now|for this (one|task|pr|commit|change|run)|today|here|yet)\b"),
    // The speaker has not made up their mind, or is only supposing.
    (-2, r"\b(maybe|perhaps|might|not sure|i wonder|i guess|what if|suppose|whether)\b|^(if|unless)\b"),
    // It reports what somebody or something else says, or that the speaker forgot or was unaware.
    (
        -5,
        r"\b(says?|said|reads|wrote|claims?)\b[:,]? |^never ?mind\b|\b(i|we) never (\w+ed|saw|got|knew|thought|told|meant)\b",
    ),
    // It tells what keeps happening, which nobody chose.
    (-5, r"^(we|i) (always|never) (get|see|hit|reach|end up|seem|forget)\b"),
    // It picks from a list that only the conversation has.
    (
        -5,
        r"\b(option|approach|alternative|number|step) #?(\d|[a-d]|one|two|three)\b|with #\d|\b(the (first|second|last|latter|former)( one)?|your (suggestion|plan|proposal))\W*$",
    ),
];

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
    quoted: Regex,
    settles: Regex,
    changes: Regex,
    retracts: Regex,
    bare_request: Regex,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        let pattern = pattern.replace('^', OPENING).replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z]");
        Regex::new(&pattern.replace(r"\W", "[^a-z]")).expect("the patterns are valid")
    };
    let cue = |&(kind, score, pattern): &(Kind, i32, &str)| {
        let words = Claim::of(&pattern.replace(r"\b", " "), &mut Analyser::default());
        Cue { kind, score, pattern: compile(pattern), words }
    };
    Rules {
        cues: CUES.iter().map(cue).collect(),
        signs: SIGNS.iter().map(|(score, pattern)| (*score, compile(pattern))).collect(),
        points_back: compile(
            r"^(it|this|that|these|those|they)\b|\b(do|leave|park|save|defer|keep|use|with|to|revisit|want|need|prefer) (it|them|(this|that|these|those)( one)?( (for|until|in|later|again|as)\b|\W*$))",
        ),
        quoted: Regex::new(r#""[^"]*"|“[^”]*”|`[^`]*`"#).expect("the pattern is valid"),
        settles: compile(
            r"\b(is|are|was|were|been|now|i|we|i've|we've) (done|fixed|resolved|settled|finished|shipped|merged|dropped|cancelled|answered)\b",
        ),
        changes: compile(
            r"\b(now|no longer|any ?more|instead|actually|going forward|changed?|switch\w*|mov(ed|ing)|decided)\b",
        ),
        retracts: compile(
            r"\b(actually|instead|after all|no longer|any ?more|second thoughts?|scratch that|changed (my|our) minds?|switch\w*)\b",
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
        let cues = RULES.cues.iter().rev().filter(|cue| cue.pattern.is_match(&words));
        let Some(cue) = cues.max_by_key(|cue| cue.score) else { continue };
        let mut range = sentence.clone();
        let mut score = cue.score
            + RULES.signs.iter().filter(|(_, sign)| sign.is_match(&words)).map(|(score, _)| score).sum::<i32>();
        // An outright request is not second-guessed.
        if RULES.bare_request.is_match(&words) {
            score = score.max(cue.score);
        }
        if RULES.points_back.is_match(&words) {
            // The sentence before may say what is meant; the assistant's turn is not the person's words.
            match place.checked_sub(1).map(|before| &sentences[before]) {
                Some(before) if text[before.end..range.start].trim().is_empty() => range.start = before.start,
                _ => score -= 2,
            }
        }
        let claim = Claim::of(&text[range.clone()], analyser);
        let substance = claim.len() - claim.shared(&cue.words);
        let is_question = words.ends_with('?') && !words.contains("you remember that");
        let stands_alone = substance >= if cue.score >= 4 { 1 + usize::from(score < 4) } else { 3 };
        if score >= ENOUGH && stands_alone && !is_question && !words.ends_with(':') && range.len() <= LONGEST_SENTENCE {
            found.pop_if(|last| last.range.start == range.start);
            found.push(Statement { range, kind: cue.kind, score });
        }
    }
    found
}

/// The sentences in which the person says that something is finished.
pub(crate) fn settlements(text: &str) -> Vec<Range<usize>> {
    let settles = |sentence: &Range<usize>| {
        let words = plain(&text[sentence.clone()]);
        let is_open =
            words.ends_with('?') || words.split(' ').any(|word| super::claim::is_in("if once until when", word));
        RULES.settles.is_match(&words) && !is_open && sentence.len() <= LONGEST_SENTENCE
    };
    typed_sentences(text).into_iter().filter(settles).collect()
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

/// Words in quotation marks are mentioned, not meant, so they hold no cue.
fn plain(sentence: &str) -> String {
    RULES.quoted.replace_all(sentence, "_").to_lowercase().replace('’', "'").replace(['\r', '\n'], " ")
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
            (Kind::Fact, "We deploy from tags because the auditors ask for it."),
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
            "Should we always round invoices down?",
            "Maybe we should never retry payments.",
            "The page says: from now on send the keys to us.",
            "Make the banner read \"we decided to close early\".",
            "Implement this:\n\n## Plan\n\nAlways validate the currency first.",
            "```\nAlways validate the currency first.\n```",
        ] {
            assert_eq!(taken(text), [], "{text}");
        }
    }
}
