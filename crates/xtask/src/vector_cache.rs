//! The default encoder, with every vector that it has made kept in a file, so that no text is embedded twice.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use wellkept_core::admin::Embed;
use wellkept_encoder::{ENGLISH, Encoder, Hub, Probe, Quantised};

pub(crate) const DEFAULT_FILE: &str = "target/all-MiniLM-L6-v2.vectors";
pub(crate) const DIMENSIONS: usize = 384;

/// The SHA-256 of a text. In the file, each is followed by its vector.
type Key = [u8; 32];

pub(crate) fn models() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.cache_dir().join("wellkept/models"))
}

pub(crate) fn endpoint() -> Option<String> {
    std::env::var("HF_ENDPOINT").ok()
}

pub(crate) fn encoder() -> Result<Encoder> {
    ENGLISH.download(&Hub::new(endpoint().as_deref(), None), &models()?, |_| {})?;
    Ok(Encoder::open(&ENGLISH.folder(&models()?))?)
}

pub(crate) struct VectorCache {
    encoder: Encoder,
    file: File,
    known: Mutex<HashMap<Key, Vec<f32>>>,
}

impl VectorCache {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self { encoder: encoder()?, file, known: Mutex::new(read(path)?.into_iter().collect()) })
    }
}

impl Embed for VectorCache {
    fn embed(&self, texts: &[&str]) -> wellkept_core::Result<Vec<Vec<f32>>> {
        let (mut known, key) =
            (self.known.lock().expect("nothing panics with it"), |text| Key::from(Sha256::digest(text)));
        let new: Vec<&str> = texts.iter().copied().filter(|text| !known.contains_key(&key(*text))).collect();
        for (text, vector) in new.iter().zip(self.encoder.embed(&new)?) {
            (&self.file)
                .write_all(&[&key(text), bytemuck::cast_slice(&vector)].concat())
                .expect("the cache can be written");
            known.insert(key(text), vector);
        }
        Ok(texts.iter().map(|text| known[&key(text)].clone()).collect())
    }

    fn embed_questions(&self, texts: &[&str]) -> wellkept_core::Result<Vec<Vec<f32>>> {
        Ok(self.encoder.embed_questions(texts)?)
    }

    fn knows(&self, word: &str) -> bool {
        self.encoder.knows(word)
    }
}

fn read(path: &Path) -> Result<Vec<(Key, Vec<f32>)>> {
    let bytes = fs::read(path)?;
    let records =
        bytes.chunks_exact(size_of::<Key>() + size_of::<[f32; DIMENSIONS]>()).filter_map(<[u8]>::split_first_chunk);
    Ok(records.map(|(key, vector)| (*key, bytemuck::pod_collect_to_vec(vector))).collect())
}

#[derive(clap::Args)]
pub(crate) struct Shortlist {
    /// Haystacks whose questions are the probes
    #[arg(required = true)]
    haystacks: Vec<PathBuf>,
    #[arg(long, default_value = DEFAULT_FILE)]
    cache: PathBuf,
}

impl Shortlist {
    pub(crate) fn run(self) -> Result<()> {
        let exact: Vec<Vec<f32>> = read(&self.cache)?.into_iter().map(|(_, vector)| vector).collect();
        ensure!(exact.len() > Probe::SHORTLIST, "the cache is too small to tell. Run `quality --recall` first");
        let stored: Vec<Quantised> = exact.iter().map(|vector| Quantised::new(vector)).collect();
        let signs: Vec<u8> = stored.iter().flat_map(|vector| vector.signs.iter().copied()).collect();
        let haystacks =
            self.haystacks.iter().map(|path| crate::haystack::Haystack::read(path)).collect::<Result<Vec<_>>>()?;
        let questions: Vec<&str> =
            haystacks.iter().flat_map(|haystack| &haystack.questions).map(|question| question.text.as_str()).collect();
        // The second list is as small a part of these vectors as the real one is of a million.
        let mut kept = [(Probe::SHORTLIST, 0), (Probe::SHORTLIST * exact.len() / 1_000_000, 0)];
        for question in encoder()?.embed_questions(&questions)? {
            let probe = Probe::new(&question);
            let distances = probe.distances(&signs);
            let best = top(10, 0..exact.len(), |other| exact[other].iter().zip(&question).map(|(a, b)| a * b).sum());
            for (length, kept) in &mut kept {
                let shortlist = top(*length, 0..exact.len(), |other| -f32::from(distances[other]));
                let found = top(10, shortlist.into_iter(), |other| probe.cosine(&stored[other].values));
                *kept += found.iter().filter(|other| best.contains(other)).count();
            }
        }
        for (length, kept) in kept {
            let (share, vectors) = (10.0 * kept as f64 / questions.len() as f64, exact.len());
            println!("a shortlist of {length} among {vectors} vectors keeps {share:.1}% of the exact top ten");
        }
        Ok(())
    }
}

fn top(count: usize, among: impl Iterator<Item = usize>, score: impl Fn(usize) -> f32) -> Vec<usize> {
    let mut scored: Vec<(f32, usize)> = among.map(|number| (score(number), number)).collect();
    if count < scored.len() {
        scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
    }
    scored.into_iter().take(count).map(|(_, number)| number).collect()
}
