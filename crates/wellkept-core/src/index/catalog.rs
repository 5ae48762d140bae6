//! The catalog: the state of the ledgers in SQLite, for looking things up. It knows nothing of who is asking.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use jiff::Timestamp;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, ToSql};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::words::Words;
use crate::domain::project::groups::Projects;
use crate::domain::revision::Revision;
use crate::domain::space::{PERSONAL, Space};
use crate::store::body::Seal;
use crate::store::files::{Files, to_json};
use crate::{Citation, Error, Id, Result};

pub(super) const FILE: &str = "catalog.sqlite";

pub(crate) struct Catalog {
    db: RefCell<Connection>,
    /// Where the saved catalog and the indexes are, unless this one was built in memory.
    pub folder: Option<String>,
    /// `None` while this is the saved catalog itself.
    pub(super) in_memory: RefCell<Option<InMemory>>,
}

/// What goes with a catalog that only this process has.
#[derive(Default)]
pub(super) struct InMemory {
    /// How many arrivals it has in common with the saved one, and so with the saved word index.
    pub shared_arrivals: i64,
    /// Its word index, once a read has needed that.
    pub words: Option<Rc<Words>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Conversation {
    pub no: i64,
    pub id: Id,
    pub space: Id,
    pub project: Option<Id>,
    pub tool: String,
    pub source: String,
    pub title: Option<String>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub recorded: Timestamp,
    pub turns: usize,
    /// The conversation that started this subagent.
    pub parent: Option<Id>,
}

impl Conversation {
    pub(crate) fn last_active(&self) -> Timestamp {
        self.ended.unwrap_or(self.recorded)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Join {
    pub project: Id,
    pub to: Id,
    /// It has not been undone.
    pub is_live: bool,
    /// The counter of its receipt, if the person asked for it.
    pub decided: Option<u64>,
}

/// A segment's place in its conversation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub conversation: i64,
    pub seal: Seal,
    pub recorded: Timestamp,
    pub turns_before: usize,
    /// The seal that a correction of it names, and a number that orders it. Its corrections share both.
    pub lineage: Seal,
    pub place: i64,
    /// A correction has taken its place. Only the turns that this withdrew are still found here.
    pub is_retired: bool,
}

/// Something that the indexes have to take in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Arrival {
    Segment(i64),
    Note(Seal),
    Document(Citation),
}

impl Catalog {
    pub(crate) fn empty() -> Result<Self> {
        Self::new(Connection::open_in_memory()?, None, Some(InMemory::default())).with_tables()
    }

    pub(super) fn create(files: &Files, folder: String) -> Result<Self> {
        // SQLite gives its log the permissions of this file.
        files.write(&format!("{folder}/{FILE}"), b"")?;
        let catalog = Self::open(files, folder)?;
        catalog.db.borrow().pragma_update(None, "journal_mode", "wal")?;
        catalog.with_tables()
    }

    pub(crate) fn open(files: &Files, folder: String) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(files.path(&folder).join(FILE), flags)?;
        db.execute_batch("pragma synchronous = normal; pragma temp_store = memory; pragma cache_size = -8000")?;
        Ok(Self::new(db, Some(folder), None))
    }

    /// A copy in memory of the saved catalog. It needs neither room on the disk nor the right to write.
    pub(super) fn copy_of(files: &Files, folder: String) -> Result<Self> {
        let db = Self::open(files, folder.clone())
            .and_then(|saved| copy(&saved.db.borrow()))
            .or_else(|_| copy_without_log(files, &folder))?;
        let mut catalog = Self::new(db, Some(folder), None);
        catalog.in_memory = Some(InMemory { shared_arrivals: catalog.arrival_count()?, words: None }).into();
        Ok(catalog)
    }

    fn new(db: Connection, folder: Option<String>, in_memory: Option<InMemory>) -> Self {
        db.set_prepared_statement_cache_capacity(48);
        Self { db: db.into(), folder, in_memory: in_memory.into() }
    }

    fn with_tables(self) -> Result<Self> {
        self.transaction(|| Ok(self.db.borrow().execute_batch(include_str!("catalog.sql"))?))?;
        Ok(self)
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.in_memory.borrow().is_some()
    }

    /// Whoever holds this catalog reads `other` from now on.
    pub(crate) fn replace_with(&self, other: Self) {
        self.db.swap(&other.db);
        self.in_memory.swap(&other.in_memory);
    }

    /// From now on, this connection sees one moment however others write.
    pub(crate) fn freeze(&self) -> Result<()> {
        Ok(self.db.borrow().execute_batch("begin")?)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let verdict: Option<String> = self.one("pragma integrity_check", [], |row| row.get(0))?;
        verdict.filter(|verdict| verdict != "ok").map_or(Ok(()), |fault| Err(Error::Cache(fault)))
    }

    pub(crate) fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let db = self.db.borrow();
        let transaction = db.unchecked_transaction()?;
        let outcome = work()?;
        transaction.commit()?;
        Ok(outcome)
    }

    pub(crate) fn state<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        Ok(self.one("select json from state where name = ?", [name], json)?.unwrap_or_default())
    }

    pub(crate) fn set_state(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run("replace into state values (?, ?)", (name, to_json(value))).map(drop)
    }

    pub(crate) fn is_forgotten(&self, id: Id) -> Result<bool> {
        Ok(self.one("select 1 from tombstones where id = ?", [id], |_| Ok(()))?.is_some())
    }

    /// What others have forgotten, and the person has neither kept nor destroyed.
    pub(crate) fn hidden(&self) -> Result<BTreeSet<Id>> {
        Ok(self
            .all("select id from hidden except select id from tombstones", [], |row| row.get(0))?
            .into_iter()
            .collect())
    }

    /// The documents with a revision of an agent's that the person has not answered for.
    pub(crate) fn offered(&self) -> Result<BTreeSet<Id>> {
        Ok(self.all("select id from offered", [], |row| row.get(0))?.into_iter().collect())
    }

    pub(crate) fn unreadable(&self) -> Result<Vec<String>> {
        self.all("select file from unreadable", [], |row| row.get(0))
    }

    /// By name.
    pub(crate) fn spaces(&self) -> Result<Vec<Space>> {
        let mut spaces: Vec<Space> = self.all("select json from spaces", [], json)?;
        spaces.extend((!spaces.iter().any(|space| space.id == PERSONAL)).then(Space::personal));
        spaces.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(spaces)
    }

    pub(crate) fn projects(&self) -> Result<Projects> {
        let known = self.all("select json, id from projects", [], |row| Ok((row.get(1)?, json(row)?)))?;
        let joins = self.joins()?.into_iter().filter(|join| join.is_live);
        Ok(Projects::new(known.into_iter().collect(), joins.map(|join| (join.project, join.to))))
    }

    pub(crate) fn joins(&self) -> Result<Vec<Join>> {
        self.all("select project, other, is_live, decided from joins order by no", [], |row| {
            let decided = row.get::<_, Option<i64>>(3)?.map(|counter| counter as u64);
            Ok(Join { project: row.get(0)?, to: row.get(1)?, is_live: row.get(2)?, decided })
        })
    }

    /// The conversations whose id in their own tool begins with this.
    pub(crate) fn conversations_called(&self, start: &str) -> Result<Vec<Conversation>> {
        self.all("select * from conversations where source between ?1 and ?1 || char(1114111)", [start], conversation)
    }

    pub(crate) fn subagents(&self, parent: Id) -> Result<Vec<Conversation>> {
        self.all("select * from conversations where parent = ? order by no", [parent], conversation)
    }

    pub(crate) fn conversation(&self, id: Id) -> Result<Option<Conversation>> {
        self.one("select * from conversations where id = ?", [id], conversation)
    }

    pub(crate) fn conversation_numbered(&self, no: i64) -> Result<Option<Conversation>> {
        self.one("select * from conversations where no = ?", [no], conversation)
    }

    /// The latest first.
    pub(crate) fn conversations(&self) -> Result<Vec<Conversation>> {
        self.all("select * from conversations order by coalesce(ended, recorded) desc, id", [], conversation)
    }

    /// `ids`, and after them the subagents that any of them started, directly or not.
    pub(crate) fn with_subagents(&self, mut ids: Vec<Id>) -> Result<Vec<Id>> {
        let query = "select parent, id from conversations where parent is not null order by no";
        let started: Vec<(Id, Id)> = self.all(query, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut known: HashSet<Id> = ids.iter().copied().collect();
        loop {
            let count = ids.len();
            for (parent, subagent) in &started {
                if known.contains(parent) && known.insert(*subagent) {
                    ids.push(*subagent);
                }
            }
            if ids.len() == count {
                return Ok(ids);
            }
        }
    }

    pub(crate) fn last_conversation_number(&self) -> Result<usize> {
        Ok(self.number("select max(no) from conversations")? as usize)
    }

    pub(crate) fn conversation_numbers(&self, space: Id, project: Option<Id>) -> Result<Vec<usize>> {
        self.all("select no from conversations where space = ? and project is ?", (space, project), |row| count(row, 0))
    }

    pub(crate) fn segment(&self, no: i64) -> Result<Option<Placed>> {
        self.one("select * from segments where no = ?", [no], placed)
    }

    /// A conversation as it is now read, without the segments that corrections have retired.
    pub(crate) fn segments(&self, conversation: i64) -> Result<Vec<Placed>> {
        self.all("select * from segments where conversation = ? and not retired order by place", [conversation], placed)
    }

    /// The segment that holds a turn, and the turn's line among its turns.
    pub(crate) fn locate(&self, turn: Citation) -> Result<Option<(Placed, usize)>> {
        let query = "select segments.*, line from turns join segments on segment = no where id = ? and revision = ?";
        self.one(query, (turn.id, turn.revision), |row| Ok((placed(row)?, row.get::<_, u32>("line")? as usize)))
    }

    /// A digest of the text of each revision of a turn.
    pub(crate) fn digests(&self, turn: Id) -> Result<Vec<i64>> {
        self.all("select digest from turns where id = ? order by revision", [turn], |row| row.get(0))
    }

    /// The ids of the turns in these conversations, even those whose seal is broken.
    pub(crate) fn turns_of(&self, conversations: &HashSet<Id>) -> Result<Vec<Id>> {
        let query = "select turns.id from turns where segment in (select segments.no from conversations \
                     join segments on conversation = conversations.no where id in (select value from json_each(?)))";
        let conversations: Vec<i64> = conversations.iter().map(|id| id.bits() as i64).collect();
        self.all(query, [to_json(&conversations)], |row| row.get(0))
    }

    /// The turns, conversations and documents in a range of ids.
    pub(crate) fn evidence_within(&self, ids: &RangeInclusive<Id>) -> Result<Vec<Id>> {
        let query = "select id from turns where id between ?1 and ?2 \
                     union select id from conversations where id between ?1 and ?2 \
                     union select document from revisions where document between ?1 and ?2";
        self.all(query, [ids.start(), ids.end()], |row| row.get(0))
    }

    /// The oldest first.
    pub(crate) fn revisions(&self, document: Id) -> Result<Vec<Revision>> {
        self.all("select json from revisions where document = ? order by counter, json", [document], json)
    }

    /// The counter of each revision's receipt, in the order of [`Self::revisions`].
    pub(crate) fn revision_counters(&self, document: Id) -> Result<Vec<u64>> {
        let query = "select counter from revisions where document = ? order by counter";
        self.all(query, [document], |row| Ok(row.get::<_, i64>(0)? as u64))
    }

    pub(crate) fn documents(&self) -> Result<Vec<Id>> {
        self.all("select distinct document from revisions order by document", [], |row| row.get(0))
    }

    pub(crate) fn arrival_count(&self) -> Result<i64> {
        self.number("select max(no) from arrivals")
    }

    pub(crate) fn arrivals_after(&self, count: i64) -> Result<Vec<Arrival>> {
        self.all("select json from arrivals where no > ? order by no", [count], json)
    }

    pub(crate) fn arrival(&self, no: i64) -> Result<Option<Arrival>> {
        self.one("select json from arrivals where no = ?", [no], json)
    }

    pub(crate) fn bookmark(&self, file: u64) -> Result<Option<String>> {
        self.one("select bookmark from bookmarks where file = ?", [file as i64], |row| row.get(0))
    }

    pub(crate) fn set_bookmark(&self, file: u64, bookmark: &str) -> Result<()> {
        self.run("replace into bookmarks values (?, ?)", (file as i64, bookmark)).map(drop)
    }

    pub(super) fn number(&self, query: &str) -> Result<i64> {
        Ok(self.one(query, [], |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or_default())
    }

    /// Returns how many rows changed.
    pub(super) fn run(&self, statement: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.borrow().prepare_cached(statement)?.execute(params)?)
    }

    pub(super) fn one<T>(&self, query: &str, params: impl Params, read: impl Reads<T>) -> Result<Option<T>> {
        Ok(self.db.borrow().prepare_cached(query)?.query_row(params, read).optional()?)
    }

    pub(super) fn all<T>(&self, query: &str, params: impl Params, read: impl Reads<T>) -> Result<Vec<T>> {
        Ok(self.db.borrow().prepare_cached(query)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }
}

fn copy(saved: &Connection) -> Result<Connection> {
    let mut memory = Connection::open_in_memory()?;
    let step = Backup::new(saved, &mut memory)?.step(-1)?;
    if step == StepResult::Done { Ok(memory) } else { Err(Error::Busy) }
}

/// SQLite cannot read its log unless it can make a file beside it. But while the log is empty, it can be done without.
fn copy_without_log(files: &Files, folder: &str) -> Result<Connection> {
    let file = format!("{folder}/{FILE}");
    let before = files.stamp(&file)?;
    if files.stamp(&format!("{file}-wal"))?.is_some_and(|log| log.length > 0) {
        return Err(Error::Busy);
    }
    let path = files.path(&file).to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let memory = copy(&Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?)?;
    if files.stamp(&file)? == before { Ok(memory) } else { Err(Error::Busy) }
}

pub(super) trait Reads<T>: FnMut(&Row<'_>) -> rusqlite::Result<T> {}
impl<T, F: FnMut(&Row<'_>) -> rusqlite::Result<T>> Reads<T> for F {}

/// Reads the first column as JSON.
pub(super) fn json<T: DeserializeOwned>(row: &Row<'_>) -> rusqlite::Result<T> {
    Ok(serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?)
}

pub(super) fn count(row: &Row<'_>, column: usize) -> rusqlite::Result<usize> {
    row.get::<_, u32>(column).map(|count| count as usize)
}

fn time(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<i64>>(column)?.and_then(|time| Timestamp::from_millisecond(time).ok()))
}

fn conversation(row: &Row<'_>) -> rusqlite::Result<Conversation> {
    Ok(Conversation {
        no: row.get(0)?,
        id: row.get(1)?,
        space: row.get(2)?,
        project: row.get(3)?,
        tool: row.get(4)?,
        source: row.get(5)?,
        title: row.get(6)?,
        started: time(row, 7)?,
        ended: time(row, 8)?,
        recorded: time(row, 9)?.unwrap_or_default(),
        turns: count(row, 10)?,
        parent: row.get(11)?,
    })
}

pub(super) fn placed(row: &Row<'_>) -> rusqlite::Result<Placed> {
    Ok(Placed {
        conversation: row.get(1)?,
        seal: row.get(2)?,
        recorded: time(row, 3)?.unwrap_or_default(),
        turns_before: count(row, 4)?,
        lineage: row.get(7)?,
        place: row.get(8)?,
        is_retired: row.get(9)?,
    })
}

impl ToSql for Id {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        (self.bits() as i64).to_sql(assign)
    }
}

impl FromSql for Id {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(|bits| Self::from_bits(bits as u64))
    }
}

impl ToSql for Seal {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Seal {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}
