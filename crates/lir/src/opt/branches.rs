//! Tidies control flow: merges chains of blocks, bypasses empty ones, and turns a branch to a lone
//! panic into a `PanicIf`.

use cranelift_entity::EntityRef;

use super::Context;
use crate::cfg::{Cfg, reverse_postorder};
use crate::{Block, Builder, Callee, Edge, Function, FunctionFlags, Op, Terminator, Value};

pub(super) fn run(builder: &mut Builder) {
    if builder.blocks[builder.entry()].terminator.edges().is_empty() {
        return;
    }
    let cfg = Cfg::new(builder);
    merge_chains(builder, &cfg.order, |block| cfg.incoming(block).len());
    builder.apply_replacements();
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        changed |= bypass_empty_blocks(builder, &cfg, block);
        changed |= simplify_terminator(builder, block);
    }
    if changed {
        let order = reverse_postorder(builder);
        let mut counts = vec![0; builder.blocks.len()];
        let edges = order.iter().flat_map(|&block| builder.blocks[block].terminator.edges());
        edges.for_each(|edge| counts[edge.block.index()] += 1);
        merge_chains(builder, &order, |block| counts[block.index()]);
    }
}

/// Appends to each block the one that only it jumps to, which is left empty and unreachable.
fn merge_chains(builder: &mut Builder, order: &[Block], edges_into: impl Fn(Block) -> usize) {
    for &block in order {
        while let Terminator::Jump(edge) = &builder.blocks[block].terminator
            && edges_into(edge.block) == 1
        {
            let Edge { block: next, args } = edge.clone();
            let next = &mut builder.blocks[next];
            let (params, insts, pos) =
                (std::mem::take(&mut next.params), std::mem::take(&mut next.insts), next.pos);
            let terminator = std::mem::replace(&mut next.terminator, Terminator::Unreachable);
            params.into_iter().zip(args).for_each(|(param, arg)| builder.replace(param, arg));
            let data = &mut builder.blocks[block];
            data.insts.extend(insts);
            (data.terminator, data.pos) = (terminator, pos);
        }
    }
}

/// The terminator of the empty block that `edge` leads to, as it runs when entered that way.
fn continuation(function: &Function, edge: &Edge) -> Terminator {
    let target = &function.blocks[edge.block];
    let mut terminator = target.terminator.clone();
    terminator.for_each_value_mut(|value| {
        if let Some(index) = target.params.iter().position(|param| param == value) {
            *value = edge.args[index];
        }
    });
    terminator
}

fn bypass_empty_blocks(function: &mut Function, cfg: &Cfg, block: Block) -> bool {
    let mut changed = false;
    for index in 0..function.blocks[block].terminator.edges().len() {
        let edge = &function.blocks[block].terminator.edges()[index];
        let target = &function.blocks[edge.block];
        // A block that dominates nothing else is the only user of its parameters.
        if target.insts.is_empty()
            && matches!(&target.terminator, Terminator::Jump(next) if !cfg.dominates(edge.block, next.block))
            && let Terminator::Jump(shortcut) = continuation(function, edge)
        {
            function.blocks[block].terminator.edges_mut()[index] = shortcut;
            changed = true;
        }
    }
    changed
}

fn simplify_terminator(builder: &mut Builder, block: Block) -> bool {
    let is_impossible = |edge: &Edge| {
        let target = &builder.blocks[edge.block];
        target.insts.is_empty() && target.terminator == Terminator::Unreachable
    };
    let simpler = match &builder.blocks[block].terminator {
        // With a return of its own, each path shows its results to a caller that inlines it.
        Terminator::Jump(edge) => {
            let target = &builder.blocks[edge.block];
            let only_returns =
                target.insts.is_empty() && matches!(target.terminator, Terminator::Return(_));
            if !only_returns || edge.args.is_empty() {
                return false;
            }
            continuation(builder, edge)
        }
        Terminator::Branch(_, [then, otherwise])
            if then == otherwise || is_impossible(otherwise) =>
        {
            Terminator::Jump(then.clone())
        }
        Terminator::Branch(_, [then, otherwise]) if is_impossible(then) => {
            Terminator::Jump(otherwise.clone())
        }
        test @ Terminator::Switch { value, edges, .. }
            if let Some([less, greater]) = builder.as_ordering(*value) =>
        {
            let edge = |bits| edges[test.edge_for(bits)].clone();
            let [below, equal, above] = [builder.ty(*value).mask(), 0, 1].map(edge);
            if below == equal {
                Terminator::Branch(greater, [above, equal])
            } else {
                builder.pos = builder.blocks[block].pos;
                builder.block = builder.new_block();
                builder.terminate(Terminator::Branch(greater, [above, equal]));
                Terminator::Branch(less, [below, builder.block.into()])
            }
        }
        &Terminator::Branch(condition, _) => return fold_panic(builder, block, condition),
        Terminator::Switch { value, cases, edges }
            if cases.len() > 1 && is_impossible(&edges[cases.len()]) =>
        {
            let kept = cases.len() - 1;
            Terminator::Switch {
                value: *value,
                cases: cases[..kept].to_vec(),
                edges: edges[..=kept].to_vec(),
            }
        }
        _ => return false,
    };
    builder.blocks[block].terminator = simpler;
    true
}

fn fold_panic(builder: &mut Builder, block: Block, condition: Value) -> bool {
    let edges = builder.blocks[block].terminator.edges();
    let lone_panic = |(index, edge): (usize, &Edge)| {
        let target = &builder.blocks[edge.block];
        let &[inst] = &target.insts[..] else { return None };
        let Op::Call(call) = builder.op(inst) else { return None };
        let plain = matches!(call.callee, Callee::Direct(_))
            && call.results.is_empty()
            && call.fixed_args.is_none();
        (plain && target.terminator == Terminator::Unreachable && edge.args.is_empty())
            .then(|| (index, call.clone(), builder.values[inst].pos))
    };
    let Some((index, call, pos)) = edges.iter().enumerate().find_map(lone_panic) else {
        return false;
    };
    let other = edges[1 - index].clone();
    (builder.block, builder.pos) = (block, pos);
    let condition = if index == 0 { condition } else { builder.not(condition) };
    builder.effect(Op::PanicIf(condition, call));
    builder.blocks[block].terminator = Terminator::Jump(other);
    true
}

/// Marks the blocks from which every path panics or makes a cold call. `function` is compact.
pub(super) fn mark_cold(function: &mut Function, context: &dyn Context) {
    function.blocks.values_mut().for_each(|block| block.cold = false);
    for block in function.blocks.keys().skip(1).rev() {
        let data = &function.blocks[block];
        let is_cold = |&inst: &Value| match function.op(inst) {
            Op::Call(call) if let Callee::Direct(callee) = call.callee => {
                context.flags(callee).contains(FunctionFlags::COLD)
            }
            op => *op == Op::Cold,
        };
        let leads_to_cold = !matches!(data.terminator, Terminator::Return(_))
            && data.terminator.edges().iter().all(|edge| function.blocks[edge.block].cold);
        function.blocks[block].cold = leads_to_cold || data.insts.iter().any(is_cold);
    }
}
