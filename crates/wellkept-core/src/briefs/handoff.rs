//! The brief for carrying on one conversation in another tool.

use super::brief::{Ask, Brief};
use super::builder::{BriefBuilder, Holds};
use super::former::FormerClaims;
use super::groups::Groups;
use super::journal::Occasion;
use super::lines::{Written, name, quoted};
use super::offer::Section;
use super::work::Told;
use crate::index::catalog::Conversation;
use crate::vault::snapshot::Snapshot;
use crate::work::lines::Lines;
use crate::{Caller, Error, Filter, Person, Result, Tool, framed};

const MOST_SUBAGENTS: usize = 5;
/// Left for the command that reopens it.
const RESERVE: usize = 60;

impl Caller {
    /// Hands over the conversation that `ask.about` names, by our id or its tool's; or else the latest one here.
    pub fn handoff(&self, ask: &Ask) -> Result<Brief> {
        let brief = self.read_without_index(&ask.scope(), |snapshot| handoff(snapshot, chosen(snapshot, ask)?, ask))?;
        Ok(self.logged(brief, ask, Occasion::Handoff))
    }
}

impl Person {
    /// The command line that starts `tool` with a handoff. It holds only what that tool's agent may read.
    pub fn handoff_to(&self, tool: &Tool, ask: &Ask) -> Result<Vec<String>> {
        let unknown =
            || Error::invalid(format!("{} cannot be started from here. Paste the handoff into it.", tool.title));
        let program = tool.program.as_ref().ok_or_else(unknown)?;
        let conversation = self.read_without_index(&ask.scope(), |snapshot| Ok(chosen(snapshot, ask)?.id))?;
        let agent = self.vault.agent(tool.name, self.folder.as_deref());
        if !agent.read_without_index(&Filter::default(), |snapshot| snapshot.may_read(conversation))? {
            return Err(Error::refused(format!(
                "{conversation} is in a space that is closed to agents. Open that first, or move it."
            )));
        }
        let brief = agent.handoff(&Ask { about: Some(conversation.to_string()), ..ask.clone() })?;
        let prompt = format!("{}\nCarry on with that conversation's work.", framed(&brief.text));
        Ok(program.start.iter().map(|word| (*word).to_owned()).chain([prompt]).collect())
    }
}

fn chosen(snapshot: &Snapshot<'_>, ask: &Ask) -> Result<Conversation> {
    if let Some(reference) = &ask.about {
        let item = snapshot.item(snapshot.resolve(reference)?)?;
        let not_one = || Error::invalid(format!("{} is not a conversation. Name one, or a turn of one.", item.id));
        return snapshot.conversation(item.conversation.unwrap_or(item.id))?.ok_or_else(not_one);
    }
    let mut conversations = snapshot.conversations()?;
    conversations.sort_by_key(|found| found.project.is_none() && snapshot.access.is_narrowed());
    let latest = conversations.iter().find_map(|found| Told::of(snapshot, found).transpose()).transpose()?;
    latest
        .map(|told| told.conversation)
        .ok_or_else(|| Error::not_found("no conversation is kept here. Import some, or name one."))
}

pub(super) fn handoff(snapshot: &Snapshot<'_>, conversation: Conversation, ask: &Ask) -> Result<Brief> {
    let budget = ask.budget()?;
    let told = Told { digest: snapshot.digest(&conversation)?, conversation };
    let mut builder = BriefBuilder::new(snapshot, &format!("Handoff of {}", told.conversation.id), budget);
    let former = FormerClaims::new(snapshot);
    let mut groups = Groups::new(&former, Section::Work);
    groups.add(told.heading(snapshot, true), Lines::new(snapshot, &told.digest, (budget / 6).clamp(80, 1000)).whole()?);
    for conversation in snapshot.subagents(&told.conversation)?.into_iter().rev().take(MOST_SUBAGENTS).rev() {
        let subagent = Told { digest: snapshot.digest(&conversation)?, conversation };
        let lines = Lines::new(snapshot, &subagent.digest, 160).of_subagent(4)?;
        groups.add(format!("Its subagent {}", subagent.heading(snapshot, false)), lines);
    }
    groups.write(&mut builder, RESERVE.min(budget / 10))?;
    if let Some(text) = reopening(&told) {
        builder.add(Section::Work, (usize::MAX, 0), Holds::Remark, Written { text, items: Vec::new() });
    }
    builder.finish(ask.explain)
}

fn reopening(told: &Told) -> Option<String> {
    let folder = told.digest.folder.as_deref().map(|folder| format!(", from {}", quoted(folder))).unwrap_or_default();
    Some(format!("- To reopen it in {}{folder}: {}\n", name(&told.conversation.tool), reopening_words(told)?))
}

/// The id came from a file, so it goes into a command only if it is one plain word.
pub(super) fn reopening_words(Told { conversation, .. }: &Told) -> Option<String> {
    let id = &conversation.source;
    let is_plain = id.starts_with(char::is_alphanumeric)
        && id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    let program =
        Tool::named(&conversation.tool)?.program.as_ref().filter(|_| is_plain && conversation.parent.is_none())?;
    Some(format!("{} {id}", program.reopen.join(" ")))
}
