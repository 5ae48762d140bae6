//! What every tool's reader is written with. Nothing here knows which tools there are.
//!
//! A reader implements one of the kinds in `format`, and tells a [`TurnBuilder`] what it finds. Readers only parse:
//! redaction, deduplication and sealing happen once, behind the [`Sink`].

pub(super) mod calls;
mod companion;
pub(super) mod database;
pub(super) mod deeds;
pub(super) mod folders;
mod format;
pub(super) mod json;
mod keys;
mod message;
mod own_output;
pub(super) mod prompts;
mod reading;
pub(super) mod records;
mod rewinds;
pub(super) mod sidecar;
mod sink;
pub(super) mod tags;
pub(super) mod tree;
mod turn_builder;
pub(super) mod uri;

pub(crate) use self::companion::{Companion, Stamp};
pub(crate) use self::deeds::{Call, Calls};
pub(crate) use self::format::{DatabaseFormat, JsonFormat, RecordReader, SavableReader, TextFormat};
pub(crate) use self::keys::{Key, OtherKeys, Voice, fingerprint};
pub(crate) use self::reading::{Reading, Stop};
pub(crate) use self::rewinds::{Branches, MessageId, push_within_reach};
pub(crate) use self::sink::{Bookmark, ExportedSpace, Extra, Heading, ParsedMessage, ParsedTurn, Sink};
pub(crate) use self::turn_builder::{Context, TurnBuilder};
