//! Runs the stages over real files, caches their work and links the program.
//!
//! Invariants:
//! - Diagnostics and output files are the same for any number of threads.
//! - Code is generated only from a [`Checked`] program that has no errors.
//! - An output file is replaced in one step or not at all.

mod build;
mod check;
mod database;
mod emit;
mod output;
mod process;
mod sources;
mod stages;

pub use build::{Artifact, Backend, BuildError, BuildOptions, Memory, build};
pub use check::{CheckOptions, Checked, check, item_diagnostics, settle};
pub use database::{PackageSpec, TARGET_TRIPLE, add_package, new_database, std_package};
pub use emit::{Stage, emit};
pub use output::{refuse_source, scratch, write_output};
pub use process::{STACK_BYTES, run_tool};
pub use sources::{STD_ROOT, read_source};
