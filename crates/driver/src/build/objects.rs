//! Turns LIR and C sources into object files, in parallel.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use riddle_base::{Db, Site, Symbol, par_map};
use riddle_codegen::{Location, c, cranelift, llvm};
use riddle_diagnostics::line_column;
use riddle_lir::{Program, Unit};

use super::toolchain::{argument, c_compiler, clang, run};
use super::{Backend, BuildError, BuildOptions, Memory};

/// The size of a unit in LIR instructions. Starting a C compiler costs more than starting Cranelift.
fn unit_weight(backend: Backend) -> usize {
    match backend {
        Backend::Cranelift => 12_000,
        Backend::C | Backend::Llvm => 30_000,
    }
}

enum Job<'a> {
    Unit(Unit),
    Source(usize, &'a Path),
}

/// The objects of `program` and of the C files that go with it, in a fixed order.
pub(super) fn compile(
    db: &dyn Db,
    program: Program,
    options: &BuildOptions,
    scratch: &Path,
) -> Result<Vec<PathBuf>, BuildError> {
    let runtime = if let Memory::Custom(path) = &options.memory { Some(path) } else { None };
    let sources = options.c_sources.iter().chain(runtime).enumerate();
    let mut jobs: Vec<_> = sources.map(|(index, path)| Job::Source(index, path)).collect();
    if !jobs.is_empty() {
        let header = scratch.join(riddle_runtime::HEADER_NAME);
        fs::write(&header, options.memory.runtime().header())
            .map_err(BuildError::writing(&header))?;
    }
    jobs.extend(program.split(unit_weight(options.backend)).into_iter().map(Job::Unit));
    let objects = par_map(db, &jobs, |db, job| match job {
        Job::Unit(unit) => single_object(db, unit, options, scratch),
        Job::Source(index, source) => {
            let object = scratch.join(format!("source-{index}.o"));
            let include = format!("-I{}", scratch.display());
            compile_with(c_compiler(), source, &object, &[&include], options).map(|()| object)
        }
    });
    objects.into_iter().collect()
}

pub(crate) fn single_object(
    db: &dyn Db,
    unit: &Unit,
    options: &BuildOptions,
    scratch: &Path,
) -> Result<PathBuf, BuildError> {
    let object = scratch.join(format!("{}.o", unit.name));
    let generator = Generator { db, options };
    let through_text = |compiler, extension, flags, text: String| {
        let source = object.with_extension(extension);
        fs::write(&source, text).map_err(BuildError::writing(&source))?;
        compile_with(compiler, &source, &object, flags, options)
    };
    match options.backend {
        Backend::Cranelift => {
            let bytes = generator.run(|options| cranelift::object(unit, options))?;
            fs::write(&object, bytes).map_err(BuildError::writing(&object))?;
        }
        Backend::C => through_text(
            c_compiler(),
            "c",
            c::FLAGS,
            generator.run(|options| c::source(unit, options)),
        )?,
        Backend::Llvm => through_text(
            clang(),
            "ll",
            llvm::FLAGS,
            generator.run(|options| llvm::source(unit, options)),
        )?,
    }
    Ok(object)
}

fn compile_with(
    mut command: Command,
    source: &Path,
    object: &Path,
    flags: &[&str],
    options: &BuildOptions,
) -> Result<(), BuildError> {
    command.args(options.position_independent.then_some("-fPIC"));
    command.args(flags).arg(if options.optimize { "-O2" } else { "-g" });
    command.arg("-c").arg(argument(source)).arg("-o").arg(argument(object));
    run(&mut command, "the C compiler", || format!("compiling `{}`", source.display()))
}

/// Gives a backend its options.
pub(crate) struct Generator<'a> {
    pub db: &'a dyn Db,
    pub options: &'a BuildOptions,
}

impl Generator<'_> {
    pub fn run<R>(&self, generate: impl FnOnce(&riddle_codegen::Options) -> R) -> R {
        // One unit is translated on one thread, so this lock is never contended.
        let db = parking_lot::Mutex::new(self.db.database().clone());
        let locate = |site| locate(&*db.lock(), site);
        let optimize = self.options.optimize;
        generate(&riddle_codegen::Options {
            runtime: self.options.memory.runtime(),
            optimize,
            locate: (!optimize).then_some(&locate),
        })
    }
}

fn locate(db: &dyn Db, site: Site) -> Option<Location> {
    if site.owner.package_root() == crate::std_package(db).root(db) {
        return None;
    }
    let (file, range) = riddle_hir::locate(db, site);
    Some(Location {
        file: debugger_path(db, file),
        line: line_column(db, file, range.start).line,
        function: function_path(db, site.owner),
    })
}

#[riddle_base::query(copy)]
fn debugger_path(db: &dyn Db, file: riddle_base::File) -> Symbol {
    Symbol::new(&argument(file.path(db)).to_string_lossy())
}

#[riddle_base::query(copy)]
fn function_path(db: &dyn Db, def: riddle_base::DefId) -> Symbol {
    Symbol::new(&riddle_mono::describe(db, riddle_mono::identity(db, def)))
}
