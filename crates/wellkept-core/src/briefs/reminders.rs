//! What has come due, for a conversation that no hook has given a brief.

use super::brief::{Ask, Brief};
use super::builder::BriefBuilder;
use super::journal::{Firings, Holdings, Occasion};
use super::prompt::offer_firing;
use super::resumption;
use crate::domain::shortlist::Shortlist;
use crate::{Caller, Result};

const BUDGET: usize = 400;

impl Caller {
    /// The notes whose time or event has come, if any. They count as fired.
    pub fn reminders(&self) -> Result<Option<Brief>> {
        let (brief, fired) = self.read(&Ask::default().scope(), |snapshot| {
            let mut waiting = snapshot.shortlisted(Shortlist::Conditional)?;
            waiting.retain(|entry| resumption::applies(snapshot, entry));
            let mut builder = BriefBuilder::new(snapshot, "Due now", BUDGET);
            let fired = offer_firing(snapshot, &mut builder, &waiting, |it| it.has_come(), &Holdings::default())?;
            Ok((builder.finish(false)?, fired))
        })?;
        if brief.items.is_empty() {
            return Ok(None);
        }
        for item in brief.items.iter().filter(|item| fired.contains_key(&item.id)) {
            Firings::add(self.files(), item.id, self.clock().instant())?;
        }
        self.log_brief(&brief, Occasion::Start, None).map(|()| Some(brief))
    }
}
