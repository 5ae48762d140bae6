//! Tables, and CSV. Each row is written with its columns' names, so that it makes sense wherever it is shown.

use std::collections::BTreeMap;

use super::map::{Draft, Place, Role};
use crate::shorten;

const LONGEST_NAME: usize = 60;
/// A header comes after fewer rows of titles than this, and is compared with so many rows below it.
const NEAR: usize = 5;

/// The cells that are not empty, by column.
pub(super) type Cells = BTreeMap<u32, String>;

pub(super) fn cells(texts: impl IntoIterator<Item = String>) -> Cells {
    (0..).zip(texts).map(|(column, text)| (column, tidy(&text))).filter(|(_, text)| !text.is_empty()).collect()
}

pub(super) fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Adds rows that are not empty, each with its number. After a gap in those, another table may begin.
pub(super) fn add(
    draft: &mut Draft,
    rows: &[(u32, Cells)],
    place: impl Fn(&Draft, u32) -> Place,
) -> Result<(), String> {
    let (mut names, mut last) = (None::<&Cells>, None::<&Cells>);
    for block in rows.chunk_by(|above, below| above.0 + 1 == below.0) {
        let has_figures = |cells: &Cells| cells.values().any(|text| text.contains(char::is_numeric));
        let is_new = |header: &usize| {
            names.is_none()
                || block.len() > header + 1 && last.is_some_and(has_figures) && !has_figures(&block[*header].1)
        };
        let header = header_of(block).filter(is_new);
        names = names.filter(|_| header.is_none());
        for (index, (number, cells)) in block.iter().enumerate() {
            let named = |(column, text): (&u32, &String)| match names.and_then(|names| names.get(column)) {
                Some(name) => format!("{}: {text}", shorten(name, LONGEST_NAME)),
                None => text.clone(),
            };
            draft.add(Role::Other, place(draft, *number), &cells.iter().map(named).collect::<Vec<_>>().join(" | "))?;
            (names, last) = (if header == Some(index) { Some(cells) } else { names }, Some(cells));
        }
    }
    Ok(())
}

/// The first row that fills the table's width, unless its figures look like those below it. Its corner may be empty.
fn header_of(rows: &[(u32, Cells)]) -> Option<usize> {
    let width = rows.iter().take(2 * NEAR).map(|(_, cells)| cells.len()).max()?;
    let is_full = |cells: &Cells| cells.len() > 1 && cells.len() + usize::from(lacks_corner(cells, rows)) >= width;
    let index = rows.iter().take(NEAR).position(|(_, cells)| is_full(cells))?;
    let is_name = |(column, text): (&u32, &String)| {
        let mut below = rows[index + 1..].iter().take(NEAR).filter_map(|(_, cells)| cells.get(column));
        let is_year = text.len() == 4 && text.starts_with("20");
        !text.contains(char::is_numeric)
            || is_year
            || below
                .next()
                .is_some_and(|first| [first].into_iter().chain(below).all(|other| shape(other) != shape(text)))
    };
    rows[index].1.iter().all(is_name).then_some(index)
}

fn lacks_corner(cells: &Cells, rows: &[(u32, Cells)]) -> bool {
    rows.iter().take(2 * NEAR).any(|(_, other)| other.keys().next() < cells.keys().next())
}

/// Whether it has digits, letters, and signs that are no part of a number.
fn shape(text: &str) -> [bool; 3] {
    let is_sign = |letter: char| !letter.is_alphanumeric() && !" .,".contains(letter);
    [text.contains(char::is_numeric), text.contains(char::is_alphabetic), text.contains(is_sign)]
}

pub(super) fn by_row(_: &Draft, number: u32) -> Place {
    Place::Rows(number, number)
}

pub(super) fn csv(text: &str) -> Result<Draft, String> {
    super::check_length(text.len())?;
    // Excel names the separator in a first line of its own, which is no row.
    let declared =
        text.split_once('\n').and_then(|(first, rest)| Some((first.strip_prefix("sep=")?.bytes().next()?, rest)));
    let sniffed =
        || csv_nose::Sniffer::new().sniff_bytes(text.as_bytes()).map_or(b',', |found| found.dialect.delimiter);
    let (separator, text) = declared.unwrap_or_else(|| (sniffed(), text));
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let (mut rows, mut number, mut last) = (Vec::new(), 0, "");
    for record in reader.records() {
        let record = record.map_err(|cause| format!("it cannot be read as CSV: {cause}. Save it again."))?;
        // The reader passes over empty lines, which a spreadsheet counts as rows.
        last = &text[record.position().map_or(0, |position| position.byte() as usize)..];
        number += 1 + last.bytes().take_while(|byte| *byte == b'\n').count() as u32;
        rows.extend(Some((number, cells(record.iter().map(str::to_owned)))).filter(|(_, cells)| !cells.is_empty()));
    }
    if last.matches('"').count() % 2 == 1 && last.trim().contains('\n') {
        return Err(format!("a quotation mark in row {number} is never closed. Close it, or save the file again."));
    }
    let mut draft = Draft::default();
    add(&mut draft, &rows, by_row).map(|()| draft)
}
