//! Blocks, conditions, loops and jumps.

use riddle_base::Span;
use riddle_hir::{self as hir, ExprId, ExprKind, LogicalOp, MatchSource, Stmt, UnaryOp};
use riddle_types::Ty;

use super::scope::{Exit, Extent};
use super::{Builder, Node};
use crate::{Block, ConstKind, Local, Operand, Place, Rvalue, TerminatorKind};

/// Somewhere that `break`, `continue` or `return` can go.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// The loop or labelled block; `None` for the function.
    expr: Option<ExprId>,
    destination: Place,
    end: Exit,
    start: Exit,
}

impl Target {
    pub(super) fn function(block: Block) -> Target {
        let end = Exit { depth: 0, block };
        Target { expr: None, destination: Local::RESULT.into(), end, start: end }
    }
}

impl Builder<'_> {
    pub(super) fn control_flow(&mut self, destination: Place, node: Node) {
        let span = self.span(node);
        match self.kind(node) {
            ExprKind::Block(block) if block.is_labelled => {
                self.breakable(node.id, destination, |this, target| {
                    this.block(destination, block, span);
                    this.out.goto(target.end.block);
                });
            }
            ExprKind::Block(block) if block.is_const => self.const_block(destination, node, block),
            ExprKind::Block(block) => self.block(destination, block, span),
            &ExprKind::Loop { body, .. } => self.breakable(node.id, destination, |this, target| {
                this.scoped(span, |this| this.discard(this.node(body)));
                this.out.goto(target.start.block);
            }),
            &ExprKind::If { condition, then, otherwise } => self.branch(
                self.node(condition),
                self.hir[then].span,
                |this| this.store_scoped(destination, then),
                |this| otherwise.into_iter().for_each(|it| this.store_scoped(destination, it)),
            ),
            ExprKind::Match { scrutinee, arms, source: MatchSource::ForIterator } => {
                self.scoped(span, |this| this.match_expr(destination, *scrutinee, arms));
            }
            ExprKind::Match { scrutinee, arms, .. } => {
                self.match_expr(destination, *scrutinee, arms)
            }
            &ExprKind::Break { target, value } => self.jump(Some(target), value, span),
            &ExprKind::Return(value) => self.jump(None, value, span),
            &ExprKind::Continue { target } => {
                self.out.span = span;
                self.leave(self.target(Some(target)).start);
            }
            _ => self.truth_value(destination, node),
        }
    }

    /// Evaluates the block at compile time. As with a constant, each use is a copy of its bytes.
    fn const_block(&mut self, destination: Place, node: Node, block: &hir::Block) {
        let (ty, span) = (self.ty(node), self.span(node));
        let reference = Ty::reference(ty, hir::Mutability::Not);
        self.extend_temporaries(node.id, Extent::Static);
        let value = self
            .promote_with(reference, span, |this| this.block(Local::RESULT.into(), block, span));
        let pointer = Place::from(self.temporary(reference, span));
        self.assign(pointer, Rvalue::Use(value), span);
        self.assign(destination, Rvalue::Use(Operand::Copy(pointer.deref(ty))), span);
    }

    fn block(&mut self, destination: Place, block: &hir::Block, span: Span) {
        let was_in_unsafe = self.in_unsafe;
        self.in_unsafe |= block.is_unsafe;
        self.out.body.uses_unsafe |= block.is_unsafe;
        self.scoped(span, |this| {
            for statement in &block.stmts {
                match *statement {
                    Stmt::Let { pat, init, otherwise, span, .. } => {
                        this.let_statement(pat, init, otherwise, span);
                    }
                    Stmt::Expr { expr, .. } => {
                        this.scoped(this.hir[expr].span, |this| this.discard(this.node(expr)));
                    }
                }
            }
            match block.tail {
                Some(tail) => this.store_scoped(destination, tail),
                // Only a block whose statements diverge can lack the value that its type promises.
                None if !this.place_ty(destination).is_unit() => this.diverge(),
                None => {}
            }
        });
        self.in_unsafe = was_in_unsafe;
    }

    fn breakable(
        &mut self,
        expr: ExprId,
        destination: Place,
        write: impl FnOnce(&mut Self, Target),
    ) {
        self.out.span = self.hir[expr].span;
        let target =
            Target { expr: Some(expr), destination, start: self.new_exit(), end: self.new_exit() };
        self.out.goto(target.start.block);
        self.out.block = target.start.block;
        self.frame.targets.push(target);
        write(self, target);
        self.frame.targets.pop();
        self.out.block = target.end.block;
    }

    fn target(&self, expr: Option<ExprId>) -> Target {
        let found = self.frame.targets.iter().rfind(|target| target.expr == expr);
        *found.expect("a jump lies inside its target")
    }

    fn jump(&mut self, target: Option<ExprId>, value: Option<ExprId>, span: Span) {
        let target = self.target(target);
        value.into_iter().for_each(|value| self.store(target.destination, self.node(value)));
        self.out.span = span;
        self.leave(target.end);
    }

    /// What the condition binds, and its `let`s' temporaries, last through `then`, to `then_span`.
    fn branch(
        &mut self,
        condition: Node,
        then_span: Span,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (failure, end) = (self.new_exit(), self.out.new_block());
        self.scoped(then_span, |this| {
            this.condition(condition, failure);
            then(this);
        });
        self.out.goto(end);
        self.out.block = failure.block;
        otherwise(self);
        self.out.goto(end);
        self.out.block = end;
    }

    fn truth_value(&mut self, destination: Place, node: Node) {
        let span = self.span(node);
        let set = |value: bool| {
            let value = Operand::constant(Ty::bool(), ConstKind::Int(value.into()));
            move |this: &mut Self| this.assign(destination, Rvalue::Use(value), span)
        };
        match *self.kind(node) {
            ExprKind::Logical(LogicalOp::And, left, right) => {
                self.branch(
                    self.node(left),
                    span,
                    |this| this.store_scoped(destination, right),
                    set(false),
                );
            }
            ExprKind::Logical(LogicalOp::Or, left, right) => {
                self.branch(self.node(left), span, set(true), |this| {
                    this.store_scoped(destination, right)
                });
            }
            _ => self.branch(node, span, set(true), set(false)),
        }
    }

    /// Goes to `failure` if `node` is false, and carries on if it is true.
    pub(super) fn condition(&mut self, node: Node, failure: Exit) {
        let is_plain = node.steps == 0 && self.inference.item(node.id).is_none();
        match *self.kind(node) {
            ExprKind::Logical(LogicalOp::And, left, right) if is_plain => {
                self.condition(self.node(left), failure);
                self.condition(self.node(right), failure);
            }
            ExprKind::Logical(LogicalOp::Or, left, right) if is_plain => {
                let (second, success) = (self.new_exit(), self.out.new_block());
                self.condition(self.node(left), second);
                self.out.goto(success);
                self.out.block = second.block;
                self.condition(self.node(right), failure);
                self.out.goto(success);
                self.out.block = success;
            }
            ExprKind::Unary(UnaryOp::Not, inner) if is_plain => {
                let success = self.new_exit();
                self.condition(self.node(inner), success);
                let path = self.path_to(failure);
                self.out.goto(path);
                self.out.block = success.block;
            }
            ExprKind::Let(pat, value) => self.let_condition(pat, value, failure),
            _ => {
                let span = self.span(node);
                let condition = self.scoped(span, |this| {
                    let value = this.operand(node);
                    if this.scope_has_cleanups() { this.hold_operand(value, span) } else { value }
                });
                let otherwise = self.path_to(failure);
                self.require(condition, otherwise, span);
            }
        }
    }

    /// Goes to `otherwise` unless `condition` holds.
    pub(super) fn require(&mut self, condition: Operand, otherwise: Block, span: Span) {
        self.out.span = span;
        let then = self.out.new_block();
        self.out.terminate(TerminatorKind::If { condition, then, otherwise });
        self.out.block = then;
    }
}
