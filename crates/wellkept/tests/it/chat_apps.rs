//! Somebody who has a chat app and no terminal.

use serde_json::json;

use crate::home::Home;
use crate::mcp::Client;

#[test]
fn a_bare_import_points_out_an_export_in_downloads_until_it_is_imported() {
    let home = Home::new();
    let chats = json!([{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Tea"}]}]);
    home.write("Downloads/data 2026/conversations.json", chats.to_string());
    home.write("Downloads/holiday.zip", "no export");
    let notices = || home.json(&["import"])["notices"].to_string();
    assert!(
        notices().contains("lies in Downloads") && notices().contains("data 2026") && !notices().contains("holiday")
    );
    home.run(&["import", "Downloads/data 2026"]);
    assert!(!notices().contains("Downloads"));
}

#[test]
fn without_hooks_the_first_answer_carries_what_is_due() {
    let home = Home::new();
    home.run(&["sleep", "--space", "personal", "--unattended", "off"]);
    home.run(&["remember", "Send the VAT return", "--at", "2026-03-10T09:00:00Z"]);
    let ask = |client: &mut Client| client.call("search", json!({"query": "mugs"})).to_string();
    let instructions = |client: &mut Client| client.request("server/discover", json!({}))["instructions"].to_string();

    let mut hooked = Client::new(&home, &["--agent", "claude-code"]);
    assert!(!instructions(&mut hooked).contains("Call `resume` first") && !ask(&mut hooked).contains("VAT"));
    let mut bare = Client::new(&home, &["--agent", "claude-desktop"]);
    assert!(instructions(&mut bare).contains("Call `resume` first"));
    assert!(ask(&mut bare).contains("Send the VAT return"));
    assert!(!ask(&mut bare).contains("VAT"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Chromium, the MCP SDK and the encoder, which .ci/slow-tests installs"]
fn a_shopkeeper_gets_by_for_weeks_with_a_chat_the_pages_and_a_token() {
    use crate::home::{feed, text, with_hub};

    let (home, path) = (Home::new(), std::env::var("PATH").unwrap());
    let output = feed(with_hub(&mut home.script("shopkeeper.py")).args([env!("CARGO_BIN_EXE_kept"), &path]), "");
    assert!(output.status.success(), "{}", text(&output.stderr));
    assert_eq!(home.json(&["verify"])["problems"], json!([]));
}
