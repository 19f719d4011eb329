//! Runs and formats files that belong to no package.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use clap::{Parser, Subcommand};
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
        /// Change nothing, print the differences, and fail if there are any
        #[arg(long)]
        check: bool,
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
        Action::Fmt { check, files } => riddle_driver::run_tool(None, || format(files, check)),
    }
}

/// Becomes the program, so that signals and the exit status need no forwarding.
fn run(file: &Path, arguments: &[OsString], flags: &Flags) -> i32 {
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

fn format(files: Vec<PathBuf>, check: bool) -> i32 {
    const STDIN: &str = "<stdin>";
    let read = |path: &Path| match path.to_str() {
        Some(STDIN) => std::io::read_to_string(std::io::stdin())
            .map(Into::into)
            .map_err(|cause| cause.to_string()),
        _ => riddle_driver::read_source(path),
    };
    let db: &dyn Db = &riddle_driver::new_database(Arc::new(read), None);
    if !files.is_empty() || check {
        let files = if files.is_empty() { vec![STDIN.into()] } else { files };
        return riddle::format::format_files(db, &files, check, None);
    }
    match riddle::format::reformat(db, STDIN.as_ref()) {
        Ok(formatted) => {
            report::print(formatted.as_deref().unwrap_or(db.file(STDIN.as_ref()).text(db)))
        }
        Err(problems) => {
            report::diagnostics(&report::renderer(db, None), MessageFormat::Human, &problems.0)
        }
    }
}
