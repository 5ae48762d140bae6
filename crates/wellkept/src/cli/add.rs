//! `kept add`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use wellkept_core::Added;

use crate::render::{counted, inline, problem};
use crate::session::{Reported, Session};

/// More than this many documents would bury the counts; `kept list documents` has them all.
const LISTED: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept add contract.pdf\n  kept add docs/ --space handbook")]
pub(crate) struct Add {
    /// Text, code, HTML, PDF, Word, Excel, PowerPoint, OpenDocument, CSV, e-mail or notebook files, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

impl Add {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let spinner = ProgressBar::new_spinner();
        let added = session.caller().add(&self.paths, session.space.as_deref(), &mut |path| {
            spinner.set_message(inline(&path.to_string_lossy()));
        });
        spinner.finish_and_clear();
        let added = added?;
        session
            .notices(&added.problems.iter().map(|skipped| format!("Skipped {}", problem(skipped))).collect::<Vec<_>>());
        session.print(&added, || summary(&added))?;
        if added.failed { bail!(Reported) } else { Ok(()) }
    }
}

fn summary(Added { items, new, revised, .. }: &Added) -> String {
    let Some(first) = items.first() else { return "Nothing was kept.".to_owned() };
    let lines = items
        .iter()
        .take(LISTED)
        .map(|item| format!("{}  {}\n", item.citation, inline(item.path.as_deref().unwrap_or_default())));
    let more = if items.len() > LISTED { "… `kept list documents` has the rest\n" } else { "" };
    format!(
        "{}{more}Kept {}: {new} new, {revised} revised, {} unchanged.\nNext: kept show {}",
        lines.collect::<String>(),
        counted(items.len(), "document"),
        items.len().saturating_sub(new + revised),
        first.id
    )
}
