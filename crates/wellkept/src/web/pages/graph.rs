//! Draws what something rests on and what it affects, as two trees that hang from it.

use anyhow::Result;
use maud::{Markup, html};
use wellkept_core::{Citation, Item, Relation, Trace, Traced};

use crate::web::html::words::{capital, name, spoken};
use crate::web::visit::Visit;

/// In each tree; any node opens its own graph.
const MOST_NODES: usize = 16;

pub(super) fn trace(visit: &Visit, item: &Item) -> Result<Trace> {
    let mut filter = visit.moment_filter()?;
    filter.limit = Some(MOST_NODES);
    Ok(visit.trace(&item.id.to_string(), &filter)?)
}

pub(super) fn draw(visit: &Visit, trace: &Trace) -> Markup {
    let own = &trace.item;
    let relations = own.note.iter().flat_map(|note| &note.relations);
    let replaced = relations.filter(|it| it.relation == Relation::Supersedes && it.from.id() == own.id);
    let replaced: Vec<Citation> = replaced.map(|related| related.to).collect();
    let sketches = |citations: &[Citation]| visit.sketches(citations).unwrap_or_default();
    let (earlier, later) = (sketches(&replaced), sketches(own.successor.filter(|_| own.note.is_some()).as_slice()));
    html! {
        @if trace.rests_on.len() + trace.affects.len() + earlier.len() + later.len() > 0 {
            h2.label { "What it rests on, and what it affects" }
            .graph {
                .node.centre { small { "This " (own.item_type) } span { (name(own, 110)) } }
                ul {
                    @for item in &later { li { (node(visit, "replaced by", item)) } }
                    @for item in &earlier { li { (node(visit, "replaces", item)) } }
                    (branches(visit, &trace.rests_on, as_ground))
                    (branches(visit, &trace.affects, as_dependant))
                }
            }
            @if trace.notices.iter().any(|notice| notice.contains("tree goes on")) {
                p.aside { "There is more. Open any of these to go on from there." }
            }
        }
    }
}

/// A trace comes depth first, so all that hangs from a node follows it.
fn branches(visit: &Visit, nodes: &[Traced], label: fn(Relation) -> String) -> Markup {
    let depth = nodes.first().map_or(0, |first| first.depth);
    html! {
        @for branch in nodes.chunk_by(|_, next| next.depth > depth) {
            li {
                (node(visit, &label(branch[0].relation), &branch[0].item))
                @if branch.len() > 1 { ul { (branches(visit, &branch[1..], label)) } }
            }
        }
    }
}

/// Each label reads from the node above to the one that bears it.
fn as_ground(relation: Relation) -> String {
    match relation {
        Relation::Supports => "supported by".to_owned(),
        Relation::UsedAsSource => "drawn from".to_owned(),
        Relation::ComposedInto => "composed of".to_owned(),
        other => spoken(other),
    }
}

fn as_dependant(relation: Relation) -> String {
    match relation {
        Relation::DependsOn => "needed by".to_owned(),
        Relation::DerivedFrom | Relation::UsedAsSource => "a source of".to_owned(),
        Relation::BranchedFrom => "branched into".to_owned(),
        Relation::ProducedBy => "produced".to_owned(),
        Relation::AcceptedThrough => "led to accepting".to_owned(),
        other => spoken(other),
    }
}

fn node(visit: &Visit, label: &str, item: &Item) -> Markup {
    let sort =
        item.note.as_ref().map_or_else(|| "a quote".to_owned(), |note| format!("{}, {}", note.kind, item.standing));
    html! {
        a.node.(item.standing) href=(visit.address(item)) {
            small { strong { (capital(label)) } " · " (sort) } span { (name(item, 110)) }
        }
    }
}
