//! Definitions, implementations and references.

use riddle_base::{DefKind, Symbol, TextRange, par_map};
use riddle_hir as hir;

use crate::occurrences::{Occurrence, Target};
use crate::{Document, Place};

/// Where the name at `offset` is declared. From `mod name;`, the module's file.
pub fn definition(document: Document<'_>, offset: u32) -> Option<Place> {
    let (db, found) = (document.db, document.occurrence_at(offset)?);
    match found.target {
        Target::Def(def)
            if def.kind() == DefKind::Module
                && hir::file_modules(db, db.package_of(def)).contains(&def) =>
        {
            Some((hir::file_source(db, def).file, TextRange::default()))
        }
        target if found.is_declaration => target.family(db).declaration(db),
        target => target.declaration(db),
    }
}

/// The impls of the trait or type at `offset`, or of a trait's item.
pub fn implementations(document: Document<'_>, offset: u32) -> Vec<Place> {
    let db = document.db;
    let Some(Target::Def(def)) =
        document.occurrence_at(offset).map(|found| found.target.family(db))
    else {
        return Vec::new();
    };
    let packages = hir::visible_packages(db, document.source.package).iter();
    let impls_of = |trait_| {
        packages.clone().flat_map(move |&package| hir::trait_impls(db, package, trait_)).copied()
    };
    let found: Vec<_> = match (def.kind(), def.parent()) {
        (DefKind::Trait, _) => impls_of(def).collect(),
        (_, Some(parent)) if parent.kind() == DefKind::Trait => {
            impls_of(parent).filter_map(|impl_| riddle_types::impl_item(db, impl_, def)).collect()
        }
        _ => {
            let impls =
                packages.clone().flat_map(|&package| hir::package_impls(db, package)).copied();
            impls
                .filter(|&impl_| {
                    riddle_types::type_of(db, impl_).as_adt().is_some_and(|(adt, _)| adt == def)
                })
                .collect()
        }
    };
    found.into_iter().filter_map(|def| Target::Def(def).declaration(db)).collect()
}

/// Every mention of what the name at `offset` stands for, in the user's files.
pub fn references(document: Document<'_>, offset: u32, with_declarations: bool) -> Vec<Place> {
    let found = document
        .occurrence_at(offset)
        .map(|found| mentions(document, found.target, found.target.name(document.db)))
        .unwrap_or_default();
    let found = found.into_iter().filter(|(_, each)| with_declarations || !each.is_declaration);
    found.map(|(document, each)| (document.file(), each.range)).collect()
}

/// Like [`references`], within one file; with each, whether it is a declaration.
pub fn references_in_file(document: Document<'_>, offset: u32) -> Vec<(TextRange, bool)> {
    let found = document
        .occurrence_at(offset)
        .map(|found| mentions_in(document, found.target, found.target.name(document.db)));
    found.into_iter().flatten().map(|each| (each.range, each.is_declaration)).collect()
}

/// The mentions of `target` in the items whose text has `spelling`.
pub(crate) fn mentions<'a>(
    document: Document<'a>,
    target: Target,
    spelling: Symbol,
) -> Vec<(Document<'a>, Occurrence)> {
    let (db, programs) = (document.db, document.programs);
    let documents = match target {
        Target::Local(..) | Target::Param(_) => vec![document],
        _ => Document::all(db, programs),
    };
    let files: Vec<_> = documents.iter().map(Document::file).collect();
    let found = par_map(db, &files, |db, &file| {
        Document::find(db, programs, file)
            .map(|document| mentions_in(document, target, spelling))
            .unwrap_or_default()
    });
    documents
        .into_iter()
        .zip(found)
        .flat_map(|(document, found)| found.into_iter().map(move |each| (document, each)))
        .collect()
}

fn mentions_in(document: Document<'_>, target: Target, spelling: Symbol) -> Vec<Occurrence> {
    let db = document.db;
    let (name, declaration) = (target.name(db), target.family(db).declaration(db));
    // Looking at the text first spares inferring most bodies.
    let has_name =
        |span| document.text[document.tokens.range(span).bytes()].contains(spelling.as_str());
    let items = document.items().filter(|&(_, span)| has_name(span));
    let is_same = |each: &Occurrence| {
        each.target.name(db) == name && each.target.family(db).declaration(db) == declaration
    };
    let mut found: Vec<_> =
        items.flat_map(|(def, _)| document.occurrences(def)).filter(is_same).collect();
    found.sort_by_key(|each| each.range);
    found
}
