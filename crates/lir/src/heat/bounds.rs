//! Upper bounds on a function's integers, and so on how often each of its blocks runs in a call.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::loops::{Guard, Loops, Variable};
use crate::{BinaryOp, Block, CompareOp, Function, Op, Value};

/// More than anything that can be counted.
pub(super) const UNBOUNDED: u128 = u128::MAX;

pub(super) struct Bounds<'a> {
    function: &'a Function,
    /// Integers are read as unsigned.
    greatest: SecondaryMap<Value, u128>,
}

impl<'a> Bounds<'a> {
    /// `params` bounds the function's parameters; those past its end may be anything.
    pub fn new(function: &'a Function, params: &[u128]) -> Self {
        let mut bounds = Self { function, greatest: SecondaryMap::with_default(UNBOUNDED) };
        for (&param, &bound) in function.blocks[function.entry()].params.iter().zip(params) {
            bounds.greatest[param] = bound;
        }
        let insts = function.blocks.values().flat_map(|block| &block.insts);
        for &inst in insts.filter(|&&inst| function.values[inst].ty.is_some()) {
            bounds.greatest[inst] = function.bound_from(inst, |operand| bounds.of(operand));
        }
        bounds
    }

    pub fn of(&self, value: Value) -> u128 {
        let bound = self.greatest[value].min(self.function.ty(value).mask());
        self.function.constant(value).unwrap_or(bound)
    }

    /// How often each block can run in one call.
    pub fn runs(&self) -> SecondaryMap<Block, u128> {
        let cfg = Cfg::new(self.function);
        let loops = Loops::new(self.function, &cfg);
        let mut runs = SecondaryMap::<Block, u128>::with_default(1);
        for &block in &cfg.order {
            runs[block] = loops.outer(block).next().map_or(1, |header| runs[header]);
            if cfg.is_loop_header(block) {
                let limits = loops.guards(block).filter_map(|it| self.passes(&loops, block, it));
                let tests = limits.min().map_or(UNBOUNDED, |passes| passes.saturating_add(1));
                runs[block] = runs[block].saturating_mul(tests);
            }
        }
        runs
    }

    /// How many iterations in a row can pass `guard`.
    fn passes(&self, loops: &Loops<'_>, header: Block, guard: Guard) -> Option<u128> {
        let Guard { op, low, high } = guard;
        let rising = loops.variable(header, low).and_then(|it| self.rise(&it, op, high));
        rising.or_else(|| self.fall(&loops.variable(header, high)?, op, low))
    }

    /// The iterations while a counter that goes up by one is `op` than `limit`.
    fn rise(&self, counter: &Variable, op: CompareOp, limit: Value) -> Option<u128> {
        let is_natural = |value| self.of(value) <= self.function.ty(value).mask() / 2;
        let is_bounded = match op {
            CompareOp::ULt | CompareOp::ULe => true,
            CompareOp::SLt | CompareOp::SLe => {
                counter.firsts.iter().copied().chain([limit]).all(is_natural)
            }
            _ => false,
        };
        (is_bounded && counter.step(self.function) == Some(1)).then(|| self.of(limit))
    }

    /// The iterations while `floor` is `op` than a variable that counts down or is divided.
    fn fall(&self, variable: &Variable, op: CompareOp, floor: Value) -> Option<u128> {
        let least = match (op, self.function.constant(floor)?) {
            (CompareOp::ULe, floor @ 1..) => floor,
            (CompareOp::ULt, floor) | (CompareOp::Ne, floor @ 0) => floor.saturating_add(1),
            _ => return None,
        };
        if variable.step(self.function) == Some(-1) {
            return variable.firsts.iter().map(|&first| self.of(first)).max();
        }
        let (quotient, added) = match *self.function.op(variable.next) {
            Op::Binary(BinaryOp::Add, a, b) if self.halves(a, variable) => (a, self.of(b)),
            Op::Binary(BinaryOp::Add, a, b) => (b, self.of(a)),
            _ => (variable.next, 0),
        };
        // It loses a quarter in each iteration, and so more than a bit in three.
        let shrinks = self.halves(quotient, variable) && added <= least / 4;
        shrinks.then(|| u128::from(3 * self.function.ty(variable.param).bits()))
    }

    /// Whether `value` is at most half of `variable`.
    fn halves(&self, value: Value, variable: &Variable) -> bool {
        let Op::Binary(op, a, b) = *self.function.op(value) else { return false };
        a == variable.param
            && matches!(
                (op, self.function.constant(b)),
                (BinaryOp::UDiv, Some(2..)) | (BinaryOp::UShr, Some(1..8))
            )
    }
}
