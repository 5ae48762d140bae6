//! Tokens: how a program reaches the vault over HTTP. Only the person grants and revokes them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::access::{admits, check_grantable};
use super::snapshot::Snapshot;
use super::{Caller, Filter, Person, Vault};
use crate::domain::note::slug;
use crate::domain::vocabulary;
use crate::id::random;
use crate::store::body::Seal;
use crate::store::files::{Files, to_json};
use crate::store::local::TOKENS;
use crate::store::receipt::Actor;
use crate::{Error, Id, Missing, Result};

const LONGEST_NAME: usize = 32;

vocabulary! {
    /// What a token may do. There is no verb that decides or destroys.
    pub enum Verb {
        /// Accepted notes and documents; never conversations.
        Read,
        /// Includes reading, since a proposal is checked against what it cites.
        Propose,
        /// Send turns, of which the `user` ones count as the person's.
        Capture,
    }
}

/// 256 random bits, which are shown once and never stored.
pub struct Secret(String);

impl Secret {
    pub fn random() -> Self {
        Self(format!("kept_{}", hex::encode(random::<32>())))
    }

    /// Compares hashes, so that the time taken tells nothing of the secret.
    pub fn matches(&self, offered: &str) -> bool {
        Seal::of(self.0.as_bytes()) == Seal::of(offered.as_bytes())
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// What a token is for.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Token {
    pub name: String,
    /// Writes go to the first, unless they name another. For a public token, none means every public space.
    pub spaces: Vec<String>,
    /// Reading alone, if none is given.
    pub verbs: BTreeSet<Verb>,
    /// For outsiders: it reads what is in force in public spaces, and nothing else.
    pub public: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
}

/// A token as it is stored. Its spaces are ids, so that a later space of the same name is not granted.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rights {
    pub name: String,
    pub spaces: Vec<Id>,
    pub verbs: BTreeSet<Verb>,
    pub public: bool,
    created: Timestamp,
}

impl Rights {
    /// The name in receipts, which cannot be mistaken for a tool's or the person's.
    pub(crate) fn author(&self) -> String {
        format!("token-{}", self.name)
    }

    pub(super) fn actor(&self) -> Actor {
        if self.public { Actor::Outsider } else { Actor::Agent(self.author()) }
    }
}

impl Vault {
    /// Whoever holds this secret, unless it is unknown or revoked.
    pub fn bearer(&self, secret: &str) -> Result<Option<Caller>> {
        let rights: Option<Rights> = self.files.read_state(&file_of(secret))?;
        Ok(rights.map(|rights| {
            let caller = self.caller(rights.actor(), None);
            Caller { token: Some(Arc::new(rights)), ..caller }
        }))
    }
}

impl Caller {
    /// The name of the token that the caller came by, if any.
    pub fn token_name(&self) -> Option<&str> {
        self.token.as_ref().map(|token| token.name.as_str())
    }
}

impl Person {
    pub fn grant_token(&self, wanted: &Token) -> Result<(Token, Secret)> {
        let (name, mut verbs, secret) = (slug(&wanted.name), wanted.verbs.clone(), Secret::random());
        if name.is_empty() || name.chars().count() > LONGEST_NAME {
            return Err(Error::invalid(format!("a token needs a name. Use up to {LONGEST_NAME} letters and digits.")));
        }
        if verbs.is_empty() || verbs.contains(&Verb::Propose) {
            verbs.insert(Verb::Read);
        }
        let plan = |snapshot: &Snapshot<'_>, _: &mut _| {
            if stored(self.files())?.iter().any(|(_, rights)| rights.name == name) {
                return Err(Error::refused(format!("the token {name} exists. Revoke it, or choose another name.")));
            }
            let spaces =
                wanted.spaces.iter().map(|name| snapshot.access.space_named(name)).collect::<Result<Vec<_>>>()?;
            let ids = spaces.iter().map(|space| space.id).collect();
            let rights = Rights { name, spaces: ids, verbs, public: wanted.public, created: snapshot.now };
            check_grantable(&rights, &spaces)?;
            self.files().publish(&[(file_of(&secret.0), to_json(&rights).into_bytes())])?;
            Ok(rights)
        };
        Ok((self.write(plan, |snapshot, rights| Ok(describe(snapshot, rights)))?, secret))
    }

    /// Whether a token that names the space reaches it, as the space is now.
    pub fn admits_token(&self, space: &str, is_public: bool) -> Result<bool> {
        let actor = if is_public { Actor::Outsider } else { Actor::Agent(String::new()) };
        self.read(&Filter::default(), |snapshot| Ok(admits(snapshot.access.space_named(space)?, &actor, None)))
    }

    /// In order of name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.read(&Filter::default(), |snapshot| {
            Ok(stored(self.files())?.into_iter().map(|(_, rights)| describe(snapshot, rights)).collect())
        })
    }

    /// It stops working with the next request.
    pub fn revoke_token(&self, name: &str) -> Result<()> {
        let found = stored(self.files())?.into_iter().find(|(_, rights)| rights.name == slug(name));
        let unknown = || Error::NotFound(Missing::Token(name.to_owned()));
        let (file, _) = found.ok_or_else(unknown)?;
        self.files().remove(&file)?;
        self.files().sync_folders_of([file.as_str()].into_iter())
    }
}

fn file_of(secret: &str) -> String {
    format!("{TOKENS}/{}", Seal::of(secret.as_bytes()))
}

fn stored(files: &Files) -> Result<Vec<(String, Rights)>> {
    let mut tokens = Vec::new();
    for file in files.walk(TOKENS)? {
        tokens.extend(files.read_state::<Option<Rights>>(&file)?.map(|rights| (file, rights)));
    }
    tokens.sort_by(|(_, first), (_, second)| first.name.cmp(&second.name));
    Ok(tokens)
}

fn describe(snapshot: &Snapshot<'_>, Rights { name, spaces, verbs, public, created }: Rights) -> Token {
    let named =
        |id: &Id| snapshot.access.space(*id).map_or_else(|| "(forgotten)".to_owned(), |space| space.name.clone());
    Token { name, spaces: spaces.iter().map(named).collect(), verbs, public, created: Some(created) }
}
