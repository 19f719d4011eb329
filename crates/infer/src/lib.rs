//! Type inference for bodies, closure captures and exhaustiveness.
//!
//! Invariants:
//! - A body is inferred from the signatures of other items alone, never from their bodies. The one
//!   exception is an auto trait of another item's `impl Trait`, which is checked in a later query.
//! - A wrong expression gets the error type, which fits everywhere, so one mistake gives one error.

mod blame;
mod captures;
mod certain_panics;
mod check;
mod exhaustive;
mod pattern;
mod queries;
mod result;
mod validate;

pub use captures::{Capture, CaptureMode, ClosureInfo, Handoff, PathStep};
pub use pattern::{Constant, IntRange, Pattern, PatternKind};
pub use queries::{closure_captures, closure_kind, diagnostics, hidden_type, infer, late_errors};
pub use result::{
    Adjust, Adjustment, BindingMode, Callable, FieldCall, Inference, ItemRef, Resolution,
};
