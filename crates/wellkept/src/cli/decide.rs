//! The commands with which the person decides about notes.

use anyhow::Result;
use wellkept_core::Found;

use crate::render::Renderer;
use crate::session::Session;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept approve n-3f n-9a\n  kept approve n-3f --space personal")]
pub(crate) struct Approve {
    /// The proposals
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Approve {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print(session, &session.person()?.approve_into(&self.ids, session.space.as_deref())?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept reject n-3f --reason 'True for that one task only'")]
pub(crate) struct Reject {
    /// The proposals
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why not
    #[arg(long, value_name = "TEXT", alias = "why")]
    reason: Option<String>,
}

impl Reject {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print(session, &session.person()?.reject(&self.ids, self.reason.as_deref())?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept revoke n-3f --reason 'We no longer sell to Halton'")]
pub(crate) struct Revoke {
    /// The notes or links
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why it no longer holds
    #[arg(long, value_name = "TEXT", alias = "why")]
    reason: String,
}

impl Revoke {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print(session, &session.person()?.revoke(&self.ids, &self.reason)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept reaffirm n-3f")]
pub(crate) struct Reaffirm {
    /// The flagged notes
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Reaffirm {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print(session, &session.person()?.reaffirm(&self.ids)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept reword n-3f 'Halton Ltd pay on 45 days'\n\n\
                        If the claim itself has changed, use `kept remember TEXT --supersedes ID`.")]
pub(crate) struct Reword {
    /// The note; a proposal is accepted in the new words
    id: String,
    /// The new words
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
}

impl Reword {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print(session, &session.person()?.reword(&self.id, &self.words.join(" "))?)
    }
}

pub(super) fn print(session: &Session, found: &Found) -> Result<()> {
    session.print(found, || Renderer::new(&session.clock).changes(&found.items))?;
    session.notices(&found.notices);
    Ok(())
}
