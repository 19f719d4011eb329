//! Operators, indexing, calls and `?` that do not apply to their operands.

use riddle_base::{DefKind, Span};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, BinaryOp, ExprId, ExprKind, LangItem, UnaryOp};
use riddle_types::{Ty, TyKind};

use super::count;
use crate::check::Checker;
use crate::check::call::Call;
use crate::check::operator::Operation;

impl Checker<'_> {
    pub(in crate::check) fn operand_mismatch(
        &mut self,
        operation: Operation,
        left: Ty,
        right: Ty,
    ) -> Diagnostic {
        let mut diagnostic = self.mismatch(self.span(operation.right), left, right).secondary(
            self.site(self.span(operation.left)),
            format!("this is {}", self.show(left)),
        );
        if self.number_kind(left).is_some() && self.number_kind(right).is_some() {
            diagnostic = diagnostic.note("an operator never converts between number types");
        }
        let is_literal = matches!(self.body[operation.left].kind, ExprKind::Literal(_));
        if is_literal && !operation.assigns {
            return self.suggest_conversion(diagnostic, operation.left, left, right);
        }
        self.suggest_conversion(diagnostic, operation.right, self.expr_ty(operation.right), left)
    }

    pub(in crate::check) fn inapplicable_operator(
        &mut self,
        operation: Operation,
        left: Ty,
        right: Ty,
    ) -> Diagnostic {
        let Operation { expr, op, assigns, .. } = operation;
        let symbol = format!("{}{}", op.as_str(), if assigns { "=" } else { "" });
        let code = if matches!(op, BinaryOp::Eq | BinaryOp::Ne) { 36 } else { 3 };
        let message =
            format!("`{symbol}` does not apply to {} and {}", self.show(left), self.show(right));
        let trait_name = self.lang(operation.lang_trait()).name();
        let diagnostic = Diagnostic::error(code, message).primary(
            self.site(self.span(expr)),
            format!("no impl of `{trait_name}` takes these operands"),
        );
        let ((value, left_depth), (other, right_depth)) =
            (self.behind_refs(left), self.behind_refs(right));
        let is_plain =
            self.number_kind(value).is_some() || (op.is_comparison() && left_depth != right_depth);
        if is_plain && self.table.can_unify(value, other) && left_depth + right_depth > 0 {
            let deeper = if left_depth >= right_depth { operation.left } else { operation.right };
            return self.suggest_prefix(diagnostic, deeper, "dereference it", "*");
        }
        match value.kind() {
            TyKind::Str if op == BinaryOp::Add => {
                diagnostic.help("join text with `format!`, or start from a `String`")
            }
            TyKind::Param(param) => {
                diagnostic.help(format!("add the bound `{}: {trait_name}`", param.name))
            }
            TyKind::Adt(def, _) if def.package_root() == self.owner.package_root() => diagnostic
                .help(if op.is_comparison() && self.table.can_unify(value, other) {
                    format!("add `#[derive({trait_name})]` to `{}`", def.name())
                } else {
                    format!("implement `{trait_name}` for `{}`", def.name())
                }),
            _ => diagnostic,
        }
    }

    pub(in crate::check) fn inapplicable_unary(
        &self,
        expr: ExprId,
        op: UnaryOp,
        ty: Ty,
    ) -> Diagnostic {
        let (symbol, needs) = match op {
            UnaryOp::Neg => ("-", "a signed number, or an impl of `Neg`"),
            UnaryOp::Not => ("!", "a `bool`, an integer, or an impl of `Not`"),
            UnaryOp::Plus => ("+", "a number"),
        };
        Diagnostic::error(3, format!("unary `{symbol}` does not apply to {}", self.show(ty)))
            .primary(self.site(self.span(expr)), format!("it needs {needs}"))
    }

    pub(in crate::check) fn wrong_index(&mut self, span: Span, base: Ty, index: Ty) -> Diagnostic {
        let (base, _) = self.behind_refs(base);
        let diagnostic = Diagnostic::error(
            36,
            format!("{} cannot be indexed by {}", self.show(base), self.show(index)),
        )
        .primary(self.site(span), "no impl of `Index` takes this");
        let is_text = base == Ty::str() || self.lang_args(base, LangItem::String).is_some();
        match base.kind() {
            _ if is_text => diagnostic
                .help("text is UTF-8: use a range of bytes, `.chars().nth(i)` or `.as_bytes()[i]`"),
            TyKind::Tuple(_) => diagnostic.help("the elements of a tuple are `.0`, `.1` and so on"),
            _ => diagnostic,
        }
    }

    pub(in crate::check) fn not_callable(&self, callee: ExprId, ty: Ty) -> Diagnostic {
        let diagnostic = Diagnostic::error(4, format!("{} cannot be called", self.show(ty)))
            .primary(self.site(self.span(callee)), "this is not a function");
        match self.out.item(callee) {
            Some(item) if matches!(item.def.kind(), DefKind::Variant | DefKind::Struct) => {
                diagnostic.help(format!(
                    "`{}` has no fields: write it without parentheses",
                    item.def.name()
                ))
            }
            _ => diagnostic,
        }
    }

    pub(in crate::check) fn wrong_argument_count(&self, call: &Call<'_>) -> Diagnostic {
        let params = &call.sig.params()[call.skipped..];
        let callee = call.def.map_or("this function".to_owned(), |def| format!("`{}`", def.name()));
        let least = if call.sig.header.is_variadic { "at least " } else { "" };
        let message = format!(
            "{callee} takes {least}{}, but it is given {}",
            count(params.len(), "argument"),
            call.args.len()
        );
        let label = match params.get(call.args.len()) {
            Some(&missing) => {
                format!("an argument of type `{}` is missing", self.table.resolve(missing))
            }
            None => "too many arguments".to_owned(),
        };
        let diagnostic = Diagnostic::error(5, message).primary(self.site(call.span), label);
        match call.def.filter(|def| def.package_root() == self.owner.package_root()) {
            Some(def) => diagnostic.note_at(hir::name_site(self.db, def), "it is declared here"),
            None => diagnostic,
        }
    }

    pub(in crate::check) fn misplaced_try(
        &self,
        span: Span,
        kind: LangItem,
        returned: Ty,
    ) -> Diagnostic {
        let (kind_name, other, advice) = match kind {
            LangItem::Option => (
                "an `Option`",
                LangItem::Result,
                "turn it into a `Result` first, with `.ok_or(error)`",
            ),
            _ => ("a `Result`", LangItem::Option, "turn it into an `Option` first, with `.ok()`"),
        };
        let message = format!("`?` on {kind_name} needs a function that returns one");
        let diagnostic = Diagnostic::error(62, message)
            .primary(self.site(span), format!("the function returns {}", self.show(returned)));
        diagnostic.help(if self.lang_args(returned, other).is_some() {
            advice
        } else {
            "change the return type, or handle the failure here with `match` or `.unwrap()`"
        })
    }

    pub(in crate::check) fn unconvertible_error(&self, span: Span, from: Ty, to: Ty) -> Diagnostic {
        let (from, to) = (self.table.resolve(from), self.table.resolve(to));
        Diagnostic::error(63, format!("`?` cannot convert the error from `{from}` to `{to}`"))
            .primary(self.site(span), format!("this can fail with `{from}`"))
            .help(format!("convert it with `.map_err(..)`, or implement `From<{from}>` for `{to}`"))
    }
}
