//! The word index: one entry for each immutable thing. Standing and access are applied from the catalog, when reading.

use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{PreTokenizedString, Token};
use tantivy::{Index, IndexWriter, TantivyDocument, Term};

use super::catalog::{Arrival, Catalog, Placed};
use crate::evidence::segment::Segment;
use crate::recall::terms::Analyser;
use crate::store::files::Files;
use crate::{Citation, Error, Id, Origin, Result};

pub(crate) const TEXT: Field = Field::from_field_id(0);
pub(crate) const COLUMNS: [&str; 4] = ["id", "revision", "owner", "weight"];
const OWNER: Field = Field::from_field_id(3);

pub(crate) fn open(files: &Files, catalog: &Catalog) -> Option<Index> {
    Index::open_in_dir(files.path(&format!("{}/words", catalog.folder.as_ref()?))).ok()
}

pub(crate) fn is_current(files: &Files, catalog: &Catalog) -> bool {
    open(files, catalog).and_then(|index| taken(&index)).unwrap_or(0) >= catalog.arrival_count().unwrap_or(i64::MAX)
}

/// How many arrivals the index has taken in.
fn taken(index: &Index) -> Option<i64> {
    index.load_metas().ok()?.payload?.parse().ok()
}

pub(crate) fn catch_up(files: &Files, catalog: &Catalog) -> Result<()> {
    if is_current(files, catalog) {
        return Ok(());
    }
    let index = open(files, catalog).map_or_else(|| create(files, catalog), Ok)?;
    let writer = index.writer_with_num_threads(1, 64 << 20)?;
    let mut indexer = Indexer { files, catalog, writer, analyser: Analyser::default() };
    catalog.arrivals_after(taken(&index).unwrap_or(0))?.into_iter().try_for_each(|arrival| indexer.take(arrival))?;
    let mut commit = indexer.writer.prepare_commit()?;
    commit.set_payload(&catalog.arrival_count()?.to_string());
    commit.commit()?;
    Ok(indexer.writer.wait_merging_threads()?)
}

fn create(files: &Files, catalog: &Catalog) -> Result<Index> {
    let folder = format!("{}/words", catalog.folder.as_deref().unwrap_or_default());
    files.remove(&folder)?;
    files.make_folder(&folder)?;
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    for name in COLUMNS {
        if name == "owner" {
            schema.add_u64_field(name, FAST | INDEXED)
        } else {
            schema.add_u64_field(name, FAST)
        };
    }
    Ok(Index::create_in_dir(files.path(&folder), schema.build())?)
}

struct Indexer<'a> {
    files: &'a Files,
    catalog: &'a Catalog,
    writer: IndexWriter,
    analyser: Analyser,
}

impl Indexer<'_> {
    fn take(&mut self, arrival: Arrival) -> Result<()> {
        match arrival {
            Arrival::Segment(no) => self.catalog.segment(no)?.map_or(Ok(()), |placed| self.segment(placed)),
            Arrival::Moved(id) => {
                self.writer.delete_term(Term::from_field_u64(OWNER, id.bits()));
                let Some(conversation) = self.catalog.conversation(id)? else { return Ok(()) };
                self.catalog.segments(conversation.no)?.into_iter().try_for_each(|placed| self.segment(placed))
            }
            Arrival::Note(seal) => {
                let Some(note) = self.catalog.note(seal)? else { return Ok(()) };
                let words: Vec<&str> = [note.text.as_str()].into_iter().chain(note.side_words()).collect();
                self.add(Citation::new(note.id, seal.revision()), note.id, 100, &words.join("\n"))
            }
            Arrival::Document(_) => Ok(()),
        }
    }

    fn segment(&mut self, placed: Placed) -> Result<()> {
        let segment = match Segment::read(self.files, placed.seal) {
            Err(Error::Damaged(_)) => return Ok(()),
            outcome => outcome?,
        };
        for turn in segment.turns.iter().filter(|turn| turn.is_evidence()) {
            let weight = if turn.said.origin == Origin::Person {
                100
            } else if turn.is_speech() {
                70
            } else {
                40
            };
            self.add(turn.citation, segment.header.conversation, weight, &turn.said.text)?;
        }
        Ok(())
    }

    fn add(&mut self, citation: Citation, owner: Id, weight: u64, text: &str) -> Result<()> {
        let (mut document, mut tokens) = (TantivyDocument::new(), Vec::new());
        self.analyser.terms(text, |term, position, _| {
            tokens.push(Token { text: term.to_owned(), position: position as usize, ..Token::default() });
        });
        document.add_pre_tokenized_text(TEXT, PreTokenizedString { text: String::new(), tokens });
        for (field, value) in (1..).zip([citation.id.bits(), citation.revision.into(), owner.bits(), weight]) {
            document.add_u64(Field::from_field_id(field), value);
        }
        Ok(self.writer.add_document(document).map(drop)?)
    }
}
