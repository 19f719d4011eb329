//! Finds what a name or a path of names stands for among modules, blocks and enums.
//!
//! Imports are resolved on demand, so a program pays only for the parts of `std` that it names.
//! They may form cycles, which queries must not: a query here never asks for its own kind, but
//! follows imports by plain recursion and remembers which ones it is in the middle of.

mod check;
mod globs;
mod suggest;
mod visible;

use std::sync::Arc;

pub(crate) use check::check_use;
use riddle_base::{Db, DefId, DefKind, Symbol, query, sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use suggest::Unresolved;
pub use suggest::closest_name;
pub use visible::*;

use crate::outline::{Import, ImportId, ImportKind, Namespace, Root, Scope, SimplePath, scope};
use crate::{Name, Primitive, Res, Visibility, std_root};

/// How many imports may lie between a name and its item. Each import follows its own chain to the
/// end, so this bounds the work for each.
const MAX_REEXPORTS: u32 = 100;

/// What one name stands for, and how it got there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub res: Res,
    pub visibility: Visibility,
    pub glob: Option<ImportId>,
    pub import: Option<ImportId>,
    /// Another item that a different glob gives the same name.
    pub rival: Option<DefId>,
}

impl Found {
    pub fn public(res: Res) -> Self {
        Self { res, visibility: Visibility::Public, glob: None, import: None, rival: None }
    }

    fn declared((def, visibility): (DefId, Visibility)) -> Self {
        Self { visibility, ..Self::public(Res::Def(def)) }
    }

    /// The module or enum in which the next segment is looked for.
    pub fn container(self) -> Option<DefId> {
        match self.res {
            Res::Def(def) if matches!(def.kind(), DefKind::Module | DefKind::Enum) => Some(def),
            _ => None,
        }
    }
}

/// What each leading segment of a path stands for, as far as they could be followed.
pub(crate) type Steps = SmallVec<[Found; 3]>;

/// The scopes that code inside one sees, innermost first.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Chain {
    /// The blocks and modules, then the packages, then the prelude.
    pub scopes: Vec<Arc<Scope>>,
    pub def: DefId,
}

#[query]
pub(crate) fn chain(db: &dyn Db, def: DefId) -> Chain {
    let outer =
        def.ancestors().filter(|def| matches!(def.kind(), DefKind::Module | DefKind::Block));
    let mut scopes: Vec<_> = outer.map(|def| scope(db, def).clone()).collect();
    scopes.push(packages_scope(db, def.package_root()).clone());
    let prelude = scope(db, std_root()).names.get(&sym!("prelude"));
    if let Some((prelude, _)) = prelude.and_then(|entry| entry.declared[Namespace::Type as usize]) {
        scopes.push(scope(db, prelude).clone());
    }
    Chain { scopes, def }
}

/// The names of the packages that one may use.
#[query]
fn packages_scope(db: &dyn Db, root: DefId) -> Arc<Scope> {
    let dependencies = db.package_of(root).dependencies(db).iter();
    let dependencies = dependencies.map(|each| (each.name, each.package.root(db)));
    let mut scope = Scope::new(root);
    for (name, def) in std::iter::once((sym!("std"), std_root())).chain(dependencies) {
        let entry = scope.names.entry(name).or_default();
        entry.declared[Namespace::Type as usize] = Some((def, Visibility::Public));
    }
    Arc::new(scope)
}

#[query(copy)]
fn imported(db: &dyn Db, def: DefId, name: Symbol, namespace: Namespace) -> Option<Found> {
    Resolver::recursive(db).in_scope(scope(db, def), name, namespace)
}

pub(crate) struct Resolver<'db> {
    db: &'db dyn Db,
    /// Whether to follow imports here, rather than ask [`imported`].
    is_recursive: bool,
    /// What each import gives in the two namespaces; `None` while it is being followed.
    imports: FxHashMap<ImportId, Option<[Option<Found>; 2]>>,
    /// The imports that were reached again while being followed.
    revisited: Vec<ImportId>,
    /// How many imports are being followed, and whether one was given up on for that.
    depth: u32,
    is_too_deep: bool,
    /// Present while globs are being followed by plain recursion too.
    glob_targets: Option<FxHashMap<DefId, globs::Targets>>,
}

impl<'db> Resolver<'db> {
    pub fn new(db: &'db dyn Db) -> Self {
        let imports = FxHashMap::default();
        Self {
            db,
            is_recursive: false,
            imports,
            revisited: Vec::new(),
            depth: 0,
            is_too_deep: false,
            glob_targets: None,
        }
    }

    fn recursive(db: &'db dyn Db) -> Self {
        Self { is_recursive: true, ..Self::new(db) }
    }

    /// What `scope` declares or imports under `name`.
    pub fn in_scope(&mut self, scope: &Scope, name: Symbol, namespace: Namespace) -> Option<Found> {
        let entry = scope.names.get(&name);
        if let Some(declared) = entry.and_then(|entry| entry.declared[namespace as usize]) {
            return Some(Found::declared(declared));
        }
        if scope.globs.is_empty() && entry.is_none_or(|entry| entry.imports.is_empty()) {
            return None;
        }
        if !self.is_recursive {
            return imported(self.db, scope.def, name, namespace);
        }
        self.explicit(scope, name, namespace).or_else(|| self.through_globs(scope, name, namespace))
    }

    /// Like `in_scope`, but leaving out globs.
    fn explicit(&mut self, scope: &Scope, name: Symbol, namespace: Namespace) -> Option<Found> {
        let entry = scope.names.get(&name)?;
        let declared = entry.declared[namespace as usize].map(Found::declared);
        declared.or_else(|| {
            entry.imports.iter().find_map(|&index| self.import(scope, index)[namespace as usize])
        })
    }

    /// What a named import gives in each namespace. One that fails gives `Res::Error` in both.
    fn import(&mut self, scope: &Scope, index: u32) -> [Option<Found>; 2] {
        let id = ImportId { scope: scope.def, index };
        match self.imports.get(&id) {
            Some(Some(known)) => return *known,
            Some(None) => {
                self.revisited.push(id);
                return [None; 2];
            }
            None if self.depth >= MAX_REEXPORTS => {
                self.is_too_deep = true;
                return [Some(Found::public(Res::Error)); 2];
            }
            None => self.imports.insert(id, None),
        };
        let import = &scope.imports[index as usize];
        let mut targets = self.import_walks(scope.def, import).map(|steps| {
            (steps.len() == import.path.segments.len()).then(|| steps[steps.len() - 1])
        });
        let is_visible = |found: &Found| found.visibility.is_visible_from(scope.def);
        if targets.iter().flatten().any(is_visible) {
            targets = targets.map(|target| target.filter(is_visible));
        } else if targets == [None; 2] {
            targets = [Some(Found::public(Res::Error)); 2];
        }
        let through =
            Found { visibility: import.visibility, import: Some(id), ..Found::public(Res::Error) };
        let result = targets.map(|target| target.map(|found| Found { res: found.res, ..through }));
        self.imports.insert(id, Some(result));
        result
    }

    /// The steps of an import's path, for each namespace that it may end in.
    fn import_walks(&mut self, from: DefId, import: &Import) -> [Steps; 2] {
        let (chain, path) = (chain(self.db, from), &import.path);
        let values = matches!(import.kind, ImportKind::Named { types_only: false, .. });
        self.depth += 1;
        let mut walk = |namespace| self.walk(chain, path.root, &path.segments, namespace);
        let walks =
            [walk(Namespace::Type), if values { walk(Namespace::Value) } else { Steps::new() }];
        self.depth -= 1;
        walks
    }

    pub fn lexical(&mut self, chain: &Chain, name: Symbol, namespace: Namespace) -> Option<Found> {
        let found = chain.scopes.iter().find_map(|scope| self.in_scope(scope, name, namespace));
        found.or_else(|| primitive(name).filter(|_| namespace == Namespace::Type))
    }

    /// What `container::name` stands for, visible or not.
    pub fn member(
        &mut self,
        container: DefId,
        name: Symbol,
        namespace: Namespace,
    ) -> Option<Found> {
        let found = self.in_scope(scope(self.db, container), name, namespace);
        if found.is_some() || container.parent().is_some() {
            return found;
        }
        self.in_scope(packages_scope(self.db, container), name, namespace)
    }

    /// Follows `segments` through modules and enums. Only the last is looked for in `namespace`.
    pub fn walk(
        &mut self,
        chain: &Chain,
        root: Root,
        segments: &[Name],
        namespace: Namespace,
    ) -> Steps {
        let mut steps = Steps::new();
        for (index, &Name { symbol: name, .. }) in segments.iter().enumerate() {
            let namespace = if index + 1 == segments.len() { namespace } else { Namespace::Type };
            let found = match (steps.last(), root) {
                (Some(last), _) => last.container().and_then(|container| match name.as_str() {
                    "super" => parent_module(container),
                    _ => self.member(container, name, namespace),
                }),
                (None, Root::Std) => self.member(std_root(), name, namespace),
                (None, Root::Packages) => self.in_scope(
                    packages_scope(self.db, chain.def.package_root()),
                    name,
                    namespace,
                ),
                (None, Root::Lexical) => self.first_segment(chain, name, namespace),
            };
            let Some(found) = found else { break };
            steps.push(found);
        }
        steps
    }

    fn first_segment(
        &mut self,
        chain: &Chain,
        name: Symbol,
        namespace: Namespace,
    ) -> Option<Found> {
        match (name.as_str(), namespace) {
            ("crate", Namespace::Type) => Some(Found::public(Res::Def(chain.def.package_root()))),
            ("self", Namespace::Type) => Some(Found::public(Res::Def(chain.def.module()))),
            ("super", Namespace::Type) => parent_module(chain.def.module()),
            _ => self.lexical(chain, name, namespace),
        }
    }

    /// What the whole of `path` stands for, seen from the scope `from`.
    pub fn simple(&mut self, from: DefId, path: &SimplePath, namespace: Namespace) -> Option<Res> {
        let steps = self.walk(chain(self.db, from), path.root, &path.segments, namespace);
        steps.last().filter(|_| steps.len() == path.segments.len()).map(|found| found.res)
    }
}

pub(crate) fn primitive(name: Symbol) -> Option<Found> {
    Primitive::from_name(name.as_str()).map(|primitive| Found::public(Res::Primitive(primitive)))
}

fn parent_module(module: DefId) -> Option<Found> {
    module.parent().map(|parent| Found::public(Res::Def(parent.module())))
}
