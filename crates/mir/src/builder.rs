//! Writes a body statement by statement.

use cranelift_entity::PrimaryMap;
use riddle_base::{DefId, Span};
use riddle_types::Ty;

use crate::{
    Argument, Block, BlockData, Body, Call, Callee, Local, LocalDecl, LocalKind, Operand, Place,
    Rvalue, Statement, StatementKind, Terminator, TerminatorKind,
};

/// Appends to one block at a time. A block that is never terminated is `Unreachable`.
pub struct BodyBuilder {
    pub body: Body,
    /// Where statements go.
    pub block: Block,
    /// The span of whatever is added next.
    pub span: Span,
}

impl BodyBuilder {
    pub fn new(def: DefId, span: Span, parameters: &[Ty], result: Ty) -> Self {
        let body = Body {
            def,
            parameter_count: parameters.len(),
            locals: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            closures: Vec::new(),
            captured: Vec::new(),
            promoted: Vec::new(),
            uses_unsafe: false,
            span,
        };
        let mut builder = Self { body, block: Block::ENTRY, span };
        builder.new_block();
        builder.local(LocalKind::Result, result);
        for &ty in parameters {
            builder.local(LocalKind::Parameter, ty);
        }
        builder
    }

    pub fn local(&mut self, kind: LocalKind, ty: Ty) -> Local {
        self.body.locals.push(LocalDecl { ty, kind, name: None, mutable: true, span: self.span })
    }

    pub fn temporary(&mut self, ty: Ty) -> Local {
        self.local(LocalKind::Temporary, ty)
    }

    /// A new temporary that holds `value`.
    pub fn compute(&mut self, ty: Ty, value: Rvalue) -> Place {
        let place = self.temporary(ty).into();
        self.assign(place, value);
        place
    }

    pub fn new_block(&mut self) -> Block {
        let terminator = Terminator { kind: TerminatorKind::Unreachable, span: self.span };
        self.body.blocks.push(BlockData { statements: Vec::new(), terminator })
    }

    pub fn push(&mut self, kind: StatementKind) {
        self.body.blocks[self.block].statements.push(Statement { kind, span: self.span });
    }

    pub fn assign(&mut self, place: Place, value: Rvalue) {
        self.push(StatementKind::Assign(place, value));
    }

    pub fn call(
        &mut self,
        destination: Place,
        callee: Callee,
        arguments: impl IntoIterator<Item = Operand>,
    ) {
        let span = self.span;
        let arguments = arguments.into_iter().map(|value| Argument { value, span }).collect();
        let call = Call { callee, arguments, destination, callee_span: span };
        self.push(StatementKind::Call(Box::new(call)));
    }

    /// Ends the current block. Set [`Self::block`] before adding more.
    pub fn terminate(&mut self, kind: TerminatorKind) {
        self.body.blocks[self.block].terminator = Terminator { kind, span: self.span };
    }

    pub fn goto(&mut self, target: Block) {
        self.terminate(TerminatorKind::Goto(target));
    }

    /// The body, with needless jumps and unreachable blocks removed and the rest in order.
    pub fn finish(mut self) -> Body {
        self.body.tidy_blocks();
        self.body
    }
}
