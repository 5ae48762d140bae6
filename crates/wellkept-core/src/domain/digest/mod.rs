//! A digest: what one conversation came to. Lists, `show`, briefs and `why` all read this one thing.
//!
//! It is extracted, extended turn by turn, and a source for nothing. It points at turns rather than holding their words,
//! so whoever shows a line of it reads the sealed turn.

mod calls;
pub(crate) mod commands;
pub(crate) mod errors;
mod objections;
#[cfg(test)]
mod tests;
mod title;

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::calls::edited_paths;
use self::errors::{Fix, Troubles};
pub(crate) use self::objections::{Objection, Severity};
use self::title::Title;
use super::deed::{Deed, Task, TaskState};
use super::segment::Turn;
use crate::text::{counted, gist};
use crate::{Citation, Origin, Via};

/// Anything shorter is a "yes" or a "go on".
const SUBSTANTIAL_BYTES: usize = 20;
/// The latest so many of each list are kept, so that a hook's capture costs no more as a conversation grows.
const MOST_KEPT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TurnRef {
    pub citation: Citation,
    pub at: Timestamp,
}

/// Something, and the turn that shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cited<T> {
    pub turn: TurnRef,
    pub what: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Commit {
    /// Unknown if git was told to be quiet.
    pub id: Option<String>,
    pub subject: String,
    pub branch: Option<String>,
}

/// A run of a test, a linter or a build, cited by its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Check {
    pub command: String,
    pub failed: bool,
    /// Files have been edited since.
    pub is_outdated: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub folder: Option<String>,
    title: Title,
    /// The branch of its last turn.
    pub branch: Option<String>,
    /// The branches on which it edited or committed, the latest last.
    pub worked_on: Vec<String>,
    /// The first request or plan.
    pub goal: Option<TurnRef>,
    pub is_goal_a_plan: bool,
    /// The latest.
    pub plan: Option<TurnRef>,
    /// The person's requests that say something by themselves.
    pub requests: Vec<TurnRef>,
    /// Their last words, however few.
    pub last_request: Option<TurnRef>,
    /// The person's answers, each with the turn that asked.
    pub answers: Vec<Cited<Option<Citation>>>,
    pub objections: Vec<Cited<Objection>>,
    /// The assistant's last turn that says something.
    pub last_reply: Option<TurnRef>,
    /// Its account of the longest run of edits, with their number. The last reply is often about something else.
    pub report: Option<Cited<usize>>,
    /// The last turn of the dialogue, unless that is a finished reply.
    pub cut_off_at: Option<TurnRef>,
    pub tasks: Vec<Cited<Task>>,
    /// The latest last.
    edited: Vec<Cited<String>>,
    failed_edits: Vec<Citation>,
    pub last_test: Option<Cited<Check>>,
    /// The last linter or build, if it failed.
    pub failing_check: Option<Cited<Check>>,
    pub commits: Vec<Cited<Commit>>,
    /// Their addresses.
    pub pull_requests: Vec<Cited<String>>,
    pub fixes: Vec<Fix>,

    /// Calls whose results have not come.
    open_calls: Vec<Cited<(u32, Vec<Deed>)>>,
    has_results: bool,
    /// A command that went on after its call had returned.
    running: Option<Cited<String>>,
    last_said: Option<Citation>,
    /// Since the last request.
    has_acted: bool,
    edits_since_request: usize,
    troubles: Troubles,
}

impl Digest {
    pub(crate) fn beginning_in(folder: Option<String>) -> Self {
        Self { folder, ..Self::default() }
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.title.text()
    }

    /// The branch that its work belongs to. People often go back to their main branch at the end.
    pub(crate) fn work_branch(&self) -> Option<&str> {
        self.worked_on.last().or(self.branch.as_ref()).map(String::as_str)
    }

    pub(crate) fn is_on(&self, branch: &str) -> bool {
        self.branch.iter().chain(&self.worked_on).any(|own| own == branch)
    }

    /// The files that it edited, the latest first.
    pub(crate) fn edited(&self) -> Vec<Cited<String>> {
        let mut edited = self.edited.clone();
        for call in &self.open_calls {
            edited_paths(&call.what.1).for_each(|path| put_last(&mut edited, call.turn, path));
        }
        edited.reverse();
        edited
    }

    pub(crate) fn open_tasks(&self) -> impl Iterator<Item = &Cited<Task>> {
        self.tasks.iter().filter(|task| !matches!(task.what.state, Some(TaskState::Done | TaskState::Dropped)))
    }

    /// What it did, in counts. `None` if it was only talk.
    pub(crate) fn summary(&self) -> Option<String> {
        let count = |count: usize, noun: &str, verb: &str| (count > 0).then(|| counted(count, noun) + verb);
        let tests = self.last_test.as_ref().filter(|test| !test.what.is_outdated);
        let parts = [
            count(self.edited().len(), "file", " edited"),
            count(self.commits.len(), "commit", ""),
            tests.map(|test| if test.what.failed { "tests failed" } else { "tests passed" }.to_owned()),
            count(self.open_tasks().count(), "task", " left"),
        ];
        let mut parts: Vec<String> = parts.into_iter().flatten().collect();
        parts.extend(self.cut_off_at.filter(|_| !parts.is_empty()).map(|_| "cut off".to_owned()));
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// Takes in the next turn, which was sealed at `recorded`.
    pub(crate) fn extend(&mut self, turn: &Turn, recorded: Timestamp) {
        let said = &turn.said;
        if said.abandoned {
            return;
        }
        let here = TurnRef { citation: turn.citation, at: said.at.unwrap_or(recorded) };
        if said.facts.branch.is_some() {
            self.branch.clone_from(&said.facts.branch);
        }
        let mut refused = Vec::new();
        if let Some(call) =
            said.facts.result_of.and_then(|call| self.open_calls.iter().rposition(|open| open.what.0 == call))
        {
            let call = self.open_calls.remove(call);
            refused.extend(edited_paths(&call.what.1).map(str::to_owned));
            self.settle(&call, Some((here, turn)));
        } else if let Some(command) =
            self.running.take_if(|_| said.origin == Origin::External && commands::tells_of_exit(&said.text))
        {
            self.take_result(command, here, turn);
        }
        self.has_results |= said.facts.result_of.is_some();
        match (said.origin, said.via) {
            (Origin::Person, Some(Via::Command)) => self.title.offer_command(&said.text),
            (Origin::Person, Some(Via::Answer)) => self.answers.push(Cited { turn: here, what: self.last_said }),
            (Origin::Person, _) => self.take_request(here, turn, refused),
            (Origin::Agent, _) if said.facts.deeds.contains(&Deed::Plan) => self.take_plan(here, &said.text),
            (Origin::Agent, _) if said.action => (self.has_acted, self.cut_off_at) = (true, Some(here)),
            (Origin::Agent, _) => self.take_reply(here, &said.text),
            _ => {}
        }
        self.take_deeds(here, turn);
        self.drop_oldest();
    }

    /// `refused` are the files of an edit that was stopped with these words.
    fn take_request(&mut self, here: TurnRef, turn: &Turn, refused: Vec<String>) {
        let (text, is_refusal) = (&turn.said.text, turn.said.via == Some(Via::Feedback));
        if text.len() >= SUBSTANTIAL_BYTES {
            self.requests.push(here);
            self.goal.get_or_insert(here);
        }
        self.title.offer_request(text);
        if let Some((words, severity)) = objections::in_request(text, is_refusal) {
            let since = self.last_request.map_or(Timestamp::MIN, |request| request.at);
            let lately = self.edited().into_iter().filter(|edit| edit.turn.at >= since).map(|edit| edit.what).take(5);
            let files = if is_refusal && severity != Severity::Reversal { refused } else { lately.collect() };
            let what = Objection { severity, after: self.last_reply.map(|reply| reply.citation), files };
            self.objections.push(Cited { turn: here.narrowed(words), what });
        }
        self.troubles.hear(here.citation, text);
        (self.has_acted, self.edits_since_request) = (false, 0);
        self.running = None;
        self.last_request = Some(here);
        self.cut_off_at = Some(here);
    }

    fn take_plan(&mut self, here: TurnRef, text: &str) {
        self.title.offer_plan(text);
        self.is_goal_a_plan |= self.goal.is_none();
        self.goal.get_or_insert(here);
        self.plan = Some(here);
        self.cut_off_at = Some(here);
    }

    fn take_reply(&mut self, here: TurnRef, text: &str) {
        // A call that printed nothing has no result of its own.
        for call in std::mem::take(&mut self.open_calls) {
            self.settle(&call, None);
        }
        let mut statements = gist::statements(text).map(|statement| &text[statement]);
        let first = statements.next();
        let is_telling = first.into_iter().chain(statements).any(gist::is_telling);
        if let Some(statement) = first {
            self.title.offer_reply(statement);
            // What was said of the work is worth more than a later "All tests pass".
            let is_first = self.last_reply.map(|reply| reply.at) <= self.last_request.map(|request| request.at);
            self.last_reply = if is_telling || is_first { Some(here) } else { self.last_reply };
        }
        let longest = self.report.as_ref().map_or(1, |report| report.what);
        if is_telling && self.edits_since_request >= longest && !gist::promises_more(text) {
            self.report = Some(Cited { turn: here, what: self.edits_since_request });
        }
        self.troubles.hear(here.citation, text);
        self.last_said = Some(here.citation);
        // In mere talk, "I will" is about some other day.
        self.cut_off_at = (self.has_acted && gist::promises_more(text)).then_some(here);
    }

    fn drop_oldest(&mut self) {
        fn keep_latest<T>(list: &mut Vec<T>, most: usize) {
            list.drain(..list.len().saturating_sub(most));
        }
        keep_latest(&mut self.requests, MOST_KEPT);
        keep_latest(&mut self.answers, MOST_KEPT);
        keep_latest(&mut self.objections, MOST_KEPT);
        keep_latest(&mut self.tasks, MOST_KEPT);
        keep_latest(&mut self.edited, MOST_KEPT);
        keep_latest(&mut self.failed_edits, MOST_KEPT);
        keep_latest(&mut self.commits, MOST_KEPT);
        keep_latest(&mut self.fixes, MOST_KEPT);
    }
}

impl Commit {
    /// Either id may be shortened.
    pub(crate) fn has_id(&self, id: &str) -> bool {
        self.id.as_ref().is_some_and(|own| own.starts_with(id) || id.starts_with(own))
    }
}

/// Whether a commit's subject is the one that git writes for a merge.
pub(crate) fn is_merge(subject: &str) -> bool {
    subject.starts_with("Merge ")
}

impl TurnRef {
    fn narrowed(self, words: Range<usize>) -> Self {
        Self { citation: self.citation.narrowed(words), ..self }
    }
}

fn put_last(list: &mut Vec<Cited<String>>, turn: TurnRef, name: &str) {
    list.retain(|known| known.what != name);
    list.push(Cited { turn, what: name.to_owned() });
}
