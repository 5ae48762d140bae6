//! `kept.toml`: the format version, and settings that the person edits.

use serde::de::DeserializeOwned;
use toml_edit::DocumentMut;

use super::files::Files;
use crate::{Error, Result};

const FILE: &str = "kept.toml";
const FORMAT: i64 = 1;

/// Whether the vault exists. One of a newer format is refused before anything else in it is touched.
pub(crate) fn exists(files: &Files) -> Result<bool> {
    let Some(document) = read(files)? else { return Ok(files.stamp("private/ledger")?.is_some()) };
    match document.get("format").and_then(|format| format.as_integer()) {
        Some(FORMAT) => Ok(true),
        Some(newer) if newer > FORMAT => Err(Error::Refused(format!(
            "the vault {} has format {newer}, which is newer than the format {FORMAT} that this kept reads. \
             Upgrade kept; the vault was not changed.",
            files.root().display()
        ))),
        _ => Err(invalid(files, format_args!("it should have the line `format = {FORMAT}` at the top"))),
    }
}

pub(crate) fn create(files: &Files) -> Result<()> {
    if files.stamp(FILE)?.is_some() {
        return Ok(());
    }
    let text =
        format!("# A Wellkept vault. Settings may follow the format, which only kept changes.\nformat = {FORMAT}\n");
    files.publish(&[(FILE.to_owned(), text.into_bytes())])
}

/// The settings in the table `[name]`. Each part of the library describes its own.
pub(crate) fn section<T: DeserializeOwned + Default>(files: &Files, name: &str) -> Result<T> {
    let Some(item) = read(files)?.and_then(|mut document| document.remove(name)) else { return Ok(T::default()) };
    let table = item.into_table().map_err(|_| invalid(files, format_args!("`{name}` should be a table, [{name}]")))?;
    toml_edit::de::from_document(DocumentMut::from(table))
        .map_err(|cause| invalid(files, format_args!("in [{name}], {}", cause.message())))
}

fn read(files: &Files) -> Result<Option<DocumentMut>> {
    let parse = |bytes: Vec<u8>| encoding_rs::UTF_8.decode(&bytes).0.parse().map_err(|cause| invalid(files, cause));
    files.read(FILE)?.map(parse).transpose()
}

pub(crate) fn invalid(files: &Files, cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "{}: {}. Correct the file and try again.",
        files.path(FILE).display(),
        cause.to_string().trim_end()
    ))
}
