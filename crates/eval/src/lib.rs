//! Evaluates constants by interpreting LIR.
//!
//! A constant is computed by the very instructions that would compute it at run time, so the two
//! always agree. This crate knows neither types nor queries: a [`Program`] supplies the code.
//!
//! Invariant: evaluation ends, within limits on steps, calls and memory, and never touches anything
//! outside its own [`memory`].

mod machine;
mod memory;

use std::sync::Arc;

use riddle_base::{Site, Symbol};
use riddle_lir::{Data, Function};

/// The code and data that an evaluation may need. It asks only for what it calls or reads.
pub trait Program {
    /// For a function that panics or cannot run at compile time, the error says so.
    fn function(&self, symbol: Symbol) -> Result<Arc<Function>, Error>;
    fn data(&self, symbol: Symbol) -> Result<Arc<Data>, Error>;
}

/// Why a constant has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// A clause, such as "it divides by zero". Empty if the fault has been reported elsewhere.
    pub message: String,
    /// The instruction at fault, then each call that led to it.
    pub trace: Vec<Site>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), trace: Vec::new() }
    }
}

/// Runs `function`, which writes a value to its one parameter, a pointer.
///
/// `value` gives the name, kind, size and alignment of the result, which comes back first. It is
/// followed by the objects that it points into, which have its kind and are named after it.
pub fn evaluate(program: &dyn Program, function: Symbol, value: &Data) -> Result<Vec<Data>, Error> {
    let mut memory = memory::Memory::new(program);
    let result = memory.allocate(value.size, value.align);
    machine::run(program, &mut memory, function, result)?;
    memory.export(result, value)
}
