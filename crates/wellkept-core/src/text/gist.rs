//! Chooses the whole sentences that say most of a request or a reply. Every result is a range of bytes in the input.
//!
//! An assistant narrates as it works ("Now let me run the tests"), which tells a later reader nothing.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::english::pattern;
use super::prose;

/// What a text is about is said near its start.
const MOST_BYTES_READ: usize = 6000;

static NARRATION: LazyLock<Regex> = LazyLock::new(|| {
    let opener =
        r"((ok(ay)?|good|great|perfect|excellent|actually|wait|so|now|first|next|then|finally|and|but|also)\W+)*";
    let intent = r"let me|let's|i'll|i will|i'm going to|i (also |just |still )?need to|we need to|time to";
    let insight = r"i (now )?(have|understand|can see|see)( (a|an|the|all|enough|everything|it|what|exactly|good|thorough)\b[ -~]{0,70})?\W*$";
    let order = r"(now|next|finally),? (also )?(add|build|check|commit|create|fix|for|implement|read|remove|reply|run|the|update|verify|write)";
    let progress = r"(check|look|read|runn|search|start|verify)ing";
    pattern(&format!(r"(?i)^\W*({opener}(({intent}|{progress})\b|{insight})|{order}\b)"))
});

static PLEASANTRY: LazyLock<Regex> = LazyLock::new(|| {
    let word = "all|done|good|great|perfect|excellent|nice|sure|ok|okay|yes|right|absolutely|exactly|you're|you|are|fair|\
        point|points|catch|question|call|idea|got|it|found|understood|confirmed|thanks|sorry|set|fixed|interesting|agreed";
    let lead_in = r"here('s| is| are)\b[ -~]{0,60}:|summary\b[ -~]{0,40}:";
    pattern(&format!(r"(?i)^\W*((({word})\W*)+|({lead_in})\W*)$"))
});

/// That the checks pass is known from their runs, and says nothing of what was done.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    let check = r"all|both|everything|tests?|checks?|lint(er|ing)?|build|ci";
    pattern(&format!(r"(?i-u)\b({check})\b[ -~]{{0,30}}\b(pass(es|ed|ing)?|green|clean(ly)?|compiles)\b"))
});

/// The sentences of a reply that say something.
pub(crate) fn statements(reply: &str) -> impl Iterator<Item = Range<usize>> {
    prose::each_sentence(head(reply)).filter(|sentence| is_statement(&reply[sentence.clone()]))
}

fn is_statement(sentence: &str) -> bool {
    !NARRATION.is_match(sentence) && !PLEASANTRY.is_match(sentence) && sentence.split_whitespace().nth(1).is_some()
}

/// It is more than "Looks good" or "All tests pass".
pub(crate) fn is_telling(statement: &str) -> bool {
    statement.split_whitespace().nth(3).is_some() && (statement.len() > 100 || !STATUS.is_match(statement))
}

/// Whether a reply ends by saying what it is about to do.
pub(crate) fn promises_more(reply: &str) -> bool {
    let last_line = head(reply.trim_end().lines().next_back().unwrap_or_default());
    let last = prose::sentences(last_line).pop().map_or("", |sentence| &last_line[sentence]);
    // "Let me know" and a question hand the word to the person.
    last.ends_with(':') || NARRATION.is_match(last) && !last.contains("know") && !last.ends_with('?')
}

/// Whether a reply says what it is about to do, and next to nothing else.
pub(crate) fn is_narration(reply: &str) -> bool {
    const LONGEST: usize = 300;
    reply.len() <= LONGEST && promises_more(reply) && statements(reply).all(|statement| statement.len() < 60)
}

/// A reply's first statement, and what follows it within about `bytes`. `None` if it only narrates.
pub(crate) fn of_reply(reply: &str, bytes: usize) -> Option<Range<usize>> {
    let statements: Vec<_> = statements(reply).collect();
    let from = |statement: &Range<usize>| reply_from(reply, statement.start, bytes);
    let telling = statements.iter().filter(|statement| is_telling(&reply[(*statement).clone()]));
    telling.filter_map(from).find(|gist| !announces(&reply[gist.clone()])).or_else(|| from(statements.first()?))
}

/// The same from the sentence that begins at `start`.
pub(crate) fn reply_from(reply: &str, start: usize, bytes: usize) -> Option<Range<usize>> {
    let mut sentences = prose::sentences(head(reply));
    sentences.retain(|sentence| sentence.start >= start);
    let narration = sentences.iter().skip(1).position(|sentence| NARRATION.is_match(&reply[sentence.clone()]));
    sentences.truncate(narration.map_or(usize::MAX, |place| place + 1));
    joined(reply, &sentences, bytes)
}

/// A request from its very start, since even what was pasted there says what it is about.
pub(crate) fn of_request(request: &str, bytes: usize) -> Range<usize> {
    if request.len() <= bytes + bytes / 4 {
        return 0..request.len();
    }
    let ends = prose::sentences(head(request)).into_iter().map(|sentence| sentence.end);
    let fitting = ends.take_while(|end| *end <= bytes + bytes / 4).last().filter(|end| *end >= bytes / 3);
    0..fitting.unwrap_or_else(|| word_end(request, bytes))
}

/// A plan's heading, or else its first sentence.
pub(crate) fn heading(plan: &str) -> Option<&str> {
    let heading = head(plan).lines().find_map(|line| Some(line.strip_prefix('#')?.trim_start_matches('#').trim()));
    let first_sentence = || prose::sentences(head(plan)).into_iter().map(|at| &plan[at]).find(|it| !it.ends_with(':'));
    let heading = heading.filter(|heading| heading.contains(' ')).or_else(first_sentence)?;
    Some(heading.strip_prefix("Plan:").unwrap_or(heading).trim())
}

pub(crate) fn of_heading(plan: &str) -> Option<Range<usize>> {
    let heading = heading(plan)?;
    plan.find(heading).map(|start| start..start + heading.len())
}

/// A plan's heading and first sentences.
pub(crate) fn of_plan(plan: &str, bytes: usize) -> Range<usize> {
    let start = of_heading(plan).map_or(0, |heading| heading.start);
    let mut sentences = prose::sentences(head(plan));
    sentences.retain(|sentence| sentence.start >= start);
    start..joined(plan, &sentences, bytes).map_or_else(|| word_end(plan, start + bytes), |first| first.end)
}

/// Markdown as one line of plain words.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::new();
    for line in text
        .split(['\n', '\r'])
        .map(|line| line.trim().replace("**", ""))
        .filter(|line| !line.trim_matches('-').is_empty())
    {
        let words = line.trim_start_matches('#').trim_start().trim_start_matches("- ");
        let is_open = !plain.is_empty() && !plain.ends_with(['.', ':', '!', '?', ',', ';']);
        plain += if is_open && !words.starts_with(char::is_lowercase) { "; " } else { " " };
        plain += words;
        plain += if line.starts_with("##") && !words.ends_with(':') { ":" } else { "" };
    }
    plain.trim().to_owned()
}

/// As many of the sentences as fit, with no code between them, and not ending in one that announces the next.
fn joined(text: &str, sentences: &[Range<usize>], bytes: usize) -> Option<Range<usize>> {
    let first = sentences.first()?;
    if first.len() > 2 * bytes {
        return Some(first.start..word_end(text, first.start + bytes));
    }
    let mut end = first.end;
    for pair in sentences.windows(2) {
        let between = &text[pair[0].end..pair[1].start];
        let limit = if end == first.end && announces(&text[first.clone()]) { 2 * bytes } else { bytes };
        if pair[1].end - first.start > limit || between.contains("```") || between.contains('|') {
            break;
        }
        end = if announces(&text[pair[1].clone()]) { end } else { pair[1].end };
    }
    Some(first.start..end)
}

fn announces(sentence: &str) -> bool {
    sentence.trim_end_matches('*').ends_with(':') || sentence.starts_with("**") && sentence.ends_with("**")
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES_READ)]
}

fn word_end(text: &str, near: usize) -> usize {
    let near = text.floor_char_boundary(near);
    let space = text[near..].bytes().take(40).position(|byte| byte.is_ascii_whitespace());
    space.map_or(near, |space| near + space)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_told_by_whole_sentences_that_are_no_narration() {
        for (reply, gist) in [
            ("Now let me run the tests:", None),
            ("Perfect! Now I have the full picture. I'll start with the parser.", None),
            ("Good catch. The lock was taken twice. Let me fix that:", Some("The lock was taken twice.")),
            ("Done. Here's a summary:\n\n- Terms come from the record.\n- Tests:", Some("Terms come from the record.")),
            ("All tests pass.\n\n## Changes\n\nTerms come from the record.", Some("Terms come from the record.")),
            ("All tests pass.", Some("All tests pass.")),
            ("It fails in two ways:\n1. No date.\n\n```\nx\n```\nMore.", Some("It fails in two ways:\n1. No date.")),
        ] {
            assert_eq!(of_reply(reply, 100).map(|at| &reply[at]), gist);
        }
    }

    #[test]
    fn a_plan_is_told_by_its_heading() {
        let plan = "Implement the following plan:\n\n# Plan: Round per line\n\n## Context\n\nTotals are a cent off. More follows here.";
        assert_eq!(heading(plan), Some("Round per line"));
        assert_eq!(&plan[of_plan(plan, 30)], "Round per line\n\n## Context\n\nTotals are a cent off.");
    }
}
