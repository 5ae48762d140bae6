//! Delegation: the brief, the grant and the return.

use std::fs;

use wellkept_core::*;

use crate::briefs::{kind, resume, under};
use crate::world::{World, march, texts, with};

fn charge(set: impl FnOnce(&mut Charge)) -> Charge {
    with(|charge: &mut Charge| {
        charge.charge = "Find out why Halton pay late".into();
        set(charge);
    })
}

fn found(caller: &Caller) -> Result<Vec<String>> {
    let mut found = caller.search(&Query::new("Halton", with(|filter: &mut Filter| filter.everywhere = true)))?.items;
    found.sort_by(|a, b| a.text.cmp(&b.text));
    Ok(found.into_iter().map(|item| item.text).collect())
}

#[test]
fn a_grant_serves_only_its_ground_and_the_return_reaches_the_object() {
    let world = World::new();
    let (granted, other) =
        (world.talk("a", &["Halton moved banks."]).remove(0), world.talk("b", &["Halton quokka"]).remove(0));
    let plan = world.note("Get paid sooner", |draft| {
        draft.kind = Some(Kind::Plan);
        draft.cites.push((other.citation.to_string(), None));
    });
    let secret =
        world.note("Halton get a quokka discount", |draft| draft.relations.push((Relation::Qualifies, plan.clone())));
    let charge = charge(|it| {
        (it.about, it.ground) = (Some(plan.clone()), vec![granted.conversation.unwrap().to_string()]);
        it.withheld.push((secret.clone(), "it holds our prices".into()));
    });
    let (grant, brief) = world.person().delegate(&charge).unwrap();
    let parts = [
        "Parent purpose: “Get paid",
        "Charge: “Find",
        "it holds our prices",
        "Scope:",
        "May change:",
        "Expected product:",
        "It goes to:",
        "dissent to report:",
        "Deadline: 2026-03-17",
        "Stop:",
    ];
    assert_eq!(parts.iter().find(|part| !brief.text.contains(**part)), None);

    let (agent, all) = (
        world.agent().under_grant(grant.id),
        with(|filter: &mut Filter| (filter.everywhere, filter.all) = (true, true)),
    );
    assert_eq!(found(&agent).unwrap(), ["Find out why Halton pay late", "Halton moved banks."]);
    let reads = [
        format!("{brief:?}"),
        format!("{:?}", agent.context(&Ask::new("Halton discount paid", all.clone())).unwrap()),
        format!("{:?}", agent.resume(&Ask::default()).unwrap()),
        format!("{:?}", [plan.as_str(), "vault", "personal"].map(|it| agent.show(it, &all).unwrap())),
        format!("{:?}", agent.trace(&plan, &all).unwrap()),
        format!("{:?}", agent.log(None, &all).unwrap()),
        format!("{:?}", [Listing::Notes, Listing::Conversations].map(|listing| agent.list(listing, &all).unwrap())),
    ];
    assert_eq!(reads.iter().find(|read| read.contains("quokka")), None);
    for hidden in [secret, other.id.to_string(), other.conversation.unwrap().to_string()] {
        assert!(matches!(agent.show(&hidden, &all), Err(Error::NotFound(_))));
    }

    let mut draft = Draft::new("Their new bank holds payments for a week");
    (draft.kind, draft.details.limits) = (Some(Kind::Instruction), Some("One source".into()));
    draft.cites.push((granted.citation.to_string(), None));
    let returned = agent.remember(&draft).unwrap();
    assert_eq!((returned.standing, returned.note.unwrap().kind), (Standing::Proposed, Kind::Return));
    let brief = resume(&world, |ask| ask.about = Some(plan));
    assert_eq!(under(&brief, "Returns"), [draft.text]);
    assert!(
        brief.text.contains("unreviewed return")
            && brief.text.contains("limits: “One source”")
            && brief.text.contains("moved banks")
    );
}

#[test]
fn the_ground_is_by_default_what_bears_and_a_withheld_note_leaves_a_granted_space() {
    let world = World::new();
    world.note("Halton pay late", |_| {});
    world.note("Lunch is at one", |_| {});
    let secret = world.note("Halton pay late because of our mistake", |_| {});
    let withhold = |it: &mut Charge| it.withheld.push((secret.clone(), "private".into()));
    assert_eq!(texts(&world.person().delegate(&charge(withhold)).unwrap().1.items), ["Halton pay late"]);
    let whole = charge(|it| (withhold(it), it.ground.push("personal".into())).0);
    let agent = world.agent().under_grant(world.person().delegate(&whole).unwrap().0.id);
    assert!(
        found(&agent).unwrap().contains(&"Halton pay late".to_owned())
            && agent.show(&secret, &Filter::default()).is_err()
    );
    assert!(world.person().delegate(&charge(|it| it.withheld.push(("n-zzzz".into(), "mistyped".into())))).is_err());
}

#[test]
fn a_grant_begins_changes_and_ends_only_by_receipt_or_deadline() {
    let mut world = World::new();
    let (open, secret) = (world.note("Halton pay late", |_| {}), world.note("Halton quokka", kind(Kind::Decision)));
    let charge = charge(|it| (it.ground, it.deadline) = (vec![open.clone()], Some(march(12))));
    let grant = world.agent().delegate(&charge).unwrap().0.id;
    let read = |world: &World| {
        found(&world.agent().under_grant(grant)).map(|texts| texts.concat()).unwrap_or_else(|error| error.to_string())
    };
    assert!(read(&world).contains("has not been approved"));
    world.person().approve(&[grant.to_string()]).unwrap();
    let before = read(&world);
    assert!(before.contains("Halton pay late") && !before.contains("quokka"));

    let file = world.show(grant).path.unwrap();
    fs::write(&file, fs::read_to_string(&file).unwrap().replace(&open, &secret)).unwrap();
    assert_eq!(read(&world), before);

    world.person().close(&grant.to_string(), "Done").unwrap();
    assert!(read(&world).contains("has ended"));
    world.person().undo(None).unwrap();
    world.now = march(12);
    assert!(read(&world).contains("has expired"));
}
