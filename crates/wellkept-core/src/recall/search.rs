//! Search by words: no model, no usage counts, and ties broken by id.

use std::collections::{BTreeMap, HashMap};

use tantivy::postings::Postings;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, SegmentReader, TERMINATED, Term};

use super::terms::{Analyser, is_stop_word};
use crate::cache::words;
use crate::id::Noun;
use crate::vault::view::View;
use crate::{Caller, Citation, Error, Filter, Found, Id, Item, ItemType, Result, Standing};

const EXCERPT_BYTES: usize = 320;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// Any words; those in double quotes must occur together.
    pub text: String,
    pub filter: Filter,
    /// Empty for every type.
    pub types: Vec<ItemType>,
    /// At most this many hits from one conversation; 0 for no cap. The default is 3.
    pub per_conversation: Option<usize>,
}

impl Query {
    pub fn new(text: impl Into<String>, filter: Filter) -> Self {
        Self { text: text.into(), filter, ..Self::default() }
    }
}

impl Caller {
    pub fn search(&self, query: &Query) -> Result<Found> {
        self.read(&query.filter, |view| view.search(query))
    }
}

impl View<'_> {
    pub(crate) fn search(&self, query: &Query) -> Result<Found> {
        let mut terms: Vec<String> = Vec::new();
        Analyser::default().terms(&query.text, |term, _, _| terms.push(term.to_owned()));
        if !terms.iter().all(|term| is_stop_word(term)) {
            terms.retain(|term| !is_stop_word(term));
        }
        terms.sort();
        terms.dedup();
        let phrases: Vec<_> = query
            .text
            .rsplit_once('"')
            .map_or("", |(closed, _)| closed)
            .split('"')
            .skip(1)
            .step_by(2)
            .map(spelt)
            .collect();
        let (mut items, mut taken) = (Vec::<Item>::new(), HashMap::<Id, usize>::new());
        let limit = self.filter.limit.unwrap_or(10);
        for (citation, owner) in self.rank(&terms)? {
            let cap = query.per_conversation.unwrap_or(3);
            if cap > 0 && taken.get(&owner).is_some_and(|count| *count >= cap) {
                continue;
            }
            let Some(hit) = self.unless_damaged(self.item(citation))? else { continue };
            if !phrases.iter().all(|phrase| spelt(&hit.text).contains(phrase)) || !self.selects_hit(&hit)? {
                continue;
            }
            let successor = hit.successor.filter(|_| self.filter.as_of.is_none()).map(|successor| self.item(successor));
            let is_replaced = hit.standing == Standing::Superseded && !self.filter.all && self.filter.as_of.is_none();
            for mut item in successor.transpose()?.into_iter().chain((!is_replaced).then_some(hit)) {
                if (query.types.is_empty() || query.types.contains(&item.item_type))
                    && items.iter().all(|known| known.id != item.id)
                {
                    Analyser::default().terms(&item.text, |term, _, range| {
                        if terms.iter().any(|wanted| wanted == term)
                            && item.highlights.last().is_none_or(|last| last.end <= range.start)
                        {
                            item.highlights.push(range);
                        }
                    });
                    item.shorten(EXCERPT_BYTES);
                    *taken.entry(owner).or_default() += 1;
                    items.push(item);
                }
            }
            if items.len() > limit {
                self.notice("There are more hits; raise the limit to see them.");
                break;
            }
        }
        items.truncate(limit);
        if items.is_empty() && self.access.is_narrowed() {
            self.notice("Only the current project was searched; ask for `everywhere` to search them all.");
        }
        Ok(Found { items, notices: self.notices() })
    }

    fn selects_hit(&self, hit: &Item) -> Result<bool> {
        Ok(match self.entry(hit.id)? {
            Some(entry) => self.selects_note(entry) || hit.successor.is_some() && self.filter.as_of.is_none(),
            None => hit.at.is_some_and(|at| self.selects_time(at)),
        })
    }

    /// BM25 over what is in scope, the best first, each with the conversation or note that it belongs to.
    fn rank(&self, terms: &[String]) -> Result<Vec<(Citation, Id)>> {
        let Some(index) = words::open(self.files(), &self.catalog) else { return Ok(Vec::new()) };
        let segments = index.searchable_segments()?.iter().map(SegmentReader::open).collect::<Result<Vec<_>, _>>()?;
        let conversations: HashMap<Id, usize> =
            self.conversations()?.iter().map(|found| (found.id, found.turns)).collect();
        let total = (conversations.values().sum::<usize>() + self.entries()?.count()) as f32;
        let mut scores = BTreeMap::<(Citation, Id), f32>::new();
        for term in terms {
            let mut matches = Vec::new();
            for segment in &segments {
                let columns =
                    words::COLUMNS.iter().map(|name| segment.fast_fields().u64(name)).collect::<Result<Vec<_>, _>>()?;
                let lengths = segment.get_fieldnorms_reader(words::TEXT)?;
                let postings = segment
                    .inverted_index(words::TEXT)?
                    .read_postings(&Term::from_field_text(words::TEXT, term), IndexRecordOption::WithFreqs);
                let Some(mut postings) = postings.map_err(|cause| Error::Cache(cause.to_string()))? else { continue };
                while postings.doc() != TERMINATED {
                    let doc = postings.doc();
                    let [id, revision, owner, weight] =
                        [0, 1, 2, 3].map(|column| columns[column].first(doc).unwrap_or_default());
                    let (citation, owner) = (Citation::new(Id::from_bits(id), revision as u32), Id::from_bits(owner));
                    let boost = match owner.noun() {
                        Noun::Note => self
                            .entry(owner)?
                            .filter(|entry| entry.citation() == citation && self.in_scope(entry))
                            .map(|entry| if entry.accepted.is_some() { 1.5 } else { 1.1 }),
                        _ => (conversations.contains_key(&owner)
                            && (self.filter.known_at.is_none() || self.may_read(citation.id)?))
                        .then_some(weight as f32 / 100.0),
                    };
                    let (count, length) = (postings.term_freq() as f32, lengths.fieldnorm(doc) as f32);
                    let score = boost.map(|boost| boost * count / (count + 0.9 * (0.5 + 0.5 * length / 100.0)));
                    matches.extend(score.filter(|_| !segment.is_deleted(doc)).map(|score| ((citation, owner), score)));
                    postings.advance();
                }
            }
            let rarity = (1.0 + (total - matches.len() as f32 + 0.5).max(0.5) / (matches.len() as f32 + 0.5)).ln();
            matches.into_iter().for_each(|(key, score)| *scores.entry(key).or_default() += rarity * score);
        }
        let mut ranked: Vec<_> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked.into_iter().map(|(key, _)| key).collect())
    }
}

/// The whole words of `text`, each between spaces, so that a phrase is a substring.
fn spelt(text: &str) -> String {
    let (mut words, mut last) = (String::from(" "), None);
    Analyser::default().terms(text, |term, position, _| {
        if last.replace(position) != Some(position) {
            words.extend([term, " "]);
        }
    });
    words
}
