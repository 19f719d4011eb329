//! Renames a thing everywhere, or says why not.

use riddle_base::{DefKind, File, Symbol, TextRange};
use riddle_hir::{self as hir, Namespace, Res};
use riddle_syntax::TokenKind;

use crate::Document;
use crate::locals::visible_at;
use crate::navigate::mentions;
use crate::occurrences::{Occurrence, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub file: File,
    pub range: TextRange,
    pub text: String,
}

/// The name that a rename at `offset` would change. [`rename`] refuses whatever this refuses.
pub fn prepare_rename(document: Document<'_>, offset: u32) -> Result<TextRange, String> {
    renamable(document, offset).map(|found| found.range)
}

fn renamable(document: Document<'_>, offset: u32) -> Result<Occurrence, String> {
    let db = document.db;
    let found = document.occurrence_at(offset).ok_or("there is nothing to rename here")?;
    let (target, written) = (found.target.family(db), &document.text[found.range.bytes()]);
    if !matches!(document.kind(found.token), TokenKind::Ident | TokenKind::Str) || written == "self"
    {
        return Err(format!("`{written}` is not a name of your choosing"));
    }
    let name = target.name(db);
    if written.trim_start_matches("r#") != name.as_str() {
        return Err(format!(
            "`{written}` is another name for `{name}`; rename that, or edit the import"
        ));
    }
    let (file, _) =
        target.declaration(db).ok_or_else(|| format!("`{name}` is built into the language"))?;
    if !Document::all(db, document.programs).iter().any(|own| own.file() == file) {
        return Err(format!(
            "`{name}` is declared in a library that is not part of this workspace"
        ));
    }
    match target {
        Target::Def(def)
            if def.kind() == DefKind::Module
                && hir::file_modules(db, db.package_of(def)).contains(&def) =>
        {
            Err(format!("`{name}` takes its name from its file or package, so rename that"))
        }
        Target::Def(def) if def.kind() == DefKind::Function && hir::function(db, def).is_import => {
            Err(format!("`{name}` is the name of a C function"))
        }
        _ => Ok(found),
    }
}

pub fn rename(
    document: Document<'_>,
    offset: u32,
    new_name: &str,
) -> Result<Vec<TextEdit>, String> {
    let target = renamable(document, offset)?.target.family(document.db);
    let (tokens, errors) = riddle_syntax::lex(new_name);
    if !errors.is_empty()
        || tokens.kinds != [TokenKind::Ident, TokenKind::Eof]
        || tokens.ranges[0].bytes().len() != new_name.len()
    {
        return Err(format!("`{new_name}` is not a valid name"));
    }
    let (old, new) = (target.name(document.db), Symbol::new(new_name));
    let mut found = mentions(document, target);
    found.retain(|(document, each)| {
        old != new && document.text[each.range.bytes()].trim_start_matches("r#") == old.as_str()
    });
    if old != new
        && (has_sibling(document, target, new)
            || found.iter().any(|(document, each)| would_clash(*document, each, new)))
    {
        return Err(format!("`{new}` already names something else where `{old}` is used"));
    }
    Ok(found.iter().map(|(document, each)| edit(*document, each, old, new)).collect())
}

/// The change at one place. A shorthand such as `Point { x }` has to be written out.
fn edit(document: Document<'_>, found: &Occurrence, old: Symbol, new: Symbol) -> TextEdit {
    let shorthand = || {
        let mut all = document.occurrences(document.item_at(found.token)).into_iter();
        all.find_map(|other| other.shorthand.filter(|_| other.range == found.range))
    };
    let (start, field, value) = match found.target {
        Target::Field(..) => (found.shorthand, new, old),
        _ if matches!(document.kind(found.token + 1), TokenKind::Comma | TokenKind::CloseBrace) => {
            (shorthand(), old, new)
        }
        _ => (None, old, new),
    };
    let Some(start) = start else {
        return TextEdit { file: document.file(), range: found.range, text: new.to_string() };
    };
    let modifier = &document.text[start as usize..found.range.start as usize];
    TextEdit {
        file: document.file(),
        range: TextRange::new(start, found.range.end),
        text: format!("{field}: {modifier}{value}"),
    }
}

/// Whether something called `name` is declared beside `target`, or is used where it would be hidden.
fn has_sibling(document: Document<'_>, target: Target, name: Symbol) -> bool {
    let db = document.db;
    match target {
        Target::Field(variant, _) => {
            hir::variant(db, variant).1.fields.iter().any(|field| field.name.symbol == name)
        }
        Target::Def(def) => def.parent().is_some_and(|parent| match parent.kind() {
            DefKind::Impl => {
                !riddle_types::inherent_items(db, def, riddle_types::type_of(db, parent), name)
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
fn would_clash(document: Document<'_>, found: &Occurrence, name: Symbol) -> bool {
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
