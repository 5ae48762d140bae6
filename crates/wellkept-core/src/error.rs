//! What can go wrong. Every message states the cause and names the next step.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that stops an operation. Nothing that was acknowledged before it is lost.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is wrong as it stands.
    #[error("{0}")]
    Invalid(String),
    /// It does not exist or the caller may not read it; the two are never told apart.
    #[error("{0}")]
    NotFound(String),
    /// The input is well formed, but a rule or the present state forbids it.
    #[error("{0}")]
    Refused(String),
    /// Something in the vault no longer matches its seal or its chain.
    #[error("{0} Run `kept verify` to see what to do.")]
    Damaged(String),
    #[error("another process has been writing to the vault for too long. Try again when it has finished.")]
    Busy,
    #[error("{}: {cause}. {}", path.display(), next_step(cause))]
    Io { path: PathBuf, cause: io::Error },
    #[error("the cache cannot be used: {0}. Run `kept index --rebuild`.")]
    Cache(String),
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

fn next_step(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::NotFound => "Check the path.",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "Check its owner and permissions.",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Nothing was lost: free some space and try again.",
        _ => "Check the file and try again.",
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Cache(cause.to_string())
    }
}

#[doc(hidden)]
impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        Self::Cache(cause.to_string())
    }
}

/// Something wrong with one file or line, which does not stop the rest of the job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    pub path: String,
    pub line: Option<u64>,
    pub message: String,
}

impl Problem {
    pub(crate) fn new(path: &Path, line: Option<u64>, message: impl Into<String>) -> Self {
        Self { path: path.display().to_string(), line, message: message.into() }
    }
}
