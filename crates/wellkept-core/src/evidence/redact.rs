//! Replaces secrets with `[redacted:KIND]` before anything is sealed.
//!
//! Every imported byte passes through here, and so does every hook's start. One scan looks for the literal cues of all
//! rules at once; a rule's pattern is compiled only when its cue is first met, and is tried only where the cue stands.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

const MARK: &str = "[redacted:";

/// How far past its cue a rule looks, which keeps the whole scan linear.
const REACH: usize = 16 * 1024;

struct Rule {
    kind: &'static str,
    /// Lower-case literals, one of which begins every match.
    cues: &'static [&'static str],
    /// Tried at the cue. The secret is the first group that matched, or else the whole match.
    pattern: &'static str,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A vendor's token: a word of its own, with something random in it.
    Token,
    /// The surroundings prove that it is a secret, unless it is a placeholder.
    Framed,
    /// The value of a name that suggests a secret, which is as often ordinary code.
    Assigned,
    /// The same as a shell has it, `NAME=value`, where any sign can be part of the value.
    Variable,
}

const SECRET_NAMES: &[&str] =
    &["password", "passwd", "passphrase", "_pass", "_pwd", "secret", "token", "credential", "key"];

const fn token(kind: &'static str, cues: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, cues, pattern, shape: Shape::Token }
}

const fn framed(kind: &'static str, cues: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, cues, pattern, shape: Shape::Framed }
}

const RULES: &[Rule] = &[
    token("anthropic-key", &["sk-ant-"], r"sk-ant-[\w-]{20,}"),
    token("api-key", &["sk-"], r"sk-(?:(?:proj|svcacct|admin|or-v1|lf)-[\w-]{20,}|[A-Za-z0-9]{20}[\w-]*)"),
    token("api-key", &["gsk_", "xai-", "pplx-", "r8_", "tvly-"], r"(?:gsk_|xai-|pplx-|r8_|tvly-)[A-Za-z0-9]{32,}"),
    token("api-key", &["lin_api_", "ntn_", "sbp_", "sb_secret_"], r"(?:lin_api|ntn|sbp|sb_secret)_[\w-]{30,}"),
    token("api-key", &["dop_v1_", "shpat_", "shpss_", "dapi"], r"(?:dop_v1_|shpat_|shpss_|dapi)[a-f0-9]{32,}"),
    token("aws-key", &["akia", "asia"], r"A[KS]IA[A-Z0-9]{16}\b"),
    token("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"(?:gh._|github_pat_)\w{20,}"),
    token("gitlab-token", &["glpat-", "glrt-", "gldt-"], r"gl[a-z]+-[\w-]{20,}(?:\.[\w-]+)*"),
    token("google-key", &["aiza", "ya29.", "gocspx-"], r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}(?:\.[\w-]+)*"),
    token("huggingface-token", &["hf_"], r"hf_[A-Za-z0-9]{30,}"),
    token("package-token", &["npm_", "pypi-"], r"npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}"),
    token("sendgrid-key", &["sg."], r"SG\.[\w-]{16,}\.[\w-]{16,}"),
    token("slack-token", &["xox", "xapp-"], r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}"),
    token("stripe-key", &["sk_", "rk_", "whsec_"], r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    token("vault-token", &["hvs."], r"hvs\.[\w-]{24,}"),
    token("private-key", &["age-secret-key-"], r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    token("jwt", &["eyj"], r"eyJ[A-Za-z0-9]{8,}(?:[_-][A-Za-z0-9]*){0,8}\.[\w-]{8,}\.[\w-]*"),
    // The body is matched line by line, so that a key which was cut off takes no prose with it.
    framed(
        "private-key",
        &["-----begin"],
        r#"(?x) -----BEGIN[\ A-Z0-9]*PRIVATE\ KEY(?:\ BLOCK)?-----
            (?: (?:\s|\\+[nr])+ (?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]* )*
            (?: (?:[\s"'+,>\#|]|\\+[nr"]|\d+(?:\t|\xE2\x86\x92))* (?:[A-Za-z0-9+/=]|\\/){16,} )+
            (?: [\w\s"'+,>\#|/=\\]{0,80}? (?:\xE2\x86\x92[\w\s/+=]{0,30}?){0,3} -----END[\ A-Z0-9]*-----)?"#,
    ),
    framed("webhook", &["hooks.slack.com/"], r"hooks\.slack\.com/[a-z]+/([\w/]{20,})"),
    framed("webhook", &["/api/webhooks/"], r"/api/webhooks/\d+/([\w-]{40,})"),
    framed("password", &["://"], r#"://[^\s:/@"'\[]*:([^\s/"'`]+)@[\w\[]"#),
    framed("password", &["curl "], r#"curl [^\n]{0,200}?(?:-u|--user)[ =]["']?[\w.@-]+:([^\s"'\\]+)"#),
    framed(
        "authorization",
        &["authorization"],
        r#"(?i)authorization\\*["']?\]?\s?[:=,]\s?\\*["']?(?:bearer|basic|token|bot|apikey) ([\w.~+/=-]{8,})"#,
    ),
    framed("authorization", &["bearer "], r"(?i)bearer ([\w.~+/=-]{0,40}\d[\w.~+/=-]{16,})"),
    // The empty group passes over a mapping of ports and the options of `find`.
    framed(
        "password",
        &["mysql", "mariadb"],
        r#"(?x) (?:mysql|mariadb)[a-z-]{0,6} (?:\ +[^\s|;&]+){0,12}? \ +-p
            (?: (?:\d+:\d+|rint|rune|ath|erm)\b() | "([^"\n]+)" | '([^'\n]+)' | ([^\s"'`\\]{3,}) )"#,
    ),
    framed("password", &["sshpass "], r#"sshpass +-p *(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`\\]{3,}))"#),
    framed(
        "secret",
        &["<password>", "<passphrase>", "<secret>", "<apikey>", "<api_key>", "<clientsecret>"],
        r"(?i)<\w+>([^<\n]{4,})</(?:pass|secret|api|client)",
    ),
    framed(
        "cookie",
        &["cookie:", "cookie\"", "cookie'", "cookie\\"],
        r#"(?xi) cookie\\*["']?:\ ?\\*["']? (?:[\w.-]+=[^\s;"'`\\]{0,7};\ ?)*
            [\w.-]+=([^\s;"'`\\]{8,} (?:;\ ?[\w.-]+=[^\s;"'`\\]*)*)"#,
    ),
    // It ends at white space, also an escaped one, or at a quotation mark that closes something.
    Rule {
        kind: "secret",
        cues: SECRET_NAMES,
        pattern: r#"(?:S|_BASE)?=([^\s"'`\\=](?:[^\s"'`\\]|["'`]\w|\\[^\snrt"\\]){3,})"#,
        shape: Shape::Variable,
    },
    Rule {
        kind: "secret",
        cues: SECRET_NAMES,
        pattern: r#"(?xi) (?:s|[_-]?base)?
            (?: \\*["']?\]? (?:\*\*)? [\ \t]* (?::=|=>|[:=]) (?:\*\*\ )? [\ \t]* | \ (?:is\ )? )
            (?: \\*"([^"\\\n]{4,}?)\\*" | '([^'\n]{4,})' | `([^`\s]{4,})` | ([^\s"'`\\,;&(){}\[\]<>=:][^\s"'`\\,;&(){}\[\]<>]{3,}) )"#,
        shape: Shape::Assigned,
    },
];

/// Borrows exactly when nothing was found. Redacting twice changes nothing more.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let mut clean = String::new();
    let mut done = 0;
    for (secret, kind) in secrets(text) {
        if secret.start >= done {
            clean.extend([&text[done..secret.start], MARK, kind, "]"]);
        }
        done = done.max(secret.end);
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(clean + &text[done..]) }
}

/// In order of position. Where two rules find the same secret, the one that knows its vendor comes first.
fn secrets(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static CUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
        let cues = RULES.iter().enumerate().flat_map(|(index, rule)| rule.cues.iter().map(move |cue| (cue, index)));
        let (cues, rules): (Vec<&str>, _) = cues.unzip();
        let scanner = AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(cues);
        (scanner.expect("the cues are few"), rules)
    });
    let (scanner, rule_of_cue) = &*CUES;
    let mut found = Vec::new();
    let mut resume = [0; RULES.len()];
    for cue in scanner.find_overlapping_iter(text) {
        let index = rule_of_cue[cue.pattern()];
        if cue.start() >= resume[index]
            && let Some(candidate) = candidate(index, text, cue.range())
        {
            resume[index] = candidate.end;
            if is_secret(RULES[index].shape, text, cue.range(), candidate.clone()) {
                found.push((candidate, index));
            } else if matches!(RULES[index].shape, Shape::Assigned | Shape::Variable) && candidate.len() < 200 {
                // A harmless value can hold the next assignment: `secret: "token=…"`.
                resume[index] = 0;
            }
        }
    }
    found.sort_by_key(|(secret, index)| (secret.start, *index));
    found.into_iter().map(|(secret, index)| (secret, RULES[index].kind)).collect()
}

fn candidate(index: usize, text: &str, cue: Range<usize>) -> Option<Range<usize>> {
    static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let rule = &RULES[index];
    let start = match rule.shape {
        Shape::Token if !starts_word(&text[..cue.start]) => return None,
        Shape::Assigned if Name::ending_at(text, cue.clone()).is_none() => return None,
        Shape::Variable if !Name::ending_at(text, cue.clone()).is_some_and(|name| name.is_upper_case()) => return None,
        Shape::Assigned | Shape::Variable => cue.end,
        Shape::Token | Shape::Framed => cue.start,
    };
    let pattern = PATTERNS[index].get_or_init(|| {
        RegexBuilder::new(&format!("^(?:{})", rule.pattern)).unicode(false).build().expect("the pattern is valid")
    });
    let groups = pattern.captures(&text.as_bytes()[start..text.floor_char_boundary(start + REACH)])?;
    let secret = groups.iter().skip(1).flatten().next().or(groups.get(0))?;
    Some(start + secret.start()..text.ceil_char_boundary(start + secret.end()))
}

/// An escaped line break or a percent-encoded sign ends a word as a real one does.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

fn is_secret(shape: Shape, text: &str, cue: Range<usize>, value: Range<usize>) -> bool {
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
struct Name<'a> {
    text: &'a str,
    is_password: bool,
}

impl<'a> Name<'a> {
    fn is_upper_case(&self) -> bool {
        !self.text.contains(char::is_lowercase)
    }

    fn ending_at(text: &'a str, cue: Range<usize>) -> Option<Self> {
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
        let is_our_mark = text[..start].ends_with(MARK);
        (!is_harmless && !is_our_mark)
            .then(|| Self { text: name, is_password: cue.starts_with("pass") || cue.starts_with("_p") })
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

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "q7Zp2LmX9vRt4KcW8nYb3HdF6sJg1AeU5oTi0xQz";

    fn check(text: &str, expected: &str) {
        let text = text.replace('§', RANDOM);
        assert_eq!(redact(&text), expected);
        assert!(matches!(redact(expected), Cow::Borrowed(_)), "{expected} is not stable");
    }

    #[test]
    fn vendors_tokens_are_named() {
        for (prefix, kind) in [
            ("sk-ant-api03-", "anthropic-key"),
            ("sk-proj-", "api-key"),
            ("ghp_", "github-token"),
            ("glpat-", "gitlab-token"),
            ("AIza", "google-key"),
            ("hf_", "huggingface-token"),
            ("xoxb-", "slack-token"),
            ("sk_live_", "stripe-key"),
            ("eyJ§.eyJ§.", "jwt"),
        ] {
            check(&format!("用{prefix}§, é"), &format!("用[redacted:{kind}], é"));
            check(&format!(r"a\nTOKEN={prefix}§"), &format!(r"a\nTOKEN=[redacted:{kind}]"));
        }
        check(&["AKIA", "Q7ZP2LMX9VRT4KCW."].concat(), "[redacted:aws-key].");
    }

    #[test]
    fn private_keys_go_whole_however_they_are_written() {
        let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
        for gap in ["\n", "\r\n", r"\n", r"\\n", "\n    ", " ", "\n    12→", "\n  3\t"] {
            check(&format!("a {begin}{gap}§{gap}§{gap}Qz=={gap}{end} b"), "a [redacted:private-key] b");
            check(&format!("{begin}{gap}§{gap}§\nIt was cut."), "[redacted:private-key]\nIt was cut.");
        }
        check(&format!("It starts with {begin} as usual."), &format!("It starts with {begin} as usual."));
    }

    #[test]
    fn secrets_are_known_by_their_surroundings() {
        for (text, kind, secret) in [
            ("postgres://app:¤@db:5432/x", "password", "p@ss"),
            ("curl -s -u ana:¤ localhost", "password", "opensesame"),
            ("-H 'Authorization: Basic ¤'", "authorization", "YW5hOnB3ZA=="),
            ("export DB_PASSWORD=¤\n", "secret", "opensesame"),
            ("aws_secret_access_key = ¤", "secret", "§/+a"),
            (r#"{"apiKey": "¤", "a": 1}"#, "secret", "§"),
            (r#"{\"password\":\"¤\"}"#, "secret", "tiger"),
            ("db:\n  password: ¤\n", "secret", "hunter22"),
            ("login --token ¤ --yes", "secret", "§"),
            ("/cb?access_token=¤&x=1", "secret", "§"),
            ("DB_PASSWORD=¤ make", "secret", "Summer.Time2024"),
            ("API_TOKEN=¤", "secret", "A8F3K2L9_Q7ZP2LMX9VRT4KCW"),
            ("api_token = ¤", "secret", "A8F3K2L9_Q7ZP2LMX9VRT4KCW"),
            ("DB_PASSWORD=¤", "secret", "Xk2(9fjq8"),
            ("PASSWORD=¤", "secret", "Grüße2024x"),
            ("password: ¤", "secret", "Grüße2024x"),
            (r"DB_PASSWORD=¤\nDB_USER=app", "secret", "mypassphrase"),
            ("DB_PASSWORD='¤'", "secret", "my passphrase"),
            (r#"run -e "DB_PASSWORD=¤" app"#, "secret", "Xk29;fjq8&zz91"),
            (r#"SECRET_KEY = "¤""#, "secret", "insecure-a8$(k2l9q7zp2)lmx9!z"),
            ("postgres://app:¤@db/x", "password", "%40Xk29fjq"),
            (r#""password": "¤""#, "secret", "correct horse battery staple"),
            ("**Password:** ¤", "secret", "Xk29fjq8"),
            ("**Password**: ¤", "secret", "Xk29fjq8"),
            ("<password>¤</password>", "secret", "tiger"),
            ("mysql -u root -p¤ shop", "password", "tiger"),
            ("mysqldump -p'¤' shop", "password", "Xk29 fjq8"),
            ("sshpass -p ¤ ssh x", "password", "tiger"),
            ("Cookie: dark=1; session=¤\n", "cookie", "§; csrf=abc"),
            ("the password is ¤ now", "secret", "Tr0ub4dor"),
        ] {
            check(&text.replace('¤', secret), &text.replace('¤', &format!("[redacted:{kind}]")));
        }
    }

    #[test]
    fn redacting_twice_changes_nothing_more() {
        let parts = ["token", "PASSWORD", "ghp_", "sk-", "://a:", "@h", "bearer ", "=", ": ", " ", "\"", "é", RANDOM];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..12).map(|_| parts[random.usize(..parts.len())]).collect();
            let once = redact(&text);
            assert_eq!(redact(&once), once, "{text}");
        }
    }

    #[test]
    fn ordinary_code_and_prose_are_left_alone() {
        for text in [
            "let token = self.lexer.next_token2();",
            "fn login(password: String, api_key: Option<Key256>) {}",
            "password = read_password()\nsecret_key = settings.SECRET_KEY_V2",
            "const SHARED_KEY: DOT11_AUTH_ALGORITHM = 2;",
            "connect(password=password, token=access_token)",
            "API_KEY=$OPENAI_API_KEY TOKEN=${{ secrets.TOKEN }} PASSWORD=<your password>",
            r#"{"max_tokens": 4096, "key": "ctrl+shift+f12-long", "password": "Enter a password"}"#,
            "The password is stored in a task-management-and-scheduling-system. Token: expired.",
            "https://example.com:8080/a@b and postgres://user:${PASSWORD}@db, in Asia",
            r#"Config(SECRET_KEY=settings.SECRET_KEY_V2, PASSWORD=os.environ["PW2"], DB_PASSWORD=getpass())"#,
            "PASSWORD=$PW; DB_PASSWORD=$(cat pw) MAX_TOKENS=100000 PASSWORD=%DB_PW% if PASSWORD==other",
            r#"{"password": "must be at least 8 characters"}, **Password:** required"#,
            r#"mysql -u root -p shop; mysql -p"$PW"; run --name mysql -p3306:3306; find -name mysql -print"#,
            "<password>${env.PW}</password>, Cookie: name=value, Cookie: session=$SESSION_ID",
            "Authorization: Bearer $TOKEN; the bearer of responsibilities",
        ] {
            assert!(matches!(redact(text), Cow::Borrowed(_)), "{}", redact(text));
        }
    }
}
