//! Finding things again, by words and by meaning.
//!
//! A [`question`] and a [`scope`] give [`clues`], and with a model, [`meaning`]. From these, [`shortlist`] picks
//! stretches, [`rank`] scores their rows by the formula in [`signals`], and [`hits`] makes results of the best.

pub(crate) mod bearing;
mod clues;
mod confidence;
pub(crate) mod coverage;
mod dates;
pub(crate) mod embedding;
mod excerpt;
mod hits;
mod meaning;
mod names;
mod neighbourhood;
pub(crate) mod query;
pub(crate) mod question;
mod rank;
mod repeats;
mod scope;
mod shortlist;
mod sieve;
mod signals;
mod spelling;
pub(crate) mod tiers;
pub(crate) mod usage;
