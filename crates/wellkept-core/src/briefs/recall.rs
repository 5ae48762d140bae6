//! `recall`: the best hits, each with what is around it, and a write-up in place of several notes on one subject.

use super::write_up::WriteUp;
use crate::search::query;
use crate::work::around::around;
use crate::{Caller, Found, Id, Query, Result};

impl Caller {
    /// Without a model or its vectors, it answers from what it has and says so. Asking for a type gives no write-up.
    pub fn recall(&self, query: &Query) -> Result<Found> {
        self.vault.prepare_model();
        self.read(&query.filter, |snapshot| {
            let mut items = query::recall(snapshot, query)?.items;
            let notes = items.iter().filter(|item| item.note.is_some() && query.types.is_empty() && !query.explain);
            if let Some(write_up) =
                WriteUp::of_hits(snapshot, &notes.map(|it| it.id).collect::<Vec<Id>>(), &query.text)?
            {
                let place = items.iter().position(|item| write_up.stands_for(item.id)).unwrap_or_default();
                items.retain(|item| !write_up.stands_for(item.id));
                items.insert(place, write_up.into_item()?);
            }
            for item in items.iter_mut().filter(|item| item.projection.is_none() && item.connection.is_none()) {
                item.around = around(snapshot, item, false)?;
            }
            Ok(Found { items, notices: snapshot.notices() })
        })
    }
}
