//! Borrow checking and escape analysis, as one pass over the instances of a program.
//!
//! Invariant: in a program with no errors, no reference is usable after the storage that it points
//! to has ended, and no place is touched against a live loan.
//!
//! - `slots` says where a type can hold references.
//! - `body` turns one instance's MIR and its callees' summaries into a graph of flows. The flows
//!   among its signature's slots are its summary. A loan that is live at an access is an error,
//!   and one that is live where its referent's storage ends is an escape.
//! - `program` finds all summaries, callees first, as one least fixed point. Errors and promotions
//!   are worked out afterwards and never feed back.
//! - `report` words the findings, following the cause that each flow keeps.
//!
//! Known imprecision, which can cost an error or an allocation but never safety: a type with very
//! many slots merges some, and a dynamic call has the flows of everything that it might reach.

mod body;
mod contract;
mod program;
mod report;
mod signature;
mod slots;
mod summary;

pub use program::{
    Analysis, Coercion, DynamicCall, Options, Part, Promotion, analyze, analyze_part, prepare,
};
pub use summary::Summary;
