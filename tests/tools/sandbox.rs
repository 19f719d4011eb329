//! A temporary directory to run the tools in, with a home of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const HELLO: &str = "fun main() { println!(\"hello\"); }\n";

pub struct Sandbox {
    _directory: tempfile::TempDir,
    pub root: PathBuf,
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::TempDir::with_prefix("énigme à deux ").unwrap();
        let sandbox =
            Self { root: directory.path().canonicalize().unwrap(), _directory: directory };
        sandbox.write(files);
        sandbox
    }

    /// A package named `app` at the root, with `more` added to its manifest.
    pub fn app(more: &str, files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new(files);
        sandbox.write(&[("Clue.toml", &manifest("app", more))]);
        sandbox
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
            fs::write(self.path(path), text).unwrap();
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn list(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(directory)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name != ".home");
        names.sort();
        names
    }

    /// `line` is split as a shell would. It may start with `cd DIR &&` and with `NAME=value`.
    pub fn command(&self, line: &str) -> Command {
        let (directory, line) = line
            .strip_prefix("cd ")
            .and_then(|rest| rest.split_once(" && "))
            .unwrap_or((".", line));
        let words = shlex::split(line).unwrap();
        let (settings, words) =
            words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        let mut command = Command::new(match &*words[0] {
            "clue" => env!("CARGO_BIN_EXE_clue").into(),
            "riddle" => env!("CARGO_BIN_EXE_riddle").into(),
            "riddlec" => env!("CARGO_BIN_EXE_riddlec").into(),
            path if path.contains('/') => self.path(directory).join(path),
            program => Path::new(program).to_owned(),
        });
        command.args(&words[1..]).current_dir(self.path(directory)).stdin(Stdio::null());
        command.env("CLUE_HOME", self.path(".home")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.envs(settings.iter().filter_map(|setting| setting.split_once('=')));
        command
    }

    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> Run {
        let run = Run::of(&mut self.command(line));
        assert_eq!(run.status, Some(status), "`{line}`\n{}{}", run.stdout, run.stderr);
        run
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.exits(0, line)
    }

    #[track_caller]
    pub fn fails(&self, line: &str) -> Run {
        self.exits(1, line)
    }

    /// Commits all of `directory`, making it a repository if need be, and returns the commit.
    pub fn commit(&self, directory: &str) -> String {
        let identity = "-c user.name=test -c user.email=test@example.invalid";
        for step in ["init -q -b main", "add -A", &format!("{identity} commit -q -m change")] {
            self.ok(&format!("cd {directory} && git {step}"));
        }
        self.ok(&format!("cd {directory} && git rev-parse HEAD")).stdout.trim().to_owned()
    }
}

pub fn manifest(name: &str, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\n{more}")
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn prints(self, expected: &str) -> Self {
        assert_eq!(self.stdout, expected, "{}", self.stderr);
        self
    }

    /// Standard output holds `text`.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
