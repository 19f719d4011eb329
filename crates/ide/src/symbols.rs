//! The outline of a file, and the search for an item by name.

use riddle_base::{Db, DefId, DefKind, Span, TextRange};
use riddle_hir as hir;
use riddle_syntax::ast::{self, ItemKind};
use rustc_hash::FxHashMap;

use crate::describe::header;
use crate::occurrences::Target;
use crate::{Document, Place, Program};

/// What kind of thing a name or a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Module,
    Struct,
    Enum,
    Variant,
    Trait,
    Impl,
    TypeAlias,
    TypeParameter,
    Primitive,
    Function,
    Method,
    Const,
    Static,
    Field,
    Variable,
    Parameter,
    Macro,
    Keyword,
    Comment,
    String,
    Number,
}

impl Kind {
    pub(crate) fn of_def(def: DefId) -> Kind {
        let is_member = def
            .parent()
            .is_some_and(|parent| matches!(parent.kind(), DefKind::Trait | DefKind::Impl));
        match def.kind() {
            DefKind::Module | DefKind::Block | DefKind::Use => Kind::Module,
            DefKind::Struct => Kind::Struct,
            DefKind::Enum => Kind::Enum,
            DefKind::Variant => Kind::Variant,
            DefKind::Trait => Kind::Trait,
            DefKind::Impl => Kind::Impl,
            DefKind::Function if is_member => Kind::Method,
            DefKind::Function | DefKind::Closure => Kind::Function,
            DefKind::Const | DefKind::AnonConst => Kind::Const,
            DefKind::Static => Kind::Static,
            DefKind::TypeAlias | DefKind::Opaque => Kind::TypeAlias,
        }
    }

    pub(crate) fn of(db: &dyn Db, target: Target) -> Kind {
        match target {
            Target::Def(def) => Kind::of_def(def),
            Target::Local(owner, binding) => {
                let body = hir::body(db, owner);
                let is_parameter =
                    body.params.iter().any(|&param| body[param].span.contains(body[binding].span));
                if is_parameter { Kind::Parameter } else { Kind::Variable }
            }
            Target::Field(..) => Kind::Field,
            Target::Param(_) => Kind::TypeParameter,
            Target::Primitive(_) => Kind::Primitive,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Outline {
    pub name: String,
    pub detail: String,
    pub kind: Kind,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Outline>,
}

pub fn document_symbols(document: Document<'_>) -> Vec<Outline> {
    let mut children = FxHashMap::<DefId, Vec<DefId>>::default();
    for (def, _) in document.items().filter(|(def, _)| def.kind() != DefKind::Use) {
        children.entry(hir::span_owner(def.parent().unwrap_or(def))).or_default().push(def);
    }
    outlines(document, &children, document.source.module())
}

fn outlines(
    document: Document<'_>,
    children: &FxHashMap<DefId, Vec<DefId>>,
    parent: DefId,
) -> Vec<Outline> {
    let (db, ast) = (document.db, &document.source.syntax.ast);
    let outline = |&def: &DefId| {
        let item = document.source.item(def)?;
        let inside = match item.kind {
            ItemKind::Struct(fields) => field_outlines(document, fields),
            ItemKind::Enum(variants) => {
                let variant = |each: &ast::Variant| Outline {
                    children: field_outlines(document, each.fields),
                    ..leaf(document, each.name, each.span, Kind::Variant)
                };
                ast[variants].iter().map(variant).collect()
            }
            _ => outlines(document, children, def),
        };
        let mut outline =
            Outline { children: inside, ..leaf(document, item.name, item.span, Kind::of_def(def)) };
        match def.kind() {
            DefKind::Impl => outline.name = header(db, def),
            DefKind::Function => outline.detail = header(db, def),
            _ => {}
        }
        Some(outline)
    };
    children
        .get(&parent)
        .into_iter()
        .flatten()
        .filter_map(outline)
        .filter(|each| !each.name.is_empty())
        .collect()
}

fn field_outlines(document: Document<'_>, fields: ast::Fields) -> Vec<Outline> {
    let all = document.source.syntax.ast[fields.fields].iter();
    let named = all.filter(|field| fields.shape == ast::Shape::Named && !field.name.is_missing());
    named.map(|field| leaf(document, field.name, field.span, Kind::Field)).collect()
}

fn leaf(document: Document<'_>, name: ast::Name, span: Span, kind: Kind) -> Outline {
    let [range, name_range] =
        [span.to(name.span), name.span].map(|span| document.tokens.range(span));
    Outline {
        name: name.symbol.to_string(),
        detail: String::new(),
        kind,
        range,
        name_range,
        children: Vec::new(),
    }
}

/// The most results of one search.
const MAX_SYMBOLS: usize = 256;

/// Whether the characters of `query` appear in `name` in order, whatever their case.
pub(crate) fn matches_loosely(name: &str, query: &str) -> bool {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

/// The user's items whose names match `query`, the closest first: name, holder, kind and place.
pub fn workspace_symbols(
    db: &dyn Db,
    programs: &[Program],
    query: &str,
) -> Vec<(String, String, Kind, Place)> {
    let items = Document::all(db, programs)
        .into_iter()
        .flat_map(|document| document.items())
        .map(|(def, _)| def);
    let variants =
        |def: DefId| if def.kind() == DefKind::Enum { hir::members(db, def) } else { &[] };
    let named = items.filter(|def| !matches!(def.kind(), DefKind::Impl | DefKind::Use));
    let all = named.flat_map(|def| std::iter::once(def).chain(variants(def).iter().copied()));
    let mut found: Vec<_> = all.filter(|def| matches_loosely(def.name().as_str(), query)).collect();
    found.sort_by_key(|def| (!def.name().as_str().starts_with(query), def.name().as_str().len()));
    let symbol = |&def: &DefId| {
        let holder = def.parent().map_or("", |parent| parent.name().as_str());
        (
            def.name().to_string(),
            holder.to_owned(),
            Kind::of_def(def),
            hir::locate(db, hir::name_site(db, def)),
        )
    };
    found.iter().take(MAX_SYMBOLS).map(symbol).collect()
}
