//! Takes a path or a stream to the reader of the tool that wrote it, for the importer and for `kept status`.
//!
//! `paths` goes through folders and zips, and `stream` reads one file. Neither names a tool: both ask the list.

mod archive;
mod bookmark;
mod downloads;
mod paths;
mod stream;
mod survey;

pub(crate) use self::bookmark::stripped_bookmark;
pub(crate) use self::downloads::downloaded_exports;
pub(crate) use self::paths::{read_history, read_path, read_stream};
pub(crate) use self::survey::survey;
