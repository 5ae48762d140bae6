//! A picture of a project's activity over time. Each bar opens the recap of its period.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use maud::{Markup, html};
use wellkept_core::text::counted;

use crate::web::fields::Fields;

const MOST_BARS: i32 = 70;
const LEAST_BARS: usize = 28;

pub(super) fn picture(days: &BTreeMap<Date, usize>, path: &str, chosen: (Date, Date)) -> Markup {
    let Some((&first, &last)) = days.keys().next().zip(days.keys().next_back()) else { return html! {} };
    let (start, step, unit) = scale(first, last);
    let period = |start: Date| {
        let end = start.saturating_add(step).saturating_sub(1.day());
        (start, end, days.range(start..=end).map(|(_, count)| count).sum::<usize>())
    };
    let bars: Vec<_> = start.series(step).take_while(|start| *start <= last).map(period).collect();
    let (tallest, slots) = (bars.iter().map(|bar| bar.2).max().unwrap_or(1), bars.len().max(LEAST_BARS));
    html! {
        figure.activity {
            svg viewBox={ "0 0 " (10 * slots) " 60" } preserveAspectRatio="none" role="group"
                aria-label={ "Conversations by " (unit) } {
                @for (slot, (start, end, count)) in (slots - bars.len()..).zip(&bars).filter(|(_, bar)| bar.2 > 0) {
                    @let height = (60 * count).div_ceil(tallest).max(2);
                    a.chosen[*start <= chosen.1 && chosen.0 <= *end]
                        href=(Fields::default().with("since", start).with("until", end).url(path) + "#recap") {
                        title { (start.strftime("%-d %B %Y")) ": " (counted(*count, "conversation")) }
                        rect x=(10 * slot + 1) y=(60 - height) width="8" height=(height) {}
                    }
                }
            }
            figcaption.aside {
                "Conversations by " (unit) ", " (first.strftime("%-d %B %Y")) " to " (last.strftime("%-d %B %Y"))
                ". The tallest bar is " (tallest) "."
            }
        }
    }
}

/// Where the first bar begins, and how long each is.
fn scale(first: Date, last: Date) -> (Date, Span, &'static str) {
    match (last - first).get_days() {
        days if days < MOST_BARS => (first, 1.day(), "day"),
        days if days < 7 * MOST_BARS => {
            (first.saturating_sub(first.weekday().to_monday_zero_offset().days()), 1.week(), "week")
        }
        days if days < 30 * MOST_BARS => (first.first_of_month(), 1.month(), "month"),
        _ => (first.first_of_year(), 1.year(), "year"),
    }
}
