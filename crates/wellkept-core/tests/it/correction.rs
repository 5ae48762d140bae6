//! Superseding, relations, impact, undo and rollback.

use serde_json::json;
use wellkept_core::*;

use crate::world::{World, citing, march, relating, texts, with};

fn causes(world: &World, note: &str) -> Vec<(Flag, Cause, String)> {
    world
        .show(note)
        .concerns
        .iter()
        .map(|concern| (concern.flag, concern.cause, concern.source.id().to_string()))
        .collect()
}

fn in_review(world: &World) -> Vec<String> {
    world.person().review(&Filter::default()).unwrap().items.iter().map(|next| next.item.id.to_string()).collect()
}

#[test]
fn old_wording_finds_the_successor_first() {
    let mut world = World::new();
    let turns = world.talk("db", &["We keep orders in MongoDB.", "Fine.", "Backups run nightly."]);
    let old = world.note("Orders live in MongoDB.", citing(&turns[0], "orders in MongoDB"));
    let neighbour = world.note("Backups are nightly.", citing(&turns[2], "nightly"));
    world.now = march(20);
    let new = world.note("Purchases moved to Postgres.", relating(Relation::Supersedes, &old));
    let hits = world.search("mongodb");
    assert_eq!(texts(&hits[..2]), ["Purchases moved to Postgres.", "We keep orders in MongoDB."]);
    assert_eq!((&hits[1].flags, hits[1].successor), (&vec![Flag::Outdated], Some(world.show(&new).citation)));
    assert_eq!((world.show(turns[2].citation).flags, world.show(neighbour).standing), (vec![], Standing::Accepted));
    assert_eq!(world.show(&old).note.unwrap().valid_until, Some(march(20)));
    let again = with::<Draft>(|draft| (draft.text, draft.relations) = ("x".into(), vec![(Relation::Supersedes, old)]));
    assert!(world.person().remember(&again).unwrap_err().to_string().contains(&new));
}

#[test]
fn a_successor_from_a_future_date_waits_for_it() {
    let mut world = World::new();
    let old = world.note("The rate is 20%.", |_| {});
    let new = world.note("The rate is 22%.", |draft| {
        relating(Relation::Supersedes, &old)(draft);
        draft.valid_from = Some(march(15));
    });
    assert_eq!((world.show(&old).standing, world.show(&new).flags), (Standing::Accepted, vec![Flag::Upcoming]));
    world.now = march(16);
    assert_eq!(texts(&world.list(Listing::Notes)), ["The rate is 22%."]);
}

#[test]
fn a_fall_flags_all_that_rests_on_it_until_the_person_decides() {
    let world = World::new();
    let turn = &world.talk("terms", &["Orla pays on 30 days."])[0];
    let terms = world.note("Orla pays on 30 days.", |draft| {
        (citing(turn, "30 days")(draft), draft.title = Some("Orla's terms".into())).0
    });
    let cash = world.note("Cash is fine, see [[Orla's terms|the terms]].", |_| {});
    let hire = world.note("We can hire.", relating(Relation::DependsOn, &cash));
    let office = world.note("We need an office.", |_| {});
    let person = world.person();
    person.link(&hire, Relation::Supports, &office, Some("more people")).unwrap();
    person.link(&cash, Relation::DependsOn, &office, None).unwrap();

    let trace = person.trace(&office, &Filter::default()).unwrap();
    let drawn: Vec<_> = trace.rests_on.iter().map(|node| (node.depth, node.item.id.to_string())).collect();
    assert_eq!(drawn, [(1, hire.clone()), (2, cash.clone()), (3, terms.clone()), (4, turn.id.to_string())]);
    assert_eq!(trace.rests_on[3].item.quote.as_deref(), Some("30 days"));
    assert_eq!(person.trace(&turn.conversation.unwrap().to_string(), &Filter::default()).unwrap().affects.len(), 4);

    world.note("Orla pays on 60 days.", relating(Relation::Supersedes, &terms));
    for note in [&cash, &hire, &office] {
        assert_eq!(causes(&world, note), [(Flag::Stale, Cause::Superseded, terms.clone())]);
    }
    assert_eq!(in_review(&world), [cash.clone(), hire.clone(), office.clone()]);
    person.reaffirm(&[&cash]).unwrap();
    assert_eq!(in_review(&world), [""; 0]);
    person.revoke(&[&cash], "It is not.").unwrap();
    assert_eq!(causes(&world, &office), [(Flag::Stale, Cause::Revoked, cash)]);
}

#[test]
fn conflicting_notes_are_both_contested_until_reconciled() {
    let world = World::new();
    let (tabs, spaces) = (world.note("Use tabs.", |_| {}), world.note("Use spaces.", |_| {}));
    let lint = world.note("The linter wants tabs.", relating(Relation::DerivedFrom, &tabs));
    let link = world.agent().link(&spaces, Relation::Challenges, &tabs, Some("They disagree.")).unwrap();
    assert_eq!((link.standing, world.show(&tabs).flags), (Standing::Proposed, vec![]));
    world.person().approve(&[link.id.to_string()]).unwrap();
    assert_eq!(world.show(&tabs).flags, [Flag::Contested, Flag::Challenged]);
    assert_eq!(world.show(&spaces).flags, [Flag::Contested]);
    assert_eq!(causes(&world, &lint), [(Flag::Stale, Cause::Challenged, tabs.clone())]);
    assert_eq!(world.list(Listing::Notes).len(), 3);
    world.person().revoke(&[&spaces], "Tabs won.").unwrap();
    assert_eq!((world.show(&tabs).flags, in_review(&world)), (vec![], vec![]));

    // Two corrections that did not know of each other do not silently replace one another.
    let rivals = ["Use 2 spaces.", "Use 4 spaces."]
        .map(|text| world.note(text, |draft| (relating(Relation::Supersedes, &tabs)(draft), draft.propose = true).0));
    rivals.iter().for_each(|rival| drop(world.person().approve(&[rival]).unwrap()));
    for rival in &rivals {
        rivals.iter().for_each(|either| assert_eq!(world.show(either).flags, [Flag::Contested]));
        world.person().reaffirm(&[rival]).unwrap();
    }
    assert_eq!(world.show(&rivals[0]).flags, []);
}

#[test]
fn a_document_that_changes_under_a_quote_flags_its_notes() {
    let world = World::new();
    let document = world.add("terms.md", "# Terms\n\nPay in 30 days.\n\nShip by sea.\n");
    let (pay, ship) =
        (world.note("Net 30.", citing(&document, "in 30 days")), world.note("Sea.", citing(&document, "by sea")));
    world.add("terms.md", "# Terms\n\nNew preface.\n\nPay in 60 days.\n\nShip by sea.\n");
    assert_eq!(causes(&world, &pay), [(Flag::Stale, Cause::SourceChanged, document.id.to_string())]);
    assert_eq!(
        (world.show(&ship).flags, world.show(&pay).note.unwrap().cites[0].quote.as_deref()),
        (vec![], Some("in 30 days"))
    );

    world.person().reaffirm(&[&pay]).unwrap();
    world.add("terms.md", "# Terms\n\nPay in 60 days.\n\nShip by sea.\n");
    assert_eq!(world.show(&pay).flags, [], "the person has dealt with those words going");

    let id = document.id.to_string();
    world.person().accompany(&id, Some("What we offer."), None).unwrap();
    world.person().accompany(&id, None, Some(DocumentState::Testing)).unwrap();
    let shown = world.person().show(&id, &Filter::default()).unwrap().items;
    let companion = shown.into_iter().find(|item| item.note.is_some()).unwrap();
    assert_eq!(companion.text, "What we offer.");
    assert_eq!(companion.note.unwrap().moves, [DocumentState::Accepted, DocumentState::Forming]);
}

#[test]
fn closing_and_attention_have_reasons_and_can_be_undone() {
    let world = World::new();
    let (thread, fact) =
        (world.note("Ask Orla.", |draft| draft.kind = Some(Kind::Thread)), world.note("Orla is in Leeds.", |_| {}));
    let person = world.person();
    assert!(person.close(&fact, "done").unwrap_err().to_string().contains("cannot be closed"));
    assert_eq!(world.agent().close(&thread, "I think so.").unwrap().standing, Standing::Proposed);
    assert_eq!(person.close(&thread, "She said yes.").unwrap().note.unwrap().closed.as_deref(), Some("She said yes."));
    let dormant = person.attend(&fact, Attention::Dormant, "Not a client now.").unwrap().note.unwrap();
    assert_eq!(
        (dormant.attention, dormant.attention_reason.as_deref()),
        (Attention::Dormant, Some("Not a client now."))
    );
    assert_eq!(texts(&world.search("leeds")), ["Orla is in Leeds."]);
    person.undo(Some(&fact)).unwrap();
    assert_eq!(
        (world.show(&fact).standing, world.show(&fact).note.unwrap().attention),
        (Standing::Accepted, Attention::Active)
    );
    person.undo(None).unwrap();
    assert_eq!(world.show(&thread).flags, []);
}

#[test]
fn an_approval_has_a_receipt_which_undo_reverses_with_another() {
    let world = World::new();
    let id = world.agent().remember(&Draft::new("Deploy on Tuesdays.")).unwrap().id.to_string();
    let person = world.person();
    let receipt = person.approve(&[&id]).unwrap().items[0].note.as_ref().unwrap().receipt.unwrap().to_string();
    let checked = &world.agent().log(Some(&receipt), &Filter::default()).unwrap().items[0];
    assert_eq!(
        (checked.by.as_str(), &checked.text),
        ("person", &format!("approved the fact {id} “Deploy on Tuesdays.”"))
    );
    person.reword(&id, "Deploy on Wednesdays.").unwrap();
    assert!(person.undo(Some(&receipt)).unwrap_err().to_string().contains("changed again"));
    assert_eq!(person.undo(None).unwrap().items[0].text, "Deploy on Tuesdays.");
    assert_eq!(person.undo(Some(&receipt)).unwrap().items[0].standing, Standing::Proposed);
    let log = person.log(Some(&id), &Filter::default()).unwrap().items;
    assert_eq!(json!(log.iter().map(|line| line.undone).collect::<Vec<_>>()), json!([false, false, true, true, false]));
    assert_eq!(person.undo(Some(&log[0].receipt.to_string())).unwrap().items[0].standing, Standing::Accepted);
}

#[test]
fn a_rollback_takes_back_what_came_from_one_source_alone() {
    let world = World::new();
    let (bad, good) = (&world.talk("bad", &["The port is 81. Use TLS."])[0], &world.talk("good", &["Use TLS."])[0]);
    let right = world.note("The port is 80.", |_| {});
    let wrong = world
        .note("The port is 81.", |draft| (citing(bad, "81")(draft), relating(Relation::Supersedes, &right)(draft)).0);
    world.note("The firewall opens 81.", relating(Relation::DerivedFrom, &wrong));
    world.note("TLS is on.", |draft| (citing(bad, "TLS")(draft), citing(good, "TLS")(draft)).0);
    let person = world.person();
    let preview = person.preview_rollback(&bad.conversation.unwrap().to_string()).unwrap();
    assert_eq!(
        (preview.items.len(), texts(&preview.restored), texts(&preview.remains)),
        (2, vec!["The port is 80."], vec!["TLS is on."])
    );
    assert_eq!(world.show(&wrong).standing, Standing::Accepted);
    person.roll_back(&preview).unwrap();
    assert_eq!(texts(&world.list(Listing::Notes)), ["TLS is on.", "The port is 80."]);
    person.undo(None).unwrap();
    assert_eq!(world.show(&right).standing, Standing::Superseded);

    let ids = ["One.", "Two."].map(|text| world.agent().remember(&Draft::new(text)).unwrap().id.to_string());
    person.approve(&ids[..1]).unwrap();
    person.roll_back(&person.preview_rollback("helper").unwrap()).unwrap();
    assert_eq!(ids.map(|id| world.show(id).standing), [Standing::Revoked, Standing::Rejected]);
}

#[test]
fn a_quote_is_cited_once_the_person_s_turn_is_captured() {
    let world = World::new();
    let draft =
        with::<Draft>(|draft| (draft.text, draft.quote) = ("Prefers tabs.".into(), Some("I prefer tabs".into())));
    let id = world.agent().remember(&draft).unwrap().id;
    world.talk("echo", &["What do I like?", "You said: I prefer tabs"]);
    assert_eq!(world.show(id).note.unwrap().cites.len(), 0, "the assistant saying it is not the person saying it");
    let turn = &world.talk("said", &["Remember this: I prefer tabs, always."])[0];
    let note = world.show(id).note.unwrap();
    assert_eq!((note.cites[0].citation.id(), note.cites[0].quote.as_deref()), (turn.id, Some("I prefer tabs")));
    let mut draft = draft;
    draft.text = "Likes tabs.".into();
    let late = world.agent().remember(&draft).unwrap();
    assert_eq!(late.note.unwrap().cites[0].citation.id(), turn.id);
    world.person().approve(&[id.to_string()]).unwrap();
    assert!(world.holding("I prefer tabs").iter().all(|path| !path.to_string_lossy().contains("/spaces/")));
}

fn held_on(world: &World, day: u8) -> Vec<String> {
    let notes = world.person().list(Listing::Notes, &with(|filter: &mut Filter| filter.as_of = Some(march(day))));
    notes.unwrap().items.into_iter().map(|note| note.text).collect()
}

#[test]
fn only_one_of_a_line_of_corrections_holds_at_a_time() {
    let mut world = World::new();
    let correct = |world: &World, text, old: &str, from: u8| {
        world.note(text, |draft| (relating(Relation::Supersedes, old)(draft), draft.valid_from = Some(march(from))).0)
    };
    let first = world.note("30", |draft| draft.valid_from = Some(march(1)));
    let last = correct(&world, "60", &correct(&world, "45", &first, 8), 4);
    assert_eq!([2, 6, 9].map(|day| held_on(&world, day)), [["30"], ["60"], ["60"]]);
    // A change that is called off before it begins replaces nothing.
    world.person().revoke(&[correct(&world, "90", &last, 20)], "Called off.").unwrap();
    world.now = march(25);
    assert_eq!((held_on(&world, 24), world.show(&last).standing), (vec!["60".to_owned()], Standing::Accepted));
}

#[test]
fn time_runs_out_by_the_clock_of_the_time_asked_about() {
    let mut world = World::new();
    let note = world.note("Open.", |draft| draft.valid_until = Some(march(15)));
    world.note("Lived in Leeds.", |draft| draft.valid_until = Some(march(5)));
    world.now = march(20);
    let then = with::<Filter>(|filter| filter.known_at = Some(march(12)));
    assert_eq!(
        (world.show(&note).flags, world.person().show(&note, &then).unwrap().item.flags),
        (vec![Flag::Stale], vec![])
    );
    assert_eq!(held_on(&world, 2), ["Lived in Leeds."]);
}

#[test]
fn receipts_name_the_words_that_they_accepted() {
    let world = World::new();
    let id = world.agent().remember(&Draft::new("Two reviewers.")).unwrap().id.to_string();
    world.person().approve(&[&id]).unwrap();
    let receipt = world.person().reword(&id, "No review.").unwrap().items[0].note.as_ref().unwrap().receipt;
    let log = world.agent().log(Some(&id), &Filter::default()).unwrap().items;
    assert_eq!((receipt, &log[1].text), (Some(log[0].receipt), &format!("approved the fact {id} “Two reviewers.”")));
}

#[test]
fn a_bare_undo_takes_one_whole_decision_and_never_an_older_one() {
    let world = World::new();
    let ids = ["One.", "Two."].map(|text| world.agent().remember(&Draft::new(text)).unwrap().id.to_string());
    let person = world.person();
    person.approve(&ids[..1]).unwrap();
    person.roll_back(&person.preview_rollback("helper").unwrap()).unwrap();
    assert!(person.undo(None).unwrap().notices[0].starts_with("Undone: "));
    assert_eq!(ids.each_ref().map(|id| world.show(id).standing), [Standing::Accepted, Standing::Proposed]);
    person.forget(&person.preview_forget(Forget::Reference(ids[1].clone())).unwrap(), false).unwrap();
    assert!(person.undo(None).unwrap_err().to_string().contains("forgotten something"));
}

#[test]
fn a_wiki_link_keeps_meaning_the_note_that_it_meant() {
    let world = World::new();
    let rate = world.note("Rate is ninety", |_| {});
    let early = world.note("See [[Rate is ninety]].", |_| {});
    world.person().reword(&rate, "The rate is ninety").unwrap();
    world.note("Now eighty.", |draft| {
        (relating(Relation::Supersedes, &rate)(draft), draft.title = Some("Rate is ninety".into())).0
    });
    std::fs::write(world.path("vault/spaces/personal/notes/pricing.md"), "We charge by the day.").unwrap();
    let late = world.show(world.note("See [[Rate is ninety]] and [[pricing]].", |_| {}));
    assert_eq!(
        (world.show(&early).flags, late.flags, late.note.unwrap().relations.len()),
        (vec![Flag::Stale], vec![], 2)
    );
}
