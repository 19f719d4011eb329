//! Instances, their call graph, shims and layouts.
//!
//! Invariants:
//! - Every type that leaves this crate is normalised, with `impl Trait` revealed.
//! - Whatever the compiler supplies (drop glue, call adapters, clones, constructors) is ordinary
//!   MIR, so later stages know no special cases.
//! - Resolution never fails. What it cannot decide, because of a type parameter or of an error that
//!   has been reported, is an `Unresolved` instance.

mod body;
mod graph;
mod instance;
mod layout;
mod mangle;
mod punycode;
mod resolve;
mod shim;
mod vtable;

pub use body::{InstanceBody, Links, body, generic_body};
pub use graph::{InstanceGraph, instance_graph, partial_graph, successors};
pub use instance::{Instance, InstanceKind};
pub use layout::{FieldLayout, Layout, MAX_SIZE, Niche, Tag, VariantLayout, layout, unsized_tail};
pub use mangle::{describe, symbol, vtable_symbol};
pub use resolve::{drop_glue, identity, reify, resolve, signature, tracks_caller};
pub use vtable::{
    ALIGN_SLOT, DROP_SLOT, SIZE_SLOT, Vtable, VtableEntry, unsized_tails, upcast_slot,
    vtable_entries, vtable_slot,
};
