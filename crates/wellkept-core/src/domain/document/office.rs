//! Word, PowerPoint and OpenDocument files, and their older kin, placed by paragraph.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use anydoc::model::{Block, CellSlot, inlines_to_plain_text};
use anydoc::{ConvertError, Format};

use super::map::{Draft, Place, Role};
use super::table;

const MOST_EXPANDED_BYTES: u64 = 256 << 20;

pub(super) fn read(bytes: &[u8], format: Format) -> Result<Draft, String> {
    check_expansion(bytes)?;
    let document = anydoc::to_document(bytes, format).map_err(refusal)?;
    let mut draft = Draft::default();
    let footnotes = document.notes.iter().flat_map(|note| &note.blocks);
    document.blocks.iter().chain(footnotes).try_for_each(|block| add(&mut draft, block, ""))?;
    Ok(draft)
}

/// `marker` is that of the list item which the block begins.
fn add(draft: &mut Draft, block: &Block, marker: &str) -> Result<(), String> {
    let next = |draft: &Draft| Place::Paragraphs(draft.blocks.len() as u32 + 1, draft.blocks.len() as u32 + 1);
    match block {
        Block::Heading { level, .. } => draft.add(Role::Heading(*level, plain(block)), next(draft), &plain(block)),
        Block::List(list) => (list.start..).zip(&list.items).try_for_each(|(number, item)| {
            let marker = item.marker_label.clone().unwrap_or_else(|| list.marker.label(number)) + " ";
            let markers = [marker.as_str()].into_iter().chain(std::iter::repeat(""));
            item.blocks.iter().zip(markers).try_for_each(|(block, marker)| add(draft, block, marker))
        }),
        Block::BlockQuote(blocks) => blocks.iter().try_for_each(|block| add(draft, block, "")),
        Block::Table(source) => {
            let rows = (0..).zip(source.grid.iter().map(|row| table::cells(row.iter().map(cell))));
            let rows: Vec<_> = rows.filter(|(_, cells)| !cells.is_empty()).collect();
            table::add(draft, &rows, |draft, _| next(draft))
        }
        _ => draft.add(Role::Prose, next(draft), &format!("{marker}{}", plain(block))),
    }
}

fn plain(block: &Block) -> String {
    match block {
        Block::Heading { content, .. } | Block::Paragraph(content) => inlines_to_plain_text(content),
        Block::List(list) => joined(list.items.iter().flat_map(|item| &item.blocks).map(plain)),
        Block::Table(table) => joined(table.grid.iter().flatten().map(cell)),
        Block::BlockQuote(blocks) => joined(blocks.iter().map(plain)),
        Block::CodeBlock { text, .. } | Block::Math(text) => text.clone(),
        Block::Rule => String::new(),
    }
}

fn cell(slot: &CellSlot) -> String {
    if let CellSlot::Origin(cell) = slot { joined(cell.blocks.iter().map(plain)) } else { String::new() }
}

fn joined(texts: impl Iterator<Item = String>) -> String {
    texts.collect::<Vec<_>>().join(" ")
}

/// Refuses a workbook that would be too large in memory. An `.xlsx` is read a cell at a time, and may have more of them.
pub(super) fn check_size(bytes: &[u8]) -> Result<(), String> {
    check_expansion(bytes)?;
    let is_xlsx =
        zip::ZipArchive::new(Cursor::new(bytes)).is_ok_and(|zip| zip.index_for_name("xl/workbook.xml").is_some());
    if is_xlsx { Ok(()) } else { anydoc::to_document(bytes, None).map(drop).map_err(refusal) }
}

/// Most of these files are zips. What one declares of its size may be false, so it is unpacked to see.
fn check_expansion(bytes: &[u8]) -> Result<(), String> {
    let Ok(mut zip) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let mut room = MOST_EXPANDED_BYTES + 1;
    for index in 0..zip.len() {
        room -=
            io::copy(&mut zip.by_index(index).map_err(unreadable)?.take(room), &mut io::sink()).map_err(unreadable)?;
        if room == 0 {
            return Err(format!("it expands to more than {} MB. Split it.", MOST_EXPANDED_BYTES >> 20));
        }
    }
    Ok(())
}

fn refusal(cause: ConvertError) -> String {
    match cause {
        ConvertError::Encrypted => "it has a password. Save a copy without one.".to_owned(),
        ConvertError::ResourceLimit { .. } => format!("it is too large to read ({cause}). Split it."),
        _ => unreadable(cause),
    }
}

pub(super) fn unreadable(cause: impl Display) -> String {
    format!("it cannot be read ({cause}). Open it, and save it again.")
}
