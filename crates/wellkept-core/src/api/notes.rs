//! The requests that write a note. From the person it is accepted at once, and from anybody else it is a proposal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::note_fields::{Condition, NoteFields};
use super::request::{Channel, Request};
use crate::{Caller, Draft, Item, Person, Relation, Result};

/// The note that a request wrote.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Written {
    pub item: Item,
    /// An accepted note that it seems to contradict, and that the person can have it replace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contradicts: Option<Box<Item>>,
}

impl Written {
    fn of(item: Item, caller: &Caller) -> Result<Self> {
        Ok(Self { contradicts: caller.contradicted_by(item.id)?.map(Box::new), item })
    }
}

/// Keeps or proposes a note.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Remember {
    /// One claim that makes sense by itself
    pub text: String,
    /// Where it goes; for a token, by default its first space
    pub space: Option<String>,
    #[serde(flatten)]
    pub fields: NoteFields,
    /// Only propose it, even if it is the person's. Over MCP and HTTP every note is a proposal.
    #[serde(skip)]
    pub propose: bool,
}

impl Request for Remember {
    type Answer = Written;

    fn run(self, caller: &Caller, _: Channel) -> Result<Written> {
        let draft = self.fields.into_draft(self.text, self.space, caller.clock())?;
        Written::of(caller.remember(&Draft { propose: self.propose, ..draft })?, caller)
    }
}

impl Remember {
    /// Accepts this note in the place of `old`, keeping the two fields that no argument can give.
    pub fn supersede(self, person: &Person, old: &str) -> Result<Written> {
        let kept = person.successor_draft(old)?.details;
        let mut draft = self.fields.into_draft(self.text, self.space, person.clock())?;
        draft.details.state = kept.state;
        draft.details.delegation = kept.delegation;
        Ok(Written { item: person.supersede(old, &draft)?, contradicts: None })
    }
}

/// Sets an alternative aside until a condition arrives.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Park {
    /// The alternative
    pub text: String,
    /// Why it is set aside
    pub reason: String,
    /// The decision, plan or document that it branches from
    pub from: Option<String>,
    /// A source for it
    #[serde(default)]
    pub cite: Vec<String>,
    /// Where it goes
    pub space: Option<String>,
    /// Its project, if not the current repository
    pub project: Option<String>,
    /// It belongs to no project
    #[serde(default)]
    pub everywhere: bool,
    #[serde(flatten)]
    pub condition: Condition,
}

impl Request for Park {
    type Answer = Written;

    fn run(self, caller: &Caller, _: Channel) -> Result<Written> {
        let Self { text, reason, from, cite, space, project, everywhere, condition } = self;
        let fields = NoteFields { rationale: Some(reason), cite, project, everywhere, condition, ..Default::default() };
        let mut draft = fields.into_draft(text, space, caller.clock())?;
        draft.relations.extend(from.map(|from| (Relation::BranchedFrom, from)));
        Ok(Written { item: caller.park(&draft)?, contradicts: None })
    }
}
