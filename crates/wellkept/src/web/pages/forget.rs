//! Forgetting, which is always previewed.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::internal::{Secret, counted};
use wellkept_core::{Error, Forget, Forgetting, Remains};

use crate::web::html::forms::hidden;
use crate::web::html::words::{capital, message};
use crate::web::lock;
use crate::web::visit::{Reply, Visit};

const OPEN_PREVIEWS: usize = 8;
const MOST_SHOWN: usize = 100;

pub(super) fn preview(visit: &Visit) -> Result<Reply> {
    let (preview, ticket) = (visit.preview_forget(Forget::Reference(visit.subject.clone()))?, Secret::random());
    let body = html! {
        h1 { "Forget this for good?" }
        p.lead { "Forgetting destroys, and cannot be undone. To end a note but keep its history, revoke it instead." }
        h2.label { "What goes" }
        (visit.cards(preview.removed.iter().take(MOST_SHOWN)))
        @if preview.removed.len() > MOST_SHOWN { p.aside { "And " (preview.removed.len() - MOST_SHOWN) " more." } }
        (remains(visit, &preview))
        form.stack.panel method="post" {
            (hidden("ticket", &ticket))
            @if !preview.protected.is_empty() {
                @for reason in &preview.protected { p.notice { (visit.sentence(&capital(reason))) "." } }
                label.switch { input type="checkbox" name="force" required; span { "Forget it all the same" } }
            }
            .actions {
                button.primary.danger { "Forget for good" } a.button href={ "/show/" (visit.subject) } { "Keep it" }
            }
        }
    };
    let mut previews = lock(&visit.app.previews);
    previews.push_front((ticket.to_string(), preview));
    previews.truncate(OPEN_PREVIEWS);
    Reply::page("Forget", body)
}

pub(super) fn confirm(visit: &Visit) -> Result<Reply> {
    let ticket = visit.fields.need("ticket")?;
    let preview = lock(&visit.app.previews).iter().find(|(known, _)| known == ticket).map(|(_, open)| open.clone());
    let preview = preview.ok_or_else(|| Error::Refused("this preview is too old. Reload it.".to_owned()))?;
    let forgotten = visit.forget(&preview, visit.fields.get("force").is_some())?;
    // They may hold the very words that have just gone.
    lock(&visit.app.previews).clear();
    let body = html! {
        h1 { "Forgotten" }
        p.lead { "Destroyed: " (counted(forgotten.removed.len(), "thing")) ". A later import will not bring it back." }
        (remains(visit, &forgotten))
        p { a.button href="/" { "Back to today" } }
    };
    Reply::page("Forgotten", body)
}

fn remains(visit: &Visit, forgetting: &Forgetting) -> Markup {
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for remains in &forgetting.remains {
        match remains {
            Remains::Inside(item) => inside.push(&**item),
            Remains::Outside { text } => outside.push(text),
            _ => {}
        }
    }
    html! {
        @if !inside.is_empty() {
            h2.label { "What stays, though it is connected" } (visit.cards(inside.into_iter().take(MOST_SHOWN)))
        }
        h2.label { "Beyond the vault's reach" }
        ul { @for text in outside { li { (message(text)) } } }
    }
}
