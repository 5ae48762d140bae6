//! The owner's pages. Each is a function from a visit to a reply.

mod activity;
mod admin;
mod branches;
mod brief;
mod conversation;
mod correct;
mod document;
mod file;
mod forget;
mod graph;
mod home;
mod import;
mod library;
mod model;
mod new_note;
mod note;
mod project;
mod review;
mod search;
mod space;
mod spaces;
mod supersede;
mod tokens;
mod upkeep;
mod wiki;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::from_fn_with_state;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, get, on, post};
use maud::Markup;
use wellkept_core::tokens::Secret;
use wellkept_core::{Error, ItemType, Places, Vault};

use super::fields::Fields;
use super::html::layout;
use super::html::words::{self, capital};
use super::key_auth;
use super::visit::{App, Reply, Visit};
use crate::render::failure::Usage;
use crate::render::failure::{for_page, http_status};
use crate::transport::{MOST_BODY_BYTES, Shared, blocking, lock};

type Page = fn(&Visit) -> Result<Reply>;

const READS: &[(&str, Page)] = &[
    ("/", home::show),
    ("/review", review::show),
    ("/review/count", review::count),
    ("/review/turn", review::turn),
    ("/search", search::show),
    ("/library", library::show),
    ("/show/{subject}", show),
    ("/projects/{subject}", project::show),
    ("/file", file::show),
    ("/handoff/{subject}", branches::handoff),
    ("/new", new_note::show),
    ("/link/{subject}", correct::choose_link),
    ("/forget/{subject}", forget::preview),
    ("/spaces", spaces::list),
    ("/spaces/{subject}", space::show),
    ("/admin", admin::show),
    ("/brief", brief::preview),
    ("/import", import::show),
    ("/import/progress", import::progress),
];

const WRITES: &[(&str, Page)] = &[
    ("/review", review::decide),
    ("/new", new_note::write),
    ("/show/{subject}", correct::change),
    ("/forget/{subject}", forget::confirm),
    ("/projects/{subject}", project::change),
    ("/spaces", spaces::create),
    ("/spaces/{subject}", spaces::change),
    ("/admin", admin::act),
];

/// These hold nothing of the vault's, so the locked page can use them too.
const ASSETS: [(&str, &str, &str); 3] = [
    ("/style.css", "text/css; charset=utf-8", include_str!("../assets/style.css")),
    ("/app.js", "text/javascript; charset=utf-8", include_str!("../assets/app.js")),
    ("/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub(crate) fn router(vault: &Vault, places: Places, key: Secret, address: SocketAddr) -> Router {
    // The folder that the server happened to start in narrows no page.
    let person = vault.person(None);
    let app = Arc::new(App {
        vault: vault.clone(),
        person,
        address,
        started_in: std::env::current_dir().ok(),
        places,
        previews: Default::default(),
        sittings: Default::default(),
        progress: Default::default(),
        outcome: Default::default(),
    });
    let mut router = Router::new().route("/import", post(import::upload)).fallback(handler(missing));
    for (method, pages) in [(MethodFilter::GET, READS), (MethodFilter::POST, WRITES)] {
        router = pages.iter().fold(router, |router, (path, page)| router.route(path, on(method, handler(*page))));
    }
    router = router.layer(from_fn_with_state(Arc::new(key), key_auth::check));
    for (path, media, text) in ASSETS {
        router = router.route(path, get(([(header::CONTENT_TYPE, media)], text)));
    }
    router.with_state(app)
}

type Request = (Shared<App>, Option<Path<String>>, Uri, Result<Bytes, BytesRejection>);

fn handler(page: Page) -> impl Fn(Request) -> Answer + Clone {
    move |(State(app), subject, uri, form)| {
        let form = match form {
            Ok(form) => form,
            Err(rejection) => return Box::pin(std::future::ready(unread(&rejection))) as Answer,
        };
        let fields = Fields::decode(&[uri.query().unwrap_or_default().as_bytes(), b"&", &form].concat());
        // Links are made from the fields, and the key must not get into them.
        let fields = fields.without("token");
        let subject = subject.map(|Path(subject)| subject).unwrap_or_default();
        Box::pin(answer(Visit { app, path: uri.path().to_owned(), subject, fields }, page))
    }
}

type Answer = std::pin::Pin<Box<dyn Future<Output = Response> + Send>>;

async fn answer(visit: Visit, page: impl FnOnce(&Visit) -> Result<Reply> + Send + 'static) -> Response {
    let respond = move || {
        Ok(match page(&visit) {
            Ok(Reply::Page { title, body, space }) => {
                // What is added from `personal` is left to routing, which may know a closer place for it.
                let space = space.filter(|name| name != "personal").and_then(|name| spaces::named(&visit, &name).ok());
                Html(layout::page(&visit, title, space.as_ref(), body).into_string()).into_response()
            }
            Ok(Reply::Part(part)) => Html(part.into_string()).into_response(),
            Ok(Reply::Go(url)) => Redirect::to(&url).into_response(),
            Ok(Reply::Done(url, outcome)) => {
                *lock(&visit.app.outcome) = Some((url.split('?').next().unwrap_or_default().to_owned(), outcome));
                Redirect::to(&url).into_response()
            }
            Err(error) => failed(http_status(&error), visit.sentence(&capital(for_page(&error)))),
        })
    };
    blocking(respond).await.unwrap_or_else(|error| failure(&error))
}

fn failure(error: &anyhow::Error) -> Response {
    refusal(http_status(error), &for_page(error))
}

fn refusal(status: StatusCode, message: &str) -> Response {
    failed(status, words::message(message))
}

fn failed(status: StatusCode, message: Markup) -> Response {
    (status, Html(layout::failure(status, message).into_string())).into_response()
}

fn unread(rejection: &BytesRejection) -> Response {
    let message = format!(
        "the form could not be read. It may hold at most {} MB: go back and shorten it, or drop a long text as a file.",
        MOST_BODY_BYTES >> 20
    );
    refusal(rejection.status(), &message)
}

fn missing(_: &Visit) -> Result<Reply> {
    Err(Error::not_found("there is no such page. Try a search.").into())
}

fn unknown_act(act: &str) -> anyhow::Error {
    Usage(format!("{act:?} is nothing that can be done here. Reload the page.")).into()
}

/// Opens whatever a citation names.
fn show(visit: &Visit) -> Result<Reply> {
    if visit.fields.get("part").is_some() {
        return Ok(Reply::Part(search::within(visit, visit.subject.parse()?)?));
    }
    let mut filter = visit.filter(conversation::TURNS)?;
    filter.limit = Some(conversation::TURNS);
    let seen = visit.seen(&visit.subject, &filter);
    let shown = visit.show(&visit.subject, &filter)?;
    let space = shown.item.space.clone();
    if matches!(shown.item.item_type, ItemType::Page | ItemType::Subject) {
        return Ok(Reply::Go(wiki::address_of(visit, &shown.item)?));
    }
    let seen = seen?;
    let page = match shown.item.item_type {
        ItemType::Note => note::show(visit, &shown, seen),
        ItemType::Conversation => conversation::show(visit, &shown, seen, filter.offset, None),
        ItemType::Turn => conversation::around(visit, &shown.item, seen),
        ItemType::Document | ItemType::Passage => document::show(visit, shown, seen),
        ItemType::Space => Ok(Reply::Go(super::html::space_url(&space))),
        _ => missing(visit),
    };
    Ok(page?.within(Some(&space)))
}
