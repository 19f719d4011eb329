//! Runs the stages over real files, caches their work and links the program.
//!
//! Invariants:
//! - Diagnostics and output files are the same for any number of threads.
//! - Code is generated only from a [`Checked`] program that has no errors.
//! - An output file is replaced in one step or not at all.

mod build;
mod cache;
mod check;
mod database;
mod emit;
mod make;
mod output;
mod process;
mod recheck;
mod rechecker;
mod sources;
mod stages;
mod timing;

pub use build::{Artifact, Backend, BuildError, BuildOptions, Memory};
pub use cache::Cache;
pub use check::{CheckOptions, Checked, check, item_diagnostics, settle};
pub use database::{PackageSpec, TARGET_TRIPLE, add_package, new_database, std_package};
pub use emit::{Stage, emit, emit_runtime};
pub use make::{Effort, Made, Product, Request, make, make_announcing};
pub use output::{refuse_source, scratch, write_output};
pub use process::{STACK_BYTES, run_tool};
pub use rechecker::Rechecker;
pub use sources::{STD_ROOT, read_source};
pub use timing::{start_timing, timing_report};
