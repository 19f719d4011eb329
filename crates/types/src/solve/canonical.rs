//! Carries goals and their answers between one set of variables and another.

use smallvec::SmallVec;

use super::error::Failure;
use super::vars::{Vars, var_ty};
use super::{Goal, Outcome, Proof, Solution};
use crate::{Fold, Ty, TyFlags, TyKind, VarKind};

pub(super) type Originals = SmallVec<[Ty; 4]>;

/// Renumbers the variables of a resolved value in order of appearance, and lists what they were.
pub(super) fn canonicalize<T: Fold>(value: T) -> (T, Originals) {
    let mut originals = Originals::new();
    let canonical = value.fold(TyFlags::INFER, &mut |ty| {
        let TyKind::Infer(var) = ty.kind() else { return ty };
        let index = originals.iter().position(|&known| known == ty).unwrap_or_else(|| {
            originals.push(ty);
            originals.len() - 1
        });
        var_ty(index, var.kind)
    });
    (canonical, originals)
}

/// Just the variables of a canonical goal, all unbound.
pub(super) fn variables_of(goal: Goal, numeric_params: &'static [(Ty, VarKind)]) -> Vars {
    let mut vars = Vars::default();
    vars.numeric_params = numeric_params;
    for var in canonicalize(goal).1 {
        if let TyKind::Infer(var) = var.kind() {
            vars.fresh(var.kind);
        }
    }
    vars
}

/// The solution that makes the error type of all that `goal` asks for.
pub(super) fn unknowable(goal: Goal) -> Solution {
    let count = canonicalize(goal).1.len() + usize::from(matches!(goal, Goal::Normalize(_)));
    Solution { proof: Proof::CERTAIN, values: Ty::list(std::iter::repeat_n(Ty::error(), count)) }
}

/// States what became of `inputs`, the variables of a canonical goal, without reference to `vars`.
pub(super) fn conclude(
    vars: &Vars,
    inputs: &[Ty],
    outcome: Outcome<(Proof, Option<Ty>)>,
) -> Outcome<Solution> {
    match outcome {
        Ok((proof, output)) => {
            let values = Ty::list(inputs.iter().copied().chain(output).map(|ty| vars.resolve(ty)));
            Ok(Solution { proof, values: canonicalize(values).0 })
        }
        Err(mut failure) => {
            failure.map_types(&mut |ty| vars.resolve(ty));
            Err(failure)
        }
    }
}

/// Binds `originals` as the solution says, and gives its output, or `()` if it has none.
pub(super) fn apply(vars: &mut Vars, solution: Solution, originals: &[Ty]) -> Ty {
    // What each variable of the solution stands for. They first appear in numerical order.
    let mut meanings = Originals::new();
    let mut output = Ty::unit();
    for (position, &value) in solution.values.iter().enumerate() {
        let original = originals.get(position).copied();
        if let (TyKind::Infer(new), Some(original)) = (value.kind(), original)
            && new.index as usize == meanings.len()
            && matches!(original.kind(), TyKind::Infer(old) if old.kind == new.kind)
        {
            meanings.push(original);
            continue;
        }
        let value = value.fold(TyFlags::INFER, &mut |ty| {
            let TyKind::Infer(var) = ty.kind() else { return ty };
            if var.index as usize == meanings.len() {
                meanings.push(vars.fresh(var.kind));
            }
            meanings[var.index as usize]
        });
        match original {
            // It is unbound, and the value was found for a variable just like it.
            Some(original) => _ = vars.unify(original, value),
            None => output = value,
        }
    }
    output
}

/// Puts a failure of a canonical goal in terms of the caller's variables.
pub(super) fn restore(
    vars: &mut Vars,
    mut failure: Box<Failure>,
    originals: &[Ty],
) -> Box<Failure> {
    failure.map_types(&mut |ty| {
        ty.fold(TyFlags::INFER, &mut |ty| match ty.kind() {
            TyKind::Infer(var) => {
                originals.get(var.index as usize).copied().unwrap_or_else(|| vars.fresh(var.kind))
            }
            _ => ty,
        })
    });
    failure
}
