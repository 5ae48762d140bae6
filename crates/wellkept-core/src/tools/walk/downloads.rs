//! Finds the account exports that lie in the Downloads folder, by their names alone.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::tools::description::Places;
use crate::tools::shared::folders::children;

/// Each zip, or folder that a browser unpacked one into, with the file whose bookmark says that it was imported.
pub(crate) fn downloaded_exports(places: &Places) -> Vec<(PathBuf, PathBuf)> {
    let is_conversations = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("conversations") && name.ends_with(".json")
    };
    let is_export = |file: &Path| {
        let zip = File::open(file).ok().and_then(|file| zip::ZipArchive::new(file).ok());
        zip.is_some_and(|zip| zip.file_names().flatten().any(|name| is_conversations(Path::new(&*name))))
    };
    let export = |path: PathBuf| match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip")) {
        true => (path.is_file() && is_export(&path)).then(|| (path.clone(), path)),
        false if is_conversations(&path) => Some((path.clone(), path)),
        false => children(&path).into_iter().find(|file| is_conversations(file)).map(|file| (path, file)),
    };
    children(&places.folder("XDG_DOWNLOAD_DIR", "Downloads")).into_iter().filter_map(export).collect()
}
