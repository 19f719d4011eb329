//! Lays out an expression that is followed by calls, fields, indices and `?`.

use riddle_syntax::TokenKind as T;
use riddle_syntax::ast::{ExprId, ExprKind, List};

use super::Builder;
use super::list::LastComma;
use crate::doc::{Chain, Kind, NEVER_FLAT};

impl Builder<'_> {
    /// It may break before each `.`.
    pub(super) fn chain(&mut self, id: ExprId) {
        // What is around it may count on its opening on this line.
        let starts_line = matches!(self.previous(), T::Semi | T::OpenBrace | T::CloseBrace | T::Eq);
        let is_hugged = !starts_line && self.can_hug(id);
        let (ast, mut root, mut suffixes) = (self.ast, id, Vec::new());
        while let ExprKind::Try(base)
        | ExprKind::Call { callee: base, .. }
        | ExprKind::MethodCall { receiver: base, .. }
        | ExprKind::Field(base, _)
        | ExprKind::Index(base, _) = ast[root].kind
        {
            suffixes.push(root);
            root = base;
        }
        let root = self.collect(|this| {
            this.expr(root);
            this.attached_suffixes(&mut suffixes);
        });
        // A gap and a link, in turn.
        let mut parts = Vec::new();
        while let Some(link) = suffixes.pop() {
            parts.push(self.collect(|this| this.line(Kind::Line(""))));
            parts.push(self.collect(|this| {
                this.suffix(link);
                this.attached_suffixes(&mut suffixes);
            }));
        }
        let Some((&last, others)) = parts.split_last() else { return self.parts.push(root) };
        let others = self.docs.concat(others);
        let others = self.docs.make(Kind::Flat(others));
        let inline = self.docs.concat(&[others, last]);
        let last = match self.docs[last] {
            _ if self.docs[others].flat == NEVER_FLAT => 0,
            _ if is_hugged => NEVER_FLAT,
            node => node.flat,
        };
        let (first, rest) = match self.docs[parts[0]].flat {
            NEVER_FLAT => (self.docs.concat(&[]), self.docs.concat(&parts)),
            _ => (parts[1], self.docs.concat(&parts[2..])),
        };
        self.push(Kind::Chain(Chain { root, inline, first, rest, last }));
    }

    /// Writes the next suffixes, up to one before which the line may break.
    fn attached_suffixes(&mut self, suffixes: &mut Vec<ExprId>) {
        let ast = self.ast;
        let is_attached = |id: &mut ExprId| match ast[*id].kind {
            ExprKind::Field(_, name) => {
                name.symbol.as_str().starts_with(|first: char| first.is_ascii_digit())
            }
            kind => !matches!(kind, ExprKind::MethodCall { .. }),
        };
        while let Some(suffix) = suffixes.pop_if(is_attached) {
            self.suffix(suffix);
        }
    }

    fn suffix(&mut self, id: ExprId) {
        match self.ast[id].kind {
            ExprKind::Call { args, trailing, .. } => self.arguments(args, trailing),
            ExprKind::MethodCall { method, args, trailing, .. } => {
                self.tokens_until(method.name.span.hi);
                if let Some(generics) = method.args {
                    self.wrap(Kind::Flat, |this| this.plain(this.ast[generics].span.hi));
                }
                self.arguments(args, trailing);
            }
            ExprKind::Index(_, index) => self.enclosed(index),
            _ => self.tokens_until(self.ast[id].span.hi),
        }
    }

    fn arguments(&mut self, args: List<ExprId>, trailing: bool) {
        if !trailing {
            return self.exprs(args, LastComma::IfBroken);
        }
        self.space();
        self.expr(self.ast[args][0]);
    }
}
