//! Blocks, statements and everything that branches or jumps.

use riddle_base::Span;
use riddle_diagnostics::{Diagnostic, Location};
use riddle_hir::{
    Arm, Block, ExprId, ExprKind, LangItem, LoopSource, MatchSource, PatId, Stmt, TypeRef,
};
use riddle_types::{Fold, Ty};

use super::branches::{Branches, Joining};
use super::waiting::Node;
use super::{Checker, Expect};

/// Whether control can get past the code that has been checked so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Diverges {
    Maybe,
    /// Because of the expression here.
    Always(Span),
    /// Always, and the code after it has had its warning.
    Warned,
}

impl Diverges {
    /// For one piece of code that follows another.
    pub fn then(self, next: Diverges) -> Diverges {
        if self == Diverges::Maybe { next } else { self }
    }

    /// For one of two pieces of code; `whole` covers both.
    fn or(self, other: Diverges, whole: Span) -> Diverges {
        if self == Diverges::Maybe || other == Diverges::Maybe {
            Diverges::Maybe
        } else {
            Diverges::Always(whole)
        }
    }
}

pub(super) struct Breakable {
    expr: ExprId,
    /// `None` while one of its values is being joined.
    values: Option<Branches>,
    is_left: bool,
}

impl Checker<'_> {
    /// Checks the body of the item or of a lambda.
    pub(super) fn check_result(&mut self, value: ExprId, result: Ty) {
        let outer = std::mem::replace(&mut self.returns, Branches::towards(result));
        let outer_diverges = std::mem::replace(&mut self.diverges, Diverges::Maybe);
        self.check_returned(value);
        self.returns = outer;
        self.diverges = outer_diverges;
    }

    fn check_returned(&mut self, value: ExprId) {
        let target = self.returns.target();
        let ty = self.check_expr(value, Expect::Type(target));
        let mut returns = std::mem::replace(&mut self.returns, Branches::towards(target));
        self.join(&mut returns, value, ty, Joining::Returns);
        self.returns = returns;
    }

    pub(super) fn check_return(&mut self, expr: ExprId, value: Option<ExprId>) -> Ty {
        if let Some(value) = value {
            self.check_returned(value);
        } else {
            let mut returns = std::mem::replace(&mut self.returns, Branches::towards(Ty::error()));
            self.join_unit(&mut returns, self.span(expr), Joining::Returns);
            self.returns = returns;
        }
        Ty::never()
    }

    pub(super) fn check_block(&mut self, expr: ExprId, block: &Block, expect: Expect) -> Ty {
        if !block.is_labelled {
            return self.check_block_contents(expr, block, expect);
        }
        let values = self.branches_for(expect.exact());
        let target = values.target();
        self.breakables.push(Breakable { expr, values: Some(values), is_left: false });
        let ty = self.check_block_contents(expr, block, Expect::Type(target));
        let (mut values, is_left) = self.leave_breakable();
        match block.tail {
            Some(tail) => self.join(&mut values, tail, self.out.adjusted_ty(tail), Joining::Breaks),
            None if ty.is_never() || ty.is_error() => {}
            None => self.join_unit(&mut values, self.span(expr).last_token(), Joining::Breaks),
        }
        if is_left {
            self.diverges = Diverges::Maybe;
        }
        values.finish()
    }

    fn check_block_contents(&mut self, expr: ExprId, block: &Block, expect: Expect) -> Ty {
        for stmt in &block.stmts {
            match *stmt {
                Stmt::Let { pat, ref ty, init, otherwise, span } => {
                    self.warn_if_unreachable(span, "statement");
                    self.check_let(pat, ty.as_deref(), init, otherwise);
                }
                Stmt::Expr { expr, .. } => {
                    self.warn_if_unreachable(self.span(expr), "statement");
                    self.check_expr(expr, Expect::Nothing);
                }
            }
        }
        let Some(tail) = block.tail else { return self.block_without_tail(expr, block, expect) };
        self.warn_if_unreachable(self.span(tail), "expression");
        let ty = self.check_expr(tail, expect);
        // Coercing here, rather than outside, borrows before the block's variables end.
        match expect.exact() {
            Some(target) if !ty.is_never() && self.coerce(tail, ty, target).is_ok() => {
                if ty.is_error() { ty } else { target }
            }
            _ => ty,
        }
    }

    fn block_without_tail(&mut self, expr: ExprId, block: &Block, expect: Expect) -> Ty {
        if self.diverges != Diverges::Maybe {
            return Ty::never();
        }
        match block.stmts.last() {
            // It may have been meant to diverge.
            Some(&Stmt::Expr { expr, .. }) if self.expr_ty(expr).is_error() => Ty::error(),
            _ if self.body.has_errors && expect.exact().is_some() && expr == self.body.value => {
                Ty::error()
            }
            _ => Ty::unit(),
        }
    }

    fn warn_if_unreachable(&mut self, span: Span, what: &str) {
        let Diverges::Always(cause) = self.diverges else { return };
        self.diverges = Diverges::Warned;
        // Code that a macro wrote has the span of the whole call.
        if !span.contains(cause) {
            let diagnostic = Diagnostic::warning("unreachable_code", format!("unreachable {what}"))
                .primary(self.site(span), "this never runs")
                .secondary(self.site(cause), "control does not get past this");
            self.out.diagnostics.push(diagnostic);
        }
    }

    fn check_let(
        &mut self,
        pat: PatId,
        written: Option<&TypeRef>,
        init: Option<ExprId>,
        otherwise: Option<ExprId>,
    ) {
        let ty = match (written.map(|written| self.lower_ty(written)), init) {
            (Some(ty), Some(init)) => {
                self.check_expr_as(init, ty);
                ty
            }
            (Some(ty), None) => ty,
            (None, Some(init)) => self.check_value(init),
            (None, None) => self.table.new_var(),
        };
        self.check_pat(pat, ty);
        let Some(otherwise) = otherwise else { return };
        let before = self.diverges;
        let ty = self.check_expr(otherwise, Expect::Nothing);
        let is_open = self.table.shallow(ty).is_general_var();
        let diverges = ty.is_never() || (is_open && self.diverges != Diverges::Maybe);
        if !diverges && !ty.has_error() {
            let diagnostic =
                Diagnostic::error(66, "the `else` block of `let ... else` must not finish")
                    .primary(
                        self.site(self.span(otherwise)),
                        "control can reach the end of this block",
                    )
                    .help("end it with `return`, `break`, `continue` or a panic");
            self.error(diagnostic);
        }
        self.diverges = before;
    }

    /// What to expect of each branch. A variable is withheld, or the first branch would fix it.
    fn branch_expectation(&mut self, expect: Expect) -> Expect {
        match expect {
            Expect::Type(ty) if self.known(ty).is_general_var() => Expect::Nothing,
            Expect::Cast(_) => Expect::Nothing,
            _ => expect,
        }
    }

    /// Checks one branch and says whether it diverges.
    fn check_branch(
        &mut self,
        branches: &mut Branches,
        branch: ExprId,
        expect: Expect,
        what: Joining,
    ) -> Diverges {
        self.diverges = Diverges::Maybe;
        let ty = self.check_expr(branch, expect);
        self.join(branches, branch, ty, what);
        self.diverges
    }

    pub(super) fn check_if(
        &mut self,
        expr: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
        expect: Expect,
    ) -> Ty {
        self.check_expr_as(condition, Ty::bool());
        let before = self.diverges;
        let expect = self.branch_expectation(expect);
        let Some(otherwise) = otherwise else {
            let ty = self.check_expr(then, expect);
            self.diverges = before;
            return self.require_else_free(expr, then, ty, expect);
        };
        let mut branches = self.branches_for(expect.exact());
        let first = self.check_branch(&mut branches, then, expect, Joining::If);
        let second = self.check_branch(&mut branches, otherwise, expect, Joining::If);
        self.diverges = before.then(first.or(second, self.span(expr)));
        self.settle_branches(&branches, &[then, otherwise])
    }

    /// An `if` without `else` is `()` when its condition fails, so its block must be `()` too.
    fn require_else_free(&mut self, expr: ExprId, then: ExprId, ty: Ty, expect: Expect) -> Ty {
        if self.coerce(then, ty, Ty::unit()).is_ok() {
            return if ty.is_error() { ty } else { Ty::unit() };
        }
        let value = self.site(self.result_span(then));
        let diagnostic = Diagnostic::error(2, "this `if` gives a value but has no `else`")
            .primary(self.site(self.span(expr)), "without `else` its type is `()`")
            .secondary(value, format!("this is {}", self.show(ty)));
        let is_wanted = expect.exact().is_some_and(|it| !self.table.shallow(it).is_unit());
        self.error(if is_wanted {
            diagnostic.help("add an `else` block that gives a value of the same type")
        } else {
            diagnostic.fix("add an `else`, or discard the value", Location::After(value), ";")
        })
    }

    /// The type of an `if` or a `match`. Branches that never finish take it too.
    fn settle_branches(&mut self, branches: &Branches, bodies: &[ExprId]) -> Ty {
        let never = |&body: &ExprId| self.expr_ty(body).is_never();
        if bodies.iter().all(never) {
            bodies.iter().for_each(|&body| self.clear_adjustments(body));
            return Ty::never();
        }
        let ty = branches.finish();
        if ty != branches.target() {
            for &body in bodies {
                if self.expr_ty(body).is_never() {
                    self.clear_adjustments(body);
                    self.demand_coerce(body, Ty::never(), ty);
                }
            }
        }
        ty
    }

    pub(super) fn check_match(
        &mut self,
        expr: ExprId,
        scrutinee: ExprId,
        arms: &[Arm],
        source: MatchSource,
        expect: Expect,
    ) -> Ty {
        let mut ty = self.check_expr(scrutinee, Expect::Nothing);
        let mut expect = self.branch_expectation(expect);
        if source == MatchSource::Try {
            ty = self.prepare_try(expr, scrutinee, ty);
            // The value has the operand's type, and the context coerces it as a whole.
            expect = Expect::Nothing;
        }
        let before = self.diverges;
        for arm in arms {
            self.check_pat(arm.pat, ty);
        }
        let mut branches = self.branches_for(expect.exact());
        let mut diverges = Diverges::Always(self.span(expr));
        for arm in arms {
            if let Some(guard) = arm.guard {
                self.check_expr_as(guard, Ty::bool());
            }
            let arm = self.check_branch(&mut branches, arm.body, expect, Joining::Arms);
            diverges = diverges.or(arm, self.span(expr));
        }
        self.diverges = before.then(diverges);
        let bodies: smallvec::SmallVec<[ExprId; 8]> = arms.iter().map(|arm| arm.body).collect();
        self.settle_branches(&branches, &bodies)
    }

    /// Chooses how `operand?` passes on a failure, and gives the operand's type.
    fn prepare_try(&mut self, expr: ExprId, operand: ExprId, ty: Ty) -> Ty {
        self.propagate = None;
        let ty = self.require_known(Node::Expr(operand), ty);
        let at = self.site(self.span(expr));
        let Some((kind, args)) = [LangItem::Option, LangItem::Result]
            .into_iter()
            .find_map(|kind| Some((kind, self.lang_args(ty, kind)?)))
        else {
            if ty.has_error() {
                return self.reported();
            }
            let diagnostic = Diagnostic::error(61, "`?` needs a `Result` or an `Option`")
                .primary(at, format!("this applies it to {}", self.show(ty)));
            return self.error(diagnostic);
        };
        let mut returned = self.known(self.returns.target());
        if returned.is_general_var() {
            let def = self.lang(kind);
            let same_kind = Ty::adt(def, self.table.fresh_args(def).iter().copied());
            self.demand_same(at.span, returned, same_kind);
            returned = same_kind;
        }
        match self.lang_args(returned, kind) {
            Some(_) if kind == LangItem::Option => {
                self.propagate = Some(self.lang(LangItem::PropagateNone))
            }
            Some(target) => self.choose_conversion(at.span, args[1], target[1]),
            None if returned.has_error() => {}
            None => {
                self.error(self.misplaced_try(at.span, kind, returned));
            }
        }
        ty
    }

    fn choose_conversion(&mut self, span: Span, from: Ty, to: Ty) {
        let (from, to) = (self.known(from), self.known(to));
        if to.is_general_var() {
            self.defaults.push((to, from));
        }
        self.propagate = if self.may_implement(LangItem::From, &[to, from]) {
            Some(self.lang(LangItem::PropagateErr))
        } else if self.may_implement(LangItem::Into, &[from, to]) {
            Some(self.lang(LangItem::PropagateErrInto))
        } else {
            self.error(self.unconvertible_error(span, from, to));
            None
        };
    }

    pub(super) fn check_loop(
        &mut self,
        expr: ExprId,
        body: ExprId,
        source: LoopSource,
        expect: Expect,
    ) -> Ty {
        let target = if source == LoopSource::Loop { expect.exact() } else { Some(Ty::unit()) };
        let values = Some(self.branches_for(target));
        self.breakables.push(Breakable { expr, values, is_left: false });
        self.check_expr_as(body, Ty::unit());
        let (values, _) = self.leave_breakable();
        self.diverges = Diverges::Maybe;
        values.finish()
    }

    fn leave_breakable(&mut self) -> (Branches, bool) {
        let left = self.breakables.pop().expect("each loop pushes one");
        (left.values.expect("a `break` puts the values back"), left.is_left)
    }

    pub(super) fn check_break(
        &mut self,
        expr: ExprId,
        target: ExprId,
        value: Option<ExprId>,
    ) -> Ty {
        let Some(depth) = self.breakables.iter().rposition(|it| it.expr == target) else {
            return self.check_orphans(value.as_slice());
        };
        let expected = self.breakables[depth].values.as_ref().map(Branches::target);
        let expect = expected.map_or(Expect::Nothing, Expect::Type);
        let value = value.map(|value| (value, self.check_expr(value, expect)));
        self.breakables[depth].is_left = true;
        if let Some(mut values) = self.breakables[depth].values.take() {
            match value {
                Some((value, ty)) => self.join(&mut values, value, ty, Joining::Breaks),
                None => self.join_unit(&mut values, self.span(expr), Joining::Breaks),
            }
            self.breakables[depth].values = Some(values);
        }
        Ty::never()
    }

    /// The expression that gives `expr` its value: a block's tail, however deep.
    pub(super) fn result_expr(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Block(Block { tail: Some(tail), .. }) = self.body[expr].kind {
            expr = tail;
        }
        expr
    }

    pub(super) fn result_span(&self, expr: ExprId) -> Span {
        self.span(self.result_expr(expr))
    }
}
