//! The ChatGPT export: each record is a conversation, with its messages in a tree.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tools::description::{Source, Tool};
use crate::tools::shared::json::{self, Loose};
use crate::tools::shared::tree::{Node, Tree};
use crate::tools::shared::{JsonFormat, RecordReader, TurnBuilder, Voice};

const NAME: &str = "chatgpt";

pub(super) const TOOL: Tool =
    Tool { source: Source::AccountExport, json: Some(JsonFormat::of::<ChatGpt>()), ..Tool::new(NAME, "ChatGPT") };

#[derive(Clone, Default, Serialize, Deserialize)]
struct ChatGpt {}

impl RecordReader for ChatGpt {
    fn recognises(record: &Value) -> bool {
        let mut nodes = record["mapping"].as_object().into_iter().flat_map(|mapping| mapping.values());
        nodes.any(|node| node["message"]["author"].is_object()) || record.get("current_node").is_some()
    }

    fn read(&mut self, record: &str, builder: &mut TurnBuilder) -> Result<(), String> {
        let chat: Value = json::parse(record)?;
        let id = chat["conversation_id"].filled().or(chat["id"].filled());
        if chat["is_do_not_remember"] == true {
            builder.leave_out("marked \"do not remember\" in ChatGPT", id.unwrap_or_default());
            return Ok(());
        }
        if chat["gizmo_id"].text().starts_with("g-p-") {
            builder.passed_over.insert("which ChatGPT project each conversation is in");
        }
        let nodes = chat["mapping"].as_object().into_iter().flatten().map(|(id, node)| {
            let message = &node["message"];
            let at = builder.time(&message["create_time"]).or_else(|| builder.time(&chat["create_time"]));
            Node { id, parent: node["parent"].filled(), at, message }
        });
        let mut nodes: Vec<_> = nodes.collect();
        nodes.sort_by_key(|node| node.at);
        Tree { tool: NAME, id, title: &chat["title"], nodes, leaf: chat["current_node"].filled() }.read(builder, tell)
    }
}

fn tell(message: &Value, builder: &mut TurnBuilder) {
    let text = text_of(message);
    let metadata = &message["metadata"];
    let recipient = message["recipient"].filled().filter(|recipient| *recipient != "all");
    let is_hidden = metadata["is_visually_hidden_from_conversation"] == true;
    match (message["author"]["role"].text(), message["content"]["content_type"].text(), recipient) {
        (_, "thoughts" | "reasoning_recap", _) => {}
        // Each conversation repeats these as they then stood, so none of the copies says what holds now.
        (_, "user_editable_context", _) => _ = builder.passed_over.insert("ChatGPT's custom instructions"),
        (_, "model_editable_context", _) => _ = builder.passed_over.insert("ChatGPT's saved memories"),
        ("tool", ..) => builder.output("", &text, false),
        ("assistant", _, Some(tool)) if tool.starts_with("canmore.") => {
            builder.call(&[], "", tool, &text.as_str().into());
            reply(&canvas(&text), builder);
        }
        _ if is_hidden => builder.say(Voice::System, &text),
        ("user", ..) => builder.say(Voice::PROMPT, &text),
        ("assistant", _, Some(tool)) => builder.call(&[], "", tool, &text.into()),
        ("assistant", ..) => reply(&text, builder),
        _ => builder.say(Voice::System, &text),
    }
    reply(&research_report(&metadata["chatgpt_sdk"]), builder);
}

fn text_of(message: &Value) -> String {
    let mut texts = ["parts", "text", "result"].iter().map(|field| message["content"][field].prose());
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

fn reply(text: &str, builder: &mut TurnBuilder) {
    static CITATION_MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"【\d[^】†]*†[^】]*】|\u{e200}(file)?cite[^\u{e201}]*\u{e201}|[\u{e203}\u{e204}\u{e206}]")
            .expect("valid")
    });
    builder.say(Voice::Agent, &CITATION_MARK.replace_all(text, ""));
}

/// What a call writes on a canvas: a new document, the passages that replace others, or comments.
fn canvas(call: &str) -> String {
    // A reply that was stopped leaves its JSON unfinished, and the words are still worth having.
    let Ok(call) = json::parse::<Value>(call) else { return call.to_owned() };
    let replacements = call["updates"].items().iter().map(|update| &update["replacement"]);
    let comments = call["comments"].items().iter().map(|comment| &comment["comment"]);
    let passages = [&call["name"], &call["content"]].into_iter().chain(replacements).chain(comments);
    passages.filter_map(Loose::filled).collect::<Vec<_>>().join("\n\n")
}

/// A report of deep research is a message inside the state of the widget that shows it.
fn research_report(app: &Value) -> String {
    let states = [&app["widget_state"], &app["tool_response_metadata"]["venus_widget_state"]];
    let mut reports = states.into_iter().map(|state| text_of(&json::unpacked(state)["report_message"]));
    reports.find(|report| !report.is_empty()).unwrap_or_default()
}
