//! The words that a browser would show of an HTML file, placed by the lines of its source.

use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, Token, Tokenizer};

use super::map::{Draft, Place, Role};
use crate::text::redact::redact;

const UNSEEN: [&str; 6] = ["script", "style", "template", "noscript", "svg", "iframe"];
const BREAKS: &str = "address article aside blockquote body caption dd details div dl dt figcaption figure footer \
    form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table title tr ul";

/// What a `<meta>` near the start names, in `charset` or in `content`.
pub(super) fn declared_encoding(html: &[u8]) -> Option<&'static Encoding> {
    const START: usize = 4096;
    Tokenizer::new(&html[..html.len().min(START)]).flatten().find_map(|token| {
        let Token::StartTag(tag) = token else { return None };
        let attribute = |name: &str| Some(String::from_utf8_lossy(tag.attributes.get(name.as_bytes())?).to_lowercase());
        let in_content =
            || Some(attribute("content")?.split_once("charset=")?.1.trim_matches(['"', '\'', ';']).to_owned());
        let label = attribute("charset").or_else(in_content).filter(|_| &**tag.name == b"meta")?;
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
    })
}

pub(super) fn read(html: &str) -> Draft {
    let line_ends: Vec<usize> = html.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: usize| line_ends.partition_point(|end| *end < offset) as u32 + 1;
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), !tag.self_closing),
            Token::EndTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), false),
            Token::String(text) if page.unseen.is_none() => {
                let source = html.as_bytes().get(text.span.start..text.span.end).unwrap_or_default();
                let start = text.span.end.saturating_sub(source.trim_ascii_start().len());
                let end = text.span.start + source.trim_ascii_end().len();
                page.words(&String::from_utf8_lossy(&text.value), line_at(start), line_at(end.max(start)));
            }
            _ => {}
        }
    }
    page.end_block();
    page.draft
}

#[derive(Default)]
struct Page {
    draft: Draft,
    /// The element whose text is being gathered.
    element: String,
    text: String,
    lines: Option<(u32, u32)>,
    /// The element whose contents are being passed over.
    unseen: Option<String>,
}

impl Page {
    fn tag(&mut self, name: &str, opens: bool) {
        if self.unseen.is_some() {
            self.unseen.take_if(|unseen| unseen == name && !opens);
        } else if UNSEEN.contains(&name) {
            self.unseen = opens.then(|| name.to_owned());
        } else if name == "br" {
            self.text.push('\n');
        } else if matches!(name, "td" | "th") && opens && self.lines.is_some() {
            self.text.push_str(" | ");
        } else if BREAKS.split(' ').any(|element| element == name) {
            self.end_block();
            self.element = if opens { name.to_owned() } else { String::new() };
        }
    }

    fn words(&mut self, words: &str, first: u32, last: u32) {
        self.text.push_str(words);
        if !words.trim().is_empty() {
            self.lines = Some((self.lines.map_or(first, |(first, _)| first), last));
        }
    }

    fn end_block(&mut self) {
        let text = std::mem::take(&mut self.text);
        let Some((first, last)) = self.lines.take() else { return };
        let text = match &*self.element {
            "pre" => text.trim_matches('\n').to_owned(),
            _ => text.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        // Tags and entities can hide a secret from the redaction of the source.
        let text = redact(&text).into_owned();
        let role = match self.element.as_bytes() {
            [b'h', level @ b'1'..=b'6'] => Role::Heading(level - b'0', text.clone()),
            b"p" => Role::Prose,
            _ => Role::Other,
        };
        self.draft.push(role, Place::Lines(first, last), &text);
    }
}
