//! The compiler.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use riddle::report::{self, MessageFormat};
use riddle_driver::{CheckOptions, PackageSpec};

#[derive(Parser)]
#[command(name = "riddlec", version, about = "The Riddle compiler")]
struct Arguments {
    #[arg(required_unless_present = "check_std")]
    file: Option<PathBuf>,
    #[arg(long)]
    check_std: bool,
    #[arg(long)]
    no_gc: bool,
    #[arg(long)]
    explain_escapes: bool,
    #[arg(long, value_enum, default_value_t)]
    error_format: MessageFormat,
    #[arg(short, long)]
    jobs: Option<NonZeroUsize>,
}

fn main() {
    let arguments = Arguments::parse();
    riddle_driver::run_tool(arguments.jobs, || {
        let mut db = riddle_driver::new_database(Arc::new(riddle_driver::read_source), None);
        let package = match &arguments.file {
            Some(file) => riddle_driver::add_package(&mut db, PackageSpec::loose_file(file)),
            None => riddle_driver::std_package(&db),
        };
        let options = CheckOptions {
            no_collector: arguments.no_gc,
            explain_escapes: arguments.explain_escapes,
            ..CheckOptions::default()
        };
        let checked = riddle_driver::check(&db, &[package], &options);
        report::diagnostics(
            &report::renderer(&db, None),
            arguments.error_format,
            &checked.diagnostics,
        )
    })
}
