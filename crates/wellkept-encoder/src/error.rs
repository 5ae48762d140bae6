use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot use the model file {}: {reason}", path.display())]
    Unusable { path: PathBuf, reason: String },
    #[error("cannot download {url}: {reason}")]
    Download { url: String, reason: String },
}

impl Error {
    pub(crate) fn unusable(path: &Path, reason: impl Display) -> Self {
        Self::Unusable { path: path.to_owned(), reason: reason.to_string() }
    }
}
