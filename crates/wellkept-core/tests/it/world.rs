//! A scratch vault, and short ways to fill and question it.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use tempfile::TempDir;
use wellkept_core::*;

pub(crate) struct World {
    folder: TempDir,
    pub now: Timestamp,
}

/// Noon on a day of March 2026.
pub(crate) fn march(day: u8) -> Timestamp {
    format!("2026-03-{day:02}T12:00:00Z").parse().unwrap()
}

/// Builds a value of a type that cannot be written as a literal outside the library.
pub(crate) fn with<T: Default>(set: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    set(&mut value);
    value
}

pub(crate) fn texts(items: &[Item]) -> Vec<&str> {
    items.iter().map(|item| item.text.as_str()).collect()
}

pub(crate) fn citing(evidence: &Item, quote: &str) -> impl FnOnce(&mut Draft) + use<> {
    let cite = (evidence.citation.to_string(), Some(quote.to_owned()));
    |draft| draft.cites.push(cite)
}

pub(crate) fn relating(relation: Relation, to: &str) -> impl FnOnce(&mut Draft) + use<> {
    let link = (relation, to.to_owned());
    |draft| draft.relations.push(link)
}

/// Every file below `folder`.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

impl World {
    pub(crate) fn new() -> Self {
        // Where memory has a file system, the tests need not wait for the disk.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        Self { folder, now: march(10) }
    }

    /// A path beside the vault, which is `vault`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn vault(&self) -> Vault {
        Vault::open(&self.path("vault"), Clock::new(Some(self.now), TimeZone::UTC)).unwrap()
    }

    pub(crate) fn person(&self) -> Person {
        self.vault().person(None)
    }

    pub(crate) fn agent(&self) -> Caller {
        self.vault().agent("helper", None)
    }

    /// Imports turns in the neutral format as `caller`.
    pub(crate) fn send(&self, caller: &Caller, space: Option<&str>, turns: &[Value]) -> Imported {
        let lines: String = turns.iter().map(|turn| format!("{turn}\n")).collect();
        caller.import(ImportFrom::Stream(&mut lines.as_bytes()), space, &mut |_| {}).unwrap()
    }

    /// Imports a conversation in which the person speaks first, and returns its turns.
    pub(crate) fn talk(&self, conversation: &str, said: &[&str]) -> Vec<Item> {
        let turn = |(number, text): (usize, &&str)| json!({"conversation": conversation, "role": (["user", "assistant"][number % 2]), "text": text, "at": self.now});
        self.send(&self.person(), None, &said.iter().enumerate().map(turn).collect::<Vec<_>>());
        let all = self.list(Listing::Conversations);
        let found = all.iter().find(|item| item.source.as_ref().unwrap().conversation == conversation).unwrap();
        self.person().show(&found.id.to_string(), &Filter::default()).unwrap().items
    }

    /// Writes a file beside the vault and keeps it as a document.
    pub(crate) fn add(&self, name: &str, text: &str) -> Item {
        self.add_to("personal", name, text)
    }

    pub(crate) fn add_to(&self, space: &str, name: &str, text: &str) -> Item {
        fs::write(self.path(name), text).unwrap();
        self.person().add(&[self.path(name)], Some(space), &mut |_| {}).unwrap().items.remove(0)
    }

    /// The id of the person's new note.
    pub(crate) fn note(&self, text: &str, set: impl FnOnce(&mut Draft)) -> String {
        let mut draft = Draft::new(text);
        set(&mut draft);
        self.person().remember(&draft).unwrap().id.to_string()
    }

    pub(crate) fn show(&self, reference: impl ToString) -> Item {
        self.person().show(&reference.to_string(), &Filter::default()).unwrap().item
    }

    pub(crate) fn search(&self, words: &str) -> Vec<Item> {
        self.person().search(&Query::new(words, Filter::default())).unwrap().items
    }

    pub(crate) fn list(&self, listing: Listing) -> Vec<Item> {
        self.person().list(listing, &Filter::default()).unwrap().items
    }

    /// Another world with a file-by-file copy of this one's vault.
    pub(crate) fn copy(&self) -> Self {
        let copy = Self::new();
        for from in files(&self.path("vault")) {
            let to = copy.folder.path().join(from.strip_prefix(self.folder.path()).unwrap());
            fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(from, to)).unwrap();
        }
        copy
    }

    pub(crate) fn delete_cache(&self) {
        fs::remove_dir_all(self.path("vault/.cache")).unwrap();
    }

    /// The vault's files that hold `words`, in any letter case.
    pub(crate) fn holding(&self, words: &str) -> Vec<PathBuf> {
        let holds = |text: &str| text.to_lowercase().contains(&words.to_lowercase());
        let mut found = files(&self.path("vault"));
        found
            .retain(|path| holds(&path.to_string_lossy()) || holds(&String::from_utf8_lossy(&fs::read(path).unwrap())));
        found
    }

    /// Changes `from` to `to` in the sealed body that holds it, and returns that file.
    pub(crate) fn tamper(&self, from: &str, to: &str) -> PathBuf {
        let body =
            self.holding(from).into_iter().find(|path| path.components().any(|part| part.as_os_str() == "bodies"));
        let body = body.unwrap();
        fs::write(&body, fs::read_to_string(&body).unwrap().replace(from, to)).unwrap();
        body
    }
}
