//! What the reviewer sees.

use console::style;
use wellkept_core::text::visible;
use wellkept_core::{Difference, Edit, Review, ReviewItem};

use super::{NEIGHBOUR_BYTES, Renderer, inline, shortened};

impl Renderer {
    pub(crate) fn queue(&self, review: &Review) -> String {
        let more = if review.waiting > 0 { format!("{} more are waiting. ", review.waiting) } else { String::new() };
        match review
            .items
            .chunk_by(|a, b| a.group == b.group)
            .map(|group| self.group(group))
            .collect::<Vec<_>>()
            .join("\n")
        {
            items if items.is_empty() => {
                "Nothing is waiting for review. `kept compile` proposes notes from new conversations.".to_owned()
            }
            items => format!(
                "{items}\n{more}Decide with `kept review` in a terminal, or approve, reject, reaffirm or revoke by id."
            ),
        }
    }

    /// Each member as it would be shown by itself, but for its surroundings, so that the whole group is in sight.
    pub(crate) fn review_group(&self, group: &[ReviewItem]) -> String {
        group.iter().map(|member| self.claim(member)).collect::<Vec<_>>().join("\n")
    }

    fn group(&self, group: &[ReviewItem]) -> String {
        let items = group.iter().map(|item| self.review_item(item)).collect::<Vec<_>>().join("\n");
        let verb = group[0].question.choices().command;
        let sound: Vec<_> =
            group.iter().filter(|next| !next.doubtful).map(|next| next.item.citation.to_string()).collect();
        let together = (sound.len() > 1).then(|| format!("\nAll of these: kept {verb} {}\n", sound.join(" ")));
        format!(
            "{}\n{items}{}",
            style(format!("── {} ──", inline(&group[0].group))).dim(),
            together.unwrap_or_default()
        )
    }

    pub(crate) fn review_item(&self, reviewed: &ReviewItem) -> String {
        let brief = |items: &[wellkept_core::Item]| {
            items.iter().map(|near| self.hit(&shortened(near, NEIGHBOUR_BYTES))).collect()
        };
        let mut text = self.claim(reviewed);
        text.extend(reviewed.context.iter().map(|turns| section("Where it was said", brief(turns))));
        let about = if reviewed.because.is_some() { "What happened" } else { "What it would change" };
        text + &section(about, brief(&reviewed.about))
    }

    fn claim(&self, reviewed: &ReviewItem) -> String {
        let mut item = reviewed.item.clone();
        item.path = None;
        let mut text = self.whole(&item);
        text.extend(reviewed.warnings.iter().map(|warning| format!("  {}\n", style(inline(warning)).yellow())));
        text.extend(reviewed.readers.iter().map(|readers| format!("  {}\n", style(inline(readers)).dim())));
        text + &section("The change", reviewed.diff.iter().map(difference).collect())
    }
}

fn section(title: &str, text: String) -> String {
    let indented: String = text.lines().map(|line| format!("    {line}\n")).collect();
    if text.is_empty() { text } else { format!("\n  {}\n{indented}", style(title).underlined()) }
}

/// Marked as `git diff --word-diff` does, so that it reads without colour too.
fn difference(Difference { edit, text, .. }: &Difference) -> String {
    match edit {
        Edit::Same => visible(text),
        Edit::Removed => style(format!("[-{}-]", visible(text))).red().to_string(),
        Edit::Added => style(format!("{{+{}+}}", visible(text))).green().to_string(),
    }
}
