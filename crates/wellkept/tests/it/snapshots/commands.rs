//! The command line, for the person and for an agent.

use super::transcript::Transcript;

#[test]
fn help() {
    let mut transcript = Transcript::empty();
    transcript.run("kept --help\nkept help --all");
    let overview = transcript.home.run(&["help", "--all"]);
    let listed = overview.split("\nOptions:").next().unwrap().lines().filter_map(|line| line.strip_prefix("  "));
    for command in listed.filter_map(|line| line.split(' ').next()).filter(|name| !name.is_empty()) {
        transcript.run(&format!("kept {command} -h"));
    }
    transcript.run("kept space create -h\nkept space change -h\nkept token create -h");
    transcript.check("help");
}

#[test]
fn first_steps() {
    let mut transcript = Transcript::empty();
    transcript.run(
        "kept
        kept status
        kept search anything
        kept list notes
        kept review
        kept resume
        kept log
        kept undo
        kept import
        kept verify
        kept --json status",
    );
    // Turns have the same ids every time, so here a budget can be tight.
    transcript.add_history();
    transcript.run(
        "kept import history
        kept resume billing --budget 250 --explain
        kept context 'nightly reminders' --budget 150",
    );
    transcript.check("first_steps");
}

#[test]
fn reading() {
    let mut transcript = Transcript::furnishing();
    transcript.run(
        r#"kept
        kept status
        kept search Brindle
        kept search Brindle --all --type note --limit 2
        kept search overdue --explain
        kept search late fees --space help
        kept search zebra
        kept recall nightly reminders
        kept show
        kept show n-brindle
        kept show n-old --known-at 2026-03-10T09:08:30Z
        kept show n-chase
        kept show n-nightly
        kept show n-portal
        kept show t-brindle
        kept show c-support
        kept show d-terms
        kept show d-terms#late-fees
        kept show billing
        kept list conversations
        kept list documents
        kept list notes --all
        kept list proposals
        kept list spaces
        kept space describe help
        kept trace n-brindle
        kept trace n-old
        kept log
        kept due
        kept review
        kept model
        kept export-rules agents-md
        kept verify
        KEPT_AGENT=codex kept search Brindle --project billing
        KEPT_AGENT=codex kept review"#,
    );
    transcript.run(
        r#"kept --json status
        kept --json search Brindle
        kept --json recall late fees --limit 2
        kept --json show n-brindle
        kept --json show t-brindle
        kept --json show c-support
        kept --json show d-terms
        kept --json list notes --all
        kept --json list spaces
        kept --json space describe help
        kept --json trace n-old
        kept --json log --limit 4
        kept --json due
        kept --json review
        kept --json verify"#,
    );
    transcript.check("reading");
}

/// Each is run for people and for programs.
const CHANGES: &str = "
    kept approve n-kiosks
    kept undo
    kept reword n-kiosks The kiosks shipped a week late
    kept reject n-short --reason 'Only that once'
    kept reaffirm n-chase
    kept link n-refund depends-on n-kiosks --why 'The delay is the ground'
    kept revoke n-kiosks --reason 'They were on time'
    kept close n-refund --outcome 'Refunded in full'
    kept unpark n-parked rejected --reason 'An index was enough'
    kept attention n-portal dormant --reason 'Paused until May'
    kept companion d-terms --purpose 'What we offer' --state forming
    kept remember 'Renew the lease' --kind intent --at 2026-04-01
    kept space create diary --purpose 'Private things' --agents closed
    kept move n-chase diary
    kept space retire diary
    kept token create bot --public
    kept token list
    kept token revoke bot
    kept import history
    kept add terms.md
    kept compile --dry-run
    kept sleep --space help
    kept rollback codex --yes
    kept forget c-support
    kept forget c-support --yes --force
    kept backup saved
    kept export exported
    kept log --limit 20
";

#[test]
fn changing() {
    let mut transcript = Transcript::furnished();
    transcript.run(CHANGES);
    transcript.run("kept compile\nkept list pages\nkept --vault restored restore saved\nkept index --rebuild");
    transcript.check("changing");
}

#[test]
fn changing_as_json() {
    let mut transcript = Transcript::furnished();
    transcript.run(&CHANGES.replace("kept ", "kept --json ").replace("--limit 20", "--limit 3"));
    transcript.check("changing_as_json");
}

#[test]
fn refusals() {
    let mut transcript = Transcript::furnished();
    transcript.home.write("broken.jsonl", "{\"conversation\": \"c\", \"role\": \"user\"}\nnot json\n");
    transcript.home.write("photo.png", "\0");
    transcript.run(
        "kept serach x
        kept search
        kept search x --since whenever
        kept search x --kind rumour
        kept search x --space nowhere
        kept search x --project nowhere
        KEPT_NOW=noon kept status
        kept show n-000000000000
        kept show '?'
        kept show t-brindle:900-999
        kept show d-terms#nowhere
        kept trace nothing
        kept context x --for fun
        kept resume --budget 1
        kept remember ' '
        kept remember 'Net 90' --cite t-brindle --quote '90 days'
        kept remember 'Net 60' --supersedes n-old
        kept remember 'Net 60' --link 'likes n-old'
        kept remember 'Net 60' --valid-from 2026-02-01 --valid-until 2026-01-01
        kept remember 'Go' --kind plan --step 'Build | after 7'
        kept approve n-brindle
        kept approve t-brindle
        kept reject n-brindle
        kept revoke n-kiosks --reason No
        kept revoke n-brindle
        kept reaffirm n-cents
        kept close n-cents --outcome Done
        kept unpark n-refund rejected
        kept link n-cents supports n-cents
        kept undo n-kiosks
        kept move n-cents nowhere
        kept rollback nobody --yes
        kept forget
        kept forget t-brindle --yes
        kept space create help --purpose Again
        kept space create 'Two words' --purpose No
        kept space retire personal
        kept token create bot
        kept token revoke nobody
        kept import missing.jsonl
        kept import broken.jsonl
        kept add photo.png
        kept backup history
        kept restore history
        kept sync help
        kept model allow
        kept --json show n-000000000000
        kept --json approve n-brindle
        kept --json search
        kept space create diary --purpose 'Private things' --agents closed
        kept remember 'I may leave in June' --space diary => n-private
        KEPT_AGENT=codex kept show n-private
        KEPT_AGENT=codex kept search June --space diary
        KEPT_AGENT=codex kept remember Hello --space diary
        KEPT_AGENT=codex kept approve n-kiosks
        KEPT_AGENT=codex kept --json reject n-kiosks
        KEPT_AGENT=codex kept revoke n-cents --reason No
        KEPT_AGENT=codex kept reword n-cents Use floats
        KEPT_AGENT=codex kept undo
        KEPT_AGENT=codex kept forget n-cents --yes
        KEPT_AGENT=codex kept move n-cents help
        KEPT_AGENT=codex kept space change diary --agents open
        KEPT_AGENT=codex kept token create bot --public
        KEPT_AGENT=codex kept export exported
        KEPT_AGENT=codex kept backup saved
        KEPT_AGENT=codex kept close n-refund --outcome Done
        CURSOR_AGENT=1 kept approve n-kiosks",
    );
    transcript.home.write("vault/kept.toml", "format = \n");
    transcript.run("kept status");
    transcript.check("refusals");
}
