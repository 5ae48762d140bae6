//! The limits in docs/reference/limits.md, from just below and just past, under caps that stop only a runaway.

use std::fs::File;

use serde_json::json;

use crate::home::{Home, feed, text};
use crate::served::Served;

const MB: usize = 1 << 20;

/// Whether the command succeeded, and all that it said. A cap ends it by a signal, which fails the test.
fn capped(home: &Home, arguments: &[&str]) -> (bool, String) {
    let mut command = home.program("prlimit");
    command.args(["--data=2147483648", "--cpu=120", env!("CARGO_BIN_EXE_kept")]).args(arguments);
    let output = feed(&mut command, "");
    let said = text(&output.stdout) + &text(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {said}", output.status);
    (output.status.success(), said)
}

#[track_caller]
fn check((succeeded, said): (bool, String), should_succeed: bool, words: &[&str]) {
    assert!(succeeded == should_succeed && words.iter().all(|word| said.contains(word)), "{said}");
}

fn with_file(command: &str, name: &str, contents: impl AsRef<[u8]>) -> (bool, String) {
    let home = Home::new();
    home.write(name, contents);
    capped(&home, &[command, name])
}

fn turn(role: &str, text: &str) -> String {
    format!(r#"{{"conversation": "c", "role": "{role}", "text": "{text}"}}"#) + "\n"
}

#[test]
#[ignore = "needs prlimit; run by .ci/slow-tests"]
fn what_is_typed() {
    let (home, [below, past]) = (Home::new(), [63, 65].map(|kilobytes| "abc ".repeat(kilobytes * 256)));
    let run = |arguments: &[&str]| capped(&home, arguments);
    check(run(&["remember", &below]), true, &["accepted"]);
    check(run(&["remember", &past]), false, &["64 KB", "kept add"]);
    check(run(&["space", "create", &"a".repeat(50), "--purpose", &below]), true, &[]);
    check(run(&["space", "create", &"b".repeat(51), "--purpose", "p"]), false, &["up to 50"]);
    check(run(&["space", "create", "c", "--purpose", &past]), false, &["64 KB", "kept add"]);
    check(run(&["context", "abc", "--budget", "50"]), true, &[]);
    check(run(&["context", "abc", "--budget", "49"]), false, &["50 tokens or more"]);
    let words =
        |count: usize| ('a'..='z').flat_map(|a| ['q', 'x', 'z'].map(|b| format!("z{a}{b}k "))).take(count).collect();
    for (query, is_cut) in
        [("abc ".repeat(999), false), ("abc ".repeat(1001), true), (words(64), false), (words(65), true)]
    {
        assert_eq!(run(&["search", &query]).1.contains("only its beginning"), is_cut);
    }
}

#[test]
#[ignore = "needs prlimit; run by .ci/slow-tests"]
fn histories() {
    let long = turn("user", &"a".repeat(128 * MB));
    let among_others = [turn("user", "One"), long.clone(), turn("user", "Two")].concat();
    check(with_file("import", "h.jsonl", among_others), true, &["2 new turns", "h.jsonl:2", "128 MB", "Split"]);
    check(with_file("import", "h.txt", format!("user:\n{long}")), false, &["h.txt", "128 MB", "Split"]);

    let lines = |count: usize| format!("user:\nHello{}", "\n".repeat(count - 1));
    check(with_file("import", "h.txt", lines(2_000_000)), true, &["1 new turn"]);
    check(with_file("import", "h.txt", lines(2_000_001)), false, &["h.txt", "2000000 lines", "Split"]);

    let values = |count: usize| turn("user", "One").replace('}', &format!(r#", "more": [{}0]}}"#, "0,".repeat(count)));
    check(with_file("import", "h.jsonl", values(1_999_990)), true, &["1 new turn"]);
    check(with_file("import", "h.jsonl", values(2_000_000)), false, &["h.jsonl:1", "2000000 values", "Split"]);

    let memory = |bytes: usize| format!("A fact.{}", " ".repeat(bytes - 7));
    check(with_file("import", "MEMORY.md", memory(MB)), true, &["1 note"]);
    check(with_file("import", "MEMORY.md", memory(MB + 1)), false, &["MEMORY.md", "1 MB", "split"]);
}

#[test]
#[ignore = "needs prlimit; run by .ci/slow-tests"]
fn what_is_cut_or_counted() {
    let home = Home::new();
    let outputs = [6000, 60_000].map(|bytes| turn("tool", &format!("output {}", "a".repeat(bytes - 7))));
    home.write("h.jsonl", outputs.concat() + &"{\"broken\n".repeat(10_000));
    check(capped(&home, &["--json", "import", "h.jsonl"]), true, &["9900 more records were skipped"]);
    let conversation = home.json(&["list", "conversations"])["items"][0]["id"].as_str().unwrap().to_owned();
    let turns = home.json(&["show", &conversation])["items"].clone();
    let [whole, cut] = [0, 1].map(|index| turns[index]["text"].as_str().unwrap().len());
    assert!(whole == 6000 && (4096 + 2048..6200).contains(&cut), "{whole}, {cut}");
}

#[test]
#[ignore = "needs prlimit; run by .ci/slow-tests"]
fn documents() {
    check(with_file("add", "d.txt", "a".repeat(16 * MB + 1)), false, &["d.txt", "16 MB of text", "Split"]);
    check(with_file("add", "d.md", "# a\n".repeat(100_001)), false, &["d.md", "100000 headings", "Split"]);
    let home = Home::new();
    File::create(home.path("d.pdf")).unwrap().set_len(100 * MB as u64 + 1).unwrap();
    check(capped(&home, &["add", "d.pdf"]), false, &["d.pdf", "100 MB", "Split"]);
    let file = home.write("many/first", "");
    (0..50_000).for_each(|number| std::fs::hard_link(&file, home.path(&format!("many/{number}"))).unwrap());
    check(capped(&home, &["add", "many"]), false, &["many", "50000 files", "one by one"]);
}

#[test]
#[ignore = "run by .ci/slow-tests, with the other limits"]
fn requests() {
    let home = Home::new();
    let token = home.token(&["runtime", "--spaces", "personal", "--verbs", "capture"]);
    let served = Served::start(&home, &[]);
    let padded = |body: String, bytes: usize, with: &str| format!("{body}{}", with.repeat(bytes - body.len()));
    let form = |bytes| served.post("/new", &padded("text=Short&padding=".to_owned(), bytes, "+"));
    let turns = json!({"turns": [{"conversation": "c", "role": "user", "text": "One"}]});
    let call = |bytes| served.call(&token, "/api/v1/turns", &padded(turns.to_string(), bytes, " "));
    assert_eq!([form(8 * MB).status, call(8 * MB).status], [303, 200]);
    for (answer, remedy) in [(form(8 * MB + 1), "shorten it"), (call(8 * MB + 1), "at a time")] {
        assert!(
            answer.status == 413 && answer.text.contains("8 MB") && answer.text.contains(remedy),
            "{}",
            answer.text
        );
    }
}

/// At a sixteenth of the longest turn, with an eighth of the memory.
#[test]
#[ignore = "needs prlimit; run by .ci/slow-tests"]
fn a_brief_from_a_long_turn_in_which_every_word_matches() {
    let home = Home::new();
    home.write("h.jsonl", turn("user", &"ab cd ".repeat(8 * MB / 6)));
    home.run(&["import", "h.jsonl"]);
    let mut command = home.program("prlimit");
    command.args([&format!("--data={}", 256 * MB), "--cpu=120", env!("CARGO_BIN_EXE_kept"), "context", "ab cd"]);
    assert!(text(&feed(&mut command, "").stdout).contains("ab cd ab cd"));
}
