//! One walk down the dominator tree that folds constants, reuses equal values and loads, decides
//! comparisons from the branches and checks above them, and drops the edges that cannot be taken.
//! This is what removes a bounds or overflow check that a loop's own condition implies.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Context;
use super::memory::{self, Memory};
use crate::cfg::Cfg;
use crate::{
    BinaryOp, Block, Builder, Callee, CastOp, CompareOp, Edge, Op, OverflowOp, Terminator, Type,
    Value,
};

/// Returns whether an indirect call became direct.
pub(super) fn run(builder: &mut Builder, context: &dyn Context) -> bool {
    let cfg = Cfg::new(builder);
    let mut pass = Simplifier {
        arrivals: vec![Arrivals::default(); builder.blocks.len()],
        available: FxHashMap::with_capacity_and_hasher(
            builder.values.len() / 4,
            Default::default(),
        ),
        builder,
        context,
        cfg: &cfg,
        known: SecondaryMap::new(),
        devirtualized: false,
    };
    pass.arrivals[0].count = 1;
    cfg.order.iter().for_each(|&block| pass.block(block));
    pass.devirtualized
}

struct Simplifier<'a> {
    builder: &'a mut Builder,
    context: &'a dyn Context,
    cfg: &'a Cfg,
    arrivals: Vec<Arrivals>,
    /// The value of a pure operation, wherever the block dominates.
    available: FxHashMap<(Op, Type), (Block, Value)>,
    /// The constant that a value equals, wherever the block dominates.
    known: SecondaryMap<Value, Option<(Block, Value)>>,
    devirtualized: bool,
}

/// What the forward edges that can be taken bring to a block.
#[derive(Clone, Default)]
struct Arrivals {
    count: u32,
    /// For each parameter, the argument that all of them agree on.
    args: smallvec::SmallVec<[Option<Value>; 4]>,
    /// The value that the first edge's source tested, and what it was found to be.
    tested: Option<(Value, u128)>,
    memory: Memory,
}

impl Simplifier<'_> {
    fn block(&mut self, block: Block) {
        let Arrivals { count, args, tested, mut memory } =
            std::mem::take(&mut self.arrivals[block.index()]);
        if count == 0 {
            return;
        }
        self.builder.block = block;
        self.merge_params(block, &args);
        if count > 1 || self.cfg.is_loop_header(block) {
            memory = Memory::default();
        } else if let Some((value, bits)) = tested {
            self.learn(value, bits);
        }
        let insts = self.builder.rewrite(block);
        if insts.into_iter().all(|inst| self.inst(inst, &mut memory)) {
            self.terminator(block, memory);
        } else {
            self.builder.terminate(Terminator::Unreachable);
        }
    }

    /// Replaces each parameter that only ever gets one value.
    fn merge_params(&mut self, block: Block, args: &[Option<Value>]) {
        for (index, arg) in args.iter().enumerate() {
            let Some(arg) = *arg else { continue };
            let param = self.builder.blocks[block].params[index];
            let incoming = self.cfg.incoming(block).iter().rev();
            let mut back_edges =
                incoming.take_while(|edge| self.cfg.rank(edge.from) >= self.cfg.rank(block));
            let unchanged = back_edges.all(|back| {
                [param, arg].contains(&self.builder.resolve(back.args(self.builder)[index]))
            });
            if unchanged {
                self.builder.replace(param, arg);
            }
        }
    }

    fn holds_here(&self, fact: Option<(Block, Value)>) -> Option<Value> {
        fact.filter(|&(block, _)| self.cfg.dominates(block, self.builder.block)).map(|fact| fact.1)
    }

    #[inline]
    fn operand(&self, value: Value) -> Value {
        let value = self.builder.resolve(value);
        self.holds_here(self.known[value]).unwrap_or(value)
    }

    /// Returns whether control goes on past `inst`.
    fn inst(&mut self, inst: Value, memory: &mut Memory) -> bool {
        let data = &mut self.builder.values[inst];
        let (mut op, ty) = (std::mem::replace(&mut data.op, Op::Undef), data.ty);
        self.builder.pos = data.pos;
        op.for_each_operand_mut(|operand| *operand = self.operand(*operand));
        let mut goes_on = true;
        if let Some(ty) = ty {
            if let Some(value) = self.existing(&mut op, ty, inst, memory) {
                self.builder.replace(inst, value);
                return true;
            }
        } else {
            let is_indirect = |op: &Op| matches!(op, Op::Call(call) if matches!(call.callee, Callee::Indirect(_)));
            let was_indirect = is_indirect(&op);
            if let Op::MemCopy { .. } = op {
                memory.apply(self.builder, &op);
            }
            if !self.builder.simplify_effect(&mut op) {
                return true;
            }
            self.devirtualized |= was_indirect && !is_indirect(&op);
            match op {
                Op::PanicIf(condition, call) if self.builder.constant(condition).is_some() => {
                    (op, goes_on) = (Op::Call(call), false);
                }
                Op::PanicIf(condition, _) => self.learn(condition, 0),
                Op::Assume(condition) => self.learn(condition, 1),
                _ => {}
            }
        }
        memory.apply(self.builder, &op);
        self.builder.values[inst].op = op;
        self.builder.append(inst);
        goes_on
    }

    /// A value that makes `inst` redundant. If there is none, `inst` becomes that for later ones.
    fn existing(
        &mut self,
        op: &mut Op,
        ty: Type,
        inst: Value,
        memory: &mut Memory,
    ) -> Option<Value> {
        if let Some(value) = self.builder.peephole(op, ty) {
            return Some(value);
        }
        if let Op::Load { addr, offset, .. } = *op {
            if let Some(value) = memory::read_constant(self.builder, self.context, addr, offset, ty)
            {
                return Some(value);
            } else if !memory::is_invariant(self.builder, addr) {
                return memory.load(self.builder, addr, offset, ty, inst);
            }
        } else if !op.is_pure() {
            return None;
        }
        let here = self.builder.block;
        let entry = self.available.entry((op.clone(), ty)).or_insert((here, inst));
        if !self.cfg.dominates(entry.0, here) {
            *entry = (here, inst);
        }
        Some(entry.1).filter(|&value| value != inst)
    }

    /// Records that `value` equals `bits` from here on.
    fn learn(&mut self, value: Value, bits: u128) {
        if self.builder.op(value).is_constant() {
            return;
        }
        let constant = self.builder.bits(self.builder.ty(value), bits);
        self.known[value] = Some((self.builder.block, constant));
        match *self.builder.op(value) {
            Op::Compare(op, a, b) if bits == 1 => self.learn_comparison(op, a, b),
            Op::Compare(op, a, b) => {
                if let Some(negated) = op.negated() {
                    self.learn_comparison(negated, b, a);
                }
            }
            _ => {}
        }
    }

    /// Records what follows from `a op b`.
    fn learn_comparison(&mut self, op: CompareOp, a: Value, b: Value) {
        use CompareOp::*;
        match op {
            Eq | Ne => {
                let is_constant = |value| self.builder.constant(value).is_some();
                let (a, b) =
                    if is_constant(a) || a > b && !is_constant(b) { (b, a) } else { (a, b) };
                if op == Eq && is_constant(b) && self.builder.ty(a).is_int() {
                    self.known[a] = Some((self.builder.block, b));
                } else {
                    self.decide(Op::Compare(Eq, a, b), op == Eq);
                    self.decide(Op::Compare(Ne, a, b), op == Ne);
                }
            }
            SLt | ULt => {
                let (or_equal, add) =
                    if op == SLt { (SLe, OverflowOp::SAdd) } else { (ULe, OverflowOp::UAdd) };
                self.decide(Op::Compare(op, a, b), true);
                self.decide(Op::Compare(or_equal, b, a), false);
                if self.builder.ty(a).is_int() {
                    let one = self.builder.bits(self.builder.ty(a), 1);
                    self.decide(Op::Overflows(add, a, one), false);
                }
                if op == ULt {
                    self.decide(Op::Overflows(OverflowOp::USub, b, a), false);
                }
            }
            ULe => {
                self.decide(Op::Compare(ULe, a, b), true);
                self.decide(Op::Compare(ULt, b, a), false);
                self.decide(Op::Overflows(OverflowOp::USub, b, a), false);
            }
            SLe | FEq | FNe | FLt | FLe => {}
        }
    }

    fn decide(&mut self, question: Op, answer: bool) {
        let answer = self.builder.truth(answer);
        self.available.insert((question, Type::I8), (self.builder.block, answer));
    }

    fn terminator(&mut self, block: Block, memory: Memory) {
        let mut terminator =
            std::mem::replace(&mut self.builder.blocks[block].terminator, Terminator::Unreachable);
        terminator.for_each_value_mut(|value| *value = self.builder.resolve(*value));
        self.builder.pos = self.builder.blocks[block].pos;
        let terminator = match terminator {
            Terminator::Branch(condition, edges) => self.branch(condition, edges),
            Terminator::Switch { value, cases, edges } => self.switch(value, cases, edges),
            other => other,
        };
        for (index, edge) in terminator.edges().iter().enumerate() {
            let tested = match &terminator {
                Terminator::Branch(condition, _) => Some((*condition, (index == 0).into())),
                Terminator::Switch { value, cases, .. } => {
                    cases.get(index).map(|&case| (*value, case))
                }
                _ => None,
            };
            self.arrive(edge, tested, &memory);
        }
        self.builder.terminate(terminator);
    }

    fn arrive(&mut self, edge: &Edge, tested: Option<(Value, u128)>, memory: &Memory) {
        let arrivals = &mut self.arrivals[edge.block.index()];
        arrivals.count += 1;
        if arrivals.count == 1 {
            arrivals.args = edge.args.iter().copied().map(Some).collect();
            arrivals.tested = tested;
            arrivals.memory.clone_from(memory);
            return;
        }
        let function = &*self.builder;
        for (agreed, &arg) in arrivals.args.iter_mut().zip(&edge.args) {
            *agreed = agreed.and_then(|agreed| match (function.op(agreed), function.op(arg)) {
                (Op::Undef, Op::Const(_)) => Some(arg),
                (Op::Const(_), Op::Undef) => Some(agreed),
                _ => (agreed == arg).then_some(arg),
            });
        }
    }

    fn branch(&mut self, condition: Value, [then, otherwise]: [Edge; 2]) -> Terminator {
        let condition = self.operand(condition);
        match *self.builder.op(condition) {
            Op::Const(bits) if bits.get() != 0 => Terminator::Jump(then),
            Op::Const(_) | Op::Undef => Terminator::Jump(otherwise),
            Op::Binary(BinaryOp::Xor, inner, one) if self.builder.constant(one) == Some(1) => {
                self.branch(inner, [otherwise, then])
            }
            _ => Terminator::Branch(condition, [then, otherwise]),
        }
    }

    fn switch(&mut self, value: Value, mut cases: Vec<u128>, mut edges: Vec<Edge>) -> Terminator {
        let value = self.operand(value);
        let taken = |bits| {
            edges[cases.iter().position(|&case| case == bits).unwrap_or(cases.len())].clone()
        };
        match *self.builder.op(value) {
            Op::Const(bits) => Terminator::Jump(taken(bits.get())),
            Op::Select(condition, a, b)
                if let (Some(a), Some(b)) =
                    (self.builder.constant(a), self.builder.constant(b)) =>
            {
                self.branch(condition, [taken(a), taken(b)])
            }
            Op::Cast(CastOp::ZeroExtend, inner)
                if cases.iter().all(|&case| case <= self.builder.ty(inner).mask()) =>
            {
                self.switch(inner, cases, edges)
            }
            _ if cases.is_empty() => Terminator::Jump(edges.remove(0)),
            _ if cases.len() == 1 => {
                let (ty, case) = (self.builder.ty(value), cases.remove(0));
                let mut test = Op::Compare(CompareOp::Eq, value, self.builder.bits(ty, case));
                let condition = self.builder.peephole(&mut test, Type::I8).unwrap_or_else(|| {
                    let earlier =
                        self.holds_here(self.available.get(&(test.clone(), Type::I8)).copied());
                    earlier.unwrap_or_else(|| self.builder.value(test, Type::I8))
                });
                self.branch(condition, [edges.remove(0), edges.remove(0)])
            }
            _ => Terminator::Switch { value, cases, edges },
        }
    }
}
