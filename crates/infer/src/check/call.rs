//! Calls: finding what is callable, and checking arguments against a signature.

use riddle_base::{DefId, DefKind, Span, sym};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, ExprId, ExprKind, LangItem};
use riddle_types::{self as types, ClosureKind, FnSig, Fold, Ty, TyKind};
use smallvec::SmallVec;

use super::autoderef::Autoderef;
use super::{Checker, Expect};
use crate::result::{Callable, Resolution};

const CALLABLE_TRAITS: [(LangItem, ClosureKind); 3] = [
    (LangItem::Fn, ClosureKind::Fn),
    (LangItem::FnMut, ClosureKind::FnMut),
    (LangItem::FnOnce, ClosureKind::FnOnce),
];

/// A call whose callee is known, ready for its arguments.
pub(super) struct Call<'b> {
    pub span: Span,
    /// The function or constructor, if the callee is one.
    pub def: Option<DefId>,
    pub sig: FnSig,
    /// How many parameters the receiver has taken.
    pub skipped: usize,
    pub args: &'b [ExprId],
}

impl Checker<'_> {
    /// Which of `Fn`, `FnMut` and `FnOnce` a trait is.
    pub(super) fn callable_kind(&self, trait_def: DefId) -> Option<ClosureKind> {
        let item = hir::as_lang_item(self.db, trait_def)?;
        CALLABLE_TRAITS.iter().find(|(known, _)| *known == item).map(|&(_, kind)| kind)
    }

    pub(super) fn check_call(
        &mut self,
        expr: ExprId,
        callee: ExprId,
        args: &[ExprId],
        expect: Expect,
    ) -> Ty {
        let ty = self.check_expr(callee, Expect::Nothing);
        let span = self.span(expr);
        let mut autoderef = Autoderef::new(ty, span);
        let Some((callable, sig)) = self.find_callable(callee, &mut autoderef, args.len()) else {
            if !self.is_excused(autoderef.ty) {
                self.error(self.not_callable(callee, ty));
            }
            self.check_orphans(args);
            return self.reject_self_application(ty, args);
        };
        self.adjust(callee, &autoderef.steps);
        let is_variable = matches!(self.body[callee].kind, ExprKind::Local(_));
        if !(is_variable && autoderef.steps.is_empty()) && self.calls_mutably(callable) {
            self.use_mutably(callee);
        }
        self.resolve_to(expr, Resolution::Call(callable));
        let def = if let TyKind::FnDef(def, _) = autoderef.ty.kind() { Some(def) } else { None };
        self.check_args(&Call { span, def, sig, skipped: 0, args }, expect)
    }

    /// `f(f)`, where nothing else says what `f` is.
    fn reject_self_application(&mut self, callee: Ty, args: &[ExprId]) -> Ty {
        let callee = self.table.shallow(callee);
        let is_callee = |arg: &&ExprId| self.table.shallow(self.expr_ty(**arg)) == callee;
        let Some(&arg) = args.iter().find(is_callee).filter(|_| callee.is_general_var()) else {
            return self.reported();
        };
        self.error(self.cyclic_type(self.span(arg), "this would be a function that takes itself"))
    }

    /// Whether the call borrows its callee mutably. For a lambda that is known only from an earlier
    /// round, so the question is noted.
    pub(super) fn calls_mutably(&mut self, callable: Callable) -> bool {
        match callable {
            Callable::Function => false,
            Callable::Trait { kind, .. } => kind == ClosureKind::FnMut,
            Callable::Closure(lambda) => {
                self.out.indirectly_called.push(lambda);
                self.hints.mutating.contains(&lambda)
            }
        }
    }

    /// Dereferences until the type can be called.
    pub(super) fn find_callable(
        &mut self,
        callee: ExprId,
        autoderef: &mut Autoderef,
        arity: usize,
    ) -> Option<(Callable, FnSig)> {
        let span = self.span(callee);
        let mut is_borrowed = false;
        loop {
            self.require_known_step(callee, autoderef);
            let ty = autoderef.ty;
            if let Some(sig) = self.signature_of(ty, span) {
                let lambda = ty.as_closure().map(|(def, ..)| Callable::Closure(def));
                return Some((lambda.unwrap_or(Callable::Function), sig));
            }
            if let Some((item, kind)) = self.callable_trait_of(ty) {
                if kind == ClosureKind::FnOnce && is_borrowed {
                    let diagnostic =
                        Diagnostic::error(35, "an `FnOnce` cannot be called through a reference")
                            .primary(
                                self.site(span),
                                "the call would consume what this only borrows",
                            )
                            .help("take it by value, or ask for `Fn` or `FnMut`");
                    self.error(diagnostic);
                }
                return Some(self.call_through_trait(ty, item, kind, arity, span));
            }
            is_borrowed |= matches!(ty.kind(), TyKind::Ref(..));
            if !self.step(autoderef) {
                return None;
            }
        }
    }

    /// The strongest callable trait of `ty`, unless the call is better made on what it points to.
    fn callable_trait_of(&mut self, ty: Ty) -> Option<(LangItem, ClosureKind)> {
        use TyKind::{Adt, Dyn, Opaque, Param, Projection};
        if !matches!(ty.kind(), Adt(..) | Param(_) | Projection(..) | Opaque(..) | Dyn(_)) {
            return None;
        }
        let boxed = types::boxed_ty(self.db, ty).map(|contents| self.known(contents));
        if boxed.is_some_and(|contents| !matches!(contents.kind(), Dyn(_))) {
            return None;
        }
        let params = self.table.new_var();
        let subject = boxed.unwrap_or(ty);
        let found = CALLABLE_TRAITS
            .into_iter()
            .find(|&(item, _)| self.may_implement(item, &[subject, params]));
        found.filter(|&(_, kind)| boxed.is_none() || kind == ClosureKind::FnOnce)
    }

    fn call_through_trait(
        &mut self,
        ty: Ty,
        item: LangItem,
        kind: ClosureKind,
        arity: usize,
        span: Span,
    ) -> (Callable, FnSig) {
        let params = self.table.new_var();
        let bound = self.lang_bound(item, &[ty, params]);
        self.table.register(bound, self.cause(span));
        let types = match self.known(params).kind() {
            TyKind::Tuple(types) => types,
            _ => {
                let types = Ty::list((0..arity).map(|_| self.table.new_var()));
                self.demand_same(span, params, Ty::new(TyKind::Tuple(types)));
                types
            }
        };
        let output = self.lang_member(LangItem::FnOnce, sym!("Output"));
        let result = self.normalize(Ty::projection(output, bound.args), span);
        (Callable::Trait { kind, params }, FnSig::new(types.iter().copied(), result))
    }

    /// Checks the arguments of `call` and gives its result.
    pub(super) fn check_args(&mut self, call: &Call<'_>, expect: Expect) -> Ty {
        let params = &call.sig.params()[call.skipped..];
        let is_variadic = call.sig.header.is_variadic && call.args.len() > params.len();
        if call.args.len() != params.len() && !is_variadic {
            if !self.body.has_errors {
                self.error(self.wrong_argument_count(call));
            }
            self.check_orphans(call.args);
            let result = self.table.resolve(call.sig.result());
            return if result.has_vars() { Ty::error() } else { result };
        }
        let hints = self.parameter_hints(call.sig.result(), params, expect);
        // A result of any type can be boxed as a whole, so its arguments are not boxed for it.
        let may_box = !self.table.shallow(call.sig.result()).is_general_var();
        // Lambdas go last, so that the other arguments can settle their parameters' types.
        for lambdas in [false, true] {
            for (index, (&arg, &param)) in call.args.iter().zip(params).enumerate() {
                if matches!(self.body[arg].kind, ExprKind::Closure(_)) == lambdas {
                    self.check_arg(call, index, param, hints.get(index).copied(), may_box);
                }
            }
        }
        for &extra in &call.args[params.len()..] {
            self.check_value(extra);
        }
        call.sig.result()
    }

    /// What `params` would be if `result` were exactly the expected type. These are only hints,
    /// because the result may yet be coerced.
    pub(super) fn parameter_hints(
        &mut self,
        result: Ty,
        params: &[Ty],
        expect: Expect,
    ) -> SmallVec<[Ty; 4]> {
        let Some(expected) = expect.exact() else { return SmallVec::new() };
        if !result.has_vars() || !params.iter().any(|param| param.has_vars()) {
            return SmallVec::new();
        }
        self.table.probe(|table| match table.unify(expected, result) {
            Ok(()) => params.iter().map(|&param| table.resolve(param)).collect(),
            Err(_) => SmallVec::new(),
        })
    }

    fn check_arg(
        &mut self,
        call: &Call<'_>,
        index: usize,
        param: Ty,
        hint: Option<Ty>,
        may_box: bool,
    ) {
        let arg = call.args[index];
        if param.has_vars() {
            self.table.solve_pending();
        }
        let found = self.check_hinted(arg, param, hint, may_box);
        if let Some(found) = found
            && let Err(mismatch) = self.coerce(arg, found, param)
        {
            let diagnostic = self.coercion_error(arg, found, param, mismatch);
            self.error(self.with_parameter(diagnostic, call, index));
        }
        let Some(def) = call.def.filter(|def| def.kind() == DefKind::Function) else { return };
        if matches!(&self.body[arg].kind, ExprKind::Closure(lambda) if !lambda.is_move)
            && hir::function(self.db, def).params[call.skipped + index].is_detached
        {
            self.out.detached.push(arg);
        }
        if def.name() == sym!("into_iter") {
            self.default_iterated(param);
        }
    }

    /// A loop is a use that needs the type of what it walks.
    fn default_iterated(&mut self, iterated: Ty) {
        let mut ty = self.table.shallow(iterated);
        while let TyKind::Ref(target, _) = ty.kind() {
            ty = self.table.shallow(target);
        }
        if ty.is_general_var() {
            self.default_collection(ty);
        }
    }

    /// Checks a value for a parameter or field of type `slot`, trying `hint` first. Gives its type
    /// if it has yet to be coerced.
    pub(super) fn check_hinted(
        &mut self,
        value: ExprId,
        slot: Ty,
        hint: Option<Ty>,
        may_box: bool,
    ) -> Option<Ty> {
        // What the earlier arguments have settled counts for more than the hint.
        let Some(hint) = hint.filter(|&hint| hint != slot && self.table.can_unify(hint, slot))
        else {
            return Some(self.check_expr(value, Expect::Type(slot)));
        };
        let expect = self.expect_pointee(hint);
        let found = self.check_expr(value, expect);
        let is_box = |ty| types::boxed_ty(self.db, ty).is_some();
        if expect.exact().is_none()
            || (!may_box && is_box(hint) && !is_box(found))
            || !self.table.can_unify(hint, slot)
            || self.coerce(value, found, hint).is_err()
        {
            return Some(found);
        }
        self.demand_same(self.span(value), slot, hint);
        None
    }
}
