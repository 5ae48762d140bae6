//! The [`TurnBuilder`], which every reader tells what it has found: a conversation, a message, and who said what.
//!
//! It gives each turn its key, and marks Wellkept's own output as recalled, whichever reader met it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::companion::Companion;
use super::deeds::{self, Calls};
use super::json::{self, Loose};
use super::keys::{Key, Voice, fingerprint};
use super::message::Message;
use super::own_output::Others;
use super::rewinds::{Branches, MessageId, Timeline};
use super::sink::{Heading, ParsedMessage, ParsedTurn, Sink};
use super::tags::split_off;
use super::{calls, prompts};
use crate::domain::deed::{Deed, Facts};
use crate::domain::turn::Utterance;
use crate::text::escape::RECALL_TAGS;
use crate::text::time::parse_stamp;
use crate::{Origin, Problem, Result};

/// How many calls to Wellkept, or questions, can be waiting for their results at once.
const OPEN_CALLS: usize = 64;

/// What carries over from one record of a file to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Context {
    pub heading: Heading,
    /// Nobody is at the keyboard.
    pub is_headless: bool,
    /// The branch that is checked out, where the source keeps track of it.
    pub branch: Option<String>,
    /// Kept only for a log, in which a later line can take earlier ones back.
    pub timeline: Option<Timeline>,
    /// Calls whose results will hold Wellkept's own words.
    recalling: VecDeque<(String, Others)>,
    /// Calls that put a question to the person. The result of any other is not theirs, whatever it looks like.
    asking: VecDeque<String>,
}

pub(crate) struct TurnBuilder<'a> {
    pub path: &'a Path,
    pub zone: &'a TimeZone,
    /// When the file last changed, which is all the time that some formats have.
    pub written: Option<Timestamp>,
    pub context: Context,
    pub line: Option<u64>,
    pub companions: Vec<Companion>,
    /// How many turns have been found in this file.
    pub found: u64,
    /// Some turns were not delivered: they are excluded or forgotten, or time was short.
    pub excluded: bool,
    /// The file shows that nothing has been said in it yet, so finding no turn is no cause for doubt.
    pub is_unused: bool,
    message: Message,
    messages: Vec<ParsedMessage>,
    branches: Vec<Branches>,
    /// For each reason, the conversations that were left out for it.
    left_out: BTreeMap<&'static str, Vec<String>>,
    /// What the file holds that is no conversation, and is not taken.
    pub passed_over: std::collections::BTreeSet<&'static str>,
    /// What was wrong with the first time that could not be read.
    bad_time: OnceCell<String>,
}

impl<'a> TurnBuilder<'a> {
    pub(crate) fn new(path: &'a Path, zone: &'a TimeZone, written: Option<Timestamp>) -> Self {
        Self {
            path,
            zone,
            written,
            context: Context::default(),
            line: None,
            companions: Vec::new(),
            found: 0,
            excluded: false,
            is_unused: false,
            message: Message::new(Key::Position(0), None),
            messages: Vec::new(),
            branches: Vec::new(),
            left_out: BTreeMap::new(),
            passed_over: Default::default(),
            bad_time: OnceCell::new(),
        }
    }

    /// Starts a conversation. The turns of the one before must have been delivered.
    pub(crate) fn conversation(&mut self, tool: &str, source: &str) -> &mut Heading {
        self.context.heading = Heading { tool: tool.to_owned(), source: source.to_owned(), ..Heading::default() };
        &mut self.context.heading
    }

    pub(crate) fn heading(&mut self) -> &mut Heading {
        &mut self.context.heading
    }

    /// Starts the conversation of a file that holds just one, unless it has started. The file's name stands in for an id.
    pub(crate) fn sole_conversation(&mut self, tool: &str, source: Option<&str>) -> &mut Heading {
        if self.context.heading.tool.is_empty() {
            let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
            let heading = &mut self.context.heading;
            heading.tool = tool.to_owned();
            heading.source = source.unwrap_or(&name).to_owned();
        }
        self.heading()
    }

    /// Notes the working directory that a record names. The first is the conversation's.
    pub(crate) fn work_in(&mut self, folder: &Value) {
        let Some(folder) = folder.filled().map(Path::new) else { return };
        let heading = self.heading();
        let first = heading.folder.get_or_insert_with(|| folder.to_owned());
        heading.moved_to = (first != folder).then(|| folder.to_owned());
    }

    /// A written time, or seconds or milliseconds since 1970. One that cannot be read is reported.
    pub(crate) fn time(&self, value: &Value) -> Option<Timestamp> {
        /// As seconds this is the year 5138; as milliseconds, 1973.
        const LEAST_MILLISECONDS: f64 = 1e11;
        let time = match value.as_f64() {
            Some(..=0.0) => return None,
            Some(number) => {
                let milliseconds = if number < LEAST_MILLISECONDS { number * 1000.0 } else { number };
                Timestamp::from_millisecond(milliseconds as i64).or_else(|_| parse_stamp(&value.to_string(), self.zone))
            }
            None => parse_stamp(value.filled()?, self.zone),
        };
        time.map_err(|fault| self.bad_time.set(fault)).ok()
    }

    /// Starts a message: what is said next belongs to it.
    pub(crate) fn message(&mut self, key: Key, at: Option<Timestamp>) -> &mut Message {
        self.messages.extend(self.message.take_parsed());
        self.message = Message::new(key, at);
        if let Some(timeline) = &mut self.context.timeline {
            timeline.pass(MessageId::of(&self.message.source));
        }
        &mut self.message
    }

    pub(crate) fn current_message(&mut self) -> &mut Message {
        &mut self.message
    }

    /// The log takes back this message and all after it.
    pub(crate) fn rewind(&mut self, first: MessageId) {
        self.branches.extend(self.context.timeline.as_mut().and_then(|timeline| timeline.rewind(first)));
    }

    pub(crate) fn note_branches(&mut self, branches: Branches) {
        self.branches.push(branches);
    }

    /// Says the text of a prompt. Whatever the tool added to the person's words becomes a system turn.
    pub(crate) fn prompt(&mut self, voice: Voice, text: &str) {
        if !matches!(voice, Voice::Person(_)) {
            return self.say(voice, text);
        }
        let parted = prompts::part(text);
        if !parted.injected.is_empty() {
            self.message.note_unsplit(voice, text);
        }
        self.say(voice, &parted.typed);
        self.say(Voice::System, &parted.injected);
    }

    pub(crate) fn say(&mut self, voice: Voice, text: &str) {
        if voice == Voice::Recalled || !text.contains(RECALL_TAGS.0) {
            return self.push(voice, text);
        }
        // Output may have been cut before the closing tag; a speaker may merely mention the opening one.
        let (rest, recalled) = split_off(text, RECALL_TAGS, matches!(voice, Voice::Output | Voice::System));
        self.push(voice, &rest);
        self.push(Voice::Recalled, &recalled);
    }

    /// Drops boilerplate, except for any of Wellkept's own output in it.
    pub(crate) fn skim(&mut self, text: &str) {
        self.push(Voice::Recalled, &split_off(text, RECALL_TAGS, true).1);
    }

    pub(crate) fn call(&mut self, known: Calls, id: &str, name: &str, input: &Value) {
        let input = &*json::unpacked(input);
        let ours = calls::is_ours(name, input);
        if ours {
            self.say(Voice::Recalled, &calls::describe(name, input));
        } else {
            self.action(id, &calls::describe(name, input));
            deeds::of_call(known, name, input).into_iter().for_each(|deed| self.did(deed));
        }
        self.expect_output(id, if ours { Some(Others::default()) } else { Others::of(&calls::command(input)) });
    }

    pub(crate) fn action(&mut self, call: &str, text: &str) {
        self.say(Voice::Action, text);
        self.latest_facts().into_iter().for_each(|facts| facts.call = Some(fingerprint(call)));
    }

    /// A command that the person ran from the prompt. Its output is that of the call with no id.
    pub(crate) fn shell_escape(&mut self, command: &str) {
        self.say(Voice::COMMAND, &format!("!{}", command.trim()));
        self.did(Deed::Run { command: command.trim().to_owned() });
        self.latest_facts().into_iter().for_each(|facts| facts.call = Some(fingerprint("")));
        self.expect_output("", Others::of(command));
    }

    pub(crate) fn output(&mut self, call: &str, text: &str, failed: bool) {
        let before = self.found;
        match self.context.recalling.iter().find(|(id, _)| id == call).map(|(_, others)| others.split(text)) {
            Some((theirs, ours)) => {
                self.say(Voice::Output, &theirs);
                self.say(Voice::Recalled, &ours);
            }
            None => self.say(Voice::Output, if failed && text.trim().is_empty() { "(no output)" } else { text }),
        }
        self.mark_result(before, call, failed);
    }

    /// What was said when a call was not allowed to run.
    pub(crate) fn refusal(&mut self, call: &str, voice: Voice, text: &str) {
        let before = self.found;
        self.say(voice, text);
        self.mark_result(before, call, true);
    }

    /// Marks the first turn that was found after `before` others.
    fn mark_result(&mut self, before: u64, call: &str, failed: bool) {
        let place = self.message.turns.len() - (self.found - before) as usize;
        if let Some(turn) = self.message.turns.get_mut(place) {
            turn.said.facts.result_of = Some(fingerprint(call));
            turn.said.facts.failed = failed;
        }
    }

    pub(crate) fn plan(&mut self, text: &str) {
        self.say(Voice::Agent, text);
        if !text.trim().is_empty() {
            self.did(Deed::Plan);
        }
    }

    /// Adds a deed to what has just been said.
    pub(crate) fn did(&mut self, deed: Deed) {
        if let Some(facts) = self.latest_facts() {
            facts.deeds.push(deed);
        }
    }

    fn latest_facts(&mut self) -> Option<&mut Facts> {
        let said =
            self.message.turns.iter_mut().map(|turn| &mut turn.said).rfind(|said| said.origin != Origin::Recalled);
        said.map(|said| &mut said.facts)
    }

    pub(crate) fn expect_answer(&mut self, call: &str) {
        self.context.asking.push_front(call.to_owned());
        self.context.asking.truncate(OPEN_CALLS);
    }

    pub(crate) fn asked(&self, call: &str) -> bool {
        self.context.asking.iter().any(|id| id == call)
    }

    fn expect_output(&mut self, call: &str, beside_ours: Option<Others>) {
        let recalling = &mut self.context.recalling;
        recalling.retain(|(id, _)| id != call);
        if let Some(others) = beside_ours {
            recalling.push_front((call.to_owned(), others));
            recalling.truncate(OPEN_CALLS);
        }
    }

    /// Notes that a conversation was not imported. The reason follows "left out as".
    pub(crate) fn leave_out(&mut self, reason: &'static str, name: &str) {
        self.left_out.entry(reason).or_default().push(name.to_owned());
    }

    fn push(&mut self, voice: Voice, text: &str) {
        let text = text.trim_end().trim_start_matches(['\r', '\n']);
        if text.is_empty() {
            return;
        }
        let key = self.message.next_key(voice, text);
        let Message { source, at, speaker, abandoned, .. } = &self.message;
        let said = Utterance {
            source: source.clone(),
            origin: voice.origin_and_letter().0,
            via: if let Voice::Person(via) = voice { Some(via) } else { None },
            speaker: speaker.clone(),
            at: *at,
            action: voice == Voice::Action,
            abandoned: *abandoned,
            headless: self.context.is_headless && matches!(voice, Voice::Person(_)),
            facts: Facts { branch: self.context.branch.clone(), ..Facts::default() },
            text: text.to_owned(),
        };
        self.found += 1;
        self.message.turns.push(ParsedTurn { key, line: self.line, said });
    }

    pub(crate) fn deliver(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.messages.extend(self.message.take_parsed());
        let heading = &self.context.heading;
        if !(self.messages.is_empty() && self.branches.is_empty()) && sink.excludes(heading) {
            self.messages.clear();
            self.branches.clear();
            self.excluded = true;
        }
        self.messages.drain(..).try_for_each(|message| sink.message(heading, message))?;
        self.branches.drain(..).for_each(|branches| sink.branches(heading, branches));
        Ok(())
    }

    /// One problem for each reason that conversations were left out, and one for times that were.
    pub(crate) fn omissions(&self) -> Vec<Problem> {
        let describe = |(reason, names): (&&str, &Vec<String>)| {
            let count =
                if names.len() == 1 { "1 conversation".to_owned() } else { format!("{} conversations", names.len()) };
            let (shown, more) = if names.len() > 3 { (&names[..3], ", …") } else { (&names[..], "") };
            Problem::new(self.path, None, format!("{count} left out as {reason}: {}{more}", shown.join(", ")))
        };
        let undated = self.bad_time.get().map(|fault| format!("some turns were kept without their own time: {fault}"));
        self.left_out
            .iter()
            .map(describe)
            .chain(undated.map(|message| Problem::new(self.path, None, message)))
            .collect()
    }
}
