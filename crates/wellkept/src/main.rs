//! `kept`: parses, calls the library, and renders. It holds no rule of its own.

mod commands;
mod flags;
mod mcp;
mod render;
mod session;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::session::{Globals, Reported, Session};

/// One local memory for all your AI tools that can prove what it says.
#[derive(Parser)]
#[command(name = "kept", version, max_term_width = 110)]
#[command(after_help = "Examples:\n  kept import\n  kept search payment terms\n  kept review")]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Option<Command>,
}

fn main() -> ExitCode {
    // SQLite and tantivy make files of their own, which must be as private as ours.
    #[cfg(unix)]
    rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);

    let Cli { globals, command } = Cli::parse();
    let json = globals.json;
    match Session::new(globals).and_then(|session| command.unwrap_or_default().run(&session)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Reported>() => ExitCode::FAILURE,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            session::report_error(&error, json);
            ExitCode::from(if error.is::<flags::Usage>() { 2 } else { 1 })
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
