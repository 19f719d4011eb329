//! The optimiser of one function, whose callees have been optimised already.
//!
//! Its job is to remove the cost of abstraction, so that backends get few instructions: it inlines
//! small functions, takes aggregates out of memory, and folds what that exposes. For a C compiler it
//! also does what that would miss and rustc would not. Vectorising and selecting instructions are
//! the backends'. Each pass is close to linear, and they repeat a
//! bounded number of times.

mod branches;
mod copy;
mod counted;
mod dead;
mod duplicate;
mod heap;
mod inline;
mod legalize;
mod memory;
mod pair;
mod promote;
mod select;
mod simplify;
mod thread;
mod unroll;

use riddle_base::Symbol;

pub(crate) use legalize::legalize;

use crate::{Builder, Data, Function, FunctionFlags, Inlining, Value};

const MAX_ROUNDS: usize = 6;

/// Who will compile the optimised code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Consumer {
    /// A backend that does little more than select instructions.
    Plain,
    /// A compiler with an inliner and loop optimisations of its own.
    Optimizing,
}

/// What the optimiser may know about the rest of the program.
pub trait Context {
    fn consumer(&self) -> Consumer;
    /// The function's optimised body, unless it is foreign or not ready.
    fn body(&self, symbol: Symbol) -> Option<&Optimized>;
    fn flags(&self, symbol: Symbol) -> FunctionFlags;
    /// The object, if it is read-only.
    fn constant(&self, symbol: Symbol) -> Option<&Data>;
}

/// A function with no unused blocks, values or slots, and what its callers' inliner needs to know.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Optimized {
    pub function: Function,
    summary: inline::Summary,
    inlined: Vec<Symbol>,
}

impl Optimized {
    pub(crate) fn inlining(&self) -> Inlining {
        let is_small = self.summary.is_small(&self.function.signature);
        Inlining { function: self.function.symbol, inlined: self.inlined.clone(), is_small }
    }
}

pub fn optimize(function: Function, context: &dyn Context) -> Optimized {
    let _task = function.start_task();
    function.debug_verify("lowering");
    let builder = &mut Builder::from(function);
    let mut callees = Vec::new();
    for round in 1..=MAX_ROUNDS {
        let inlined =
            run(builder, "inlining", |builder| inline::run(builder, context, &mut callees));
        let devirtualized = run(builder, "simplifying", |builder| simplify::run(builder, context));
        sweep(builder);
        if round == MAX_ROUNDS {
            break;
        }
        let threaded = run(builder, "threading jumps", thread::run);
        let demoted = inlined && run(builder, "demoting heap objects", heap::move_to_stack);
        let promoted = run(builder, "promoting slots", promote::run);
        if !(devirtualized || threaded || demoted || promoted) {
            break;
        }
    }
    if context.consumer() == Consumer::Optimizing && run(builder, "selecting", select::run) {
        fold(builder, context);
    }
    let function = finish(builder, context);
    Optimized { summary: inline::Summary::of(&function), function, inlined: callees }
}

/// The function as it is when these parameters have these bits.
pub(crate) fn with_constants(
    function: Function,
    constants: &[(Value, u128)],
    context: &dyn Context,
) -> Function {
    let builder = &mut Builder::from(function);
    for &(param, bits) in constants {
        let constant = builder.bits(builder.ty(param), bits);
        builder.replace(param, constant);
    }
    fold(builder, context);
    finish(builder, context)
}

fn fold(builder: &mut Builder, context: &dyn Context) {
    run(builder, "simplifying", |builder| simplify::run(builder, context));
    sweep(builder);
}

fn sweep(builder: &mut Builder) {
    run(builder, "removing dead code", dead::run);
    run(builder, "tidying branches", branches::run);
}

fn finish(builder: &Builder, context: &dyn Context) -> Function {
    let mut function = copy::compact(builder);
    branches::mark_cold(&mut function, context);
    function
}

/// Runs a pass, which may leave replacements pending.
fn run<T>(builder: &mut Builder, name: &str, pass: impl FnOnce(&mut Builder) -> T) -> T {
    let outcome = pass(builder);
    builder.apply_replacements();
    builder.debug_verify(name);
    outcome
}
