//! Optimises functions callees first, and says what each may know of the others meanwhile.

use std::sync::OnceLock;

use rayon::prelude::*;
use riddle_base::Symbol;
use riddle_base::graph::Buckets;
use rustc_hash::FxHashMap;

use crate::opt::{Consumer, Context, Optimized, optimize};
use crate::program::Graph;
use crate::{Data, DataKind, Definition, Function, FunctionFlags, Inlining, Item, Placement};

/// Runs the components in waves: each wave needs only the results of earlier ones.
pub(crate) struct Schedule<'a> {
    graph: &'a Graph,
    base: Outline<'a>,
    nodes: Vec<Node>,
    waves: Buckets<usize>,
}

struct Node {
    placement: Placement,
    component: usize,
    wave: usize,
    data: Option<Data>,
    input: std::sync::Mutex<Option<Function>>,
    output: OnceLock<Optimized>,
}

impl<'a> Schedule<'a> {
    pub fn new(
        definitions: Vec<Definition>,
        graph: &'a Graph,
        flags: &'a FxHashMap<Symbol, FunctionFlags>,
        consumer: Consumer,
    ) -> Self {
        let node = |Definition { item, placement }| {
            let (input, data) = match item {
                Item::Function(function) => (Some(function), None),
                Item::Data(data) => (None, Some(data)),
            };
            Node {
                placement,
                component: usize::MAX,
                wave: 0,
                data,
                input: input.into(),
                output: OnceLock::new(),
            }
        };
        let mut nodes: Vec<Node> = definitions.into_iter().map(node).collect();
        let mut waves = Vec::new();
        for (component, members) in graph.components.iter().enumerate() {
            let named = members.iter().flat_map(|&member| &graph.references[member]);
            let wave = 1 + named.map(|&other| nodes[other].wave).max().unwrap_or(0);
            members.iter().for_each(|&member| {
                (nodes[member].component, nodes[member].wave) = (component, wave)
            });
            waves.push((wave, component));
        }
        let count = waves.iter().map(|&(wave, _)| wave + 1).max().unwrap_or(0);
        Self {
            graph,
            base: Outline::new(flags, consumer),
            nodes,
            waves: Buckets::new(count, waves.iter().copied()),
        }
    }

    pub fn run(&self) -> Vec<Inlining> {
        for wave in self.waves.iter() {
            wave.par_iter().for_each(|&component| {
                for &member in &self.graph.components[component] {
                    let node = &self.nodes[member];
                    if let Some(function) =
                        node.input.lock().ok().and_then(|mut input| input.take())
                    {
                        node.output
                            .get_or_init(|| optimize(function, &Caller { schedule: self, node }));
                    }
                }
            });
        }
        self.nodes.iter().filter_map(|node| Some(node.output.get()?.inlining())).collect()
    }

    pub fn finish(self) -> Vec<Definition> {
        let definition = |node: Node| {
            let function =
                node.output.into_inner().map(|optimized| Item::Function(optimized.function));
            Some(Definition {
                item: function.or(node.data.map(Item::Data))?,
                placement: node.placement,
            })
        };
        self.nodes.into_iter().filter_map(definition).collect()
    }

    fn node(&self, symbol: Symbol) -> Option<&Node> {
        Some(&self.nodes[*self.graph.index.get(&symbol)?])
    }
}

/// The program as one function sees it.
struct Caller<'a> {
    schedule: &'a Schedule<'a>,
    node: &'a Node,
}

impl Context for Caller<'_> {
    fn consumer(&self) -> Consumer {
        self.schedule.base.consumer
    }

    fn body(&self, symbol: Symbol) -> Option<&Optimized> {
        let callee = self.schedule.node(symbol)?;
        // Whether any other is finished would depend on timing.
        let settled = callee.wave < self.node.wave || callee.component == self.node.component;
        callee.output.get().filter(|_| settled)
    }

    fn flags(&self, symbol: Symbol) -> FunctionFlags {
        self.schedule.base.flags(symbol)
    }

    fn constant(&self, symbol: Symbol) -> Option<&Data> {
        let node = self.schedule.node(symbol)?;
        node.data.as_ref().filter(|data| is_foldable(data, node.placement))
    }
}

/// A view of the program that shows no bodies.
pub(crate) struct Outline<'a> {
    flags: &'a FxHashMap<Symbol, FunctionFlags>,
    consumer: Consumer,
    constants: FxHashMap<Symbol, Data>,
}

impl<'a> Outline<'a> {
    pub fn new(flags: &'a FxHashMap<Symbol, FunctionFlags>, consumer: Consumer) -> Self {
        Self { flags, consumer, constants: FxHashMap::default() }
    }

    /// An unrolled loop over a table can then fold what it reads.
    pub fn show_small_constants(&mut self, definitions: &[Definition]) {
        const MAX_BYTES: u64 = 1024;
        for Definition { item, placement } in definitions {
            if let Item::Data(data) = item
                && is_foldable(data, *placement)
                && data.size <= MAX_BYTES
            {
                self.constants.insert(data.symbol, data.clone());
            }
        }
    }
}

/// Code must not take in the contents of a table of positions.
fn is_foldable(data: &Data, placement: Placement) -> bool {
    data.kind == DataKind::ReadOnly && placement != Placement::Apart
}

impl Context for Outline<'_> {
    fn consumer(&self) -> Consumer {
        self.consumer
    }

    fn body(&self, _: Symbol) -> Option<&Optimized> {
        None
    }

    fn flags(&self, symbol: Symbol) -> FunctionFlags {
        self.flags.get(&symbol).copied().unwrap_or_default()
    }

    fn constant(&self, symbol: Symbol) -> Option<&Data> {
        self.constants.get(&symbol)
    }
}
