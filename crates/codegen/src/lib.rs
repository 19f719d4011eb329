//! Plain translations of LIR: Cranelift objects, C and LLVM IR.
//!
//! Invariants:
//! - A backend takes one legal [`riddle_lir::Unit`] and decides nothing about the language. Layout
//!   and calling conventions are already explicit, and `heap` makes allocation so for them all.
//! - The output depends on the unit and the [`Options`] alone, and is position-independent.
//! - All units of a program go through the same backend, but that Cranelift may take the rare
//!   units of a program that is otherwise C.

pub mod c;
pub mod cranelift;
mod heap;
mod lines;
pub mod llvm;
mod text;

pub use lines::{Locate, Location};
use riddle_runtime::Runtime;

/// How to translate a unit.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub runtime: Runtime,
    /// Spend compile time on faster code. A C compiler takes this from its own flags.
    pub optimize: bool,
    /// Asks for line tables, and says where code was written.
    pub locate: Option<Locate<'a>>,
}

/// A function that the code generator refused.
#[derive(Debug, thiserror::Error)]
#[error("cannot generate code for `{symbol}`: {reason}")]
pub struct Error {
    pub symbol: String,
    pub reason: String,
}

impl Error {
    fn new(symbol: impl ToString, reason: impl ToString) -> Self {
        Self { symbol: symbol.to_string(), reason: reason.to_string() }
    }
}
