//! Opening one thing.

use serde::Serialize;

use crate::id::Noun;
use crate::vault::concerns::Support;
use crate::vault::view::View;
use crate::{Caller, Citation, Error, Filter, Item, ItemType, Result, Rung};

/// How many turns of evidence are shown on each side of a cited one, and how far they are looked for.
const AROUND: usize = 2;
const REACH: usize = 20;

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Shown {
    pub item: Item,
    /// A conversation's turns; a turn among its neighbours; a document's companion note.
    pub items: Vec<Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<Rung>,
    pub down: Vec<Rung>,
    pub notices: Vec<String>,
}

impl Caller {
    /// Opens an id, a unique prefix of one, a citation, `vault`, or the name of a space, a project or a subject.
    pub fn show(&self, reference: &str, filter: &Filter) -> Result<Shown> {
        self.read(filter, |view| {
            let space = view.access.space_named(reference).map(|space| space.id.into());
            let mut item = match space.or_else(|_| view.resolve(reference)) {
                Ok(citation) => view.item(citation)?,
                Err(error) => {
                    view.level_named(reference)?.ok_or_else(|| view.held_elsewhere(reference).unwrap_or(error))?
                }
            };
            let (citation, up, down) = (item.citation, view.step_up(&item)?, view.steps_down(&item)?);
            let items = view.surroundings(citation)?;
            if item.item_type == ItemType::Document {
                item.document = Some(Box::new(view.document_facts(citation)?));
            }
            view.mark_opened(item.id);
            view.mark_shown(std::slice::from_ref(&item));
            Ok(Shown { item, items, up, down, notices: view.notices() })
        })
    }
}

impl View<'_> {
    /// A note that arrived by sync may cite a turn that this machine never had.
    fn held_elsewhere(&self, reference: &str) -> Option<Error> {
        let citation: Citation = reference.parse().ok()?;
        let is_cited = self.stated_edges(citation.id).ok()?.next().is_some();
        let message =
            format!("{citation} is held on another machine, since conversations are not synced. Open it there.");
        (is_cited && matches!(self.support(citation), Ok(Support::Elsewhere))).then_some(Error::NotFound(message))
    }

    fn surroundings(&self, citation: Citation) -> Result<Vec<Item>> {
        if let Some(conversation) = self.conversation(citation.id)? {
            let end = self.filter.offset.saturating_add(self.filter.limit.unwrap_or(usize::MAX));
            self.notice_rest(end, conversation.turns);
            return self
                .turns(&conversation, self.filter.offset..end)?
                .iter()
                .map(|turn| self.turn_item(turn))
                .collect();
        }
        match citation.id.noun() {
            Noun::Turn => self.in_context(citation, AROUND),
            Noun::Document => self.companion(citation.id)?.map(|entry| self.note_item(entry)).into_iter().collect(),
            _ => Ok(Vec::new()),
        }
    }

    /// A turn, with up to `around` turns of evidence before and after it. Speech is preferred to tools' traffic.
    pub(crate) fn in_context(&self, citation: Citation, around: usize) -> Result<Vec<Item>> {
        let centre = self.turn(citation)?;
        let position = centre.placed.turns_before + centre.line;
        let side = |positions, nearest_last: bool| {
            let mut turns = self.turns(&centre.conversation, positions)?;
            turns.retain(
                |near| if centre.turn().is_speech() { near.turn().is_speech() } else { near.turn().is_evidence() },
            );
            let skipped = if nearest_last { turns.len().saturating_sub(around) } else { 0 };
            turns.iter().skip(skipped).take(around).map(|near| self.turn_item(near)).collect::<Result<Vec<_>>>()
        };
        let before = side(position.saturating_sub(REACH)..position, true)?;
        Ok([before, vec![self.item(citation)?], side(position + 1..position + 1 + REACH, false)?].concat())
    }
}
