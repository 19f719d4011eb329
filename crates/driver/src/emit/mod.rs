//! `--emit`: one stage of the compiler, showing the user's own items.

mod bodies;
mod code;
mod instances;

use std::path::Path;

use riddle_base::{Db, DefId, Package};
use riddle_runtime::{ARCHIVE_NAME, HEADER_NAME};
use riddle_syntax::dump;

use crate::{BuildError, BuildOptions, Checked, write_output};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    /// The lexer's tokens
    Tokens,
    /// The syntax tree, as written
    Ast,
    /// The source after macros, derives and `#[cfg]`
    Expanded,
    /// Resolved names and desugared bodies
    Hir,
    /// The same, with inferred types
    TypedHir,
    /// Control flow, summaries, storage and captures
    Mir,
    /// Control flow, for Graphviz
    MirCfg,
    /// Each function once for each list of generic arguments
    MonoItems,
    /// Sizes, alignments and field offsets
    TypeSizes,
    /// Which functions use which, for Graphviz
    DepGraph,
    /// Optimised SSA
    Lir,
    /// Cranelift IR
    Clif,
    /// C
    C,
    /// LLVM IR
    LlvmIr,
    /// Cranelift's machine instructions
    Asm,
    /// The whole program as one object file
    Obj,
    /// The runtime's static library and header
    Runtime,
    /// The whole program as one C file, for `--backend c -o NAME.c`.
    #[value(skip)]
    WholeC,
}

impl Stage {
    /// Whether it can be shown in spite of `error`.
    pub fn tolerates(self, error: &riddle_diagnostics::Diagnostic) -> bool {
        match self {
            Stage::Tokens => error.primary.is_some(),
            Stage::Ast | Stage::Expanded | Stage::Hir => error.code.is_some(),
            _ => false,
        }
    }
}

/// The output of `stage` for `package`, which has no errors but those that the stage tolerates.
pub fn emit(
    checked: &Checked,
    package: Package,
    stage: Stage,
    options: &BuildOptions,
) -> Result<Vec<u8>, BuildError> {
    let db = checked.db;
    let text = |module| riddle_hir::file_source(db, module).file.text(db);
    let analysis = || checked.analysis.as_ref().ok_or(BuildError::Rejected(Vec::new()));
    let listing = match stage {
        Stage::Tokens => each_file(db, package, |module| dump::tokens(text(module))),
        Stage::Ast => each_file(db, package, |module| dump::ast(text(module))),
        Stage::Expanded => each_file(db, package, |module| riddle_hir::print_expanded(db, module)),
        Stage::Hir => riddle_hir::print_package(db, package),
        Stage::TypedHir => bodies::typed_hir(db, package),
        Stage::Mir => bodies::mir(db, package, analysis()?),
        Stage::MirCfg => riddle_mir::graphviz(db, bodies::all(db, package)),
        Stage::MonoItems => instances::list(db, package),
        Stage::TypeSizes => instances::type_sizes(db, package),
        Stage::DepGraph => instances::graphviz(db, package),
        Stage::Runtime => return Ok(options.memory.runtime().archive().to_vec()),
        _ => return code::emit(checked, analysis()?, package, stage, options),
    };
    Ok(listing.into_bytes())
}

/// Writes the runtime's library and header into the directory `path`; or, if that ends in `.a`, the
/// library there and the header beside it.
pub fn emit_runtime(options: &BuildOptions, path: &Path) -> Result<(), BuildError> {
    let is_archive = path.extension().is_some_and(|extension| extension == "a") && !path.is_dir();
    if !is_archive {
        std::fs::create_dir_all(path).map_err(BuildError::writing(path))?;
    }
    let (runtime, archive) = (
        options.memory.runtime(),
        if is_archive { path.to_owned() } else { path.join(ARCHIVE_NAME) },
    );
    write_output(&archive, runtime.archive())?;
    write_output(&archive.with_file_name(HEADER_NAME), runtime.header().as_bytes())
}

fn each_file(db: &dyn Db, package: Package, show: impl Fn(DefId) -> String) -> String {
    match riddle_hir::file_modules(db, package)[..] {
        [only] => show(only),
        ref modules => {
            let path = |module| riddle_hir::file_source(db, module).file.path(db).display();
            let files =
                modules.iter().map(|&module| format!("// {}\n{}", path(module), show(module)));
            files.collect::<Vec<_>>().join("\n")
        }
    }
}
