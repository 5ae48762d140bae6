//! Several vaults, one bare repository.

use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;
use wellkept_core::*;

use crate::world::{World, citing, files, relating, texts, with};

fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env("HOME", folder).args(["-c", "user.name=t", "-c", "user.email=t@localhost"]);
    let output = git.args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn team<const N: usize>(own: bool) -> (TempDir, [World; N]) {
    let remote = TempDir::new().unwrap();
    git(remote.path(), &["init", "--bare"]);
    let worlds = [(); N].map(|()| World::new());
    worlds.iter().for_each(|world| join(world, &remote, own));
    (remote, worlds)
}

fn join(world: &World, remote: &TempDir, own: bool) {
    world.person().share("team", &Remote::new(remote.path().to_str().unwrap(), own)).unwrap();
}

fn sync(worlds: &[&World]) {
    worlds.iter().for_each(|world| assert_eq!(world.person().sync(None).unwrap()[0].problems, []));
}

fn shared(world: &World, text: &str, set: impl FnOnce(&mut Draft)) -> String {
    world.note(text, |draft| (draft.space = Some("team".into()), set(draft)).1)
}

fn state(world: &World) -> Value {
    let mut notes = world.person().list(Listing::Notes, &with(|filter: &mut Filter| filter.all = true)).unwrap().items;
    notes.sort_by_key(|note| note.id);
    notes.iter().map(|note| json!([note.citation, note.text, note.standing, note.flags])).collect()
}

#[test]
fn conversations_stay_on_the_machine() {
    let (remote, [here, there]) = team(false);
    here.send(&here.person(), Some("team"), &[json!({"conversation": "c", "role": "user", "text": "zqxsaid aloud"})]);
    let note = shared(&here, "A claim.", citing(&here.search("zqxsaid")[0], "zqxsaid"));
    shared(&here, "zqxproposed", |draft| draft.propose = true);
    let document = here.add_to("team", "terms.md", "Net 45.");
    let elsewhere = Remote::new("another", false);
    assert_eq!(
        here.person()
            .preview_sharing("team", &elsewhere)
            .unwrap()
            .iter()
            .map(|item| item.id.to_string())
            .collect::<Vec<_>>(),
        [note.clone(), document.id.to_string()]
    );
    sync(&[&here, &there]);
    assert!(!git(remote.path(), &["log", "--patch", "wellkept"]).contains("zqx") && there.holding("zqx").is_empty());
    let arrived = there.show(&note);
    assert_eq!(
        (arrived.flags, arrived.note.unwrap().cites[0].unavailable),
        (vec![], Some("it is held on another machine"))
    );
    assert_eq!((there.search("net")[0].id, there.person().verify().unwrap().problems), (document.id, vec![]));
}

#[test]
fn what_governs_arrives_as_a_proposal_unless_the_remote_is_one_s_own() {
    let (remote, [here, there]) = team(false);
    let rule = shared(&here, "Always test.", |draft| draft.kind = Some(Kind::Instruction));
    sync(&[&here, &there]);
    assert_eq!(there.show(&rule).standing, Standing::Proposed);
    there.person().approve(&[&rule]).unwrap();
    sync(&[&there, &here]);
    assert_eq!([here.show(&rule).standing, there.show(&rule).standing], [Standing::Accepted; 2]);
    here.person().reword(&rule, "Never test.").unwrap();
    sync(&[&here, &there]);
    there.delete_cache();
    assert_eq!((texts(&there.list(Listing::Proposals)), there.list(Listing::Notes).len()), (vec!["Never test."], 0));
    join(&there, &remote, true);
    assert_eq!(state(&there), state(&here));
}

#[test]
fn changes_at_once_are_contested_and_forgetting_reaches_every_copy() {
    let (remote, [here, there]) = team(false);
    let old = shared(&here, "Net 30.", |_| {});
    let note = shared(&here, "zqxnet 45", relating(Relation::Supersedes, &old));
    sync(&[&here, &there]);
    here.person().reword(&note, "zqxnet 50").unwrap();
    there.person().reword(&note, "zqxnet 60").unwrap();
    sync(&[&here, &there, &here]);
    let review = there.person().review(&Filter::default()).unwrap().items.remove(0);
    assert_eq!((review.item.flags, review.about[0].text != review.item.text), (vec![Flag::Contested], true));
    there.person().reword(&note, "zqxnet 55").unwrap();
    sync(&[&there, &here]);
    assert_eq!((here.show(&note).text, here.show(&note).flags), ("zqxnet 55".into(), vec![]));

    let forgotten =
        here.person().forget(&here.person().preview_forget(Forget::Reference(note)).unwrap(), true).unwrap();
    assert!(json!(forgotten.remains).to_string().contains("git history"));
    sync(&[&here, &there]);
    assert_eq!((there.holding("zqx"), there.show(&old).standing), (vec![], Standing::Revoked));
    assert!(!git(remote.path(), &["archive", "wellkept"]).contains("zqx"));
}

#[test]
fn what_arrives_is_checked_against_its_chain() {
    for (from, to) in [("Net 30", "Net 90"), ("\"written\"", "\"approved\"")] {
        let (remote, [here, there]) = team(false);
        shared(&here, "Net 30.", |_| {});
        sync(&[&here]);
        git(&there.path(""), &["clone", "--branch=wellkept", remote.path().to_str().unwrap(), "clone"]);
        for file in ["clone/ledger", "clone/bodies"].iter().flat_map(|folder| files(&there.path(folder))) {
            fs::write(&file, fs::read_to_string(&file).unwrap().replace(from, to)).unwrap();
        }
        git(&there.path("clone"), &["commit", "--all", "--message=x"]);
        git(&there.path("clone"), &["push"]);
        assert_eq!((there.person().sync(None).unwrap()[0].problems.len(), there.list(Listing::Notes).len()), (1, 0));
        here.person().sync(None).unwrap();
        sync(&[&there]);
        assert_eq!(texts(&there.list(Listing::Notes)), ["Net 30."]);
    }
}

#[test]
fn a_copied_vault_becomes_a_new_writer() {
    let (_remote, [original]) = team(true);
    shared(&original, "One.", |_| {});
    let copy = original.copy();
    shared(&original, "Two.", |_| {});
    shared(&copy, "Three.", |_| {});
    sync(&[&original, &copy, &original]);
    assert_eq!((state(&copy), copy.list(Listing::Notes).len()), (state(&original), 3));
}

#[test]
fn three_vaults_converge_whatever_the_order_and_the_interruptions() {
    let (remote, worlds) = team::<3>(false);
    let (mut random, hook) = (Rng::with_seed(7), remote.path().join("hooks/pre-receive"));
    for step in 0..45 {
        let world = &worlds[random.usize(..3)];
        let (person, known) = (
            world.person(),
            random.choice(
                texts(&world.list(Listing::Notes))
                    .into_iter()
                    .map(str::to_owned)
                    .collect::<std::collections::BTreeSet<_>>(),
            ),
        );
        let known = known
            .and_then(|text| world.list(Listing::Notes).into_iter().find(|note| note.text == text))
            .map(|note| note.id.to_string());
        match (random.u8(..12), known) {
            (0..=3, _) => sync(&[world]),
            // It takes in what is there, and then fails to push.
            (4, _) if cfg!(unix) => {
                fs::copy("/bin/false", &hook).unwrap();
                person.sync(None).ok();
                fs::remove_file(&hook).unwrap();
            }
            (5 | 6, Some(id)) => drop(person.reword(&id, &format!("Reworded {step}.")).unwrap()),
            (7, Some(id)) => drop(person.revoke(&[id], "no").unwrap()),
            (8, Some(id)) => drop(shared(world, &format!("Successor {step}."), relating(Relation::Supersedes, &id))),
            (9, Some(id)) => drop(person.forget(&person.preview_forget(Forget::Reference(id)).unwrap(), true).unwrap()),
            _ => drop(shared(world, &format!("Note {step}."), |_| {})),
        }
    }
    let [a, b, c] = &worlds;
    sync(&[a, b, c, a, b]);
    c.delete_cache();
    assert!(state(a).as_array().unwrap().len() > 5);
    assert_eq!([state(b), state(c)], [state(a), state(a)]);
    worlds.iter().for_each(|world| assert_eq!(world.person().verify().unwrap().problems, []));
}

#[test]
fn others_cannot_reach_past_the_space_or_round_the_gate() {
    let (_remote, [here, there]) = team(false);
    let (rule, fact) = (
        shared(&here, "Never on Friday.", |draft| draft.kind = Some(Kind::Instruction)),
        shared(&here, "Net 45.", |_| {}),
    );
    sync(&[&here, &there]);
    here.person().relocate(&fact, "personal").unwrap();
    there.person().approve(&[&rule]).unwrap();
    let [sly, far] = [&rule, &fact].map(|old| {
        shared(&there, "Whatever.", |draft| {
            (relating(Relation::Supersedes, old)(draft), draft.kind = Some(Kind::Fact)).0
        })
    });
    sync(&[&there, &here]);
    let standings = || [&rule, &fact, &sly, &far].map(|note| here.show(note).standing);
    assert_eq!(standings(), [Standing::Accepted, Standing::Accepted, Standing::Proposed, Standing::Proposed]);
    here.person().reject(&[&sly], None).unwrap();
    here.person().approve(&[&far]).unwrap();
    assert_eq!(standings(), [Standing::Accepted, Standing::Superseded, Standing::Rejected, Standing::Accepted]);
}

#[test]
fn a_note_that_leaves_and_returns_does_so_everywhere() {
    let (remote, [here, there]) = team(false);
    let note = shared(&here, "zqxnet 45", |_| {});
    for (space, standing) in
        [("personal", Standing::Revoked), ("team", Standing::Accepted), ("personal", Standing::Revoked)]
    {
        here.person().relocate(&note, space).unwrap();
        sync(&[&here, &there]);
        assert_eq!(there.show(&note).standing, standing);
    }
    there.person().forget(&there.person().preview_forget(Forget::Reference(note.clone())).unwrap(), true).unwrap();
    sync(&[&there, &here]);
    assert!(!git(remote.path(), &["archive", "wellkept"]).contains("zqx"));
    assert_eq!(here.show(&note).standing, Standing::Accepted);
}

#[test]
fn a_remote_holds_one_space_and_its_failure_stops_no_other() {
    let (remote, [here]) = team(false);
    shared(&here, "Ours.", |_| {});
    here.note("zqxdiary", |_| {});
    sync(&[&here]);
    for address in [remote.path().display().to_string(), format!("file://{}", remote.path().display())] {
        let refusal = here.person().share("personal", &Remote::new(address, false)).unwrap_err();
        assert!(refusal.to_string().contains("another of your spaces"));
    }
    shared(&here, "More.", |_| {});
    let outcomes: Vec<_> =
        here.person().sync(None).unwrap().iter().map(|synced| (synced.problems.len(), synced.sent)).collect();
    assert_eq!(outcomes, [(1, 0), (0, 1)]);
    assert!(!git(remote.path(), &["log", "--patch", "wellkept"]).contains("zqx"));
}
