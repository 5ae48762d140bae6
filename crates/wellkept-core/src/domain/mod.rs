//! What is kept: turns, documents, notes, spaces and projects, and what they add up to. Nothing here opens the vault.

pub(crate) mod claim;
pub(crate) mod condition;
pub(crate) mod deed;
pub(crate) mod delegation;
pub(crate) mod digest;
pub(crate) mod document;
pub(crate) mod flag;
mod fold;
pub(crate) mod glossary;
pub(crate) mod graph;
pub(crate) mod kind;
pub(crate) mod markdown;
pub(crate) mod mentions;
pub(crate) mod names;
pub(crate) mod note;
pub(crate) mod project;
pub(crate) mod reaffirmation;
pub(crate) mod relation;
pub(crate) mod revision;
pub(crate) mod segment;
pub(crate) mod shortlist;
pub(crate) mod space;
pub(crate) mod state;
pub(crate) mod turn;
pub(crate) mod wording;

/// Declares an enum whose variants are the same kebab-case words in files, in JSON and on the command line.
macro_rules! vocabulary {
    ($(#[$outer:meta])* $visibility:vis enum $name:ident $variants:tt) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        #[strum(parse_err_ty = crate::Error, parse_err_fn = crate::domain::unknown_word::<$name>)]
        #[derive(strum::VariantNames)]
        #[non_exhaustive]
        $visibility enum $name $variants
    };
}
pub(crate) use vocabulary;

pub(crate) fn unknown_word<T: strum::VariantNames>(word: &str) -> crate::Error {
    crate::Error::invalid(format!("{word:?} is not known here. Use one of: {}.", T::VARIANTS.join(", ")))
}
