//! `as`: a coercion if there is one, and else one of a fixed set of conversions.

use riddle_diagnostics::Diagnostic;
use riddle_hir::{ExprId, ExprKind, Mutability, TypeRef};
use riddle_types::{self as types, Fold, Ty, TyKind, VarKind};

use super::{Checker, Expect};
use crate::result::{Adjust, Adjustment};

/// The kinds of type that the table of casts tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Int,
    Float,
    Bool,
    Char,
    /// An enum none of whose variants has a field.
    Enum,
    Pointer(Ty),
    Function,
    Other,
}

impl Checker<'_> {
    pub(super) fn check_cast(&mut self, expr: ExprId, operand: ExprId, written: &TypeRef) -> Ty {
        let to = self.lower_ty(written);
        let from = self.check_expr(operand, Expect::Cast(to));
        let is_converted =
            matches!(self.class(to), Class::Int | Class::Float | Class::Bool | Class::Char);
        // A pointer's `_` waits for the context, and a number keeps a type of its own.
        let waits = to.is_general_var()
            || (to.has_vars() && matches!(from.kind(), TyKind::Ptr(..)))
            || (from.is_general_var() && matches!(to.kind(), TyKind::Ptr(..)))
            || (is_converted && !from.is_never());
        if waits || self.coerce(operand, from, to).is_err() {
            self.deferred_casts.push(expr);
        }
        to
    }

    /// Settles each pointer cast that nothing else has decided as the identity.
    pub(super) fn default_casts(&mut self) {
        for index in 0..self.deferred_casts.len() {
            let expr = self.deferred_casts[index];
            let ExprKind::Cast(operand, _) = self.body[expr].kind else { continue };
            let (from, to) =
                (self.table.shallow(self.expr_ty(operand)), self.table.shallow(self.expr_ty(expr)));
            let (from, to) = match (from.pointee(), to.pointee()) {
                (Some(from), Some(to)) => (self.table.shallow(from), self.table.shallow(to)),
                _ if to.is_general_var() => (from, to),
                _ => continue,
            };
            if from.has_vars() || to.has_vars() {
                // Types that differ leave a real conversion.
                let _ = self.table.unify(from, to);
            }
        }
    }

    /// Checks the casts that were not coercions, now that all types are known.
    pub(super) fn check_deferred_casts(&mut self) {
        for expr in std::mem::take(&mut self.deferred_casts) {
            let ExprKind::Cast(operand, _) = self.body[expr].kind else { continue };
            let (from, to) =
                (self.table.resolve(self.expr_ty(operand)), self.table.resolve(self.expr_ty(expr)));
            if from.has_error() || to.has_error() || from.is_general_var() || to.is_general_var() {
                continue;
            }
            if self.can_coerce(from, to) {
                self.demand_coerce(operand, from, to);
            } else if !self.converts(from, to) {
                self.error(self.invalid_cast(expr, from, to));
            } else if matches!(from.kind(), TyKind::FnDef(..))
                && let Some(sig) = self.signature_of(from, self.span(expr))
            {
                self.adjust(
                    operand,
                    &[Adjustment { kind: Adjust::Reify, target: Ty::fn_ptr(sig) }],
                );
            }
        }
    }

    fn class(&self, ty: Ty) -> Class {
        match (self.number_kind(ty), ty.kind()) {
            (Some(VarKind::Int), _) => Class::Int,
            (Some(_), _) => Class::Float,
            (_, TyKind::Bool) => Class::Bool,
            (_, TyKind::Char) => Class::Char,
            (_, TyKind::Ptr(target, _)) => Class::Pointer(target),
            (_, TyKind::FnDef(..) | TyKind::FnPtr(_)) => Class::Function,
            (_, TyKind::Adt(def, _)) => {
                let adt = types::adt_def(self.db, def);
                let is_plain = adt.is_enum && adt.variants.iter().all(|it| it.fields.is_empty());
                if is_plain && types::drop_impl(self.db, def).is_none() {
                    Class::Enum
                } else {
                    Class::Other
                }
            }
            _ => Class::Other,
        }
    }

    fn is_thin(&self, pointee: Ty) -> bool {
        pointee.has_vars() || types::is_sized(self.db, self.table.env(), pointee)
    }

    fn converts(&mut self, from: Ty, to: Ty) -> bool {
        use Class::{Bool, Char, Enum, Float, Function, Int, Pointer};
        match (self.class(from), self.class(to)) {
            (Int | Float, Int | Float) | (Bool | Char | Enum | Function, Int) | (Int, Bool) => true,
            (Int, Char) => from == Ty::u8(),
            (Int | Function, Pointer(pointee)) | (Pointer(pointee), Int) => self.is_thin(pointee),
            (Pointer(from), Pointer(to)) => self.is_thin(to) || self.same_metadata(from, to),
            _ => self.converts_reference(from, to),
        }
    }

    /// Whether pointers to these two types carry the same second word.
    fn same_metadata(&self, first: Ty, second: Ty) -> bool {
        let tail = |mut ty: Ty| {
            while let Some((def, _)) = ty.as_adt()
                && !ty.has_vars()
                && !types::adt_def(self.db, def).is_enum
                && let Some(&last) = types::field_types(self.db, self.table.env(), ty, 0).last()
                && !self.is_thin(ty)
            {
                ty = last;
            }
            ty
        };
        match (tail(first).kind(), tail(second).kind()) {
            (TyKind::Slice(_) | TyKind::Str, TyKind::Slice(_) | TyKind::Str) => true,
            (TyKind::Dyn(first), TyKind::Dyn(second)) => first.principal == second.principal,
            (first, second) => first == second,
        }
    }

    /// An array to a pointer to its first element, text to and from bytes, and a slice to and from
    /// its pointer and length.
    fn converts_reference(&mut self, from: Ty, to: Ty) -> bool {
        let bytes = Ty::reference(Ty::slice(Ty::u8()), Mutability::Not);
        let mut same = |first: Ty, second: Ty| self.table.unify(first, second).is_ok();
        let parts_of = |slice: Ty| match slice.kind() {
            TyKind::Ref(target, mutability) => match target.kind() {
                TyKind::Slice(element) => {
                    Some(Ty::tuple([Ty::pointer(element, mutability), Ty::usize()]))
                }
                _ => None,
            },
            _ => None,
        };
        match (from.kind(), to.kind()) {
            (TyKind::Ref(source, have), TyKind::Ptr(target, want)) => {
                have >= want
                    && matches!(source.kind(), TyKind::Array(element, _) if same(element, target))
            }
            (TyKind::Tuple(_), _) => parts_of(to).is_some_and(|parts| same(parts, from)),
            (_, TyKind::Tuple(_)) => parts_of(from).is_some_and(|parts| same(parts, to)),
            _ => {
                (from == Ty::str_ref() && same(to, bytes)) || (from == bytes && to == Ty::str_ref())
            }
        }
    }

    fn invalid_cast(&self, expr: ExprId, from: Ty, to: Ty) -> Diagnostic {
        let message = format!("`as` cannot convert {} to {}", self.show(from), self.show(to));
        let diagnostic =
            Diagnostic::error(12, message).primary(self.site(self.span(expr)), "invalid cast");
        let is_number = |ty| matches!(self.class(ty), Class::Int | Class::Float);
        diagnostic.help(match (self.class(from), self.class(to)) {
            (Class::Int, Class::Char) => {
                "only `u8` casts to `char`; for other code points use `char::from_u32`"
            }
            (Class::Bool | Class::Char | Class::Enum, Class::Float) => "cast to an integer first",
            (Class::Float, Class::Bool) => "compare it with zero instead",
            (_, Class::Int) if from.as_adt().is_some_and(|(def, _)| types::adt_def(self.db, def).is_enum) => {
"only an enum with no fields and no `Drop` impl casts to a number; `match` on it instead"
}
(Class::Int, Class::Enum) => {
                "`match` on the number, or implement `TryFrom` for the enum"
            }
            _ if from.pointee().is_some_and(is_number) && is_number(to) => {
                "dereference it first, with `*`"
            }
            _ => {
                "`as` converts numbers and pointers; for other types use `From`, `Into` or `parse`"
            }
        })
    }
}
