//! Separates what a person typed from what their tool put into the same prompt.
//!
//! Tools wrap their additions in elements, and invent new ones monthly, so an element that stands on lines of its own
//! is the tool's unless something shows that the person pasted it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// With one of these in its name, an element is a whole message from somebody else, and so is the text around it.
const MESSAGE_WORDS: &str = "delegation heartbeat message notification";
/// With one of these in its name, an element is context that was put beside the prompt.
const CONTEXT_WORDS: &str = "agent caveat context hook ide instructions memory notice recall reminder subagent system";
const HTML: &str = "a article body button code div footer form h1 h2 h3 head header html iframe img input label li link \
    main meta nav ol p pre script section select span style svg table td template tr ul";
/// Words with which people refer to what they paste.
const POINTING_WORDS: &str = "above below following here html snippet these this xml";
/// Claude Code puts this around what the person pasted.
const PASTE: &str = "pasted_content";

#[derive(Debug, Default)]
pub(crate) struct Parted {
    pub typed: String,
    pub injected: String,
}

struct Element<'a> {
    name: &'a str,
    text: &'a str,
    range: Range<usize>,
}

pub(crate) fn part(text: &str) -> Parted {
    let mut elements = elements(text);
    elements.retain(|element| !element.is_markup());
    let prose = without(text, &elements);
    let points = !elements.is_empty() && has_word(POINTING_WORDS, &prose);
    let asks = prose.contains('?');
    elements.retain(|element| prose.is_empty() || !element.is_pasted(text[..element.range.start].trim(), points, asks));
    let Some(first) = elements.first() else { return Parted { typed: text.to_owned(), ..Parted::default() } };

    // A tool may announce a message with a line of its own, and follow it with advice to the model.
    let lead_in = text[..first.range.start].trim();
    let announces = lead_in.ends_with(':') && !lead_in.contains(['\n', '?']) && !has_word(POINTING_WORDS, lead_in);
    let is_message = elements.iter().any(|element| element.is_named_with(MESSAGE_WORDS));
    if prose.is_empty() || is_message && (lead_in.is_empty() || announces) {
        return Parted { injected: text.to_owned(), ..Parted::default() };
    }
    let injected: Vec<&str> = elements.iter().map(|element| element.text).collect();
    Parted { typed: without(text, &elements), injected: injected.join("\n") }
}

impl Element<'_> {
    /// One word alone, as in `<context>`, is how people write their own prompts and data.
    fn is_named_with(&self, words: &str) -> bool {
        (self.is_compound() || self.name == "heartbeat") && has_word(words, self.name)
    }

    fn is_compound(&self) -> bool {
        self.name.contains(['-', '_'])
    }

    fn is_markup(&self) -> bool {
        let tag = self.text.split('>').next().unwrap_or_default();
        let is_html = HTML.split_whitespace().any(|name| name.eq_ignore_ascii_case(self.name));
        is_html || self.name == PASTE || tag.contains(" xmlns") || tag.contains(" class=")
    }

    /// Whether the prose beside it, which `points` at something or `asks` a question, is about it.
    fn is_pasted(&self, before: &str, points: bool, asks: bool) -> bool {
        if self.is_named_with(MESSAGE_WORDS) || self.is_named_with(CONTEXT_WORDS) {
            return false;
        }
        let is_nested = self.text.matches('<').nth(2).is_some();
        let is_introduced = before.ends_with(':') || points && !before.is_empty();
        !self.is_compound() || is_introduced || is_nested && (points || asks)
    }
}

/// The outermost elements that begin a line or follow another, outside code fences.
fn elements(text: &str) -> Vec<Element<'_>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^ *```|<(/?)([A-Za-z][A-Za-z0-9_.:-]*)(?:\s[^<>]*)?/?>").expect("valid"));
    let tokens: Vec<_> = TOKEN.captures_iter(text).map(|token| (token.get_match(), token.get(2))).collect();
    let mut open = HashMap::<&str, Vec<usize>>::new();
    let mut ends = HashMap::new();
    for (tag, name) in tokens.iter().filter_map(|(tag, name)| Some((tag, name.as_ref()?.as_str()))) {
        let starts = open.entry(name).or_default();
        if !tag.as_str().starts_with("</") {
            starts.push(tag.start());
        }
        if tag.as_str().starts_with("</") || tag.as_str().ends_with("/>") {
            ends.extend(starts.pop().map(|start| (start, tag.end())));
        }
    }

    let mut elements = Vec::new();
    let mut passed = 0;
    let mut is_fenced = false;
    for (tag, name) in tokens {
        let Some(before) = text.get(passed..tag.start()) else { continue };
        let Some(name) = name.map(|name| name.as_str()) else {
            is_fenced = !is_fenced;
            continue;
        };
        let before = before.trim_end_matches([' ', '\t']);
        if is_fenced || !(before.is_empty() || before.ends_with('\n')) {
            continue;
        }
        // A message that was cut short has lost its closing tag.
        let is_alone = tag.start() == 0 && text[tag.end()..].starts_with(['\r', '\n']);
        if let Some(end) =
            ends.get(&tag.start()).copied().or((is_alone && name.contains(['-', '_'])).then_some(text.len()))
        {
            elements.push(Element { name, text: &text[tag.start()..end], range: tag.start()..end });
            passed = end;
        }
    }
    elements
}

fn without(text: &str, elements: &[Element]) -> String {
    let mut rest = String::new();
    let mut passed = 0;
    for element in elements {
        rest.push_str(&text[passed..element.range.start]);
        passed = element.range.end;
    }
    (rest + &text[passed..]).trim().to_owned()
}

fn has_word(list: &str, text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| list.split_whitespace().any(|listed| listed.eq_ignore_ascii_case(word)))
}
