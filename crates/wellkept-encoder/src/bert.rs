//! BERT's forward pass. The texts of a batch lie end to end, one row a token, so no work goes into padding.

use std::ops::Range;
use std::path::Path;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;
use tokenizers::Encoding;

use crate::dense::{Arithmetic, Dense, matrix, multiply};
use crate::weights::{Tensor, Weights};
use crate::{Error, Result};

#[derive(Deserialize)]
pub(crate) struct Config {
    model_type: String,
    hidden_act: String,
    pub(crate) hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
    pub(crate) vocab_size: usize,
    pub(crate) max_position_embeddings: usize,
    type_vocab_size: usize,
}

impl Config {
    fn read(path: &Path) -> Result<Self> {
        let json = std::fs::read(path).map_err(|reason| Error::unusable(path, reason))?;
        let unsupported =
            |reason| Error::unusable(path, format!("only BERT models, such as MiniLM, are supported ({reason})"));
        let config: Self = serde_json::from_slice(&json).map_err(|reason| unsupported(reason.to_string()))?;
        let whole_heads = config.hidden_size > 0 && config.hidden_size.is_multiple_of(config.num_attention_heads);
        if config.model_type != "bert" || config.hidden_act != "gelu" || config.type_vocab_size < 2 || !whole_heads {
            return Err(unsupported(format!("this is a kind of {}", config.model_type)));
        }
        Ok(config)
    }
}

/// The scale and shift of a normalisation.
struct Norm {
    weight: Tensor,
    bias: Tensor,
}

impl Norm {
    fn find(weights: &Weights, name: &str, width: usize) -> Result<Self> {
        let find = |part| weights.find(&format!("{name}.LayerNorm.{part}"), &[width]);
        Ok(Self { weight: find("weight")?, bias: find("bias")? })
    }
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attended: Dense,
    attended_norm: Norm,
    widen: Dense,
    narrow: Dense,
    output_norm: Norm,
}

impl Layer {
    fn find(weights: &Weights, config: &Config, number: usize) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part| format!("encoder.layer.{number}.{part}");
        let dense = |part, outputs, inputs| Dense::find(weights, &name(part), outputs, inputs);
        Ok(Self {
            query: dense("attention.self.query", width, width)?,
            key: dense("attention.self.key", width, width)?,
            value: dense("attention.self.value", width, width)?,
            attended: dense("attention.output.dense", width, width)?,
            attended_norm: Norm::find(weights, &name("attention.output"), width)?,
            widen: dense("intermediate.dense", inner, width)?,
            narrow: dense("output.dense", width, inner)?,
            output_norm: Norm::find(weights, &name("output"), width)?,
        })
    }
}

/// What a pass works in. It serves many batches, since fresh memory for each would cost a tenth of the time.
#[derive(Default)]
pub(crate) struct Room {
    /// The queries, the keys and the values.
    roles: [Vec<f32>; 3],
    attended: Vec<f32>,
    wide: Vec<f32>,
    change: Vec<f32>,
}

pub(crate) struct Bert {
    pub(crate) config: Config,
    pub(crate) weights: Weights,
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
    input_norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let config = Config::read(&folder.join("config.json"))?;
        let weights = Weights::open(&folder.join("model.safetensors"))?;
        let table =
            |name, rows| weights.find(&format!("embeddings.{name}_embeddings.weight"), &[rows, config.hidden_size]);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", config.type_vocab_size)?,
            input_norm: Norm::find(&weights, "embeddings", config.hidden_size)?,
            layers: (0..config.num_hidden_layers).map(|n| Layer::find(&weights, &config, n)).collect::<Result<_>>()?,
            config,
            weights,
        })
    }

    /// Runs a batch, and hands each text's final rows to `pool`.
    pub(crate) fn run<T>(
        &self,
        batch: &[Encoding],
        arithmetic: Arithmetic,
        room: &mut Room,
        pool: impl Fn(&[f32]) -> T,
    ) -> Vec<T> {
        let (weights, width, inner) = (&self.weights, self.config.hidden_size, self.config.intermediate_size);
        let Room { roles, attended, wide, change } = room;
        let (mut states, texts) = self.look_up(batch);
        self.normalise(&mut states, &self.input_norm);
        for layer in &self.layers {
            let input = arithmetic.input(&states, width);
            for (dense, role) in [&layer.query, &layer.key, &layer.value].into_iter().zip(&mut *roles) {
                dense.apply(weights, &input, role);
            }
            self.attend(roles, &texts, attended);
            layer.attended.apply(weights, &arithmetic.input(attended, width), change);
            add(&mut states, change);
            self.normalise(&mut states, &layer.attended_norm);

            layer.widen.apply(weights, &arithmetic.input(&states, width), wide);
            Gelu {}.map_mut(wide);
            layer.narrow.apply(weights, &arithmetic.input(wide, inner), change);
            add(&mut states, change);
            self.normalise(&mut states, &layer.output_norm);
        }
        texts.into_iter().map(|text| pool(&states[text])).collect()
    }

    /// The input rows, and where each text lies in them.
    fn look_up(&self, batch: &[Encoding]) -> (Vec<f32>, Vec<Range<usize>>) {
        let width = self.config.hidden_size;
        let row = |table, number: usize| &self.weights.get(table)[number * width..][..width];
        let (mut states, mut texts) = (Vec::new(), Vec::new());
        for text in batch {
            let start = states.len();
            for (position, (&word, &segment)) in text.get_ids().iter().zip(text.get_type_ids()).enumerate() {
                let (word, segment) = (row(&self.words, word as usize), row(&self.segments, segment as usize));
                let parts = word.iter().zip(segment).zip(row(&self.positions, position));
                states.extend(parts.map(|((word, segment), position)| word + segment + position));
            }
            texts.push(start..states.len());
        }
        (states, texts)
    }

    fn attend(&self, roles: &[Vec<f32>; 3], texts: &[Range<usize>], attended: &mut Vec<f32>) {
        let width = self.config.hidden_size;
        let head_width = width / self.config.num_attention_heads;
        attended.resize(roles[0].len(), 0.0);
        for text in texts.iter().filter(|text| !text.is_empty()) {
            let tokens = text.len() / width;
            let (mut shares, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * head_width]);
            for head in (0..width).step_by(head_width) {
                let [queries, keys, values] =
                    roles.each_ref().map(|all| matrix(&all[text.start + head..], [tokens, head_width], width));
                multiply(&mut shares, queries, keys.transposed(), (head_width as f32).sqrt().recip());
                for row in shares.chunks_mut(tokens) {
                    Softmax::new_mut(row).dispatch();
                }
                multiply(&mut mixed, matrix(&shares, [tokens, tokens], tokens), values, 1.0);
                for (row, mixed) in attended[text.clone()].chunks_mut(width).zip(mixed.chunks(head_width)) {
                    row[head..head + head_width].copy_from_slice(mixed);
                }
            }
        }
    }

    fn normalise(&self, states: &mut [f32], norm: &Norm) {
        let width = self.config.hidden_size;
        for row in states.chunks_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.config.layer_norm_eps).sqrt().recip(),
                element_scale: Some(self.weights.get(&norm.weight)),
                element_bias: Some(self.weights.get(&norm.bias)),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn add(states: &mut [f32], change: &[f32]) {
    states.iter_mut().zip(change).for_each(|(state, change)| *state += change);
}
