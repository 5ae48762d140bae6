//! The vectors of the word index's rows, in three tables that grow together.
//!
//! They take hours to make, so they lie outside the folder that a rebuild throws away. After a rebuild, those whose
//! rows are still there are carried over and the rest are destroyed, which is how forgetting reaches them.
//! Those of another version of the cache are copied in the same way, and go only when that cache has gone.

use bytemuck::{Pod, Zeroable};
use rustc_hash::{FxHashMap, FxHashSet};
use wellkept_encoder::Quantised;

use super::table::Table;
use super::words::{Extent, Words};
use crate::store::files::Files;
use crate::{Error, Result};

const PREFIX: &str = "vectors-";
/// How many vectors are in memory at once while they are carried over.
const CARRIED_AT_ONCE: usize = 1 << 16;

/// What a vector is of. A row's vectors lie together: first the whole, then its sentences.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub key: u64,
    pub row: u32,
    pub piece: u16,
    /// The processor time that it cost.
    pub milliseconds: u16,
}

/// Stored after the tables have grown, which commits them.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
struct Shape {
    count: usize,
    signs: usize,
    values: usize,
}

pub(crate) struct Vectors {
    pub slots: Table<Slot>,
    pub signs: Table<u8>,
    values: Table<u8>,
    shape: Shape,
}

impl Vectors {
    /// Vectors that cannot be read are as good as not made yet.
    pub(crate) fn open(files: &Files, words: &Words, model: &str) -> Result<Self> {
        Self::in_folder(files, &format!("{}/{model}", home(&words.extent)))
    }

    fn in_folder(files: &Files, folder: &str) -> Result<Self> {
        let shaped = |shape: Shape| {
            Ok(Self {
                slots: Table::open(files, &format!("{folder}/slots"), shape.count)?,
                signs: Table::open(files, &format!("{folder}/signs"), shape.count.saturating_mul(shape.signs))?,
                values: Table::open(files, &format!("{folder}/values"), shape.count.saturating_mul(shape.values))?,
                shape,
            })
        };
        match shaped(files.read_state(&format!("{folder}/shape.json"))?) {
            Err(Error::Cache(_)) => shaped(Shape::default()),
            outcome => outcome,
        }
    }

    pub(crate) fn values(&self, slot: usize) -> &[u8] {
        &self.values[slot * self.shape.values..][..self.shape.values]
    }

    /// For each row, one more than the number of its first vector, or zero if it has none.
    pub(crate) fn starts(&self, words: &Words) -> Vec<u32> {
        let mut starts = vec![0; words.rows.len()];
        for (number, slot) in (1..).zip(self.slots.iter()).filter(|(_, slot)| slot.piece == 0) {
            // Another process may have embedded rows that came after `words` was opened.
            starts.get_mut(slot.row as usize).into_iter().for_each(|start| *start = number);
        }
        starts
    }

    /// Vectors for those of `rows` that repeat an earlier row, as a corrected segment's mostly do.
    pub(crate) fn copies_for(&self, words: &Words, rows: &[u32]) -> Vec<(Slot, Quantised)> {
        let mut wanted: FxHashMap<u64, u32> = rows.iter().map(|row| (words.rows[*row as usize].key(), *row)).collect();
        let (mut copies, mut row) = (Vec::new(), None);
        for (number, slot) in self.slots.iter().enumerate() {
            row = if slot.piece == 0 { wanted.remove(&slot.key) } else { row };
            copies.extend(row.map(|row| (Slot { row, ..*slot }, self.get(number))));
        }
        copies
    }

    pub(crate) fn bytes_each(&self) -> usize {
        size_of::<Slot>() + self.shape.signs + self.shape.values
    }

    fn get(&self, slot: usize) -> Quantised {
        let signs = self.signs[slot * self.shape.signs..][..self.shape.signs].to_vec();
        Quantised { values: self.values(slot).to_vec(), signs }
    }
}

/// The models that there are vectors of, each with how many.
pub(crate) fn models(files: &Files, words: &Words) -> Result<Vec<(String, usize)>> {
    let counted = |model: String| Ok((model.clone(), Vectors::open(files, words, &model)?.shape.count));
    files.list(&home(&words.extent))?.into_iter().map(|entry| counted(entry.name)).collect()
}

/// The caller holds the lock.
pub(crate) fn discard_model(files: &Files, words: &Words, model: &str) -> Result<()> {
    files.remove(&format!("{}/{model}", home(&words.extent)))
}

/// The caller holds the lock.
pub(crate) fn add(files: &Files, words: &Words, model: &str, new: &[(Slot, Quantised)]) -> Result<()> {
    let Some((_, sample)) = new.first() else { return Ok(()) };
    let home = home(&words.extent);
    let count = Vectors::open(files, words, model)?.shape.count;
    let shape = Shape { count: count + new.len(), signs: sample.signs.len(), values: sample.values.len() };
    let [slots, signs, values] = ["slots", "signs", "values"].map(|table| format!("{home}/{model}/{table}"));
    let joined =
        |part: fn(&Quantised) -> &[u8]| new.iter().map(|(_, vector)| part(vector)).collect::<Vec<_>>().concat();
    Table::extend(files, &slots, count, &new.iter().map(|(slot, _)| *slot).collect::<Vec<_>>())?;
    Table::extend(files, &signs, count * shape.signs, &joined(|vector| &vector.signs))?;
    Table::extend(files, &values, count * shape.values, &joined(|vector| &vector.values))?;
    files.sync(&[slots, signs, values])?;
    files.write_state(&format!("{home}/{model}/shape.json"), &shape)
}

/// The caller holds the lock.
pub(crate) fn discard(files: &Files) -> Result<()> {
    left_behind(files, &Extent::default())?.iter().try_for_each(|folder| files.remove(folder))
}

/// The folders of vectors that belong to an earlier word index.
pub(super) fn left_behind(files: &Files, extent: &Extent) -> Result<Vec<String>> {
    let mut other_versions = super::folders(files)?;
    other_versions.retain(|folder| !super::is_ours(folder));
    let is_in_use = |folder: &String| other_versions.iter().any(|other| version_of(other) == version_of(folder));
    Ok(others(files, extent)?.into_iter().filter(|folder| !is_in_use(folder)).collect())
}

/// The `5` in `.cache/index-5-1f2e` and in `.cache/vectors-index-5-3d4c`.
fn version_of(folder: &str) -> Option<&str> {
    folder.split_once("index-")?.1.split('-').next()
}

fn others(files: &Files, extent: &Extent) -> Result<Vec<String>> {
    let entries = files.list(".cache")?.into_iter().filter(|entry| entry.name.starts_with(PREFIX));
    Ok(entries.map(|entry| format!(".cache/{}", entry.name)).filter(|folder| *folder != home(extent)).collect())
}

pub(super) fn carry_over(files: &Files, words: &Words) -> Result<()> {
    let folders = others(files, &words.extent)?;
    if folders.is_empty() {
        return Ok(());
    }
    let rows: FxHashMap<u64, u32> = words.rows.iter().map(|row| row.key()).zip(0..).collect();
    let carried = folders.iter().try_for_each(|folder| {
        let carry =
            |model: &str| carry(files, words, model, &Vectors::in_folder(files, &format!("{folder}/{model}"))?, &rows);
        files.list(folder)?.iter().try_for_each(|model| carry(&model.name))
    });
    // They may be of something forgotten, so they go even if the disk had no room for the others.
    for folder in left_behind(files, &words.extent)? {
        files.remove(&folder)?;
        files.sync_folders_of([folder.as_str()].into_iter())?;
    }
    carried
}

fn carry(files: &Files, words: &Words, model: &str, old: &Vectors, rows: &FxHashMap<u64, u32>) -> Result<()> {
    if old.shape.count <= Vectors::open(files, words, model)?.shape.count {
        return Ok(());
    }
    // An earlier attempt may have been cut short.
    discard_model(files, words, model)?;
    // A row that a correction repeated has its vectors twice.
    let mut seen = FxHashSet::default();
    let renumbered = |(number, slot): (usize, &Slot)| {
        let row = *rows.get(&slot.key).filter(|_| seen.insert((slot.key, slot.piece)))?;
        Some((Slot { row, ..*slot }, old.get(number)))
    };
    let mut kept = old.slots.iter().enumerate().filter_map(renumbered).peekable();
    while kept.peek().is_some() {
        add(files, words, model, &kept.by_ref().take(CARRIED_AT_ONCE).collect::<Vec<_>>())?;
    }
    Ok(())
}

fn home(extent: &Extent) -> String {
    format!(".cache/{PREFIX}{}", extent.generation)
}
