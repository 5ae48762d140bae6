//! `kept remember`.

use anyhow::Result;
use serde_json::json;
use wellkept_core::api::values::word;
use wellkept_core::{Item, Standing, api};

use super::flags::Condition;
use crate::render::{Renderer, inline};
use crate::session::Session;
use wellkept_core::text::shorten;

const EXAMPLES: &str = "Examples:
  kept remember 'Halton pay on 45 days' --cite t-7k2 --quote '45 days, not 30'
  kept remember 'Use Postgres' --kind decision --rationale 'We need transactions' --supersedes n-3f
  kept remember 'Launch' --kind plan --step 'Write the spec | document spec.md' --step 'Build it | after 1'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Remember {
    /// One claim that makes sense by itself
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    /// Only propose it, for review later
    #[arg(long)]
    propose: bool,
    #[command(flatten)]
    fields: NoteFields,
}

#[derive(clap::Args)]
struct NoteFields {
    /// fact, preference, decision, instruction, practice, thread, plan, branch, intent, companion or return
    #[arg(long)]
    kind: Option<String>,
    /// reported (a source says so), inferred (someone concluded it) or decided
    #[arg(long)]
    basis: Option<String>,
    /// The citation of evidence for it
    #[arg(long, value_name = "CITATION")]
    cite: Vec<String>,
    /// The exact words in each citation. With no citation: the person's words, cited once their turn is captured
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    quote: Vec<String>,
    /// The note that it replaces
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// A relation and its target, such as "depends-on n-3f" or "challenges n-9a"
    #[arg(long, value_name = "'RELATION REF'")]
    link: Vec<String>,
    /// When it began to hold, which may be in the past
    #[arg(long, value_name = "TIME")]
    valid_from: Option<String>,
    /// When it stops holding
    #[arg(long, value_name = "TIME")]
    valid_until: Option<String>,
    /// Its project, if not the current repository
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// It belongs to no project
    #[arg(long, conflicts_with = "project")]
    everywhere: bool,
    /// A short name, which [[wiki links]] can use
    #[arg(long)]
    title: Option<String>,
    /// What it is about
    #[arg(long, value_name = "WORDS")]
    subject: Vec<String>,
    /// A file that it is about [default: those edited around its quote]
    #[arg(long, value_name = "PATH")]
    file: Vec<String>,
    /// How unsure it is
    #[arg(long, value_name = "TEXT")]
    uncertainty: Option<String>,
    /// Why it was decided
    #[arg(long, value_name = "TEXT", help_heading = "Decisions")]
    rationale: Option<String>,
    /// What else was considered
    #[arg(long, value_name = "TEXT", help_heading = "Decisions")]
    alternative: Vec<String>,
    /// Who disagreed, and why
    #[arg(long, value_name = "TEXT", help_heading = "Decisions")]
    dissent: Vec<String>,
    /// Who decides
    #[arg(long, value_name = "WHO", help_heading = "Decisions")]
    authority: Option<String>,
    /// What would reopen the decision
    #[arg(long, value_name = "WORDS", help_heading = "Decisions")]
    reopen_when: Option<String>,
    /// What the plan is to bring about
    #[arg(long, value_name = "TEXT", help_heading = "Plans")]
    outcome: Option<String>,
    /// A step, in order: "TEXT", to which may be added "| after 1,2" and "| document NAME"
    #[arg(long, value_name = "STEP", help_heading = "Plans")]
    step: Vec<String>,
    /// What delegated work could not establish
    #[arg(long, value_name = "TEXT", help_heading = "Returns")]
    limits: Option<String>,
    /// What it changed
    #[arg(long, value_name = "TEXT", help_heading = "Returns")]
    changed: Option<String>,
    /// What should be taken over from it
    #[arg(long, value_name = "TEXT", help_heading = "Returns")]
    integrate: Option<String>,
    #[command(flatten)]
    condition: Condition,
}

impl Remember {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        let request = api::Remember {
            text: self.words.join(" "),
            space: session.space.clone(),
            fields: self.fields.resolve()?,
            propose: self.propose,
        };
        let written = session.run(request)?;
        print_item(session, &written.item)?;
        let Some(old) = written.contradicts else { return Ok(()) };
        let clash = format!("It seems to contradict {}: “{}”", old.id, inline(&shorten(&old.text, 200)));
        let may_replace = written.item.standing == Standing::Accepted;
        if may_replace && session.confirm(&format!("{clash}\nReplace that one, in the space {}?", old.space))? {
            return super::decide::print(session, &session.person()?.replace_with(&written.item.citation.to_string())?);
        }
        let how = "To replace that one, or say that both hold: kept review".to_owned();
        session.notices(&[format!("{clash}\n{how}")]);
        Ok(())
    }
}

impl NoteFields {
    fn resolve(self) -> Result<api::NoteFields> {
        Ok(api::NoteFields {
            kind: word("kind", self.kind.as_deref())?,
            basis: word("basis", self.basis.as_deref())?,
            cite: self.cite,
            quote: self.quote,
            supersedes: self.supersedes,
            link: self.link,
            valid_from: self.valid_from,
            valid_until: self.valid_until,
            project: self.project,
            everywhere: self.everywhere,
            title: self.title,
            subject: self.subject,
            file: self.file,
            uncertainty: self.uncertainty,
            rationale: self.rationale,
            alternative: self.alternative,
            dissent: self.dissent,
            authority: self.authority,
            reopen_when: self.reopen_when,
            outcome: self.outcome,
            step: self.step,
            limits: self.limits,
            changed: self.changed,
            integrate: self.integrate,
            condition: self.condition.resolve(),
        })
    }
}

/// Prints a note or a space that was just written or changed.
pub(super) fn print_item(session: &Session, item: &Item) -> Result<()> {
    session.print(&json!({"item": item}), || {
        let next = if item.standing == Standing::Proposed { "\nIt waits for the person in `kept review`." } else { "" };
        Renderer::new(&session.clock).whole(item) + next
    })
}
