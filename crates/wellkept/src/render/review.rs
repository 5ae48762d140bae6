//! What the reviewer sees.

use console::style;
use wellkept_core::{Review, ReviewItem, Standing};

use super::{NEIGHBOUR_BYTES, Renderer, shortened};

impl Renderer {
    pub(crate) fn queue(&self, review: &Review) -> String {
        let more = if review.waiting > 0 { format!("{} more are waiting. ", review.waiting) } else { String::new() };
        match review.items.iter().map(|item| self.review_item(item)).collect::<Vec<_>>().join("\n") {
            items if items.is_empty() => "Nothing is waiting for review.".to_owned(),
            items => format!(
                "{items}\n{more}Decide with `kept review` in a terminal, or approve, reject, reaffirm or revoke by id."
            ),
        }
    }

    pub(crate) fn review_item(&self, ReviewItem { item, context, about, because, .. }: &ReviewItem) -> String {
        let section = |title: &str, text: String| {
            let indented: String = text.lines().map(|line| format!("    {line}\n")).collect();
            if text.is_empty() { text } else { format!("\n  {}\n{indented}", style(title).underlined()) }
        };
        let brief = |items: &[wellkept_core::Item]| {
            items.iter().map(|near| self.hit(&shortened(near, NEIGHBOUR_BYTES))).collect()
        };
        let mut text = self.whole(item);
        text.extend(context.iter().map(|turns| section("Where it was said", brief(turns))));
        if context.is_empty() && item.standing == Standing::Proposed {
            text += &format!("  {}\n", style("No checked quote supports this.").yellow());
        }
        text + &section(if because.is_some() { "What happened" } else { "What it would change" }, brief(about))
    }
}
