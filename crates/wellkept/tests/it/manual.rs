//! The manual is true: its references are generated, its examples run, and its links lead somewhere.

#[cfg(unix)]
mod examples;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::home::Home;
use crate::mcp::Client;
use wellkept_core::platform::RealPath;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").real_path().unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs =
        ["docs/guide", "docs/reference"].into_iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let docs = docs.map(|entry| entry.unwrap().path());
    let top = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root().join(name));
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain(top).collect()
}

fn assert_generated(page: &str, contents: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(root().join(page), contents).unwrap();
    }
    let is_current = fs::read_to_string(root().join(page)).is_ok_and(|found| found == contents);
    assert!(is_current, "{page} has drifted. Run the tests with UPDATE_DOCS=1.");
}

fn commands(help: &str) -> Vec<&str> {
    let listed = help.lines().filter_map(|line| Some(line.strip_prefix("  ")?.split_once("  ")?.0));
    listed.filter(|name| name.starts_with(char::is_lowercase) && !name.contains(' ') && *name != "help").collect()
}

#[test]
fn every_command_has_an_example_and_is_in_the_reference() {
    let home = Home::new();
    let (short, help) = (home.run(&["--help"]), home.run(&["help", "--all"]));
    assert!(commands(&short).len() < 12 && commands(&help).len() > 40 && short.contains("kept help --all"));
    let mut unvisited: Vec<Vec<String>> = commands(&help).iter().map(|name| vec![name.to_string()]).collect();
    while let Some(words) = unvisited.pop() {
        let own = home.run(&words.iter().map(String::as_str).chain(["-h"]).collect::<Vec<_>>());
        assert!(own.contains("Example") && (words.len() > 1 || help.contains(own.lines().next().unwrap())), "{own}");
        let nested = own.split("\n\n").filter(|part| part.starts_with("Commands:")).flat_map(|part| commands(part));
        unvisited.extend(nested.map(|name| [&words[..], &[name.to_owned()]].concat()));
    }
    let page = fs::read_to_string(root().join("docs/reference/commands.md")).unwrap();
    let (before, after) = (page.split("```text\n").next().unwrap(), page.split_once("\n```\n").unwrap().1);
    let listing = &help[help.find("Every day").unwrap()..help.find("\n\nOptions").unwrap()];
    assert_generated("docs/reference/commands.md", &format!("{before}```text\n{listing}\n```\n{after}"));
}

#[test]
fn every_mcp_tool_is_in_the_reference() {
    let listed = Client::new(&Home::new(), &[]).request("tools/list", json!({}));
    let page = fs::read_to_string(root().join("docs/reference/mcp.md")).unwrap();
    let heading = "| Tool | What it does | Arguments |\n|---|---|---|\n";
    let mut page = format!("{}{heading}", page.split(heading).next().unwrap());
    for tool in listed["tools"].as_array().unwrap() {
        let schema = &tool["inputSchema"];
        let is_required = |name: &String| schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let mut names: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
        names.sort_by_key(|name| (!is_required(name), *name));
        let names = names.iter().map(|name| if is_required(name) { format!("**{name}**") } else { name.to_string() });
        let (name, does) = (tool["name"].as_str().unwrap(), tool["description"].as_str().unwrap());
        let does = does.split(" Call it").next().unwrap();
        page += &format!("| `{name}` | {does} | {} |\n", names.collect::<Vec<_>>().join(", "));
    }
    assert_generated("docs/reference/mcp.md", &page);
}

#[test]
fn links_lead_somewhere() {
    for page in pages() {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            assert!(
                target.contains("://") || page.with_file_name(target).exists() || target.is_empty(),
                "{page:?}: {target}"
            );
        }
    }
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let home = Home::new();
    assert!(home.run(&["completions", "bash"]).contains("--supersedes") && home.run(&["man"]).contains(".TH kept"));
    home.run(&["man", "--into", "man1"]);
    assert!(home.path("man1/kept-search.1").exists());
}
