//! `kept review`: one note at a time, beside its quote, with one key to decide.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use console::{Key, Term, style};
use rustyline::error::ReadlineError;
use rustyline::{Cmd, KeyCode, KeyEvent, Modifiers};
use wellkept_core::platform::{Shell, System};
use wellkept_core::sitting::{Answer, Decided, Sitting};
use wellkept_core::text::{is_invisible, shorten, visible};
use wellkept_core::{Citation, Person, ReviewItem, platform};

use super::flags::Narrowing;
use crate::render::terminal::fitted;
use crate::render::{Renderer, counted, inline};
use crate::session::{Session, variable};

/// Keys that come sooner than this after an item has appeared were meant for the one before.
const GLANCE: Duration = Duration::from_millis(400);

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kept review\n  kept review --project billing\n\n\
                        Without a terminal it prints the queue; decide with approve, reject, reaffirm and revoke.")]
pub(crate) struct Review {
    #[command(flatten)]
    narrowing: Narrowing,
}

/// A sitting on the terminal.
struct Desk {
    person: Person,
    sitting: Sitting,
    renderer: Renderer,
    term: Term,
}

enum Then {
    GoOn,
    Quit,
}

impl Review {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let filter = self.narrowing.filter(session)?;
        let (queue, renderer) = (session.caller().review(&filter)?, Renderer::new(&session.clock));
        session.notices(&queue.notices);
        if queue.items.is_empty() || !session.is_interactive() || session.agent.is_some() {
            return session.print(&queue, || renderer.queue(&queue));
        }
        let mut desk =
            Desk { person: session.person()?, sitting: Sitting::new(&filter), renderer, term: Term::stdout() };
        let waiting = loop {
            let agenda = desk.sitting.agenda(&desk.person)?;
            let waiting = agenda.to_go() + agenda.skipped + agenda.beyond;
            let Some(next) = agenda.group.first() else { break waiting };
            let number = agenda.total - agenda.to_go() + 1;
            let heading = style(format!("── {number} of {} · {} ──", agenda.total, inline(&next.group))).dim();
            writeln!(desk.term, "\n{}", fitted(&format!("{heading}\n{}", desk.renderer.review_item(next))))?;
            match desk.ask(&agenda.group) {
                Ok(Then::GoOn) => {}
                Ok(Then::Quit) => break waiting,
                Err(error) if error.is::<std::io::Error>() => return Err(error),
                Err(error) => session.notices(&[crate::render::failure::for_terminal(&error)]),
            }
        };
        let made = desk.sitting.decided().iter().map(|decided| decided.ids.len()).sum();
        Ok(writeln!(desk.term, "\n{} made; {waiting} still waiting.", counted(made, "decision"))?)
    }
}

impl Desk {
    /// Asks about the first of `group`, which has been shown.
    fn ask(&mut self, group: &[ReviewItem]) -> Result<Then> {
        let next = &group[0];
        let choices = next.question.choices();
        let mut menu = vec![('a', choices.yes.to_owned()), ('r', choices.no.to_owned())];
        menu.extend(next.open_space.iter().map(|space| ('o', format!("open to agents, in {space}"))));
        menu.extend(next.correction.iter().map(|it| ('p', format!("replace the older, in {}", it.space))));
        menu.extend(next.can_stand_beside().then(|| ('b', "both hold".to_owned())));
        menu.extend(choices.can_reword.then(|| ('e', "edit".to_owned())));
        menu.extend((group.len() > 1).then(|| ('g', format!("group of {}", group.len()))));
        menu.extend([('s', "skip"), ('u', "undo"), ('q', "quit")].map(|(key, word)| (key, word.to_owned())));
        match self.choose(&menu)? {
            Some('a') => self.decide(&[next], Answer::Yes)?,
            Some('o') if let Some(space) = &next.open_space => self.decide(&[next], Answer::Into(space))?,
            Some('p') if let Some(correction) = &next.correction => {
                self.decide(&[next], Answer::Replace(correction.new))?
            }
            Some('b') => self.decide(&[next], Answer::Beside)?,
            Some('r') => self.refuse(&[next])?,
            Some('e') => match edit(&next.item.text)?.trim() {
                text if text.is_empty() || text == next.item.text => {}
                text => self.decide(&[next], Answer::Reword(text))?,
            },
            Some('g') => self.ask_together(group)?,
            Some('s') => self.sitting.skip(next.item.id),
            Some('u') => {
                let undone = self.sitting.undo(&self.person)?;
                self.tell("No longer", &undone)?;
            }
            _ => return Ok(Then::Quit),
        }
        Ok(Then::GoOn)
    }

    fn ask_together(&mut self, group: &[ReviewItem]) -> Result<()> {
        writeln!(self.term, "\n{}", fitted(&self.renderer.review_group(group)))?;
        let choices = group[0].question.choices();
        let sound: Vec<&ReviewItem> = group.iter().filter(|member| !member.doubtful).collect();
        let mut menu = Vec::new();
        match sound.len() {
            0 => {}
            count if count == group.len() => menu.push(('a', format!("{} all {count}", choices.yes))),
            count => menu.push(('a', format!("{} the {count} not in doubt", choices.yes))),
        }
        let open_space = ReviewItem::open_space_of(group).filter(|_| !sound.is_empty());
        menu.extend(open_space.map(|space| ('o', format!("open them to agents, in {space}"))));
        menu.extend([('r', format!("{} all {}", choices.no, group.len())), ('b', "back".to_owned())]);
        match self.choose(&menu)? {
            Some('a') => self.decide(&sound, Answer::Yes),
            Some('o') if let Some(space) = open_space => self.decide(&sound, Answer::Into(space)),
            Some('r') => self.refuse(&Vec::from_iter(group)),
            _ => Ok(()),
        }
    }

    fn refuse(&mut self, items: &[&ReviewItem]) -> Result<()> {
        read_line("Why?", "")?.map_or(Ok(()), |reason| self.decide(items, Answer::No { reason: &reason }))
    }

    fn decide(&mut self, items: &[&ReviewItem], answer: Answer<'_>) -> Result<()> {
        let shown: Vec<_> = items.iter().map(|item| item.seen).collect();
        let decided = self.sitting.decide(&self.person, &shown, answer)?.clone();
        self.tell("Now", &decided)
    }

    fn tell(&mut self, lead: &str, decided: &Decided) -> Result<()> {
        let citations: Vec<Citation> = decided.ids.iter().copied().map(Citation::from).collect();
        for item in self.person.sketches(&citations)? {
            writeln!(self.term, "{lead} {}: {} “{}”", decided.verb, item.id, inline(&shorten(&item.text, 60)))?;
        }
        Ok(())
    }

    /// `None` for Esc and its like.
    fn choose(&mut self, menu: &[(char, String)]) -> Result<Option<char>> {
        std::thread::sleep(GLANCE);
        platform::drop_typed_keys();
        let label = |(key, words): &(char, String)| match words.split_once(*key) {
            Some((before, after)) => format!("{before}[{key}]{after}"),
            None => format!("[{key}] {words}"),
        };
        write!(self.term, "{} ", style(menu.iter().map(label).collect::<Vec<_>>().join("  ")).bold())?;
        let chosen = loop {
            match self.term.read_key()? {
                Key::Char(typed) if menu.iter().any(|(key, _)| *key == typed) => break Some(typed),
                Key::Escape | Key::CtrlC | Key::Char('\u{4}') => break None,
                _ => {}
            }
        };
        writeln!(self.term, "{}", chosen.unwrap_or(' '))?;
        Ok(chosen)
    }
}

/// `None` if the person thought better of it.
fn read_line(question: &str, start: &str) -> Result<Option<String>> {
    let settings = rustyline::Config::builder().keyseq_timeout(Some(100)).build();
    let mut editor = rustyline::DefaultEditor::with_config(settings)?;
    editor.bind_sequence(KeyEvent(KeyCode::Esc, Modifiers::NONE), Cmd::Interrupt);
    match editor.readline_with_initial(&format!("{question} (Esc goes back) "), (start, "")) {
        Err(ReadlineError::Interrupted | ReadlineError::Eof) => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

/// Invisible characters are spelt out while the text is edited. Those that are left in become themselves again.
fn edit(text: &str) -> Result<String> {
    let restore = |edited: String, letter: char| edited.replace(&visible(&letter.to_string()), &letter.to_string());
    let invisible: BTreeSet<char> = text.chars().filter(|letter| is_invisible(*letter)).collect();
    Ok(invisible.into_iter().fold(edit_spelt_out(text)?, restore))
}

/// In the person's editor if they have one, and otherwise on the line.
fn edit_spelt_out(text: &str) -> Result<String> {
    let Some(editor) = variable("VISUAL").or_else(|| variable("EDITOR")) else {
        return Ok(read_line("New words:", &inline(text))?.filter(|words| *words != inline(text)).unwrap_or_default());
    };
    let mut file = tempfile::Builder::new().suffix(".md").tempfile()?;
    writeln!(file, "{}", visible(text))?;
    // On Windows an editor cannot save over a file that is open, and a backslash is part of its path.
    let file = file.into_temp_path();
    let escaped = if System::THIS == System::Windows { editor.replace('\\', "/") } else { editor.clone() };
    let words = Shell::words(&escaped).unwrap_or_default();
    let (program, arguments) = words.split_first().context("EDITOR is not a command. Set it to one, such as `nano`")?;
    let status = platform::command(program, arguments).arg(&file).status();
    ensure!(status.is_ok_and(|status| status.success()), "`{editor}` failed, so nothing was changed. Check EDITOR.");
    Ok(std::fs::read_to_string(&file)?)
}
