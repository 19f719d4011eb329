//! Generic control-flow graphs over places, with moves checked and drops made explicit.
//!
//! Invariants of every body that leaves this crate:
//! - Nothing unwinds, so calls and drops are plain statements.
//! - A `Drop` statement always runs, on a value that is wholly initialised. Where that depends on
//!   the path taken, it sits behind a test of a `bool` local.
//! - Every block is reachable from the entry, and blocks are numbered in reverse postorder.
//! - A local whose own storage is borrowed has `StorageLive` and `StorageDead` on every path.
//!   Parameters and the result are live from entry to `Return`. Other locals have no markers.
//!
//! Loans are not this crate's business: it checks moves, initialisation, mutability and `unsafe`.

mod body;
mod build;
mod builder;
mod cfg;
mod describe;
mod moves;
mod place;
mod print;
mod queries;
mod statement;
mod verify;
mod visit;

pub use body::{Block, BlockData, Body, Capture, ClosureCaptures, Local, LocalDecl, LocalKind};
pub use build::call_method;
pub use builder::BodyBuilder;
pub use place::{Place, Projection, ProjectionKind};
pub use print::{Annotations, graphviz, print};
pub use queries::{diagnostics, mir};
pub use riddle_infer::CaptureMode;
pub use statement::{
    AggregateKind, Argument, BinaryOp, BorrowKind, Call, Callee, CastKind, Const, ConstKind,
    DropKind, Operand, Rvalue, Statement, StatementKind, Terminator, TerminatorKind, UnaryOp,
};
pub use verify::verify;
pub use visit::Access;
