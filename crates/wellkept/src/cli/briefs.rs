//! `kept context` and `kept resume`.

use anyhow::Result;
use wellkept_core::api::values::word;
use wellkept_core::{Brief, api};

use super::flags::Moment;
use crate::render;
use crate::session::Session;

// The flags that every brief has. A doc comment here would replace the help of each command that has them.
#[derive(clap::Args)]
pub(super) struct BriefOptions {
    /// At most this many tokens [default: 2000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// This project, if not the current one
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Every project
    #[arg(long, conflicts_with = "project")]
    everywhere: bool,
    /// Say why each candidate was taken or left
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    moment: Moment,
}

impl BriefOptions {
    pub(super) fn resolve(self, session: &Session) -> api::BriefOptions {
        let Self { budget, project, everywhere, explain, moment } = self;
        api::BriefOptions {
            space: session.space.clone(),
            budget,
            project,
            everywhere,
            explain,
            moment: moment.resolve(),
        }
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept context 'renegotiate the Halton terms'\n  \
    kept context 'check this still holds' --about n-3f --for audit --budget 800")]
pub(crate) struct Context {
    /// The work at hand, in any words
    #[arg(required_unless_present = "about", value_name = "PURPOSE")]
    words: Vec<String>,
    /// How deep to go: orient (the default), plan, edit, audit or correct
    #[arg(long = "for", value_name = "WORK")]
    work: Option<String>,
    /// The id or citation of the object of the work
    #[arg(long, value_name = "REF")]
    about: Option<String>,
    #[command(flatten)]
    options: BriefOptions,
}

impl Context {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let request = api::Context {
            purpose: self.words.join(" "),
            work: word("for", self.work.as_deref())?,
            about: self.about,
            options: self.options.resolve(session),
        };
        print(session, &session.run(request)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept resume\n  kept resume billing --budget 800\n  kept resume n-3f")]
pub(crate) struct Resume {
    /// A document, thread, plan, conversation, project or space [default: the current project]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    #[command(flatten)]
    options: BriefOptions,
}

impl Resume {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print(
            session,
            &session.run(api::Resume {
                reference: self.reference,
                options: self.options.resolve(session),
                ..Default::default()
            })?,
        )
    }
}

pub(super) fn print(session: &Session, brief: &Brief) -> Result<()> {
    session.print(brief, || render::brief(brief))?;
    session.notices(&brief.notices);
    Ok(())
}
