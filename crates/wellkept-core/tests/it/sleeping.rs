//! The pages that sleep writes, what it proposes, and when it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use jiff::SignedDuration;
use serde_json::json;
use wellkept_core::internal::*;
use wellkept_core::*;

use crate::server::{Server, nothing, ollama};
use crate::world::{World, files, march, relating, texts, with};

const STUDIO: [&str; 8] = [
    "Halton pay on 45 days.",
    "Orders for Halton ship in crates.",
    "The kiln reaches cone six.",
    "The kiln cools overnight.",
    "Glazes are mixed outdoors.",
    "Glazes with cobalt are locked up.",
    "For Halton, cobalt glazes need a slower kiln.",
    "Parking is behind the bakery.",
];

impl World {
    fn fill<T: AsRef<str>>(&self, notes: &[T]) -> Vec<String> {
        let drafts: Vec<Draft> = notes.iter().map(|text| Draft::new(text.as_ref())).collect();
        self.person().remember_all(&drafts).unwrap().iter().map(Id::to_string).collect()
    }

    fn sleep(&self) -> Slept {
        self.person().sleep(None, false, &|_| None).unwrap()
    }

    fn page_file(&self, name: &str) -> PathBuf {
        self.path("vault/spaces/personal/pages").join(name)
    }

    fn page(&self, name: &str) -> String {
        fs::read_to_string(self.page_file(name)).unwrap()
    }

    fn subjects(&self) -> Vec<String> {
        let pages = self.person().pages("personal").unwrap().into_iter();
        pages.filter(|page| page.kind == PageKind::Subject).map(|page| page.title).collect()
    }

    fn problems(&self) -> Vec<String> {
        self.person().verify().unwrap().problems.into_iter().map(|problem| problem.message).collect()
    }

    fn run_due(&self) -> Vec<(Job, Outcome)> {
        self.vault().run_due(None, &|_| None).unwrap().iter().map(|pass| (pass.job, pass.outcome)).collect()
    }

    fn wait(&mut self, minutes: i64) {
        self.now += SignedDuration::from_mins(minutes);
    }

    fn set_upkeep(&self, set: impl FnOnce(&mut Upkeep)) {
        self.person().set_upkeep("personal", with(set)).unwrap();
    }
}

fn motions(items: &[Item]) -> Vec<String> {
    items.iter().filter_map(|item| Some(item.note.as_ref()?.motion.as_ref()?.to_string())).collect()
}

fn ids(items: &[Item]) -> Vec<String> {
    items.iter().map(|item| item.id.to_string()).collect()
}

#[test]
fn subjects_emerge_and_stay_and_every_link_leads_somewhere() {
    let world = World::new();
    let notes = world.fill(&STUDIO);
    world.note("The kiln [x](y) <b>hums</b>.", |draft| draft.propose = true);
    world.sleep();
    assert_eq!(world.subjects(), ["Glazes", "Halton", "Kiln"]);
    for subject in ["glazes", "halton", "kiln"] {
        assert!(world.page(&format!("subjects/{subject}.md")).contains(&format!("[{}](../../notes/", notes[6])));
    }
    assert!(world.page("subjects/kiln.md").contains(r"\[x\](y) \<b\>hums\</b\>. — *fact, 2026-03-10, UNREVIEWED*"));
    assert!(world.page("unsorted.md").contains("Parking"));
    for page in world.person().pages("personal").unwrap() {
        assert!(page.text.contains("Left out: "));
        let links = page.text.split("](").skip(1).filter_map(|rest| rest.split_once(".md)"));
        links.for_each(|(link, _)| {
            assert!(world.page_file(&page.name).with_file_name(format!("{link}.md")).exists(), "{link}")
        });
    }

    world.person().revoke(&notes[..2], "They left").unwrap();
    world.fill(&["Parking costs nothing on Sundays."]);
    world.sleep();
    assert_eq!(world.subjects(), ["Glazes", "Halton", "Kiln", "Parking"]);
    assert!(!world.page_file("unsorted.md").exists() && world.page("history/2026-03.md").contains("revoked*"));
}

#[test]
fn a_word_founds_no_subject_if_most_of_its_notes_are_filed_already() {
    let world = World::new();
    world.fill(&(0..45).map(|n| format!("{n} went to Halton by barge.")).collect::<Vec<_>>());
    world.fill(&(0..45).map(|n| format!("{n} went to Brindle by barge.")).collect::<Vec<_>>());
    world.fill(&(0..99).map(|n| format!("{n} went to Corvo.")).collect::<Vec<_>>());
    world.fill(&(0..3).map(|n| format!("{n} went to Corvo by tram.")).collect::<Vec<_>>());
    world.sleep();
    assert_eq!(world.subjects(), ["Brindle", "Corvo", "Halton", "Tram"]);
}

#[test]
fn a_pass_over_unchanged_notes_changes_no_byte() {
    let mut world = World::new();
    world.fill(&STUDIO);
    world.fill(&["Halton pay on 45 days!", "Halton want invoices by post. The kiln needs a new shelf."]);
    let snapshot = |world: &World| -> BTreeMap<_, _> {
        let all = ["vault/spaces", "vault/private"].into_iter().flat_map(|folder| files(&world.path(folder)));
        all.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    };
    let notes = ids(&world.list(Listing::Notes));
    assert_eq!(world.sleep().items.len(), 3);
    let before = snapshot(&world);
    world.now = march(30);
    world.delete_cache();
    assert_eq!(world.sleep().passes[0].pages, 0);
    assert!(snapshot(&world) == before && ids(&world.list(Listing::Notes)) == notes);
}

#[test]
fn history_has_a_recap_for_each_month_and_each_finished_year() {
    let world = World::new();
    world.note("Halton signed.", |draft| draft.valid_from = "2025-11-03T09:00:00Z".parse().ok());
    world.note("Halton renewed.", |_| {});
    world.sleep();
    assert!(world.page("history/2025-11.md").contains("Recap: 1 fact. Most are about [Halton](../subjects/halton.md)"));
    assert!(world.page("history/2025.md").contains("Halton signed.") && !world.page_file("history/2026.md").exists());
}

#[test]
fn the_core_is_never_evicted_and_use_moves_an_entry_up() {
    let mut world = World::new();
    let rule =
        |n: usize| with(|draft: &mut Draft| (draft.text, draft.kind) = (format!("rule{n}"), Some(Kind::Instruction)));
    world.person().remember(&rule(0)).unwrap();
    let fact = world.note("Parking is behind the bakery.", |_| {});
    let decision =
        |n| with(|draft: &mut Draft| (draft.text, draft.kind) = (format!("choice{n}"), Some(Kind::Decision)));
    world.person().remember_all(&(0..31).map(decision).chain((1..15).map(rule)).collect::<Vec<_>>()).unwrap();
    world.now = march(20);
    world.note("Fresh clay came.", |_| {});
    world.sleep();
    let tier = |world: &World, name: &str| {
        world.page("recall.md").split("## ").find(|part| part.starts_with(name)).unwrap().to_owned()
    };
    assert!(tier(&world, "Core").contains("rule0 ") && tier(&world, "New").contains("Fresh clay"));
    assert!(!world.page("recall.md").contains("Parking"));
    for day in 21..24 {
        world.now = march(day);
        world.show(&fact);
    }
    world.sleep();
    assert!(tier(&world, "Core").contains("rule0 ") && tier(&world, "Proven").contains("Parking"));
}

#[test]
fn nothing_is_proven_in_its_first_week() {
    let mut world = World::new();
    world.person().remember_all(&(0..18).map(|n| Draft::new(format!("fact{n}"))).collect::<Vec<_>>()).unwrap();
    world.sleep();
    assert!(!world.page("recall.md").contains("## Proven") && world.page("recall.md").contains("## Current"));
    world.now = march(20);
    world.note("Fresh clay came.", |_| {});
    world.sleep();
    assert!(world.page("recall.md").contains("## Proven"));
}

#[test]
fn tidying_is_proposed_once_and_spares_reasons_dissent_and_contrary_evidence() {
    let world = World::new();
    let notes = world.fill(&["Clay is stored damp.", "Store clay damp."]);
    let (lesser, fuller) =
        (world.note("Invoices go out monthly.", |_| {}), world.note("Invoices go out monthly by post.", |_| {}));
    let ran_out = |draft: &mut Draft| (draft.valid_from, draft.valid_until) = (Some(march(1)), Some(march(2)));
    let stale = world.note("The sale lasts a week.", ran_out);
    world.note("We rent a van.", |draft| (ran_out(draft), draft.details.rationale = Some("It is cheaper.".into())).0);
    world.note("Prices rose.", |draft| (ran_out(draft), draft.details.dissent = vec!["Too soon.".into()]).0);
    let claim = world.note("Porcelain sells.", |_| {});
    world.note("Nobody bought the vases.", |draft| (ran_out(draft), relating(Relation::Challenges, &claim)(draft)).0);

    let proposed = world.sleep().items;
    let repeated = notes.iter().max().unwrap();
    let expected = [
        format!("make {repeated} dormant"),
        format!("link {fuller} supersedes {lesser}"),
        format!("make {stale} dormant"),
    ];
    assert_eq!(motions(&proposed), expected);
    world.person().reject(&ids(&proposed), None).unwrap();
    assert!(world.sleep().items.is_empty());
}

#[test]
fn a_note_of_several_claims_is_split_before_it_is_let_rest() {
    let world = World::new();
    world.fill(&STUDIO);
    let whole = world.note("Halton want invoices by post. The kiln needs a new shelf.", |_| {});
    let parts = world.sleep().items;
    assert_eq!(texts(&parts), ["Halton want invoices by post.", "The kiln needs a new shelf."]);
    world.person().approve(&ids(&parts[..1])).unwrap();
    assert!(world.sleep().items.is_empty());
    world.person().approve(&ids(&parts[1..])).unwrap();
    assert_eq!(motions(&world.sleep().items), [format!("make {whole} dormant")]);
}

#[test]
fn guidance_changes_only_by_approval_and_comes_back_by_undo() {
    let world = World::new();
    world.fill(&STUDIO);
    world.fill(&(0..8).map(|n| format!("shelf{n} holds pot{n}")).collect::<Vec<_>>());
    let guidance = || world.show("personal").charter.unwrap().guidance;
    let proposal = ids(&world.sleep().items);
    assert_eq!(guidance(), "");
    world
        .person()
        .create_space("team", &with(|space: &mut SpaceSettings| space.purpose = Some("Ours".into())))
        .unwrap();
    let Some(Motion::Guide { drawn_from, .. }) = world.show(&proposal[0]).note.unwrap().motion else { panic!() };
    world.person().relocate(&drawn_from[0].to_string(), "team").unwrap();
    world.person().approve(&proposal).unwrap();
    assert!(guidance().starts_with("Its main subjects are Glazes, Halton, Kiln"));
    world.person().undo(None).unwrap();
    assert_eq!(guidance(), "");
}

#[test]
fn an_edit_to_a_page_becomes_a_proposal_and_stays_until_it_is_decided() {
    let world = World::new();
    let notes = world.fill(&STUDIO);
    world.sleep();
    let (name, original) = ("subjects/halton.md", world.page("subjects/halton.md"));
    fs::write(world.page_file(name), format!("\u{feff}{}", original.replace('\n', "\r\n"))).unwrap();
    assert!(world.sleep().items.is_empty());

    let lines = original.lines().filter(|line| !line.contains("crates")).collect::<Vec<_>>().join("\n");
    let edited = lines.replace("45 days", "60 days") + "\nTheir buyer is called Imre.\n";
    fs::write(world.page_file(name), &edited).unwrap();
    let proposals = world.sleep().items;
    assert_eq!(texts(&proposals[..2]), ["Halton pay on 60 days.", "Their buyer is called Imre."]);
    assert_eq!(motions(&proposals), [format!("make {} dormant", notes[1])]);
    assert!(world.sleep().items.is_empty() && world.page(name) == edited && world.problems().is_empty());

    world.person().approve(&ids(&proposals[..2])).unwrap();
    world.person().reject(&ids(&proposals[2..]), None).unwrap();
    assert!(world.sleep().items.is_empty());
    let page = world.page(name);
    assert!(
        page.contains("60 days")
            && page.contains("Imre. — *fact")
            && page.contains("crates")
            && !page.contains("45 days")
    );
}

#[test]
fn verify_finds_stale_doubled_and_missing_pages_and_sleep_repairs_them() {
    let world = World::new();
    let notes = world.fill(&STUDIO);
    world.sleep();
    world.fill(&["Not yet folded in."]);
    fs::write(world.page_file("mine.md"), "My own file.").unwrap();
    assert_eq!(world.problems(), [""; 0]);
    fs::copy(world.page_file("subjects/kiln.md"), world.page_file("subjects/kiln copy.md")).unwrap();
    fs::remove_file(world.page_file("subjects/glazes.md")).unwrap();
    world.person().revoke(&notes[..1], "They left").unwrap();
    for fault in ["is a duplicate", "is missing", "is stale"] {
        assert!(world.problems().iter().any(|problem| problem.starts_with(fault)), "{fault}");
    }
    world.sleep();
    assert!(world.problems().is_empty() && world.page("mine.md") == "My own file.");
}

#[test]
fn a_models_sentence_stays_only_with_its_notes_and_forgetting_reaches_every_page() {
    let world = World::new();
    let notes = world.fill(&["Quokka pay on 45 days.", "Quokka want crates.", "Parking is behind the bakery."]);
    let server = Server::answering(json!({"sentences": [
        {"text": "Quokka want crates and pay on 45 days.", "notes": ["N1", "N2", "N3"]},
        {"text": "Quokka are a fine customer.", "notes": []},
        {"text": "Quokka want nothing.", "notes": ["N9"]},
        {"text": "Business is booming everywhere.", "notes": ["N1"]},
    ]}));
    world.use_server("ollama", &server, "");
    assert!(world.sleep().passes[0].tokens > 0);
    let page = world.page("subjects/quokka.md");
    assert!(page.contains("> Quokka want crates and pay on 45 days. [n-"));
    assert!(["fine", "nothing", "booming"].iter().all(|word| !page.contains(word)));
    assert_eq!((world.sleep().passes[0].tokens, world.page("subjects/quokka.md")), (0, page.clone()));

    fs::write(
        world.page_file("subjects/quokka.md"),
        page.replace("- Quokka pay on 45", "- Quokka pay on 60") + "Buy tape.\n",
    )
    .unwrap();
    for note in &notes[..2] {
        let preview = world.person().preview_forget(Forget::Reference(note.clone())).unwrap();
        world.person().forget(&preview, true).unwrap();
    }
    assert_eq!(world.holding("quokka"), Vec::<PathBuf>::new());
    assert_eq!(texts(&world.list(Listing::Proposals)), ["Buy tape."]);
    assert!(world.page("unsorted.md").contains("Parking") && world.problems().is_empty());
}

#[test]
fn pages_are_the_persons_alone() {
    let world = World::new();
    world.fill(&STUDIO);
    world.sleep();
    let index = &world.list(Listing::Pages)[0];
    assert!(world.show(index.id).text.contains("## Subjects"));
    assert!(world.agent().list(Listing::Pages, &Filter::default()).unwrap().items.is_empty());
    assert!(world.agent().show(&index.id.to_string(), &Filter::default()).is_err());
    assert!(world.vault().outsider().sleep(None, false, &|_| None).is_err());
}

#[test]
fn sleep_is_due_by_count_or_by_age_and_never_twice_in_an_hour() {
    let (mut world, slept) = (World::new(), [(Job::Sleep, Outcome::Done)]);
    let fill = |world: &World, range: std::ops::Range<usize>| {
        world.fill(&range.map(|n| format!("pot{n}")).collect::<Vec<_>>())
    };
    fill(&world, 0..14);
    assert_eq!(world.run_due(), []);
    fill(&world, 14..15);
    assert_eq!(world.run_due(), slept);
    fill(&world, 15..30);
    world.wait(59);
    assert_eq!(world.run_due(), []);
    world.wait(1);
    assert_eq!(world.run_due(), slept);

    fill(&world, 30..31);
    world.wait(47 * 60);
    assert_eq!(world.run_due(), []);
    world.wait(60);
    world.set_upkeep(|upkeep| upkeep.sleep = false);
    assert_eq!(world.run_due(), []);
    world.set_upkeep(|_| {});
    assert_eq!(world.run_due(), slept);
    assert_eq!(world.person().schedules().unwrap()[0].passes.len(), 3);
}

#[test]
fn unattended_work_reads_recent_history_and_uses_a_model_only_when_told_to() {
    let mut world = World::new();
    let turn = |text, at| json!({"conversation": at, "role": "user", "text": text, "at": at});
    let turns =
        [turn("We decided to bill in euros.", "2026-03-09T00:00:00Z"), turn("Never use lead.", "2024-01-01T00:00:00Z")];
    world.send(&world.person(), None, &turns);
    let server = Server::start(|_, _| ("404 None", json!({"error": "no such model"})));
    world.use_server("ollama", &server, "");
    assert_eq!(world.run_due(), []);
    world.wait(10);
    world.run_due();
    world.agent().compile(&with(|options: &mut Compile| options.since = Some(march(1))), &|_| None).unwrap();
    assert_eq!(
        (texts(&world.list(Listing::Proposals)), server.asked().len()),
        (vec!["We decided to bill in euros."], 0)
    );

    world.set_upkeep(|upkeep| upkeep.unattended_model = true);
    let notices = |world: &World| world.person().status(&Filter::default()).unwrap().notices.concat();
    for _ in 0..5 {
        world.wait(60);
        world.run_due();
    }
    assert!(server.asked().len() == 3 && notices(&world).contains("stopped"), "{}", notices(&world));
    world.person().resume_upkeep("personal").unwrap();
    world.use_server("ollama", &Server::answering(nothing()), "");
    assert_eq!((world.run_due(), notices(&world)), (vec![(Job::Compile, Outcome::Done)], String::new()));
}

#[test]
fn no_more_passes_run_at_once_than_a_space_allows() {
    let mut world = World::new();
    world.talk("c", &["Hello there."]);
    world.set_upkeep(|upkeep| upkeep.unattended_model = true);
    world
        .person()
        .create_space("work", &with(|settings: &mut SpaceSettings| settings.purpose = Some("Work".into())))
        .unwrap();
    world.note("Halton pay late.", |draft| draft.space = Some("work".into()));
    world.wait(10);
    let (vault, (sender, receiver)) = (world.vault(), std::sync::mpsc::channel());
    let server = Server::start(move |_, _| {
        for at_once in [1, 2] {
            let upkeep = with(|upkeep: &mut Upkeep| (upkeep.waiting_notes, upkeep.at_once) = (1, at_once));
            vault.person(None).set_upkeep("work", upkeep).unwrap();
            let is_running = vault.person(None).schedules().unwrap()[0].running;
            sender.send((is_running, vault.run_due(None, &|_| None).unwrap().len())).unwrap();
        }
        ollama(&nothing())
    });
    world.use_server("ollama", &server, "");
    world.run_due();
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), [(true, 0), (true, 1)]);
}

/// An encoder that cannot be run.
struct Broken;

impl Embed for Broken {
    fn embed(&self, _: &[&str]) -> Result<Vec<Vec<f32>>> {
        Err(Error::Invalid("the weights are spoilt.".to_owned()))
    }
}

#[test]
fn unattended_embedding_is_on_record_and_stops_after_three_failures() {
    let mut world = World::new();
    world.talk("c", &["The kiln is fired on Tuesdays."]);
    for _ in 0..5 {
        world.wait(5);
        world.vault().with_encoder("broken", std::sync::Arc::new(Broken)).run_due(None, &|_| None).unwrap();
    }
    let outcomes = |job| {
        let passes = world.person().intake().unwrap();
        passes.iter().filter(|pass| pass.job == job).map(|pass| pass.outcome).collect::<Vec<_>>()
    };
    assert_eq!(outcomes(Job::Import), [Outcome::Done; 5]);
    assert_eq!(outcomes(Job::Embed), [Outcome::Failed(Fault::Vault); 3]);
    let notices = || world.person().status(&Filter::default()).unwrap().notices.concat();
    assert!(notices().contains("Unattended embed has stopped"));
    world.person().resume_upkeep("personal").unwrap();
    assert_eq!(notices(), "");
}

#[test]
fn two_quantities_for_one_thing_are_proposed_as_a_conflict() {
    let world = World::new();
    world.fill(
        &["Kesteven pay on 60 days.", "Kesteven pay on 90 days.", "Invoice 1041 came late.", "Invoice 1042 came late."]
            .map(String::from),
    );
    let proposals = world.person().sleep(None, true, &|_| None).unwrap().items;
    let [proposal] = &proposals[..] else { panic!("{proposals:?}") };
    assert!(matches!(
        proposal.note.as_ref().unwrap().motion,
        Some(Motion::Link { relation: Relation::Challenges, .. })
    ));
}

#[test]
fn letting_a_twin_rest_is_shown_with_the_other_and_falls_with_it() {
    let world = World::new();
    let first = world.note("Halton pay on 45 days.", |_| {});
    world.note("Halton pay on forty-five days.", |_| {});
    world.sleep();
    let next = || world.person().review(&Filter::default()).unwrap().items.remove(0);
    assert_eq!((next().context[0][0].id.to_string(), next().obsolete), (first.clone(), None));
    world.person().revoke(&[first], "A duplicate").unwrap();
    assert!(next().obsolete.is_some());
}

#[test]
fn a_pages_reasons_can_be_edited_and_its_own_properties_stay() {
    let world = World::new();
    world.fill(&STUDIO);
    world.note("Halton are invoiced by post.", |draft| {
        (draft.details.rationale, draft.details.dissent) =
            (Some("Their portal is down.".into()), vec!["Too slow.".into()]);
    });
    world.sleep();
    let name = "subjects/halton.md";
    let edit = |change: &dyn Fn(String) -> String| {
        fs::write(world.page_file(name), change(world.page(name))).unwrap();
        world.sleep()
    };
    let slept = edit(&|page| page.replacen("---\n", "---\ntags: clients\n", 1).replace("# Halton", "# Halton Ltd"));
    assert!(slept.items.is_empty() && slept.notices[0].contains("changed no note's words"));
    assert!(world.page(name).contains("tags: clients") && world.sleep().passes[0].pages == 0);

    let without_dissent =
        |page: String| page.lines().filter(|line| !line.contains("Dissent")).collect::<Vec<_>>().join("\n");
    let slept = edit(&|page| without_dissent(page.replace("is down", "is gone")));
    let [proposal] = &slept.items[..] else { panic!("{slept:?}") };
    let details = &proposal.note.as_ref().unwrap().details;
    assert_eq!(
        (proposal.text.as_str(), details.rationale.as_deref(), details.dissent.len()),
        ("Halton are invoiced by post.", Some("Their portal is gone."), 0)
    );
    assert!(world.sleep().items.is_empty());
}

#[test]
fn unattended_compiling_leaves_room_for_a_conflict() {
    let mut world = World::new();
    world.fill(&["Halton pay on 45 days.", "Halton pay on 30 days."]);
    world.talk("c", &[&(0..25).map(|n| format!("Remember that shelf{n} holds pot{n}. ")).collect::<String>()]);
    world.wait(10);
    world.run_due();
    assert!(motions(&world.list(Listing::Proposals)).iter().any(|motion| motion.contains("challenges")));
}

#[test]
fn one_conversation_that_the_model_fails_on_does_not_stop_unattended_work() {
    let mut world = World::new();
    world.talk("c", &["Hello there."]);
    world.set_upkeep(|upkeep| upkeep.unattended_model = true);
    let server = Server::answering(json!("not what was asked for"));
    world.use_server("ollama", &server, "");
    for _ in 0..4 {
        world.wait(60);
        world.run_due();
    }
    assert_eq!((server.asked().len(), &world.person().schedules().unwrap()[0].stopped), (2, &vec![]));
    assert!(world.compile().passes[0].failure.as_ref().unwrap().contains("stays unread"));
}

#[test]
fn a_sleep_without_one_usable_answer_fails_and_a_pass_by_hand_asks_again() {
    let mut world = World::new();
    world.set_upkeep(|upkeep| (upkeep.unattended_model, upkeep.waiting_notes) = (true, 1));
    world.use_server("ollama", &Server::answering(json!("not what was asked for")), "");
    world.note("Quokka want crates.", |_| {});
    for text in ["Quokka pay late.", "Quokka order in spring.", "Quokka collect at noon."] {
        world.note(text, |_| {});
        world.wait(60);
        assert!(matches!(world.run_due()[..], [(Job::Sleep, Outcome::Failed(_))]));
    }
    assert_eq!(world.person().schedules().unwrap()[0].stopped, [Job::Sleep]);
    let sentence = json!({"text": "Quokka want crates.", "notes": ["N1", "N2", "N3", "N4"]});
    world.use_server("ollama", &Server::answering(json!({"sentences": [sentence]})), "");
    world.sleep();
    assert!(world.page("subjects/quokka.md").contains("> Quokka want crates."));
}

#[test]
fn pages_that_the_model_fails_on_hold_up_no_other() {
    let world = World::new();
    for name in ["Aardvark", "Badger", "Coypu", "Dingo"] {
        world.note(&format!("{name} one"), |draft| draft.subjects = vec![name.to_owned()]);
        world.note(&format!("{name} two"), |draft| draft.subjects = vec![name.to_owned()]);
    }
    let server = Server::answering(json!("not what was asked for"));
    world.use_server("ollama", &server, "");
    world.sleep();
    world.sleep();
    assert!(server.asked().iter().any(|asked| asked.material().contains("<title>Dingo")));
}
