//! Lowers bounds and `dyn` types, and finds the associated types that they bring.

use riddle_base::{Db, DefId, DefKind, Span, Symbol};
use riddle_hir::{self as hir, AttrFlags, ConstraintKind, LangItem};
use rustc_hash::FxHashSet;

use super::TyLowering;
use super::paths::{ArgsRequest, Omitted};
use crate::{Bound, DynTy, Fold, Predicate, TraitRef, Ty, TyKind};

/// More than any chain of supertraits needs; only a bound written in terms of itself gets here.
const MAX_NESTING: u32 = 64;

pub(super) fn own_assoc_type(db: &dyn Db, trait_: DefId, name: Symbol) -> Option<DefId> {
    let is_it = |item: &DefId| item.kind() == DefKind::TypeAlias && item.name() == name;
    hir::members(db, trait_).iter().copied().find(is_it)
}

/// Whether a trait's associated type is `?Sized`.
pub(super) fn is_relaxed(db: &dyn Db, assoc: DefId) -> bool {
    hir::type_alias(db, assoc).bounds.iter().any(|bound| bound.is_maybe)
}

/// A trait and all of its supertraits, each once.
fn trait_closure(db: &dyn Db, trait_: DefId) -> Vec<DefId> {
    let (mut traits, mut seen, mut next) = (vec![trait_], FxHashSet::default(), 0);
    while let Some(&current) = traits.get(next) {
        let direct = hir::trait_data(db, current).supertraits.iter().map(|bound| bound.trait_def);
        traits.extend(direct.filter(|&def| seen.insert(def)));
        next += 1;
    }
    traits
}

/// Whether code that has this trait as a bound may move or copy values of the type.
fn implies_sized(db: &dyn Db, trait_: DefId) -> bool {
    let is_for_values =
        |def| matches!(hir::as_lang_item(db, def), Some(LangItem::Sized | LangItem::Copy));
    hir::as_lang_item(db, trait_) != Some(LangItem::Sized)
        && trait_closure(db, trait_).into_iter().any(is_for_values)
}

fn provides(db: &dyn Db, trait_: DefId, name: Symbol) -> bool {
    let declares = |def| own_assoc_type(db, def, name).is_some();
    declares(trait_) || trait_closure(db, trait_).into_iter().any(declares)
}

fn constraints(bound: &hir::Bound) -> &[hir::Constraint] {
    bound.args.as_ref().map_or(&[], |args| &args.constraints)
}

impl TyLowering<'_> {
    /// `self_ty: Trait<args>`, without the bound's constraints on associated types.
    pub fn trait_ref(&mut self, self_ty: Ty, bound: &hir::Bound) -> TraitRef {
        let request = ArgsRequest {
            def: bound.trait_def,
            written: bound.args.as_deref(),
            omitted: Omitted::Default,
            span: bound.span,
            code: 32,
        };
        TraitRef { def: bound.trait_def, args: self.args(&[self_ty], request) }
    }

    pub(crate) fn bounds(&mut self, subject: Ty, bounds: &[hir::Bound], out: &mut Vec<Bound>) {
        for bound in bounds.iter().filter(|bound| !bound.is_maybe) {
            let trait_ref = self.trait_ref(subject, bound);
            let site = bound.span.within(self.owner);
            out.push(Bound { predicate: trait_ref.into(), site });
            // A `dyn` has its trait's bounds but no size, so the size is asked for by itself.
            if self.may_be_unsized(subject) && implies_sized(self.db, bound.trait_def) {
                self.push_sized(subject, bound.span, out);
            }
            for constraint in constraints(bound) {
                let projection = self.constrained_type(trait_ref, constraint.name);
                let TyKind::Projection(assoc, args) = projection.kind() else { continue };
                match &constraint.kind {
                    ConstraintKind::Equals(value) => {
                        let value = self.ty_sized_if(value, !is_relaxed(self.db, assoc));
                        let predicate = Predicate::Projection { assoc, args, value };
                        out.push(Bound { predicate, site });
                    }
                    ConstraintKind::Bounds(inner) => self.bounds(projection, inner, out),
                }
            }
        }
    }

    fn may_be_unsized(&self, ty: Ty) -> bool {
        match ty.kind() {
            TyKind::Param(param) => {
                let params = &crate::generics_of(self.db, self.owner).params;
                params.get(param.index as usize).is_some_and(|param| param.maybe_unsized)
            }
            TyKind::Projection(assoc, _) => is_relaxed(self.db, assoc),
            _ => false,
        }
    }

    fn constrained_type(&mut self, trait_ref: TraitRef, name: hir::Name) -> Ty {
        self.find_assoc_type(trait_ref, name.symbol).unwrap_or_else(|| {
            let message =
                format!("`{}` has no associated type `{}`", trait_ref.def.name(), name.symbol);
            self.error(34, message, name.span, "")
        })
    }

    /// The associated type `name` of `trait_ref` or of a supertrait, as a projection.
    pub(crate) fn find_assoc_type(&mut self, trait_ref: TraitRef, name: Symbol) -> Option<Ty> {
        if let Some(assoc) = own_assoc_type(self.db, trait_ref.def, name) {
            return Some(Ty::projection(assoc, trait_ref.args));
        }
        let supertraits = &hir::trait_data(self.db, trait_ref.def).supertraits;
        let subject = crate::generics_of(self.db, trait_ref.def).identity[0];
        let found = self.assoc_types_in(trait_ref.def, subject, supertraits, name);
        Some(found.first()?.subst(trait_ref.args))
    }

    /// The associated types called `name` that `bounds`, written in `scope`, give `subject`.
    pub(super) fn assoc_types_in<'h>(
        &self,
        scope: DefId,
        subject: Ty,
        bounds: impl IntoIterator<Item = &'h hir::Bound>,
        name: Symbol,
    ) -> Vec<Ty> {
        if self.nesting >= MAX_NESTING {
            return Vec::new();
        }
        let mut inner = TyLowering { nesting: self.nesting + 1, ..TyLowering::new(self.db, scope) };
        let mut found = Vec::new();
        for bound in bounds.into_iter().filter(|bound| provides(self.db, bound.trait_def, name)) {
            // A bound such as `T: Add<T::Output>` reads itself, which spends the allowance quickly.
            let has_args = bound.args.as_ref().is_some_and(|args| !args.args.is_empty());
            inner.nesting = self.nesting + if has_args { MAX_NESTING / 8 } else { 1 };
            let trait_ref = inner.trait_ref(subject, bound);
            let is_sound = inner.diagnostics.is_empty() || !trait_ref.has_error();
            if let Some(ty) = inner.find_assoc_type(trait_ref, name).filter(|_| is_sound)
                && !found.contains(&ty)
            {
                found.push(ty);
            }
        }
        found
    }

    pub(super) fn object(&mut self, bounds: &[hir::Bound], span: Span) -> Ty {
        let is_auto =
            |bound: &&hir::Bound| hir::attrs(self.db, bound.trait_def).has(AttrFlags::AUTO);
        let (autos, principals): (Vec<_>, Vec<_>) = bounds.iter().partition(is_auto);
        let auto_traits: Vec<DefId> = autos.iter().map(|bound| bound.trait_def).collect();
        match principals[..] {
            [] if auto_traits.is_empty() => Ty::error(),
            [] => Ty::new(TyKind::Dyn(DynTy::new(None, &[], Vec::new(), auto_traits))),
            [principal] => self.object_of(principal, auto_traits, span),
            [_, second, ..] => self.report(
                self.diagnostic(
                    34,
                    "a `dyn` type names only one trait",
                    second.span,
                    "a second trait",
                )
                .note("further traits may only be auto traits, such as `Send`")
                .help("declare a trait that has both as supertraits"),
            ),
        }
    }

    fn object_of(&mut self, principal: &hir::Bound, auto_traits: Vec<DefId>, span: Span) -> Ty {
        // Stands for the erased type, which must not end up among the arguments.
        let erased = Ty::param(u32::MAX, riddle_base::sym!("Self"));
        let mut bounds = Vec::new();
        self.bounds(erased, std::slice::from_ref(principal), &mut bounds);
        let Some(trait_ref) = bounds.first().and_then(|bound| bound.predicate.as_trait()) else {
            return self.error(34, "`?Sized` means nothing after `dyn`", principal.span, "");
        };
        let args = &trait_ref.args[1..];
        if args.iter().any(|arg| arg.any(&mut |ty| ty == erased)) {
            let message = format!("`dyn {}` needs its type argument written", trait_ref.def.name());
            return self.error(32, message, span, "the default, `Self`, is erased");
        }
        let bindings: Vec<(DefId, Ty)> = (bounds.iter())
            .filter_map(|bound| match bound.predicate {
                Predicate::Projection { assoc, value, .. } => Some((assoc, value)),
                Predicate::Trait(_) => None,
            })
            .collect();
        let object = DynTy::new(Some(trait_ref.def), args, bindings, auto_traits);
        if let Some(missing) = self.open_assoc_type(trait_ref.def, object.assoc_types) {
            let (trait_, name) = (trait_ref.def.name(), missing.name());
            let message = format!("`dyn {trait_}` must say what `{name}` is");
            return self.error(34, message, span, format!("write `dyn {trait_}<{name} = ..>`"));
        }
        Ty::new(TyKind::Dyn(object))
    }

    /// An associated type of `trait_` that neither `bound` nor a supertrait bound gives a value.
    fn open_assoc_type(&self, trait_: DefId, bound: &[DefId]) -> Option<DefId> {
        let traits = trait_closure(self.db, trait_);
        let supertraits = traits.iter().flat_map(|&def| &hir::trait_data(self.db, def).supertraits);
        let fixed: Vec<Symbol> = (supertraits.flat_map(constraints))
            .filter(|constraint| matches!(constraint.kind, ConstraintKind::Equals(_)))
            .map(|constraint| constraint.name.symbol)
            .collect();
        let mut items = traits.iter().flat_map(|&def| hir::members(self.db, def)).copied();
        items.find(|item| {
            item.kind() == DefKind::TypeAlias
                && !bound.contains(item)
                && !fixed.contains(&item.name())
        })
    }
}
