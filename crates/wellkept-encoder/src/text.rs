//! From text to vectors and to relevance scores.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

use crate::bert::{Affine, Bert};
use crate::{Error, Result};

/// The length that the sentence encoders were trained on.
const PASSAGE_TOKENS: usize = 128;
/// Room for a question beside a passage.
const PAIR_TOKENS: usize = 192;
/// Far more bytes than those tokens cover, so that a huge text is not tokenised only to be cut.
const MOST_BYTES: usize = 3000;
/// Enough rows to pay for laying out the weights, and few enough to stay in the processor's cache.
const BATCH_TOKENS: usize = 512;

/// Maps texts to unit vectors that lie close together when the texts mean much the same.
pub struct Encoder(Model);

impl Encoder {
    /// Opens a folder that holds a BERT model's `config.json`, `tokenizer.json` and `model.safetensors`.
    pub fn open(folder: &Path) -> Result<Self> {
        Model::open(folder, PASSAGE_TOKENS).map(Self)
    }

    /// One vector for each text, from its first 128 tokens. Uses every core.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let width = self.0.bert.config.hidden_size;
        self.0.run(texts.iter().map(|text| beginning(text).into()), |rows| unit_mean(rows, width))
    }
}

/// A cross-encoder: reads a question and a passage together, which is slower than comparing vectors, and surer.
pub struct Reranker {
    model: Model,
    pooler: Affine,
    classifier: Affine,
}

impl Reranker {
    pub fn open(folder: &Path) -> Result<Self> {
        let model = Model::open(folder, PAIR_TOKENS)?;
        let (weights, width) = (&model.bert.weights, model.bert.config.hidden_size);
        let pooler = Affine::find(weights, "pooler.dense", &[width, width])?;
        let classifier = Affine::find(weights, "classifier", &[1, width])?;
        Ok(Self { model, pooler, classifier })
    }

    /// For each passage, the log odds that it answers the question.
    pub fn score(&self, question: &str, passages: &[&str]) -> Result<Vec<f32>> {
        let bert = &self.model.bert;
        self.model.run(passages.iter().map(|passage| (beginning(question), beginning(passage)).into()), |rows| {
            let pooled = bert.dense(&rows[..bert.config.hidden_size], &self.pooler);
            bert.dense(&pooled.into_iter().map(f32::tanh).collect::<Vec<_>>(), &self.classifier)[0]
        })
    }
}

struct Model {
    bert: Bert,
    tokenizer: Tokenizer,
    tokenizer_path: PathBuf,
}

impl Model {
    fn open(folder: &Path, most_tokens: usize) -> Result<Self> {
        let bert = Bert::open(folder)?;
        let path = folder.join("tokenizer.json");
        let mut tokenizer = Tokenizer::from_file(&path).map_err(|reason| Error::unusable(&path, reason))?;
        if tokenizer.get_vocab_size(false) > bert.config.vocab_size {
            return Err(Error::unusable(&path, "it belongs to another model"));
        }
        let max_length = most_tokens.min(bert.config.max_position_embeddings);
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer
            .with_padding(None)
            .with_truncation(Some(truncation))
            .map_err(|reason| Error::unusable(&path, reason))?;
        Ok(Self { bert, tokenizer, tokenizer_path: path })
    }

    fn run<'a, T: Send>(
        &self,
        inputs: impl Iterator<Item = EncodeInput<'a>>,
        pool: impl Fn(&[f32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let encodings: Vec<Encoding> = inputs
            .map(|input| self.tokenizer.encode_fast(input, true))
            .collect::<tokenizers::Result<_>>()
            .map_err(|reason| Error::unusable(&self.tokenizer_path, reason))?;
        Ok(batches(&encodings).into_par_iter().flat_map_iter(|batch| self.bert.run(batch, &pool)).collect())
    }
}

fn batches(encodings: &[Encoding]) -> Vec<&[Encoding]> {
    let mut tokens = 0;
    let is_full = |encoding: &Encoding| {
        tokens += encoding.len();
        tokens >= BATCH_TOKENS && std::mem::take(&mut tokens) > 0
    };
    encodings.split_inclusive(is_full).collect()
}

fn beginning(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}

fn unit_mean(rows: &[f32], width: usize) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    for row in rows.chunks(width) {
        sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    sum.into_iter().map(|value| value / length).collect()
}
