//! Compiling one file that has no manifest, for `riddlec` and `riddle run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use riddle_base::{Database, Package};
use riddle_diagnostics::Diagnostic;
use riddle_driver::{
    Artifact, Backend, BuildError, BuildOptions, Cache, CheckOptions, Checked, Memory, PackageSpec,
    Product, Request, Stage,
};

use crate::report::{self, Color, MessageFormat};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Args)]
pub struct Flags {
    /// Use the release profile
    #[arg(short = 'O', long)]
    release: bool,
    /// Panic on integer overflow [default: on, or off with -O]
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    overflow_checks: Option<Switch>,
    /// Overwrite each borrowed local when its scope ends, to expose a dangling reference
    #[arg(long, hide = true)]
    poison_stack: bool,
    /// The code generator [default: cranelift, or c with -O]
    #[arg(long)]
    pub backend: Option<Backend>,
    /// Add a note for each value that is promoted to the heap
    #[arg(long)]
    explain_escapes: bool,
    /// Link no collector, and make every promotion an error
    #[arg(long)]
    no_gc: bool,
    /// Replace the collector with this C file
    #[arg(long, value_name = "FILE.c", conflicts_with = "no_gc")]
    runtime: Option<PathBuf>,
    /// Link this C library
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    /// Look for C libraries here too
    #[arg(short = 'L', value_name = "DIR")]
    library_directories: Vec<PathBuf>,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub error_format: MessageFormat,
    /// When to use colour; `NO_COLOR` turns it off too
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: Color,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl Flags {
    pub fn build_options(&self) -> BuildOptions {
        let profile = BuildOptions::profile(self.release);
        BuildOptions {
            overflow_checks: self
                .overflow_checks
                .map_or(profile.overflow_checks, |switch| switch == Switch::On),
            poison_stack: self.poison_stack,
            backend: self.backend.unwrap_or(profile.backend),
            memory: match &self.runtime {
                Some(source) => Memory::Custom(source.clone()),
                None if self.no_gc => Memory::NoCollector,
                None => Memory::Collector,
            },
            libraries: self.libraries.clone(),
            library_directories: self.library_directories.clone(),
            ..profile
        }
    }
}

/// One file, in a database that is never freed: the process ends sooner without that.
pub struct Session<'a> {
    pub db: &'static Database,
    pub package: Package,
    flags: &'a Flags,
}

impl<'a> Session<'a> {
    /// With no file, the package is `std`.
    pub fn new(file: Option<&Path>, flags: &'a Flags) -> Self {
        let db = Box::leak(Box::new(
            riddle_driver::new_database(Arc::new(riddle_driver::read_source), None).untracked(),
        ));
        let package = match file {
            Some(file) => {
                let spec = PackageSpec {
                    debug_assertions: !flags.release,
                    ..PackageSpec::loose_file(file)
                };
                riddle_driver::add_package(db, spec)
            }
            None => riddle_driver::std_package(db),
        };
        Self { db, package, flags }
    }

    fn check_options(&self, needs_main: bool) -> CheckOptions {
        CheckOptions {
            no_collector: self.flags.no_gc,
            explain_escapes: self.flags.explain_escapes,
            programs: Vec::from_iter(needs_main.then_some(self.package)),
            quiet: Vec::new(),
        }
    }

    /// Checks the file with no cache, and prints the findings unless `stage` can do without them.
    /// Gives `None` if the stage cannot be shown.
    pub fn analyze(&self, stage: Option<Stage>) -> Option<&'static Checked<'static>> {
        let options = self.check_options(stage == Some(Stage::WholeC));
        let checked =
            &*Box::leak(Box::new(riddle_driver::check(self.db, &[self.package], &options)));
        let mut errors = checked.diagnostics.iter().filter(|found| found.is_error());
        let is_tolerated =
            checked.has_errors() && errors.all(|it| stage.is_some_and(|stage| stage.tolerates(it)));
        (is_tolerated || self.report(&checked.diagnostics) == 0).then_some(checked)
    }

    /// Builds an executable at `output`, and returns the exit status.
    pub fn build(&self, output: &Path) -> i32 {
        let artifact = &Artifact::Executable(self.package.root(self.db));
        self.make(Some(Product { artifact, options: &self.flags.build_options(), path: output }))
    }

    /// With no product it only checks. Returns the exit status.
    pub fn make(&self, product: Option<Product<'_>>) -> i32 {
        let (check, cache) = (&self.check_options(product.is_some()), &Cache::for_user());
        let made = riddle_driver::make(
            self.db,
            &Request { packages: &[self.package], check, product, cache },
        );
        self.report(&made.diagnostics)
    }

    /// The exit status for `outcome`, after printing any error.
    pub fn conclude(&self, outcome: Result<(), BuildError>) -> i32 {
        outcome.map_or_else(|error| self.report(&error.into_diagnostics()).max(1), |()| 0)
    }

    pub fn report(&self, diagnostics: &[Diagnostic]) -> i32 {
        let status = report::diagnostics(
            &report::renderer(self.db, None),
            self.flags.error_format,
            diagnostics,
        );
        if self.flags.error_format == MessageFormat::Human {
            report::summary("could not compile", diagnostics);
        }
        status
    }
}
