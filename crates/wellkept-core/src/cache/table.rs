//! Files of fixed-size records, which are only ever appended to and are read in place.

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;
use memmap2::Mmap;

use crate::store::files::Files;
use crate::{Error, Result};

pub(crate) struct Table<T> {
    bytes: Option<Mmap>,
    length: usize,
    record: PhantomData<T>,
}

impl<T: Pod> Table<T> {
    /// The first `length` records. Any after them were never committed.
    pub(super) fn open(files: &Files, name: &str, length: usize) -> Result<Self> {
        let bytes = if length == 0 { None } else { files.map(name)? };
        if bytes.as_ref().map_or(0, |bytes| bytes.len() / size_of::<T>()) < length {
            return Err(Error::Cache(format!("{name} is cut short")));
        }
        Ok(Self { bytes, length, record: PhantomData })
    }

    /// Puts `records` after the first `length`, in place of whatever an interrupted writer left there.
    pub(super) fn extend(files: &Files, name: &str, length: usize, records: &[T]) -> Result<()> {
        let (found, expected) = (files.stamp(name)?.map_or(0, |stamp| stamp.length), (length * size_of::<T>()) as u64);
        if found < expected {
            return Err(Error::Cache(format!("{name} is cut short")));
        } else if found > expected {
            files.truncate(name, expected)?;
        }
        files.append(name, bytemuck::cast_slice(records))
    }
}

impl<T: Pod> Deref for Table<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.bytes.as_ref().map_or(&[], |bytes| bytemuck::cast_slice(&bytes[..self.length * size_of::<T>()]))
    }
}
