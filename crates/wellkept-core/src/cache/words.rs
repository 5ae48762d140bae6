//! The word index, as readers see it: one row for each immutable thing, and the rows in which each term stands.
//!
//! It only grows, and it scores nothing. Standing, access and statistics are applied when it is read, so how it
//! grew cannot change an answer.

use serde::{Deserialize, Serialize};
use tantivy::columnar::Column;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::query::{EnableScoring, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, Index, ReloadPolicy, Searcher, SegmentReader, Term};

use super::catalog::Catalog;
use super::rows::{Mark, Row, Run};
use super::table::Table;
use crate::store::files::Files;
use crate::{Error, Result};

pub(super) const TEXT: Field = Field::from_field_id(0);
/// Comes before the terms of a speaker's name. A field of their own would cost most in the many indexes that have none.
pub(crate) const SPEAKER: &str = "@";
pub(super) const ROW: &str = "row";

/// What the index holds. It is stored with tantivy's commit, which so commits the tables too.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Extent {
    /// Tells this numbering of the rows from any other.
    pub generation: String,
    pub arrivals: i64,
    pub runs: usize,
    pub rows: usize,
    /// The sum of the tables' bytes, which any one flipped bit changes.
    pub checksum: u64,
}

pub(super) fn folder(catalog: &Catalog) -> String {
    format!("{}/words", catalog.folder.as_deref().unwrap_or_default())
}

/// `None` if it has not been built, or cannot be read.
pub(super) fn committed(files: &Files, catalog: &Catalog) -> Option<(Index, Extent)> {
    let index = Index::open_in_dir(files.path(&folder(catalog))).ok()?;
    let extent = serde_json::from_str(&index.load_metas().ok()?.payload?).ok()?;
    Some((index, extent))
}

/// Checks the index's files against their checksums.
pub(crate) fn check(files: &Files, catalog: &Catalog) -> Result<()> {
    if Words::open(files, catalog)?
        .is_some_and(|words| checksum(&words.runs, &words.marks, &words.rows) != words.extent.checksum)
    {
        return Err(Error::Cache("the word index's tables are damaged".to_owned()));
    }
    let damaged = committed(files, catalog).map(|(index, _)| index.validate_checksum()).transpose()?;
    damaged
        .into_iter()
        .flatten()
        .next()
        .map_or(Ok(()), |file| Err(Error::Cache(format!("{} is damaged", file.display()))))
}

pub(super) fn checksum(runs: &[Run], marks: &[Mark], rows: &[Row]) -> u64 {
    let tables: [&[u8]; 3] = [bytemuck::cast_slice(runs), bytemuck::cast_slice(marks), bytemuck::cast_slice(rows)];
    tables.into_iter().flatten().map(|byte| u64::from(*byte)).sum()
}

pub(crate) struct Words {
    pub runs: Table<Run>,
    pub marks: Table<Mark>,
    pub rows: Table<Row>,
    pub(super) extent: Extent,
    searcher: Searcher,
    /// For each of tantivy's segments, the row of each of its documents.
    numbers: Vec<Column<u64>>,
}

/// Where a term stands.
#[derive(Clone, Copy)]
pub(crate) struct Posting {
    pub row: u32,
    pub count: u16,
    segment: u16,
    document: DocId,
}

impl Words {
    /// `None` while there is no index.
    pub(crate) fn open(files: &Files, catalog: &Catalog) -> Result<Option<Self>> {
        let built = catalog.folder.as_ref().and_then(|_| committed(files, catalog));
        let Some((index, extent)) = built else { return Ok(None) };
        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        let numbers = searcher.segment_readers().iter().map(|segment| segment.fast_fields().u64(ROW));
        let folder = folder(catalog);
        let words = Self {
            runs: Table::open(files, &format!("{folder}/runs"), extent.runs)?,
            marks: Table::open(files, &format!("{folder}/marks"), extent.rows)?,
            rows: Table::open(files, &format!("{folder}/rows"), extent.rows)?,
            numbers: numbers.collect::<Result<_, _>>()?,
            extent,
            searcher,
        };
        words.check().map(|()| Some(words))
    }

    /// Readers index by what the runs say, so these must cover the rows exactly.
    fn check(&self) -> Result<()> {
        let follows = |next: u32, run: &Run| {
            (run.first == next && i64::from(run.conversation) <= self.extent.arrivals).then_some(run.rows().end)
        };
        match self.runs.iter().try_fold(0, follows) {
            Some(end) if end as usize == self.extent.rows => Ok(()),
            _ => Err(Error::Cache("the word index's tables disagree".to_owned())),
        }
    }

    /// About how much disk it takes.
    pub(crate) fn bytes(&self) -> u64 {
        let tables = size_of_val(&*self.runs) + size_of_val(&*self.marks) + size_of_val(&*self.rows);
        tables as u64 + self.searcher.space_usage().map_or(0, |usage| usage.total().get_bytes())
    }

    /// The rows that hold `term`, among those that are `wanted`.
    pub(crate) fn postings(&self, term: &str, wanted: impl Fn(u32) -> bool) -> Result<Vec<Posting>> {
        let (term, mut postings) = (Term::from_field_text(TEXT, term), Vec::new());
        for (segment, (reader, numbers)) in (0..).zip(self.searcher.segment_readers().iter().zip(&self.numbers)) {
            let blocks = reader.inverted_index(TEXT)?.read_block_postings(&term, IndexRecordOption::WithFreqs);
            let Some(mut blocks) = blocks.map_err(unreadable)? else { continue };
            postings.reserve(blocks.doc_freq() as usize);
            let mut rows = Vec::new();
            while !blocks.docs().is_empty() {
                rows.resize(blocks.docs().len(), 0);
                numbers.values.get_vals(blocks.docs(), &mut rows);
                for ((&document, &count), &row) in blocks.docs().iter().zip(blocks.freqs()).zip(&rows) {
                    let posting =
                        Posting { row: row as u32, count: count.min(u16::MAX.into()) as u16, segment, document };
                    postings.extend(wanted(posting.row).then_some(posting));
                }
                blocks.advance();
            }
        }
        Ok(postings)
    }

    /// Calls `each` with the positions of `term` in each of `postings`, which are in the order that they were given in.
    pub(crate) fn positions(
        &self,
        term: &str,
        postings: &[Posting],
        mut each: impl FnMut(u32, Vec<u32>),
    ) -> Result<()> {
        for postings in postings.chunk_by(|a, b| a.segment == b.segment) {
            let segment = self.searcher.segment_reader(postings[0].segment.into());
            let Some(mut cursor) = with_positions(segment, term)? else { continue };
            for posting in postings {
                let mut positions = Vec::new();
                cursor.seek(posting.document);
                cursor.positions(&mut positions);
                each(posting.row, positions);
            }
        }
        Ok(())
    }

    /// The rows in which these terms stand side by side.
    pub(crate) fn phrase(&self, terms: &[String]) -> Result<Vec<u32>> {
        let terms: Vec<Term> = terms.iter().map(|term| Term::from_field_text(TEXT, term)).collect();
        let query: Box<dyn Query> = match &terms[..] {
            [only] => Box::new(TermQuery::new(only.clone(), IndexRecordOption::Basic)),
            _ => Box::new(PhraseQuery::new(terms)),
        };
        let (weight, mut rows) = (query.weight(EnableScoring::disabled_from_searcher(&self.searcher))?, Vec::new());
        for (segment, numbers) in self.searcher.segment_readers().iter().zip(&self.numbers) {
            weight.for_each_no_score(segment, &mut |documents| {
                rows.extend(documents.iter().map(|document| numbers.values.get_val(*document) as u32));
            })?;
        }
        Ok(rows)
    }
}

fn with_positions(segment: &SegmentReader, term: &str) -> Result<Option<SegmentPostings>> {
    let term = Term::from_field_text(TEXT, term);
    segment.inverted_index(TEXT)?.read_postings(&term, IndexRecordOption::WithFreqsAndPositions).map_err(unreadable)
}

fn unreadable(cause: std::io::Error) -> Error {
    Error::Cache(cause.to_string())
}
