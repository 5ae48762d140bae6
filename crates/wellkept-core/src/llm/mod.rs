//! Asks a language model, on behalf of the compiler and of sleep.
//!
//! Every request goes through [`Model::ask`], whatever the provider. Nothing leaves the machine without the space's
//! consent, and no request is made that could exceed a cap on tokens.

mod codex;
pub(crate) mod command;
mod http;
pub(crate) mod schema;
mod servers;
pub(crate) mod settings;

use std::cell::{Cell, OnceCell};

use serde::de::DeserializeOwned;

use self::codex::CodexRoute;
use self::command::{Key, Program};
use self::http::Client;
use self::schema::Schema;
use self::servers::{Anthropic, Ollama, OpenAi};
use self::settings::Service;
use crate::domain::space::Space;
use crate::job_log::fault::{Failure, Fault};
use crate::job_log::{self, Run};
use crate::store::files::Files;
use crate::store::settings::ModelSettings;
use crate::text::tokens::estimate_tokens;
use crate::{Filter, Result};

/// Looks up an environment variable. A key is held for the length of a run and never stored.
pub type Keys<'a> = &'a dyn Fn(&str) -> Option<String>;

const OLLAMA_PORT: u16 = 11434;

struct Request<'a> {
    /// The instructions.
    system: &'a str,
    /// The text that they are to be applied to.
    material: &'a str,
    schema: &'a Schema,
    /// The most tokens that the reply may have.
    reply_tokens: u64,
}

/// A reply that was paid for, whether or not it can be used. The counts are the provider's, if it gave any.
struct Reply {
    text: Result<String, Fault>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

/// One way of reaching a model: an HTTP protocol or a program.
trait Provider {
    fn ask(&self, request: &Request<'_>) -> Result<Reply, Failure>;
}

/// The instructions for one kind of request, and the form of the answer.
pub(crate) struct Prompt {
    pub text: String,
    schema: Schema,
}

impl Prompt {
    /// Takes the text from the person's `prompts/NAME.md`, or uses `default` if that is missing or empty.
    pub(crate) fn read(files: &Files, name: &str, default: &str, schema: Schema) -> Result<Self> {
        let custom = files.read(&format!("prompts/{name}.md"))?;
        let custom = custom.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        let text = custom.as_deref().filter(|custom| !custom.trim().is_empty()).unwrap_or(default);
        Ok(Self { text: crate::domain::markdown::tidy(text), schema })
    }
}

/// The configured model, for the length of one run.
pub(crate) struct Model {
    pub settings: ModelSettings,
    key: Option<String>,
    codex: Result<CodexRoute, Failure>,
    is_local: OnceCell<bool>,
    /// Tokens spent in this run, over all spaces.
    spent: Cell<u64>,
}

impl Model {
    /// The model described in `kept.toml`, if there is one.
    pub(crate) fn configured(files: &Files, keys: Keys<'_>) -> Result<Option<Self>> {
        Ok(ModelSettings::read(files)?.map(|settings| Self::new(settings, keys)))
    }

    pub(crate) fn new(settings: ModelSettings, keys: Keys<'_>) -> Self {
        let key = settings.key_variable().and_then(keys).map(|key| key.trim().to_owned());
        let codex = match settings.service() {
            Service::Codex => CodexRoute::read(keys, &settings.command()),
            _ => Ok(CodexRoute::default()),
        };
        Self { settings, key: key.filter(|key| !key.is_empty()), codex, is_local: OnceCell::new(), spent: Cell::new(0) }
    }

    /// Fails unless the model is on this machine, or the space has been opened to this very model.
    pub(crate) fn check_allowed(&self, space: &Space) -> Result<(), Failure> {
        let destination = self.settings.destination();
        if space.model_allowed.as_ref() == Some(&destination) || self.is_local()? {
            return Ok(());
        }
        let detail = format!(
            "nothing was sent, because {} may take it off this machine. \
             To allow that: kept model allow --space {}",
            self.settings.description(),
            space.name
        );
        Err(Failure { detail, ..Fault::NotAllowed.into() })
    }

    /// Whether the model runs on this machine. A loopback address does not prove it, since Ollama relays its cloud
    /// models through the same port.
    pub(crate) fn is_local(&self) -> Result<bool, Failure> {
        let ModelSettings { name, .. } = &self.settings;
        if !self.settings.is_loopback() || [":cloud", "-cloud"].iter().any(|end| name.to_lowercase().ends_with(end)) {
            return Ok(false);
        }
        if let Some(known) = self.is_local.get() {
            return Ok(*known);
        }
        let port = self.settings.uri().and_then(|uri| uri.port_u16());
        let is_ollama = self.settings.service() == Service::Ollama || port == Some(OLLAMA_PORT);
        let is_relayed = is_ollama && servers::is_relayed(&self.client(), name)?;
        Ok(*self.is_local.get_or_init(|| !is_relayed))
    }

    /// Sends `material` and parses the answer. Fails unless the model read all of it and replied in the form asked for.
    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        run: &mut Run,
        prompt: &Prompt,
        material: &str,
    ) -> Result<T, Failure> {
        // The person may have withdrawn their consent since the last request.
        let space = run.caller.snapshot(&Filter::default())?.access.space_named(&run.space.name)?.clone();
        self.check_allowed(&space)?;
        if let (Some(variable), None) = (self.settings.key_variable(), &self.key) {
            return Err(Fault::Key.with(format_args!("{variable} is not set")));
        }
        let estimate = tokens(&prompt.text) + tokens(material);
        let reply_tokens = self.settings.most_reply_tokens();
        let most = estimate + reply_tokens;
        self.settings.check_caps(run, self.spent.get().saturating_add(most), most)?;

        let provider = self.provider()?;

        // The estimate is recorded first, in case this process ends before the reply comes.
        run.recorder.record_tokens(0, estimate)?;
        let reply = provider.ask(&Request { system: &prompt.text, material, schema: &prompt.schema, reply_tokens });
        let cost = cost(&reply, estimate);
        run.recorder.record_tokens(estimate, cost)?;
        self.spent.set(self.spent.get().saturating_add(cost));

        let reply = reply?;
        if reply.input_tokens.is_some_and(|counted| is_truncated(material, counted)) {
            return Err(Fault::Truncated.into());
        }
        parse(&reply.text?)
    }

    fn provider(&self) -> Result<Box<dyn Provider + '_>, Failure> {
        let settings = &self.settings;
        let model = self.settings.name.clone();
        Ok(match settings.service() {
            Service::Ollama => {
                Box::new(Ollama { client: self.client(), model, context_tokens: settings.context_tokens })
            }
            Service::OpenAi => Box::new(OpenAi { client: self.client(), model, is_local: settings.is_loopback() }),
            Service::Anthropic => Box::new(Anthropic { client: self.client(), model }),
            service => Box::new(Program {
                service,
                argv: settings.command(),
                model,
                timeout: settings.timeout(),
                key: settings.key_variable().zip(self.key.as_deref()).map(|(variable, value)| Key { variable, value }),
                codex: self.codex.as_ref().map_err(Failure::clone)?,
            }),
        })
    }

    fn client(&self) -> Client {
        let key = self.key.iter();
        let headers = match self.settings.service() {
            Service::Anthropic => {
                let version = ("anthropic-version", "2023-06-01".to_owned());
                key.map(|key| ("x-api-key", key.clone())).chain([version]).collect()
            }
            _ => key.map(|key| ("authorization", format!("Bearer {key}"))).collect(),
        };
        Client::new(&self.settings, headers, self.key.clone())
    }
}

impl ModelSettings {
    /// Fails if spending `more` tokens, which makes `in_run` in this run, would exceed the cap for a run or for today.
    pub(crate) fn check_caps(&self, run: &Run, in_run: u64, more: u64) -> Result<(), Failure> {
        let today = job_log::spent_today(&run.caller.vault)?;
        let fits = in_run <= self.tokens_per_run && today.saturating_add(more) <= self.tokens_per_day;
        fits.then_some(()).ok_or_else(|| Fault::Cap.into())
    }
}

pub(crate) fn tokens(text: &str) -> u64 {
    estimate_tokens(text) as u64
}

/// The tokens to count for a request. One that a server turned down is free, and without a count the estimate stands.
fn cost(reply: &Result<Reply, Failure>, estimate: u64) -> u64 {
    match reply {
        Ok(Reply { text, input_tokens, output_tokens }) => {
            let output_tokens = output_tokens.unwrap_or_else(|| text.as_deref().map_or(0, tokens));
            input_tokens.unwrap_or(estimate).saturating_add(output_tokens)
        }
        Err(Failure { fault: Fault::TimedOut | Fault::Command | Fault::Invalid, .. }) => estimate,
        Err(_) => 0,
    }
}

/// Whether the server counted too few input tokens to have read all of `material`. Some cut a prompt silently.
///
/// No tokenizer makes much less than a token of each word, or of every three characters in a script without spaces, or
/// than half our estimate of code and other ASCII. The instructions are not counted, as a server may have them cached.
fn is_truncated(material: &str, input_tokens: u64) -> bool {
    const NEVER_CUT_BELOW: u64 = 1000;
    let unspaced = material.chars().filter(|letter| *letter >= '\u{2e80}').count() / 3;
    let by_words = (material.split_whitespace().count() + unspaced) as u64 * 9 / 10;
    let fewest = by_words.max(tokens(&material.replace(|letter: char| !letter.is_ascii(), "")) / 2);
    fewest > NEVER_CUT_BELOW && (1..fewest).contains(&input_tokens)
}

/// Parses an answer. A command is bound by no schema, and may put it in a code block.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Failure> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    serde_json::from_str(fenced.map_or(text, |(_, inner)| inner)).map_err(|cause| Fault::Invalid.with(cause))
}
