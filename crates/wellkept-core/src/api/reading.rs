//! The requests that find and open what is kept: `search`, `recall`, `list`, `show` and `trace`.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::narrowing::{Moment, Narrowing, Paging};
use super::request::{Channel, MOST_MCP_ITEMS, Request};
use super::values::word_schema;
use crate::{Caller, Filter, Found, ItemType, Listing, Query, Result, Shown};

/// Finds by words.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Search {
    /// Distinctive words, or a question. Put an exact phrase in double quotes
    pub query: String,
    /// Only `turn`, `note` or `passage`
    #[serde(rename = "type", default)]
    #[schemars(schema_with = "types_schema")]
    pub types: Vec<ItemType>,
    #[serde(flatten)]
    pub narrowing: Narrowing,
    /// As in [`Query`]. It cannot be sent over MCP or HTTP.
    #[serde(skip)]
    pub per_conversation: Option<usize>,
    /// As in [`Query`]. It cannot be sent over MCP or HTTP.
    #[serde(skip)]
    pub explain: bool,
    /// As in [`Query`]. It cannot be sent over MCP or HTTP.
    #[serde(skip)]
    pub prefix: bool,
}

impl Search {
    /// The types of item that can be searched for.
    pub const TYPES: &[&str] = &["turn", "note", "passage", "conversation", "document"];

    fn into_query(self, caller: &Caller, channel: Channel) -> Result<Query> {
        let filter = limited(&self.narrowing, caller, channel)?;
        Ok(Query {
            types: self.types,
            per_conversation: self.per_conversation,
            explain: self.explain,
            prefix: self.prefix,
            ..Query::new(self.query, filter)
        })
    }
}

fn types_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"type": "string", "enum": Search::TYPES}})
}

impl Request for Search {
    type Answer = Found;

    fn run(self, caller: &Caller, channel: Channel) -> Result<Found> {
        caller.search(&self.into_query(caller, channel)?)
    }
}

/// Finds by words and by meaning, with what is connected.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Recall {
    #[serde(flatten)]
    pub search: Search,
    /// As in [`Query`]. It cannot be sent over MCP or HTTP.
    #[serde(skip)]
    pub rerank: bool,
}

impl Request for Recall {
    type Answer = Found;

    fn run(self, caller: &Caller, channel: Channel) -> Result<Found> {
        caller.recall(&Query { rerank: self.rerank, ..self.search.into_query(caller, channel)? })
    }
}

/// Lists everything of one sort.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct List {
    /// What to list. A token is given no conversations
    #[schemars(schema_with = "word_schema::<Listing>")]
    pub of: Listing,
    #[serde(flatten)]
    pub narrowing: Narrowing,
}

impl Request for List {
    type Answer = Found;

    fn run(self, caller: &Caller, channel: Channel) -> Result<Found> {
        caller.list(self.of, &limited(&self.narrowing, caller, channel)?)
    }
}

fn limited(narrowing: &Narrowing, caller: &Caller, channel: Channel) -> Result<Filter> {
    Ok(Filter { limit: channel.limit(narrowing.paging.limit)?, ..narrowing.filter(caller.clock())? })
}

/// One thing, as it was at one time.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Target {
    /// A citation, an id, or a space's name
    #[serde(rename = "ref")]
    pub reference: String,
    #[serde(flatten)]
    pub moment: Moment,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Target {
    fn filter(&self, caller: &Caller, channel: Channel, usual_for_model: usize) -> Result<Filter> {
        let limit = channel.limit_or(self.paging.limit, usual_for_model)?;
        Ok(Filter { limit, offset: self.paging.offset, ..self.moment.filter(caller.clock())? })
    }
}

/// Opens one thing, with what is in it or around it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Show(pub Target);

impl Request for Show {
    type Answer = Shown;

    fn run(self, caller: &Caller, channel: Channel) -> Result<Shown> {
        caller.show(&self.0.reference, &self.0.filter(caller, channel, MOST_MCP_ITEMS / 2)?)
    }
}

/// Says what one thing rests on, what it affects, and what has been done to it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Trace(pub Target);

impl Request for Trace {
    type Answer = crate::Trace;

    fn run(self, caller: &Caller, channel: Channel) -> Result<crate::Trace> {
        caller.trace(&self.0.reference, &self.0.filter(caller, channel, MOST_MCP_ITEMS)?)
    }
}
