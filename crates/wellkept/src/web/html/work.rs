//! What was done: a digest's lines, and the files that were worked on.

use maud::{Markup, html};
use wellkept_core::text::visible;
use wellkept_core::{DigestLine, Origin};

use super::words::{capital, code_spans};
use super::{landing, query, url};

pub(in crate::web) fn digest(lines: &[DigestLine]) -> Markup {
    html! {
        dl.particulars.digest {
            @for line in lines {
                dt { a href=(landing(&url(line.citation))) { (capital(line.label)) } }
                dd {
                    @match line.origin {
                        Some(Origin::Agent) => (code_spans(&visible(&line.text))),
                        None if line.label == "pull request" && line.text.starts_with("https://") => {
                            a href=(line.text) rel="noreferrer" { (visible(&line.text)) }
                        }
                        _ => (visible(&line.text)),
                    }
                }
            }
        }
    }
}

/// Files by their names, each with its folder beneath.
pub(in crate::web) fn files<'a>(project: Option<&str>, paths: impl Iterator<Item = &'a String>) -> Markup {
    let paths: Vec<_> = paths.collect();
    html! {
        @if let Some(project) = project.filter(|_| !paths.is_empty()) {
            h2.label { "Files" }
            ul.files {
                @for path in paths {
                    @let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                    li { a href=(query("project", project).with("path", path).url("/file")) title=(visible(path)) { (visible(name)) small { (visible(folder)) } } }
                }
            }
        }
    }
}
