//! What secrets look like, and what stands around them.

pub(super) struct Rule {
    pub kind: &'static str,
    /// Lower-case literals, one of which begins every match.
    pub cues: &'static [&'static str],
    /// Tried at the cue. The secret is the first group that matched, or else the whole match.
    pub pattern: &'static str,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// A vendor's token: a word of its own, with something random in it.
    Token,
    /// The surroundings prove that it is a secret, unless it is a placeholder.
    Framed,
    /// The value of a name that suggests a secret, which is as often ordinary code.
    Assigned,
    /// The same as a shell has it, `NAME=value`, where any sign can be part of the value.
    Variable,
}

pub(super) const SECRET_NAMES: &[&str] =
    &["password", "passwd", "passphrase", "_pass", "_pwd", "secret", "token", "credential", "key"];

const fn token(kind: &'static str, cues: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, cues, pattern, shape: Shape::Token }
}

const fn framed(kind: &'static str, cues: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, cues, pattern, shape: Shape::Framed }
}

pub(super) const RULES: &[Rule] = &[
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
    // A password may hold a slash, so the empty groups pass over a drive and a port whose path has an at sign.
    framed(
        "password",
        &["://"],
        r#"(?x) ://(?: [A-Z]:/() | [^\s:/@"'\[]*:
            (?: ([^\s/"'`]+)@[\w\[] | (?:\d{2,5}|\$?(?i:port))\b() | ((?:[^\s"'`@:]|:[^\s"'`@/])+)@[\w\[] ) )"#,
    ),
    // An entry of a netrc file, on one line or several. The empty group passes over "login and password".
    framed(
        "password",
        &["machine", "default"],
        r#"(?x) (?: machine[\ \t]+[\w-]+\.[\w.:-]+ | (?:machine[\ \t]+[^\s\\]+|default) (?:\s|\\+[nrt]|\d+(?:\t|\xE2\x86\x92))+
                login[\ \t]+ (?:(?:and|or|with|[&/+])()|[^\s\\]+) )
            (?: (?:\s|\\+[nrt]|\d+(?:\t|\xE2\x86\x92))+ (?:account|port)[\ \t]+[^\s\\]+ )*
            (?:\s|\\+[nrt]|\d+(?:\t|\xE2\x86\x92))+ password[\ \t]+
            (?: "([^"\n]+)" | ([^\s"'`\\](?:[^\s"'`\\]|["'`]\w|\\[^\snrt"\\])*) )"#,
    ),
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
