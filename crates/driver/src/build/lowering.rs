//! From a checked program to optimised LIR.

use riddle_base::{Db, DefId, Package, Symbol};
use riddle_borrow::Analysis;
use riddle_lir::{Consumer, Inlining, Program};
use riddle_lower::{Entry, Extent, Origin, Roots};
use rustc_hash::FxHashMap;

use super::{Artifact, Backend, BuildError, BuildOptions, Memory};
use crate::cache::earlier::Earlier;
use crate::timing::pass;

/// What some packages give to C, and take from it.
#[derive(Default, PartialEq)]
pub(crate) struct Outside {
    pub exports: Vec<DefId>,
    pub libraries: Vec<String>,
}

impl Outside {
    pub fn of(db: &dyn Db, packages: &[Package]) -> Self {
        let libraries = packages.iter().rev().flat_map(|&it| riddle_hir::linked_libraries(db, it));
        Self {
            exports: packages.iter().flat_map(|&it| riddle_lower::exports(db, it)).collect(),
            libraries: libraries.map(|name| name.to_string()).collect(),
        }
    }
}

impl Artifact {
    pub(crate) fn roots(&self, db: &dyn Db, outside: &Outside) -> Roots {
        let entry = match self {
            Artifact::Executable(root) => {
                riddle_hir::main_function(db, db.package_of(root.package_root()))
                    .map_or(Entry::None, Entry::Main)
            }
            Artifact::Tests(tests) => Entry::Tests(tests.clone()),
            Artifact::StaticLibrary | Artifact::SharedLibrary => Entry::None,
        };
        Roots { entry, exports: outside.exports.clone() }
    }
}

pub(crate) struct Lowered {
    pub program: Program,
    pub origins: FxHashMap<Symbol, Origin>,
    pub inlining: Vec<Inlining>,
}

/// All that `roots` need and `earlier` has not compiled, and all of its that is stale.
pub(crate) fn lower(
    db: &dyn Db,
    roots: &Roots,
    analysis: &Analysis<'_>,
    options: &BuildOptions,
    earlier: &Earlier<'_>,
) -> Result<Lowered, BuildError> {
    let lowering = riddle_lower::Options {
        overflow_checks: options.overflow_checks,
        collector: options.memory != Memory::NoCollector,
        poison_stack: options.poison_stack,
    };
    // A small function is lowered again even if it has been compiled, so that it can be inlined.
    let prebuilt = |instance| earlier.code(instance).filter(|code| !code.1).map(|code| code.0);
    let extent = Extent { functions: &earlier.stale(), prebuilt: &prebuilt };
    let (mut program, origins) =
        pass("lower to LIR", || riddle_lower::lower_program(db, roots, analysis, lowering, extent))
            .map_err(|found| BuildError::Rejected(crate::settle(db, found)))?;
    let is_optimizing = options.optimize && options.backend != Backend::Cranelift;
    let consumer = if is_optimizing { Consumer::Optimizing } else { Consumer::Plain };
    let inlining = pass("optimise", || program.optimize(consumer));
    let before = program.definitions.len();
    program.definitions.retain(|definition| {
        let symbol = definition.item.symbol();
        let origin = origins.get(&symbol).filter(|origin| !origin.is_callback);
        let code = origin.and_then(|origin| earlier.code(origin.instance));
        program.prebuilt.extend(code.map(|(flags, _)| (symbol, flags)));
        code.is_none()
    });
    if program.definitions.len() < before {
        program.remove_unused();
    }
    Ok(Lowered { program, origins, inlining })
}

impl Lowered {
    /// Gives every definition a name that a later patch can use, or take over.
    pub fn make_replaceable(&mut self) {
        self.program.definitions.iter_mut().for_each(|definition| definition.item.export());
    }
}
