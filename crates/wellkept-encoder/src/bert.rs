//! BERT's forward pass. The texts of a batch lie end to end, one row a token, so no work goes into padding.

use std::ops::Range;
use std::path::Path;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;
use tokenizers::Encoding;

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

/// A weight and a bias: a dense layer, or the scale and shift of a normalisation.
pub(crate) struct Affine {
    weight: Tensor,
    bias: Tensor,
}

impl Affine {
    pub(crate) fn find(weights: &Weights, name: &str, shape: &[usize]) -> Result<Self> {
        let weight = weights.find(&format!("{name}.weight"), shape)?;
        Ok(Self { weight, bias: weights.find(&format!("{name}.bias"), &shape[..1])? })
    }
}

struct Layer {
    query: Affine,
    key: Affine,
    value: Affine,
    attended: Affine,
    attended_norm: Affine,
    widen: Affine,
    narrow: Affine,
    output_norm: Affine,
}

impl Layer {
    fn find(weights: &Weights, config: &Config, number: usize) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let find = |name, shape: &[usize]| Affine::find(weights, &format!("encoder.layer.{number}.{name}"), shape);
        Ok(Self {
            query: find("attention.self.query", &[width, width])?,
            key: find("attention.self.key", &[width, width])?,
            value: find("attention.self.value", &[width, width])?,
            attended: find("attention.output.dense", &[width, width])?,
            attended_norm: find("attention.output.LayerNorm", &[width])?,
            widen: find("intermediate.dense", &[inner, width])?,
            narrow: find("output.dense", &[width, inner])?,
            output_norm: find("output.LayerNorm", &[width])?,
        })
    }
}

pub(crate) struct Bert {
    pub(crate) config: Config,
    pub(crate) weights: Weights,
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
    input_norm: Affine,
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
            input_norm: Affine::find(&weights, "embeddings.LayerNorm", &[config.hidden_size])?,
            layers: (0..config.num_hidden_layers).map(|n| Layer::find(&weights, &config, n)).collect::<Result<_>>()?,
            config,
            weights,
        })
    }

    /// Runs a batch, and hands each text's final rows to `pool`.
    pub(crate) fn run<T>(&self, batch: &[Encoding], pool: impl Fn(&[f32]) -> T) -> Vec<T> {
        let (mut states, texts) = self.look_up(batch);
        self.normalise(&mut states, &self.input_norm);
        for layer in &self.layers {
            let attended = self.attend(&states, &texts, layer);
            self.add_dense(&mut states, &attended, &layer.attended);
            self.normalise(&mut states, &layer.attended_norm);
            let mut wide = self.dense(&states, &layer.widen);
            Gelu {}.map_mut(&mut wide);
            self.add_dense(&mut states, &wide, &layer.narrow);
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

    fn attend(&self, states: &[f32], texts: &[Range<usize>], layer: &Layer) -> Vec<f32> {
        let width = self.config.hidden_size;
        let head_width = width / self.config.num_attention_heads;
        let [queries, keys, values] = [&layer.query, &layer.key, &layer.value].map(|dense| self.dense(states, dense));
        let mut attended = vec![0.0; states.len()];
        for text in texts.iter().filter(|text| !text.is_empty()) {
            let tokens = text.len() / width;
            let (mut shares, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * head_width]);
            for head in (0..width).step_by(head_width) {
                let [queries, keys, values] = [&queries, &keys, &values]
                    .map(|all| matrix(&all[text.start + head..], [tokens, head_width], width));
                let scaled = GemmOptions { alpha: (head_width as f32).sqrt().recip(), ..GemmOptions::default() };
                multiply(&mut shares, queries, keys.transposed(), scaled);
                for row in shares.chunks_mut(tokens) {
                    Softmax::new_mut(row).dispatch();
                }
                multiply(&mut mixed, matrix(&shares, [tokens, tokens], tokens), values, GemmOptions::default());
                for (row, mixed) in attended[text.clone()].chunks_mut(width).zip(mixed.chunks(head_width)) {
                    row[head..head + head_width].copy_from_slice(mixed);
                }
            }
        }
        attended
    }

    /// Applies a dense layer to rows of the hidden size.
    pub(crate) fn dense(&self, input: &[f32], layer: &Affine) -> Vec<f32> {
        let mut output = vec![0.0; input.len() / self.config.hidden_size * self.weights.get(&layer.bias).len()];
        self.add_dense(&mut output, input, layer);
        output
    }

    fn add_dense(&self, output: &mut [f32], input: &[f32], layer: &Affine) {
        let (weight, bias) = (self.weights.get(&layer.weight), self.weights.get(&layer.bias));
        let inputs = weight.len() / bias.len();
        let (input, weight) =
            (matrix(input, [input.len() / inputs, inputs], inputs), matrix(weight, [bias.len(), inputs], inputs));
        let adding = GemmOptions { beta: 1.0, bias: Some(BiasVector::Row(bias)), ..GemmOptions::default() };
        multiply(output, input, weight.transposed(), adding);
    }

    fn normalise(&self, states: &mut [f32], norm: &Affine) {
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

fn matrix(values: &[f32], shape: [usize; 2], row_stride: usize) -> Matrix<'_> {
    Matrix::from_slice_with_strides(shape, values, [row_stride, 1]).expect("shapes were checked on opening")
}

fn multiply(output: &mut [f32], left: Matrix, right: Matrix, options: GemmOptions<f32, f32, f32>) {
    GemmExecutor::new()
        .gemm(output, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options)
        .expect("shapes were checked on opening");
}
