//! Renders stored Markdown so that it stays text: no markup of its own, no script link, no image.

use std::cell::Cell;
use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use wellkept_core::text::{is_invisible, visible};

use super::words::{marked, marked_within, pieces};

pub(in crate::web) struct Source<'a> {
    pub text: &'a str,
    pub highlights: &'a [Range<usize>],
    /// The bytes to show. The rest is still read, since a fence before them makes them code.
    pub window: Range<usize>,
    /// The first words from this byte on get the id at which a link lands.
    pub landing: Cell<Option<usize>>,
    /// The app's own address for a relative link, if it has one.
    pub resolve: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Source<'a> {
    pub(in crate::web) fn new(text: &'a str, highlights: &'a [Range<usize>]) -> Self {
        Self { text, highlights, window: 0..text.len(), landing: Cell::new(None), resolve: &|_| None }
    }

    /// Links land on the first highlight, or else at `otherwise`.
    pub(in crate::web) fn landing(self, otherwise: usize) -> Self {
        self.landing.set(Some(self.highlights.first().map_or(otherwise, |first| first.start)));
        self
    }

    /// Verbatim if Markdown would hide all that is highlighted, as it does the address of a link.
    pub(in crate::web) fn render(&self) -> Markup {
        let (mut closers, mut page, landing) = (Vec::new(), String::new(), self.landing.get());
        let events = self.events().filter(|(_, at)| at.start < self.window.end && self.window.start < at.end);
        pulldown_cmark::html::push_html(&mut page, events.map(|(event, at)| self.defuse(event, at, &mut closers)));
        if self.hides_highlights(&page) {
            self.landing.set(landing);
            return self.verbatim();
        }
        html! { .prose { (PreEscaped(page)) } }
    }

    /// The words of an excerpt as one run, without Markdown's marks.
    pub(in crate::web) fn inline(&self) -> Markup {
        let words = html! {
            @for (event, at) in self.events() {
                @match event {
                    Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => {
                        @match self.locate(&words, at) {
                            Some(at) => (marked_within(self.text, at, self.highlights)),
                            None => (visible(&words)),
                        }
                    }
                    Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Strikethrough) => {}
                    Event::End(_) | Event::SoftBreak | Event::HardBreak | Event::Start(Tag::Item) => " ",
                    _ => {}
                }
            }
        };
        if self.hides_highlights(&words.0) { marked(self.text, self.highlights) } else { words }
    }

    fn hides_highlights(&self, markup: &str) -> bool {
        self.highlights.iter().any(|range| !range.is_empty() && self.window.contains(&range.start))
            && !markup.contains("<mark>")
    }

    /// These bytes of the source as they read once rendered.
    pub(in crate::web) fn plain(&self, range: Range<usize>) -> String {
        let mut plain = String::new();
        for (event, at) in self.events().filter(|(_, at)| at.start < range.end && range.start < at.end) {
            match event {
                Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => {
                    let chosen = |at: Range<usize>| self.text.get(at.start.max(range.start)..at.end.min(range.end));
                    plain += self.locate(&words, at).map_or(&*words, |at| chosen(at).unwrap_or_default());
                }
                Event::End(TagEnd::TableCell) => plain.push(' '),
                Event::SoftBreak
                | Event::HardBreak
                | Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::Item | Tag::TableRow | Tag::CodeBlock(_))
                    if !plain.ends_with('\n') =>
                {
                    plain.push('\n');
                }
                _ => {}
            }
        }
        plain.trim().to_owned()
    }

    /// Markdown, but what it would swallow of globs, sums, paths and unused definitions is taken for what it is.
    fn events(&self) -> impl Iterator<Item = (Event<'a>, Range<usize>)> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let (text, parser) = (self.text, Parser::new_ext(self.text, options));
        let mut definitions: Vec<_> = parser.reference_definitions().iter().map(|(_, it)| it.span.clone()).collect();
        definitions.sort_by_key(|span| span.start);
        let literal = move |at: Range<usize>| (Event::Text(text[at.clone()].into()), at);
        let paragraph = move |at: Range<usize>| {
            [(Event::Start(Tag::Paragraph), at.clone()), literal(at.clone()), (Event::End(TagEnd::Paragraph), at)]
        };
        let events = parser.into_offset_iter().map(move |(event, at)| match swallowed(text, &event, &at) {
            Some(marks) => literal(marks),
            None => (event, at),
        });
        let mut definitions = definitions.into_iter().peekable();
        events.map(Some).chain([None]).flat_map(move |next| {
            let start = next.as_ref().map_or(usize::MAX, |(_, at)| at.start);
            let before = std::iter::from_fn(|| definitions.next_if(|span| span.end <= start));
            before.flat_map(paragraph).chain(next).collect::<Vec<_>>()
        })
    }

    /// Where `words` stand within these bytes, unless the source spells them differently.
    fn locate(&self, words: &str, at: Range<usize>) -> Option<Range<usize>> {
        let start = at.start + self.text[at].find(words)?;
        Some(start..start + words.len())
    }

    /// Cuts `whole` around each character that is not shown as itself, so that the rest can be counted byte for byte.
    fn stretches(&self, whole: Range<usize>) -> Vec<Range<usize>> {
        let odd = self.text.get(whole.clone()).unwrap_or_default().match_indices(is_invisible);
        let odd = odd.flat_map(|(at, letter)| [whole.start + at, whole.start + at + letter.len()]);
        let edges: Vec<usize> = [whole.start].into_iter().chain(odd).chain([whole.end]).collect();
        let is_shown =
            |part: &Range<usize>| !part.is_empty() && !self.text.as_bytes()[part.start..].starts_with(b"\r\n");
        edges.windows(2).map(|pair| pair[0]..pair[1]).filter(is_shown).collect()
    }

    /// For code and for the output of programs.
    pub(in crate::web) fn verbatim(&self) -> Markup {
        html! { pre.verbatim { (self.run(self.text, 0..self.text.len())) } }
    }

    /// For prose that is not Markdown, as what a person types is not.
    pub(in crate::web) fn typed(&self) -> Markup {
        html! { .prose.typed { (self.run(self.text, 0..self.text.len())) } }
    }

    fn defuse(&self, event: Event<'a>, at: Range<usize>, closers: &mut Vec<&'static str>) -> Event<'a> {
        let ours = |markup: &str| Event::InlineHtml(markup.to_owned().into());
        match event {
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => ours(&self.run(&words, at).0),
            Event::Code(words) => ours(&html! { code { (self.run(&words, at)) } }.0),
            Event::SoftBreak => Event::HardBreak,
            Event::Start(Tag::HtmlBlock) => ours("<pre>"),
            Event::End(TagEnd::HtmlBlock) => ours("</pre>"),
            Event::Start(Tag::Image { .. }) => ours("<span class=\"image\">"),
            Event::End(TagEnd::Image) => ours("</span>"),
            Event::Start(Tag::Link { dest_url, .. }) => {
                let address = self.address(&dest_url).map(|address| html! { (address) }.0);
                closers.push(if address.is_some() { "</a>" } else { "" });
                ours(
                    &address
                        .map(|to| format!("<a href=\"{to}\" title=\"{to}\" rel=\"noreferrer\">"))
                        .unwrap_or_default(),
                )
            }
            Event::End(TagEnd::Link) => ours(closers.pop().unwrap_or_default()),
            Event::Start(Tag::Heading { level, .. }) => ours(&format!("<{}>", demoted(level))),
            Event::End(TagEnd::Heading(level)) => ours(&format!("</{}>", demoted(level))),
            // The writer would align cells by style attributes, which the content security policy forbids.
            Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
            Event::Start(Tag::CodeBlock(_)) => ours("<pre><code>"),
            other => other,
        }
    }

    fn address(&self, link: &str) -> Option<String> {
        let is_web = ["http://", "https://"].iter().any(|scheme| link.to_ascii_lowercase().starts_with(scheme));
        if is_web { Some(link.to_owned()) } else { (self.resolve)(link) }
    }

    /// Words that say which bytes of the source they are, so that a selection of them can be cited exactly.
    fn run(&self, words: &str, at: Range<usize>) -> Markup {
        let span = |words: &str, at: Range<usize>, is_marked: bool| {
            let words = visible(words);
            let is_landing =
                self.landing.get().is_some_and(|landing| landing < at.end) && self.landing.take().is_some();
            html! {
                span id=[is_landing.then_some("marked")] data-from=(at.start) data-to=(at.end) {
                    @if is_marked { mark { (words) } } @else { (words) }
                }
            }
        };
        let Some(located) = self.locate(words, at.clone()) else {
            let is_marked = self.highlights.iter().any(|range| range.start < at.end && at.start < range.end);
            return span(words, at, is_marked);
        };
        let shown = located.start.max(self.window.start)..located.end.min(self.window.end);
        html! {
            @for (piece, is_marked) in pieces(shown.start..shown.end.max(shown.start), self.highlights) {
                @for part in self.stretches(piece) {
                    (span(self.text.get(part.clone()).unwrap_or_default(), part, is_marked))
                }
            }
        }
    }
}

/// The bytes to show in place of an event whose marks are part of a word, as in `2*3*4`, `__init__.py` or `\\server`.
fn swallowed(text: &str, event: &Event<'_>, at: &Range<usize>) -> Option<Range<usize>> {
    let (before, own, after) = (&text[..at.start], &text[at.clone()], &text[at.end..]);
    let tildes = if own.starts_with("~~") { 2 } else { 1 };
    let marks = match event {
        Event::Text(words) if words.starts_with('\\') && before.ends_with('\\') && **words == *own => {
            return Some(at.start - 1..at.end);
        }
        Event::Start(Tag::Emphasis) => at.start..at.start + 1,
        Event::Start(Tag::Strong) => at.start..at.start + 2,
        Event::Start(Tag::Strikethrough) => at.start..at.start + tildes,
        Event::End(TagEnd::Emphasis) => at.end - 1..at.end,
        Event::End(TagEnd::Strong) => at.end - 2..at.end,
        Event::End(TagEnd::Strikethrough) => at.end - tildes..at.end,
        _ => return None,
    };
    let is_name = own.starts_with("__") && !own.contains(' ') || own.starts_with('~') && tildes == 1;
    let is_in_word = before.ends_with(|letter: char| letter.is_ascii_alphanumeric() || "/.)".contains(letter))
        || after.starts_with(|letter: char| letter.is_ascii_alphanumeric());
    (is_name || is_in_word).then_some(marks)
}

/// Stored text cannot pose as one of the page's own headings.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_text_never_becomes_markup_a_script_link_or_an_image() {
        let text = "<script>x</script>\n\nA <b onclick=x>b</b> [c](javascript:x) [d](JaVa&#x53;cript:x) \
            <data:text/html,x> [e](//host/) [f](/forget/x) ![g](https://example.com/g.png) \
            [h](https://example.com/\"onclick=x)\n\n\
            ```\"><i>\n<i>\n```\n# Title\n\n|a|\n|:-:|\n|b|";
        let page = Source::new(text, &[]).render().into_string();
        for forbidden in ["<script", "<b ", "<i>", "<img", "<h1", "style=", "\"onclick"] {
            assert!(!page.contains(forbidden), "{forbidden} in {page}");
        }
        assert_eq!(page.matches("href=").count(), 1, "{page}");
        assert!(page.contains("href=\"https://example.com/&quot;onclick=x\""), "{page}");
    }

    #[test]
    fn plain_words_lose_their_marks_and_nothing_else() {
        let text =
            "# Terms\n\nPay **net [45](http://a.b)** &amp; `2%`\n\n- 2*3*4 in __init__.py\n- _soon_\n\n```\n**x**\n```";
        let plain = |range| Source::new(text, &[]).plain(range);
        assert_eq!(plain(0..text.len()), "Terms\nPay net 45 & 2%\n2*3*4 in __init__.py\nsoon\n**x**");
        assert_eq!(plain(10..18), "ay net");
    }

    #[test]
    fn no_value_is_changed_by_being_taken_for_markdown() {
        for text in [
            "the glob is src/*/*.rs and *.md, area is 2*3*4",
            "in ~/a~b~ or ~5~",
            r"on \\server\share",
            "First\n[todo]: x",
        ] {
            let source = text.replace('\n', "\n\n");
            assert_eq!(Source::new(&source, &[]).plain(0..source.len()), text);
        }
    }

    #[test]
    fn a_window_inside_a_fence_is_code_and_an_excerpt_has_no_marks() {
        let text = "Before\n\n```\none\n# two **x**\nthree\n```\n\nAfter";
        let page = Source { window: 16..28, ..Source::new(text, &[]) }.render().into_string();
        assert!(page.contains("<pre><code>") && page.contains("# two **x**"), "{page}");
        assert!(!["Before", "one", "three", "After"].iter().any(|outside| page.contains(outside)), "{page}");
        let excerpt = Source::new("## Plan\n- **Pay** `net`", std::slice::from_ref(&(12..15))).inline().into_string();
        assert_eq!(excerpt.split_whitespace().collect::<Vec<_>>(), ["Plan", "<mark>Pay</mark>", "net"]);
    }

    #[test]
    fn a_highlight_that_markdown_would_hide_is_shown_raw() {
        let source = Source::new("See [this](https://example.com/quokka)", std::slice::from_ref(&(31..37)));
        assert!(source.render().0.contains("<mark>quokka</mark>") && source.inline().0.contains("<mark>quokka</mark>"));
    }

    #[test]
    fn a_highlight_crosses_emphasis_and_code() {
        let page = Source::new("Pay **né 45** `days` now", std::slice::from_ref(&(10..18))).render().into_string();
        let marks: Vec<_> = page.split("<mark>").skip(1).filter_map(|rest| rest.split("</mark>").next()).collect();
        assert_eq!(marks, ["45", " ", "da"]);
    }
}
