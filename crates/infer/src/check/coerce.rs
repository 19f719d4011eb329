//! Coercions: the conversions that happen unasked where a type is expected.

use riddle_base::Span;
use riddle_hir::{ExprId, ExprKind, Mutability};
use riddle_types::{self as types, Answer, FnSig, Fold, Mismatch, Ty, TyKind};
use smallvec::smallvec;

use super::Checker;
use super::autoderef::{Autoderef, Steps, borrow};
use crate::result::{Adjust, Adjustment};

type Coercion = Result<Steps, Mismatch>;

impl Checker<'_> {
    /// Adjusts `expr`, of type `from`, to the type `to`.
    pub(super) fn coerce(&mut self, expr: ExprId, from: Ty, to: Ty) -> Result<(), Mismatch> {
        let (from, to) = (self.table.shallow(from), self.table.shallow(to));
        if from == to && !matches!(from.kind(), TyKind::Ref(_, Mutability::Mut)) {
            return Ok(());
        }
        let from = if to.is_general_var() { from } else { self.known_if_open(from) };
        let mut steps = self.coercion(from, to, self.span(expr))?;
        // A temporary `&mut` can move, which is less work than borrowing it again.
        if let [Adjustment { kind: Adjust::Deref, .. }, again] = steps[..]
            && matches!(self.body[expr].kind, ExprKind::Ref(..))
            && again.target.same_constructor(from)
        {
            steps.clear();
        }
        self.adjust(expr, &steps);
        Ok(())
    }

    fn known_if_open(&mut self, ty: Ty) -> Ty {
        if ty.is_general_var() { self.known(ty) } else { ty }
    }

    /// Coerces `expr` or reports why it cannot be. Gives `to`, or the error type.
    pub(super) fn demand_coerce(&mut self, expr: ExprId, from: Ty, to: Ty) -> Ty {
        match self.coerce(expr, from, to) {
            Ok(()) => to,
            Err(mismatch) => {
                let diagnostic = self.coercion_error(expr, from, to, mismatch);
                self.error(diagnostic)
            }
        }
    }

    /// Makes two types equal, or reports that they differ.
    pub(super) fn demand_same(&mut self, span: Span, expected: Ty, found: Ty) -> bool {
        let same = self.table.unify(expected, found).is_ok();
        if !same {
            self.error(self.mismatch(span, expected, found));
        }
        same
    }

    /// Whether a coercion exists and meets its bounds. Changes nothing.
    pub(super) fn can_coerce(&mut self, from: Ty, to: Ty) -> bool {
        let (from, to) = (self.table.shallow(from), self.table.shallow(to));
        if from.is_never() {
            return true;
        }
        let was_probing = std::mem::replace(&mut self.is_probing, true);
        let snapshot = self.table.snapshot();
        let possible = self.coercion(from, to, Span::default()).is_ok()
            && self.table.evaluate_since(&snapshot) != Answer::No;
        self.table.rollback(snapshot);
        self.is_probing = was_probing;
        possible
    }

    fn coercion(&mut self, from: Ty, to: Ty, span: Span) -> Coercion {
        if from.is_never() && !to.is_never() {
            if to.is_general_var() {
                self.diverging.push(to);
            }
            return Ok(smallvec![Adjustment { kind: Adjust::NeverToAny, target: to }]);
        }
        if matches!(to.kind(), TyKind::Infer(_)) || from.is_general_var() || from.is_error() {
            return self.identity_coercion(from, to);
        }
        if let Some(steps) = self.unsizing(from, to, span, true) {
            return Ok(steps);
        }
        let plain = match (from.kind(), to.kind()) {
            (TyKind::Ref(_, have), TyKind::Ref(target, want)) if have >= want => {
                self.reborrow(from, target, want, span)
            }
            (TyKind::Ref(_, have) | TyKind::Ptr(_, have), TyKind::Ptr(_, want)) if have >= want => {
                self.raw_pointer_coercion(from, to)
            }
            (TyKind::FnDef(..) | TyKind::FnPtr(_) | TyKind::Closure(..), TyKind::FnPtr(sig)) => {
                self.fn_pointer_coercion(from, sig, span)
            }
            _ => self.identity_coercion(from, to),
        };
        // The last resorts leave a bound that may fail, and then its error is the clearest.
        plain.or_else(|mismatch| {
            let boxed = self.implicit_box(from, to, span);
            boxed.or_else(|| self.unsizing(from, to, span, false)).ok_or(mismatch)
        })
    }

    fn identity_coercion(&mut self, from: Ty, to: Ty) -> Coercion {
        self.table.unify(to, from).map(|()| Steps::new())
    }

    /// `&*from`, with as many more `*` as it takes to reach `target`.
    fn reborrow(&mut self, from: Ty, target: Ty, mutability: Mutability, span: Span) -> Coercion {
        let mut autoderef = Autoderef::new(from, span);
        let mut first_failure = None;
        while self.step(&mut autoderef) {
            if let Err(mismatch) = self.table.unify(target, autoderef.ty) {
                first_failure.get_or_insert(mismatch);
                continue;
            }
            if autoderef.steps.len() == 1 && matches!(from.kind(), TyKind::Ref(_, Mutability::Not))
            {
                return Ok(Steps::new());
            }
            autoderef.steps.push(borrow(autoderef.ty, mutability));
            return Ok(autoderef.steps);
        }
        Err(first_failure.unwrap_or(Mismatch::Different))
    }

    fn raw_pointer_coercion(&mut self, from: Ty, to: Ty) -> Coercion {
        let (Some(source), TyKind::Ptr(target, mutability)) = (from.pointee(), to.kind()) else {
            return Err(Mismatch::Different);
        };
        self.table.unify(target, source)?;
        Ok(match from.kind() {
            TyKind::Ref(..) => smallvec![
                Adjustment { kind: Adjust::Deref, target: source },
                Adjustment { kind: Adjust::RawBorrow(mutability), target: to },
            ],
            _ if from.same_constructor(to) => Steps::new(),
            _ => smallvec![Adjustment { kind: Adjust::Retype, target: to }],
        })
    }

    fn fn_pointer_coercion(&mut self, from: Ty, want: FnSig, span: Span) -> Coercion {
        let have = self.signature_of(from, span).ok_or(Mismatch::Different)?;
        let mut widened = have;
        widened.header.is_unsafe |= want.header.is_unsafe;
        let to = Ty::fn_ptr(want);
        self.table.unify(to, Ty::fn_ptr(widened))?;
        let mut steps = Steps::new();
        let target = Ty::fn_ptr(have);
        match from.kind() {
            TyKind::FnDef(..) => steps.push(Adjustment { kind: Adjust::Reify, target }),
            TyKind::Closure(..) => {
                steps.push(Adjustment { kind: Adjust::ClosureToPointer, target })
            }
            _ => {}
        }
        if widened != have {
            steps.push(Adjustment { kind: Adjust::Retype, target: to });
        }
        Ok(steps)
    }

    /// The signature of a function item, a function pointer or a lambda.
    pub(super) fn signature_of(&mut self, ty: Ty, span: Span) -> Option<FnSig> {
        match ty.kind() {
            TyKind::FnDef(def, args) => {
                let sig = self.reveal_own_opaques(types::fn_sig(self.db, def).subst(args));
                Some(self.normalize(sig, span))
            }
            TyKind::FnPtr(sig) => Some(sig),
            _ => ty.as_closure().map(|(_, _, sig)| sig),
        }
    }

    /// The pointer type that two different functions or lambdas may both become.
    pub(super) fn common_fn_pointer(&mut self, first: Ty, second: Ty) -> Option<Ty> {
        let other = self.signature_of(second, Span::default())?;
        let mut sig = self.signature_of(first, Span::default())?;
        sig.header.is_unsafe |= other.header.is_unsafe;
        Some(Ty::fn_ptr(sig))
    }
}
