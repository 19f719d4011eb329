//! Joins objects and the runtime into the finished file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use riddle_runtime::{ARCHIVE_NAME, SYSTEM_LIBRARIES};

use super::toolchain::{argument, c_compiler, run};
use super::{Artifact, BuildError, BuildOptions};

pub(super) fn link(
    artifact: &Artifact,
    objects: Vec<PathBuf>,
    options: &BuildOptions,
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
