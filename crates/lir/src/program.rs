//! A whole program, and the order in which its functions are optimised.

use std::sync::OnceLock;

use rayon::prelude::*;
use riddle_base::Symbol;
use riddle_base::graph::{Buckets, components};
use rustc_hash::FxHashMap;

use crate::opt::{Consumer, Context, Optimized, legalize, optimize};
use crate::{Callee, Data, DataKind, Declared, Function, FunctionFlags, Linkage, Op, specialize};

/// Everything that the exported definitions reach.
#[derive(Default)]
pub struct Program {
    pub definitions: Vec<Definition>,
    /// What C code or the runtime defines.
    pub imports: FxHashMap<Symbol, Declared>,
    /// The Riddle functions that other objects define.
    pub prebuilt: FxHashMap<Symbol, FunctionFlags>,
}

/// What the optimiser did with one function.
pub struct Inlining {
    pub function: Symbol,
    /// The callees whose bodies it took. Its code depends on no other function's body.
    pub inlined: Vec<Symbol>,
    /// Whether most callers would take its own body.
    pub is_small: bool,
}

pub struct Definition {
    pub item: Item,
    pub placement: Placement,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Function(Function),
    Data(Data),
}

/// Which unit a definition would like to be in. Those with the same key stay together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    Fixed(u64),
    /// With its users, if they are all in one unit.
    WithUsers(u64),
    /// With other code that hardly runs.
    Rare(u64),
    /// Away from all code, since it changes whenever a line moves.
    Apart,
}

impl Item {
    pub fn symbol(&self) -> Symbol {
        match self {
            Item::Function(function) => function.symbol,
            Item::Data(data) => data.symbol,
        }
    }

    pub fn linkage(&self) -> Linkage {
        match self {
            Item::Function(function) => function.linkage,
            Item::Data(data) => data.linkage,
        }
    }

    /// Keeps it in the program, under a name that other objects can use.
    pub fn export(&mut self) {
        let (Item::Function(Function { linkage, .. }) | Item::Data(Data { linkage, .. })) = self;
        *linkage = Linkage::Export;
    }

    /// Visits the symbols that this names, perhaps more than once.
    pub fn for_each_reference(&self, mut visit: impl FnMut(Symbol)) {
        match self {
            Item::Data(data) => {
                data.relocations.iter().for_each(|relocation| visit(relocation.target.symbol()))
            }
            Item::Function(function) => {
                for value in function.values.values() {
                    match &value.op {
                        Op::DataAddr(symbol, _)
                        | Op::FuncAddr(symbol)
                        | Op::ThreadLocalAddr(symbol) => visit(*symbol),
                        Op::Call(call) | Op::PanicIf(_, call) => {
                            if let Callee::Direct(symbol) = call.callee {
                                visit(symbol);
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
    }
}

/// Who names whom among a program's definitions, by index.
pub(crate) struct Graph {
    pub index: FxHashMap<Symbol, usize>,
    pub references: Vec<Vec<usize>>,
    /// Those that the exports reach, each after all that it names.
    pub components: Buckets<usize>,
}

impl Graph {
    pub fn new(definitions: &[Definition]) -> Self {
        let index: FxHashMap<Symbol, usize> = definitions
            .iter()
            .enumerate()
            .map(|(index, definition)| (definition.item.symbol(), index))
            .collect();
        let named_by = |definition: &Definition| {
            let mut named = Vec::new();
            definition.item.for_each_reference(|symbol| named.extend(index.get(&symbol)));
            named
        };
        let references: Vec<Vec<usize>> =
            definitions.par_iter().with_min_len(64).map(named_by).collect();
        let roots = (0..definitions.len())
            .filter(|&node| definitions[node].item.linkage() == Linkage::Export);
        let components =
            components(definitions.len(), roots, |node| references[node].iter().copied());
        Self { index, references, components }
    }
}

impl Program {
    /// Optimises every function, callees first, makes it legal, and drops what is no longer used.
    /// The result does not depend on the number of threads.
    pub fn optimize(&mut self, consumer: Consumer) -> Vec<Inlining> {
        let graph = Graph::new(&self.definitions);
        let flags = self.definitions.iter().filter_map(|definition| match &definition.item {
            Item::Function(function) => Some((function.symbol, function.signature.flags)),
            Item::Data(_) => None,
        });
        let flags: FxHashMap<Symbol, FunctionFlags> = flags.chain(self.prebuilt.clone()).collect();
        let schedule =
            Schedule::new(std::mem::take(&mut self.definitions), &graph, &flags, consumer);
        schedule.run();
        let inlining = schedule.nodes.iter().filter_map(|node| Some(node.output.get()?.inlining()));
        let inlining = inlining.collect();
        self.definitions = schedule.finish();
        self.remove_unused();
        let context = FlagsOnly { flags: &flags, consumer };
        if consumer == Consumer::Optimizing {
            specialize::run(&mut self.definitions, &context);
        }
        let legal = |Definition { item, placement }| match item {
            Item::Function(function) => {
                Definition { item: Item::Function(legalize(function, &context)), placement }
            }
            item => Definition { item, placement },
        };
        self.definitions =
            std::mem::take(&mut self.definitions).into_par_iter().map(legal).collect();
        inlining
    }

    /// Drops what no export reaches.
    pub fn remove_unused(&mut self) {
        let mut used = vec![false; self.definitions.len()];
        Graph::new(&self.definitions)
            .components
            .iter()
            .flatten()
            .for_each(|&node| used[node] = true);
        let mut used = used.into_iter();
        self.definitions.retain(|_| used.next() == Some(true));
    }
}

/// Runs the components in waves: each wave needs only the results of earlier ones.
struct Schedule<'a> {
    graph: &'a Graph,
    base: FlagsOnly<'a>,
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
    fn new(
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
            base: FlagsOnly { flags, consumer },
            nodes,
            waves: Buckets::new(count, waves.iter().copied()),
        }
    }

    fn run(&self) {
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
    }

    fn finish(self) -> Vec<Definition> {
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
        let node = self.schedule.node(symbol).filter(|node| node.placement != Placement::Apart)?;
        node.data.as_ref().filter(|data| data.kind == DataKind::ReadOnly)
    }
}

/// A view of the program that shows no bodies.
struct FlagsOnly<'a> {
    flags: &'a FxHashMap<Symbol, FunctionFlags>,
    consumer: Consumer,
}

impl Context for FlagsOnly<'_> {
    fn consumer(&self) -> Consumer {
        self.consumer
    }

    fn body(&self, _: Symbol) -> Option<&Optimized> {
        None
    }

    fn flags(&self, symbol: Symbol) -> FunctionFlags {
        self.flags.get(&symbol).copied().unwrap_or_default()
    }

    fn constant(&self, _: Symbol) -> Option<&Data> {
        None
    }
}
