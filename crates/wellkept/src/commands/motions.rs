//! The commands that change a note's place among the others. From an agent, each is a proposal.

use anyhow::Result;
use wellkept_core::{Attention, DocumentState, Relation};

use super::remember::print_note;
use crate::session::Session;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept link n-3f depends-on n-9a --why 'The budget assumes these terms'")]
pub(crate) struct Link {
    /// A note, turn, conversation or document
    from: String,
    /// derived-from, used-as-source, composed-into, branched-from, supports, qualifies, challenges, depends-on,
    /// supersedes, produced-by, accepted-through, returned-to or belongs-to
    relation: Relation,
    /// Another
    to: String,
    /// A sentence of explanation
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
}

impl Link {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print_note(session, &session.caller().link(&self.from, self.relation, &self.to, self.why.as_deref())?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept close n-3f --outcome 'Halton agreed to 45 days'")]
pub(crate) struct Close {
    /// The thread, plan or intent
    id: String,
    /// What came of it
    #[arg(long, value_name = "TEXT")]
    outcome: String,
}

impl Close {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print_note(session, &session.caller().close(&self.id, &self.outcome)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept attention n-3f dormant --reason 'The project is paused'")]
pub(crate) struct SetAttention {
    /// The note, which can still be found whatever its attention
    id: String,
    /// active, released, dormant or archived
    attention: Attention,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl SetAttention {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print_note(session, &session.caller().attend(&self.id, self.attention, &self.reason)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept companion d-4c --purpose 'The terms we offer' --state forming")]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true).args(["purpose", "state"]))]
pub(crate) struct Companion {
    /// The document
    document: String,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,
    /// opening, developing, forming, testing, accepted, active, complete, stale or superseded
    #[arg(long)]
    state: Option<DocumentState>,
}

impl Companion {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        print_note(session, &session.caller().accompany(&self.document, self.purpose.as_deref(), self.state)?)
    }
}
