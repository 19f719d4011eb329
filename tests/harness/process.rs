//! Runs the compiler and its programs, each with a time limit.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Failed;
pub use tempfile::TempDir as Scratch;

const TIME_LIMIT: &str = "120s";
/// What `timeout` exits with when it has had to act.
const TIMED_OUT: i32 = 124;

pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn expect_status(self, who: &str, expected: i32) -> Result<Self, Failed> {
        let ending = match self.status {
            Some(status) if status == expected => return Ok(self),
            Some(TIMED_OUT) => format!("ran past {TIME_LIMIT}"),
            Some(status) => format!("exited with {status}, not {expected}"),
            None => "was killed by a signal".to_owned(),
        };
        Err(format!("{who} {ending}\n{}", self.stderr).into())
    }
}

pub fn limited(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg(TIME_LIMIT).arg(program).env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
    command
}

/// The compiler that Cargo has just built, unless `RIDDLEC` names another.
pub fn riddlec() -> Command {
    let chosen = std::env::var_os("RIDDLEC").and_then(|path| std::path::absolute(path).ok());
    let mut command = limited(chosen.unwrap_or_else(|| env!("CARGO_BIN_EXE_riddlec").into()));
    if std::env::var_os("CLUE_HOME").is_none() {
        command.env("CLUE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("home"));
    }
    command
}

pub fn execute(command: &mut Command) -> Result<Outcome, Failed> {
    let output = command.output()?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(Outcome {
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    })
}
