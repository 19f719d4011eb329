//! Warns of arithmetic and indexing that cannot but overflow or panic.
//!
//! Values are followed through literals, constants and variables that never change. This runs
//! apart from inference, because a constant's value may need the types of the body at hand.

use cranelift_entity::SecondaryMap;
use riddle_base::{Db, DefId, DefKind, Span};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{BinaryOp, BindingId, Body, ExprId, ExprKind, Literal, PatKind, Stmt, UnaryOp};
use riddle_types::{self as types, Fold, IntTy, TyKind};

use crate::Inference;

/// What is known of an expression before the program runs.
#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    #[default]
    Nothing,
    /// An integer, extended to 128 bits by its sign.
    Bits(u128),
    /// The constant that this path names, which is evaluated only if its value matters.
    Item(ExprId),
    /// A condition that always goes the same way.
    Decided,
}

struct Folder<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    inference: &'a Inference,
    initialisers: SecondaryMap<BindingId, Option<ExprId>>,
    values: SecondaryMap<ExprId, Known>,
    faults: Vec<(Span, Diagnostic)>,
}

pub(crate) fn check(db: &dyn Db, owner: DefId, inference: &Inference) -> Vec<Diagnostic> {
    // In a constant these are errors, which its evaluation finds.
    if owner.kind() != DefKind::Function || inference.has_errors {
        return Vec::new();
    }
    let body = riddle_hir::body(db, owner);
    let values = SecondaryMap::with_capacity(body.exprs.len());
    let initialisers = initialisers(body);
    let mut folder = Folder { db, body, inference, initialisers, values, faults: Vec::new() };
    // Operands and initialisers come before their uses.
    body.exprs.keys().for_each(|expr| folder.values[expr] = folder.fold(expr));
    let faults = std::mem::take(&mut folder.faults);
    let guarded = if faults.is_empty() { Vec::new() } else { folder.decided_branches() };
    let can_run = |span: Span| !guarded.iter().any(|branch| branch.contains(span));
    faults.into_iter().filter(|fault| can_run(fault.0)).map(|fault| fault.1).collect()
}

/// The value of each `let name = value` without `mut`.
fn initialisers(body: &Body) -> SecondaryMap<BindingId, Option<ExprId>> {
    let mut found = SecondaryMap::new();
    for expr in body.exprs.values() {
        let ExprKind::Block(block) = &expr.kind else { continue };
        for stmt in &block.stmts {
            if let Stmt::Let { pat, init, .. } = *stmt
                && let PatKind::Binding { binding, .. } = body[pat].kind
                && !body[binding].is_mut
            {
                found[binding] = init;
            }
        }
    }
    found
}

/// `None` if the result does not fit. The divisor is not zero, and a shift is within the width.
fn compute(op: BinaryOp, int: IntTy, left: u128, right: u128) -> Option<u128> {
    macro_rules! checked {
        ($method:ident) => {
            match int.is_signed() {
                true => (left as i128).$method(right as i128)? as u128,
                false => left.$method(right)?,
            }
        };
    }
    let bits = match op {
        BinaryOp::Add => checked!(checked_add),
        BinaryOp::Sub => checked!(checked_sub),
        BinaryOp::Mul => checked!(checked_mul),
        BinaryOp::Div => checked!(checked_div),
        BinaryOp::Rem => {
            compute(BinaryOp::Div, int, left, right).and(Some(checked!(checked_rem)))?
        }
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::Shl => int.extend(left << right),
        BinaryOp::Shr if int.is_signed() => (left as i128 >> right) as u128,
        BinaryOp::Shr => left >> right,
        _ => left ^ right,
    };
    (int.extend(bits) == bits).then_some(bits)
}

impl Folder<'_> {
    fn fold(&mut self, expr: ExprId) -> Known {
        let is_known = |expr| self.values[expr] != Known::Nothing;
        let bits = match self.body[expr].kind {
            ExprKind::Literal(Literal::Int(value, _)) => Some(value),
            ExprKind::Literal(Literal::Bool(_)) => return Known::Decided,
            ExprKind::Local(binding) => {
                return self.initialisers[binding].map_or(Known::Nothing, |init| self.values[init]);
            }
            ExprKind::Path(_) => {
                let item = self.inference.item(expr).filter(|it| it.def.kind() == DefKind::Const);
                return item.map_or(Known::Nothing, |_| Known::Item(expr));
            }
            ExprKind::Logical(_, left, right) if is_known(left) || is_known(right) => {
                return Known::Decided;
            }
            _ if self.inference.item(expr).is_some() => None,
            ExprKind::Binary(op, left, right) if is_known(right) => match op.is_comparison() {
                true if is_known(left) => return Known::Decided,
                true => None,
                false => self.binary(expr, op, left, right),
            },
            ExprKind::AssignOp(op, left, right) if is_known(right) => {
                self.binary(expr, op, left, right)
            }
            ExprKind::Unary(_, operand) if is_known(operand) && self.int(expr).is_none() => {
                return Known::Decided;
            }
            ExprKind::Unary(op, operand) => self.unary(expr, op, operand),
            ExprKind::Cast(operand, _) => self.bits(operand),
            ExprKind::Index(base, index) if is_known(index) => {
                self.check_index(expr, base, index);
                None
            }
            _ => None,
        };
        bits.and_then(|bits| Some(self.int(expr)?.extend(bits))).map_or(Known::Nothing, Known::Bits)
    }

    fn int(&self, expr: ExprId) -> Option<IntTy> {
        if let TyKind::Int(int) = self.inference.expr_ty(expr).kind() { Some(int) } else { None }
    }

    fn bits(&self, expr: ExprId) -> Option<u128> {
        match self.values[expr] {
            Known::Bits(bits) => Some(bits),
            Known::Item(path) => {
                let (int, item) = (self.int(path)?, self.inference.item(path)?);
                let is_fixed = !item.args.has_params() && !types::is_trait_item(item.def);
                Some(
                    int.extend(
                        is_fixed.then(|| types::const_value(self.db, item.def, item.args))??,
                    ),
                )
            }
            Known::Nothing | Known::Decided => None,
        }
    }

    fn unary(&mut self, expr: ExprId, op: UnaryOp, operand: ExprId) -> Option<u128> {
        let (int, bits) = (self.int(expr)?, self.bits(operand)?);
        match op {
            UnaryOp::Plus => Some(bits),
            UnaryOp::Not => Some(!bits),
            // `-128i8` is one literal.
            UnaryOp::Neg if matches!(self.body[operand].kind, ExprKind::Literal(_)) => {
                Some(bits.wrapping_neg())
            }
            UnaryOp::Neg => self.fitted(expr, BinaryOp::Sub, int, 0, bits),
        }
    }

    fn binary(&mut self, expr: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Option<u128> {
        let int = self.int(left)?;
        let fault = match op {
            BinaryOp::Div | BinaryOp::Rem if self.bits(right)? == 0 => {
                ("unconditional_panic", "this divides by zero".to_owned())
            }
            BinaryOp::Shl | BinaryOp::Shr if self.bits(right)? >= int.bits().into() => {
                let (name, most) = (int.name(), int.bits() - 1);
                ("arithmetic_overflow", format!("`{name}` can be shifted only by `0..={most}`"))
            }
            _ => return self.fitted(expr, op, int, self.bits(left)?, self.bits(right)?),
        };
        self.warn(expr, fault.0, fault.1);
        None
    }

    fn fitted(&mut self, at: ExprId, op: BinaryOp, int: IntTy, a: u128, b: u128) -> Option<u128> {
        let result = compute(op, int, a, b);
        if result.is_none() {
            let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem);
            let lint = if divides { "unconditional_panic" } else { "arithmetic_overflow" };
            self.warn(at, lint, format!("`{}` holds `{}..={}`", int.name(), int.min(), int.max()));
        }
        result
    }

    fn check_index(&mut self, expr: ExprId, base: ExprId, index: ExprId) {
        if let TyKind::Array(_, length) = self.inference.adjusted_ty(base).kind()
            && let (Some(length), Some(index)) = (length.as_const(), self.bits(index))
            && index >= length
        {
            let label = format!("the index is {}, but the length is {length}", index as i128);
            self.warn(expr, "unconditional_panic", label);
        }
    }

    fn warn(&mut self, expr: ExprId, lint: &'static str, label: String) {
        let verb = if lint == "arithmetic_overflow" { "overflows" } else { "panics" };
        let span = self.body[expr].span;
        let warning = Diagnostic::warning(lint, format!("this always {verb}"));
        self.faults.push((span, warning.primary(span.within(self.body.owner), label)));
    }

    /// The code that a constant may keep from running, as in `if N > 0 { total / N }`.
    fn decided_branches(&self) -> Vec<Span> {
        let guarded = self.body.exprs.values().filter(|expr| match expr.kind {
            ExprKind::If { condition: test, .. }
            | ExprKind::Logical(_, test, _)
            | ExprKind::Match { scrutinee: test, .. } => self.values[test] != Known::Nothing,
            _ => false,
        });
        guarded.map(|expr| expr.span).collect()
    }
}
