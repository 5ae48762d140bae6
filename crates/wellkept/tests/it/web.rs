//! The owner's pages: who gets in, and what they show.

mod browser;
mod truth;

use crate::home::Home;
use crate::served::{Served, request};

const HOSTILE: &str = "<script>alert(1)</script><img src=x> ![i](https://example.com/i.png) [a](javascript:alert(1))";
const WRITES: [&str; 9] = [
    "/review",
    "/new",
    "/show/n-0",
    "/forget/n-0",
    "/spaces",
    "/spaces/personal",
    "/admin",
    "/import",
    "/projects/p-0",
];

/// Fills every place that takes words with markup, and returns the address of every page.
fn furnish(home: &Home) -> Vec<String> {
    home.converse("chat", &[format!("Ovens {HOSTILE}"), "Noted".to_owned()]);
    home.write("ovens.md", format!("# Ovens <img src=x>\n\n{HOSTILE}"));
    let document = home.json(&["add", "ovens.md"])["items"][0]["id"].as_str().unwrap().to_owned();
    let turn = home.turn_with("ovens");
    let note =
        home.note_id(&[HOSTILE, "--kind", "decision", "--rationale", HOSTILE, "--cite", &turn, "--project", "shop"]);
    home.note_id(&[&format!("New {HOSTILE}"), "--supersedes", &note, "--cite", &turn, "--propose"]);
    home.run(&["space", "change", "personal", "--purpose", HOSTILE, "--guidance", HOSTILE]);
    home.run(&["sleep"]);
    home.run(&["resume"]);
    let first = |arguments: &[&str]| home.json(arguments)["items"][0]["id"].as_str().unwrap().to_owned();
    let (conversation, project) = (first(&["list", "conversations"]), first(&["project", "list"]));
    let fixed = "/ /review /review/count /search /search?q=ovens /search?q=ovens&by=meaning&part=1 /new /spaces /brief \
        /brief?purpose=ovens /import /import/progress /spaces/personal?page=index.md";
    let tabs = [
        ("library", "notes conversations documents proposals"),
        ("spaces/personal", "files guidance access index sleep"),
        ("admin", "indexes sleep model given ledger"),
    ];
    let tabs = tabs.iter().flat_map(|(page, tabs)| tabs.split(' ').map(move |tab| format!("/{page}?tab={tab}")));
    let things = [&note, &turn, &document].map(|id| ["/show/", "/forget/", "/link/"].map(|page| format!("{page}{id}")));
    fixed
        .split(' ')
        .map(str::to_owned)
        .chain(tabs)
        .chain(things.concat())
        .chain([
            format!("/new?cite={turn}"),
            format!("/show/{conversation}?q=ovens"),
            format!("/handoff/{conversation}"),
        ])
        .chain(["recap", "branches", "folders"].map(|tab| format!("/projects/{project}?tab={tab}")))
        .chain(["/file?project=shop&path=%3Cscript%3E".to_owned(), "/library?q=ovens".to_owned()])
        .collect()
}

#[test]
fn no_page_opens_without_the_owners_key() {
    let home = Home::new();
    let (pages, token) = (furnish(&home), home.token(&["bot", "--public"]));
    let served = Served::start(&home, &[]);
    let (bearer, cookie) = (format!("Bearer {token}"), format!("kept-key={}", served.key));
    let routes = pages.iter().map(|page| ("GET", page.as_str())).chain(WRITES.map(|path| ("POST", path)));
    for (method, path) in
        routes.chain([("GET", "/?token=wrong"), ("GET", &*format!("/?token={token}")), ("GET", "/nowhere")])
    {
        for offer in [
            ("accept", "*/*"),
            ("kept-key", "kept_wrong"),
            ("kept-key", &token),
            ("cookie", &cookie),
            ("authorization", &bearer),
        ] {
            let answer = request(method, &format!("{}{path}", served.origin), &[offer, ("origin", &served.origin)], "");
            assert!(answer.status == 401 && !answer.text.contains("Ovens"), "{method} {path}: {}", answer.status);
        }
        let elsewhere = request(method, &format!("{}{path}", served.api), &[("kept-key", &served.key)], "");
        assert_eq!(elsewhere.status, 404, "{method} {path}");
    }
    let opened = request("GET", &served.link, &[], "");
    assert!(opened.text.contains("Ovens") && !opened.text.contains(&served.key));
    assert!(!opened.headers.contains_key("set-cookie"));
    let followed = request("GET", &format!("{}/library", served.origin), &[("sec-fetch-mode", "navigate")], "");
    assert!(followed.text.contains("This memory is private") && !followed.text.contains("Ovens"));
}

#[test]
fn other_hosts_origins_and_proxies_are_refused() {
    let home = Home::new();
    let served = Served::start(&home, &["--host", "memory.example"]);
    let write = |headers: &[(&str, &str)]| {
        let headers = [&[("kept-key", served.key.as_str())], headers].concat();
        request("POST", &format!("{}/new", served.origin), &headers, "text=Forged").status
    };
    let own = ("origin", served.origin.as_str());
    let forgeries: [&[_]; 6] = [
        &[],
        &[("origin", "null")],
        &[("origin", "http://127.0.0.1:1")],
        &[("host", "memory.example"), ("origin", "http://memory.example")],
        &[own, ("x-forwarded-for", "192.0.2.1")],
        &[own, ("forwarded", "for=192.0.2.1")],
    ];
    assert_eq!(forgeries.map(write), [403; 6]);
    assert!(home.json(&["list", "notes"])["items"][0].is_null());
    assert_eq!(write(&[own]), 303);

    let headers = [("host", "memory.example"), ("host", "other.example"), ("origin", "https://other.example")];
    assert_eq!(
        headers.map(|header| request("POST", &format!("{}/mcp", served.api), &[header], "").status),
        [401, 403, 403]
    );
}

#[test]
fn no_title_leaves_stored_words_in_the_browsers_history() {
    let home = Home::new();
    let (pages, served) = (furnish(&home), Served::start(&home, &[]));
    for path in pages {
        let page = served.get(&path).text;
        let title = page.split_once("</title>").map_or("", |(head, _)| head);
        assert!(!title.contains("Ovens") && !title.contains("alert"), "{path}: {title}");
    }
}

#[test]
fn stored_text_is_markup_on_no_page() {
    let home = Home::new();
    let (pages, served) = (furnish(&home), Served::start(&home, &[]));
    for path in pages {
        let answer = served.get(&path);
        assert_eq!(answer.status, 200, "{path}: {}", answer.text);
        assert!(answer.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
        for markup in ["<script>", "<img src=x", "src=\"http", "href=\"javascript"] {
            assert!(!answer.text.contains(markup), "{markup} in {path}");
        }
    }
}

#[test]
fn an_empty_vault_has_every_page_and_changes_appear_without_a_restart() {
    let home = Home::new();
    let served = Served::start(&home, &[]);
    for path in [
        "/review",
        "/search?q=a",
        "/library",
        "/spaces/personal",
        "/spaces/personal?tab=sleep",
        "/admin",
        "/brief?purpose=a",
    ] {
        served.page(path);
    }
    assert!(served.page("/").contains("Nothing is kept yet"));
    home.note_id(&["Rye needs a longer proof"]);
    assert!(served.page("/library").contains("Rye needs a longer proof"));
    assert_eq!(
        ["/nowhere", "/show/n-0", "/show/%3F", "/library?offset=x"].map(|path| served.get(path).status),
        [404, 404, 400, 400]
    );
}

#[test]
fn a_long_conversation_is_paged_and_opens_at_the_cited_turn() {
    let home = Home::new();
    home.converse("long", &(0..130).map(|number| format!("Batch loaf{number}.")).collect::<Vec<_>>());
    let (served, turn) = (Served::start(&home, &[]), home.turn_with("loaf70"));
    let page = served.page(&format!("/show/{turn}:6-12"));
    assert!(page.contains("<mark>loaf70</mark>") && page.contains("Seal checked") && page.contains("offset=110"));
    assert_eq!(page.matches("<article").count(), 50);
}

#[test]
fn a_files_page_shows_nothing_outside_its_project() {
    let home = Home::new();
    home.converse("chat", &["Hello"]);
    let secret = home.write("secret.txt", "quokka");
    let served = Served::start(&home, &[]);
    for path in [secret.to_str().unwrap(), "../secret.txt", "secret.txt"] {
        let query = serde_urlencoded::to_string([("project", "shop"), ("path", path)]).unwrap();
        assert!(!served.get(&format!("/file?{query}")).text.contains("quokka"), "{path}");
    }
}

#[test]
fn the_library_counts_and_filters_and_a_refusal_names_no_id() {
    let home = Home::new();
    let note = home.note_id(&["Flour is dear"]);
    home.note_id(&["Order flour", "--kind", "thread"]);
    home.note_id(&["Rye is slow"]);
    let served = Served::start(&home, &[]);
    for (query, total) in [("", "3 notes"), ("kind=thread", "1 note<"), ("q=flo", "2 notes")] {
        assert!(served.page(&format!("/library?{query}")).contains(total), "{query}");
    }
    let path = format!("/show/{note}");
    let refusal = served.post(&path, &format!("act=approve&seen={}", served.seen(&path)[0])).text;
    assert!(refusal.contains("“Flour is dear”</a> is accepted") && !refusal.contains("kept undo"), "{refusal}");
}

#[test]
fn consent_is_shown_for_the_model_that_is_configured_and_the_ledger_says_what_changed() {
    let home = Home::new();
    home.run(&["model", "use", "claude"]);
    let served = Served::start(&home, &[]);
    let is_ticked = || served.page("/spaces/personal?tab=sleep").contains("name=\"allow_model\" checked");
    assert!(is_ticked());
    home.write("vault/kept.toml", "format = 2\n[model]\nprovider = \"codex\"\n");
    assert!(!is_ticked());
    home.run(&["space", "change", "personal", "--agents", "closed", "--guidance", "Be brief"]);
    assert!(served.page("/admin?tab=ledger").contains("changed the space personal: new guidance, closed to agents"));
}

#[test]
fn a_subjects_reference_leads_to_its_page() {
    let home = Home::new();
    home.run(&["remember", "Halton Ceramics pay late."]);
    home.run(&["remember", "Halton Ceramics like blue."]);
    home.run(&["sleep"]);
    let answer = Served::start(&home, &[]).get("/show/subject:halton-ceramics");
    assert!(answer.header("location").ends_with("halton-ceramics.md"), "{}", answer.header("location"));
}

#[test]
fn a_note_can_be_corrected_in_every_way() {
    let home = Home::new();
    let [note, other] =
        [["Order flour", "--kind", "thread"], ["Flour is dear", "--kind", "fact"]].map(|words| home.note_id(&words));
    let (served, path) = (Served::start(&home, &[]), format!("/show/{note}"));
    served.submit("/spaces", "name=work&purpose=My+work&audience=internal");
    let changes = [
        ("act=reword&text=Order+rye+flour", "Order rye flour"),
        (&format!("act=link&relation=depends-on&target={other}"), "Flour is dear"),
        ("act=park&rationale=Too+dear&when=harvest", "Parked"),
        ("act=attend&attention=dormant&reason=Not+now", "Not now"),
        ("act=move&space=work", "in work"),
        ("act=close&outcome=Ordered+today", "Ordered today"),
        ("act=revoke&reason=Never+mind", "Never mind"),
    ];
    for (form, words) in changes {
        assert!(served.fill_in(&path, form).contains(words), "{form}");
    }
    let receipt = home.json(&["log", &note])["items"][0]["receipt"].take();
    let undo = format!("act=undo&note={note}&receipt={}", receipt.as_str().unwrap());
    assert!(served.fill_in(&path, &undo).contains("Accepted"));
    assert_eq!(served.post(&path, &format!("act=revoke&reason=+&seen={}", served.seen(&path)[0])).status, 400);
    assert_eq!(served.post(&path, "act=revoke&reason=Unseen").status, 400);
}

#[test]
fn a_group_is_decided_and_undone_together_and_flagged_notes_come_up() {
    let home = Home::new();
    let ground = home.note_id(&["Flour is cheap"]);
    let link = format!("depends-on {ground}");
    for text in ["Bake more", "Cut prices"] {
        home.note_id(&[text, "--propose", "--link", &link]);
    }
    let (served, review) = (Served::start(&home, &[]), "/review?sitting=a");
    let agree = || served.submit(review, &format!("act=yes&seen={}", served.seen(review)[3..].join("&seen=")));
    assert!(served.page(review).contains("Decide 2 notes together"));
    agree();
    assert_eq!(served.post(review, "act=undo&decisions=2").status, 403);
    assert!(served.submit(review, "act=undo&decisions=1").contains("2 to go"));
    agree();
    home.run(&["revoke", &ground, "--reason", "It went up"]);
    assert!(served.page("/review").contains("“Flour is cheap”</a>, which was revoked"));
    assert!(agree().contains("All clear"));
}

#[test]
fn an_edit_by_hand_reaches_a_running_server() {
    let home = Home::new();
    let file = home.json(&["remember", "Rye needs a longer proof"])["item"]["path"].as_str().unwrap().to_owned();
    let served = Served::start(&home, &[]);
    served.page("/library");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("Rye", "Spelt")).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(served.page("/library").contains("Spelt needs"));
}

#[test]
fn a_space_and_the_machinery_can_be_set() {
    let home = Home::new();
    home.note_id(&["Rye needs a longer proof"]);
    let (served, space) = (Served::start(&home, &[]), "/spaces/personal");
    let tab = |name: &str| format!("{space}?tab={name}");
    assert!(served.fill_in(&tab("guidance"), "act=guidance&purpose=Mine&guidance=Be+brief").contains("Be brief"));
    assert!(served.fill_in(&tab("sleep"), "act=upkeep&waiting_notes=7").contains("value=\"7\""));
    assert!(served.submit("/admin", "act=sleep&space=personal&from=sleep").contains("Sleep in personal: done"));
    assert!(served.submit("/admin", "act=pause").contains("Resume embedding"));
    for act in ["resume", "rebuild", "redo", "resume-sleep&space=personal"] {
        served.submit("/admin", &format!("act={act}"));
    }
    let granted = served.post(space, "act=grant&name=bot&verb=read").text;
    let token = &granted[granted.find("kept_").unwrap()..][..69];
    let reads = || served.call(token, "/api/v1/search?q=rye", "");
    assert!(reads().text.contains("longer proof"));
    assert!(served.fill_in(&tab("access"), "act=access&audience=internal").contains("Closed to agents"));
    assert!(!reads().text.contains("longer proof"));
    served.submit(space, "act=revoke&token_name=bot");
    assert_eq!(reads().status, 401);
}

#[test]
fn a_dropped_file_becomes_a_conversation_a_document_or_a_clear_refusal() {
    let home = Home::new();
    let served = Served::start(&home, &[]);
    let drops = [
        ("chat.jsonl", r#"{"conversation": "c", "role": "user", "text": "Hello"}"#, "1 new turn"),
        ("..%2Fplan.md", "# The plan\n\nFirst.", "The plan"),
        ("plan.md", "# The plan\n\nSecond.", "The plan"),
        ("export.zip", "not a zip", "export.zip"),
        ("photo.png", "\0", "not text"),
    ];
    for (name, contents, words) in drops {
        let answer = served.post(&format!("/import?name={name}"), contents);
        assert!(answer.text.contains(words), "{name}: {}", answer.text);
    }
    let documents = home.json(&["list", "documents"])["items"].clone();
    assert_eq!((&documents[0]["path"], documents[1].is_null()), (&"plan.md".into(), true));
    assert!(home.run(&["search", "second"]).contains("Second."));
}
