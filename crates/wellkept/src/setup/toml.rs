//! Edits Codex's `config.toml`, keeping its comments, order and layout.

use anyhow::{Context, Result};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, value};

use super::entry::{Entries, SERVER_NAME, Settings};

/// Whether hooks are defined here. Codex warns when they are both here and in `hooks.json`.
pub(super) fn holds_hooks(text: &str) -> bool {
    let settings = text.parse::<DocumentMut>().unwrap_or_default();
    let hooks = settings.get("hooks").and_then(Item::as_table);
    hooks.is_some_and(|hooks| hooks.iter().any(|(_, event)| event.is_array_of_tables()))
}

impl Settings for DocumentMut {
    fn add_server(&mut self, entries: &Entries) -> Result<()> {
        let servers = section(self, "mcp_servers")?;
        if let Some(existing) = servers.get(SERVER_NAME) {
            entries.may_replace_server(existing.get("command").and_then(Item::as_str))?;
        } else {
            servers.insert(SERVER_NAME, Item::Table(Table::new()));
        }
        let server = servers.get_mut(SERVER_NAME).context("`mcp_servers` cannot take another server")?;
        if server.get("command").and_then(Item::as_str) != Some(&entries.program) {
            server["command"] = value(&entries.program);
        }
        let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
        if !args.map(|arg| arg.as_str().unwrap_or_default()).eq(&entries.server_args) {
            server["args"] = value(Array::from_iter(&entries.server_args));
        }
        Ok(())
    }

    fn remove_server(&mut self, entries: &Entries) {
        if let Some(servers) = self.get_mut("mcp_servers").and_then(Item::as_table_like_mut)
            && let Some(program) = servers.get(SERVER_NAME).and_then(|server| server.get("command")?.as_str())
            && entries.is_our_program(program)
        {
            servers.remove(SERVER_NAME);
        }
    }

    fn add_hook(&mut self, event: &str, entries: &Entries) -> Result<()> {
        let groups = section(self, "hooks")?.entry(event).or_insert(ArrayOfTables::new().into());
        let groups = groups.as_array_of_tables_mut();
        let groups = groups.with_context(|| format!("`hooks.{event}` is not written as [[hooks.{event}]]"))?;
        let ours = groups
            .iter_mut()
            .filter_map(handlers)
            .flat_map(ArrayOfTables::iter_mut)
            .find(|handler| is_ours(handler, entries));
        if let Some(handler) = ours {
            if handler["command"].as_str() != Some(&entries.hook_command) {
                handler["command"] = value(&entries.hook_command);
            }
            return Ok(());
        }
        let timeout = value(i64::from(entries.hooks.timeout));
        let handler = Table::from_iter([
            ("type", value("command")),
            ("command", value(&entries.hook_command)),
            ("timeout", timeout),
        ]);
        groups.push(Table::from_iter([("hooks", Item::from(ArrayOfTables::from_iter([handler])))]));
        Ok(())
    }

    fn remove_hooks(&mut self, entries: &Entries) {
        let events = self.get_mut("hooks").and_then(Item::as_table_mut).into_iter().flat_map(Table::iter_mut);
        for groups in events.filter_map(|(_, event)| event.as_array_of_tables_mut()) {
            for handlers in groups.iter_mut().filter_map(handlers) {
                handlers.retain(|handler| !is_ours(handler, entries));
            }
            groups.retain(|group| {
                !group.get("hooks").and_then(Item::as_array_of_tables).is_some_and(ArrayOfTables::is_empty)
            });
        }
    }
}

fn section<'a>(settings: &'a mut DocumentMut, name: &str) -> Result<&'a mut dyn TableLike> {
    let mut headless = Table::new();
    headless.set_implicit(true);
    let section = settings.entry(name).or_insert(Item::Table(headless));
    section.as_table_like_mut().with_context(|| format!("`{name}` is not a table"))
}

fn handlers(group: &mut Table) -> Option<&mut ArrayOfTables> {
    group.get_mut("hooks")?.as_array_of_tables_mut()
}

fn is_ours(handler: &Table, entries: &Entries) -> bool {
    handler.get("command").and_then(Item::as_str).is_some_and(|command| entries.is_our_hook(command))
}
