//! Goes through what is to be imported: a file, a folder, a zip or a stream.
//!
//! What the person named must be understood, or is a problem. A stray file in a folder is passed over.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

use super::archive::{self, Zip};
use super::bookmark::FilePosition;
use super::stream::{Reader, Stream};
use crate::tools::description::{Source, Tool};
use crate::tools::known::TOOLS;
use crate::tools::shared::{Extra, Reading, Sink, Stamp, Stop, TurnBuilder};
use crate::{Problem, Result};

/// Folders that hold no history. A tool's description may name more.
const PASSED_OVER: &[&str] = &[".git", "node_modules", "__MACOSX"];
const MOST_EXTRA_BYTES: u64 = 256 << 20;
const ZSTD: &[u8; 4] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Reads a file, folder or zip. False, with a problem delivered, when it could not be read; an error when the sink fails.
pub(crate) fn read_path(path: &Path, zone: &TimeZone, sink: &mut dyn Sink) -> Result<bool> {
    // Projects and exclusions are told by the folders above a file.
    let path = &std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut walk = Walk { zone, sink };
    let outcome = fs::metadata(path).map_err(Stop::from).and_then(|metadata| walk.entry(path, &metadata));
    walk.conclude(path, outcome)
}

/// Reads where a tool keeps its history, which may well hold nothing yet.
pub(crate) fn read_history(path: &Path, zone: &TimeZone, sink: &mut dyn Sink) -> Result<()> {
    let mut walk = Walk { zone, sink };
    let outcome = fs::metadata(path).map_err(Stop::from).and_then(|metadata| walk.entry(path, &metadata));
    match walk.among_others(path, outcome) {
        Err(Stop::Sink(error)) => Err(error),
        _ => Ok(()),
    }
}

/// Reads standard input or the like, as [`read_path`] reads a file.
pub(crate) fn read_stream(input: impl Read, zone: &TimeZone, sink: &mut dyn Sink) -> Result<bool> {
    let path = Path::new("-");
    sink.begin(path)?;
    let mut walk = Walk { zone, sink };
    let outcome = walk.stream(path, None, |stream| stream.start(input));
    walk.conclude(path, outcome)
}

/// What came of a file, or the best that came of any file in a folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Nothing,
    /// Its problem has been reported.
    Failure,
    /// A known format, but not one turn.
    NoTurns,
    Conversations,
    /// Wholly or in part: by the settings, as forgotten, or for want of time.
    Excluded,
}

type Outcome = Result<Content, Stop>;

struct Walk<'a> {
    zone: &'a TimeZone,
    sink: &'a mut dyn Sink,
}

impl Walk<'_> {
    /// Accounts for a path that the person named. Returns whether it could be read.
    fn conclude(&mut self, path: &Path, outcome: Outcome) -> Result<bool> {
        let known = known_formats();
        let (read, message) = match outcome {
            Ok(Content::Conversations | Content::Excluded) => return Ok(true),
            Ok(Content::Failure) => return Ok(false),
            Ok(Content::NoTurns) => (true, "holds no messages, so nothing was imported from it.".to_owned()),
            Ok(Content::Nothing) => (false, format!("holds no conversation in a known format. {known}")),
            Err(Stop::Unknown(None)) => (false, format!("unknown format. {known}")),
            Err(Stop::Unknown(Some(why))) => (false, format!("unknown format: {why}. {known}")),
            Err(Stop::Malformed(problem)) => {
                self.sink.problem(Problem { message: format!("{} {known}", problem.message), ..problem });
                return Ok(false);
            }
            Err(Stop::Unreadable(message)) => (false, message),
            Err(Stop::Sink(error)) => return Err(error),
        };
        self.sink.problem(Problem::new(path, None, message));
        Ok(read)
    }

    /// Accounts for one of several files, so that its failure does not stop the others.
    fn among_others(&mut self, path: &Path, outcome: Outcome) -> Outcome {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let looks_like_history =
            name.ends_with(".jsonl") || name.starts_with("conversations") || name.starts_with("session-");
        // Its tool may have changed its format, and nothing else would show that.
        let doubt = match outcome {
            Ok(Content::NoTurns) if looks_like_history => Some("holds no messages that could be read"),
            Err(Stop::Unknown(None)) if name.ends_with(".jsonl") => Some("is in no known format"),
            _ => None,
        };
        if let Some(doubt) = doubt.filter(|_| !self.sink.is_hurried() && !path.is_dir()) {
            let message =
                format!("{doubt}, so it was passed over. If it is a conversation, upgrade kept and import it again.");
            self.sink.problem(Problem::new(path, None, message));
        }
        self.sink.problem(match outcome {
            Err(Stop::Unreadable(message)) => Problem::new(path, None, message),
            Err(Stop::Malformed(problem)) if looks_like_history => problem,
            Err(Stop::Unknown(_) | Stop::Malformed(_)) => {
                self.sink.extra(Extra::LeftOut(name.into_owned()));
                return Ok(Content::Nothing);
            }
            other => return other,
        });
        Ok(Content::Failure)
    }

    fn entry(&mut self, path: &Path, metadata: &Metadata) -> Outcome {
        if self.sink.excludes_path(path) {
            return Ok(Content::Excluded);
        }
        if metadata.is_dir() {
            return self.folder(path);
        }
        let bookmark = self.sink.begin(path)?;
        if metadata.is_file() {
            self.file(path, Stamp::of(metadata), bookmark.as_deref().and_then(FilePosition::decode))
        } else {
            self.stream(path, None, |stream| stream.start(File::open(path)?))
        }
    }

    fn folder(&mut self, folder: &Path) -> Outcome {
        let mut best = Content::Nothing;
        for (path, metadata) in entries(folder)? {
            let outcome = self.entry(&path, &metadata);
            best = best.max(self.among_others(&path, outcome)?);
        }
        Ok(best)
    }

    fn file(&mut self, path: &Path, stamp: Stamp, position: Option<FilePosition>) -> Outcome {
        if position.as_ref().is_some_and(|position| position.covers(path, stamp)) {
            return Ok(Content::Conversations);
        }
        let mut file = File::open(path)?;
        if may_hold_extras(path) && !self.sink.is_hurried() && self.extras(&file) {
            return Ok(Content::Conversations);
        }
        let latest_row = position.as_ref().map_or(0, |position| position.latest_row);
        if let Some((resume, bytes_read)) = position.and_then(|position| position.resume(&mut file, stamp))
            && let Some(reader) = Reader::restore(&resume)
        {
            self.stream(path, Some(stamp), |stream| stream.resume(file, reader, resume, bytes_read))?;
            return Ok(Content::Conversations);
        }
        match &signature(&mut file)? {
            [b'P', b'K', ..] | ZSTD | b"SQLi" if self.sink.is_hurried() => Ok(Content::Excluded),
            [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6] => self.zip(path, file, stamp),
            ZSTD => self.stream(path, Some(stamp), |stream| stream.start(archive::zstd(file)?)),
            b"SQLi" => self.stream(path, Some(stamp), |stream| stream.database(latest_row)),
            _ => self.stream(path, Some(stamp), |stream| stream.start(file)),
        }
    }

    fn zip(&mut self, path: &Path, file: File, stamp: Stamp) -> Outcome {
        let mut zip = Zip::open(file)?;
        let mut all = Vec::new();
        let candidates = zip.candidates()?;
        for name in zip.names().into_iter().filter(|name| candidates.binary_search_by(|it| it.0.cmp(name)).is_err()) {
            self.sink.extra(Extra::LeftOut(name));
        }
        for (name, index) in candidates {
            let inner = PathBuf::from(format!("{}/{name}", path.display()));
            self.sink.begin(&inner)?;
            if may_hold_extras(&inner) && zip.entry(index).is_ok_and(|entry| self.extras(entry)) {
                all.push(Content::Conversations);
                continue;
            }
            let outcome = self.stream(&inner, None, |stream| stream.start(zip.entry(index)?));
            all.push(self.among_others(&inner, outcome)?);
        }
        if let Some(inner) = zip.inner_zip().filter(|_| all.iter().all(|found| *found == Content::Nothing)) {
            return Err(Stop::Unreadable(format!("it holds another zip, {inner}. Unpack it, and import that one.")));
        }
        if all.contains(&Content::Conversations)
            && !all.contains(&Content::Failure)
            && !all.contains(&Content::Excluded)
        {
            self.sink.begin(path)?;
            self.sink.bookmark(FilePosition::new(stamp).encode())?;
        }
        Ok(all.into_iter().max().unwrap_or(Content::Nothing))
    }

    /// Delivers an export's projects or memories, and returns whether that is what the file holds.
    fn extras(&mut self, file: impl Read) -> bool {
        let decoded = encoding_rs_io::DecodeReaderBytes::new(file.take(MOST_EXTRA_BYTES));
        let record = serde_json::from_reader(io::BufReader::new(decoded)).unwrap_or_default();
        let extras = TOOLS.iter().find_map(|tool| tool.extras?(&record));
        extras.map(|extras| extras.into_iter().for_each(|extra| self.sink.extra(extra))).is_some()
    }

    fn stream(
        &mut self,
        path: &Path,
        stamp: Option<Stamp>,
        read: impl FnOnce(&mut Stream) -> Result<(), Stop>,
    ) -> Outcome {
        let builder = TurnBuilder::new(path, self.zone, stamp.and_then(Stamp::time));
        let mut stream = Stream::new(Reading { builder, sink: self.sink, faults: 0 }, stamp);
        let outcome = read(&mut stream);
        let found = match (stream.reading.builder.excluded, stream.reading.close()) {
            (true, _) => Content::Excluded,
            (_, true) => Content::Conversations,
            _ => Content::NoTurns,
        };
        outcome.map(|()| found)
    }
}

/// `projects.json`, `memories.json`, or JSON in a folder of such a name.
fn may_hold_extras(path: &Path) -> bool {
    let is_named =
        |name: &std::ffi::OsStr| ["projects", "memories"].iter().any(|it| name.to_string_lossy().starts_with(it));
    path.extension().is_some_and(|extension| extension == "json") && path.iter().rev().take(2).any(is_named)
}

/// What the person is told when a file is in none of them.
fn known_formats() -> String {
    format!(
        "The known formats are {}, the {} exports, and {}. To keep a document, use `kept add`.",
        Tool::titles(TOOLS, Source::Transcripts).join(", "),
        Tool::titles(TOOLS, Source::AccountExport).join(" and "),
        Tool::titles(TOOLS, Source::AnyProgram).join(", "),
    )
}

/// The files that reading `path` would go through.
pub(super) fn files_under(path: &Path) -> Vec<PathBuf> {
    match entries(path) {
        Ok(entries) => {
            let files =
                |(path, metadata): (PathBuf, Metadata)| if metadata.is_dir() { files_under(&path) } else { vec![path] };
            entries.into_iter().flat_map(files).collect()
        }
        Err(_) => vec![path.to_owned()],
    }
}

/// The first bytes of a file, which is left at its start.
fn signature(file: &mut File) -> io::Result<[u8; 4]> {
    let mut bytes = [0; 4];
    file.rewind()?;
    io::copy(&mut file.take(4), &mut bytes.as_mut_slice())?;
    file.rewind().map(|()| bytes)
}

/// A folder's files and then its folders, so that a session comes before its subagents. Links to folders are not followed.
fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        // A broken link, or a file that its tool has just cleaned up.
        let Ok(metadata) = fs::metadata(&path) else { continue };
        let passed_over = || {
            PASSED_OVER.iter().any(|name| path.ends_with(name)) || TOOLS.iter().any(|tool| (tool.skips_folder)(&path))
        };
        if metadata.is_file() || (entry.file_type()?.is_dir() && !passed_over()) {
            entries.push((path, metadata));
        }
    }
    // A random name says nothing about which session was forked from which, but the time of creation does.
    let born = |path: &Path, metadata: &Metadata| metadata.created().ok().filter(|_| has_random_name(path));
    entries.sort_by_cached_key(|(path, metadata)| (metadata.is_dir(), born(path, metadata), path.clone()));
    Ok(entries)
}

fn has_random_name(path: &Path) -> bool {
    let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
    name.len() == 36 && name.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}
