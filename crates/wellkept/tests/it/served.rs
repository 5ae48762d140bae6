//! A running `kept serve`, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use crate::home::Home;

pub(crate) struct Served {
    process: Child,
    /// The owner's link.
    pub link: String,
    pub origin: String,
    /// The listener that has no pages.
    pub api: String,
    /// What the pages' script sends with every request.
    pub key: String,
}

pub(crate) struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{}: {}", self.status, self.text))
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

pub(crate) fn request(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Answer {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
    let request = Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let agent = config.build().new_agent();
    let sent =
        if method == "GET" { agent.run(request.body(()).unwrap()) } else { agent.run(request.body(body).unwrap()) };
    let (parts, mut body) = sent.unwrap().into_parts();
    Answer { status: parts.status.as_u16(), headers: parts.headers, text: body.read_to_string().unwrap() }
}

impl Served {
    pub(crate) fn start(home: &Home, flags: &[&str]) -> Self {
        let mut command =
            home.command(&[&["--json", "serve", "--port", "0", "--listen", "127.0.0.1:0"], flags].concat());
        // The example's repository, if there is one.
        command.current_dir(Some(home.path("billing")).filter(|folder| folder.is_dir()).unwrap_or(home.path("")));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let line: Value = serde_json::from_str(&line).unwrap();
        let [link, api] = ["url", "api"].map(|name| line[name].as_str().unwrap().to_owned());
        let (origin, key) = link.split_once("/?token=").unwrap();
        Self { origin: origin.to_owned(), key: key.to_owned(), process, link, api }
    }

    pub(crate) fn get(&self, path: &str) -> Answer {
        request("GET", &format!("{}{path}", self.origin), &[("kept-key", &self.key)], "")
    }

    /// A page that must be there.
    pub(crate) fn page(&self, path: &str) -> String {
        let answer = self.get(path);
        assert_eq!(answer.status, 200, "{path}: {}", answer.text);
        answer.text
    }

    pub(crate) fn post(&self, path: &str, body: &str) -> Answer {
        request("POST", &format!("{}{path}", self.origin), &[("kept-key", &self.key), ("origin", &self.origin)], body)
    }

    /// Sends a form that must be taken, and returns the page that it leads to.
    pub(crate) fn submit(&self, path: &str, form: &str) -> String {
        let answer = self.post(path, form);
        assert_eq!(answer.status, 303, "{path} {form}: {}", answer.text);
        self.page(answer.header("location"))
    }

    /// The same for a form of the page at `path`, which says what it showed.
    pub(crate) fn fill_in(&self, path: &str, form: &str) -> String {
        self.submit(path, &format!("{form}&seen={}", self.seen(path)[0]))
    }

    /// What the forms of a page say that it showed, in their order.
    pub(crate) fn seen(&self, path: &str) -> Vec<String> {
        let page = self.page(path).replace("name=\"seen\" value=\"", "seen=");
        page.split("seen=").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
    }

    /// A GET, or with a body a POST.
    pub(crate) fn call(&self, token: &str, path: &str, body: &str) -> Answer {
        let bearer = format!("Bearer {token}");
        let headers = [
            ("authorization", bearer.as_str()),
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        request(if body.is_empty() { "GET" } else { "POST" }, &format!("{}{path}", self.api), &headers, body)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Home {
    pub(crate) fn token(&self, arguments: &[&str]) -> String {
        self.json(&[&["token", "create"], arguments].concat())["token"].as_str().unwrap().to_owned()
    }

    /// The id of a new note.
    pub(crate) fn note_id(&self, arguments: &[&str]) -> String {
        self.json(&[&["remember"], arguments].concat())["item"]["id"].as_str().unwrap().to_owned()
    }

    /// Imports a conversation in which the person speaks first.
    pub(crate) fn converse(&self, conversation: &str, said: &[impl AsRef<str>]) {
        let turn = |(number, text): (usize, &str)| {
            let role = ["user", "assistant"][number % 2];
            format!(
                "{}\n",
                serde_json::json!({"conversation": conversation, "role": role, "text": text, "project": "shop"})
            )
        };
        self.write("said.jsonl", said.iter().map(AsRef::as_ref).enumerate().map(turn).collect::<String>());
        self.run(&["import", "said.jsonl"]);
    }

    pub(crate) fn turn_with(&self, words: &str) -> String {
        self.json(&["search", words, "--type", "turn"])["items"][0]["citation"].as_str().unwrap().to_owned()
    }
}
