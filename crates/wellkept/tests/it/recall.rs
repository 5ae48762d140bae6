//! `kept recall` and `kept index`.

use std::net::TcpListener;
use std::path::Path;

use serde_json::Value;

use crate::home::{Home, feed, text, with_hub};

const TURNS: &str = r#"{"conversation": "a", "role": "user", "at": "2026-03-09T10:00:00Z", "text": "Kesteven missed the delivery window on the 14th."}
{"conversation": "b", "role": "user", "at": "2026-03-09T11:00:00Z", "text": "The staging database needs a larger disk."}
{"conversation": "c", "role": "user", "at": "2026-01-05T11:00:00Z", "text": "Lunch is at noon on Fridays."}"#;

fn home_with_turns() -> Home {
    let home = Home::new();
    home.run(&["import", home.write("turns.jsonl", TURNS).to_str().unwrap()]);
    home
}

#[test]
fn only_index_asks_for_the_model_and_all_works_by_words_without_it() {
    let (home, hub) = (home_with_turns(), TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = format!("http://{}", hub.local_addr().unwrap());
    let notices = |arguments: &[&str]| {
        let output = feed(home.command(arguments).env("HF_ENDPOINT", &endpoint), "");
        assert!(output.status.success());
        text(&output.stderr)
    };
    assert!(notices(&["recall", "delivery"]).contains("`kept index` fetches it"));
    assert!(notices(&["recall", "--rerank", "delivery"]).contains("`kept index --reranker` fetches it"));
    notices(&["index", "--rebuild"]);
    hub.set_nonblocking(true).unwrap();
    assert!(hub.accept().is_err(), "something called the hub");

    hub.set_nonblocking(false).unwrap();
    std::thread::spawn(move || hub.incoming().for_each(drop));
    assert!(notices(&["index"]).contains(&format!("cannot download {endpoint}")));
    assert!(home.run(&["recall", "delivery", "--explain"]).contains("matched: delivery"));
    assert!(home.run(&["status"]).contains("3 texts by words, 0 by meaning, 3 waiting"));
}

#[test]
fn a_query_may_begin_with_dashes_but_a_mistyped_flag_is_still_an_error() {
    let home = Home::new();
    let said = "git push --force-with-lease failed: --- FAIL: TestSum, under -Wall";
    feed(
        &mut home.command(&["import", "-"]),
        &serde_json::json!({"conversation": "a", "role": "user", "text": said}).to_string(),
    );
    for query in [
        &["--force-with-lease"][..],
        &["--- FAIL: TestSum"],
        &["---", "FAIL"],
        &["-Wall", "--limit", "1"],
        &["--> TestSum"],
        &["-h TestSum"],
    ] {
        for verb in ["search", "recall"] {
            assert_eq!(home.json(&[&[verb], query].concat())["items"][0]["text"], said, "{verb} {query:?}");
        }
    }
    let (status, message) = home.fail(&["search", "push", "--limt", "3"]);
    assert!(status == 2 && message.contains("--limit"), "{message}");
}

#[test]
fn a_model_setting_that_is_wrong_is_named() {
    let home = home_with_turns();
    for (model, expected) in
        [("gpt", "\\\"gpt\\\" in kept.toml is not known"), ("private", "model.safetensors"), ("None", "none")]
    {
        home.write("vault/kept.toml", format!("format = 1\n[recall]\nmodel = \"{model}\"\n"));
        let found = home.json(&["recall", "delivery"]);
        assert!(found["items"][0].is_object() && found["notices"].to_string().contains(expected), "{found}");
    }
}

#[test]
#[ignore = "downloads two models"]
fn the_real_model_finds_a_paraphrase() {
    let (home, cache) = (home_with_turns(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let json = |arguments: &[&str]| {
        serde_json::from_slice::<Value>(&feed(with_hub(home.command(arguments).arg("--json")), "").stdout).unwrap()
    };
    let assert_is_by_meaning = |found: &Value| {
        assert_eq!(found["items"][0]["source"]["conversation"], "a");
        assert!(
            !["by words", "Not reranked"].iter().any(|sign| found["notices"].to_string().contains(sign)),
            "{found}"
        );
    };
    assert_eq!(json(&["index", "--reranker"])["embedded"], 3);
    for (question, flag) in [("the supplier who was late in March", "--explain"), ("late shipment", "--rerank")] {
        let found = json(&["recall", question, flag]);
        assert_is_by_meaning(&found);
    }
    assert_eq!(json(&["recall", "penguins"])["items"], Value::Array(vec![]));

    let rejected =
        ["Always write tests before the code.", "Keep the emails to customers brief.", "The office closes in August."];
    for claim in rejected {
        home.run(&["reject", home.json(&["remember", claim, "--propose"])["item"]["id"].as_str().unwrap()]);
    }
    let new = ["From now on, send the invoices to customers on Mondays.", "Always run the linter before the tests."];
    let said = format!(
        "I prefer short messages when we email clients. Remember that the office is shut for the whole of August. {}",
        new.join(" ")
    );
    feed(
        &mut home.command(&["import", "-"]),
        &serde_json::json!({"conversation": "d", "role": "user", "text": said}).to_string(),
    );
    let proposed = json(&["compile"])["items"].take();
    let (marked, plain): (Vec<_>, Vec<_>) =
        proposed.as_array().unwrap().iter().partition(|item| item["flags"][0] == "like-rejected");
    assert!(plain.len() == 2 && new.iter().all(|text| plain.iter().any(|item| item["text"] == *text)), "{plain:?}");
    assert_eq!(marked.len(), 2);

    for note in [
        "Halton settle invoices after 45 days.",
        "Halton want invoices in euros.",
        "Their invoices are settled in euros, after six weeks.",
    ] {
        home.run(&["remember", note]);
    }
    json(&["index"]);
    json(&["sleep"]);
    assert!(home.run(&["show", "subject:halton"]).contains("six weeks"));

    let folder = cache.join("wellkept/models/all-MiniLM-L6-v2");
    let by_meaning_alone = || json(&["recall", "late shipment", "--type", "turn"])["items"].take();
    let before = by_meaning_alone();
    assert!(before.to_string().contains("Kesteven"), "{before}");
    home.write("vault/kept.toml", format!("format = 1\n[recall]\nmodel = {:?}\n", folder.to_str().unwrap()));
    // The former model's vectors answer until the new one's are made.
    assert_eq!(by_meaning_alone(), before);
    assert!(json(&["index"])["embedded"].as_u64() >= Some(4));
}
