//! Turns branches that only pick a constant into arithmetic, and asks about an `Ordering` where it
//! is made.
//!
//! `a <= b` on a tuple or a struct compares field by field, joins the `Ordering`s and switches on
//! the result. Left so, it mispredicts on the very data that gets sorted.

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::{Block, Builder, CompareOp, Edge, Op, Terminator, Type, Value};

const MAX_CASES: usize = 3;

pub(super) fn run(builder: &mut Builder) -> bool {
    if builder.blocks.values().skip(1).all(|block| block.params.is_empty()) {
        return false;
    }
    let cfg = Cfg::new(builder);
    let mut orderings = Orderings::find(builder, &cfg);
    let mut changed = false;
    for &block in &cfg.order {
        (builder.block, builder.pos) = (block, builder.blocks[block].pos);
        changed |= orderings.switch_to_branch(builder).is_some();
    }
    if !orderings.params.is_empty() {
        let cfg = Cfg::new(builder);
        for &block in &cfg.order {
            for inst in builder.blocks[block].insts.clone() {
                changed |= orderings.ask_earlier(builder, &cfg, inst).is_some();
            }
        }
    }
    for &block in &cfg.order {
        (builder.block, builder.pos) = (block, builder.blocks[block].pos);
        changed |= pick(builder).is_some();
    }
    changed
}

/// Replaces the terminator at the cursor, if all its edges give one block a constant.
fn pick(builder: &mut Builder) -> Option<()> {
    let terminator = &builder.blocks[builder.block].terminator;
    let (value, cases, edges) = match terminator {
        Terminator::Switch { value, cases, edges } => (*value, &cases[..], &edges[..]),
        Terminator::Branch(condition, edges) => (*condition, &[1][..], &edges[..]),
        _ => return None,
    };
    let picks = |edge: &Edge| {
        edge.block == edges[0].block
            && matches!(edge.args[..], [arg] if matches!(builder.op(arg), Op::Const(_)))
    };
    (cases.len() <= MAX_CASES && edges.iter().all(picks)).then_some(())?;
    let is_truth = matches!(terminator, Terminator::Branch(..));
    let (cases, edges) = (cases.to_vec(), edges.to_vec());
    let mut picked = edges[cases.len()].args[0];
    for (&case, edge) in cases.iter().zip(&edges) {
        let applies =
            if is_truth { value } else { builder.compare_with(CompareOp::Eq, value, case) };
        picked = builder.select(applies, edge.args[0], picked);
    }
    builder.jump(edges[0].block, &[picked]);
    Some(())
}

/// The block parameters that are always -1, 0 or 1, each with its block and its index there.
#[derive(Default)]
struct Orderings {
    params: FxHashMap<Value, (Block, usize)>,
    /// The parameter that holds each comparison of one of those with a constant.
    answers: FxHashMap<Op, Value>,
}

impl Orderings {
    fn find(builder: &Builder, cfg: &Cfg) -> Self {
        let mut found = Self::default();
        for &block in &cfg.order[1..] {
            for (index, &param) in builder.blocks[block].params.iter().enumerate() {
                let mut args =
                    cfg.incoming(block).iter().map(|incoming| incoming.args(builder)[index]);
                let is_made =
                    |arg| builder.as_ordering(arg).is_some() || found.params.contains_key(&arg);
                if builder.ty(param) == Type::I8
                    && args.clone().any(is_made)
                    && args
                        .all(|it| is_made(it) || matches!(builder.constant(it), Some(0 | 1 | 255)))
                {
                    found.params.insert(param, (block, index));
                }
            }
        }
        found
    }

    /// Replaces a switch at the cursor that tells `Less` or `Greater` from the other two.
    fn switch_to_branch(&self, builder: &mut Builder) -> Option<()> {
        let terminator = &builder.blocks[builder.block].terminator;
        let &Terminator::Switch { value, .. } = terminator else { return None };
        self.params.get(&value)?;
        let edge = |bits| terminator.edges()[terminator.edge_for(bits)].clone();
        let (op, edges) = match [255, 0, 1].map(edge) {
            [less, equal, greater] if equal == greater => (CompareOp::SLt, [less, greater]),
            [less, equal, greater] if equal == less => (CompareOp::SLe, [less, greater]),
            _ => return None,
        };
        let condition = builder.compare_with(op, value, 0);
        builder.terminate(Terminator::Branch(condition, edges));
        Some(())
    }

    fn ask_earlier(&mut self, builder: &mut Builder, cfg: &Cfg, inst: Value) -> Option<()> {
        let Op::Compare(op, value, constant) = *builder.op(inst) else { return None };
        builder.constant(constant).filter(|_| self.params.contains_key(&value))?;
        let answer = self.answer(builder, cfg, op, value, constant);
        builder.replace(inst, answer);
        Some(())
    }

    /// `value op with`, worked out on each way into `value`'s block, where it folds.
    fn answer(
        &mut self,
        builder: &mut Builder,
        cfg: &Cfg,
        op: CompareOp,
        value: Value,
        with: Value,
    ) -> Value {
        let Some(&(block, index)) = self.params.get(&value) else {
            return builder.compare(op, value, with);
        };
        if let Some(&known) = self.answers.get(&Op::Compare(op, value, with)) {
            return known;
        }
        for incoming in cfg.incoming(block) {
            let arg = incoming.args(builder)[index];
            builder.block = incoming.from;
            let answer = self.answer(builder, cfg, op, arg, with);
            incoming.edge_mut(builder).args.push(answer);
        }
        let param = builder.add_param(block, Type::I8);
        self.answers.insert(Op::Compare(op, value, with), param);
        param
    }
}
