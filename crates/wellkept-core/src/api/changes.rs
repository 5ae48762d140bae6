//! The requests that change a note's place among the others. Each is itself a note, so an agent's is a proposal.

use schemars::JsonSchema;
use serde::Deserialize;

use super::note_fields::{Condition, NoteFields};
use super::notes::{Remember, Written};
use super::request::{Channel, Request};
use crate::{Attention, Caller, DocumentState, Error, Relation, Result};

/// The verbs `link`, `close`, `attention` and `companion`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Change {
    Link { from: String, relation: Relation, to: String, why: Option<String> },
    Close { note: String, outcome: String },
    Tick { plan: String, step: usize, outcome: Option<String> },
    Attention { note: String, attention: Attention, reason: String, until: Condition },
    Companion { document: String, purpose: Option<String>, state: Option<DocumentState> },
}

impl Change {
    /// Reads the one-line form of [`Propose::change`]. `text` is the reason, the outcome or the purpose.
    fn read(line: &str, text: String, until: Condition) -> Result<Self> {
        Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["link", from, relation, to] => {
                Self::Link { from: from.into(), relation: relation.parse()?, to: to.into(), why: Some(text) }
            }
            ["close", note] => Self::Close { note: note.into(), outcome: text },
            ["close", plan, "step", step] if let Ok(step) = step.parse() => {
                Self::Tick { plan: plan.into(), step, outcome: Some(text) }
            }
            ["attention", note, attention] => {
                Self::Attention { note: note.into(), attention: attention.parse()?, reason: text, until }
            }
            ["companion", document, state] => {
                Self::Companion { document: document.into(), purpose: Some(text), state: Some(state.parse()?) }
            }
            _ => {
                let fault = "`change` is not in one of the forms that its description gives";
                return Err(Error::invalid(format!("{fault}. Correct it, or leave it out.")));
            }
        })
    }
}

impl Request for Change {
    type Answer = Written;

    fn run(self, caller: &Caller, _: Channel) -> Result<Written> {
        let item = match self {
            Self::Link { from, relation, to, why } => caller.link(&from, relation, &to, why.as_deref()),
            Self::Close { note, outcome } => caller.close(&note, &outcome),
            Self::Tick { plan, step, outcome } => caller.tick(&plan, step, outcome.as_deref()),
            Self::Attention { note, attention, reason, until } => {
                caller.attend_until(&note, attention, &reason, &until.into_details(caller.clock())?)
            }
            Self::Companion { document, purpose, state } => caller.accompany(&document, purpose.as_deref(), state),
        }?;
        Ok(Written { item, contradicts: None })
    }
}

/// A [`Remember`] or a [`Change`] in one set of arguments, so that an agent needs only one tool for writing.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Propose {
    /// One claim that makes sense by itself. With `change`, the reason or outcome
    pub text: String,
    /// The space to propose it to; `notebook` is your own
    pub space: Option<String>,
    /// Proposes a change instead of a note: "link FROM RELATION TO", "close ID", "close PLAN step 2",
    /// "attention ID dormant" or "companion DOCUMENT STATE"
    pub change: Option<String>,
    #[serde(flatten)]
    pub fields: NoteFields,
}

impl Request for Propose {
    type Answer = Written;

    fn run(self, caller: &Caller, channel: Channel) -> Result<Written> {
        let Self { text, space, change, fields } = self;
        match change {
            Some(line) => Change::read(&line, text, fields.condition)?.run(caller, channel),
            None => Remember { text, space, fields, propose: false }.run(caller, channel),
        }
    }
}
