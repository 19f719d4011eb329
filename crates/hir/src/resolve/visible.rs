//! What can be named from a place: for method lookup, suggestions, editors and documentation.

use std::collections::VecDeque;

use riddle_base::{Db, DefId, DefKind, Symbol, query};
use rustc_hash::{FxHashMap, FxHashSet};

use super::globs;
use super::{Resolver, chain, packages_scope};
use crate::outline::{Namespace, Root, Scope, declaring_outline, enclosing_scope, scope};
use crate::{Name, Res, Visibility, impl_data, span_owner};

/// Whether Rust's lookup would try `trait_def` for a method call in the body of `owner`.
pub fn is_trait_in_scope(db: &dyn Db, owner: DefId, trait_def: DefId) -> bool {
    let owner = span_owner(owner);
    if scope_has_trait(db, enclosing_scope(owner), trait_def) {
        return true;
    }
    let is_current = owner.parent().is_some_and(|parent| match parent.kind() {
        DefKind::Impl => {
            impl_data(db, parent).trait_ref.as_ref().is_some_and(|of| of.trait_def == trait_def)
        }
        _ => parent == trait_def,
    });
    let mut blocks = declaring_outline(db, owner).blocks.get(&owner).into_iter().flatten();
    is_current || blocks.any(|&block| scope_has_trait(db, block, trait_def))
}

#[query(copy)]
fn scope_has_trait(db: &dyn Db, def: DefId, trait_def: DefId) -> bool {
    let scopes = &chain(db, def).scopes;
    let own = scopes.iter().position(|scope| scope.def.kind() == DefKind::Module).unwrap_or(0);
    let wanted = Some(Res::Def(trait_def));
    let mut resolver = Resolver::new(db);
    scopes[..=own].iter().chain(scopes.last()).any(|scope| {
        if resolver.in_scope(scope, trait_def.name(), Namespace::Type).map(|found| found.res)
            == wanted
        {
            return true;
        }
        std::iter::once(&**scope).chain(globs::renaming(db, scope)).any(|scope| {
            let mut renamed = scope.imports.iter().filter(|import| import.renames());
            renamed
                .any(|import| resolver.simple(scope.def, &import.path, Namespace::Type) == wanted)
        })
    })
}

/// Every name that `scope` may have; some appear twice.
pub(super) fn scope_symbols<'a>(db: &'a dyn Db, scope: &'a Scope) -> impl Iterator<Item = Symbol> {
    let scopes = std::iter::once(scope).chain(globs::globbed(db, scope));
    scopes.flat_map(|scope| scope.names.keys().copied())
}

/// A name in a module, an enum or a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeEntry {
    pub name: Symbol,
    pub def: DefId,
    /// That of the import, if it is imported.
    pub visibility: Visibility,
}

fn entries(db: &dyn Db, scope: &Scope) -> Vec<ScopeEntry> {
    let mut names: Vec<_> = scope_symbols(db, scope).collect();
    names.sort_unstable();
    names.dedup();
    let mut resolver = Resolver::new(db);
    let lookups =
        names.into_iter().flat_map(|name| [(name, Namespace::Type), (name, Namespace::Value)]);
    let entries = lookups.filter_map(|(name, namespace)| {
        let found = resolver.in_scope(scope, name, namespace)?;
        let Res::Def(def) = found.res else { return None };
        Some(ScopeEntry { name, def, visibility: found.visibility })
    });
    let mut entries: Vec<_> = entries.collect();
    entries.dedup();
    entries
}

/// What a module, enum or block declares and imports, in order of name.
#[query]
pub fn scope_entries(db: &dyn Db, def: DefId) -> Vec<ScopeEntry> {
    entries(db, scope(db, def))
}

/// Every item that one word names in a module or block, the innermost first.
pub fn names_in_scope(db: &dyn Db, def: DefId) -> Vec<ScopeEntry> {
    let mut seen = FxHashSet::default();
    let all = chain(db, def).scopes.iter().flat_map(|scope| entries(db, scope));
    all.filter(|entry| seen.insert((entry.name, is_type(entry.def)))).collect()
}

fn is_type(def: DefId) -> bool {
    !matches!(def.kind(), DefKind::Function | DefKind::Const | DefKind::Static)
}

/// What a path of plain names stands for, seen from the definition `from`.
pub fn resolve_names(
    db: &dyn Db,
    from: DefId,
    names: &[Symbol],
    namespace: Namespace,
) -> Option<Res> {
    let segments: Vec<_> =
        names.iter().map(|&symbol| Name { symbol, span: Default::default() }).collect();
    let steps = Resolver::new(db).walk(
        chain(db, enclosing_scope(from)),
        Root::Lexical,
        &segments,
        namespace,
    );
    steps.last().filter(|_| steps.len() == names.len()).map(|found| found.res)
}

/// An item, and a path by which a `use` reaches it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Importable {
    pub def: DefId,
    pub path: String,
    pub visibility: Visibility,
}

/// All that a package can import, by name; each item has its shortest path.
#[query]
pub fn importable(db: &dyn Db, root: DefId) -> FxHashMap<Symbol, Vec<Importable>> {
    let packages =
        entries(db, packages_scope(db, root)).into_iter().filter(|each| each.def != root);
    let starts = std::iter::once((root, "crate".to_owned()));
    let starts = starts.chain(packages.map(|each| (each.def, each.name.to_string())));
    let mut queue: VecDeque<_> = starts.collect();
    let mut seen: FxHashSet<_> = queue.iter().map(|&(def, _)| def).collect();
    let mut found = FxHashMap::<Symbol, Vec<Importable>>::default();
    while let Some((container, prefix)) = queue.pop_front() {
        let is_local = container.package_root() == root;
        for &ScopeEntry { name, def, visibility } in scope_entries(db, container) {
            let is_offered = match is_local {
                true => def.parent() == Some(container),
                false => visibility == Visibility::Public && name != "prelude",
            };
            if !is_offered || !seen.insert(def) {
                continue;
            }
            let path = format!("{prefix}::{name}");
            if def.kind() == DefKind::Module || is_local && def.kind() == DefKind::Enum {
                queue.push_back((def, path.clone()));
            }
            found.entry(name).or_default().push(Importable { def, path, visibility });
        }
    }
    found
}

/// The items called `name` that `module` could import.
pub fn import_candidates(
    db: &dyn Db,
    module: DefId,
    name: Symbol,
    namespace: Namespace,
) -> Vec<Importable> {
    let fits = |def: DefId| match namespace {
        Namespace::Type => is_type(def),
        Namespace::Value => {
            !is_type(def) || matches!(def.kind(), DefKind::Struct | DefKind::Variant)
        }
    };
    let named = importable(db, module.package_root()).get(&name).into_iter().flatten();
    named
        .filter(|each| fits(each.def) && each.visibility.is_visible_from(module))
        .cloned()
        .collect()
}
