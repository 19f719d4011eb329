//! Shows LIR, and what the backends make of it.

use riddle_base::{Db, Package};
use riddle_borrow::Analysis;
use riddle_codegen::{c, cranelift, llvm};
use riddle_lir::{Item, Program, Unit};
use riddle_lower::Origin;

use super::{Stage, instances};
use crate::build::{Generator, Lowered, Outside, link_command, lower, single_object};
use crate::cache::earlier::Earlier;
use crate::{Artifact, Backend, BuildError, BuildOptions, Checked};

pub(super) fn emit(
    checked: &Checked,
    analysis: &Analysis<'_>,
    package: Package,
    stage: Stage,
    options: &BuildOptions,
) -> Result<Vec<u8>, BuildError> {
    let db = checked.db;
    let backend = match stage {
        Stage::Clif | Stage::Asm => Backend::Cranelift,
        Stage::C | Stage::WholeC => Backend::C,
        Stage::LlvmIr => Backend::Llvm,
        _ => options.backend,
    };
    let options = &BuildOptions { backend, ..options.clone() };
    let is_whole = matches!(stage, Stage::Obj | Stage::WholeC);
    // A listing shows each of the user's functions, even one that is unused or always inlined.
    let listed = if is_whole { Vec::new() } else { instances::plain_functions(db, package) };
    let wanted = Earlier::lacking(
        listed.into_iter().map(|instance| Origin { instance, is_callback: false }),
    );
    let roots =
        Artifact::Executable(package.root(db)).roots(db, &Outside::of(db, &checked.packages));
    let lowered = lower(db, &roots, analysis, options, &wanted)?;
    let unit = single_unit(if is_whole { lowered.program } else { own_part(db, package, lowered) });

    let generator = Generator { db, options };
    let text = match stage {
        Stage::Obj => return single_object(db, &unit, options),
        Stage::Clif => generator.run(|options| cranelift::clif(&unit, options))?,
        Stage::Asm => generator.run(|options| cranelift::asm(&unit, options))?,
        Stage::LlvmIr => generator.run(|options| llvm::source(&unit, options)),
        Stage::C => generator.run(|options| c::source(&unit, options)),
        Stage::WholeC => {
            let command = link_command(options).replace("*/", "* /");
            let header = "Get the runtime with `riddlec --emit runtime -o .`, and then build with:";
            format!(
                "/* {header}\n *   {command}\n */\n{}",
                generator.run(|options| c::source(&unit, options))
            )
        }
        _ => unit.functions.iter().map(|function| format!("{function}\n")).collect(),
    };
    Ok(text.into_bytes())
}

/// The package's functions and the data that they name. The other functions are only declared.
fn own_part(
    db: &dyn Db,
    package: Package,
    Lowered { mut program, origins, .. }: Lowered,
) -> Program {
    program.definitions.retain_mut(|definition| {
        let Item::Function(function) = &definition.item else { return true };
        let is_own = match origins.get(&function.symbol) {
            Some(origin) => instances::is_own(db, package, origin.instance),
            None => function.symbol != "main",
        };
        match is_own {
            true => definition.item.export(),
            false => _ = program.prebuilt.insert(function.symbol, function.signature.flags),
        }
        is_own
    });
    program.remove_unused();
    program
}

fn single_unit(program: Program) -> Unit {
    let empty = || Unit {
        is_rare: false,
        name: "empty".to_owned(),
        functions: Vec::new(),
        data: Vec::new(),
        declarations: Vec::new(),
    };
    program.split(usize::MAX).pop().unwrap_or_else(empty)
}
