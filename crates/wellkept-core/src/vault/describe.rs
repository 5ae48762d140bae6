//! Makes items of what a snapshot holds.

use super::concerns::Support;
use super::item::{Cite, Found, Item, ItemType, NoteFacts, Related, Source, SpaceFacts, WorkFacts};
use super::snapshot::{Located, Snapshot, cited, not_found};
use crate::Flag;
use crate::text::redact::redact;

use crate::domain::graph::Edge;
use crate::domain::project::Project;
use crate::domain::segment::Segment;
use crate::domain::space::Space;
use crate::domain::state::{Event, NoteState};
use crate::id::Noun;
use crate::index::catalog::Conversation;
use crate::store::body::Partition;
use crate::{Citation, Deed, Details, Error, Id, Origin, Result, Standing};

const SKETCH_BYTES: usize = 300;
/// How many turns on each side of one are searched for its context.
const REACH: usize = 20;

impl Snapshot<'_> {
    /// Whatever `citation` names, with its whole text.
    pub(crate) fn item(&self, citation: Citation) -> Result<Item> {
        let missing = || not_found(citation);
        let mut item = match citation.id.noun() {
            Noun::Turn => self.turn_item(&self.turn(citation)?)?,
            Noun::Note => self.note_revision_item(self.entry(citation.id)?.ok_or_else(missing)?, citation)?,
            Noun::Conversation => return self.conversation_item(&self.conversation(citation.id)?.ok_or_else(missing)?),
            Noun::Document => return self.document_item(citation),
            Noun::Space => {
                return self.access.space(citation.id).map(|space| self.space_item(space)).ok_or_else(missing);
            }
            Noun::Page => {
                return self.page_items()?.into_iter().find(|page| page.id == citation.id).ok_or_else(missing);
            }
            Noun::Project | Noun::Receipt => return Err(missing()),
        };
        if let Some(range) = citation.range() {
            item.quote = Some(cited(&item.text, citation)?.to_owned());
            item.citation = item.citation.narrowed(range.clone());
            item.highlights = vec![range];
        }
        Ok(item)
    }

    /// A short form for trees and previews. What cannot be opened still has its place, and says why.
    pub(crate) fn sketch(&self, citation: Citation) -> Result<Item> {
        let why = match self.item(citation) {
            Ok(mut item) => {
                item.shorten(SKETCH_BYTES);
                return Ok(item);
            }
            Err(Error::Damaged(_)) => Support::Broken.unavailable(),
            Err(Error::NotFound(_)) => self.support(citation)?.unavailable(),
            Err(error) => return Err(error),
        };
        let item_type = match citation.id.noun() {
            Noun::Turn => ItemType::Turn,
            Noun::Conversation => ItemType::Conversation,
            Noun::Note => ItemType::Note,
            _ => ItemType::Document,
        };
        let text = format!("({})", why.unwrap_or("it cannot be read"));
        Ok(Item {
            flags: flags([(Flag::Unsupported, why != Support::Elsewhere.unavailable())]),
            ..Item::new(item_type, citation, String::new(), text)
        })
    }

    /// The items that these name, with the snapshot's notices. What is damaged is left out.
    pub(crate) fn found<C: Into<Citation>>(&self, citations: impl IntoIterator<Item = C>) -> Result<Found> {
        let items =
            citations.into_iter().filter_map(|citation| self.unless_damaged(self.item(citation.into())).transpose());
        Ok(Found { items: items.collect::<Result<_>>()?, notices: self.notices() })
    }

    pub(crate) fn turn_item(&self, located: &Located) -> Result<Item> {
        let (turn, conversation) = (located.turn(), &located.conversation);
        let (said, successor) = (&turn.said, self.successor_of_evidence(turn.citation)?);
        // Words that a correction has withdrawn are nobody's, and evidence of nothing.
        let is_misread = located.placed.is_retired;
        Ok(Item {
            project: self.project_name(conversation.project),
            whole_length: turn.cut_from,
            origin: Some(if is_misread { Origin::System } else { said.origin }),
            via: said.via.filter(|_| !is_misread),
            action: said.action,
            speaker: said.speaker.clone(),
            flags: flags([
                (Flag::Outdated, successor.is_some()),
                (Flag::Abandoned, said.abandoned),
                (Flag::Headless, said.headless),
                (Flag::Misread, is_misread),
                (Flag::Cut, turn.cut_from.is_some()),
            ]),
            successor,
            at: Some(said.at.unwrap_or(located.placed.recorded)),
            source: Some(source(conversation, Some(said.source.clone()))),
            conversation: Some(conversation.id),
            work: WorkFacts {
                branch: said.facts.branch.clone(),
                deeds: said.facts.deeds.iter().map(Deed::without_lines).collect(),
                failed: said.facts.failed,
                ..WorkFacts::default()
            },
            ..Item::new(ItemType::Turn, turn.citation, self.space_name(conversation.space), said.text.clone())
        })
    }

    /// A turn, with up to `around` turns of evidence before and after it. Around speech, only speech is shown.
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

    pub(crate) fn conversation_item(&self, conversation: &Conversation) -> Result<Item> {
        let segments = self.catalog.segments(conversation.no)?;
        let Some(first_sound) = segments.iter().position(|placed| self.is_sound(&Partition::Private, placed.seal))
        else {
            return Err(Error::Damaged(format!("no part of {} matches its seal any more.", conversation.id)));
        };
        let digest = self.digest(conversation)?;
        let title = match conversation.title.clone().filter(|_| first_sound == 0) {
            Some(title) => title,
            None => Segment::read(self.files(), segments[first_sound].seal)?.opening_words(),
        };
        Ok(Item {
            project: self.project_name(conversation.project),
            title: Some(title.clone()),
            at: Some(conversation.started.unwrap_or(conversation.recorded)),
            source: Some(source(conversation, None)),
            turns: Some(conversation.turns),
            work: WorkFacts {
                branch: digest.work_branch().map(str::to_owned),
                subagent_of: conversation.parent.filter(|parent| self.may_read(*parent).unwrap_or(false)),
                summary: digest.summary(),
                ..WorkFacts::default()
            },
            ..Item::new(ItemType::Conversation, conversation.id.into(), self.space_name(conversation.space), title)
        })
    }

    pub(crate) fn note_item(&self, entry: &NoteState) -> Result<Item> {
        self.note_revision_item(entry, entry.citation())
    }

    fn note_revision_item(&self, entry: &NoteState, citation: Citation) -> Result<Item> {
        let mut item = self.bare_note_item(entry, citation)?;
        let is_current = item.citation == entry.citation();
        let earlier = entry.revision(citation).and_then(|event| event.note.as_ref()).filter(|_| !is_current);
        if let Some(facts) = &mut item.note {
            facts.cites = self.cites(earlier.map_or_else(|| entry.cites().collect(), |note| note.cites.clone()))?;
            facts.relations = self.relations(entry.id())?;
        }
        Ok(Item { path: self.path_of(entry.id())?.filter(|_| is_current), ..item })
    }

    /// Without what joins it to other things: its quotes, its relations and its file.
    pub(crate) fn bare_note_item(&self, entry: &NoteState, citation: Citation) -> Result<Item> {
        let (note, seal) = self.note(entry, citation)?;
        let (is_current, concerns) = (seal == entry.seal, self.concerns(entry)?);
        let is_suggested = entry.suggested_revision() == Some(Citation::new(note.id, seal.revision()));
        let is_past = !is_current && !is_suggested;
        // An earlier revision keeps its words, but not the standing that they may once have had.
        let standing = match (is_current, is_suggested) {
            (true, _) => entry.standing(self.now),
            (_, true) => Standing::Proposed,
            _ => Standing::Superseded,
        };
        let mut all_flags = flags([
            (Flag::HandEdited, is_current && entry.hand_edited && self.access.reads_history()),
            (Flag::Closed, entry.closed.is_some()),
            (Flag::Upcoming, note.valid_from.is_some_and(|from| from > self.filter.as_of.unwrap_or(self.now))),
            (Flag::Outdated, is_past),
            (Flag::Hidden, self.access.is_hidden(note.id)),
        ]);
        all_flags.extend(self.faults(entry)?.iter().map(|fault| fault.flag));
        all_flags.sort();
        all_flags.dedup();
        let successor = self.successors(entry)?.first().map(|successor| successor.citation());
        let facts = NoteFacts {
            kind: note.kind,
            basis: note.basis,
            author: entry.suggestion.as_ref().filter(|_| is_suggested).map_or_else(|| entry.author(), Event::author),
            attention: entry.attention(),
            attention_reason: self.operation_text(entry.attended.map(|(_, operation)| operation))?,
            dormant_until: self.dormancy(entry)?.and_then(|operation| self.condition(&operation.note.details)),
            steps_done: if is_current { self.steps_done(entry)? } else { Vec::new() },
            recorded: entry.first().at,
            valid_from: note.holds_from(),
            // When it was replaced tells of its successor.
            valid_until: if self.may_read_all(&entry.successors)? { entry.end() } else { note.valid_until },
            receipt: entry.acceptance().filter(|_| is_current),
            reason: entry.reason.clone(),
            closed: self.operation_text(entry.closed)?,
            cites: Vec::new(),
            awaited_quote: self.awaited_quote(entry)?.filter(|_| self.access.reads_conversations()),
            relations: Vec::new(),
            subjects: note.subjects.clone(),
            operation: note.operation.clone(),
            moves: note.details.state.map(|state| state.moves().to_vec()).unwrap_or_default(),
            details: note.details.clone(),
        };
        let citation = Citation::new(note.id, seal.revision());
        Ok(Item {
            project: self.project_name(note.project.as_ref().map(Project::id)),
            title: note.title.clone(),
            origin: Some(note.origin),
            standing,
            flags: all_flags,
            concerns,
            successor: successor.or(is_past.then(|| entry.citation())),
            at: Some(note.observed),
            note: Some(Box::new(facts)),
            ..Item::new(ItemType::Note, citation, self.space_name(entry.space), note.text.clone())
        })
    }

    /// To whoever may not read where a quote was found, it is still awaited. Otherwise they could test guesses.
    fn awaited_quote(&self, entry: &NoteState) -> Result<Option<String>> {
        let Some((quote, found)) = &entry.found_quote else { return Ok(entry.awaited_quote.clone()) };
        Ok((!self.caller.is_person() && self.place(*found)?.is_none()).then(|| quote.clone()))
    }

    fn condition(&self, details: &Details) -> Option<String> {
        let due = details.due.map(|due| self.caller.clock().zone().to_datetime(due).strftime("%F %R").to_string());
        details.when.clone().into_iter().chain(due).reduce(|when, due| format!("{when}, or {due}"))
    }

    fn cites(&self, citations: Vec<Citation>) -> Result<Vec<Cite>> {
        let mut cites = Vec::new();
        for citation in citations {
            let quote = match self.support(citation)? {
                Support::Hidden => continue,
                _ if self.is_closed_revision(citation)? => continue,
                support => support
                    .unavailable()
                    .map_or_else(|| self.quote(citation).map_err(|_| "its words cannot be read"), Err),
            };
            cites.push(Cite { citation, unavailable: quote.as_ref().err().copied(), quote: quote.ok() });
        }
        Ok(cites)
    }

    /// The note's own relations, and those that accepted notes have to it.
    fn relations(&self, id: Id) -> Result<Vec<Related>> {
        let graph = self.graph_around(id)?;
        let is_accepted = |note| graph.entry(note).is_some_and(|entry| entry.decided == Standing::Accepted);
        let related = |edge: &Edge| {
            let is_link = edge.stated_by != edge.from.id && self.may_read(edge.stated_by)?;
            Ok(Related {
                from: edge.from,
                relation: edge.relation,
                to: edge.to,
                why: self.explanation(edge)?,
                link: is_link.then_some(edge.stated_by),
            })
        };
        let edges = self.edges(id)?.into_iter().filter(|edge| !edge.quoted);
        edges.filter(|edge| edge.stated_by == id || is_accepted(edge.stated_by)).map(related).collect()
    }

    /// What took the place of a note that cites these words, unless that cites them too.
    pub(crate) fn successor_of_evidence(&self, evidence: Citation) -> Result<Option<Citation>> {
        let cites_it = |entry: &NoteState| entry.cites().any(|citation| citation.whole() == evidence.whole());
        for edge in self.stated_edges(evidence.id)?.filter(|edge| edge.quoted) {
            let replaced = |entry: &&NoteState| {
                let held_then = self.filter.as_of.is_some_and(|time| entry.held_at(time));
                entry.standing(self.now) == Standing::Superseded && !held_then
            };
            if let Some(entry) = self.entry(edge.stated_by)?.filter(replaced)
                && let Some(successor) = self.successors(entry)?.into_iter().find(|successor| !cites_it(successor))
            {
                return Ok(Some(successor.citation()));
            }
        }
        Ok(None)
    }

    fn may_read_all(&self, ids: &[Id]) -> Result<bool> {
        ids.iter().try_fold(true, |all, id| Ok(all && self.may_read(*id)?))
    }

    fn operation_text(&self, operation: Option<Id>) -> Result<Option<String>> {
        Ok(operation.map(|id| self.entry(id)).transpose()?.flatten().map(|operation| operation.note.text.clone()))
    }

    fn path_of(&self, note: Id) -> Result<Option<String>> {
        if self.paths.get().is_none() && self.access.knows_note_files() {
            self.paths.set(self.caller.vault.note_paths()?).ok();
        }
        Ok(self
            .paths
            .get()
            .and_then(|paths| paths.get(&note))
            .map(|name| self.files().path(name).display().to_string()))
    }

    pub(crate) fn space_name(&self, id: Id) -> String {
        self.access.space(id).map(|space| space.name.clone()).unwrap_or_default()
    }

    pub(crate) fn project_of(&self, note: &NoteState) -> Option<String> {
        self.project_name(note.note.project.as_ref().map(Project::id))
    }

    fn project_name(&self, id: Option<Id>) -> Option<String> {
        id.and_then(|id| self.projects.get(&id)).map(|project| project.name.clone())
    }
}

impl Snapshot<'_> {
    /// A remote's address is for the person alone, and the owner's projects are nothing to an outsider.
    fn space_item(&self, space: &Space) -> Item {
        let mut item = space_item(space);
        if let Some(facts) = item.charter.as_mut().filter(|_| self.caller.is_person()) {
            facts.remote = space.sharing.remote.as_deref().map(|remote| redact(remote).into_owned());
        }
        if let Some(facts) = item.charter.as_mut().filter(|_| !self.access.reads_history()) {
            facts.limited_to.clear();
            facts.routed.clear();
        }
        item
    }
}

pub(crate) fn space_item(space: &Space) -> Item {
    let names = |projects: &[Project]| projects.iter().map(|project| project.name.clone()).collect();
    let facts = SpaceFacts {
        name: space.name.clone(),
        purpose: space.purpose.clone(),
        guidance: space.guidance.clone(),
        audience: space.audience,
        open_to_agents: space.open_to_agents,
        limited_to: names(&space.limited_to),
        routed: names(&space.routed),
        notebook_of: space.notebook_of.clone(),
        retired: space.retired,
        remote: None,
    };
    let bare = Item::new(ItemType::Space, space.id.into(), space.name.clone(), space.purpose.clone());
    Item { standing: Standing::Accepted, charter: Some(Box::new(facts)), ..bare }
}

fn source(conversation: &Conversation, turn: Option<String>) -> Source {
    Source { tool: conversation.tool.clone(), conversation: conversation.source.clone(), turn }
}

pub(super) fn flags<const N: usize>(candidates: [(Flag, bool); N]) -> Vec<Flag> {
    candidates.into_iter().filter_map(|(flag, applies)| applies.then_some(flag)).collect()
}
