//! The start brief, `handoff` and `recap`.

use super::*;

/// A session on the branch `tax` that is cut off in the middle of its tasks, an hour before now.
fn cut_off(shop: &Repository<'_>) {
    shop.git(&["switch", "--create", "tax"]);
    let mut session = shop.session("tax-000001", "10T11");
    session.ask("Add the tax to each line of the invoice.");
    session.edit("src/rates.rs", "const RATES: [f64; 2] = [7.0, 19.0];");
    session.say("The rates are a table in the code.");
    session.ask("nah, let's roll that back");
    session.ask("Don't touch the exports.");
    let tasks =
        json!([{"content": "Read the rate", "status": "completed"}, {"content": "Print it", "status": "pending"}]);
    session.call("TodoWrite", json!({"todos": tasks}), "Noted.", false);
    session.ask("Take the rate from the customer's country.");
    session.edit("src/tax.rs", "let rate = customer.country.rate();");
    session.run("cargo test | tail", &format!("{}FAILED tax::of_export", "compiling\n".repeat(900)), false);
    session.say("Now let me look at the failure:");
    session.import();
}

fn start(shop: &Repository<'_>, session: &str) -> String {
    shop.hook("codex", json!({"hook_event_name": "SessionStart", "source": "startup", "session_id": session}))
}

#[test]
fn a_handoff_has_all_that_is_needed_to_carry_on_and_no_narration() {
    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    shop.round();
    cut_off(&shop);
    let handoff = shop.kept(&["handoff"]);
    #[rustfmt::skip]
    assert_in_order(&handoff, &[
        "on tax, cut off", "Add the tax", "took back", "ruled out", "the exports", "done", "Read the rate",
        "last request", "customer's country", "left to do", "Print it", "src/{tax.rs, rates.rs}", "cargo test failed",
        "FAILED tax::of_export", "claude --resume tax-000001",
    ]);
    assert!(!handoff.contains("let me"));
    assert_eq!(shop.kept(&["handoff", "tax-000001"]), handoff);
    let small = shop.json(&["handoff", "--budget", "220"]);
    assert!(small["tokens"].as_u64().unwrap() <= 220 && small["text"].as_str().unwrap().contains("country"), "{small}");
}

#[cfg(unix)]
#[test]
fn another_tool_is_started_with_the_handoff_unless_its_agent_may_not_read_it() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    cut_off(&shop);
    let codex = home.write("bin/codex", "#!/bin/sh\nprintf '%s|%s' \"$#\" \"$1\"\n");
    std::fs::set_permissions(codex, PermissionsExt::from_mode(0o755)).unwrap();
    let hand_over = || feed(shop.command(&["handoff", "--to", "codex"]).env("PATH", home.path("bin")), "");
    assert_in_order(&text(&hand_over().stdout), &["1|<wellkept-recall>", "Print it", "</wellkept-recall>", "Carry on"]);
    shop.kept(&["space", "change", "personal", "--agents", "closed"]);
    assert_eq!((hand_over().status.code(), hand_over().stdout), (Some(1), vec![]));
}

#[test]
fn the_start_brief_leads_with_the_checked_out_branch_or_with_what_was_just_cut_off() {
    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    shop.round();
    shop.git(&["switch", "main"]);
    shop.git(&["merge", "rounding"]);
    cut_off(&shop);
    let parts = ["on the branch tax", "customer's country", "Print it", "Other recent work", "rounding (merged)"];
    assert_in_order(&start(&shop, "first"), &parts);

    shop.git(&["switch", "rounding"]);
    let parts = ["on the branch rounding", "Just now", "Print it", "Last conversation", "rounded before the sum"];
    assert_in_order(&start(&shop, "second"), &parts);
    let later = printed(shop.command(&["resume"]).env("KEPT_NOW", "2026-03-13T12:00:00Z"));
    assert_in_order(&later, &["Last conversation", "a cent off", "Other recent work", "tax", "Print it"]);
}

#[test]
fn a_recap_tells_each_branch_of_its_period_and_dead_ends_only_what_was_taken_back_or_ruled_out() {
    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    shop.round();
    cut_off(&shop);
    shop.kept(&["remember", "Tax is by country.", "--kind", "decision"]);
    let recap = shop.kept(&["recap", "--since", "2026-03-01"]);
    #[rustfmt::skip]
    assert_in_order(&recap, &[
        "shop, tax", "Add the tax", "roll that back", "Print it", "shop, rounding (not merged)",
        "Round each line before adding up", "Decisions", "Tax is by country.",
    ]);
    assert!(!shop.kept(&["recap"]).contains("rounding"));
    let dead_ends = shop.kept(&["recap", "--dead-ends"]);
    assert_in_order(&dead_ends, &["roll that back", "a table in the code", "src/rates.rs", "Don't touch the exports."]);
    assert!(!dead_ends.contains("country") && !dead_ends.contains("rounding"));
}

#[test]
fn a_check_counts_once_it_has_ended_even_in_silence() {
    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    let mut session = shop.session("checks-001", "10T11");
    session.ask("Make the types and the tests right.");
    session.run("npx tsc", "src/a.ts(1,2): error TS2304: Cannot find name 'rate'.", true);
    session.edit("src/a.ts", "const rate = 19;");
    session.run("npx tsc", "", false);
    session.say("The rate is declared now.");
    session.run("npm test", "Process running with session ID 7", false);
    session.import();
    let handoff = shop.kept(&["handoff"]);
    assert!(!handoff.contains("failed") && !handoff.contains("passed"), "{handoff}");
    session.call("write_stdin", json!({}), "Process exited with code 1\n2 failed", true);
    session.run("git reset --hard", "", false);
    session.say("The change is gone.");
    session.import();
    assert_in_order(&shop.kept(&["handoff"]), &["took back", "src/a.ts", "npm test failed"]);
}

#[test]
fn a_branch_that_goes_on_after_its_merge_is_not_merged_and_a_recap_keeps_to_its_period() {
    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    shop.git(&["switch", "--create", "dev"]);
    let mut session = shop.session("long-00001", "02T09");
    session.ask("Round each line of the invoice first.");
    session.edit("src/total.rs", ROUNDING);
    session.run("git commit -a", &shop.commit("Round", "02T09:03"), false);
    shop.git(&["switch", "main"]);
    shop.git_at(&["merge", "--no-ff", "--no-edit", "dev"], "03T09:00");
    shop.git(&["switch", "dev"]);
    session.import();
    assert!(shop.kept(&["resume"]).contains("dev (merged)"));

    session.hour = "09T09";
    session.ask("Now let refunds be negative amounts.");
    session.edit("src/refund.rs", "let amount = -cents;");
    session.run("git commit -a", &shop.commit("Refund", "09T09:08"), false);
    session.import();
    let recap = shop.kept(&["recap"]);
    assert!(recap.contains("dev (not merged)") && recap.contains("Refund") && !recap.contains("Round"), "{recap}");
}

#[test]
fn recall_prefers_the_current_branch_and_search_does_not_know_it() {
    let home = Home::new();
    let shop = Repository::new(&home, "shop");
    for (branch, id) in [("tax", "tax-00001"), ("fees", "fees-0001")] {
        shop.git(&["switch", "--create", branch]);
        let mut session = shop.session(id, "02T09");
        session.ask(&format!("How do we round {branch} here?"));
        session.import();
    }
    let first = |verb| shop.json(&[verb, "round"])["items"][0]["branch"].take();
    let searched = first("search");
    for branch in ["tax", "fees"] {
        shop.git(&["switch", branch]);
        assert_eq!((first("recall"), first("search")), (branch.into(), searched.clone()));
    }
}
