//! A model's tensors, read in place from its safetensors file.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::{Mmap, MmapMut};
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use crate::{Error, Result};

/// Where a tensor lies in its [`Weights`].
pub(crate) struct Tensor(Range<usize>);

pub(crate) struct Weights {
    path: PathBuf,
    metadata: Metadata,
    bytes: Mmap,
    /// Where the tensors begin in `bytes`.
    start: usize,
}

impl Weights {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::map(path).map_err(|reason| Error::unusable(path, reason))
    }

    fn map(path: &Path) -> std::result::Result<Self, Box<dyn std::error::Error>> {
        // SAFETY: a model file is put in place whole, by a rename, and is never written again.
        #[allow(unsafe_code)]
        let mut bytes = unsafe { Mmap::map(&File::open(path)?)? };
        let (header, metadata) = SafeTensors::read_metadata(&bytes)?;
        let mut start = size_of::<u64>() + header;
        // Older files do not pad their header, which leaves the floats misaligned.
        if !start.is_multiple_of(align_of::<f32>()) {
            let mut aligned = MmapMut::map_anon(bytes.len() - start)?;
            aligned.copy_from_slice(&bytes[start..]);
            (bytes, start) = (aligned.make_read_only()?, 0);
        }
        Ok(Self { path: path.to_owned(), metadata, bytes, start })
    }

    /// Finds a tensor of 32-bit floats. A model with a head of its own puts `bert.` before the usual names.
    pub(crate) fn find(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let info = self.metadata.info(name).or_else(|| self.metadata.info(&format!("bert.{name}")));
        info.filter(|info| info.dtype == Dtype::F32 && info.shape == shape)
            .filter(|info| info.data_offsets.0.is_multiple_of(align_of::<f32>()))
            .map(|info| Tensor(self.start + info.data_offsets.0..self.start + info.data_offsets.1))
            .ok_or_else(|| Error::unusable(&self.path, format!("it has no float32 tensor {name} of shape {shape:?}")))
    }

    pub(crate) fn get(&self, tensor: &Tensor) -> &[f32] {
        bytemuck::cast_slice(&self.bytes[tensor.0.clone()])
    }
}
