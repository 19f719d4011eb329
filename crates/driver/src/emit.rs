//! `--emit`: one stage of the compiler, as text or as a file.

use riddle_base::Package;
use riddle_codegen::{c, cranelift, llvm};
use riddle_lir::Unit;

use crate::build::{Generator, Outside, link_command, lower, single_object};
use crate::cache::earlier::Earlier;
use crate::{Artifact, Backend, BuildError, BuildOptions, Checked};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    Hir,
    Lir,
    Clif,
    C,
    LlvmIr,
    Asm,
    Obj,
}

/// The output of `stage` for `package`, which has been checked.
pub fn emit(
    checked: &Checked,
    package: Package,
    stage: Stage,
    options: &BuildOptions,
) -> Result<Vec<u8>, BuildError> {
    let db = checked.db;
    let backend = match stage {
        Stage::Clif | Stage::Asm => Backend::Cranelift,
        Stage::C => Backend::C,
        Stage::LlvmIr => Backend::Llvm,
        _ => options.backend,
    };
    let options = &BuildOptions { backend, ..options.clone() };
    let generator = Generator { db, options };
    let unit = || -> Result<Unit, BuildError> {
        let roots =
            Artifact::Executable(package.root(db)).roots(db, &Outside::of(db, &checked.packages));
        let analysis = checked.analysis.as_ref().ok_or(BuildError::Rejected(Vec::new()))?;
        let whole = lower(db, &roots, analysis, options, &Earlier::default())?
            .program
            .split(usize::MAX)
            .pop();
        Ok(whole.unwrap_or(Unit {
            name: "empty".to_owned(),
            functions: Vec::new(),
            data: Vec::new(),
            declarations: Vec::new(),
        }))
    };
    let text = match stage {
        Stage::Hir => riddle_hir::print_package(db, package),
        Stage::Lir => unit()?.functions.iter().map(|function| format!("{function}\n")).collect(),
        Stage::Clif => {
            unit().and_then(|unit| Ok(generator.run(|options| cranelift::clif(&unit, options))?))?
        }
        Stage::Asm => {
            unit().and_then(|unit| Ok(generator.run(|options| cranelift::asm(&unit, options))?))?
        }
        Stage::LlvmIr => {
            unit().map(|unit| generator.run(|options| llvm::source(&unit, options)))?
        }
        Stage::C => {
            let source = unit().map(|unit| generator.run(|options| c::source(&unit, options)))?;
            let command = link_command(options).replace("*/", "* /");
            format!(
                "/* Get the runtime with `riddlec --emit runtime -o .`, and then build with:\n *   {command}\n */\n{source}"
            )
        }
        Stage::Obj => return single_object(db, &unit()?, options),
    };
    Ok(text.into_bytes())
}
