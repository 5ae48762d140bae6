//! The caches. The catalog follows the ledgers, and every index follows the catalog's list of arrivals.
//!
//! They share one folder that is only ever added to or thrown away whole. Forgetting throws it away, which is what
//! leaves nothing behind in free pages, logs or index segments.
//!
//! Each version of the cache has a folder of its own, so that two releases of `kept` can run side by side. Where the
//! folder cannot be written, a process catches up in its own memory instead.

mod apply;
pub(crate) mod bookmarks;
pub(crate) mod catalog;
mod corrections;
pub(crate) mod follow;
pub(crate) mod indexer;
pub(crate) mod manifest;
pub(crate) mod notes;
pub(crate) mod readings;
pub(crate) mod rows;
mod table;
pub(crate) mod texts;
pub(crate) mod vectors;
pub(crate) mod words;
pub(crate) mod work;

use std::time::Duration;

use crate::Result;
use crate::id::random;
use crate::store::files::Files;

/// Starts the name of the folder. Change it whenever what is cached changes shape, and the caches rebuild themselves.
const VERSION: &str = "index-11-";

/// Another version's cache goes once ours has moved on this much without it.
const IDLE: Duration = Duration::from_secs(7 * 24 * 3600);

/// The folder of the caches. A rebuild takes a new name, so that it cannot disturb a process that has the old one open.
pub(crate) fn current(files: &Files) -> Result<Option<String>> {
    let Some(folder) = folders(files)?.into_iter().find(|folder| is_ours(folder)) else { return Ok(None) };
    Ok(last_written(files, &folder)?.map(|_| folder))
}

/// Throws away the caches of every version.
pub(crate) fn discard(files: &Files) -> Result<()> {
    discard_where(files, |_| true)
}

pub(crate) fn discard_other_versions(files: &Files) -> Result<()> {
    discard_where(files, |folder| !is_ours(folder))
}

fn discard_idle_versions(files: &Files, ours: &str) -> Result<()> {
    let written = |folder: &str| last_written(files, folder).ok().flatten().unwrap_or_default();
    discard_where(files, |folder| !is_ours(folder) && written(folder) + IDLE < written(ours))
}

fn discard_where(files: &Files, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let mut folders = folders(files)?;
    folders.retain(|folder| is_unwanted(folder));
    // The catalog goes first: a folder without one is rebuilt, so a removal that is cut short does no harm.
    for folder in &folders {
        files.remove(&format!("{folder}/{}", catalog::FILE))?;
        files.remove(folder)?;
    }
    files.sync_folders_of(folders.iter().map(String::as_str))
}

fn is_ours(folder: &str) -> bool {
    folder.contains(VERSION)
}

/// When the folder's catalog was last written, if it has one.
fn last_written(files: &Files, folder: &str) -> Result<Option<Duration>> {
    Ok(files.stamp(&format!("{folder}/{}", catalog::FILE))?.map(|stamp| Duration::from_nanos(stamp.modified)))
}

fn fresh() -> String {
    format!(".cache/{VERSION}{}", hex::encode(random::<4>()))
}

fn folders(files: &Files) -> Result<Vec<String>> {
    let names = files.list(".cache")?.into_iter().filter(|entry| entry.name.starts_with("index-"));
    Ok(names.map(|entry| format!(".cache/{}", entry.name)).collect())
}
