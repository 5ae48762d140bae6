//! `kept import`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use wellkept_core::{ImportFrom, Imported};

use crate::render::failure::Usage;
use crate::render::{counted, inline, problem};
use crate::session::{Reported, Session};

/// More than this many problems would bury the counts; `--json` has them all.
const PROBLEMS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kept import\n  kept import ~/Downloads/export.zip\n  kept import --memories\n  my-bot --log | kept import -"
)]
pub(crate) struct Import {
    /// Files, folders or zips, or - for standard input. With none, every tool's history is found
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Propose notes from memory files: the Markdown files named, or else Claude Code's auto-memory
    #[arg(long)]
    memories: bool,
}

impl Import {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let (places, mut stdin) = (session.places(), std::io::stdin().lock());
        let places = if self.paths.is_empty() { Some(places?) } else { None };
        let from = match (&places, &self.paths[..]) {
            (Some(places), _) if self.memories => ImportFrom::DiscoveredMemories(places),
            (_, paths) if self.memories => ImportFrom::Memories(paths),
            (Some(places), _) => ImportFrom::Discovered(places),
            (_, [path]) if path == Path::new("-") => ImportFrom::Stream(&mut stdin),
            (_, paths) if paths.contains(&"-".into()) => bail!(Usage("import - by itself, and the files apart".into())),
            (_, paths) => ImportFrom::Paths(paths),
        };
        let spinner = ProgressBar::new_spinner();
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        let imported = session.caller().import(from, session.space.as_deref(), &mut |so_far| {
            spinner.set_message(format!(
                "{} read, {} sealed",
                counted(so_far.files, "file"),
                counted(so_far.turns, "turn")
            ));
        });
        spinner.finish_and_clear();
        let imported = imported?;
        // What is said of a whole file, such as how many more of its lines were bad, comes before single lines.
        let mut problems: Vec<_> = imported.problems.iter().collect();
        problems.sort_by_key(|found| found.line.is_some());
        let mut problems: Vec<String> = problems.into_iter().take(PROBLEMS_SHOWN).map(problem).collect();
        let more = imported.problems.len() - problems.len();
        problems.extend((more > 0).then(|| format!("And {more} more; --json lists them all.")));
        session.notices(&problems);
        session.notices(&imported.notices);
        session.print(&imported, || asides(&imported) + &summary(&imported))?;
        if imported.failed { bail!(Reported) } else { Ok(()) }
    }
}

/// What the import did beside sealing turns, a line each.
fn asides(imported: &Imported) -> String {
    let lines = [
        (imported.corrected, format!("Corrected {}.\n", counted(imported.corrected, "sealed turn"))),
        (imported.documents, format!("Kept {}.\n", counted(imported.documents, "new document"))),
        (imported.revised, format!("Revised {}.\n", counted(imported.revised, "document"))),
        (imported.excluded, format!("Left out {} that kept.toml excludes.\n", counted(imported.excluded, "source"))),
        (imported.proposals, format!("Proposed {}. To decide: kept review\n", counted(imported.proposals, "note"))),
    ];
    lines.into_iter().filter(|(count, _)| *count > 0).map(|(_, line)| line).collect()
}

fn summary(imported: &Imported) -> String {
    let counts = |conversations, turns| {
        format!("{}, {}", counted(conversations, "new conversation"), counted(turns, "new turn"))
    };
    let tools =
        imported.tools.iter().map(|(tool, count)| format!("{tool:<12} {}\n", counts(count.conversations, count.turns)));
    match (imported.turns, &imported.suggestion) {
        (0, _)
            if imported.proposals + imported.corrected + imported.documents > 0
                || (imported.files == 0 && imported.excluded > 0) =>
        {
            String::new()
        }
        (0, _) if imported.failed => "Nothing was imported.".to_owned(),
        (0, _) if imported.files == 0 => {
            "No tool's history was found. Name a file or folder: kept import PATH".to_owned()
        }
        (0, _) => format!("Nothing new in {}.", counted(imported.files, "file")),
        (_, words) => {
            format!("{}\nTry: kept search {}", tools.collect::<String>(), inline(words.as_deref().unwrap_or("WORDS")))
        }
    }
}
