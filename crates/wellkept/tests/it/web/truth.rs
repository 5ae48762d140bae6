//! In a real browser: the pages show what is so, lose nothing, and lead to the work.

use serde_json::json;

use super::browser::{browse, browse_in, listed};
use crate::home::Home;

const SCRIPT: &str = "browser_truth.py";

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn text_is_shown_as_it_was_stored() {
    let (home, odd) = (Home::new(), "Take 2*3*4 from __init__.py on \\\\server\\share\n\n[todo]: x");
    home.converse("odd", &[odd, &format!("An **emphatic** reply. {odd}")]);
    home.note_id(&[odd]);
    home.write("code.md", format!("# Code\n\n```\n{}# the quokka *is* here\n```\n", "let a = 1;\n".repeat(300)));
    home.run(&["add", "code.md"]);
    browse(&home, SCRIPT, "text_is_shown_as_it_was_stored");
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn no_message_claims_what_did_not_happen() {
    let home = Home::new();
    for words in
        ["Halton Ceramics fire their ovens on Mondays.", "Halton Ceramics like blue.", "Halton Ceramics pay late."]
    {
        home.note_id(&[words]);
    }
    let model = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    home.run(&["model", "use", "openai", "small", "--url", &format!("http://{}/v1", model.local_addr().unwrap())]);
    std::thread::spawn(move || model.incoming().for_each(drop));
    home.run(&["space", "create", "diary", "--purpose", "Mine"]);
    home.token(&["bot", "--spaces", "diary,personal"]);
    home.run(&["space", "change", "diary", "--agents", "closed"]);
    browse(&home, SCRIPT, "no_message_claims_what_did_not_happen");
    assert_eq!(home.json(&["token", "list"])["items"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn no_dropped_file_is_lost_in_silence() {
    let home = Home::new();
    browse(&home, SCRIPT, "no_dropped_file_is_lost_in_silence");
    assert_eq!(listed(&home, "documents", "path"), json!(["a.md", "b.md", "config.json"]));
}

#[test]
#[ignore = "needs Chromium, Firefox and Playwright, which .ci/slow-tests installs"]
fn a_hit_lands_on_its_marked_words() {
    let (home, filler) = (Home::new(), |lines| "Flour and water.\n\n".repeat(lines));
    home.converse("long", &[format!("{}We sell marmalade too.\n\n{}", filler(200), filler(200))]);
    home.note_id(&["Jam is sold", "--cite", &home.turn_with("marmalade"), "--quote", "sell marmalade", "--propose"]);
    home.write("long.md", format!("{}A quince is hard.\n\n{}", filler(4000), filler(4000)));
    home.run(&["add", "long.md"]);
    for day in 0..6 {
        home.converse(
            &format!("day{day}"),
            &(0..5).map(|number| format!("Batch loaf{number} of oven{day}.")).collect::<Vec<_>>(),
        );
    }
    for browser in ["chromium", "firefox-esr"] {
        browse_in(browser, &home, SCRIPT, "a_hit_lands_on_its_marked_words");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn today_leads_to_the_work() {
    browse(&Home::with_example(), SCRIPT, "today_leads_to_the_work");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium and Playwright, which .ci/slow-tests installs"]
fn every_page_fits_a_phone() {
    browse(&Home::with_example(), SCRIPT, "every_page_fits_a_phone");
}
