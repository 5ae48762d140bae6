//! The owner's way in: a link whose token becomes a cookie.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use wellkept_core::internal::Secret;

use crate::web::Shared;
use crate::web::fields::Fields;
use crate::web::guard::refusal;
use crate::web::html::layout;

/// The longest that browsers keep a cookie. The key itself ends with the process.
const COOKIE_SECONDS: u32 = 400 * 24 * 60 * 60;
const PROXY_HEADERS: [&str; 5] = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"];

pub(super) struct Door {
    key: Secret,
    cookie: String,
}

impl Door {
    /// Browsers share cookies between ports, so each server's has its own name.
    pub(super) fn new(key: Secret, port: u16) -> Self {
        Self { key, cookie: format!("kept-{port}") }
    }

    fn knows(&self, headers: &HeaderMap) -> bool {
        // Another program's cookie may hold any bytes.
        let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let line = lines.collect::<Vec<_>>().join(";");
        let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        cookies.any(|(name, value)| name == self.cookie && self.key.matches(value))
    }

    /// Sets the cookie, and takes the token out of the address bar.
    fn open(&self) -> Response {
        let cookie =
            format!("{}={}; HttpOnly; SameSite=Strict; Path=/; Max-Age={COOKIE_SECONDS}", self.cookie, self.key);
        ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
    }
}

pub(super) async fn admit(State(door): Shared<Door>, request: Request, next: Next) -> Response {
    let (headers, query) = (request.headers(), Fields::decode(request.uri().query().unwrap_or_default().as_bytes()));
    if PROXY_HEADERS.iter().any(|name| headers.contains_key(*name)) {
        refusal(StatusCode::FORBIDDEN, "the owner's pages are not served through a proxy. Open them on their machine.")
    } else if query.get("token").is_some_and(|token| door.key.matches(token)) {
        door.open()
    } else if !door.knows(headers) {
        (StatusCode::UNAUTHORIZED, Html(layout::locked().into_string())).into_response()
    } else if !request.method().is_safe() && !headers.contains_key(header::ORIGIN) {
        // A browser names the origin of every write, and the guard has refused any but our own.
        refusal(StatusCode::FORBIDDEN, "a change must come from one of the app's own pages. Reload it and try again.")
    } else {
        next.run(request).await
    }
}
