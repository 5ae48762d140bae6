//! Turns text into the terms by which it is indexed and asked for.

use std::iter::once;
use std::ops::Range;

use caseless::Caseless;
use deunicode::deunicode_char;
use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are encoded data; their beginning is enough to find them.
const LONGEST_TERM: usize = 64;
/// Git writes a commit's id at any length from this on, so each is also known by so much of it.
pub(crate) const SHORT_HASH: usize = 7;
/// Bounds the memory that a history full of hashes can take.
const MOST_STEMS_KEPT: usize = 100_000;

/// Splits text into terms. It remembers stems, so keep one for as long as there is text.
#[derive(Default, Clone)]
pub(crate) struct Analyser {
    stems: FxHashMap<Box<str>, Box<str>>,
    folded: String,
}

impl Analyser {
    /// Calls `each` with every term, its position and the bytes of `text` that it stands for.
    ///
    /// Positions count words. The first term at a position is the whole word, which is what a phrase should match;
    /// further terms there are its parts: the words of an identifier, the start of a hash, or half a bigram.
    pub(crate) fn terms(&mut self, text: &str, mut each: impl FnMut(&str, u32, Range<usize>)) {
        let mut at = 0;
        let mut position = 0;
        while let Some(first) = text[at..].chars().next() {
            if is_unspaced(first) && first.is_alphanumeric() {
                at = bigrams(text, at, &mut position, &mut each);
            } else if first.is_alphanumeric() {
                at = self.word(text, at, position, &mut each);
                position += 1;
            } else {
                at += first.len_utf8();
            }
        }
    }

    /// Reports the word that begins at `start`, and returns where it ends.
    fn word(
        &mut self,
        text: &str,
        start: usize,
        position: u32,
        each: &mut impl FnMut(&str, u32, Range<usize>),
    ) -> usize {
        // Nearly every word is small letters after its first, and needs no search for parts.
        let second = text.ceil_char_boundary(start + 1);
        let plain = second + text.as_bytes()[second..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        let end = plain + length_while(&text[plain..], continues_word);
        let (kept, dropped) = ending(&text[start..end], &text[end..]);
        each(self.term(&text[start..end + kept]), position, start..end + kept);
        if end > plain {
            for part in parts(&text[start..end]) {
                let part = start + part.start..start + part.end;
                each(self.term(&text[part.clone()]), position, part);
            }
        }
        if is_hash(&text[start..end]) {
            each(self.term(&text[start..start + SHORT_HASH]), position, start..end);
        }
        end + kept + dropped
    }

    fn term(&mut self, word: &str) -> &str {
        fold(word, &mut self.folded);
        if self.folded.is_empty() {
            // A stray accent still needs a term, or the positions would skip.
            self.folded.push('_');
        }
        if self.folded.len() < 3 || !self.folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return &self.folded;
        }
        if let Some(stem) = self.stems.get(self.folded.as_str()) {
            self.folded.clear();
            self.folded.push_str(stem);
        } else {
            if self.stems.len() == MOST_STEMS_KEPT {
                self.stems.clear();
            }
            let stem = Stemmer::new(Algorithm::English).stem(super::english::regular(&self.folded)).into_owned();
            self.stems.insert(self.folded.as_str().into(), stem.as_str().into());
            self.folded = stem;
        }
        &self.folded
    }
}

/// Numbers and words can be made of the same signs, so a hash has to have both digits and letters.
fn is_hash(word: &str) -> bool {
    (SHORT_HASH + 1..=LONGEST_TERM).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Writes `word` in small letters and Western digits, without accents, underscores, apostrophes or unseen signs.
pub(crate) fn fold(word: &str, folded: &mut String) {
    folded.clear();
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        folded.push_str(word);
        folded.make_ascii_lowercase();
    } else {
        for letter in word.nfkd().default_case_fold().nfkd().filter(|letter| !is_unseen(*letter)) {
            match letter {
                '_' | '\'' | '’' => {}
                // Accents, the optional vowel points of Hebrew and Arabic, and the stroke that stretches an Arabic word.
                '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{640}' => {}
                // Persian and Urdu keyboards have forms of their own, which Unicode does not tie to the Arabic ones.
                'ی' | 'ى' => folded.push('ي'),
                'ک' => folded.push('ك'),
                'ہ' | 'ە' => folded.push('ه'),
                // Latin letters that do not decompose, such as ø and ł; and digits.
                _ if ('\u{c0}'..='\u{24f}').contains(&letter) || is_digit(letter) => {
                    folded.extend(deunicode_char(letter).unwrap_or_default().chars().flat_map(char::to_lowercase));
                }
                other => folded.push(other),
            }
        }
    }
    folded.truncate(folded.floor_char_boundary(LONGEST_TERM));
}

/// Soft hyphens, joiners, marks of direction and variation selectors. A space without width does end a word.
fn is_unseen(letter: char) -> bool {
    let is_selector = matches!(letter, '\u{34f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    is_selector || get_general_category(letter) == GeneralCategory::Format && letter != '\u{200b}'
}

fn is_digit(letter: char) -> bool {
    get_general_category(letter) == GeneralCategory::DecimalNumber
}

/// How many bytes of `rest` belong to `word` (C++, don't), and how many are a clitic to pass over (Ana's, we've).
fn ending(word: &str, rest: &str) -> (usize, usize) {
    let ends_word = |length: usize| !rest[length..].starts_with(continues_word);
    match rest.chars().next() {
        Some('+') if word.len() == 1 && word.starts_with(char::is_alphabetic) && rest.starts_with("++") => (2, 0),
        Some('#') if word.len() == 1 && word.starts_with(char::is_alphabetic) && ends_word(1) => (1, 0),
        Some(apostrophe @ ('\'' | '’')) => {
            let after = &rest[apostrophe.len_utf8()..];
            let clitic = &after[..length_while(after, continues_word)];
            let length = apostrophe.len_utf8() + clitic.len();
            if clitic.eq_ignore_ascii_case("t") {
                (length, 0)
            } else if ["s", "m", "d", "re", "ve", "ll"].iter().any(|known| clitic.eq_ignore_ascii_case(known)) {
                (0, length)
            } else {
                (0, 0)
            }
        }
        _ => (0, 0),
    }
}

/// The words of an identifier in snake or camel case, or nothing when it is one word.
fn parts(word: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut previous = '_';
    for (at, letter) in word.char_indices().chain(once((word.len(), '_'))) {
        // The H of HTTPHeader begins a word; the L of URLs does not.
        let leads_small_letters = || word[at..].chars().skip(1).take(2).filter(|next| next.is_lowercase()).count() == 2;
        let hump = letter.is_uppercase() && (previous.is_lowercase() || leads_small_letters());
        if letter == '_' || hump {
            parts.extend((start < at).then_some(start..at));
            start = if hump { at } else { at + 1 };
        }
        previous = letter;
    }
    if parts.len() < 2 || word.len() > 2 * LONGEST_TERM { Vec::new() } else { parts }
}

/// Reports the run of unspaced script at `start` as overlapping pairs and single characters, and returns its end.
fn bigrams(text: &str, start: usize, position: &mut u32, each: &mut impl FnMut(&str, u32, Range<usize>)) -> usize {
    let is_mark = |letter| {
        is_combining_mark(letter)
            || is_unseen(letter)
            || matches!(letter, '\u{ff9e}' | '\u{ff9f}' | '\u{1160}'..='\u{11ff}')
    };
    let character_at = |at: usize| {
        let base = text[at..].chars().next().filter(|&letter| is_unspaced(letter) && letter.is_alphanumeric())?;
        let marks = at + base.len_utf8();
        Some(at..marks + length_while(&text[marks..], is_mark))
    };
    let mut term = String::new();
    let mut end = start;
    while let Some(single) = character_at(end) {
        end = single.end;
        let pair = character_at(end).map(|next| single.start..next.end);
        for range in pair.into_iter().chain(once(single)) {
            term.clear();
            term.extend(text[range.clone()].chars().filter(|letter| !is_unseen(*letter)).nfkc());
            each(&term[..term.floor_char_boundary(LONGEST_TERM)], *position, range);
        }
        *position += 1;
    }
    end
}

fn continues_word(letter: char) -> bool {
    if letter.is_ascii() {
        return letter.is_ascii_alphanumeric() || letter == '_';
    }
    (letter.is_alphanumeric() || is_combining_mark(letter) || is_unseen(letter)) && !is_unspaced(letter)
}

/// Thai, Lao, Burmese, Khmer, Chinese, Japanese and Korean: scripts where spaces do not mark off each word.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ffdc}'
        | '\u{20000}'..='\u{323af}')
        && !is_digit(letter)
}

fn length_while(text: &str, wanted: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !wanted(letter)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The terms of `text`, with those at one position joined by a slash.
    fn terms(text: &str) -> String {
        let mut shown = String::new();
        let mut last = None;
        Analyser::default().terms(text, |term, position, _| {
            shown.push(if last == Some(position) { '/' } else { ' ' });
            shown.push_str(term);
            last = Some(position);
        });
        shown.trim().to_owned()
    }

    #[test]
    fn case_accents_and_endings_do_not_matter() {
        assert_eq!(
            terms("Connections CONNECTED Café cafe\u{301} Łódź Straße ＡＢＣ"),
            "connect connect cafe cafe lodz strass abc"
        );
        assert_eq!(terms("bought children"), terms("buys child"));
        assert_eq!(terms("Ana's we’ve don't l'hôtel"), "ana we dont l hotel");
    }

    #[test]
    fn a_word_is_the_same_whatever_keyboard_or_typesetter_it_came_from() {
        for (plain, other) in [
            ("deliveries", "de\u{ad}liv\u{ad}eries"),
            ("office party", "of\u{200c}fi\u{2060}ce\u{200e} party"),
            ("one two", "one\u{200b}two"),
            ("میخواهم", "می\u{200c}خواهم"),
            ("كتاب علي", "کتـــاب علی"),
            ("45 45 45 45 45", "٤٥ ۴۵ ४५ ๔๕ ４５"),
            ("葛城", "葛\u{e0100}城"),
            ("ΟΔΟΣ istanbul Ærø", "οδός İSTANBUL aero"),
        ] {
            assert_eq!(terms(plain), terms(other), "{other}");
        }
    }

    #[test]
    fn identifiers_meet_whatever_their_style() {
        for style in ["parse_http_header", "parseHttpHeader", "ParseHTTPHeader", "__PARSE_HTTP_HEADER__"] {
            assert_eq!(terms(style), "parsehttphead/pars/http/header");
        }
        assert_eq!(terms("GitHub github URLs sha256"), "github/git/hub github url sha256");
    }

    #[test]
    fn languages_named_with_punctuation_stay_apart() {
        assert_eq!(terms("C, C++17 and C#; see a#b"), "c c++ 17 and c# see a b");
    }

    #[test]
    fn unspaced_scripts_become_pairs_and_single_characters() {
        assert_eq!(terms("用Rust写数据。"), "用 rust 写数/写 数据/数 据");
        assert_eq!(terms("ﾃﾞｰﾀ"), terms("データ"));
        assert_eq!(terms(&"한국어".nfd().collect::<String>()), "한국/한 국어/국 어");
    }

    #[test]
    fn any_text_gives_short_terms_that_point_into_it() {
        let alphabet: Vec<char> = "aZ9_'’+# .é\u{301}ß\u{64e}数ｶﾞ\u{3099}ั😀İǅ½\0\u{ad}\u{200d}๔".chars().collect();
        let texts = prop::collection::vec(select(alphabet), 1..24).prop_map(String::from_iter);
        let config = ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        };
        proptest!(config, |(text in texts)| {
            Analyser::default().terms(&text, |term, _, range| {
                assert!((1..=LONGEST_TERM).contains(&term.len()), "{text:?}");
                assert!(text.get(range).is_some_and(|word| !word.is_empty()), "{text:?}");
            });
        });
    }
}
