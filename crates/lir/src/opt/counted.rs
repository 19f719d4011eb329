//! Takes the tests out of an inner loop by working out beforehand how many iterations pass them all.
//!
//! A bounds check, the end of the shorter side of a `zip` and the test for a full vector all compare
//! a counter with a limit that the loop does not change. A copy of the loop runs that many
//! iterations with one exit and none of those tests, which is the shape that a vectoriser needs.
//! The original then runs one iteration, which leaves, panics or grows the vector, and control goes
//! back to the count. So too small a count is always safe.

use rustc_hash::FxHashMap;

use super::memory::{Exposure, is_invariant};
use crate::cfg::Cfg;
use crate::{
    BinaryOp, Block, Builder, CastOp, CompareOp, Edge, Function, Op, Terminator, Type, Value,
    Values,
};

/// The largest loop that is worth having twice.
const MAX_BLOCKS: usize = 16;
const MAX_INSTS: usize = 96;

/// `builder` has its cold blocks marked. Returns whether any loop was copied.
pub(super) fn run(builder: &mut Builder) -> bool {
    let cfg = Cfg::new(builder);
    let headers = cfg.order.iter().filter(|&&block| cfg.is_loop_header(block));
    let loops: Vec<Vec<Block>> =
        headers.filter_map(|&header| hot_body(builder, &cfg, header)).collect();
    if loops.is_empty() {
        return false;
    }
    let exposure = Exposure::new(builder, &cfg);
    let plans: Vec<Plan> =
        loops.into_iter().filter_map(|blocks| Plan::new(builder, &exposure, blocks)).collect();
    for plan in &plans {
        let start = Copier {
            builder,
            plan,
            first: FxHashMap::default(),
            count: None,
            slow: plan.blocks[0].into(),
        }
        .emit();
        for incoming in cfg.incoming(plan.blocks[0]) {
            incoming.edge_mut(builder).block = start;
        }
    }
    !plans.is_empty()
}

/// The blocks of a small innermost loop that run when nothing cold does, in order from `header`.
fn hot_body(function: &Function, cfg: &Cfg, header: Block) -> Option<Vec<Block>> {
    let (mut body, mut next) = (vec![header], 0);
    while let Some(&block) = body.get(next) {
        for from in cfg.incoming(block).iter().map(|incoming| incoming.from) {
            if cfg.dominates(header, from) && !function.blocks[from].cold && !body.contains(&from) {
                body.push(from);
            }
            if body.len() > MAX_BLOCKS {
                return None;
            }
        }
        next += 1;
    }
    body.sort_unstable_by_key(|&block| cfg.rank(block));
    let mut hot = vec![header];
    for &block in &body[1..] {
        if cfg.incoming(block).iter().any(|incoming| hot.contains(&incoming.from)) {
            hot.push(block);
        }
    }
    let insts = || hot.iter().flat_map(|&block| &function.blocks[block].insts);
    let is_plain = |&inst: &Value| {
        function.op(inst).is_pure()
            || matches!(
                function.op(inst),
                Op::Load { .. } | Op::Store { .. } | Op::PanicIf(..) | Op::Assume(_)
            )
    };
    let is_innermost = !hot[1..].iter().any(|&block| cfg.is_loop_header(block));
    (is_innermost && insts().count() <= MAX_INSTS && insts().all(is_plain)).then_some(hot)
}

/// What must be worked out before the copy runs, in the order of the original.
enum Preparation {
    /// A load whose result is the same in every iteration.
    Hoist(Value),
    /// A widened counter, which counts along only until the narrow one wraps.
    Widen(Value),
    /// The iteration goes on if the condition has this truth.
    Test(Value, bool),
}

struct Plan {
    blocks: Vec<Block>,
    /// By how much each value of the loop grows in an iteration; `None` if not by a constant.
    steps: FxHashMap<Value, Option<i64>>,
    /// The argument of each parameter that only one hot edge gives a value to.
    aliases: FxHashMap<Value, Value>,
    preparations: Vec<Preparation>,
    /// The checks that the copy leaves out.
    passed: Vec<Value>,
}

impl Plan {
    fn new(function: &Function, exposure: &Exposure, blocks: Vec<Block>) -> Option<Plan> {
        let mut plan = Plan {
            blocks,
            steps: FxHashMap::default(),
            aliases: FxHashMap::default(),
            preparations: Vec::new(),
            passed: Vec::new(),
        };
        plan.find_counters(function);
        // Until a test that stays, every iteration that is counted gets this far.
        let (mut certain, mut furthest) = (true, 0);
        for index in 0..plan.blocks.len() {
            let data = &function.blocks[plan.blocks[index]];
            let always_runs = furthest <= index;
            for &inst in &data.insts {
                if let Op::PanicIf(condition, _) = *function.op(inst) {
                    let counted = always_runs && plan.add_test(function, condition, false);
                    plan.passed.extend(counted.then_some(inst));
                    certain &= counted;
                } else {
                    let step = plan.step_of(function, exposure, inst, always_runs && certain);
                    plan.steps.insert(inst, step);
                }
            }
            let targets: Vec<_> = data
                .terminator
                .edges()
                .iter()
                .map(|edge| plan.blocks.iter().position(|&block| block == edge.block))
                .collect();
            match (&data.terminator, &targets[..]) {
                (_, [_, ..]) if targets.iter().all(Option::is_some) => {}
                (&Terminator::Branch(condition, _), [then, otherwise])
                    if always_runs && then.or(*otherwise).is_some() =>
                {
                    plan.add_test(function, condition, then.is_some()).then_some(())?;
                }
                _ => return None,
            }
            furthest = targets
                .into_iter()
                .flatten()
                .map(|target| if target == 0 { usize::MAX } else { target })
                .fold(furthest, usize::max);
        }
        let is_counting = |preparation: &&Preparation| matches!(preparation, Preparation::Test(condition, _) if plan.step(*condition) != Some(0));
        let tests = plan
            .preparations
            .iter()
            .filter(|preparation| matches!(preparation, Preparation::Test(..)))
            .count();
        (tests > 1 && plan.preparations.iter().any(|preparation| is_counting(&preparation)))
            .then_some(plan)
    }

    fn edges_to<'a>(
        &'a self,
        function: &'a Function,
        target: Block,
    ) -> impl Iterator<Item = &'a Edge> {
        let edges = self.blocks.iter().flat_map(|&block| function.blocks[block].terminator.edges());
        edges.filter(move |edge| edge.block == target)
    }

    fn find_counters(&mut self, function: &Function) {
        for index in (1..self.blocks.len()).chain([0]) {
            let block = self.blocks[index];
            for (position, &param) in function.blocks[block].params.iter().enumerate() {
                let args: Values = self
                    .edges_to(function, block)
                    .map(|edge| self.original(edge.args[position]))
                    .collect();
                let agreed =
                    args.first().copied().filter(|first| args.iter().all(|arg| arg == first));
                let step =
                    agreed.filter(|_| index == 0).and_then(|next| match *function.op(next) {
                        _ if next == param => Some(0),
                        Op::Binary(BinaryOp::Add, base, by) if self.original(base) == param => {
                            i8::try_from(function.ty(by).signed(function.constant(by)?))
                                .ok()
                                .map(i64::from)
                        }
                        _ => None,
                    });
                self.steps.insert(param, step);
                self.aliases.extend(agreed.filter(|_| index > 0).map(|arg| (param, arg)));
            }
        }
    }

    fn original(&self, value: Value) -> Value {
        self.aliases.get(&value).copied().unwrap_or(value)
    }

    /// What is defined outside the loop does not change.
    fn step(&self, value: Value) -> Option<i64> {
        self.steps.get(&self.original(value)).copied().unwrap_or(Some(0))
    }

    fn step_of(
        &mut self,
        function: &Function,
        exposure: &Exposure,
        inst: Value,
        is_reached: bool,
    ) -> Option<i64> {
        use BinaryOp::*;
        match *function.op(inst) {
            Op::Binary(Add, a, b) => self.step(a)?.checked_add(self.step(b)?),
            Op::Binary(Sub, a, b) => self.step(a)?.checked_sub(self.step(b)?),
            Op::Binary(SDiv | UDiv | SRem | URem, ..) => None,
            Op::Cast(CastOp::SignExtend | CastOp::ZeroExtend, a)
                if matches!(self.step(a)?, 1 | -1) =>
            {
                let is_index = function.ty(a) == Type::I32 && function.ty(inst) == Type::I64;
                is_index.then(|| self.preparations.push(Preparation::Widen(inst))).and(self.step(a))
            }
            Op::Load { addr, .. } if is_reached && self.step(addr)? == 0 => {
                let mut insts = self.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
                let unchanged = is_invariant(function, addr)
                    || !insts
                        .any(|&other| exposure.may_write(function, other, inst, self.blocks[0]));
                unchanged.then(|| self.preparations.push(Preparation::Hoist(inst))).and(Some(0))
            }
            ref op => {
                let mut unchanged = op.is_pure();
                op.for_each_operand(|operand| unchanged &= self.step(operand) == Some(0));
                unchanged.then_some(0)
            }
        }
    }

    fn add_test(&mut self, function: &Function, condition: Value, truth: bool) -> bool {
        let countable =
            self.step(condition) == Some(0) || self.limit(function, condition, truth).is_some();
        self.preparations.extend(countable.then_some(Preparation::Test(condition, truth)));
        countable
    }

    /// Reads `condition == truth` as a counter's comparison with a fixed limit.
    fn limit(&self, function: &Function, condition: Value, truth: bool) -> Option<Limit> {
        let Op::Compare(op, a, b) = *function.op(self.original(condition)) else { return None };
        let (op, low, high) = if truth { (op, a, b) } else { (op.negated()?, b, a) };
        let (counter, step) = match (self.step(low)?, self.step(high)?) {
            (step @ (1 | -1), 0) => (low, step),
            (0, step @ (1 | -1)) => (high, step),
            _ => return None,
        };
        let approaches = (counter == low) == (step == 1);
        let ends = match op {
            CompareOp::Ne | CompareOp::ULt | CompareOp::ULe => true,
            CompareOp::SLt | CompareOp::SLe => approaches,
            _ => false,
        };
        (ends && function.ty(low) <= Type::I64).then_some(Limit {
            op,
            low,
            high,
            counter,
            step,
            approaches,
        })
    }
}

/// The loop goes on while `low op high`, and one of the two is a counter.
struct Limit {
    op: CompareOp,
    low: Value,
    high: Value,
    counter: Value,
    step: i64,
    /// Otherwise the counter moves away from the limit, and the test holds until it wraps.
    approaches: bool,
}

struct Copier<'a> {
    builder: &'a mut Builder,
    plan: &'a Plan,
    /// What the loop's values are in the first iteration.
    first: FxHashMap<Value, Value>,
    /// How many iterations pass the tests so far.
    count: Option<Value>,
    /// The way into the original loop, for when that is none.
    slow: Edge,
}

impl Copier<'_> {
    /// Returns the block that takes the header's place.
    fn emit(mut self) -> Block {
        let header = self.plan.blocks[0];
        self.builder.pos = self.builder.blocks[header].pos;
        let (start, params) = self.builder.block_like(header);
        self.first
            .extend(self.builder.blocks[header].params.iter().copied().zip(params.iter().copied()));
        (self.builder.block, self.slow.args) = (start, params);
        self.plan.preparations.iter().for_each(|preparation| self.prepare(preparation));
        self.copy_loop();
        start
    }

    fn first(&mut self, value: Value) -> Value {
        let value = self.plan.original(value);
        if let Some(&known) = self.first.get(&value) {
            return known;
        } else if !self.plan.steps.contains_key(&value) {
            return value;
        }
        let mut op = self.builder.op(value).clone();
        op.for_each_operand_mut(|operand| *operand = self.first(*operand));
        let first = self.builder.value(op, self.builder.ty(value));
        self.first.insert(value, first);
        first
    }

    /// Goes to the original loop unless `condition` has this truth.
    fn require(&mut self, condition: Value, truth: bool) {
        let next = self.builder.new_block();
        let mut edges = [self.slow.clone(), next.into()];
        edges.rotate_left(truth.into());
        self.builder.terminate(Terminator::Branch(condition, edges));
        self.builder.block = next;
    }

    fn at_most(&mut self, count: Value) {
        let count = self.builder.resize(count, Type::I64, false);
        self.count = Some(self.count.map_or(count, |known| {
            let is_less = self.builder.compare(CompareOp::ULt, count, known);
            self.builder.select(is_less, count, known)
        }));
    }

    fn prepare(&mut self, preparation: &Preparation) {
        match *preparation {
            Preparation::Hoist(load) => _ = self.first(load),
            Preparation::Widen(cast) => {
                let Op::Cast(op, narrow) = *self.builder.op(cast) else { return };
                let first = self.first(narrow);
                let unsigned = self.builder.binary_with(
                    BinaryOp::Xor,
                    first,
                    if op == CastOp::SignExtend { 1 << 31 } else { 0 },
                );
                let room = self.room(unsigned, self.plan.step(narrow) == Some(1));
                self.at_most(room);
                self.first(cast);
            }
            Preparation::Test(condition, truth) => {
                let first = self.first(condition);
                self.require(first, truth);
                if let Some(limit) = self.plan.limit(self.builder, condition, truth) {
                    let count = self.iterations(&limit);
                    self.at_most(count);
                }
            }
        }
    }

    /// How many steps an unsigned counter can take without wrapping.
    fn room(&mut self, counter: Value, upwards: bool) -> Value {
        if upwards { self.builder.unary(crate::UnaryOp::Not, counter) } else { counter }
    }

    /// How many iterations pass a test that the first one does.
    fn iterations(&mut self, limit: &Limit) -> Value {
        let (low, high) = (self.first(limit.low), self.first(limit.high));
        match (limit.op, limit.approaches) {
            (CompareOp::Ne, false) => self.builder.binary(BinaryOp::Sub, low, high),
            (CompareOp::ULe | CompareOp::SLe, true) => {
                // This wraps only if the test can never fail, and zero is safe.
                let gap = self.builder.binary(BinaryOp::Sub, high, low);
                self.builder.binary_with(BinaryOp::Add, gap, 1)
            }
            (_, true) => self.builder.binary(BinaryOp::Sub, high, low),
            (_, false) => {
                let counter = self.first(limit.counter);
                let room = self.room(counter, limit.step == 1);
                self.builder.binary_with(BinaryOp::Add, room, 1)
            }
        }
    }

    fn copy_loop(&mut self) {
        let plan = self.plan;
        let (head, params) = self.builder.block_like(plan.blocks[0]);
        let (done, zero) = (self.builder.add_param(head, Type::I64), self.builder.word(0));
        self.builder.jump(head, &[&self.slow.args[..], &[zero]].concat());
        let mut renamed: FxHashMap<Value, Value> = self.builder.blocks[plan.blocks[0]]
            .params
            .iter()
            .copied()
            .zip(params.iter().copied())
            .collect();
        (self.builder.block, self.slow.args) = (head, params);
        let more =
            self.builder.compare(CompareOp::ULt, done, self.count.expect("a plan has a counter"));
        self.require(more, true);
        let next = self.builder.binary_with(BinaryOp::Add, done, 1);
        let mut copies = vec![self.builder.block];
        for &block in &plan.blocks[1..] {
            let (copy, params) = self.builder.block_like(block);
            renamed.extend(self.builder.blocks[block].params.iter().copied().zip(params));
            copies.push(copy);
        }
        for (&block, &copy) in plan.blocks.iter().zip(&copies) {
            let data = self.builder.blocks[block].clone();
            self.builder.block = copy;
            data.insts
                .iter()
                .filter(|inst| !plan.passed.contains(inst))
                .for_each(|&inst| self.copy_inst(inst, done, &mut renamed));
            let mut terminator = data.terminator;
            if let [only] = terminator
                .edges()
                .iter()
                .filter(|edge| plan.blocks.contains(&edge.block))
                .collect::<Vec<_>>()[..]
            {
                terminator = Terminator::Jump(only.clone());
            }
            terminator
                .for_each_value_mut(|value| *value = renamed.get(value).copied().unwrap_or(*value));
            for edge in terminator.edges_mut() {
                let index = plan.blocks.iter().position(|&block| block == edge.block).unwrap_or(0);
                edge.block = if index == 0 { head } else { copies[index] };
                edge.args.extend((index == 0).then_some(next));
            }
            self.builder.terminate(terminator);
        }
    }

    fn copy_inst(&mut self, inst: Value, done: Value, renamed: &mut FxHashMap<Value, Value>) {
        self.builder.pos = self.builder.values[inst].pos;
        let copy = match (self.first.get(&inst), self.plan.step(inst), self.builder.op(inst)) {
            (Some(&first), Some(0), _) => first,
            (Some(&first), Some(step), Op::Cast(..)) => self.builder.binary(
                if step == 1 { BinaryOp::Add } else { BinaryOp::Sub },
                first,
                done,
            ),
            _ => self.builder.append_copy(inst, |it| renamed.get(&it).copied().unwrap_or(it)),
        };
        renamed.insert(inst, copy);
    }
}
