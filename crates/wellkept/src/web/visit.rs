//! One request from the owner's browser, and what a page may answer.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::api::{Channel, Moment, Narrowing, Request};
use wellkept_core::sitting::{Decided, Sitting};
use wellkept_core::{Filter, Forgetting, Person, Places, Seen, Vault};

use super::fields::Fields;

/// What the pages share. The vault is read afresh for each request.
pub(super) struct App {
    pub vault: Vault,
    pub person: Person,
    pub address: SocketAddr,
    pub started_in: Option<PathBuf>,
    pub places: Places,
    /// The latest previews of forgetting, by ticket, so that what is destroyed is what was shown.
    pub previews: Mutex<VecDeque<(String, Forgetting)>>,
    /// The sittings of review, the one last used first.
    pub sittings: Mutex<VecDeque<OpenSitting>>,
    /// How far the import of a dropped file has come.
    pub progress: Mutex<String>,
    /// How the last change ended, and the path of the page that is to say so, once.
    pub outcome: Mutex<Option<(String, Markup)>>,
}

/// A sitting, and the ticket by which its tab's address names it.
pub(super) struct OpenSitting {
    pub ticket: String,
    pub sitting: Sitting,
    /// What the last step undid, if it was an undo.
    pub undone: Option<Decided>,
}

#[derive(Clone)]
pub(super) struct Visit {
    pub app: Arc<App>,
    pub path: String,
    /// The citation or space that the path names, if any.
    pub subject: String,
    /// The query, or the form.
    pub fields: Fields,
}

pub(super) enum Reply {
    Page {
        /// Never stored words, which would outlive a forget in the browser's history.
        title: &'static str,
        body: Markup,
        /// The space that the page is in, to which a new note or a dropped file goes.
        space: Option<String>,
    },
    /// For the script to put into a page.
    Part(Markup),
    Go(String),
    /// Goes to a page, which says how a change ended.
    Done(String, Markup),
}

impl Reply {
    pub(super) fn page(title: &'static str, body: Markup) -> Result<Self> {
        Ok(Self::Page { title, body, space: None })
    }

    pub(super) fn within(mut self, name: Option<&str>) -> Self {
        if let Self::Page { space, .. } = &mut self {
            *space = name.map(str::to_owned);
        }
        self
    }

    pub(super) fn done(url: &str, what: &str) -> Result<Self> {
        Ok(Self::Done(url.to_owned(), html! { p.done role="status" { (what) } }))
    }
}

impl Deref for Visit {
    type Target = Person;

    fn deref(&self) -> &Person {
        &self.app.person
    }
}

impl Visit {
    pub(super) fn run<R: Request>(&self, request: R) -> Result<R::Answer> {
        Ok(request.run(self, Channel::Local)?)
    }

    /// What the query asks for. It takes one more than a `page`, to tell whether another follows.
    pub(super) fn filter(&self, page: usize) -> Result<Filter> {
        let mut filter = self.fields.arguments::<Narrowing>()?.filter(self.clock())?;
        filter.limit = Some(page + 1);
        Ok(filter)
    }

    /// The owner in the project's checkout, if one is known, so that git can be asked.
    pub(super) fn in_project(&self, project: &str) -> Result<Person> {
        Ok(self.app.vault.person(self.app.started_in.as_deref()).working_in(project)?)
    }

    /// The owner, for a change that is refused if the form is out of date.
    pub(super) fn as_seen(&self) -> Result<Person> {
        Ok(self.having_seen(&[self.fields.get("seen").unwrap_or_default().parse::<Seen>()?]))
    }

    /// The bytes of `text` that the link to a hit asks to have marked, written as `3-9.12-20`.
    pub(super) fn marks(&self, text: &str) -> Vec<Range<usize>> {
        let range = |written: &str| {
            let (start, end) = written.split_once('-')?;
            Some(start.parse().ok()?..end.parse().ok()?).filter(|range| text.get(range.clone()).is_some())
        };
        self.fields.get("marks").unwrap_or_default().split('.').filter_map(range).collect()
    }

    /// The time that the owner is looking from, which links carry along.
    pub(super) fn moment(&self) -> Fields {
        self.fields.only(&["as_of", "known_at"])
    }

    pub(super) fn moment_filter(&self) -> Result<Filter> {
        Ok(self.fields.arguments::<Moment>()?.filter(self.clock())?)
    }
}
