//! Joins objects and the runtime into the finished file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use riddle_runtime::{ARCHIVE_NAME, SYSTEM_LIBRARIES};

use super::objects::compile_c_files;
use super::toolchain::{argument, c_compiler, is_c_compiler_named, run};
use super::{Artifact, Backend, BuildError, BuildOptions, Object};
use crate::{Product, output};

/// With `is_layered`, a definition in one object replaces those in the objects after it.
pub(crate) fn link(
    product: Product<'_>,
    objects: &[Object],
    is_layered: bool,
) -> Result<(), BuildError> {
    if let Some(image) = link_in_process(product, objects) {
        return output::write_executable(product.path, &image);
    }
    let scratch = output::scratch()?;
    let mut paths = compile_c_files(product.options, scratch.path())?;
    for (index, object) in objects.iter().enumerate() {
        let path = scratch.path().join(format!("unit{index}.o"));
        fs::write(&path, &object.bytes).map_err(BuildError::writing(&path))?;
        paths.push(path);
    }
    output::replace(product.path, |temporary| {
        link_with_tools(product, paths, is_layered, scratch.path(), temporary)
    })
}

/// `None` leaves it to the system's linker, which also words any error.
fn link_in_process(product: Product<'_>, objects: &[Object]) -> Option<Vec<u8>> {
    let Product { artifact, options, .. } = product;
    let is_plain = artifact.is_program()
        && options.backend == Backend::Cranelift
        && options.is_self_contained();
    if !is_plain || is_c_compiler_named() {
        return None;
    }
    let inputs =
        objects.iter().map(|object| &object.bytes[..]).chain([options.memory.runtime().archive()]);
    riddle_link::link(&inputs.collect::<Vec<_>>()).ok()
}

fn link_with_tools(
    Product { artifact, options, .. }: Product<'_>,
    objects: Vec<PathBuf>,
    is_layered: bool,
    scratch: &Path,
    output: &Path,
) -> Result<(), BuildError> {
    let runtime = options.memory.runtime().archive();
    if *artifact == Artifact::StaticLibrary {
        fs::write(output, runtime).map_err(BuildError::writing(output))?;
        let mut command = Command::new("ar");
        command.arg("qsD").arg(argument(output)).args(objects);
        return run(&mut command, "the archiver", || "archiving".to_owned());
    }
    let archive = scratch.join(ARCHIVE_NAME);
    fs::write(&archive, runtime).map_err(BuildError::writing(&archive))?;
    let mut command = c_compiler();
    command.args((*artifact == Artifact::SharedLibrary).then_some("-shared"));
    command.args(is_layered.then_some("-Wl,--allow-multiple-definition"));
    command.args(objects).arg(archive).arg("-o").arg(argument(output));
    for directory in &options.library_directories {
        command.arg("-L").arg(argument(directory));
    }
    command.args(libraries(options));
    run(&mut command, "the C compiler", || "linking".to_owned())
}

fn libraries(options: &BuildOptions) -> impl Iterator<Item = String> {
    let named = options.libraries.iter().map(|name| format!("-l{name}"));
    named.chain(["-Wl,--gc-sections"].iter().chain(SYSTEM_LIBRARIES).map(|flag| (*flag).to_owned()))
}

/// The command that makes a program of a generated C file and the output of `--emit runtime`.
pub(crate) fn link_command(options: &BuildOptions) -> String {
    let custom = matches!(options.memory, super::Memory::Custom(_)).then_some("RUNTIME.c");
    let words =
        ["cc", "-O2"].iter().chain(riddle_codegen::c::FLAGS).chain(&["THIS_FILE.c"]).copied();
    let words = words.chain(custom).chain([ARCHIVE_NAME]).map(str::to_owned);
    words.chain(libraries(options)).collect::<Vec<_>>().join(" ")
}
