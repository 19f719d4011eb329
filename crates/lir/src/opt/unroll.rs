//! Writes out every iteration of a short, fixed loop that divides or takes square roots, so that
//! `pair` can find two of them to do at once. The function's other short loops follow, or values
//! would pass between the two in memory. All other unrolling is left to the C compiler.

use rustc_hash::FxHashMap;

use super::pair::is_slow;
use crate::cfg::Cfg;
use crate::loops::{Guard, Loops};
use crate::{Block, Builder, Edge, Function, Op, Terminator, Value, fold};

const MAX_ITERATIONS: usize = 8;
/// The most instructions that a loop may become.
const MAX_INSTS: usize = 512;
/// No function grows past this many values.
const MAX_VALUES: usize = 4096;

/// Unrolls one loop, the outermost that it can. That may fix the count of those inside it.
pub(super) fn run(builder: &mut Builder, is_first: bool) -> bool {
    if builder.values.len() > MAX_VALUES || !builder.values.keys().any(|it| is_slow(builder, it)) {
        return false;
    }
    let cfg = Cfg::new(builder);
    let loops = Loops::new(builder, &cfg);
    let headers = cfg.order.iter().filter(|&&block| cfg.is_loop_header(block));
    let mut plans = headers.filter_map(|&header| Plan::new(builder, &cfg, &loops, header));
    let Some(plan) = plans.find(|plan| plan.is_slow || !is_first) else { return false };
    // Each copy goes in front of the last, and the original only leaves.
    let header = plan.blocks[0];
    let start = (0..plan.iterations).fold(header, |next, _| plan.copy(builder, next));
    for incoming in cfg.incoming(header).iter().filter(|it| !plan.blocks.contains(&it.from)) {
        builder.blocks[incoming.from].terminator.edges_mut()[incoming.edge as usize].block = start;
    }
    builder.blocks[header].terminator = Terminator::Jump(plan.exit);
    true
}

struct Plan {
    /// In order, from the header.
    blocks: Vec<Block>,
    iterations: usize,
    is_slow: bool,
    /// The header's two edges. No other block leaves the loop.
    body: Edge,
    exit: Edge,
}

impl Plan {
    fn new(function: &Function, cfg: &Cfg, loops: &Loops<'_>, header: Block) -> Option<Plan> {
        let iterations = iterations(function, loops, header)?;
        let Terminator::Branch(_, edges) = &function.blocks[header].terminator else { return None };
        let is_inside = |edge: &Edge| loops.contains(header, edge.block);
        let body = edges.iter().find(|edge| is_inside(edge))?.clone();
        let exit = edges.iter().find(|edge| !is_inside(edge))?.clone();
        let mut blocks = cfg.order.clone();
        blocks.retain(|&block| loops.contains(header, block));
        let stays =
            |&block: &Block| function.blocks[block].terminator.edges().iter().all(is_inside);
        let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts).copied();
        let is_slow = insts().any(|inst| is_slow(function, inst));
        let fits = blocks[1..].iter().all(stays)
            && !insts().any(|inst| matches!(function.op(inst), Op::Call(_)))
            && insts().count() * iterations <= MAX_INSTS;
        fits.then_some(Plan { blocks, iterations, is_slow, body, exit })
    }

    /// Adds one iteration that goes on to `next`, and returns its first block.
    fn copy(&self, builder: &mut Builder, next: Block) -> Block {
        let mut renamed: FxHashMap<Value, Value> = FxHashMap::default();
        let mut copies: FxHashMap<Block, Block> = FxHashMap::default();
        for &block in &self.blocks {
            let (copy, params) = builder.block_like(block);
            renamed.extend(builder.blocks[block].params.iter().copied().zip(params));
            copies.insert(block, copy);
        }
        let header = self.blocks[0];
        for &block in &self.blocks {
            let data = builder.blocks[block].clone();
            (builder.block, builder.pos) = (copies[&block], data.pos);
            for &inst in &data.insts {
                let copy = builder.append_copy(inst, &renamed);
                renamed.insert(inst, copy);
            }
            let mut terminator =
                if block == header { Terminator::Jump(self.body.clone()) } else { data.terminator };
            terminator.for_each_value_mut(|value| *value = *renamed.get(value).unwrap_or(value));
            for edge in terminator.edges_mut() {
                edge.block = if edge.block == header { next } else { copies[&edge.block] };
            }
            builder.terminate(terminator);
        }
        copies[&header]
    }
}

/// The count of a loop whose header compares a constant with a counter that starts at one.
fn iterations(function: &Function, loops: &Loops<'_>, header: Block) -> Option<usize> {
    let Guard { op, low, high } = loops.guard(header, header)?;
    let counter = loops.variable(header, low).or_else(|| loops.variable(header, high))?;
    let (&[first], step) = (&counter.firsts[..], counter.step(function)?) else { return None };
    let (ty, mut current) = (function.ty(counter.param), function.constant(first)?);
    for count in 0..=MAX_ITERATIONS {
        let bits = |it| if it == counter.param { Some(current) } else { function.constant(it) };
        if !fold::compare(op, ty, bits(low)?, bits(high)?) {
            return Some(count);
        }
        current = current.wrapping_add_signed(step) & ty.mask();
    }
    None
}
