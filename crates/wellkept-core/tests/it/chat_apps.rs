//! For somebody whose conversations come from an export, long after their agent has proposed a note.

use serde_json::json;
use wellkept_core::sitting::{Answer, Sitting};
use wellkept_core::*;

use crate::world::{World, texts, with};

const SAID: &str = "From now on, always quote prices including VAT.";

fn import_export(world: &World, said: &str) -> Imported {
    let message = json!({"uuid": "m", "sender": "human", "text": said, "created_at": world.now});
    let project = json!({"uuid": "p", "name": "Shop", "prompt_template": "Be brief.",
        "docs": [{"uuid": "d", "filename": "hours.md", "content": "We open at nine."}]});
    let files = [
        ("conversations.json", json!([{"uuid": "c", "name": "Prices", "chat_messages": [message]}])),
        ("projects.json", json!([project, project])),
        ("memories.json", json!([{"conversations_memory": "Runs a pottery in Leeds."}])),
        ("users.json", json!([{"uuid": "u", "full_name": "Ines"}])),
    ];
    std::fs::create_dir_all(world.path("export")).unwrap();
    for (name, contents) in files {
        std::fs::write(world.path("export").join(name), contents.to_string()).unwrap();
    }
    world.person().import(ImportFrom::Paths(&[world.path("export")]), None, &mut |_| {}).unwrap()
}

fn compile(world: &World) -> Vec<Item> {
    world.person().compile(&Compile::default(), &|_| None).unwrap().items
}

fn reviewed(world: &World, id: Id) -> ReviewItem {
    world.person().review(&Filter::default()).unwrap().items.into_iter().find(|it| it.item.id == id).unwrap()
}

/// All that an agent can learn of a thing.
fn agents_view(world: &World, id: Id) -> String {
    let (agent, id, all) = (world.agent(), id.to_string(), Filter::default());
    json!([agent.show(&id, &all).ok(), agent.trace(&id, &all).ok(), agent.log(None, &all).ok()]).to_string()
}

#[test]
fn nothing_in_an_export_is_passed_over_in_silence() {
    let world = World::new();
    let imported = import_export(&world, SAID);
    assert_eq!((imported.conversations, imported.documents, imported.proposals), (1, 4, 1));
    assert_eq!(world.list(Listing::Documents).len(), 4);
    assert_eq!(world.list(Listing::Proposals)[0].note.as_ref().unwrap().author, "kept");
    assert!(imported.notices.contains(&"Left out of the export: users.json.".to_owned()), "{:?}", imported.notices);
    assert_eq!(world.search("nine")[0].space, "chats");
    assert_eq!(texts(&world.list(Listing::Proposals)), ["Runs a pottery in Leeds."]);
    assert!(world.agent().search(&Query::new("nine pottery VAT", Filter::default())).unwrap().items.is_empty());
    let again = import_export(&world, SAID);
    assert_eq!((again.turns, again.documents, again.proposals), (0, 0, 0));
}

#[test]
fn one_answer_lets_agents_read_a_note_and_leaves_its_quote_behind() {
    let world = World::new();
    import_export(&world, &format!("My sister is ill. {SAID}"));
    let id = compile(&world)[0].id;
    let shown = reviewed(&world, id);
    assert!(shown.readers.unwrap().contains("closed to agents") && shown.open_space.as_deref() == Some("personal"));
    let found = || world.agent().search(&Query::new("VAT sister", Filter::default())).unwrap().items;

    let mut sitting = Sitting::new(&Filter::default());
    sitting.decide(&world.person(), &[shown.seen], Answer::Into("personal")).unwrap();
    assert_eq!(found().iter().map(|it| (it.id, it.standing)).collect::<Vec<_>>(), [(id, Standing::Accepted)]);
    let view = agents_view(&world, id);
    assert!(!view.contains("sister") && !view.contains("\"quote\"") && !view.contains("chats"), "{view}");
    assert_eq!(world.show(id).note.unwrap().cites[0].quote.as_deref(), Some(SAID));

    sitting.undo(&world.person()).unwrap();
    assert!(found().is_empty());
    assert_eq!((world.show(id).standing, world.show(id).space), (Standing::Proposed, "chats".to_owned()));
    let notices = world.person().approve(&[world.show(id).citation.to_string()]).unwrap().notices;
    assert!(notices[0].starts_with("No agent can read"), "{notices:?}");
}

#[test]
fn a_reported_quote_is_checked_when_it_arrives_in_a_closed_space_and_the_agent_is_not_told() {
    let world = World::new();
    let quote = Some("always quote prices including VAT".to_owned());
    let draft =
        with(|draft: &mut Draft| (draft.text, draft.quote) = ("Prices are quoted including VAT.".into(), quote));
    let id = world.agent().remember(&draft).unwrap().id;
    assert!(reviewed(&world, id).warnings[0].contains("as the agent reported it"));
    let before = agents_view(&world, id);

    import_export(&world, SAID);
    assert_eq!(agents_view(&world, id), before);
    let shown = reviewed(&world, id);
    assert!(!shown.doubtful && shown.context[0][0].text == SAID, "{:?}", shown.warnings);
    assert_eq!(texts(&compile(&world)), [""; 0]);
}

#[test]
fn a_correction_is_noticed_at_once_and_is_a_conflict_until_the_person_decides() {
    let world = World::new();
    let old = world.note("Halton pay on 45 days.", |_| {});
    world.note("Brindle pay on 30 days.", |_| {});
    let new = world.note("Halton pay on 60 days.", |_| {});
    assert_eq!(world.person().contradicted_by(new.parse().unwrap()).unwrap().unwrap().id.to_string(), old);
    let brief = || world.agent().context(&Ask::new("when do Halton pay", Filter::default())).unwrap().text;
    assert!(["45 days", "60 days", "contested"].iter().all(|words| brief().contains(words)), "{}", brief());

    let shown = reviewed(&world, old.parse().unwrap());
    let answer = Answer::Replace(shown.correction.unwrap().new);
    Sitting::new(&Filter::default()).decide(&world.person(), &[shown.seen], answer).unwrap();
    assert_eq!(world.show(&old).standing, Standing::Superseded);
    assert!(
        brief().contains("60 days") && !brief().contains("45 days") && !brief().contains("contested"),
        "{}",
        brief()
    );
    assert!(world.person().review(&Filter::default()).unwrap().items.is_empty());
}

#[test]
fn an_agents_correction_changes_nothing_until_it_replaces_the_old_note() {
    let world = World::new();
    let old = world.note("Halton pay on 45 days.", |_| {});
    let new = world.agent().remember(&Draft::new("Halton pay on 60 days.")).unwrap();
    assert_eq!(world.show(&old).standing, Standing::Accepted);
    assert!(reviewed(&world, new.id).warnings.iter().any(|warning| warning.contains("contradict")));
    world.person().replace_with(&new.citation.to_string()).unwrap();
    assert_eq!(texts(&world.list(Listing::Notes)), ["Halton pay on 60 days."]);
}

#[test]
fn a_correction_from_a_closed_space_reaches_whoever_read_the_old_note() {
    let world = World::new();
    world.note("Halton pay on 45 days.", |_| {});
    import_export(&world, "Hello");
    let new = world.note("Halton pay on 60 days.", |draft| (draft.space, draft.propose) = (Some("chats".into()), true));
    world.person().replace_with(&world.show(&new).citation.to_string()).unwrap();
    world.delete_cache();
    assert_eq!(
        texts(&world.agent().list(Listing::Notes, &Filter::default()).unwrap().items),
        ["Halton pay on 60 days."]
    );
    assert!(world.person().verify().unwrap().problems.is_empty());
}

#[test]
fn the_correction_of_a_public_note_is_public_and_says_so_first() {
    for is_proposal in [true, false] {
        let world = World::new();
        let public =
            with(|it: &mut SpaceSettings| (it.purpose, it.audience) = (Some("x".into()), Some(Audience::Public)));
        world.person().create_space("shop", &public).unwrap();
        world.note("A mug costs £14.", |draft| draft.space = Some("shop".into()));
        let new = world.note("A mug costs £16.", |draft| draft.propose = is_proposal);
        let shown = reviewed(&world, new.parse().unwrap());
        assert!(shown.warnings.iter().any(|warning| warning.contains("shop, which is public")), "{:?}", shown.warnings);
        let answer = Answer::Replace(shown.correction.unwrap().new);
        Sitting::new(&Filter::default()).decide(&world.person(), &[shown.seen], answer).unwrap();
        let served = world.vault().outsider().list(Listing::Notes, &Filter::default()).unwrap().items;
        assert_eq!(texts(&served), ["A mug costs £16."]);
    }
}

#[test]
fn a_public_note_that_contradicts_a_private_one_does_not_name_it() {
    let world = World::new();
    let public = with(|it: &mut SpaceSettings| (it.purpose, it.audience) = (Some("x".into()), Some(Audience::Public)));
    world.person().create_space("shop", &public).unwrap();
    let old = world.note("A mug costs £9.", |_| {});
    let new = world.note("A mug costs £14.", |draft| draft.space = Some("shop".into()));
    assert!(world.person().contradicted_by(new.parse().unwrap()).unwrap().is_some());
    assert!(world.holding(&old).iter().all(|file| !file.starts_with(world.path("vault/spaces/shop"))));
}

#[test]
fn two_notes_that_both_hold_are_left_in_peace() {
    for is_proposal in [true, false] {
        let world = World::new();
        let old = world.note("Anna works on Mondays.", |_| {});
        let new = world.note("Anna works on Fridays.", |draft| draft.propose = is_proposal);
        let citation = world.show(&new).citation.to_string();
        if is_proposal { world.person().approve_beside(&citation) } else { world.person().reaffirm(&[old, new]) }
            .unwrap();
        let brief = world.agent().context(&Ask::new("when does Anna work", Filter::default())).unwrap();
        assert!(
            brief.items.len() == 2 && !brief.text.contains("challenged by") && !brief.text.contains("contested"),
            "{}",
            brief.text
        );
        assert!(world.person().review(&Filter::default()).unwrap().items.is_empty());
    }
}
