//! The compiler.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use riddle::loose::{Flags, Session};
use riddle::report;
use riddle_driver::{Backend, Stage};

const EXAMPLES: &str = "\
Examples:
  riddlec main.rid                     check it
  riddlec main.rid -O -o main          build an optimised executable
  riddlec main.rid --explain-escapes   show what moves to the heap, and why
  riddlec --explain E0302              explain an error";

/// The Riddle compiler. With no output flag it only checks.
#[derive(Parser)]
#[command(name = "riddlec", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Arguments {
    /// The root of the package; `mod m;` loads files beside it
    #[arg(value_name = "FILE.rid", required_unless_present_any = ["explain", "check_std", "emit"])]
    file: Option<PathBuf>,
    /// Build an executable here, or write what --emit gives
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Print one stage of the compiler
    #[arg(long, value_name = "KIND")]
    emit: Option<Stage>,
    /// Explain an error code, with a wrong and a right example
    #[arg(long, value_name = "CODE")]
    explain: Option<String>,
    /// Print the time and memory that each stage takes
    #[arg(long)]
    time_passes: bool,
    /// Check every body of the standard library
    #[arg(long, hide = true, conflicts_with_all = ["file", "output"])]
    check_std: bool,
    #[command(flatten)]
    flags: Flags,
}

fn main() {
    let arguments = Arguments::parse();
    arguments.flags.color.apply();
    if arguments.time_passes {
        riddle_driver::start_timing();
    }
    riddle_driver::run_tool(arguments.flags.jobs, || {
        let status = compile(&arguments);
        _ = std::io::stderr().write_all(riddle_driver::timing_report().as_bytes());
        status
    })
}

fn compile(arguments: &Arguments) -> i32 {
    if let Some(code) = &arguments.explain {
        return report::explain(code);
    }
    let session = Session::new(arguments.file.as_deref(), &arguments.flags);
    let output = arguments.output.as_deref();
    let wants_c = arguments.flags.backend == Some(Backend::C)
        && output.and_then(Path::extension).is_some_and(|found| found == "c");
    match (arguments.emit.or(wants_c.then_some(Stage::WholeC)), output) {
        (Some(Stage::Runtime), output) => {
            let options = arguments.flags.build_options();
            session.conclude(riddle_driver::emit_runtime(&options, output.unwrap_or(".".as_ref())))
        }
        (Some(_), _) if arguments.file.is_none() && !arguments.check_std => {
            let message = "`--emit` needs a <FILE.rid> for this stage";
            Arguments::command().error(ErrorKind::MissingRequiredArgument, message).exit()
        }
        (Some(stage), _) => emit(&session, stage, arguments),
        (None, Some(output)) => session.build(output),
        (None, None) if arguments.check_std => i32::from(session.analyze(None).is_none()),
        (None, None) => session.make(None),
    }
}

fn emit(session: &Session, stage: Stage, arguments: &Arguments) -> i32 {
    let Some(checked) = session.analyze(Some(stage)) else { return 1 };
    let options = arguments.flags.build_options();
    match (riddle_driver::emit(checked, session.package, stage, &options), &arguments.output) {
        (Ok(bytes), None) => report::print(bytes),
        (Ok(bytes), Some(path)) => session.conclude(
            riddle_driver::refuse_source(session.db, &options, path)
                .and_then(|()| riddle_driver::write_output(path, &bytes)),
        ),
        (Err(error), _) => session.conclude(Err(error)),
    }
}
