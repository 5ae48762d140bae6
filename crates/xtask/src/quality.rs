//! Scores retrieval in this process, through the library's public surface.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use wellkept_core::{Clock, Download, Filter, Flag, ImportFrom, Item, ItemType, Query, Source, Vault};

use crate::haystack::{Haystack, Question};
use crate::vector_cache::{self, VectorCache};

#[derive(clap::Args)]
pub(crate) struct Quality {
    /// A folder of haystacks for each data set
    #[arg(required = true)]
    sets: Vec<PathBuf>,
    /// Score recall instead of search
    #[arg(long)]
    recall: bool,
    #[arg(long, requires = "recall")]
    rerank: bool,
    /// Ask only every Nth question of a set
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
    /// Make each haystack one conversation
    #[arg(long)]
    joined: bool,
    /// Ask each haystack questions from this other data set, which it cannot answer
    #[arg(long, requires = "recall", value_name = "FOLDER")]
    unrelated: Option<PathBuf>,
    /// Where vectors are kept between runs
    #[arg(long, default_value = vector_cache::DEFAULT_FILE)]
    cache: PathBuf,
    /// Print each question with its explained hits, as JSON Lines
    #[arg(long)]
    hits: bool,
}

/// Each metric's value for each question.
type Scores = BTreeMap<&'static str, Vec<f64>>;

impl Quality {
    pub(crate) fn run(self) -> Result<()> {
        let cache = self.recall.then(|| VectorCache::open(&self.cache).map(Arc::new)).transpose()?;
        let mut strangers = Vec::new();
        for path in self.unrelated.iter().map(|set| haystacks(set)).collect::<Result<Vec<_>>>()?.concat() {
            strangers.extend(Haystack::read(&path)?.questions.into_iter().map(|question| question.text));
        }
        for set in &self.sets {
            let mut strangers = strangers.iter().cycle();
            let (mut scores, mut numbers) = (Scores::new(), 0..);
            for path in haystacks(set)? {
                let mut haystack = Haystack::read(&path)?;
                haystack.questions.retain(|_| numbers.next().is_some_and(|number| number % self.every == 0));
                haystack.questions.iter_mut().zip(&mut strangers).for_each(|(own, other)| own.text.clone_from(other));
                if !haystack.questions.is_empty() {
                    self.score(&haystack, cache.as_ref(), &mut scores)?;
                }
            }
            let mean = |values: &[f64]| 100.0 * values.iter().sum::<f64>() / values.len() as f64;
            let means: String = scores.iter().map(|(name, values)| format!("  {name} {:.1}", mean(values))).collect();
            eprintln!("{} ({} questions){means}", set.display(), scores.values().map(Vec::len).max().unwrap_or(0));
        }
        Ok(())
    }

    fn score(&self, haystack: &Haystack, cache: Option<&Arc<VectorCache>>, scores: &mut Scores) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let owner = open(folder.path(), None, cache)?.person(None);
        owner.import(ImportFrom::Stream(&mut haystack.lines(self.joined).as_bytes()), None, &mut |_| {})?;
        if self.recall {
            let embedded = owner.embed(&mut |_| ControlFlow::Continue(()))?;
            ensure!(embedded.notices.is_empty(), "{:?}", embedded.notices);
        }
        for question in &haystack.questions {
            let vault = open(folder.path(), question.asked_at.or(haystack.latest()), cache)?;
            if self.joined {
                self.score_turns(&vault, question, scores)?;
                continue;
            }
            let conversations = self.ask(&vault, question, 5, 1)?;
            if self.recall {
                let is_weak = conversations.iter().all(|hit| hit.flags.contains(&Flag::Weak));
                scores.entry("declined").or_default().push(conversations.is_empty().into());
                scores.entry("declined or weak").or_default().push(is_weak.into());
            }
            if self.unrelated.is_some() {
                continue;
            }
            let found = |wanted: &&String| sources(&conversations).any(|source| source.conversation == **wanted);
            let first =
                sources(&conversations).take(1).any(|source| question.evidence_sessions.contains(&source.conversation));
            let count = question.evidence_sessions.iter().filter(found).count();
            for (name, is_met) in
                [("any@1", first), ("any@5", count > 0), ("all@5", count == question.evidence_sessions.len())]
            {
                scores.entry(name).or_default().push(is_met.into());
            }
            self.score_turns(&vault, question, scores)?;
        }
        Ok(())
    }

    fn score_turns(&self, vault: &Vault, question: &Question, scores: &mut Scores) -> Result<()> {
        if !question.evidence_turns.is_empty() {
            let turns = self.ask(vault, question, 10, 0)?;
            let found = |wanted: &&String| sources(&turns).any(|source| source.turn.as_ref() == Some(*wanted));
            let share =
                question.evidence_turns.iter().filter(found).count() as f64 / question.evidence_turns.len() as f64;
            scores.entry("turns@10").or_default().push(share);
        }
        Ok(())
    }

    fn ask(&self, vault: &Vault, question: &Question, limit: usize, cap: usize) -> Result<Vec<Item>> {
        let mut query = Query::new(&question.text, Filter::default());
        (query.filter.limit, query.per_conversation, query.types) = (Some(limit), Some(cap), vec![ItemType::Turn]);
        (query.rerank, query.explain) = (self.rerank, self.hits);
        if self.rerank {
            vault.download(Download::Reranker, vector_cache::endpoint().as_deref(), &mut |_, _, _| {})?;
        }
        let found = if self.recall { vault.person(None).recall(&query) } else { vault.person(None).search(&query) }?;
        if self.hits {
            let wanted = if cap == 1 { &question.evidence_sessions } else { &question.evidence_turns };
            println!(
                "{}",
                serde_json::json!({"question": question.text, "cap": cap, "wanted": wanted, "found": found})
            );
        }
        Ok(found.items)
    }
}

fn haystacks(set: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = set.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn open(folder: &Path, now: Option<Timestamp>, cache: Option<&Arc<VectorCache>>) -> Result<Vault> {
    let vault = Vault::open(folder, Clock::new(now, TimeZone::UTC))?.with_models_in(vector_cache::models()?);
    Ok(cache.into_iter().fold(vault, |vault, cache| vault.with_encoder("cached", cache.clone())))
}

fn sources(hits: &[Item]) -> impl Iterator<Item = &Source> {
    hits.iter().filter_map(|hit| hit.source.as_ref())
}
