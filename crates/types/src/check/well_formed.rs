//! Checks that the arguments in a written type meet the bounds on them.

use riddle_base::{Db, DefId, Span, query};
use riddle_hir::{self as hir, LangItem};
use rustc_hash::FxHashSet;

use super::Checker;
use crate::{
    Cause, Fold, ParamEnv, Predicate, TraitRef, Ty, TyKind, holds, is_sized, predicates_of,
};

/// What must hold for the outermost constructor of `ty`, each with the bound that asks for it.
fn own_requirements(db: &dyn Db, ty: Ty) -> Vec<(Predicate, Cause)> {
    let of = |def: DefId, args: &[Ty]| {
        let bounds = predicates_of(db, def).iter();
        bounds
            .map(|bound| {
                (bound.predicate.subst(args), Cause { bound: Some(bound.site), ..Cause::default() })
            })
            .collect()
    };
    let sized = |&ty: &Ty| {
        (TraitRef::new(hir::lang_item(db, LangItem::Sized), [ty]).into(), Cause::default())
    };
    match ty.kind() {
        TyKind::Adt(def, args) => of(def, args),
        TyKind::Projection(assoc, args) => assoc
            .parent()
            .map(|def| (TraitRef { def, args }.into(), Cause::default()))
            .into_iter()
            .collect(),
        TyKind::Array(element, _) | TyKind::Slice(element) => vec![sized(&element)],
        TyKind::Tuple(elements) => elements.iter().map(sized).collect(),
        _ => Vec::new(),
    }
}

fn is_well_formed(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    match ty.kind() {
        _ if ty.children().is_empty() => true,
        TyKind::Ref(target, _) | TyKind::Ptr(target, _) => is_well_formed(db, env, target),
        _ => meets_requirements(db, if ty.has_params() { env } else { ParamEnv::EMPTY }, ty),
    }
}

#[query(copy)]
fn meets_requirements(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    ty.children().iter().all(|&child| is_well_formed(db, env, child))
        && own_requirements(db, ty).into_iter().all(|(predicate, _)| holds(db, env, predicate))
}

impl Checker<'_> {
    /// Reports the innermost fault in `ty`, and returns whether there is none.
    pub(super) fn well_formed(&mut self, ty: Ty, span: Span) -> bool {
        if is_well_formed(self.db, self.env, ty) {
            return true;
        }
        let mut seen = FxHashSet::default();
        let mut children = ty.children().iter().filter(|&&child| seen.insert(child));
        children.all(|&child| self.well_formed(child, span))
            && (own_requirements(self.db, ty).into_iter())
                .all(|(predicate, cause)| self.require(predicate, Cause { span, ..cause }))
    }

    /// Checks the type of something that is held by value.
    pub(super) fn value_type(&mut self, ty: Ty, span: Span) -> bool {
        self.well_formed(ty, span)
            && (is_sized(self.db, self.env, ty) || self.require_trait(ty, LangItem::Sized, span))
    }
}
