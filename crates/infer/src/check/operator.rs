//! Unary and binary operators: built in on scalars, and calls of a trait's method otherwise.

use riddle_base::{Symbol, sym};
use riddle_hir::{BinaryOp, ExprId, ExprKind, LangItem, Mutability, UnaryOp};
use riddle_types::{Fold, Ty, TyKind, VarKind};

use super::autoderef::{Steps, borrow};
use super::report::Reason;
use super::waiting::Node;
use super::{Checker, Expect};
use crate::result::{Adjust, Adjustment, Resolution};

/// One use of a binary operator, or of its assigning form.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub expr: ExprId,
    pub op: BinaryOp,
    pub left: ExprId,
    pub right: ExprId,
    pub assigns: bool,
}

impl Operation {
    pub fn lang_trait(self) -> LangItem {
        use {BinaryOp as Op, LangItem as Lang};
        let (plain, assigning) = match self.op {
            Op::Add => (Lang::Add, Lang::AddAssign),
            Op::Sub => (Lang::Sub, Lang::SubAssign),
            Op::Mul => (Lang::Mul, Lang::MulAssign),
            Op::Div => (Lang::Div, Lang::DivAssign),
            Op::Rem => (Lang::Rem, Lang::RemAssign),
            Op::BitAnd => (Lang::BitAnd, Lang::BitAndAssign),
            Op::BitOr => (Lang::BitOr, Lang::BitOrAssign),
            Op::BitXor => (Lang::BitXor, Lang::BitXorAssign),
            Op::Shl => (Lang::Shl, Lang::ShlAssign),
            Op::Shr => (Lang::Shr, Lang::ShrAssign),
            Op::Eq | Op::Ne => return Lang::PartialEq,
            Op::Lt | Op::Le | Op::Gt | Op::Ge => return Lang::PartialOrd,
        };
        if self.assigns { assigning } else { plain }
    }

    fn method(self) -> Symbol {
        Symbol::new(match self.op {
            BinaryOp::Eq => "eq",
            BinaryOp::Ne => "ne",
            BinaryOp::Lt => "lt",
            BinaryOp::Le => "le",
            BinaryOp::Gt => "gt",
            BinaryOp::Ge => "ge",
            _ => self.lang_trait().name(),
        })
    }

    fn is_shift(self) -> bool {
        matches!(self.op, BinaryOp::Shl | BinaryOp::Shr)
    }

    fn is_bitwise(self) -> bool {
        matches!(self.op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor)
    }
}

/// An operand with the references around it taken off.
struct Peeled {
    ty: Ty,
    steps: Steps,
}

impl Checker<'_> {
    pub(super) fn check_binary(
        &mut self,
        expr: ExprId,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        assigns: bool,
    ) -> Ty {
        let operation = Operation { expr, op, left, right, assigns };
        let left_ty = self.check_value(left);
        let peeled = self.peel(operation, left_ty, assigns);
        if !self.is_scalar(peeled.ty) {
            return self.overloaded_binary(operation, left_ty, None);
        }
        // Another type's impl may take a scalar on the left, so only a literal gets a hint.
        let right_ty = match self.body[right].kind {
            ExprKind::Literal(_) if !operation.is_shift() => {
                self.check_expr(right, Expect::Type(peeled.ty))
            }
            _ => self.check_value(right),
        };
        match self.builtin_binary(operation, left_ty, right_ty) {
            Some(ty) => ty,
            None => {
                self.settle_by_bound(operation, left_ty, right_ty);
                self.overloaded_binary(operation, left_ty, Some(right_ty))
            }
        }
    }

    /// In `2.0 * value`, a bound such as `f64: Mul<T>` says which number the literal is.
    fn settle_by_bound(&mut self, operation: Operation, left: Ty, right: Ty) {
        let (def, right) = (self.lang(operation.lang_trait()), self.table.resolve(right));
        let mut bounds = self.table.env().predicates().iter().filter_map(|bound| bound.as_trait());
        let is_for_number = |ty: Ty| matches!(ty.kind(), TyKind::Int(_) | TyKind::Float(_));
        if let Some(bound) =
            bounds.find(|it| it.def == def && it.args[1] == right && is_for_number(it.self_ty()))
        {
            // A number of another type goes on to its own impls.
            let _ = self.table.unify(left, bound.self_ty());
        }
    }

    fn is_scalar(&self, ty: Ty) -> bool {
        matches!(ty.kind(), TyKind::Bool | TyKind::Char | TyKind::Ptr(..) | TyKind::FnPtr(_))
            || self.number_kind(ty).is_some()
    }

    /// Arithmetic looks through one shared reference, and a comparison through any.
    fn peel(&mut self, operation: Operation, ty: Ty, is_assigned: bool) -> Peeled {
        let known = |this: &mut Self, ty| match this.table.shallow(ty) {
            open if open.is_general_var() => this.known(open),
            ty => ty,
        };
        let mut peeled = Peeled { ty: known(self, ty), steps: Steps::new() };
        while let TyKind::Ref(target, mutability) = peeled.ty.kind()
            && !is_assigned
            && (operation.op.is_comparison() || (peeled.steps.is_empty() && !mutability.is_mut()))
        {
            peeled.ty = known(self, target);
            peeled.steps.push(Adjustment { kind: Adjust::Deref, target: peeled.ty });
        }
        peeled
    }

    /// Whether the operator is built in for these operands, given that their types are equal.
    fn is_builtin(&self, operation: Operation, left: Ty, right: Ty) -> bool {
        let (Some(first), Some(second)) = (self.number_kind(left), self.number_kind(right)) else {
            let both_bool = left == Ty::bool() && right == Ty::bool();
            return (operation.op.is_comparison() && self.is_scalar(left) && self.is_scalar(right))
                || (operation.is_bitwise() && both_bool);
        };
        !(operation.is_shift() || operation.is_bitwise())
            || (first, second) == (VarKind::Int, VarKind::Int)
    }

    /// The result, if both operands are scalars that the operator takes.
    fn builtin_binary(&mut self, operation: Operation, left_ty: Ty, right_ty: Ty) -> Option<Ty> {
        let left = self.peel(operation, left_ty, operation.assigns);
        let right = self.peel(operation, right_ty, false);
        let is_comparison = operation.op.is_comparison();
        if !self.is_builtin(operation, left.ty, right.ty)
            || (is_comparison && left.steps.len() != right.steps.len())
        {
            return None;
        }
        self.adjust(operation.left, &left.steps);
        self.adjust(operation.right, &right.steps);
        if operation.assigns {
            self.use_mutably(operation.left);
        }
        let mut result = left.ty;
        if !operation.is_shift() && self.coerce(operation.right, right.ty, left.ty).is_err() {
            let diagnostic = self.operand_mismatch(operation, left.ty, right.ty);
            result = self.error(diagnostic);
        }
        Some(if is_comparison { Ty::bool() } else { result })
    }

    /// `right_ty` is there if the right operand has been checked already.
    fn overloaded_binary(&mut self, operation: Operation, left_ty: Ty, right_ty: Option<Ty>) -> Ty {
        let Operation { expr, op, left, right, assigns } = operation;
        let (left_ty, item) = (self.table.shallow(left_ty), operation.lang_trait());
        let operand = self.table.new_var();
        let bound = self.lang_bound(item, &[left_ty, operand]);
        let is_possible = !left_ty.is_error() && self.may_implement(item, bound.args);
        let cause = self.cause_for(self.span(expr), Reason::Operator(operation));
        if is_possible {
            // With one impl this settles the right operand's type, so that it can be coerced.
            self.table.register(bound, cause);
            self.table.solve_pending();
        }
        let right_ty = right_ty.unwrap_or_else(|| self.check_expr(right, Expect::Type(operand)));
        if left_ty.is_error() || right_ty.is_error() || !is_possible {
            self.reported();
            if !self.is_excused(left_ty) && !self.is_excused(right_ty) {
                let diagnostic = self.inapplicable_operator(operation, left_ty, right_ty);
                self.error(diagnostic);
            }
            return if op.is_comparison() { Ty::bool() } else { self.reported() };
        }
        if self.demand_coerce(right, right_ty, operand).is_error() && !op.is_comparison() {
            return Ty::error();
        }
        self.resolve_to_item(expr, self.lang_member(item, operation.method()), bound.args);
        let is_open = |this: &mut Self, ty| this.peel(operation, ty, false).ty.is_general_var();
        if is_open(self, left_ty) || is_open(self, operand) {
            self.open_operators.push(operation);
        }
        if op.is_comparison() {
            self.adjust(left, &[borrow(left_ty, Mutability::Not)]);
            self.adjust(right, &[borrow(operand, Mutability::Not)]);
            Ty::bool()
        } else if assigns {
            self.adjust(left, &[borrow(left_ty, Mutability::Mut)]);
            Ty::unit()
        } else if self.may_implement(item, bound.args) {
            let output = self.lang_member(item, sym!("Output"));
            self.table.normalize(Ty::projection(output, bound.args), cause)
        } else {
            self.reported()
        }
    }

    /// Treats as built in each operator whose operands have turned out to be scalars.
    pub(super) fn unify_open_operands(&mut self) {
        for operation in std::mem::take(&mut self.open_operators) {
            let Operation { expr, left, right, .. } = operation;
            let (left_ty, right_ty) = (self.expr_ty(left), self.expr_ty(right));
            let first = self.peel(operation, left_ty, operation.assigns);
            let second = self.peel(operation, right_ty, false);
            let fits = self.is_builtin(operation, first.ty, second.ty)
                && (!operation.op.is_comparison() || first.steps.len() == second.steps.len())
                && (operation.is_shift() || self.table.can_unify(first.ty, second.ty));
            if !fits {
                if first.ty.is_general_var() || second.ty.is_general_var() {
                    self.open_operators.push(operation);
                }
                continue;
            }
            self.clear_adjustments(left);
            self.clear_adjustments(right);
            self.resolve_to(expr, Resolution::None);
            if let Some(result) = self.builtin_binary(operation, left_ty, right_ty)
                && !operation.assigns
            {
                // If the context disagrees, the obligation on the result says so.
                let _ = self.table.unify(self.expr_ty(expr), result);
            }
        }
    }

    /// Gives an operand that nothing else has decided the type of the number beside it.
    pub(super) fn default_open_operands(&mut self) -> bool {
        let mut changed = false;
        for operation in self.open_operators.clone() {
            let left = self.peel(operation, self.expr_ty(operation.left), false).ty;
            let right = self.peel(operation, self.expr_ty(operation.right), false).ty;
            let pair = |open: Ty, other| open.is_general_var() && self.number_kind(other).is_some();
            if pair(left, right) || pair(right, left) {
                changed |= self.table.unify(left, right).is_ok();
            }
        }
        changed
    }

    pub(super) fn check_unary(
        &mut self,
        expr: ExprId,
        op: UnaryOp,
        operand: ExprId,
        expect: Expect,
    ) -> Ty {
        let is_unsigned = |ty: Ty| matches!(ty.kind(), TyKind::Int(int) if !int.is_signed());
        let expect = match (&self.body[operand].kind, expect) {
            (_, Expect::Cast(ty)) if op == UnaryOp::Neg && is_unsigned(ty) => Expect::Nothing,
            (ExprKind::Literal(_) | ExprKind::Unary(..), _) => expect,
            _ => Expect::Nothing,
        };
        let ty = self.check_expr(operand, expect);
        if ty.is_never() {
            return ty;
        }
        let ty = self.require_known(Node::Expr(operand), ty);
        let value = match ty.kind() {
            TyKind::Ref(target, Mutability::Not) => self.known(target),
            _ => ty,
        };
        let is_builtin = match op {
            UnaryOp::Not => value == Ty::bool() || self.is_integer(value),
            UnaryOp::Neg | UnaryOp::Plus => self.number_kind(value).is_some(),
        };
        if is_builtin {
            if value != ty {
                self.adjust(operand, &[Adjustment { kind: Adjust::Deref, target: value }]);
            }
            return value;
        }
        if ty.has_error() {
            return self.reported();
        }
        let item = if op == UnaryOp::Not { LangItem::Not } else { LangItem::Neg };
        if op == UnaryOp::Plus || !self.may_implement(item, &[ty]) {
            return self.error(self.inapplicable_unary(expr, op, ty));
        }
        let (bound, span) = (self.lang_bound(item, &[ty]), self.span(expr));
        self.table.register(bound, self.cause(span));
        self.resolve_to_item(expr, self.lang_member(item, Symbol::new(item.name())), bound.args);
        self.normalize(Ty::projection(self.lang_member(item, sym!("Output")), bound.args), span)
    }
}
