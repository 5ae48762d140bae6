//! `kept search` and `kept recall`.

use anyhow::Result;
use wellkept_core::{Found, ItemType, api};

use super::flags::{Narrowing, one_of};
use crate::render::Renderer;
use crate::session::Session;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kept search payment terms\n  kept search '\"45 days\"' --since 'last month' --type note"
)]
pub(crate) struct Search {
    #[command(flatten)]
    flags: SearchFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kept recall the supplier who was late in March")]
pub(crate) struct Recall {
    #[command(flatten)]
    flags: SearchFlags,
    /// Have a second model read the best hits again; slower, and fetched by `kept index --reranker`
    #[arg(long)]
    rerank: bool,
}

#[derive(clap::Args)]
struct SearchFlags {
    /// Any words, or a question. Put a phrase in double quotes
    #[arg(required = true, value_name = "QUERY")]
    words: Vec<String>,
    /// Only this
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of::<ItemType>(api::Search::TYPES))]
    types: Vec<ItemType>,
    /// At most N hits from one conversation or document; 0 for no cap [default: 3]
    #[arg(long, value_name = "N")]
    per_conversation: Option<usize>,
    /// Let the last word be the beginning of one
    #[arg(long)]
    prefix: bool,
    /// Show why each hit ranks where it does
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl Search {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        self.flags.print(session, &session.run(self.flags.resolve(session)?)?)
    }
}

impl Recall {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let request = api::Recall { search: self.flags.resolve(session)?, rerank: self.rerank };
        self.flags.print(session, &session.run(request)?)
    }
}

impl SearchFlags {
    fn resolve(&self, session: &Session) -> Result<api::Search> {
        Ok(api::Search {
            query: self.words.join(" ").trim_start().to_owned(),
            types: self.types.clone(),
            narrowing: self.narrowing.resolve(session)?,
            per_conversation: self.per_conversation,
            explain: self.explain,
            prefix: self.prefix,
        })
    }

    fn print(&self, session: &Session, found: &Found) -> Result<()> {
        session.print(found, || match &found.items[..] {
            [] if self.narrowing.narrows() || !self.types.is_empty() => {
                "Nothing found within those flags. Try without them.".to_owned()
            }
            [] => "Nothing found. Try other words, or run `kept import` for the latest conversations.".to_owned(),
            hits => format!("{}\nOpen one: kept show {}", Renderer::new(&session.clock).hits(hits), hits[0].citation),
        })?;
        session.notices(&found.notices);
        Ok(())
    }
}
