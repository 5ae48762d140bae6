//! `kept status`, `kept verify`, and a bare `kept`.

use anyhow::{Result, bail};
use serde_json::json;
use wellkept_core::hooks::Capture;
use wellkept_core::{Status, Usefulness};

use super::flags::Narrowing;
use crate::render::{counted, inline, problem};
use crate::session::{Reported, Session};

fn read_status(session: &Session) -> Result<Status> {
    let mut status = session.caller().status(&Narrowing::default().filter(session)?)?;
    status.notices.extend(super::export_rules::stale_notices(session)?);
    session.notices(&status.notices);
    Ok(status)
}

pub(crate) fn overview(session: &Session) -> Result<()> {
    let status = read_status(session)?;
    session.print(&status, || {
        let next = match status.proposals + status.flagged {
            0 if status.conversations == 0 => {
                "kept import         seal the conversations that your tools have on disk\n      \
                kept setup          connect your tools, so that they capture and recall by themselves"
            }
            0 if status.notes == 0 => "kept compile        propose notes from your conversations",
            0 => "kept search WORDS   find what was said or decided",
            _ => "kept review         decide on what is waiting",
        };
        format!("{}\n\nNext: {next}\n      kept --help         see the everyday commands", totals(&status))
    })
}

pub(super) fn status(session: &Session) -> Result<()> {
    let status = read_status(session)?;
    let surveyed =
        session.person().ok().zip(session.places().ok()).map(|(person, places)| person.capture_status(&places));
    let capture = surveyed.transpose()?.unwrap_or_default();
    let mut report = serde_json::to_value(&status)?;
    report["capture"] = json!(capture);
    let coverage = session.caller().coverage(&Narrowing::default().filter(session)?)?;
    report["index"] = json!(coverage);
    let from: Vec<_> =
        status.tools.iter().map(|(tool, kept)| format!("{} {}", inline(tool), kept.conversations)).collect();
    let from = if from.is_empty() { String::new() } else { format!("\nFrom:    {}", from.join(", ")) };
    let is_behind = |capture: &Capture| capture.unread > 0 || capture.log.current_error().is_some();
    let behind: Vec<_> = capture.iter().filter(|(_, it)| is_behind(it)).map(|(tool, _)| inline(tool)).collect();
    let behind = match &behind[..] {
        [] => String::new(),
        tools => format!("\nBehind:  {}. `kept doctor` says what to do.", tools.join(", ")),
    };
    session.print(&report, || {
        let used = status.usefulness.as_ref().map(usefulness).unwrap_or_default();
        format!("{}{from}{behind}{used}\n{}", totals(&status), super::index::describe(&coverage))
    })
}

fn usefulness(used: &Usefulness) -> String {
    format!(
        "\nUsed:    in {} days, {} with {}, of which {} then opened; {} approved and {} rejected\n\
         Unused:  {} that no brief has held and nobody has opened",
        used.days,
        counted(used.briefs, "brief"),
        counted(used.cited, "citation"),
        used.opened,
        counted(used.approved, "proposal"),
        used.rejected,
        counted(used.notes_never_used, "note"),
    )
}

fn totals(status: &Status) -> String {
    format!(
        "Vault:   {}\nKept:    {} ({}), {} and {}, in {}\nWaiting: {} and {}",
        inline(&status.vault),
        counted(status.conversations, "conversation"),
        counted(status.turns, "turn"),
        counted(status.documents, "document"),
        counted(status.notes, "note"),
        counted(status.spaces, "space"),
        counted(status.proposals, "proposal"),
        counted(status.flagged, "flagged note"),
    )
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept verify")]
pub(crate) struct Verify {
    /// With no backup to restore from: go on for good without what is damaged or missing
    #[arg(long)]
    accept_loss: bool,
}

impl Verify {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        if self.accept_loss {
            session.notices(&session.person()?.accept_loss()?);
        }
        verify(session)
    }
}

fn verify(session: &Session) -> Result<()> {
    let verified = session.caller().verify()?;
    session.print(&verified, || {
        let (receipts, quotes) = (counted(verified.receipts, "receipt"), counted(verified.quotes, "quote"));
        let checked = format!("Checked {receipts}, {} and {quotes}", counted(verified.bodies, "sealed file"));
        match &verified.problems[..] {
            [] if session.agent.is_some() => "All is sound.".to_owned(),
            [] => format!("{checked}: all is sound."),
            problems => {
                let lines: String = problems.iter().map(|found| problem(found) + "\n").collect();
                let verdict =
                    if verified.damaged { counted(problems.len(), "problem") } else { "nothing is damaged".to_owned() };
                format!("{lines}{checked}: {verdict}.")
            }
        }
    })?;
    if verified.damaged { bail!(Reported) } else { Ok(()) }
}
