//! An empty home folder with a frozen clock, in which `kept` is run.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Home(TempDir);

/// Feeds `input` to the command and waits for it.
pub(crate) fn feed(command: &mut Command, input: &str) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child.wait_with_output().unwrap()
}

/// Lets the command download models, into a folder that outlives the test.
pub(crate) fn with_hub(command: &mut Command) -> &mut Command {
    let reaches_the_hub = |name: &str| {
        ["HF_", "SSL_"].iter().any(|start| name.starts_with(start)) || name.to_uppercase().ends_with("_PROXY")
    };
    let variables = std::env::vars().filter(|(name, _)| reaches_the_hub(name));
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).envs(variables)
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Any program, with nothing of the real environment. The vault is `vault` in the home folder.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path("")).env("HOME", self.path("")).env("KEPT_VAULT", self.path("vault"));
        // Windows has other names for the home folder, and its programs do not start without its own.
        if cfg!(windows) {
            command.env("USERPROFILE", self.path("")).env("SYSTEMROOT", std::env::var_os("SYSTEMROOT").unwrap());
        }
        command.env("TZ", "UTC").env("KEPT_NOW", "2026-03-10T12:00:00Z");
        command
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_kept"));
        command.args(arguments);
        command
    }

    /// Runs a script from `tests/clients` with the Python that .ci/slow-tests sets up.
    pub(crate) fn python(&self, script: &str, arguments: &[&str]) -> Output {
        feed(self.script(script).args(arguments), "")
    }

    pub(crate) fn script(&self, script: &str) -> Command {
        let mut python = self.program(concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools/python/bin/python"));
        python.arg(format!("{}/tests/clients/{script}", env!("CARGO_MANIFEST_DIR")));
        python
    }

    /// What a command that must succeed prints.
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        let output = feed(&mut self.command(arguments), "");
        assert!(output.status.success(), "kept {arguments:?}: {}", text(&output.stderr));
        text(&output.stdout)
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["--json"], arguments].concat())).unwrap()
    }

    /// The exit status and the message of a command that must fail.
    pub(crate) fn fail(&self, arguments: &[&str]) -> (i32, String) {
        let output = feed(&mut self.command(arguments), "");
        assert!(!output.status.success(), "kept {arguments:?} succeeded");
        (output.status.code().unwrap(), text(&output.stderr))
    }

    /// As the README's `examples/try.sh` leaves it, with the repository in `billing`.
    #[cfg(unix)]
    pub(crate) fn with_example() -> Self {
        let (home, script) = (Self::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/try.sh"));
        let output = feed(&mut home.shell(&format!("source '{script}' \"$HOME\"")), "");
        assert!(output.status.success(), "{}", text(&output.stderr));
        home
    }

    /// A line for bash, with `kept` on the search path.
    #[cfg(unix)]
    pub(crate) fn shell(&self, line: &str) -> Command {
        let ours = std::path::Path::new(env!("CARGO_BIN_EXE_kept")).parent().unwrap().display();
        let mut bash = self.program("bash");
        bash.env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap())).args(["-c", line]);
        bash
    }

    /// Imports the example history from the repository.
    pub(crate) fn import_example(&self) {
        self.run(&["import", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history")]);
    }
}
