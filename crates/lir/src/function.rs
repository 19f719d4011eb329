//! Functions: blocks, values, stack slots and positions.

use bitflags::bitflags;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use riddle_base::{Site, Symbol, Task};
use smallvec::SmallVec;

use crate::{Linkage, Op, Type};

/// A constant, a parameter or an instruction, with or without a result. Prints as `v3`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// Stack storage that lasts for the whole call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "s");

/// An index into [`Function::positions`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos(u32);
entity_impl!(Pos, "p");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub symbol: Symbol,
    pub linkage: Linkage,
    pub signature: Signature,
    /// The first is the entry. Its parameters are the function's, and nothing jumps to it.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// May hold values that no block uses.
    pub values: PrimaryMap<Value, ValueData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The first is where the function is declared.
    pub positions: PrimaryMap<Pos, Position>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Param>,
    /// Up to two results come back as a C struct of those fields would, unless one is an `I128`.
    /// Foreign code never sees any others, so the backends of a program need only agree on them.
    pub results: Vec<Type>,
    /// A C import with `...` after `params`.
    pub variadic: bool,
    pub flags: FunctionFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub ty: Type,
    pub facts: ParamFacts,
}

bitflags! {
    /// What ownership proves about a pointer parameter.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ParamFacts: u8 {
        const NON_NULL = 1;
        /// C's `restrict`.
        const NO_ALIAS = 2;
        /// Nothing writes to the referent during the call.
        const READ_ONLY = 4;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FunctionFlags: u8 {
        const NO_RETURN = 1;
        const COLD = 2;
        const INLINE_HINT = 4;
        const INLINE_ALWAYS = 8;
        const INLINE_NEVER = 16;
        /// The result points at memory that nothing else does, as with `malloc`.
        const ALLOCATOR = 32;
        /// A named function of the user's, in which they may want to stop.
        const DEBUGGED = 64;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueData {
    pub op: Op,
    /// `None` for an instruction without a value.
    pub ty: Option<Type>,
    pub pos: Pos,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// The terminator's position.
    pub pos: Pos,
    /// Rarely run: it leads only to a panic or to a cold call.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotData {
    /// Never zero.
    pub size: u32,
    pub align: u32,
}

/// Where an instruction was written, and through which calls it was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// `None` in code that the compiler made up.
    pub site: Option<Site>,
    pub inlined_at: Option<Pos>,
}

/// A jump, with a value for each of the target's parameters. They are assigned all at once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub block: Block,
    pub args: Values,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the truth value holds, and otherwise the second.
    Branch(Value, [Edge; 2]),
    /// Takes `edges[i]` if the integer equals `cases[i]`; one more edge, the last, is the default.
    /// Cases are distinct and zero-extended.
    Switch {
        value: Value,
        cases: Vec<u128>,
        edges: Vec<Edge>,
    },
    Return(Values),
    /// Never reached; it follows every call that does not return.
    Unreachable,
}

impl Function {
    /// Until the result is dropped, a fault in the compiler names this function.
    pub fn start_task(&self) -> Task {
        let declared = self.positions.values().next().and_then(|position| position.site);
        Task::start(declared.map(|site| site.owner))
    }

    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    #[inline]
    pub fn op(&self, value: Value) -> &Op {
        &self.values[value].op
    }

    /// The type of an operand.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty.expect("an operand has a type")
    }

    /// The bits of `value`, if it is an [`Op::Const`].
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u128> {
        if let Op::Const(bits) = self.op(value) { Some(bits.get()) } else { None }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self { ty, facts: ParamFacts::empty() }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self { block, args: Values::new() }
    }
}

impl Terminator {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::Unreachable => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::Unreachable => &mut [],
        }
    }

    /// The index of the edge that is taken when the tested value has these bits.
    pub fn edge_for(&self, bits: u128) -> usize {
        match self {
            Terminator::Branch(..) => usize::from(bits == 0),
            Terminator::Switch { cases, .. } => {
                cases.iter().position(|&case| case == bits).unwrap_or(cases.len())
            }
            _ => 0,
        }
    }

    /// The values that the terminator itself reads, which leaves out its edges' arguments.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch { value, .. } => {
                std::slice::from_ref(value)
            }
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        }
    }

    /// Visits the operands and the edges' arguments.
    #[inline]
    pub fn for_each_value_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch { value, .. } => visit(value),
            Terminator::Return(values) => values.iter_mut().for_each(&mut visit),
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(visit);
    }
}
