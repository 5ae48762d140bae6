//! `kept --help` in groups, and the completions and manual pages that are generated from the same definitions.

use std::io;

use anyhow::Result;
use clap::CommandFactory;

use crate::Cli;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Every day", &["setup", "import", "search", "remember", "review", "resume"]),
    ("Finding and reading", &["recall", "context", "show", "list", "trace", "log", "due", "serve"]),
    ("Deciding and correcting", &["approve", "reject", "revoke", "reaffirm", "reword", "undo", "rollback", "forget"]),
    ("Organising", &["add", "link", "close", "park", "unpark", "attention", "companion", "space", "move"]),
    ("Sharing", &["sync", "delegate", "token", "export", "export-rules"]),
    ("Upkeep", &[]),
];

/// The command line, with its commands listed by group. The last group takes any that no other names.
pub(crate) fn command() -> clap::Command {
    let command = Cli::command();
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
    pub(crate) fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "kept", &mut script);
        Ok(io::Write::write_all(&mut io::stdout(), &script)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept man | man -l -\n  kept man --into ~/.local/share/man/man1")]
pub(crate) struct Man {
    /// Write a page for every command into this folder, instead of printing the first
    #[arg(long, value_name = "DIR")]
    into: Option<std::path::PathBuf>,
}

impl Man {
    pub(crate) fn run(self) -> Result<()> {
        let Some(folder) = self.into else {
            return Ok(clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?);
        };
        let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
        written.map_err(|cause| anyhow::anyhow!("{}: {cause}. Name a folder that you can write to.", folder.display()))
    }
}
