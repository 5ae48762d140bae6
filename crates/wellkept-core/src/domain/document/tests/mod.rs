mod office;

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::map::Place;
use super::*;
use crate::platform::RealPath;

pub(super) fn map(name: &str, text: impl AsRef<[u8]>) -> (Map, String) {
    let Contents { map, text, .. } = read(Path::new(name), text.as_ref().to_vec()).unwrap();
    (map, text)
}

fn refusal(name: &str, bytes: &[u8]) -> String {
    read(Path::new(name), bytes.to_vec()).err().unwrap()
}

/// Each passage as `anchor, place: text`.
pub(super) fn passages((map, text): &(Map, String)) -> Vec<String> {
    let anchor = |section: Option<usize>| section.map_or("", |index| &map.outline[index].anchor);
    map.passages
        .iter()
        .map(|passage| format!("{}, {}: {}", anchor(passage.section), passage.place, &text[passage.bytes.clone()]))
        .collect()
}

const TERMS: &str = "---\ntitle: x\n---\n# Terms\n\nHalton pay on 45 days, not 30.\n\n```sh\n# no heading\n```\n\n\
    ## Late `fees`\nTwo percent.\n\nLate fees\n---------\n";

#[test]
fn markdown_is_cut_at_its_headings() {
    let map = map("terms.md", TERMS);
    assert_eq!(map.0.synopsis, "Halton pay on 45 days, not 30.");
    assert_eq!(
        passages(&map),
        [
            ", lines 1-3: ---\ntitle: x\n---",
            "terms, lines 4-10: # Terms\n\nHalton pay on 45 days, not 30.\n\n```sh\n# no heading\n```",
            "late-fees, lines 12-13: ## Late `fees`\nTwo percent.",
            "late-fees-1, lines 15-16: Late fees\n---------",
        ]
    );
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let utf16: Vec<u8> = format!("\u{feff}{TERMS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        [format!("\u{feff}{TERMS}").into(), TERMS.replace('\n', "\r\n").into(), TERMS.replace('\n', "\r").into(), utf16]
    {
        assert_eq!(map("TERMS.MD", saved), map("terms.md", TERMS));
    }
}

#[test]
fn anchors_and_lines_do_not_depend_on_how_accents_and_line_ends_are_stored() {
    let (map, _) = map("a.html", "<p>x</p>\r<h1>Cafe\u{301}</h1>\r<h1>हिन्दी</h1>");
    assert_eq!([&map.outline[0].anchor, &map.outline[1].anchor], ["café", "हिन्दी"]);
    assert_eq!(map.passages[2].place, Place::Lines(3, 3));
}

#[test]
fn code_is_cut_at_its_definitions() {
    let (map, _) =
        map("a.rs", "//! Sums.\n\n/// Adds.\n#[inline]\npub fn add(a: u8) {\n    fn inner() {}\n}\nstruct Sum;\n");
    let outline: Vec<_> =
        map.outline.iter().map(|section| (&*section.title, map.passages[section.passage].place)).collect();
    assert_eq!(map.synopsis, "Sums.");
    assert_eq!(outline, [("fn add", Place::Lines(3, 7)), ("struct Sum", Place::Lines(8, 8))]);
}

#[test]
fn html_gives_the_words_that_a_browser_shows() {
    let html = "<style>p{}</style><script>a<b</script>\n<h1>Fees &amp; terms</h1>\n<p>\nNet <b>45</b><br>days\n</p>\n\
        <table><tr><td>a<td>b</table>";
    assert_eq!(passages(&map("a.html", html)), ["fees--terms, lines 2-6: Fees & terms\n\nNet 45 days\n\na | b"]);
}

/// The same cases on every run.
pub(super) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 10_000,
        ..Default::default()
    }
}

#[test]
fn long_text_is_cut_without_losing_a_word_or_its_line() {
    const GAPS: &[&str] = &[" ", " ", " ", ". ", "\n", "\n\n"];
    let (one_line, many_lines) = (vec(select(&GAPS[..4]), 2000), vec(select(GAPS), 3000));
    proptest!(config(1), |(first in one_line, rest in many_lines)| {
        let words = first.iter().chain(&rest).enumerate().map(|(number, gap)| format!("é{number}é{gap}"));
        assert_cut_whole(words.collect());
    });
}

fn assert_cut_whole(text: String) {
    let (lines, (map, _)): (Vec<_>, _) = (text.lines().collect(), map("a.txt", &text));
    assert!(
        map.passages
            .iter()
            .flat_map(|passage| text[passage.bytes.clone()].split_whitespace())
            .eq(text.split_whitespace())
    );
    for passage in map.passages {
        let Place::Lines(first, last) = passage.place else { panic!("text has no pages") };
        let words: Vec<_> = text[passage.bytes.clone()].split_whitespace().collect();
        assert!(
            lines[first as usize - 1].contains(words[0]) && lines[last as usize - 1].contains(words[words.len() - 1])
        );
        assert!(passage.bytes.len() <= 1200);
    }
}

#[test]
fn secrets_reach_neither_the_copy_nor_the_passages() {
    let contents = read(Path::new("a.txt"), ["DB_PASS", "WORD=opensesame"].concat().into()).unwrap();
    assert_eq!(contents.whole, b"DB_PASSWORD=[redacted:secret]");
    assert_eq!(contents.text.as_bytes(), contents.whole);
}

#[test]
fn what_cannot_be_read_is_refused_with_the_reason() {
    assert!(refusal("a.png", b"\x89PNG\0\0").contains("not text"));
    assert!(refusal("a.md", b" \n").contains("no text"));
    assert!(refusal("a.pdf", b"%PDF-1.4 nothing").contains("not a PDF that can be read"));
    assert!(refusal("a.ipynb", b"{\"cells\": [\n<<<<<<< HEAD").contains("line 2"));
    assert!(refusal("a.ipynb", b"{\"worksheets\": []}").contains("no list of cells"));
}

fn notebook(cells: Value) -> String {
    json!({"cells": cells, "metadata": {}, "nbformat": 4}).to_string()
}

fn code(source: Value, outputs: Value) -> Value {
    json!({"cell_type": "code", "source": source, "outputs": outputs})
}

#[test]
fn a_notebook_is_its_cells() {
    let outputs = json!([
        {"output_type": "stream", "text": ["10%\r100%\n", "\u{1b}[32mdone\u{1b}[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo", "text/plain": "<Figure size 6x4>"}},
        {"output_type": "execute_result", "data": {"text/html": "<p>4 rows</p>", "text/plain": "<HTML object>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'fare'", "traceback": ["…"]},
    ]);
    let cells = json!([
        {"cell_type": "markdown", "source": ["# Fares\n", "\n", "Winter fares\n", "drop. ![](data:image/png;base64,iVBO)"]},
        code(json!("# no heading\r\nplot(fares)"), outputs),
        code(json!([]), json!([])),
        {"cell_type": "markdown", "source": "## Summer"},
    ]);
    assert_eq!(
        passages(&map("a.ipynb", notebook(cells))),
        [
            "fares, cell 1: # Fares\n\nWinter fares\ndrop. ![](data:image/png)",
            "fares, cell 2: # no heading\nplot(fares)\n\n100%\ndone\n4 rows\nKeyError: 'fare'",
            "summer, cell 4: ## Summer",
        ]
    );
}

#[test]
fn long_output_keeps_its_ends() {
    let output = json!([{"output_type": "stream", "text": format!("first\n{}last", "é epoch\n".repeat(9000))}]);
    let (_, text) = map("a.ipynb", notebook(json!([code(json!("fit()"), output)])));
    assert!(text.len() < 6300 && ["first", "bytes of output are left out", "last"].iter().all(|it| text.contains(it)));
}

#[test]
fn a_notebook_is_sealed_as_a_notebook_without_its_secrets() {
    let outputs = json!([{"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo"}}]);
    let mut cell = code(json!(["x = 1\n", "password = \"zqxS3c", "r3tW0rd9\"\n"]), outputs);
    cell["metadata"] = json!({"password": "zqxS3cr3tW0rd8"});
    let Contents { whole, text, .. } = read(Path::new("a.ipynb"), notebook(json!([cell])).into()).unwrap();
    let sealed = &serde_json::from_slice::<Value>(&whole).unwrap()["cells"][0];
    assert_eq!(text, "x = 1\npassword = \"[redacted:secret]\"\n\n");
    assert_eq!(sealed["source"][1], "password = \"[redacted:secret]\"\n");
    assert_eq!(sealed["metadata"]["password"], "[redacted:secret]");
    assert_eq!(sealed["outputs"][0]["data"]["image/png"], "iVBORw0KGgo");
}

#[test]
fn a_folder_is_walked_as_git_would_see_it() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path().real_path().unwrap();
    fs::create_dir(root.join("vault")).unwrap();
    for name in [".gitignore", ".env", "b.md", "a.md", "out.log", "vault/note.md"] {
        fs::write(root.join(name), "*.log\n").unwrap();
    }
    let files = |path: &Path| -> Vec<_> { walk::walk(path, &root.join("vault")).files };
    assert_eq!(files(&root), [root.join("a.md"), root.join("b.md")]);
    assert_eq!(files(&root.join("out.log")), [root.join("out.log")]);
}
