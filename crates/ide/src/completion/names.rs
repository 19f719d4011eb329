//! Completes a name on its own, or after a path.

use riddle_base::{DefKind, Symbol};
use riddle_hir::{self as hir, AttrFlags, Namespace, Primitive, Res};
use riddle_syntax::{MACROS, TokenKind};
use riddle_types::generics_of;

use super::Completer;
use crate::locals::visible_at;
use crate::{Kind, TextEdit};

/// The most items offered that need an import.
const MAX_IMPORTS: usize = 40;

impl Completer<'_> {
    pub(super) fn names(&mut self) {
        let db = self.document.db;
        if let Some((def, position)) = self.body() {
            let (body, types) = (hir::body(db, def), riddle_infer::infer(db, def));
            for binding in visible_at(body, position)
                .into_iter()
                .filter(|&each| !types.binding_ty(each).is_error() || body.has_errors)
            {
                self.add(
                    body[binding].name.as_str(),
                    Kind::Variable,
                    types.binding_ty(binding).to_string(),
                );
            }
        }
        for param in generics_of(db, self.item).params.iter().filter(|param| !param.is_implicit) {
            self.add(param.name.as_str(), Kind::TypeParameter, String::new());
        }
        for entry in hir::names_in_scope(db, self.scope()) {
            if self.is_wanted(entry.name.as_str()) {
                self.add_def(entry.name.as_str(), entry.def);
            }
        }
        for name in MACROS.iter().filter(|_| self.body().is_some()).collect::<Vec<_>>() {
            self.add(&format!("{name}!"), Kind::Macro, String::new()).takes_arguments = Some(true);
        }
        for primitive in Primitive::ALL {
            self.add(primitive.name(), Kind::Primitive, String::new());
        }
        for keyword in
            TokenKind::KEYWORDS.iter().filter(|keyword| **keyword != "_").chain(&["static"])
        {
            self.add(keyword, Kind::Keyword, String::new());
        }
        let found = std::mem::take(&mut self.found);
        self.found = found.into_iter().filter(|each| self.is_wanted(&each.label)).collect();
        if self.typed.len() >= 2 && !self.is_in_use() {
            self.imports();
        }
    }

    fn imports(&mut self) {
        let (db, module) = (self.document.db, self.scope().module());
        let starts_alike = |name: &str| {
            name.get(..self.typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(self.typed))
        };
        let named = hir::importable(db, module.package_root())
            .iter()
            .filter(|(name, _)| starts_alike(name.as_str()));
        let mut named: Vec<_> = named
            .filter(|(name, _)| self.found.iter().all(|each| each.label != name.as_str()))
            .collect();
        named.sort_by_key(|(name, _)| {
            (!name.as_str().starts_with(self.typed), name.as_str().len(), **name)
        });
        let all =
            named.into_iter().flat_map(|(name, items)| items.iter().map(move |item| (name, item)));
        let usable = all.filter(|(_, item)| {
            item.visibility.is_visible_from(module)
                && !hir::attrs(db, item.def).has(AttrFlags::DOC_HIDDEN)
        });
        for (name, item) in usable.take(MAX_IMPORTS) {
            let (file, range, text) = hir::import_edit(db, module, &item.path);
            self.add_def(name.as_str(), item.def).import =
                Some((item.path.clone(), TextEdit { file, range, text }));
        }
    }

    pub(super) fn is_in_use(&self) -> bool {
        use TokenKind::*;
        let in_tree = |kind: &TokenKind| {
            matches!(
                kind,
                Ident
                    | PathSep
                    | Comma
                    | OpenBrace
                    | CloseBrace
                    | Star
                    | As
                    | SelfValue
                    | Super
                    | Crate
            )
        };
        self.document.tokens.kinds[..self.token as usize].iter().rfind(|kind| !in_tree(kind))
            == Some(&Use)
    }

    /// The names before the cursor in `a::b::`, or around it in `use a::{b::{`.
    pub(super) fn path_prefix(&self) -> Option<Vec<Symbol>> {
        use TokenKind::*;
        let (document, mut token, mut names) = (self.document, self.token, Vec::new());
        loop {
            match (document.kind_before(token, 2), document.kind_before(token, 1)) {
                (Ident | SelfType | SelfValue | Super | Crate, PathSep) => {
                    token -= 2;
                    names.push(Symbol::new(document.word(token)));
                }
                (Gt, PathSep) => token = document.turbofish_before(token - 2)? + 1,
                (_, Comma | OpenBrace) if self.is_in_use() => {
                    token = document.enclosing(token).next()?
                }
                _ => break,
            }
        }
        names.reverse();
        (!names.is_empty()).then_some(names)
    }

    pub(super) fn after_path(&mut self, prefix: &[Symbol]) {
        let db = self.document.db;
        let generics = generics_of(db, self.item);
        let param = generics.params.iter().rposition(|param| [param.name] == prefix);
        let own_impl = self
            .item
            .ancestors()
            .find(|def| def.kind() == DefKind::Impl)
            .filter(|_| prefix == [Symbol::new("Self")]);
        if let Some(ty) = param
            .map(|index| generics.identity[index])
            .or(own_impl.map(|impl_| riddle_types::type_of(db, impl_)))
        {
            return self.associated_items(ty, None);
        }
        match hir::resolve_names(db, self.scope(), prefix, Namespace::Type) {
            Some(Res::Def(def)) if def.kind() == DefKind::Module => {
                for entry in hir::scope_entries(db, def) {
                    let is_hidden = || hir::attrs(db, entry.def).has(AttrFlags::DOC_HIDDEN);
                    if entry.visibility.is_visible_from(self.item)
                        && self.is_wanted(entry.name.as_str())
                        && !is_hidden()
                    {
                        self.add_def(entry.name.as_str(), entry.def);
                    }
                }
            }
            Some(Res::Def(def)) if def.kind() == DefKind::Trait || self.is_in_use() => {
                hir::members(db, def)
                    .iter()
                    .for_each(|&member| _ = self.add_def(member.name().as_str(), member));
            }
            Some(Res::Def(def)) => self.associated_items(riddle_types::type_of(db, def), Some(def)),
            Some(Res::Primitive(primitive)) => self.associated_items(primitive.into(), None),
            _ => {}
        }
    }
}
