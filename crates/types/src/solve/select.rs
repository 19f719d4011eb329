//! Chooses what makes a type implement a trait: a bound in scope, the compiler, or an impl.

use riddle_base::{Db, DefId};
use riddle_hir as hir;
use smallvec::SmallVec;

use super::error::Failure;
use super::{Outcome, Proof, Scope, SolveErrorKind, Solver, Step};
use crate::generics::carried_bounds;
use crate::impls::{Headers, candidate_impls};
use crate::{
    Args, ClosureKind, Fold, ImplHeader, ParamEnv, Predicate, TraitRef, Ty, TyFlags, TyKind,
    VarKind, predicates_of,
};

/// What implements a trait for some types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// An impl, with its arguments. For a callable type, it may be of a stronger `Fn` trait.
    Impl(DefId, Args),
    /// A bound in scope, or one that the self type carries, as a `dyn` type does.
    Bound,
    /// The compiler. For the `Fn` traits, with the result type.
    Builtin(Option<Ty>),
    /// It depends on variables.
    Ambiguous,
}

/// What implements `trait_ref`, which is normalised, has no variables, and is known to hold.
pub fn select(db: &dyn Db, env: ParamEnv, trait_ref: TraitRef) -> Option<Selection> {
    let mut solver = Solver::new(db, Scope { env, from: None, defers: false });
    match solver.select(trait_ref, true).ok()?.1 {
        Selection::Impl(def, args) => {
            let args = solver.vars.resolve(args);
            (!args.has(TyFlags::INFER | TyFlags::ERROR)).then_some(Selection::Impl(def, args))
        }
        other => Some(other),
    }
}

impl Solver<'_> {
    pub(super) fn solve_trait(&mut self, goal: TraitRef) -> Outcome {
        Ok(self.select(goal, false)?.0)
    }

    /// With `is_known`, the goal is known to hold, so bounds are proved only to learn from them.
    pub(super) fn select(&mut self, goal: TraitRef, is_known: bool) -> Outcome<(Proof, Selection)> {
        if goal.self_ty().is_general_var() {
            return Ok((Proof::AMBIGUOUS, Selection::Ambiguous));
        }
        let mismatch = match self.select_bound(goal) {
            Ok(Some((proof, selection))) => {
                return Ok((proof.and(self.prove_object(goal)?), selection));
            }
            Ok(None) => None,
            Err(failure) => Some(failure),
        };
        if let Some(outcome) = self.solve_builtin(goal) {
            return outcome.map(|(proof, output)| (proof, Selection::Builtin(output)));
        }
        let mut headers = self.impls_for(goal);
        if let Some(outcome) = self.solve_without_impl(goal, &headers) {
            return outcome.map(|proof| (proof, Selection::Builtin(None)));
        }
        let selected = match headers.iter().position(|header| header.is_fallback) {
            Some(position) => self.select_with_fallback(goal, headers.remove(position), headers),
            None => self.select_impl(goal, headers, is_known),
        };
        selected.map_err(|failure| mismatch.unwrap_or(failure))
    }

    /// No impl vouches for the associated types of a `dyn`, so their bounds are proved at each use.
    fn prove_object(&mut self, goal: TraitRef) -> Outcome {
        let TyKind::Dyn(object) = goal.self_ty().kind() else { return Ok(Proof::CERTAIN) };
        if object.assoc_types.is_empty() {
            return Ok(Proof::CERTAIN);
        }
        let mut goals = Vec::new();
        for carried in carried_bounds(self.db, goal.self_ty()) {
            let Predicate::Projection { assoc, args, .. } = carried else { continue };
            for bound in crate::item_bounds(self.db, assoc) {
                let predicate = self.normalize_into(bound.predicate.subst(args), &mut goals);
                goals.push(predicate);
            }
        }
        self.deeper(|this| this.prove_all(goals))
    }

    /// The impl that applies to `goal`, whatever bounds say the same.
    pub(super) fn written_impl(&mut self, goal: TraitRef) -> Option<(DefId, Args)> {
        match self.select_impl(goal, self.impls_for(goal), false) {
            Ok((_, Selection::Impl(def, args))) => Some((def, args)),
            _ => None,
        }
    }

    /// The bounds in scope, and those that `self_ty` carries.
    pub(super) fn assumptions(&self, self_ty: Ty) -> impl Iterator<Item = Predicate> + use<> {
        // A literal whose type is open must not take a parameter's type for its bounds alone.
        let is_number = matches!(self_ty.kind(), TyKind::Infer(_));
        let in_scope = if is_number { &[] } else { self.scope.env.predicates() };
        in_scope.iter().copied().chain(carried_bounds(self.db, self_ty))
    }

    /// Unifies `args` with those of an assumption, which may hold projections.
    pub(super) fn match_assumption(&mut self, assumed: Args, args: Args) -> Option<Proof> {
        if assumed == args {
            return Some(Proof::CERTAIN);
        }
        // The subject is compared as it stands: to normalise it would ask for this same goal.
        self.vars.unify(assumed[0], args[0]).ok()?;
        let mut goals = Vec::new();
        let rest = self.normalize_into(&assumed[1..], &mut goals);
        self.vars.unify_all(rest, &args[1..]).ok()?;
        self.prove_all(goals).ok()
    }

    /// The error says that a callable's bound has other parameters, in case no impl applies either.
    fn select_bound(&mut self, goal: TraitRef) -> Outcome<Option<(Proof, Selection)>> {
        let mut matching = SmallVec::<[Args; 2]>::new();
        let mut near_miss = None;
        for bound in self.assumptions(goal.self_ty()).filter_map(Predicate::as_trait) {
            if bound.def != goal.def || matching.contains(&bound.args) {
                continue;
            }
            if self.probe(|this| this.match_assumption(bound.args, goal.args)).is_some() {
                matching.push(bound.args);
            } else if bound.self_ty() == goal.self_ty() {
                near_miss = Some(bound);
            }
        }
        Ok(match (&matching[..], near_miss) {
            ([], Some(bound)) if ClosureKind::of_trait(self.db, goal.def).is_some() => {
                let kind =
                    SolveErrorKind::Mismatch { expected: goal.args[1], found: bound.args[1] };
                return Err(Failure::new(goal.into(), kind));
            }
            ([], _) => None,
            ([_, _, ..], _) if goal.has_vars() => Some((Proof::AMBIGUOUS, Selection::Ambiguous)),
            (&[args, ..], _) => {
                self.match_assumption(args, goal.args).map(|proof| (proof, Selection::Bound))
            }
        })
    }
}

impl<'db> Solver<'db> {
    /// An impl of `Fn` serves for `FnMut` and `FnOnce` too.
    fn impls_for(&self, goal: TraitRef) -> Headers<'db> {
        let (db, from) = (self.db, self.scope.from);
        let Some(wanted) = ClosureKind::of_trait(db, goal.def) else {
            return candidate_impls(db, from, goal.def, goal.args);
        };
        let kinds = ClosureKind::ALL.into_iter().filter(|&kind| kind <= wanted);
        let traits = kinds.map(|kind| hir::lang_item(db, kind.lang_item()));
        traits.flat_map(|def| candidate_impls(db, from, def, goal.args)).collect()
    }

    /// If the fallback does not apply either, the other impls explain the failure.
    fn select_with_fallback(
        &mut self,
        goal: TraitRef,
        fallback: &ImplHeader,
        others: Headers<'db>,
    ) -> Outcome<(Proof, Selection)> {
        let mark = self.vars.mark();
        self.select_impl(goal, others, false).or_else(|failure| {
            self.vars.rollback(mark);
            let (proof, args) = self.confirm(fallback, goal, false).map_err(|_| failure)?;
            Ok((proof, Selection::Impl(fallback.def, args)))
        })
    }

    fn select_impl(
        &mut self,
        goal: TraitRef,
        mut headers: Headers<'db>,
        is_known: bool,
    ) -> Outcome<(Proof, Selection)> {
        headers.retain(|header| header.trait_ref.is_some_and(|own| may_match(own.args, goal.args)));
        if headers.len() > 1 {
            headers.retain(|header| self.probe(|this| this.match_header(header, goal)).is_some());
        }
        if headers.len() > 1 {
            let mut viable = Headers::new();
            for &header in &headers {
                match self.probe(|this| this.confirm(header, goal, false)) {
                    Ok(_) => viable.push(header),
                    Err(failure) if failure.is_fatal => return Err(failure),
                    Err(_) if header.is_negative && !goal.has_vars() => {
                        return Err(Failure::unimplemented(goal));
                    }
                    Err(_) => {}
                }
                if viable.len() > 1 {
                    break;
                }
            }
            // When all fail, the one made for this type explains it better than a blanket impl.
            let is_specific =
                |header: &&ImplHeader| !matches!(header.self_ty.kind(), TyKind::Param(_));
            headers.retain(|header| is_specific(header));
            if !viable.is_empty() || headers.len() > 1 {
                headers = viable;
            }
        }
        match headers[..] {
            [] => Err(Failure::unimplemented(goal)),
            [_, _, ..] if goal.has_vars() => Ok((Proof::AMBIGUOUS, Selection::Ambiguous)),
            // Impls that overlap are reported where they are written.
            [header, ..] => {
                let (proof, args) = self.confirm(header, goal, is_known)?;
                Ok((proof, Selection::Impl(header.def, args)))
            }
        }
    }

    /// The impl's arguments, and the goals that its header's projections leave.
    fn match_header(
        &mut self,
        header: &ImplHeader,
        goal: TraitRef,
    ) -> Option<(Args, Vec<Predicate>)> {
        let own = header.trait_ref?.args;
        let mut known = SmallVec::<[Option<Ty>; 4]>::from_elem(None, header.param_count as usize);
        // Plain matching usually finds the arguments, with no variables to make and bind.
        let is_plain = !own.has(TyFlags::PROJECTION)
            && own.iter().zip(goal.args).all(|(own, &ty)| own.match_against(ty, &mut known));
        let known = known.into_iter().map(|arg| arg.filter(|_| is_plain));
        let args =
            Ty::list(known.map(|arg| arg.unwrap_or_else(|| self.vars.fresh(VarKind::General))));
        let mut goals = Vec::new();
        if !is_plain {
            let own = self.normalize_into(own.subst(args), &mut goals);
            self.vars.unify_all(own, goal.args).ok()?;
        }
        Some((args, goals))
    }

    fn confirm(
        &mut self,
        header: &ImplHeader,
        goal: TraitRef,
        is_known: bool,
    ) -> Outcome<(Proof, Args)> {
        let matched = self.match_header(header, goal).filter(|_| !header.is_negative);
        let (args, mut goals) = matched.ok_or_else(|| Failure::unimplemented(goal))?;
        let args = self.vars.resolve(args);
        if is_known && goals.is_empty() && !args.has_vars() {
            return Ok((Proof::CERTAIN, args));
        }
        let outcome = self.deeper(|this| {
            for bound in predicates_of(this.db, header.def) {
                let predicate = this.normalize_into(bound.predicate.subst(args), &mut goals);
                goals.push(predicate);
            }
            this.prove_all(goals)
        });
        let step = Step::Impl { goal, def: header.def };
        Ok((outcome.map_err(|failure| failure.within(step))?, args))
    }
}

/// A quick test that rules out most impls whose header cannot unify with a goal.
fn may_match(patterns: &[Ty], types: &[Ty]) -> bool {
    patterns.iter().zip(types).all(|(&pattern, &ty)| match (pattern.kind(), ty.kind()) {
        (
            TyKind::Param(_) | TyKind::Projection(..) | TyKind::Unevaluated(..) | TyKind::Error,
            _,
        ) => true,
        (_, TyKind::Infer(var)) => match var.kind {
            VarKind::General => true,
            VarKind::Int => pattern.is_integral(),
            VarKind::Float => pattern.is_float(),
        },
        _ => pattern.same_constructor(ty) && may_match(pattern.children(), ty.children()),
    })
}
