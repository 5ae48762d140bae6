//! Replacing a note's claim. The form begins as a copy of the note, so that nothing is dropped or carried over unseen.

use anyhow::Result;
use jiff::Timestamp;
use maud::{Markup, html};
use wellkept_core::api::write_step;
use wellkept_core::{Item, Kind};

use super::new_note::note_in_form;
use crate::web::html::forms::{input, text};
use crate::web::html::url;
use crate::web::html::words::{capital, spoken};
use crate::web::visit::{Reply, Visit};

/// The fields have the names of `kept remember`'s flags. Each is shown if it is filled or belongs to the kind.
pub(super) fn fields(visit: &Visit, item: &Item, kind: Kind) -> Result<Markup> {
    let draft = visit.successor_draft(&item.id.to_string())?;
    let details = &draft.details;
    let is_decision = kind == Kind::Decision;
    let comes_back = matches!(kind, Kind::Intent | Kind::Branch);
    let time = |name, label, at: Option<Timestamp>, is_wanted: bool| {
        let local = at.map(|at| visit.clock().zone().to_datetime(at).strftime("%Y-%m-%dT%H:%M").to_string());
        html! { @if is_wanted || at.is_some() { (input("datetime-local", name, label, local.as_deref())) } }
    };
    let steps: Vec<String> = details.steps.iter().map(write_step).collect();
    Ok(html! {
        (text("text", "What holds instead?", &draft.text))
        (single("title", "Title", &draft.title, false))
        (single("rationale", "Why", &details.rationale, is_decision || kind == Kind::Branch))
        (several("alternative", "Alternatives", &details.alternatives, is_decision))
        (several("dissent", "Dissent", &details.dissent, is_decision))
        (single("authority", "Who decides", &details.authority, false))
        (single("reopen_when", "Reopen when", &details.reopen_when, false))
        (single("outcome", "Outcome", &details.outcome, kind == Kind::Plan))
        (several("step", "Steps", &steps, kind == Kind::Plan))
        (single("when", "Comes up with", &details.when, comes_back))
        (single("every", "Repeats every", &details.every, false))
        (single("uncertainty", "Uncertainty", &details.uncertainty, false))
        (single("limits", "Limits", &details.limits, false))
        (single("changed", "Changed", &details.changed, false))
        (single("integrate", "To integrate", &details.integrate, false))
        (several("file", "Files", &details.about_files, false))
        (several("subject", "Subjects", &draft.subjects, false))
        .filters {
            @if draft.valid_from.is_none() { (input("date", "valid_from", "Since when, if not now?", None)) }
            (time("valid_from", "Holds from", draft.valid_from, false))
            (time("valid_until", "Holds until", draft.valid_until, false))
            (time("at", "Due", details.due, comes_back))
            (time("expires", "Stops firing", details.expires, false))
            @if let Some(minutes) = details.cooldown_minutes {
                (input("text", "cooldown", "Least time between firings", Some(&format!("{minutes} minutes"))))
            }
            @if let Some(firings) = details.firings {
                (input("number", "firings", "Most firings", Some(&firings.to_string())))
            }
        }
        @if !draft.relations.is_empty() {
            fieldset {
                legend { "Links" }
                @for (relation, to) in &draft.relations {
                    label.switch {
                        input type="checkbox" name="link" value={ (relation) " " (to) } checked;
                        span { (visit.sentence(&format!("{} {to}", capital(spoken(relation))))) }
                    }
                }
            }
        }
    })
}

fn single(name: &str, label: &str, value: &Option<String>, is_wanted: bool) -> Markup {
    html! {
        @if is_wanted || value.is_some() {
            label { span { (label) } textarea.short name=(name) rows="1" { (value.as_deref().unwrap_or_default()) } }
        }
    }
}

/// One box for each, and an empty one to add another. Emptying a box takes its entry out.
fn several(name: &str, label: &str, values: &[String], is_wanted: bool) -> Markup {
    html! {
        @if is_wanted || !values.is_empty() {
            fieldset.several {
                legend { (label) }
                @for value in values { textarea.short name=(name) rows="1" aria-label=(label) { (value) } }
                textarea.short name=(name) rows="1" aria-label={ (label) ": add one" } placeholder="Add one" {}
            }
        }
    }
}

pub(super) fn save(visit: &Visit) -> Result<Reply> {
    let written = note_in_form(visit)?.supersede(&visit.as_seen()?, &visit.subject)?;
    Reply::done(&url(written.item.id), &outcome(visit, &written.item))
}

/// The new note may begin later, or have ended already.
pub(super) fn outcome(visit: &Visit, new: &Item) -> String {
    let now = visit.clock().now().timestamp();
    match new.note.as_ref().map_or((None, None), |note| (note.valid_from, note.valid_until)) {
        (Some(from), _) if from > now => {
            format!("From {}, this is what holds. Until then the old note does.", visit.day(from))
        }
        (_, Some(until)) if until <= now => {
            format!("This held until {}. The old note stays in the history.", visit.day(until))
        }
        _ => "This is now what holds. The old note stays in the history.".to_owned(),
    }
}
