//! Writes out every iteration of a short loop whose count is fixed.
//!
//! The count comes from running the loop on its constants, so any iterator will do. The iterations
//! are copied in front of the loop, which folding then finds to be unreachable; a wrong count would
//! only leave it there.

use rustc_hash::FxHashMap;

use super::duplicate::{Duplicate, restore_ssa};
use super::pair::is_slow;
use crate::cfg::{Cfg, Incoming};
use crate::loops::Loops;
use crate::{Block, Builder, Edge, Op, Terminator, Value};

/// With the one that finds the loop to be over.
const MAX_ITERATIONS: usize = 9;
/// The most instructions that may be left of a loop's iterations.
const MAX_INSTS: usize = 320;
const MAX_BLOCKS: usize = 96;
/// A function with more values than this grows no further.
const MAX_VALUES: usize = 8192;

pub(super) fn run(builder: &mut Builder) -> bool {
    if builder.values.len() > MAX_VALUES {
        return false;
    }
    let cfg = Cfg::new(builder);
    let mut duplicates: Vec<Duplicate> = Vec::new();
    let mut taken = Vec::new();
    for (blocks, entry) in candidates(builder, &cfg) {
        if taken.contains(&blocks[0]) || taken.contains(&entry.from) {
            continue;
        }
        let edge = entry.edge_mut(builder).clone();
        let Some(iterations) = Trial::count(builder, &cfg, &blocks, &edge) else { continue };
        let start = (0..iterations)
            .fold(blocks[0], |next, _| copy_iteration(builder, &blocks, next, &mut duplicates));
        entry.edge_mut(builder).block = start;
        taken.extend(blocks);
    }
    if !duplicates.is_empty() {
        restore_ssa(builder, &duplicates);
    }
    !duplicates.is_empty()
}

/// The blocks of each small loop that makes no call, from its header on, and the one way into it.
fn candidates(builder: &Builder, cfg: &Cfg) -> Vec<(Vec<Block>, Incoming)> {
    let loops = Loops::new(builder, cfg);
    let candidate = |&header: &Block| {
        let [entry, back, ..] = *cfg.incoming(header) else { return None };
        let later = cfg.order[cfg.rank(header) as usize..].iter().copied();
        let blocks: Vec<Block> = later.filter(|&block| loops.contains(header, block)).collect();
        let mut insts = blocks.iter().flat_map(|&block| &builder.blocks[block].insts);
        // Copies of an inner loop pay only if `pair` then finds two divisions to do at once.
        let pays = !blocks[1..].iter().any(|&block| cfg.is_loop_header(block))
            || insts.clone().any(|&inst| is_slow(builder, inst));
        let fits = blocks.len() <= MAX_BLOCKS
            && blocks.contains(&back.from)
            && !insts.any(|&inst| matches!(builder.op(inst), Op::Call(_)));
        (pays && fits).then_some((blocks, entry))
    };
    cfg.order.iter().filter(|&&block| cfg.is_loop_header(block)).filter_map(candidate).collect()
}

/// Adds one iteration that goes on to `next`, and returns its first block.
fn copy_iteration(
    builder: &mut Builder,
    blocks: &[Block],
    next: Block,
    duplicates: &mut Vec<Duplicate>,
) -> Block {
    let copies: Vec<_> = blocks.iter().map(|&block| Duplicate::new(builder, block)).collect();
    for copy in &copies {
        for edge in builder.blocks[copy.block].terminator.edges_mut() {
            match blocks.iter().position(|&block| block == edge.block) {
                Some(0) => edge.block = next,
                Some(index) => edge.block = copies[index].block,
                None => {}
            }
        }
    }
    let start = copies[0].block;
    duplicates.extend(copies);
    start
}

/// A run of a loop in which only constants are known.
#[derive(Default)]
struct Trial {
    known: FxHashMap<Value, Value>,
    /// For each block that is still to run, the constant that each parameter gets, if just one.
    pending: FxHashMap<Block, Vec<Option<Value>>>,
    /// How many instructions have run and not folded.
    cost: usize,
}

impl Trial {
    fn count(builder: &mut Builder, cfg: &Cfg, blocks: &[Block], entry: &Edge) -> Option<usize> {
        let mut trial = Trial::default();
        trial.follow(builder, entry);
        for count in 0..=MAX_ITERATIONS {
            let Some(args) = trial.pending.get(&blocks[0]) else { return Some(count) };
            args.iter().find(|arg| arg.is_some())?;
            trial.pending.retain(|&block, _| block == blocks[0]);
            trial.known.clear();
            for &block in blocks {
                let Some(mut args) = trial.pending.remove(&block) else { continue };
                if block != blocks[0] && cfg.is_loop_header(block) {
                    args.clear();
                }
                trial.run_block(builder, block, args);
            }
            (trial.cost <= MAX_INSTS).then_some(())?;
        }
        None
    }

    fn constant(&self, builder: &Builder, value: Value) -> Option<Value> {
        builder.constant(value).map(|_| value).or_else(|| self.known.get(&value).copied())
    }

    fn run_block(&mut self, builder: &mut Builder, block: Block, args: Vec<Option<Value>>) {
        let data = builder.blocks[block].clone();
        self.known.extend(data.params.iter().zip(args).filter_map(|(&it, arg)| Some((it, arg?))));
        for inst in data.insts {
            let mut op = builder.op(inst).clone();
            op.for_each_operand_mut(|it| *it = self.constant(builder, *it).unwrap_or(*it));
            let is_passed = matches!(op, Op::PanicIf(it, _) if builder.constant(it) == Some(0));
            let simpler = builder.values[inst].ty.and_then(|ty| builder.peephole(&mut op, ty));
            self.cost += usize::from(simpler.is_none() && !is_passed);
            self.known.extend(simpler.and_then(|it| Some((inst, self.constant(builder, it)?))));
        }
        let tested = data.terminator.operands().first();
        let bits = tested.and_then(|&it| builder.constant(self.constant(builder, it)?));
        match bits.map(|bits| data.terminator.edge_for(bits)) {
            Some(taken) => self.follow(builder, &data.terminator.edges()[taken]),
            None => {
                self.cost += usize::from(!matches!(data.terminator, Terminator::Jump(_)));
                data.terminator.edges().iter().for_each(|edge| self.follow(builder, edge));
            }
        }
    }

    fn follow(&mut self, builder: &Builder, edge: &Edge) {
        let args: Vec<_> = edge.args.iter().map(|&arg| self.constant(builder, arg)).collect();
        let agreed = self.pending.entry(edge.block).or_insert_with(|| args.clone());
        agreed.iter_mut().zip(args).for_each(|(old, new)| *old = old.filter(|_| *old == new));
    }
}
