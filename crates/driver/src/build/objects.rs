//! Turns LIR and C sources into object files, in parallel.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use indexmap::IndexSet;
use rayon::prelude::*;
use riddle_base::{Db, Site, Symbol};
use riddle_codegen::{Location, c, cranelift, llvm};
use riddle_diagnostics::line_column;
use riddle_lir::{Program, Unit};
use rustc_hash::FxBuildHasher;

use super::toolchain::{argument, c_compiler, clang, run, tool_identity};
use super::{Backend, BuildError, BuildOptions};
use crate::cache::inputs::content_key;
use crate::cache::{COMPILER, Cache, Key};
use crate::timing::pass;

/// The size of a unit in LIR instructions. Starting a C compiler costs more than starting Cranelift.
fn unit_weight(backend: Backend) -> usize {
    match backend {
        Backend::Cranelift => 12_000,
        Backend::C | Backend::Llvm | Backend::Mixed => 30_000,
    }
}

/// An object file, and the key of the cache's copy.
pub(crate) struct Object {
    pub key: Key,
    pub bytes: Vec<u8>,
}

/// The objects of `program`, in a fixed order.
pub(crate) fn compile(
    db: &dyn Db,
    mut program: Program,
    options: &BuildOptions,
    cache: &Cache,
) -> Result<Vec<Object>, BuildError> {
    if options.backend == Backend::Mixed {
        pass("find rare code", || program.set_rare_code_aside());
    }
    let units = pass("split into units", || program.split(unit_weight(options.backend)));
    let BuildOptions { backend, optimize, position_independent, .. } = *options;
    let runtime = options.memory.runtime();
    let settings = Key::of(&(
        COMPILER,
        backend,
        optimize,
        position_independent,
        runtime,
        tool_identity(backend),
    ));
    // Units are taken one at a time and in order, so that no slow one is left until last.
    let units = units.into_iter().enumerate().par_bridge();
    let objects = units.map_with(db.database().clone(), |db, (index, unit)| {
        let key =
            Key::of(&(settings, &unit, if optimize { Vec::new() } else { files_of(db, &unit) }));
        let make = || single_object(db, &unit, options).inspect(|bytes| cache.write(key, bytes));
        (index, cache.read(key).map_or_else(make, Ok).map(|bytes| Object { key, bytes }))
    });
    pass("generate code", || objects.collect::<BTreeMap<_, _>>()).into_values().collect()
}

/// The files that the unit's line table is made from.
fn files_of(db: &dyn Db, unit: &Unit) -> Vec<(Symbol, Option<Key>)> {
    let positions = unit.functions.iter().flat_map(|function| function.positions.values());
    let owners: IndexSet<_, FxBuildHasher> =
        positions.filter_map(|it| Some(it.site?.owner)).collect();
    let std = crate::std_package(db).root(db);
    let own = owners.into_iter().filter(|owner| owner.package_root() != std);
    let file_of = |owner| riddle_hir::declaring_source(db, riddle_hir::span_owner(owner)).file;
    let files: IndexSet<_, FxBuildHasher> = own.map(file_of).collect();
    files.into_iter().map(|file| (debugger_path(db, file), content_key(db, file))).collect()
}

pub(crate) fn single_object(
    db: &dyn Db,
    unit: &Unit,
    options: &BuildOptions,
) -> Result<Vec<u8>, BuildError> {
    let generator = Generator { db, options };
    let in_process = || Ok(generator.run(|options| cranelift::object(unit, options))?);
    let (mut command, flags, name, text) = match options.backend {
        Backend::Cranelift => return in_process(),
        Backend::Mixed if unit.is_rare => return in_process(),
        Backend::C | Backend::Mixed => {
            (c_compiler(), c::FLAGS, "unit.c", generator.run(|options| c::source(unit, options)))
        }
        Backend::Llvm => {
            (clang(), llvm::FLAGS, "unit.ll", generator.run(|options| llvm::source(unit, options)))
        }
    };
    // The command names no directory, so that `ccache` and the like know it in any checkout.
    let scratch = crate::scratch()?;
    let (source, object) = (scratch.path().join(name), scratch.path().join("unit.o"));
    fs::write(&source, text).map_err(BuildError::writing(&source))?;
    command.current_dir(scratch.path()).args(flags);
    compile_with(command, name.as_ref(), "unit.o".as_ref(), options)?;
    fs::read(&object).map_err(BuildError::writing(&object))
}

/// Compiles the user's C files into `scratch`. Their headers are unknown here, so none is cached.
pub(super) fn compile_c_files(
    options: &BuildOptions,
    scratch: &Path,
) -> Result<Vec<PathBuf>, BuildError> {
    let sources: Vec<&Path> = options.c_files().collect();
    if !sources.is_empty() {
        let header = scratch.join(riddle_runtime::HEADER_NAME);
        fs::write(&header, options.memory.runtime().header())
            .map_err(BuildError::writing(&header))?;
    }
    let objects = sources.into_par_iter().enumerate().map(|(index, source)| {
        let (mut command, object) = (c_compiler(), scratch.join(format!("source-{index}.o")));
        command.arg("-I").arg(scratch);
        compile_with(command, &argument(source), &object, options).map(|()| object)
    });
    objects.collect::<Vec<_>>().into_iter().collect()
}

fn compile_with(
    mut command: Command,
    source: &Path,
    object: &Path,
    options: &BuildOptions,
) -> Result<(), BuildError> {
    command.args(options.position_independent.then_some("-fPIC"));
    command.arg(if options.optimize { "-O2" } else { "-g" });
    command.arg("-c").arg(source).arg("-o").arg(object);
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
