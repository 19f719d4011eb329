//! Lays out blocks, statements, branches and loops.

use riddle_syntax::TokenKind as T;
use riddle_syntax::ast::{self, ExprId, ExprKind, StmtKind};

use super::Builder;
use crate::doc::Kind;

impl Builder<'_> {
    /// Whether a block holds at most one expression, and so may stand on one line.
    fn is_short(&self, id: ExprId) -> bool {
        matches!(self.ast[id].kind, ExprKind::Block(block) if block.stmts.is_empty())
    }

    /// The line breaks for a block that may stand on one line if it is short.
    pub(super) fn lines_for(&self, id: ExprId) -> Kind<'static> {
        if self.is_short(id) { Kind::Line(" ") } else { Kind::HardLine }
    }

    /// Writes a label, and keywords such as `unsafe`, up to `stop`.
    fn words_before(&mut self, stop: impl Fn(&Self) -> bool) {
        while !stop(self) && !self.at(T::Eof) {
            self.token();
            if !self.at(T::Colon) {
                self.space();
            }
        }
    }

    pub(super) fn block(&mut self, id: ExprId, line: Kind<'static>) {
        let ast = self.ast;
        let ExprKind::Block(block) = ast[id].kind else { return self.expr(id) };
        self.words_before(|this| this.at(T::OpenBrace));
        let (mut stmts, mut tail) = (ast[block.stmts].iter(), block.tail);
        self.braces(line, |this| match stmts.next() {
            Some(stmt) => {
                this.stmt(stmt);
                Some(())
            }
            None => tail.take().map(|tail| this.expr(tail)),
        });
    }

    fn stmt(&mut self, stmt: &ast::Stmt) {
        match stmt.kind {
            _ if self.is_skipped(stmt.attrs) => self.verbatim(stmt.span.hi),
            StmtKind::Item(id) => self.item(id),
            StmtKind::Expr { expr, .. } if matches!(self.ast[expr].kind, ExprKind::If { .. }) => {
                self.if_chain(expr, Kind::HardLine)
            }
            StmtKind::Expr { expr, .. } => self.expr(expr),
            StmtKind::Let { value: None, .. } => self.plain_until(|this| this.at(T::Semi)),
            StmtKind::Let { value: Some(value), otherwise: None, .. } => self.binding(value),
            StmtKind::Let { value: Some(value), otherwise: Some(otherwise), .. } => {
                self.group(|this| {
                    this.wrap(Kind::Header, |this| this.binding(value));
                    this.token();
                    this.space();
                    this.block(otherwise, this.lines_for(otherwise));
                })
            }
        }
        self.tokens_until(stmt.span.hi);
    }

    /// `let pattern: Type = value`.
    pub(super) fn binding(&mut self, value: ExprId) {
        self.token();
        self.space();
        self.plain(self.ast[value].span.lo);
        self.value(false, |this| this.expr(value));
    }

    pub(super) fn if_expr(&mut self, id: ExprId, then: ExprId, otherwise: Option<ExprId>) {
        let is_short =
            self.is_short(then) && otherwise.is_some_and(|otherwise| self.is_short(otherwise));
        self.group(|this| {
            this.if_chain(id, if is_short { Kind::Line(" ") } else { Kind::HardLine })
        });
    }

    fn if_chain(&mut self, mut id: ExprId, line: Kind<'static>) {
        while let ExprKind::If { condition, then, otherwise } = self.ast[id].kind {
            self.introduction(condition);
            self.block(then, line);
            let Some(otherwise) = otherwise else { return };
            self.spaced_token();
            self.space();
            id = otherwise;
        }
        self.block(id, line);
    }

    /// The keywords before `subject`, the subject, and the gap before the `{` that follows.
    pub(super) fn introduction(&mut self, subject: ExprId) {
        let start = self.ast[subject].span.lo;
        self.wrap(Kind::Header, |this| {
            this.words_before(|this| this.position >= start || this.previous() == T::For);
            if this.position < start {
                this.plain(start);
                this.space();
            }
            this.expr(subject);
        });
    }

    pub(super) fn arms(&mut self, arms: ast::List<ast::Arm>) {
        let mut arms = self.ast[arms].iter();
        self.braces(Kind::HardLine, |this| arms.next().map(|arm| this.arm(arm)));
    }

    fn arm(&mut self, arm: &ast::Arm) {
        let body = &self.ast[arm.body];
        self.group(|this| {
            this.plain(this.ast[arm.pat].span.hi);
            this.guard(arm.guard);
            this.spaced_token();
        });
        let is_block = matches!(
            body.kind,
            ExprKind::Block(ast::Block { kind: ast::BlockKind::Plain, label: None, .. })
        );
        if is_block {
            self.space();
            self.block(arm.body, Kind::HardLine);
        } else {
            self.value(self.can_hug(arm.body), |this| this.expr(arm.body));
            self.push(Kind::Text(","));
        }
        self.position += u32::from(self.at(T::Comma));
    }

    pub(super) fn guard(&mut self, guard: Option<ExprId>) {
        let Some(guard) = guard else { return };
        self.indent(|this| {
            this.line(Kind::Line(" "));
            this.token();
            this.space();
            this.expr(guard);
        });
    }
}
