//! One file while it is being read: where its turns and its problems go, and why reading may stop.
//!
//! A bad record is reported and skipped. Only a [`Stop`] ends the file, and only a failed sink ends the import.

use std::io;

use super::sink::{Extra, Sink};
use super::turn_builder::TurnBuilder;
use crate::{Error, Problem, Result};

/// How many bad records of one file are reported one by one.
const REPORTED_FAULTS: u64 = 100;

/// Why a file was not read to its end.
pub(crate) enum Stop {
    /// It is no conversation of a known format. The text may say more.
    Unknown(Option<String>),
    /// Its JSON is broken, so its format cannot be told.
    Malformed(Problem),
    Unreadable(String),
    /// The sink failed, which ends the whole import.
    Sink(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Sink(error)
    }
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::Unreadable(match cause.kind() {
            io::ErrorKind::FileTooLarge => cause.to_string(),
            _ => format!("cannot be read: {cause}. Check the file and import it again."),
        })
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Stop {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Unreadable(format!("the database cannot be read: {cause}. Close the tool that uses it and import again."))
    }
}

pub(crate) struct Reading<'a> {
    pub builder: TurnBuilder<'a>,
    pub sink: &'a mut dyn Sink,
    /// How many records have been skipped.
    pub faults: u64,
}

impl Reading<'_> {
    /// Hands the turns that have been built to the sink.
    pub(crate) fn deliver(&mut self) -> Result<()> {
        self.builder.deliver(self.sink)
    }

    /// Reports that a record was skipped.
    pub(crate) fn fault(&mut self, message: String) {
        self.faults += 1;
        if self.faults <= REPORTED_FAULTS {
            self.sink.problem(Problem::new(self.builder.path, self.builder.line, message));
        }
    }

    /// Reports what was only counted on the way. Returns whether the file held anything at all.
    pub(crate) fn close(self) -> bool {
        self.builder.passed_over.iter().for_each(|what| self.sink.extra(Extra::LeftOut((*what).to_owned())));
        let mut problems = self.builder.omissions();
        if self.faults > REPORTED_FAULTS {
            let message = format!("{} more records were skipped.", self.faults - REPORTED_FAULTS);
            problems.push(Problem::new(self.builder.path, None, message));
        }
        let held_something = self.builder.found > 0 || self.builder.is_unused || !problems.is_empty();
        problems.into_iter().for_each(|problem| self.sink.problem(problem));
        held_something
    }
}
