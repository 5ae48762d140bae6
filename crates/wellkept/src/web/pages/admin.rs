//! The machinery: indexes, sleep, spending, and what agents were given.

use anyhow::Result;
use indicatif::HumanBytes;
use maud::{Markup, html};
use wellkept_core::admin::Coverage;
use wellkept_core::text::{counted, visible};
use wellkept_core::{Filter, ImportFrom, Outcome};

use super::{import, note, unknown_act, upkeep};
use crate::session::variable;
use crate::web::html::forms::button;
use crate::web::html::items::author;
use crate::web::html::words::{capital, message};
use crate::web::html::{empty, notices, pager, space_url, tabs};
use crate::web::visit::{Reply, Visit};

const ROWS: usize = 25;
const NO_MODEL: &str = "The compiler and sleep work without one. To use one, describe it under `[model]` in kept.toml.";

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let (tab, bar) = tabs(visit, &["indexes", "sleep", "spending", "given", "ledger"]);
    let body = html! {
        header.heading {
            h1 { "Admin" } a.button href="/brief" { "Preview a brief" } a.button href="/import" { "Import" }
        }
        (bar)
        @match tab {
            "sleep" => (sleep(visit)?),
            "spending" => (spending(visit)?),
            "given" => (given(visit)?),
            "ledger" => (ledger(visit)?),
            _ => {
                @let coverage = visit.coverage(&Filter::default())?;
                (indexes(&coverage))
                .actions {
                    @if coverage.paused {
                        (button("/admin", "resume", "Resume embedding"))
                    } @else { (button("/admin", "pause", "Pause embedding")) }
                    (button("/admin", "rebuild", "Re-index the words"))
                    (button("/admin", "redo", "Re-index the meaning"))
                }
            }
        }
    };
    Reply::page("Admin", body)
}

pub(super) fn indexes(coverage: &Coverage) -> Markup {
    html! {
        @match coverage.model.strip_prefix("none: ") {
            Some(why) => p.notice { "Everything is found by its words, and nothing by its meaning. " (message(why)) },
            None => p.aside {
                "Meaning comes from " (visible(&coverage.model)) ", on this machine." @if coverage.paused {
                    " Embedding is paused."
                }
            },
        }
        .scroll { table {
            tr {
                th { "Space" } th { "By words" } th { "By meaning" } th { "Waiting" } th {
                    "Skipped, and why"
                }
                th { "Disk" } th { "CPU" }
            }
            @for (name, space) in &coverage.spaces {
                tr {
                    td { a href={ (space_url(name)) "?tab=index" } { (name) } }
                    td { (space.indexed) } td { (space.embedded) } td { (space.waiting) }
                    td {
                        @for (why, count) in &space.skipped {
                            div { (capital(why)) ": " (count) }
                        }
                        @if space.skipped.is_empty() { "Nothing" }
                    }
                    td {
                        (HumanBytes(space.vector_bytes + space.word_bytes.unwrap_or(0)))
                    }
                    td { (space.cpu_seconds) " s" }
                }
            }
        } }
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
                (upkeep::controls(schedule))
            }
        }
        (upkeep::passes(visit, schedules.iter().flat_map(|schedule| &schedule.passes).chain(&intake).collect()))
    })
}

fn spending(visit: &Visit) -> Result<Markup> {
    let spending = visit.spending()?;
    Ok(html! {
        @match &spending.model {
            Some(model) => {
                p.lead {
                    (spending.today) " of " (counted(spending.daily_cap as usize, "token")) " spent today, on "
                    (visible(model)) "."
                }
                meter value=(spending.today) max=(spending.daily_cap) aria-label="Today's share of the cap" {}
            }
            None => (empty("No model, so no bill", message(NO_MODEL))),
        }
        @if !spending.days.is_empty() {
            table {
                tr { th { "Day" } th { "Tokens" } } @for (day, tokens) in spending.days.iter().rev() {
                    tr { td { (day) } td { (tokens) } }
                }
            }
        }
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
    let (tab, done) = match visit.fields.need("act")? {
        "pause" => visit.pause_embedding(true).map(|()| ("indexes", "saved")),
        "resume" => visit.pause_embedding(false).map(|()| ("indexes", "saved")),
        "rebuild" => visit.index(true).map(|()| ("indexes", "indexed")),
        "redo" => visit.discard_vectors().map(|()| ("indexes", "indexed")),
        "resume-sleep" => visit.resume_upkeep(visit.fields.need("space")?).map(|()| ("sleep", "saved")),
        "sleep" => visit.sleep(visit.fields.get("space"), false, &variable).map(|_| ("sleep", "slept")),
        "import" => {
            let mut exports = visit.waiting_exports(&visit.app.places)?;
            exports.retain(|export| export.to_str() == visit.fields.get("export"));
            let from = if exports.is_empty() {
                ImportFrom::Discovered(&visit.app.places)
            } else {
                ImportFrom::Paths(&exports)
            };
            let imported = visit.import(from, None, &mut |_| ())?;
            return Reply::page("Imported", html! { h1 { "Imported" } (import::report(&imported)) });
        }
        other => return Err(unknown_act(other)),
    }?;
    Reply::done(&format!("/admin?tab={tab}"), done)
}
