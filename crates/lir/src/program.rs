//! A whole program, and who names whom in it.

use rayon::prelude::*;
use riddle_base::Symbol;
use riddle_base::graph::{Buckets, components};
use rustc_hash::FxHashMap;

use crate::opt::{Consumer, legalize};
use crate::schedule::{Outline, Schedule};
use crate::{Callee, Data, Declared, Function, FunctionFlags, Linkage, Op, specialize};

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
        let inlining = schedule.run();
        self.definitions = schedule.finish();
        self.remove_unused();
        let mut context = Outline::new(&flags, consumer);
        if consumer == Consumer::Optimizing {
            context.show_small_constants(&self.definitions);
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
