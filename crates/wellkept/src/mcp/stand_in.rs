//! What the server does in the place of hooks and a terminal, for a chat app that has neither.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use wellkept_core::{Caller, Tool, Vault};

use crate::render;
use crate::session::background;
use crate::transport::{Pages, lock};

/// One server outlives many conversations, and is not told when one begins. A call after this much quiet begins one.
const BETWEEN_CONVERSATIONS: SignedDuration = SignedDuration::from_mins(20);
const UPKEEP_EVERY: Duration = Duration::from_secs(60);

pub(super) struct StandIn {
    pages: Option<Arc<dyn Pages>>,
    last_call: Mutex<Option<Timestamp>>,
}

impl StandIn {
    /// `None` for a tool whose hooks do all this.
    pub(super) fn for_tool(name: Option<&str>, pages: Option<Arc<dyn Pages>>) -> Option<Arc<Self>> {
        let has_hooks = name.and_then(Tool::named).is_some_and(|tool| tool.hooks().is_some());
        (!has_hooks).then(|| Arc::new(Self { pages, last_call: Mutex::default() }))
    }

    /// Starts whatever is due, now and for as long as the server runs. A bot that has a token is served too.
    pub(super) fn keep_up(&self, vault: &Vault) {
        if vault.person(None).tokens().is_ok_and(|tokens| !tokens.is_empty()) {
            self.link();
        }
        let start_due = |vault: &Vault| {
            if background::start_due(vault).is_err() {
                tracing::warn!("due work could not be started");
            }
        };
        start_due(vault);
        let vault = vault.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(UPKEEP_EVERY);
                start_due(&vault);
            }
        });
    }

    /// Whether this call is the first of a conversation.
    pub(super) fn is_first_call(&self, caller: &Caller) -> bool {
        let now = caller.clock().now().timestamp();
        lock(&self.last_call).replace(now).is_none_or(|last| now.duration_since(last) > BETWEEN_CONVERSATIONS)
    }

    pub(super) fn due(caller: &Caller) -> Option<String> {
        caller.reminders().ok().flatten().map(|brief| render::brief(&brief))
    }

    /// It opens the pages for the person, and is of no use to anybody else.
    pub(super) fn link(&self) -> Option<String> {
        self.pages.as_ref()?.link().ok()
    }

    /// Opens the pages, and says so.
    pub(super) fn open_review(&self) -> Option<String> {
        let lead = match self.pages.as_ref()?.open() {
            Ok(()) => "The person's memory has opened in their browser, where they review. If they see nothing",
            Err(_) => "The person reviews in their browser. For that",
        };
        Some(format!("{lead}, give them this link: {}", self.link()?))
    }
}
