//! Small look-ups for the web pages: activity by day, a turn's position, and a label for each citation.

use std::collections::BTreeMap;

use jiff::civil::Date;

use crate::{Caller, Citation, Filter, Item, Result};

impl Caller {
    /// How many of the conversations asked for ended on each day. Subagents are not counted.
    pub fn activity(&self, filter: &Filter) -> Result<BTreeMap<Date, usize>> {
        self.read(filter, |snapshot| {
            let mut days = BTreeMap::new();
            for conversation in snapshot.conversations()?.iter().filter(|found| found.parent.is_none()) {
                *days.entry(self.clock().zone().to_datetime(conversation.last_active()).date()).or_default() += 1;
            }
            Ok(days)
        })
    }

    /// How many turns of its conversation come before this one.
    pub fn position(&self, turn: Citation) -> Result<usize> {
        self.read(&Filter::default(), |snapshot| {
            snapshot.turn(turn).map(|found| found.placed.turns_before + found.line)
        })
    }

    /// A few words for each citation that can be read. Unlike `show`, this does not count as a use.
    pub fn sketches(&self, citations: &[Citation]) -> Result<Vec<Item>> {
        self.read(&Filter::default(), |snapshot| {
            let mut items = Vec::new();
            for citation in citations {
                items.extend(snapshot.may_read(citation.id)?.then(|| snapshot.sketch(*citation)).transpose()?);
            }
            Ok(items)
        })
    }
}
