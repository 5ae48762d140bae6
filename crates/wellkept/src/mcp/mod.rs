//! The memory as tools for an agent, over standard input (`kept mcp`) or over HTTP.
//!
//! The server holds an agent's or a token's handle, so it can only propose, or pass on the person's answer to a form. Whatever it returns from the vault is
//! bounded in size and framed as reference material.

mod arguments;
mod forms;
pub(crate) mod over_http;
mod reply;
mod server;
mod stand_in;
mod tools;

use std::sync::Arc;

use anyhow::Result;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt, tool_handler};

use self::server::{Client, Server};
use self::stand_in::StandIn;
use self::tools::TOOLS;
use crate::session::{Session, variable};
use crate::transport::Pages;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add --scope user kept -- kept mcp --agent claude-code")]
pub(crate) struct Serve {
    /// The agent's name, for receipts and its notebook [default: what the client calls itself]
    #[arg(long, value_name = "TOOL")]
    agent: Option<String>,
    /// Serve only the ground of this delegation, until it ends
    #[arg(long, value_name = "ID")]
    grant: Option<String>,
}

impl Serve {
    pub(crate) fn run(self, session: &Session, pages: Option<Arc<dyn Pages>>) -> Result<()> {
        console::set_colors_enabled(false);
        let name = self.agent.or_else(|| session.agent.clone());
        let stand_in = StandIn::for_tool(name.as_deref(), pages).filter(|_| self.grant.is_none());
        stand_in.iter().for_each(|stand_in| stand_in.keep_up(&session.vault));
        let client = Client::Agent {
            vault: session.vault.clone(),
            name,
            folder: wellkept_core::Tool::project_folder(variable).or_else(|| session.folder.clone()),
        };
        let mut server = Server { client, space: session.space.clone(), grant: None, stand_in };
        server.grant = self.grant.map(|reference| server.caller(None).grant_named(&reference)).transpose()?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            match server.serve(rmcp::transport::stdio()).await {
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                running => Ok(running?.waiting().await.map(drop)?),
            }
        })
    }
}

#[tool_handler(router = TOOLS)]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("kept", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }
}
