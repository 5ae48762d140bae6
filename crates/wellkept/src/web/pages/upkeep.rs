//! Sleep's schedule and its passes.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::admin::{Consent, Schedule};
use wellkept_core::api::SetUpkeep;
use wellkept_core::text::{counted, visible};
use wellkept_core::{Error, Fault, Job, Outcome, Pass, Seen};

use crate::session::variable;
use crate::web::html::forms::{hidden, input, submit, switch};
use crate::web::html::words::{capital, message};
use crate::web::html::{notices, pager, space_url, table};
use crate::web::visit::Visit;

const PASSES: usize = 20;

pub(super) fn schedule_of(visit: &Visit, space: &str) -> Result<Option<Schedule>> {
    Ok(visit.schedules()?.into_iter().find(|schedule| schedule.space == space))
}

pub(super) fn tab(visit: &Visit, space: &str, seen: Seen) -> Result<Markup> {
    let Some(schedule) = schedule_of(visit, space)? else {
        return Ok(html! { p.aside { "A retired space does not sleep." } });
    };
    let (upkeep, model) = (&schedule.upkeep, visit.spending()?.model);
    let number = |name, label, value: u32| input("number", name, label, Some(&value.to_string()));
    Ok(html! {
        p.aside { "Sleep folds new notes into write-ups and history. It can only propose, and never changes a note." }
        .heading { p { (state(&schedule)) } (controls(&schedule, "space")) }
        form.stack.panel method="post" {
            (hidden("seen", seen))
            (switch("sleep", "Sleep by itself when it is due", upkeep.sleep))
            .filters {
                (number("waiting_notes", "Due at this many notes", upkeep.waiting_notes))
                (number("waiting_hours", "Or after this many hours", upkeep.waiting_hours))
                (number("pause_minutes", "Minutes between passes", upkeep.pause_minutes))
                (number("at_once", "Passes at once", upkeep.at_once))
            }
            (switch("unattended_model", "Use the model when nobody is watching", upkeep.unattended_model))
            @if let Some(model) = model {
                @match visit.consent(space, &variable)? {
                    Some(Consent::NotNeeded) => p.aside { "Its words go to " (visible(&model)) ", which runs on this machine." },
                    consent => {
                        (hidden("model", &model))
                        (switch("allow_model", &format!("Its words may go to {model}"), consent == Some(Consent::Given)))
                    }
                }
            }
            (submit("upkeep", "Save"))
        }
        (passes(visit, schedule.passes.iter().collect())?)
    })
}

pub(super) fn save(visit: &Visit) -> Result<()> {
    let (fields, space) = (&visit.fields, visit.subject.as_str());
    let asked_about = fields.owned("model");
    if asked_about.is_some() && asked_about != visit.spending()?.model {
        return Err(Error::refused("the model has changed since this page was opened. Reload it.").into());
    }
    // A box that is not ticked is not sent, and means off.
    let is_on = |name| fields.get(name).is_some();
    let settings = SetUpkeep {
        sleep: Some(is_on("sleep")),
        unattended_model: Some(is_on("unattended_model")),
        ..fields.arguments()?
    };
    settings.apply(&visit.as_seen()?, space)?;
    if asked_about.is_some() && is_on("allow_model") != (visit.consent(space, &variable)? == Some(Consent::Given)) {
        visit.allow_model(space, is_on("allow_model"))?;
    }
    Ok(())
}

pub(super) fn state(schedule: &Schedule) -> Markup {
    let (class, words) = match schedule {
        Schedule { running: true, .. } => ("accepted", "Running"),
        Schedule { stopped, .. } if !stopped.is_empty() => ("flag", "Stopped after three failures"),
        Schedule { upkeep, .. } if !upkeep.sleep => ("plain", "Off"),
        Schedule { due: true, .. } => ("proposed", "Queued"),
        _ => ("plain", "Not due"),
    };
    html! { span.badge.(class) { (words) } " " (counted(schedule.waiting, "note")) " waiting" }
}

pub(super) fn controls(schedule: &Schedule, from: &str) -> Markup {
    html! {
        form.actions method="post" action="/admin" {
            (hidden("space", &schedule.space)) (hidden("from", from))
            @if !schedule.stopped.is_empty() { (submit("resume-sleep", "Resume")) }
            button name="act" value="sleep" { "Sleep now" }
        }
    }
}

/// How the passes that were just run have ended.
pub(super) fn outcome(passes: &[Pass], said: &[String]) -> Markup {
    html! {
        @if passes.is_empty() { p.notice role="status" { "There was nothing to do." } }
        @for pass in passes {
            @let class = match pass.outcome {
                Outcome::Done => "done",
                Outcome::Failed(_) | Outcome::Interrupted => "failure",
                _ => "notice",
            };
            p.(class) role="status" {
                (capital(pass.job)) " in " (pass.space) ": "
                @if pass.outcome == Outcome::Failed(Fault::NotAllowed) {
                    "nothing was sent, since you have not "
                    a href={ (space_url(&pass.space)) "?tab=sleep" } { "opened that space to the model" } ". "
                } @else {
                    (pass.outcome) ". " @if let Some(failure) = &pass.failure { (message(failure)) " " }
                }
                @if pass.job == Job::Sleep { (counted(pass.pages, "page")) " changed. " }
                @if pass.proposals == 0 { "Nothing was proposed." } @else {
                    a href="/review" { (counted(pass.proposals, "proposal")) " to review" } "."
                }
            }
        }
        (notices(said))
    }
}

pub(super) fn passes(visit: &Visit, mut passes: Vec<&Pass>) -> Result<Markup> {
    passes.sort_by_key(|pass| std::cmp::Reverse(pass.started));
    let offset = visit.filter(PASSES)?.offset;
    let row = |pass: &&Pass| {
        [
            html! { (visit.minute(pass.started)) },
            html! { (pass.space) },
            html! { (capital(pass.job)) @if pass.unattended { ", unattended" } },
            html! { (capital(pass.outcome)) },
            html! { (pass.pages) },
            html! { (pass.proposals) },
            html! { (pass.tokens) },
            html! { (format!("{:.1}", pass.milliseconds as f64 / 1000.0)) },
        ]
    };
    let headings = ["When", "Space", "Job", "Outcome", "Pages", "Proposals", "Tokens", "Seconds"];
    Ok(html! {
        h2.label { "Past passes" }
        @if passes.is_empty() { p.aside { "None has run yet." } } @else {
            (table(headings, passes.iter().skip(offset).take(PASSES).map(row)))
            (pager(visit, &visit.path, offset, PASSES, offset.saturating_add(PASSES) < passes.len()))
        }
    })
}
