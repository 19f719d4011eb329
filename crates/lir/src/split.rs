//! Splits an optimised program into units.
//!
//! A definition's unit comes from hashing its key, never from counting what came before it, so an
//! edit leaves most units as they were.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use riddle_base::Symbol;
use riddle_base::intern::content_hash;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::Graph;
use crate::{
    Callee, DataKind, Declaration, Declared, Definition, Function, Item, Linkage, Op, Placement,
    Program, Signature, Unit,
};

impl Item {
    /// Roughly the work that it is for a backend, in values.
    fn weight(&self) -> usize {
        match self {
            Item::Function(function) => function.values.len() + function.blocks.len(),
            Item::Data(data) => data.bytes.len() / 64,
        }
    }

    fn declared(&self) -> Declared {
        match self {
            Item::Function(function) => Declared::Function(function.signature.clone()),
            Item::Data(data) if data.kind == DataKind::ThreadLocal => Declared::ThreadLocal,
            Item::Data(_) => Declared::Data,
        }
    }
}

impl Program {
    /// Units of about `unit_weight` values each, or one unit for a smaller program. What only one
    /// unit names becomes local to it. Those that will take longest come first.
    pub fn split(self, unit_weight: usize) -> Vec<Unit> {
        let Program { mut definitions, imports, prebuilt } = self;
        let graph = Graph::new(&definitions);
        let Assignment { owners, count, first_rare } = assign(&definitions, &graph, unit_weight);
        let mut members = vec![Vec::new(); count];
        let mut shared = vec![false; definitions.len()];
        for &node in graph.components.iter().flatten() {
            members[owners[node]].push(node);
            graph.references[node]
                .iter()
                .for_each(|&other| shared[other] |= owners[other] != owners[node]);
        }
        for (definition, shared) in definitions.iter_mut().zip(shared) {
            let (Item::Function(Function { linkage, .. })
            | Item::Data(crate::Data { linkage, .. })) = &mut definition.item;
            if *linkage != Linkage::Export {
                *linkage = if shared { Linkage::Hidden } else { Linkage::Local };
            }
        }
        let declare = |(unit, members): (usize, &mut Vec<usize>)| {
            members.sort_unstable_by_key(|&node| definitions[node].item.symbol());
            let mut seen = FxHashSet::default();
            let mut declarations = Vec::new();
            for item in members.iter().map(|&node| &definitions[node].item) {
                item.for_each_reference(|symbol| {
                    let defined = graph.index.get(&symbol).copied();
                    if defined.is_none_or(|node| owners[node] != unit) && seen.insert(symbol) {
                        let kind = defined.map(|node| definitions[node].item.declared());
                        let kind = kind.or_else(|| imports.get(&symbol).cloned());
                        let kind = kind.unwrap_or_else(|| support_function(item, symbol));
                        let foreign = defined.is_none() && !prebuilt.contains_key(&symbol);
                        declarations.push(Declaration { symbol, kind, foreign });
                    }
                });
            }
            declarations
        };
        let declarations: Vec<Vec<Declaration>> =
            members.par_iter_mut().enumerate().map(declare).collect();
        let mut items: Vec<Option<Item>> =
            definitions.into_iter().map(|definition| Some(definition.item)).collect();
        let units = members
            .iter()
            .zip(declarations)
            .enumerate()
            .filter(|(_, (members, _))| !members.is_empty());
        let mut units: Vec<Unit> = units
            .map(|(index, (members, declarations))| {
                let mut unit = Unit {
                    name: format!("unit{index}"),
                    is_rare: index >= first_rare,
                    functions: Vec::new(),
                    data: Vec::new(),
                    declarations,
                };
                for item in members.iter().filter_map(|&node| items[node].take()) {
                    match item {
                        Item::Function(function) => unit.functions.push(Arc::new(function)),
                        Item::Data(data) => unit.data.push(Arc::new(data)),
                    }
                }
                unit
            })
            .collect();
        let weight = |unit: &Unit| unit.functions.iter().map(|it| it.values.len()).sum::<usize>();
        units.sort_by_cached_key(|unit| (unit.is_rare, Reverse(weight(unit))));
        units
    }
}

/// A run of units that definitions are spread over by their keys.
struct Pool {
    units: Range<usize>,
    weights: FxHashMap<u64, usize>,
    unit_weight: usize,
}

impl Pool {
    fn new(first: usize, members: impl Iterator<Item = (u64, usize)>, unit_weight: usize) -> Self {
        let mut pool = Self { units: first..first, weights: FxHashMap::default(), unit_weight };
        members.for_each(|(key, weight)| *pool.weights.entry(key).or_default() += weight);
        if !pool.weights.is_empty() {
            pool.units.end += pool.parts(pool.weights.values().sum()) as usize;
        }
        pool
    }

    fn parts(&self, weight: usize) -> u64 {
        weight.div_ceil(self.unit_weight).next_power_of_two() as u64
    }

    fn home(&self, key: u64, item: &Item) -> usize {
        let part = mix(content_hash(&item.symbol())) % self.parts(self.weights[&key]);
        self.units.start + (mix(key).wrapping_add(part) % self.units.len() as u64) as usize
    }
}

/// The unit of each definition.
struct Assignment {
    owners: Vec<usize>,
    count: usize,
    /// The units from here on are rare.
    first_rare: usize,
}

fn assign(definitions: &[Definition], graph: &Graph, unit_weight: usize) -> Assignment {
    let members = |rare: bool| {
        definitions.iter().filter_map(move |definition| match (definition.placement, rare) {
            (Placement::Fixed(key) | Placement::WithUsers(key), false)
            | (Placement::Rare(key), true) => Some((key, definition.item.weight())),
            _ => None,
        })
    };
    let usual = Pool::new(0, members(false), unit_weight);
    let rare = Pool::new(usual.units.end, members(true), unit_weight);
    let apart = if rare.units.end > 1 { rare.units.end } else { 0 };
    let mut owners = vec![0; definitions.len()];
    // For each definition, the unit of its users so far; `Some(None)` if there are several.
    let mut users: Vec<Option<Option<usize>>> = vec![None; definitions.len()];
    for &node in graph.components.iter().rev().flatten() {
        let Definition { item, placement } = &definitions[node];
        let owner = match (*placement, users[node]) {
            (Placement::Apart, _) => apart,
            (Placement::Rare(key), _) => rare.home(key, item),
            (Placement::WithUsers(_), Some(Some(unit))) => unit,
            (Placement::WithUsers(key) | Placement::Fixed(key), _) => usual.home(key, item),
        };
        owners[node] = owner;
        for &other in graph.references[node].iter().filter(|_| !rare.units.contains(&owner)) {
            users[other] = Some(users[other].unwrap_or(Some(owner)).filter(|&unit| unit == owner));
        }
    }
    let first_rare = if rare.units.is_empty() { usize::MAX } else { rare.units.start };
    Assignment { owners, count: apart + 1, first_rare }
}

/// Brings the high bits of a hash down to where a remainder sees them.
fn mix(hash: u64) -> u64 {
    hash ^ hash >> 32
}

/// The declaration of a function that legalising introduced, from how `user` calls it.
fn support_function(user: &Item, symbol: Symbol) -> Declared {
    let mut signature = Signature::default();
    if let Item::Function(function) = user
        && let Some(call) = function.values.values().find_map(|value| match &value.op {
            Op::Call(call) if call.callee == Callee::Direct(symbol) => Some(call),
            _ => None,
        })
    {
        signature.params = call.args.iter().map(|&arg| function.ty(arg).into()).collect();
        signature.results = call.results.iter().map(|&result| function.ty(result)).collect();
    }
    Declared::Function(signature)
}
