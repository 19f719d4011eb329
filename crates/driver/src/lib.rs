//! Runs the stages over real files, caches their work and links the program.
//!
//! Invariants:
//! - Diagnostics and output files are the same for any number of threads.
//! - Code is generated only from a [`Checked`] program that has no errors.
//! - An output file is replaced in one step or not at all.

mod check;
mod database;
mod process;
mod sources;
mod stages;

pub use check::{CheckOptions, Checked, check, item_diagnostics, settle};
pub use database::{PackageSpec, add_package, new_database, std_package};
pub use process::{STACK_BYTES, run_tool};
pub use sources::{STD_ROOT, read_source};
