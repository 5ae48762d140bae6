//! `kept review`: one note at a time, beside its quote, with one key to decide.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use console::{Key, Term, style};
use inquire::InquireError;
use wellkept_core::internal::visible;
use wellkept_core::{Found, Id, Person, ReviewItem};

use crate::flags::Narrowing;
use crate::render::{Renderer, counted, inline};
use crate::session::{Session, fitted, variable};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept review\n  kept review --project billing\n\n\
                        Without a terminal it prints the queue; decide with approve, reject, reaffirm and revoke.")]
pub(crate) struct Review {
    #[command(flatten)]
    narrowing: Narrowing,
}

enum Move {
    Decided(Found),
    Skip,
    Undo,
    Quit,
    Stay,
}

impl Review {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let filter = self.narrowing.filter(session.space.as_deref(), &session.clock)?;
        let (queue, renderer) = (session.caller().review(&filter)?, Renderer::new(&session.clock));
        session.notices(&queue.notices);
        if queue.items.is_empty() || !session.is_interactive() || session.agent.is_some() {
            return session.print(&queue, || renderer.queue(&queue));
        }
        let (person, mut term) = (session.person()?, Term::stdout());
        let (mut skipped, mut decided) = (Vec::new(), Vec::<Vec<Id>>::new());
        // The queue is read again after each key, since one decision can settle or raise others.
        let waiting = loop {
            let mut wider = filter.clone();
            wider.limit = Some(skipped.len() + queue.items.len());
            let now = person.review(&wider)?;
            let (waiting, done) = (now.items.len() + now.waiting, skipped.len() + decided.concat().len());
            let next = now.items.iter().find(|next| !skipped.contains(&next.item.id));
            let Some(next) = next.filter(|_| done < queue.items.len()) else { break waiting };
            // What no longer applies is decided by itself.
            let is_with_it = |other: &&ReviewItem| {
                let is_sound = other.obsolete.is_none() && next.obsolete.is_none();
                other.item.id == next.item.id
                    || other.group == next.group && is_sound && !skipped.contains(&other.item.id)
            };
            let group: Vec<&ReviewItem> = now.items.iter().filter(is_with_it).collect();
            let heading = style(format!("── {} of {} · {} ──", done + 1, queue.items.len(), inline(&next.group))).dim();
            writeln!(term, "\n{}", fitted(&format!("{heading}\n{}", renderer.review_item(next))))?;
            match ask(&person, &mut term, &renderer, &group) {
                Ok(Move::Decided(found)) => {
                    found.items.iter().try_for_each(|item| writeln!(term, "{} is {}.", item.id, item.standing))?;
                    decided.push(found.items.iter().map(|item| item.id).collect());
                }
                Ok(Move::Skip) => skipped.push(next.item.id),
                Ok(Move::Undo) => match decided.pop() {
                    Some(ids) => ids.iter().try_for_each(|id| {
                        person.undo(Some(&id.to_string())).map(|undone| session.notices(&undone.notices))
                    })?,
                    None => session.notices(&["There is nothing to undo in this review."]),
                },
                Ok(Move::Quit) => break waiting,
                Ok(Move::Stay) => {}
                Err(error) if error.is::<std::io::Error>() => return Err(error),
                Err(error) => session.notices(&[format!("{error:#}")]),
            }
        };
        Ok(writeln!(term, "\n{} made; {waiting} still waiting.", counted(decided.concat().len(), "decision"))?)
    }
}

/// Asks about the first of `group`, which has been shown, or about all of it once the rest has been shown too.
fn ask(person: &Person, term: &mut Term, renderer: &Renderer, group: &[&ReviewItem]) -> Result<Move> {
    let (next, is_flagged) = (group[0], group[0].because.is_some());
    let (yes, no) = if is_flagged { ("re[a]ffirm", "[r]evoke") } else { ("[a]pprove", "[r]eject") };
    let (together, keys) =
        if group.len() > 1 { (format!("[g]roup of {}  ", group.len()), "aregsuq") } else { (String::new(), "aresuq") };
    let (mut key, mut chosen) =
        (choose(term, &format!("{yes}  {no}  [e]dit  {together}[s]kip  [u]ndo  [q]uit"), keys)?, &group[..1]);
    if key == 'g' {
        writeln!(term, "\n{}", fitted(&renderer.review_group(group)))?;
        (key, chosen) = (choose(term, &format!("All {}: {yes}  {no}  [b]ack", group.len()), "arb")?, group);
    }
    // A citation names the very revision that was shown.
    let shown: Vec<String> = chosen.iter().map(|one| one.item.citation.to_string()).collect();
    Ok(match key {
        'a' if is_flagged => Move::Decided(person.reaffirm(&shown)?),
        'a' => Move::Decided(person.approve(&shown)?),
        'r' => {
            let Some(reason) = read_line("Why?", "")? else { return Ok(Move::Stay) };
            Move::Decided(if is_flagged {
                person.revoke(&shown, &reason)?
            } else {
                person.reject(&shown, Some(&reason))?
            })
        }
        'e' => match edit(&next.item.text)?.trim() {
            text if text.is_empty() || text == visible(&next.item.text) => Move::Stay,
            text => Move::Decided(person.reword(&shown[0], text)?),
        },
        'b' => Move::Stay,
        's' => Move::Skip,
        'u' => Move::Undo,
        _ => Move::Quit,
    })
}

fn choose(term: &mut Term, menu: &str, keys: &str) -> Result<char> {
    write!(term, "{} ", style(menu).bold())?;
    let key = loop {
        match term.read_key()? {
            Key::Char(key) if keys.contains(key) => break key,
            Key::Escape | Key::CtrlC | Key::Char('\u{4}') => break 'q',
            _ => {}
        }
    };
    writeln!(term, "{key}")?;
    Ok(key)
}

/// `None` if the person thought better of it.
fn read_line(question: &str, start: &str) -> Result<Option<String>> {
    let prompt =
        inquire::Text::new(question).with_initial_value(start).with_help_message("Enter when done, Esc to go back");
    match prompt.prompt() {
        Err(InquireError::OperationCanceled | InquireError::OperationInterrupted) => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

/// In the person's editor if they have one, and otherwise on the line.
fn edit(text: &str) -> Result<String> {
    let Some(editor) = variable("VISUAL").or_else(|| variable("EDITOR")) else {
        return Ok(read_line("New words:", &inline(text))?.filter(|words| *words != inline(text)).unwrap_or_default());
    };
    let mut file = tempfile::Builder::new().suffix(".md").tempfile()?;
    writeln!(file, "{}", visible(text))?;
    let words = shlex::split(&editor).unwrap_or_default();
    let (program, arguments) = words.split_first().context("EDITOR is not a command. Set it to one, such as `nano`")?;
    let status = std::process::Command::new(program).args(arguments).arg(file.path()).status();
    ensure!(status.is_ok_and(|status| status.success()), "`{editor}` failed, so nothing was changed. Check EDITOR.");
    Ok(std::fs::read_to_string(file.path())?)
}
