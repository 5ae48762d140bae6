//! `search` goes by words alone: no model, no usage, and ties broken by id. `recall` adds meaning, use and connections.

use std::collections::{BTreeSet, HashSet};

use rustc_hash::FxHashMap;

use super::clues::Clues;
use super::confidence::Confidence;
use super::embedding::{answering_model, catch_up_notes};
use super::hits::Hits;
use super::meaning::Meaning;
use super::question::Question;
use super::rank::{Candidate, Ranking};
use super::scope::Scope;
use super::sieve::Sieve;
use super::spelling::{Slips, Speller};
use super::usage::Usage;
use crate::index::rows::Voice;
use crate::index::vectors::Vectors;
use crate::index::words::Words;
use crate::text::counted;
use crate::vault::models::Model;
use crate::vault::snapshot::Snapshot;
use crate::{Caller, Error, Filter, Flag, Found, Item, ItemType, Result};

const DEFAULT_LIMIT: usize = 10;
const RERANKED: usize = 20;
const KEYWORDS: f32 = 0.75;
pub(crate) const NOTHING_BEARS: &str = "Nothing that is kept bears on this.";
pub(crate) const ALL_WEAK: &str = "Nothing matches this well, so what follows may not answer it.";
const BY_WORDS: &str = "Found by words alone";

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// Any words; those in double quotes must occur together.
    pub text: String,
    pub filter: Filter,
    /// Empty for turns, passages and notes.
    pub types: Vec<ItemType>,
    /// At most this many hits from one conversation or document; 0 for no cap. The default is 3.
    pub per_conversation: Option<usize>,
    /// The last word may be only the beginning of one, as while somebody types.
    pub prefix: bool,
    /// Gives each hit the reasons for its rank.
    pub explain: bool,
    /// In `recall`, has the cross-encoder read the best hits again.
    pub rerank: bool,
}

impl Query {
    pub fn new(text: impl Into<String>, filter: Filter) -> Self {
        Self { text: text.into(), filter, ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Search,
    Recall,
    /// As `Recall`, but whole texts to compose from, where that gives excerpts to read.
    Brief,
    /// As `Search`, but whole texts.
    Lookup,
}

impl Manner {
    pub(super) fn is_to_read(self) -> bool {
        matches!(self, Self::Search | Self::Recall)
    }
}

impl Caller {
    /// The same vault, query and clock always give the same answer.
    pub fn search(&self, query: &Query) -> Result<Found> {
        self.read(&query.filter, |snapshot| search(snapshot, query))
    }
}

pub(crate) fn search(snapshot: &Snapshot<'_>, query: &Query) -> Result<Found> {
    find(snapshot, query, Manner::Search)
}

pub(crate) fn recall(snapshot: &Snapshot<'_>, query: &Query) -> Result<Found> {
    find(snapshot, query, Manner::Recall)
}

/// The best hits with their whole texts, by meaning too if that is wanted and there are vectors.
pub(crate) fn hits(snapshot: &Snapshot<'_>, query: &Query, wanted: usize, by_meaning: bool) -> Result<Vec<Item>> {
    best(snapshot, query, if by_meaning { Manner::Brief } else { Manner::Lookup }, wanted)
}

fn find(snapshot: &Snapshot<'_>, query: &Query, manner: Manner) -> Result<Found> {
    let (skipped, limit) = (snapshot.filter.offset, snapshot.filter.limit.unwrap_or(DEFAULT_LIMIT));
    let wanted = skipped.saturating_add(limit);
    let mut items = best(snapshot, query, manner, wanted.saturating_add(1))?;
    if items.len() > wanted {
        snapshot.notice("There are more hits; raise the limit to see them.");
    } else if items.is_empty() && snapshot.access.is_narrowed() {
        notice_hits_elsewhere(snapshot, query)?;
    }
    if manner == Manner::Recall && items.iter().all(|item| item.flags.contains(&Flag::Weak)) {
        snapshot.notice(if items.is_empty() { NOTHING_BEARS } else { ALL_WEAK });
    }
    items = items.into_iter().skip(skipped).take(limit).collect();
    Ok(Found { items, notices: snapshot.notices() })
}

fn notice_hits_elsewhere(snapshot: &Snapshot<'_>, query: &Query) -> Result<()> {
    let wider = Filter { everywhere: true, project: None, ..snapshot.filter.clone() };
    let query = Query { per_conversation: Some(1), ..query.clone() };
    let hits = hits(&snapshot.seen_by(snapshot.caller, &wider)?, &query, DEFAULT_LIMIT, false)?;
    let projects: BTreeSet<String> = hits.into_iter().filter_map(|hit| Some(format!("{:?}", hit.project?))).collect();
    if !projects.is_empty() {
        let projects = Vec::from_iter(projects).join(", ");
        snapshot.notice(format!("There are hits in other projects: {projects}. Ask for `everywhere` to see them."));
    }
    Ok(())
}

fn best(snapshot: &Snapshot<'_>, query: &Query, manner: Manner, wanted: usize) -> Result<Vec<Item>> {
    let Some(words) = Words::open(snapshot.files(), snapshot.unchecked().catalog())? else { return Ok(Vec::new()) };
    let scope = Scope::new(snapshot, &words, &query.types)?;
    let mut question = Question::new(&query.text, &snapshot.caller.clock().now());
    let (speller, sieve) = (Speller { snapshot, scope: &scope }, Sieve::new(&scope, &question, &snapshot.filter)?);
    let other_names = question.widen(&snapshot.glossary(None)?);
    if query.prefix {
        speller.complete(&mut question)?;
    }
    let mut clues = Clues::gather(&scope, &question, &sieve)?;
    let model = match manner {
        Manner::Search | Manner::Lookup => None,
        Manner::Brief => answering_model(snapshot, &words).ok(),
        Manner::Recall => or_notice(snapshot, BY_WORDS, answering_model(snapshot, &words))?,
    };
    let repairs = speller.repair(&mut question, &clues, |word| match &model {
        Some(model) if model.encoder.knows(word) => Slips::None,
        None if manner != Manner::Search => Slips::Obvious,
        _ => Slips::Any,
    })?;
    if !repairs.is_empty() {
        clues = Clues::gather(&scope, &question, &sieve)?;
    }
    let embedded = model.map(|model| or_notice(snapshot, BY_WORDS, embed(snapshot, &scope, &model, &question, &clues)));
    let embedded = embedded.transpose()?.flatten();
    let meaning = embedded.as_ref().map(|(vectors, asked)| Meaning::new(&scope, &sieve, vectors, asked));
    let on_branch = if manner == Manner::Search { HashSet::new() } else { snapshot.conversations_on_this_branch()? };
    let (meaning, on_branch) = (meaning.as_ref(), &on_branch);
    let ranking = Ranking { scope: &scope, question: &question, clues: &clues, meaning, sieve: &sieve, on_branch };
    if manner.is_to_read() {
        notice_reading(snapshot, &ranking, &other_names, &repairs);
    }
    let cap = query.per_conversation.unwrap_or(3);
    let mut candidates = ranking.candidates(wanted, cap)?;
    if manner == Manner::Recall {
        weigh_use(snapshot, &scope, &mut candidates)?;
    }
    candidates = in_order(&scope, candidates, cap);
    if matches!(manner, Manner::Recall | Manner::Brief) && !query.prefix {
        let best = candidates.iter().take(DEFAULT_LIMIT).map(|candidate| ranking.confidence(candidate)).max();
        match best.unwrap_or(Confidence::None) {
            Confidence::None => return Ok(Vec::new()),
            // A brief has no room to mark each line, unless all of it is in doubt.
            Confidence::Good if manner == Manner::Brief => {}
            _ => {
                // A turn may help through those around it, but a note or a passage stands alone.
                candidates.retain(|it| it.mark.voice() > Voice::Document || ranking.confidence(it) > Confidence::None);
                candidates.iter_mut().for_each(|it| it.is_weak = ranking.confidence(it) < Confidence::Good);
            }
        }
    }
    if manner == Manner::Recall && query.rerank {
        or_notice(snapshot, "Not reranked", rerank(snapshot, &ranking, &mut candidates))?;
    }
    Hits::new(snapshot, query, &ranking, manner).gather(candidates, wanted)
}

fn notice_reading(
    snapshot: &Snapshot<'_>,
    ranking: &Ranking<'_>,
    other_names: &[String],
    repairs: &[(String, String)],
) {
    for name in other_names {
        snapshot.notice(format!("{name:?} was searched for too, since the glossary has it as another name."));
    }
    if let Some(waiting) = ranking.meaning.map(|meaning| meaning.waiting).filter(|waiting| *waiting > 0) {
        let waiting = counted(waiting, "text");
        snapshot.notice(format!("{waiting} can be found only by words until `kept index` has embedded them."));
    }
    for (typed, word) in repairs {
        snapshot.notice(format!("Nothing has the word {typed:?}, so {word:?} was searched for instead."));
    }
    if ranking.question.is_cut {
        snapshot.notice("The query is long, so only its beginning was used.");
    }
}

/// The vectors, and the question's own. Its keywords are mixed in, since phrasing and names can drown its subject.
fn embed(
    snapshot: &Snapshot<'_>,
    scope: &Scope<'_>,
    model: &Model,
    question: &Question,
    clues: &Clues,
) -> Result<(Vectors, Vec<f32>)> {
    // On a full or read-only disk they stay waiting, which the caller is told.
    catch_up_notes(snapshot, scope, model).ok();
    let keywords = question.terms.iter().zip(&clues.all).filter(|(asked, clue)| asked.is_whole_word() && !clue.is_name);
    let keywords = keywords.map(|(asked, _)| asked.word.as_str()).collect::<Vec<_>>().join(" ");
    let keywords = if keywords.is_empty() { &question.text } else { &keywords };
    let both = model.encoder.embed_questions(&[&question.text, keywords])?;
    let mixed: Vec<f32> = both[0].iter().zip(&both[1]).map(|(whole, keywords)| whole + KEYWORDS * keywords).collect();
    let length = mixed.iter().map(|value| value * value).sum::<f32>().sqrt();
    Ok((Vectors::open(snapshot.files(), scope.words, &model.key)?, mixed.iter().map(|value| value / length).collect()))
}

fn weigh_use(snapshot: &Snapshot<'_>, scope: &Scope<'_>, candidates: &mut [Candidate]) -> Result<()> {
    let usage = Usage::read(snapshot)?;
    for note in candidates.iter_mut().filter(|candidate| candidate.mark.voice() == Voice::Note) {
        note.merit.usage = usage.strength(snapshot, note.citation(scope).id)?;
    }
    Ok(())
}

fn rerank(
    snapshot: &Snapshot<'_>,
    Ranking { scope, question, .. }: &Ranking<'_>,
    candidates: &mut [Candidate],
) -> Result<()> {
    let (reranker, count) = (snapshot.caller.vault.reranker()?, candidates.len().min(RERANKED));
    let spoken = |item: Item| item.speaker.map_or(String::new(), |speaker| speaker + ": ") + &item.text;
    let texts: Vec<String> = candidates[..count]
        .iter()
        .map(|hit| snapshot.item(hit.citation(scope)).map(spoken).unwrap_or_default())
        .collect();
    let odds = reranker.score(&question.text, &texts.iter().map(String::as_str).collect::<Vec<_>>())?;
    for (candidate, odds) in candidates.iter_mut().zip(odds) {
        // The model's log odds lie between about -12 and 12.
        candidate.how_well.reranked = (0.5 + odds / 24.0).clamp(0.0, 1.0);
    }
    candidates[..count].sort_by(|a, b| b.score().total_cmp(&a.score()));
    Ok(())
}

/// An optional part that fails leaves a notice. Only the person is told about files on their machine.
fn or_notice<T>(snapshot: &Snapshot<'_>, lead: &str, outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => return Ok(Some(value)),
        Err(cause @ Error::Cache(_)) => return Err(cause),
        Err(cause) if snapshot.access.reads_conversations() => snapshot.notice(format!("{lead}: {cause}")),
        Err(_) => snapshot.notice(format!("{lead}: there is no model.")),
    }
    Ok(None)
}

/// The best first, with at most `cap` from any one whole unless that is zero.
fn in_order(scope: &Scope<'_>, candidates: Vec<Candidate>, cap: usize) -> Vec<Candidate> {
    let mut scored: Vec<(f32, &Candidate)> =
        candidates.iter().map(|candidate| (candidate.score(), candidate)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.citation(scope).cmp(&b.1.citation(scope))));
    let mut taken = FxHashMap::<u32, usize>::default();
    let has_room = |candidate: &Candidate| {
        let count = taken.entry(candidate.whole).or_default();
        *count += 1;
        cap == 0 || *count <= cap
    };
    scored.into_iter().map(|(_, candidate)| *candidate).filter(has_room).collect()
}
