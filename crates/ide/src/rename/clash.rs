//! Whether a new name would change what some code means.

use riddle_base::{DefKind, Symbol};
use riddle_hir::{self as hir, Namespace, Res};
use riddle_syntax::TokenKind;

use crate::Document;
use crate::locals::visible_at;
use crate::occurrences::{Occurrence, Target};

/// Whether something called `name` is declared beside `target`, or is used where it would be hidden.
pub(super) fn has_sibling(document: Document<'_>, target: Target, name: Symbol) -> bool {
    let db = document.db;
    match target {
        Target::Field(variant, _) => {
            hir::variant(db, variant).1.fields.iter().any(|field| field.name.symbol == name)
        }
        Target::Def(def) => def.parent().is_some_and(|parent| match parent.kind() {
            DefKind::Impl => {
                !riddle_types::inherent_items(db, riddle_types::type_of(db, parent), name)
                    .is_empty()
            }
            _ => hir::member(db, parent, name).is_some(),
        }),
        Target::Param(param) => {
            riddle_types::generics_of(db, param.owner).params.iter().any(|each| each.name == name)
        }
        Target::Local(owner, binding) => {
            let (body, base) = (hir::body(db, owner), document.base(owner));
            let is_hidden = |other: &Occurrence| {
                let is_outer = match other.target {
                    Target::Local(_, other) => body[other].span < body[binding].span,
                    other => matches!(other, Target::Def(_)),
                };
                is_outer
                    && is_unqualified(document, other)
                    && visible_at(body, other.token - base).contains(&binding)
            };
            let all = document.occurrences(hir::span_owner(owner));
            all.iter()
                .filter(|other| !other.is_declaration && other.target.name(db) == name)
                .any(is_hidden)
        }
        Target::Primitive(_) => false,
    }
}

fn is_unqualified(document: Document<'_>, found: &Occurrence) -> bool {
    !matches!(document.kind_before(found.token, 1), TokenKind::Dot | TokenKind::PathSep)
}

/// Whether `name`, written in place of `found`, would stand for something else.
pub(super) fn would_clash(document: Document<'_>, found: &Occurrence, name: Symbol) -> bool {
    let (db, item) = (document.db, document.item_at(found.token));
    let body = hir::has_body(db, item).then(|| hir::body(db, item));
    let rival = body.and_then(|body| {
        let visible = visible_at(body, found.token - document.base(item)).into_iter();
        visible.map(|binding| &body[binding]).find(|binding| binding.name == name)
    });
    let namespace = match found.target {
        Target::Local(owner, binding) => {
            return !found.is_declaration
                && rival.is_some_and(|rival| rival.span > hir::body(db, owner)[binding].span);
        }
        Target::Def(def)
            if def.parent().is_some_and(|parent| {
                matches!(parent.kind(), DefKind::Module | DefKind::Block)
            }) =>
        {
            let is_value =
                matches!(def.kind(), DefKind::Function | DefKind::Const | DefKind::Static);
            if is_value { Namespace::Value } else { Namespace::Type }
        }
        _ => return false,
    };
    let from = if found.is_declaration {
        item.parent().unwrap_or(item)
    } else {
        document.source.scope_at(item, found.token)
    };
    let is_taken = match hir::resolve_names(db, from, &[name], namespace) {
        // A name of the prelude may be hidden.
        Some(Res::Def(def)) => def.package_root() != hir::std_root(),
        _ => false,
    };
    (is_unqualified(document, found) || item.kind() == DefKind::Use)
        && (is_taken || namespace == Namespace::Value && rival.is_some())
}
