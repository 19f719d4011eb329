//! Translates instances to LIR. Every decision about representation and calling is made here.
//!
//! - A value of at most a few scalars travels as those scalars, and a local of such a type is an
//!   SSA variable unless its address is needed. Anything larger lives in memory (`repr`).
//! - A function takes, in order: a pointer for a result that lives in memory, each parameter's
//!   scalars or a pointer to memory that it may overwrite, and the caller's location if it tracks it.
//! - Riddle functions always call each other in that way. C's convention (`c`) appears only in
//!   calls to C and in the entry points through which C calls back.
//! - Constants are lowered like functions, and then run by the interpreter (`constant`).

mod body;
mod c;
mod constant;
mod entry;
mod global;
mod location;
mod program;
mod repr;

pub use c::{exports, signature_diagnostics};
pub use constant::{const_diagnostics, eval_const};
pub use program::{Entry, Extent, Options, Origin, Roots, lower_program};
