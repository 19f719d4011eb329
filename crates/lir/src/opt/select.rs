//! Turns a small switch that only picks a constant into arithmetic.
//!
//! `a <= b` on a tuple or a struct ends in one, and a C compiler would make it branches that
//! mispredict on the very data that gets sorted.

use crate::{Builder, CompareOp, Edge, Op, Terminator};

const MAX_CASES: usize = 3;

pub(super) fn run(builder: &mut Builder) -> bool {
    let mut changed = false;
    for block in builder.blocks.keys() {
        let data = &builder.blocks[block];
        let Terminator::Switch { value, cases, edges } = &data.terminator else { continue };
        let picks = |edge: &Edge| {
            edge.block == edges[0].block
                && matches!(edge.args[..], [arg] if matches!(builder.op(arg), Op::Const(_)))
        };
        if cases.len() > MAX_CASES || !edges.iter().all(picks) {
            continue;
        }
        let (value, cases, edges) = (*value, cases.clone(), edges.clone());
        (builder.block, builder.pos) = (block, data.pos);
        let mut picked = edges[cases.len()].args[0];
        for (&case, edge) in cases.iter().zip(&edges) {
            let applies = builder.compare_with(CompareOp::Eq, value, case);
            picked = builder.select(applies, edge.args[0], picked);
        }
        builder.jump(edges[0].block, &[picked]);
        changed = true;
    }
    changed
}
