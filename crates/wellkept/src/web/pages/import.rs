//! Bringing history and documents in from the browser.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use maud::{Markup, html};
use wellkept_core::text::{counted, visible};
use wellkept_core::{ImportFrom, Imported, Problem, UploadTo, Uploaded};

use super::{answer, failure, refusal, spaces};
use crate::render::failure::Usage;
use crate::transport::{Shared, lock};
use crate::web::fields::Fields;
use crate::web::html::forms::{button, hidden, submit};
use crate::web::html::notices;
use crate::web::html::words::message;
use crate::web::visit::{App, Reply, Visit};

const MOST_GIGABYTES: usize = 3;
const LONGEST_NAME: usize = 255;
const MOST_PROBLEMS: usize = 10;

pub(super) fn show(visit: &Visit) -> Result<Reply> {
    let body = html! {
        h1 { "Import" }
        section.dropzone {
            h2 { "Drop a file here, or on any page" }
            p {
                "A ChatGPT or Claude.ai export, a transcript, or a document: Word, Excel, PowerPoint, PDF, CSV, e-mail "
                "or text. Secrets are taken out first."
            }
            .filters {
                label { span { "Or choose files" } input #files type="file" multiple; }
                div #into { (spaces::choice(visit, "Into the space", visit.fields.get("space"))?) }
            }
        }
        @for export in visit.waiting_exports(&visit.app.places)? {
            form.invitation method="post" action="/admin" {
                div {
                    h2 { "An export lies in Downloads" }
                    p { (visible(&export.file_name().unwrap_or_default().to_string_lossy())) }
                }
                (hidden("export", export.display())) (submit("import", "Import it"))
            }
        }
        section.panel {
            h2 { "Your tools' own history" }
            p {
                "Finds the conversations that Claude Code, Codex and the others keep on this machine. "
                "Nothing is imported twice."
            }
            (button("/admin", "import", "Find and import it"))
        }
    };
    Ok(Reply::page("Import", body)?.within(visit.fields.get("space")))
}

/// Imports the export in Downloads that the form names, or else the tools' own history.
pub(super) fn found_here(visit: &Visit) -> Result<Reply> {
    let mut exports = visit.waiting_exports(&visit.app.places)?;
    exports.retain(|export| export.to_str() == visit.fields.get("export"));
    let from = match visit.fields.get("export") {
        None => ImportFrom::Discovered(&visit.app.places),
        Some(_) if exports.is_empty() => bail!(Usage("that export is imported or gone. Reload the page.".to_owned())),
        Some(_) => ImportFrom::Paths(&exports),
    };
    let mut imported = visit.import(from, None, &mut |_| ())?;
    // This page has a button for each export that waits.
    imported.notices.retain(|notice| !notice.contains("lies in Downloads"));
    Ok(Reply::Done("/import".to_owned(), html! { section.panel role="status" { (report(&imported)) } }))
}

pub(super) fn progress(visit: &Visit) -> Result<Reply> {
    Ok(Reply::Part(html! { (lock(&visit.app.progress)) }))
}

/// The body is the file itself. It passes through a private folder that goes when the request ends.
pub(super) async fn upload(State(app): Shared<App>, uri: Uri, body: Body) -> Response {
    let fields = Fields::decode(uri.query().unwrap_or_default().as_bytes());
    match receive(&fields, body).await {
        Ok((_folder, copy)) => {
            let visit = Visit { app, path: uri.path().to_owned(), subject: String::new(), fields };
            answer(visit, move |visit| take_in(visit, &copy)).await
        }
        Err(error) if error.is::<LengthLimitError>() => {
            let message = format!("a dropped file is at most {MOST_GIGABYTES} GB. Give a larger one to `kept import`.");
            refusal(StatusCode::PAYLOAD_TOO_LARGE, &message)
        }
        Err(error) => failure(&error),
    }
}

async fn receive(fields: &Fields, body: Body) -> Result<(tempfile::TempDir, PathBuf)> {
    let Some(name) = Path::new(fields.need("name")?).file_name().filter(|name| name.len() <= LONGEST_NAME) else {
        bail!(Usage("the file's name is missing or too long. Rename it and drop it again.".to_owned()));
    };
    let (folder, mut body) = (tempfile::tempdir()?, Limited::new(body, MOST_GIGABYTES << 30));
    let copy = folder.path().join(name);
    let mut file = std::fs::File::create(&copy)?;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|cause| {
            cause.downcast::<LengthLimitError>().map_or_else(anyhow::Error::from_boxed, |limit| (*limit).into())
        })?;
        file.write_all(&frame.into_data().unwrap_or_default())?;
    }
    Ok((folder, copy))
}

fn take_in(visit: &Visit, copy: &Path) -> Result<Reply> {
    let mut tell = |so_far: &Imported| *lock(&visit.app.progress) = format!("{} so far", counted(so_far.turns, "turn"));
    let to = match (visit.fields.get("document"), visit.fields.get("space")) {
        (Some(document), _) => UploadTo::Document(document),
        (None, space) => space.map_or(UploadTo::Anywhere, UploadTo::Space),
    };
    let uploaded = visit.upload(copy, to, &mut tell);
    lock(&visit.app.progress).clear();
    Ok(Reply::Part(match uploaded? {
        Uploaded::History(imported) => report(&imported),
        Uploaded::Document(item) => {
            html! { p { "Kept " (visit.mention(&item)) " as a document in " (item.space) "." } }
        }
        Uploaded::Revision(item) => html! {
            p {
                "A document in " (item.space) " had this name, so " (visit.mention(&item)) " is now its current revision. "
                "The earlier one is still on its page."
            }
        },
        Uploaded::Unchanged(item) => {
            html! { p { (visit.mention(&item)) " is in " (item.space) " already, unchanged." } }
        }
        Uploaded::Refused(refusals) => problems(&refusals),
    }))
}

fn report(imported: &Imported) -> Markup {
    html! {
        p {
            @match (imported.turns, imported.files) {
                (0, 0) => "No history was found, so no conversation was imported.",
                (0, files) => { "No new conversation was in " (counted(files, "file")) "." }
                (turns, _) => {
                    "Imported " (counted(turns, "new turn")) ", with "
                    a href="/library?tab=conversations" { (counted(imported.conversations, "new conversation")) } "."
                }
            }
            @if imported.documents > 0 {
                " Kept " a href="/library?tab=documents" { (counted(imported.documents, "document")) } "."
            }
            @if imported.proposals > 0 {
                " " a href="/review" { (counted(imported.proposals, "proposal")) } " to review."
            }
        }
        (notices(&imported.notices))
        (problems(&imported.problems))
    }
}

fn problems(problems: &[Problem]) -> Markup {
    html! {
        @for problem in problems.iter().take(MOST_PROBLEMS) {
            p.failure {
                (visible(&Path::new(&problem.path).file_name().unwrap_or_default().to_string_lossy()))
                @if let Some(line) = problem.line { ", line " (line) } ": " (message(&problem.message))
            }
        }
        @if problems.len() > MOST_PROBLEMS {
            p.aside { "And " (problems.len() - MOST_PROBLEMS) " more; " code { "kept import" } " lists them all." }
        }
    }
}
