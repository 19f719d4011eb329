//! The traits that the compiler implements: `Sized`, `Copy`, `Clone`, `Fn*` and auto traits.

use riddle_base::DefId;
use riddle_hir::{self as hir, AttrFlags, LangItem};

use super::error::Failure;
use super::{Goal, Outcome, Proof, SolveErrorKind, Solver, Step};
use crate::properties::sized_tail;
use crate::{
    Args, ClosureKind, FnSig, Fold, ImplHeader, Mutability, TraitRef, Ty, TyKind, TypeHooks,
    VarKind, adt_def, boxed_ty, drop_impl, fn_sig,
};

/// A type inside another, and how to say where it is.
type Part = (Ty, Step);

impl Solver<'_> {
    /// Answers the goals that cost less to answer than to look up.
    pub(super) fn solve_trivially(&mut self, goal: Goal) -> Option<Proof> {
        let Goal::Trait(goal) = goal else { return None };
        if goal.has_error() {
            goal.args.iter().for_each(|&arg| _ = self.vars.unify(arg, Ty::error()));
            return Some(Proof::CERTAIN);
        }
        if goal.self_ty().is_general_var() {
            return Some(Proof::AMBIGUOUS);
        }
        let is_sized = goal.def.name() == "Sized"
            && goal.def == hir::lang_item(self.db, LangItem::Sized)
            && sized_tail(self.db, goal.self_ty()).is_none();
        is_sized.then_some(Proof::CERTAIN)
    }

    /// `None` if impls decide. The type is a callable's result.
    pub(super) fn solve_builtin(&mut self, goal: TraitRef) -> Option<Outcome<(Proof, Option<Ty>)>> {
        let outcome = match hir::as_lang_item(self.db, goal.def)? {
            LangItem::Sized => self.solve_sized(goal),
            LangItem::Copy | LangItem::Clone => self.solve_copy(goal)?,
            item
            @ (LangItem::Integer | LangItem::Signed | LangItem::Unsigned | LangItem::Float) => {
                solve_number(goal.self_ty(), item).map(Ok)?
            }
            item => {
                let outcome = self.solve_callable(goal, ClosureKind::from_lang_item(item)?)?;
                return Some(outcome.map(|(proof, output)| (proof, Some(output))));
            }
        };
        Some(outcome.map(|proof| (proof, None)))
    }

    /// What holds of a type for which no impl is written. `None` if impls decide.
    pub(super) fn solve_without_impl(
        &mut self,
        goal: TraitRef,
        headers: &[&ImplHeader],
    ) -> Option<Outcome> {
        let attrs = hir::attrs(self.db, goal.def);
        let ty = goal.self_ty();
        if attrs.has(AttrFlags::AUTO) && matches!(ty.kind(), TyKind::Infer(_)) {
            return Some(Ok(Proof::CERTAIN));
        }
        if headers.iter().any(|header| !matches!(header.self_ty.kind(), TyKind::Param(_))) {
            return None;
        }
        if attrs.lang == Some(LangItem::Clone) {
            let copy = TraitRef { def: hir::lang_item(self.db, LangItem::Copy), ..goal };
            let proof = self.probe(|this| this.prove(copy.into())).ok()?;
            return Some(Ok(proof));
        }
        attrs.has(AttrFlags::AUTO).then(|| self.solve_auto(goal, attrs.lang))
    }

    fn solve_sized(&mut self, goal: TraitRef) -> Outcome {
        let owner = goal.self_ty();
        match sized_tail(self.db, owner) {
            None => Ok(Proof::CERTAIN),
            Some(tail) if tail == owner => Err(Failure::unimplemented(goal)),
            Some(ty) => self.prove_parts(goal.def, [(ty, Step::Part { owner, ty })]),
        }
    }

    fn solve_copy(&mut self, goal: TraitRef) -> Option<Outcome> {
        use TyKind::*;
        let ty = goal.self_ty();
        Some(match ty.kind() {
            Bool
            | Char
            | Never
            | Int(_)
            | Float(_)
            | Infer(_)
            | Ptr(..)
            | FnDef(..)
            | FnPtr(_)
            | Ref(_, Mutability::Not) => Ok(Proof::CERTAIN),
            Tuple(elements) => self.prove_parts(goal.def, parts_of(ty, elements)),
            Array(element, _) => self.prove_parts(goal.def, parts_of(ty, &[element])),
            Closure(def, args) => self.prove_captures(goal.def, def, args),
            Ref(_, Mutability::Mut) | Str | Slice(_) => Err(Failure::unimplemented(goal)),
            _ => return None,
        })
    }

    fn solve_auto(&mut self, goal: TraitRef, lang: Option<LangItem>) -> Outcome {
        let (db, ty) = (self.db, goal.self_ty());
        let is_collectable = lang == Some(LangItem::Collectable);
        match ty.kind() {
            TyKind::Param(_) | TyKind::Projection(..) | TyKind::Dyn(_) => {
                Err(Failure::unimplemented(goal))
            }
            TyKind::Ref(..) | TyKind::Ptr(..) if is_collectable => Ok(Proof::CERTAIN),
            TyKind::Ref(inner, _)
            | TyKind::Ptr(inner, _)
            | TyKind::Array(inner, _)
            | TyKind::Slice(inner) => self.prove_parts(goal.def, parts_of(ty, &[inner])),
            TyKind::Tuple(elements) => self.prove_parts(goal.def, parts_of(ty, elements)),
            TyKind::Closure(def, args) => self.prove_captures(goal.def, def, args),
            TyKind::Opaque(..) if self.scope.defers => Ok(Proof::LATE),
            TyKind::Opaque(def, args) => match self.hidden_type(def, args) {
                Some(hidden) => self.prove_parts(goal.def, parts_of(ty, &[hidden])),
                None => Err(Failure::unimplemented(goal)),
            },
            TyKind::Adt(def, args) => match hir::as_lang_item(db, def) {
                Some(LangItem::PhantomData) if is_collectable => Ok(Proof::CERTAIN),
                Some(LangItem::PhantomData) => self.prove_parts(goal.def, parts_of(ty, args)),
                _ if is_collectable && drop_impl(db, def).is_some() => {
                    Err(Failure::unimplemented(goal))
                }
                _ => self.prove_fields(goal.def, ty, def, args),
            },
            _ => Ok(Proof::CERTAIN),
        }
    }

    fn prove_fields(&mut self, trait_: DefId, owner: Ty, adt: DefId, args: Args) -> Outcome {
        let fields = adt_def(self.db, adt).variants.iter().flat_map(|variant| {
            (0..).zip(&variant.fields).map(|(index, field)| {
                let ty = field.ty.subst(args);
                (ty, Step::Field { owner, variant: variant.def, index, ty })
            })
        });
        // Only a generic type can grow without end; a long chain of plain ones is no overflow.
        let is_plain = args.is_empty();
        let depth = if is_plain { std::mem::take(&mut self.depth) } else { self.depth };
        let outcome = self.prove_parts(trait_, fields);
        self.depth = depth;
        outcome
    }

    fn prove_captures(&mut self, trait_: DefId, closure: DefId, args: Args) -> Outcome {
        let captures = match self.known_closures.get(&closure) {
            Some(&(_, captures)) => captures,
            None if self.scope.defers => return Ok(Proof::LATE),
            None => (self.db.hooks::<TypeHooks>().closure_captures)(self.db, closure).subst(args),
        };
        let parts =
            (0..).zip(captures).map(|(index, &ty)| (ty, Step::Capture { closure, index, ty }));
        self.prove_parts(trait_, parts)
    }

    fn prove_parts(&mut self, trait_: DefId, parts: impl IntoIterator<Item = Part>) -> Outcome {
        parts.into_iter().try_fold(Proof::CERTAIN, |proof, (ty, step)| {
            let mut goals = Vec::new();
            let goal = self.normalize_into(TraitRef::new(trait_, [ty]), &mut goals);
            goals.push(goal.into());
            let part = self.deeper(|this| this.prove_all(goals));
            Ok(proof.and(part.map_err(|failure| failure.within(step))?))
        })
    }

    fn solve_callable(
        &mut self,
        goal: TraitRef,
        kind: ClosureKind,
    ) -> Option<Outcome<(Proof, Ty)>> {
        let ty = goal.self_ty();
        let (target, kind) = match ty.kind() {
            TyKind::FnDef(def, args) => {
                return Some(self.match_sig(goal, fn_sig(self.db, def).subst(args)));
            }
            TyKind::FnPtr(sig) => return Some(self.match_sig(goal, sig)),
            TyKind::Closure(..) => return Some(self.solve_closure(goal, kind)),
            TyKind::Ref(target, Mutability::Not) => (target, ClosureKind::Fn),
            TyKind::Ref(target, Mutability::Mut) if kind > ClosureKind::Fn => {
                (target, ClosureKind::FnMut)
            }
            _ => (boxed_ty(self.db, ty)?, kind),
        };
        let inner =
            TraitRef::new(hir::lang_item(self.db, kind.lang_item()), [target, goal.args[1]]);
        let once = hir::lang_item(self.db, LangItem::FnOnce);
        let output =
            Ty::projection(hir::member(self.db, once, riddle_base::sym!("Output"))?, inner.args);
        let outcome = self.deeper(|this| {
            let callable = this.prove(inner.into())?;
            let (proof, output) = this.solve(Goal::Normalize(output))?;
            Ok((proof.and(callable), output))
        });
        Some(
            outcome.map_err(|failure: Box<Failure>| {
                failure.within(Step::Part { owner: ty, ty: target })
            }),
        )
    }

    fn solve_closure(&mut self, goal: TraitRef, wanted: ClosureKind) -> Outcome<(Proof, Ty)> {
        let (closure, _, sig) =
            goal.self_ty().as_closure().ok_or_else(|| Failure::unimplemented(goal))?;
        let (proof, output) = self.match_sig(goal, sig)?;
        let actual = match self.known_closures.get(&closure) {
            _ if wanted == ClosureKind::FnOnce => wanted,
            Some(&(kind, _)) => kind,
            None if self.scope.defers => return Ok((proof.and(Proof::LATE), output)),
            None => (self.db.hooks::<TypeHooks>().closure_kind)(self.db, closure),
        };
        if actual > wanted {
            return Err(Failure::new(goal.into(), SolveErrorKind::ClosureKind { closure, actual }));
        }
        Ok((proof, output))
    }

    fn match_sig(&mut self, goal: TraitRef, sig: FnSig) -> Outcome<(Proof, Ty)> {
        if sig.header.is_unsafe || sig.header.is_variadic {
            return Err(Failure::unimplemented(goal));
        }
        let mut goals = Vec::new();
        let sig = self.normalize_into(sig, &mut goals);
        let (expected, found) = (goal.args[1], Ty::tuple(sig.params().iter().copied()));
        if self.vars.unify(expected, found).is_err() {
            return Err(Failure::new(goal.into(), SolveErrorKind::Mismatch { expected, found }));
        }
        Ok((self.prove_all(goals)?, sig.result()))
    }
}

fn parts_of(owner: Ty, types: &[Ty]) -> impl Iterator<Item = Part> {
    types.iter().map(move |&ty| (ty, Step::Part { owner, ty }))
}

/// What is known of a number variable without choosing its type. Impls decide for any other type.
fn solve_number(ty: Ty, marker: LangItem) -> Option<Proof> {
    let TyKind::Infer(var) = ty.kind() else { return None };
    match (var.kind, marker) {
        (VarKind::Int, LangItem::Integer) | (VarKind::Float, LangItem::Float) => {
            Some(Proof::CERTAIN)
        }
        (VarKind::Int, LangItem::Signed | LangItem::Unsigned) => Some(Proof::AMBIGUOUS),
        _ => None,
    }
}
