//! Gathers what each file mentions, for the lints about unused imports and dead code.
//!
//! A member is matched by its name, and by its type where the text shows that: `Type::name` and
//! `self.name()`. Fields and variants are matched by name. That can miss something unused, but it
//! needs no type inference, so an edit has the other files linted again cheaply.

use riddle_base::{Db, DefId, Package, PackageKind, Symbol, query};
use riddle_diagnostics::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dead_code::dead_code;
use super::imports::unused_imports;
use crate::lower::Member;
use crate::outline::ImportId;
use crate::queries::findings;
use crate::*;

/// What an item mentions, without positions, so that most edits leave it equal.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Mentions {
    pub defs: Vec<DefId>,
    pub members: Vec<Member>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct FileMentions {
    pub by_item: FxHashMap<DefId, Mentions>,
    pub imports: FxHashSet<ImportId>,
    pub member_names: FxHashSet<Symbol>,
    /// The names of the fields that are read, and of the variants that are built.
    pub parts: FxHashSet<Symbol>,
    /// What the signatures of C functions name.
    pub shared_with_c: Vec<DefId>,
    /// Used from outside the package's own code.
    pub roots: Vec<DefId>,
    has_errors: bool,
}

fn distinct<T: Copy + Eq + std::hash::Hash>(values: impl Iterator<Item = T>) -> Vec<T> {
    values.collect::<FxHashSet<_>>().into_iter().collect()
}

#[query]
fn file_mentions(db: &dyn Db, module: DefId) -> FileMentions {
    let source = file_source(db, module);
    let (root, is_program) =
        (module.package_root(), source.package.kind(db) == PackageKind::Program);
    let mut file =
        FileMentions { has_errors: !source.syntax.errors.is_empty(), ..FileMentions::default() };
    file.has_errors |= !source.outline.diagnostics.is_empty();
    for &def in source.items() {
        let found: smallvec::SmallVec<[_; 2]> = findings(db, def).collect();
        let defs =
            found.iter().flat_map(|each| &each.references).filter_map(|&(_, res)| match res {
                Res::Def(def) if def.package_root() == root => Some(span_owner(def)),
                _ => None,
            });
        let defs = distinct(defs);
        let members = distinct(found.iter().flat_map(|each| each.members.iter().copied()));
        file.member_names.extend(members.iter().map(|&(_, name)| name));
        let item = item(db, def);
        // These two mention every field and variant, whether or not the program has a use for it.
        if !(item.attrs.has(AttrFlags::DERIVED) && matches!(def.name().as_str(), "clone" | "fmt")) {
            file.parts.extend(found.iter().flat_map(|each| &each.parts));
        }
        if matches!(&item.kind, ItemKind::Function(it) if it.is_extern_c || item.attrs.has(AttrFlags::C_EXPORT))
        {
            file.shared_with_c.extend(&defs);
        }
        file.imports.extend(found.iter().flat_map(|each| &each.used_imports));
        file.has_errors |= found.iter().any(|each| each.has_errors);
        file.by_item.insert(def, Mentions { defs, members });
        if is_root(item, def, is_program) {
            file.roots.push(def);
        }
    }
    file
}

fn is_root(item: &Item, def: DefId, is_program: bool) -> bool {
    let flags = AttrFlags::TEST | AttrFlags::C_EXPORT | AttrFlags::NO_MANGLE;
    let is_exported = matches!(&item.kind, ItemKind::Function(function) if function.is_extern_c && function.has_body);
    let is_marked = def.name().as_str().starts_with('_') || item.attrs.flags.intersects(flags);
    is_exported || is_marked || item.visibility == Visibility::Public && !is_program
}

/// The warnings about a package's unused imports and private items. There are none while it has
/// syntax or name errors, which may hide uses.
#[query]
pub fn package_lints(db: &dyn Db, package: Package) -> Vec<Diagnostic> {
    let files: Vec<_> =
        file_modules(db, package).iter().map(|&module| file_mentions(db, module)).collect();
    if files.iter().any(|file| file.has_errors) {
        return Vec::new();
    }
    let mut warnings = unused_imports(db, package, &files);
    // The roots of `std` are not known: the compiler itself calls into it.
    if package.kind(db) != PackageKind::Std {
        warnings.extend(dead_code(db, package, &files));
    }
    warnings
}
