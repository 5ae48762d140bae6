//! Arguments that the MCP tools and the HTTP API have in common.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::briefs::{Aim, Bounds};
use crate::flags::{Moment, Page};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Open {
    /// A citation, an id, or a space's name
    #[serde(rename = "ref", alias = "citation", alias = "id")]
    pub reference: String,
    #[serde(flatten)]
    pub moment: Moment,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Context {
    /// The work at hand, in a sentence
    pub purpose: String,
    /// Only this space
    pub space: Option<String>,
    #[serde(flatten)]
    pub aim: Aim,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Resume {
    /// A document, thread, plan or conversation, or a project's name; by default the current project
    #[serde(rename = "ref", alias = "about", alias = "id")]
    pub reference: Option<String>,
    /// Only this space
    pub space: Option<String>,
    #[serde(flatten)]
    pub bounds: Bounds,
}
