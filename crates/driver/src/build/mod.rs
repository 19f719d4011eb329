//! From a checked program to an executable or a library.

mod link;
mod objects;
mod toolchain;

use std::io;
use std::path::{Path, PathBuf};

use riddle_base::DefId;
use riddle_diagnostics::{Diagnostic, Severity};
use riddle_lir::{Consumer, Program};
use riddle_lower::{Entry, Roots};
use riddle_runtime::Runtime;

pub(crate) use self::link::link_command;
pub(crate) use self::objects::{Generator, single_object};
use crate::{Checked, output};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Backend {
    Cranelift,
    C,
    Llvm,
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
            backend: if release { Backend::C } else { Backend::Cranelift },
            memory: Memory::Collector,
            position_independent: false,
            c_sources: Vec::new(),
            libraries: Vec::new(),
            library_directories: Vec::new(),
        }
    }
}

/// What to build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Artifact {
    /// A program that starts at this `main`.
    Executable(DefId),
    /// A program that runs the function whose index is in `RIDDLE_TEST`.
    Tests(Vec<DefId>),
    StaticLibrary,
    SharedLibrary,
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
            BuildError::Rejected(diagnostics) => diagnostics,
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

/// Builds `artifact` from all the packages that were checked, and puts it at `path`.
pub fn build(
    checked: &Checked,
    artifact: &Artifact,
    options: &BuildOptions,
    path: &Path,
) -> Result<(), BuildError> {
    output::refuse_source(checked.db, options, path)?;
    let program = lower(checked, artifact, options)?;
    let mut options = options.clone();
    let named = checked
        .packages
        .iter()
        .rev()
        .flat_map(|&package| riddle_hir::linked_libraries(checked.db, package));
    options.libraries.extend(named.map(|name| name.to_string()));
    options.position_independent |=
        matches!(artifact, Artifact::StaticLibrary | Artifact::SharedLibrary);
    let options = &options;
    let scratch = output::scratch()?;
    let objects = objects::compile(checked.db, program, options, scratch.path())?;
    output::replace(path, |temporary| {
        link::link(artifact, objects, options, scratch.path(), temporary)
    })
}

/// The optimised LIR of everything that `artifact` needs.
pub(crate) fn lower(
    checked: &Checked,
    artifact: &Artifact,
    options: &BuildOptions,
) -> Result<Program, BuildError> {
    let db = checked.db;
    let analysis = checked.analysis.as_ref().filter(|_| !checked.has_errors());
    let analysis = analysis.ok_or(BuildError::Rejected(Vec::new()))?;
    let entry = match artifact {
        Artifact::Executable(main) => Entry::Main(*main),
        Artifact::Tests(tests) => Entry::Tests(tests.clone()),
        Artifact::StaticLibrary | Artifact::SharedLibrary => Entry::None,
    };
    let exports =
        checked.packages.iter().flat_map(|&package| riddle_lower::exports(db, package)).collect();
    let lowering = riddle_lower::Options {
        overflow_checks: options.overflow_checks,
        collector: options.memory != Memory::NoCollector,
    };
    let mut program =
        riddle_lower::lower_program(db, &Roots { entry, exports }, analysis, lowering)
            .map_err(|found| BuildError::Rejected(crate::settle(db, found)))?;
    program.optimize(match options.backend {
        Backend::Cranelift => Consumer::Plain,
        Backend::C | Backend::Llvm => Consumer::Optimizing,
    });
    Ok(program)
}
