//! The word index, as readers see it: one row for each immutable thing, and the rows in which each term stands.
//!
//! It only grows, and it scores nothing. Standing, access and statistics are applied when it is read, so how it
//! grew cannot change an answer.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tantivy::columnar::Column;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::query::{EnableScoring, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, Index, IndexMeta, SegmentReader, Term};

use super::catalog::Catalog;
use super::indexer;
use super::rows::{Row, RowSummary, Run};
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

/// The saved index, as of its last commit.
pub(super) struct Committed {
    pub index: Index,
    pub extent: Extent,
    meta: IndexMeta,
}

/// `None` if it has not been built, or is corrupt.
pub(super) fn committed(files: &Files, catalog: &Catalog) -> Result<Option<Committed>> {
    let open = || {
        let index = Index::open_in_dir(files.path(&folder(catalog)))?;
        let meta = index.load_metas()?;
        let extent = meta.payload.as_ref().and_then(|payload| serde_json::from_str(payload).ok());
        Ok(extent.map(|extent| Committed { index, extent, meta }))
    };
    match catalog.folder.as_ref().map(|_| open()) {
        None | Some(Err(Error::Cache(_))) => Ok(None),
        Some(outcome) => outcome,
    }
}

/// Checks the saved index's files against their checksums.
pub(crate) fn check(files: &Files, catalog: &Catalog) -> Result<()> {
    if Words::saved(files, catalog)?
        .is_some_and(|words| checksum(&words.runs, &words.marks, &words.rows) != words.extent.checksum)
    {
        return Err(Error::Cache("the word index's tables are damaged".to_owned()));
    }
    let damaged = committed(files, catalog)?.map(|committed| committed.index.validate_checksum()).transpose()?;
    damaged
        .into_iter()
        .flatten()
        .next()
        .map_or(Ok(()), |file| Err(Error::Cache(format!("{} is damaged", file.display()))))
}

pub(super) fn checksum(runs: &[Run], marks: &[RowSummary], rows: &[Row]) -> u64 {
    let tables: [&[u8]; 3] = [bytemuck::cast_slice(runs), bytemuck::cast_slice(marks), bytemuck::cast_slice(rows)];
    tables.into_iter().flatten().map(|byte| u64::from(*byte)).sum()
}

#[derive(Default)]
pub(crate) struct Words {
    pub runs: Table<Run>,
    pub marks: Table<RowSummary>,
    pub rows: Table<Row>,
    pub(super) extent: Extent,
    segments: Vec<SegmentReader>,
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
    /// `None` while there is no index. For a catalog in memory, what the saved index lacks is indexed in memory too.
    pub(crate) fn open(files: &Files, catalog: &Catalog) -> Result<Option<Rc<Self>>> {
        let mut in_memory = catalog.in_memory.borrow_mut();
        let Some(in_memory) = in_memory.as_mut() else { return Ok(Self::saved(files, catalog)?.map(Rc::new)) };
        if in_memory.words.is_none() && catalog.arrival_count()? > 0 {
            let saved = Self::saved(files, catalog)?.filter(|saved| saved.extent.arrivals <= in_memory.shared_arrivals);
            in_memory.words = Some(Rc::new(indexer::extend_in_memory(files, catalog, saved.unwrap_or_default())?));
        }
        Ok(in_memory.words.clone())
    }

    /// It takes no lock, which would need the right to write. So a merge may remove a segment first: then it starts over.
    fn saved(files: &Files, catalog: &Catalog) -> Result<Option<Self>> {
        let mut failed_with = None;
        while let Some(Committed { index, extent, meta }) = committed(files, catalog)? {
            let segments: Vec<_> = meta.segments.iter().map(|segment| segment.id()).collect();
            match Self::of_commit(files, &folder(catalog), &index, extent, meta) {
                Err(_) if failed_with.as_ref() != Some(&segments) => failed_with = Some(segments),
                outcome => return outcome.map(Some),
            }
        }
        Ok(None)
    }

    fn of_commit(files: &Files, folder: &str, index: &Index, extent: Extent, meta: IndexMeta) -> Result<Self> {
        let mut words = Self {
            runs: Table::open(files, &format!("{folder}/runs"), extent.runs)?,
            marks: Table::open(files, &format!("{folder}/marks"), extent.rows)?,
            rows: Table::open(files, &format!("{folder}/rows"), extent.rows)?,
            extent,
            ..Self::default()
        };
        words.add_segments(index, meta)?;
        words.check().map(|()| words)
    }

    pub(super) fn add_segments(&mut self, index: &Index, meta: IndexMeta) -> Result<()> {
        for segment in meta.segments {
            let segment = SegmentReader::open(&index.segment(segment))?;
            self.numbers.push(segment.fast_fields().u64(ROW)?);
            self.segments.push(segment);
        }
        Ok(())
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
        let segments = self.segments.iter().filter_map(|segment| segment.space_usage().ok());
        tables as u64 + segments.map(|usage| usage.total().get_bytes()).sum::<u64>()
    }

    /// The rows that hold `term`, among those that are `wanted`.
    pub(crate) fn postings(&self, term: &str, wanted: impl Fn(u32) -> bool) -> Result<Vec<Posting>> {
        let mut postings = Vec::new();
        self.each_posting(term, |posting| postings.extend(wanted(posting.row).then_some(posting)))?;
        Ok(postings)
    }

    /// Of the whole index, and not all different.
    pub(crate) fn terms_beginning(&self, beginning: &str) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        for reader in &self.segments {
            let index = reader.inverted_index(TEXT)?;
            let mut stream = index.terms().range().ge(beginning).into_stream().map_err(unreadable)?;
            while stream.advance() && stream.key().starts_with(beginning.as_bytes()) {
                terms.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(terms)
    }

    pub(crate) fn each_posting(&self, term: &str, mut each: impl FnMut(Posting)) -> Result<()> {
        let (term, mut rows) = (Term::from_field_text(TEXT, term), Vec::new());
        for (segment, (reader, numbers)) in (0..).zip(self.segments.iter().zip(&self.numbers)) {
            let blocks = reader.inverted_index(TEXT)?.read_block_postings(&term, IndexRecordOption::WithFreqs);
            let Some(mut blocks) = blocks.map_err(unreadable)? else { continue };
            while !blocks.docs().is_empty() {
                rows.resize(blocks.docs().len(), 0);
                numbers.values.get_vals(blocks.docs(), &mut rows);
                for ((&document, &count), &row) in blocks.docs().iter().zip(blocks.freqs()).zip(&rows) {
                    each(Posting { row: row as u32, count: count.min(u16::MAX.into()) as u16, segment, document });
                }
                blocks.advance();
            }
        }
        Ok(())
    }

    /// Calls `each` with the positions of `term` in each of `postings`, which are in the order that they were given in.
    pub(crate) fn positions(
        &self,
        term: &str,
        postings: &[Posting],
        mut each: impl FnMut(u32, Vec<u32>),
    ) -> Result<()> {
        for postings in postings.chunk_by(|a, b| a.segment == b.segment) {
            let segment = &self.segments[usize::from(postings[0].segment)];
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
        let weight = query.weight(EnableScoring::disabled_from_schema(&indexer::schema()))?;
        let mut rows = Vec::new();
        for (segment, numbers) in self.segments.iter().zip(&self.numbers) {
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
