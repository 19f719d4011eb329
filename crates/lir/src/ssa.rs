//! Turns variables that are assigned many times into SSA values.
//!
//! A read that follows a write in its block gets that value at once. Any other read gets a
//! placeholder, which is settled when the control flow is complete: by the nearest write up the
//! dominator tree, or by a block parameter, added on demand at the writes' dominance frontiers.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use riddle_base::graph::Buckets;

use crate::cfg::Cfg;
use crate::{Block, Builder, Op, Type, Value};

/// Whether so many variables in so many blocks are better left in memory. Their live ranges cost a
/// register allocator the product of the two.
pub fn too_many_variables(variables: usize, blocks: usize) -> bool {
    variables.saturating_mul(blocks) > 1 << 21
}

/// Variables are numbered in the order of their declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

impl Variable {
    /// The variable that was declared `count` after this one.
    pub fn after(self, count: usize) -> Variable {
        Variable(self.0 + count as u32)
    }
}

/// The variables of one function. All of a block's reads and writes must come in one run.
#[derive(Default)]
pub struct Variables {
    latest: PrimaryMap<Variable, (Type, Option<(Block, Value)>)>,
    writes: Vec<Access>,
    reads: Vec<Access>,
}

#[derive(Clone, Copy)]
struct Access {
    variable: Variable,
    block: Block,
    value: Value,
}

impl Variables {
    /// Declares a variable of each type, and returns the first.
    pub fn declare(&mut self, types: impl IntoIterator<Item = Type>) -> Variable {
        let first = self.latest.next_key();
        for ty in types {
            self.latest.push((ty, None));
        }
        first
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.latest[variable].1 = Some((block, value));
        self.writes.push(Access { variable, block, value });
    }

    /// The value of `variable` at the cursor.
    pub fn read(&mut self, builder: &mut Builder, variable: Variable) -> Value {
        let (ty, latest) = &mut self.latest[variable];
        match *latest {
            Some((block, value)) if block == builder.block => value,
            _ if builder.block == builder.entry() => builder.undef(*ty),
            _ => {
                let (block, value) = (builder.block, builder.detached(Op::Param, Some(*ty)));
                *latest = Some((block, value));
                self.reads.push(Access { variable, block, value });
                value
            }
        }
    }

    /// Settles every read, once all blocks are terminated.
    pub fn finish(self, builder: &mut Builder) {
        if !self.reads.is_empty() {
            let cfg = Cfg::new(builder);
            self.finish_with(builder, &cfg);
        }
    }

    pub(crate) fn finish_with(self, builder: &mut Builder, cfg: &Cfg) {
        let group = |accesses: &[Access]| {
            let reachable = accesses.iter().filter(|access| cfg.is_reachable(access.block));
            Buckets::new(
                self.latest.len(),
                reachable.map(|access| (access.variable.index(), *access)),
            )
        };
        let (writes, reads) = (group(&self.writes), group(&self.reads));
        let mut solver = None;
        for (variable, &(ty, _)) in &self.latest {
            let writes = &writes[variable.index()];
            let only =
                writes.last().filter(|last| writes.iter().all(|write| write.block == last.block));
            for read in &reads[variable.index()] {
                let value = match only {
                    Some(only)
                        if only.block != read.block && cfg.dominates(only.block, read.block) =>
                    {
                        only.value
                    }
                    _ => {
                        let solver =
                            solver.get_or_insert_with(|| Solver::new(cfg, builder.blocks.len()));
                        solver.start(variable, ty, writes);
                        solver.solve(builder, read.block)
                    }
                };
                builder.replace(read.value, value);
            }
        }
    }
}

/// Finds the values of one variable at a time.
struct Solver<'a> {
    cfg: &'a Cfg,
    frontiers: Buckets<Block>,
    variable: Option<Variable>,
    ty: Type,
    blocks: Vec<BlockState>,
    /// The blocks whose newest parameter still lacks its arguments.
    pending: Vec<Block>,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The variable that the other fields are about.
    variable: Option<Variable>,
    merges: bool,
    at_start: Option<Value>,
    written: Option<Value>,
}

impl<'a> Solver<'a> {
    fn new(cfg: &'a Cfg, block_count: usize) -> Self {
        let blocks = vec![BlockState::default(); block_count];
        Self {
            cfg,
            frontiers: cfg.frontiers(),
            variable: None,
            ty: Type::I8,
            blocks,
            pending: Vec::new(),
        }
    }

    fn state(
        blocks: &mut [BlockState],
        variable: Option<Variable>,
        block: Block,
    ) -> &mut BlockState {
        let state = &mut blocks[block.index()];
        if state.variable != variable {
            *state = BlockState { variable, ..BlockState::default() };
        }
        state
    }

    fn start(&mut self, variable: Variable, ty: Type, writes: &[Access]) {
        if self.variable.replace(variable) == Some(variable) {
            return;
        }
        self.ty = ty;
        for write in writes {
            if Self::state(&mut self.blocks, self.variable, write.block)
                .written
                .replace(write.value)
                .is_none()
            {
                self.pending.push(write.block);
            }
        }
        while let Some(block) = self.pending.pop() {
            for &join in &self.frontiers[block.index()] {
                let state = Self::state(&mut self.blocks, self.variable, join);
                if !std::mem::replace(&mut state.merges, true) && state.written.is_none() {
                    self.pending.push(join);
                }
            }
        }
    }

    fn solve(&mut self, builder: &mut Builder, block: Block) -> Value {
        let value = self.at_start(builder, block);
        while let Some(join) = self.pending.pop() {
            for incoming in self.cfg.incoming(join) {
                let written = Self::state(&mut self.blocks, self.variable, incoming.from).written;
                let arg = written.unwrap_or_else(|| self.at_start(builder, incoming.from));
                builder.blocks[incoming.from].terminator.edges_mut()[incoming.edge as usize]
                    .args
                    .push(arg);
            }
        }
        value
    }

    fn at_start(&mut self, builder: &mut Builder, start: Block) -> Value {
        let mut block = start;
        let value = loop {
            let state = Self::state(&mut self.blocks, self.variable, block);
            if let Some(value) = state.at_start {
                break value;
            } else if state.merges {
                self.pending.push(block);
                break builder.add_param(block, self.ty);
            } else if block == builder.entry() {
                break builder.undef(self.ty);
            }
            let above = self.cfg.dominator(block);
            match Self::state(&mut self.blocks, self.variable, above).written {
                Some(value) => break value,
                None => block = above,
            }
        };
        // Remember the answer along the way, so that no path is climbed twice.
        let mut below = start;
        while self.blocks[below.index()].at_start.replace(value).is_none() && below != block {
            below = self.cfg.dominator(below);
        }
        value
    }
}
