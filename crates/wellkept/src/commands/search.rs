//! `kept search`.

use anyhow::Result;
use wellkept_core::{ItemType, Query};

use crate::flags::Narrowing;
use crate::render::Renderer;
use crate::session::Session;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kept search payment terms\n  kept search '\"45 days\"' --since 'last month' --type note"
)]
pub(crate) struct Search {
    /// Any words. Put a phrase in double quotes
    #[arg(required = true, value_name = "QUERY")]
    words: Vec<String>,
    /// Only turns, notes or passages
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<ItemType>,
    /// At most N hits from one conversation; 0 for no cap [default: 3]
    #[arg(long, value_name = "N")]
    per_conversation: Option<usize>,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl Search {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let mut query =
            Query::new(self.words.join(" "), self.narrowing.filter(session.space.as_deref(), &session.clock)?);
        (query.types, query.per_conversation) = (self.types, self.per_conversation);
        let found = session.caller().search(&query)?;
        session.print(&found, || match &found.items[..] {
            [] => "Nothing found. Try other words, or run `kept import` for the latest conversations.".to_owned(),
            hits => format!("{}\nOpen one: kept show {}", Renderer::new(&session.clock).hits(hits), hits[0].citation),
        })?;
        session.notices(&found.notices);
        Ok(())
    }
}
