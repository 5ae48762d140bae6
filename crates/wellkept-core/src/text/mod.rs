//! Cutting, matching, escaping and redacting text, and reading times. Everything here is a pure function of its input.

pub(crate) mod english;
pub(crate) mod escape;
pub(crate) mod gist;
pub(crate) mod prose;
pub(crate) mod redact;
pub(crate) mod terms;
pub(crate) mod time;
pub(crate) mod tokens;

use std::ops::Range;

pub use self::escape::{RECALL_TAGS, REFERENCE_ONLY, defused, framed, is_invisible, visible};
pub use self::time::{Period, parse_coming, parse_period};
pub use self::tokens::estimate_tokens;

/// At most `letters` characters, with an ellipsis if there were more.
pub fn shorten(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Where `quote` stands in `text`, word for word. Only white space and the shapes of quotation marks may differ.
pub(crate) fn find_quote(text: &str, quote: &str) -> Option<Range<usize>> {
    let straight = |letter| match letter {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        other => other,
    };
    let after = |start: usize, word: &str| {
        let mut rest = text[start..].chars();
        word.chars()
            .all(|letter| rest.next().map(straight) == Some(straight(letter)))
            .then(|| text.len() - rest.as_str().len())
    };
    let mut words = quote.split_whitespace();
    let first = words.next()?;
    let end_of = |start: usize| {
        words.clone().try_fold(after(start, first)?, |end, word| {
            Some(text.len() - text[end..].trim_start().len())
                .filter(|next| *next > end)
                .and_then(|next| after(next, word))
        })
    };
    let opening = straight(first.chars().next()?);
    text.match_indices(|letter| straight(letter) == opening).find_map(|(start, _)| Some(start..end_of(start)?))
}

/// The start of the last sentence that begins `within` the text.
pub(crate) fn sentence_start(text: &str, within: Range<usize>) -> Option<usize> {
    let ends = [". ", "? ", "! ", "\n", "。", "？", "！"].iter();
    ends.filter_map(|end| Some(within.start + text[within.clone()].rfind(end)? + end.len())).max()
}

/// The one of `known` that `written` is most likely a misspelling of.
pub(crate) fn closest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let known: Vec<&str> = known.collect();
    let close = similar::get_close_matches(written.to_lowercase().as_str(), &known, 1, 0.6).pop()?;
    known.into_iter().find(|word| *word == close)
}

/// "1 note", "2 notes".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// With a capital as its first letter.
pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_may_differ_in_white_space_and_quotation_marks_alone() {
        assert_eq!(find_quote("So don’t say “net”", "don't say \"net\""), Some(3..24));
        let text = "pay, then pay on\r\n  45 días";
        assert_eq!(find_quote(text, " pay on 45 días ").map(|range| &text[range]), Some("pay on\r\n  45 días"));
        for quote in ["Pay on", "payon", "on 4 5", "pay on 30", " "] {
            assert_eq!(find_quote(text, quote), None, "{quote}");
        }
    }
}
