//! A value of the wrong type, and the conversion that was probably meant.

use riddle_base::{DefKind, Span};
use riddle_diagnostics::{Diagnostic, Edit, Fix, Location};
use riddle_hir::{self as hir, ExprId, ExprKind, LangItem, Literal, Mutability, Stmt};
use riddle_types::{Fold, Mismatch, Ty, TyKind, VarKind};

use crate::check::Checker;
use crate::check::call::Call;

impl Checker<'_> {
    pub(in crate::check) fn expected_found(&self, expected: Ty, found: Ty) -> String {
        let (first, second) = (self.show(expected), self.show(found));
        let (expected, found) = (self.table.resolve(expected), self.table.resolve(found));
        match found.kind() {
            _ if first != second => format!("expected {first}, found {second}"),
            TyKind::Closure(..) => "every lambda has a type of its own".to_owned(),
            _ => format!("expected `{expected:#}`, found `{found:#}`"),
        }
    }

    pub(in crate::check) fn mismatch(&self, span: Span, expected: Ty, found: Ty) -> Diagnostic {
        let diagnostic = Diagnostic::error(1, "mismatched types")
            .primary(self.site(span), self.expected_found(expected, found));
        let mut is_formula = |ty: Ty| matches!(ty.kind(), TyKind::Unevaluated(_, [_, ..]));
        match [expected, found].iter().any(|&ty| self.table.resolve(ty).any(&mut is_formula)) {
            true => diagnostic.note("a constant that is computed from parameters equals no other"),
            false => diagnostic,
        }
    }

    pub(in crate::check) fn cyclic_type(&self, span: Span, label: &str) -> Diagnostic {
        Diagnostic::error(67, "this would need a type that contains itself")
            .primary(self.site(span), label)
            .help("a recursive type needs a name: declare a struct or an enum")
    }

    pub(in crate::check) fn coercion_error(
        &mut self,
        expr: ExprId,
        found: Ty,
        expected: Ty,
        why: Mismatch,
    ) -> Diagnostic {
        let value = self.result_expr(expr);
        if why == Mismatch::Cyclic {
            return self.cyclic_type(self.span(value), &self.expected_found(expected, found));
        }
        let mut diagnostic = match &self.body[value].kind {
            ExprKind::Block(block) => self.missing_tail(value, block.stmts.last(), expected),
            ExprKind::If { otherwise: None, .. } => self
                .mismatch(self.span(value), expected, found)
                .help("an `if` without `else` gives `()`: add an `else` block"),
            _ => {
                let diagnostic = self.mismatch(self.span(value), expected, found);
                self.suggest_conversion(diagnostic, value, found, expected)
            }
        };
        if expr == self.body.value && self.owner.kind() == DefKind::Function {
            let result = &hir::function(self.db, self.owner).result;
            if !expected.is_unit() {
                diagnostic =
                    diagnostic.secondary(self.site(result.span), "the function returns this type");
            } else if diagnostic.fixes.is_empty() {
                diagnostic = diagnostic
                    .help("end the statement with `;`, or declare the result with `-> Type`");
            }
        }
        diagnostic
    }

    /// A block with no final expression where a value is expected.
    fn missing_tail(&mut self, block: ExprId, last: Option<&Stmt>, expected: Ty) -> Diagnostic {
        let label =
            format!("expected {}, but this block ends without a value", self.show(expected));
        let diagnostic = Diagnostic::error(1, "mismatched types");
        match last {
            Some(&Stmt::Expr { expr, has_semicolon: true })
                if self.can_coerce(self.expr_ty(expr), expected) =>
            {
                let end = self.span(expr).hi;
                let semicolon = self.site(Span::new(end, end + 1));
                diagnostic.primary(semicolon, label).fix(
                    "remove this `;` to keep the value",
                    semicolon,
                    "",
                )
            }
            _ if block == self.body.value && self.owner.kind() == DefKind::Function => {
                diagnostic.primary(self.site(self.span(block).last_token()), label)
            }
            _ => diagnostic.primary(self.site(self.span(block)), label),
        }
    }

    /// Points at the parameter that a wrong argument was passed for.
    pub(in crate::check) fn with_parameter(
        &self,
        diagnostic: Diagnostic,
        call: &Call<'_>,
        index: usize,
    ) -> Diagnostic {
        let is_own = |def: &riddle_base::DefId| def.package_root() == self.owner.package_root();
        match call.def.filter(|def| def.kind() == DefKind::Function).filter(is_own) {
            Some(def) => {
                let param = &hir::function(self.db, def).params[call.skipped + index];
                diagnostic.note_at(
                    param.span.within(def),
                    format!("`{}` declares the parameter here", def.name()),
                )
            }
            None => diagnostic,
        }
    }

    /// Adds the smallest edit that would make `expr`, a `found`, into an `expected`.
    pub(in crate::check) fn suggest_conversion(
        &mut self,
        diagnostic: Diagnostic,
        expr: ExprId,
        found: Ty,
        expected: Ty,
    ) -> Diagnostic {
        let expr = self.result_expr(expr);
        let (found, expected) = (self.table.resolve(found), self.table.resolve(expected));
        if found.has_error() || expected.has_error() || found.is_unit() {
            return diagnostic;
        }
        if let (Some(_), Some(kind)) = (self.number_kind(found), self.number_kind(expected)) {
            return self.suggest_number(diagnostic, expr, kind, expected);
        }
        if let TyKind::Ref(_, mutability) = expected.kind()
            && !(mutability.is_mut() && matches!(found.kind(), TyKind::Ref(..)))
            && self.can_coerce(Ty::reference(found, mutability), expected)
        {
            let prefix = if mutability.is_mut() { "&mut " } else { "&" };
            return self.suggest_prefix(diagnostic, expr, "borrow it", prefix);
        }
        if let TyKind::Ref(target, _) = found.kind() {
            return self.suggest_from_reference(diagnostic, expr, target, expected);
        }
        if let TyKind::FnDef(..) | TyKind::Closure(..) = found.kind() {
            return match expected.kind() {
                TyKind::Closure(..) => diagnostic.help("to hold either lambda, use `dyn Fn(..)`"),
                TyKind::FnDef(..) | TyKind::FnPtr(_) => diagnostic,
                _ => diagnostic.help("to use the function's result, call it"),
            };
        }
        self.suggest_wrapping(diagnostic, expr, found, expected)
    }

    fn suggest_number(
        &self,
        diagnostic: Diagnostic,
        expr: ExprId,
        kind: VarKind,
        expected: Ty,
    ) -> Diagnostic {
        match self.body[expr].kind {
            ExprKind::Literal(Literal::Int(value, None)) if kind == VarKind::Float => diagnostic
                .fix("write it as a float", self.site(self.span(expr)), format!("{value}.0")),
            _ if expected.has_vars() => diagnostic,
            ExprKind::Binary(..) => self.suggest_around(
                diagnostic,
                expr,
                "convert it",
                "(",
                &format!(") as {expected}"),
            ),
            _ => {
                self.suggest_around(diagnostic, expr, "convert it", "", &format!(" as {expected}"))
            }
        }
    }

    fn suggest_from_reference(
        &mut self,
        diagnostic: Diagnostic,
        expr: ExprId,
        target: Ty,
        expected: Ty,
    ) -> Diagnostic {
        let written = match self.body[expr].kind {
            ExprKind::Ref(_, operand) => Some(Span::new(self.span(expr).lo, self.span(operand).lo)),
            _ => None,
        };
        let borrow = written.filter(|span| span.lo < span.hi).map(|span| self.site(span));
        if target == Ty::str() && self.lang_args(expected, LangItem::String).is_some() {
            return self.suggest_method(diagnostic, expr, "make a `String` of it", "to_string");
        }
        if let Some(borrow) = borrow
            && self.can_coerce(Ty::reference(target, Mutability::Mut), expected)
        {
            return diagnostic.fix("borrow it mutably", borrow, "&mut ");
        }
        if !self.table.can_unify(target, expected) {
            return self.suggest_wrapping(diagnostic, expr, self.expr_ty(expr), expected);
        }
        match borrow {
            Some(borrow) => diagnostic.fix("pass the value itself", borrow, ""),
            None if self.may_implement(LangItem::Copy, &[target]) => {
                self.suggest_prefix(diagnostic, expr, "dereference it", "*")
            }
            None if self.may_implement(LangItem::Clone, &[target]) => {
                self.suggest_method(diagnostic, expr, "clone it", "clone")
            }
            None => diagnostic,
        }
    }

    fn suggest_wrapping(
        &mut self,
        diagnostic: Diagnostic,
        expr: ExprId,
        found: Ty,
        expected: Ty,
    ) -> Diagnostic {
        for (item, wrapper) in
            [(LangItem::Option, "Some"), (LangItem::Result, "Ok"), (LangItem::Box, "Box::new")]
        {
            if let Some(args) = self.lang_args(expected, item)
                && self.table.can_unify(args[0], found)
            {
                return self.suggest_around(
                    diagnostic,
                    expr,
                    &format!("wrap it in `{wrapper}`"),
                    &format!("{wrapper}("),
                    ")",
                );
            }
            if let Some(args) = self.lang_args(found, item)
                && self.table.can_unify(args[0], expected)
            {
                return match item {
                    LangItem::Box => {
                        self.suggest_prefix(diagnostic, expr, "take it out of the box", "*")
                    }
                    _ => diagnostic.help(format!(
                        "get at the value in `{wrapper}` with `?`, `match` or `.unwrap()`"
                    )),
                };
            }
        }
        diagnostic
    }

    /// Whether an operator next to `expr` would apply to only a part of it.
    fn needs_parentheses(&self, expr: ExprId) -> bool {
        use ExprKind::{Binary, Cast, Logical};
        matches!(self.body[expr].kind, Binary(..) | Logical(..) | Cast(..))
    }

    pub(in crate::check) fn suggest_prefix(
        &self,
        diagnostic: Diagnostic,
        expr: ExprId,
        message: &str,
        prefix: &str,
    ) -> Diagnostic {
        if self.needs_parentheses(expr) {
            self.suggest_around(diagnostic, expr, message, &format!("{prefix}("), ")")
        } else {
            self.suggest_around(diagnostic, expr, message, prefix, "")
        }
    }

    pub(super) fn suggest_method(
        &self,
        diagnostic: Diagnostic,
        expr: ExprId,
        message: &str,
        method: &str,
    ) -> Diagnostic {
        use ExprKind::{Deref, Ref, Unary};
        if self.needs_parentheses(expr)
            || matches!(self.body[expr].kind, Deref(_) | Ref(..) | Unary(..))
        {
            self.suggest_around(diagnostic, expr, message, "(", &format!(").{method}()"))
        } else {
            self.suggest_around(diagnostic, expr, message, "", &format!(".{method}()"))
        }
    }

    pub(super) fn suggest_around(
        &self,
        mut diagnostic: Diagnostic,
        expr: ExprId,
        message: &str,
        before: &str,
        after: &str,
    ) -> Diagnostic {
        let site = self.site(self.span(expr));
        let edits = [(Location::Before(site), before), (Location::After(site), after)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(at, text)| Edit { at, replacement: text.to_owned() });
        diagnostic.fixes.push(Fix { message: message.to_owned(), edits: edits.collect() });
        diagnostic
    }
}
