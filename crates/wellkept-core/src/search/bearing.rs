//! Finds the conversations that clearly bear on a prompt. Usually there are none.
//!
//! A search always has a best hit, but what is given unasked must stand out from what would match by chance. A span
//! of talk scores the rarity of the prompt's words in it, and the fifth best conversation shows what chance gives.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Spelling;
use super::question::{Asked, Question};
use super::scope::Scope;
use crate::index::rows::{RowSummary, Voice};
use crate::index::words::Words;
use crate::text::english::{foreign_stop_words, is_everyday, is_stop_word};
use crate::vault::snapshot::Snapshot;
use crate::{Citation, ItemType, Result};

/// A request and its answer, twice: a matter is seldom put in one turn.
const SPAN: usize = 4;
/// More conversations than this on one matter make it the background of the work.
const FEW: usize = 4;
/// What stands out scores twice what chance does, and leads it by a tenth of the prompt and by one rare word's worth.
const TIMES_CHANCE: f32 = 2.0;
const SHARE_OF_PROMPT: f32 = 0.1;
const ONE_RARE_WORD: f32 = 2.0;
/// A rare name that is so much of a prompt is its subject, whatever else is said of it.
const SHARE_OF_NAME: f32 = 0.3;
/// A word that more turns have is not looked at to see how it is written, nor are those of a longer prompt.
const MOST_TURNS_READ: usize = 24;
const SHORT_PROMPT: usize = 5;

/// The speech of one conversation around the prompt's matter.
pub(crate) struct Bearing {
    /// Its number.
    pub conversation: i64,
    /// The turn that matches best, and the last words of the person and of the assistant on the matter; in their order.
    pub turns: Vec<Citation>,
    /// When the last word on it was said, in milliseconds.
    pub at: i64,
}

/// One telling word of the prompt.
struct Word {
    rarity: f32,
    /// How strongly it stands in each turn.
    strengths: FxHashMap<Place, f32>,
    /// If it is a name, the few turns that are about it.
    about_it: FxHashSet<Place>,
}

/// A turn's conversation, and its place among that one's speech.
type Place = (usize, usize);

/// A conversation's best span.
#[derive(Clone, Copy, Default)]
struct Span {
    conversation: usize,
    start: usize,
    score: f32,
    words: usize,
    /// How many of the prompt's names it is about.
    names: usize,
}

/// The best first. Only the words of the person and the assistant count, in conversations whose numbers are `wanted`.
pub(crate) fn bearing_on(snapshot: &Snapshot<'_>, prompt: &str, wanted: impl Fn(i64) -> bool) -> Result<Vec<Bearing>> {
    let mut terms = Question::new(prompt, &snapshot.caller.clock().now()).terms;
    terms.retain(|asked| !is_stop_word(&asked.term) && !is_everyday(&asked.term) && asked.word.len() > 1);
    let foreign = foreign_stop_words(prompt);
    terms.retain(|asked| !foreign.contains(&asked.word.to_lowercase().as_str()));
    let words = (!terms.is_empty()).then(|| Words::open(snapshot.files(), snapshot.unchecked().catalog()));
    let Some(words) = words.transpose()?.flatten() else { return Ok(Vec::new()) };
    let scope = Scope::new(snapshot, &words, &[ItemType::Turn])?;
    let speech = Speech::of(&scope, wanted);
    let mut words = terms.iter().map(|asked| speech.word(asked)).collect::<Result<Vec<_>>>()?;
    for (asked, word) in terms.iter().zip(&mut words).filter(|(asked, _)| asked.is_whole_word()) {
        word.about_it = speech.turns_about(snapshot, &asked.term, word, prompt, terms.len() <= SHORT_PROMPT)?;
    }

    let spans = best_spans(&words);
    let whole: f32 = words.iter().map(|word| word.rarity).sum();
    let name = speech.rarity(1);
    let with_names: f32 = words.iter().map(|word| if word.about_it.is_empty() { word.rarity } else { name }).sum();
    let chance = spans.get(FEW).map_or(0.0, |fifth| fifth.score);
    let least = (TIMES_CHANCE * chance).max(chance + ONE_RARE_WORD.max(SHARE_OF_PROMPT * whole));
    let stands_out = |span: &&Span| {
        let is_named = span.names > 0 && span.names as f32 * name >= SHARE_OF_NAME * with_names;
        (span.words > 1 && span.score >= least || is_named) && 2.0 * span.score >= spans[0].score
    };
    Ok(spans.iter().filter(stands_out).map(|best| speech.around(best, &words)).collect())
}

/// The best first.
fn best_spans(words: &[Word]) -> Vec<Span> {
    let mut spans = FxHashMap::<(usize, usize), Span>::default();
    for word in words {
        let mut within = FxHashMap::<(usize, usize), f32>::default();
        for (&(conversation, place), strength) in &word.strengths {
            for start in place.saturating_sub(SPAN - 1)..=place {
                *within.entry((conversation, start)).or_default() += strength;
            }
        }
        for ((conversation, start), strength) in within {
            let span = spans.entry((conversation, start)).or_insert(Span { conversation, start, ..Span::default() });
            span.score += word.worth(strength);
            span.words += 1;
            span.names +=
                usize::from((start..start + SPAN).any(|place| word.about_it.contains(&(conversation, place))));
        }
    }
    let mut spans: Vec<Span> = spans.into_values().collect();
    let tie = |span: &Span| (span.names, span.conversation, span.start);
    spans.sort_by(|a, b| b.score.total_cmp(&a.score).then(tie(b).cmp(&tie(a))));
    let mut seen = FxHashSet::default();
    spans.retain(|span| seen.insert(span.conversation));
    spans
}

impl Word {
    /// Once in a person's sentence is most of what saying it again could add.
    fn worth(&self, strength: f32) -> f32 {
        self.rarity * strength / (strength + 0.5)
    }
}

/// The rows that are speech.
struct Speech<'a> {
    scope: &'a Scope<'a>,
    /// Those of each conversation, by its number, in order.
    rows: FxHashMap<usize, Vec<u32>>,
    /// Each row's place among them.
    places: Vec<Option<u32>>,
}

impl<'a> Speech<'a> {
    fn of(scope: &'a Scope<'a>, wanted: impl Fn(i64) -> bool) -> Self {
        let mut speech = Self { scope, rows: FxHashMap::default(), places: vec![None; scope.words.marks.len()] };
        for run in scope.runs().filter(|run| wanted(run.conversation as i64)) {
            let rows = speech.rows.entry(run.conversation as usize).or_default();
            for row in run.rows() {
                let mark = scope.words.marks[row as usize];
                if mark.voice() != Voice::Tool && !mark.is(RowSummary::ABANDONED) {
                    speech.places[row as usize] = Some(rows.len() as u32);
                    rows.push(row);
                }
            }
        }
        speech
    }

    fn word(&self, asked: &Asked) -> Result<Word> {
        let is_speech = |row: u32| self.places.get(row as usize).is_some_and(Option::is_some);
        let mut strengths = FxHashMap::default();
        for posting in self.scope.words.postings(&asked.term, is_speech)? {
            let found = self.scope.place(posting.row).zip(self.places[posting.row as usize]);
            let Some(((_, mark), place)) = found else { continue };
            let conversation = self.scope.words.runs[mark.run as usize].conversation as usize;
            strengths.insert((conversation, place as usize), super::clues::strength(self.scope, posting, mark));
        }
        Ok(Word { rarity: self.rarity(holders(strengths.keys())), strengths, about_it: FxHashSet::default() })
    }

    fn rarity(&self, holders: usize) -> f32 {
        ((self.rows.len() + 1) as f32 / (holders.max(1) as f32 + 0.5)).ln()
    }

    /// The turns that say something of a name, or else all that mention it; unless they are many.
    fn turns_about(
        &self,
        snapshot: &Snapshot<'_>,
        term: &str,
        word: &Word,
        prompt: &str,
        is_short: bool,
    ) -> Result<FxHashSet<Place>> {
        let (mut in_prompt, mut in_history) = (Spelling::default(), Spelling::default());
        in_prompt.read(term, prompt);
        let mut places = FxHashSet::default();
        for &(conversation, place) in
            word.strengths.keys().filter(|_| is_short && word.strengths.len() <= MOST_TURNS_READ)
        {
            let turn = self.scope.words.rows[self.rows[&conversation][place] as usize].citation();
            let Some(located) = snapshot.unless_damaged(snapshot.turn(turn))? else { continue };
            places.extend(in_history.read(term, &located.turn().said.text).then_some((conversation, place)));
        }
        if places.is_empty() {
            places.extend(word.strengths.keys());
        }
        let is_rare = holders(places.iter()) <= FEW.max(self.rows.len() / 10);
        Ok(if is_rare && (in_prompt.is_marked() || in_history.is_name()) { places } else { FxHashSet::default() })
    }

    fn around(&self, best: &Span, words: &[Word]) -> Bearing {
        let rows = &self.rows[&best.conversation];
        let span = best.start..rows.len().min(best.start + SPAN);
        let strength = |word: &Word, place: usize| word.strengths.get(&(best.conversation, place)).copied();
        let score =
            |place: usize| words.iter().filter_map(|word| Some(word.worth(strength(word, place)?))).sum::<f32>();
        let first = span.clone().max_by(|a, b| score(*a).total_cmp(&score(*b))).unwrap_or(best.start);
        let is_on_it = |place: &usize| score(*place) >= (score(first) / 3.0).min(ONE_RARE_WORD);
        let last_mention = (first..rows.len()).rfind(is_on_it).unwrap_or(first);
        // A matter is settled in words that need not name it again: the person's few, which the assistant spells out.
        let last = if rows.len() - last_mention <= SPAN { rows.len() - 1 } else { last_mention + 1 };
        let is_persons = |place: &usize| self.scope.words.marks[rows[*place] as usize].voice() == Voice::Person;
        let ending = || (first..=last).rev().take(2 * SPAN);
        let mut places: Vec<usize> = ending().filter(is_persons).take(2).collect();
        places.extend(ending().find(|place| !is_persons(place)).into_iter().chain([first]));
        places.sort_unstable();
        places.dedup();
        let row = |place: usize| &self.scope.words.rows[rows[place] as usize];
        Bearing {
            conversation: best.conversation as i64,
            turns: places.into_iter().map(|place| row(place).citation()).collect(),
            at: row(last).at,
        }
    }
}

/// In how many conversations they lie.
fn holders<'a>(places: impl Iterator<Item = &'a Place>) -> usize {
    places.map(|(conversation, _)| conversation).collect::<FxHashSet<_>>().len()
}
