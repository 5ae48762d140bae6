//! Recall by meaning, with a toy encoder that knows a few synonyms.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use serde_json::json;
use wellkept_core::admin::Embed;
use wellkept_core::*;

use crate::world::{World, files, march, texts, with};

const SENSES: [&[&str]; 4] = [&["supplier", "kesteven"], &["late", "missed"], &["dog", "spaniel"], &["walk", "stroll"]];

/// Remembers what it was asked to embed, and can do something in the middle of it.
#[derive(Default)]
struct Toy {
    heard: Mutex<Vec<String>>,
    interruption: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl Embed for Toy {
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.heard.lock().unwrap().extend(texts.iter().map(|text| (*text).to_owned()));
        self.interruption.lock().unwrap().take().into_iter().for_each(|interrupt| interrupt());
        let vector = |text: &&str| {
            let has = |sense: &[&str]| f32::from(sense.iter().any(|word| text.to_lowercase().contains(word)));
            let senses: Vec<f32> = SENSES.map(has).into_iter().chain([0.1]).collect();
            let length = senses.iter().map(|value| value * value).sum::<f32>().sqrt();
            senses.iter().map(|value| value / length).collect()
        };
        Ok(texts.iter().map(vector).collect())
    }
}

impl Toy {
    fn take_heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }
}

fn with_toy(world: &World) -> (Person, Arc<Toy>) {
    let toy = Arc::new(Toy::default());
    (world.vault().with_encoder("toy", toy.clone()).person(None), toy)
}

fn embed(caller: &Caller) -> Embedded {
    caller.embed(&mut |_| ControlFlow::Continue(())).unwrap()
}

fn recall(caller: &Caller, words: &str) -> Found {
    caller.recall(&Query::new(words, Filter::default())).unwrap()
}

fn forget(person: &Person, id: Id) {
    person.forget(&person.preview_forget(Forget::Reference(id.to_string())).unwrap(), true).unwrap();
}

fn vector_bytes(world: &World) -> u64 {
    let tables = files(&world.path("vault/.cache")).into_iter().filter(|file| file.ends_with("values"));
    tables.map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn recall_answers_from_what_it_has_and_says_what_it_lacks() {
    let world = World::new();
    world.talk("a", &["Kesteven missed the window"]);
    world.talk("b", &["The spaniel needs a bath"]);
    let found = recall(&world.person(), "spaniel");
    assert!(found.items.len() == 1 && found.notices[0].contains("`kept index` fetches"), "{:?}", found.notices);

    let (person, _) = with_toy(&world);
    let found = recall(&person, "late supplier");
    assert!(found.items.is_empty() && found.notices[0].starts_with("2 texts"), "{:?}", found.notices);
    embed(&person);
    let found = recall(&person, "late supplier");
    assert_eq!((texts(&found.items), found.notices.len()), (vec!["Kesteven missed the window"], 0));
    assert_eq!(person.search(&Query::new("late supplier", Filter::default())).unwrap().items.len(), 0);
}

#[test]
fn a_note_is_recalled_by_meaning_as_soon_as_it_is_saved() {
    let world = World::new();
    let (person, _) = with_toy(&world);
    world.note("The spaniel likes a stroll", |_| {});
    assert_eq!(texts(&recall(&person, "dog walk").items), ["The spaniel likes a stroll"]);
}

#[test]
fn embedding_goes_in_order_of_worth_and_can_be_stopped_paused_and_redone() {
    let world = World::new();
    let (person, toy) = with_toy(&world);
    world.note("a note", |_| {});
    let turn = |number: usize| {
        let role = ["assistant", "user", "tool"][number % 3];
        json!({"conversation": "c", "role": role, "text": format!("{role} {number}")})
    };
    world.send(&person, None, &(0..120).map(turn).collect::<Vec<_>>());
    let stop_after_a_batch =
        |so_far: &Embedded| if so_far.embedded > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let first = person.embed(&mut { stop_after_a_batch }).unwrap();
    let heard = toy.take_heard();
    assert!(heard[0] == "a note" && heard[1..].iter().all(|text| text.starts_with("user")), "{heard:?}");

    let coverage = person.coverage(&Filter::default()).unwrap().spaces.remove("personal").unwrap();
    assert_eq!((coverage.indexed, coverage.embedded, coverage.waiting), (121, first.embedded, first.waiting));
    assert_eq!(coverage.skipped.into_values().sum::<usize>(), 40);

    person.pause_embedding(true).unwrap();
    assert!(embed(&person).notices[0].contains("paused") && toy.take_heard().is_empty());
    person.pause_embedding(false).unwrap();
    assert_eq!((embed(&person).embedded, embed(&person).embedded), (81 - first.embedded, 0));
    person.discard_vectors().unwrap();
    assert_eq!(embed(&person).embedded, 81);
}

#[test]
fn vectors_outlive_a_rebuild_but_not_a_forget_or_a_change_of_model() {
    let world = World::new();
    let (person, _) = with_toy(&world);
    let doomed = world.talk("a", &["The spaniel bit the postman"]);
    world.talk("b", &["Kesteven missed the window"]);
    embed(&person);
    let both = vector_bytes(&world);
    person.index(true).unwrap();
    assert_eq!((embed(&person).embedded, recall(&person, "dog").items.len()), (0, 1));

    forget(&world.person(), doomed[0].conversation.unwrap());
    assert_eq!((vector_bytes(&world), embed(&person).embedded), (both / 2, 0));
    assert_eq!((recall(&person, "dog").items.len(), recall(&person, "supplier").items.len()), (0, 1));

    let other = world.vault().with_encoder("other", Arc::new(Toy::default())).person(None);
    assert_eq!((embed(&other).embedded, vector_bytes(&world)), (1, both / 2));
}

#[test]
fn what_is_forgotten_while_the_model_runs_gets_no_vector() {
    let world = World::new();
    let ((person, toy), owner) = (with_toy(&world), world.person());
    let doomed = world.talk("a", &["The spaniel bit the postman"])[0].id;
    world.talk("b", &["Kesteven missed the window"]);
    *toy.interruption.lock().unwrap() = Some(Box::new(move || forget(&owner, doomed)));
    embed(&person);
    assert_eq!(person.coverage(&Filter::default()).unwrap().spaces["personal"].embedded, 1);
    assert_eq!((recall(&person, "dog").items.len(), recall(&person, "supplier").items.len()), (0, 1));
}

#[test]
fn meaning_stays_within_access_and_filters() {
    let world = World::new();
    let (person, toy) = with_toy(&world);
    world.talk("a", &["Kesteven missed the window"]);
    embed(&person);
    let later = with(|filter: &mut Filter| filter.since = Some(march(11)));
    assert_eq!(person.recall(&Query::new("supplier", later)).unwrap().items.len(), 0);
    person.change_space("personal", &with(|space: &mut SpaceSettings| space.open_to_agents = Some(false))).unwrap();
    let found = recall(&world.vault().with_encoder("toy", toy).agent("helper", None), "supplier");
    assert_eq!((found.items.len(), found.notices), (0, vec!["Nothing that is kept bears on this.".to_owned()]));
}

#[test]
fn a_hit_brings_what_challenges_it_and_the_notes_that_cite_it() {
    let world = World::new();
    let said = world.talk("a", &["Halton pay on 45 days"]).remove(0);
    let terms = world.note("Terms are net 45", |draft| draft.cites = vec![(said.citation.to_string(), None)]);
    world.note("The contract says a month", |draft| draft.relations = vec![(Relation::Challenges, terms)]);
    assert_eq!(texts(&recall(&world.person(), "Halton").items), ["Halton pay on 45 days", "Terms are net 45"]);
    let hits = recall(&world.person(), "terms").items;
    assert_eq!(texts(&hits), ["Terms are net 45", "The contract says a month"]);
    assert_eq!(hits[1].connection.as_ref().unwrap().relation, Relation::Challenges);
    assert_eq!(world.search("terms").len(), 1);
}

#[test]
fn use_strengthens_a_note_a_little_and_disuse_fades_it_a_little_in_recall_alone() {
    let mut world = World::new();
    let (used, unused) = (world.note("Parcels go by rail", |_| {}), world.note("Parcels go by road", |_| {}));
    let score = |world: &World, id: &str| {
        let hits = recall(&world.person(), "parcels").items;
        hits.iter().find(|hit| hit.id.to_string() == id).unwrap().score.unwrap()
    };
    let (at_first, searched) = (score(&world, &used), json!(world.search("parcels")));
    for day in 11..31 {
        world.now = march(day);
        world.show(&used);
    }
    assert!((1.03..=1.05).contains(&(score(&world, &used) / at_first)));
    world.now = "2036-01-01T00:00:00Z".parse().unwrap();
    assert!((0.949..0.96).contains(&(score(&world, &unused) / at_first)));
    assert_eq!(json!(world.search("parcels")), searched);
}

#[test]
fn a_note_that_names_no_subject_joins_the_one_that_it_is_close_to() {
    let world = World::new();
    for text in ["Kesteven missed May.", "Kesteven missed June.", "We have a late supplier.", "We walk at noon."] {
        world.note(text, |_| {});
    }
    let (person, _) = with_toy(&world);
    let sizes = || {
        person.sleep(None, true, &|_| None).unwrap();
        person.subjects(&Filter::default()).unwrap().into_iter().map(|it| (it.title, it.notes)).collect::<Vec<_>>()
    };
    assert_eq!(sizes(), [("Kesteven".to_owned(), 2)]);
    embed(&person);
    assert_eq!(sizes(), [("Kesteven".to_owned(), 3)]);
    assert!(world.show("subject:kesteven").text.contains("a late supplier"));
}

#[test]
fn a_name_that_every_note_has_still_bears() {
    let world = World::new();
    for words in ["Halton like gold rims.", "Halton get no credit.", "Halton collect on Mondays."] {
        world.note(words, |_| {});
    }
    let flags = |question| {
        let query =
            with(|query: &mut Query| (query.text, query.types) = (String::from(question), vec![ItemType::Note]));
        world.person().recall(&query).unwrap().items.into_iter().map(|item| item.flags).collect::<Vec<_>>()
    };
    assert_eq!(flags("draft a letter to Halton"), [[]; 3]);
    assert_eq!(flags("draft a letter to halton"), [[Flag::Weak]; 3]);
}

#[test]
fn recall_and_briefs_say_when_nothing_bears() {
    let world = World::new();
    world.note("The supplier is closed on bank holidays.", |_| {});
    world.note("The dog needs a walk at noon.", |_| {});
    let (person, _) = with_toy(&world);
    embed(&person);
    for caller in [&person, &world.person()] {
        let found = recall(caller, "do you sell bicycles today");
        assert!(found.items.is_empty() && found.notices.iter().any(|it| it.starts_with("Nothing that is kept bears")));
        let brief = caller.context(&Ask::new("do you sell bicycles", Filter::default())).unwrap();
        assert!(brief.items.is_empty() && brief.notices.iter().any(|it| it.starts_with("Nothing that is kept bears")));
    }
    assert!(recall(&person, "a stroll with the spaniel").items[0].flags.is_empty());
    let weak = recall(&world.person(), "can my dog have bicycles or scooters");
    assert!(weak.items[0].flags == [Flag::Weak] && weak.notices.iter().any(|it| it.contains("may not answer")));
}
