//! Following references, boxes and `Deref` impls.

use riddle_base::{Span, sym};
use riddle_hir::{LangItem, Mutability};
use riddle_types::{self as types, Ty, TyKind};
use smallvec::SmallVec;

use super::Checker;
use crate::result::{Adjust, Adjustment};

/// A `Deref` impl can lead back to its own type, so a chain of them has to end somewhere.
const MAX_OVERLOADED_STEPS: usize = 64;

pub(super) type Steps = SmallVec<[Adjustment; 4]>;

/// A type that is being dereferenced, and the steps that led to it.
pub(super) struct Autoderef {
    pub ty: Ty,
    pub steps: Steps,
    overloaded: usize,
    span: Span,
}

impl Autoderef {
    pub fn new(ty: Ty, span: Span) -> Self {
        Self { ty, steps: Steps::new(), overloaded: 0, span }
    }
}

impl Checker<'_> {
    /// Takes one more step, if the type can be dereferenced implicitly.
    pub(super) fn step(&mut self, autoderef: &mut Autoderef) -> bool {
        if autoderef.overloaded >= MAX_OVERLOADED_STEPS {
            return false;
        }
        let Some(step) = self.deref_once(autoderef.ty, autoderef.span) else { return false };
        autoderef.overloaded += usize::from(step.kind != Adjust::Deref);
        autoderef.ty = step.target;
        autoderef.steps.push(step);
        true
    }

    /// The step behind `ty`, which is resolved at the top. Raw pointers are not followed.
    pub(super) fn deref_once(&mut self, ty: Ty, span: Span) -> Option<Adjustment> {
        let (kind, target) = match ty.kind() {
            TyKind::Ref(target, _) => (Adjust::Deref, target),
            TyKind::Adt(..)
            | TyKind::Param(_)
            | TyKind::Projection(..)
            | TyKind::Opaque(..)
            | TyKind::Dyn(_) => match types::boxed_ty(self.db, ty) {
                Some(contents) => (Adjust::Deref, contents),
                None => (Adjust::OverloadedDeref(Mutability::Not), self.deref_target(ty, span)?),
            },
            _ => return None,
        };
        Some(Adjustment { kind, target: self.known(target) })
    }

    fn deref_target(&mut self, ty: Ty, span: Span) -> Option<Ty> {
        if !self.may_implement(LangItem::Deref, &[ty]) {
            return None;
        }
        let target = self.lang_member(LangItem::Deref, sym!("Target"));
        Some(self.normalize(Ty::projection(target, Ty::args(&[ty])), span))
    }
}

/// The step that borrows a place of type `place`.
pub(super) fn borrow(place: Ty, mutability: Mutability) -> Adjustment {
    let kind = Adjust::Borrow { mutability, two_phase: mutability.is_mut() };
    Adjustment { kind, target: Ty::reference(place, mutability) }
}
