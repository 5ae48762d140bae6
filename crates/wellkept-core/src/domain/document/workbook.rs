//! Spreadsheets, as they show on the screen: each sheet is a section, and what is hidden is not read.

use std::collections::BTreeMap;
use std::io::{BufReader, Cursor};
use std::ops::RangeInclusive;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, Xlsx};
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::events::attributes::Attribute;
use zip::ZipArchive;

use super::map::{Draft, Place, Role};
use super::office::{self, unreadable};
use super::table::{self, Cells};

type File<'b> = Cursor<&'b [u8]>;

/// The rows of one sheet, counted from 0.
#[derive(Default)]
struct Sheet {
    rows: BTreeMap<u32, Cells>,
    bytes: usize,
}

impl Sheet {
    fn put(&mut self, (row, column): (u32, u32), text: &str) -> Result<(), String> {
        let text = table::tidy(text);
        self.bytes += text.len();
        if !text.is_empty() {
            self.rows.entry(row).or_default().insert(column, text);
        }
        super::check_length(self.bytes)
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Draft, String> {
    // This reader lays a sheet out in full, which two cells far apart make huge. The other one has limits.
    office::check_size(bytes)?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().iter();
    let sheets = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let mut draft = Draft::default();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let sheet = match &mut workbook {
            Sheets::Xlsx(workbook) => of_xlsx(workbook, &name, &hidden_columns(bytes, &name)?)?,
            other => of_any(other, &name)?,
        };
        let rows: Vec<_> = sheet.rows.into_iter().map(|(row, cells)| (row.saturating_add(1), cells)).collect();
        if let Some((first, _)) = rows.first() {
            draft.add(Role::Heading(1, name.clone()), Place::Rows(*first, *first), &name)?;
        }
        table::add(&mut draft, &rows, table::by_row)?;
    }
    Ok(draft)
}

fn of_any(workbook: &mut Sheets<File<'_>>, name: &str) -> Result<Sheet, String> {
    let (range, mut sheet) = (workbook.worksheet_range(name).map_err(unreadable)?, Sheet::default());
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        sheet.put((top + row as u32, left + column as u32), &shown(value, None))?;
    }
    Ok(sheet)
}

fn of_xlsx(workbook: &mut Xlsx<File<'_>>, name: &str, hidden: &[RangeInclusive<u32>]) -> Result<Sheet, String> {
    let merged = workbook.merge_cells_by_sheet_name(name).map_err(unreadable)?;
    let (mut cells, mut sheet) = (workbook.worksheet_cells_reader(name).map_err(unreadable)?, Sheet::default());
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
        let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
        if !hidden.iter().any(|columns| columns.contains(&cell.get_position().1.saturating_add(1))) {
            let text = shown(&cell.get_value().clone().into(), format.map(|format| format.format_code.as_str()));
            sheet.put(cell.get_position(), &text)?;
        }
    }
    // A cell that spans several rows speaks for each.
    for region in merged.iter().filter(|region| region.start.0 < region.end.0) {
        let (top, column) = region.start;
        let Some(text) = sheet.rows.get(&top).and_then(|cells| cells.get(&column)).cloned() else { continue };
        let rows: Vec<u32> = sheet.rows.range(top + 1..=region.end.0).map(|(row, _)| *row).collect();
        rows.into_iter().try_for_each(|row| sheet.put((row, column), &text))?;
    }
    Ok(sheet)
}

/// A value as its number `format` shows it. Dates are written one way, since 02/03 can be read in two.
fn shown(value: &Data, format: Option<&str>) -> String {
    match value {
        Data::Float(number) => {
            let format = format.filter(|format| !format.is_empty() && !format.eq_ignore_ascii_case("general"));
            // Binary fractions would show 0.1 + 0.2 with seventeen digits, where a spreadsheet keeps fifteen.
            let plain = || format!("{number:.14e}").parse().unwrap_or(*number).to_string();
            format.and_then(|format| ssfmt::format_default(*number, format).ok()).unwrap_or_else(plain)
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

/// The reader does not tell of these, so they are looked up in the file. They are counted from 1.
fn hidden_columns(bytes: &[u8], sheet: &str) -> Result<Vec<RangeInclusive<u32>>, String> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut value = |part, element, (key, wanted): (&str, &str), name: &str| {
        let found =
            elements(&mut zip, part, element)?.into_iter().find(|it| it.get(key).is_some_and(|it| it == wanted));
        found.and_then(|mut it| it.remove(name)).ok_or_else(|| unreadable("a sheet is missing"))
    };
    let id = value("xl/workbook.xml", "sheet", ("name", sheet), "id")?;
    let target = value("xl/_rels/workbook.xml.rels", "Relationship", ("Id", &id), "Target")?;
    let part = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned);
    let span = |columns: BTreeMap<String, String>| {
        columns.get("hidden").filter(|hidden| ["1", "true"].contains(&hidden.as_str()))?;
        Some(columns.get("min")?.parse().ok()?..=columns.get("max")?.parse().ok()?)
    };
    Ok(elements(&mut zip, &part, "col")?.into_iter().filter_map(span).collect())
}

/// The attributes of each element of this name in a part, as far as a sheet's cells.
fn elements(zip: &mut ZipArchive<File<'_>>, part: &str, name: &str) -> Result<Vec<BTreeMap<String, String>>, String> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(zip.by_name(part).map_err(unreadable)?));
    let (mut found, mut buffer) = (Vec::new(), Vec::new());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == name => {
                let pair = |it: Attribute<'_>| {
                    Some((it.key.local_name().as_ref().to_owned(), unescape(&it.value).ok()?.into_owned()))
                };
                found.push(tag.attributes().flatten().filter_map(pair).collect());
            }
            Event::Start(tag) if tag.local_name().as_ref() == "sheetData" => return Ok(found),
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}
