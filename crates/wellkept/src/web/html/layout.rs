//! The frame around every page.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};
use wellkept_core::{Audience, SpaceFacts};

use super::query;
use crate::transport::lock;
use crate::web::visit::Visit;

const PLACES: [(&str, &str); 6] = [
    ("/", "Today"),
    ("/review", "Review"),
    ("/search", "Search"),
    ("/library", "Library"),
    ("/spaces", "Spaces"),
    ("/admin", "Admin"),
];

pub(in crate::web) fn page(visit: &Visit, title: &str, space: Option<&SpaceFacts>, body: Markup) -> Markup {
    let outcome = lock(&visit.app.outcome).take_if(|(path, _)| *path == visit.path);
    let body = html! { @if let Some((_, outcome)) = outcome { (outcome) } (body) };
    document(title, framed(&visit.path, space, body))
}

pub(in crate::web) fn failure(status: StatusCode, message: Markup) -> Markup {
    let title = if status == StatusCode::NOT_FOUND { "Nothing here" } else { "That did not work" };
    let body = html! {
        h1 { (title) }
        p #failure .failure role="alert" { (message) }
        p { a.button href="/" { "Back to today" } }
    };
    document(title, framed("", None, body))
}

pub(in crate::web) fn locked() -> Markup {
    let body = html! {
        main #locked .locked hidden {
            img src="/icon.svg" alt="" width="48" height="48";
            h1 { "This memory is private" }
            p #failure {
                "Open the link that " code { "kept serve" } " printed, or ask your assistant to open your memory. "
                "The link is new each time."
            }
            p { a.button href="/" { "I have opened it" } }
        }
        noscript.locked { "These pages need JavaScript, which sends the key that opens them." }
    };
    document("Private", body)
}

/// Who beyond the owner and their agents can read a space, if anybody can.
pub(in crate::web) fn exposure(space: &SpaceFacts) -> Option<&'static str> {
    (space.audience == Audience::Public).then_some("public").or(space.remote.as_ref().map(|_| "shared"))
}

fn framed(path: &str, space: Option<&SpaceFacts>, body: Markup) -> Markup {
    let name = space.map(|space| &space.name);
    let here = name.map(|name| query("space", name)).unwrap_or_default();
    let is_here = |place: &str| path == place || place != "/" && path.starts_with(place);
    html! {
        a.skip href="#main" { "Skip to the content" }
        header.rail {
            a.brand href="/" { img src="/icon.svg" alt="" width="26" height="26"; "Wellkept" }
            nav aria-label="Main" {
                @for (place, name) in PLACES {
                    a href=(place) aria-current=[is_here(place).then_some("page")]
                        data-key=[(place == "/search").then_some("/")] {
                        (name)
                        @if place == "/review" { span #waiting .count {} }
                    }
                }
            }
            .extras {
                a href=(here.url("/new")) data-key="n" { "+ New note" } a href=(here.url("/import")) { "↑ Import" }
            }
        }
        main #main tabindex="-1" data-space=[name] data-exposure=[space.and_then(exposure)] { (body) }
        #keep hidden { span role="note" {} a.button.primary data-key="k" { "Keep as a note " kbd { "K" } } }
        #uploads .uploads aria-live="polite" { p #total {} }
    }
}

fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Wellkept" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/style.css";
                script type="module" src="/app.js" blocking="render" {}
            }
            body { (body) }
        }
    }
}
