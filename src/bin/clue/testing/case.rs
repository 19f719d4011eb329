//! One test, and what becomes of it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use riddle_base::Symbol;

const PANIC_STATUS: i32 = 101;

pub struct Test {
    pub name: String,
    pub body: Body,
    pub is_ignored: bool,
    pub should_panic: bool,
    /// What the panic must say, or why the test is ignored.
    pub message: Option<Symbol>,
}

pub enum Body {
    Program(PathBuf),
    /// A program of `#[test]` functions, and the position of one.
    Function(PathBuf, usize),
    /// Compiling it has decided the matter.
    Settled(Verdict),
}

#[derive(Clone)]
pub enum Verdict {
    Ignored,
    /// With what it printed.
    Passed(String),
    Failed(String),
}

impl Test {
    pub fn new(name: String, body: Body) -> Self {
        Self { name, body, is_ignored: false, should_panic: false, message: None }
    }

    pub fn run(&self, directory: &Path) -> Verdict {
        let (program, index) = match &self.body {
            Body::Program(program) => (program, None),
            Body::Function(program, index) => (program, Some(("RIDDLE_TEST", index.to_string()))),
            Body::Settled(verdict) => return verdict.clone(),
        };
        match Command::new(program).current_dir(directory).stdin(Stdio::null()).envs(index).output()
        {
            Ok(output) => self.judge(output),
            Err(cause) => {
                Verdict::Failed(format!("note: the test could not be started: {cause}\n"))
            }
        }
    }

    fn judge(&self, Output { status, stdout, stderr }: Output) -> Verdict {
        let stderr = String::from_utf8_lossy(&stderr);
        let output = String::from_utf8_lossy(&stdout).into_owned() + &stderr;
        // The message follows the line that says where the panic happened.
        let panic =
            stderr.split_once("' panicked at ").filter(|_| status.code() == Some(PANIC_STATUS));
        let panic = panic.map(|(_, rest)| rest.split_once('\n').map_or("", |(_, message)| message));
        let note = match (self.should_panic, panic) {
            (false, _) if status.success() => return Verdict::Passed(output),
            (false, Some(_)) => return Verdict::Failed(output),
            (true, Some(message)) => {
                match self.message.filter(|expected| !message.contains(expected.as_str())) {
                    Some(expected) => format!("the panic message does not contain {expected:?}"),
                    None => return Verdict::Passed(output),
                }
            }
            (true, None) if status.success() => "the test did not panic as expected".to_owned(),
            (_, None) => format!("the test ended with {status}"),
        };
        Verdict::Failed(format!("{output}note: {note}\n"))
    }
}
