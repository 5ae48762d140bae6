//! What to do about each of the library's errors, in the terms of each front end.
//!
//! Every error has a command, which the compiler checks. The other front ends say something else wherever their reader
//! has a way of their own.

use wellkept_core::{Error, Missing, Mistake, Refusal};

pub(super) fn on_page(error: &Error) -> Option<String> {
    let step = match error {
        Error::NotFound(Missing::Reference(_)) | Error::Invalid(Mistake::NotAReference(_)) => "Try a search.",
        Error::NotFound(Missing::Space(_)) => "See them all under Spaces.",
        Error::NotFound(Missing::Heading { .. }) => "The document's page lists its headings.",
        Error::NotFound(Missing::Token(_) | Missing::Project(_)) => "Reload the page to see those that there are.",
        Error::Invalid(Mistake::VaultIsNoHistory(_) | Mistake::ExportIsNoBackup(_)) => "Choose another file.",
        Error::Refused(Refusal::Misread { .. }) => "Open its conversation, and select the words again.",
        Error::Refused(Refusal::WouldTakeOwn { .. }) => "Forget it from its own page, which shows all that would go.",
        Error::Refused(Refusal::UndoBarred { .. }) => "Undo it on the note's own page.",
        Error::Cache(_) => "Re-index the words under Admin.",
        Error::Invalid(Mistake::NotANote(_) | Mistake::NotADocument(_)) => "Find one in the library.",
        Error::Invalid(Mistake::NotMovable(_)) => "Drop a document's file on the other space, and forget it here.",
        Error::Invalid(Mistake::NoteTooLong) | Error::Refused(Refusal::CharterTooLong) => {
            "Drop long text on a page as a file, and it is kept as a document."
        }
        Error::Invalid(Mistake::NoPurpose) => "Say what the work is.",
        Error::Invalid(Mistake::TokenWithoutSpaces) => "Tick at least one, or make it public.",
        Error::Refused(Refusal::Protected(_)) => "Go back, and tick the box to forget it all the same.",
        Error::Refused(Refusal::SpaceExists(_) | Refusal::SpaceRetired(_)) => "Change it under Spaces.",
        Error::Refused(Refusal::SpaceLimited(_)) => "Choose another space.",
        Error::Refused(Refusal::PublicWithConversations) => "Move each to another space first, from its own page.",
        Error::Refused(Refusal::QuoteNotThere(_)) => "Select the words on their page again.",
        Error::Refused(Refusal::EndedByOthers(_) | Refusal::RewordedByOthers(_) | Refusal::ForgottenByOthers(_)) => {
            "Decide on that under Review."
        }
        Error::Refused(
            Refusal::ChangedSinceShown(_)
            | Refusal::NotAProposal { .. }
            | Refusal::NotInForce { .. }
            | Refusal::NotFlagged(_)
            | Refusal::NotParked { .. }
            | Refusal::NotWaiting(_)
            | Refusal::ClosedAlready(_)
            | Refusal::NothingToUndo
            | Refusal::UndoneAlready { .. },
        ) => "Reload the page to see how it stands.",
        _ => return in_terminal(error),
    };
    Some(step.to_owned())
}

/// MCP's tools and the API's routes have the same names, so one wording serves both.
pub(super) fn for_program(error: &Error) -> Option<String> {
    Some(match error {
        Error::NotFound(Missing::Reference(_))
        | Error::Invalid(Mistake::NotAReference(_) | Mistake::NotANote(_) | Mistake::NotADocument(_)) => {
            "Call `search` to find its citation.".into()
        }
        Error::NotFound(Missing::Space(_)) => "Leave out `space`, or ask the person for its name.".into(),
        Error::NotFound(Missing::Heading { document, .. }) => format!("Call `show` on {document} for its anchors."),
        Error::Invalid(Mistake::NoteTooLong) => "Keep to the one claim, and cite the rest.".into(),
        Error::Invalid(Mistake::NoPurpose) => "Say what the work is, or call `resume`.".into(),
        Error::Refused(Refusal::QuoteNotThere(citation)) => {
            format!("Call `show` on {citation}, and copy its exact words.")
        }
        Error::Refused(Refusal::Misread { conversation, .. }) => {
            format!("Call `show` on {conversation}, and cite one of its turns.")
        }
        Error::Refused(Refusal::NotInForce { note, .. } | Refusal::ClosedAlready(note)) => {
            format!("Call `trace` on {note} for its history.")
        }
        Error::Refused(Refusal::SpaceLimited(_) | Refusal::SpaceRetired(_)) => "Name another `space`.".into(),
        Error::Refused(Refusal::Grant { .. }) => "Ask the person for a new one.".into(),
        _ => return in_terminal(error),
    })
}

pub(super) fn in_terminal(error: &Error) -> Option<String> {
    match error {
        Error::Invalid(mistake) => command_for_mistake(mistake),
        Error::NotFound(missing) => command_for_missing(missing),
        Error::Refused(refusal) => command_for_refusal(refusal),
        Error::Damaged(_) => Some("Run `kept verify` to see what to do.".into()),
        Error::Cache(_) => Some("Run `kept index --rebuild`.".into()),
        _ => None,
    }
}

fn command_for_mistake(mistake: &Mistake) -> Option<String> {
    Some(match mistake {
        Mistake::NotAReference(_) => "`kept search` gives citations, and `kept show` lists names.".into(),
        Mistake::NotANote(_) => "`kept list notes` and `kept list proposals` show them.".into(),
        Mistake::NotADocument(_) => "`kept list documents` shows them.".into(),
        Mistake::NotMovable(_) => "For a document, `kept add` it to the other space and forget it here.".into(),
        Mistake::NoteTooLong => "Keep long text as a document with `kept add`.".into(),
        Mistake::StateWithoutDocument => "Use `kept companion`.".into(),
        Mistake::NoPurpose => "Say what the work is, or run `kept resume`.".into(),
        Mistake::VaultIsNoHistory(_) => "Bring it back with `kept restore`.".into(),
        Mistake::NotABackup(_) => "Name a folder that `kept backup` wrote.".into(),
        Mistake::ExportIsNoBackup(_) => {
            "Take those with `kept import`, or name a folder that `kept backup` wrote.".into()
        }
        Mistake::TokenWithoutSpaces => "Name at least one with --spaces, or make it --public.".into(),
        Mistake::Other(_) => return None,
    })
}

fn command_for_missing(missing: &Missing) -> Option<String> {
    Some(match missing {
        Missing::Reference(_) => "Find it with `kept search` or `kept list`.".into(),
        Missing::Space(_) => "`kept list spaces` shows them.".into(),
        Missing::Project(_) => "See `kept project list`.".into(),
        Missing::Token(_) => "`kept token list` shows them.".into(),
        Missing::Heading { document, .. } => format!("`kept show {document}` lists its anchors."),
        Missing::Source(_) => "`kept log` shows them.".into(),
        Missing::Rules => "Write one with `kept remember --kind instruction`.".into(),
        Missing::Vault(_) => "Name the one to back up with --vault.".into(),
        Missing::Other(_) => return None,
    })
}

fn command_for_refusal(refusal: &Refusal) -> Option<String> {
    Some(match refusal {
        Refusal::NotAProposal { note, .. } => format!("`kept undo {note}` reverses the last decision about it."),
        Refusal::NotInForce { note, .. } => format!("See `kept log {note}`."),
        Refusal::NotFlagged(_) => "`kept review` shows what is.".into(),
        Refusal::NotParked { .. } => "`kept due` lists those.".into(),
        Refusal::NotWaiting(_) => "`kept review` shows what does.".into(),
        Refusal::ClosedAlready(id) => format!("See `kept show {id}`."),
        Refusal::ChangedSinceShown(id) => format!("Read it again with `kept show {id}`."),
        Refusal::EndedByOthers(id) => format!("`kept revoke {id}` ends it here too, and `kept reject {id}` keeps it."),
        Refusal::RewordedByOthers(_) => "Read their words in `kept review` first.".into(),
        Refusal::ForgottenByOthers(id) => {
            format!("`kept forget {id}` destroys it here too, and `kept reject {id}` keeps it.")
        }
        Refusal::WouldTakeOwn { hidden, .. } => format!("`kept forget {hidden}` shows all that would."),
        Refusal::Protected(_) => "Add --force to go ahead.".into(),
        Refusal::NothingToUndo => "`kept log` shows what was done.".into(),
        Refusal::UndoneAlready { note, .. } => format!("`kept log {note}` shows when."),
        Refusal::UndoBarred { note, .. } => {
            format!("`kept log {note}` shows that decision, and `kept undo {note}` reverses it.")
        }
        Refusal::QuoteNotThere(citation) => format!("Copy the exact words from `kept show {citation}`."),
        Refusal::Misread { conversation, .. } => format!("Cite a turn from `kept show {conversation}`."),
        Refusal::SpaceExists(name) => format!("Change it with `kept space change {name}`."),
        Refusal::SpaceRetired(name) => format!("Bring it back with `kept space retire {name} --undo`."),
        Refusal::SpaceLimited(_) => "Choose another with --space, or use --everywhere.".into(),
        Refusal::CharterTooLong => "Keep long text as a document with `kept add`.".into(),
        Refusal::PublicWithConversations => "Move them out first with `kept move`.".into(),
        Refusal::NothingShared(name) => {
            format!("Begin with `kept sync {} --remote URL`.", name.as_deref().unwrap_or("SPACE"))
        }
        Refusal::Grant { .. } => "Ask the person for a new one from `kept delegate`.".into(),
        Refusal::Other(_) => return None,
    })
}
