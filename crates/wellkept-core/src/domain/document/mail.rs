//! An e-mail: who wrote to whom, what it says, and the text of its attachments. It is placed by paragraph.

use std::path::Path;

use mail_parser::{MessageParser, MimeHeaders};

use super::map::{Draft, Place, Role};

pub(super) fn read(bytes: &[u8]) -> Result<Draft, String> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let not_mail = || "it is not an e-mail. Save the message again as .eml.".to_owned();
    let message = MessageParser::default().parse(bytes).ok_or_else(not_mail)?;
    let mut draft = Draft::default();
    let mut add = |role: Role, text: &str| {
        let number = draft.blocks.len() as u32 + 1;
        draft.add(role, Place::Paragraphs(number, number), text)
    };
    let subject = message.subject().unwrap_or_default();
    add(Role::Heading(1, subject.to_owned()), subject)?;
    let mut headers = Vec::new();
    for (label, people) in [("From", message.from()), ("To", message.to()), ("Cc", message.cc())] {
        let people = people.iter().flat_map(|people| people.iter());
        let people = people.map(|it| it.name().into_iter().chain(it.address()).collect::<Vec<_>>().join(" "));
        headers.extend(people.reduce(|list, next| format!("{list}, {next}")).map(|list| format!("{label}: {list}")));
    }
    headers.extend(message.date().map(|date| format!("Date: {}", date.to_rfc3339())));
    add(Role::Other, &headers.join("\n"))?;
    for body in (0..).map_while(|part| message.body_text(part)) {
        // Whole, since a secret may run over several paragraphs.
        let body = super::with_line_feeds(&super::redact(&body));
        body.split("\n\n").try_for_each(|paragraph| add(Role::Prose, paragraph))?;
    }
    for attachment in message.attachments() {
        let name = attachment.attachment_name().unwrap_or("a file with no name");
        let title = format!("Attached: {name}");
        add(Role::Heading(2, title.clone()), &title)?;
        // An e-mail within an e-mail could go on without end, so its source is given as it is.
        let path = if super::extension(Path::new(name)) == "eml" { "attached.txt" } else { name };
        match super::read(Path::new(path), attachment.contents().to_vec()) {
            Ok(contents) => contents.text.split("\n\n").try_for_each(|paragraph| add(Role::Other, paragraph))?,
            Err(reason) => add(Role::Other, &format!("(Not read: {reason})"))?,
        }
    }
    Ok(draft)
}
