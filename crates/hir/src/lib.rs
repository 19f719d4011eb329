//! Items, resolved names, expanded macros and desugared bodies.
//!
//! Invariants:
//! - Nothing here knows types. A path is resolved as far as names alone allow.
//! - Every [`Span`](riddle_base::Span) is relative to the enclosing item ([`span_owner`]), so an
//!   edit to one body leaves every other item's results equal.
//! - An `Error` node has been reported already, and later stages stay silent about it.

mod attrs;
mod body;
mod item;
mod lang;
mod queries;
mod types;

pub use attrs::*;
pub use body::*;
pub use item::*;
pub use lang::*;
pub use queries::*;
pub use types::*;
