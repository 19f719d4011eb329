//! Runs the system's C tools.

use std::ffi::OsStr;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Backend, BuildError};

/// `CC`, which may be a path with spaces or a command with arguments, or else `cc`.
pub(super) fn c_compiler() -> Command {
    let setting = std::env::var("CC").unwrap_or_default();
    if Path::new(&setting).is_file() {
        return Command::new(program(&setting));
    }
    let mut words = shlex::split(&setting).unwrap_or_else(|| vec![setting]).into_iter();
    let mut command = Command::new(program(words.next().as_deref().unwrap_or("cc")));
    command.args(words);
    command
}

/// `CLANG`, or else the newest `clang` on the search path.
pub(super) fn clang() -> Command {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let exists = |name: &String| {
        std::env::split_paths(&search_path).any(|directory| directory.join(name).is_file())
    };
    let versioned = (15..=30).rev().map(|version| format!("clang-{version}"));
    let found = || std::iter::once("clang".to_owned()).chain(versioned).find(exists);
    Command::new(program(std::env::var("CLANG").ok().or_else(found).as_deref().unwrap_or("clang")))
}

/// A name that means the same program in any working directory.
fn program(name: &str) -> PathBuf {
    if name.contains('/') { argument(name.as_ref()) } else { name.into() }
}

/// Changes when the tools that `backend` runs are replaced or given other arguments.
pub(crate) fn tool_identity(backend: Backend) -> impl Hash {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let identify = |word: &OsStr| {
        let mut places = std::env::split_paths(&search_path).map(|directory| directory.join(word));
        let file = places.find_map(|path| path.metadata().ok());
        (word.to_owned(), file.map(|file| (file.len(), file.modified().ok())))
    };
    let command = match backend {
        Backend::Cranelift if !is_c_compiler_named() => None,
        Backend::Cranelift | Backend::C | Backend::Mixed => Some(c_compiler()),
        Backend::Llvm => Some(clang()),
    };
    let words = command.iter().flat_map(|it| [it.get_program()].into_iter().chain(it.get_args()));
    words.map(identify).collect::<Vec<_>>()
}

/// Whoever sets `CC` expects it to do the linking too.
pub(super) fn is_c_compiler_named() -> bool {
    std::env::var_os("CC").is_some_and(|setting| !setting.is_empty())
}

/// `path` in a form that no tool takes for an option or a response file.
pub(super) fn argument(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| Path::new(".").join(path))
}

pub(super) fn run(
    command: &mut Command,
    role: &'static str,
    task: impl FnOnce() -> String,
) -> Result<(), BuildError> {
    let outcome = command.stdin(Stdio::null()).output();
    let program = command.get_program().to_string_lossy().into_owned();
    let done = outcome.map_err(|source| BuildError::MissingTool {
        role,
        program: program.clone(),
        source,
    })?;
    if done.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    Err(BuildError::ToolFailed {
        task: task(),
        output: format!("`{program}` ended with {}\n{said}", done.status),
    })
}
