//! Finding the one type of several values: arms, `break`s, `return`s or an array's elements.

use riddle_base::Span;
use riddle_diagnostics::Diagnostic;
use riddle_hir::ExprId;
use riddle_types::{Fold, Ty};
use smallvec::SmallVec;

use super::Checker;

/// What the values are, for the message when they disagree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joining {
    If,
    Arms,
    Breaks,
    Returns,
    Elements,
}

pub(super) struct Branches {
    /// What the context asks for, or a new variable.
    target: Ty,
    /// Whether the context had decided the type before the first value.
    is_imposed: Option<bool>,
    /// The type of the values so far.
    joined: Option<Ty>,
    /// The values so far that can finish.
    values: SmallVec<[ExprId; 2]>,
}

impl Branches {
    pub fn towards(target: Ty) -> Self {
        Self { target, is_imposed: None, joined: None, values: SmallVec::new() }
    }

    pub fn target(&self) -> Ty {
        self.target
    }

    pub fn merged(&self) -> Ty {
        self.joined.unwrap_or(self.target)
    }

    /// The type of the whole, which is `!` if no value ever arrives.
    pub fn finish(&self) -> Ty {
        self.joined.unwrap_or_else(Ty::never)
    }
}

impl Checker<'_> {
    /// Branches that go towards the expected type, or towards whatever the first one has.
    pub(super) fn branches_for(&mut self, expected: Option<Ty>) -> Branches {
        let known = expected.filter(|&ty| !self.table.shallow(ty).is_general_var());
        let target = known.unwrap_or_else(|| self.table.new_var());
        let is_imposed = Some(!self.table.resolve(target).has_vars());
        Branches { is_imposed, ..Branches::towards(target) }
    }

    /// Adds `value`, whose type is `ty`.
    pub(super) fn join(&mut self, branches: &mut Branches, value: ExprId, ty: Ty, what: Joining) {
        let merged = branches.merged();
        let is_imposed =
            *branches.is_imposed.get_or_insert_with(|| !self.table.resolve(merged).has_vars());
        let Err(mismatch) = self.coerce(value, ty, merged) else {
            branches.joined = Some(if ty.is_error() && !is_imposed { ty } else { merged });
            if !ty.is_never() {
                branches.values.push(value);
            }
            return;
        };
        if !is_imposed && let Some(wider) = self.widen(branches, value, ty) {
            branches.joined = Some(wider);
            branches.values.push(value);
            return;
        }
        let diagnostic = match branches.values.last() {
            Some(&earlier) if !is_imposed && what != Joining::Elements => {
                let diagnostic =
                    self.disagreement(what, earlier, self.result_span(value), merged, ty);
                self.suggest_conversion(diagnostic, value, ty, merged)
            }
            _ => self.coercion_error(value, ty, merged, mismatch),
        };
        let error = self.error(diagnostic);
        branches.joined = Some(if is_imposed { merged } else { error });
    }

    /// Adds the `()` of a `break` or `return` without a value.
    pub(super) fn join_unit(&mut self, branches: &mut Branches, span: Span, what: Joining) {
        let merged = branches.merged();
        branches.joined = Some(merged);
        if self.table.unify(merged, Ty::unit()).is_err() {
            let diagnostic = match branches.values.last() {
                Some(&earlier) if branches.is_imposed == Some(false) => {
                    self.disagreement(what, earlier, span, merged, Ty::unit())
                }
                _ => self.mismatch(span, merged, Ty::unit()),
            };
            self.error(diagnostic);
        }
    }

    /// Coerces the earlier values to suit `value`: functions to a pointer, `&mut T` to `&T`, ..
    fn widen(&mut self, branches: &Branches, value: ExprId, ty: Ty) -> Option<Ty> {
        let merged = self.table.shallow(branches.merged());
        // The result of a lambda or of an `impl Trait` function is that variable for good.
        if branches.values.is_empty() || self.returns.target == branches.target {
            return None;
        }
        let wider = self.common_fn_pointer(merged, ty).unwrap_or(ty);
        if !self.can_coerce(merged, wider) || !self.can_coerce(ty, wider) {
            return None;
        }
        for &earlier in branches.values.iter().chain([&value]) {
            self.clear_adjustments(earlier);
            self.demand_coerce(earlier, self.expr_ty(earlier), wider);
        }
        Some(wider)
    }

    fn disagreement(
        &self,
        what: Joining,
        earlier: ExprId,
        span: Span,
        expected: Ty,
        found: Ty,
    ) -> Diagnostic {
        let message = match what {
            Joining::If => "`if` and `else` have different types",
            Joining::Arms => "the arms of this `match` have different types",
            Joining::Breaks => "the values of these `break`s have different types",
            Joining::Returns | Joining::Elements => "the returned values have different types",
        };
        let diagnostic = Diagnostic::error(2, message)
            .primary(self.site(span), self.expected_found(expected, found))
            .secondary(
                self.site(self.result_span(earlier)),
                format!("this is {}", self.show(expected)),
            );
        if what == Joining::Returns && !self.out.hidden_types.is_empty() {
            diagnostic.help("`impl Trait` stands for one type; `dyn Trait` can hold several")
        } else {
            diagnostic
        }
    }
}
