//! The Claude.ai export: each record is a conversation, with its messages in a list that is not always in order.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tools::description::{Source, Tool};
use crate::tools::shared::json::{self, Loose};
use crate::tools::shared::tags::split_off;
use crate::tools::shared::tree::{Node, Tree};
use crate::tools::shared::{Extra, JsonFormat, RecordReader, Stop, TurnBuilder, Voice};

const NAME: &str = "claude-ai";

pub(super) const TOOL: Tool = Tool {
    source: Source::AccountExport,
    json: Some(JsonFormat::of::<ClaudeAi>()),
    extras: Some(extras),
    ..Tool::new(NAME, "Claude.ai")
};

const ONLY_A_MANIFEST: &str = "this is the manifest of a Claude.ai export, and holds only links. \
    Download the conversations zip that it lists (such as conversations-000.zip) and import that.";

#[derive(Clone, Default, Serialize, Deserialize)]
struct ClaudeAi {}

impl RecordReader for ClaudeAi {
    fn recognises(record: &Value) -> bool {
        record["chat_messages"].is_array()
    }

    fn refuses(record: &Value) -> Option<Stop> {
        is_manifest(record).then(|| Stop::Unreadable(ONLY_A_MANIFEST.to_owned()))
    }

    fn read(&mut self, record: &str, builder: &mut TurnBuilder) -> Result<(), String> {
        let chat: Value = json::parse(record)?;
        let messages = chat["chat_messages"].items().iter().map(|message| Node {
            id: message["uuid"].text(),
            parent: message["parent_message_uuid"].filled(),
            at: builder.time(&message["created_at"]),
            message,
        });
        let mut nodes: Vec<_> = messages.collect();
        put_in_order(&mut nodes);
        let leaf = chat["current_leaf_message_uuid"].filled();
        Tree { tool: NAME, id: chat["uuid"].filled(), title: &chat["name"], nodes, leaf }.read(builder, tell)
    }
}

/// Where the times do not settle it, the order of the list stands. A prompt and its reply can share one time.
fn put_in_order(nodes: &mut [Node]) {
    if nodes.iter().all(|node| node.at.is_some()) {
        nodes.sort_by_key(|node| node.at);
        for pair in nodes.chunk_by_mut(|one, next| one.at == next.at).filter(|tied| tied.len() == 2) {
            pair.sort_by_key(|node| node.message["sender"] != "human");
        }
    }
}

fn tell(message: &Value, builder: &mut TurnBuilder) {
    let blocks = message["content"].items();
    let texts: Vec<_> =
        blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].filled()).collect();
    // The `text` field repeats every block, also the thoughts and what was injected.
    let only_text = blocks.iter().all(|block| block["type"] == "text");
    let text = if texts.is_empty() && only_text { message["text"].text().to_owned() } else { texts.join("\n\n") };
    if message["sender"] == "human" {
        builder.say(Voice::PROMPT, &text);
    } else {
        builder.say(Voice::Agent, split_off(&text, ("<antThinking>", "</antThinking>"), false).0.trim_start());
    }
    for block in blocks {
        match block["type"].text() {
            "tool_use" => {
                builder.call(&[], "", block["name"].text(), &block["input"]);
                builder.say(Voice::Agent, &artifact(block));
            }
            "tool_result" => builder.output("", &block["content"].prose(), block["is_error"] == true),
            _ => {}
        }
    }
    for attachment in message["attachments"].items() {
        builder.say(Voice::Output, attachment["extracted_content"].text());
    }
}

/// What a call writes into an artifact, which may be a file: the whole of it, or the passage that replaces another.
fn artifact(call: &Value) -> String {
    let input = json::unpacked(&call["input"]);
    let is_artifact = matches!(call["name"].text(), "artifacts" | "create_file" | "str_replace");
    let fields: &[&str] = if is_artifact { &["title", "content", "file_text", "new_str"] } else { &[] };
    fields.iter().filter_map(|field| input[field].filled()).collect::<Vec<_>>().join("\n\n")
}

/// The projects or the memories in one of the export's other files, which holds one record or a list of them.
fn extras(file: &Value) -> Option<Vec<Extra>> {
    let records = if file.is_array() { file.items() } else { std::slice::from_ref(file) };
    let is_project = |record: &Value| record["docs"].is_array() && record["uuid"].is_string();
    let is_memories =
        |record: &Value| record["conversations_memory"].is_string() || record["project_memories"].is_object();
    match records.first()? {
        first if is_project(first) => Some(records.iter().flat_map(project).collect()),
        first if is_memories(first) => Some(records.iter().flat_map(memories).collect()),
        _ => None,
    }
}

/// Its description and instructions as one document, and each of its files, of which the export has only the text.
fn project(project: &Value) -> Vec<Extra> {
    if project["is_starter_project"] == true {
        return vec![Extra::LeftOut("Claude's example project".to_owned())];
    }
    let plain = |name: &str| name.replace(['/', '\\'], " ");
    let title = plain(project["name"].filled().unwrap_or(project["uuid"].text()));
    let about: Vec<&str> =
        ["description", "prompt_template"].iter().filter_map(|field| project[field].filled()).collect();
    let about = (!about.is_empty()).then(|| (format!("{title}.md"), format!("# {title}\n\n{}", about.join("\n\n"))));
    let files = project["docs"].items().iter().map(|file| {
        let name = plain(file["filename"].text());
        let is_text = [".md", ".txt", ".csv"].iter().any(|ending| name.ends_with(ending));
        (format!("{title} - {name}{}", if is_text { "" } else { ".txt" }), file["content"].text().to_owned())
    });
    about.into_iter().chain(files).map(|(name, text)| Extra::Document { name, text }).collect()
}

fn memories(account: &Value) -> Vec<Extra> {
    let of_projects = account["project_memories"].as_object().into_iter().flatten();
    let all = of_projects.map(|(id, text)| (id.as_str(), text)).chain([("chats", &account["conversations_memory"])]);
    let extra = |(about, text): (&str, &Value)| {
        Some(Extra::Memories { name: format!("Claude's memory of {about}"), text: text.filled()?.to_owned() })
    };
    let others = account.as_object().into_iter().flat_map(|fields| fields.keys());
    let others =
        others.filter(|field| !["conversations_memory", "project_memories", "account_uuid"].contains(&field.as_str()));
    all.filter_map(extra).chain(others.map(|field| Extra::LeftOut(format!("{field} in Claude's memories")))).collect()
}

/// Whether this lists where to download the conversations, in place of holding them.
fn is_manifest(record: &Value) -> bool {
    let lists = record.as_object().into_iter().flat_map(|fields| fields.values());
    lists.flat_map(Loose::items).map(Value::to_string).any(|entry| {
        entry.contains("https://")
            && entry.contains("conversations")
            && (entry.contains(".zip") || entry.contains("export"))
    })
}
