//! What each name in a file stands for. Navigation, renaming and highlighting all start here.

mod body;
mod types;

use riddle_base::{Db, DefId, DefKind, Site, Span, Symbol, TextRange};
use riddle_hir::{self as hir, BindingId, ItemKind, ParamRef, Primitive, Res};
use riddle_syntax::TokenKind;
use riddle_types::impl_header;

use crate::{Document, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Def(DefId),
    /// A variable of a body.
    Local(DefId, BindingId),
    /// A field of a struct or variant.
    Field(DefId, usize),
    Param(ParamRef),
    Primitive(Primitive),
}

impl Target {
    pub fn name(self, db: &dyn Db) -> Symbol {
        match self {
            Target::Def(def) => def.name(),
            Target::Local(body, binding) => hir::body(db, body)[binding].name,
            Target::Field(variant, index) => hir::variant(db, variant).1.fields[index].name.symbol,
            Target::Param(param) => param.name,
            Target::Primitive(primitive) => Symbol::new(primitive.name()),
        }
    }

    /// Where its name is declared.
    pub fn declaration(self, db: &dyn Db) -> Option<Place> {
        let site: Site = match self {
            Target::Def(def) => hir::name_site(db, def),
            Target::Local(body, binding) => hir::body(db, body)[binding].span.within(body),
            Target::Field(variant, index) => {
                hir::variant(db, variant).1.fields[index].name.span.within(variant)
            }
            Target::Param(param) => {
                let generics = hir::generics(db, param.owner);
                generics.params[(param.index - generics.parent_count) as usize]
                    .name
                    .span
                    .within(param.owner)
            }
            Target::Primitive(_) => return None,
        };
        Some(hir::locate(db, site))
    }

    /// For an item of a trait impl, the trait's item; all of them must keep one name.
    pub fn family(self, db: &dyn Db) -> Target {
        let Target::Def(def) = self else { return self };
        let impl_ = def.parent().filter(|parent| parent.kind() == DefKind::Impl);
        let trait_ref = impl_.and_then(|impl_| impl_header(db, impl_).trait_ref);
        trait_ref.and_then(|of| hir::member(db, of.def, def.name())).map_or(self, Target::Def)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Occurrence {
    pub range: TextRange,
    pub token: u32,
    pub target: Target,
    pub is_declaration: bool,
    /// Where `field: ` would go, if the name is both a field and a variable.
    pub shorthand: Option<u32>,
}

impl Document<'_> {
    /// The names in one item, but not in the items inside it, in order.
    pub(crate) fn occurrences(&self, item: DefId) -> Vec<Occurrence> {
        let Some(syntax) = self.source.item(item) else { return Vec::new() };
        let mut collector =
            Collector { document: *self, item, base: syntax.span.lo, found: Vec::new() };
        collector.declaration();
        self.bodies(item).for_each(|body| collector.body(body));
        collector.paths();
        let mut found = collector.found;
        found.sort_by_key(|each| each.range);
        found.dedup_by_key(|each| (each.range, matches!(each.target, Target::Field(..))));
        found
    }

    /// The name at `offset`, or the one that ends there. Of a shorthand, the variable.
    pub(crate) fn occurrence_at(&self, offset: u32) -> Option<Occurrence> {
        let at = |offset: u32| {
            let found = self.occurrences(self.item_at(self.tokens.at_offset(offset))).into_iter();
            let found = found.filter(|each| each.range.start <= offset && offset < each.range.end);
            found.min_by_key(|each| matches!(each.target, Target::Field(..)))
        };
        at(offset).or_else(|| at(offset.checked_sub(1)?))
    }
}

struct Collector<'a> {
    document: Document<'a>,
    item: DefId,
    base: u32,
    found: Vec<Occurrence>,
}

impl Collector<'_> {
    /// Records `target` at the last token of `span` that spells its name. Expanded and desugared
    /// code has the span of something else, so it finds none.
    fn add(&mut self, span: Span, target: Target, is_declaration: bool) -> Option<&mut Occurrence> {
        let (document, name) = (self.document, target.name(self.document.db));
        let is_name = |&token: &u32| {
            document.word(token).trim_start_matches("r#") == name.as_str()
                && document.kind(token + 1) != TokenKind::Not
        };
        let token = (span.lo + self.base..span.hi + self.base).rfind(is_name)?;
        Some(self.add_token(token, target, is_declaration))
    }

    fn add_token(&mut self, token: u32, target: Target, is_declaration: bool) -> &mut Occurrence {
        let range = self.document.range(token);
        self.found.push_mut(Occurrence { range, token, target, is_declaration, shorthand: None })
    }

    fn declaration(&mut self) {
        let (db, def) = (self.document.db, self.item);
        let item = hir::item(db, def);
        if !matches!(def.kind(), DefKind::Impl | DefKind::Use) {
            self.add(item.name_span, Target::Def(def), true);
        }
        for (index, param) in (item.generics.parent_count..).zip(&item.generics.params) {
            self.add(
                param.name.span,
                Target::Param(ParamRef { owner: def, index, name: param.name.symbol }),
                true,
            );
        }
        if let ItemKind::Adt(adt) = &item.kind {
            for variant in &adt.variants {
                self.add(variant.name.span, Target::Def(variant.def), true);
                for (index, field) in variant
                    .fields
                    .iter()
                    .enumerate()
                    .filter(|_| variant.shape == hir::Shape::Record)
                {
                    self.add(field.name.span, Target::Field(variant.def, index), true);
                }
            }
        }
        self.item_types(item);
    }

    /// The segments that name resolution has followed.
    fn paths(&mut self) {
        let (document, db) = (self.document, self.document.db);
        for &(span, res) in
            hir::references(db, self.item).filter(|(span, _)| span.hi == span.lo + 1)
        {
            let target = match res {
                Res::Def(def) => Target::Def(def),
                Res::Param(param) => Target::Param(param),
                Res::Primitive(primitive) => Target::Primitive(primitive),
                Res::SelfType(def) => match riddle_types::type_of(db, def).as_adt() {
                    Some((adt, _)) => Target::Def(adt),
                    None => continue,
                },
                Res::Error => continue,
            };
            let token = span.lo + self.base;
            if self.add(span, target, false).is_none() && self.is_other_spelling(token, target) {
                self.add_token(token, target, false);
            }
            if document.kind(token + 1) == TokenKind::As && self.item.kind() == DefKind::Use {
                self.add_token(token + 2, target, false);
            }
        }
    }

    /// Whether `token` stands for `target` under another name, rather than being a macro's name or
    /// argument whose span the expansion has taken.
    fn is_other_spelling(&self, token: u32, target: Target) -> bool {
        let (document, Target::Def(def)) = (self.document, target) else { return false };
        match document.kind(token) {
            TokenKind::SelfType | TokenKind::Crate | TokenKind::Super => {
                def.package_root() != hir::std_root() || document.program.is_none()
            }
            TokenKind::Ident => {
                let (from, word) =
                    (document.source.scope_at(self.item, token), Symbol::new(document.word(token)));
                let resolve = |namespace| hir::resolve_names(document.db, from, &[word], namespace);
                let is_qualified = document.kind_before(token, 1) == TokenKind::PathSep
                    && document.kind(token + 1) != TokenKind::Not;
                def.package_root() != hir::std_root()
                    || is_qualified
                    || [hir::Namespace::Type, hir::Namespace::Value]
                        .map(resolve)
                        .contains(&Some(Res::Def(def)))
            }
            _ => false,
        }
    }
}
