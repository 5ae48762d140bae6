//! The parsers that we wrote, behind one entry point for the fuzzer. No input may panic or break what is asserted here.

use std::path::Path;

use jiff::tz::TimeZone;

use crate::evidence::redact::redact;
use crate::knowledge::markdown;
use crate::recall::question::Question;
use crate::sources::{self, Bookmark, Heading, Heard, Sink};
use crate::store::body::{Seal, Shelf};
use crate::store::ledger::Ledger;
use crate::{Citation, Clock, Origin, Problem, Result, parse_coming, parse_period};

/// The first byte chooses the parser.
pub fn parse(input: &[u8]) {
    let Some((parser, bytes)) = input.split_first() else { return };
    let text = String::from_utf8_lossy(bytes);
    let now = Clock::new("2026-03-10T12:00:00Z".parse().ok(), TimeZone::UTC).now();
    match parser {
        b'i' => drop(sources::read_stream(bytes, &TimeZone::UTC, &mut Checked)),
        b'n' => drop(markdown::parse(bytes).map(|note| markdown::parse(markdown::render(&note).as_bytes()))),
        b'c' => {
            text.parse::<Citation>().into_iter().for_each(|cite| assert_eq!(cite.to_string().parse().ok(), Some(cite)))
        }
        b'q' => drop(Question::new(&text, &now)),
        b'd' => [parse_period, parse_coming]
            .iter()
            .flat_map(|parse| parse(&text, &now))
            .for_each(|period| assert!(period.start <= period.end)),
        b'l' => ledger(&text),
        b'r' => assert_eq!(redact(&redact(&text)), redact(&text)),
        _ => {}
    }
}

/// As it is, and with each receipt sealed afresh, since no fuzzer guesses a hash.
fn ledger(text: &str) {
    let ledger = Ledger { shelf: Shelf::Private, writer: String::new() };
    let receipts = text.lines().filter_map(|line| line.split_once("\"receipt\":")?.1.strip_suffix('}'));
    let resealed: String =
        receipts.map(|json| format!("{{\"seal\":\"{}\",\"receipt\":{json}}}\n", Seal::of(json.as_bytes()))).collect();
    for text in [text, &resealed] {
        assert!(ledger.parse(text.as_bytes()).head().length <= text.len() as u64);
    }
}

struct Checked;

impl Sink for Checked {
    fn begin(&mut self, _: &Path) -> Result<Option<Bookmark>> {
        Ok(None)
    }

    fn turn(&mut self, _: &Heading, Heard { said, .. }: Heard) -> Result<()> {
        assert_eq!(said.via.is_some(), said.origin == Origin::Person);
        Ok(())
    }

    fn bookmark(&mut self, _: Bookmark) -> Result<()> {
        Ok(())
    }

    fn problem(&mut self, _: Problem) {}
}

#[test]
fn inputs_at_the_edges_do_no_harm() {
    let nested = "[".repeat(5000);
    let edges =
        ["", "---\na: &a [*a]\n---", "9999-12-31", "in 99999999999 years", "t-0:1-", "\u{feff}\u{301}\"", &nested];
    for (parser, edge) in "incqdlr".chars().flat_map(|parser| edges.map(|edge| (parser, edge))) {
        parse(format!("{parser}{edge}").as_bytes());
    }
}
