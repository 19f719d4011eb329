//! Puts into a function each constant that all its callers pass.
//!
//! A C compiler does this only within a unit, and a divisor or a count that it cannot see makes a
//! loop several times slower. Callers go first, so a constant travels down any chain of calls.

use crate::opt::{Context, with_constants};
use crate::program::Graph;
use crate::{Callee, Definition, Function, Item, Linkage, Op, Type};

/// What the calls seen so far agree on, for each argument.
type Agreed = Option<Vec<Option<(u128, Type)>>>;

pub(crate) fn run(definitions: &mut [Definition], context: &dyn Context) {
    let graph = Graph::new(definitions);
    let mut agreed: Vec<Agreed> = vec![None; definitions.len()];
    for members in graph.components.iter().rev() {
        for &node in members {
            let item = &mut definitions[node].item;
            // Otherwise some of its callers have not been seen.
            let is_settled = item.linkage() != Linkage::Export
                && members.len() == 1
                && !graph.references[node].contains(&node);
            let Item::Function(function) = item else {
                graph.references[node].iter().for_each(|&other| agreed[other] = Some(Vec::new()));
                continue;
            };
            if let Some(args) = agreed[node].take().filter(|_| is_settled) {
                substitute(function, &args, context);
            }
            note_uses(function, &graph, &mut agreed);
        }
    }
}

fn substitute(function: &mut Function, args: &[Option<(u128, Type)>], context: &dyn Context) {
    let params = function.blocks[function.entry()].params.iter().zip(args);
    // A cast of a function pointer can give a call another signature.
    let constants: Vec<_> = params
        .filter_map(|(&param, arg)| {
            arg.filter(|it| it.1 == function.ty(param)).map(|it| (param, it.0))
        })
        .collect();
    if !constants.is_empty() {
        *function = with_constants(function.clone(), &constants, context);
    }
}

fn note_uses(function: &Function, graph: &Graph, agreed: &mut [Agreed]) {
    for value in function.values.values() {
        let (symbol, args) = match &value.op {
            Op::FuncAddr(symbol) => (symbol, &[][..]),
            Op::Call(call) | Op::PanicIf(_, call) => match &call.callee {
                Callee::Direct(symbol) => (symbol, &call.args[..]),
                Callee::Indirect(_) => continue,
            },
            _ => continue,
        };
        let Some(&callee) = graph.index.get(symbol) else { continue };
        let args = args.iter().map(|&arg| Some((function.constant(arg)?, function.ty(arg))));
        agreed[callee] = Some(match agreed[callee].take() {
            Some(old) => args.zip(old).map(|(new, old)| new.filter(|_| new == old)).collect(),
            None => args.collect(),
        });
    }
}
