//! Scopes: what must be dropped on each way out, and how long temporaries last.
//!
//! Jumps that leave the same scopes for the same block share one chain of drops, so a function with
//! many variables and many early returns stays linear in size.

use riddle_base::{DefKind, Span};
use riddle_hir::{ExprId, ExprKind};
use riddle_types::TyKind;
use rustc_hash::FxHashMap;

use super::Builder;
use crate::{Block, DropKind, Local, Operand, StatementKind};

pub(super) struct Scope {
    cleanups: Vec<Cleanup>,
    /// For each block that a jump goes on to: how many cleanups its chain covers, and its start.
    chains: FxHashMap<Block, (usize, Block)>,
    end: Span,
}

#[derive(Clone, Copy, PartialEq)]
enum Cleanup {
    Drop(Local),
    EndStorage(Local),
}

impl Cleanup {
    fn statement(self) -> StatementKind {
        match self {
            Self::Drop(local) => {
                StatementKind::Drop { place: local.into(), kind: DropKind::ScopeEnd }
            }
            Self::EndStorage(local) => StatementKind::StorageDead(local),
        }
    }
}

/// A block outside every scope from `depth` on.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub depth: usize,
    pub block: Block,
}

/// How long an extended temporary lasts.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Scope(usize),
    Static,
}

impl Builder<'_> {
    /// Runs `write` in a new scope, which ends where `span` does.
    pub(super) fn scoped<R>(&mut self, span: Span, write: impl FnOnce(&mut Self) -> R) -> R {
        let end = span.last_token();
        self.frame.scopes.push(Scope { cleanups: Vec::new(), chains: FxHashMap::default(), end });
        let result = write(self);
        let cleanups = self.frame.scopes.pop().map(|scope| scope.cleanups).unwrap_or_default();
        self.out.span = end;
        cleanups.iter().rev().for_each(|cleanup| self.out.push(cleanup.statement()));
        result
    }

    pub(super) fn innermost_scope(&self) -> usize {
        self.frame.scopes.len() - 1
    }

    pub(super) fn scope_has_cleanups(&self) -> bool {
        !self.frame.scopes[self.innermost_scope()].cleanups.is_empty()
    }

    /// A new block that belongs to the scopes that are open now.
    pub(super) fn new_exit(&mut self) -> Exit {
        Exit { depth: self.frame.scopes.len(), block: self.out.new_block() }
    }

    pub(super) fn schedule_drop(&mut self, local: Local) {
        self.schedule_drop_in(self.innermost_scope(), local);
    }

    pub(super) fn schedule_drop_in(&mut self, scope: usize, local: Local) {
        if self.needs_drop(self.out.body.locals[local].ty) {
            self.frame.scopes[scope].cleanups.push(Cleanup::Drop(local));
        }
    }

    pub(super) fn schedule_storage_end(&mut self, scope: usize, local: Local) {
        self.frame.scopes[scope].cleanups.push(Cleanup::EndStorage(local));
    }

    /// Spares the drop of a temporary that `operand` hands on. Elaboration would remove it too, but
    /// at more cost.
    pub(super) fn release(&mut self, operand: Operand) {
        let Operand::Move(place) = operand else { return };
        if !self.frame.facts[place.local].is_operand || !self.needs_drop(place.ty(&self.out.body)) {
            return;
        }
        let Some(scope) = self.frame.scopes.last_mut() else { return };
        if let Some(index) = scope.cleanups.iter().rposition(|&it| it == Cleanup::Drop(place.local))
        {
            scope.cleanups.remove(index);
            scope.chains.clear();
        }
    }

    /// Notes that some path reaches the end of the innermost scope without running all of it.
    pub(super) fn mark_scope_conditional(&mut self) {
        for cleanup in &self.frame.scopes[self.frame.scopes.len() - 1].cleanups {
            if let Cleanup::Drop(local) = *cleanup {
                self.frame.facts[local].may_be_unassigned = true;
            }
        }
    }

    /// The block that leaves the scopes between here and `exit`, and then goes there.
    pub(super) fn path_to(&mut self, exit: Exit) -> Block {
        let (block, span) = (self.out.block, self.out.span);
        let mut next = exit.block;
        for scope in self.frame.scopes[exit.depth..].iter_mut().filter(|it| !it.cleanups.is_empty())
        {
            let (covered, start) = scope.chains.entry(next).or_insert((0, next));
            if *covered < scope.cleanups.len() {
                self.out.span = scope.end;
                self.out.block = self.out.new_block();
                scope.cleanups[*covered..]
                    .iter()
                    .rev()
                    .for_each(|it| self.out.push(it.statement()));
                self.out.goto(*start);
                (*covered, *start) = (scope.cleanups.len(), self.out.block);
            }
            next = *start;
        }
        (self.out.block, self.out.span) = (block, span);
        next
    }

    /// Jumps to `exit`. What is written next cannot be reached.
    pub(super) fn leave(&mut self, exit: Exit) {
        let path = self.path_to(exit);
        self.out.goto(path);
        self.diverge();
    }

    /// Leaves the current block as it stands, and starts one that nothing reaches.
    pub(super) fn diverge(&mut self) {
        self.out.block = self.out.new_block();
    }

    /// Extends the temporaries that the value of `expr` visibly borrows, as in `let x = &make();`.
    pub(super) fn extend_temporaries(&mut self, expr: ExprId, extent: Extent) {
        let extend = |this: &mut Self, inner| this.extend_temporaries(inner, extent);
        match &self.hir[expr].kind {
            &ExprKind::Ref(_, inner) | &ExprKind::RawRef(_, inner) => {
                extend(self, inner);
                self.extend_place(inner, extent);
            }
            &ExprKind::Cast(inner, _) => extend(self, inner),
            ExprKind::Tuple(parts) | ExprKind::Array(parts) => {
                parts.iter().for_each(|&part| extend(self, part));
            }
            ExprKind::Call { callee, args } if self.constructed_variant(*callee).is_some() => {
                args.iter().for_each(|&part| extend(self, part));
            }
            ExprKind::Struct(literal) => literal.fields.iter().for_each(|it| extend(self, it.1)),
            ExprKind::Block(block) => block.tail.into_iter().for_each(|it| extend(self, it)),
            &ExprKind::If { then, otherwise, .. } => {
                [then].into_iter().chain(otherwise).for_each(|it| extend(self, it));
            }
            ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| extend(self, arm.body)),
            _ => {}
        }
    }

    fn extend_place(&mut self, expr: ExprId, extent: Extent) {
        match self.hir[expr].kind {
            ExprKind::Field(base, _)
            | ExprKind::Index(base, _)
            | ExprKind::Deref(base)
            | ExprKind::Ref(_, base) => self.extend_place(base, extent),
            ExprKind::Local(_) => return,
            _ => {}
        }
        self.extended.insert(expr, extent);
    }

    /// The variant that calling `callee` builds, if it names a constructor.
    pub(super) fn constructed_variant(&self, callee: ExprId) -> Option<u32> {
        let is_path = matches!(self.hir[callee].kind, ExprKind::Path(_));
        match self.inference.adjusted_ty(callee).kind() {
            TyKind::FnDef(def, _) if is_path && def.kind() != DefKind::Function => {
                Some(self.variant_index(def))
            }
            _ => None,
        }
    }
}
