//! The command line, for people and scripts. Each command has its flags, an example, and a `run` that prints.
//!
//! A command that another front end also offers resolves its flags into a request of `wellkept_core::api`.

mod add;
mod backup;
mod briefs;
mod compile;
mod decide;
mod delegate;
mod export;
mod export_rules;
mod flags;
mod forget;
pub(crate) mod help;
mod history;
mod import;
mod index;
mod later;
mod model;
mod operations;
mod project;
mod read;
mod remember;
mod review;
mod search;
mod sleep;
mod space;
mod subject;
mod sync;
mod token;
mod upkeep;
mod work;

use anyhow::Result;

pub(crate) use self::upkeep::overview;
use crate::session::Session;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Import your tools' conversations, or an export of chats
    Import(import::Import),
    /// Search conversations, notes and documents by words
    Search(search::Search),
    /// Search by meaning too, with related notes
    Recall(search::Recall),
    /// Save a note (from an agent, propose one)
    Remember(Box<remember::Remember>),
    /// Approve or reject proposed notes, one key each
    Review(review::Review),
    /// Show where the work stopped, and what was decided
    Resume(briefs::Resume),
    /// Find the conversation behind a line, a file or a commit
    Why(work::Why),
    /// Carry on a conversation in another tool
    Handoff(work::Handoff),
    /// Summarise what was done, by project and branch
    Recap(work::Recap),
    /// Gather a short, cited brief for a task
    Context(briefs::Context),
    /// Add files or folders as documents
    Add(add::Add),
    /// Open an id or a citation
    Show(read::Show),
    /// List conversations, documents, notes, proposals, spaces or pages
    List(read::List),
    /// Accept proposals
    Approve(decide::Approve),
    /// Turn proposals down
    Reject(decide::Reject),
    /// End notes that no longer hold
    Revoke(decide::Revoke),
    /// Confirm that flagged notes still hold
    Reaffirm(decide::Reaffirm),
    /// Change a note's wording
    Reword(decide::Reword),
    /// Link a note to another note, or to its source
    Link(operations::Link),
    /// Close a thread, plan or intent, with its outcome; or tick a step
    Close(operations::Close),
    /// Set an alternative aside until a condition arrives
    Park(later::Park),
    /// Close something that was parked
    Unpark(later::Unpark),
    /// List reminders, and which are due
    Due(later::Due),
    /// Brief another agent, and let it read only what the task needs
    Delegate(Box<delegate::Delegate>),
    /// Write accepted instructions and practices as an AGENTS.md section or a skill
    ExportRules(export_rules::ExportRules),
    /// Keep a note out of briefs, or bring it back
    Attention(operations::SetAttention),
    /// Say what a document is for, or where it stands
    Companion(operations::Companion),
    /// Show a note's sources, what depends on it, and its history
    Trace(history::Trace),
    /// Show the history of changes
    Log(history::Log),
    /// Reverse a decision
    Undo(history::Undo),
    /// Take back all that came from one conversation, document or agent
    Rollback(history::Rollback),
    /// Delete something for good, after a preview
    Forget(forget::Forget),
    /// Create, describe, change or retire a space
    #[command(subcommand, after_help = space::EXAMPLES)]
    Space(space::Space),
    /// List projects, or make several one
    #[command(subcommand, after_help = project::EXAMPLES)]
    Project(project::Project),
    /// List subjects, or rename, merge or split one
    #[command(subcommand, after_help = subject::EXAMPLES)]
    Subject(subject::Subject),
    /// Move a conversation or a note to another space
    Move(space::Move),
    /// Propose notes from conversations that have not been read yet
    Compile(compile::Compile),
    /// Write summary pages from the notes, and propose tidying
    Sleep(sleep::Sleep),
    /// Choose a language model, or see what it has cost
    Model(model::Model),
    /// Count what is kept and indexed
    #[command(after_help = "Example:\n  kept status")]
    Status,
    /// Check the vault for damage
    Verify(upkeep::Verify),
    /// Share a space's notes and documents through a git remote
    Sync(sync::Sync),
    /// Update the search index, and fetch the model for recall
    Index(index::Index),
    /// Create, list or revoke tokens for the HTTP API
    #[command(subcommand, after_help = token::EXAMPLES)]
    Token(token::Token),
    /// Copy the whole vault to a folder, even while others write
    Backup(backup::Backup),
    /// Bring back a whole vault from a backup
    Restore(backup::Restore),
    /// Write everything as plain Markdown and JSON Lines, to read without kept
    Export(export::Export),
}

impl Command {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Add(command) => command.run(session),
            Self::Import(command) => command.run(session),
            Self::Search(command) => command.run(session),
            Self::Recall(command) => command.run(session),
            Self::Remember(command) => command.run(session),
            Self::Review(command) => command.run(session),
            Self::Show(command) => command.run(session),
            Self::List(command) => command.run(session),
            Self::Approve(command) => command.run(session),
            Self::Reject(command) => command.run(session),
            Self::Revoke(command) => command.run(session),
            Self::Reaffirm(command) => command.run(session),
            Self::Reword(command) => command.run(session),
            Self::Link(command) => command.run(session),
            Self::Resume(command) => command.run(session),
            Self::Why(command) => command.run(session),
            Self::Handoff(command) => command.run(session),
            Self::Recap(command) => command.run(session),
            Self::Project(command) => command.run(session),
            Self::Subject(command) => command.run(session),
            Self::Context(command) => command.run(session),
            Self::Park(command) => command.run(session),
            Self::Unpark(command) => command.run(session),
            Self::Due(command) => command.run(session),
            Self::Delegate(command) => command.run(session),
            Self::ExportRules(command) => command.run(session),
            Self::Close(command) => command.run(session),
            Self::Attention(command) => command.run(session),
            Self::Companion(command) => command.run(session),
            Self::Trace(command) => command.run(session),
            Self::Log(command) => command.run(session),
            Self::Undo(command) => command.run(session),
            Self::Rollback(command) => command.run(session),
            Self::Forget(command) => command.run(session),
            Self::Space(command) => command.run(session),
            Self::Move(command) => command.run(session),
            Self::Compile(command) => command.run(session),
            Self::Sleep(command) => command.run(session),
            Self::Model(command) => command.run(session),
            Self::Status => upkeep::status(session),
            Self::Verify(command) => command.run(session),
            Self::Sync(command) => command.run(session),
            Self::Index(command) => command.run(session),
            Self::Token(command) => command.run(session),
            Self::Backup(command) => command.run(session),
            Self::Restore(command) => command.run(session),
            Self::Export(command) => command.run(session),
        }
    }
}
