//! Reading, moving, borrowing and writing places, and the checks that each of those needs.

use riddle_base::{Site, Span};
use riddle_diagnostics::{Diagnostic, Location};
use riddle_hir::{BindingId, Mutability};
use riddle_types::{self as types, ClosureKind, Ty, TyKind};

use super::Builder;
use crate::describe::describe_path;
use crate::{BorrowKind, LocalKind, Operand, Place, ProjectionKind, Rvalue};

/// A match whose guard is being written.
pub(super) struct Guard {
    pub scrutinee: Place,
    /// The places on which the choice of arm rests.
    pub tested: Vec<Place>,
}

/// Why a place must be mutable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Assign,
    Borrow,
    /// An `FnMut` is called.
    Call,
    /// A lambda captures it. The lambda's own body checks that the variable is `mut`.
    Capture,
}

/// Why a value is taken from a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taker {
    Expression,
    /// The binding at this span.
    Pattern(Span),
    /// An `FnOnce` is called.
    Call,
}

/// Whether `outer` could be, or could lead to, `inner`, whatever their indices are.
fn may_lead_to(outer: Place, inner: Place) -> bool {
    let same = |a: ProjectionKind, b: ProjectionKind| {
        a == b || matches!(a, ProjectionKind::Index(_)) || matches!(b, ProjectionKind::Index(_))
    };
    outer.local == inner.local
        && outer.projections.len() <= inner.projections.len()
        && outer.projections.iter().zip(inner.projections).all(|(a, b)| same(a.kind, b.kind))
}

impl Builder<'_> {
    pub(super) fn site(&self, span: Span) -> Site {
        span.within(self.owner)
    }

    pub(super) fn place_ty(&self, place: Place) -> Ty {
        match Self::outer_variable(place.local) {
            Some(binding) if place.projections.is_empty() => self.inference.binding_ty(binding),
            _ => place.ty(&self.out.body),
        }
    }

    fn binding_of(&self, place: Place) -> Option<BindingId> {
        Self::outer_variable(place.local).or_else(|| self.frame.facts[place.local].binding)
    }

    /// The place as the user would write it, unless it starts from a temporary.
    pub(super) fn path_of(&self, place: Place) -> Option<String> {
        let is_own = Self::outer_variable(place.local).is_none();
        if is_own && let Some(def) = self.frame.facts[place.local].static_item {
            let (address, rest) = place.projections.split_first()?;
            return Some(describe_path(self.db, def.name(), address.ty, rest));
        }
        if is_own {
            return self.out.body.describe(self.db, place);
        }
        let name = self.hir[self.binding_of(place)?].name;
        Some(describe_path(self.db, name, self.place_ty(place.prefix(0)), place.projections))
    }

    fn quote(&self, place: Place) -> String {
        self.path_of(place).map_or_else(|| "this value".to_owned(), |path| format!("`{path}`"))
    }

    /// What the first step of `place` reaches, if it is not what it seems to the user.
    fn hidden_root(&self, place: Place) -> Option<HiddenRoot> {
        if Self::outer_variable(place.local).is_some() || !place.projections.is_empty() {
            None
        } else if self.frame.facts[place.local].static_item.is_some() {
            Some(HiddenRoot::Static)
        } else {
            let kind = self.out.body.locals[place.local].kind;
            (kind == LocalKind::GuardBinding).then_some(HiddenRoot::GuardBinding)
        }
    }

    pub(super) fn require_unsafe(&mut self, action: &str, span: Span) {
        if !self.in_unsafe {
            let error = Diagnostic::error(46, format!("{action} needs `unsafe`"))
                .primary(self.site(span), "the compiler cannot check that this is sound")
                .help("put it in an `unsafe { ... }` block, once you have made sure that it is");
            self.report(error);
        }
    }

    /// Copies or moves the value out of `place`, as its type dictates.
    pub(super) fn take(&mut self, place: Place, taker: Taker, span: Span) -> Operand {
        match self.is_copy(self.place_ty(place)) {
            true => Operand::Copy(self.resolve(place)),
            false => self.move_out(place, taker, span),
        }
    }

    pub(super) fn move_out(&mut self, place: Place, taker: Taker, span: Span) -> Operand {
        let resolved = self.resolve(place);
        let Some(mut error) = self.move_error(place, taker, span) else {
            return Operand::Move(resolved);
        };
        if let Taker::Pattern(binding) = taker {
            error = error.secondary(self.site(binding), "this binding takes the value");
        }
        self.report(error);
        Operand::Copy(resolved)
    }

    fn move_error(&self, place: Place, taker: Taker, span: Span) -> Option<Diagnostic> {
        let error = |code, reason: String| {
            let name = self.quote(place);
            let label =
                format!("this would move it, because `{}` is not `Copy`", self.place_ty(place));
            let message = format!("{name} cannot be moved {reason}");
            Diagnostic::error(code, message).primary(self.site(span), label)
        };
        let lend = |error: Diagnostic| match taker {
            Taker::Call => error,
            Taker::Pattern(_) => error.help("match on a reference, so that the bindings borrow"),
            Taker::Expression => error.help("borrow it with `&`, or make a copy with `.clone()`"),
        };
        let in_guard = || {
            lend(error(307, "by a match guard".into()))
                .note("if the guard is false, the next arm needs the value")
        };
        for (base, step) in place.steps() {
            let from = self.place_ty(base);
            let error = match (step.kind, from.kind(), self.hidden_root(base)) {
                (.., Some(HiddenRoot::GuardBinding)) => in_guard(),
                (.., Some(HiddenRoot::Static)) => lend(error(308, "out of a static".into())),
                (ProjectionKind::Deref, TyKind::Ref(..), _) if taker == Taker::Call => {
                    Diagnostic::error(35, "an `FnOnce` cannot be called through a reference")
                        .primary(self.site(span), "calling it would use it up")
                }
                (ProjectionKind::Deref, TyKind::Ref(..), _) => {
                    lend(error(308, "out from behind a reference".into()))
                }
                (ProjectionKind::Deref, TyKind::Ptr(..), _) => {
                    error(308, "out from behind a raw pointer".into()).help("use `ptr::read`")
                }
                (ProjectionKind::Index(_), ..) | (_, TyKind::Slice(_), _) => {
                    lend(error(308, format!("out of a `{from}`")))
                }
                (ProjectionKind::Deref, ..) => continue,
                (_, TyKind::Adt(def, _), _) if types::drop_impl(self.db, def).is_some() => {
                    lend(error(305, format!("out of a `{from}`, which implements `Drop`")))
                        .note("its destructor needs every field")
                }
                _ => continue,
            };
            return Some(error);
        }
        let overlaps =
            |it: &Guard| may_lead_to(place, it.scrutinee) || may_lead_to(it.scrutinee, place);
        if self.frame.guards.iter().any(overlaps) {
            return Some(in_guard());
        }
        let kind = self.captor_kind(place).filter(|&kind| kind != ClosureKind::FnOnce)?;
        let error = error(308, "out of a lambda that can run more than once".into());
        Some(lend(error).note(format!("the lambda is required to be `{kind:?}`")))
    }

    pub(super) fn borrow_kind(mutability: Mutability, two_phase: bool) -> BorrowKind {
        match (mutability, two_phase) {
            (Mutability::Not, _) => BorrowKind::Shared,
            (Mutability::Mut, false) => BorrowKind::Mutable,
            (Mutability::Mut, true) => BorrowKind::TwoPhase,
        }
    }

    pub(super) fn borrow(
        &mut self,
        place: Place,
        kind: BorrowKind,
        why: Change,
        span: Span,
    ) -> Rvalue {
        if kind != BorrowKind::Shared {
            self.require_mutable(place, why, span);
        }
        Rvalue::Ref(kind, self.lend(place))
    }

    pub(super) fn raw_borrow(
        &mut self,
        place: Place,
        mutability: Mutability,
        span: Span,
    ) -> Rvalue {
        if mutability.is_mut() {
            self.require_mutable(place, Change::Borrow, span);
        }
        Rvalue::RawPointer { mutable: mutability.is_mut(), place: self.lend(place) }
    }

    /// A temporary that holds a reference to `place`.
    pub(super) fn reference_to(
        &mut self,
        place: Place,
        kind: BorrowKind,
        why: Change,
        span: Span,
    ) -> Operand {
        let mutability = Mutability::from_mutable(kind != BorrowKind::Shared);
        let value = self.borrow(place, kind, why, span);
        self.hold(Ty::reference(self.place_ty(place), mutability), value, span)
    }

    fn lend(&mut self, place: Place) -> Place {
        let place = self.resolve(place);
        let is_own = place.steps().all(|(base, _)| base.ty(&self.out.body).pointee().is_none());
        let facts = &mut self.frame.facts[place.local];
        facts.is_lent = true;
        facts.needs_storage |= is_own;
        place
    }

    pub(super) fn require_mutable(&mut self, place: Place, why: Change, span: Span) {
        if let Some(error) = self.change_error(place, why, span) {
            self.report(error);
        }
    }

    fn change_error(&mut self, place: Place, why: Change, span: Span) -> Option<Diagnostic> {
        // Behind a `&mut`, the way there need only be unshared, not declared `mut`.
        let mut needs_mut = why != Change::Capture;
        for (base, _) in place.steps().rev() {
            match self.place_ty(base).kind() {
                TyKind::Ref(_, Mutability::Mut) => needs_mut = false,
                TyKind::Ptr(_, Mutability::Mut) => return self.guard_error(place, why, span),
                TyKind::Ref(..) | TyKind::Ptr(..) => {
                    return Some(self.shared_error(place, base, why, span));
                }
                _ => {}
            }
        }
        if let Some(binding) = self.binding_of(place).filter(|_| needs_mut) {
            self.changed.insert(binding);
            let is_deferred = place.as_local().is_some_and(|local| {
                Self::outer_variable(local).is_none() && self.frame.facts[local].is_deferred
            });
            if !(self.hir[binding].is_mut || why == Change::Assign && is_deferred) {
                let declaration = &self.hir[binding];
                let subject = match place.projections {
                    [] => "it".to_owned(),
                    _ => format!("`{}`", declaration.name),
                };
                let error = self.refusal(31, place, why, &format!("{subject} is not `mut`"), span);
                return Some(suggest_mut(error, self.site(declaration.span)));
            }
        }
        if self.captor_kind(place) == Some(ClosureKind::Fn) {
            let error =
                self.refusal(31, place, why, "the lambda that captures it must be `Fn`", span);
            return Some(
                error.help("ask for `FnMut` instead, or keep the value in a `Cell` or `Mutex`"),
            );
        }
        self.guard_error(place, why, span)
    }

    fn refusal(
        &self,
        code: u16,
        place: Place,
        why: Change,
        reason: &str,
        span: Span,
    ) -> Diagnostic {
        let (action, label) = match why {
            Change::Assign => ("assigned", "this changes it"),
            Change::Borrow | Change::Capture => ("borrowed mutably", "this may change it"),
            Change::Call => ("called", "a call changes what it has captured"),
        };
        let message = format!("{} cannot be {action}, because {reason}", self.quote(place));
        Diagnostic::error(code, message).primary(self.site(span), label)
    }

    /// `pointer` is the shared reference or `*const` that `place` lies behind.
    fn shared_error(&self, place: Place, pointer: Place, why: Change, span: Span) -> Diagnostic {
        let refuse = |code, reason| self.refusal(code, place, why, reason, span);
        match (self.hidden_root(pointer), self.place_ty(pointer).kind()) {
            (Some(HiddenRoot::Static), _) => refuse(31, "the static is not `mut`")
                .help("keep a value that changes in a `Mutex` or an atomic"),
            (Some(HiddenRoot::GuardBinding), _) => refuse(31, "a guard can only read its bindings"),
            (_, TyKind::Ptr(..)) => refuse(31, "it is behind a `*const` pointer"),
            _ => {
                let code = if why == Change::Call { 31 } else { 309 };
                let mut error = refuse(code, "it is behind a shared reference");
                if let Some(binding) =
                    self.binding_of(pointer).filter(|_| pointer.projections.is_empty())
                {
                    let label = format!("this is a `{}`", self.place_ty(pointer));
                    error = error.secondary(self.site(self.hir[binding].span), label);
                }
                error.help("reach it through `&mut`, or keep it in a `Cell` or `RefCell`")
            }
        }
    }

    fn guard_error(&self, place: Place, why: Change, span: Span) -> Option<Diagnostic> {
        let mut tested = self.frame.guards.iter().flat_map(|guard| &guard.tested);
        tested.find(|&&tested| may_lead_to(place, tested))?;
        let code = if why == Change::Assign { 303 } else { 300 };
        let error = self.refusal(code, place, why, "a match is still looking at it", span);
        Some(error.note("a guard cannot change the value that is being matched"))
    }
}

#[derive(Clone, Copy)]
enum HiddenRoot {
    Static,
    GuardBinding,
}

/// Points at a variable's declaration, and offers to add `mut` there.
pub(crate) fn suggest_mut(error: Diagnostic, name: Site) -> Diagnostic {
    error.secondary(name, "declared here").fix(
        "declare it with `mut`",
        Location::Before(name),
        "mut ",
    )
}
