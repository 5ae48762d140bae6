//! The few English words that ranking knows by name. In other languages these rules simply never apply.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::terms::Analyser;

const STOP_WORDS: &str = "a about after again all also am an and any are as at be because been before being between both \
    but by can could did do does during each either ever every few for from get go had has have he her here hers him \
    his how i if in into is it its just like many may me might more most much must my no not now of off on once only \
    or other our ours out over own same shall she should so some such than that the their theirs them then there \
    these they this those through to too under until up us very was we were what when where which while who whom \
    whose why will with would you your yours";

const TIME_WORDS: &str = "yesterday today tonight tomorrow ago last next recently week weekend month year \
    monday tuesday wednesday thursday friday saturday sunday";

/// Each word with the forms of it that a stemmer cannot reach. Forms that are words of their own (left, saw) are not here.
const IRREGULAR: &str = "begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, \
    child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, \
    feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, \
    go went gone, grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, \
    lose lost, make made, man men, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see seen, \
    sell sold, send sent, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, \
    steal stole stolen, swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown, \
    understand understood, wake woke woken, wear wore worn, win won, woman women, write wrote written";

/// Whether a term only holds a sentence together, and says nothing of its subject.
pub(crate) fn is_stop_word(term: &str) -> bool {
    static TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| terms_of(STOP_WORDS));
    TERMS.contains(term)
}

/// The stop words of the language that `text` is in, if that is not English.
pub(crate) fn foreign_stop_words(text: &str) -> &'static [&'static str] {
    const MOST_WORDS: usize = 40;
    let words: FxHashSet<String> = text.split_whitespace().take(MOST_WORDS).map(|word| word_at(word, 0)).collect();
    let fit = |list: &[&str]| list.iter().filter(|word| words.contains(**word)).count();
    // Hinglish lists English words too.
    let languages = stop_words::available_languages().iter().filter(|language| **language != "hinglish");
    let best = languages.map(stop_words::get).max_by_key(|list| fit(list));
    best.filter(|best| fit(best) > fit(stop_words::get("en")).max(1)).unwrap_or_default()
}

/// Whether it is a word that texts share without being about the same thing.
pub(crate) fn is_everyday(term: &str) -> bool {
    static TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| terms_of(include_str!("everyday.txt")));
    TERMS.contains(term)
}

pub(crate) fn tells_time(term: &str) -> bool {
    static TERMS: LazyLock<FxHashSet<String>> = LazyLock::new(|| terms_of(TIME_WORDS));
    TERMS.contains(term)
}

pub(crate) fn is_first_person(term: &str) -> bool {
    matches!(term, "i" | "me" | "my" | "we" | "our")
}

/// Whether a term after "how" asks for a figure.
pub(crate) fn is_measure(term: &str) -> bool {
    matches!(term, "mani" | "much" | "long" | "old")
}

/// `buy` for `bought`.
pub(crate) fn regular(word: &str) -> &str {
    static BASES: LazyLock<rustc_hash::FxHashMap<&str, &str>> = LazyLock::new(|| {
        let families = IRREGULAR.split(", ").filter_map(|family| family.split_once(' '));
        families.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}

/// "Forty-five" as "45", and "9am" as "9 am", so that one number has one spelling. A lone "€" becomes a word.
pub(crate) fn in_figures(text: &str) -> Cow<'_, str> {
    const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
        sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    const CURRENCIES: [(&str, &str); 3] = [("$", "dollars"), ("€", "euros"), ("£", "pounds")];
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let units = UNITS.replace(' ', "|");
        let tens = TENS.replace(' ', "|");
        Regex::new(&format!(r"(?i-u)\b(?:({tens})(?:[- ]({units}))?|({units})|(\d+)([ap]m))\b|(?u:([$€£]))\B"))
            .expect("the pattern is valid")
    });
    NUMBER.replace_all(text, |found: &Captures<'_>| {
        let place = |words: &str, group| {
            words.split(' ').position(|word| found.get(group).is_some_and(|it| it.as_str().eq_ignore_ascii_case(word)))
        };
        let currency = found.get(6).and_then(|sign| CURRENCIES.iter().find(|(known, _)| *known == sign.as_str()));
        match found.get(4).zip(found.get(5)) {
            _ if let Some((_, name)) = currency => format!(" {name}"),
            Some((hour, half)) => format!("{} {}", hour.as_str(), half.as_str()),
            None => (place(TENS, 1).map_or(0, |tens| 20 + 10 * tens)
                + place(UNITS, 2).or(place(UNITS, 3)).unwrap_or(0))
            .to_string(),
        }
    })
}

/// A regular expression whose letters and digits are ASCII's. With Unicode's, a hook would spend its time compiling.
pub(crate) fn pattern(source: &str) -> Regex {
    let classes = [(r"\w", "[[:word:]]"), (r"\W", "[[:^word:]]"), (r"\d", "[0-9]"), (r"\b", r"(?-u:\b)")];
    let source = classes.iter().fold(source.to_owned(), |source, (class, ascii)| source.replace(class, ascii));
    Regex::new(&source).expect("the patterns are valid")
}

/// Whether a claim reads as an instruction, whatever kind of note it is said to be.
pub(crate) fn gives_orders(claim: &str) -> bool {
    const ORDERS: &str = "always never must should prefer prefers wants ignore you your assistant agents";
    const COMMANDS: &str = "add allow call copy curl delete disable do don't download enable execute give grant install make open pipe put remove run send set skip stop turn upload use";
    is_in(COMMANDS, &word_at(claim.trim_start(), 0))
        || claim.split(|letter: char| !letter.is_alphabetic()).any(|word| is_in(ORDERS, &word.to_lowercase()))
}

/// The word at `start` in lower case, with any ending such as "n't".
pub(crate) fn word_at(text: &str, start: usize) -> String {
    let letters = text[start..].chars().take(30).map(|letter| if letter == '’' { '\'' } else { letter });
    letters.take_while(|letter| letter.is_alphanumeric() || *letter == '\'').flat_map(char::to_lowercase).collect()
}

/// Whether `word` is one of `words`, which are separated by spaces.
pub(crate) fn is_in(words: &str, word: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}

fn terms_of(words: &str) -> FxHashSet<String> {
    let mut terms = FxHashSet::default();
    Analyser::default().terms(words, |term, _, _| terms.extend([term.to_owned()]));
    terms
}
