//! Lowers blocks, branches and loops, and desugars `while`, `for` and `?`.

use riddle_base::{Span, Symbol, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, List};

use super::Lower;
use crate::resolve::chain;
use crate::*;

/// Something that `break` can leave.
#[derive(Clone, Copy)]
pub(super) struct Target {
    label: Option<Symbol>,
    expr: ExprId,
    /// `None` for a labelled block.
    source: Option<LoopSource>,
}

/// The innermost `const { .. }`, which sees no variable and no loop around it.
#[derive(Clone, Copy)]
pub(super) struct ConstBlock {
    /// How many variables were made before it.
    pub outer_bindings: u32,
    /// The lambda that it is in.
    pub closure: Option<riddle_base::DefId>,
}

impl Lower<'_> {
    /// Makes an expression that jumps inside it may name, so its id comes before its contents.
    fn target(
        &mut self,
        label: Option<ast::Name>,
        source: Option<LoopSource>,
        span: Span,
        contents: impl FnOnce(&mut Self, ExprId) -> ExprKind,
    ) -> ExprId {
        let expr = self.add_expr(ExprKind::Error, span);
        self.body.targets.push(Target { label: label.map(|label| label.symbol), expr, source });
        self.body.exprs[expr].kind = contents(self, expr);
        self.body.targets.pop();
        expr
    }

    /// Runs `lower`, and ends the scope of the variables that it declares.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.body.declared.len();
        let result = lower(self);
        self.body.leave(depth);
        result
    }

    pub(super) fn block(&mut self, id: ast::ExprId, block: &ast::Block, span: Span) -> ExprId {
        let outer = self.chain;
        let has_items =
            self.ast[block.stmts].iter().any(|stmt| matches!(stmt.kind, ast::StmtKind::Item(_)));
        let scope = has_items.then(|| self.source.positions.blocks.get(&id)).flatten();
        if let Some(&scope) = scope {
            self.chain = chain(self.db, scope);
            self.body.item_blocks.push(self.body.bindings.len() as u32);
        }
        let contents = |lower: &mut Self| {
            lower.scoped(|lower| match block.kind {
                ast::BlockKind::Const => lower.const_block(block),
                _ => lower.block_contents(block),
            })
        };
        let expr = if block.label.is_some() {
            self.target(block.label, None, span, |lower, _| contents(lower))
        } else {
            let kind = contents(self);
            self.add_expr(kind, span)
        };
        if scope.is_some() {
            self.chain = outer;
            self.body.item_blocks.pop();
        }
        expr
    }

    fn const_block(&mut self, block: &ast::Block) -> ExprKind {
        let body = &mut self.body;
        let inner =
            ConstBlock { outer_bindings: body.bindings.len() as u32, closure: body.closure };
        let outer = (body.const_block.replace(inner), std::mem::take(&mut body.targets));
        let kind = self.block_contents(block);
        (self.body.const_block, self.body.targets) = outer;
        kind
    }

    fn block_contents(&mut self, block: &ast::Block) -> ExprKind {
        let ast = self.ast;
        let mut stmts = Vec::with_capacity(block.stmts.len());
        stmts.extend(ast[block.stmts].iter().filter_map(|stmt| self.stmt(stmt)));
        let tail = block.tail.map(|tail| self.expr(tail));
        let is_unsafe = block.kind == ast::BlockKind::Unsafe;
        let is_const = block.kind == ast::BlockKind::Const;
        ExprKind::Block(Block {
            stmts,
            tail,
            is_unsafe,
            is_const,
            is_labelled: block.label.is_some(),
        })
    }

    fn stmt(&mut self, stmt: &ast::Stmt) -> Option<Stmt> {
        self.check_attr_names(stmt.attrs);
        Some(match stmt.kind {
            ast::StmtKind::Item(_) => return None,
            ast::StmtKind::Expr { expr, semicolon } => {
                Stmt::Expr { expr: self.expr(expr), has_semicolon: semicolon }
            }
            ast::StmtKind::Let { pat, ty, value, otherwise } => {
                let ty = ty.map(|ty| Box::new(self.ty(ty)));
                let init = value.map(|value| self.expr(value));
                let otherwise = otherwise.map(|block| self.expr(block));
                Stmt::Let {
                    pat: self.declare_pat(pat),
                    ty,
                    init,
                    otherwise,
                    span: self.span(stmt.span),
                }
            }
        })
    }

    pub(super) fn if_expr(
        &mut self,
        condition: ast::ExprId,
        then: ast::ExprId,
        otherwise: Option<ast::ExprId>,
    ) -> ExprKind {
        let (condition, then) = self.scoped(|lower| (lower.expr(condition), lower.expr(then)));
        ExprKind::If { condition, then, otherwise: otherwise.map(|otherwise| self.expr(otherwise)) }
    }

    pub(super) fn match_expr(&mut self, scrutinee: ast::ExprId, arms: List<ast::Arm>) -> ExprKind {
        let (ast, scrutinee) = (self.ast, self.expr(scrutinee));
        let arms = ast[arms].iter().map(|arm| {
            self.check_attr_names(arm.attrs);
            self.scoped(|lower| Arm {
                pat: lower.declare_pat(arm.pat),
                guard: arm.guard.map(|guard| lower.expr(guard)),
                body: lower.expr(arm.body),
            })
        });
        ExprKind::Match { scrutinee, arms: arms.collect(), source: MatchSource::Match }
    }

    pub(super) fn plain_loop(
        &mut self,
        label: Option<ast::Name>,
        body: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let source = LoopSource::Loop;
        self.target(label, Some(source), span, |lower, _| ExprKind::Loop {
            body: lower.expr(body),
            source,
        })
    }

    pub(super) fn while_loop(
        &mut self,
        label: Option<ast::Name>,
        condition: ast::ExprId,
        body: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let source = LoopSource::While;
        self.target(label, Some(source), span, |lower, target| {
            let (condition, then) = lower.scoped(|lower| (lower.expr(condition), lower.expr(body)));
            let exit = lower.add_expr(
                ExprKind::Break { target, value: None },
                lower.body.exprs[condition].span,
            );
            let test = ExprKind::If { condition, then, otherwise: Some(exit) };
            ExprKind::Loop { body: lower.add_expr(test, span), source }
        })
    }

    pub(super) fn for_loop(
        &mut self,
        label: Option<ast::Name>,
        pat: ast::PatId,
        iterable: ast::ExprId,
        body: ast::ExprId,
        span: Span,
    ) -> ExprKind {
        let head = self.span(self.ast[iterable].span);
        let iterable = self.expr(iterable);
        let into_iter = self.lang_path(LangItem::IntoIterator, Some(sym!("into_iter")), head);
        let start = self.call(into_iter, vec![iterable]);
        let scrutinee = self.add_expr(start, head);
        let (iterator_pat, iterator) = self.temporary(sym!("$iterator"), true, head);
        let source = LoopSource::For;
        let repeat = self.target(label, Some(source), span, |lower, target| {
            let borrowed = lower.add_expr(ExprKind::Ref(Mutability::Mut, iterator), head);
            let next = lower.lang_path(LangItem::Iterator, Some(sym!("next")), head);
            let next = lower.call(next, vec![borrowed]);
            let scrutinee = lower.add_expr(next, head);
            let arms = lower.for_arms(target, pat, body, head);
            let step = ExprKind::Match { scrutinee, arms, source: MatchSource::ForNext };
            ExprKind::Loop { body: lower.add_expr(step, span), source }
        });
        let arms = vec![Arm { pat: iterator_pat, guard: None, body: repeat }];
        ExprKind::Match { scrutinee, arms, source: MatchSource::ForIterator }
    }

    fn for_arms(
        &mut self,
        target: ExprId,
        pat: ast::PatId,
        body: ast::ExprId,
        head: Span,
    ) -> Vec<Arm> {
        let none = self.lang_path(LangItem::Option, Some(sym!("None")), head);
        let none = self.add_pat(PatKind::Path(none), head);
        let exit = self.add_expr(ExprKind::Break { target, value: None }, head);
        let (pat, body) = self.scoped(|lower| (lower.declare_pat(pat), lower.expr(body)));
        let span = self.body.pats[pat].span;
        let some = self.lang_path(LangItem::Option, Some(sym!("Some")), span);
        let some =
            self.add_pat(PatKind::TupleStruct(some, PatList { pats: vec![pat], rest: None }), span);
        vec![Arm { pat: none, guard: None, body: exit }, Arm { pat: some, guard: None, body }]
    }

    pub(super) fn try_expr(&mut self, operand: ast::ExprId, span: Span) -> ExprKind {
        let scrutinee = self.expr(operand);
        let (value_pat, value) = self.temporary(sym!("$value"), false, span);
        let success = Path { kind: PathKind::TrySuccess, args: None, span };
        let success = self.add_pat(
            PatKind::TupleStruct(success, PatList { pats: vec![value_pat], rest: None }),
            span,
        );
        let (failure_pat, failure) = self.temporary(sym!("$failure"), false, span);
        let converted =
            self.call(Path { kind: PathKind::TryFailure, args: None, span }, vec![failure]);
        let converted = self.add_expr(converted, span);
        let exit = self.add_expr(ExprKind::Return(Some(converted)), span);
        let arms = vec![
            Arm { pat: success, guard: None, body: value },
            Arm { pat: failure_pat, guard: None, body: exit },
        ];
        ExprKind::Match { scrutinee, arms, source: MatchSource::Try }
    }

    pub(super) fn break_expr(
        &mut self,
        label: Option<ast::Name>,
        value: Option<ast::ExprId>,
        span: Span,
    ) -> ExprKind {
        let value = value.map(|value| self.expr(value));
        let Some(target) = self.find_target("break", label, span) else { return ExprKind::Error };
        let keyword = match target.source {
            Some(LoopSource::While) if value.is_some() => "while",
            Some(LoopSource::For) if value.is_some() => "for",
            _ => return ExprKind::Break { target: target.expr, value },
        };
        let error = Diagnostic::error(
            65,
            format!("`break` cannot carry a value out of a `{keyword}` loop"),
        )
        .primary(self.site(span), "")
        .help("only `loop` and labelled blocks give a value");
        self.report(error);
        ExprKind::Error
    }

    pub(super) fn continue_expr(&mut self, label: Option<ast::Name>, span: Span) -> ExprKind {
        match self.find_target("continue", label, span) {
            Some(Target { source: Some(_), expr, .. }) => {
                return ExprKind::Continue { target: expr };
            }
            Some(_) => self.error(42, span, "`continue` needs a loop", "this label is on a block"),
            None => {}
        }
        ExprKind::Error
    }

    fn find_target(
        &mut self,
        keyword: &str,
        label: Option<ast::Name>,
        span: Span,
    ) -> Option<Target> {
        let fits = |target: &&Target| match label {
            Some(label) => target.label == Some(label.symbol),
            None => target.source.is_some(),
        };
        let found = self.body.targets.iter().rfind(fits).copied();
        if found.is_none() {
            let message = match label {
                Some(label) => {
                    format!("no enclosing loop or block has the label `{}`", label.symbol)
                }
                None => format!("`{keyword}` is outside any loop"),
            };
            let in_lambda = self.body.closure.is_some();
            self.error(
                42,
                span,
                message,
                if in_lambda { "it cannot leave its lambda" } else { "" },
            );
        }
        found
    }
}
