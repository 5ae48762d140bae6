//! The pages and the token API from within `kept mcp`, for somebody who has a chat app and no terminal.
//!
//! The owner's key must not reach the agent, who could approve with it. So the link that the agent passes on holds no
//! key: following it only makes this process open the person's own browser.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::routing::get;
use wellkept_core::platform::open_browser;
use wellkept_core::tokens::Secret;
use wellkept_core::{Places, Vault};

use super::host_check::Hosts;
use super::{USUAL_PORT, USUAL_RATE, checked, runtime};
use crate::session::Session;
use crate::transport::{Pages, lock};
use crate::{http, mcp, web};

/// Beside that of `kept serve`, so that both can run.
const PORT: u16 = USUAL_PORT + 1;
/// Whoever has the link cannot fill the screen with tabs.
const BETWEEN_OPENINGS: Duration = Duration::from_secs(2);

pub(crate) struct OnDemand {
    vault: Vault,
    places: Places,
    running: Mutex<Option<Arc<Running>>>,
}

struct Running {
    link: String,
    owners_link: String,
    opened: Mutex<Option<Instant>>,
}

impl OnDemand {
    /// `None` if an agent started this process, since then it chose the environment, and with that the browser.
    pub(crate) fn of(session: &Session) -> Option<Arc<dyn Pages>> {
        let places = session.places().ok().filter(|_| session.agent.is_none())?;
        Some(Arc::new(Self { vault: session.vault.clone().for_serving(), places, running: Mutex::default() }))
    }

    fn running(&self) -> Result<Arc<Running>> {
        let mut running = lock(&self.running);
        let started = running.clone().map_or_else(|| self.start(), Ok)?;
        Ok(running.insert(started).clone())
    }

    fn start(&self) -> Result<Arc<Running>> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = bind(PORT).or_else(|_| bind(0))?;
        listener.set_nonblocking(true)?;
        let (address, key) = (listener.local_addr()?, Secret::random());
        let door = format!("/open/{}", Secret::random().to_string().chars().rev().take(12).collect::<String>());
        let running = Arc::new(Running {
            link: format!("http://{address}{door}"),
            owners_link: format!("http://{address}/?token={key}"),
            opened: Mutex::default(),
        });
        let opener = running.clone();
        let open = async move || match opener.open() {
            Ok(()) => "Your memory has opened in another tab. You can close this one.",
            Err(_) => "No browser could be started. Set a default browser, and follow the link again.",
        };
        let pages = web::router(&self.vault, self.places.clone(), key, address).route(&door, get(open));
        let routes =
            checked(pages.merge(http::router(&self.vault, USUAL_RATE, mcp::over_http::router())), Hosts::Loopback);
        let runtime = runtime()?;
        let serve = async move { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
        std::thread::Builder::new().spawn(move || runtime.block_on(serve))?;
        Ok(running)
    }
}

impl Running {
    fn open(&self) -> Result<()> {
        let mut opened = lock(&self.opened);
        if opened.is_none_or(|then| then.elapsed() >= BETWEEN_OPENINGS) {
            open_browser(&self.owners_link)?;
            *opened = Some(Instant::now());
        }
        Ok(())
    }
}

impl Pages for OnDemand {
    fn link(&self) -> Result<String> {
        Ok(self.running()?.link.clone())
    }

    fn open(&self) -> Result<()> {
        self.running()?.open()
    }
}
