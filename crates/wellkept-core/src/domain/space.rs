//! Spaces: named collections, each with a purpose and an audience.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::project::Project;
use super::vocabulary;
use crate::id::Noun;
use crate::platform::is_reserved_name;
use crate::store::body::Partition;
use crate::store::ledger::Line;
use crate::{Error, Id, Operation, Result};

vocabulary! {
    #[derive(Default)]
    pub enum Audience {
        /// The person and their agents.
        #[default]
        Internal,
        /// May be served to outsiders.
        Public,
    }
}

/// The space that every vault has from the start.
pub(crate) const PERSONAL: Id = Id::new(Noun::Space, 0);

/// A space's charter. It is a sealed body, so who may read a space changes only by receipt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Space {
    pub id: Id,
    pub name: String,
    pub purpose: String,
    /// When to read the space, and what a good note in it looks like.
    pub guidance: String,
    pub audience: Audience,
    pub open_to_agents: bool,
    /// Unless empty, agents reach the space only while they work in one of these.
    pub limited_to: Vec<Project>,
    /// New conversations and notes of these projects go here.
    pub routed: Vec<Project>,
    /// The one agent that may read it.
    pub notebook_of: Option<String>,
    pub retired: bool,
    /// The one model beyond this machine that may be sent the space's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_allowed: Option<String>,
    /// Agents may be handed its unread conversations to compile.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agents_compile: bool,
    #[serde(default)]
    pub upkeep: Upkeep,
    #[serde(default)]
    pub sharing: Sharing,
}

/// When a space is compiled and put in order with nobody watching.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Upkeep {
    /// Whether that happens at all.
    pub sleep: bool,
    /// It is due when this many notes wait, or when any has waited this many hours.
    pub waiting_notes: u32,
    pub waiting_hours: u32,
    /// The least time between two passes.
    pub pause_minutes: u32,
    /// It does not start while this many unattended passes run.
    pub at_once: u32,
    pub unattended_model: bool,
}

impl Default for Upkeep {
    fn default() -> Self {
        Self {
            sleep: true,
            waiting_notes: 15,
            waiting_hours: 48,
            pause_minutes: 60,
            at_once: 2,
            unattended_model: false,
        }
    }
}

/// How a space's record is synced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sharing {
    pub remote: Option<String>,
    /// The person has said that only they push to the remote.
    pub own: bool,
    /// For each writer, the length of its ledger beyond which receipts came from the remote.
    pub arrived: BTreeMap<String, u64>,
    /// The same for earlier remotes that were not the person's own. Trusting the present one says nothing of these.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub foreign: BTreeMap<String, u64>,
}

impl Sharing {
    /// Whether all that vouches for the receipt is that somebody could push it.
    pub(crate) fn distrusts(&self, line: &Line) -> bool {
        is_beyond(&self.foreign, line) || !self.own && self.has_brought(line)
    }

    pub(crate) fn has_brought(&self, line: &Line) -> bool {
        is_beyond(&self.arrived, line)
    }

    pub(crate) fn turn_to(&mut self, remote: Option<String>) {
        if remote != self.remote && !self.own {
            self.foreign.extend(self.arrived.clone());
        }
        self.remote = remote;
    }
}

fn is_beyond(marks: &BTreeMap<String, u64>, line: &Line) -> bool {
    marks.get(&line.writer).is_some_and(|from| line.head.length > *from)
}

impl Space {
    pub(crate) fn new(name: &str, purpose: &str) -> Result<Self> {
        Ok(Self {
            id: Id::random(Noun::Space),
            name: valid_name(name)?,
            purpose: purpose.to_owned(),
            ..Self::personal()
        })
    }

    pub(crate) fn personal() -> Self {
        Self {
            id: PERSONAL,
            name: "personal".to_owned(),
            purpose: "Everything that has no other space.".to_owned(),
            guidance: String::new(),
            audience: Audience::Internal,
            open_to_agents: true,
            limited_to: Vec::new(),
            routed: Vec::new(),
            notebook_of: None,
            retired: false,
            model_allowed: None,
            agents_compile: false,
            upkeep: Upkeep::default(),
            sharing: Sharing::default(),
        }
    }

    pub(crate) fn closed(self) -> Self {
        Self { open_to_agents: false, model_allowed: None, agents_compile: false, audience: Audience::Internal, ..self }
    }

    /// A few words for each way in which this charter differs from an earlier one.
    pub(crate) fn changes_from(&self, old: &Self) -> Vec<&'static str> {
        let is_public = self.audience == Audience::Public;
        let has_consent = self.model_allowed.is_some();
        let changes = [
            (self.purpose != old.purpose, "a new purpose"),
            (self.guidance != old.guidance, "new guidance"),
            (self.audience != old.audience, if is_public { "made public" } else { "no longer public" }),
            (self.open_to_agents && !old.open_to_agents, "opened to agents"),
            (!self.open_to_agents && old.open_to_agents, "closed to agents"),
            (self.limited_to != old.limited_to, "the projects that it is limited to"),
            (self.routed != old.routed, "the projects that go to it"),
            (self.retired != old.retired, if self.retired { "retired" } else { "brought back" }),
            (
                self.model_allowed != old.model_allowed,
                if has_consent { "opened to a model" } else { "closed to models" },
            ),
            (self.agents_compile != old.agents_compile, "whether agents may compile it"),
            (self.upkeep != old.upkeep, "its unattended work"),
            (self.sharing != old.sharing, "how it is synced"),
        ];
        changes.into_iter().filter(|(differs, _)| *differs).map(|(_, words)| words).collect()
    }

    /// The guidance or the purpose, if `motion` is about either.
    pub(crate) fn words_changed_by(&mut self, operation: &Operation) -> Option<&mut String> {
        match operation {
            Operation::Guide { .. } => Some(&mut self.guidance),
            Operation::Describe { .. } => Some(&mut self.purpose),
            _ => None,
        }
    }

    /// Nobody reads it but the person and their agents.
    pub(crate) fn is_private(&self) -> bool {
        self.audience == Audience::Internal && (self.sharing.remote.is_none() || self.sharing.own)
    }

    pub(crate) fn check_holds_conversations(&self) -> Result<()> {
        let refusal = || format!("the space {} is public, so it holds no conversation. Choose another.", self.name);
        (self.audience == Audience::Internal).then_some(()).ok_or_else(|| Error::refused(refusal()))
    }

    pub(crate) fn record(&self) -> Partition {
        Partition::Record(self.name.clone())
    }

    pub(crate) fn folder(&self) -> String {
        format!("spaces/{}", self.name)
    }

    pub(crate) fn admits(&self, project: Option<&Project>) -> bool {
        self.limited_to.is_empty() || self.limited_to.iter().any(|limit| limit.covers(project))
    }
}

/// A name becomes a folder, so it is one word in one letter case.
pub(crate) fn valid_name(name: &str) -> Result<String> {
    let name = name.trim().to_lowercase();
    let plain = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'));
    if is_reserved_name(&name) {
        return Err(Error::invalid(format!("{name:?} cannot name a folder on Windows. Choose another name.")));
    } else if plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 50 {
        return Ok(name);
    }
    Err(Error::invalid(format!("{name:?} cannot name a space. Use up to 50 letters, digits, `-` and `_`.")))
}
