//! What the reviewer sees.

use console::style;
use wellkept_core::internal::visible;
use wellkept_core::{Difference, Edit, Review, ReviewItem, Standing};

use super::note::quoted;
use super::{NEIGHBOUR_BYTES, Renderer, field, inline, shortened};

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

    /// Each claim with its quotes and no more, so that a whole group is in sight when it is decided.
    pub(crate) fn review_group(&self, group: &[&ReviewItem]) -> String {
        let card = |ReviewItem { item, obsolete, .. }: &&ReviewItem| {
            let cites: String =
                item.note.iter().flat_map(|note| &note.cites).map(|cite| field("cites", &quoted(cite))).collect();
            let details = item.note.as_ref().map(|note| self.details(item, &note.details)).unwrap_or_default();
            [
                self.changes(std::slice::from_ref(item)),
                details,
                cites,
                field("no longer applies", obsolete.as_deref().unwrap_or_default()),
            ]
            .concat()
        };
        group.iter().map(card).collect()
    }

    fn group(&self, group: &[ReviewItem]) -> String {
        let items = group.iter().map(|item| self.review_item(item)).collect::<Vec<_>>().join("\n");
        let verb = if group[0].because.is_some() { "reaffirm" } else { "approve" };
        let sound: Vec<_> =
            group.iter().filter(|next| next.obsolete.is_none()).map(|next| next.item.citation.to_string()).collect();
        let together = (sound.len() > 1).then(|| format!("\nAll of these: kept {verb} {}\n", sound.join(" ")));
        format!(
            "{}\n{items}{}",
            style(format!("── {} ──", inline(&group[0].group))).dim(),
            together.unwrap_or_default()
        )
    }

    pub(crate) fn review_item(
        &self,
        ReviewItem { item, context, about, because, diff, obsolete, .. }: &ReviewItem,
    ) -> String {
        let section = |title: &str, text: String| {
            let indented: String = text.lines().map(|line| format!("    {line}\n")).collect();
            if text.is_empty() { text } else { format!("\n  {}\n{indented}", style(title).underlined()) }
        };
        let brief = |items: &[wellkept_core::Item]| {
            items.iter().map(|near| self.hit(&shortened(near, NEIGHBOUR_BYTES))).collect()
        };
        let mut item = item.clone();
        item.path = None;
        let mut text = self.whole(&item);
        text.extend(obsolete.as_ref().map(|why| format!("  {} {}\n", style("No longer applies:").red(), inline(why))));
        text += &section("The change", diff.iter().map(difference).collect());
        text.extend(context.iter().map(|turns| section("Where it was said", brief(turns))));
        if context.is_empty()
            && item.standing == Standing::Proposed
            && item.note.as_ref().is_some_and(|note| note.motion.is_none())
        {
            text += &format!("  {}\n", style("No checked quote supports this.").yellow());
        }
        text + &section(if because.is_some() { "What happened" } else { "What it would change" }, brief(about))
    }
}

/// Marked as `git diff --word-diff` does, so that it reads without colour too.
fn difference(Difference { edit, text, .. }: &Difference) -> String {
    match edit {
        Edit::Same => visible(text),
        Edit::Removed => style(format!("[-{}-]", visible(text))).red().to_string(),
        Edit::Added => style(format!("{{+{}+}}", visible(text))).green().to_string(),
    }
}
