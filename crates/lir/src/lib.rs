//! The low-level SSA form (LIR), its printer, its verifier and its optimiser.
//!
//! Invariants:
//! - Every value is a scalar. An aggregate is several values, or bytes behind a pointer.
//! - There is one calling convention, the platform's C one applied to scalars. Lowering has already
//!   turned C structs, strings and slices into scalars, so a backend classifies nothing.
//! - Code holds no file name, line or column. Instructions carry item-relative [`Position`]s, and
//!   panic locations are data of their own, so moving an item changes no function's hash.
//! - Memory is untyped: any access may alias any other, and only atomics need alignment.
//! - The functions of a [`Unit`] are *legal*: they use no operation marked "not legal" here, and
//!   their blocks are all reachable and numbered in reverse postorder.

mod builder;
mod cfg;
pub mod fold;
mod function;
mod heat;
mod loops;
mod op;
mod opt;
mod peephole;
mod pieces;
mod print;
mod program;
mod schedule;
mod specialize;
mod split;
mod ssa;
mod unit;
mod verify;

pub use builder::Builder;
pub use function::{
    Block, BlockData, Edge, Function, FunctionFlags, Param, ParamFacts, Pos, Position, Signature,
    Slot, SlotData, Terminator, Value, ValueData, Values,
};
pub use op::{
    AtomicOp, BinaryOp, Bits, Call, Callee, CastOp, CompareOp, HeapObject, Op, OverflowOp, Type,
    UnaryOp,
};
pub use opt::{Consumer, Context, Optimized, optimize};
pub use pieces::Piece;
pub use program::{Definition, Inlining, Item, Placement, Program};
pub use ssa::{Variable, Variables, too_many_variables};
pub use unit::{Data, DataKind, Declaration, Declared, Linkage, Relocation, Target, Unit};
