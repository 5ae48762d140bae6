//! The spaces, and making and changing them.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::text::visible;
use wellkept_core::{Audience, Error, Filter, Found, Listing, SpaceFacts, SpaceSettings};

use super::{tokens, unknown_act, upkeep};
use crate::web::html::forms::{required, submit};
use crate::web::html::layout::exposure;
use crate::web::html::space_url;
use crate::web::visit::{Reply, Visit};

pub(super) fn names(visit: &Visit) -> Result<Vec<String>> {
    Ok(visit.list(Listing::Spaces, &Filter::default())?.items.into_iter().map(|space| space.space).collect())
}

/// With the retired ones.
pub(super) fn all(visit: &Visit) -> Result<Found> {
    let mut filter = Filter::default();
    filter.all = true;
    Ok(visit.list(Listing::Spaces, &filter)?)
}

pub(super) fn named(visit: &Visit, name: &str) -> Result<SpaceFacts> {
    let mut spaces = all(visit)?.items.into_iter().filter_map(|item| item.charter);
    Ok(*spaces.find(|space| space.name == name.to_lowercase()).ok_or_else(not_a_space)?)
}

pub(super) fn not_a_space() -> Error {
    Error::not_found("there is no such space. See them all under Spaces.")
}

/// Where something is to go. With none chosen, that is left to its project's route.
pub(super) fn choice(visit: &Visit, label: &str, chosen: Option<&str>) -> Result<Markup> {
    // A browser would pick the first space in place of one that is missing.
    let chosen = chosen.map(|name| named(visit, name)).transpose()?.map(|space| space.name);
    let spaces = all(visit)?.items.into_iter().filter_map(|item| item.charter);
    let spaces = spaces.filter(|space| !space.retired || chosen.as_ref() == Some(&space.name));
    Ok(html! {
        label {
            span { (label) }
            select name="space" {
                @if chosen.is_none() { option value="" { "Its project's space, or personal" } }
                @for space in spaces {
                    option value=(space.name) selected[chosen.as_ref() == Some(&space.name)] {
                        (space.name) @if let Some(exposure) = exposure(&space) { " (" (exposure) ")" }
                    }
                }
            }
        }
    })
}

pub(super) fn list(visit: &Visit) -> Result<Reply> {
    let spaces = all(visit)?.items;
    let body = html! {
        h1 { "Spaces" }
        .tiles {
            @for space in spaces.iter().filter_map(|item| item.charter.as_deref()) {
                a.panel href=(space_url(&space.name)) {
                    h2 { (space.name) } p { (visible(&space.purpose)) } (readers(space))
                }
            }
        }
        form.stack.panel.narrow method="post" action="/spaces" {
            h2 { "A new space" }
            (required("name", "Its name: one word, which cannot be changed later"))
            (required("purpose", "What is it for?"))
            (audience(Audience::Internal))
            (submit("create", "Create the space"))
        }
    };
    Reply::page("Spaces", body)
}

pub(super) fn readers(space: &SpaceFacts) -> Markup {
    html! {
        p.byline {
            @if space.retired { span.badge.plain { "Retired" } }
            @if space.audience == Audience::Public { span.badge.proposed { "Public" } }
            span.fact {
                @match (&space.notebook_of, space.open_to_agents && !space.retired) {
                    (_, false) => "Closed to agents",
                    (Some(agent), true) => { "You and " (agent) },
                    (None, true) => "You and your agents",
                }
            }
        }
    }
}

pub(super) fn audience(chosen: Audience) -> Markup {
    let choices = [
        (Audience::Internal, "Me and my agents"),
        (Audience::Public, "Outsiders too, by a token. It can hold no conversations."),
    ];
    html! {
        fieldset {
            legend { "Who may read it?" }
            @for (audience, words) in choices {
                label.switch {
                    input type="radio" name="audience" value=(audience) checked[audience == chosen]; span { (words) }
                }
            }
        }
    }
}

pub(super) fn create(visit: &Visit) -> Result<Reply> {
    let mut settings = SpaceSettings::default();
    (settings.purpose, settings.audience) =
        (visit.fields.owned("purpose"), Some(visit.fields.need("audience")?.parse()?));
    Reply::done(&space_url(&visit.create_space(visit.fields.need("name")?, &settings)?.space), "Created.")
}

pub(super) fn change(visit: &Visit) -> Result<Reply> {
    let (fields, space, mut settings) = (&visit.fields, visit.subject.as_str(), SpaceSettings::default());
    let words = |name| Some(fields.owned(name).unwrap_or_default());
    let projects = |name| Some(fields.all(name).into_iter().map(str::to_owned).collect());
    let back = |tab| Reply::done(&format!("{}?tab={tab}", space_url(space)), "Saved.");
    match fields.need("act")? {
        "guidance" => {
            (settings.purpose, settings.guidance) = (words("purpose"), words("guidance"));
            visit.as_seen()?.change_space(space, &settings)?;
            back("guidance")
        }
        "access" => {
            (settings.audience, settings.open_to_agents) =
                (Some(fields.need("audience")?.parse()?), Some(fields.get("agents").is_some()));
            (settings.limited_to, settings.routed) = (projects("limited_to"), projects("routed"));
            settings.retired = Some(fields.get("retired").is_some());
            visit.as_seen()?.change_space(space, &settings)?;
            back("access")
        }
        "grant" => tokens::grant(visit),
        "revoke" => {
            visit.revoke_token(fields.need("token_name")?)?;
            Reply::done(&format!("{}?tab=access", space_url(space)), "The token is revoked.")
        }
        "upkeep" => upkeep::save(visit).and_then(|()| back("sleep")),
        other => Err(unknown_act(other)),
    }
}
