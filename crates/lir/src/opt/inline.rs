//! Chooses the calls to replace by their callee's body.
//!
//! A choice depends only on the caller and the callee, never on who else calls it, so an edit
//! changes the code of nothing but the edited function and its callers.

use cranelift_entity::EntityRef;
use riddle_base::Symbol;

use super::{Consumer, Context, Optimized, copy};
use crate::cfg::reverse_postorder;
use crate::{
    Block, Builder, Call, Callee, Function, FunctionFlags, Op, ParamFacts, Signature, Terminator,
    Type, Value,
};

/// What the code of a call costs, besides one for each argument.
const CALL_COST: u32 = 3;
/// How much larger than a call any callee may be.
const BASE_ALLOWANCE: u32 = 6;
/// More for a callee marked `#[inline]`, or a lambda.
const HINT_ALLOWANCE: u32 = 30;
/// More when an argument is a local's address, since the local may then leave memory.
const SLOT_ALLOWANCE: u32 = 14;
/// More when an argument is a function or a table of them, since calls may then become direct.
const TARGET_ALLOWANCE: u32 = 10;
/// More in a loop of code that a C compiler will get, since the loop may then be unrolled or counted.
const LOOP_ALLOWANCE: u32 = 20;
/// Past this many values, a caller takes only callees that are no larger than their call.
const MAX_CALLER_VALUES: usize = 60_000;
/// A frame larger than this stays out of its callers', which may be recursive.
const MAX_FRAME_BYTES: u64 = 512;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Summary {
    cost: u32,
    has_loop: bool,
    /// Whether it may write to memory.
    writes: bool,
    /// Whether it calls itself, or has a large frame.
    unfit: bool,
}

impl Summary {
    /// `function` is compact.
    pub fn of(function: &Function) -> Self {
        let frame: u64 = function.slots.values().map(|slot| u64::from(slot.size)).sum();
        let mut summary =
            Self { cost: 0, has_loop: false, writes: false, unfit: frame > MAX_FRAME_BYTES };
        for (block, data) in &function.blocks {
            for &inst in &data.insts {
                let op = function.op(inst);
                summary.unfit |=
                    matches!(op, Op::Call(call) if call.callee == Callee::Direct(function.symbol));
                summary.writes |= !op.is_pure()
                    && !matches!(op, Op::Load { .. } | Op::PanicIf(..) | Op::Assume(_));
                summary.cost += cost(op);
            }
            let edges = data.terminator.edges();
            summary.has_loop |= edges.iter().any(|edge| edge.block <= block);
            summary.cost += edges.len().saturating_sub(1) as u32;
        }
        summary
    }

    /// Whether a call that passes the address of a local would be inlined.
    pub fn is_small(&self, signature: &Signature) -> bool {
        let has = |flags| signature.flags.intersects(flags);
        let never = FunctionFlags::INLINE_NEVER | FunctionFlags::COLD | FunctionFlags::NO_RETURN;
        let hint = if has(FunctionFlags::INLINE_HINT) { HINT_ALLOWANCE } else { 0 };
        let limit =
            CALL_COST + signature.params.len() as u32 + BASE_ALLOWANCE + SLOT_ALLOWANCE + hint;
        !self.unfit && !has(never) && (self.cost <= limit || has(FunctionFlags::INLINE_ALWAYS))
    }
}

/// Roughly the machine instructions that `op` takes.
fn cost(op: &Op) -> u32 {
    match op {
        Op::Call(call) => call_cost(call),
        Op::MemCopy { .. } | Op::MemSet { .. } => CALL_COST,
        Op::HeapAlloc(_) => 2 * CALL_COST,
        Op::PanicIf(..) => 2,
        Op::Cast(..) | Op::Compare(..) | Op::Overflows(..) | Op::Assume(_) | Op::Cold => 0,
        _ => 1,
    }
}

fn call_cost(call: &Call) -> u32 {
    CALL_COST + call.args.len() as u32
}

/// How often a call runs, for each run of its function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frequency {
    BeforePanic,
    Once,
    InLoop,
}

/// For each block of `order`, whether an edge goes back over it.
fn within_loops(function: &Function, order: &[Block]) -> Vec<bool> {
    let mut ranks = vec![0; function.blocks.len()];
    order.iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = rank);
    let (mut within, mut earliest) = (vec![false; order.len()], usize::MAX);
    for (rank, &block) in order.iter().enumerate().rev() {
        let targets = function.blocks[block].terminator.edges().iter();
        earliest = targets.map(|edge| ranks[edge.block.index()]).fold(earliest, usize::min);
        within[rank] = earliest <= rank;
    }
    within
}

/// Whether the call makes one number of unknown numbers, so that inlining would simplify nothing.
fn only_saves_a_call(caller: &Builder, call: &Call, flags: FunctionFlags) -> bool {
    let is_unknown_number = |&value: &Value| {
        caller.ty(value) != Type::Ptr && !caller.op(caller.resolve(value)).is_constant()
    };
    (flags - FunctionFlags::DEBUGGED).is_empty()
        && call.results.len() == 1
        && call.args.iter().chain(&call.results).all(is_unknown_number)
}

/// Whether inlining might leave a line of the callee with no code to put a breakpoint on. In a loop,
/// speed outweighs that unless every argument is known.
fn may_fold_away(caller: &Builder, call: &Call, frequency: Frequency) -> bool {
    let mut args = call.args.iter().map(|&arg| caller.op(caller.resolve(arg)));
    match frequency {
        Frequency::InLoop => args.all(|op| op.is_constant() && !matches!(op, Op::Alloca(..))),
        _ => call.args.is_empty() || args.any(Op::is_constant),
    }
}

/// Returns whether it inlined anything, and adds each callee that it did to `inlined`.
pub(super) fn run(builder: &mut Builder, context: &dyn Context, inlined: &mut Vec<Symbol>) -> bool {
    let mut changed = false;
    let order = reverse_postorder(builder);
    for (&block, in_loop) in order.iter().zip(within_loops(builder, &order)) {
        let data = &builder.blocks[block];
        if !data.insts.iter().any(|&inst| matches!(builder.op(inst), Op::Call(_))) {
            continue;
        }
        let end = data.pos;
        let terminator =
            std::mem::replace(&mut builder.blocks[block].terminator, Terminator::Unreachable);
        let frequency = match terminator {
            Terminator::Unreachable if block != builder.entry() => Frequency::BeforePanic,
            _ if in_loop => Frequency::InLoop,
            _ => Frequency::Once,
        };
        for inst in builder.rewrite(block) {
            if let Op::Call(call) = builder.op(inst)
                && let Some(callee) = choose(builder, call, frequency, context)
            {
                let Call { args, results, .. } = (**call).clone();
                builder.pos = builder.values[inst].pos;
                copy::splice(builder, callee, &args, &results);
                inlined.push(callee.symbol);
                changed = true;
            } else {
                builder.append(inst);
            }
        }
        builder.pos = end;
        builder.terminate(terminator);
    }
    changed
}

fn choose<'a>(
    caller: &Builder,
    call: &Call,
    frequency: Frequency,
    context: &'a dyn Context,
) -> Option<&'a Function> {
    let Callee::Direct(symbol) = call.callee else { return None };
    let callee = context.body(symbol)?;
    let (summary, signature) = (&callee.summary, &callee.function.signature);
    let flags = signature.flags;
    if flags.intersects(FunctionFlags::INLINE_NEVER | FunctionFlags::COLD) || summary.unfit {
        return None;
    }
    let is_debugged = context.consumer() == Consumer::Plain && flags == FunctionFlags::DEBUGGED;
    if is_debugged && may_fold_away(caller, call, frequency) {
        return None;
    }
    let mut limit = call_cost(call);
    let may_grow = match frequency {
        Frequency::BeforePanic => false,
        Frequency::Once => {
            context.consumer() == Consumer::Optimizing || !only_saves_a_call(caller, call, flags)
        }
        Frequency::InLoop => true,
    };
    if may_grow && caller.values.len() < MAX_CALLER_VALUES {
        let extra = allowance(caller, call, frequency, callee, context.consumer());
        limit = limit.saturating_add(extra);
    }
    // A cast of a function pointer, or a C declaration, can give a call another signature.
    let types_match = || {
        call.args
            .iter()
            .map(|&arg| caller.ty(arg))
            .eq(signature.params.iter().map(|param| param.ty))
            && call
                .results
                .iter()
                .map(|&result| caller.ty(result))
                .eq(signature.results.iter().copied())
    };
    (summary.cost <= limit && types_match()).then_some(&callee.function)
}

/// Whether inlining would forget that a parameter has no alias, which matters to a loop that writes.
fn hides_facts(caller: &Builder, call: &Call, callee: &Function) -> bool {
    call.args.iter().zip(&callee.signature.params).any(|(&arg, param)| {
        param.facts.contains(ParamFacts::NO_ALIAS)
            && !matches!(caller.op(caller.resolve(arg)), Op::Alloca(..))
    })
}

/// How much the caller may grow by.
fn allowance(
    caller: &Builder,
    call: &Call,
    frequency: Frequency,
    Optimized { function: callee, summary, .. }: &Optimized,
    consumer: Consumer,
) -> u32 {
    let flags = callee.signature.flags;
    if flags.contains(FunctionFlags::INLINE_ALWAYS) {
        return u32::MAX;
    }
    if flags.contains(FunctionFlags::NO_RETURN)
        || summary.has_loop
            && summary.writes
            && consumer == Consumer::Optimizing
            && hides_facts(caller, call, callee)
    {
        return 0;
    }
    let passes =
        |test: fn(&Op) -> bool| call.args.iter().any(|&arg| test(caller.op(caller.resolve(arg))));
    let extras = [
        (frequency == Frequency::InLoop && consumer == Consumer::Optimizing, LOOP_ALLOWANCE),
        (flags.contains(FunctionFlags::INLINE_HINT), HINT_ALLOWANCE),
        (passes(|op| matches!(op, Op::Alloca(..))), SLOT_ALLOWANCE),
        (passes(|op| matches!(op, Op::FuncAddr(_))), TARGET_ALLOWANCE),
    ];
    BASE_ALLOWANCE + extras.iter().filter(|extra| extra.0).map(|extra| extra.1).sum::<u32>()
}
