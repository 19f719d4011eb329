//! The error for a name that stands for nothing, with guesses at what was meant.

use riddle_base::{Db, DefId, DefKind, Symbol};
use riddle_diagnostics::{Diagnostic, Location};
use riddle_syntax::TokenKind;

use super::globs::has_failed_glob;
use super::visible::scope_symbols;
use super::{Chain, Resolver, import_candidates};
use crate::outline::{Namespace, Scope, scope};
use crate::{Name, Primitive, Res, describe, import_edit, members, std_root};

/// Rust's name for something in `std`, and Riddle's.
const RESPELT: &[(&str, &str)] = &[
    ("Vec", "Vector"),
    ("BTreeMap", "TreeMap"),
    ("BTreeSet", "TreeSet"),
    ("vec", "vector"),
    ("btree_map", "tree_map"),
    ("btree_set", "tree_set"),
    ("core", "std"),
    ("alloc", "std"),
];

/// The candidate that `name` is most likely a misspelling of.
pub fn closest_name(name: Symbol, candidates: impl IntoIterator<Item = Symbol>) -> Option<Symbol> {
    let written = candidates.into_iter().map(Symbol::as_str).filter(|text| !text.starts_with('$'));
    riddle_diagnostics::did_you_mean(name.as_str(), written).map(Symbol::new)
}

pub(crate) struct Unresolved<'a> {
    pub db: &'a dyn Db,
    pub chain: &'a Chain,
    /// The item that `name` is in.
    pub owner: DefId,
    pub name: Name,
    /// The segment before it.
    pub previous: Option<Res>,
    pub namespaces: &'a [Namespace],
    /// Variables and generic parameters that may have been meant.
    pub nearby: Vec<Symbol>,
}

impl Unresolved<'_> {
    /// The scopes that were searched.
    fn scopes(&self) -> Vec<&Scope> {
        match self.previous {
            None => self.chain.scopes.iter().map(|scope| &**scope).collect(),
            Some(Res::Def(def)) if matches!(def.kind(), DefKind::Module | DefKind::Enum) => {
                vec![scope(self.db, def)]
            }
            Some(_) => Vec::new(),
        }
    }

    /// Whether an error that was reported elsewhere may be why the name is missing.
    pub fn is_excused(&self) -> bool {
        let is_incomplete = |scope: &&Scope| scope.is_lost || has_failed_glob(self.db, scope);
        self.name.symbol == "" || self.scopes().iter().any(is_incomplete)
    }

    pub fn diagnostic(&self, code: u16, noun: &str) -> Diagnostic {
        let (name, site) = (self.name.symbol, self.name.span.within(self.owner));
        let message = match (self.previous, name.as_str()) {
            (_, "super") => "there is no module above the root".to_owned(),
            (None, "self") => {
                "`self` is available only in a method with a `self` parameter".to_owned()
            }
            (None, "Self") => {
                "`Self` is available only in impls, traits and type definitions".to_owned()
            }
            (None, _) => format!("cannot find {noun} `{name}` in this scope"),
            (Some(Res::Def(def)), _) => format!("cannot find {noun} `{name}` in `{}`", def.name()),
            (Some(_), _) => format!("cannot import `{name}` from a type"),
        };
        let error = Diagnostic::error(code, message);
        if let Some(spelling) = self.riddle_spelling() {
            let error = error.primary(site, format!("Riddle calls this `{spelling}`"));
            return error.fix(format!("write `{spelling}`"), site, spelling);
        }
        if self.is_macro() {
            let error = error.primary(site, format!("`{name}` is a macro"));
            return error.fix(format!("call it as `{name}!`"), Location::After(site), "!");
        }
        if let Some(other) = self.in_other_namespace() {
            let error = error.primary(site, format!("`{name}` is {}", describe(other)));
            return match other.kind() {
                DefKind::Struct => error.help(format!("build one with `{name} {{ .. }}`")),
                _ => error,
            };
        }
        let error = self.suggest(error.primary(site, "not found"));
        match self.hidden_in_function() {
            Some(outer) => error.note(format!(
                "an item inside `{}` cannot use that function's variables or generic parameters",
                outer.name()
            )),
            None => error,
        }
    }

    /// The function around the item that holds the name, if that mentions the name earlier.
    fn hidden_in_function(&self) -> Option<DefId> {
        let item = crate::span_owner(self.owner);
        let outer = item.ancestors().skip(1).find(|def| def.kind() == DefKind::Function)?;
        let source = crate::source::declaring_source(self.db, item);
        let before = source.item(outer)?.span.lo..source.item(item)?.span.lo;
        let (text, name) = (source.file.text(self.db), self.name.symbol.as_str());
        let ranges = source.syntax.tokens.ranges.get(before.start as usize..before.end as usize)?;
        let is_mentioned = ranges.iter().any(|range| &text[range.bytes()] == name);
        (self.previous.is_none() && is_mentioned).then_some(outer)
    }

    fn riddle_spelling(&self) -> Option<&'static str> {
        let &(rust, riddle) = RESPELT.iter().find(|(rust, _)| self.name.symbol == *rust)?;
        let applies = match self.previous {
            Some(Res::Def(module)) => module.package_root() == std_root() && riddle != "std",
            Some(_) => false,
            None => self.namespaces.contains(&Namespace::Type) && rust != "vec",
        };
        applies.then_some(riddle)
    }

    /// Whether the name is a macro's, and is followed by arguments.
    fn is_macro(&self) -> bool {
        let name = self.name.symbol.as_str();
        let (source, span) = crate::source::absolute(self.db, self.name.span.within(self.owner));
        self.previous.is_none()
            && riddle_syntax::MACROS.contains(&name)
            && match source.syntax.tokens.kinds.get(span.hi as usize) {
                Some(TokenKind::OpenParen) => true,
                next => name == "vec" && next == Some(&TokenKind::OpenBracket),
            }
    }

    fn in_other_namespace(&self) -> Option<DefId> {
        let other = match self.namespaces {
            [Namespace::Type] => Namespace::Value,
            [Namespace::Value] => Namespace::Type,
            _ => return None,
        };
        let mut resolver = Resolver::new(self.db);
        let found = self
            .scopes()
            .iter()
            .find_map(|scope| resolver.in_scope(scope, self.name.symbol, other));
        if let Res::Def(def) = found?.res { Some(def) } else { None }
    }

    fn suggest(&self, error: Diagnostic) -> Diagnostic {
        let (db, name) = (self.db, self.name.symbol);
        let module = self.chain.def.module();
        let candidates =
            self.namespaces.iter().map(|&each| import_candidates(db, module, name, each));
        let mut paths: Vec<String> = candidates.flatten().map(|candidate| candidate.path).collect();
        paths.dedup();
        let can_import = self.previous.is_none() && self.owner.kind() != DefKind::Use;
        match (&paths[..], self.closest()) {
            ([], None) => error,
            (_, Some(close)) if paths.is_empty() || self.nearby.contains(&close) => error.fix(
                format!("did you mean `{close}`?"),
                self.name.span.within(self.owner),
                close.as_str(),
            ),
            ([path], _) if can_import => {
                let (file, range, text) = import_edit(db, module, path);
                error.fix(
                    format!("import it with `use {path};`"),
                    Location::Text(file, range),
                    text,
                )
            }
            _ => paths.iter().take(4).fold(error, |error, path| match can_import {
                true => error.help(format!("`use {path};` would import one")),
                false => error.help(format!("there is `{path}`")),
            }),
        }
    }

    fn closest(&self) -> Option<Symbol> {
        let mut candidates = self.nearby.clone();
        match self.previous {
            Some(Res::Def(def)) if def.kind() == DefKind::Trait => {
                candidates.extend(members(self.db, def).iter().map(|member| member.name()));
            }
            None if self.namespaces.contains(&Namespace::Type) => {
                candidates.extend(Primitive::ALL.iter().map(|each| Symbol::new(each.name())));
            }
            _ => {}
        }
        let mut resolver = Resolver::new(self.db);
        for scope in self.scopes() {
            let close = scope_symbols(self.db, scope)
                .filter(|&each| closest_name(self.name.symbol, [each]).is_some());
            candidates.extend(close.filter(|&each| {
                let found = self
                    .namespaces
                    .iter()
                    .find_map(|&namespace| resolver.in_scope(scope, each, namespace));
                found.is_some_and(|found| {
                    found.res != Res::Error && found.visibility.is_visible_from(self.owner)
                })
            }));
        }
        closest_name(self.name.symbol, candidates)
    }
}
