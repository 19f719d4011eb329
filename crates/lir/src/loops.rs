//! Which loops each block is in, and the test that counts a loop's iterations.

use cranelift_entity::SecondaryMap;

use crate::cfg::{Cfg, Incoming};
use crate::{BinaryOp, Block, CompareOp, Function, Op, Terminator, Value, Values};

/// A loop is named by its header.
pub(crate) struct Loops<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// The innermost loop around each block; for a header, the loop around its own.
    around: SecondaryMap<Block, Option<Block>>,
}

/// Every iteration of a loop that goes on finds `low op high`.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub op: CompareOp,
    pub low: Value,
    pub high: Value,
}

/// A parameter of a loop's header that is updated in one way.
pub(crate) struct Variable {
    pub param: Value,
    /// What it is on each edge into the loop.
    pub firsts: Values,
    pub next: Value,
}

impl Variable {
    /// The constant that each iteration adds.
    pub fn step(&self, function: &Function) -> Option<i128> {
        match *function.op(self.next) {
            Op::Binary(BinaryOp::Add, base, by) if base == self.param => {
                Some(function.ty(by).signed(function.constant(by)?))
            }
            _ => None,
        }
    }
}

impl<'a> Loops<'a> {
    pub fn new(function: &'a Function, cfg: &'a Cfg) -> Self {
        let mut loops = Self { function, cfg, around: SecondaryMap::new() };
        // Inner loops come first, and a walk back through an outer one steps over each.
        for &header in cfg.order.iter().rev().filter(|&&block| cfg.is_loop_header(block)) {
            let mut pending: Vec<Block> = loops.latches(header).collect();
            while let Some(block) = pending.pop() {
                let outermost = loops.outer(block).last().unwrap_or(block);
                if outermost != header {
                    loops.around[outermost] = Some(header);
                    pending.extend(cfg.incoming(outermost).iter().map(|edge| edge.from));
                }
            }
        }
        loops
    }

    /// The loops around `block`, from the inside out, but for the one that it heads.
    pub fn outer(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.around[block], |&header| self.around[header])
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        block == header || self.outer(block).any(|outer| outer == header)
    }

    /// The blocks that jump back to `header`.
    fn latches(&self, header: Block) -> impl Iterator<Item = Block> + use<'a> {
        let cfg = self.cfg;
        let sources = cfg.incoming(header).iter().map(|edge| edge.from);
        sources.filter(move |&from| cfg.rank(from) >= cfg.rank(header))
    }

    /// The tests that stand between the header and every jump back to it.
    pub fn guards(&self, header: Block) -> impl Iterator<Item = Guard> {
        let last = self.latches(header).reduce(|a, b| self.cfg.common_dominator(a, b));
        let upwards = move |&block: &Block| (block != header).then(|| self.cfg.dominator(block));
        std::iter::successors(last, upwards).filter_map(move |block| self.guard(header, block))
    }

    /// The test that ends `block`, if one of its edges leaves the loop.
    fn guard(&self, header: Block, block: Block) -> Option<Guard> {
        let Terminator::Branch(condition, edges) = &self.function.blocks[block].terminator else {
            return None;
        };
        let Op::Compare(op, a, b) = *self.function.op(*condition) else { return None };
        match edges.each_ref().map(|edge| self.contains(header, edge.block)) {
            [true, false] => Some(Guard { op, low: a, high: b }),
            [false, true] => Some(Guard { op: op.negated()?, low: b, high: a }),
            _ => None,
        }
    }

    pub fn variable(&self, header: Block, param: Value) -> Option<Variable> {
        let index = self.function.blocks[header].params.iter().position(|&it| it == param)?;
        let incoming = self.cfg.incoming(header);
        let (entries, back) = incoming.split_at(incoming.len() - self.latches(header).count());
        let arg = |incoming: &Incoming| incoming.args(self.function)[index];
        let next = arg(back.first()?);
        let is_regular = back.iter().all(|incoming| arg(incoming) == next);
        is_regular.then(|| Variable { param, firsts: entries.iter().map(arg).collect(), next })
    }
}
