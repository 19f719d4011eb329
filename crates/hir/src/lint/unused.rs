//! Finds the imports and private items that nothing uses.
//!
//! A member counts as used when used code mentions its name, whatever the type before it. That can
//! miss an unused method, but never blames a used one, and needs no type inference.

use riddle_base::{Db, DefId, DefKind, Package, PackageKind, Symbol, query};
use riddle_diagnostics::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::outlines;
use crate::lower::all_supertraits;
use crate::outline::{Import, ImportId, ImportKind, Namespace, Scope};
use crate::queries::findings;
use crate::resolve::Resolver;
use crate::*;

/// What an item mentions, without positions, so that most edits leave it equal.
#[derive(Debug, Default, PartialEq, Eq)]
struct Mentions {
    defs: Vec<DefId>,
    member_names: Vec<Symbol>,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct FileMentions {
    by_item: FxHashMap<DefId, Mentions>,
    imports: FxHashSet<ImportId>,
    member_names: FxHashSet<Symbol>,
    /// Used from outside the package's own code.
    roots: Vec<DefId>,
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
        let member_names =
            distinct(found.iter().flat_map(|each| each.member_names.iter().copied()));
        file.member_names.extend(&member_names);
        file.imports.extend(found.iter().flat_map(|each| &each.used_imports));
        file.has_errors |= found.iter().any(|each| each.has_errors);
        file.by_item.insert(def, Mentions { defs: distinct(defs), member_names });
        if is_root(item(db, def), def, is_program) {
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

fn unused_imports(db: &dyn Db, package: Package, files: &[&FileMentions]) -> Vec<Diagnostic> {
    let used: FxHashSet<_> = files.iter().flat_map(|file| &file.imports).collect();
    let scopes: Vec<_> =
        outlines(db, package).flat_map(|outline| outline.scopes.values()).collect();
    let target = |scope: &Scope, import: &Import| {
        Resolver::new(db).simple(scope.def, &import.path, Namespace::Type)
    };
    let globs =
        scopes.iter().flat_map(|scope| scope.globs.iter().map(move |&index| (scope, index)));
    let globbed: FxHashSet<_> =
        globs.filter_map(|(scope, index)| target(scope, &scope.imports[index as usize])).collect();
    let has_used_method = |def: DefId| {
        def.kind() == DefKind::Trait
            && all_supertraits(db, def)
                .into_iter()
                .chain([def])
                .flat_map(|each| members(db, each))
                .any(|member| files.iter().any(|file| file.member_names.contains(&member.name())))
    };
    let mut warnings = Vec::new();
    for scope in &scopes {
        for (index, import) in (0..).zip(&scope.imports) {
            let is_private = import.visibility == Visibility::Within(scope.def.module());
            if !is_private || used.contains(&ImportId { scope: scope.def, index }) {
                continue;
            }
            let is_used = match (import.kind, target(scope, import)) {
                (ImportKind::Glob, Some(Res::Def(module))) => {
                    globbed.contains(&Res::Def(scope.def))
                        || scope_entries(db, module).iter().any(|each| has_used_method(each.def))
                }
                (_, Some(Res::Def(def))) => has_used_method(def),
                // With nothing in either namespace, it is the import of a built-in macro.
                _ => Resolver::new(db).simple(scope.def, &import.path, Namespace::Value).is_none(),
            };
            warnings.extend((!is_used).then(|| unused_import(scope, import)));
        }
    }
    warnings
}

fn unused_import(scope: &Scope, import: &Import) -> Diagnostic {
    let message = match import.kind {
        ImportKind::Named { name, .. } if name.symbol != "_" => {
            format!("`{}` is imported but never used", name.symbol)
        }
        _ => "nothing that this imports is used".to_owned(),
    };
    let warning =
        Diagnostic::warning("unused_imports", message).primary(import.span.within(import.item), "");
    let is_alone = scope.imports.iter().filter(|each| each.item == import.item).count() == 1;
    // `use`, the path and `;`, unless there are braces or attributes.
    if is_alone && import.span.lo == 1 {
        return warning.fix(
            "remove the import",
            riddle_base::Span::new(0, import.span.hi + 1).within(import.item),
            "",
        );
    }
    warning
}

/// The items that the roots reach.
struct Liveness<'a> {
    mentions: FxHashMap<DefId, &'a Mentions>,
    /// The members of inherent impls and traits, which a mention of their name keeps.
    by_name: FxHashMap<Symbol, Vec<DefId>>,
    /// The trait impls that each type, or else each trait, keeps.
    impls: FxHashMap<DefId, Vec<DefId>>,
    live: FxHashSet<DefId>,
}

impl Liveness<'_> {
    fn reach(&mut self, db: &dyn Db, mut pending: Vec<DefId>) {
        while let Some(def) = pending.pop() {
            if !self.live.insert(def) {
                continue;
            }
            pending.extend(
                def.parent()
                    .filter(|parent| matches!(parent.kind(), DefKind::Trait | DefKind::Impl)),
            );
            for block in self.impls.remove(&def).into_iter().flatten() {
                pending.push(block);
                pending.extend(members(db, block));
            }
            if def.kind() == DefKind::Trait {
                pending.extend(members(db, def));
            }
            let Some(mentions) = self.mentions.get(&def) else { continue };
            pending.extend(&mentions.defs);
            pending.extend(
                mentions.member_names.iter().filter_map(|name| self.by_name.remove(name)).flatten(),
            );
        }
    }
}

fn dead_code(db: &dyn Db, package: Package, files: &[&FileMentions]) -> Vec<Diagnostic> {
    let root = package.root(db);
    let mentions = files
        .iter()
        .flat_map(|file| &file.by_item)
        .map(|(&def, mentions)| (def, mentions))
        .collect();
    let mut liveness = Liveness {
        mentions,
        by_name: FxHashMap::default(),
        impls: FxHashMap::default(),
        live: FxHashSet::default(),
    };
    for outline in outlines(db, package) {
        let traits = outline.items.iter().filter(|def| def.kind() == DefKind::Trait);
        let inherent = outline.impls.iter().filter(|(_, of)| of.is_none()).map(|(def, _)| def);
        for &member in traits.chain(inherent).flat_map(|def| &outline.members[def]) {
            liveness.by_name.entry(member.name()).or_default().push(member);
        }
        for &(def, _) in outline.impls.iter().filter(|(_, of)| of.is_some()) {
            liveness.impls.entry(keeper(db, def).unwrap_or(root)).or_default().push(def);
        }
    }
    let roots = files.iter().flat_map(|file| file.roots.iter().copied());
    let main = main_function(db, package);
    if main.is_none() && package.kind(db) == PackageKind::Program {
        return Vec::new();
    }
    liveness.reach(db, roots.chain(main).chain([root]).collect());
    let candidates = package_items(db, package).iter().copied().filter(|&def| can_be_dead(db, def));
    let dead: Vec<_> = candidates.filter(|def| !liveness.live.contains(def)).collect();
    // What an item that is allowed to be unused mentions is not blamed either.
    let is_allowed =
        |&def: &DefId| lint_level(db, name_site(db, def), "dead_code") == Some(LintLevel::Allow);
    liveness.reach(db, dead.iter().copied().filter(is_allowed).collect());
    let warn = |def: DefId| {
        let noun = describe(def).split_once(' ').map_or("item", |(_, noun)| noun);
        Diagnostic::warning("dead_code", format!("{noun} `{}` is never used", def.name()))
            .primary(name_site(db, def), "")
    };
    let is_outermost = |def: DefId| {
        def.ancestors()
            .skip(1)
            .all(|outer| outer.kind() != DefKind::Function || liveness.live.contains(&outer))
    };
    dead.into_iter()
        .filter(|&def| !liveness.live.contains(&def) && is_outermost(def))
        .map(warn)
        .collect()
}

/// The package's own type that a trait impl is for, or else its own trait.
fn keeper(db: &dyn Db, def: DefId) -> Option<DefId> {
    let block = impl_data(db, def);
    let ty = match &block.self_type.kind {
        TypeKind::Path(path) if let Some(Res::Def(ty)) = path.res() => {
            Some(ty).filter(|ty| ty.kind() != DefKind::TypeAlias)
        }
        _ => None,
    };
    let candidates = ty.into_iter().chain(block.trait_ref.as_ref().map(|of| of.trait_def));
    candidates.into_iter().find(|each| each.package_root() == def.package_root())
}

fn can_be_dead(db: &dyn Db, def: DefId) -> bool {
    let belongs_to_trait = def.parent().is_some_and(|parent| match parent.kind() {
        DefKind::Impl => impl_data(db, parent).trait_ref.is_some(),
        kind => kind == DefKind::Trait,
    });
    !matches!(def.kind(), DefKind::Module | DefKind::Use | DefKind::Impl) && !belongs_to_trait
}
