//! Attributes, and the conditions of `#[cfg]`, `#[cfg_attr]` and `cfg!`.

use super::*;

impl Parser<'_> {
    /// Parses the attributes here, and then `rest`. Gives `None` if a `#[cfg]` removes it all.
    #[inline]
    pub(super) fn attributed<R>(
        &mut self,
        rest: impl FnOnce(&mut Self, List<Attr>) -> R,
    ) -> Option<R> {
        if !self.at(T::Pound) {
            return Some(rest(self, List::EMPTY));
        }
        let attrs = self.attrs(false);
        if self.enabled(attrs) {
            return Some(rest(self, attrs));
        }
        let (host, blocks) = (self.host.take(), self.item_blocks.len());
        rest(self, attrs);
        self.host = host;
        self.item_blocks.truncate(blocks);
        None
    }

    pub(super) fn attrs(&mut self, inner: bool) -> List<Attr> {
        let mut attrs = Nodes::new();
        while self.at(T::Pound) && (!inner || self.nth(1) == T::Not) {
            let lo = self.pos;
            self.bump();
            if self.eat(T::Not) && !inner {
                let message = "an inner attribute must come first in its file or block";
                let bang = self.range(Span::new(lo + 1, lo + 2));
                let error = self.error_at(self.since(lo), message);
                self.report(error.fix("apply it to what follows", &[(bang, "")]));
            }
            if let Some(meta) = self.group(T::OpenBracket, Self::meta) {
                self.push_attr(Attr { meta, inner, span: self.since(lo) }, &mut attrs);
            }
        }
        self.ast.list(&attrs)
    }

    fn push_attr(&mut self, attr: Attr, attrs: &mut Nodes<Attr>) {
        if self.host.is_none() || attr.meta.name.symbol != "cfg_attr" {
            return attrs.push(attr);
        }
        let list = if let MetaKind::List(list) = attr.meta.kind { list } else { List::EMPTY };
        let metas = self.ast[list].to_vec();
        let Some((&condition, applied)) = metas.split_first() else {
            let message = "`cfg_attr` takes a condition and then attributes";
            return self.report(self.error_at(attr.span, message));
        };
        if self.holds(condition) {
            applied.iter().for_each(|&meta| self.push_attr(Attr { meta, ..attr }, attrs));
        }
    }

    pub(super) fn meta(&mut self) -> Option<Meta> {
        let lo = self.pos;
        if self.kind.is_literal() {
            let kind = MetaKind::Value(self.literal());
            return Some(Meta { name: unnamed(self.since(lo)), kind, span: self.since(lo) });
        }
        let deref = self.eat(T::Star);
        let name = self.meta_name()?;
        let kind = if deref || self.at(T::Arrow) {
            self.expect(T::Arrow);
            MetaKind::Flow { deref, target: self.meta_name()? }
        } else if self.at(T::OpenParen) {
            MetaKind::List(self.nested(|p| p.in_group(|p| p.elements(Self::meta)))?)
        } else if !self.eat(T::Eq) {
            MetaKind::Word
        } else if self.kind.is_literal() {
            MetaKind::Value(self.literal())
        } else if name.symbol == "doc" && self.nth(1) == T::Not && self.nth(2).is_opening() {
            // Documentation comes from comments, so the text of the macro is not needed.
            self.jump(self.after_tree(self.pos + 2));
            MetaKind::Word
        } else {
            self.expected("a literal");
            return None;
        };
        Some(Meta { name, kind, span: self.since(lo) })
    }

    fn meta_name(&mut self) -> Option<Name> {
        if !self.at(T::Ident) && !self.kind.is_keyword() {
            self.expected("a name");
            return None;
        }
        let first = self.bump_name();
        if !self.at(T::PathSep) {
            return Some(first);
        }
        let mut path = first.symbol.to_string();
        while self.eat(T::PathSep) {
            path.extend(["::", self.name().symbol.as_str()]);
        }
        Some(Name { symbol: Symbol::new(&path), span: self.since(first.span.lo) })
    }

    /// Whether every `#[cfg]` among `attrs` holds. `#[test]` implies `#[cfg(test)]`.
    pub(super) fn enabled(&mut self, attrs: List<Attr>) -> bool {
        let Some(host) = self.host else { return true };
        (0..attrs.len()).all(|index| {
            let meta = self.ast[attrs][index].meta;
            match meta.kind {
                _ if meta.name.symbol == "test" => host.cfg().contains(&(sym!("test"), None)),
                _ if meta.name.symbol != "cfg" => true,
                MetaKind::List(list) if list.len() == 1 => self.holds(self.ast[list][0]),
                _ => self.bad_condition(meta),
            }
        })
    }

    pub(super) fn holds(&mut self, condition: Meta) -> bool {
        let options = self.host.map_or(&[][..], |host| host.cfg());
        let name = condition.name.symbol;
        match condition.kind {
            MetaKind::Word => options.contains(&(name, None)),
            MetaKind::Value(lit) => match (name.as_str(), self.ast[lit]) {
                ("", Lit::Bool(value)) => value,
                (text, Lit::Str(value)) if !text.is_empty() => {
                    options.contains(&(name, Some(value)))
                }
                _ => self.bad_condition(condition),
            },
            MetaKind::List(list) => {
                let held =
                    (0..list.len()).filter(|&index| self.holds(self.ast[list][index])).count();
                match name.as_str() {
                    "all" => held == list.len(),
                    "any" => held > 0,
                    "not" if list.len() == 1 => held == 0,
                    _ => self.bad_condition(condition),
                }
            }
            MetaKind::Flow { .. } => self.bad_condition(condition),
        }
    }

    fn bad_condition(&mut self, condition: Meta) -> bool {
        let help = "a condition is `name`, `name = \"value\"`, `not(..)`, `all(..)` or `any(..)`";
        self.report(self.error_at(condition.span, "malformed `cfg` condition").help(help));
        true
    }
}
