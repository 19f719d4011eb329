//! Lays out items.

use riddle_syntax::TokenKind as T;
use riddle_syntax::ast::{self, ItemKind, List};

use super::Builder;
use super::list::ListStyle;
use crate::doc::Kind;

impl Builder<'_> {
    pub(super) fn is_skipped(&self, attrs: List<ast::Attr>) -> bool {
        self.ast[attrs].iter().any(|attr| attr.meta.name.symbol == "rustfmt::skip")
    }

    /// Writes an item whose outer attributes have been written.
    pub(super) fn item(&mut self, id: ast::ItemId) {
        let ast = self.ast;
        let item = &ast[id];
        if self.is_skipped(item.attrs) {
            return self.verbatim(item.span.hi);
        }
        let last = item.span.hi - 1;
        // The braces of the body, or else the final `;`.
        let body = if self.kind_at(last) == T::CloseBrace {
            self.tokens.partners[last as usize]
        } else {
            last
        };
        match item.kind {
            ItemKind::ThreadLocal(_) if body == last => return self.verbatim(item.span.hi),
            ItemKind::Function(function) => self.function(item, function.body, body),
            ItemKind::Struct(_) | ItemKind::Enum(_) if body < last => {
                self.header(body);
                self.list(
                    ListStyle { is_padded: true, is_tall: true, ..ListStyle::default() },
                    Self::field,
                );
            }
            ItemKind::Trait { items, .. }
            | ItemKind::Impl { items, .. }
            | ItemKind::Extern { items, .. }
            | ItemKind::ThreadLocal(items)
            | ItemKind::Module(Some(items)) => {
                if matches!(item.kind, ItemKind::ThreadLocal(_)) {
                    self.tokens_until(body);
                    self.space();
                } else {
                    self.header(body);
                }
                let mut items = ast[items].iter();
                self.braces(Kind::HardLine, |this| items.next().map(|&id| this.item(id)));
            }
            ItemKind::Const { value: Some(ast::Body::Parsed { expr, .. }), .. }
            | ItemKind::Static { value: Some(ast::Body::Parsed { expr, .. }), .. } => {
                self.plain(ast[expr].span.lo);
                self.value(false, |this| this.expr(expr));
            }
            ItemKind::TypeAlias { ty: Some(ty), .. } if item.generics.predicates.is_empty() => {
                self.plain(ast[ty].span.lo);
                self.value(false, |this| this.plain(last));
            }
            _ => {
                self.plain_until(|this| this.position >= last || this.at(T::Where));
                self.where_clause(last);
            }
        }
        self.tokens_until(item.span.hi);
    }

    /// Writes all that precedes the `{` at `body`.
    fn header(&mut self, body: u32) {
        self.wrap(Kind::Header, |this| {
            this.plain_until(|this| this.position >= body || this.at(T::Where));
            this.where_clause(body);
        });
    }

    fn function(&mut self, item: &ast::Item, body: Option<ast::Body>, end: u32) {
        self.plain(item.name.span.hi);
        if self.at(T::Lt) {
            self.list(ListStyle::default(), Self::plain_element);
        }
        // One group, so that the parameters break before the result does.
        let mut has_where = false;
        self.group(|this| {
            this.list(
                ListStyle { is_ungrouped: true, ..ListStyle::default() },
                Self::plain_element,
            );
            if this.at(T::Arrow) {
                this.space();
                this.plain_until(|this| this.position >= end || this.at(T::Where));
            }
            has_where = this.at(T::Where);
        });
        self.where_clause(end);
        if let Some(ast::Body::Parsed { expr, .. }) = body {
            self.push(if has_where { Kind::HardLine } else { Kind::Text(" ") });
            self.block(expr, Kind::HardLine);
        }
    }

    /// Writes the `where` clause, if there is one before `end`, with each bound on its own line.
    fn where_clause(&mut self, end: u32) {
        if !self.at(T::Where) {
            return;
        }
        self.line(Kind::HardLine);
        self.token();
        self.indent(|this| {
            while this.position < end {
                this.line(Kind::HardLine);
                this.plain_until(|this| this.position >= end || this.at(T::Comma));
                this.position += u32::from(this.at(T::Comma));
                if this.position < end || this.at(T::OpenBrace) {
                    this.push(Kind::Text(","));
                }
            }
            if this.at(T::OpenBrace) && this.has_line_comments() {
                this.last_comments();
            }
        });
    }
}
