//! Runs the programs under test, with a bound on their time and memory.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// Processor time, which does not depend on how busy the machine is.
const PROCESSOR_SECONDS: &str = "30";
/// For a program that waits for ever.
const SECONDS: &str = "300";
/// In KiB. This limit counts memory that can be written, not address space that is only reserved.
const MEMORY: &str = "2097152";
/// The status with which `timeout` says that time ran out.
const TIMED_OUT: i32 = 124;

/// The tools under test, and a directory for their input.
pub struct Tools {
    directory: PathBuf,
    scratch: TempDir,
}

pub(crate) struct Outcome {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// What is wrong, if the tool did anything but succeed or refuse its input in good order.
    pub fn fault(&self) -> Option<String> {
        let mut lines = self.stderr.lines();
        let is_crash =
            |line: &str| line.contains("internal compiler error") || line.contains("panicked at");
        if let Some(line) = lines.by_ref().find(|line| !line.contains(" | ") && is_crash(line)) {
            return Some([line].into_iter().chain(lines.take(3)).collect::<Vec<_>>().join("\n"));
        }
        match self.status {
            Some(0) => None,
            Some(1) if !self.stderr.is_empty() => None,
            Some(TIMED_OUT) => Some(format!("it ran for more than {SECONDS} seconds")),
            _ => Some(self.summary()),
        }
    }

    /// For a failure of `program` that keeps the instrument from going on.
    pub fn error(&self, program: &str) -> io::Error {
        io::Error::other(format!("{program}: {}", self.summary()))
    }

    pub fn summary(&self) -> String {
        let status = self.status.map_or_else(
            || "a signal, from a crash or the time limit".to_owned(),
            |code| format!("status {code}"),
        );
        let errors: Vec<_> =
            self.stderr.lines().filter(|line| !line.contains("warning")).take(8).collect();
        format!("it ended with {status}: {}", errors.join("\n"))
    }
}

impl Tools {
    /// `directory` holds `riddlec`, `riddle` and `clue`.
    pub fn new(directory: &Path) -> io::Result<Tools> {
        Ok(Tools { directory: directory.canonicalize()?, scratch: TempDir::new()? })
    }

    /// The name that Clang is installed under, if it is.
    pub fn clang(&self) -> io::Result<Option<String>> {
        let versioned = (15..=30).rev().map(|version| format!("clang-{version}"));
        for name in ["clang".to_owned()].into_iter().chain(versioned) {
            if self.run(&name, &["--version"], &[])?.succeeded() {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.path(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(path, contents)
    }

    /// Runs one of the tools under test.
    pub(crate) fn tool(&self, name: &str, arguments: &[&str]) -> io::Result<Outcome> {
        finish(self.tool_command(name).args(arguments))
    }

    pub(crate) fn tool_command(&self, name: &str) -> Command {
        let mut command = self.command("sh");
        command.args([
            "-c",
            &format!("ulimit -d {MEMORY} && ulimit -t {PROCESSOR_SECONDS} && exec \"$@\""),
            "sh",
        ]);
        command.arg(self.directory.join(name));
        command
    }

    /// Runs any other program.
    pub(crate) fn run(
        &self,
        program: impl AsRef<OsStr>,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> io::Result<Outcome> {
        finish(self.command(program).args(arguments).envs(variables.iter().copied()))
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.arg(SECONDS).arg(program).current_dir(self.scratch.path()).stdin(Stdio::null());
        command.env("CLUE_HOME", self.path("home")).env("RIDDLE_CACHE_LIMIT", "0");
        command
    }
}

/// The milliseconds of processor time that all finished child processes have used.
pub(crate) fn processor_time() -> io::Result<u128> {
    const TICK: u128 = 10;
    // After the command's name, `cutime` and `cstime` are the 14th and 15th fields.
    let status = std::fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(13).take(2).filter_map(|ticks| ticks.parse::<u128>().ok()).sum::<u128>() * TICK)
}

pub(crate) fn finish(command: &mut Command) -> io::Result<Outcome> {
    let output = command.output()?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Outcome {
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    })
}
