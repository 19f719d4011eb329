//! Operators and casts on numbers, with their run-time checks.

use riddle_hir::LangItem;
use riddle_lir::{BinaryOp, CastOp, CompareOp, OverflowOp, Type, UnaryOp, Value};
use riddle_mir::{BinaryOp as Operator, UnaryOp as Prefix};
use riddle_types::{Ty, TyKind};

use super::Emitter;
use crate::repr::{is_signed, scalar_type};

/// The wrapping operation and the test for overflow of `+`, `-` or `*`, and what that panics with.
pub(super) fn checked(operator: Operator, signed: bool) -> (BinaryOp, OverflowOp, LangItem) {
    use OverflowOp::*;
    match operator {
        Operator::Add => {
            (BinaryOp::Add, if signed { SAdd } else { UAdd }, LangItem::PanicAddOverflow)
        }
        Operator::Sub => {
            (BinaryOp::Sub, if signed { SSub } else { USub }, LangItem::PanicSubOverflow)
        }
        _ => (BinaryOp::Mul, if signed { SMul } else { UMul }, LangItem::PanicMulOverflow),
    }
}

impl Emitter<'_> {
    pub fn prefix(&mut self, operator: Prefix, ty: Ty, a: Value) -> Value {
        match (operator, ty.kind()) {
            (Prefix::Not, TyKind::Bool) => self.not(a),
            (Prefix::Not, _) => self.unary(UnaryOp::Not, a),
            (Prefix::Neg, TyKind::Float(_)) => self.unary(UnaryOp::FNeg, a),
            (Prefix::Neg, _) => {
                if self.options.overflow_checks {
                    let (op, bits) = if is_signed(ty) {
                        (CompareOp::Eq, min_signed(self.ty(a)))
                    } else {
                        (CompareOp::Ne, 0)
                    };
                    let overflows = self.compare_with(op, a, bits);
                    self.check(overflows, LangItem::PanicNegOverflow, &[]);
                }
                self.unary(UnaryOp::Neg, a)
            }
        }
    }

    /// `ty` is the left operand's type, and the operator is no comparison.
    pub fn arithmetic(&mut self, operator: Operator, ty: Ty, a: Value, b: Value) -> Value {
        let signed = is_signed(ty);
        let op = match operator {
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            Operator::Shl | Operator::Shr => return self.shift(operator, signed, a, b),
            Operator::Add if ty.is_float() => BinaryOp::FAdd,
            Operator::Sub if ty.is_float() => BinaryOp::FSub,
            Operator::Mul if ty.is_float() => BinaryOp::FMul,
            Operator::Div if ty.is_float() => BinaryOp::FDiv,
            Operator::Rem if ty.is_float() => BinaryOp::FRem,
            Operator::Div | Operator::Rem => return self.divide(operator, signed, a, b),
            _ => {
                let (op, test, panic) = checked(operator, signed);
                if self.options.overflow_checks {
                    let overflows = self.overflows(test, a, b);
                    self.check(overflows, panic, &[]);
                }
                op
            }
        };
        self.binary(op, a, b)
    }

    fn shift(&mut self, operator: Operator, signed: bool, value: Value, count: Value) -> Value {
        let (op, panic) = match (operator, signed) {
            (Operator::Shl, _) => (BinaryOp::Shl, LangItem::PanicShlOverflow),
            (_, true) => (BinaryOp::SShr, LangItem::PanicShrOverflow),
            (_, false) => (BinaryOp::UShr, LangItem::PanicShrOverflow),
        };
        if self.options.overflow_checks {
            // Read as unsigned, a negative count is too large as well.
            let (count_ty, bits) = (self.ty(count), self.ty(value).bits());
            let width = self.bits(count_ty, bits.into());
            let too_large = self.compare(CompareOp::ULe, width, count);
            self.check(too_large, panic, &[]);
        }
        self.shift_by(op, value, count)
    }

    /// A shift or rotation by a count of any integer type.
    pub fn shift_by(&mut self, op: BinaryOp, value: Value, count: Value) -> Value {
        let ty = self.ty(value);
        let count = self.resize(count, ty, false);
        self.binary(op, value, count)
    }

    fn divide(&mut self, operator: Operator, signed: bool, a: Value, b: Value) -> Value {
        let (ops, by_zero, overflow) = match operator {
            Operator::Div => (
                [BinaryOp::UDiv, BinaryOp::SDiv],
                LangItem::PanicDivZero,
                LangItem::PanicDivOverflow,
            ),
            _ => (
                [BinaryOp::URem, BinaryOp::SRem],
                LangItem::PanicRemZero,
                LangItem::PanicRemOverflow,
            ),
        };
        let is_zero = self.compare_with(CompareOp::Eq, b, 0);
        self.check(is_zero, by_zero, &[]);
        if signed {
            let least = min_signed(self.ty(a));
            let (is_least, negates) = (
                self.compare_with(CompareOp::Eq, a, least),
                self.compare_with(CompareOp::Eq, b, u128::MAX),
            );
            let overflows = self.binary(BinaryOp::And, is_least, negates);
            self.check(overflows, overflow, &[]);
        }
        self.binary(ops[usize::from(signed)], a, b)
    }

    /// Compares numbers or pointers. A wide pointer's metadata breaks a tie.
    pub fn comparison(&mut self, operator: Operator, ty: Ty, a: &[Value], b: &[Value]) -> Value {
        use CompareOp::*;
        let [eq, ne, lt, le] = match ty.kind() {
            TyKind::Float(_) => [FEq, FNe, FLt, FLe],
            _ if is_signed(ty) => [Eq, Ne, SLt, SLe],
            _ => [Eq, Ne, ULt, ULe],
        };
        let (op, a, b) = match operator {
            Operator::Eq => (eq, a, b),
            Operator::Ne => (ne, a, b),
            Operator::Lt => (lt, a, b),
            Operator::Le => (le, a, b),
            Operator::Gt => (lt, b, a),
            _ => (le, b, a),
        };
        let mut result = None;
        for (&a, &b) in a.iter().zip(b).rev() {
            let here = self.compare(op, a, b);
            result = Some(result.map_or(here, |later| {
                let tied = self.compare(eq, a, b);
                self.select(tied, later, here)
            }));
        }
        result.unwrap_or_else(|| self.truth(op == eq || op == le))
    }

    pub fn convert_number(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let target = scalar_type(to).unwrap_or_else(|| panic!("`{to}` is no number"));
        let op = match (from.is_float(), to.kind()) {
            (false, TyKind::Bool) => return self.compare_with(CompareOp::Ne, value, 0),
            (true, TyKind::Float(_)) => CastOp::FloatResize,
            (true, _) if is_signed(to) => CastOp::FloatToSigned,
            (true, _) => CastOp::FloatToUnsigned,
            (false, TyKind::Float(_)) if is_signed(from) => CastOp::SignedToFloat,
            (false, TyKind::Float(_)) => CastOp::UnsignedToFloat,
            (false, _) => return self.resize(value, target, is_signed(from)),
        };
        self.cast(op, value, target)
    }

    /// Panics unless `index`, of the integer type `ty`, is below `len`.
    pub fn check_bounds(&mut self, index: Value, ty: Ty, len: Value) {
        let wide = self.ty(index).max(Type::I64);
        let (index, limit) =
            (self.resize(index, wide, is_signed(ty)), self.resize(len, wide, false));
        let outside = self.compare(CompareOp::ULe, limit, index);
        let shown = self.resize(index, Type::I64, false);
        self.check(outside, LangItem::PanicBoundsCheck, &[shown, len]);
    }
}

fn min_signed(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}
