//! Lays out expressions.

use riddle_syntax::TokenKind as T;
use riddle_syntax::ast::{self, ExprId, ExprKind, InfixOp, List, StructRest};

use super::Builder;
use super::list::{LastComma, ListStyle};
use crate::doc::Kind;

/// The widest element of a list that is filled rather than given a line for each.
const SHORT_ELEMENT: u32 = 10;

impl Builder<'_> {
    pub(super) fn expr(&mut self, id: ExprId) {
        let ast::Expr { kind, span } = self.ast[id];
        if self.position < span.lo {
            self.plain(span.lo);
            self.space();
        }
        match kind {
            ExprKind::Lit(_) | ExprKind::Underscore | ExprKind::Error => self.token(),
            ExprKind::Path(_) | ExprKind::Continue { .. } => self.plain(span.hi),
            ExprKind::Paren(inner) => self.enclosed(inner),
            ExprKind::Tuple(elements) => self.exprs(elements, LastComma::MakesTuple),
            ExprKind::Array(elements) => self.exprs(elements, LastComma::IfBroken),
            ExprKind::Repeat { value, count } => self.repeat(value, count),
            ExprKind::Struct { path, fields, rest } => self.struct_literal(path, fields, rest),
            ExprKind::Unary(_, operand) | ExprKind::Borrow { value: operand, .. } => {
                self.prefixed(operand)
            }
            ExprKind::Binary(op, ..) => self.binary(id, op),
            ExprKind::Assign(_, place, value) => {
                self.expr(place);
                self.space();
                self.tokens_until(self.ast[value].span.lo);
                self.value(false, |this| this.expr(value));
            }
            ExprKind::Range { start, end, .. } => self.range(start, end),
            ExprKind::Cast(value, _) => {
                self.expr(value);
                self.space();
                self.plain(span.hi);
            }
            ExprKind::Try(_)
            | ExprKind::Call { .. }
            | ExprKind::MethodCall { .. }
            | ExprKind::Field(..)
            | ExprKind::Index(..) => self.chain(id),
            ExprKind::Lambda { is_move, params, body } => self.lambda(is_move, params, body),
            ExprKind::Block(_) => self.group(|this| this.block(id, this.lines_for(id))),
            ExprKind::If { then, otherwise, .. } => self.if_expr(id, then, otherwise),
            ExprKind::Let(_, value) => self.binding(value),
            ExprKind::Match { scrutinee, arms } => {
                self.introduction(scrutinee);
                self.arms(arms);
            }
            ExprKind::Loop { body, .. } => self.block(body, Kind::HardLine),
            ExprKind::While { condition: subject, body, .. }
            | ExprKind::For { iterable: subject, body, .. } => {
                self.introduction(subject);
                self.block(body, Kind::HardLine);
            }
            ExprKind::Break { value: Some(value), .. } | ExprKind::Return(Some(value)) => {
                self.expr(value)
            }
            ExprKind::Break { .. } | ExprKind::Return(None) => self.plain(span.hi),
            ExprKind::Macro(call) => self.macro_call(&self.ast[call]),
        }
    }

    /// One expression between the delimiters at the cursor.
    pub(super) fn enclosed(&mut self, inner: ExprId) {
        self.token();
        self.expr(inner);
        self.token();
    }

    fn prefixed(&mut self, operand: ExprId) {
        while self.position < self.ast[operand].span.lo {
            self.token();
            match self.previous() {
                T::Mut | T::Const | T::Ident => self.space(),
                _ => self.keep_apart(),
            }
        }
        self.expr(operand);
    }

    fn range(&mut self, start: Option<ExprId>, end: Option<ExprId>) {
        if let Some(start) = start {
            self.expr(start);
            self.keep_apart();
        }
        self.token();
        if let Some(end) = end {
            self.keep_apart();
            self.expr(end);
        }
    }

    /// A run of operators of one precedence, which breaks before each of them.
    fn binary(&mut self, id: ExprId, op: InfixOp) {
        let (ast, mut first, mut rest) = (self.ast, id, Vec::new());
        while let ExprKind::Binary(inner, left, right) = ast[first].kind
            && inner.precedence() == op.precedence()
        {
            rest.push(right);
            first = left;
        }
        let has_let =
            rest.iter().chain([&first]).any(|&each| matches!(ast[each].kind, ExprKind::Let(..)));
        self.group(|this| {
            this.expr(first);
            this.indent(|this| {
                for &operand in rest.iter().rev() {
                    this.line(if has_let { Kind::HardLine } else { Kind::Line(" ") });
                    this.token();
                    this.tokens_until(ast[operand].span.lo);
                    this.space();
                    this.expr(operand);
                }
            });
        });
    }

    /// Whether it opens with a delimiter after which it can break, so that its first line is short.
    pub(super) fn can_hug(&self, id: ExprId) -> bool {
        match self.ast[id].kind {
            ExprKind::Unary(_, inner)
            | ExprKind::Borrow { value: inner, .. }
            | ExprKind::Try(inner)
            | ExprKind::Return(Some(inner))
            | ExprKind::Lambda { body: inner, .. } => self.can_hug(inner),
            ExprKind::Call { callee: base, args, .. }
            | ExprKind::MethodCall { receiver: base, args, .. } => {
                !args.is_empty() && matches!(self.ast[base].kind, ExprKind::Path(_))
            }
            ExprKind::Tuple(_)
            | ExprKind::Array(_)
            | ExprKind::Struct { .. }
            | ExprKind::Macro(_) => true,
            ExprKind::If { .. } => false,
            kind => kind.is_block_like(),
        }
    }

    pub(super) fn style_for(
        &self,
        elements: impl DoubleEndedIterator<Item = ExprId> + ExactSizeIterator + Clone,
    ) -> ListStyle {
        let is_short = |id: ExprId| {
            let ast::Expr { kind, span } = self.ast[id];
            let operand =
                if let ExprKind::Unary(_, operand) = kind { self.ast[operand].kind } else { kind };
            let width = (span.lo..span.hi).map(|position| self.text_at(position).len() as u32);
            matches!(operand, ExprKind::Lit(_) | ExprKind::Path(_))
                && width.sum::<u32>() <= SHORT_ELEMENT
        };
        let hugs = elements.clone().next_back().is_some_and(|last| match self.ast[last].kind {
            ExprKind::If { .. } => elements.len() == 1,
            _ if elements.len() == 1 => self.can_hug(last),
            ExprKind::Lambda { body, .. } => {
                self.ast[body].kind.is_block_like() && self.can_hug(body)
            }
            kind => matches!(kind, ExprKind::Block(_)),
        });
        ListStyle {
            hugs,
            fills: elements.len() > 1 && elements.clone().all(is_short),
            ..ListStyle::default()
        }
    }

    pub(super) fn exprs(&mut self, list: List<ExprId>, comma: LastComma) {
        let mut elements = self.ast[list].iter().copied();
        let style = self.style_for(elements.clone());
        let style =
            ListStyle { comma, hugs: style.hugs && comma != LastComma::MakesTuple, ..style };
        self.list(style, |this| elements.next().into_iter().for_each(|id| this.expr(id)));
    }

    pub(super) fn repeat(&mut self, value: ExprId, count: ExprId) {
        self.list(ListStyle { comma: LastComma::Never, ..ListStyle::default() }, |this| {
            this.expr(value);
            this.token();
            this.space();
            this.expr(count);
        });
    }

    fn struct_literal(
        &mut self,
        path: ast::PathId,
        fields: List<ast::FieldInit>,
        rest: StructRest,
    ) {
        self.wrap(Kind::Flat, |this| this.plain(this.ast[path].span.hi));
        self.space();
        let mut fields = self.ast[fields].iter();
        let comma = if rest == StructRest::None { LastComma::IfBroken } else { LastComma::Never };
        self.list(ListStyle { is_padded: true, comma, ..ListStyle::default() }, |this| {
            this.attributes();
            this.token();
            match (fields.next(), rest) {
                (Some(field), _) if !field.shorthand => {
                    this.token();
                    this.value(true, |this| this.expr(field.value));
                }
                (None, StructRest::Base(base)) => this.expr(base),
                _ => {}
            }
        });
    }

    fn lambda(&mut self, is_move: bool, params: List<ast::Param>, body: ExprId) {
        self.wrap(Kind::Flat, |this| {
            if is_move {
                this.token();
                this.space();
            }
            this.token();
            for (index, param) in this.ast[params].iter().enumerate() {
                if index > 0 {
                    this.token();
                    this.space();
                }
                this.plain(param.span.hi);
            }
            this.position += u32::from(this.at(T::Comma));
            this.spaced_token();
        });
        if self.can_hug(body) && !self.has_line_comments() {
            self.space();
            self.expr(body);
        } else {
            self.value(false, |this| this.expr(body));
        }
        self.position += u32::from(self.at(T::Comma));
        self.token();
    }
}
