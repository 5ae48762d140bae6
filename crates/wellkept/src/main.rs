//! `kept`: parses, calls the library, and renders. It holds no rule of its own.
//!
//! The front ends are `cli`, `mcp`, `http`, `web`, `hook` and `setup`, and none of them imports another. Above them,
//! this file picks one and `serve` mounts three. Below them are `session`, `transport` and `render`.

mod cli;
mod hook;
mod http;
mod mcp;
mod render;
mod serve;
mod session;
mod setup;
mod transport;
mod web;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::cli::help;
use crate::render::failure;
use crate::session::{Globals, Reported, Session};

/// One local memory for all your AI tools, with a citation for all that it says.
#[derive(Parser)]
#[command(name = "kept", version, max_term_width = 110)]
#[command(after_help = "Examples:\n  kept import\n  kept search payment terms\n  kept review")]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Connect your AI tools to the memory
    Setup(setup::Setup),
    /// Check each tool's connection, and say what to do
    #[command(after_help = "Example:\n  kept doctor")]
    Doctor,
    /// Open the memory in your browser, and serve the HTTP API
    Serve(serve::Serve),
    #[command(flatten)]
    Cli(Box<cli::Command>),
    /// Serve an agent over MCP, on standard input and output
    Mcp(mcp::Serve),
    /// Capture a tool's transcript, when the tool calls
    Hook(hook::Hook),
    /// Print completions for a shell
    Completions(help::Completions),
    /// Print or install the man pages
    Man(help::Man),
}

fn main() -> ExitCode {
    wellkept_core::platform::keep_files_private();

    // tantivy answers some damaged files with a panic, after which the library rebuilds the index and goes on.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("tantivy")) {
            report_panic(panic);
        }
    }));

    session::log::start();
    let arguments: Vec<_> = std::env::args_os().collect();
    let (globals, command) = match parse(arguments.clone()) {
        Ok(Cli { globals, command: Some(Command::Hook(hook)) }) => return hook.run(globals),
        Ok(Cli { globals, command }) => (globals, command),
        Err(error) if error.use_stderr() && verb(&arguments) == Some("hook") => {
            error.print().ok();
            return hook::misused(&arguments);
        }
        Err(error) if error.use_stderr() && arguments.iter().any(|word| word == "--json") => {
            session::report_error(&anyhow::anyhow!("{}", error.to_string().trim_start_matches("error: ").trim()), true);
            return ExitCode::from(2);
        }
        Err(error) => help::with_better_guess(error).exit(),
    };
    let json = globals.json;
    match run(globals, command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Reported>() => ExitCode::FAILURE,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            session::report_error(&error, json);
            ExitCode::from(if failure::is_usage(&error) { 2 } else { 1 })
        }
    }
}

/// A query may have dashes in front, as a pasted error does. What is much like one of our flags is a mistyped flag.
fn parse(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    let takes_query = matches!(verb(&arguments), Some("search" | "recall" | "context"));
    // With a space before it, a word is no flag.
    let shield = |word: &mut OsString| *word = format!(" {}", word.display()).into();
    let is_phrase = |word: &str| word.starts_with('-') && word.split('=').next().is_some_and(|it| it.contains(' '));
    arguments.iter_mut().filter(|word| takes_query && word.to_str().is_some_and(is_phrase)).for_each(shield);
    let mut command = Cli::command();
    loop {
        let error = match command.try_get_matches_from_mut(&arguments) {
            Err(error) if takes_query && error.kind() == ErrorKind::UnknownArgument => error,
            Ok(found) => return Cli::from_arg_matches(&found),
            // Most runs show no help, so it is laid out only now.
            Err(error) => return Err(help::in_place_of(error, Cli::command(), &arguments)),
        };
        let unknown = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let is_query = |word: &str| {
            word.starts_with('-') && word.starts_with(&unknown) && error.get(ContextKind::SuggestedArg).is_none()
        };
        let Some(word) = arguments.iter_mut().rfind(|word| word.to_str().is_some_and(is_query)) else {
            return Err(error);
        };
        shield(word);
    }
}

/// A mistyped `--vault` would otherwise pass for an empty memory, or leave a new one somewhere odd.
fn run(globals: Globals, command: Option<Command>) -> anyhow::Result<()> {
    let (is_named, session) = (globals.vault.is_some(), Session::new(globals)?);
    let is_new = is_named && !session.vault.exists()?;
    match command {
        None => cli::overview(&session),
        Some(Command::Cli(command)) => command.run(&session),
        Some(Command::Setup(command)) => command.run(&session),
        Some(Command::Doctor) => setup::doctor::run(&session),
        Some(Command::Serve(command)) => command.run(&session),
        Some(Command::Mcp(command)) => command.run(&session, serve::on_demand::OnDemand::of(&session)),
        Some(Command::Completions(command)) => command.run(Cli::command()),
        Some(Command::Man(command)) => command.run(Cli::command()),
        Some(Command::Hook(_)) => unreachable!("a hook is run before there is a session, which may fail to open"),
    }?;
    if is_new {
        let news = if session.vault.exists()? { "Made a new vault" } else { "There is no vault yet" };
        session.notices(&[format!("{news} in {}.", session.vault.folder().display())]);
    }
    // Freeing an encoder word by word would take a tenth of a `recall`.
    std::mem::forget(session);
    Ok(())
}

/// The command that was meant, in arguments that did not parse. A flag's value can be spelt like one.
fn verb(arguments: &[OsString]) -> Option<&str> {
    let words = arguments.windows(2).filter(|pair| pair[0] != "--vault" && pair[0] != "--space");
    words.filter_map(|pair| pair[1].to_str()).find(|word| Command::has_subcommand(word))
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
