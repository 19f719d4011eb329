//! What happens when a type is needed before anything has decided it.
//!
//! A method call, a field or an index needs the type of its base at once. If that is still open
//! the node is *stuck*, and the rest of the body is checked without it. When later code settles
//! the type, the body is checked again with that type as a *hint*. Programs that Rust accepts
//! never get stuck, so they are checked once.

use riddle_base::{DefId, Span};
use riddle_hir::{ExprId, LangItem, PatId};
use riddle_types::{Fold, Predicate, TraitRef, Ty, TyFlags, TyKind, VarKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::autoderef::Autoderef;

/// Each round settles one more link of a chain of stuck nodes; this keeps the whole linear.
const MAX_ROUNDS: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Expr(ExprId),
    /// What an expression leads to after this many dereferences.
    Behind(ExprId, usize),
    /// The index of a slice, which is not waited for unless it is no integer.
    Index(ExprId),
    Pat(PatId),
}

#[derive(Clone, Default)]
pub(super) struct Hints {
    /// Their variables belong to an earlier round.
    types: FxHashMap<Node, Ty>,
    rounds: u32,
    /// The lambdas that are known to be `FnMut`.
    pub mutating: FxHashSet<DefId>,
}

impl Checker<'_> {
    /// `ty` with its outermost constructor known, or else the error type.
    pub(super) fn require_known(&mut self, node: Node, ty: Ty) -> Ty {
        let var = self.table.shallow(ty);
        if !var.is_general_var() {
            return var;
        }
        let var = self.known(var);
        if var.is_general_var() {
            self.decide_early(node, var);
        }
        let ty = self.known(var);
        if !ty.is_general_var() {
            return ty;
        }
        if self.stuck.is_empty() {
            self.was_sound_when_stuck = !self.out.has_errors;
        }
        self.stuck.push((node, ty));
        self.reported()
    }

    /// Makes sure that the type reached so far from `base` is known.
    pub(super) fn require_known_step(&mut self, base: ExprId, autoderef: &mut Autoderef) {
        autoderef.ty = self.require_known(Node::Behind(base, autoderef.steps.len()), autoderef.ty);
    }

    fn decide_early(&mut self, node: Node, var: Ty) {
        if self.default_collection(var) || self.apply_hint(node, var) {
            return;
        }
        self.unify_open_operands();
        if self.known(var).is_general_var() {
            self.default_collections();
        }
    }

    /// Says whether an earlier round has left a hint for `node`.
    pub(super) fn apply_hint(&mut self, node: Node, var: Ty) -> bool {
        let Some(&hint) = self.hints.types.get(&node) else { return false };
        let hint = self.refresh(hint);
        // A hint that no longer fits leaves the node stuck, which is reported.
        let _ = self.table.unify(var, hint);
        true
    }

    pub(super) fn node_span(&self, node: Node) -> Span {
        match node {
            Node::Expr(expr) | Node::Behind(expr, _) | Node::Index(expr) => self.span(expr),
            Node::Pat(pat) => self.body[pat].span,
        }
    }

    /// `ty` with a new variable for each of an earlier round.
    fn refresh(&mut self, ty: Ty) -> Ty {
        ty.fold(TyFlags::INFER, &mut |part| match part.kind() {
            TyKind::Infer(var) if var.kind == VarKind::Int => self.table.new_int_var(),
            TyKind::Infer(var) if var.kind == VarKind::Float => self.table.new_float_var(),
            TyKind::Infer(_) => self.table.new_var(),
            _ => part,
        })
    }

    /// The hints for another round, if a stuck node's type has been settled since.
    pub(super) fn next_hints(&self) -> Option<Hints> {
        if (self.stuck.is_empty() && self.open_indices.is_empty())
            || self.hints.rounds >= MAX_ROUNDS
        {
            return None;
        }
        let mut next = Hints { rounds: self.hints.rounds + 1, ..self.hints.clone() };
        let ranges =
            self.open_indices.iter().filter(|(_, ty)| !self.is_integer(self.table.shallow(*ty)));
        for &(node, var) in self.stuck.iter().chain(ranges) {
            let ty = self.table.resolve(var);
            if !ty.is_general_var() && !ty.has_error() {
                next.types.entry(node).or_insert(ty);
            }
        }
        (next.types.len() > self.hints.types.len()).then_some(next)
    }

    /// Makes `var` a `Vector`, if it is the undecided result of a `collect()`.
    pub(super) fn default_collection(&mut self, var: Ty) -> bool {
        let goals = self.table.pending_on(var);
        goals.into_iter().any(|goal| self.default_collected(goal))
    }

    /// Makes a `Vector` of every undecided result of a `collect()`. Says whether there was one.
    pub(super) fn default_collections(&mut self) -> bool {
        let mut goals: Vec<_> = self.table.pending().collect();
        goals.sort_by_key(|goal| goal.cause.span.hi);
        let mut changed = false;
        for goal in goals {
            if self.default_collected(goal.predicate) {
                self.table.solve_pending();
                changed = true;
            }
        }
        changed
    }

    fn default_collected(&mut self, goal: Predicate) -> bool {
        let collects = |bound: &TraitRef| {
            Some(bound.def) == riddle_hir::find_lang_item(self.db, LangItem::FromIterator)
        };
        let Some(bound) = goal.as_trait().filter(collects) else { return false };
        let (mut collection, mut item) = (bound.args[0], bound.args[1]);
        // A `Result` or an `Option` collects the values inside its items.
        for wrapper in [LangItem::Result, LangItem::Option] {
            if let (Some(outer), Some(inner)) =
                (self.lang_args(collection, wrapper), self.lang_args(item, wrapper))
            {
                (collection, item) = (outer[0], inner[0]);
            }
        }
        self.table.shallow(collection).is_general_var()
            && self.table.unify(collection, Ty::adt(self.lang(LangItem::Vector), [item])).is_ok()
    }
}
