//! From a checked program to an executable or a library.

mod link;
mod lowering;
mod objects;
mod toolchain;

use std::io;
use std::path::{Path, PathBuf};

use riddle_base::DefId;
use riddle_diagnostics::{Diagnostic, Severity};
use riddle_runtime::Runtime;

pub(crate) use self::link::{link, link_command};
pub(crate) use self::lowering::{Lowered, Outside, lower};
pub(crate) use self::objects::{Generator, Object, compile, single_object};
pub(crate) use self::toolchain::tool_identity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Backend {
    Cranelift,
    C,
    Llvm,
    /// C for the code that can run often, and Cranelift for the rest
    Mixed,
}

/// Who manages the program's memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Memory {
    #[default]
    Collector,
    NoCollector,
    /// A C file that defines the `rgc_*` functions.
    Custom(PathBuf),
}

impl Memory {
    pub fn runtime(&self) -> Runtime {
        match self {
            Memory::Collector => Runtime::Collector,
            Memory::NoCollector => Runtime::NoCollector,
            Memory::Custom(_) => Runtime::Custom,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BuildOptions {
    pub optimize: bool,
    pub overflow_checks: bool,
    /// Overwrites locals when their scope ends, for testing the borrow analysis.
    pub poison_stack: bool,
    pub backend: Backend,
    pub memory: Memory,
    /// Code that may end up in a shared library. Building any library turns this on.
    pub position_independent: bool,
    /// C files to compile and link.
    pub c_sources: Vec<PathBuf>,
    /// C libraries, by the name that follows `-l`.
    pub libraries: Vec<String>,
    pub library_directories: Vec<PathBuf>,
}

impl BuildOptions {
    /// The debug profile, or the release one.
    pub fn profile(release: bool) -> Self {
        Self {
            optimize: release,
            overflow_checks: !release,
            poison_stack: false,
            backend: if release { Backend::Mixed } else { Backend::Cranelift },
            memory: Memory::Collector,
            position_independent: false,
            c_sources: Vec::new(),
            libraries: Vec::new(),
            library_directories: Vec::new(),
        }
    }

    pub(crate) fn for_artifact(&self, artifact: &Artifact) -> Self {
        let position_independent = self.position_independent || !artifact.is_program();
        Self { position_independent, ..self.clone() }
    }

    /// The C files to compile, a custom runtime among them.
    pub(crate) fn c_files(&self) -> impl Iterator<Item = &Path> {
        let runtime = if let Memory::Custom(path) = &self.memory { Some(path) } else { None };
        self.c_sources.iter().chain(runtime).map(PathBuf::as_path)
    }

    /// Whether the program links nothing but its own code, the runtime and the C library.
    pub(crate) fn is_self_contained(&self) -> bool {
        self.c_files().next().is_none()
            && self.libraries.iter().all(|name| name == "c" || name == "m")
    }
}

/// What to build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Artifact {
    /// A program that starts at the `main` of the package that holds this definition.
    Executable(DefId),
    /// A program that runs the function whose index is in `RIDDLE_TEST`.
    Tests(Vec<DefId>),
    StaticLibrary,
    SharedLibrary,
}

impl Artifact {
    pub(crate) fn is_program(&self) -> bool {
        matches!(self, Artifact::Executable(_) | Artifact::Tests(_))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("the program has errors")]
    Rejected(Vec<Diagnostic>),
    #[error("cannot run {role} `{program}`: {source}")]
    MissingTool { role: &'static str, program: String, source: io::Error },
    #[error("{task} failed")]
    ToolFailed { task: String, output: String },
    #[error("cannot write `{}`: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("the output `{}` is one of the program's sources", .0.display())]
    OverwritesSource(PathBuf),
    #[error(transparent)]
    Codegen(#[from] riddle_codegen::Error),
}

impl BuildError {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| BuildError::Write { path: path.to_owned(), source }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let error = Diagnostic::new(Severity::Error, self.to_string());
        match self {
            BuildError::Rejected(diagnostics) if diagnostics.iter().any(Diagnostic::is_error) => {
                diagnostics
            }
            // The user's code has been checked, so the fault is in a body that has not.
            BuildError::Rejected(_) => {
                let error = Diagnostic::new(
                    Severity::Error,
                    "this program uses a part of `std` that has errors",
                );
                vec![error.help("`riddlec --check-std` lists them")]
            }
            BuildError::MissingTool { .. } => {
                vec![error.help(
                    "Riddle builds with the system's C tools: install gcc or clang, or set `CC`",
                )]
            }
            BuildError::ToolFailed { output, .. } => vec![error.note(output.trim_end())],
            _ => vec![error],
        }
    }
}
