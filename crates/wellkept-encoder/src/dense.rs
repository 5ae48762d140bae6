//! Dense layers, which are nine tenths of the work, in two kinds of arithmetic.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedAMatrix, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, MatrixLayout};
use rten_vecmath::{MinMax, Quantize};

use crate::Result;
use crate::weights::{Tensor, Weights};

/// Without VNNI, x86 adds pairs of products in 16 bits, which weights of more than seven bits would overflow.
const LARGEST_WEIGHT: f32 = 63.0;

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    /// On the weights as they lie in the file, so that a process with one question to ask has nothing to prepare.
    Float,
    /// Twice as fast, once the weights have been rounded. Each token has its own scale, so its batch does not matter.
    Integer,
}

pub(crate) struct Dense {
    weight: Tensor,
    bias: Tensor,
    rounded: OnceLock<Rounded<PackedBMatrix<i8>>>,
}

pub(crate) enum Input<'a> {
    Float(&'a [f32]),
    Integer(Rounded<PackedAMatrix<u8>>),
}

pub(crate) struct Rounded<Steps> {
    steps: Steps,
    /// For each token or output, the size of a step.
    scales: Vec<f32>,
}

impl Dense {
    pub(crate) fn find(weights: &Weights, name: &str, outputs: usize, inputs: usize) -> Result<Self> {
        Ok(Self {
            weight: weights.find(&format!("{name}.weight"), &[outputs, inputs])?,
            bias: weights.find(&format!("{name}.bias"), &[outputs])?,
            rounded: OnceLock::new(),
        })
    }

    /// Makes `output` one row of outputs for each token.
    pub(crate) fn apply(&self, weights: &Weights, input: &Input<'_>, output: &mut Vec<f32>) {
        let (weight, bias) = (weights.get(&self.weight), weights.get(&self.bias));
        let width = weight.len() / bias.len();
        match input {
            Input::Float(input) => in_floats(rows(input, width), rows(weight, width), bias, output),
            Input::Integer(input) => {
                self.rounded.get_or_init(|| round_weights(weight, width)).apply(input, bias, output)
            }
        }
    }
}

impl Arithmetic {
    /// Readies rows of this width for any number of layers.
    pub(crate) fn input(self, values: &[f32], width: usize) -> Input<'_> {
        match self {
            Self::Float => Input::Float(values),
            Self::Integer => Input::Integer(round_tokens(values, width)),
        }
    }
}

/// The library copies its right-hand matrix and reads the left in place. So the weights go left, and the product is turned.
fn in_floats(input: Matrix<'_>, weight: Matrix<'_>, bias: &[f32], output: &mut Vec<f32>) {
    let tokens = input.rows();
    let mut turned = vec![0.0; bias.len() * tokens];
    multiply(&mut turned, weight, input.transposed(), 1.0);
    output.clear();
    for token in 0..tokens {
        output.extend(turned[token..].iter().step_by(tokens).zip(bias).map(|(sum, bias)| sum + bias));
    }
}

fn round_weights(weight: &[f32], width: usize) -> Rounded<PackedBMatrix<i8>> {
    let (mut steps, mut scales) = (Vec::with_capacity(weight.len()), Vec::new());
    let mut room = Box::new_uninit_slice(width);
    for row in weight.chunks(width) {
        let (least, most) = MinMax::new(row).dispatch();
        let scale = most.max(-least).max(f32::MIN_POSITIVE) / LARGEST_WEIGHT;
        let unsigned = Quantize::new(row, &mut room, scale.recip(), 128u8).dispatch();
        steps.extend(unsigned.iter().map(|step| step.wrapping_sub(128).cast_signed()));
        scales.push(scale);
    }
    Rounded { steps: integers().prepack_b(rows(&steps, width).transposed()), scales }
}

fn round_tokens(input: &[f32], width: usize) -> Rounded<PackedAMatrix<u8>> {
    let (mut steps, mut zeros, mut scales) = (Vec::with_capacity(input.len()), Vec::new(), Vec::new());
    let mut room = Box::new_uninit_slice(width);
    for row in input.chunks(width) {
        let (least, most) = MinMax::new(row).dispatch();
        let scale = (most.max(0.0) - least.min(0.0)).max(f32::EPSILON) / f32::from(u8::MAX);
        let zero = (-least / scale).round() as u8;
        steps.extend_from_slice(Quantize::new(row, &mut room, scale.recip(), zero).dispatch());
        zeros.push(zero);
        scales.push(scale);
    }
    let steps = integers().prepack_a_quantized(rows(&steps, width), QuantParams { zero_point: &zeros });
    Rounded { steps: steps.expect("each row has a zero"), scales }
}

impl Rounded<PackedBMatrix<i8>> {
    fn apply(&self, input: &Rounded<PackedAMatrix<u8>>, bias: &[f32], output: &mut Vec<f32>) {
        output.resize(input.scales.len() * bias.len(), 0.0);
        let sums = bytemuck::cast_slice_mut(output);
        let (tokens, weights) = (GemmInputA::Packed(&input.steps), GemmInputB::Packed(&self.steps));
        integers().gemm(sums, tokens, weights, GemmOptions::default()).expect("shapes were checked on opening");
        dispatch!(Level::new(), _ => self.restore(sums, &input.scales, bias));
    }

    /// Writes each sum's float in its place. Inlined, so that it is compiled once for each set of vector instructions.
    #[inline(always)]
    fn restore(&self, sums: &mut [i32], token_scales: &[f32], bias: &[f32]) {
        for (row, token_scale) in sums.chunks_mut(bias.len()).zip(token_scales) {
            for ((sum, scale), bias) in row.iter_mut().zip(&self.scales).zip(bias) {
                *sum = bytemuck::cast(*sum as f32 * (token_scale * scale) + bias);
            }
        }
    }
}

fn integers() -> GemmExecutor<u8, i8, i32> {
    GemmExecutor::new()
}

fn rows<T>(values: &[T], width: usize) -> Matrix<'_, T> {
    matrix(values, [values.len() / width, width], width)
}

pub(crate) fn matrix<T>(values: &[T], shape: [usize; 2], row_stride: usize) -> Matrix<'_, T> {
    Matrix::from_slice_with_strides(shape, values, [row_stride, 1]).expect("shapes were checked on opening")
}

pub(crate) fn multiply(output: &mut [f32], left: Matrix, right: Matrix, factor: f32) {
    let options = GemmOptions { alpha: factor, ..GemmOptions::default() };
    GemmExecutor::new()
        .gemm(output, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options)
        .expect("shapes were checked on opening");
}
