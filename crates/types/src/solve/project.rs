//! Finds the values of associated types, constants in types, and revealed opaque types.

use riddle_base::{DefId, DefKind};

use super::error::{Failure, SolveErrorKind};
use super::{Goal, Outcome, Proof, Selection, Solver};
use crate::{
    Args, Fold, ParamEnv, Predicate, TraitRef, Ty, TyFlags, TyKind, TypeHooks, VarKind,
    const_value, fn_sig, generics_of, impl_assoc_ty, impl_item, is_trait_item,
};

/// What marks a type that normalising in `env` might change.
pub(super) fn alias_flags(env: ParamEnv) -> TyFlags {
    if env.reveals() { TyFlags::PROJECTION | TyFlags::OPAQUE } else { TyFlags::PROJECTION }
}

/// The type that a `Predicate::Projection` is about.
pub(crate) fn alias(def: DefId, args: Args) -> Ty {
    Ty::new(match def.kind() {
        DefKind::TypeAlias => TyKind::Projection(def, args),
        DefKind::Opaque => TyKind::Opaque(def, args),
        _ => TyKind::Unevaluated(def, args),
    })
}

impl Solver<'_> {
    pub(super) fn is_alias(&self, ty: Ty) -> bool {
        match ty.kind() {
            TyKind::Projection(..) | TyKind::Unevaluated(..) => true,
            TyKind::Opaque(..) => self.scope.env.reveals(),
            _ => false,
        }
    }

    /// Replaces each alias by its value. What is not certain of it is added to `goals`.
    pub(super) fn normalize_into<T: Fold>(&mut self, value: T, goals: &mut Vec<Predicate>) -> T {
        value.fold(alias_flags(self.scope.env), &mut |ty| {
            let (TyKind::Projection(assoc, args)
            | TyKind::Unevaluated(assoc, args)
            | TyKind::Opaque(assoc, args)) = ty.kind()
            else {
                return ty;
            };
            if !self.is_alias(ty) {
                return ty;
            }
            let value = match self.solve(Goal::Normalize(ty)) {
                Ok((proof, value)) if !proof.is_ambiguous => return value,
                Ok((_, value)) => value,
                // The goal fails again, where its failure can be reported.
                Err(_) => self.vars.fresh(VarKind::General),
            };
            goals.push(Predicate::Projection { assoc, args, value });
            value
        })
    }

    /// An alias that nothing gives a value, such as `T::Item`, is its own.
    pub(super) fn solve_alias(&mut self, alias: Ty) -> Outcome<(Proof, Ty)> {
        let value = match alias.kind() {
            _ if alias.has_error() => Some(Ty::error()),
            TyKind::Projection(assoc, args) => return self.project(alias, assoc, args),
            TyKind::Opaque(def, args) => self.hidden_type(def, args),
            _ if alias.has_vars() => return Ok(self.undecided()),
            TyKind::Unevaluated(def, args) if !alias.has_params() => {
                Some(const_value(self.db, def, args).map_or_else(Ty::error, Ty::constant))
            }
            _ => None,
        };
        value.map_or(Ok((Proof::CERTAIN, alias)), |value| self.normalized(Proof::CERTAIN, value))
    }

    fn undecided(&mut self) -> (Proof, Ty) {
        (Proof::AMBIGUOUS, self.vars.fresh(VarKind::General))
    }

    fn normalized(&mut self, proof: Proof, value: Ty) -> Outcome<(Proof, Ty)> {
        self.deeper(|this| {
            let mut goals = Vec::new();
            let value = this.normalize_into(value, &mut goals);
            Ok((proof.and(this.prove_all(goals)?), value))
        })
    }

    fn project(&mut self, alias: Ty, assoc: DefId, args: Args) -> Outcome<(Proof, Ty)> {
        if args[0].is_general_var() {
            return Ok(self.undecided());
        }
        let mut matching = Vec::new();
        for assumed in self.assumptions(args[0]) {
            if let Predicate::Projection { assoc: named, args: assumed, value } = assumed
                && named == assoc
                && value != alias
                && matching.iter().all(|&(known, _)| known != assumed)
                && self.probe(|this| this.match_assumption(assumed, args)).is_some()
            {
                matching.push((assumed, value));
            }
        }
        match matching[..] {
            [] => self.project_through_impl(alias, assoc, args),
            [_, _, ..] if args.has_vars() => Ok(self.undecided()),
            [(assumed, value), ..] => {
                let proof = self.match_assumption(assumed, args).unwrap_or_default();
                if matches!(args[0].kind(), TyKind::Dyn(_)) {
                    self.agree_with_impl(assoc, args, value)?;
                }
                self.normalized(proof, value)
            }
        }
    }

    /// Generic code may have taken the value from a blanket impl that covers this `dyn` too.
    fn agree_with_impl(&mut self, assoc: DefId, args: Args, value: Ty) -> Outcome<()> {
        let goal = assoc.parent().map(|def| TraitRef { def, args });
        let Some((impl_, impl_args)) =
            goal.filter(|_| !args.has_vars()).and_then(|goal| self.written_impl(goal))
        else {
            return Ok(());
        };
        let (_, found) =
            self.normalized(Proof::CERTAIN, impl_assoc_ty(self.db, impl_, assoc).subst(impl_args))?;
        let kind = SolveErrorKind::Mismatch { expected: value, found };
        self.vars
            .unify(value, found)
            .map_err(|_| Failure::new(Predicate::Projection { assoc, args, value }, kind))
    }

    fn project_through_impl(
        &mut self,
        alias: Ty,
        assoc: DefId,
        args: Args,
    ) -> Outcome<(Proof, Ty)> {
        let Some(def) = assoc.parent() else { return Ok((Proof::CERTAIN, Ty::error())) };
        // Types are revealed only in code that has been checked.
        let is_known = self.scope.env.reveals();
        match self.select(TraitRef { def, args }, is_known)? {
            (proof, Selection::Impl(impl_, impl_args)) => {
                self.normalized(proof, impl_assoc_ty(self.db, impl_, assoc).subst(impl_args))
            }
            (_, Selection::Builtin(None)) if args[0].has_vars() => Ok(self.undecided()),
            (proof, Selection::Builtin(output)) => Ok((proof, output.unwrap_or(alias))),
            (proof, Selection::Bound) => Ok((proof, alias)),
            (_, Selection::Ambiguous) => Ok(self.undecided()),
        }
    }

    /// Not normalised. `None` for the result of a trait's method whose impl is not known.
    pub(super) fn hidden_type(&mut self, opaque: DefId, args: Args) -> Option<Ty> {
        let (db, function) = (self.db, opaque.parent()?);
        if is_trait_item(function) {
            let (trait_args, own_args) = args.split_at(generics_of(db, function).parent_count);
            let trait_ref = TraitRef { def: function.parent()?, args: Ty::args(trait_args) };
            let (_, Selection::Impl(impl_, impl_args)) = self.select(trait_ref, true).ok()? else {
                return None;
            };
            if let Some(method) = impl_item(db, impl_, function) {
                let (declared, actual) =
                    (fn_sig(db, function).result(), fn_sig(db, method).result());
                let args = Ty::list(impl_args.iter().chain(own_args));
                return Some(
                    counterpart(opaque, declared, actual)
                        .map_or_else(Ty::error, |ty| ty.subst(args)),
                );
            }
        }
        Some((db.hooks::<TypeHooks>().hidden_type)(db, opaque).subst(args))
    }
}

/// The part of `actual` that stands where `declared` has `opaque`.
fn counterpart(opaque: DefId, declared: Ty, actual: Ty) -> Option<Ty> {
    if matches!(declared.kind(), TyKind::Opaque(def, _) if def == opaque) {
        return Some(actual);
    }
    let mut pairs = declared.children().iter().zip(actual.children());
    pairs.find_map(|(&declared, &actual)| counterpart(opaque, declared, actual))
}
