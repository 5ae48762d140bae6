//! Compressed files, which are read as streams and never unpacked to disk.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use crate::tools::shared::Stop;
use crate::tools::shared::records::past_limit;

/// The most that the conversations in one compressed file may expand to.
const EXPANSION_LIMIT: u64 = 8 << 30;

fn too_large() -> io::Error {
    past_limit(&format!("it expands to more than {} GB", EXPANSION_LIMIT >> 30), "Unpack it yourself")
}

impl From<ZipError> for Stop {
    fn from(cause: ZipError) -> Self {
        Self::Unreadable(format!(
            "the zip cannot be read ({cause}). Download it again, or unpack it and import the folder."
        ))
    }
}

pub(super) struct Zip {
    archive: ZipArchive<BufReader<File>>,
}

impl Zip {
    pub(super) fn open(file: File) -> Result<Self, Stop> {
        Ok(Self { archive: ZipArchive::new(BufReader::new(file))? })
    }

    /// The names and numbers of the entries that may hold conversations, in order. Media are passed over.
    pub(super) fn candidates(&self) -> Result<Vec<(String, usize)>, Stop> {
        let mut entries = Vec::new();
        let mut size = 0u64;
        for (index, name) in self.archive.file_names().enumerate() {
            let name = name?;
            let extension = Path::new(&*name).extension().unwrap_or_default().to_ascii_lowercase();
            if ["json", "jsonl", "ndjson", "md", "txt"].iter().any(|known| extension == *known) {
                size = size.saturating_add(self.archive.by_index_data(index)?.size());
                entries.push((name.into_owned(), index));
            }
        }
        entries.sort();
        if size > EXPANSION_LIMIT { Err(too_large().into()) } else { Ok(entries) }
    }

    /// The names of all its files.
    pub(super) fn names(&self) -> Vec<String> {
        self.archive.file_names().flatten().filter(|name| !name.ends_with('/')).map(Into::into).collect()
    }

    pub(super) fn inner_zip(&self) -> Option<String> {
        self.archive.file_names().flatten().find(|name| name.to_lowercase().ends_with(".zip")).map(Into::into)
    }

    pub(super) fn entry(&mut self, index: usize) -> Result<impl Read, Stop> {
        let left = self.archive.by_index_data(index)?.size();
        Ok(Limited {
            input: self.archive.by_index(index)?,
            left,
            excess: || io::Error::other("it is larger than the zip declares"),
        })
    }
}

pub(super) fn zstd(file: File) -> io::Result<impl Read> {
    Ok(Limited { input: zstd::Decoder::new(file)?, left: EXPANSION_LIMIT, excess: too_large })
}

/// Fails past its limit, where `Read::take` would end as if the file did.
struct Limited<R> {
    input: R,
    left: u64,
    excess: fn() -> io::Error,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.left = self.left.checked_sub(length as u64).ok_or_else(self.excess)?;
        Ok(length)
    }
}
