//! The caches. The catalog follows the ledgers, and every index follows the catalog's list of arrivals.
//!
//! They share one folder that is only ever added to or thrown away whole. Forgetting throws it away, which is what
//! leaves nothing behind in free pages, logs or index segments.

mod apply;
pub(crate) mod catalog;
pub(crate) mod follow;
pub(crate) mod indexer;
mod readings;
pub(crate) mod rows;
mod table;
pub(crate) mod texts;
pub(crate) mod vectors;
pub(crate) mod words;

use crate::Result;
use crate::id::random;
use crate::store::files::Files;

/// Starts the name of the folder. Change it whenever what is cached changes shape, and the caches rebuild themselves.
const VERSION: &str = "index-4-";

/// The folder of the caches. A rebuild takes a new name, so that it cannot disturb a process that has the old one open.
pub(crate) fn current(files: &Files) -> Result<Option<String>> {
    Ok(folders(files)?.into_iter().find(|folder| folder.contains(VERSION)))
}

pub(crate) fn discard(files: &Files) -> Result<()> {
    let folders = folders(files)?;
    // The catalog goes first: a folder without one is rebuilt, so a removal that is cut short does no harm.
    for folder in &folders {
        files.remove(&format!("{folder}/{}", catalog::FILE))?;
        files.remove(folder)?;
    }
    files.sync_folders_of(folders.iter().map(String::as_str))
}

fn fresh() -> String {
    format!(".cache/{VERSION}{}", hex::encode(random::<4>()))
}

fn folders(files: &Files) -> Result<Vec<String>> {
    let names = files.list(".cache")?.into_iter().filter(|entry| entry.name.starts_with("index-"));
    Ok(names.map(|entry| format!(".cache/{}", entry.name)).collect())
}
