//! `kept index`.

use std::ops::ControlFlow;

use anyhow::Result;
use serde_json::json;
use wellkept_core::admin::{Coverage, SpaceCoverage};
use wellkept_core::{Download, Embedded};

use crate::render::terminal::progress_bar;
use crate::render::{counted, inline};
use crate::session::Session;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept index\n  kept index --pause\n  kept index --rebuild")]
pub(crate) struct Index {
    /// Make the caches, and any missing note files, again from the ledgers. Vectors are kept, and nothing is downloaded
    #[arg(long)]
    rebuild: bool,
    /// Make every vector again
    #[arg(long)]
    redo: bool,
    /// Stop embedding, in any process, until --resume
    #[arg(long, conflicts_with_all = ["rebuild", "redo", "resume", "reranker"])]
    pause: bool,
    /// Go on embedding after --pause
    #[arg(long)]
    resume: bool,
    /// Also download the model that `kept recall --rerank` needs
    #[arg(long)]
    reranker: bool,
}

impl Index {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        if self.pause || self.resume {
            session.person()?.pause_embedding(self.pause)?;
        }
        if self.pause {
            return session.print(&json!({"paused": true}), || "Paused. Go on with: kept index --resume".to_owned());
        }
        if self.redo {
            session.person()?.discard_vectors()?;
        }
        session.caller().index(self.rebuild)?;
        let downloads = [(Download::Encoder, !self.rebuild), (Download::Reranker, self.reranker)];
        let wanted = downloads.into_iter().filter(|(_, is_wanted)| *is_wanted);
        let mut notices: Vec<String> = wanted.filter_map(|(model, _)| session.download(model)).collect();
        let Embedded { embedded, waiting, notices: stopped, .. } = embed(session)?;
        notices.extend(stopped);
        let report = json!({"rebuilt": self.rebuild, "embedded": embedded, "waiting": waiting, "notices": notices});
        session.print(&report, || match notices.is_empty() {
            true => format!("The index is up to date; {} newly embedded.", counted(embedded, "text")),
            false => "The word index is up to date.".to_owned(),
        })?;
        session.notices(&notices);
        Ok(())
    }
}

fn embed(session: &Session) -> Result<Embedded> {
    let bar =
        progress_bar("Embedding {bar:30} {pos} of {len}, {eta} left. It is safe to stop; `kept index` resumes.", 0);
    Ok(session.caller().embed(&mut |so_far| {
        bar.set_length((so_far.embedded + so_far.waiting) as u64);
        bar.set_position(so_far.embedded as u64);
        ControlFlow::Continue(())
    })?)
}

/// The part of `kept status` that is about the indexes.
pub(super) fn describe(coverage: &Coverage) -> String {
    let paused = if coverage.paused { " (paused; `kept index --resume` goes on)" } else { "" };
    let sum = |count: fn(&SpaceCoverage) -> usize| coverage.spaces.values().map(count).sum::<usize>();
    let (indexed, embedded, waiting) = (sum(|it| it.indexed), sum(|it| it.embedded), sum(|it| it.waiting));
    let index = format!("{} by words, {embedded} by meaning, {waiting} waiting", counted(indexed, "text"));
    format!("Index:   {index}\nMeaning: {}{paused}", inline(&coverage.model))
}
