//! Results for agents: bounded, and framed as reference material. A model gets text; a program gets JSON as well.

use anyhow::Result;
use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::service::RequestContext;
use serde::Serialize;
use serde_json::{Value, json};
use wellkept_core::api::Written;
use wellkept_core::text::{RECALL_TAGS, REFERENCE_ONLY, defused, framed, shorten, visible};
use wellkept_core::{Brief, Caller, Found, Id, Item, Portion, Shown, Trace, Why};

use crate::render::failure::{for_agent, for_token};
use crate::render::{self, Renderer};

/// Each form of a result stays well below the 10,000 tokens at which Claude Code warns.
const MAX_BYTES: usize = 20_000;
const MAX_TEXT_BYTES: usize = 8_000;
/// For each turn around the one that was opened.
const MAX_NEIGHBOUR_BYTES: usize = 700;
const CUT: &str = "The result was cut to fit. Ask for less with `limit` and `offset`, or open one thing with `show`.";

pub(super) struct Reply {
    value: Value,
    text: String,
    /// Our own words to the agent, which stand before the frame.
    instructions: String,
    /// A new proposal that quotes the person, and so is worth a form.
    pub to_confirm: Option<Id>,
    /// It has left something for the person to review.
    pub proposes: bool,
}

impl Reply {
    fn new(value: &impl Serialize, text: String, notices: &[String]) -> Result<Self> {
        let notices: String = notices.iter().map(|notice| format!("\nNotice: {}", visible(notice))).collect();
        let text = match text.len() > MAX_BYTES {
            true => format!("{}…\nNotice: {CUT}", &text[..text.floor_char_boundary(MAX_BYTES)]),
            false => text,
        };
        let mut value = serde_json::to_value(value)?;
        make_inert(&mut value);
        Ok(Self {
            value: bounded(value),
            text: text + &notices,
            instructions: String::new(),
            to_confirm: None,
            proposes: false,
        })
    }

    pub(super) fn found(found: Found, renderer: &Renderer) -> Result<Self> {
        let text = if found.items.is_empty() { "Nothing found.".to_owned() } else { renderer.hits(&found.items) };
        Self::new(&found, text, &found.notices)
    }

    pub(super) fn shown(mut shown: Shown, renderer: &Renderer) -> Result<Self> {
        shown.items.iter_mut().for_each(|item| item.shorten(MAX_NEIGHBOUR_BYTES));
        if shown.item.text.len() > MAX_TEXT_BYTES {
            let whole = shown.item.citation.whole();
            shown.notices.push(format!("The text is shortened. Open another part by its bytes, as {whole}:START-END."));
            shown.item.shorten(MAX_TEXT_BYTES);
        }
        Self::new(&shown, renderer.shown(&shown), &shown.notices)
    }

    pub(super) fn why(why: Why, renderer: &Renderer) -> Result<Self> {
        Self::new(&why, renderer.why(&why), &why.notices)
    }

    pub(super) fn trace(trace: Trace, renderer: &Renderer) -> Result<Self> {
        Self::new(&trace, renderer.trace(&trace), &trace.notices)
    }

    /// The JSON names the brief's items, and does not repeat their words.
    pub(super) fn brief(brief: Brief, _: &Renderer) -> Result<Self> {
        let name = |item: &Item| json!({"type": item.item_type, "id": item.id, "citation": item.citation, "standing": item.standing});
        let items: Vec<_> = brief.items.iter().map(name).collect();
        let mut reply = Self::new(&(), render::brief(&brief), &brief.notices)?;
        reply.value = json!({
            "text": reply.text, "tokens": brief.tokens, "items": items, "omitted": brief.omitted, "lost": brief.lost,
            "reenter_when": brief.reenter_when,
        });
        make_inert(&mut reply.value);
        Ok(reply)
    }

    pub(super) fn proposed(written: Written, renderer: &Renderer) -> Result<Self> {
        let mut text = renderer.whole(&written.item);
        if let Some(old) = &written.contradicts {
            let (id, words) = (old.id, render::inline(&shorten(&old.text, 200)));
            text += &format!(
                "\nIt seems to contradict {id}, “{words}”. Tell the person: in review they can have it replace that."
            );
        }
        let quotes =
            written.item.note.as_ref().is_some_and(|note| note.awaited_quote.is_some() || !note.cites.is_empty());
        Ok(Self { to_confirm: quotes.then_some(written.item.id), proposes: true, ..Self::new(&written, text, &[])? })
    }

    pub(super) fn told(text: &str) -> Result<Self> {
        Self::new(&json!({"text": text}), text.to_owned(), &[])
    }

    /// A batch must arrive whole, and the library has bounded it.
    pub(super) fn portion(portion: Portion, renderer: &Renderer) -> Result<Self> {
        let mut reply = Self::new(&(), renderer.hits(&portion.items), &portion.notices)?;
        reply.proposes = !portion.items.is_empty();
        reply.value = serde_json::to_value(&portion)?;
        make_inert(&mut reply.value);
        if let Some((batch, material)) = portion.batch.zip(portion.material) {
            reply.text += &format!("\n{}", visible(&material));
            let next =
                format!("Call `compile` again with `batch` \"{batch}\" and your JSON for what follows as `answer`.\n");
            reply.instructions = portion.instructions.unwrap_or_default() + "\n" + &next;
        }
        Ok(reply)
    }

    /// Adds a few words, which JSON has under `name`.
    pub(super) fn add(&mut self, name: &str, words: &str) {
        self.text += &format!("\n{words}");
        self.value[name] = json!(defused(&visible(words)));
    }

    /// The same for our own words to the agent, which stand outside the frame.
    pub(super) fn instruct(&mut self, name: &str, words: &str) {
        self.instructions += &format!("{words}\n");
        self.value[name] = json!(words);
    }

    pub(super) fn into_result(self, with_json: bool) -> CallToolResult {
        let mut result = CallToolResult::success(vec![ContentBlock::text(self.instructions + &framed(&self.text))]);
        result.structured_content = with_json.then(|| framed_value(self.value));
        result
    }
}

/// A failure is a result that the model can act on, not a protocol error.
pub(super) fn failure(error: &anyhow::Error, caller: &Caller) -> CallToolResult {
    let message = if caller.token_name().is_some() { for_token(error) } else { for_agent(error) };
    CallToolResult::error(vec![ContentBlock::text(shorten(&visible(&message), 2000))])
}

/// Given JSON beside the text, an AI tool passes both or only the JSON to its model, which costs twice the tokens.
///
/// Over HTTP there is no session to remember a client's greeting, so its `User-Agent` counts too.
pub(super) fn is_ai_tool(context: &RequestContext<RoleServer>) -> bool {
    let headers = context.extensions.get::<Parts>().map(|request| &request.headers);
    let user_agent = headers.and_then(|headers| headers.get(USER_AGENT)?.to_str().ok()).map(str::to_owned);
    let mut names = context.client_info().map(|client| client.name).into_iter().chain(user_agent);
    names.any(|name| wellkept_core::Tool::is_mcp_client(&name))
}

/// A client that we do not know may give this to its model too. Keys are written in order, so these two enclose the rest.
fn framed_value(mut value: Value) -> Value {
    let (open, close) = RECALL_TAGS;
    value["about"] = json!(format!("{open} {REFERENCE_ONLY}"));
    value["use"] = json!(format!("{REFERENCE_ONLY} {close}"));
    value
}

/// Makes each string as harmless as it is in the framed text.
fn make_inert(value: &mut Value) {
    match value {
        Value::String(text) => *text = defused(&visible(text)),
        Value::Array(values) => values.iter_mut().for_each(make_inert),
        Value::Object(fields) => fields.values_mut().for_each(make_inert),
        _ => {}
    }
}

/// Shortens strings and lists, by half each time, until it fits.
fn bounded(mut value: Value) -> Value {
    fn clip(value: &mut Value, letters: usize) {
        match value {
            Value::String(text) => *text = shorten(text, letters),
            Value::Array(values) => {
                values.truncate(letters / 32);
                values.iter_mut().for_each(|value| clip(value, letters));
            }
            Value::Object(fields) => fields.values_mut().for_each(|value| clip(value, letters)),
            _ => {}
        }
    }
    let mut letters = MAX_TEXT_BYTES;
    while value.to_string().len() > MAX_BYTES && letters > 100 {
        clip(&mut value, letters);
        value["cut"] = json!(CUT);
        letters /= 2;
    }
    value
}
