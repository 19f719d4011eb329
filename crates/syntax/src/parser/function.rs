//! Functions: their signatures, and bodies that are parsed only on demand.

use super::*;

impl Parser<'_> {
    pub(super) fn function(
        &mut self,
        item: &mut Item,
        safety: Safety,
        is_const: bool,
        is_extern: bool,
    ) -> Function {
        item.name = self.name();
        item.generics = self.generics();
        let (mut receiver, mut variadic) = (None, false);
        let first = self.pos + 1;
        let params = self.group(T::OpenParen, |p| {
            p.elements(|p| {
                if p.pos == first && p.at_receiver() {
                    receiver = Some(p.receiver());
                    return None;
                }
                if p.eat_variadic() {
                    variadic = true;
                    return None;
                }
                p.param(true)
            })
        });
        self.report_refs(0, None);
        if self.at(T::Colon) {
            let error = self.error_at(self.here(), "a result type follows `->`");
            self.report(error.fix("write `->`", &[(self.range(self.here()), " ->")]));
            self.kind = T::Arrow;
        }
        let result = self.eat(T::Arrow).then(|| self.ty());
        item.generics.predicates = self.where_clause();
        if !self.at(T::OpenBrace) && !self.at(T::Semi) {
            self.expected("`{` or `;`");
            self.skip_until(|p| {
                p.at(T::OpenBrace) || p.at(T::Semi) || p.starts_line() && p.at_item()
            });
        }
        if self.host.is_some()
            && self.at(T::OpenBrace)
            && self.nth(2) == T::Not
            && self.nth(1) == T::Pound
        {
            // The body's inner attributes are the function's, and cannot wait for the body.
            let brace = self.pos;
            self.bump();
            let inner = self.attrs(true);
            self.add_attrs(item, inner);
            self.jump(brace);
        }
        let body = self.at(T::OpenBrace).then(|| self.body(self.after_tree(self.pos), Self::block));
        if body.is_none() {
            self.eat(T::Semi);
        }
        Function { safety, is_const, is_extern, receiver, params, variadic, result, body }
    }

    /// The `...` that ends the parameters of a C function.
    pub(super) fn eat_variadic(&mut self) -> bool {
        if self.nth(1) == T::Colon && self.nth(2) == T::Ellipsis {
            self.jump(self.pos + 2);
        }
        let found = self.eat(T::Ellipsis);
        if found && !self.at_end() && !(self.at(T::Comma) && self.nth(1).is_closing()) {
            self.expected("`)` after `...`");
        }
        found
    }

    fn at_receiver(&self) -> bool {
        let mut ahead = 0;
        for optional in [T::And, T::Label, T::Mut] {
            ahead += u32::from(self.nth(ahead) == optional);
        }
        self.nth(ahead) == T::SelfValue && self.nth(ahead + 1) != T::PathSep
    }

    fn receiver(&mut self) -> Receiver {
        let lo = self.pos;
        let by_reference = self.eat(T::And);
        self.skip_lifetime();
        let mutable = self.eat(T::Mut);
        let name = self.bump_name();
        let ty = (!by_reference && self.eat(T::Colon)).then(|| self.ty());
        Receiver { by_reference, mutable, ty, name, span: self.since(lo) }
    }

    pub(super) fn param(&mut self, needs_type: bool) -> Option<Param> {
        let lo = self.pos;
        self.attributed(|p, attrs| {
            let pat = p.single_pat();
            let ty = if p.eat(T::Colon) {
                Some(p.ty())
            } else {
                needs_type.then(|| p.missing_type("`:` and the parameter's type"))
            };
            Param { attrs, pat, ty, span: p.since(lo) }
        })
    }

    /// The body that ends before token `end`: deferred if possible, or else read by `parse`.
    pub(super) fn body(&mut self, end: u32, parse: fn(&mut Self) -> ExprId) -> Body {
        let span = Span::new(self.pos, end);
        if self.host.is_some() && self.tokens.repairs.is_empty() && !self.may_declare_items(span) {
            self.jump(end);
            return Body::Deferred(span);
        }
        let failures = self.failures;
        let expr = parse(self);
        let repairs = &self.tokens.repairs;
        let repair = repairs.get(repairs.partition_point(|&at| at < span.lo));
        let has_errors = self.failures > failures || repair.is_some_and(|&at| at <= self.pos);
        self.failures = failures;
        Body::Parsed { expr, has_errors }
    }

    fn may_declare_items(&self, span: Span) -> bool {
        let kinds = &self.tokens.kinds[span.lo as usize..span.hi as usize];
        kinds.windows(2).zip(span.lo..).any(|(pair, pos)| match pair[0] {
            T::Struct | T::Enum | T::Trait | T::Impl | T::Type | T::Mod | T::Use | T::Extern => {
                true
            }
            T::Fun => pair[1] != T::OpenParen,
            T::Const => self.kind_at(pos + 2) == T::Colon || self.kind_at(pos + 2) == T::Eq,
            T::Ident => matches!(pair[1], T::Ident | T::Mut),
            _ => false,
        })
    }

    /// The tokens of a [`Body::Deferred`].
    pub fn deferred_body(&mut self, span: Span) -> ExprId {
        self.deferred = true;
        let is_block = self.at(T::OpenBrace) && self.after_tree(self.pos) == span.hi;
        let expr = if is_block { self.block() } else { self.expr() };
        if self.pos < span.hi {
            self.expected("`;`");
        }
        // What is left of a tree that was cut short would only give more errors.
        if self.too_deep { self.finish(span.lo, ExprKind::Error) } else { expr }
    }
}
