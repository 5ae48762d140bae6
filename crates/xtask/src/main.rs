//! Evaluations and benchmarks, run as `cargo xtask NAME`. Their latest figures are in docs/reference/figures.md.

mod briefs;
mod haystack;
mod history;
mod hook_speed;
#[cfg(test)]
mod layers;
mod prompt_speed;
mod quality;
mod script;
mod serve_speed;
mod sleep_speed;
mod speed;
mod trace_speed;
mod vector_cache;
mod vector_speed;
mod why_speed;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Compare briefs with other ways of filling a context, on a scripted project
    Briefs(briefs::Briefs),
    /// Time the capture of one more turn, in a large transcript against a small one
    HookSpeed(hook_speed::HookSpeed),
    /// Time the prompt hook against a search
    PromptSpeed(prompt_speed::PromptSpeed),
    /// Score search or recall on folders of haystacks
    Quality(quality::Quality),
    /// Count how much of the exact top ten the scan of signs keeps, among the vectors that `quality` cached
    Shortlist(vector_cache::Shortlist),
    /// Time import and search on a made-up history, as ratios to SQLite FTS5 and ripgrep
    Speed(speed::Speed),
    /// Time a pass of sleep over a thousand notes and over ten thousand
    SleepSpeed(sleep_speed::SleepSpeed),
    /// Time a trace over 10,000 linked notes, as a ratio to a search
    TraceSpeed(trace_speed::TraceSpeed),
    /// Time the web app: 32 clients searching during an import, and large pages against small ones
    ServeSpeed(serve_speed::ServeSpeed),
    /// Time recall over a thousand vectors and over a million
    VectorSpeed(vector_speed::VectorSpeed),
    /// Time `why` on the lines of a repository, as a ratio to `git blame` and a search
    WhySpeed(why_speed::WhySpeed),
    #[command(hide = true)]
    RecallOnce(vector_speed::RecallOnce),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Briefs(task) => task.run(),
        Task::HookSpeed(task) => task.run(),
        Task::PromptSpeed(task) => task.run(),
        Task::Quality(task) => task.run(),
        Task::Shortlist(task) => task.run(),
        Task::Speed(task) => task.run(),
        Task::SleepSpeed(task) => task.run(),
        Task::TraceSpeed(task) => task.run(),
        Task::ServeSpeed(task) => task.run(),
        Task::VectorSpeed(task) => task.run(),
        Task::WhySpeed(task) => task.run(),
        Task::RecallOnce(task) => task.run(),
    }
}
