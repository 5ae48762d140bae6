//! A scripted model server on a loopback port of its own.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wellkept_core::*;

use crate::world::World;

#[derive(Clone)]
pub(crate) struct Asked {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    /// The body as it was sent, with its fields in their order.
    pub text: String,
}

impl Asked {
    /// What the model was given to read.
    pub(crate) fn material(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }
}

/// A status with any further headers, and a body. Without a status, the server hangs up.
pub(crate) type Response = (&'static str, Value);

pub(crate) struct Server {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Server {
    /// `script` is given each request for a reply, and how many came before it. The model is a local one.
    pub(crate) fn start(script: impl Fn(&Asked, usize) -> Response + Send + 'static) -> Self {
        Self::showing(json!({}), script)
    }

    /// `shown` is what Ollama says of the model.
    pub(crate) fn showing(shown: Value, script: impl Fn(&Asked, usize) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), asked: Arc::default() };
        let log = server.asked.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let asked = receive(&stream);
                let (status, body) = if asked.path == "/api/show" {
                    ("200 OK", shown.clone())
                } else {
                    log.lock().unwrap().push(asked.clone());
                    let before = log.lock().unwrap().len() - 1;
                    script(&asked, before)
                };
                if !status.is_empty() {
                    let (body, close) = (body.to_string(), "connection: close");
                    write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n{close}\r\n\r\n{body}", body.len()).ok();
                }
            }
        });
        server
    }

    /// An Ollama server that always gives this answer.
    pub(crate) fn answering(answer: Value) -> Self {
        Self::start(move |_, _| ollama(&answer))
    }

    pub(crate) fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

fn receive(stream: &TcpStream) -> Asked {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    let (path, text) = (head[0].split(' ').nth(1).unwrap().to_owned(), String::from_utf8(body).unwrap());
    Asked { path, headers, body: serde_json::from_str(&text).unwrap(), text }
}

pub(crate) fn ollama(answer: &Value) -> Response {
    ("200 OK", json!({"message": {"content": answer.to_string()}, "done": true, "done_reason": "stop"}))
}

pub(crate) fn nothing() -> Value {
    json!({"proposals": []})
}

pub(crate) fn offer(kind: &str, claim: &str, quote: &str) -> Value {
    json!({"kind": kind, "claim": claim, "quote": quote, "basis": "reported", "effect": "new", "note": ""})
}

impl World {
    /// Replaces the table `[model]`.
    pub(crate) fn configure(&self, settings: &str) {
        fs::write(self.path("vault/kept.toml"), format!("format = 1\n[model]\n{settings}\n")).unwrap();
    }

    pub(crate) fn use_server(&self, provider: &str, server: &Server, more: &str) {
        self.configure(&format!("provider = '{provider}'\nname = 'small'\nurl = '{}'\n{more}", server.url));
    }

    pub(crate) fn compile(&self) -> Compiled {
        self.person().compile(&Compile::default(), &|_| None).unwrap()
    }

    pub(crate) fn unread(&self) -> Backlog {
        let dry_run = crate::world::with(|options: &mut Compile| options.dry_run = true);
        self.person().compile(&dry_run, &|_| None).unwrap().unread
    }
}
