//! The few pieces of HTTP that the pages, the token API and MCP over HTTP all need. It knows none of their routes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use axum::Json;
use axum::extract::rejection::BytesRejection;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::render::failure;

/// For every request but a file dropped on a page.
pub(crate) const MOST_BODY_BYTES: usize = 8 << 20;

/// Runs library calls, which block, away from the thread that serves connections.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// What the server shares between requests stays usable whatever became of one of them.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) type Shared<T> = axum::extract::State<Arc<T>>;

pub(crate) fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"error": message}))).into_response()
}

/// Empty if the header is missing or is not text.
pub(crate) fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// The answer to a token's request that failed.
pub(crate) fn token_failure(error: &anyhow::Error) -> Response {
    refusal(failure::http_status(error), &failure::for_token(error))
}

/// The answer to a token's request whose body is too large or was cut short.
pub(crate) fn unreadable_body(rejection: &BytesRejection) -> Response {
    let message = format!("the body could not be read. Send at most {} MB at a time.", MOST_BODY_BYTES >> 20);
    refusal(rejection.status(), &message)
}

/// The fields of a query string or a form, in order. Bytes that are not UTF-8 are replaced, so it cannot fail.
pub(crate) fn decode_pairs(encoded: &[u8]) -> Vec<(String, String)> {
    serde_urlencoded::from_bytes(encoded).unwrap_or_default()
}

/// The owner's pages, as an MCP server may use them: it can have them opened, and never learns their key.
pub(crate) trait Pages: Send + Sync {
    /// An address that opens them in the person's browser.
    fn link(&self) -> anyhow::Result<String>;
    fn open(&self) -> anyhow::Result<()>;
}
