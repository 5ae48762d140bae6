//! Reads a file as a document: its text, passages to search, and an outline. `kept add` and uploads seal the result.
//!
//! The text is redacted before any passage is cut from it, so citations point into what is sealed.

mod html;
mod mail;
pub(crate) mod map;
mod notebook;
mod office;
mod pdf;
mod table;
mod text;
pub(crate) mod walk;
mod workbook;

use std::borrow::Cow;
use std::path::Path;
use std::{fs, io};

use anydoc::Format;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use self::map::{Draft, Map, Role};
use crate::text::redact::{MARK, redact};

/// Goes up when a kind of file is read differently, so that those which are kept are read again.
pub(crate) const READERS_VERSION: u32 = 2;

const MARKDOWN: [&str; 4] = ["md", "markdown", "mdx", "mdc"];
const HTML: [&str; 3] = ["html", "htm", "xhtml"];
const MOST_TEXT_BYTES: usize = 16 << 20;
/// Each opens a passage, which costs as much to keep however short it is.
const MOST_HEADINGS: usize = 100_000;
const MOST_FILE_BYTES: u64 = 100 << 20;

/// A file, made ready for sealing.
pub(crate) struct Contents {
    /// Text in UTF-8 with its secrets redacted, or a file that is not text as it came.
    pub whole: Vec<u8>,
    /// The words read from it, into which the map and citations point.
    pub text: String,
    pub map: Map,
    /// The heading that it opens with.
    pub title: Option<String>,
}

/// The error is the reason to skip the file.
pub(crate) fn open(path: &Path) -> Result<Contents, String> {
    let unreadable = |cause: io::Error| format!("{cause}. Check its owner and permissions.");
    if fs::metadata(path).map_err(unreadable)?.len() > MOST_FILE_BYTES {
        return Err(format!("it is larger than {} MB. Split it.", MOST_FILE_BYTES >> 20));
    }
    read(path, fs::read(path).map_err(unreadable)?)
}

/// For a file that is kept already, which can be emptied as it can be changed in any other way.
pub(crate) fn reopen(path: &Path) -> Result<Contents, String> {
    open(path).or_else(|reason| {
        let is_small = fs::metadata(path).is_ok_and(|file| file.len() <= MOST_TEXT_BYTES as u64);
        let text = is_small.then(|| redacted_text(&fs::read(path).ok()?, None).ok()).flatten();
        let blank = text.filter(|text| text.trim().is_empty()).ok_or(reason)?;
        Ok(Contents { whole: blank.into_bytes(), text: String::new(), map: Map::default(), title: None })
    })
}

/// Whether [`READERS_VERSION`] bears on this file.
pub(crate) fn has_versioned_reader(path: &Path) -> bool {
    matches!(&*extension(path), "pdf" | "ipynb" | "csv" | "tsv" | "eml" | "rtf")
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn read(path: &Path, bytes: Vec<u8>) -> Result<Contents, String> {
    let extension = extension(path);
    let (draft, whole) = match (&*extension, Format::from_extension(&extension)) {
        (kind, _) if kind == "pdf" || bytes.starts_with(b"%PDF-") => (pdf::read(&bytes)?, bytes),
        ("ipynb", _) => notebook::read(&decode(&bytes, None)?)?,
        ("eml", _) => unless_secret(mail::read(&bytes)?, bytes),
        ("csv" | "tsv", _) => {
            let text = decode(&bytes, None)?;
            unless_secret(table::csv(&with_line_feeds(&text))?, text.as_bytes().to_vec())
        }
        (_, Some(Format::Excel | Format::Ods)) => unless_secret(workbook::read(&bytes)?, bytes),
        (_, Some(format)) => unless_secret(office::read(&bytes, Format::from_bytes(&bytes).unwrap_or(format))?, bytes),
        (kind, None) => {
            let text = redacted_text(&bytes, html::declared_encoding(&bytes).filter(|_| HTML.contains(&kind)))?;
            let lines = with_line_feeds(&text);
            let draft = match kind {
                kind if MARKDOWN.contains(&kind) => text::markdown(lines),
                kind if HTML.contains(&kind) => html::read(&lines),
                "txt" | "text" | "rst" | "" => text::prose(lines),
                _ => text::code(lines),
            };
            (draft, text.into_bytes())
        }
    };
    if draft.blocks.iter().filter(|block| matches!(block.role, Role::Heading(..))).count() > MOST_HEADINGS {
        return Err(format!("it holds more than {MOST_HEADINGS} headings or definitions. Split it."));
    }
    let map = Map::of(&draft);
    if map.passages.is_empty() {
        return Err(format!(
            "it holds no text.{}",
            if extension == "pdf" { " If it is a scan, run it through OCR first." } else { "" }
        ));
    }
    let has_title =
        MARKDOWN.contains(&&*extension) || HTML.contains(&&*extension) || ["ipynb", "eml"].contains(&&*extension);
    let title = map.outline.first().filter(|first| has_title && first.level == 1 && !first.title.is_empty());
    Ok(Contents { title: title.map(|first| first.title.clone()), whole, text: draft.text, map })
}

/// A secret cannot be taken out of such a file, so if there is one, only the redacted text is kept.
fn unless_secret(draft: Draft, file: Vec<u8>) -> (Draft, Vec<u8>) {
    let whole = if draft.text.contains(MARK) { draft.text.clone().into_bytes() } else { file };
    (draft, whole)
}

fn redacted_text(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String, String> {
    let text = decode(bytes, declared)?;
    check_length(text.len()).map(|()| redact(&text).into_owned())
}

fn check_length(text_bytes: usize) -> Result<(), String> {
    if text_bytes > MOST_TEXT_BYTES { Err(too_much_text()) } else { Ok(()) }
}

fn too_much_text() -> String {
    format!("it holds more than {} MB of text. Split it.", MOST_TEXT_BYTES >> 20)
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A byte order mark overrules what is `declared`. With neither, the encoding is guessed as a browser does.
fn decode<'b>(bytes: &'b [u8], declared: Option<&'static Encoding>) -> Result<Cow<'b, str>, String> {
    if Encoding::for_bom(bytes).is_none() && bytes.contains(&0) {
        return Err("it is not text: it holds NUL bytes, as binary files do. Export it as text or PDF.".to_owned());
    }
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        // With no hint, a lone £ is taken for Ł.
        detector.guess(Some(b"uk"), Utf8Detection::Allow)
    };
    match declared.unwrap_or_else(guess).decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        (_, encoding, _) => Err(format!("it is not valid {}. If it is text, save it as UTF-8.", encoding.name())),
    }
}

#[cfg(test)]
mod tests;
