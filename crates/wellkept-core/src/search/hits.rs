//! Makes results of ranked rows, reading each from its sealed body.

use std::collections::{HashSet, VecDeque};

use super::embedding::sentences;
use super::excerpt::Matches;
use super::neighbourhood;
use super::query::{Manner, Query};
use super::rank::{Candidate, Ranking};
use super::repeats::Repeats;
use super::sieve::only_seems_to_hold;
use crate::Explanation;
use crate::text::terms::Analyser;
use crate::vault::snapshot::Snapshot;
use crate::{Citation, Error, Flag, Item, ItemType, Result};

/// Each costs the reading of a text that is not shown.
const MOST_PUT_DOWN: usize = 30;

pub(super) struct Hits<'a> {
    snapshot: &'a Snapshot<'a>,
    query: &'a Query,
    ranking: &'a Ranking<'a>,
    manner: Manner,
    analyser: Analyser,
    items: Vec<Item>,
    seen: HashSet<Citation>,
}

impl<'a> Hits<'a> {
    pub(super) fn new(snapshot: &'a Snapshot<'a>, query: &'a Query, ranking: &'a Ranking<'a>, manner: Manner) -> Self {
        Self {
            snapshot,
            query,
            ranking,
            manner,
            analyser: Analyser::default(),
            items: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// At least `wanted` items, if there are so many.
    pub(super) fn gather(mut self, candidates: Vec<Candidate>, wanted: usize) -> Result<Vec<Item>> {
        let (mut candidates, mut repeats, mut put_down) = (VecDeque::from(candidates), Repeats::default(), 0);
        while self.items.len() < wanted
            && let Some(mut candidate) = candidates.pop_front()
        {
            let Some(hit) = self.open(candidate.citation(self.ranking.scope))? else { continue };
            let phrases = &self.ranking.question.phrases;
            if phrases.iter().any(|phrase| only_seems_to_hold(&hit.text, phrase, &mut self.analyser)) {
                continue;
            }
            let is_checked = self.manner.is_to_read() && hit.note.is_none() && put_down < MOST_PUT_DOWN;
            if is_checked && candidate.merit.repeats == 0.0 && repeats.is_repeat(&hit.text, &mut self.analyser) {
                (candidate.merit.repeats, put_down) = (1.0, put_down + 1);
                candidates.insert(candidates.partition_point(|other| other.score() >= candidate.score()), candidate);
            } else {
                self.take(hit, &candidate)?;
            }
        }
        Ok(self.items)
    }

    fn take(&mut self, hit: Item, candidate: &Candidate) -> Result<()> {
        // Whoever remembers the old wording needs what stands in its place.
        if let Some(successor) = hit.successor.filter(|_| self.snapshot.filter.as_of.is_none())
            && let Some(successor) = self.open(successor)?
            && self.is_asked_for(&successor)?
        {
            self.show(successor, candidate)?;
        }
        if self.is_asked_for(&hit)? { self.show(hit, candidate) } else { Ok(()) }
    }

    /// Replaced notes are ranked only to lead to their successors, so neither has passed the filters yet.
    fn is_asked_for(&self, item: &Item) -> Result<bool> {
        Ok(self
            .snapshot
            .entry(item.id)?
            .is_none_or(|entry| self.snapshot.in_scope(entry) && self.snapshot.selects_note(entry)))
    }

    /// The index may be a moment ahead of the view, and a seal may have broken since it was built.
    fn open(&self, citation: Citation) -> Result<Option<Item>> {
        match self.snapshot.item(citation) {
            Err(Error::NotFound(_)) => Ok(None),
            outcome => self.snapshot.unless_damaged(outcome),
        }
    }

    /// Adds the item, and in `recall` its neighbourhood, on the strength of `candidate`.
    fn show(&mut self, item: Item, candidate: &Candidate) -> Result<()> {
        let is_connected = self.manner == Manner::Recall && self.wants(ItemType::Note);
        let near = if is_connected { neighbourhood::neighbourhood(self.snapshot, &item)? } else { Vec::new() };
        [item].into_iter().chain(near).try_for_each(|item| self.add(item, candidate))
    }

    fn add(&mut self, mut item: Item, candidate: &Candidate) -> Result<()> {
        let is_own = item.citation == candidate.citation(self.ranking.scope);
        let sentence =
            self.ranking.meaning.filter(|_| is_own).and_then(|meaning| meaning.closest_sentence(candidate.row));
        let fallback = sentence.and_then(|number| sentences(&item.text).get(number).cloned());
        let matches = Matches::of(&item.text, &self.ranking.clues.all, &mut self.analyser);
        item.highlights = matches.highlights();
        if self.manner.is_to_read() {
            let window = matches.window(&item.text, fallback);
            item.marks = item.highlights.iter().filter(|bytes| window.contains(&bytes.start)).cloned().collect();
            item.marks.extend(item.marks.is_empty().then_some(window.start..window.start));
            item.excerpt(window);
        }
        item.flags.extend(candidate.is_weak.then_some(Flag::Weak));
        item.score = Some(candidate.score());
        item.explanation = (self.query.explain && item.connection.is_none())
            .then(|| Box::new(Explanation::new(matches.words(), &candidate.how_well, &candidate.merit)));
        let item = if self.wants(item.item_type) { Some(item) } else { self.whole_of(item)? };
        self.items.extend(item.filter(|item| self.seen.insert(item.citation)));
        Ok(())
    }

    /// The conversation or document that a hit is in, with the hit as its excerpt, if that is what was asked for.
    fn whole_of(&self, part: Item) -> Result<Option<Item>> {
        let whole = match part.conversation {
            Some(conversation) if self.wants(ItemType::Conversation) => self.open(conversation.into())?,
            None if part.item_type == ItemType::Passage && self.wants(ItemType::Document) => {
                self.open(part.citation.whole())?
            }
            _ => None,
        };
        let Item { text, highlights, score, explanation, mut flags, .. } = part;
        flags.retain(|flag| *flag == Flag::Weak);
        Ok(whole.map(|whole| Item {
            text,
            highlights,
            score,
            explanation,
            flags: [flags, whole.flags].concat(),
            ..whole
        }))
    }

    fn wants(&self, item_type: ItemType) -> bool {
        self.query.types.is_empty() || self.query.types.contains(&item_type)
    }
}
