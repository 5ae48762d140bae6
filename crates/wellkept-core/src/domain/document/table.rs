//! Spreadsheets and CSV. Each row is written with its columns' names, so that it makes sense wherever it is shown.

use std::io::Cursor;

use calamine::{Data, Reader, SheetType, Sheets};

use super::map::{Draft, Place, Role};
use super::office;
use crate::shorten;

const LONGEST_NAME: usize = 60;

/// One table, as its rows come.
#[derive(Default)]
pub(super) struct Table {
    /// Each column's number and name, from the first row with more than one cell.
    names: Vec<(u32, String)>,
}

impl Table {
    /// Adds a row, of which `cells` are the columns' numbers and texts.
    pub(super) fn row(&mut self, draft: &mut Draft, place: Place, cells: Vec<(u32, String)>) -> Result<(), String> {
        let tidy = |(column, text): (u32, String)| (column, text.split_whitespace().collect::<Vec<_>>().join(" "));
        let cells: Vec<_> = cells.into_iter().map(tidy).filter(|(_, text)| !text.is_empty()).collect();
        let named = |(column, text): &(u32, String)| match self.names.binary_search_by_key(column, |name| name.0) {
            Ok(found) => format!("{}: {text}", self.names[found].1),
            Err(_) => text.clone(),
        };
        draft.add(Role::Other, place, &cells.iter().map(named).collect::<Vec<_>>().join(" | "))?;
        // A table that begins with figures has no header.
        let is_name = |text: &String| text.contains(char::is_alphabetic) || text.len() == 4 && text.starts_with("20");
        if self.names.is_empty() && cells.len() > 1 && cells.iter().all(|(_, text)| is_name(text)) {
            self.names = cells.into_iter().map(|(column, text)| (column, shorten(&text, LONGEST_NAME))).collect();
        }
        Ok(())
    }
}

pub(super) fn csv(text: &str) -> Result<Draft, String> {
    // Excel names the separator in a first line of its own, which is no row.
    let declared =
        text.split_once('\n').and_then(|(first, rest)| Some((first.strip_prefix("sep=")?.bytes().next()?, rest)));
    let sniffed =
        || csv_nose::Sniffer::new().sniff_bytes(text.as_bytes()).map_or(b',', |found| found.dialect.delimiter);
    let (separator, text) = declared.unwrap_or_else(|| (sniffed(), text));
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let (mut draft, mut table, mut number) = (Draft::default(), Table::default(), 0);
    for record in reader.records() {
        let record = record.map_err(|cause| format!("it cannot be read as CSV: {cause}. Save it again."))?;
        // The reader passes over empty lines, which a spreadsheet counts as rows.
        let rest = &text[record.position().map_or(0, |position| position.byte() as usize)..];
        number += 1 + rest.bytes().take_while(|byte| *byte == b'\n').count() as u32;
        table.row(&mut draft, Place::Rows(number, number), (0..).zip(record.iter().map(str::to_owned)).collect())?;
    }
    Ok(draft)
}

/// Each sheet is a section.
pub(super) fn workbook(bytes: &[u8]) -> Result<Draft, String> {
    // This reader lays a sheet out in full, which two cells far apart make huge. The other one has limits.
    office::check_size(bytes)?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(office::unreadable)?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut draft = Draft::default();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let (mut table, mut is_begun) = (Table::default(), false);
        let mut row = |number: u32, cells| {
            let place = Place::Rows(number + 1, number + 1);
            if !std::mem::replace(&mut is_begun, true) {
                draft.add(Role::Heading(1, name.clone()), place, &name)?;
            }
            table.row(&mut draft, place, cells)
        };
        let (mut number, mut cells) = (0, Vec::new());
        each_cell(&mut workbook, &name, |(at, column), text| {
            if at != number && !cells.is_empty() {
                row(number, std::mem::take(&mut cells))?;
            }
            number = at;
            cells.push((column, text));
            Ok(())
        })?;
        (!cells.is_empty()).then(|| row(number, cells)).transpose()?;
    }
    Ok(draft)
}

/// The cells that are not empty, row by row.
fn each_cell(
    workbook: &mut Sheets<Cursor<&[u8]>>,
    sheet: &str,
    mut each: impl FnMut((u32, u32), String) -> Result<(), String>,
) -> Result<(), String> {
    let mut bytes = 0;
    let mut take = |place, text: String| {
        bytes += text.len();
        super::check_length(bytes).and_then(|()| if text.is_empty() { Ok(()) } else { each(place, text) })
    };
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(office::unreadable)?;
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(office::unreadable)? {
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            let text = shown(&cell.get_value().clone().into(), format.map_or("", |format| &format.format_code));
            take(cell.get_position(), text)?;
        }
        return Ok(());
    }
    let range = workbook.worksheet_range(sheet).map_err(office::unreadable)?;
    let (top, left) = range.start().unwrap_or_default();
    range.used_cells().try_for_each(|(row, column, it)| take((top + row as u32, left + column as u32), shown(it, "")))
}

/// A value much as its sheet shows it, given its number `format`.
fn shown(value: &Data, format: &str) -> String {
    // Binary fractions would show 0.1 + 0.2 with seventeen digits, where a spreadsheet keeps fifteen.
    let rounded = |number: f64| format!("{number:.14e}").parse().unwrap_or(number);
    match value {
        Data::Float(number) if format.contains('%') => format!("{}%", rounded(100.0 * number)),
        Data::Float(number) => {
            let currency = format.replace("[$", "[").chars().find(|sign| "$£€¥₹".contains(*sign));
            format!("{}{}", String::from_iter(currency), rounded(*number))
        }
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let minutes = (time.as_f64() * 1440.0).round() as i64;
            format!("{:02}:{:02}", minutes / 60, minutes % 60)
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, ..) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, ..) => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}"),
        },
        other => other.to_string(),
    }
}
