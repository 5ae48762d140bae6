//! A made-up history, with words as unevenly spread as real ones, and the means to time things on it.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

const VOCABULARY: f64 = 60_000.0;
pub(crate) const TURNS_EACH: usize = 12;

/// The word of this rank.
fn word(rank: usize) -> String {
    const SYLLABLES: [&str; 16] =
        ["ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "pa", "ro", "ti", "vu", "wa", "zo", "chi", "shu"];
    format!("{rank:x}").chars().filter_map(|digit| Some(SYLLABLES[digit.to_digit(16)? as usize])).collect()
}

/// A word of at least this rank. By Zipf's law, each is as frequent as one over its rank.
fn drawn(random: &mut Rng, least: f64) -> String {
    word((least * (VOCABULARY / least).powf(random.f64())) as usize)
}

/// The turns of one conversation: short ones by the person, and between them replies of about `reply_words`.
pub(crate) fn conversation(number: usize, reply_words: usize) -> Vec<String> {
    let mut random = Rng::with_seed(number as u64);
    let subject: Vec<String> = (0..20).map(|_| drawn(&mut random, 300.0)).collect();
    let mut turn = |about: usize| {
        let length = random.usize(about / 2..=about * 3 / 2);
        let mut next =
            || if random.u8(..8) == 0 { subject[random.usize(..20)].clone() } else { drawn(&mut random, 1.0) };
        (0..length).map(|_| next()).collect::<Vec<_>>().join(" ")
    };
    (0..TURNS_EACH).map(|number| turn(if number % 2 == 0 { reply_words / 6 } else { reply_words })).collect()
}

/// Six words, none of them among the hundred commonest, which in real text would be stop words.
pub(crate) fn question(number: usize) -> String {
    let mut random = Rng::with_seed(!(number as u64));
    (0..6).map(|_| drawn(&mut random, 100.0)).collect::<Vec<_>>().join(" ")
}

/// One sentence of a dozen such words.
pub(crate) fn note(number: usize) -> String {
    format!("{} {}.", question(2 * number), question(2 * number + 1))
}

pub(crate) fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// The median time of each of two things, done by turns so that a busy machine slows both alike.
pub(crate) fn race(rounds: usize, runners: [&dyn Fn(usize) -> Result<()>; 2]) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for (runner, times) in runners.iter().zip(&mut times) {
            times.push(seconds(|| runner(round))?);
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1))
}
