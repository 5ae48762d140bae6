//! Finds and reads the Markdown files in which other tools' agents keep their own notes, and any `MEMORY.md`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::description::{Places, Tool};
use super::known::TOOLS;
use super::shared::folders::{children, folder_named};
use super::shared::json::Loose;
use crate::Kind;
use crate::domain::markdown;
use crate::domain::project::Project;
use crate::platform::RealPath;

/// Far more than any tool would load into a prompt.
const SIZE_LIMIT: u64 = 1 << 20;

/// One thing that a memory file claims.
pub(crate) struct Memory {
    pub title: Option<String>,
    pub kind: Kind,
    pub text: String,
}

pub(crate) struct MemoryFile {
    pub memories: Vec<Memory>,
    /// The working directory that it is about.
    pub folder: Option<PathBuf>,
    pub project: Option<Project>,
    pub changed: Option<Timestamp>,
}

/// Each folder of memories that is not empty, with its tool.
pub(crate) fn memory_folders(places: &Places) -> impl Iterator<Item = (&'static Tool, PathBuf)> {
    let of_tool = |tool: &'static Tool| {
        tool.memories.iter().flat_map(|memories| (memories.folders)(places)).map(move |folder| (tool, folder))
    };
    TOOLS.iter().flat_map(of_tool).filter(|(_, folder)| !children(folder).is_empty())
}

/// Whether this is a `MEMORY.md`, a folder that holds one and no transcript, or a file in such a folder.
pub(crate) fn is_memory(path: &Path) -> bool {
    let folder = if is_markdown(path) { path.parent().unwrap_or(path) } else { path };
    let is_all_notes = |files: Vec<PathBuf>| {
        let mut shown =
            files.iter().filter(|file| !file.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
        files.iter().any(|file| is_index(file)) && shown.all(|file| is_markdown(file))
    };
    let is_history = TOOLS.iter().filter_map(|tool| tool.file_in_project).any(|name| path.ends_with(name));
    is_index(path) || (is_all_notes(children(folder)) && !is_history)
}

fn is_index(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("MEMORY.md"))
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// A folder stands for its Markdown files, and an index for itself and the files beside it that it links to.
pub(crate) fn memory_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return children(path).into_iter().filter(|file| is_markdown(file)).collect();
    }
    let index = is_index(path).then(|| read(path).ok()).flatten().map(|(_, text)| text).unwrap_or_default();
    let linked = Parser::new(&index).filter_map(|event| linked_file(&event, path));
    std::iter::once(path.to_owned()).chain(linked).collect()
}

fn linked_file(event: &Event, from: &Path) -> Option<PathBuf> {
    let Event::Start(Tag::Link { dest_url, .. }) = event else { return None };
    let name = dest_url.trim_start_matches("./");
    (is_index(from) && !name.contains(['/', '\\']) && is_markdown(Path::new(name)))
        .then(|| from.with_file_name(name))
        .filter(|file| file.is_file())
}

impl MemoryFile {
    /// From an account export, where a paragraph all in bold is a heading.
    pub(crate) fn of_text(text: &str) -> Self {
        let heading = |line: &str| Some(format!("# {}", line.trim().strip_prefix("**")?.strip_suffix("**")?));
        let lines: Vec<String> = text.lines().map(|line| heading(line).unwrap_or_else(|| line.to_owned())).collect();
        Self { memories: listed(&lines.join("\n"), Path::new("")), folder: None, project: None, changed: None }
    }

    /// A file with a `type` or `description` in its front matter is one memory. Any other is a list of them.
    pub(crate) fn read(path: &Path, home: Option<&Path>) -> Result<Self, String> {
        let (fields, text) = read(path)?;
        let fields = serde_json::Value::Object(fields);
        let kind = fields["type"].filled().or(fields["metadata"]["type"].filled());
        let memories = if kind.is_some() || fields["description"].is_string() {
            let kind = if kind == Some("feedback") { Kind::Preference } else { Kind::Fact };
            let text = if text.is_empty() { fields["description"].prose() } else { text };
            vec![Memory { title: fields["name"].filled().map(Into::into), kind, text }]
        } else {
            listed(&text, path)
        };
        let changed = path.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.try_into().ok());
        let (folder, project) = path
            .real_path()
            .ok()
            .as_deref()
            .and_then(Path::parent)
            .map(|folder| subject(folder, home))
            .unwrap_or_default();
        Ok(Self { memories, folder, project, changed })
    }
}

fn read(path: &Path) -> Result<(markdown::Fields, String), String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|cause| cause.to_string())?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(format!(
            "it is larger than {} MB, the limit for a memory file, and must be split",
            SIZE_LIMIT >> 20
        ));
    }
    markdown::split(&bytes)
}

/// Each paragraph and each outermost list item, under its heading. Lines that only point to another memory are left out.
fn listed(text: &str, path: &Path) -> Vec<Memory> {
    let mut memories = Vec::<Memory>::new();
    let mut title = None;
    let mut depth = 0;
    let mut points_elsewhere = false;
    let mut continues = false;
    for (event, range) in Parser::new(text).into_offset_iter() {
        points_elsewhere |= linked_file(&event, path).is_some();
        match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(_) => depth += 1,
            Event::End(_) if depth > 1 => depth -= 1,
            Event::End(tag) => {
                let block = text[range].trim();
                match (tag, memories.last_mut().filter(|_| continues)) {
                    (TagEnd::Heading(_), _) => {
                        title = block.lines().next().map(|line| line.trim_matches(['#', ' ']).to_owned())
                    }
                    (TagEnd::CodeBlock, Some(explained)) => explained.text.extend(["\n\n", block]),
                    _ if points_elsewhere || tag == TagEnd::HtmlBlock => {}
                    _ => {
                        let unmarked = block.split_once(char::is_whitespace).filter(|_| tag == TagEnd::Item);
                        let text = unmarked.map_or(block, |(_, words)| words).to_owned();
                        memories.push(Memory { title: title.clone(), kind: Kind::Fact, text });
                    }
                }
                continues = !matches!(tag, TagEnd::Heading(_));
                depth = 0;
                points_elsewhere = false;
            }
            _ => {}
        }
    }
    memories.retain(|memory| memory.text.contains(char::is_alphanumeric));
    memories
}

/// The working directory and the project that the memories in `folder` are about.
fn subject(folder: &Path, home: Option<&Path>) -> (Option<PathBuf>, Option<Project>) {
    let Some(name) = TOOLS.iter().find_map(|tool| (tool.memories.as_ref()?.project_name)(folder)) else {
        return (Some(folder.to_owned()), Project::of_repository_under(folder, home));
    };
    let found = folder_named(name);
    let project = found
        .as_ref()
        .map_or_else(|| Project::named(name.trim_matches('-')), |found| Project::of_folder_under(found, None, home));
    (found, Some(project))
}
