//! The token API and the owner's pages.

use super::transcript::{Transcript, lines, readable};
use crate::served::{Answer, Served, request};

/// A line of the transcript begins at each of these tags.
const BLOCKS: &str = "article aside blockquote details div fieldset figure footer form h1 h2 h3 head header label li \
    main nav ol p pre section svg table tr ul";

#[test]
fn api() {
    let mut transcript = Transcript::furnished();
    let runtime = transcript.home.token(&["runtime", "--spaces", "personal,help", "--verbs", "read,propose,capture"]);
    let public = transcript.home.token(&["bot", "--public"]);
    let served = Served::start(&transcript.home, &[]);
    // Each line has a token, a path, and for a POST a body.
    let calls = r#"
        runtime /api/v1/openapi.json
        runtime /api/v1/search?q=Brindle
        runtime /api/v1/recall?q=late+fees
        runtime /api/v1/show?ref=n-brindle
        runtime /api/v1/trace?ref=n-brindle
        runtime /api/v1/list?of=notes&kind=decision
        runtime /api/v1/list?of=spaces
        runtime /api/v1/context?purpose=what+Brindle+owe&budget=600
        runtime /api/v1/resume?ref=n-portal
        runtime /api/v1/proposals {"text": "Refunds take five days", "space": "help"}
        runtime /api/v1/list?of=proposals
        runtime /api/v1/turns {"turns": [{"conversation": "c", "id": 1, "role": "user", "text": "Hello"}]}
        runtime /api/v1/search
        runtime /api/v1/search?q=x&limit=1000
        runtime /api/v1/search?q=x&limit=many
        runtime /api/v1/search?q=x&asof=2020-01-01
        runtime /api/v1/recall?q=x&type=rumour
        runtime /api/v1/show?ref=t-brindle
        runtime /api/v1/trace?ref=%3F
        runtime /api/v1/list?of=conversations
        runtime /api/v1/list?of=rumours
        runtime /api/v1/context?purpose=x&for=fun
        runtime /api/v1/resume?ref=nowhere
        runtime /api/v1/proposals {"text": "Net 90", "colour": "red"}
        runtime /api/v1/proposals {"text": "Net 90", "cite": "d-terms", "quote": "90 days", "space": "help"}
        runtime /api/v1/proposals not json
        runtime /api/v1/turns {"turns": [{"conversation": "c", "role": "user"}]}
        runtime /api/v1/proposals
        runtime /api/v1/nowhere
        public /api/v1/search?q=support+Brindle
        public /api/v1/show?ref=n-brindle
        public /api/v1/search?q=x&space=personal
        public /api/v1/turns {"turns": []}
        public /mcp {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "support"}}}
        public /mcp {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "remember", "arguments": {"text": "Hello"}}}
        public /mcp {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "approve", "arguments": {}}}
        wrong /api/v1/search?q=x
    "#;
    for line in lines(calls) {
        let call = transcript.with_ids(line);
        let mut words = call.splitn(3, ' ');
        let token = match words.next().unwrap() {
            "runtime" => &runtime,
            "public" => &public,
            other => other,
        };
        let answer = served.call(token, words.next().unwrap(), words.next().unwrap_or_default());
        transcript.record(&format!("> {line}"), &format!("{}\n{}", status(&answer), readable(&answer.text)));
    }
    drop(served);
    transcript.check("api");
}

/// Only here is the frame recorded, which is the same around every page. There are few notes, since with all the
/// furniture the budget of the front page's briefs would be tight.
#[test]
fn front_page() {
    let mut transcript = Transcript::empty();
    transcript.add_history();
    transcript.run(
        "kept import history
        kept sleep --unattended off
        kept remember 'Ask Kesteven for a refund' --kind thread --project helpdesk
        kept remember 'The kiosks shipped late' --project helpdesk --propose",
    );
    let served = Served::start(&transcript.home, &[]);
    let whole = [
        ("/ without the key", request("GET", &served.origin, &[("sec-fetch-mode", "navigate")], "")),
        ("/", served.get("/")),
    ];
    for (asked, answer) in whole {
        let headers = answer.headers.iter().filter(|(name, _)| !["date", "content-length"].contains(&name.as_str()));
        let mut headers: Vec<_> = headers.map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
        headers.sort();
        let answered = format!("{}\n{}\n{}", answer.status, headers.join("\n"), in_lines(&answer.text));
        transcript.record(&format!("> {asked}"), &answered);
    }
    drop(served);
    transcript.check("front_page");
}

#[test]
fn pages() {
    let mut transcript = Transcript::furnished();
    transcript.run("kept sleep --space help");
    let served = Served::start(&transcript.home, &[]);
    // Each line has a path, and for a POST a form. `SEEN` is what the page at that path says that it showed.
    let visits = "
        /review?sitting=a
        /review/count
        /search
        /search?q=Brindle
        /search?q=late+fees&by=meaning&part=1
        /library?tab=notes
        /library?tab=conversations
        /library?tab=documents
        /library?tab=proposals
        /show/n-brindle
        /show/n-chase
        /show/n-nightly
        /show/n-portal
        /show/n-kiosks
        /show/t-brindle:5-27
        /show/c-support
        /show/d-terms
        /new?cite=t-brindle
        /link/n-cents
        /forget/t-brindle
        /spaces
        /spaces/help?tab=files
        /spaces/help?page=index.md
        /spaces/help?tab=guidance
        /spaces/help?tab=access
        /spaces/help?tab=index
        /spaces/help?tab=sleep
        /brief?purpose=what+Brindle+owe
        /admin?tab=indexes
        /admin?tab=sleep
        /admin?tab=model
        /admin?tab=given
        /admin?tab=ledger
        /import
        /nowhere
        /show/n-000000000000
        /show/%3F
        /library?offset=x
        /search?q=x&since=whenever
        /spaces/nowhere
        /new text=+
        /show/n-cents act=revoke&reason=Unseen
        /show/n-cents act=dance&seen=SEEN
        /show/n-cents act=close&outcome=Done&seen=SEEN
        /forget/n-cents ticket=old
        /spaces name=help&purpose=Again&audience=internal
        /import?name=export.zip not a zip
        /review?sitting=a act=undo&decisions=1
        /review?sitting=a act=yes&seen=SEEN
        /review?sitting=a
        /review?sitting=a act=undo&decisions=1
        /show/n-cents act=reword&text=Keep+money+in+cents&seen=SEEN
        /new text=Invoices+go+out+on+Mondays
        /import?name=plan.md # The plan
    ";
    for line in lines(visits) {
        let answer = match transcript.with_ids(line).split_once(' ') {
            None => served.get(&transcript.with_ids(line)),
            Some((path, form)) if form.contains("SEEN") => {
                served.post(path, &form.replace("SEEN", &served.seen(path)[0]))
            }
            Some((path, form)) => served.post(path, form),
        };
        transcript.record(&format!("> {line}"), &format!("{}\n{}", status(&answer), in_lines(&unframed(&answer.text))));
    }
    drop(served);
    transcript.check("pages");
}

fn status(answer: &Answer) -> String {
    let headers = ["content-type", "location", "www-authenticate"].map(|name| answer.headers.get(name));
    headers.iter().flatten().fold(answer.status.to_string(), |line, value| line + " " + value.to_str().unwrap())
}

/// A page's title and its main part, or all of a fragment.
fn unframed(page: &str) -> String {
    let part = |from: &str, to: &str| Some(&page[page.find(from)?..page.rfind(to)? + to.len()]);
    match (page.find("<title>").zip(page.find("</title>")), part("<main", "</main>")) {
        (Some((start, end)), Some(main)) => format!("{}</title>{main}", &page[start..end]),
        _ => page.to_owned(),
    }
}

fn in_lines(html: &str) -> String {
    let openings = BLOCKS.split(' ').flat_map(|tag| [format!("<{tag}>"), format!("<{tag} ")]);
    openings.fold(html.to_owned(), |html, opening| html.replace(&opening, &format!("\n{opening}"))).trim().to_owned()
}
