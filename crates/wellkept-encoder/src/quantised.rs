//! Vectors at two coarser grains: a byte a dimension to compare them, and a bit a dimension to choose which to compare.

use fearless_simd::{Level, dispatch};

/// A vector as it is stored.
pub struct Quantised {
    /// A little-endian `f32` scale, then one signed byte for each dimension.
    pub values: Vec<u8>,
    /// One bit for each dimension, in whole 64-bit words.
    pub signs: Vec<u8>,
}

impl Quantised {
    pub fn new(vector: &[f32]) -> Self {
        let scale = largest(vector) / f32::from(i8::MAX);
        let steps = vector.iter().map(|value| ((value / scale).round() as i8).cast_unsigned());
        let signs = bits(vector, |value| value > 0.0).into_iter().flat_map(u64::to_le_bytes);
        Self { values: scale.to_le_bytes().into_iter().chain(steps).collect(), signs: signs.collect() }
    }

    /// Nearly the vector that these [`Quantised::values`] were made from.
    pub fn restore(values: &[u8]) -> impl Iterator<Item = f32> {
        let (scale, steps) = values.split_first_chunk().unwrap_or((&[0; 4], &[]));
        steps.iter().map(|step| f32::from(step.cast_signed()) * f32::from_le_bytes(*scale))
    }
}

/// A question's vector, ready to be compared with stored ones.
pub struct Probe {
    level: Level,
    scale: f32,
    values: Vec<i16>,
    signs: Vec<u64>,
    /// The dimensions in which the question is furthest from zero, where a wrong sign costs most.
    strong: Vec<u64>,
}

impl Probe {
    /// How many of the nearest by [`Probe::distances`] must be compared by [`Probe::cosine`] to find the best ten.
    pub const SHORTLIST: usize = 2000;

    pub fn new(vector: &[f32]) -> Self {
        // Fine enough to add no error of its own, and coarse enough that the sum cannot overflow.
        let scale = largest(vector) / 2047.0;
        let typical = (vector.iter().map(|value| value * value).sum::<f32>() / vector.len() as f32).sqrt();
        Self {
            level: Level::new(),
            scale,
            values: vector.iter().map(|value| (value / scale).round() as i16).collect(),
            signs: bits(vector, |value| value > 0.0),
            strong: bits(vector, |value| value.abs() > typical),
        }
    }

    /// The cosine with a stored vector's [`Quantised::values`].
    pub fn cosine(&self, values: &[u8]) -> f32 {
        let Some((scale, steps)) = values.split_first_chunk() else { return 0.0 };
        let product = |(&ours, &theirs): (&i16, &u8)| i32::from(ours) * i32::from(theirs.cast_signed());
        let sum: i32 = dispatch!(self.level, _ => self.values.iter().zip(steps).map(product).sum());
        sum as f32 * self.scale * f32::from_le_bytes(*scale)
    }

    /// A rough distance for each of many [`Quantised::signs`] that lie end to end.
    pub fn distances(&self, signs: &[u8]) -> Vec<u16> {
        let mut distances = vec![0; signs.len() / size_of_val(self.signs.as_slice())];
        dispatch!(self.level, _ => self.measure(signs.as_chunks().0, &mut distances));
        distances
    }

    // Inlined, so that it is compiled once for each set of vector instructions.
    #[inline(always)]
    fn measure(&self, words: &[[u8; 8]], distances: &mut [u16]) {
        for (row, distance) in words.chunks_exact(self.signs.len()).zip(distances) {
            let mut sum = 0;
            for ((theirs, ours), strong) in row.iter().zip(&self.signs).zip(&self.strong) {
                let wrong = u64::from_le_bytes(*theirs) ^ ours;
                sum += wrong.count_ones() + 2 * (wrong & strong).count_ones();
            }
            *distance = sum as u16;
        }
    }
}

fn largest(vector: &[f32]) -> f32 {
    vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()))
}

fn bits(vector: &[f32], is_set: impl Fn(f32) -> bool) -> Vec<u64> {
    vector.chunks(64).map(|word| word.iter().fold(0, |bits, &value| bits << 1 | u64::from(is_set(value)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A unit vector that turns away from that of `turn` 0 as `turn` grows.
    fn vector(turn: f32) -> Vec<f32> {
        (0..384).map(|n| (n as f32 * 0.7 + turn).sin() / 192f32.sqrt()).collect()
    }

    #[test]
    fn quantising_keeps_cosines_and_their_order() {
        let (probe, mut distances) = (Probe::new(&vector(0.0)), Vec::new());
        for turn in [0.0, 0.5, 1.0, 2.0, 3.0] {
            let stored = Quantised::new(&vector(turn));
            let exact: f32 = vector(0.0).iter().zip(vector(turn)).map(|(a, b)| a * b).sum();
            assert!((probe.cosine(&stored.values) - exact).abs() < 0.002);
            distances.extend(probe.distances(&stored.signs));
            assert!(Quantised::restore(&stored.values).zip(vector(turn)).all(|(a, b)| (a - b).abs() < 0.001));
        }
        assert!(distances[0] == 0 && distances.is_sorted_by(|a, b| a < b), "{distances:?}");
    }
}
