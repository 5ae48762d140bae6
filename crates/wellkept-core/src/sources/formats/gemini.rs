//! Gemini CLI: one JSON object, or a log of operations on one.
//!
//! Replaying the log would give what the model sees now. The history is in the messages as they were first written.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Format;
use crate::sources::Key;
use crate::sources::json::{self, Loose};
use crate::sources::scribe::{Scribe, Voice, split_off, starts_with_any};

pub(crate) const TOOL: &str = "gemini";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Gemini {
    subagent: bool,
    /// Once messages have had lines of their own, a checkpoint only repeats them, and under new ids.
    has_messages: bool,
    /// The id of the message with which the checkpoint before ended.
    last: Option<String>,
    /// Until then the last message is read again, since it may have grown. Afterwards it may be a copy.
    is_compressed: bool,
}

impl Format for Gemini {
    fn recognises(record: &Value) -> bool {
        record["sessionId"].is_string() && (record["projectHash"].is_string() || record["startTime"].is_string())
    }

    fn read(&mut self, record: &str, scribe: &mut Scribe) -> Result<(), String> {
        let record: Value = json::parse(record)?;
        if scribe.heading().tool.is_empty() {
            let folder = project_folder(scribe.path);
            scribe.sole_conversation(TOOL, record["sessionId"].filled()).folder = folder;
            self.subagent = record["kind"] == "subagent";
        }
        let session = record.get("$set").unwrap_or(&record);
        if let Some(summary) = session["summary"].filled() {
            scribe.heading().title = Some(summary.to_owned());
        }
        if record["type"].is_string() {
            self.has_messages |= self.message(&record, scribe);
        } else if !self.has_messages {
            self.checkpoint(session["messages"].items(), scribe);
        }
        Ok(())
    }

    fn grows_by_lines(&self) -> bool {
        true
    }
}

impl Gemini {
    /// Takes what was added since the one before. One that does not go on from there is a compression, and adds nothing.
    fn checkpoint(&mut self, messages: &[Value], scribe: &mut Scribe) {
        let known = |last: &String| messages.iter().position(|message| message["id"].text() == last);
        let start = self
            .last
            .as_ref()
            .map_or(0, |last| known(last).map_or(messages.len(), |known| known + usize::from(self.is_compressed)));
        self.is_compressed |= start == messages.len() && start > 0;
        let mut has_begun = self.last.is_some();
        for message in &messages[start..] {
            has_begun |= self.message(message, scribe);
        }
        if let Some(last) = messages.last().filter(|_| has_begun) {
            self.last = Some(last["id"].text().to_owned());
        }
    }

    /// Returns whether it was part of the dialogue.
    fn message(&self, message: &Value, scribe: &mut Scribe) -> bool {
        let text = visible(&message["content"]);
        let started = scribe.message(Key::Local(message["id"].text().to_owned()), scribe.time(&message["timestamp"]));
        if message["id"].filled().is_none() {
            started.known_by_words();
        }
        if starts_with_any(&text, &["<session_context>", "This is the Gemini CLI. We are setting up the context"]) {
            scribe.skim(&text);
            return false;
        }
        match message["type"].text() {
            "user" => self.user(&text, &visible(&message["displayContent"]), scribe),
            "gemini" => scribe.say(Voice::Agent, &text),
            _ => scribe.say(Voice::System, &text),
        }
        for call in message["toolCalls"].items() {
            scribe.call(call["id"].text(), call["name"].text(), &call["args"]);
            for response in call["result"].parts().iter().map(|part| &part["functionResponse"]["response"]) {
                scribe.output(call["id"].text(), response["output"].filled().unwrap_or(response["error"].text()));
            }
        }
        message["type"] == "user" || message["type"] == "gemini"
    }

    fn user(&self, sent: &str, displayed: &str, scribe: &mut Scribe) {
        if let Some(report) = sent.strip_prefix("I ran the following shell command:") {
            let (command, result) = report.split_once("This produced the following result:").unwrap_or((report, ""));
            scribe.shell_escape(unfenced(command));
            return scribe.output("", unfenced(result));
        }
        if starts_with_any(sent, &["<state_snapshot>", "System: Please continue."]) {
            return scribe.say(Voice::System, sent);
        }
        let (words, hooks) = split_off(sent, ("<hook_context>", "</hook_context>"), false);
        let words = words.split("\n--- Content from referenced files ---").next().unwrap_or_default();
        scribe.say(Voice::prompting(self.subagent), if displayed.is_empty() { words } else { displayed });
        // Gemini CLI escapes the angle brackets in what a hook returns.
        scribe.say(Voice::System, &hooks.replace("&lt;", "<").replace("&gt;", ">"));
    }
}

/// The text of the parts that are not the model's thoughts.
fn visible(content: &Value) -> String {
    let parts = content.parts().iter().filter(|part| part["thought"] != true).map(Loose::prose);
    parts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

fn unfenced(block: &str) -> &str {
    block.trim().split_once('\n').map_or(block, |(_, body)| body.trim_end_matches("```"))
}

/// Records name no working directory, but the folder above `chats` does, or else the tool's list of projects.
fn project_folder(path: &Path) -> Option<PathBuf> {
    let project = path.ancestors().find(|folder| folder.ends_with("chats"))?.parent()?;
    if let Ok(root) = fs::read_to_string(project.join(".project_root")) {
        return Some(root.trim().into());
    }
    let list: Value = json::parse(&fs::read_to_string(project.parent()?.with_file_name("projects.json")).ok()?).ok()?;
    let name = project.file_name()?.to_str()?;
    list["projects"].as_object()?.iter().find(|(_, slug)| *slug == name).map(|(folder, _)| folder.into())
}
