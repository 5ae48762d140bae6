//! A model's sentences on the pages.

use super::*;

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
