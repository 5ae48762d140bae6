//! What the extractor or a model has found, before it is compared with the notes that exist.

use super::known::KnownNote;
use crate::domain::claim::Claim;
use crate::{Basis, Citation, Details, Id, Kind, Standing};

/// A claim whose quote has been found in the evidence.
pub(super) struct Candidate {
    pub text: String,
    pub kind: Kind,
    pub basis: Option<Basis>,
    pub details: Details,
    pub subjects: Vec<String>,
    pub quote: Citation,
    pub more_quotes: Vec<Citation>,
    pub by_person: bool,
    pub project: Option<Id>,
    /// What a model, or the encoder, says that it does to an existing note.
    pub effect: Option<(Effect, Id)>,
    /// It says that something is finished, which matters only if that is an open thread.
    pub only_settles: bool,
}

impl Candidate {
    /// The candidate as a proposal with this id, for later candidates to be compared with.
    pub(super) fn as_known_note(&self, id: Id, claim: Claim) -> KnownNote {
        let kind = self.kind;
        let project = self.project;
        let cites = vec![self.quote];
        KnownNote { id, kind, standing: Standing::Proposed, project, is_closed: false, cites, claim }
    }
}

/// What a candidate does to an existing note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub(super) enum Effect {
    Repeats,
    Replaces,
    Conflicts,
    Closes,
}

/// What came of a number of candidates.
#[derive(Default)]
pub(super) struct Results {
    pub proposals: Vec<Id>,
    pub citations: usize,
    /// Claims that were left out because the person has rejected the very same.
    pub rejected_before: usize,
    /// A model's suggestions whose quote or claim did not pass the checks.
    pub unfounded: usize,
}

impl Results {
    pub(super) fn add(&mut self, more: Self) {
        self.proposals.extend(more.proposals);
        self.citations += more.citations;
        self.rejected_before += more.rejected_before;
    }
}
