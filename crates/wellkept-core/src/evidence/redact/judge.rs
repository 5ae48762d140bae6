//! Tells a secret from the placeholders, code and prose that match the same rule.

use std::ops::Range;

use super::MARK;
use super::rules::{SECRET_NAMES, Shape};

pub(super) fn is_secret(shape: Shape, text: &str, cue: Range<usize>, value: Range<usize>) -> bool {
    let secret = &text[value.clone()];
    match shape {
        Shape::Token => secret.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()),
        Shape::Framed => secret.starts_with("-----") || !is_placeholder(secret),
        Shape::Variable => {
            let bare = secret.trim_end_matches([',', ';', ')']);
            let is_password = Name::ending_at(text, cue).is_some_and(|name| name.is_password);
            !is_placeholder(bare) && !is_place(bare) && !is_lookup(secret) && (is_password || is_random(bare, 8))
        }
        Shape::Assigned => {
            let assignment = Name::ending_at(text, cue.clone()).map(|name| Assignment {
                name,
                sign: &text[cue.end..value.start],
                value: secret,
                after: &text[value.end..],
            });
            !is_placeholder(secret) && assignment.is_some_and(|assignment| assignment.is_secret())
        }
    }
}

fn is_placeholder(value: &str) -> bool {
    const STAND_INS: [&str; 16] = [
        "password",
        "pass",
        "secret",
        "token",
        "string",
        "true",
        "false",
        "null",
        "none",
        "undefined",
        "required",
        "optional",
        "include",
        "same-origin",
        "omit",
        "credentials",
    ];
    let lower = value.to_ascii_lowercase();
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        let name = rest.split(|c| !is_name_char(c)).next().unwrap_or_default();
        name == rest || rest.starts_with(['(', '{']) || name.len() > 2 && !name.contains(char::is_lowercase)
    });
    let is_encoded = matches!(value.as_bytes(), [b'%', b'2'..=b'7', digit, ..] if digit.is_ascii_hexdigit());
    value.is_empty()
        || is_variable
        || value.starts_with(['<', '{', '%', '[']) && !is_encoded
        || value.split_once("${").is_some_and(|(_, rest)| rest.contains('}'))
        || STAND_INS.contains(&&*lower)
        || ["{{", "...", "…", "***", "xxxx", "your_", "your-", MARK].iter().any(|sign| lower.contains(sign))
}

/// Where a secret is, and not the secret.
fn is_place(value: &str) -> bool {
    value.starts_with("./") || value.starts_with("~/") || value.contains("://")
}

/// Code that fetches a secret, as in `os.environ["PW"]`, `getpass()` or `settings.SECRET_KEY`.
fn is_lookup(value: &str) -> bool {
    let (path, rest) = value.split_at(value.find(|c| !is_name_char(c) && c != '.').unwrap_or(value.len()));
    let names_secret = |word: &str| SECRET_NAMES.iter().any(|name| word.eq_ignore_ascii_case(name));
    match rest.strip_prefix(['(', '[']) {
        Some(inside) => {
            path.starts_with(char::is_lowercase)
                && (inside.starts_with(['"', '\'']) || inside.is_empty() || inside.ends_with([')', ']', ',', ';']))
        }
        None => (path.contains('.') || !path.contains(char::is_lowercase)) && path.split(['.', '_']).any(names_secret),
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// A name that ends in a cue, such as `DB_PASSWORD`, `apiKey` or `--token`.
pub(super) struct Name<'a> {
    text: &'a str,
    is_password: bool,
}

impl<'a> Name<'a> {
    pub(super) fn is_upper_case(&self) -> bool {
        !self.text.contains(char::is_lowercase)
    }

    pub(super) fn ending_at(text: &'a str, cue: Range<usize>) -> Option<Self> {
        const SECRET_KEYS: [&str; 11] = [
            "api",
            "secret",
            "access",
            "private",
            "auth",
            "account",
            "signing",
            "encryption",
            "master",
            "license",
            "app",
        ];
        let length =
            text[..cue.start].bytes().rev().take(64).take_while(|byte| is_name_char(char::from(*byte))).count();
        let start = cue.start - length;
        let name = &text[start..cue.end];
        let cue = text[cue].to_ascii_lowercase();
        let qualifier = name[..length].trim_end_matches(['_', '-']).to_ascii_lowercase();
        let is_harmless = match &*cue {
            "key" if ["public", "cache", "primary", "foreign", "sort"].iter().any(|word| qualifier.ends_with(word)) => {
                true
            }
            "key" => !SECRET_KEYS.iter().any(|word| qualifier.ends_with(word)) && !name.ends_with("_KEY"),
            "token" => ["page", "next", "continuation", "progress"].iter().any(|word| qualifier.ends_with(word)),
            _ => false,
        };
        (!is_harmless).then(|| Self { text: name, is_password: cue.starts_with("pass") || cue.starts_with("_p") })
    }
}

struct Assignment<'a> {
    name: Name<'a>,
    /// All that stands between the name and the value.
    sign: &'a str,
    value: &'a str,
    after: &'a str,
}

impl Assignment<'_> {
    fn is_secret(&self) -> bool {
        let Self { name, sign, value, after } = self;
        let is_quoted = sign.ends_with(['"', '\'', '`']);
        let is_assigned = sign.contains([':', '=']);
        let is_variable = sign.trim_end_matches(['"', '\'', '\\']) == "=" && name.is_upper_case();
        let is_flag = name.text.starts_with("--") && !value.starts_with('-');
        // Scripts that are written without spaces would lose a whole sentence.
        if is_place(value) || !is_quoted && value.contains(|c| c >= '\u{2000}') {
            return false;
        }
        if !is_quoted && (after.starts_with(['(', '[', '<']) || is_expression(value)) {
            return false;
        }
        if name.is_password && is_assigned && is_quoted {
            return is_variable || is_random(value, 6) || !is_label(value);
        }
        let is_stated = is_assigned || is_flag || sign.contains("is ");
        match name.is_password {
            true => is_stated && is_random(value, 6),
            false => is_stated && is_random(value, if is_variable { 8 } else { 12 }),
        }
    }
}

/// Speaks of a password, as `"Enter your password"` and `"is too short"` do, where a passphrase is a few odd words.
fn is_label(value: &str) -> bool {
    const TELLING: [&str; 14] =
        ["a", "the", "is", "be", "not", "too", "must", "your", "enter", "least", "required", "invalid", "of", "or"];
    let lower = value.to_lowercase();
    let words: Vec<&str> = lower.split(' ').collect();
    lower.contains("pass") || words.len() == 2 || words.iter().any(|word| TELLING.contains(word))
}

/// A constant or a path through names, as in `SHA256_KEY`, `self.config.token2` or `Sha256::digest`.
fn is_expression(value: &str) -> bool {
    let is_identifier =
        |part: &str| part.len() < 32 && part.starts_with(char::is_alphabetic) && part.chars().all(is_name_char);
    let path = value.trim_end_matches(['.', '!', '?']);
    let is_constant = path.contains('_') && !path.contains(char::is_lowercase);
    let turns = path.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    turns.count() < 3
        && (is_constant || path.contains("::") || path.contains('.') && path.split('.').all(is_identifier))
}

/// Mixes letters with digits, or changes case too often to be made of words.
fn is_random(value: &str, shortest: usize) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let humps = value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    value.len() >= shortest
        && !value.contains(' ')
        && (is_mixed || value.len() >= 16 && humps.count() * 5 > value.len())
}
