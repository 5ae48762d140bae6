//! Times a trace that reaches every note of a large vault against a search of that vault, each a fresh process.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use wellkept_core::{Clock, Draft, Filter, Relation, Vault};

use crate::history::{self, race, succeed};

const LAYERS: usize = 20;

#[derive(clap::Args)]
pub(crate) struct TraceSpeed {
    /// A release build
    #[arg(long, default_value = "target/release/kept")]
    kept: PathBuf,
    #[arg(long, default_value_t = 10_000)]
    notes: usize,
}

impl TraceSpeed {
    pub(crate) fn run(self) -> Result<()> {
        let (scratch, kept) = (tempfile::tempdir()?, std::path::absolute(&self.kept)?);
        let person = Vault::open(scratch.path(), Clock::new(None, TimeZone::UTC))?.person(None);
        let root = person.remember(&Draft::new("Everything rests on this."))?.id;
        // Each note depends on two of the layer before it.
        let (mut layer, width) = (vec![root], self.notes / LAYERS);
        for depth in 0..LAYERS {
            let draft = |number: usize| {
                let mut draft = Draft::new(history::question(depth * width + number));
                let grounds = [number, number * 7 + 1].map(|index| layer[index % layer.len()].to_string());
                draft.relations = grounds.map(|ground| (Relation::DependsOn, ground)).into();
                draft
            };
            layer = person.remember_all(&(0..width).map(draft).collect::<Vec<_>>())?;
        }
        let root = root.to_string();
        let reached = person.trace(&root, &Filter::default())?.affects.len();
        ensure!(reached == width * LAYERS, "the trace reached only {reached} notes");
        let run = |arguments: &[&str]| {
            succeed(Command::new(&kept).env_clear().env("KEPT_VAULT", scratch.path()).args(arguments))
        };
        for form in [&[][..], &["--json"]] {
            let trace = |_| run(&[form, &["trace", &root]].concat());
            let search = |round| run(&[form, &["search", &history::question(round)]].concat());
            let [trace, search] = race(11, [&trace, &search])?;
            println!(
                "trace {form:?} of {reached} notes: {:.0} ms, {:.2} times a search",
                1000.0 * trace,
                trace / search
            );
        }
        Ok(())
    }
}
