//! Brings the word index up to the catalog, and the vectors in line with it. The caller holds the lock.

use tantivy::merge_policy::LogMergePolicy;
use tantivy::schema::{FAST, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{Index, IndexWriter, TantivyDocument};

use super::catalog::Catalog;
use super::rows::{Row, RowSummary, Run, Voice, is_pause};
use super::table::Table;
use super::texts::{self, Arrived, Text};
use super::vectors;
use super::words::{self, Committed, Extent, ROW, SPEAKER, TEXT, Words};
use crate::id::random;
use crate::store::files::Files;
use crate::text::english::{is_first_person, tells_time};
use crate::text::gist::is_narration;
use crate::text::terms::Analyser;
use crate::{Error, Result};

const TOKENIZER: &str = "spelt";
/// What comes before a term at a new position, and before one at the same position. No term has either in it.
const WORD: u8 = 0;
const PART: u8 = 1;
const MEMORY: usize = 96 << 20;

pub(crate) fn is_current(files: &Files, catalog: &Catalog) -> bool {
    let Ok(committed) = words::committed(files, catalog) else { return false };
    let extent = committed.map(|committed| committed.extent).unwrap_or_default();
    catalog.arrival_count().is_ok_and(|count| count <= extent.arrivals)
        && vectors::left_behind(files, &extent).is_ok_and(|folders| folders.is_empty())
}

/// How many segments, notes and documents the index lacks.
pub(crate) fn backlog(files: &Files, catalog: &Catalog) -> Result<i64> {
    Ok(catalog.arrival_count()? - words::committed(files, catalog)?.map_or(0, |committed| committed.extent.arrivals))
}

pub(crate) fn catch_up(files: &Files, catalog: &Catalog) -> Result<()> {
    // The saved index must never get ahead of the saved catalog.
    let Some(home) = catalog.folder.as_ref().filter(|_| !catalog.is_in_memory()) else {
        return Err(Error::CacheIo(std::io::Error::other("the catalog could not be saved")));
    };
    super::discard_idle_versions(files, home)?;
    if is_current(files, catalog) {
        return Ok(());
    }
    let folder = words::folder(catalog);
    let (index, extent) = match words::committed(files, catalog)? {
        Some(Committed { index, extent, .. }) => (index, extent),
        None => create(files, &folder)?,
    };
    Indexer::with_arrivals(files, catalog, &index, extent.clone())?.commit(files, &folder)?;
    if extent.arrivals > 0 && vectors::left_behind(files, &extent)?.is_empty() {
        return Ok(());
    }
    Words::open(files, catalog)?.map_or(Ok(()), |words| vectors::carry_over(files, &words))
}

/// Adds the arrivals that `words` lacks, and saves nothing. It needs no lock.
pub(super) fn extend_in_memory(files: &Files, catalog: &Catalog, mut words: Words) -> Result<Words> {
    if catalog.arrival_count()? <= words.extent.arrivals {
        return Ok(words);
    }
    let index = Index::create_in_ram(schema());
    let mut indexer = Indexer::with_arrivals(files, catalog, &index, words.extent.clone())?;
    words.runs = words.runs.followed_by(&indexer.runs);
    words.marks = words.marks.followed_by(&indexer.marks);
    words.rows = words.rows.followed_by(&indexer.rows);
    words.extent = indexer.extent();
    indexer.writer.commit()?;
    indexer.writer.wait_merging_threads()?;
    words.add_segments(&index, index.load_metas()?).map(|()| words)
}

fn writer(index: &Index) -> Result<IndexWriter> {
    // A merge takes time and memory by the size of its segments. So a new turn is not merged into a whole import,
    // and large segments are left as they are.
    let mut merging = LogMergePolicy::default();
    merging.set_min_layer_size(500);
    merging.set_max_docs_before_merge(10_000);
    index.tokenizers().register(TOKENIZER, Spelt);
    let writer = index.writer_with_num_threads(1, MEMORY)?;
    writer.set_merge_policy(Box::new(merging));
    Ok(writer)
}

fn create(files: &Files, folder: &str) -> Result<(Index, Extent)> {
    files.remove(folder)?;
    files.make_folder(folder)?;
    // Vectors are filed under the generation, so it says which version they belong to.
    let extent =
        Extent { generation: format!("{}{}", super::VERSION, hex::encode(random::<4>())), ..Extent::default() };
    Ok((Index::create_in_dir(files.path(folder), schema())?, extent))
}

pub(super) fn schema() -> Schema {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default().set_tokenizer(TOKENIZER).set_fieldnorms(false);
    let indexing = indexing.set_index_option(IndexRecordOption::WithFreqsAndPositions);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    schema.add_u64_field(ROW, FAST);
    schema.build()
}

struct Indexer {
    writer: IndexWriter,
    analyser: Analyser,
    before: Extent,
    arrivals: i64,
    runs: Vec<Run>,
    marks: Vec<RowSummary>,
    rows: Vec<Row>,
}

impl Indexer {
    /// Takes the arrivals that come after those of `before`.
    fn with_arrivals(files: &Files, catalog: &Catalog, index: &Index, before: Extent) -> Result<Self> {
        let (runs, marks, rows) = Default::default();
        let (writer, analyser) = (writer(index)?, Analyser::default());
        let mut indexer = Self { writer, analyser, arrivals: before.arrivals, before, runs, marks, rows };
        for arrival in catalog.arrivals_after(indexer.arrivals)? {
            indexer.take(texts::of(files, catalog, &arrival)?)?;
        }
        Ok(indexer)
    }

    fn extent(&self) -> Extent {
        Extent {
            generation: self.before.generation.clone(),
            arrivals: self.arrivals,
            runs: self.before.runs + self.runs.len(),
            rows: self.before.rows + self.rows.len(),
            checksum: self.before.checksum + words::checksum(&self.runs, &self.marks, &self.rows),
        }
    }

    fn take(&mut self, arrived: Arrived) -> Result<()> {
        self.arrivals += 1;
        for texts in arrived.texts.chunk_by(|a, b| !is_pause(a.at.as_millisecond(), b.at.as_millisecond())) {
            let mut run = Run {
                conversation: arrived.conversation as u32,
                arrival: self.arrivals as u32,
                first: (self.before.rows + self.rows.len()) as u32,
                count: texts.len() as u32,
                speech: 0,
                weight: 0,
                length: 0,
                recorded: arrived.recorded.as_millisecond(),
                earliest: i64::MAX,
                latest: i64::MIN,
            };
            for text in texts {
                let (mark, at) = (self.add(text, run.speech)?, text.at.as_millisecond());
                run.speech += u32::from(text.voice != Voice::Tool);
                (run.weight, run.length) =
                    (run.weight.saturating_add(mark.weight()), run.length + u64::from(mark.length));
                (run.earliest, run.latest) = (run.earliest.min(at), run.latest.max(at));
            }
            self.runs.push(run);
        }
        Ok(())
    }

    fn add(&mut self, text: &Text, speech: u32) -> Result<RowSummary> {
        let (mut document, mut traits) = (TantivyDocument::new(), traits(text));
        let is_first_hand = matches!(text.voice, Voice::Person | Voice::Note);
        let body = self.spell(&text.body, "", |term| {
            traits |= if is_first_hand && is_first_person(term) { RowSummary::PERSONAL } else { 0 };
            traits |= if is_first_hand && tells_time(term) { RowSummary::TIMED } else { 0 };
        });
        let heading = self.spell(&text.heading, "", |_| {});
        let speaker = self.spell(text.speaker.as_deref().unwrap_or_default(), SPEAKER, |_| {});
        for terms in [&body, &heading, &heading, &speaker].into_iter().filter(|terms| !terms.is_empty()) {
            document.add_text(TEXT, terms);
        }
        document.add_u64(self.writer.index().schema().get_field(ROW)?, (self.before.rows + self.rows.len()) as u64);
        self.writer.add_document(document)?;
        let (run, length) = (self.before.runs + self.runs.len(), text.body.len().try_into().unwrap_or(u16::MAX));
        let mark = RowSummary { run: run as u32, speech, length, voice: text.voice as u8, traits };
        self.marks.push(mark);
        self.rows.push(Row::new(text.citation, text.at.as_millisecond()));
        Ok(mark)
    }

    /// The terms of `text` as [`Spelt`] reads them, each with `prefix`, and each shown to `notice`.
    fn spell(&mut self, text: &str, prefix: &str, mut notice: impl FnMut(&str)) -> String {
        let (mut spelt, mut last) = (String::with_capacity(text.len()), None);
        self.analyser.terms(text, |term, position, _| {
            spelt.push(char::from(if last.replace(position) == Some(position) { PART } else { WORD }));
            spelt.push_str(prefix);
            spelt.push_str(term);
            notice(term);
        });
        spelt
    }

    fn commit(mut self, files: &Files, folder: &str) -> Result<()> {
        let [runs, marks, rows] = ["runs", "marks", "rows"].map(|table| format!("{folder}/{table}"));
        Table::extend(files, &runs, self.before.runs, &self.runs)?;
        Table::extend(files, &marks, self.before.rows, &self.marks)?;
        Table::extend(files, &rows, self.before.rows, &self.rows)?;
        files.sync(&[runs, marks, rows])?;
        let payload = crate::store::files::to_json(&self.extent());
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(&payload);
        commit.commit()?;
        Ok(self.writer.wait_merging_threads()?)
    }
}

/// Those that can be told without looking at its terms.
fn traits(text: &Text) -> u8 {
    let traits = [
        (RowSummary::ABANDONED, text.abandoned),
        (RowSummary::NUMBERED, text.body.bytes().any(|byte| byte.is_ascii_digit())),
        (RowSummary::ASKS, text.body.contains('?')),
        (RowSummary::NARRATES, text.voice == Voice::Assistant && is_narration(&text.body)),
    ];
    traits.into_iter().filter(|(_, has)| *has).map(|(bit, _)| bit).sum()
}

/// Hands tantivy terms that are analysed already, so that analysing and indexing each have a thread.
#[derive(Clone)]
struct Spelt;

struct Stream<'a> {
    rest: &'a str,
    token: Token,
}

impl Tokenizer for Spelt {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        Stream { rest: text, token: Token::default() }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some((&lead, bytes)) = self.rest.as_bytes().split_first() else { return false };
        let length = bytes.iter().position(|byte| [WORD, PART].contains(byte)).unwrap_or(bytes.len());
        let (term, rest) = self.rest[1..].split_at(length);
        self.token.text.clear();
        self.token.text.push_str(term);
        // A new token's position is one before the first.
        self.token.position = self.token.position.wrapping_add(usize::from(lead == WORD));
        self.rest = rest;
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
