//! `kept serve`: the owner's pages on loopback, and the token API there and wherever else it is asked for.
//!
//! It mounts `web`, `http` and `mcp`, which do not know one another. The pages are never on any address but loopback.

mod host_check;
pub(crate) mod on_demand;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use serde_json::json;
use tokio::net::TcpListener;
use wellkept_core::platform::open_browser;
use wellkept_core::tokens::Secret;
use wellkept_core::{Places, Vault};

use self::host_check::Hosts;
use crate::session::{Session, report_error, variable};
use crate::transport::MOST_BODY_BYTES;
use crate::{http, mcp, web};

const USUAL_PORT: u16 = 5378;
const USUAL_RATE: u32 = 6000;
/// Requests beyond these wait their turn, which bounds memory.
const MOST_AT_ONCE: usize = 16;
/// The first pages have the machine to themselves.
const FIRST_UPKEEP: Duration = Duration::from_secs(10);
const UPKEEP_EVERY: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept serve --open\n  kept serve --listen 0.0.0.0:8080 --host memory.example.com")]
pub(crate) struct Serve {
    /// The port on loopback; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = USUAL_PORT)]
    port: u16,
    /// Open the app in your browser
    #[arg(long)]
    open: bool,
    /// Also serve the token API, and no pages, on this address
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// A name by which clients reach that address
    #[arg(long, value_name = "NAME", requires = "listen")]
    host: Vec<String>,
    /// How many requests a token may make in a minute
    #[arg(long, value_name = "N", default_value_t = USUAL_RATE, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
}

impl Serve {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        runtime()?.block_on(self.serve(session))
    }

    async fn serve(self, session: &Session) -> Result<()> {
        session.person()?;
        let local = bind((Ipv4Addr::LOCALHOST, self.port).into(), "--port").await?;
        let other = match self.listen {
            Some(address) => Some(bind(address, "--listen").await?),
            None => None,
        };
        let (key, address) = (Secret::random(), local.local_addr()?);
        let url = format!("http://{address}/?token={key}");
        let (vault, places) = (session.vault.clone().for_serving(), session.places()?);
        let api = http::router(&vault, self.rate, mcp::over_http::router());
        let pages = web::router(&vault, places.clone(), key, address);
        announce(session, &url, other.as_ref().map(TcpListener::local_addr).transpose()?)?;
        if self.open && open_browser(&url).is_err() {
            session.notices(&["No browser could be started. Open the link yourself."]);
        }

        std::thread::spawn(move || keep_up(&vault, &places));
        if let Some(listener) = other {
            tokio::spawn(axum::serve(listener, checked(api.clone(), Hosts::Named(self.host.into()))).into_future());
        }
        Ok(axum::serve(local, checked(pages.merge(api), Hosts::Loopback)).await?)
    }
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().max_blocking_threads(MOST_AT_ONCE).enable_all().build()
}

async fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}. Choose another with {flag}"))
}

fn checked(routes: Router, hosts: Hosts) -> Router {
    routes.layer(DefaultBodyLimit::max(MOST_BODY_BYTES)).layer(from_fn_with_state(hosts, host_check::check))
}

fn announce(session: &Session, url: &str, other: Option<SocketAddr>) -> Result<()> {
    let mut line = json!({"url": url});
    let mut text = format!("Your memory is at {url}\nThe link is the key, so keep it to yourself. Ctrl-C stops.");
    if let Some(address) = other {
        line["api"] = json!(format!("http://{address}"));
        text += &format!("\nThe token API is also at http://{address}/api/v1");
    }
    session.print(&line, || text)
}

/// Does whatever is due, for as long as the server runs. How each pass ended is on the Admin page.
fn keep_up(vault: &Vault, places: &Places) {
    let mut reported = None;
    std::thread::sleep(FIRST_UPKEEP);
    loop {
        let fault = vault.run_due(Some(places), &variable).err().map(anyhow::Error::from);
        let message = fault.as_ref().map(ToString::to_string);
        fault.filter(|_| message != reported).inspect(|error| report_error(error, false));
        reported = message;
        std::thread::sleep(UPKEEP_EVERY);
    }
}
