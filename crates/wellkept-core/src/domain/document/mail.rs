//! An e-mail: who wrote to whom, what it says, and the text of its attachments. It is placed by paragraph.

use std::path::Path;

use mail_parser::{Message, MessageParser, MimeHeaders, PartType};

use super::map::{Draft, Place, Role};

/// How many e-mails deep a forwarded one is still read.
const DEEPEST: u8 = 4;

pub(super) fn read(bytes: &[u8]) -> Result<Draft, String> {
    let mut draft = Draft::default();
    add_message(&mut draft, &parse(bytes)?, 1).map(|()| draft)
}

fn parse(bytes: &[u8]) -> Result<Message<'_>, String> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    MessageParser::default().parse(bytes).ok_or_else(|| "it is not an e-mail. Save the message again as .eml.".into())
}

fn add(draft: &mut Draft, role: Role, text: &str) -> Result<(), String> {
    let number = draft.blocks.len() as u32 + 1;
    draft.add(role, Place::Paragraphs(number, number), text)
}

fn add_message(draft: &mut Draft, message: &Message<'_>, depth: u8) -> Result<(), String> {
    let subject = message.subject().unwrap_or_default();
    add(draft, Role::Heading(depth, subject.to_owned()), subject)?;
    let mut headers = Vec::new();
    for (label, people) in [("From", message.from()), ("To", message.to()), ("Cc", message.cc())] {
        let people = people.iter().flat_map(|people| people.iter());
        let people = people.map(|it| it.name().into_iter().chain(it.address()).collect::<Vec<_>>().join(" "));
        headers.extend(people.reduce(|list, next| format!("{list}, {next}")).map(|list| format!("{label}: {list}")));
    }
    headers.extend(message.date().map(|date| format!("Date: {}", date.to_rfc3339())));
    add(draft, Role::Other, &headers.join("\n"))?;
    for body in message.text_bodies() {
        // Redacted whole, since a secret may run over several paragraphs.
        let text = super::with_line_feeds(&super::redact(body.text_contents().unwrap_or_default()));
        let text = if matches!(body.body, PartType::Html(_)) { super::html::read(&text).text } else { text };
        text.split("\n\n").try_for_each(|paragraph| add(draft, Role::Prose, paragraph))?;
    }
    for attachment in message.attachments() {
        let name = attachment.attachment_name().unwrap_or("a file with no name");
        let is_mail = attachment.is_message() || super::extension(Path::new(name)) == "eml";
        if is_mail
            && depth < DEEPEST
            && let Ok(forwarded) = parse(attachment.contents())
        {
            add_message(draft, &forwarded, depth + 1)?;
            continue;
        }
        let title = format!("Attached: {name}");
        add(draft, Role::Heading(depth + 1, title.clone()), &title)?;
        let too_deep = || Err("it lies too deep in other e-mails.".to_owned());
        match if is_mail { too_deep() } else { super::read(Path::new(name), attachment.contents().to_vec()) } {
            Ok(contents) => contents.text.split("\n\n").try_for_each(|paragraph| add(draft, Role::Other, paragraph))?,
            Err(reason) => add(draft, Role::Other, &format!("(Not read: {reason})"))?,
        }
    }
    Ok(())
}
