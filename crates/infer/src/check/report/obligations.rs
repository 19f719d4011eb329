//! Bounds that turned out not to hold, and types that nothing decided.

use riddle_base::Span;
use riddle_diagnostics::Diagnostic;
use riddle_hir::{ExprKind, Stmt};
use riddle_types::{Fold, SolveError, SolveErrorKind, Ty};
use rustc_hash::FxHashSet;

use super::Reason;
use crate::blame::blame_arguments;
use crate::check::Checker;
use crate::check::waiting::Node;

impl Checker<'_> {
    /// Reports the first failure at each place, and each failed goal once for an expression.
    pub(in crate::check) fn report_unmet(&mut self, mut errors: Vec<SolveError>) {
        blame_arguments(self.body, &mut errors, |arg| {
            self.table.resolve(self.out.adjusted_ty(arg))
        });
        let mut places = FxHashSet::default();
        let mut last: Option<(Span, Ty)> = None;
        for error in errors {
            self.reported();
            let (span, subject) = (
                error.root.cause.span,
                self.table.resolve(error.leaf.args().first().copied().unwrap_or_else(Ty::unit)),
            );
            let repeats = last.is_some_and(|(earlier, ty)| {
                ty == subject && (earlier.contains(span) || span.contains(earlier))
            });
            if error.root.predicate.args().iter().any(|&arg| self.is_excused(arg))
                || !places.insert(span)
                || repeats
            {
                continue;
            }
            last = Some((span, subject));
            let diagnostic = self.unmet(&error);
            self.error(diagnostic);
        }
    }

    fn unmet(&mut self, error: &SolveError) -> Diagnostic {
        let (span, args) = (error.root.cause.span, error.root.predicate.args());
        let at = self.site(span);
        match (self.reasons[error.root.cause.tag as usize], error.kind) {
            (Reason::Operator(_) | Reason::Index, SolveErrorKind::Mismatch { expected, found }) => {
                self.mismatch(span, expected, found)
            }
            (Reason::Operator(operation), SolveErrorKind::Unimplemented) => {
                self.inapplicable_operator(operation, args[0], args[1])
            }
            (Reason::Index, SolveErrorKind::Unimplemented) => {
                self.wrong_index(span, args[0], args[1])
            }
            (Reason::IndexMut, SolveErrorKind::Unimplemented) => Diagnostic::error(
                36,
                format!("{} cannot be changed through `[]`", self.show(args[0])),
            )
            .primary(at, "it does not implement `IndexMut`")
            .help("a map changes through `insert`, `get_mut` or `entry`"),
            (Reason::Repeat, _) => Diagnostic::error(
                31,
                format!("`[value; n]` copies its value, but {} is not `Copy`", self.show(args[0])),
            )
            .primary(at, "this cannot be copied")
            .help("use `vec![value; n]`, `std::array::from_fn` or a `const` item"),
            (Reason::Try, SolveErrorKind::Unimplemented) if args.len() == 2 => {
                self.unconvertible_error(span, args[1], args[0])
            }
            _ => error.report(self.db, self.owner),
        }
    }

    /// Reports one type that is still open, at the place where an annotation would settle it.
    pub(in crate::check) fn report_open_types(&mut self) {
        let diagnostic = match self.stuck.first().copied() {
            Some(_) if !self.was_sound_when_stuck => None,
            Some((node, var)) => Some(self.needed_too_early(node, var)),
            None if self.out.has_errors => None,
            None => {
                self.open_declaration(None).or_else(|| self.open_expression(None)).or_else(|| {
                    let ambiguous = self.table.take_ambiguous();
                    ambiguous.first().map(|error| error.report(self.db, self.owner))
                })
            }
        };
        if let Some(diagnostic) = diagnostic {
            self.error(diagnostic);
        }
    }

    fn needed_too_early(&self, node: Node, var: Ty) -> Diagnostic {
        let at = self.site(self.node_span(node));
        let var = Some(self.table.shallow(var));
        match self.open_declaration(var).or_else(|| self.open_expression(var)) {
            Some(diagnostic)
                if diagnostic.primary.as_ref().is_some_and(|label| label.at == at.into()) =>
            {
                diagnostic
            }
            Some(diagnostic) => diagnostic.secondary(at, "its type is needed here"),
            None => Diagnostic::error(5, "the type of this value cannot be inferred")
                .primary(at, "it is needed here"),
        }
    }

    /// Whether `ty` holds `var`, or with none given any variable.
    fn is_open(&self, ty: Ty, var: Option<Ty>) -> bool {
        let ty = self.table.resolve(ty);
        ty.has_vars() && var.is_none_or(|var| ty.any(&mut |part| part == var))
    }

    /// E0045 for a lambda's parameter or a `let` without a value.
    fn open_declaration(&self, var: Option<Ty>) -> Option<Diagnostic> {
        let mut declared = Vec::new();
        for expr in self.body.exprs.values() {
            match &expr.kind {
                ExprKind::Closure(closure) => {
                    declared.extend(closure.params.iter().map(|it| (it.0, "parameter")))
                }
                ExprKind::Block(block) => {
                    declared.extend(block.stmts.iter().filter_map(|stmt| match *stmt {
                        Stmt::Let { pat, init: None, .. } => Some((pat, "variable")),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        declared.retain(|&(pat, _)| self.is_open(self.out.pat_ty(pat), var));
        let (pat, noun) = declared.into_iter().min_by_key(|&(pat, _)| self.body[pat].span)?;
        let diagnostic =
            Diagnostic::error(45, format!("the type of this {noun} cannot be inferred"));
        Some(
            diagnostic
                .primary(self.site(self.body[pat].span), "give it a type, as in `name: Type`"),
        )
    }

    /// E0005 for the first expression that brings in an open type.
    fn open_expression(&self, var: Option<Ty>) -> Option<Diagnostic> {
        let open_argument = |expr| {
            let item = self.out.item(expr)?;
            Some((item.def, item.args.iter().position(|&arg| self.is_open(arg, var))?))
        };
        let expr = (self.body.exprs.keys())
            .filter(|&expr| open_argument(expr).is_some() || self.is_open(self.expr_ty(expr), var))
            .min_by_key(|&expr| (self.span(expr).hi, open_argument(expr).is_none()))?;
        let span = match self.body[expr].kind {
            ExprKind::MethodCall { name, .. } => name.span,
            _ => self.span(expr),
        };
        let (message, label) = match open_argument(expr) {
            Some((def, index)) => (
                format!("the type arguments of `{}` cannot be inferred", def.name()),
                format!(
                    "nothing decides its `{}`",
                    riddle_types::generics_of(self.db, def).params[index].name
                ),
            ),
            None => (
                "the type of this value cannot be inferred".to_owned(),
                format!("all that is known is {}", self.show(self.expr_ty(expr))),
            ),
        };
        let help = "give a type to the variable that holds the result, or write the type arguments: `::<Type>`";
        Some(Diagnostic::error(5, message).primary(self.site(span), label).help(help))
    }
}
