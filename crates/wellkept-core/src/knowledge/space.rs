//! Spaces: named collections, each with a purpose and an audience.

use serde::{Deserialize, Serialize};

use super::vocabulary;
use crate::evidence::project::Project;
use crate::id::Noun;
use crate::store::body::Shelf;
use crate::{Error, Id, Result};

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
        }
    }

    pub(crate) fn closed(self) -> Self {
        Self { open_to_agents: false, audience: Audience::Internal, ..self }
    }

    pub(crate) fn check_holds_conversations(&self) -> Result<()> {
        let refusal = || format!("the space {} is public, so it holds no conversation. Choose another.", self.name);
        (self.audience == Audience::Internal).then_some(()).ok_or_else(|| Error::Refused(refusal()))
    }

    pub(crate) fn record(&self) -> Shelf {
        Shelf::Record(self.name.clone())
    }

    pub(crate) fn folder(&self) -> String {
        format!("spaces/{}", self.name)
    }

    pub(crate) fn admits(&self, project: Option<&Project>) -> bool {
        self.limited_to.is_empty() || self.limited_to.iter().any(|limit| limit.covers(project))
    }
}

/// A name becomes a folder, so it is one word in one letter case.
fn valid_name(name: &str) -> Result<String> {
    let name = name.trim().to_lowercase();
    let plain = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'));
    if plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 50 {
        return Ok(name);
    }
    Err(Error::Invalid(format!("{name:?} cannot name a space. Use up to 50 letters, digits, `-` and `_`.")))
}
