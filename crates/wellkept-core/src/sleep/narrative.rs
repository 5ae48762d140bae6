//! Has a model write a few sentences at the head of a page.
//!
//! Each sentence must cite notes that bear it out, and a narrative lasts only as long as the notes that it was written
//! from.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::edits::line_key;
use super::layout::build_pages;
use super::manifest::{Narrative, PageManifest};
use super::page_builder::{NoteFormatter, PageBuilder, escape_markdown};
use crate::compile::request::escaped;
use crate::domain::claim::Claim;
use crate::id::fingerprint;
use crate::job_log::Run;
use crate::job_log::fault::Failure;
use crate::llm::schema::Schema;
use crate::llm::{Model, Prompt, tokens};
use crate::text::prose::sentences;
use crate::text::redact::redact;
use crate::text::terms::Analyser;
use crate::{Filter, Id, Result, shorten};

/// The instructions that sleep gives a model, unless the vault has a `prompts/sleep.md`.
pub const SLEEP_PROMPT: &str = include_str!("narrative.md");

const MAX_NOTES: usize = 30;
const MAX_SENTENCES: usize = 6;
/// How many pages may fail in a row before the model itself is taken to be at fault.
const MAX_FAILURES: usize = 3;

impl Narrative {
    /// Whether it was written from the title and the notes that the page has now.
    pub(super) fn fits(&self, builder: &PageBuilder<'_>) -> bool {
        self.source_fingerprint == source_fingerprint(builder)
    }

    /// Drops the sentences that the person has taken off the page.
    pub(super) fn keep_only(&mut self, page: &str) {
        let lines: HashSet<u64> = page.lines().map(line_key).collect();
        self.sentences.retain(|(text, _)| lines.contains(&line_key(&escape_markdown(text))));
    }

    pub(super) fn render(&self, formatter: &NoteFormatter<'_>, builder: &PageBuilder<'_>) -> String {
        let line = |(text, notes): &(String, Vec<Id>)| {
            let citations: Vec<String> = notes.iter().map(|note| formatter.citation(builder, *note)).collect();
            format!("> {} {}\n", escape_markdown(text), citations.join(" "))
        };
        match self.sentences.iter().map(line).collect::<String>() {
            lines if lines.is_empty() => lines,
            lines => format!("{lines}>\n> *Written by a model from the notes cited, and not reviewed.*\n\n"),
        }
    }
}

/// A fingerprint of what a model would be shown for this page.
fn source_fingerprint(builder: &PageBuilder<'_>) -> u64 {
    let citations: Vec<String> =
        builder.sources.iter().take(MAX_NOTES).map(|state| state.citation().to_string()).collect();
    fingerprint(&[&builder.title, &citations.join(" ")])
}

#[derive(Deserialize)]
struct Answer {
    sentences: Vec<Sentence>,
}

#[derive(Deserialize)]
struct Sentence {
    text: String,
    #[serde(default)]
    notes: Vec<String>,
}

/// What a model is asked for one page.
struct NarrativeRequest {
    page: String,
    title: String,
    source_fingerprint: u64,
    /// How often the model has failed on this page.
    failures: u32,
    notes: Vec<(Id, String)>,
}

/// Adds to `written` a narrative for each page whose notes have changed, until the model fails or the cap is reached.
pub(super) fn write(run: &mut Run, model: &Model, written: &mut BTreeMap<String, Narrative>) -> Result<(), Failure> {
    let sentence = Schema::object(vec![("text", Schema::TEXT), ("notes", Schema::list(Schema::TEXT))]);
    let schema = Schema::object(vec![("sentences", Schema::list(sentence))]);
    let prompt = Prompt::read(run.caller.files(), "sleep", SLEEP_PROMPT, schema)?;
    let mut failures = Vec::new();
    let mut has_answered = false;
    for mut request in requests(run, u64::from(model.settings.context_tokens) / 3)? {
        if failures.len() >= MAX_FAILURES {
            break;
        }
        // A pass can last for minutes, in which the person may forget a note or move it.
        let snapshot = run.caller.snapshot(&Filter::default())?;
        request.notes.retain(|(id, _)| {
            snapshot.entry(*id).is_ok_and(|state| state.is_some_and(|state| state.space == run.space.id))
        });
        drop(snapshot);
        while !request.notes.is_empty() {
            match model.ask::<Answer>(run, &prompt, &request.material()) {
                Err(failure) if failure.fault.is_caused_by_size() && request.notes.len() > 2 => {
                    request.notes.truncate(request.notes.len() / 2)
                }
                // The page goes without, and is tried last next time, so that it holds up no other.
                Err(failure) if failure.fault.is_caused_by_content() => {
                    tracing::warn!(space = %run.space.id, fault = ?failure.fault, "the model failed on a page");
                    run.report.notices.push(format!("The page {} has no summary: {failure}", request.page));
                    let empty = Narrative {
                        source_fingerprint: request.source_fingerprint,
                        sentences: Vec::new(),
                        failures: Some(request.failures + 1),
                    };
                    written.insert(request.page.clone(), empty);
                    failures.push(failure);
                    break;
                }
                answer => {
                    failures.clear();
                    has_answered = true;
                    written.insert(request.page.clone(), request.check(answer?));
                    break;
                }
            }
        }
    }
    let is_at_fault = !has_answered || failures.len() >= MAX_FAILURES;
    failures.pop().filter(|_| is_at_fault).map_or(Ok(()), Err)
}

/// A request of up to `budget` tokens for each page that needs a narrative. Pages that have failed before go last.
fn requests(run: &Run, budget: u64) -> Result<Vec<NarrativeRequest>> {
    run.caller.read(&Filter::default(), |snapshot| {
        let formatter = NoteFormatter::new(snapshot, &run.space)?;
        let mut manifest = PageManifest::read(snapshot.files(), &run.space)?;
        let mut builders = build_pages(&formatter, &run.space, &mut manifest)?;
        builders.retain(|builder| {
            let stands =
                |old: &Narrative| old.fits(builder) && (run.recorder.pass.unattended || old.failures.is_none());
            builder.sources.len() > 1 && !manifest.narratives.get(&builder.name).is_some_and(stands)
        });
        let request = |builder: &PageBuilder<'_>| {
            let mut total = 0;
            let notes = builder.sources.iter().take(MAX_NOTES).map(|state| {
                let why =
                    state.note.details.rationale.as_ref().map(|why| format!(" Because: {why}")).unwrap_or_default();
                let words = shorten(&format!("{}{why}", state.note.text), 600).replace('\n', " ");
                (state.id(), format!("({}, {}) {words}", state.note.kind, formatter.date(state)))
            });
            let fitting = notes.take_while(|(_, words)| {
                total += tokens(words);
                total <= budget
            });
            NarrativeRequest {
                page: builder.name.clone(),
                title: builder.title.clone(),
                source_fingerprint: source_fingerprint(builder),
                failures: manifest.narratives.get(&builder.name).and_then(|old| old.failures).unwrap_or_default(),
                notes: fitting.collect(),
            }
        };
        let mut requests: Vec<NarrativeRequest> = builders.iter().map(request).collect();
        requests.sort_by_key(|request| request.failures);
        Ok(requests)
    })
}

impl NarrativeRequest {
    fn material(&self) -> String {
        let notes: String =
            (1..).zip(&self.notes).map(|(number, (_, words))| format!("N{number} {}\n", escaped(words))).collect();
        format!("<title>{}</title>\n<notes>\n{notes}</notes>", escaped(&self.title))
    }

    /// Keeps a sentence only if it cites notes that were shown, has some of their words, and brings no number
    /// or denial of its own.
    fn check(&self, answer: Answer) -> Narrative {
        let mut analyser = Analyser::default();
        let mut kept = Vec::new();
        for Sentence { text, notes } in answer.sentences {
            let number =
                |label: &String| label.trim().trim_start_matches(['N', 'n']).parse::<usize>().ok()?.checked_sub(1);
            let mut cited: Vec<&(Id, String)> =
                notes.iter().filter_map(|label| self.notes.get(number(label)?)).collect();
            cited.sort();
            cited.dedup();
            let grounds =
                Claim::of(&cited.iter().map(|(_, words)| words.as_str()).collect::<Vec<_>>().join("\n"), &mut analyser);
            for sentence in sentences(&text).into_iter().map(|range| &text[range]) {
                let claim = Claim::of(sentence, &mut analyser);
                let invents = claim.adds_number_to(&grounds) || claim.denies() && !grounds.denies();
                if 3 * claim.shared(&grounds) >= claim.len().max(1) && !invents {
                    kept.push((shorten(&redact(sentence), 600), cited.iter().map(|(id, _)| *id).collect()));
                }
            }
        }
        kept.truncate(MAX_SENTENCES);
        Narrative { source_fingerprint: self.source_fingerprint, sentences: kept, failures: None }
    }
}
