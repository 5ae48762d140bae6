//! Puts a digest into lines. Each cites one turn, which is read from its sealed body.

use std::collections::HashSet;
use std::ops::Range;

use jiff::Timestamp;
use serde::Serialize;

use crate::domain::deed::{Task, TaskState, file_name, is_absolute};
use crate::domain::digest::{Check, Cited, Digest, Objection, Severity, TurnRef, errors, is_merge};
use crate::text::{counted, gist};
use crate::vault::snapshot::Snapshot;
use crate::{Citation, Deed, Error, Item, Origin, Result, shorten};

/// How many of each list get a line, the latest first.
const MOST_OF_A_LIST: usize = 8;
const MOST_FILES: usize = 12;
const FEW_FILES: usize = 4;

/// One line of a conversation's digest.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct DigestLine {
    /// Such as `goal`, `left to do` or `edited`.
    pub label: &'static str,
    pub citation: Citation,
    /// Whose words `text` quotes. Otherwise it tells of what was done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    pub text: String,
    /// How soon somebody who carries on needs it; 0 is first.
    #[serde(skip)]
    pub(crate) need: usize,
    #[serde(skip)]
    pub(crate) turn: Item,
}

impl DigestLine {
    /// `turn` has been cut to the words to quote.
    pub(crate) fn quoting(label: &'static str, need: usize, turn: Item) -> Self {
        Self { label, citation: turn.citation, origin: turn.origin, text: gist::plain(&turn.text), need, turn }
    }
}

/// Writes the lines of one digest.
pub(crate) struct Lines<'a> {
    snapshot: &'a Snapshot<'a>,
    digest: &'a Digest,
    /// About how much is quoted of a request. Other quotes are in proportion.
    bytes: usize,
    lines: Vec<DigestLine>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot<'a>, digest: &'a Digest, bytes: usize) -> Self {
        Self { snapshot, digest, bytes, lines: Vec::new() }
    }

    /// All that somebody needs to carry on, in the order in which to read it.
    pub(crate) fn whole(mut self) -> Result<Vec<DigestLine>> {
        self.goal(1)?;
        self.earlier_requests()?;
        self.answers()?;
        self.objections()?;
        self.tasks_done()?;
        if self.digest.report.as_ref().is_some_and(|report| Some(report.turn) != self.digest.last_reply) {
            self.report(4)?;
        }
        self.ending()?;
        self.errors()?;
        Ok(self.lines)
    }

    /// Where it stopped, and what is left.
    pub(crate) fn stop(mut self) -> Result<Vec<DigestLine>> {
        self.goal(3)?;
        self.ending()?;
        Ok(self.lines)
    }

    /// The last exchange, and what is left or fails.
    pub(crate) fn in_short(&mut self) -> Result<()> {
        self.last_words()?;
        self.tasks_left()?;
        if self.digest.last_test.iter().chain(&self.digest.failing_check).any(|check| check.what.failed) {
            self.checks()?;
        }
        self.pull_request()
    }

    pub(crate) fn finish(self) -> Vec<DigestLine> {
        self.lines
    }

    fn ending(&mut self) -> Result<()> {
        self.last_words()?;
        self.tasks_left()?;
        self.files(MOST_FILES)?;
        self.checks()?;
        self.commits()?;
        self.pull_request()
    }

    /// Its plan, or else its first request.
    pub(crate) fn first_goal(&mut self, need: usize) -> Result<()> {
        let Digest { goal, plan, last_request, .. } = *self.digest;
        let bytes = self.bytes;
        match plan {
            Some(_) => self.quote("plan", need, plan, |text| Some(gist::of_plan(text, bytes))),
            None => self.quote("asked", need, goal.or(last_request), |text| Some(gist::of_request(text, bytes))),
        }
    }

    /// The request that was being worked on at `time`.
    pub(crate) fn request_before(&mut self, time: Timestamp, need: usize) -> Result<()> {
        let (request, bytes) = (self.digest.requests.iter().rfind(|request| request.at <= time), self.bytes);
        self.quote("asked", need, request.copied(), |text| Some(gist::of_request(text, bytes)))
    }

    /// What it was for and what came of it, in two lines. Commits say both better than a request does.
    pub(crate) fn summary(&mut self, need: usize) -> Result<()> {
        let before = self.lines.len();
        self.quote("plan", need, self.digest.plan, gist::of_heading)?;
        let has_plan = self.lines.len() > before;
        self.commits()?;
        if self.lines.last().is_none_or(|line| line.label != "committed") {
            if !has_plan {
                self.first_goal(need)?;
            }
            let only_edited = self.digest.report.is_none() && !self.digest.edited().is_empty();
            if only_edited { self.files(FEW_FILES)? } else { self.report(need)? }
        }
        self.lines.iter_mut().skip(before).for_each(|line| line.need = need);
        Ok(())
    }

    /// What a subagent reported, edited and left failing.
    pub(crate) fn of_subagent(mut self, need: usize) -> Result<Vec<DigestLine>> {
        self.report(0)?;
        self.files(MOST_FILES)?;
        self.checks()?;
        Ok(self.lines.into_iter().map(|line| DigestLine { need: need + line.need, ..line }).collect())
    }

    /// The assistant's account of its work, or else its last words.
    fn report(&mut self, need: usize) -> Result<()> {
        let bytes = self.bytes * 3 / 2;
        match &self.digest.report {
            Some(report) => self.quote("reported", need, Some(report.turn), |text| gist::of_reply(text, bytes)),
            None => self.outcome(need),
        }
    }

    fn goal(&mut self, need: usize) -> Result<()> {
        let Digest { goal, plan, .. } = *self.digest;
        let bytes = self.bytes;
        if goal != plan && self.digest.is_goal_a_plan {
            self.quote("first plan", need, goal, |text| Some(gist::of_plan(text, bytes)))?;
        } else if goal != plan && goal != self.digest.last_request {
            self.quote("first request", need, goal, |text| Some(gist::of_request(text, bytes)))?;
        }
        self.quote("plan", need, plan, |text| Some(gist::of_plan(text, 2 * bytes)))
    }

    fn earlier_requests(&mut self) -> Result<()> {
        let Digest { goal, last_request, requests, objections, .. } = self.digest;
        let objects = |request: &TurnRef| objections.iter().any(|it| it.turn.citation.id == request.citation.id);
        let others =
            requests.iter().filter(|request| ![*goal, *last_request].contains(&Some(**request)) && !objects(request));
        let bytes = self.bytes * 2 / 3;
        for (age, request) in latest(others) {
            self.quote("asked", 4 + age, Some(*request), |text| Some(gist::of_request(text, bytes)))?;
        }
        Ok(())
    }

    pub(crate) fn answers(&mut self) -> Result<()> {
        for (age, answer) in latest(self.digest.answers.iter()) {
            let question = answer.what.map(|question| self.turn(question)).transpose()?.flatten();
            let bytes = self.bytes;
            if let Some(mut line) =
                self.quoted("chose", 4 + age, answer.turn.citation, |text| Some(gist::of_request(text, bytes)))?
            {
                line.text.extend(question.map(|question| format!(" (asked: {})", shorten(&question.text, 160))));
                self.lines.push(line);
            }
        }
        Ok(())
    }

    fn objections(&mut self) -> Result<()> {
        latest(self.digest.objections.iter())
            .into_iter()
            .try_for_each(|(age, objection)| self.objection(objection, 3 + age / 2))
    }

    pub(crate) fn objection(&mut self, Cited { turn, what }: &Cited<Objection>, need: usize) -> Result<()> {
        let label = match what.severity {
            Severity::Correction => "corrected",
            Severity::Prohibition => "ruled out",
            Severity::Reversal => "took back",
        };
        match turn.citation.range() {
            Some(words) => self.quote(label, need, Some(*turn), |_| Some(words)),
            None if what.files.is_empty() => self.tell(label, need, *turn, "a commit, by git revert".to_owned()),
            None => self.tell(label, need, *turn, format!("its edits of {}", paths(what.files.iter()))),
        }
    }

    /// What the assistant had said and edited before an objection.
    pub(crate) fn attempt(&mut self, Cited { turn, what }: &Cited<Objection>, need: usize) -> Result<()> {
        let bytes = self.bytes;
        let said = what.after.map(|after| self.quoted("after", need, after, |text| gist::of_reply(text, bytes)));
        self.lines.extend(said.transpose()?.flatten());
        let names_files = turn.citation.range().is_some() && !what.files.is_empty();
        if names_files { self.tell("and edits of", need, *turn, paths(what.files.iter())) } else { Ok(()) }
    }

    fn last_words(&mut self) -> Result<()> {
        let Digest { last_request, last_reply, cut_off_at, .. } = *self.digest;
        let bytes = self.bytes;
        let request = |text: &str| Some(gist::of_request(text, bytes));
        // "Yes" says nothing without the request before it.
        let before = self.digest.requests.last().copied().filter(|before| Some(*before) != last_request);
        if self.lines.iter().all(|line| Some(line.citation) != before.map(|before| before.citation)) {
            self.quote("asked", 2, before.filter(|before| Some(*before) != self.digest.goal), request)?;
        }
        let is_answered = last_reply.zip(last_request).is_none_or(|(reply, request)| request.at <= reply.at);
        if !is_answered {
            self.outcome(2)?;
        }
        // It may be there already, as an objection.
        self.lines.retain(|line| Some(line.citation.id) != last_request.map(|request| request.citation.id));
        self.quote("last request", 0, last_request, request)?;
        if is_answered {
            self.outcome(1)?;
        }
        let Some(last) = cut_off_at.map(|last| self.turn(last.citation)).transpose()?.flatten() else { return Ok(()) };
        if let Some(call) = cut_off_at.filter(|_| last.action) {
            let doing = last.work.deeds.iter().find_map(|deed| match deed {
                Deed::Edit { path, .. } => Some(format!("editing {path}")),
                Deed::Run { command } => Some(format!("running {}", shorten(command.lines().next()?, 100))),
                _ => None,
            });
            doing.map(|doing| self.tell("cut off at", 3, call, doing)).transpose()?;
        }
        Ok(())
    }

    fn outcome(&mut self, need: usize) -> Result<()> {
        let bytes = self.bytes * 3 / 2;
        self.quote("last said", need, self.digest.last_reply, |text| gist::of_reply(text, bytes))
    }

    pub(crate) fn tasks_left(&mut self) -> Result<()> {
        let state = |task: &Task| if task.state == Some(TaskState::Started) { " (begun)" } else { "" };
        let words = |task: &Cited<Task>| format!("{}{}", shorten(&task.what.text, 120), state(&task.what));
        self.list("left to do", 0, self.digest.open_tasks().map(|task| (task.turn, words(task))).collect(), 30)
    }

    fn tasks_done(&mut self) -> Result<()> {
        let done = self.digest.tasks.iter().filter(|task| task.what.state == Some(TaskState::Done));
        self.list("done", 4, done.map(|task| (task.turn, shorten(&task.what.text, 100))).collect(), MOST_FILES)
    }

    fn files(&mut self, most: usize) -> Result<()> {
        let edited = self.digest.edited();
        let Some(last) = edited.first() else { return Ok(()) };
        let more = edited.len().checked_sub(most + 1).map(|more| format!(", and {}", counted(more + 1, "other file")));
        let named = paths(edited.iter().take(most).map(|edit| &edit.what));
        self.tell("edited", 1, last.turn, named + &more.unwrap_or_default())
    }

    fn checks(&mut self) -> Result<()> {
        for (label, check) in [("last test", &self.digest.last_test), ("last check", &self.digest.failing_check)] {
            let Some(Cited { turn, what: Check { command, failed, is_outdated } }) = check else { continue };
            let result = if *failed { "failed" } else { "passed" };
            let since = if *is_outdated { ", and files were edited since" } else { "" };
            self.tell(label, 2, *turn, format!("{command} {result}{since}"))?;
        }
        Ok(())
    }

    /// What the checks that still fail have printed.
    fn errors(&mut self) -> Result<()> {
        let failing = self.digest.last_test.iter().chain(&self.digest.failing_check).filter(|check| check.what.failed);
        for check in failing {
            self.quote("it printed", 3, Some(check.turn), errors::first_failure)?;
        }
        Ok(())
    }

    fn commits(&mut self) -> Result<()> {
        let mut commits: Vec<_> = self.digest.commits.iter().rev().collect();
        // An amended or rebased commit is made again under the same subject.
        let mut subjects = HashSet::new();
        commits.retain(|commit| !is_merge(&commit.what.subject) && subjects.insert(&commit.what.subject));
        let words = commits.into_iter().rev().map(|Cited { turn, what }| {
            let id = what.id.as_ref().map(|id| format!("{id} ")).unwrap_or_default();
            (*turn, id + &shorten(&what.subject, 100))
        });
        self.list("committed", 3, words.collect(), (self.bytes / 40).clamp(3, MOST_OF_A_LIST))
    }

    pub(crate) fn pull_request(&mut self) -> Result<()> {
        let Some(last) = self.digest.pull_requests.last() else { return Ok(()) };
        self.tell("pull request", 2, last.turn, last.what.clone())
    }

    /// One line for the last `most` of these, which cites the latest.
    fn list(&mut self, label: &'static str, need: usize, entries: Vec<(TurnRef, String)>, most: usize) -> Result<()> {
        let Some(turn) = entries.iter().map(|(turn, _)| *turn).max_by_key(|turn| turn.at) else { return Ok(()) };
        let earlier = entries.len().saturating_sub(most);
        let mut texts: Vec<String> = entries.into_iter().skip(earlier).map(|(_, text)| text).collect();
        texts.extend((earlier > 0).then(|| format!("and {earlier} earlier")));
        self.tell(label, need, turn, texts.join("; "))
    }

    fn tell(&mut self, label: &'static str, need: usize, turn: TurnRef, text: String) -> Result<()> {
        let Some(mut turn) = self.turn(turn.citation)? else { return Ok(()) };
        turn.shorten(100);
        self.lines.push(DigestLine { label, citation: turn.citation, origin: None, text, need, turn });
        Ok(())
    }

    fn quote(&mut self, label: &'static str, need: usize, turn: Option<TurnRef>, choose: impl Choice) -> Result<()> {
        let line = turn.map(|turn| self.quoted(label, need, turn.citation, choose)).transpose()?;
        if let Some(line) = line.flatten() {
            // People send the same words again after an interruption.
            self.lines.retain(|earlier| earlier.text != line.text);
            self.lines.push(line);
        }
        Ok(())
    }

    fn quoted(
        &self,
        label: &'static str,
        need: usize,
        turn: Citation,
        choose: impl Choice,
    ) -> Result<Option<DigestLine>> {
        let Some(mut turn) = self.turn(turn)? else { return Ok(None) };
        let Some(words) = choose(&turn.text) else { return Ok(None) };
        turn.keep_only(words);
        Ok(Some(DigestLine::quoting(label, need, turn)))
    }

    /// `None` if its seal is broken, or it was not known at the time asked about.
    fn turn(&self, citation: Citation) -> Result<Option<Item>> {
        match self.snapshot.item(citation.whole()) {
            Err(Error::NotFound(_)) => Ok(None),
            outcome => self.snapshot.unless_damaged(outcome),
        }
    }
}

/// Chooses the words to quote of a turn.
trait Choice: FnOnce(&str) -> Option<Range<usize>> {}
impl<F: FnOnce(&str) -> Option<Range<usize>>> Choice for F {}

/// The last few in their order, each with how many come after it.
fn latest<T>(all: impl DoubleEndedIterator<Item = T>) -> Vec<(usize, T)> {
    let mut latest: Vec<_> = all.rev().take(MOST_OF_A_LIST).enumerate().collect();
    latest.reverse();
    latest
}

/// Files of one folder name it once.
pub(crate) fn paths<'p>(paths: impl Iterator<Item = &'p String>) -> String {
    let mut folders: Vec<(&str, Vec<&str>)> = Vec::new();
    let (outside, inside): (Vec<_>, Vec<_>) = paths.partition(|path| is_absolute(path));
    for path in inside.into_iter().chain(outside) {
        let (folder, name) = path.split_at(path.len() - file_name(path).len());
        match folders.iter_mut().find(|(known, _)| *known == folder) {
            Some((_, names)) => names.push(name),
            None => folders.push((folder, vec![name])),
        }
    }
    let written = |(folder, names): (&str, Vec<&str>)| match names.len() > 1 && !folder.is_empty() {
        true => format!("{folder}{{{}}}", names.join(", ")),
        false => format!("{folder}{}", names.join(", ")),
    };
    folders.into_iter().map(written).collect::<Vec<_>>().join(", ")
}
