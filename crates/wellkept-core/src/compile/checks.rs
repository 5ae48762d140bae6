//! The checks that a model's suggestion must pass.
//!
//! The model is not trusted. A suggestion is dropped unless its quotes were really said and bear out its claim, and only
//! the person's own words can make a decision or a preference.

use std::ops::Range;

use serde::Deserialize;

use super::candidate::Candidate;
use super::unread::SpokenTurn;
use crate::domain::claim::Claim;
use crate::text::english::{gives_orders, is_in, word_at};
use crate::text::prose::{self, own_lines};
use crate::text::terms::Analyser;
use crate::text::{find_quote, shorten};
use crate::{Basis, Details, Id, Kind};

const MAX_CLAIM_LENGTH: usize = 600;
const MOST_FURTHER_QUOTES: usize = 3;
/// Fewer bytes are found anywhere, unless they open a person's turn.
const SHORTEST_QUOTE: usize = 8;
const LONGEST_PICK: usize = 200;

/// A proposal as the model wrote it.
#[derive(Deserialize)]
pub(super) struct Suggestion {
    quote: String,
    more_quotes: Option<Vec<String>>,
    claim: String,
    kind: String,
    basis: Option<String>,
    rationale: Option<String>,
    reach: Option<String>,
    lasts: Option<String>,
    effect: Option<String>,
    note: Option<String>,
    subjects: Option<Vec<String>>,
}

pub(super) struct Checks<'a> {
    /// What the model was shown of this conversation, and of others.
    speech: &'a [SpokenTurn],
    elsewhere: &'a [SpokenTurn],
    context_words: Claim,
    notes: &'a [Id],
    analyser: Analyser,
}

/// A quote that has been found.
struct Quote<'a> {
    spoken: &'a SpokenTurn,
    range: Range<usize>,
    /// Its turn's place in the speech; `None` if it is from another conversation.
    place: Option<usize>,
}

impl Quote<'_> {
    fn words(&self) -> &str {
        &self.spoken.text[self.range.clone()]
    }

    fn is_own(&self) -> bool {
        self.spoken.by_person && prose::is_own(&self.spoken.text, &self.range)
    }

    /// The words of its turn that are the speaker's.
    fn turn(&self) -> String {
        let text = &self.spoken.text;
        if self.is_own() {
            own_lines(text).into_iter().flat_map(|line| [&text[line], "\n"]).collect()
        } else {
            text.clone()
        }
    }
}

impl<'a> Checks<'a> {
    pub(super) fn new(
        speech: &'a [SpokenTurn],
        elsewhere: &'a [SpokenTurn],
        context_words: &str,
        notes: &'a [Id],
    ) -> Self {
        let mut analyser = Analyser::default();
        Self { speech, elsewhere, context_words: Claim::of(context_words, &mut analyser), notes, analyser }
    }

    /// The suggestion as a candidate, or `None` if it fails a check.
    pub(super) fn candidate(&mut self, suggestion: Suggestion) -> Option<Candidate> {
        let kinds = [Kind::Decision, Kind::Preference, Kind::Fact, Kind::Lesson, Kind::Thread];
        let kind = suggestion.kind.parse().ok().filter(|kind| kinds.contains(kind))?;
        let more = suggestion.more_quotes.iter().flatten().take(MOST_FURTHER_QUOTES);
        let mut more: Vec<Quote<'a>> = more.filter_map(|quote| self.find(quote, 0)).collect();
        let option = more.iter().filter(|quote| !quote.spoken.by_person).filter_map(|quote| quote.place).min();
        let main = self.find(&suggestion.quote, option.unwrap_or(0)).filter(|quote| quote.place.is_some())?;
        more.retain(|quote| quote.spoken.turn != main.spoken.turn || quote.range != main.range);
        // A preference must be in the person's own words alone.
        more.retain(|quote| kind != Kind::Preference || quote.is_own());

        let is_choice = matches!(kind, Kind::Decision | Kind::Preference);
        let grounds = self.grounds(kind, &main, &more);
        let all_quoted = more.iter().fold(grounds.clone(), |words, quote| words + "\n" + quote.words());
        let is_supported =
            self.bears_out(&suggestion.claim, kind, &grounds, &main) && !self.hides_denial(&suggestion.claim, &main);
        let rationale = suggestion.rationale.filter(|why| self.bears_out(why, kind, &all_quoted, &main));
        let by_person = main.is_own() && (is_choice || more.iter().all(Quote::is_own));
        // An assistant may be passing on what a web page told it, so its "facts" must not be rules in disguise.
        let has_authority = by_person || !is_choice && !gives_orders(&suggestion.claim);
        let basis = match suggestion.basis.and_then(|basis| basis.parse().ok()) {
            // Nobody has said that a habit is a rule, and an assistant's lesson is its own conclusion.
            _ if more.iter().any(|quote| quote.place.is_none()) || kind == Kind::Lesson && !by_person => {
                Some(Basis::Inferred)
            }
            basis => basis.filter(|basis| main.is_own() || *basis != Basis::Decided),
        };

        let label = suggestion.note.and_then(|label| label.trim().trim_start_matches(['N', 'n']).parse::<usize>().ok());
        let note = label.and_then(|number| self.notes.get(number.checked_sub(1)?).copied());
        let subjects =
            suggestion.subjects.into_iter().flatten().filter(|subject| (2..=40).contains(&subject.trim().len()));
        let cited = |quote: &Quote<'_>| quote.spoken.turn.narrowed(quote.range.clone());
        (is_supported && has_authority && suggestion.claim.len() <= MAX_CLAIM_LENGTH).then(|| Candidate {
            text: suggestion.claim,
            kind,
            basis,
            details: Details {
                rationale: rationale.map(|why| shorten(&why, MAX_CLAIM_LENGTH)),
                reach: suggestion.reach.and_then(|reach| reach.parse().ok()),
                lasts: suggestion.lasts.and_then(|lasts| lasts.parse().ok()),
                ..Details::default()
            },
            subjects: subjects.take(3).collect(),
            quote: cited(&main),
            more_quotes: more.iter().map(cited).collect(),
            by_person,
            project: None,
            effect: suggestion.effect.and_then(|effect| effect.parse().ok()).zip(note),
            only_settles: false,
        })
    }

    /// The words from which a claim may be built. A decision takes the assistant's only if the person took them up.
    fn grounds(&mut self, kind: Kind, main: &Quote<'_>, more: &[Quote<'_>]) -> String {
        let place = main.place.unwrap_or(0);
        let offer_begins = self.speech[..place].iter().rposition(|spoken| spoken.by_person).map_or(0, |last| last + 1);
        let is_answer = main.is_own() && kind != Kind::Preference && answers_an_offer(&main.spoken.text);
        let mut grounds = vec![main.turn()];
        grounds.extend(place.checked_sub(1).filter(|_| is_answer).map(|before| self.speech[before].text.clone()));
        let own = Claim::of(main.words(), &mut self.analyser);
        for quote in more {
            let is_offered = quote.place.is_some_and(|its| (offer_begins..place).contains(&its));
            let is_taken_up =
                is_offered && (is_answer || Claim::of(quote.words(), &mut self.analyser).shared(&own) > 0);
            if quote.is_own() {
                grounds.push(quote.turn());
            } else if kind != Kind::Decision || is_taken_up {
                grounds.push(quote.words().to_owned());
            }
        }
        grounds.join("\n")
    }

    /// Whether the quote is cut from behind a "never" that the claim lacks too.
    fn hides_denial(&mut self, claim: &str, quote: &Quote<'_>) -> bool {
        let sentence = &quote.spoken.text[prose::whole_sentences(&quote.spoken.text, &quote.range)];
        let [claim, quote, sentence] = [claim, quote.words(), sentence].map(|text| Claim::of(text, &mut self.analyser));
        !claim.denies() && quote.opens_with_what_is_denied_in(&sentence)
    }

    fn bears_out(&mut self, claim: &str, kind: Kind, grounds: &str, main: &Quote<'_>) -> bool {
        let before = main.place.and_then(|place| place.checked_sub(1)).map_or("", |before| &self.speech[before].text);
        let [claim, grounds, before] = [claim, grounds, before].map(|text| Claim::of(text, &mut self.analyser));
        // A word or two may be taken from the turn before, to say what "it" was.
        let max_borrowed = if kind == Kind::Preference { 1 } else { 2 };
        // One word in common could be chance, and would let any quote vouch for anything that was mentioned.
        let context_words = if claim.shared(&grounds) > 1 { &self.context_words } else { &grounds };
        let found = claim.found_in(&[&grounds, context_words, &before]);
        let borrowed = found - claim.found_in(&[&grounds, context_words]);
        claim.shared(&grounds) > 0 && borrowed <= max_borrowed && 5 * found >= 2 * claim.len()
    }

    /// The person's turns come first, as an assistant often echoes them; and of several yeses, the first from `after` on.
    fn find(&self, quote: &str, after: usize) -> Option<Quote<'a>> {
        let mut turns: Vec<_> = self.speech.iter().zip((0..).map(Some)).collect();
        turns.sort_by_key(|(spoken, place)| (!spoken.by_person, *place < Some(after)));
        turns.extend(self.elsewhere.iter().map(|spoken| (spoken, None)));
        let spellings = [quote.to_owned(), quote.replace("&lt;", "<")];
        turns.into_iter().find_map(|(spoken, place)| {
            let range = spellings.iter().find_map(|quote| find_quote(&spoken.text, quote))?;
            let (before, rest) = (&spoken.text[..range.start], &spoken.text[range.end..]);
            let opens = spoken.by_person && before.trim().is_empty() && !rest.starts_with(char::is_alphanumeric);
            (range.len() >= SHORTEST_QUOTE || opens && !range.is_empty()).then_some(Quote { spoken, range, place })
        })
    }
}

/// Whether a turn agrees to what the assistant offered, or picks from its list.
fn answers_an_offer(text: &str) -> bool {
    const YESES: &str =
        "agreed alright do fine go good great let's lets ok okay option perfect right sounds sure yeah yep yes";
    let opening = word_at(text.trim_start(), 0);
    let is_label = |word: &str| word.len() == 1 && word.bytes().all(|it| matches!(it, b'1'..=b'9' | b'B'..=b'E'));
    let picks = text.len() <= LONGEST_PICK && text.split(|letter: char| !letter.is_alphanumeric()).any(is_label);
    (is_in(YESES, &opening) || opening.len() == 1 && opening != "i" || picks)
        && !text.trim_start().to_lowercase().starts_with("do not")
}
