//! Removes the instructions and block parameters that no effect depends on.

use cranelift_entity::EntityRef;
use riddle_base::graph::Buckets;

use crate::cfg::reverse_postorder;
use crate::{Block, Builder, Function, Op, Value, Values};

pub(super) fn run(builder: &mut Builder) {
    let order = reverse_postorder(builder);
    let live = find_live(builder, &order);
    let is_live = |value: &Value| live[value.index()];
    let has_dead_params =
        |function: &Function, block: Block| !function.blocks[block].params.iter().all(is_live);
    for &block in &order {
        builder.blocks[block].insts.retain(is_live);
        for index in 0..builder.blocks[block].terminator.edges().len() {
            let edge = &builder.blocks[block].terminator.edges()[index];
            if has_dead_params(builder, edge.block) {
                let pairs = builder.blocks[edge.block].params.iter().zip(&edge.args);
                let args: Values =
                    pairs.filter(|(param, _)| is_live(param)).map(|(_, &arg)| arg).collect();
                builder.blocks[block].terminator.edges_mut()[index].args = args;
            }
        }
    }
    for &block in &order[1..] {
        builder.blocks[block].params.retain(|param| is_live(param));
    }
}

fn has_effect(op: &Op) -> bool {
    !op.is_pure() && !matches!(op, Op::Load { .. } | Op::HeapAlloc(_))
}

fn find_live(function: &Function, order: &[Block]) -> Vec<bool> {
    let mut pending: Vec<Value> = Vec::with_capacity(function.values.len() / 2);
    let mut flows = Vec::new();
    for &block in order {
        let data = &function.blocks[block];
        pending.extend(data.insts.iter().filter(|&&inst| has_effect(function.op(inst))));
        pending.extend(data.terminator.operands());
        for edge in data.terminator.edges() {
            let params = function.blocks[edge.block].params.iter().map(|param| param.index());
            flows.extend(params.zip(edge.args.iter().copied()));
        }
    }
    let args =
        (!flows.is_empty()).then(|| Buckets::new(function.values.len(), flows.iter().copied()));
    let mut live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            match (function.op(value), &args) {
                (Op::Param, Some(args)) => pending.extend(&args[value.index()]),
                (op, _) => op.for_each_operand(|operand| pending.push(operand)),
            }
        }
    }
    live
}
