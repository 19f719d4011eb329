//! What one process leaves on disk for the next. `make` says how it is used.
//!
//! Invariant: every key includes [`COMPILER`], and every record lists the contents of the files that
//! it came from. Nothing is trusted for its timestamp, and no id of one process reaches the disk.

pub(crate) mod base;
pub(crate) mod earlier;
pub(crate) mod edit;
pub(crate) mod finding;
pub(crate) mod inputs;
pub(crate) mod items;
mod library;
mod reach;
pub(crate) mod record;
mod store;
pub(crate) mod tables;

pub use store::Cache;
pub(crate) use store::Key;

/// A hash of the sources of this compiler, and of the `std` inside it.
pub(crate) const COMPILER: &str = env!("RIDDLE_COMPILER_HASH");
