//! Runs and formats files that belong to no package.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use riddle::format;
use riddle::loose::{Flags, Session};
use riddle::report::{self, MessageFormat};
use riddle_base::Db;

const EXAMPLES: &str = "\
Examples:
  riddle run hello.rid             build and run it, leaving no file behind
  riddle run -O sort.rid -- in.txt optimise it, and pass it an argument
  riddle fmt --check *.rid         fail if any is not formatted

A script can start with `#!/usr/bin/env -S riddle run`.";

/// Runs and formats single Riddle files. For packages, use `clue`.
#[derive(Parser)]
#[command(name = "riddle", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Build one file and run it
    Run {
        #[command(flatten)]
        flags: Flags,
        /// The file, and then the program's own arguments
        #[arg(value_names = ["FILE.rid", "ARGS"], num_args = 1.., required = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// Format files in place, or standard input to standard output
    Fmt {
        #[command(flatten)]
        flags: format::Flags,
        /// Files, or directories to search for them
        #[arg(value_name = "FILE.rid")]
        files: Vec<PathBuf>,
    },
}

fn main() {
    match Arguments::parse().action {
        Action::Run { flags, words } => riddle_driver::run_tool(flags.jobs, || match &words[..] {
            [file, separator, arguments @ ..] if separator == "--" => {
                run(file.as_ref(), arguments, &flags)
            }
            _ => run(words[0].as_ref(), &words[1..], &flags),
        }),
        Action::Fmt { flags, files } => riddle_driver::run_tool(None, || format(&files, flags)),
    }
}

/// Becomes the program, so that signals and the exit status need no forwarding.
fn run(file: &Path, arguments: &[OsString], flags: &Flags) -> i32 {
    flags.color.apply();
    let session = Session::new(Some(file), flags);
    let directory = match riddle_driver::scratch() {
        Ok(directory) => directory,
        Err(error) => return session.conclude(Err(error)),
    };
    let path = directory.path().join("program");
    let status = session.build(&path);
    if status != 0 {
        return status;
    }
    // An open file can still be run after its directory is gone.
    let program = File::open(&path);
    drop(directory);
    let cause = program.map_or_else(
        |cause| cause,
        |program| {
            Command::new(format!("/proc/self/fd/{}", program.as_raw_fd()))
                .arg0(file)
                .args(arguments)
                .exec()
        },
    );
    report::error(format_args!("cannot run `{}`: {cause}", file.display()))
}

fn format(named: &[PathBuf], flags: format::Flags) -> i32 {
    const STDIN: &str = "<stdin>";
    let read = |path: &Path| match path.to_str() {
        Some(STDIN) => std::io::read_to_string(std::io::stdin())
            .map(Into::into)
            .map_err(|cause| cause.to_string()),
        _ => riddle_driver::read_source(path),
    };
    let db: &dyn Db = &riddle_driver::new_database(Arc::new(read), None);
    let is_stdin = named.iter().all(|path| path == "-");
    if !is_stdin || flags.check {
        let mut files = BTreeSet::from_iter(is_stdin.then(|| PathBuf::from(STDIN)));
        for path in named.iter().filter(|_| !is_stdin) {
            match path.is_dir() {
                true => format::collect_modules(path, false, &mut files),
                false => _ = files.insert(path.clone()),
            }
        }
        return format::format_files(db, &Vec::from_iter(files), flags, None);
    }
    match format::reformat(db, STDIN.as_ref(), flags) {
        Ok(formatted) => {
            report::print(formatted.as_deref().unwrap_or(db.file(STDIN.as_ref()).text(db)))
        }
        Err(problems) => {
            report::diagnostics(&report::renderer(db, None), MessageFormat::Human, &problems.0)
        }
    }
}
