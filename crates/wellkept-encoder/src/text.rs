//! From text to vectors and to relevance scores.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{
    DecoderWrapper, EncodeInput, Encoding, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper, Tokenizer,
    TokenizerImpl, TruncationParams,
};

use crate::bert::{Bert, Room};
use crate::dense::{Arithmetic, Dense, Input};
use crate::{Error, Result};

/// The length that the sentence encoders were trained on.
const PASSAGE_TOKENS: usize = 128;
/// Room for a question beside a passage.
const PAIR_TOKENS: usize = 192;
/// Far more bytes than those tokens cover, so that a huge text is not tokenised only to be cut.
const MOST_BYTES: usize = 3000;
/// Enough rows to pay for reading the weights, and few enough to stay in the processor's cache.
const BATCH_TOKENS: usize = 380;

/// Maps texts to unit vectors that lie close together when the texts mean much the same.
pub struct Encoder(Model);

impl Encoder {
    /// Opens a folder that holds a BERT model's `config.json`, `tokenizer.json` and `model.safetensors`.
    pub fn open(folder: &Path) -> Result<Self> {
        Model::open(folder, PASSAGE_TOKENS).map(Self)
    }

    /// One vector for each text, from its first 128 tokens. Uses every core.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.vectors(texts, Arithmetic::Integer)
    }

    /// Nearly the same vectors, sooner if the texts are few and short.
    pub fn embed_questions(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.vectors(texts, Arithmetic::Float)
    }

    /// Whether the word is in the model's vocabulary, but for an English ending.
    pub fn knows(&self, word: &str) -> bool {
        let is_ending = |piece: &str| ["s", "es", "d", "ed", "ing", "ly"].contains(&piece.trim_start_matches('#'));
        self.0.tokenizer.encode(word.to_lowercase(), false).is_ok_and(|pieces| match pieces.get_tokens() {
            [whole] => whole != "[UNK]",
            [_, ending] => is_ending(ending),
            _ => false,
        })
    }

    fn vectors(&self, texts: &[&str], arithmetic: Arithmetic) -> Result<Vec<Vec<f32>>> {
        let width = self.0.bert.config.hidden_size;
        self.0.run(texts.iter().map(|text| beginning(text).into()), arithmetic, |rows| unit_mean(rows, width))
    }
}

/// A cross-encoder: reads a question and a passage together, which is slower than comparing vectors, and surer.
pub struct Reranker {
    model: Model,
    pooler: Dense,
    classifier: Dense,
}

impl Reranker {
    pub fn open(folder: &Path) -> Result<Self> {
        let model = Model::open(folder, PAIR_TOKENS)?;
        let (weights, width) = (&model.bert.weights, model.bert.config.hidden_size);
        let pooler = Dense::find(weights, "pooler.dense", width, width)?;
        let classifier = Dense::find(weights, "classifier", 1, width)?;
        Ok(Self { model, pooler, classifier })
    }

    /// For each passage, the log odds that it answers the question.
    pub fn score(&self, question: &str, passages: &[&str]) -> Result<Vec<f32>> {
        let bert = &self.model.bert;
        self.model.run(
            passages.iter().map(|passage| (beginning(question), beginning(passage)).into()),
            Arithmetic::Integer,
            |rows| {
                let (mut pooled, mut odds) = (Vec::new(), Vec::new());
                self.pooler.apply(&bert.weights, &Input::Float(&rows[..bert.config.hidden_size]), &mut pooled);
                pooled.iter_mut().for_each(|value| *value = value.tanh());
                self.classifier.apply(&bert.weights, &Input::Float(&pooled), &mut odds);
                odds[0]
            },
        )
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
        let mut tokenizer = read_tokenizer(&path).map_err(|reason| Error::unusable(&path, reason))?;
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
        arithmetic: Arithmetic,
        pool: impl Fn(&[f32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let encodings: Vec<Encoding> = inputs
            .map(|input| self.tokenizer.encode_fast(input, true))
            .collect::<tokenizers::Result<_>>()
            .map_err(|reason| Error::unusable(&self.tokenizer_path, reason))?;
        let run = |room: &mut Room, batch| self.bert.run(batch, arithmetic, room, &pool);
        Ok(batches(&encodings).into_par_iter().map_init(Room::default, run).flatten_iter().collect())
    }
}

/// Most of these models have a WordPiece vocabulary, which is read far sooner when the library is told so.
fn read_tokenizer(path: &Path) -> tokenizers::Result<Tokenizer> {
    type Known = TokenizerImpl<WordPiece, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;
    Known::from_file(path).map(Tokenizer::from).or_else(|_| Tokenizer::from_file(path))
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
