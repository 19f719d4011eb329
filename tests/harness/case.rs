//! A test case: a program, and what its comments and neighbouring files expect of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Failed;

use crate::process::{Scratch, riddlec};

const DIRECTIVES: [&str; 11] = [
    "args", "env", "escapes", "exit", "fix", "flags", "heavy", "needs", "profiles", "run", "stderr",
];

pub struct Case {
    pub name: String,
    pub text: String,
    /// `None` for a block of the documentation.
    pub path: Option<PathBuf>,
    /// `None` if any output will do.
    pub stdout: Option<String>,
    pub directives: BTreeMap<String, String>,
}

impl Case {
    pub fn new(name: String, text: String) -> Self {
        let directive = |line: &str| {
            let line = line.strip_prefix("//@")?;
            let (key, value) = line.split_once(':').unwrap_or((line, ""));
            assert!(DIRECTIVES.contains(&key.trim()), "{name}: unknown directive `{key}`");
            Some((key.trim().to_owned(), value.trim().to_owned()))
        };
        let directives = text.lines().filter_map(directive).collect();
        Self { name, text, path: None, stdout: None, directives }
    }

    pub fn from_file(path: &Path) -> Self {
        let name = path.strip_prefix("tests").unwrap_or(path).display().to_string();
        let text =
            String::from_utf8_lossy(&fs::read(path).expect("a case is readable")).into_owned();
        let stdout = fs::read_to_string(path.with_extension("stdout")).ok();
        Self { path: std::path::absolute(path).ok(), stdout, ..Self::new(name, text) }
    }

    pub fn has(&self, directive: &str) -> bool {
        self.directives.contains_key(directive)
    }

    pub fn words(&self, directive: &str) -> Vec<String> {
        self.directives.get(directive).and_then(|value| shlex::split(value)).unwrap_or_default()
    }

    /// The ways in which to build and run it; none if it is only checked.
    pub fn profiles(&self) -> Vec<String> {
        if self.has("profiles") {
            self.words("profiles")
        } else if self.stdout.is_some() || self.has("run") || self.has("exit") {
            // Most of a test runs once, and a release build gives none of that to the C compiler.
            ["debug", "release", "release-c"].map(str::to_owned).into()
        } else {
            Vec::new()
        }
    }

    /// The file beside it with this extension, whether or not there is one.
    pub fn sibling(&self, extension: &str) -> Option<PathBuf> {
        Some(self.path.as_ref()?.with_extension(extension))
    }

    pub fn file_name(&self) -> &str {
        self.path.as_ref().and_then(|path| path.file_name()?.to_str()).unwrap_or("main.rid")
    }

    /// `riddlec` on this case, run in its directory so that messages hold no longer path.
    pub fn compiler(&self, scratch: &Scratch) -> Result<std::process::Command, Failed> {
        let directory = match self.path.as_ref().and_then(|path| path.parent()) {
            Some(directory) => directory,
            None => {
                fs::write(scratch.path().join(self.file_name()), &self.text)?;
                scratch.path()
            }
        };
        let mut command = riddlec();
        command.current_dir(directory).arg(self.file_name()).args(self.words("flags"));
        Ok(command)
    }
}

/// Compares `actual` with the file at `path`, or with `RIDDLE_BLESS=1` makes the file match.
pub fn snapshot(path: &Path, actual: &str) -> Result<(), Failed> {
    let expected = fs::read_to_string(path).unwrap_or_default();
    if expected == actual || std::env::var_os("RIDDLE_BLESS").is_none() {
        let hint = format!("{} differs; RIDDLE_BLESS=1 rewrites it", path.display());
        return same(&hint, &expected, actual);
    }
    Ok(if actual.is_empty() { fs::remove_file(path) } else { fs::write(path, actual) }?)
}

pub fn same(what: &str, expected: &str, actual: &str) -> Result<(), Failed> {
    if expected == actual {
        return Ok(());
    }
    let mut report = format!("{what}\n");
    let (expected, actual) = (snapbox::Data::text(expected), snapbox::Data::text(actual));
    let palette = snapbox::report::Palette::plain();
    snapbox::report::write_diff(&mut report, &expected, &actual, None, None, palette)?;
    Err(report.into())
}
