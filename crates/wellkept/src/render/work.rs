//! What was done: a conversation's digest, a turn's deeds, and the answer of `why`.

use console::style;
use wellkept_core::text::visible;
use wellkept_core::{Certainty, CommitFacts, Deed, DigestLine, Item, Origin, Part, Why};

use super::{Renderer, body, field, inline};

pub(super) fn digest(lines: &[DigestLine]) -> String {
    lines.iter().map(|line| field(line.label, &format!("{} ({})", line.text, line.citation))).collect()
}

/// The lines that a turn's edits added.
pub(super) fn added(item: &Item) -> String {
    let added = item.work.deeds.iter().filter_map(|deed| match deed {
        Deed::Edit { path, added, .. } if !added.is_empty() => Some((path, visible(added))),
        _ => None,
    });
    let barred =
        |lines: &str| lines.lines().map(|line| format!("{} {line}\n", style("│ +").green())).collect::<String>();
    added.map(|(path, lines)| field("added to", path) + &barred(&lines)).collect()
}

impl Renderer {
    pub(crate) fn why(&self, why: &Why) -> String {
        let mut text: String = why.commits.iter().map(|commit| self.commit(commit)).collect();
        text.extend(certainty(why).map(|sentence| format!("{sentence}\n")));
        for turns in why.items.chunk_by(|a, b| a.conversation.is_some() && a.conversation == b.conversation) {
            text += "\n";
            text += &match turns[0].conversation {
                Some(conversation) => {
                    let first = &turns[0];
                    let facts = [
                        first.source.as_ref().map(|source| source.tool.clone()),
                        first.work.branch.clone(),
                        first.at.map(|at| self.date(at)),
                    ];
                    let facts: String =
                        facts.into_iter().flatten().map(|fact| format!(" · {}", inline(&fact))).collect();
                    let title = style(inline(first.title.as_deref().unwrap_or("Untitled"))).bold();
                    format!(
                        "{title}{} · {conversation}\n{}",
                        style(facts).dim(),
                        turns.iter().map(part).collect::<String>()
                    )
                }
                None => self.hit(&turns[0]),
            };
        }
        text
    }

    fn commit(&self, commit: &CommitFacts) -> String {
        let merged = commit.merged.map(|merged| if merged { " · merged" } else { " · not merged" }).unwrap_or_default();
        let facts = format!("{} · {}{merged}", inline(&commit.author), self.date(commit.at));
        format!(
            "commit {} · {}\n│ {}\n",
            style(&commit.id[..commit.id.len().min(9)]).yellow(),
            style(facts).dim(),
            inline(&commit.subject)
        )
    }
}

pub(crate) fn certainty(why: &Why) -> Option<&'static str> {
    match why.certainty {
        Certainty::Sure => Some("Sure: a conversation wrote this."),
        Certainty::Likely => Some("Likely: no edit has these very lines, but this conversation worked there then."),
        Certainty::Possible => Some("A guess: this conversation was going on when it was committed."),
        _ => None,
    }
}

pub(crate) fn part_played(turn: &Item) -> String {
    let is_plan = turn.part == Some(Part::Asked) && turn.origin == Some(Origin::Agent);
    if is_plan { "planned".to_owned() } else { turn.part.unwrap_or(Part::Touched).to_string() }
}

fn part(turn: &Item) -> String {
    let edited: Vec<String> = turn
        .work
        .deeds
        .iter()
        .filter_map(|deed| if let Deed::Edit { path, .. } = deed { Some(inline(path)) } else { None })
        .collect();
    let label = style(part_played(turn)).cyan();
    match edited.is_empty() {
        true => format!("{label} · {} · {}\n{}", inline(&super::who(turn)), turn.citation, body(turn)),
        false => format!("{label} · {} · {}\n", edited.join(", "), turn.citation),
    }
}
