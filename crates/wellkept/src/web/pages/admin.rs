//! The machinery: indexes, sleep, the model, and what agents were given.

use anyhow::Result;
use indicatif::HumanBytes;
use maud::{Markup, html};
use wellkept_core::admin::{Coverage, SpaceCoverage};
use wellkept_core::text::{counted, visible};
use wellkept_core::{Compile, Download, Filter, Outcome};

use super::{import, model, note, unknown_act, upkeep};
use crate::session::{background, download, variable};
use crate::web::html::forms::{button, hidden};
use crate::web::html::items::author;
use crate::web::html::words::{capital, message};
use crate::web::html::{empty, notices, pager, space_url, table, tabs};
use crate::web::visit::{Reply, Visit};

const ROWS: usize = 25;
const NO_ENCODER: &str = "none: ";

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let (tab, bar) = tabs(visit, &["indexes", "sleep", "model", "given", "ledger"]);
    let body = html! {
        header.heading {
            h1 { "Admin" } a.button href="/brief" { "Preview a brief" } a.button href="/import" { "Import" }
        }
        (bar)
        @match tab {
            "sleep" => (sleep(visit)?),
            "model" => (model::tab(visit)?),
            "given" => (given(visit)?),
            "ledger" => (ledger(visit)?),
            _ => {
                @let coverage = visit.coverage(&Filter::default())?;
                (indexes(visit, &coverage))
                .actions {
                    @if coverage.paused {
                        (button("/admin", "resume", "Resume embedding"))
                    } @else { (button("/admin", "pause", "Pause embedding")) }
                    (button("/admin", "rebuild", "Re-index the words"))
                    @if has_encoder(&coverage) { (button("/admin", "redo", "Re-index the meaning")) }
                }
            }
        }
    };
    Reply::page("Admin", body)
}

fn has_encoder(coverage: &Coverage) -> bool {
    !coverage.model.starts_with(NO_ENCODER)
}

pub(super) fn download_offer(visit: &Visit, from: &str) -> Markup {
    html! {
        form.offer method="post" action="/admin" {
            p.aside {
                "A small model on this machine finds things that were said in other words. It is "
                (visit.app.vault.missing_encoder().unwrap_or(0) / 1_000_000) " MB, from Hugging Face."
            }
            (hidden("from", from)) button name="act" value="download" { "Download it" }
        }
    }
}

pub(super) fn indexes(visit: &Visit, coverage: &Coverage) -> Markup {
    let row = |(name, space): (&String, &SpaceCoverage)| {
        [
            html! { a href={ (space_url(name)) "?tab=index" } { (name) } },
            html! { (space.indexed) },
            html! { (space.embedded) },
            html! { (space.waiting) },
            html! {
                div {
                    @for (why, count) in &space.skipped { div { (capital(why)) ": " (count) } }
                    @if space.skipped.is_empty() { "Nothing" }
                }
            },
            html! { (HumanBytes(space.vector_bytes + space.word_bytes.unwrap_or(0))) },
            html! { (space.cpu_seconds) " s" },
        ]
    };
    html! {
        @match coverage.model.strip_prefix(NO_ENCODER) {
            Some(_) if visit.app.vault.missing_encoder().is_some() => (download_offer(visit, "indexes")),
            Some(why) => p.notice { "Everything is found by its words, and nothing by its meaning. " (message(why)) },
            None => p.aside {
                "Meaning comes from " (visible(&coverage.model)) ", on this machine." @if coverage.paused {
                    " Embedding is paused."
                }
            },
        }
        (table(["Space", "By words", "By meaning", "Waiting", "Skipped", "Disk", "CPU"], coverage.spaces.iter().map(row)))
    }
}

fn sleep(visit: &Visit) -> Result<Markup> {
    let (schedules, mut intake) = (visit.schedules()?, visit.intake()?);
    intake.retain(|pass| pass.taken_in > 0 || pass.outcome != Outcome::Done);
    Ok(html! {
        @for schedule in &schedules {
            .heading.schedule {
                a href={ (space_url(&schedule.space)) "?tab=sleep" } { (schedule.space) }
                span { (upkeep::state(schedule)) }
                (upkeep::controls(schedule, "sleep"))
            }
        }
        (upkeep::passes(visit, schedules.iter().flat_map(|schedule| &schedule.passes).chain(&intake).collect())?)
    })
}

fn given(visit: &Visit) -> Result<Markup> {
    let filter = visit.filter(ROWS)?;
    let briefs = visit.briefs_given(&filter)?;
    Ok(html! {
        @if briefs.is_empty() {
            (empty("No brief has been given yet", html! {
                "Each brief that an agent gets is listed here, with all that it held."
            }))
        }
        @for given in briefs.iter().take(ROWS) {
            details.fold {
                summary {
                    strong {
                        (capital(given.occasion)) " brief for " (visible(author(&given.to)))
                    }
                    ", " (visit.minute(given.at))
                    ": " (counted(given.held.len(), "item")) " in " (counted(given.tokens, "token"))
                }
                (visit.cards(&visit.sketches(&given.citations)?))
            }
        }
        (pager(visit, "/admin", filter.offset, ROWS, briefs.len() > ROWS))
    })
}

fn ledger(visit: &Visit) -> Result<Markup> {
    let filter = visit.filter(ROWS)?;
    let log = visit.log(None, &filter)?;
    Ok(html! {
        (notices(&log.notices))
        (note::receipts(visit, &log.items[..log.items.len().min(ROWS)]))
        (pager(visit, "/admin", filter.offset, ROWS, log.items.len() > ROWS))
    })
}

pub(super) fn act(visit: &Visit) -> Result<Reply> {
    let back = match visit.fields.get("from") {
        Some("today") => "/".to_owned(),
        Some("space") => space_url(visit.fields.need("space")?) + "?tab=sleep",
        Some("sleep") => "/admin?tab=sleep".to_owned(),
        _ => "/admin?tab=indexes".to_owned(),
    };
    let done = match visit.fields.need("act")? {
        "pause" => visit.pause_embedding(true).map(|()| "Embedding is paused.")?,
        "resume" => visit.pause_embedding(false).map_err(Into::into).and_then(|()| start_embedding(visit))?,
        "redo" => visit.discard_vectors().map_err(Into::into).and_then(|()| start_embedding(visit))?,
        "download" => {
            download::download(&visit.app.vault, Download::Encoder, &mut |_, _, _| ())?;
            start_embedding(visit)?
        }
        "rebuild" => visit.index(true).map(|()| "The words are indexed again.")?,
        "resume-sleep" => visit.resume_upkeep(visit.fields.need("space")?).map(|()| "It will be tried again.")?,
        "sleep" => {
            let slept = visit.sleep(visit.fields.get("space"), false, &variable)?;
            return Ok(Reply::Done(back, upkeep::outcome(&slept.passes, &slept.notices)));
        }
        "compile" => {
            let compiled = visit.compile(&Compile::default(), &variable)?;
            return Ok(Reply::Done(back, upkeep::outcome(&compiled.passes, &compiled.notices)));
        }
        "model" => return model::choose(visit),
        "import" => return import::found_here(visit),
        other => return Err(unknown_act(other)),
    };
    Reply::done(&back, done)
}

/// Says what will happen, which may be nothing.
fn start_embedding(visit: &Visit) -> Result<&'static str> {
    Ok(match visit.coverage(&Filter::default())? {
        coverage if !has_encoder(&coverage) => "Nothing is embedded until there is a model.",
        coverage if coverage.paused => "Embedding is paused, so nothing is embedded until you resume it.",
        _ => {
            background::start_detached(&visit.app.vault, &["index".as_ref()])?;
            "Embedding has begun in the background. Each text is found by meaning once its turn has come."
        }
    })
}
