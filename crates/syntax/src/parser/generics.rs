//! Generic parameters, arguments and bounds.

use super::*;

impl Parser<'_> {
    /// Calls `element` for each element in the `<..>` that starts here, dropping lifetimes.
    fn angled(&mut self, mut element: impl FnMut(&mut Self)) {
        let outer = std::mem::take(&mut self.restrictions);
        let open = self.pos;
        self.eat_half(T::Lt, T::Shl);
        self.skip_lifetime_arguments(open);
        while !self.at(T::Gt) {
            if !self.skip_lifetime() {
                element(self);
            }
            if !self.eat(T::Comma) {
                break;
            }
        }
        if !self.eat(T::Gt) {
            self.expected("`,` or `>`");
        }
        self.restrictions = outer;
    }

    /// The parameters, if there are any; the caller adds the `where` clause.
    pub(super) fn generics(&mut self) -> Generics {
        let lo = self.pos;
        let mut params = Nodes::new();
        if self.at(T::Lt) {
            self.angled(|p| params.extend(p.generic_param()));
        }
        Generics { params: self.ast.list(&params), predicates: List::EMPTY, span: self.since(lo) }
    }

    fn generic_param(&mut self) -> Option<GenericParam> {
        let lo = self.pos;
        let is_const = self.eat(T::Const);
        let name = self.name();
        let kind = if is_const {
            let ty =
                if self.eat(T::Colon) { self.ty() } else { self.missing_type("`:` and a type") };
            GenericParamKind::Const { ty, default: self.eat(T::Eq).then(|| self.const_arg()) }
        } else {
            let bounds = if self.eat(T::Colon) { self.bounds() } else { List::EMPTY };
            GenericParamKind::Type { bounds, default: self.eat(T::Eq).then(|| self.ty()) }
        };
        (!name.is_missing()).then(|| GenericParam { name, kind, span: self.since(lo) })
    }

    pub(super) fn where_clause(&mut self) -> List<WherePredicate> {
        if !self.eat(T::Where) {
            return List::EMPTY;
        }
        let mut predicates = Nodes::new();
        while !self.at_end() && !matches!(self.kind, T::OpenBrace | T::Semi | T::Eq) {
            if self.skip_lifetime_predicate() {
                continue;
            }
            let lo = self.pos;
            self.skip_binder();
            let ty = self.ty();
            self.expect(T::Colon);
            predicates.push(WherePredicate { ty, bounds: self.bounds(), span: self.since(lo) });
            if !self.eat(T::Comma) {
                break;
            }
        }
        self.ast.list(&predicates)
    }

    /// `A + B`, which may be empty.
    pub(super) fn bounds(&mut self) -> List<Bound> {
        self.bound_list(true)
    }

    pub(super) fn bound_list(&mut self, allow_plus: bool) -> List<Bound> {
        let mut bounds = Nodes::new();
        loop {
            if !self.skip_lifetime_bound() && !self.skip_captures() {
                if !self.at_path() && !matches!(self.kind, T::Question | T::OpenParen | T::For) {
                    break;
                }
                bounds.extend(self.nested(Self::bound).flatten());
            }
            if !allow_plus || !self.eat(T::Plus) {
                break;
            }
        }
        self.ast.list(&bounds)
    }

    /// `use<T>`, which says nothing where every capture is inferred.
    fn skip_captures(&mut self) -> bool {
        let found = self.at(T::Use) && self.nth(1) == T::Lt;
        if found {
            self.bump();
            self.angled(|p| _ = p.segment_name());
        }
        found
    }

    fn bound(&mut self) -> Option<Bound> {
        if self.at(T::OpenParen) {
            return self.in_group(|p| p.nested(Self::bound))?;
        }
        self.skip_binder();
        let lo = self.pos;
        let relaxed = self.eat(T::Question);
        Some(Bound { path: self.type_path(), relaxed, span: self.since(lo) })
    }

    /// `<..>`, or `None` if it held only lifetimes.
    pub(super) fn angled_args(&mut self) -> Option<Id<GenericArgs>> {
        let (lo, errors) = (self.pos, self.errors.len());
        let mut args = Nodes::new();
        self.angled(|p| args.push(p.generic_arg()));
        if args.is_empty() && self.errors.len() > errors {
            return None;
        }
        let kind = GenericArgsKind::Angled(self.ast.list(&args));
        Some(self.ast.add(GenericArgs { kind, span: self.since(lo) }))
    }

    /// `(A, B) -> R`
    pub(super) fn parenthesized_args(&mut self) -> Id<GenericArgs> {
        let lo = self.pos;
        let params = self.in_group(|p| p.elements(|p| Some(p.ty())));
        let kind = GenericArgsKind::Parenthesized { params, result: self.result_type() };
        self.ast.add(GenericArgs { kind, span: self.since(lo) })
    }

    fn generic_arg(&mut self) -> GenericArg {
        if self.kind.is_literal() || matches!(self.kind, T::Minus | T::OpenBrace) {
            return GenericArg::Const(self.const_arg());
        }
        let separator = self.nth(1);
        if !self.at(T::Ident) || !matches!(separator, T::Eq | T::Colon) {
            return GenericArg::Type(self.ty());
        }
        let name = self.bump_name();
        self.bump();
        match separator {
            T::Eq => GenericArg::Binding(name, self.ty()),
            _ => GenericArg::Constraint(name, self.bounds()),
        }
    }

    fn const_arg(&mut self) -> ExprId {
        if self.at(T::OpenBrace) { self.block() } else { self.simple_constant() }
    }
}
