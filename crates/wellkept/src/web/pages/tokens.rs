//! The tokens by which programs reach a space.

use anyhow::{Result, ensure};
use maud::{Markup, html};
use wellkept_core::tokens::Token;
use wellkept_core::{Audience, SpaceFacts};

use crate::render::failure::Usage;
use crate::render::token_rights;
use crate::web::html::forms::{copyable, hidden, required, submit};
use crate::web::visit::{Reply, Visit};

const VERBS: [(&str, &str); 3] = [
    ("read", "Read accepted notes and documents"),
    ("propose", "Propose notes"),
    ("capture", "Send turns, and vouch that a user's words are mine"),
];

pub(super) fn panel(visit: &Visit, space: &SpaceFacts) -> Result<Markup> {
    let is_public = space.audience == Audience::Public;
    let names_it = |token: &&Token| token.spaces.contains(&space.name) || token.spaces.is_empty() && is_public;
    Ok(html! {
        section.panel.narrow {
            h2 { "Tokens" }
            p.aside { "A token lets a program in over HTTP. None can approve, forget or read a conversation." }
            @for token in visit.tokens()?.iter().filter(names_it) {
                form.heading method="post" data-confirm={ "Revoke " (token.name) "? It " (token_rights(token)) ", and will lose all of that." } {
                    p {
                        strong { (token.name) } " "
                        @if visit.admits_token(&space.name, token.public)? { (token_rights(token)) } @else {
                            "cannot reach this space, as the space is now set"
                        }
                    }
                    (hidden("token_name", &token.name))
                    button.danger name="act" value="revoke" { "Revoke" }
                }
            }
            @if visit.admits_token(&space.name, is_public)? {
                form.stack method="post" {
                    (required("name", "Who is a new token for?"))
                    @if is_public { (hidden("public", true)) (hidden("verb", "read")) } @else {
                        @for (verb, words) in VERBS {
                            label.switch {
                                input type="checkbox" name="verb" value=(verb) checked[verb == "read"]; span { (words) }
                            }
                        }
                    }
                    (submit("grant", "Create a token"))
                }
            } @else {
                p.notice { "No token reaches a space that is closed to agents, limited to some projects, or retired." }
            }
        }
    })
}

pub(super) fn grant(visit: &Visit) -> Result<Reply> {
    let mut wanted = Token::default();
    (wanted.name, wanted.spaces) = (visit.fields.need("name")?.to_owned(), vec![visit.subject.clone()]);
    wanted.verbs = visit.fields.all("verb").into_iter().map(str::parse).collect::<Result<_, _>>()?;
    ensure!(!wanted.verbs.is_empty(), Usage("no right is ticked. Tick what the token may do.".to_owned()));
    wanted.public = visit.fields.get("public").is_some();
    let (token, secret) = visit.grant_token(&wanted)?;
    let body = html! {
        h1 { "Copy this token now" }
        p.lead { (token.name) " " (token_rights(&token)) ". Only its hash is kept, so it cannot be shown again." }
        #token { (copyable(&secret.to_string())) }
        p { "The program sends it as " code { "Authorization: Bearer" } " to this address, with the question at the end:" }
        #address { (copyable(&format!("http://{}/api/v1/recall?q=", visit.app.address))) }
        p.aside { "That answers on this machine, while the program that serves these pages runs." }
        p { a.button href={ (visit.path) "?tab=access" } { "I have copied it" } }
    };
    Ok(Reply::page("A new token", body)?.within(Some(&visit.subject)))
}
