//! The real binary, in scratch homes.

mod api;
mod briefs;
mod chat_apps;
mod connections;
mod documents;
mod durability;
mod everyday;
mod forms;
mod home;
mod hooks;
mod importing;
mod librarian;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod mcp;
mod models;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod real_tools;
mod recall;
mod rereading;
mod served;
mod settings;
mod setup;
#[cfg(target_os = "linux")]
mod snapshots;
#[cfg(unix)]
mod syncing;
mod terminal;
#[cfg(unix)]
mod unwritable;
mod upkeep;
mod web;
mod work;
