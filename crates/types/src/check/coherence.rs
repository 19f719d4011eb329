//! Checks that at most one impl applies to any type, in this package and in every one that uses it.

use riddle_base::{Db, DefId};
use riddle_hir::{self as hir, AttrFlags};

use super::Checker;
use crate::impls::is_fundamental;
use crate::{
    Answer, Cause, ClosureKind, Fold, ImplHeader, InferTable, ParamEnv, Snapshot, TraitRef, Ty,
    TyKind, impl_header, inherent_items, predicates_of, trait_impls,
};

impl Checker<'_> {
    fn is_local(&self, def: DefId) -> bool {
        def.package_root() == self.def.package_root()
    }

    /// `ty` without the references and boxes around it, which belong to whoever owns the inside.
    fn core(&self, ty: Ty) -> Ty {
        match ty.kind() {
            TyKind::Ref(target, _) => self.core(target),
            TyKind::Adt(def, &[inner]) if is_fundamental(self.db, def) => self.core(inner),
            _ => ty,
        }
    }

    fn is_local_type(&self, ty: Ty) -> bool {
        match ty.kind() {
            TyKind::Adt(def, _) => self.is_local(def),
            TyKind::Dyn(object) => object.principal.is_some_and(|def| self.is_local(def)),
            _ => false,
        }
    }

    pub(super) fn inherent_coherence(&mut self, header: ImplHeader) {
        let (db, ty) = (self.db, header.self_ty);
        if !self.in_std() && !self.is_local_type(ty) {
            let error = self.at(
                48,
                self.item.name_span,
                format!("`{ty}` is not a type of this package"),
                "so it cannot have an inherent impl here",
            );
            return self
                .diagnostics
                .push(error.help("declare a trait with these methods, and implement that"));
        }
        let package = db.package_of(self.def);
        for &member in hir::members(db, self.def) {
            let namesakes = hir::inherent_impls_with(db, package, member.name());
            if namesakes.len() < 2 {
                continue;
            }
            let clashes = |other: &DefId| {
                let Some(impl_) = other.parent().filter(|&impl_| impl_ != self.def) else {
                    return false;
                };
                other.kind() == member.kind()
                    && overlap(db, header, impl_header(db, impl_))
                    && comes_first(namesakes, impl_, self.def)
            };
            if let Some(first) = inherent_items(db, ty, member.name()).into_iter().find(clashes) {
                let error = riddle_diagnostics::Diagnostic::error(
                    24,
                    format!("`{ty}` has two items named `{}`", member.name()),
                )
                .primary(hir::name_site(db, member), "defined again here")
                .secondary(hir::name_site(db, first), "first defined here");
                self.diagnostics.push(error);
            }
        }
    }

    /// Reports it unless a trait impl obeys the orphan rule and overlaps no earlier one.
    pub(super) fn is_coherent(&mut self, header: ImplHeader, trait_ref: TraitRef) -> bool {
        let (db, span) = (self.db, self.item.name_span);
        if !self.is_local(trait_ref.def) && !self.has_local_argument(trait_ref) {
            return false;
        }
        let own = hir::trait_impls(db, db.package_of(self.def), trait_ref.def);
        let mut types = trait_ref.args.to_vec();
        if matches!(types[0].kind(), TyKind::Param(_) | TyKind::Projection(..)) {
            types[0] = InferTable::new(db, ParamEnv::EMPTY, self.def).new_var();
        }
        let clashes = |other: &&ImplHeader| {
            other.def != self.def
                && overlap(db, header, **other)
                && comes_first(own, other.def, self.def)
        };
        let similar = crate::impls::visible_impls(db, self.def, trait_ref.def, &types);
        let first = similar.into_iter().find(clashes).map(|other| other.def);
        let Some(first) = first.or_else(|| self.stronger_callable(header, trait_ref)) else {
            return true;
        };
        let message =
            format!("two impls of `{}` apply to `{}`", trait_ref.def.name(), header.self_ty);
        let error = self.at(47, span, message, "this one overlaps another");
        self.diagnostics.push(error.note_at(hir::name_site(db, first), "the other is here"));
        false
    }

    /// An impl of a callable trait from which this one follows already.
    fn stronger_callable(&self, header: ImplHeader, trait_ref: TraitRef) -> Option<DefId> {
        let (db, kind) = (self.db, ClosureKind::of_trait(self.db, trait_ref.def)?);
        let stronger = ClosureKind::ALL.into_iter().filter(|&other| other < kind);
        let mut impls = stronger.flat_map(|other| {
            trait_impls(db, self.def, hir::lang_item(db, other.lang_item()), header.self_ty)
        });
        impls.find(|&other| overlap(db, header, impl_header(db, other)))
    }

    /// The orphan rule: a type of this package must come before any bare type parameter.
    fn has_local_argument(&mut self, trait_ref: TraitRef) -> bool {
        let (name, span) = (trait_ref.def.name(), self.item.name_span);
        let mut cores = trait_ref.args.iter().map(|&arg| self.core(self.normalize(arg)));
        let error = match cores
            .find(|&ty| self.is_local_type(ty) || matches!(ty.kind(), TyKind::Param(_)))
        {
            Some(ty) if self.is_local_type(ty) => return true,
            Some(param) => {
                let message = format!(
                    "`{name}` is another package's trait, so it cannot be implemented for every `{param}`"
                );
                self.at(48, span, message, "")
            }
            None => self.at(
                48,
                span,
                format!("neither `{name}` nor `{}` belongs to this package", trait_ref.self_ty()),
                "",
            ),
        };
        self.diagnostics.push(
            error.help("wrap the type in a struct of your own, and implement the trait for that"),
        );
        false
    }
}

/// Whether `other` precedes `own` in `order`. One that is not there is of an earlier package.
fn comes_first(order: &[DefId], other: DefId, own: DefId) -> bool {
    order.iter().position(|&def| def == other) < order.iter().position(|&def| def == own)
}

/// Whether the two types can be told apart by their constructors.
fn plainly_differ(a: Ty, b: Ty) -> bool {
    let is_open = |ty: Ty| {
        matches!(ty.kind(), TyKind::Param(_) | TyKind::Projection(..) | TyKind::Unevaluated(..))
    };
    let differ_inside =
        || a.children().iter().zip(b.children()).any(|(&a, &b)| plainly_differ(a, b));
    a != b && !is_open(a) && !is_open(b) && (!a.same_constructor(b) || differ_inside())
}

/// Whether some types meet the headers and the bounds of both impls.
fn overlap(db: &dyn Db, first: ImplHeader, second: ImplHeader) -> bool {
    let (left, right) = (Ty::args(first.types()), Ty::args(second.types()));
    if right.has_error()
        || first.is_fallback != second.is_fallback
        || left.iter().zip(right).any(|(&a, &b)| plainly_differ(a, b))
        || hir::declaration_has_errors(db, second.def)
    {
        return false;
    }
    let mut table = InferTable::new(db, ParamEnv::EMPTY, first.def);
    let start = table.snapshot();
    let mut closed = Vec::new();
    let [left, right] = [(first.def, left), (second.def, right)].map(|(def, types)| {
        let args = table.fresh_args(def);
        table.register_bounds(def, args, Cause::default());
        let bounds = predicates_of(db, def).iter().filter_map(|bound| bound.predicate.as_trait());
        closed.extend(
            bounds
                .filter(|bound| hir::attrs(db, bound.def).has(AttrFlags::CLOSED))
                .map(|bound| bound.subst(args)),
        );
        table.normalize(types.subst(args), Cause::default())
    });
    left.iter().zip(right).all(|(&a, &b)| table.unify(a, b).is_ok())
        && can_hold(db, &mut table, &start, &closed)
}

/// Whether all that was registered can hold, for some choice among the implementors of `closed`.
fn can_hold(
    db: &dyn Db,
    table: &mut InferTable<'_>,
    start: &Snapshot,
    closed: &[TraitRef],
) -> bool {
    if table.evaluate_since(start) == Answer::No {
        return false;
    }
    let Some(open) = closed.iter().find(|bound| table.shallow(bound.self_ty()).is_general_var())
    else {
        return true;
    };
    hir::trait_impls(db, db.package_of(open.def), open.def).iter().any(|&implementor| {
        table.probe(|table| {
            let ty = impl_header(db, implementor).self_ty.subst(table.fresh_args(implementor));
            !ty.is_general_var()
                && table.unify(open.self_ty(), ty).is_ok()
                && can_hold(db, table, start, closed)
        })
    })
}
