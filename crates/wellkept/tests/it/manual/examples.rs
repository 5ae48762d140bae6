//! Runs each `console` block of the manual in the example project, and holds the page to what is printed.

use std::fs;

use regex::{Captures, Regex};

use super::{assert_generated, pages, root};
use crate::home::{Home, feed, text};

/// Notes and the like get random ids, so a page shows these in their place, in the order in which they appear.
const STAND_INS: [&str; 12] = ["3f", "5c", "9a", "7d", "2b", "8e", "4g", "6h", "1j", "0k", "mp", "qr"];

struct Terminal {
    home: Home,
    /// Each real id, with what the page shows of it.
    ids: Vec<(String, String)>,
}

impl Terminal {
    fn run(&mut self, command: &str) -> String {
        let typed = self.ids.iter().fold(command.to_owned(), |typed, (real, shown)| typed.replace(&shown[..4], real));
        let output = feed(self.home.shell(&format!("exec 2>&1; {typed}")).current_dir(self.home.path("billing")), "");
        assert!(output.status.success(), "{command}: {}", text(&output.stdout));
        self.settled(&text(&output.stdout))
    }

    /// Without what differs from one run to the next.
    fn settled(&mut self, printed: &str) -> String {
        let random = Regex::new(r"\b[dnrs]-[0-9a-z]{12}(\.[0-9a-f]{6})?|kept_[0-9a-f]{64}");
        let stand_in = |found: &Captures<'_>| {
            let (id, revision) = found[0].split_once('.').map_or((&found[0], ""), |(id, _)| (id, ".4f1a09"));
            if id.starts_with("kept_") {
                return "kept_…".to_owned();
            }
            if self.ids.iter().all(|(real, _)| real != id) {
                let earlier = self.ids.iter().filter(|(real, _)| real[..2] == id[..2]).count();
                self.ids.push((id.to_owned(), format!("{}{}k2mq0c4x9w", &id[..2], STAND_INS[earlier])));
            }
            self.ids.iter().find(|(real, _)| real == id).unwrap().1.clone() + revision
        };
        let printed = random.unwrap().replace_all(printed, stand_in).into_owned();
        printed.replace(self.home.path("").to_str().unwrap().trim_end_matches('/'), "~").replace(" (clock set)", "")
    }
}

#[test]
#[ignore = "needs git and bash; run by .ci/slow-tests"]
fn each_command_prints_what_the_manual_shows() {
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let mut parts = page.split("```console\n");
        let (mut written, mut terminal) = (parts.next().unwrap().to_owned(), None);
        for (block, after) in parts.map(|part| part.split_once("```\n").unwrap()) {
            let terminal = terminal.get_or_insert_with(|| Terminal { home: Home::with_example(), ids: Vec::new() });
            written += "```console\n";
            let lines: Vec<&str> = block.lines().collect();
            for own in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
                let printed = terminal.run(own[0].strip_prefix("$ ").unwrap());
                // A page may show only the first lines, and then an ellipsis.
                let shown = if own.last() == Some(&"…") { own.len() - 2 } else { usize::MAX };
                let printed = printed.trim_end().lines().take(shown).chain((shown < usize::MAX).then_some("…"));
                written.extend([own[0]].into_iter().chain(printed).map(|line| format!("{}\n", line.trim_end())));
            }
            written += &format!("```\n{after}");
        }
        assert_generated(path.strip_prefix(root()).unwrap().to_str().unwrap(), &written);
    }
}

#[test]
#[ignore = "needs bash; run by .ci/slow-tests"]
fn each_command_that_is_only_shown_has_flags_that_exist() {
    let home = Home::new();
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for line in blocks.flat_map(str::lines).filter(|line| line.starts_with("kept ")) {
            let asked = format!(
                "{} --help",
                line.split(' ').take_while(|word| !["#", ">"].contains(word)).collect::<Vec<_>>().join(" ")
            );
            let output = feed(&mut home.shell(&asked), "");
            assert!(output.status.success(), "{path:?}: {line}: {}", text(&output.stderr));
        }
    }
}
