//! Brings the word index up to the catalog, and the vectors in line with it. The caller holds the lock.

use tantivy::merge_policy::LogMergePolicy;
use tantivy::schema::{FAST, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{Index, IndexWriter, TantivyDocument};

use super::catalog::Catalog;
use super::rows::{Mark, Row, Run, Voice};
use super::table::Table;
use super::texts::{self, Arrived, Text};
use super::vectors;
use super::words::{self, Extent, ROW, SPEAKER, TEXT, Words};
use crate::Result;
use crate::id::random;
use crate::recall::english::{is_first_person, tells_time};
use crate::recall::terms::Analyser;
use crate::store::files::Files;

const ANALYSER: &str = "wellkept";
const MEMORY: usize = 96 << 20;

pub(crate) fn is_current(files: &Files, catalog: &Catalog) -> bool {
    let extent = words::committed(files, catalog).map(|(_, extent)| extent).unwrap_or_default();
    catalog.arrival_count().is_ok_and(|count| count <= extent.arrivals)
        && vectors::left_behind(files, &extent).is_ok_and(|folders| folders.is_empty())
}

pub(crate) fn catch_up(files: &Files, catalog: &Catalog) -> Result<()> {
    if is_current(files, catalog) {
        return Ok(());
    }
    let folder = words::folder(catalog);
    let (index, extent) = words::committed(files, catalog).map_or_else(|| create(files, &folder), Ok)?;
    let mut indexer = Indexer::new(writer(&index)?, extent.clone());
    for arrival in catalog.arrivals_after(extent.arrivals)? {
        indexer.take(texts::of(files, catalog, &arrival)?)?;
    }
    indexer.commit(files, &folder)?;
    if vectors::left_behind(files, &extent)?.is_empty() {
        return Ok(());
    }
    Words::open(files, catalog)?.map_or(Ok(()), |words| vectors::carry_over(files, &words))
}

fn writer(index: &Index) -> Result<IndexWriter> {
    // A merge takes time and memory by the size of its segments. So a new turn is not merged into a whole import,
    // and large segments are left as they are.
    let mut merging = LogMergePolicy::default();
    merging.set_min_layer_size(500);
    merging.set_max_docs_before_merge(50_000);
    index.tokenizers().register(ANALYSER, Terms::default());
    let writer = index.writer_with_num_threads(1, MEMORY)?;
    writer.set_merge_policy(Box::new(merging));
    Ok(writer)
}

fn create(files: &Files, folder: &str) -> Result<(Index, Extent)> {
    files.remove(folder)?;
    files.make_folder(folder)?;
    let mut schema = Schema::builder();
    for (name, detail) in
        [("text", IndexRecordOption::WithFreqsAndPositions), ("speaker", IndexRecordOption::WithFreqs)]
    {
        let indexing = TextFieldIndexing::default().set_tokenizer(ANALYSER).set_fieldnorms(false);
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.set_index_option(detail)));
    }
    schema.add_u64_field(ROW, FAST);
    let extent = Extent { generation: hex::encode(random::<4>()), ..Extent::default() };
    Ok((Index::create_in_dir(files.path(folder), schema.build())?, extent))
}

struct Indexer {
    writer: IndexWriter,
    analyser: Analyser,
    before: Extent,
    arrivals: i64,
    runs: Vec<Run>,
    marks: Vec<Mark>,
    rows: Vec<Row>,
}

impl Indexer {
    fn new(writer: IndexWriter, before: Extent) -> Self {
        let (runs, marks, rows) = Default::default();
        Self { writer, analyser: Analyser::default(), arrivals: before.arrivals, before, runs, marks, rows }
    }

    fn take(&mut self, arrived: Arrived) -> Result<()> {
        self.arrivals += 1;
        let start = self.rows.len();
        arrived.texts.iter().try_for_each(|text| self.add(text))?;
        let (marks, times) = (&self.marks[start..], || self.rows[start..].iter().map(|row| row.at));
        let Some((earliest, latest)) = times().min().zip(times().max()) else { return Ok(()) };
        self.runs.push(Run {
            conversation: arrived.conversation as u32,
            arrival: self.arrivals as u32,
            first: (self.before.rows + start) as u32,
            count: marks.len() as u32,
            weight: marks.iter().map(|mark| u64::from(u32::from(mark.length) * mark.voice().tenths())).sum(),
            length: marks.iter().map(|mark| u64::from(mark.length)).sum(),
            recorded: arrived.recorded.as_millisecond(),
            earliest,
            latest,
        });
        Ok(())
    }

    fn add(&mut self, text: &Text) -> Result<()> {
        let mut document = TantivyDocument::new();
        for words in [&text.body, &text.heading, &text.heading].into_iter().filter(|words| !words.is_empty()) {
            document.add_text(TEXT, words);
        }
        text.speaker.iter().for_each(|speaker| document.add_text(SPEAKER, speaker));
        document.add_u64(self.writer.index().schema().get_field(ROW)?, (self.before.rows + self.rows.len()) as u64);
        self.writer.add_document(document)?;
        let mark = Mark {
            run: (self.before.runs + self.runs.len()) as u32,
            length: text.body.len().try_into().unwrap_or(u16::MAX),
            voice: text.voice as u8,
            traits: self.traits(text),
        };
        self.marks.push(mark);
        self.rows.push(Row::new(text.citation, text.at.as_millisecond()));
        Ok(())
    }

    fn traits(&mut self, text: &Text) -> u8 {
        let mut traits = if text.abandoned { Mark::ABANDONED } else { 0 };
        if matches!(text.voice, Voice::Person | Voice::Note) {
            self.analyser.terms(&text.body, |term, _, _| {
                traits |= if is_first_person(term) { Mark::PERSONAL } else { 0 };
                traits |= if tells_time(term) { Mark::TIMED } else { 0 };
            });
        }
        traits
    }

    fn commit(mut self, files: &Files, folder: &str) -> Result<()> {
        let [runs, marks, rows] = ["runs", "marks", "rows"].map(|table| format!("{folder}/{table}"));
        Table::extend(files, &runs, self.before.runs, &self.runs)?;
        Table::extend(files, &marks, self.before.rows, &self.marks)?;
        Table::extend(files, &rows, self.before.rows, &self.rows)?;
        files.sync(&[runs, marks, rows])?;
        let (runs, rows) = (self.before.runs + self.runs.len(), self.before.rows + self.rows.len());
        let checksum = self.before.checksum + words::checksum(&self.runs, &self.marks, &self.rows);
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(&crate::store::files::to_json(&Extent {
            arrivals: self.arrivals,
            runs,
            rows,
            checksum,
            ..self.before
        }));
        commit.commit()?;
        Ok(self.writer.wait_merging_threads()?)
    }
}

/// The analyser as tantivy wants it: a stream of one text's terms.
#[derive(Clone, Default)]
struct Terms {
    analyser: Analyser,
    /// The terms end to end, and for each where it ends and its position.
    spelt: String,
    ends: Vec<(usize, u32)>,
}

struct Stream<'a> {
    spelt: &'a str,
    ends: std::slice::Iter<'a, (usize, u32)>,
    start: usize,
    token: Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.spelt.clear();
        self.ends.clear();
        self.analyser.terms(text, |term, position, _| {
            self.spelt.push_str(term);
            self.ends.push((self.spelt.len(), position));
        });
        Stream { spelt: &self.spelt, ends: self.ends.iter(), start: 0, token: Token::default() }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some(&(end, position)) = self.ends.next() else { return false };
        self.token.text.clear();
        self.token.text.push_str(&self.spelt[self.start..end]);
        (self.token.position, self.start) = (position as usize, end);
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
