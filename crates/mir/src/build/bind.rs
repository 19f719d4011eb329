//! Variables, and the constructs that bind them: parameters, `let` and `match`.

use std::mem;

use riddle_base::Span;
use riddle_hir::{Arm, BindingId, ExprId, Mutability, PatId, PatKind};
use riddle_infer::{BindingMode, Pattern, PatternKind};
use riddle_types::Ty;
use rustc_hash::FxHashSet;

use super::Builder;
use super::access::{Change, Guard, Taker};
use super::decision::{Bind, Leaf};
use super::place::Intent;
use super::scope::{Exit, Extent};
use crate::{Block, BorrowKind, Local, LocalKind, Place, ProjectionKind, Rvalue, StatementKind};

/// The place that patterns are tried against.
#[derive(Clone, Copy)]
pub(super) struct Scrutinee {
    pub place: Place,
    pub span: Span,
}

impl Builder<'_> {
    fn pattern(&self, pat: PatId) -> Pattern {
        Pattern::new(self.db, self.hir, self.inference, pat)
    }

    /// The variable that `pat` is, if it is nothing more.
    fn plain_binding(&self, pat: PatId) -> Option<BindingId> {
        match self.hir[pat].kind {
            PatKind::Binding { binding, subpattern: None } => Some(binding),
            _ => None,
        }
    }

    fn name_local(&mut self, local: Local, binding: BindingId) {
        let (source, declaration) = (&self.hir[binding], &mut self.out.body.locals[local]);
        declaration.name = Some(source.name).filter(|_| !source.is_synthetic);
        (declaration.mutable, declaration.span) = (source.is_mut, source.span);
        self.frame.facts[local].binding = Some(binding);
    }

    fn declare(&mut self, binding: BindingId) -> Local {
        if let Some(place) = self.variables[binding] {
            return place.local;
        }
        let kind =
            if self.hir[binding].is_synthetic { LocalKind::Temporary } else { LocalKind::Variable };
        let local = self.out.local(kind, self.inference.binding_ty(binding));
        self.name_local(local, binding);
        self.variables[binding] = Some(local.into());
        local
    }

    /// The variables of `pattern` in source order, whose storage ends with the innermost scope.
    fn declare_all(&mut self, pattern: &Pattern) -> Vec<Local> {
        let (mut locals, mut seen) = (Vec::new(), FxHashSet::default());
        pattern.walk(&mut |part| {
            if let PatternKind::Binding { binding, .. } = part.kind
                && seen.insert(binding)
            {
                locals.push(self.declare(binding));
            }
        });
        locals.iter().for_each(|&local| self.schedule_storage_end(self.innermost_scope(), local));
        locals
    }

    fn start_storage(&mut self, locals: &[Local]) {
        for &local in locals {
            self.out.span = self.out.body.locals[local].span;
            self.out.push(StatementKind::StorageLive(local));
        }
    }

    fn schedule_drops(&mut self, locals: &[Local]) {
        locals.iter().for_each(|&local| self.schedule_drop(local));
    }

    pub(super) fn parameter(&mut self, local: Local, pat: PatId) {
        self.schedule_drop(local);
        if let Some(binding) = self.plain_binding(pat) {
            self.name_local(local, binding);
            self.variables[binding] = Some(local.into());
            return;
        }
        let pattern = self.pattern(pat);
        self.out.body.locals[local].span = pattern.span;
        let locals = self.declare_all(&pattern);
        self.destructure(
            Scrutinee { place: local.into(), span: pattern.span },
            &pattern,
            &locals,
            None,
        );
        self.schedule_drops(&locals);
    }

    pub(super) fn let_statement(
        &mut self,
        pat: PatId,
        init: Option<ExprId>,
        otherwise: Option<ExprId>,
        span: Span,
    ) {
        let Some(init) = init else {
            let locals = self.declare_all(&self.pattern(pat));
            self.start_storage(&locals);
            for &local in &locals {
                let facts = &mut self.frame.facts[local];
                (facts.is_deferred, facts.may_be_unassigned) = (true, true);
            }
            return self.schedule_drops(&locals);
        };
        self.extend_temporaries(init, Extent::Scope(self.innermost_scope()));
        if let Some(binding) = self.plain_binding(pat).filter(|_| otherwise.is_none()) {
            let local = self.declare(binding);
            self.schedule_storage_end(self.innermost_scope(), local);
            self.scoped(span, |this| this.initialize(local, init));
            return self.schedule_drop(local);
        }

        let pattern = self.pattern(pat);
        let locals = self.declare_all(&pattern);
        let failure = otherwise.map(|_| self.new_exit());
        self.scoped(span, |this| {
            let scrutinee = this.scrutinee(init);
            let failure = failure.map(|exit| this.path_to(exit));
            this.destructure(scrutinee, &pattern, &locals, failure);
        });
        if let Some((failure, otherwise)) = failure.zip(otherwise) {
            let success = mem::replace(&mut self.out.block, failure.block);
            self.scoped(self.hir[otherwise].span, |this| this.discard(this.node(otherwise)));
            self.out.block = success;
        }
        self.schedule_drops(&locals);
    }

    fn initialize(&mut self, local: Local, value: ExprId) {
        self.start_storage(&[local]);
        let node = self.node(value);
        if self.ty(node).is_unit() {
            // `store` writes nothing for `()`, and a variable must be seen to be assigned.
            let value = self.rvalue(node);
            self.assign(local.into(), value, self.span(node));
        } else {
            self.store(local.into(), node);
        }
    }

    pub(super) fn let_condition(&mut self, pat: PatId, value: ExprId, failure: Exit) {
        let scrutinee = self.scrutinee(value);
        let failure = self.path_to(failure);
        let pattern = self.pattern(pat);
        let locals = self.declare_all(&pattern);
        self.destructure(scrutinee, &pattern, &locals, Some(failure));
        self.schedule_drops(&locals);
    }

    fn scrutinee(&mut self, expr: ExprId) -> Scrutinee {
        let (place, span) = (self.place(self.node(expr), Intent::Read), self.hir[expr].span);
        if place.projections.iter().any(|step| step.kind == ProjectionKind::Deref)
            && let Some(place) = self.try_resolve(place)
        {
            self.out.span = span;
            self.out.push(StatementKind::Mention(place));
        }
        Scrutinee { place, span }
    }

    /// Binds `locals` and carries on if `pattern` matches, and goes to `failure` if not.
    fn destructure(
        &mut self,
        scrutinee: Scrutinee,
        pattern: &Pattern,
        locals: &[Local],
        failure: Option<Block>,
    ) {
        let mut decision = self.decide(scrutinee, [(pattern, false)]);
        failure.into_iter().for_each(|failure| self.out.goto(failure));
        self.join_leaves(decision.leaves.remove(0), locals, |this, leaf| {
            leaf.bindings.iter().for_each(|bind| this.bind(bind, scrutinee.span));
        });
    }

    /// Runs `enter` for each way in which one pattern can match, and carries on after all of them.
    fn join_leaves(
        &mut self,
        leaves: Vec<Leaf>,
        locals: &[Local],
        mut enter: impl FnMut(&mut Self, &Leaf),
    ) {
        let joined = (leaves.len() != 1).then(|| self.out.new_block());
        for leaf in &leaves {
            self.out.block = leaf.block;
            self.start_storage(locals);
            enter(self, leaf);
            joined.into_iter().for_each(|joined| self.out.goto(joined));
        }
        self.out.block = joined.unwrap_or(self.out.block);
    }

    fn bind(&mut self, bind: &Bind, scrutinee: Span) {
        let value = match bind.mode {
            BindingMode::Value => {
                Rvalue::Use(self.take(bind.place, Taker::Pattern(bind.span), scrutinee))
            }
            BindingMode::Ref(mutability) => self.borrow(
                bind.place,
                Self::borrow_kind(mutability, false),
                Change::Borrow,
                bind.span,
            ),
        };
        self.assign(self.variable(bind.binding), value, bind.span);
    }

    pub(super) fn match_expr(&mut self, destination: Place, value: ExprId, arms: &[Arm]) {
        if let [arm @ Arm { guard: None, .. }] = arms
            && let Some(binding) = self.plain_binding(arm.pat)
        {
            // This is how `for` keeps its iterator, which should not be copied on the way.
            let local = self.declare(binding);
            self.initialize(local, value);
            return self.scoped(self.hir[arm.body].span, |this| {
                this.schedule_storage_end(this.innermost_scope(), local);
                this.schedule_drop(local);
                this.store(destination, this.node(arm.body));
            });
        }
        let scrutinee = self.scrutinee(value);
        if arms.is_empty() {
            // No test looks at the value, yet it has to exist.
            self.reference_to(scrutinee.place, BorrowKind::Shared, Change::Borrow, scrutinee.span);
        }
        let patterns: Vec<_> = arms.iter().map(|arm| self.pattern(arm.pat)).collect();
        let rows = patterns.iter().zip(arms).map(|(pattern, arm)| (pattern, arm.guard.is_some()));
        let decision = self.decide(scrutinee, rows);
        let mut guard = Some(Guard { scrutinee: scrutinee.place, tested: decision.tested });
        let end = self.out.new_block();
        for ((arm, pattern), leaves) in arms.iter().zip(&patterns).zip(decision.leaves) {
            self.scoped(self.hir[arm.body].span, |this| {
                this.enter_arm(arm, pattern, leaves, scrutinee.span, &mut guard);
                this.store(destination, this.node(arm.body));
            });
            self.out.goto(end);
        }
        self.out.block = end;
    }

    fn enter_arm(
        &mut self,
        arm: &Arm,
        pattern: &Pattern,
        mut leaves: Vec<Leaf>,
        scrutinee: Span,
        guard: &mut Option<Guard>,
    ) {
        if leaves.is_empty() {
            // The arm cannot be reached, but its guard and body must still be checked.
            let block = self.out.new_block();
            leaves.push(Leaf {
                block,
                bindings: Vec::new(),
                otherwise: arm.guard.map(|_| self.out.new_block()),
            });
        }
        let (locals, repeats) = (self.declare_all(pattern), leaves.len() > 1);
        self.join_leaves(leaves, &locals, |this, leaf| {
            let Some((condition, otherwise)) = arm.guard.zip(leaf.otherwise) else {
                return leaf.bindings.iter().for_each(|bind| this.bind(bind, scrutinee));
            };
            let waiting: Vec<_> =
                leaf.bindings.iter().filter_map(|it| this.bind_for_guard(it, scrutinee)).collect();
            this.frame.guards.extend(guard.take());
            this.condition(
                this.node(condition),
                Exit { depth: this.innermost_scope(), block: otherwise },
            );
            *guard = this.frame.guards.pop();
            for (bind, variable) in waiting {
                this.variables[bind.binding] = Some(variable);
                this.bind(bind, scrutinee);
            }
        });
        if repeats {
            self.mark_scope_conditional();
        }
        self.schedule_drops(&locals);
    }

    /// Lets a guard see a binding without taking anything. Returns the binding and its variable if
    /// it has yet to be made for the arm.
    fn bind_for_guard<'l>(&mut self, bind: &'l Bind, scrutinee: Span) -> Option<(&'l Bind, Place)> {
        let (variable, ty) = (self.variable(bind.binding), self.inference.binding_ty(bind.binding));
        if !self.hir[bind.binding].is_mut && self.is_copy(ty) {
            self.bind(bind, scrutinee);
            return None;
        }
        let seen = match bind.mode {
            BindingMode::Value => bind.place,
            BindingMode::Ref(_) => {
                self.bind(bind, scrutinee);
                variable
            }
        };
        let view = self.out.local(LocalKind::GuardBinding, Ty::reference(ty, Mutability::Not));
        self.name_local(view, bind.binding);
        let reference = self.borrow(seen, BorrowKind::Shared, Change::Borrow, bind.span);
        self.assign(view.into(), reference, bind.span);
        self.variables[bind.binding] = Some(Place::from(view).deref(ty));
        Some((bind, variable))
    }
}
