//! Lists over whole packages, made from outlines alone so that they lower no item.

use riddle_base::{Db, DefId, DefKind, Package, Symbol, par_map, query, sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::outline::{Namespace, Outline, enclosing_scope, module_outline, scope};
use crate::resolve::Resolver;
use crate::{LangItem, Res};

/// The root module of `std`.
pub fn std_root() -> DefId {
    static ROOT: std::sync::OnceLock<DefId> = std::sync::OnceLock::new();
    *ROOT.get_or_init(|| DefId::root(sym!("std"), 0))
}

/// Parses the files of `packages` on every thread, so that later queries find them ready.
/// Like `par_map`, it is for use outside queries.
pub fn preload(db: &dyn Db, packages: &[Package]) {
    let mut level: Vec<DefId> = packages.iter().map(|package| package.root(db)).collect();
    while !level.is_empty() {
        let children = |db: &dyn Db, &module: &DefId| -> Vec<DefId> {
            module_outline(db, module).files.keys().copied().collect()
        };
        level = par_map(db, &level, children).concat();
    }
}

/// The modules of a package that have a file to themselves, the root first.
#[query]
pub fn file_modules(db: &dyn Db, package: Package) -> Vec<DefId> {
    let mut modules = vec![package.root(db)];
    let mut next = 0;
    while let Some(&module) = modules.get(next) {
        let outline = module_outline(db, module);
        let has_file =
            |def: &&DefId| def.kind() == DefKind::Module && outline.files.contains_key(def);
        modules.extend(outline.items.iter().filter(has_file));
        next += 1;
    }
    modules
}

pub(crate) fn outlines(db: &dyn Db, package: Package) -> impl Iterator<Item = &Outline> {
    file_modules(db, package).iter().map(move |&module| &**module_outline(db, module))
}

/// Every item of a package, file by file in source order: modules, imports, associated items,
/// derived impls and items in blocks too.
pub fn package_items(db: &dyn Db, package: Package) -> &[DefId] {
    #[query]
    fn all_items(db: &dyn Db, package: Package) -> Vec<DefId> {
        let items = outlines(db, package).flat_map(|outline| outline.items.iter().copied());
        std::iter::once(package.root(db)).chain(items).collect()
    }
    all_items(db, package)
}

type ByName<T> = FxHashMap<Symbol, SmallVec<[T; 2]>>;

#[derive(Debug, Default, PartialEq, Eq)]
struct PackageIndex {
    impls: Vec<DefId>,
    /// By the last name of the trait's path: a file's module and a position in its impls.
    trait_impls: ByName<(DefId, u32)>,
    inherent_impls: ByName<DefId>,
    trait_items: ByName<DefId>,
    renames: ByName<Symbol>,
}

#[query]
fn package_index(db: &dyn Db, package: Package) -> PackageIndex {
    let mut index = PackageIndex::default();
    for outline in outlines(db, package) {
        for (position, (def, trait_path)) in (0..).zip(&outline.impls) {
            index.impls.push(*def);
            if let Some(name) = trait_path.as_ref().and_then(|path| path.segments.last()) {
                index.trait_impls.entry(name.symbol).or_default().push((outline.root, position));
                continue;
            }
            for member in &outline.members[def] {
                let impls = index.inherent_impls.entry(member.name()).or_default();
                if impls.last() != Some(def) {
                    impls.push(*def);
                }
            }
        }
        let traits = outline.items.iter().filter(|def| def.kind() == DefKind::Trait);
        for &member in traits.flat_map(|def| &outline.members[def]) {
            index.trait_items.entry(member.name()).or_default().push(member);
        }
        for &(old, new) in &outline.renames {
            index.renames.entry(old).or_default().push(new);
        }
    }
    index
}

fn named<T>(table: &ByName<T>, name: Symbol) -> &[T] {
    table.get(&name).map_or(&[], |found| found)
}

/// Every impl of a package.
pub fn package_impls(db: &dyn Db, package: Package) -> &[DefId] {
    &package_index(db, package).impls
}

/// The package's impls of one trait. Only those that may name it are looked at, so this is cheap.
pub fn trait_impls(db: &dyn Db, package: Package, trait_def: DefId) -> &[DefId] {
    find_trait_impls(db, package, trait_def)
}

#[query]
fn find_trait_impls(db: &dyn Db, package: Package, trait_def: DefId) -> Vec<DefId> {
    let index = package_index(db, package);
    let names = spellings(db, package, trait_def.name());
    let candidates = names.into_iter().flat_map(|name| named(&index.trait_impls, name));
    let names_trait = |&(module, position): &(DefId, u32)| {
        let (def, path) = &module_outline(db, module).impls[position as usize];
        let found =
            Resolver::new(db).simple(enclosing_scope(*def), path.as_ref()?, Namespace::Type);
        (found == Some(Res::Def(trait_def))).then_some(*def)
    };
    candidates.filter_map(names_trait).collect()
}

/// `name`, and every name that imports may have turned it into.
fn spellings(db: &dyn Db, package: Package, name: Symbol) -> Vec<Symbol> {
    let mut names = vec![name];
    let mut next = 0;
    while let Some(&old) = names.get(next) {
        for &package in visible_packages(db, package) {
            for new in named(&package_index(db, package).renames, old) {
                if !names.contains(new) {
                    names.push(*new);
                }
            }
        }
        next += 1;
    }
    names
}

/// The package's inherent impls that have an item of this name, found without lowering any impl.
pub fn inherent_impls_with(db: &dyn Db, package: Package, name: Symbol) -> &[DefId] {
    named(&package_index(db, package).inherent_impls, name)
}

/// The items of this name in the package's traits; each one's parent is its trait.
pub fn trait_items_named(db: &dyn Db, package: Package, name: Symbol) -> &[DefId] {
    named(&package_index(db, package).trait_items, name)
}

/// The name of every item in the package's traits and inherent impls; some appear twice.
pub fn member_names(db: &dyn Db, package: Package) -> impl Iterator<Item = Symbol> {
    let index = package_index(db, package);
    index.inherent_impls.keys().chain(index.trait_items.keys()).copied()
}

/// `package` and all that it depends on, directly or not.
pub fn visible_packages(db: &dyn Db, package: Package) -> &[Package] {
    #[query]
    fn reachable(db: &dyn Db, package: Package) -> Vec<Package> {
        let mut packages = vec![package];
        let mut next = 0;
        while let Some(&package) = packages.get(next) {
            for dependency in package.dependencies(db) {
                if !packages.contains(&dependency.package) {
                    packages.push(dependency.package);
                }
            }
            next += 1;
        }
        packages
    }
    reachable(db, package)
}

/// The C libraries that the package's `#[link(name = "..")]` attributes ask for.
pub fn linked_libraries(db: &dyn Db, package: Package) -> Vec<Symbol> {
    outlines(db, package).flat_map(|outline| outline.libraries.iter().copied()).collect()
}

/// The `main` function of a package.
pub fn main_function(db: &dyn Db, package: Package) -> Option<DefId> {
    let root = scope(db, package.root(db));
    match Resolver::new(db).in_scope(root, sym!("main"), Namespace::Value)?.res {
        Res::Def(def) if def.kind() == DefKind::Function => Some(def),
        _ => None,
    }
}

#[derive(Debug, PartialEq, Eq)]
struct LangItems {
    by_mark: Vec<Option<DefId>>,
    by_def: FxHashMap<DefId, LangItem>,
}

#[query]
fn lang_items(db: &dyn Db) -> LangItems {
    let by_mark = vec![None; LangItem::ALL.len()];
    let mut found = LangItems { by_mark, by_def: FxHashMap::default() };
    for &(mark, def) in outlines(db, db.package_of(std_root())).flat_map(|each| &each.lang_items) {
        found.by_mark[mark as usize].get_or_insert(def);
        found.by_def.insert(def, mark);
    }
    found
}

/// The item of `std` with this mark. Panics if there is none.
pub fn lang_item(db: &dyn Db, item: LangItem) -> DefId {
    find_lang_item(db, item).unwrap_or_else(|| panic!("std has no `#[lang = \"{}\"]`", item.name()))
}

pub fn find_lang_item(db: &dyn Db, item: LangItem) -> Option<DefId> {
    lang_items(db).by_mark[item as usize]
}

/// The mark on `def`, if any.
pub fn as_lang_item(db: &dyn Db, def: DefId) -> Option<LangItem> {
    lang_items(db).by_def.get(&def).copied()
}
