//! Subjects, their write-ups, the glossary and the history.

use super::*;

fn subjects(home: &Home) -> Vec<String> {
    let entry = |subject: &Value| format!("{} {}", subject["title"].as_str().unwrap(), subject["notes"]);
    home.json(&["subject", "list"])["items"].as_array().unwrap().iter().map(entry).collect()
}

/// Five notes on one carrier, of which the first has been replaced.
fn okafor(home: &Home) -> Vec<String> {
    home.talk("carriers", "2026-03-02T09:00:00Z", ["Let us ship with Okafor, they never break a pot.", "Noted."]);
    let old = home.note(&["Okafor Logistics collect on Mondays."]);
    let chosen = ["--kind", "decision", "--rationale", "They break nothing.", "--quote", "they never break a pot"];
    let notes = [
        home.note(&["Okafor Logistics collect on Thursdays.", "--supersedes", &old]),
        home.note(&[&["We ship with Okafor Logistics."], &chosen[..]].concat()),
        home.note(&["Ask Okafor Logistics about pallets.", "--kind", "thread"]),
        home.note(&["Okafor Logistics bill in euros.", "--valid-until", "2026-04-01", "--file", "rates.csv"]),
    ];
    [vec![old], notes.into()].concat()
}

#[test]
fn subjects_are_whole_names_stated_subjects_and_files_and_never_mere_words() {
    let home = Home::new();
    okafor(&home);
    for (text, flags) in [
        ("The slip is logged as KLN-7 (Project: Studio).", ["--subject", "glaze recipes"]),
        ("Glaze recipes are weighed dry, as in KLN-9 (Project: Studio).", ["--subject", "weighing"]),
        ("We round each line.", ["--file", "src/total.rs"]),
        ("We never store cents as floats.", ["--file", "src/total.rs"]),
        ("Set PATH before the build.", ["--subject", "PATH"]),
        ("We swept the garden path.", ["--kind", "fact"]),
    ] {
        home.note(&[&[text], &flags[..]].concat());
    }
    assert_eq!(subjects(&home), ["Glaze recipes 2", "Okafor Logistics 4", "src/total.rs 2"]);
}

#[test]
fn a_rename_a_merge_and_a_split_stick_and_can_be_undone() {
    let home = Home::new();
    let notes = okafor(&home);
    home.note(&["Brindle Freight are dear."]);
    home.note(&["Brindle Freight work on Sundays."]);
    home.run(&["subject", "rename", "okafor logistics", "Carriers"]);
    home.run(&["subject", "merge", "Brindle Freight", "Carriers"]);
    home.run(&["subject", "split", "Carriers", "Collection days", &notes[1]]);
    home.note(&["We told Okafor Logistics to collect on Fridays.", "--supersedes", &notes[1]]);
    home.note(&["Brindle Freight have a depot in Hull."]);
    home.run(&["sleep"]);
    std::fs::remove_dir_all(home.path("vault/spaces/personal/pages")).unwrap();
    home.run(&["sleep"]);
    assert_eq!(subjects(&home), ["Carriers 6", "Collection days 1"]);
    assert_has(&home.page("subjects/carriers.md"), &["Also called Okafor Logistics, Brindle Freight."], &["Fridays"]);

    home.run(&["subject", "split", "Carriers", "Brindle Freight"]);
    assert_eq!(subjects(&home), ["Brindle Freight 3", "Carriers 3", "Collection days 1"]);
    home.run(&["undo"]);
    assert_has(&home.as_agent(&["subject", "rename", "Carriers", "Hauliers"]), &["waits for the person"], &[]);
    assert_eq!(subjects(&home), ["Carriers 6", "Collection days 1"]);
    assert_has(&home.fail(&["subject", "rename", "Nobody", "X"]).1, &["no subject \"Nobody\""], &[]);
    assert_has(&home.fail(&["subject", "rename", "Carriers", "!!"]).1, &["cannot name a subject"], &[]);
    assert_has(&home.fail(&["subject", "split", "Carriers", "Barges"]).1, &["Name the notes to move"], &[]);
}

#[test]
fn an_alias_is_proposed_in_words_and_once_accepted_serves_search_and_briefs() {
    let home = Home::new();
    home.note(&["We keep orders in PostgreSQL."]);
    home.note(&["We back up Postgres nightly."]);
    home.note(&["Renew the licence.", "--when", "PostgreSQL"]);
    home.talk("db", "2026-03-02T09:00:00Z", ["PostgreSQL ran out of connections.", "I see."]);
    assert_has(&home.run(&["sleep"]), &["“Postgres” and “PostgreSQL” seem to be one thing"], &[]);
    assert_has(&home.run(&["context", "upgrade Postgres"]), &[], &["licence"]);
    home.approve_all();
    assert_has(&home.as_agent(&["search", "postgres"]), &["connections", "orders", "glossary"], &[]);
    assert_has(&home.as_agent(&["search", "\"postgres\""]), &["nightly"], &["glossary"]);
    assert_has(&home.run(&["context", "upgrade Postgres"]), &["orders", "licence"], &[]);
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Is Postgres slow?"});
    assert_has(
        &text(&feed(&mut home.command(&["hook", "claude-code"]), &prompt.to_string()).stdout),
        &["licence"],
        &[],
    );
    assert_eq!((subjects(&home), &home.json(&["sleep"])["items"]), (vec!["PostgreSQL 2".to_owned()], &json!([])));
}

#[test]
fn a_page_says_what_holds_why_what_it_replaced_what_is_disputed_or_open_and_where_it_is_from() {
    let home = Home::new();
    let notes = okafor(&home);
    home.note(&["Okafor Logistics sent a bill in pounds.", "--link", &format!("challenges {}", notes[4])]);
    home.run(&["sleep"]);
    let page = home.page("subjects/okafor-logistics.md");
    let parts = [
        "## Decided",
        "Because: They break nothing.",
        "## Known",
        "Thursdays",
        "It replaced",
        "Mondays",
        "## Disputed",
        "euros",
        "## Open",
        "pallets",
        "## From these conversations",
        "Let us ship",
        "## Files",
        "rates.csv",
    ];
    parts.iter().fold(page.as_str(), |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part}: {page}")).1);
}

#[test]
fn a_write_up_stands_for_several_notes_in_their_own_words_and_never_states_what_has_ended() {
    let home = Home::new();
    let notes = okafor(&home);
    home.note(&["We pay Okafor Logistics by card."]);
    home.note(&["Okafor Logistics insure each crate."]);
    home.run(&["sleep"]);
    home.as_agent(&["remember", "Okafor Logistics are going bust.", "--link", &format!("challenges {}", notes[2])]);
    let found = home.json(&["recall", "Okafor Logistics"]);
    let [write_up] =
        found["items"].as_array().unwrap().iter().filter(|item| item["type"] == "page").collect::<Vec<_>>()[..]
    else {
        panic!("{found}")
    };
    assert_eq!(
        (write_up["projection"]["states"].as_array().unwrap().len(), &write_up["projection"]["left_out"]),
        (5, &json!(1))
    );
    let (words, disputed) = (write_up["text"].as_str().unwrap(), format!("the disputed {}", notes[2]));
    assert_has(
        words,
        &["Thursdays", &format!("replaced {}", notes[0]), &disputed, "kept show subject:okafor-logistics"],
        &["Mondays", "bust"],
    );
    assert_eq!(found.to_string().matches("collect on Thursdays").count(), 1);
    assert_has(
        &home.run(&["show", write_up["citation"].as_str().unwrap()]),
        &["no longer holds: “Okafor Logistics collect on Mondays.”"],
        &[],
    );
    assert_has(&home.run(&["recall", "Okafor Logistics", "--type", "note"]), &["Thursdays"], &["write-up"]);

    home.run(&["revoke", &notes[1], "--reason", "They stopped"]);
    home.run(&["close", &notes[3], "--outcome", "They take them"]);
    home.run(&["reject", home.json(&["list", "proposals"])["items"][0]["id"].as_str().unwrap()]);
    let brief = home.run_with(("KEPT_NOW", "2026-04-02T12:00:00Z"), &["context", "Okafor Logistics"]);
    let part = brief.split("## ").find(|part| part.starts_with("Write-up: a projection")).unwrap();
    assert_has(part, &["by card", "because: “They break nothing.”", "Let us ship"], &["Thursdays", "pallets", "euros"]);
    assert_has(&home.as_agent(&["show", "subject:okafor-logistics"]), &["From c-"], &["Let us ship"]);
}

#[test]
fn the_history_says_what_happened_even_without_notes() {
    let home = Home::new();
    home.talk(
        "a",
        "2025-11-03T09:00:00Z",
        ["Draft the price list for the winter fair.", "The price list now has all twelve jugs."],
    );
    home.talk("b", "2025-12-01T09:00:00Z", ["Work out the rent for the second kiln.", "The rent comes to 90 a month."]);
    home.run(&["sleep"]);
    assert_has(
        &home.page("history/2025-11.md"),
        &["The largest work: Draft the price list", "all twelve jugs. [t-"],
        &["rent"],
    );
    assert_has(&home.page("history/2025.md"), &["2 conversations", "price list", "the second kiln"], &[]);
    assert_eq!(home.json(&["sleep"])["passes"][0]["pages"], 0);
}

#[test]
fn what_sleep_proposes_makes_sense_alone() {
    let home = Home::new();
    home.note(&["Halton pay on 45 days.", "--valid-from", "2026-01-01"]);
    // A note that is written in so many words is seen to contradict at once.
    let reworded = home.note(&["Halton take their time."]);
    home.run(&["reword", &reworded, "Halton pay on 60 days."]);
    home.note(&["The sale lasts a week.", "--valid-from", "2026-03-01", "--valid-until", "2026-03-08"]);
    let proposed = home.json(&["sleep"]).to_string();
    assert_has(
        &proposed,
        &[
            "“Halton pay on 60 days” seems to contradict the earlier “Halton pay on 45 days”",
            "“The sale lasts a week” is stale",
        ],
        &[],
    );
}

#[test]
fn a_name_is_not_carried_into_another_space_nor_kept_after_its_notes() {
    let home = Home::new();
    home.run(&["space", "create", "site", "--purpose", "For customers", "--audience", "public"]);
    home.note(&["Halton Ceramics sell our pots.", "--space", "site"]);
    let notes = [home.note(&["Halton Ceramics pay late."]), home.note(&["Deadbeat Client owe us."])];
    assert_has(&home.fail(&["subject", "rename", "Halton Ceramics", "Bad payer"]).1, &["which space"], &[]);
    assert_has(&home.run(&["subject", "merge", "Deadbeat Client", "Halton Ceramics"]), &[], &["site"]);
    home.run(&["subject", "rename", "Halton Ceramics", "Bad payer", "--space", "personal"]);
    home.run(&["subject", "rename", "Bad payer", "Lawsuit"]);
    home.run(&["forget", &notes[1], "--yes"]);
    let other = [home.note(&["Zorbulax Trading are slow."]), home.note(&["Zorbulax Trading are rude."])];
    assert_has(&home.fail(&["subject", "rename", "Lawsuit", "Zorbulax Trading"]).1, &["Merge the two"], &[]);
    home.run(&["subject", "rename", "Zorbulax Trading", "Quenthos"]);
    home.run(&["subject", "rename", "Quenthos", "Vimtar"]);
    other.iter().for_each(|note| _ = home.run(&["forget", note, "--yes"]));
    assert_has(&home.run(&["subject", "list"]), &["Lawsuit"], &["Vimtar", "Quenthos", "Deadbeat"]);
}

#[test]
fn a_write_up_has_the_rules_and_both_sides_and_a_dormant_note_hides_nothing() {
    let home = Home::new();
    home.note(&["Never give Halton Ceramics credit.", "--kind", "instruction"]);
    (1..=12).for_each(|lot| _ = home.note(&[&format!("Halton Ceramics ordered lot {lot}.")]));
    assert_has(&home.as_agent(&["recall", "Halton order"]), &["credit"], &["conflicts"]);
    assert_has(&home.as_agent(&["context", "take a Halton order"]), &["credit"], &[]);

    // Better hits that would fill the write-up leave room for the rule.
    for colour in ["red", "green", "blue", "black", "white", "pink", "grey", "brown"] {
        let reason = format!("The {colour} glaze suits their shelves, and it has never cracked. ").repeat(4);
        home.note(&[&format!("Halton Ceramics stock {colour} vases. {reason}"), "--rationale", &reason]);
    }
    assert_has(&home.as_agent(&["recall", "Halton vases"]), &["credit", "vases"], &[]);

    home.note(&["Brindle Trust like blue more than red."]);
    home.note(&["Brindle Trust like red more than blue."]);
    let rebate = home.note(&["Brindle Trust get a special rebate on a quote."]);
    assert_has(&home.as_agent(&["recall", "Brindle"]), &["blue more than red", "red more than blue"], &[]);
    home.run(&["attention", &rebate, "dormant", "--reason", "Later", "--when", "renewal"]);
    assert_has(&home.as_agent(&["context", "quote Brindle Trust a special rebate"]), &["blue more than red"], &[]);
}
