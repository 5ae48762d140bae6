//! Draws what something rests on above it, and what it affects below.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::{Id, Item, Trace, Traced};

use crate::web::html::words::{capital, name, spoken};
use crate::web::visit::Visit;

/// On each side; any node opens its own graph.
const MOST_NODES: usize = 16;
const WIDTH: usize = 172;
const HEIGHT: usize = 78;
const STEP_ACROSS: usize = WIDTH + 14;
const STEP_DOWN: usize = HEIGHT + 38;

struct Node<'a> {
    item: &'a Item,
    /// `None` for the thing that is traced.
    traced: Option<&'a Traced>,
    is_ground: bool,
    row: usize,
    x: usize,
}

pub(super) fn trace(visit: &Visit, item: &Item) -> Result<Trace> {
    let mut filter = visit.moment_filter()?;
    filter.limit = Some(MOST_NODES);
    Ok(visit.trace(&item.id.to_string(), &filter)?)
}

pub(super) fn draw(visit: &Visit, trace: &Trace) -> Markup {
    let nodes = lay_out(trace);
    let width = nodes.iter().map(|node| node.x + WIDTH).max().unwrap_or(0);
    let height = nodes.iter().map(|node| node.row * STEP_DOWN + HEIGHT).max().unwrap_or(0);
    html! {
        @if nodes.len() > 1 {
            h2.label { "What it rests on, and what it affects" }
            .graph {
                svg width=(width) height=(height) role="group" aria-label="Its grounds above, and what it affects below"
                    {
                    @for edge in nodes.iter().filter_map(|node| edge(node, &nodes)) { path d=(edge) {} }
                    @for node in &nodes { (card(visit, node)) }
                }
            }
            @for notice in trace.notices.iter().filter(|notice| notice.contains("tree goes on")).take(1) {
                p.aside { (visit.sentence(notice.split_inclusive('.').next().unwrap_or_default())) }
            }
        }
    }
}

/// A row for each depth, centred. A trace comes depth first, so edges do not cross.
fn lay_out(trace: &Trace) -> Vec<Node<'_>> {
    let middle = trace.rests_on.iter().map(|traced| traced.depth).max().unwrap_or(0);
    let grounds = trace.rests_on.iter().map(|traced| (Some(traced), true, middle - traced.depth));
    let affected = trace.affects.iter().map(|traced| (Some(traced), false, middle + traced.depth));
    let placed: Vec<_> = grounds.chain([(None, false, middle)]).chain(affected).collect();
    let in_row = |placed: &[(_, _, usize)], row| placed.iter().filter(|other| other.2 == row).count();
    let widest = placed.iter().map(|(.., row)| in_row(&placed, *row)).max().unwrap_or(1);
    let node = |index: usize| {
        let (traced, is_ground, row) = placed[index];
        let x = (widest - in_row(&placed, row)) * STEP_ACROSS / 2 + in_row(&placed[..index], row) * STEP_ACROSS;
        Node { item: traced.map_or(&trace.item, |traced: &Traced| &traced.item), traced, is_ground, row, x }
    };
    (0..placed.len()).map(node).collect()
}

fn edge(node: &Node<'_>, nodes: &[Node<'_>]) -> Option<String> {
    let (parent, row): (Id, _) = (node.traced?.parent, if node.is_ground { node.row + 1 } else { node.row - 1 });
    let parent = nodes.iter().find(|other| other.item.id == parent && other.row == row)?;
    let (upper, lower) = if node.is_ground { (node, parent) } else { (parent, node) };
    let (from, to) = (upper.x + WIDTH / 2, lower.x + WIDTH / 2);
    let (top, bottom) = (upper.row * STEP_DOWN + HEIGHT, lower.row * STEP_DOWN);
    let bend = top.midpoint(bottom);
    Some(format!("M{from} {top} C{from} {bend} {to} {bend} {to} {bottom} m-4 -6 l4 6 l4 -6"))
}

fn card(visit: &Visit, node: &Node<'_>) -> Markup {
    let item = node.item;
    let sort = item.note.as_ref().map_or_else(|| "Quote".to_owned(), |note| capital(note.kind));
    let tie = node.traced.map(|traced| spoken(traced.relation));
    html! {
        foreignObject x=(node.x) y=(node.row * STEP_DOWN) width=(WIDTH) height=(HEIGHT) {
            a.node.(item.standing).centre[node.traced.is_none()] href=(visit.address(item)) title=[tie] {
                small { @if node.traced.is_none() { "This " (item.item_type) } @else { (sort) ", " (item.standing) } }
                span { (name(item, 90)) }
            }
        }
    }
}
