//! Search by words.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use wellkept_core::*;

use crate::random::{for_all, sequence};
use crate::world::{World, files, march, texts, with};

fn ask(world: &World, words: &str, set: impl FnOnce(&mut Query)) -> Found {
    let mut query = Query::new(words, Filter::default());
    set(&mut query);
    world.person().search(&query).unwrap()
}

/// Imports each text as a conversation of its own.
fn world_of(said: &[&str]) -> World {
    let turn =
        |(number, text): (usize, &&str)| json!({"conversation": number.to_string(), "role": "user", "text": text});
    let world = World::new();
    world.send(&world.person(), None, &said.iter().enumerate().map(turn).collect::<Vec<_>>());
    world
}

#[test]
fn words_are_found_however_they_are_written() {
    let said = [
        "我们决定用redis做缓存",
        "The panic comes from src/main.rs",
        "We wrote the client in C#",
        "The driver is in C++",
        "Call parseHttpHeader first",
        "Zoë bought the CAFÉ",
        "데이터베이스를 바꿨다",
        "保存期限は三十日です",
    ];
    let world = world_of(&said);
    for (query, expected) in [
        ("缓存", 0),
        ("redis", 0),
        ("why src/main.rs?", 1),
        ("C#", 2),
        ("c++", 3),
        ("parse_http_header", 4),
        ("header", 4),
        ("zoe buys cafes", 5),
        ("데이터베이스", 6),
        ("期限", 7),
        ("(client) AND \"", 2),
    ] {
        assert_eq!(texts(&world.search(query)), [said[expected]], "{query}");
    }
    for query in ["", "\"", "\"\"", "*", "-", "\0", "kumquat"] {
        assert_eq!(world.search(query).len(), 0, "{query:?}");
    }
}

#[test]
fn a_quoted_phrase_must_be_there_in_that_order() {
    let world = world_of(&["We run GitHub Actions nightly", "The actions of github", "To be or not to be"]);
    assert_eq!(texts(&world.search("\"github actions\"")), ["We run GitHub Actions nightly"]);
    assert_eq!(texts(&world.search("nightly “not to be”")), ["To be or not to be"]);
    assert_eq!(world.search("\"actions github\"").len(), 0);
}

#[test]
fn a_quoted_phrase_does_not_skip_the_rest_of_an_identifier() {
    let said = [
        "Merge with --no-verify",
        "TestNoChanges verifies that it is empty",
        "Say no: skip_verify_step is off",
        "test_no_changes verifies nothing, so use --no-verify",
        "The answerIsNo verify_step passes",
    ];
    let found = world_of(&said).search("\"--no-verify\"");
    let mut found = texts(&found);
    found.sort_unstable();
    assert_eq!(found, [said[0], said[4], said[3]]);
}

#[test]
fn a_question_finds_the_reply_that_does_not_repeat_it_and_a_lookup_does_not() {
    let world = World::new();
    let turn = |role, text| json!({"conversation": "c", "role": role, "text": text});
    let turns =
        [turn("user", "Which carrier ships the samples?"), turn("tool", "exit 0"), turn("assistant", "Norline.")];
    world.send(&world.person(), None, &turns);
    assert_eq!(texts(&world.search("who is our carrier")), ["Which carrier ships the samples?", "Norline."]);
    assert_eq!(world.search("carrier").len(), 1);
}

#[test]
fn a_date_or_a_name_in_the_question_lifts_without_filtering() {
    let world = World::new();
    let turn = |(speaker, day): (&str, u8)| json!({"conversation": speaker, "role": "user", "speaker": speaker, "at": march(day), "text": "The boiler broke."});
    world.send(&world.person(), None, &[("Ana", 3), ("Ben", 6), ("Cai", 9)].map(turn));
    for (query, first) in [("boiler last Tuesday", "Ana"), ("boiler on 6 March", "Ben"), ("Cai's boiler", "Cai")] {
        let hits = world.search(query);
        assert_eq!((hits[0].speaker.as_deref(), hits.len()), (Some(first), 3), "{query}");
    }
    assert_eq!(world.search("what did I do yesterday")[0].speaker.as_deref(), Some("Cai"));
    assert_eq!(ask(&world, "boiler", |query| query.filter.since = Some(march(5))).items.len(), 2);
}

#[test]
fn a_misspelt_word_is_repaired_from_readable_words_only_and_it_is_said() {
    let world = world_of(&["Kesteven missed the delivery window"]);
    let found = ask(&world, "delivrey", |_| {});
    assert_eq!(found.items.len(), 1);
    assert!(found.notices[0].contains("\"delivrey\", so \"delivery\""), "{:?}", found.notices);
    assert_eq!(world.search("\"delivrey\"").len(), 0);

    world
        .person()
        .change_space("personal", &with(|space: &mut SpaceSettings| space.open_to_agents = Some(false)))
        .unwrap();
    let found = world.agent().search(&Query::new("delivrey", Filter::default())).unwrap();
    assert_eq!((found.items.len(), found.notices.len()), (0, 0));
}

#[test]
fn a_repair_is_a_word_that_was_written_and_recall_leaves_a_real_word_alone() {
    let world = world_of(&["The delivery is in the house"]);
    let notices = ask(&world, "delivrei", |_| {}).notices;
    assert!(notices[0].contains("so \"delivery\" was"), "{notices:?}");
    let recalled = |words| world.person().recall(&Query::new(words, Filter::default())).unwrap().items.len();
    assert_eq!((world.search("horse").len(), recalled("horse"), recalled("huose")), (1, 0, 1));
}

#[test]
fn the_last_word_can_be_half_typed() {
    let said = ["Condensation runs nightly", "The payments are happy ones", "We pay in condoms and conkers"];
    let world = world_of(&said);
    let typed = |words| ask(&world, words, |query| query.prefix = true);
    for (words, expected) in [("condens", 0), ("condensati", 0), ("Condensatio", 0), ("paym", 1), ("happ", 1)] {
        let found = typed(words);
        assert_eq!((texts(&found.items), found.notices.len()), (vec![said[expected]], 0), "{words}");
    }
    assert_eq!((typed("pay").items.len(), typed("pay ").items.len(), world.search("paym").len()), (2, 1, 0));
    let hit = typed("nightly cond").items.remove(0);
    assert_eq!(&hit.text[hit.highlights[0].clone()], "Condensation");
}

#[test]
fn narration_and_repeats_are_put_down_but_another_figure_is_no_repeat() {
    let world = World::new();
    let plan = |days| {
        format!("The retry plan: wait {days} days, then send the parcel again by the same carrier, with a letter.")
    };
    let turn = |conversation, role, text: &str| json!({"conversation": conversation, "role": role, "text": text});
    let aside =
        "We wondered for a good while about many things, and a retry was one, though no plan came of it at all.";
    let turns = [("a", plan(3)), ("b", plan(3)), ("c", plan(5)), ("d", aside.into())];
    world.send(&world.person(), None, &turns.map(|(conversation, text)| turn(conversation, "user", &text)));
    let hits = ask(&world, "retry plan", |query| query.explain = true).items;
    let repeats =
        |hit: &Item| hit.explanation.as_ref().unwrap().factors.iter().any(|it| it.name.starts_with("repeats"));
    assert_eq!(hits.iter().filter(|hit| repeats(hit)).map(|hit| &hit.text).collect::<Vec<_>>(), [&plan(3)]);
    assert!(!repeats(&hits[0]) && !repeats(&hits[1]) && hits.len() == 4);

    let replies = [
        turn("e", "assistant", "Let me check the lockfile:"),
        turn("f", "assistant", "The lockfile was stale, you see."),
    ];
    world.send(&world.person(), None, &replies);
    assert!(world.search("lockfile")[0].text.contains("stale"));
}

#[test]
fn in_a_long_conversation_a_turn_is_judged_by_its_own_stretch() {
    let world = World::new();
    let turn = |number: usize| {
        let text = match number {
            5 | 205 => "The quote came to 900.",
            210 => "Back to the roof and its slates.",
            _ => "Nothing much to say about that.",
        };
        json!({"conversation": "c", "id": number.to_string(), "role": "user", "text": text})
    };
    world.send(&world.person(), None, &(0..300).map(turn).collect::<Vec<_>>());
    let hits = ask(&world, "roof quote", |query| query.per_conversation = Some(0)).items;
    let quotes =
        hits.iter().filter(|hit| hit.text.contains("900")).map(|hit| hit.source.clone().unwrap().turn.unwrap());
    assert_eq!(quotes.collect::<Vec<_>>(), ["205", "5"]);
}

#[test]
fn an_accepted_note_outranks_a_proposal_and_chatter_but_not_a_much_better_match() {
    let world = World::new();
    world.talk("a", &["Halton invoices: we keep going on about invoices", "Invoices, invoices.", "More invoices?"]);
    world.talk("b", &["The ledger export drops the VAT column from invoices"]);
    world.note("Invoices go out on Mondays", |draft| draft.propose = true);
    world.note("Invoices go out on Fridays", |_| {});
    assert_eq!(world.search("invoices")[0].text, "Invoices go out on Fridays");
    assert!(world.search("ledger export invoices VAT")[0].text.starts_with("The ledger"));
}

#[test]
fn a_hit_shows_its_richest_part_and_can_explain_itself() {
    let filler = "Nothing to see here. ".repeat(40);
    let world = world_of(&[&format!("The rota. {filler}The winter rota starts in May. {filler}")]);
    let hit = ask(&world, "winter rota", |query| query.explain = true).items.remove(0);
    assert!(hit.text.starts_with("…The winter rota starts"), "{}", hit.text);
    assert_eq!(hit.highlights.iter().map(|bytes| &hit.text[bytes.clone()]).collect::<Vec<_>>(), ["winter", "rota"]);
    let why = hit.explanation.unwrap();
    let points: f32 = why.points.iter().map(|reason| reason.value).sum();
    assert!((why.factors.iter().fold(points, |score, reason| score * reason.value) - why.score).abs() < 0.05);
    assert_eq!(why.matched, ["winter", "rota"]);
}

#[test]
fn passages_are_found_by_heading_and_only_in_the_current_revision() {
    let world = World::new();
    for days in [30, 45] {
        std::fs::write(world.path("terms.md"), format!("# Terms\n\n## Payment\n\nDue in {days} days.\n")).unwrap();
        world.person().add(&[world.path("terms.md")], None, &mut |_| {}).unwrap();
    }
    let hits = world.search("payment due");
    assert!(hits[0].item_type == ItemType::Passage && hits[0].text.contains("45 days"));
    assert_eq!(world.search("30").len(), 0);
    assert_eq!(
        ask(&world, "due", |query| query.types = vec![ItemType::Document]).items[0].item_type,
        ItemType::Document
    );
}

#[test]
fn pages_of_hits_follow_one_another() {
    let world = world_of(&["tin one", "tin two", "tin three"]);
    let page = |offset| ask(&world, "tin", |query| (query.filter.offset, query.filter.limit) = (offset, Some(2))).items;
    assert_eq!(texts(&[page(0), page(2)].concat()), texts(&world.search("tin")));
}

/// Turns of more conversations than the second pass of ranking takes, on few enough words that many tie.
fn random_turns(prefix: &'static str, conversations: usize) -> impl Strategy<Value = Vec<Value>> {
    let words = prop::collection::vec(select(&["crate", "blue", "ship", "port", "tide", "rope", "I", "the"][..]), 1..6);
    let turn = (0..conversations, select(&["user", "assistant", "tool"][..]), 1..10u8, words);
    sequence(turn, 3 * conversations).prop_map(move |turns| {
        let turns = turns.into_iter().enumerate().map(|(number, (conversation, role, day, words))| {
            let conversation = format!("{prefix}{conversation}");
            json!({"conversation": conversation, "id": number.to_string(), "role": role, "at": march(day), "text": words.join(" ")})
        });
        turns.collect()
    })
}

#[test]
fn scores_do_not_depend_on_how_the_index_grew_or_on_what_is_out_of_reach() {
    let turns = (random_turns("kept", 160), random_turns("closed", 20));
    for_all(1, turns, |(turns, out_of_reach)| assert_same_scores(&turns, &out_of_reach));
}

fn assert_same_scores(turns: &[Value], out_of_reach: &[Value]) {
    let answers = |caller: &Caller| {
        ["blue crate", "tide", "which ship left the port on 4 March", "\"blue rope\" tide"].map(|words| {
            let mut query = Query::new(words, Filter::default());
            query.explain = true;
            json!(caller.search(&query).unwrap().items)
        })
    };
    let (at_once, by_parts) = (World::new(), World::new());
    at_once.send(&at_once.person(), None, turns);
    let expected = answers(&at_once.person());

    let closed =
        with(|space: &mut SpaceSettings| (space.purpose, space.open_to_agents) = (Some("Mine".into()), Some(false)));
    by_parts.person().create_space("closed", &closed).unwrap();
    by_parts.send(&by_parts.person(), Some("closed"), out_of_reach);
    for part in turns.chunks(50) {
        by_parts.send(&by_parts.person(), None, part);
    }
    assert_eq!(answers(&by_parts.agent()), expected);
    let preview = by_parts.person().preview_forget(Forget::Reference("closed".into())).unwrap();
    by_parts.person().forget(&preview, true).unwrap();
    assert_eq!(answers(&by_parts.person()), expected);
}

#[test]
fn a_word_index_that_was_cut_short_or_lost_is_built_again() {
    let world = world_of(&["the blue crate", "the red crate"]);
    for table in ["runs", "marks", "rows", "meta.json"] {
        let file = files(&world.path("vault/.cache")).into_iter().find(|file| file.ends_with(table)).unwrap();
        std::fs::write(file, "x").unwrap();
        assert_eq!(world.search("crate").len(), 2, "{table}");
    }
}
