//! How a pass of sleep grows with the number of notes.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use wellkept_core::{Clock, Draft, Kind, Outcome, Vault};

use crate::history::{note, race};

const SIZES: [usize; 2] = [1_000, 10_000];
const SPAN: SignedDuration = SignedDuration::from_hours(2 * 365 * 24);

#[derive(clap::Args)]
pub(crate) struct SleepSpeed {
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

impl SleepSpeed {
    pub(crate) fn run(self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let folders = SIZES.map(|size| scratch.path().join(size.to_string()));
        folders.iter().zip(SIZES).try_for_each(|(folder, size)| fill(folder, size))?;
        println!("| Pass | {} notes | {} notes | Ratio |\n|---|--:|--:|--:|", SIZES[0], SIZES[1]);
        for (name, afresh) in [("Writing every page", true), ("With nothing to change", false)] {
            let [few, many] = race(
                self.rounds,
                [&|round| pass(&folders[0], afresh, round), &|round| pass(&folders[1], afresh, round)],
            )?;
            println!("| {name} | {few:.2} s | {many:.2} s | {:.1} |", many / few);
        }
        Ok(())
    }
}

/// Opened anew each time, so that a pass pays for folding the notes as a new process would.
fn open(folder: &Path) -> Result<Vault> {
    Ok(Vault::open(folder, Clock::new(None, TimeZone::UTC))?)
}

fn fill(folder: &Path, size: usize) -> Result<()> {
    let draft = |number: usize| {
        let mut draft = Draft::new(note(number));
        draft.kind = Some([Kind::Fact, Kind::Decision, Kind::Preference, Kind::Thread][number % 4]);
        draft.valid_from = Some(Timestamp::now() - SPAN / size as i32 * number as i32);
        draft
    };
    open(folder)?.person(None).remember_all(&(0..size).map(draft).collect::<Vec<_>>())?;
    Ok(())
}

fn pass(folder: &Path, afresh: bool, round: usize) -> Result<()> {
    let pages = folder.join("spaces/personal/pages");
    if afresh && pages.exists() {
        fs::rename(pages, folder.with_extension(round.to_string()))?;
    }
    let pass = open(folder)?.person(None).sleep(None, true, &|_| None)?.passes.remove(0);
    // A full queue would spare the pass its search for duplicates.
    ensure!(pass.outcome == Outcome::Done && (pass.pages > 0) == afresh, "not the pass that was meant: {pass:?}");
    Ok(())
}
