//! A body: its locals, its blocks and what its closures capture.

use cranelift_entity::{PrimaryMap, entity_impl};
use riddle_base::{DefId, Site, Span, Symbol};
use riddle_types::Ty;

use crate::{CaptureMode, Place, Statement, Terminator};

/// A variable or temporary. Meaningful only in the [`Body`] that issued it; prints as `_3`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(u32);
entity_impl!(Local, "_");

impl Local {
    /// Holds the result when the body returns. The parameters follow it.
    pub const RESULT: Local = Local(0);

    /// The parameter at `index`. A closure's first one is its environment: the closure itself for
    /// `FnOnce`, and otherwise a reference to it.
    pub fn parameter(index: usize) -> Local {
        Local(index as u32 + 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "bb");

impl Block {
    /// Nothing jumps to the entry.
    pub const ENTRY: Block = Block(0);
}

/// The code of a function, closure, constant, static, promoted expression or shim.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Spans are relative to this definition, or for a closure, to its parent.
    pub def: DefId,
    pub parameter_count: usize,
    pub locals: PrimaryMap<Local, LocalDecl>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The closures that this body builds, with places of this body.
    pub closures: Vec<ClosureCaptures>,
    /// For a closure's body, the name of each field of its environment, such as `point.x`.
    pub captured: Vec<(Symbol, CaptureMode)>,
    /// The borrowed constant expressions, which live in static memory. Each returns the value
    /// itself and shares this body's generics. Their own `Promoted` constants index this list too.
    pub promoted: Vec<Body>,
    /// Whether the source is an `unsafe fun` or holds an `unsafe` block.
    pub uses_unsafe: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalDecl {
    pub ty: Ty,
    pub kind: LocalKind,
    /// Variables have one, and so do parameters whose pattern is a plain name.
    pub name: Option<Symbol>,
    /// False only for a named local that was declared without `mut`.
    pub mutable: bool,
    /// The binding, or the expression whose value a temporary holds.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalKind {
    Result,
    Parameter,
    Variable,
    Temporary,
    /// A temporary on its way into a closure's environment. Its span is the use in the closure.
    Capture,
    /// A shared reference through which a match guard sees the binding of the same name.
    GuardBinding,
    /// Says whether some place holds a value that is yet to be dropped.
    DropFlag,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BlockData {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
}

/// What one closure takes from the body that builds it. Capture `i` is field `i` of the closure.
#[derive(Clone, Debug, PartialEq)]
pub struct ClosureCaptures {
    pub closure: DefId,
    pub captures: Vec<Capture>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capture {
    pub place: Place,
    pub mode: CaptureMode,
    /// The use inside the closure that decided the mode.
    pub span: Span,
}

impl Body {
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Local> + use<> {
        (0..self.parameter_count).map(Local::parameter)
    }

    pub fn result_ty(&self) -> Ty {
        self.locals[Local::RESULT].ty
    }

    /// Where `span`, of this body, is in the program.
    pub fn site(&self, span: Span) -> Site {
        let is_closure = self.def.kind() == riddle_base::DefKind::Closure;
        span.within(self.def.parent().filter(|_| is_closure).unwrap_or(self.def))
    }

    /// For each block, the blocks that jump to it, once for each edge.
    pub fn predecessors(&self) -> PrimaryMap<Block, smallvec::SmallVec<[Block; 4]>> {
        let mut predecessors: PrimaryMap<Block, smallvec::SmallVec<_>> =
            self.blocks.keys().map(|_| smallvec::SmallVec::new()).collect();
        for (block, data) in &self.blocks {
            data.terminator.successors().for_each(|next| predecessors[next].push(block));
        }
        predecessors
    }
}
