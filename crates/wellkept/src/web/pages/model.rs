//! The language model: which it is, what it has cost, and choosing one.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::text::{counted, visible};
use wellkept_core::{ModelChoice, ModelOffer};

use super::spaces;
use crate::render::failure::for_page;
use crate::session::variable;
use crate::web::html::forms::{choice, hidden, line, submit, switch};
use crate::web::html::table;
use crate::web::html::words::message;
use crate::web::visit::{Reply, Visit};

const PROVIDERS: [&str; 6] = ["claude", "codex", "ollama", "openai", "anthropic", "agent"];

pub(super) fn tab(visit: &Visit) -> Result<Markup> {
    let (spending, field) = (visit.spending()?, |name| visit.fields.get(name));
    let offer = match field("provider") {
        Some(_) => Some(offer(visit)),
        None => visit.model_to_offer("personal", &variable)?.map(Ok),
    };
    let offered = offer.as_ref().and_then(|offer| offer.as_ref().ok()).map(|offer| offer.choice.clone());
    let chosen = offered.unwrap_or_else(|| typed(visit));
    let days = spending.days.iter().rev().map(|(day, tokens)| [html! { (day) }, html! { (tokens) }]);
    Ok(html! {
        @match &spending.model {
            Some(model) => {
                p.lead {
                    (spending.today) " of " (counted(spending.daily_cap as usize, "token")) " spent today, on "
                    (visible(model)) "."
                }
                meter value=(spending.today) max=(spending.daily_cap) aria-label="Today's share of the cap" {}
            }
            None => p.lead { "No model is used, so only what you said outright should last is proposed as a note." },
        }
        @match &offer {
            Some(Ok(offer)) => (terms(offer)),
            Some(Err(error)) => p.failure { (message(&for_page(error))) },
            None => {}
        }
        form.stack.panel.narrow action="/admin" {
            h2 { "Choose a model" }
            p.aside {
                "claude and codex use that tool, on the account that it has. With agent, the assistant that you are \
                 talking to does the work when you ask it to compile."
            }
            (hidden("tab", "model"))
            .filters {
                (choice("provider", "Provider", &PROVIDERS, Some(&chosen.provider)))
                (choice("space", "For the space", &spaces::names(visit)?, field("space").or(Some("personal"))))
            }
            .filters {
                (line("name", "Model, if the provider needs one", chosen.name.as_deref()))
                (line("url", "Address, if not the usual one", chosen.url.as_deref()))
            }
            button { "See what that would mean" }
        }
        @if !spending.days.is_empty() { (table(["Day", "Tokens"], days)) }
    })
}

fn offer(visit: &Visit) -> Result<ModelOffer> {
    Ok(visit.model_offer(typed(visit), visit.fields.need("space")?, &variable)?)
}

fn typed(Visit { fields, .. }: &Visit) -> ModelChoice {
    ModelChoice {
        provider: fields.owned("provider").unwrap_or_default(),
        name: fields.owned("name"),
        url: fields.owned("url"),
    }
}

fn terms(ModelOffer { choice, space, terms, .. }: &ModelOffer) -> Markup {
    html! {
        form.stack.panel.narrow method="post" action="/admin" {
            h2 { "Use " (visible(&choice.provider)) "?" }
            p { (message(&format!("if you agree, {terms}"))) }
            (hidden("provider", &choice.provider)) (hidden("space", space))
            @for (name, value) in [("name", &choice.name), ("url", &choice.url)] {
                @if let Some(value) = value { (hidden(name, value)) }
            }
            @if choice.provider != "agent" { (switch("unattended", "Also by itself, on recent conversations", false)) }
            (submit("model", "Use it"))
        }
    }
}

pub(super) fn choose(visit: &Visit) -> Result<Reply> {
    let offer = offer(visit)?;
    visit.use_model(&offer, visit.fields.get("unattended").is_some())?;
    Reply::done("/", &format!("From now on, {}", visible(&offer.terms)))
}
