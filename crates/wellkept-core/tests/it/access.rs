//! Every read, by every kind of caller.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use wellkept_core::*;

use crate::world::{World, citing, march, texts, with};

fn repository(world: &World, name: &str) -> PathBuf {
    let folder = world.path(name);
    fs::create_dir_all(folder.join(".git")).unwrap();
    fs::write(folder.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
    folder
}

fn space(world: &World, name: &str, set: impl FnOnce(&mut SpaceSettings)) {
    let mut settings = with(set);
    settings.purpose = Some(format!("mark{name}"));
    world.person().create_space(name, &settings).unwrap();
}

/// Puts one of everything in a space, all joined to `hub`, and returns the references to them.
fn fill(world: &World, space: &str, hub: &str) -> Vec<String> {
    let (person, text) = (world.person(), format!("common mark{space}"));
    let note = world.note(&text, |draft| draft.space = Some(space.into()));
    let document = world.add_to(space, &format!("{space}.md"), &text);
    let mut references = vec![note.clone(), document.id.to_string(), world.show(space).id.to_string()];
    references.push(person.link(&note, Relation::Challenges, hub, Some(&text)).unwrap().id.to_string());
    person.link(hub, Relation::DependsOn, &note, Some(&text)).unwrap();
    person.link(&note, Relation::DependsOn, hub, Some(&text)).unwrap();
    world.send(&person, Some(space), &[json!({"conversation": space, "role": "user", "text": text})]);
    let turn = world.list(Listing::Conversations).into_iter().find(|item| item.space == space).unwrap();
    let turn = person.show(&turn.id.to_string(), &Filter::default()).unwrap().items.remove(0);
    references.extend([turn.id.to_string(), turn.conversation.unwrap().to_string()]);
    references.push(world.note(&text, |draft| (draft.space, draft.propose) = (Some(space.into()), true)));
    // One subject in every space, with a write-up and a name of each space's own.
    for claim in ["pay late", "want crates", "order in spring"] {
        world.note(&format!("Quokka {claim}, say common mark{space}"), |draft| draft.space = Some(space.into()));
    }
    let alias = person.merge_subjects(&[format!("mark{space} traders")], "Quokka", Some(space)).unwrap();
    references.push(alias.items[0].id.to_string());
    // A note that all may read, which quotes what not all may.
    world.note("common knowledge", |draft| (citing(&turn, &text)(draft), draft.space = Some("help".into())).0);
    references
}

/// All that the caller can get out of the vault, answers and errors alike, less the references that they gave.
fn everything(caller: &Caller, references: &[String]) -> String {
    let filter = with::<Filter>(|filter| (filter.all, filter.everywhere, filter.limit) = (true, true, Some(999)));
    let query = Query::new("common", filter.clone());
    let mut answers = vec![json!(caller.search(&query).unwrap()), json!(caller.status(&filter).unwrap())];
    answers.extend([json!(caller.review(&filter).unwrap()), json!(caller.log(None, &filter).unwrap())]);
    let now = with::<Filter>(|filter| (filter.everywhere, filter.limit) = (true, Some(999)));
    answers.extend([
        json!(caller.recall(&Query::new("Quokka", now.clone())).unwrap()),
        json!(caller.subjects(&now).unwrap()),
    ]);
    answers.push(json!(caller.context(&Ask::new("Quokka", now.clone())).unwrap()));
    answers.extend(caller.show("subject:quokka", &now).ok().map(|shown| json!(shown)));
    let listings = [Listing::Conversations, Listing::Documents, Listing::Notes, Listing::Proposals, Listing::Spaces];
    answers.extend(listings.map(|listing| json!(caller.list(listing, &filter).unwrap())));
    for reference in references {
        let error = |error: Error| json!(error.to_string().replace(reference, "REF"));
        answers.push(caller.show(reference, &filter).map_or_else(error, |shown| json!(shown)));
        answers.push(caller.trace(reference, &filter).map_or_else(error, |trace| json!(trace)));
        answers.push(caller.log(Some(reference), &filter).map_or_else(error, |log| json!(log)));
    }
    json!(answers).to_string()
}

#[test]
fn no_read_reveals_what_the_caller_may_not_read() {
    let world = World::new();
    let (billing, elsewhere) = (repository(&world, "billing"), repository(&world, "shop"));
    space(&world, "help", |space| space.audience = Some(Audience::Public));
    space(&world, "diary", |space| space.open_to_agents = Some(false));
    space(&world, "client", |space| space.limited_to = Some(vec!["billing".into()]));
    space(&world, "attic", |_| {});
    world
        .agent()
        .remember(&with(|draft: &mut Draft| (draft.text, draft.space) = ("x".into(), Some("notebook".into()))))
        .unwrap();
    let hub = world.note("common hub", |draft| draft.space = Some("help".into()));
    for claim in ["ship by sea", "close at noon", "sell jugs"] {
        world.note(&format!("Quokka {claim}."), |draft| draft.space = Some("help".into()));
    }
    let unreviewed =
        world.note("Quokka and common unreviewed", |draft| (draft.space, draft.propose) = (Some("help".into()), true));
    let spaces =
        ["personal", "diary", "client", "attic", "notebook-helper"].map(|name| (name, fill(&world, name, &hub)));
    world.person().change_space("attic", &with(|space: &mut SpaceSettings| space.retired = Some(true))).unwrap();
    let mut references: Vec<String> = spaces.iter().flat_map(|(_, references)| references.clone()).collect();
    references.extend([hub, unreviewed]);
    references
        .extend(world.list(Listing::Notes).iter().filter(|item| item.space == "help").map(|item| item.id.to_string()));

    let vault = world.vault();
    let callers: [(Caller, &[&str]); 5] = [
        ((*world.person()).clone(), &["personal", "diary", "client", "attic", "notebook-helper"]),
        (vault.agent("helper", Some(&billing)), &["personal", "client", "notebook-helper"]),
        (vault.agent("helper", Some(&elsewhere)), &["personal", "notebook-helper"]),
        (vault.agent("other", None), &["personal"]),
        (vault.outsider(), &[]),
    ];
    for (caller, readable) in &callers {
        let seen = everything(caller, &references);
        for (name, references) in &spaces {
            for sign in references.iter().chain([&format!("mark{name}")]) {
                assert_eq!(seen.contains(sign), readable.contains(name), "{sign} of {name}, with {readable:?}");
            }
        }
        assert_eq!(seen.contains("common unreviewed"), !readable.is_empty());
        assert!(seen.contains("What holds of “Quokka”"));
        let open = readable.iter().filter(|name| **name != "attic").count();
        assert_eq!(caller.status(&Filter::default()).unwrap().conversations, open);
    }

    // What is closed and what does not exist give the same error, in writes too.
    let (agent, closed) = (world.agent(), &spaces[1].1[0]);
    let errors = |reference: &str, space: &str| {
        let cites = with::<Draft>(|draft| (draft.text, draft.cites) = ("x".into(), vec![(reference.into(), None)]));
        let writes = with::<Draft>(|draft| (draft.text, draft.space) = ("x".into(), Some(space.into())));
        let errors =
            [agent.remember(&cites), agent.remember(&writes), agent.attend(reference, Attention::Dormant, "x")];
        errors.map(|outcome| outcome.unwrap_err().to_string().replace(reference, "REF").replace(space, "SPACE"))
    };
    assert_eq!(errors(closed, "diary"), errors("n-000000000000", "nowhere"));
    assert!(
        vault
            .outsider()
            .remember(&with(|draft: &mut Draft| (draft.text, draft.space) = ("x".into(), Some("help".into()))))
            .is_err()
    );
}

#[test]
fn only_the_person_is_told_where_a_note_s_file_is() {
    let world = World::new();
    let note = world.note("common knowledge", |_| {});
    let proposal = world.agent().remember(&Draft::new("common proposal")).unwrap();
    let references = [note.clone(), proposal.id.to_string()];
    let vault = world.path("vault/").display().to_string();
    assert!(everything(&world.person(), &references).contains(&format!("{vault}spaces/personal/notes/")));
    let brief = world.agent().context(&Ask::new("common", Filter::default())).unwrap();
    assert!(!json!([proposal, brief]).to_string().contains(&vault));
    assert!(!everything(&world.agent(), &references).contains(&vault));
    world.tamper("common knowledge", "common nonsense");
    #[cfg(unix)]
    std::os::unix::fs::symlink("loop.md", world.path("vault/spaces/personal/notes/loop.md")).unwrap();
    assert!(!everything(&world.agent(), &references).contains(&vault));
}

#[test]
fn what_is_closed_does_not_sway_the_ranking() {
    let answer = |with_diary: bool| {
        let world = World::new();
        world.talk("a", &["red apples"]);
        world.talk("b", &["green pears"]);
        space(&world, "diary", |space| space.open_to_agents = Some(false));
        let diary: Vec<_> =
            (0..30).map(|n| json!({"conversation": format!("d{n}"), "role": "user", "text": "apples"})).collect();
        with_diary.then(|| world.send(&world.person(), Some("diary"), &diary));
        json!(world.agent().search(&Query::new("apples pears", Filter::default())).unwrap())
    };
    assert_eq!(answer(true), answer(false));
}

#[test]
fn an_agent_reads_its_project_and_what_has_none_unless_it_asks_wider() {
    let world = World::new();
    let (billing, shop) = (repository(&world, "billing"), repository(&world, "shop"));
    for (folder, text) in
        [(Some(&billing), "rule of billing"), (Some(&shop), "rule of the shop"), (None, "rule of all")]
    {
        world.vault().person(folder.map(PathBuf::as_path)).remember(&Draft::new(text)).unwrap();
    }
    let agent = world.vault().agent("helper", Some(&billing));
    let notes = |filter: Filter| agent.list(Listing::Notes, &filter).unwrap().items;
    assert_eq!(texts(&notes(Filter::default())), ["rule of all", "rule of billing"]);
    assert_eq!(texts(&notes(with(|filter: &mut Filter| filter.project = Some("Shop".into())))), ["rule of the shop"]);
    assert_eq!(notes(with(|filter: &mut Filter| filter.everywhere = true)).len(), 3);
    let own = agent
        .remember(&with(|draft: &mut Draft| (draft.text, draft.space) = ("x".into(), Some("notebook".into()))))
        .unwrap();
    assert_eq!((own.space.as_str(), own.project), ("notebook-helper", None));
}

#[test]
fn things_move_between_spaces_but_no_conversation_into_a_public_one() {
    let world = World::new();
    space(&world, "help", |space| space.audience = Some(Audience::Public));
    space(&world, "diary", |space| space.open_to_agents = Some(false));
    let conversation = world.talk("c", &["secret walk"])[0].conversation.unwrap().to_string();
    let (note, person) = (world.note("secret path", |_| {}), world.person());
    assert!(person.relocate(&conversation, "help").unwrap_err().to_string().contains("public"));
    for reference in [&conversation, &note] {
        assert_eq!(person.relocate(reference, "diary").unwrap().space, "diary");
    }
    assert!(
        person
            .change_space("diary", &with(|space: &mut SpaceSettings| space.audience = Some(Audience::Public)))
            .is_err()
    );
    for _ in ["with the cache", "and after a rebuild"] {
        assert_eq!((world.search("secret").len(), world.show(&note).standing), (2, Standing::Accepted));
        assert_eq!(world.agent().search(&Query::new("secret", Filter::default())).unwrap().items.len(), 0);
        world.delete_cache();
    }
    assert!(world.show(&note).path.unwrap().contains("spaces/diary/notes"));
    assert_eq!(person.relocate(&note, "personal").unwrap().standing, Standing::Accepted);
}

#[test]
fn looking_at_the_past_opens_nothing_that_is_closed_now() {
    let mut world = World::new();
    space(&world, "help", |space| space.audience = Some(Audience::Public));
    space(&world, "diary", |space| space.open_to_agents = Some(false));
    let (moved, revoked) =
        (world.note("common moved", |_| {}), world.note("common revoked", |draft| draft.space = Some("help".into())));
    let then = with::<Filter>(|filter| filter.known_at = Some(world.now));
    world.now = march(20);
    world.person().relocate(&moved, "diary").unwrap();
    world.person().revoke(&[&revoked], "Wrong.").unwrap();
    let found = |caller: &Caller| caller.search(&Query::new("common", then.clone())).unwrap().items.len();
    assert_eq!([found(&world.person()), found(&world.agent()), found(&world.vault().outsider())], [2, 1, 0]);
    assert!(world.agent().show(&moved, &then).is_err());
}

#[test]
fn an_agent_cannot_add_to_a_closed_conversation_or_test_guesses_at_it() {
    let world = World::new();
    space(&world, "diary", |space| space.open_to_agents = Some(false));
    space(&world, "client", |space| space.limited_to = Some(vec!["billing".into()]));
    let turn = |conversation, text| [json!({"conversation": conversation, "role": "user", "text": text})];
    let guess = world
        .agent()
        .remember(&with(|draft: &mut Draft| (draft.text, draft.quote) = ("x".into(), Some("right".into()))))
        .unwrap();
    world.send(&world.person(), Some("diary"), &turn("a", "right"));
    world.send(&world.person(), Some("client"), &turn("b", "right"));
    let as_told = world.agent().show(&guess.id.to_string(), &Filter::default()).unwrap().item.note.unwrap();
    assert!(as_told.awaited_quote.is_some() && as_told.cites.is_empty());
    let answers = [turn("a", "right"), turn("b", "wrong")].map(|turn| world.send(&world.agent(), None, &turn));
    assert_eq!(answers.map(|imported| (imported.turns, imported.failed)), [(1, false); 2]);
    assert_eq!(world.search("wrong")[0].space, "personal");
}

#[test]
fn a_note_s_links_and_closing_move_with_it() {
    let world = World::new();
    space(&world, "old", |_| {});
    let thread = world.note("Ask.", |draft| (draft.kind, draft.space) = (Some(Kind::Thread), Some("old".into())));
    let person = world.person();
    person.close(&thread, "Asked.").unwrap();
    person.link(&thread, Relation::Qualifies, &world.note("Other.", |_| {}), None).unwrap();
    person.relocate(&thread, "personal").unwrap();
    person.forget(&person.preview_forget(Forget::Reference("old".into())).unwrap(), false).unwrap();
    let moved = world.show(&thread).note.unwrap();
    assert_eq!((moved.closed.as_deref(), moved.relations.len()), (Some("Asked."), 1));
}
