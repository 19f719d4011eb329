//! Inference variables, and the obligations that wait for them.
//!
//! An undecided obligation is tried again only when one of its variables has been bound.

use riddle_base::{Db, DefId, Site, Span};
use smallvec::SmallVec;

use super::error::Failure;
use super::vars::Mark;
use super::{Mismatch, Proof, Scope, SolveError, SolveErrorKind, Solver};
use crate::{
    Args, ClosureKind, Fold, ParamEnv, Predicate, Ty, VarKind, generics_of, param_env,
    predicates_of,
};

/// Why an obligation arose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cause {
    pub span: Span,
    /// The written bound that asks for it.
    pub bound: Option<Site>,
    /// Free for the caller, to word its own message.
    pub tag: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obligation {
    pub predicate: Predicate,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    /// It depends on variables.
    Maybe,
    Yes,
}

#[must_use]
pub struct Snapshot {
    vars: Mark,
    obligations: usize,
}

/// How often one obligation may be tried. Only obligations that feed each other without end do.
const MAX_ATTEMPTS: u32 = 1000;

#[derive(Clone, Copy)]
struct Entry {
    obligation: Obligation,
    is_open: bool,
    attempts: u32,
}

pub struct InferTable<'db> {
    solver: Solver<'db>,
    /// Every obligation, in order of registration.
    entries: Vec<Entry>,
    /// How many entries have been tried.
    tried: usize,
    /// How much of the trail of bound variables has woken its entries.
    woken: usize,
    /// For each variable, the entries that wait for it.
    waiting: Vec<SmallVec<[u32; 4]>>,
    errors: Vec<(Obligation, Box<Failure>)>,
    late: Vec<Obligation>,
}

impl<'db> InferTable<'db> {
    /// For the body of `owner`. Goals that need a lambda's kind or captures, or an opaque type's
    /// real type, are taken to hold and kept for [`Self::take_late`].
    pub fn for_body(db: &'db dyn Db, owner: DefId) -> Self {
        let mut table = Self::new(db, param_env(db, owner), owner);
        table.solver.scope.defers = true;
        table
    }

    /// Answers every goal at once, through the hooks. `from` picks the visible impls.
    pub fn new(db: &'db dyn Db, env: ParamEnv, from: DefId) -> Self {
        Self {
            solver: Solver::new(db, Scope { env, from: Some(db.package_of(from)), defers: false }),
            entries: Vec::new(),
            tried: 0,
            woken: 0,
            waiting: Vec::new(),
            errors: Vec::new(),
            late: Vec::new(),
        }
    }

    pub fn env(&self) -> ParamEnv {
        self.solver.scope.env
    }

    /// Answers goals about this lambda from these facts, not through the hooks.
    pub fn know_closure(&mut self, closure: DefId, kind: ClosureKind, captures: Args) {
        self.solver.known_closures.insert(closure, (kind, captures));
        self.solver.memo.clear();
    }

    pub fn new_var(&mut self) -> Ty {
        self.solver.vars.fresh(VarKind::General)
    }

    pub fn new_int_var(&mut self) -> Ty {
        self.solver.vars.fresh(VarKind::Int)
    }

    pub fn new_float_var(&mut self) -> Ty {
        self.solver.vars.fresh(VarKind::Float)
    }

    /// A new variable for each parameter of `def`.
    pub fn fresh_args(&mut self, def: DefId) -> Args {
        Ty::list(generics_of(self.solver.db, def).params.iter().map(|_| self.new_var()))
    }

    /// Follows bound variables at the top only. An unbound one comes back as its class's root.
    #[inline]
    pub fn shallow(&self, ty: Ty) -> Ty {
        self.solver.vars.shallow(ty)
    }

    /// Replaces every bound variable.
    #[inline]
    pub fn resolve<T: Fold>(&self, value: T) -> T {
        self.solver.vars.resolve(value)
    }

    /// The roots of all classes that are still unbound, oldest first.
    pub fn unbound_vars(&self) -> Vec<Ty> {
        self.solver.vars.unbound().collect()
    }

    /// Makes two normalised types equal, or changes nothing. An integer variable also unifies with
    /// a parameter bounded by `Integer`, and a float variable with one bounded by `Float`.
    #[inline]
    pub fn unify(&mut self, a: Ty, b: Ty) -> Result<(), Mismatch> {
        if a == b { Ok(()) } else { self.solver.vars.unify(a, b) }
    }

    pub fn can_unify(&mut self, a: Ty, b: Ty) -> bool {
        self.probe(|table| table.unify(a, b).is_ok())
    }

    /// Snapshots nest, and cover variables and registered obligations. To keep the changes, drop
    /// it. Do not call [`Self::solve_pending`] between a snapshot and its rollback.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot { vars: self.solver.vars.mark(), obligations: self.entries.len() }
    }

    pub fn rollback(&mut self, snapshot: Snapshot) {
        debug_assert!(self.tried <= snapshot.obligations && self.woken <= snapshot.vars.trail);
        self.solver.vars.rollback(snapshot.vars);
        self.entries.truncate(snapshot.obligations);
    }

    /// Runs `attempt` and undoes all that it did.
    pub fn probe<R>(&mut self, attempt: impl FnOnce(&mut Self) -> R) -> R {
        let snapshot = self.snapshot();
        let result = attempt(self);
        self.rollback(snapshot);
        result
    }

    /// Replaces each projection by its value, or by a variable and an obligation.
    #[inline]
    pub fn normalize<T: Fold>(&mut self, value: T, cause: Cause) -> T {
        let mut goals = Vec::new();
        let value = self.solver.normalize_into(value, &mut goals);
        goals.into_iter().for_each(|goal| self.push(goal, cause));
        value
    }

    /// Queues `predicate`, which need not be normalised.
    pub fn register(&mut self, predicate: impl Into<Predicate>, cause: Cause) {
        let predicate = self.normalize(predicate.into(), cause);
        self.push(predicate, cause);
    }

    fn push(&mut self, predicate: Predicate, cause: Cause) {
        let obligation = Obligation { predicate, cause };
        self.entries.push(Entry { obligation, is_open: true, attempts: 0 });
    }

    /// Queues `predicates_of(def)` for `args`, filling in `Cause::bound`.
    pub fn register_bounds(&mut self, def: DefId, args: &[Ty], cause: Cause) {
        for bound in predicates_of(self.solver.db, def) {
            self.register(bound.predicate.subst(args), Cause { bound: Some(bound.site), ..cause });
        }
    }

    /// Whether `predicate` can hold. Changes nothing.
    pub fn evaluate(&mut self, predicate: impl Into<Predicate>) -> Answer {
        let snapshot = self.snapshot();
        self.register(predicate, Cause::default());
        let answer = self.evaluate_since(&snapshot);
        self.rollback(snapshot);
        answer
    }

    /// Whether all that was registered since `snapshot` can hold. Keeps what it infers.
    pub fn evaluate_since(&mut self, snapshot: &Snapshot) -> Answer {
        let entries = &self.entries[snapshot.obligations..];
        match self
            .solver
            .prove_all(entries.iter().map(|entry| entry.obligation.predicate).collect())
        {
            Ok(Proof { is_ambiguous: false, .. }) => Answer::Yes,
            Ok(_) => Answer::Maybe,
            // Left for `solve_pending` to report, rather than passed off as a missing impl.
            Err(failure) if failure.is_fatal => Answer::Maybe,
            Err(_) => Answer::No,
        }
    }

    /// Solves queued obligations until no more can be decided. Cheap when nothing has changed.
    pub fn solve_pending(&mut self) {
        loop {
            if let Some(&var) = self.solver.vars.trail.get(self.woken) {
                self.woken += 1;
                let waiting = self.waiting.get_mut(var as usize).map(std::mem::take);
                waiting.into_iter().flatten().for_each(|entry| self.attempt(entry));
            } else if self.tried < self.entries.len() {
                self.tried += 1;
                self.attempt(self.tried as u32 - 1);
            } else {
                return;
            }
        }
    }

    fn attempt(&mut self, index: u32) {
        let entry = &mut self.entries[index as usize];
        if !entry.is_open {
            return;
        }
        entry.attempts += 1;
        let obligation = entry.obligation;
        let outcome = match entry.attempts {
            ..MAX_ATTEMPTS => self.solver.prove(obligation.predicate),
            _ => Err(Failure::new(obligation.predicate, SolveErrorKind::Overflow)),
        };
        match outcome {
            Ok(proof) if proof.is_ambiguous => return self.wait(index, obligation.predicate),
            Ok(proof) if proof.is_late => self.late.push(obligation),
            Ok(_) => {}
            Err(failure) => {
                if let Predicate::Projection { value, .. } = obligation.predicate
                    && self.shallow(value).is_general_var()
                {
                    _ = self.unify(value, Ty::error());
                }
                self.errors.push((obligation, failure));
            }
        }
        self.entries[index as usize].is_open = false;
    }

    fn wait(&mut self, index: u32, predicate: Predicate) {
        let (waiting, mut has_vars) = (&mut self.waiting, false);
        for &arg in predicate.args() {
            self.solver.vars.visit_unbound(arg, &mut |var| {
                has_vars = true;
                if waiting.len() <= var.index as usize {
                    waiting.resize(var.index as usize + 1, SmallVec::new());
                }
                let entries = &mut waiting[var.index as usize];
                if entries.last() != Some(&index) {
                    entries.push(index);
                }
            });
        }
        // The attempt bound its last variable itself, so no other will wake it.
        if !has_vars && self.entries[index as usize].attempts < MAX_ATTEMPTS / 10 {
            self.attempt(index);
        }
    }

    /// The obligations that are still undecided; resolve them before looking inside.
    pub fn pending(&self) -> impl Iterator<Item = Obligation> {
        self.entries.iter().filter(|entry| entry.is_open).map(|entry| entry.obligation)
    }

    /// The undecided goals, resolved, whose subject is `var`. Call [`Self::solve_pending`] first.
    pub fn pending_on(&self, var: Ty) -> Vec<Predicate> {
        let var = self.shallow(var);
        let waiting = match var.kind() {
            crate::TyKind::Infer(var) => self.waiting.get(var.index as usize),
            _ => None,
        };
        let waiting = waiting.into_iter().flatten().map(|&index| &self.entries[index as usize]);
        let open = waiting.chain(&self.entries[self.tried..]).filter(|entry| entry.is_open);
        let goals = open.map(|entry| entry.obligation.predicate);
        let is_about_var =
            |goal: &Predicate| goal.args().first().is_some_and(|&ty| self.shallow(ty) == var);
        goals.filter(is_about_var).map(|goal| self.resolve(goal)).collect()
    }

    /// The obligations that have failed so far.
    pub fn take_errors(&mut self) -> Vec<SolveError> {
        let errors = std::mem::take(&mut self.errors).into_iter();
        errors.map(|(root, failure)| failure.at(root, &self.solver.vars)).collect()
    }

    /// Gives up on the undecided obligations, as `Ambiguous` errors.
    pub fn take_ambiguous(&mut self) -> Vec<SolveError> {
        let give_up = |root: Obligation| {
            Failure::new(root.predicate, SolveErrorKind::Ambiguous).at(root, &self.solver.vars)
        };
        let errors = self.pending().map(give_up).collect();
        self.entries.iter_mut().for_each(|entry| entry.is_open = false);
        errors
    }

    /// The resolved obligations to [`check`](crate::check) once captures are known, outside the
    /// body's query.
    pub fn take_late(&mut self) -> Vec<Obligation> {
        let late = std::mem::take(&mut self.late).into_iter();
        late.map(|late| Obligation { predicate: self.resolve(late.predicate), ..late }).collect()
    }
}
