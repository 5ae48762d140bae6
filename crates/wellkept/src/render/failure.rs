//! Puts a failure into words for each front end's reader. No front end looks inside an error anywhere else.

use std::fmt;

use axum::http::StatusCode;
use wellkept_core::{Error, Missing};

use super::next_step;

/// A mistake in the use of one front end, which the library never sees: flags that clash, or a form that is not filled in.
#[derive(Debug)]
pub(crate) struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Whether the request was put wrongly, as opposed to having failed.
pub(crate) fn is_usage(error: &anyhow::Error) -> bool {
    error.is::<Usage>() || matches!(error.downcast_ref(), Some(Error::Argument { .. }))
}

/// The fault, then its causes, and the next step last, though that was given with the fault.
pub(crate) fn for_terminal(error: &anyhow::Error) -> String {
    if let Some(Error::Argument { name, cause }) = error.downcast_ref() {
        return format!("--{}: {cause}", name.replace('_', "-"));
    }
    match (error.to_string().split_once(". "), error.chain().nth(1)) {
        (Some((fault, next)), Some(cause)) => format!("{fault}: {cause}. {}.", next.trim_end_matches('.')),
        _ => with_next_step(error, next_step::in_terminal),
    }
}

/// For an agent on this machine, over MCP.
pub(crate) fn for_agent(error: &anyhow::Error) -> String {
    with_next_step(error, next_step::for_program)
}

/// For the owner's pages.
pub(crate) fn for_page(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Error::NotFound(Missing::Reference(_))) => "that is not kept, or was forgotten. Try a search.".to_owned(),
        _ => with_next_step(error, next_step::on_page),
    }
}

/// A failure as a token's holder is told it. The vault's own troubles name its files, which are for the owner's eyes.
pub(crate) fn for_token(error: &anyhow::Error) -> String {
    let is_about_the_request = is_usage(error)
        || matches!(
            error.downcast_ref(),
            Some(Error::Invalid(_) | Error::NotFound(_) | Error::Refused(_) | Error::Busy)
        );
    if is_about_the_request {
        with_next_step(error, next_step::for_program)
    } else {
        "the vault could not answer. Ask its owner to run `kept verify`.".to_owned()
    }
}

pub(crate) fn http_status(error: &anyhow::Error) -> StatusCode {
    match error.downcast_ref() {
        Some(Error::Invalid(_)) => StatusCode::BAD_REQUEST,
        Some(Error::NotFound(_)) => StatusCode::NOT_FOUND,
        Some(Error::Refused(_)) => StatusCode::FORBIDDEN,
        Some(Error::Damaged(_)) => StatusCode::CONFLICT,
        Some(Error::Busy) => StatusCode::SERVICE_UNAVAILABLE,
        _ if is_usage(error) => StatusCode::BAD_REQUEST,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn with_next_step(error: &anyhow::Error, next_step: fn(&Error) -> Option<String>) -> String {
    match error.downcast_ref().and_then(next_step) {
        Some(step) => format!("{error:#} {step}"),
        None => format!("{error:#}"),
    }
}
