//! Lambdas, whose signatures are deduced from what is expected of them.

use riddle_base::Span;
use riddle_diagnostics::Diagnostic;
use riddle_hir::{Closure, ExprId};
use riddle_types::{self as types, Args, ClosureKind, FnSig, Fold, Predicate, Ty, TyKind};
use smallvec::SmallVec;

use super::report::count;
use super::{Checker, Expect};

/// What the context says about a lambda.
#[derive(Default)]
struct Deduced {
    params: Option<Args>,
    result: Option<Ty>,
    kind: Option<ClosureKind>,
}

impl Checker<'_> {
    pub(super) fn check_closure(&mut self, expr: ExprId, closure: &Closure, expect: Expect) -> Ty {
        let span = self.span(expr);
        let expected = expect.hint().map(|ty| self.known(ty));
        let deduced = expected.map(|ty| self.deduce(ty, span)).unwrap_or_default();
        let miscounted = deduced.params.filter(|params| params.len() != closure.params.len());
        if let Some(params) = miscounted {
            self.error(self.wrong_parameter_count(span, closure, params));
        }
        let is_wrong = miscounted.is_some() || expected.is_some_and(Ty::is_error);
        let mut params = SmallVec::<[Ty; 4]>::new();
        for (index, (pat, written)) in closure.params.iter().enumerate() {
            let expected =
                if is_wrong { Some(Ty::error()) } else { deduced.params.map(|it| it[index]) };
            let ty = match (written, expected) {
                (Some(written), _) => {
                    let ty = self.lower_ty(written);
                    // A difference is reported once, when the lambda fails its bound.
                    let _ = expected.map(|expected| self.table.unify(expected, ty));
                    ty
                }
                (None, Some(expected)) => expected,
                (None, None) => self.table.new_var(),
            };
            self.check_pat(*pat, ty);
            params.push(ty);
        }
        let result = deduced.result.unwrap_or_else(|| self.table.new_var());
        self.check_result(closure.body, result);
        if let Some(kind) = deduced.kind {
            self.out.expected_kinds.insert(closure.def, kind);
        }
        if is_wrong {
            return self.reported();
        }
        Ty::closure(closure.def, self.identity(), FnSig::new(params, result))
    }

    fn deduce(&mut self, expected: Ty, span: Span) -> Deduced {
        let expected =
            types::boxed_ty(self.db, expected).map_or(expected, |it| self.table.shallow(it));
        let bounds = match expected.kind() {
            TyKind::FnPtr(sig) => {
                return Deduced {
                    params: Some(sig.params()),
                    result: Some(sig.result()),
                    kind: None,
                };
            }
            TyKind::Dyn(_) => types::bounds_on(self.db, self.table.env(), expected),
            TyKind::Infer(_) => types::elaborate(self.db, self.table.pending_on(expected)),
            _ => match expected.as_closure() {
                // An earlier branch or element: the two may yet meet as a function pointer.
                Some((_, _, sig)) => {
                    return Deduced { params: Some(sig.params()), ..Deduced::default() };
                }
                None => return Deduced::default(),
            },
        };
        let mut deduced = Deduced::default();
        for bound in bounds {
            let trait_def = match bound {
                Predicate::Trait(trait_ref) => Some(trait_ref.def),
                Predicate::Projection { assoc, .. } => assoc.parent(),
            };
            let Some(kind) = trait_def.and_then(|def| self.callable_kind(def)) else { continue };
            if deduced.params.is_none() {
                let params = self.normalize(bound.args()[1], span);
                if let TyKind::Tuple(params) = self.table.shallow(params).kind() {
                    deduced.params = Some(params);
                }
            }
            match bound {
                Predicate::Trait(_) => {
                    deduced.kind = Some(deduced.kind.map_or(kind, |it| it.min(kind)))
                }
                Predicate::Projection { value, .. } => {
                    deduced.result = Some(self.normalize(value, span))
                }
            }
        }
        if deduced.params.is_some_and(Fold::has_vars) {
            self.table.solve_pending();
        }
        deduced
    }

    fn wrong_parameter_count(&self, span: Span, closure: &Closure, expected: Args) -> Diagnostic {
        let written = closure.params.len();
        let message = format!(
            "this lambda takes {}, but it will be given {}",
            count(written, "parameter"),
            expected.len()
        );
        let diagnostic = Diagnostic::error(5, message)
            .primary(self.site(span), format!("expected {}", count(expected.len(), "parameter")));
        match *expected {
            [only] if matches!(self.table.shallow(only).kind(), TyKind::Tuple(it) if it.len() == written) => {
                diagnostic.help("the argument is one tuple: put the parameters in parentheses")
            }
            [_] if written == 0 => diagnostic.help("to ignore the argument, write `[_ -> ..]`"),
            _ => diagnostic,
        }
    }
}
