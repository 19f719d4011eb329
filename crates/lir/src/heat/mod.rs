//! Finds the code that is not worth a slow compiler's time.
//!
//! A function is *rare* if none of its blocks can run more than [`MAX_RARE_RUNS`] times in the life
//! of the process, or if it runs only on the way out through a panic. Counts start at `main` and go
//! down the calls, multiplied by the loops around each. What is recursive, exported, called through
//! a pointer, or in a loop with no evident bound, is hot. A wrong count can cost time, but nothing
//! else.

mod bounds;

use rayon::prelude::*;
use riddle_base::graph::components;
use riddle_base::{Symbol, sym};

use self::bounds::{Bounds, UNBOUNDED};
use crate::program::Graph;
use crate::{
    Block, Call, Callee, Function, FunctionFlags, Item, Linkage, Op, Placement, Program,
    Terminator, Type, Value,
};

/// A C compiler spends some hundred thousand times longer on an instruction than a run of it takes.
const MAX_RARE_RUNS: u128 = 4096;
/// A C compiler's time grows faster than a function, so a larger one must be hot itself to go there.
const MAX_LENDER_VALUES: usize = 4096;

/// Where a definition names another, outside the paths that end in a panic.
struct Mention<'a> {
    target: usize,
    /// Otherwise its address is taken.
    call: Option<(Block, &'a Call)>,
}

/// What the mentions of a definition add up to.
#[derive(Clone, Default)]
struct Demand {
    runs: u128,
    /// A bound on each argument.
    args: Vec<u128>,
    mentions: usize,
    /// A caller that passes the address of a local.
    lender: Option<usize>,
}

impl Program {
    /// Places the rare functions, and the data that only they use, apart from the others.
    pub fn set_rare_code_aside(&mut self) {
        let hot = Survey::new(self).hot();
        for (definition, _) in self.definitions.iter_mut().zip(hot).filter(|&(_, hot)| !hot) {
            if let Placement::Fixed(key) | Placement::WithUsers(key) = definition.placement {
                definition.placement = Placement::Rare(key);
            }
        }
    }
}

struct Survey<'a> {
    program: &'a Program,
    graph: Graph,
}

impl<'a> Survey<'a> {
    fn new(program: &'a Program) -> Self {
        Self { program, graph: Graph::new(&program.definitions) }
    }

    fn item(&self, node: usize) -> &'a Item {
        &self.program.definitions[node].item
    }

    fn hot(&self) -> Vec<bool> {
        let count = self.program.definitions.len();
        let mentions: Vec<_> = (0..count).into_par_iter().map(|node| self.mentions(node)).collect();
        let roots = (0..count).filter(|&node| self.item(node).linkage() == Linkage::Export);
        let mut demands = vec![Demand::default(); count];
        for root in roots.clone() {
            demands[root].runs = if is_main(self.item(root).symbol()) { 1 } else { UNBOUNDED };
        }
        let order = components(count, roots, |node| mentions[node].iter().map(|it| it.target));
        let mut hot: Vec<bool> = (0..count).map(|node| needs_c(self.item(node))).collect();
        for members in order.iter().rev() {
            for &node in members {
                if members.len() > 1 || mentions[node].iter().any(|it| it.target == node) {
                    demands[node].runs = UNBOUNDED;
                }
                hot[node] |= self.pass_on(node, &mentions[node], &mut demands);
            }
        }
        // A C compiler inlines a function's only call, and may then keep what is lent in registers.
        let lenders =
            demands.iter().zip(&hot).filter(|(demand, hot)| **hot && demand.mentions == 1);
        let lenders: Vec<usize> = lenders.filter_map(|(demand, _)| demand.lender).collect();
        lenders.into_iter().for_each(|lender| hot[lender] = true);
        // It also folds what it reads from constants.
        for &node in order.iter().rev().flatten() {
            for &Mention { target, .. } in &mentions[node] {
                hot[target] |= hot[node] && matches!(self.item(target), Item::Data(_));
            }
        }
        hot
    }

    /// Adds to the demand for all that `node` mentions. Returns whether it runs often itself.
    fn pass_on(&self, node: usize, mentions: &[Mention<'_>], demands: &mut [Demand]) -> bool {
        let Item::Function(function) = self.item(node) else {
            mentions.iter().for_each(|mention| demands[mention.target].runs = UNBOUNDED);
            return false;
        };
        let Demand { runs: calls, ref args, .. } = demands[node];
        let bounds = Bounds::new(function, if calls == UNBOUNDED { &[] } else { args });
        let runs = bounds.runs();
        for &Mention { target, call } in mentions {
            let demand = &mut demands[target];
            let Some((block, call)) = call else {
                // The C `main` takes the address of the program's own, to have it called once.
                demand.add(if is_main(function.symbol) { 1 } else { UNBOUNDED }, []);
                continue;
            };
            demand
                .add(calls.saturating_mul(runs[block]), call.args.iter().map(|&it| bounds.of(it)));
            let lends = call.args.iter().any(|&arg| matches!(function.op(arg), Op::Alloca(..)));
            demand.lender = (lends && function.values.len() <= MAX_LENDER_VALUES).then_some(node);
        }
        let most = function.blocks.keys().map(|block| runs[block]).max();
        calls.saturating_mul(most.unwrap_or(1)) > MAX_RARE_RUNS
    }

    fn mentions(&self, node: usize) -> Vec<Mention<'a>> {
        let Item::Function(function) = self.item(node) else {
            let targets = self.graph.references[node].iter();
            return targets.map(|&target| Mention { target, call: None }).collect();
        };
        let mut mentions = Vec::new();
        let mut mention = |symbol, call| {
            mentions.extend(self.graph.index.get(&symbol).map(|&target| Mention { target, call }));
        };
        for (block, data) in &function.blocks {
            if self.ends_in_panic(function, block) {
                continue;
            }
            let mut operands = data.terminator.operands().to_vec();
            operands.extend(data.terminator.edges().iter().flat_map(|edge| &edge.args));
            for &inst in &data.insts {
                match function.op(inst) {
                    Op::PanicIf(_, call) if self.is_panic(call) => continue,
                    Op::Call(call) | Op::PanicIf(_, call) => {
                        if let Callee::Direct(symbol) = call.callee {
                            mention(symbol, Some((block, &**call)));
                        }
                    }
                    &Op::ThreadLocalAddr(symbol) => mention(symbol, None),
                    _ => {}
                }
                function.op(inst).for_each_operand(|operand| operands.push(operand));
            }
            for operand in operands {
                if let Op::FuncAddr(symbol) | Op::DataAddr(symbol, _) = *function.op(operand) {
                    mention(symbol, None);
                }
            }
        }
        mentions
    }

    /// Whether the block does nothing slower than preparing a message before it panics.
    fn ends_in_panic(&self, function: &Function, block: Block) -> bool {
        let data = &function.blocks[block];
        let mut calls = data.insts.iter().filter_map(|&inst| match function.op(inst) {
            Op::Call(call) => Some(call),
            _ => None,
        });
        data.terminator == Terminator::Unreachable
            && calls.next().is_some_and(|first| self.is_panic(first))
    }

    fn is_panic(&self, call: &Call) -> bool {
        let Callee::Direct(symbol) = call.callee else { return false };
        let callee = self.graph.index.get(&symbol).map(|&node| self.item(node));
        matches!(callee, Some(Item::Function(callee))
            if callee.signature.flags.contains(FunctionFlags::COLD | FunctionFlags::NO_RETURN))
    }
}

impl Demand {
    fn add(&mut self, runs: u128, args: impl IntoIterator<Item = u128>) {
        let args = args.into_iter();
        self.args = match self.mentions {
            0 => args.collect(),
            _ => args.zip(&self.args).map(|(new, &known)| new.max(known)).collect(),
        };
        self.runs = self.runs.saturating_add(runs);
        self.mentions += 1;
    }
}

fn is_main(symbol: Symbol) -> bool {
    symbol == sym!("main")
}

/// Compilers disagree on how to pass 128 bits once registers run short, and only C can call a
/// variadic function through a pointer.
fn needs_c(item: &Item) -> bool {
    let Item::Function(function) = item else { return false };
    let is_wide = |values: &[Value]| values.iter().any(|&value| function.ty(value) == Type::I128);
    is_wide(&function.blocks[function.entry()].params)
        || function.values.values().any(|value| match &value.op {
            Op::Call(call) | Op::PanicIf(_, call) => {
                is_wide(&call.args)
                    || call.fixed_args.is_some() && matches!(call.callee, Callee::Indirect(_))
            }
            _ => false,
        })
}
