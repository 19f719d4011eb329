//! Instances, their call graph, shims and layouts.
//!
//! Invariants:
//! - Every type that leaves this crate is normalised, with `impl Trait` revealed.
//! - Whatever the compiler supplies (drop glue, call adapters, clones, constructors) is ordinary
//!   MIR, so later stages know no special cases.
//! - Resolution never fails. What it cannot decide, because of a type parameter or of an error that
//!   has been reported, is an `Unresolved` instance.

mod api;
mod instance;

pub use api::*;
pub use instance::{Instance, InstanceKind};
