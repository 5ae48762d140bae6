//! `kept import` on the kinds of history that other memory tools have lost or misread.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::home::{Home, feed, text};

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A Claude Code record. The session is the id's first letter.
fn record(kind: &str, id: &str, content: impl Into<Value>) -> Value {
    json!({"type": kind, "uuid": id, "sessionId": &id[..1], "message": {"content": content.into()}})
}

fn chat(id: &str, title: Option<&str>, prompt: &str) -> Value {
    let message = |role, text| json!({"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}});
    json!({"id": id, "title": title, "current_node": "a", "mapping": {
        "a": {"parent": "q", "message": message("assistant", "Noted.")},
        "q": {"parent": "root", "message": message("user", prompt)},
        "root": {"parent": null, "message": null},
    }})
}

fn zipped(entries: &[(&str, Value)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        write!(zip, "{content}").unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn import(home: &Home, name: &str, content: impl AsRef<[u8]>) -> Value {
    home.write(name, content);
    home.json(&["import", name])
}

fn items(home: &Home, arguments: &[&str]) -> Vec<Value> {
    home.json(arguments)["items"].as_array().unwrap().clone()
}

fn field(items: &[Value], name: &str) -> Vec<String> {
    items.iter().map(|item| item[name].as_str().unwrap().to_owned()).collect()
}

fn turns(home: &Home) -> Vec<Value> {
    field(&items(home, &["list", "conversations"]), "id").iter().flat_map(|id| items(home, &["show", id])).collect()
}

/// What the person said, sorted.
fn said(home: &Home) -> Vec<String> {
    let turns: Vec<_> = turns(home).into_iter().filter(|turn| turn["origin"] == "person").collect();
    let mut said = field(&turns, "text");
    said.sort();
    said
}

fn hits(home: &Home, words: &str) -> usize {
    items(home, &["search", words]).len()
}

fn exclude(home: &Home, setting: &str) {
    home.write("vault/kept.toml", format!("format = 1\n[import]\n{setting}\n"));
}

#[test]
fn a_transcript_that_grew_adds_its_new_turns_alone() {
    let home = Home::new();
    let start = lines(&[record("user", "s1", "Name an animal"), record("assistant", "s2", "A wombat")]);
    import(&home, "s.jsonl", &start);
    let report = import(&home, "s.jsonl", start + &lines(&[record("user", "s3", "I prefer a quokka")]));
    assert_eq!((&report["conversations"], &report["turns"]), (&json!(0), &json!(1)));
    assert_eq!((hits(&home, "quokka"), turns(&home).len()), (1, 3));
    home.run(&["verify"]);
}

#[test]
fn a_prompt_typed_mid_turn_is_kept_once_wherever_it_was_written() {
    let queue = |operation, reason| json!({"type": "queue-operation", "sessionId": "s", "operation": operation, "reason": reason, "content": "use port 9000"});
    let (enqueue, absorb) = (queue("enqueue", None), queue("remove", Some("absorbed_mid_turn")));
    let attachment = json!({"type": "attachment", "sessionId": "s", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "use port 9000"}});
    for records in [&[&attachment][..], &[&absorb], &[&absorb, &attachment], &[&attachment, &absorb]] {
        let home = Home::new();
        import(&home, "s.jsonl", records.iter().fold(format!("{enqueue}\n"), |all, record| format!("{all}{record}\n")));
        assert_eq!(said(&home), ["use port 9000"], "{records:?}");
    }
}

#[test]
fn tool_output_is_not_the_persons_word() {
    let home = Home::new();
    let call = json!([{"type": "tool_use", "id": "c", "name": "Read", "input": {"file_path": "style.md"}}]);
    let result = json!([{"type": "tool_result", "tool_use_id": "c", "content": "I prefer tabs"}]);
    import(
        &home,
        "s.jsonl",
        lines(&[record("user", "s1", "Read it"), record("assistant", "s2", call), record("user", "s3", result)]),
    );
    assert_eq!(said(&home), ["Read it"]);
    assert_eq!(field(&items(&home, &["search", "tabs"]), "origin"), ["external"]);
}

#[test]
fn a_paginated_codex_file_yields_its_prompt_and_not_its_instructions() {
    let home = Home::new();
    let item = |text| json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}});
    let completed = |text| json!({"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"type": "text", "text": text}]}}});
    let meta = json!({"type": "session_meta", "payload": {"id": "t", "history_mode": "paginated"}});
    import(
        &home,
        "r.jsonl",
        lines(&[meta, item("# AGENTS.md instructions for /x"), item("One"), completed("One"), completed("Two")]),
    );
    assert_eq!(said(&home), ["One", "Two"]);
}

#[test]
fn half_an_emoji_does_not_lose_its_message() {
    let home = Home::new();
    import(&home, "s.jsonl", lines(&[record("user", "s1", "\\ud83d 🦀 keep sqlite HALF")]).replace("HALF", "\\ud83d"));
    assert_eq!(said(&home), ["\\ud83d 🦀 keep sqlite \u{fffd}"]);
}

#[test]
fn a_line_separator_inside_a_prompt_does_not_end_the_record() {
    let home = Home::new();
    let report = import(&home, "s.jsonl", lines(&[record("user", "s1", "wombat\u{2028}quokka")]));
    assert_eq!((&report["turns"], hits(&home, "wombat"), hits(&home, "quokka")), (&json!(1), 1, 1));
}

#[test]
fn a_bad_line_is_named_and_all_else_is_imported() {
    let home = Home::new();
    for name in ["a", "b", "c"] {
        let prompts =
            ["1", "2", "3"].map(|number| format!("{name}{number}")).map(|id| record("user", &id, format!("say {id}")));
        home.write(&format!("all/{name}.jsonl"), lines(&prompts).replace("say b2", "\\p"));
    }
    let report = home.json(&["import", "all"]);
    let [problem] = &report["problems"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(problem["path"].as_str().unwrap().ends_with("b.jsonl"));
    assert_eq!((&report["turns"], &problem["line"]), (&json!(8), &json!(2)));
}

#[test]
fn a_chatgpt_array_has_speakers_and_unknown_json_is_an_error() {
    let home = Home::new();
    let report = import(
        &home,
        "conversations.json",
        json!([chat("1", Some("A"), "Tea"), chat("2", Some("B"), "Coffee")]).to_string(),
    );
    // No message has `metadata`, and what is reported is what was stored.
    assert_eq!((&report["conversations"], &report["turns"], turns(&home).len()), (&json!(2), &json!(4), 4));
    assert_eq!(said(&home), ["Coffee", "Tea"]);

    home.write("other.json", r#"[{"title": "Tea", "price": 3}]"#);
    let (status, message) = home.fail(&["import", "other.json"]);
    assert!(status == 1 && message.contains("other.json") && message.contains("ChatGPT"), "{message}");
}

#[test]
fn a_split_export_is_read_whole_and_a_chat_without_a_title_gets_one() {
    let home = Home::new();
    let entries = [
        ("données/conversations-000.json", json!([chat("1", Some("Drinks"), "Tea")])),
        ("données/conversations-001.json", json!([chat("2", None, "Coffee")])),
        ("données/user.json", json!({"id": "u", "email": "ana@example.com"})),
    ];
    assert_eq!(import(&home, "exporté.zip", zipped(&entries))["problems"], json!([]));
    let mut titles = field(&items(&home, &["list", "conversations"]), "title");
    titles.sort();
    assert_eq!(titles, ["Coffee", "Drinks"]);
}

#[test]
fn a_tree_is_walked_by_its_parents_and_a_chat_without_one_is_reported() {
    let home = Home::new();
    let report = import(&home, "c.json", json!([{"id": "2", "title": "Hollow"}, chat("1", None, "Tea")]).to_string());
    assert_eq!(field(&turns(&home), "text"), ["Tea", "Noted."]);
    assert!(report["problems"][0]["message"].as_str().unwrap().contains("empty: Hollow"), "{report}");
}

#[test]
fn a_claude_ai_zip_is_known_by_its_content_and_its_manifest_says_what_to_download() {
    let home = Home::new();
    let chats = json!([{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Tea"}]}]);
    import(&home, "conversations-000.zip", zipped(&[("conversations.json", chats)]));
    assert_eq!(turns(&home)[0]["source"]["tool"], "claude-ai");

    let file = json!({"filename": "conversations-000.zip", "export_url": "https://example.com/1"});
    home.write("manifest.json", json!({"data_files": [file]}).to_string());
    assert!(home.fail(&["import", "manifest.json"]).1.contains("Download the conversations zip"));
}

#[test]
fn exported_chats_are_closed_to_agents_until_the_person_opens_them() {
    let home = Home::new();
    let report = import(&home, "c.json", json!([chat("1", None, "My knee hurts")]).to_string());
    assert!(report["notices"][0].as_str().unwrap().contains("closed to agents"));
    let agent_finds =
        || text(&feed(home.command(&["search", "knee"]).env("KEPT_AGENT", "helper"), "").stdout).contains("hurts");
    assert_eq!((field(&items(&home, &["search", "knee"]), "space"), agent_finds()), (vec!["chats".to_owned()], false));
    home.run(&["space", "change", "chats", "--agents", "open"]);
    assert!(agent_finds());
}

#[test]
fn tools_that_have_no_history_yet_are_no_problem() {
    let home = Home::new();
    home.write(".codex/sessions/.keep", "");
    home.write(".claude/projects/p/s.jsonl", lines(&[record("user", "s1", "Tea")]));
    let report = home.json(&["import"]);
    assert_eq!((&report["turns"], &report["problems"]), (&json!(1), &json!([])));
}

#[test]
fn what_is_excluded_stays_out_until_the_setting_is_gone() {
    let settings = [
        "exclude_tools = ['Claude-Code']",
        "exclude_projects = ['Payroll']",
        "exclude_paths = ['~/clients/']",
        "exclude_paths = ['/srv/*/payroll']",
        "exclude_paths = ['.claude/projects/p']",
    ];
    for setting in settings {
        let home = Home::new();
        let mut prompt = record("user", "s1", "Salaries");
        prompt["cwd"] = "/srv/clients/payroll".into();
        home.write(".claude/projects/p/s.jsonl", format!("{prompt}\n{}", lines(&[record("user", "s2", "Bonuses")])));
        exclude(&home, setting);
        for arguments in [&["import"][..], &["import", ".claude/projects/p/s.jsonl"]] {
            let report = home.json(arguments);
            assert_eq!((&report["turns"], &report["excluded"]), (&json!(0), &json!(1)), "{setting}");
        }
        exclude(&home, "exclude_paths = ['elsewhere']");
        assert_eq!(home.json(&["import"])["turns"], 2, "{setting}");
    }
}

#[test]
fn an_excluded_project_takes_its_whole_conversation_and_no_other() {
    let home = Home::new();
    exclude(&home, "exclude_projects = ['payroll']");
    let turn = |conversation, project, text| json!({"conversation": conversation, "project": project, "role": "user", "text": text});
    import(
        &home,
        "n.jsonl",
        lines(&[turn("a", Some("payroll"), "Salaries"), turn("b", None, "Tea"), turn("a", None, "Bonuses")]),
    );
    assert_eq!(said(&home), ["Tea"]);
}

#[test]
fn a_misspelt_exclusion_stops_the_import() {
    let home = Home::new();
    for (setting, cause) in
        [("exclude_tool = ['codex']", "exclude_tool"), ("exclude_tools = ['claude']", "claude-code")]
    {
        exclude(&home, setting);
        let (_, message) = home.fail(&["import"]);
        assert!(message.contains("kept.toml") && message.contains(cause), "{message}");
    }
}

#[test]
fn memory_files_become_proposals_once_and_never_notes() {
    let home = Home::new();
    let shop = home.write("my shop/README", "").with_file_name("");
    let name = shop.to_str().unwrap().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let folder = format!(".claude/projects/{name}/memory");
    let index = "\u{feff}# Billing\r\n\r\n- [Tests](tests.md): how to test\r\n- Halton pay late\r\n  - usually in May\r\n\r\nInvoices are in euros.\r\n";
    home.write(&format!("{folder}/MEMORY.md"), index);
    home.write(
        &format!("{folder}/tests.md"),
        "---\nname: Tests\ntype: feedback\nstanding: accepted\n---\nUse a real database.\n",
    );
    assert_eq!(home.json(&["import"])["proposals"], 0);
    assert_eq!(home.json(&["import", "--memories"])["proposals"], 3);

    let mut proposals = items(&home, &["list", "proposals"]);
    proposals.sort_by_key(|item| item["text"].to_string());
    assert_eq!(
        field(&proposals, "text"),
        ["Halton pay late\n  - usually in May", "Invoices are in euros.", "Use a real database."]
    );
    assert_eq!(field(&proposals, "kind"), ["fact", "fact", "preference"]);
    assert!(proposals.iter().all(|item| item["origin"] == "agent" && item["project"] == "my shop"));
    assert_eq!(items(&home, &["list", "notes"]).len(), 0);

    home.run(&["reject", &field(&proposals, "id")[0]]);
    assert_eq!(home.json(&["import", &format!("{folder}/MEMORY.md")])["proposals"], 0);
}

#[test]
fn an_exclusion_holds_however_the_folder_is_known() {
    for setting in ["exclude_projects = ['payroll']", "exclude_paths = ['clients/pay*']"] {
        let home = Home::new();
        exclude(&home, setting);
        let cursor = |text| json!({"role": "user", "message": {"content": text}}).to_string();
        home.write(".cursor/projects/gone-clients-payroll/agent-transcripts/a/a.jsonl", cursor("Salaries"));
        home.write(".cursor/projects/gone-shop/agent-transcripts/b/b.jsonl", cursor("Tea"));
        let mut records = [record("user", "s1", "Coffee"), record("user", "s2", "Bonuses")];
        (records[0]["cwd"], records[1]["cwd"]) = ("/gone/shop".into(), "/gone/clients/payroll".into());
        home.write(".claude/projects/p/s.jsonl", lines(&records));
        home.write(".claude/projects/-gone-clients-payroll/memory/MEMORY.md", "Ana earns more.");
        home.write(
            "clients/payroll/.aider.chat.history.md",
            "# aider chat started at 2026-03-02 09:14:00\n#### Raises\n",
        );
        feed(home.command(&["import", ".aider.chat.history.md"]).current_dir(home.path("clients/payroll")), "");
        home.run(&["import"]);
        assert_eq!(said(&home), ["Coffee", "Tea"], "{setting}");
        assert_eq!(home.json(&["import", "--memories"])["proposals"], 0);
    }
}

#[test]
fn a_title_is_kept_wherever_and_whenever_it_comes() {
    let home = Home::new();
    let title = |title| json!({"type": "custom-title", "customTitle": title});
    let mut records = vec![title("First")];
    for (next, expected) in
        [(record("user", "s1", "Tea"), "First"), (title("Second"), "Second"), (record("user", "s2", "Toast"), "Second")]
    {
        records.push(next);
        import(&home, "s.jsonl", lines(&records));
        assert_eq!(field(&items(&home, &["list", "conversations"]), "title"), [expected]);
        home.run(&["compile"]);
    }
    assert_eq!((said(&home), hits(&home, "toast")), (vec!["Tea".to_owned(), "Toast".to_owned()], 1));
    home.run(&["forget", &field(&items(&home, &["list", "conversations"]), "id")[0], "--yes"]);
    assert!(home.run(&["verify"]).contains("all is sound"));
}

#[test]
fn the_output_of_every_command_is_known_as_recalled() {
    let home = Home::new();
    let help = home.run(&["help", "--all"]);
    let listed = help.lines().take_while(|line| *line != "Options:");
    let verbs = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let run = |verb| {
        let call =
            json!([{"type": "tool_use", "id": verb, "name": "Bash", "input": {"command": format!("kept {verb}")}}]);
        let result = json!([{"type": "tool_result", "tool_use_id": verb, "content": format!("wombat {verb}")}]);
        [record("assistant", &format!("s-{verb}"), call), record("user", &format!("s-{verb}-result"), result)]
    };
    let records: Vec<_> = verbs.filter(|verb| !["", "help", "man"].contains(verb)).flat_map(run).collect();
    assert!(import(&home, "s.jsonl", lines(&records))["turns"].as_u64() > Some(60));
    assert_eq!(
        field(&items(&home, &["search", "wombat"]), "text"),
        [""; 0],
        "add it to VERBS in tools/shared/calls.rs"
    );
}
