//! Jump threading: an edge that decides the branch at the end of its target skips that branch.
//!
//! This is what dissolves the `Option` between an inlined `next` and the loop that matches on it.
//! The edge gets a copy of the target, which must be small.

use super::duplicate::{Duplicate, Renaming, renamed, restore_ssa};
use crate::cfg::{Cfg, Incoming};
use crate::{Block, Builder, CompareOp, Function, Op, Terminator, Value};

/// The most instructions that are copied for one edge.
const MAX_INSTS: usize = 6;
/// A block with more parameters than this is not worth copying.
const MAX_PARAMS: usize = 32;
/// How far to look back from an edge for what is known about its arguments.
const MAX_DOMINATORS: usize = 6;
const MAX_SCANNED: usize = 16;

/// Returns whether it redirected any edge.
pub(super) fn run(builder: &mut Builder) -> bool {
    let is_candidate = |function: &Function, block: Block| {
        let data = &function.blocks[block];
        matches!(data.terminator, Terminator::Branch(..) | Terminator::Switch { .. })
            && (1..=MAX_PARAMS).contains(&data.params.len())
            && data.insts.len() <= MAX_INSTS
            && data.insts.iter().all(|&inst| {
                let op = function.op(inst);
                op.is_pure() || matches!(op, Op::Load { .. } | Op::Store { .. } | Op::Assume(_))
            })
    };
    if !builder.blocks.keys().skip(1).any(|block| is_candidate(builder, block)) {
        return false;
    }
    let cfg = Cfg::new(builder);
    let mut copies = Vec::new();
    for &block in &cfg.order[1..] {
        if !is_candidate(builder, block) || cfg.is_loop_header(block) {
            continue;
        }
        for &incoming in cfg.incoming(block) {
            if let Some(taken) = decide(builder, &cfg, incoming, block) {
                copies.push(redirect(builder, incoming, block, taken));
            }
        }
    }
    if !copies.is_empty() {
        restore_ssa(builder, &copies);
    }
    !copies.is_empty()
}

/// The index of the edge by which `block` is left when it is entered by `incoming`.
fn decide(builder: &mut Builder, cfg: &Cfg, incoming: Incoming, block: Block) -> Option<usize> {
    let args = incoming.args(builder);
    let mut known: Renaming =
        builder.blocks[block].params.iter().copied().zip(args.iter().copied()).collect();
    for index in 0..builder.blocks[block].insts.len() {
        let inst = builder.blocks[block].insts[index];
        let mut op = builder.op(inst).clone();
        let Some(ty) = builder.values[inst].ty.filter(|_| op.is_pure()) else { continue };
        op.for_each_operand_mut(|operand| *operand = renamed(&known, *operand));
        let value = builder.peephole(&mut op, ty).or_else(|| {
            let Op::Compare(compare @ (CompareOp::Eq | CompareOp::Ne), a, b) = op else {
                return None;
            };
            differ(builder, cfg, incoming, a, b).then(|| builder.truth(compare == CompareOp::Ne))
        });
        known.extend(value.map(|value| (inst, value)));
    }
    let terminator = &builder.blocks[block].terminator;
    Some(terminator.edge_for(builder.constant(renamed(&known, terminator.operands()[0]))?))
}

/// Whether an assumption or a branch on the way to the edge `at` shows that `a != b`.
fn differ(function: &Function, cfg: &Cfg, mut at: Incoming, a: Value, b: Value) -> bool {
    let says = |condition: Value, op| *function.op(condition) == Op::Compare(op, a, b);
    let mut entered_by = Some(at.edge);
    for _ in 0..MAX_DOMINATORS {
        let data = &function.blocks[at.from];
        let tested = match (&data.terminator, entered_by) {
            (&Terminator::Branch(condition, _), Some(0)) => says(condition, CompareOp::Ne),
            (&Terminator::Branch(condition, _), Some(_)) => says(condition, CompareOp::Eq),
            _ => false,
        };
        let mut recent = data.insts.iter().rev().take(MAX_SCANNED).map(|&inst| function.op(inst));
        if tested
            || recent
                .any(|op| matches!(*op, Op::Assume(condition) if says(condition, CompareOp::Ne)))
        {
            return true;
        }
        entered_by = if let [only] = cfg.incoming(at.from) { Some(only.edge) } else { None };
        at.from = cfg.dominator(at.from);
    }
    false
}

/// Sends `incoming` to a duplicate of `original` that always leaves by the edge `taken`.
fn redirect(builder: &mut Builder, incoming: Incoming, original: Block, taken: usize) -> Duplicate {
    let copy = Duplicate::new(builder, original);
    let terminator = &mut builder.blocks[copy.block].terminator;
    *terminator = Terminator::Jump(terminator.edges()[taken].clone());
    incoming.edge_mut(builder).block = copy.block;
    copy
}
