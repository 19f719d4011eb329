//! Starts divisions and square roots as early as they can be, two by two.
//!
//! The processor's divider takes as long for two numbers as for one, and it is what limits such
//! code. C compilers pack them only when the results are stored side by side.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::overwrites;
use crate::{BinaryOp, Builder, Function, Op, Type, UnaryOp, Value};

pub(super) fn is_slow(function: &Function, inst: Value) -> bool {
    matches!(function.op(inst), Op::Unary(UnaryOp::Sqrt, _) | Op::Binary(BinaryOp::FDiv, ..))
        && function.ty(inst) == Type::F64
}

/// When a hoisted instruction runs: after how many slow ones in a row, and as which kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stage(u32, Kind);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Quick,
    Root,
    Quotient,
}

pub(super) fn run(builder: &mut Builder) {
    for block in builder.blocks.keys() {
        let insts = builder.rewrite(block);
        let is_plain = |&inst: &Value| {
            let op = builder.op(inst);
            op.is_pure() || matches!(op, Op::Load { .. } | Op::Store { .. })
        };
        // Nothing moves past a check, a call or an atomic operation.
        let stretches: Vec<_> = insts.chunk_by(|a, b| is_plain(a) && is_plain(b)).collect();
        stretches.into_iter().for_each(|stretch| schedule(builder, stretch));
    }
}

fn schedule(builder: &mut Builder, insts: &[Value]) {
    let stages = stages(builder, insts);
    let (mut early, mut late, mut needed) = (Vec::new(), Vec::new(), FxHashSet::default());
    for &inst in insts.iter().rev() {
        match stages[&inst].filter(|stage| stage.1 != Kind::Quick || needed.contains(&inst)) {
            Some(stage) => {
                builder.op(inst).for_each_operand(|operand| _ = needed.insert(operand));
                early.push((stage, inst));
            }
            None => late.push(inst),
        }
    }
    early.reverse();
    early.sort_by_key(|&(stage, _)| stage);
    for group in early.chunk_by(|a, b| a.0 == b.0).flat_map(|stage| stage.chunks(2)) {
        if let [(Stage(_, Kind::Root | Kind::Quotient), _), _] = group {
            builder.effect(Op::Pair);
        }
        group.iter().for_each(|&(_, inst)| builder.append(inst));
    }
    late.into_iter().rev().for_each(|inst| builder.append(inst));
}

/// The stage of each instruction that may go before all the stores.
fn stages(function: &Function, insts: &[Value]) -> FxHashMap<Value, Option<Stage>> {
    let mut stages: FxHashMap<Value, Option<Stage>> = FxHashMap::default();
    for (index, &inst) in insts.iter().enumerate() {
        let op = function.op(inst);
        let is_free = op.is_pure()
            || matches!(op, Op::Load { .. })
                && !insts[..index].iter().any(|&other| overwrites(function, other, inst));
        let mut depth = is_free.then_some(0);
        op.for_each_operand(|operand| {
            if let Some(&stage) = stages.get(&operand) {
                let ready = stage.map(|Stage(depth, kind)| depth + u32::from(kind != Kind::Quick));
                depth = depth.zip(ready).map(|(depth, ready)| depth.max(ready));
            }
        });
        let kind = match op {
            _ if !is_slow(function, inst) => Kind::Quick,
            Op::Unary(..) => Kind::Root,
            _ => Kind::Quotient,
        };
        stages.insert(inst, depth.map(|depth| Stage(depth, kind)));
    }
    stages
}
