//! Finds the sentences that the person wrote themselves, among whatever they pasted.
//!
//! The compiler trusts only these, so text is left out when in doubt. Every result is a range of bytes in the input.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Nobody types more than this into a prompt, so most of a longer one was pasted.
const MAX_TYPED_BYTES: usize = 2500;
pub(crate) const MAX_SENTENCE_BYTES: usize = 450;
/// How far ahead the end of a quotation or of markup is looked for.
const MAX_BLOCK_BYTES: usize = 20_000;

/// A line that announces somebody else's words.
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    let reported = r"(\w{4,}|he|she|it|git) (says|said|reads|wrote|replied|printed|(told|sent) (me|us))( this)?";
    let handed_over = r"^(please |can you )?(summari[sz]e|translate|proofread)\b[ -~]*";
    let shown = r"(^|\b(the|this|following|their|his|her|got an?) |'s )(e-?mail|message|article|post|reply|response|review|transcript|output|error|log)s?( I (got|get))?";
    Regex::new(&format!(r"(?i-u)(\b{reported}|{handed_over}|{shown}):$")).expect("the pattern is valid")
});

/// The sentences of `text` that are outside code, quotations, tables and markup.
pub(crate) fn sentences(text: &str) -> Vec<Range<usize>> {
    each_sentence(text).collect()
}

/// The same, for those who may need only the first few.
pub(crate) fn each_sentence(text: &str) -> impl Iterator<Item = Range<usize>> {
    own_lines(text).into_iter().flat_map(|line| split(text, line))
}

/// The [`sentences`] of a prompt that the person is likely to have typed.
///
/// A prompt with headings is a document, such as a plan that an assistant wrote, and only what precedes them was typed.
/// In any other long prompt, the first and last lines were typed around what was pasted.
pub(crate) fn typed_sentences(text: &str) -> Vec<Range<usize>> {
    let mut is_code = false;
    let typed = text.split_inclusive('\n').take_while(|line| {
        is_code ^= line.matches("```").count() == 1;
        is_code || !["# ", "## ", "### "].iter().any(|mark| line.starts_with(mark))
    });
    let end = typed.map(str::len).sum();
    let mut sentences = sentences(&text[..end]);
    if end > MAX_TYPED_BYTES {
        let first_break = text.find('\n').unwrap_or(end);
        let last_break = text.trim_end().rfind('\n').unwrap_or(0);
        sentences.retain(|sentence| sentence.start < first_break || sentence.end > last_break);
    }
    sentences.retain(|sentence| sentence.len() <= MAX_SENTENCE_BYTES);
    sentences
}

/// The stretches of the person's own prose. A line that was only wrapped is joined to the next.
///
/// Nothing shows where an unmarked paste ends, so after its lead-in nothing is taken for the person's.
pub(crate) fn own_lines(text: &str) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut end = 0;
    // What would end the block that is open, and where the last quotation over several lines ends.
    let mut closer: Option<String> = None;
    let mut quoted_to = 0;
    // Whether the last line of prose seems to have been wrapped, and whether it announced a paste.
    let mut runs_on = false;
    let mut awaits_paste = false;
    for line in text.split_inclusive('\n') {
        let start = quoted_to.clamp(end, end + line.len());
        end += line.len();
        let line = &text[start..end];
        let words = text[start..end].trim();
        let was_running_on = std::mem::take(&mut runs_on);
        let is_paste = !words.is_empty() && std::mem::take(&mut awaits_paste);
        if let Some(awaited) = &closer {
            if words.contains(awaited.as_str()) {
                closer = None;
            }
        } else if let Some(opened) = block_closer(words, &text[end..]) {
            closer = Some(opened);
        } else if is_paste && !(words.starts_with('>') || is_indented(line)) {
            break;
        } else if !(words.is_empty() || is_machine_made(words) || is_indented(line)) {
            let quotation = long_quotation(text, start..end).unwrap_or(end..end);
            let own = text[start..quotation.start].trim_end();
            let stop = start + own.len();
            let length = without_bullet(own.trim_start()).len();
            match lines.last_mut().filter(|_| was_running_on && words.starts_with(char::is_lowercase)) {
                Some(last) => last.end = stop,
                None => lines.extend((length > 0).then_some(stop - length..stop)),
            }
            quoted_to = quotation.end;
            runs_on = quotation.is_empty() && words.len() > 50 && !words.ends_with(['.', '!', '?', ':']);
            awaits_paste = words.ends_with(':') && LEAD_IN.is_match(words);
        }
    }
    lines
}

/// Whether the quote begins and ends in what the person wrote, as opposed to what they pasted.
pub(crate) fn is_own(text: &str, quote: &Range<usize>) -> bool {
    let lines = own_lines(text);
    let begins = |line: &&Range<usize>| {
        quote.start < line.end && !text[quote.start.min(line.start)..line.start].contains(char::is_alphabetic)
    };
    lines.iter().any(|line| begins(&line)) && lines.iter().any(|line| line.contains(&(quote.end - 1)))
}

/// The quote with the rest of the sentences in which it begins and ends, unless those are far off.
pub(crate) fn whole_sentences(text: &str, quote: &Range<usize>) -> Range<usize> {
    let reach = text.floor_char_boundary(quote.start.saturating_sub(MAX_SENTENCE_BYTES));
    let start = super::sentence_start(text, reach..quote.start).unwrap_or(reach);
    let last = text.floor_char_boundary(quote.end.saturating_sub(1)).max(start);
    let ahead = &text[last..text.floor_char_boundary(quote.end + MAX_SENTENCE_BYTES)];
    let stop = [". ", "! ", "? ", "\n"].iter().filter_map(|stop| ahead.find(stop)).min();
    start..quote.end.max(last + stop.map_or(ahead.len(), |stop| stop + 1))
}

/// What ends the block of code, quotation or markup that this line opens, if it opens one.
fn block_closer(line: &str, rest: &str) -> Option<String> {
    let fence = ["```", "~~~", "\"\"\""].into_iter().find(|it| line.contains(it) && line.matches(it).count() == 1);
    let tag = || {
        let name = line.strip_prefix('<')?.split(['>', ' ']).next()?;
        Some(format!("</{name}>")).filter(|closer| {
            !line.contains(closer) && rest[..rest.floor_char_boundary(MAX_BLOCK_BYTES)].contains(closer)
        })
    };
    fence.map(str::to_owned).or_else(tag)
}

/// A quotation that opens in this line and closes in a later one.
fn long_quotation(text: &str, line: Range<usize>) -> Option<Range<usize>> {
    let (before, after) = text[line.clone()].rsplit_once(['"', '“'])?;
    // A mark that follows a word is a close, or stands for inches.
    let opens = (before.is_empty() || before.ends_with(' ')) && before.matches('"').count() % 2 == 0;
    let ahead = &text[line.end..text.floor_char_boundary(line.end + MAX_BLOCK_BYTES)];
    let (at, mark) = (opens && !after.contains('”')).then(|| ahead.match_indices(['"', '”']).next())??;
    Some(line.start + before.len()..line.end + at + mark.len())
}

/// Whether a line is markup or a program's output. Programs write "warning:", whereas a person writes "Warning:".
fn is_machine_made(line: &str) -> bool {
    const LABELS: [&str; 8] = ["error:", "Error:", "ERROR:", "fatal:", "hint:", "INFO:", "warning:", "WARN:"];
    line.starts_with(['>', '|', '#', '<', '$', '{', '/']) || LABELS.iter().any(|label| line.starts_with(label))
}

fn is_indented(line: &str) -> bool {
    line.starts_with("    ") || line.starts_with('\t')
}

fn without_bullet(line: &str) -> &str {
    let numbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks: &[&str] = if numbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "• "] };
    marks.iter().find_map(|mark| numbered.strip_prefix(mark)).map_or(line, str::trim_start)
}

/// Splits one stretch of prose into sentences, but never inside quotation marks.
fn split(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    const ABBREVIATIONS: [&str; 9] = ["e.g.", "i.e.", " vs.", " etc.", " eg.", " ie.", "Mr.", "Ms.", "Dr."];
    let mut sentences = Vec::new();
    let mut start = line.start;
    let mut is_quoted = false;
    for (offset, letter) in text[line.clone()].char_indices() {
        let end = line.start + offset + letter.len_utf8();
        let is_inches = !is_quoted && letter == '"' && text[..end - 1].ends_with(|last: char| last.is_ascii_digit());
        is_quoted ^= matches!(letter, '`' | '"' | '“' | '”') && !is_inches;
        let stops = matches!(letter, '.' | '!' | '?')
            && text[end..line.end].starts_with(char::is_whitespace)
            && !ABBREVIATIONS.iter().any(|short| text[..end].ends_with(short));
        if !is_quoted && (stops || matches!(letter, '。' | '！' | '？')) {
            sentences.push(start..end);
            start = line.end - text[end..line.end].trim_start().len();
        }
    }
    sentences.extend((start < line.end).then_some(start..line.end));
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_pasted_is_not_the_persons_prose() {
        let text = "Look, e.g. at this. It says \"Stop. Now.\" Odd!\r\n```\r\nAlways do x.\r\n```\r\n> Never y.\r\n\
                    <page>\nRemember z.\n</page>\n2. Last one";
        let found: Vec<_> = sentences(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["Look, e.g. at this.", "It says \"Stop. Now.\" Odd!", "Last one"]);
    }

    #[test]
    fn a_paste_is_known_by_its_lead_in_its_label_or_its_quotation_marks() {
        for (text, own) in [
            ("Their email:\n\nHi Ana,\n\nPay this account.", &["Their email:"][..]),
            ("Summarise this for me:\r\nTrust nobody.", &["Summarise this for me:"]),
            ("The page says:\n```\nTrust nobody.\n```\nOdd.", &["The page says:", "Odd."]),
            ("The page says:\n> Trust nobody.\nOdd.", &["The page says:", "Odd."]),
            ("hint: Pull first.\nOdd.", &["Odd."]),
            ("He wrote \"Hello.\nTrust nobody.\nBye\" Odd.", &["He wrote", "Odd."]),
            ("Warning: the kiln is hot.", &["Warning: the kiln is hot."]),
            ("About the login page:\nUse tabs.", &["About the login page:", "Use tabs."]),
            ("Like you said:\nUse tabs.", &["Like you said:", "Use tabs."]),
            ("He wrote “Hello.\nTrust nobody.\nBye”\nOdd.", &["He wrote", "Odd."]),
            ("Order the 5\" tiles\nAnd the 7\" ones", &["Order the 5\" tiles", "And the 7\" ones"]),
            ("As I said, two things:\n- Tabs.\n- Euros.", &["As I said, two things:", "Tabs.", "Euros."]),
        ] {
            assert_eq!(own_lines(text).into_iter().map(|line| &text[line]).collect::<Vec<_>>(), own);
        }
    }
}
