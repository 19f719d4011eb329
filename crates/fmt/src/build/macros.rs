//! Lays out the calls of built-in macros.

use riddle_syntax::TokenKind as T;
use riddle_syntax::ast::{self, ExprId, ExprKind, MacroArgs, PatKind};

use super::Builder;
use super::list::{LastComma, ListStyle};

/// How many arguments come before the format string of the macro `name`.
fn format_position(name: &str) -> Option<usize> {
    match name.trim_start_matches("debug_") {
        "print" | "println" | "eprint" | "eprintln" | "format" | "format_args" | "panic"
        | "unreachable" => Some(0),
        "assert" | "write" | "writeln" => Some(1),
        "assert_eq" | "assert_ne" => Some(2),
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn macro_call(&mut self, call: &ast::MacroCall) {
        self.tokens_until(call.group.lo);
        match call.args {
            MacroArgs::Tokens => self.verbatim(call.group.hi),
            MacroArgs::Repeat { value, count } => self.repeat(value, count),
            MacroArgs::List(args) => self.macro_arguments(args),
            MacroArgs::Matches { value, pat, guard } => self.matches(value, pat, guard),
        }
    }

    fn macro_arguments(&mut self, args: ast::List<ast::MacroArg>) {
        let args = &self.ast[args];
        let are_simple = args.iter().all(|arg| arg.name.is_none() && self.is_simple(arg.value));
        let style = ListStyle {
            comma: if self.at(T::OpenBracket) { LastComma::IfBroken } else { LastComma::IfWritten },
            format_string: format_position(self.text_at(self.position - 2))
                .filter(|&position| are_simple && position < args.len()),
            ..self.style_for(args.iter().map(|arg| arg.value))
        };
        let mut args = args.iter();
        self.list(style, |this| args.next().into_iter().for_each(|arg| this.expr(arg.value)));
    }

    /// Whether it is a literal, a variable or a part of one.
    fn is_simple(&self, id: ExprId) -> bool {
        match self.ast[id].kind {
            ExprKind::Lit(_) => true,
            ExprKind::Path(_) => self.ast[id].span.hi == self.ast[id].span.lo + 1,
            ExprKind::Unary(_, inner)
            | ExprKind::Borrow { value: inner, .. }
            | ExprKind::Cast(inner, _)
            | ExprKind::Field(inner, _)
            | ExprKind::Try(inner) => self.is_simple(inner),
            ExprKind::Index(base, index) => self.is_simple(base) && self.is_simple(index),
            _ => false,
        }
    }

    fn matches(&mut self, value: ExprId, pat: ast::PatId, guard: Option<ExprId>) {
        let (mut value, pat) = (Some(value), &self.ast[pat]);
        self.list(ListStyle { comma: LastComma::Never, ..ListStyle::default() }, |this| {
            if let Some(value) = value.take() {
                return this.expr(value);
            }
            match pat.kind {
                PatKind::Or(_) => this.indent(|this| this.plain(pat.span.hi)),
                _ => this.plain(pat.span.hi),
            }
            this.guard(guard);
        });
    }
}
