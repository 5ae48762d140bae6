//! The pages in a real browser. Each test furnishes a vault, has a script go through the pages, and checks the vault.

use serde_json::{Value, json};

use crate::home::{Home, feed, text};
use crate::served::Served;

pub(super) fn browse(home: &Home, script: &str, scenario: &str) {
    browse_in("chromium", home, script, scenario);
}

pub(super) fn browse_in(browser: &str, home: &Home, script: &str, scenario: &str) {
    home.run(&["sleep", "--space", "personal", "--unattended", "off"]);
    let (served, path) = (Served::start(home, &[]), std::env::var("PATH").unwrap());
    let output = feed(home.script(script).args([scenario, &served.link, &path]).env("BROWSER", browser), "");
    assert!(output.status.success(), "{}", text(&output.stderr));
}

fn with_proposals() -> Home {
    let home = Home::new();
    for words in ["One", "Two", "Three", "Four"] {
        home.note_id(&[words, "--propose"]);
    }
    home
}

fn with_closed_space() -> Home {
    let home = Home::new();
    home.run(&["space", "create", "diary", "--purpose", "Mine", "--agents", "closed", "--route", "clinic"]);
    home
}

/// One field of everything in a list.
pub(super) fn listed(home: &Home, listing: &str, field: &str) -> Value {
    home.json(&["list", listing])["items"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn chromium_reviews_searches_corrects_and_forgets() {
    a_morning_in("chromium");
}

#[test]
#[ignore = "needs Firefox and Playwright, which .ci/slow-tests installs"]
fn firefox_reviews_searches_corrects_and_forgets() {
    a_morning_in("firefox-esr");
}

fn a_morning_in(browser: &str) {
    let home = Home::new();
    home.converse("chat", &["Café crème: **Brindle** pay on 45 days, not 30. The gate code is quokka.", "Noted."]);
    let turn = home.turn_with("Brindle");
    home.note_id(&["Brindle pay on 45 days", "--cite", &turn, "--quote", "45 days, not 30", "--propose"]);
    home.note_id(&["Invoices go by pigeon", "--propose"]);
    home.note_id(&["Ovens are cleand on Sundays", "--propose"]);
    browse_in(browser, &home, "browser.py", "a_morning");

    let notes = home.run(&["list", "notes", "--all"]);
    for words in ["Ovens are cleaned on Sundays", "Brindle pay on 60 days", "rejected"] {
        assert!(notes.contains(words), "{words} in {notes}");
    }
    assert!(!notes.contains("45 days"), "what rested on the forgotten turn alone goes with it: {notes}");
    assert!(home.json(&["search", "quokka", "--all"])["items"][0].is_null());
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn typing_into_a_form_presses_no_hotkey() {
    let home = with_proposals();
    browse(&home, "browser_decisions.py", "typing_into_a_form_presses_no_hotkey");
    assert_eq!(listed(&home, "proposals", "text"), json!(["Four", "Three", "Two"]));
    assert!(home.run(&["log"]).contains("“One”: bad data"));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_doubled_press_is_one_decision() {
    let home = with_proposals();
    browse(&home, "browser_decisions.py", "a_doubled_press_is_one_decision");
    assert_eq!(listed(&home, "notes", "text"), json!(["One"]));
    assert!(!home.run(&["log"]).lines().any(|line| line.contains("approved") && line.contains("Four")));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn an_edit_is_not_dropped_unasked() {
    let home = with_proposals();
    browse(&home, "browser_decisions.py", "an_edit_is_not_dropped_unasked");
    assert_eq!(listed(&home, "notes", "text"), json!(["One and a half"]));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_group_shows_each_members_warnings() {
    let home = Home::new();
    home.note_id(&["Held"]);
    home.note_id(&["Sound", "--propose"]);
    home.note_id(&["Held", "--propose"]);
    home.note_id(&["Quoted", "--propose", "--quote", "words that nobody said"]);
    home.note_id(&["Titled", "--propose", "--title", "A hidden title"]);
    browse(&home, "browser_decisions.py", "a_group_shows_each_members_warnings");
    assert_eq!(listed(&home, "proposals", "text"), json!(["Quoted", "Held"]));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn skipping_remembers_the_note() {
    browse(&with_proposals(), "browser_decisions.py", "skipping_remembers_the_note");
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn undo_names_what_it_undoes() {
    let home = Home::new();
    home.note_id(&["Order flour"]);
    home.note_id(&["Flour is dear"]);
    browse(&home, "browser_decisions.py", "undo_names_what_it_undoes");
    assert_eq!(listed(&home, "notes", "text"), json!(["Flour is dear", "Order flour"]));
    assert_eq!(listed(&home, "notes", "relations"), json!([null, null]));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn superseding_carries_everything_over() {
    let home = Home::new();
    let ground = home.note_id(&["Flour is dear"]);
    let kinds: [(&str, &[&str]); 4] = [
        ("intent", &["--at", "2026-04-01 09:30", "--cooldown", "2h", "--firings", "5", "--expires", "2026-06-01"]),
        ("branch", &["--when", "harvest, rain", "--rationale", "Too dear", "--valid-until", "2027-01-01"]),
        ("plan", &["--outcome", "Bread", "--step", "Mix | document mix.md", "--step", "Bake | after 1"]),
        ("decision", &["--rationale", "It is\ncheaper", "--dissent", "Bo objects", "--alternative", "Rye"]),
    ];
    let old = kinds.map(|(kind, flags)| {
        let (text, link) = (format!("Old {kind}"), format!("depends-on {ground}"));
        let note = [&text, "--kind", kind, "--subject", "flour", "--project", "shop", "--link", &link];
        let note = home.json(&[&["remember"], &note[..], flags].concat())["item"].take();
        home.run(&["link", note["id"].as_str().unwrap(), "qualifies", &ground, "--why", "Only in winter"]);
        note
    });
    browse(&home, "browser_decisions.py", "superseding_carries_everything_over");

    let notes = home.json(&["list", "notes"])["items"].take();
    for mut old in old {
        let is_decision = old["kind"] == "decision";
        let new = notes.as_array().unwrap().iter().find(|new| new["kind"] == old["kind"]).unwrap();
        if is_decision {
            old["dissent"] = json!(["Bo objects", "Cy objects"]);
        }
        let own = ["id", "citation", "text", "path", "receipt", "relations"];
        for (field, value) in old.as_object().unwrap().iter().filter(|(field, _)| !own.contains(&field.as_str())) {
            assert_eq!(&new[field], value, "{field}");
        }
        let links = new["relations"].to_string();
        assert!(links.contains("depends-on") && links.contains("Only in winter") != is_decision, "{links}");
    }
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_form_that_is_out_of_date_is_refused() {
    let home = Home::new();
    home.note_id(&["Deploy on Mondays"]);
    browse(&home, "browser_decisions.py", "a_form_that_is_out_of_date_is_refused");
    assert_eq!(listed(&home, "spaces", "open_to_agents"), json!([false]));
    assert_eq!(listed(&home, "notes", "text"), json!(["Deploy on Tuesdays"]));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_new_note_goes_to_the_space_it_was_begun_in() {
    let home = with_closed_space();
    browse(&home, "browser_places.py", "a_new_note_goes_to_the_space_it_was_begun_in");
    assert_eq!(listed(&home, "notes", "space"), json!(["diary", "diary", "diary"]));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_dropped_file_goes_where_it_was_dropped() {
    let home = with_closed_space();
    home.run(&["space", "create", "shop", "--purpose", "For customers", "--audience", "public"]);
    home.write("rota.md", "# Rota\n\nMondays are early.");
    home.run(&["add", "rota.md", "--space", "diary"]);
    browse(&home, "browser_places.py", "a_dropped_file_goes_where_it_was_dropped");
    assert_eq!(listed(&home, "documents", "space"), json!(["diary", "diary", "diary"]));

    // The file on disk takes over again only when it changes.
    home.run(&["import"]);
    assert!(home.run(&["search", "mondays"]).contains("late"));
    home.write("rota.md", "# Rota\n\nMondays are shared.");
    home.run(&["import"]);
    assert!(home.run(&["search", "mondays"]).contains("shared"));
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_selection_keeps_those_words() {
    let home = Home::new();
    let turns = [
        ("user", "One two 👩\u{200d}💻 three\r\nfo\u{ad}ur a\u{200c}b five six seven"),
        ("assistant", "Eight **nine** and `ten` &amp; eleven"),
        ("tool", "ok\r\n\u{1b}[31mred\u{1b}[0m plain and more"),
        ("assistant", "Twelve thirteen"),
    ];
    let lines = turns.map(|(role, text)| format!("{}\n", json!({"conversation": "c", "role": role, "text": text})));
    home.write("said.jsonl", lines.concat());
    home.run(&["import", "said.jsonl"]);
    browse(&home, "browser_places.py", "a_selection_keeps_those_words");
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn another_server_is_sent_nothing() {
    let home = Home::new();
    home.converse("long", &(0..40).map(|number| format!("Batch {number}.")).collect::<Vec<_>>());
    browse(&home, "browser_places.py", "another_server_is_sent_nothing");
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_preview_is_what_an_agent_gets() {
    let home = with_closed_space();
    home.run(&["space", "create", "work", "--purpose", "Baking", "--limit-to", "bakery"]);
    home.note_id(&["Ovens are open"]);
    home.note_id(&["Ovens are closed", "--space", "diary"]);
    home.note_id(&["Ovens are limited", "--space", "work", "--project", "bakery"]);
    let mut scribe = home.command(&["remember", "Ovens are noted", "--space", "notebook"]);
    assert!(scribe.env("KEPT_AGENT", "scribe").output().unwrap().status.success());
    home.run(&["approve", listed(&home, "proposals", "id")[0].as_str().unwrap()]);
    browse(&home, "browser_places.py", "a_preview_is_what_an_agent_gets");
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn a_space_can_have_any_name() {
    browse(&Home::new(), "browser_places.py", "a_space_can_have_any_name");
}
