//! What a query asks for.

use std::ops::Range;

use jiff::ZonedDateTime;

use crate::domain::glossary::Glossary;
use crate::domain::names::mentions;
use crate::text::english::{is_first_person, is_measure, is_stop_word};
use crate::text::terms::Analyser;
use crate::text::time::{Mention, find_mention};

/// A pasted page is searched by its beginning.
const MOST_BYTES: usize = 4000;
const MOST_TERMS: usize = 64;
/// Fewer words than this are a lookup of those very words.
const SENTENCE_WORDS: u32 = 4;
/// The parts of an identifier, and the words of a date, are weaker clues than words that stand for themselves.
const PART: f32 = 0.5;
const OTHER_NAME: f32 = 0.9;
const DATE_WORD: f32 = 0.3;

pub(crate) struct Question {
    pub text: String,
    pub terms: Vec<Asked>,
    /// The terms of each quoted phrase.
    pub phrases: Vec<Vec<String>>,
    pub date: Option<Mention>,
    /// It is a sentence, whose answer need not repeat any of its words.
    pub is_sentence: bool,
    pub asks_when: bool,
    pub asks_how_much: bool,
    /// It is in the first person, and not about the assistant.
    pub is_about_asker: bool,
    /// It says "you", so it is probably about something that the assistant said.
    pub addresses_assistant: bool,
    pub is_cut: bool,
    /// The terms that are no misspellings even if nothing has them.
    pub known: Vec<String>,
}

pub(crate) struct Asked {
    pub term: String,
    /// As it was typed.
    pub word: String,
    pub weight: f32,
}

impl Asked {
    pub(super) fn is_whole_word(&self) -> bool {
        self.weight == 1.0
    }
}

struct Token {
    term: String,
    bytes: Range<usize>,
    is_part: bool,
}

impl Question {
    pub(crate) fn new(whole: &str, now: &ZonedDateTime) -> Self {
        let text = &whole[..whole.floor_char_boundary(MOST_BYTES)];
        let (tokens, date) = (tokens(text), find_mention(text, now));
        let has = |term: &str| tokens.iter().any(|token| token.term == term);
        let is_sentence = tokens.iter().filter(|token| !token.is_part).count() >= SENTENCE_WORDS as usize;
        let mut terms = asked(text, &tokens, date.as_ref(), is_sentence);
        let is_cut = text.len() < whole.len() || terms.len() > MOST_TERMS;
        terms.truncate(MOST_TERMS);
        Self {
            text: text.to_owned(),
            phrases: phrases(text),
            is_sentence: is_sentence || date.is_some() && terms.iter().all(|asked| !asked.is_whole_word()),
            asks_when: has("when"),
            asks_how_much: tokens.windows(2).any(|pair| pair[0].term == "how" && is_measure(&pair[1].term)),
            is_about_asker: tokens.iter().any(|token| is_first_person(&token.term)) && !has("you"),
            addresses_assistant: has("you"),
            terms,
            date,
            is_cut,
            known: Vec::new(),
        }
    }

    pub(super) fn has(&self, term: &str) -> bool {
        self.terms.iter().any(|asked| asked.term == term)
    }

    /// Whether the word is written as a name is. The first of a sentence has a capital anyway.
    pub(super) fn names(&self, word: &str) -> bool {
        word.starts_with(char::is_uppercase)
            && self.text.contains(char::is_lowercase)
            && !(self.is_sentence && self.text.trim_start().starts_with(word))
    }

    /// Empty if something follows it, such as a space or a quotation mark, since then it is finished.
    pub(super) fn last_word(&self) -> &str {
        let last = tokens(&self.text).into_iter().rfind(|token| !token.is_part);
        last.filter(|last| last.bytes.end == self.text.len()).map_or("", |last| &self.text[last.bytes])
    }

    /// Asks for what the last word may become. If there is anything, that word is no misspelling.
    pub(super) fn complete(&mut self, completions: Vec<Asked>) {
        if !completions.is_empty() {
            self.known.extend(tokens(self.last_word()).into_iter().map(|token| token.term));
        }
        let new: Vec<Asked> = completions.into_iter().filter(|asked| !self.has(&asked.term)).collect();
        self.terms.extend(new);
        self.terms.truncate(MOST_TERMS);
    }

    /// Asks for the other names of what it names too, and returns those. A quoted phrase means its very words.
    pub(crate) fn widen(&mut self, glossary: &Glossary) -> Vec<String> {
        let mut others = glossary.other_names(&self.text);
        others.retain(|(said, _)| !self.phrases.iter().any(|phrase| mentions(&phrase.join(" "), &said.key)));
        for (said, other) in &others {
            self.known.extend(said.key.split(' ').map(str::to_owned));
            let mut terms = asked(&other.spelling, &tokens(&other.spelling), None, false);
            terms.retain(|new| new.is_whole_word() && self.terms.iter().all(|asked| asked.term != new.term));
            let weight = OTHER_NAME / terms.len() as f32;
            self.terms.extend(terms.into_iter().map(|asked| Asked { weight, ..asked }));
        }
        self.terms.truncate(MOST_TERMS);
        others.into_iter().map(|(_, other)| other.spelling.clone()).collect()
    }
}

fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut last) = (Vec::new(), None);
    Analyser::default().terms(text, |term, position, bytes| {
        tokens.push(Token { term: term.to_owned(), bytes, is_part: last.replace(position) == Some(position) });
    });
    tokens
}

fn asked(text: &str, tokens: &[Token], date: Option<&Mention>, is_sentence: bool) -> Vec<Asked> {
    // "US" and "IT" are not the small words that they fold to.
    let is_acronym =
        |word: &str| word.len() > 1 && word.chars().all(char::is_uppercase) && text.contains(char::is_lowercase);
    let says_something = |token: &Token| !is_stop_word(&token.term) || is_acronym(&text[token.bytes.clone()]);
    let keeps_all = !tokens.iter().any(says_something);
    let mut terms = Vec::<Asked>::new();
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| keeps_all || says_something(token)) {
        let word = &text[token.bytes.clone()];
        // One character of a Chinese word is in too many other words to be worth looking up.
        let in_pair = || tokens[..index].iter().rev().take(2).any(|earlier| earlier.bytes.end >= token.bytes.end);
        let is_fragment = word.chars().count() == 1 && in_pair();
        let weight = match date {
            Some(date) if date.words.contains(&token.bytes.start) => DATE_WORD,
            _ if token.is_part || is_fragment => PART,
            _ => 1.0,
        };
        match terms.iter_mut().find(|asked| asked.term == token.term) {
            Some(asked) => asked.weight = asked.weight.max(weight),
            None if is_fragment && !is_sentence => {}
            None => terms.push(Asked { term: token.term.clone(), word: word.to_owned(), weight }),
        }
    }
    terms
}

/// A quotation mark that is never closed is only punctuation.
fn phrases(text: &str) -> Vec<Vec<String>> {
    let marks = ['"', '“', '”'];
    let closed = text.rsplit_once(marks).map_or("", |(closed, _)| closed);
    let whole_words =
        |phrase| tokens(phrase).into_iter().filter(|token| !token.is_part).map(|token| token.term).collect();
    closed.split(marks).skip(1).step_by(2).map(whole_words).filter(|terms: &Vec<String>| !terms.is_empty()).collect()
}
