//! `kept --help` in groups, and the completions and manual pages that are generated from the same definitions.

use std::ffi::OsString;
use std::io;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue};

use crate::render::failure::Usage;

const GROUPS: [(&str, &[&str]); 7] = [
    (
        "Every day",
        &["setup", "import", "search", "show", "remember", "review", "resume", "why", "handoff", "recap", "serve"],
    ),
    ("Finding and reading", &["recall", "context", "list", "trace", "log", "due"]),
    ("Deciding and correcting", &["approve", "reject", "revoke", "reaffirm", "reword", "undo", "rollback", "forget"]),
    (
        "Adding and organising",
        &[
            "add",
            "compile",
            "sleep",
            "link",
            "close",
            "park",
            "unpark",
            "attention",
            "companion",
            "subject",
            "space",
            "project",
            "move",
        ],
    ),
    ("Sharing", &["sync", "delegate", "token", "export", "export-rules"]),
    ("Run by your tools", &["mcp", "hook"]),
    ("Upkeep", &[]),
];

/// What people try first, and the command that does it here.
const GUESSES: [(&[&str], &str); 11] = [
    (&["blame"], "why"),
    (&["standup", "summary"], "recap"),
    (&["delete", "remove", "rm", "purge"], "forget"),
    (&["find", "grep", "query", "ask"], "search"),
    (&["ls", "notes", "proposals", "conversations", "documents", "spaces", "pages"], "list"),
    (&["init", "install", "connect"], "setup"),
    (&["edit", "revise"], "reword"),
    (&["accept"], "approve"),
    (&["note", "new", "save"], "remember"),
    (&["open", "cat", "get"], "show"),
    (&["version"], "--version"),
];

/// The parser guesses by spelling alone, and offers `model` for `delete`.
pub(crate) fn with_better_guess(mut error: clap::Error) -> clap::Error {
    let typed = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).unwrap_or_default();
    let meant = GUESSES.iter().find(|(words, _)| words.contains(&typed.as_str())).map(|(_, meant)| (*meant).to_owned());
    let closest = match error.get(ContextKind::SuggestedSubcommand) {
        Some(ContextValue::Strings(closest_last)) => closest_last.last().cloned(),
        _ => None,
    };
    if let Some(best) = meant.or(closest) {
        error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(best));
    }
    error
}

/// What the parser says of the same arguments once its help is laid out.
pub(crate) fn in_place_of(error: clap::Error, command: clap::Command, arguments: &[OsString]) -> clap::Error {
    let all =
        matches!(arguments, [.., help, all] if ["help", "--help", "-h"].iter().any(|it| help == it) && all == "--all");
    let arguments = &arguments[..arguments.len() - usize::from(all)];
    grouped(command, all).try_get_matches_from(arguments).err().unwrap_or(error)
}

/// The command line, with the everyday commands listed, or `all` by group. The last group takes any that no other names.
fn grouped(command: clap::Command, all: bool) -> clap::Command {
    let heading = *command.get_styles().get_header();
    let place = |name: &str| {
        let places = GROUPS
            .iter()
            .enumerate()
            .filter_map(|(group, (_, names))| Some((group, names.iter().position(|known| *known == name)?)));
        places.min().unwrap_or((GROUPS.len() - 1, 0))
    };
    let mut commands: Vec<_> = command.get_subcommands().collect();
    commands.sort_by_key(|command| place(command.get_name()));
    commands.retain(|command| all || place(command.get_name()).0 == 0);
    let mut listing = String::new();
    for group in commands.chunk_by(|a, b| place(a.get_name()).0 == place(b.get_name()).0) {
        listing += &format!("{heading}{}:{heading:#}\n", GROUPS[place(group[0].get_name()).0].0);
        listing.extend(
            group
                .iter()
                .map(|command| format!("  {:<12}  {}\n", command.get_name(), command.get_about().unwrap_or_default())),
        );
        listing.push('\n');
    }
    if !all {
        listing += "`kept help --all` lists every command, and `kept help COMMAND` explains one.\n\n";
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kept completions bash > ~/.local/share/bash-completion/completions/kept\n  kept completions fish | source"
)]
pub(crate) struct Completions {
    /// Your shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(self, mut kept: clap::Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut kept, "kept", &mut script);
        Ok(io::Write::write_all(&mut io::stdout(), &script)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept man search | man -l -\n  kept man --into ~/.local/share/man/man1")]
pub(crate) struct Man {
    /// The command whose page to print [default: the page for kept itself]
    command: Option<String>,
    /// Write a page for every command into this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    into: Option<std::path::PathBuf>,
}

impl Man {
    pub(crate) fn run(self, mut kept: clap::Command) -> Result<()> {
        let Some(folder) = self.into else {
            kept.build();
            let unknown = |name| Usage(format!("there is no command {name:?}. `kept help --all` lists them"));
            let page =
                self.command.map_or(Ok(&kept), |name| kept.find_subcommand(&name).ok_or_else(|| unknown(name)))?;
            return Ok(clap_mangen::Man::new(page.clone())
                .source(kept.render_version().trim())
                .render(&mut io::stdout())?);
        };
        let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(kept, &folder));
        written.map_err(|cause| anyhow::anyhow!("{}: {cause}. Name a folder that you can write to.", folder.display()))
    }
}
