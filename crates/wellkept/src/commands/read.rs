//! `kept show` and `kept list`.

use anyhow::Result;
use wellkept_core::Listing;

use crate::flags::{Moment, Narrowing, Page};
use crate::render::Renderer;
use crate::session::Session;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept show t-7k2mq0c4x9ab\n  kept show n-3f --known-at 'last month'")]
pub(crate) struct Show {
    /// An id, the start of one, a citation, a document's path, or the name of a space, project or subject.
    /// A document may take #ANCHOR
    #[arg(value_name = "REF", default_value = "vault")]
    reference: String,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    page: Page,
}

impl Show {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let shown = session.caller().show(&self.reference, &self.moment.filter(&self.page, &session.clock)?)?;
        session.print(&shown, || Renderer::new(&session.clock).shown(&shown))?;
        session.notices(&shown.notices);
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept list notes\n  kept list conversations --project billing --limit 5")]
pub(crate) struct List {
    /// conversations, documents, notes, proposals or spaces
    what: Listing,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl List {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        list(session, self.what, &self.narrowing)
    }
}

pub(super) fn list(session: &Session, what: Listing, narrowing: &Narrowing) -> Result<()> {
    let found = session.caller().list(what, &narrowing.filter(session.space.as_deref(), &session.clock)?)?;
    session.print(&found, || match (&found.items[..], what) {
        ([], Listing::Conversations) => "No conversations. Run `kept import`.".to_owned(),
        ([], Listing::Documents) => "No documents. Keep one with `kept add FILE`.".to_owned(),
        ([], Listing::Notes) => "No notes. Write one with `kept remember TEXT`.".to_owned(),
        ([], _) => "Nothing is waiting.".to_owned(),
        (items, _) => Renderer::new(&session.clock).hits(items),
    })?;
    session.notices(&found.notices);
    Ok(())
}
