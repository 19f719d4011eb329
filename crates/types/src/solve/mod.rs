//! The trait solver.
//!
//! A goal is first made *canonical*: its variables are renumbered from zero. It is then solved with
//! variables of its own, and its [`Solution`] says what they turned out to be. So a solution holds
//! for every goal of that shape, and is remembered: by a query for the outermost goal, and by the
//! [`Solver`] for those inside it. Queries never nest, so only `Solver` has to deal with cycles.

mod builtin;
mod canonical;
mod error;
mod project;
mod select;
mod table;
mod vars;

use indexmap::IndexMap;
use riddle_base::{Db, DefId, Package, query};
use riddle_hir::{self as hir, AttrFlags, LangItem};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use error::{SolveError, SolveErrorKind, Step};
pub use select::{Selection, select};
pub use table::{Answer, Cause, InferTable, Obligation, Snapshot};
pub use vars::Mismatch;

use crate::{Args, ClosureKind, Fold, ParamEnv, Predicate, TraitRef, Ty, TyFlags, VarKind};
use error::Failure;
use vars::Vars;

/// How many impls may be needed, each for a bound of the one before.
const MAX_DEPTH: u32 = 128;
/// How deep the types in a goal may nest, and how large they may be when they must be traversed.
const MAX_TYPE_DEPTH: u32 = 512;
const MAX_TYPE_NODES: u32 = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Goal {
    Trait(TraitRef),
    /// Finds the value of a projection, an unevaluated constant or a revealed opaque type.
    Normalize(Ty),
}

impl Fold for Goal {
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self {
        match self {
            Goal::Trait(trait_ref) => Goal::Trait(trait_ref.map_types(map)),
            Goal::Normalize(alias) => Goal::Normalize(map(alias)),
        }
    }

    fn type_flags(self) -> TyFlags {
        match self {
            Goal::Trait(trait_ref) => trait_ref.type_flags(),
            Goal::Normalize(alias) => alias.flags(),
        }
    }
}

impl Goal {
    fn args(self) -> Args {
        match self {
            Goal::Trait(trait_ref) => trait_ref.args,
            Goal::Normalize(alias) => alias.children(),
        }
    }

    fn is_too_large(self) -> bool {
        let is_traversed = self.has(TyFlags::INFER | TyFlags::PROJECTION);
        let too_large = |ty: &Ty| is_traversed && ty.node_count() > MAX_TYPE_NODES;
        self.args().iter().any(|ty| ty.depth() > MAX_TYPE_DEPTH || too_large(ty))
    }
}

/// All that a goal's answer depends on, besides the goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Scope {
    env: ParamEnv,
    /// The package whose impls a variable could come to use.
    from: Option<Package>,
    /// Whether what needs a lambda's captures or an opaque type's real type is left for later.
    defers: bool,
}

/// How a goal holds, if it does not fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Proof {
    /// It depends on variables.
    is_ambiguous: bool,
    /// It rests on something that was left for later.
    is_late: bool,
}

impl Proof {
    const CERTAIN: Proof = Proof { is_ambiguous: false, is_late: false };
    const AMBIGUOUS: Proof = Proof { is_ambiguous: true, is_late: false };
    const LATE: Proof = Proof { is_ambiguous: false, is_late: true };

    fn and(self, other: Proof) -> Proof {
        Proof {
            is_ambiguous: self.is_ambiguous || other.is_ambiguous,
            is_late: self.is_late || other.is_late,
        }
    }
}

type Outcome<T = Proof> = Result<T, Box<Failure>>;

/// The answer to a canonical goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Solution {
    proof: Proof,
    /// The value of each of the goal's variables, and then the value of a `Normalize` goal.
    values: Args,
}

struct Solver<'db> {
    db: &'db dyn Db,
    scope: Scope,
    vars: Vars,
    /// Whether this solver runs inside the query, and so must not call it.
    is_query: bool,
    /// `None` while the goal is being solved.
    memo: IndexMap<Goal, Option<Outcome<Solution>>, FxBuildHasher>,
    /// How often a goal has met itself.
    cycles: u32,
    depth: u32,
    known_closures: FxHashMap<DefId, (ClosureKind, Args)>,
}

#[query(on_cycle = cyclic_goal)]
fn solve_canonical(db: &dyn Db, scope: Scope, goal: Goal) -> Outcome<Solution> {
    Solver { is_query: true, ..Solver::new(db, scope) }.solve_remembered(goal)
}

/// Reached through a constant or an opaque type that needs itself, which is reported there.
fn cyclic_goal(_: &dyn Db, _: Scope, goal: Goal) -> Outcome<Solution> {
    Ok(canonical::unknowable(goal))
}

/// The parameters of `env` that an integer or float literal can have as its type.
#[query(copy)]
fn numeric_params(db: &dyn Db, env: ParamEnv) -> &'static [(Ty, VarKind)] {
    let kind = |bound: TraitRef| match hir::as_lang_item(db, bound.def)? {
        LangItem::Integer => Some((bound.self_ty(), VarKind::Int)),
        LangItem::Float => Some((bound.self_ty(), VarKind::Float)),
        _ => None,
    };
    let params: Vec<_> =
        env.predicates().iter().filter_map(|bound| kind(bound.as_trait()?)).collect();
    riddle_base::intern::arena().alloc_slice_copy(&params)
}

impl<'db> Solver<'db> {
    fn new(db: &'db dyn Db, scope: Scope) -> Self {
        let mut vars = Vars::default();
        if !scope.env.predicates().is_empty() {
            vars.numeric_params = numeric_params(db, scope.env);
        }
        Self {
            db,
            scope,
            vars,
            is_query: false,
            memo: IndexMap::default(),
            cycles: 0,
            depth: 0,
            known_closures: FxHashMap::default(),
        }
    }

    /// Proves a normalised predicate, binding the variables that it decides.
    fn prove(&mut self, predicate: Predicate) -> Outcome {
        match predicate {
            Predicate::Trait(trait_ref) => Ok(self.solve(Goal::Trait(trait_ref))?.0),
            Predicate::Projection { assoc, args, value: expected } => {
                let (proof, found) = self.solve(Goal::Normalize(project::alias(assoc, args)))?;
                if self.vars.unify(expected, found).is_err() {
                    let kind = SolveErrorKind::Mismatch { expected, found };
                    return Err(Failure::new(predicate, kind));
                }
                Ok(proof)
            }
        }
    }

    /// Proves all of `goals`, in whatever order lets each decide variables for the others.
    fn prove_all(&mut self, mut goals: Vec<Predicate>) -> Outcome {
        let mut proof = Proof::CERTAIN;
        // Each round that goes on has bound a variable, but it may have made new ones too.
        for _ in 0..MAX_DEPTH {
            let (mark, mut kept) = (self.vars.mark(), 0);
            for index in 0..goals.len() {
                match self.prove(goals[index])? {
                    Proof { is_ambiguous: true, .. } => {
                        goals[kept] = goals[index];
                        kept += 1;
                    }
                    certain => proof = proof.and(certain),
                }
            }
            goals.truncate(kept);
            if goals.is_empty() || !self.vars.changed_since(mark) {
                break;
            }
        }
        Ok(if goals.is_empty() { proof } else { proof.and(Proof::AMBIGUOUS) })
    }

    /// The type is the value of a `Normalize` goal.
    fn solve(&mut self, goal: Goal) -> Outcome<(Proof, Ty)> {
        let goal = self.vars.resolve(goal);
        if goal.is_too_large() {
            return Err(Failure::overflow(goal));
        }
        if let Some(proof) = self.solve_trivially(goal) {
            return Ok((proof, Ty::unit()));
        }
        let (canonical, originals) = canonical::canonicalize(goal);
        let outcome = if self.can_share(goal) {
            solve_canonical(self.db, self.shared_scope(goal), canonical).clone()
        } else {
            self.solve_remembered(canonical)
        };
        match outcome {
            Ok(solution) => {
                Ok((solution.proof, canonical::apply(&mut self.vars, solution, &originals)))
            }
            Err(failure) => Err(canonical::restore(&mut self.vars, failure, &originals)),
        }
    }

    /// Whether other bodies might ask the same, and would get the same answer.
    fn can_share(&self, goal: Goal) -> bool {
        let is_private = self.scope.defers || !self.known_closures.is_empty();
        !(self.is_query || is_private && goal.has(TyFlags::CLOSURE))
    }

    /// The scope without what cannot matter to `goal`, so that more goals share an answer.
    fn shared_scope(&self, goal: Goal) -> Scope {
        let Scope { env, from, defers } = self.scope;
        let needs_env = goal.has(TyFlags::PARAM | TyFlags::INFER);
        Scope {
            env: if needs_env { env } else { ParamEnv::new(&[], env.reveals()) },
            from: from.filter(|_| goal.has_vars()),
            defers,
        }
    }

    fn solve_remembered(&mut self, goal: Goal) -> Outcome<Solution> {
        match self.memo.get(&goal) {
            Some(Some(outcome)) => return outcome.clone(),
            Some(None) => return self.solve_cycle(goal),
            None if self.depth >= MAX_DEPTH => return Err(Failure::overflow(goal)),
            None => {}
        }
        let (position, cycles) = (self.memo.insert_full(goal, None).0, self.cycles);
        let inner = canonical::variables_of(goal, self.vars.numeric_params);
        let outer = std::mem::replace(&mut self.vars, inner);
        let inputs: Vec<Ty> = self.vars.unbound().collect();
        let outcome = match goal {
            Goal::Trait(trait_ref) => self.solve_trait(trait_ref).map(|proof| (proof, None)),
            Goal::Normalize(alias) => self.solve_alias(alias).map(|(proof, ty)| (proof, Some(ty))),
        };
        let outcome = canonical::conclude(&self.vars, &inputs, outcome);
        self.vars = outer;
        if cycles != self.cycles && outcome.is_err() {
            // What was found meanwhile may have assumed that this goal holds.
            self.memo.truncate(position + 1);
        }
        self.memo[position] = Some(outcome.clone());
        outcome
    }

    /// A type that holds itself is `Send` unless something else in it is not. No other goal may
    /// rest on itself.
    fn solve_cycle(&mut self, goal: Goal) -> Outcome<Solution> {
        self.cycles += 1;
        if let Goal::Trait(TraitRef { def, .. }) = goal
            && let attrs = hir::attrs(self.db, def)
            && (attrs.has(AttrFlags::AUTO) || attrs.lang == Some(LangItem::Sized))
        {
            let values = Ty::list(canonical::variables_of(goal, &[]).unbound());
            return Ok(Solution { proof: Proof::CERTAIN, values });
        }
        Err(Failure::cycle(goal))
    }

    /// Runs `attempt` and unbinds whatever it bound.
    fn probe<R>(&mut self, attempt: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.vars.mark();
        let result = attempt(self);
        self.vars.rollback(mark);
        result
    }

    /// Runs `work` one level further down.
    fn deeper<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}

/// Evaluates projections and constants, and reveals opaque types if `env` does. One that has no
/// value, because of a fault that is reported elsewhere, becomes the error type.
#[inline]
pub fn normalize<T: Fold>(db: &dyn Db, env: ParamEnv, value: T) -> T {
    if !value.has(project::alias_flags(env)) {
        return value;
    }
    let mut solver = Solver::new(db, Scope { env, from: None, defers: false });
    let value = value.fold(project::alias_flags(env), &mut |ty| match solver.is_alias(ty) {
        true => solver.solve(Goal::Normalize(ty)).map_or_else(|_| Ty::error(), |(_, value)| value),
        false => ty,
    });
    value.fold(TyFlags::INFER, &mut |ty| if ty.children().is_empty() { Ty::error() } else { ty })
}

/// Proves `obligation` with the hooks, or says why not. For late obligations and item checks.
pub fn check(db: &dyn Db, env: ParamEnv, obligation: Obligation) -> Result<(), Box<SolveError>> {
    let mut solver = Solver::new(db, Scope { env, from: None, defers: false });
    let mut goals = Vec::new();
    let predicate = solver.normalize_into(obligation.predicate, &mut goals);
    goals.push(predicate);
    match solver.prove_all(goals) {
        Ok(_) => Ok(()),
        Err(failure) => Err(Box::new(failure.at(obligation, &solver.vars))),
    }
}

/// Whether `predicate` holds. Asks the hooks about lambdas and opaque types.
pub fn holds(db: &dyn Db, env: ParamEnv, predicate: Predicate) -> bool {
    check(db, env, Obligation { predicate, cause: Cause::default() }).is_ok()
}
