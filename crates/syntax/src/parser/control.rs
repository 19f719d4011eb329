//! Blocks, statements and control flow.

use super::item::Container;
use super::*;

impl Parser<'_> {
    /// An expression that starts with a keyword, a label or a brace.
    pub(super) fn control_flow(&mut self) -> ExprKind {
        match self.kind {
            T::If => self.if_expr(),
            T::Match => self.match_expr(),
            T::Label if self.nth(1) == T::Colon => {
                let label = self.bump_name();
                self.bump();
                self.labelled(Some(label))
            }
            T::Loop | T::While | T::For | T::OpenBrace => self.labelled(None),
            T::Unsafe | T::Const => {
                let kind = if self.at(T::Unsafe) { BlockKind::Unsafe } else { BlockKind::Const };
                self.bump();
                self.block_kind(kind, None)
            }
            T::Return => {
                self.bump();
                ExprKind::Return(self.at_expr().then(|| self.expr()))
            }
            T::Break => {
                let label = self.jump_target();
                ExprKind::Break { label, value: self.at_expr().then(|| self.expr()) }
            }
            T::Continue => ExprKind::Continue { label: self.jump_target() },
            T::Let if !self.starts_line() => {
                let message = "`let` is an expression only in the `&&` chain of a condition";
                self.fail(self.error_at(self.here(), message));
                self.let_condition();
                ExprKind::Error
            }
            _ => self.no_expr("an expression"),
        }
    }

    fn jump_target(&mut self) -> Option<Name> {
        self.bump();
        (self.at(T::Label) && self.nth(1) != T::Colon).then(|| self.bump_name())
    }

    fn labelled(&mut self, label: Option<Name>) -> ExprKind {
        if self.eat(T::Loop) {
            ExprKind::Loop { label, body: self.block() }
        } else if self.eat(T::While) {
            ExprKind::While {
                label,
                condition: self.before_block(Self::condition),
                body: self.block(),
            }
        } else if self.eat(T::For) {
            let refs = self.refs.len();
            let pat = self.pat();
            self.report_refs(refs, None);
            self.expect(T::In);
            ExprKind::For {
                label,
                pat,
                iterable: self.before_block(Self::expr),
                body: self.block(),
            }
        } else {
            self.block_kind(BlockKind::Plain, label)
        }
    }

    /// Parses the expression between a keyword and its block.
    fn before_block(&mut self, parse: fn(&mut Self) -> ExprId) -> ExprId {
        let outer = std::mem::replace(&mut self.restrictions.no_struct, true);
        let expr = parse(self);
        self.restrictions.no_struct = outer;
        if !self.at(T::OpenBrace) {
            self.expected("`{`");
            self.skip_until(|p| p.at(T::OpenBrace) || p.at(T::Semi) || p.starts_line());
        }
        expr
    }

    /// An expression whose `&&` chain may hold `let`.
    pub(super) fn condition(&mut self) -> ExprId {
        self.nested_expr(|p| {
            let (lo, mut has_let) = (p.pos, false);
            let mut link = |p: &mut Self| {
                has_let |= p.at(T::Let);
                if p.at(T::Let) {
                    p.let_condition()
                } else {
                    p.operand(InfixOp::AND.precedence() + 1)
                }
            };
            let mut chain = link(p);
            while p.eat(T::AndAnd) && p.lengthen_chain() {
                let next = link(p);
                chain = p.finish(lo, ExprKind::Binary(InfixOp::AND, chain, next));
            }
            if has_let && p.at(T::OrOr) {
                p.fail(p.error_at(p.here(), "a condition with `let` can be joined only by `&&`"));
                p.operators(chain, 0);
                return chain;
            }
            if has_let { chain } else { p.operators(chain, 0) }
        })
    }

    fn let_condition(&mut self) -> ExprId {
        let (lo, refs) = (self.pos, self.refs.len());
        self.bump();
        let pat = self.pat();
        self.expect(T::Eq);
        let mut value = self.operand(InfixOp::AND.precedence() + 1);
        if matches!(self.kind, T::DotDot | T::DotDotEq) {
            value = self.operators(value, 0);
        }
        self.report_refs(refs, Some(value));
        self.finish(lo, ExprKind::Let(pat, value))
    }

    fn if_expr(&mut self) -> ExprKind {
        self.bump();
        let (condition, then) = (self.before_block(Self::condition), self.block());
        let otherwise = self.eat(T::Else).then(|| {
            if !self.at(T::If) {
                return self.block();
            }
            // A link of an `else if` chain counts as little as a link of any other chain.
            let lo = self.pos;
            self.depth -= NESTING_COST - 1;
            let kind = self.nested(Self::if_expr).unwrap_or(ExprKind::Error);
            self.depth += NESTING_COST - 1;
            self.finish(lo, kind)
        });
        ExprKind::If { condition, then, otherwise }
    }

    fn match_expr(&mut self) -> ExprKind {
        self.bump();
        let scrutinee = self.before_block(Self::expr);
        let (mut arms, refs) = (Nodes::new(), self.refs.len());
        self.group(T::OpenBrace, |p| {
            p.attrs(true);
            while !p.at_end() {
                p.recovering = false;
                let lo = p.pos;
                arms.extend(p.attributed(|p, attrs| p.arm(lo, attrs)));
            }
        });
        self.report_refs(refs, Some(scrutinee));
        ExprKind::Match { scrutinee, arms: self.ast.list(&arms) }
    }

    fn arm(&mut self, lo: u32, attrs: List<Attr>) -> Arm {
        let pat = self.pat();
        let guard = self.eat(T::If).then(|| self.condition());
        if self.at(T::Arrow) {
            let error = self.error_at(self.here(), "the body of a match arm follows `=>`");
            self.report(error.fix("write `=>`", &[(self.range(self.here()), "=>")]));
            self.kind = T::FatArrow;
        }
        if !self.expect(T::FatArrow) {
            self.skip_until(|p| p.at(T::FatArrow) || p.at(T::Comma));
            self.eat(T::FatArrow);
        }
        let (body, complete) = self.statement_expr();
        let span = self.since(lo);
        if !self.eat(T::Comma) && !self.eat_semicolon_as_comma() && !complete && !self.at_end() {
            if !self.recovering && self.starts_line() {
                self.missing(",");
            } else {
                self.expected("`,` or `}`");
                self.skip_until(|p| p.at(T::Comma) || p.pos > lo && p.starts_line());
                self.eat(T::Comma);
            }
        }
        Arm { attrs, pat, guard, body, span }
    }

    /// An expression where a statement starts, and whether it ended with a block of its own.
    fn statement_expr(&mut self) -> (ExprId, bool) {
        use T::*;
        if !matches!(
            self.kind,
            OpenBrace | If | Match | Loop | While | For | Unsafe | Const | Label
        ) {
            let expr = self.expr();
            let is_macro = matches!(self.ast[expr].kind, ExprKind::Macro(_));
            return (expr, is_macro && self.kind_at(self.pos - 1) == CloseBrace);
        }
        let expr = self.nested_expr(|p| {
            let (lo, kind) = (p.pos, p.control_flow());
            let expr = p.finish(lo, kind);
            if !matches!(p.kind, Dot | Question) {
                return expr;
            }
            let expr = p.postfix(expr);
            p.operators(expr, 0)
        });
        (expr, self.ast[expr].kind.is_block_like())
    }

    pub(super) fn block(&mut self) -> ExprId {
        let (lo, kind) = (self.pos, self.block_kind(BlockKind::Plain, None));
        self.finish(lo, kind)
    }

    /// The caller adds the block as the very next expression.
    fn block_kind(&mut self, kind: BlockKind, label: Option<Name>) -> ExprKind {
        let (mut stmts, mut tail) = (SmallVec::<[Stmt; 8]>::new(), None);
        self.group(T::OpenBrace, |p| {
            p.attrs(true);
            while !p.at_end() {
                p.statement(&mut stmts);
            }
        });
        if let Some(&Stmt { kind: StmtKind::Expr { expr, semicolon: false }, .. }) = stmts.last() {
            stmts.pop();
            tail = Some(expr);
        }
        if stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Item(_))) {
            self.item_blocks.push(self.ast.next());
        }
        ExprKind::Block(Block { kind, label, stmts: self.ast.list(&stmts), tail })
    }

    /// Always advances.
    fn statement(&mut self, stmts: &mut SmallVec<[Stmt; 8]>) {
        if self.eat(T::Semi) {
            if let Some(Stmt { kind: StmtKind::Expr { semicolon, .. }, .. }) = stmts.last_mut() {
                *semicolon = true;
            }
            return;
        }
        self.recovering = false;
        let (lo, count) = (self.pos, stmts.len());
        let kept = self.attributed(|p, attrs| {
            if p.at_item() {
                return p.item_statement(lo, attrs, stmts);
            }
            let kind = if p.at(T::Let) { p.let_statement() } else { p.expr_statement() };
            stmts.push(Stmt { kind, attrs, span: p.since(lo) });
        });
        if kept.is_none() {
            stmts.truncate(count);
        }
        if self.pos == lo && !self.at_end() {
            self.skip_tree();
        }
    }

    fn item_statement(&mut self, lo: u32, attrs: List<Attr>, stmts: &mut SmallVec<[Stmt; 8]>) {
        let items = self.nested(|p| p.item(lo, attrs, Container::Module)).unwrap_or_default();
        // Whatever starts a well-formed item keeps a body from being deferred.
        self.failures += u32::from(self.deferred);
        let span = self.since(lo);
        let declare = |item| Stmt { kind: StmtKind::Item(item), attrs: List::EMPTY, span };
        stmts.extend(items.into_iter().filter(|_| !self.deferred).map(declare));
    }

    fn expr_statement(&mut self) -> StmtKind {
        let (expr, complete) = self.statement_expr();
        let semicolon = self.at(T::Semi) || !complete && !self.at_end();
        let expr = if semicolon { self.end_statement(expr) } else { expr };
        StmtKind::Expr { expr, semicolon }
    }

    fn let_statement(&mut self) -> StmtKind {
        self.bump();
        let refs = self.refs.len();
        let pat = self.pat();
        let ty = self.eat(T::Colon).then(|| self.ty());
        let value = self.eat(T::Eq).then(|| self.expr());
        self.report_refs(refs, value);
        let otherwise =
            (value.is_some() && self.eat(T::Else)).then(|| self.nested_expr(Self::block));
        let value = match value {
            Some(value) => Some(self.end_statement(value)),
            None => {
                self.semicolon();
                None
            }
        };
        StmtKind::Let { pat, ty, value, otherwise }
    }

    /// Takes the `;` after `expr`. If the line goes on instead, `expr` is only a piece of what was
    /// meant, and gives way to an error node so that it causes no second error.
    fn end_statement(&mut self, expr: ExprId) -> ExprId {
        let is_cut_short = !self.at(T::Semi) && !self.at_end() && !self.starts_line();
        let Span { lo, .. } = self.ast[expr].span;
        let declares_items =
            self.item_blocks.last().is_some_and(|&block| self.ast[block].span.lo >= lo);
        self.semicolon();
        if is_cut_short && !declares_items { self.finish(lo, ExprKind::Error) } else { expr }
    }
}
