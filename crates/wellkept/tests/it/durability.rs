//! Real processes that write at once and are killed, and a vault from the first release.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::home::{Home, feed, text};
use crate::served::Served;

fn texts(found: &Value) -> Vec<String> {
    found["items"].as_array().unwrap().iter().map(|item| item["text"].as_str().unwrap().to_owned()).collect()
}

/// Writes `words` in one of four ways, and kills the process after `life`. Returns whether it acknowledged them.
fn write(home: &Home, way: usize, words: &str, life: Duration) -> bool {
    let record =
        json!({"type": "user", "uuid": words, "sessionId": words, "message": {"role": "user", "content": words}});
    let transcript = home.write(&format!("{words}.jsonl"), format!("{record}\n"));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let call = json!({"name": "remember", "arguments": {"text": words}, "_meta": meta});
    let (arguments, input) = match way {
        0 => (vec!["remember", words], json!(null)),
        1 => (vec!["import", "-"], json!({"conversation": words, "role": "user", "text": words})),
        2 => (vec!["mcp"], json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})),
        _ => (vec!["hook", "claude-code"], json!({"hook_event_name": "Stop", "transcript_path": transcript})),
    };
    let mut child =
        home.command(&arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    writeln!(child.stdin.take().unwrap(), "{input}").ok();
    std::thread::sleep(life);
    child.kill().unwrap();
    let said = text(&child.wait_with_output().unwrap().stdout);
    ["accepted", "1 new turn", "proposed"].iter().any(|acknowledgement| said.contains(acknowledgement))
}

/// Sends turns and proposals to a server until it is killed, after `life`. Returns the words that it acknowledged.
fn write_served(home: &Home, token: &str, first: usize, life: Duration) -> Vec<String> {
    let served = Served::start(home, &[]);
    let (api, agent) = (served.api.clone(), ureq::Agent::config_builder().proxy(None).build().new_agent());
    let is_acknowledged = |(number, words): &(usize, String)| {
        let turns = json!({"turns": [{"conversation": words, "id": 1, "role": "user", "text": words}]});
        let (route, body) = if number % 2 == 0 { ("turns", turns) } else { ("proposals", json!({"text": words})) };
        let request = agent.post(format!("{api}/api/v1/{route}")).header("authorization", format!("Bearer {token}"));
        let answer = request.content_type("application/json").send(body.to_string());
        assert!(!matches!(answer, Err(ureq::Error::StatusCode(_))), "{answer:?}");
        answer.is_ok()
    };
    std::thread::scope(|scope| {
        scope.spawn(move || (std::thread::sleep(life), drop(served)));
        // The request that the last server died on is sent again, as a client would.
        let words = (first..).map(|number| (number, format!("common served{number}")));
        words.take_while(is_acknowledged).map(|(_, words)| words).collect()
    })
}

/// Kills five writers that run at once, one of each way, after each of their `lives`, and checks what is left.
/// Returns how many writes the commands acknowledged, and how many the server did.
fn kill_writers(lives: &[Vec<Duration>; 5]) -> (usize, usize) {
    let home = Home::new();
    home.run(&["sleep", "--unattended", "off"]);
    let token = home.token(&["runtime", "--spaces", "personal", "--verbs", "propose,capture"]);
    let writer = |way: usize| {
        let mut acknowledged = Vec::new();
        for (round, &life) in lives[way].iter().enumerate() {
            let words = format!("common w{way}x{round}");
            match way {
                4 => acknowledged.extend(write_served(&home, &token, acknowledged.len(), life)),
                _ => acknowledged.extend(write(&home, way, &words, life).then_some(words)),
            }
        }
        acknowledged
    };
    let [by_commands @ .., by_server] = std::thread::scope(|scope| {
        let writers = [0, 1, 2, 3, 4].map(|way| scope.spawn(move || writer(way)));
        while !writers.iter().all(|writer| writer.is_finished()) {
            home.run(&["search", "common"]);
        }
        writers.map(|writer| writer.join().unwrap())
    });
    home.run(&["remember", "The lock is free."]);
    let (by_commands, found) = (by_commands.concat(), texts(&home.json(&["search", "common", "--limit", "100000"])));
    assert_eq!(by_commands.iter().chain(&by_server).find(|words| !found.contains(words)), None);
    assert_eq!(found.iter().collect::<BTreeSet<_>>().len(), found.len());
    home.run(&["verify"]);
    (by_commands.len(), by_server.len())
}

/// Lives are fractions of what a write takes just now, so that kills land within writes on any machine.
#[test]
fn a_write_that_is_killed_at_any_stage_is_whole_or_absent() {
    let home = Home::new();
    home.run(&["remember", "common first"]);
    let start = Instant::now();
    home.run(&["remember", "common second"]);
    let whole_write = start.elapsed();
    let mut acknowledged = vec!["common first".to_owned(), "common second".to_owned()];
    for way in [0, 1, 2] {
        for eighths in 1..=10 {
            let words = format!("common w{way}x{eighths}");
            acknowledged.extend(write(&home, way, &words, whole_write * eighths / 8).then_some(words));
        }
    }
    assert!(acknowledged.len() < 32, "nothing was killed in time");
    home.run(&["remember", "The lock is free."]);
    let find = || BTreeSet::from_iter(texts(&home.json(&["search", "common", "--limit", "100"])));
    let found = find();
    assert_eq!(acknowledged.iter().find(|words| !found.contains(*words)), None);
    home.run(&["verify"]);
    fs::remove_dir_all(home.path("vault/.cache")).unwrap();
    assert_eq!(find(), found);
}

#[test]
#[ignore = "takes half a minute; run by .ci/slow-tests"]
fn writers_that_are_killed_at_random_lose_nothing_that_they_acknowledged() {
    let life = (3..12u32, 1.0..2f32).prop_map(|(power, factor)| Duration::from_millis(1 << power).mul_f32(factor));
    // When a kill lands depends on the machine, so shrinking could not repeat a failure.
    let config = ProptestConfig {
        cases: 1,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    proptest!(config, |(lives in prop::array::uniform5(prop::collection::vec(life, 20)))| {
        let (by_commands, by_server) = kill_writers(&lives);
        assert!((1..60).contains(&by_commands) && by_server > 0);
    });
}

#[test]
fn others_read_and_write_while_an_import_is_under_way() {
    let home = Home::new();
    home.import_example();
    let mut import = home.command(&["import", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    writeln!(import.stdin.as_ref().unwrap(), "{}", json!({"conversation": "c", "role": "user", "text": "slowly"}))
        .unwrap();
    home.run(&["remember", "Meanwhile."]);
    // While a writer holds the lock, a reader that is behind answers all the same.
    let lock = fs::File::open(home.path("vault/.local/lock")).unwrap();
    lock.lock().unwrap();
    home.write("vault/spaces/personal/notes/new.md", "By hand.");
    let output = feed(&mut home.command(&["search", "meanwhile"]), "");
    assert!(text(&output.stdout).contains("Meanwhile.") && text(&output.stderr).contains("Another process is writing"));
    drop((lock, import.stdin.take()));
    assert!(import.wait().unwrap().success());
    assert_eq!(texts(&home.json(&["search", "slowly hand"])).len(), 2);
}

/// The import cannot end while its pipe is open, and has sealed a batch by the time that the pipe has taken all this.
#[test]
#[ignore = "imports 40 MB; run by .ci/slow-tests"]
fn a_long_import_lets_others_in_between_its_batches() {
    let home = Home::new();
    home.run(&["remember", "Beforehand."]);
    let mut import = home.command(&["import", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut pipe = import.stdin.take().unwrap();
    let feeder = std::thread::spawn(move || {
        for number in 0..400 {
            let text = format!("bulk{number}{}.", " ".repeat(100_000));
            writeln!(pipe, "{}", json!({"conversation": number, "role": "assistant", "text": text})).unwrap();
        }
        pipe
    });
    let mut written = 0;
    while !feeder.is_finished() {
        assert_eq!(texts(&home.json(&["search", "beforehand"])), ["Beforehand."]);
        home.run(&["remember", &format!("Meanwhile {written}.")]);
        written += 1;
    }
    let turns = || home.json(&["status"])["turns"].as_u64().unwrap();
    assert!((1..400).contains(&turns()) && import.try_wait().unwrap().is_none());
    drop(feeder.join().unwrap());
    assert!(import.wait().unwrap().success());
    assert_eq!((turns(), texts(&home.json(&["search", "meanwhile", "--limit", "100000"])).len()), (400, written));
    for word in ["bulk0", "bulk200", "bulk399"] {
        assert_eq!(texts(&home.json(&["search", word])).len(), 1, "{word}");
    }
    assert_eq!(home.json(&["verify"])["problems"], json!([]));
}

pub(crate) fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() { copy(&entry.path(), &to) } else { _ = fs::copy(entry.path(), to).unwrap() }
    }
}

/// The files in `tests/vault-1` must never be changed.
#[test]
fn a_vault_of_format_1_opens_whole() {
    let home = Home::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vault-1"), &home.path("vault"));
    assert_eq!(home.json(&["verify"])["problems"], json!([]));
    let notes = home.json(&["list", "notes", "--all"]);
    let summary = |note: &Value| {
        format!("{} {} {} {}", note["space"], note["standing"], note["flags"], note["text"]).replace('"', "")
    };
    let expected = [
        "personal rejected [] Brindle like paper.",
        "personal accepted [closed] Ask about renewal.",
        "clients accepted [] Late fees are 2%.",
        "personal accepted [] Brindle pay on 45 days.",
        "personal accepted [stale] Cash is fine.",
        "personal superseded [] Brindle pay on 30 days.",
    ];
    assert_eq!(notes["items"].as_array().unwrap().iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(
        [&notes["items"][2]["cites"][0]["quote"], &notes["items"][3]["cites"][0]["quote"]],
        ["two percent", "45 days"]
    );
    home.import_example();
    assert_eq!(
        (home.json(&["status"])["turns"].as_u64(), texts(&home.json(&["search", "floats"])).len()),
        (Some(14), 0)
    );
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    home.import_example();
    for arguments in [&["list", "conversations"][..], &["completions", "zsh"], &["--json", "log"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = home.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()));
    }
}
