//! Glob imports. Rather than copy names, a scope keeps the list of scopes that its globs reach.
//!
//! Many modules often import from one that re-exports them all. They share the list of what lies
//! behind it, which keeps the total linear.

use std::sync::Arc;

use riddle_base::{Db, DefId, Symbol, query};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Found, MAX_REEXPORTS, Resolver, chain};
use crate::outline::{Import, ImportId, Namespace, Scope, scope};
use crate::{Res, Visibility};

/// Up to this many globs or scopes are searched one by one.
const FEW: usize = 8;

/// Each glob of one scope that has been resolved, with its module or enum.
pub(super) type Targets = Vec<(u32, DefId)>;

/// The scopes that some globs lead to.
#[derive(Debug, Default, PartialEq, Eq)]
struct Reach {
    /// Nearer ones first.
    sources: Vec<Source>,
    /// The positions of the sources that have each name. Empty if there are few of them.
    by_name: FxHashMap<Symbol, SmallVec<[u32; 2]>>,
    /// The sources that import something under another name.
    renaming: Vec<Arc<Scope>>,
    /// A glob on the way failed, so any name might have come through it.
    is_incomplete: bool,
    is_too_deep: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Source {
    scope: Arc<Scope>,
    /// The importing scope's own glob that leads here, unless the list is shared.
    glob: Option<u32>,
    /// The narrowest of the globs on the way.
    visibility: Visibility,
    /// How many globs lie on the way.
    depth: u32,
}

impl Reach {
    fn indexed(self) -> Self {
        let scopes = || self.sources.iter().map(|source| &source.scope);
        let renames = |scope: &&Arc<Scope>| scope.imports.iter().any(Import::renames);
        let mut by_name = FxHashMap::<_, SmallVec<_>>::default();
        for (position, scope) in (0..).zip(scopes()).filter(|_| self.sources.len() > FEW) {
            scope.names.keys().for_each(|&name| by_name.entry(name).or_default().push(position));
        }
        Reach { by_name, renaming: scopes().filter(renames).cloned().collect(), ..self }
    }

    /// The sources that may have `name`.
    fn with(&self, name: Symbol) -> impl Iterator<Item = &Source> {
        let all = if self.by_name.is_empty() { &self.sources[..] } else { &[] };
        let listed = self.by_name.get(&name).into_iter().flatten();
        all.iter().chain(listed.map(|&position| &self.sources[position as usize]))
    }
}

#[query]
fn glob_targets(db: &dyn Db, def: DefId) -> Targets {
    Resolver::following_globs(db).targets(scope(db, def))
}

/// What all the globs of one scope reach.
#[query]
fn own_reach(db: &dyn Db, def: DefId) -> Reach {
    Resolver::following_globs(db).reach(scope(db, def), def, Vec::new()).indexed()
}

/// What a glob of `target` reaches, where `viewer` is the innermost module around both its ends.
#[query]
fn shared_reach(db: &dyn Db, target: DefId, viewer: DefId) -> Reach {
    let scope = scope(db, target);
    let first =
        Source { scope: scope.clone(), glob: None, visibility: Visibility::Public, depth: 1 };
    Resolver::following_globs(db).reach(scope, viewer, vec![first]).indexed()
}

/// The lists that the globs of `scope` lead to, each shared one with its glob.
fn reaches<'db>(db: &'db dyn Db, scope: &Scope) -> SmallVec<[(Option<u32>, &'db Reach); 2]> {
    match scope.globs.len() {
        0 => SmallVec::new(),
        1..=FEW => {
            let shared = |&(glob, target): &(u32, DefId)| {
                let common = target.ancestors().find(|&outer| scope.def.is_within(outer));
                (Some(glob), shared_reach(db, target, common.unwrap_or(scope.def.package_root())))
            };
            glob_targets(db, scope.def).iter().map(shared).collect()
        }
        _ => smallvec![(None, own_reach(db, scope.def))],
    }
}

/// Every scope that the globs of `scope` reach; some appear twice.
pub(super) fn globbed<'db>(db: &'db dyn Db, scope: &Scope) -> impl Iterator<Item = &'db Scope> {
    reaches(db, scope).into_iter().flat_map(|(_, reach)| &reach.sources).map(|each| &*each.scope)
}

/// Those of [`globbed`] that import something under another name.
pub(super) fn renaming<'db>(db: &'db dyn Db, scope: &Scope) -> impl Iterator<Item = &'db Scope> {
    reaches(db, scope).into_iter().flat_map(|(_, reach)| &reach.renaming).map(|each| &**each)
}

/// Whether a glob of `scope`, or one behind it, has failed.
pub(super) fn has_failed_glob(db: &dyn Db, scope: &Scope) -> bool {
    !scope.globs.is_empty() && glob_targets(db, scope.def).len() < scope.globs.len()
        || reaches(db, scope).iter().any(|(_, reach)| reach.is_incomplete)
}

pub(super) fn globs_nest_too_deep(db: &dyn Db, scope: &Scope) -> bool {
    reaches(db, scope).iter().any(|(_, reach)| reach.is_too_deep)
}

fn narrower(left: Visibility, right: Visibility) -> Visibility {
    match left {
        Visibility::Within(module) if right.is_visible_from(module) => left,
        _ => right,
    }
}

/// Keeps the nearest of the meanings of a name, and notes a rival that is as near.
fn prefer(best: &mut Option<(Found, u32)>, found: Found, depth: u32) {
    match (best.as_mut().filter(|(_, nearest)| *nearest == depth), found.res) {
        (None, _) => *best = Some((found, depth)),
        (Some((first, _)), Res::Def(def)) if first.res != found.res => first.rival = Some(def),
        (Some((first, _)), _) if found.visibility == Visibility::Public => {
            first.visibility = Visibility::Public;
        }
        _ => {}
    }
}

impl<'db> Resolver<'db> {
    fn following_globs(db: &'db dyn Db) -> Self {
        Resolver { glob_targets: Some(FxHashMap::default()), ..Resolver::recursive(db) }
    }

    pub(super) fn through_globs(
        &mut self,
        scope: &Scope,
        name: Symbol,
        namespace: Namespace,
    ) -> Option<Found> {
        if scope.globs.is_empty() {
            return None;
        }
        let unmemoised =
            self.glob_targets.is_some().then(|| self.reach(scope, scope.def, Vec::new()));
        let reaches = match &unmemoised {
            Some(reach) => smallvec![(None, reach)],
            None => reaches(self.db, scope),
        };
        let mut best: Option<(Found, u32)> = None;
        for (glob, reach) in reaches {
            for source in reach.with(name).filter(|source| source.scope.def != scope.def) {
                if best.is_some_and(|(_, depth)| depth < source.depth) {
                    break;
                }
                if let Some(found) = self.explicit(&source.scope, name, namespace)
                    && found.visibility.is_visible_from(scope.def)
                    && let Some(index) = glob.or(source.glob)
                {
                    let way = narrower(source.visibility, scope.imports[index as usize].visibility);
                    let visibility = narrower(found.visibility, way);
                    let glob = Some(ImportId { scope: scope.def, index });
                    prefer(&mut best, Found { visibility, glob, ..found }, source.depth);
                }
            }
        }
        best.map(|(found, _)| found)
    }

    /// Follows the globs that `viewer` can see from `origin`, which `sources` holds if it counts.
    fn reach(&mut self, origin: &Scope, viewer: DefId, sources: Vec<Source>) -> Reach {
        let (mut via, mut next) = (sources.first().cloned(), sources.len());
        let mut found = Reach { sources, ..Reach::default() };
        let mut seen = FxHashSet::from_iter([origin.def]);
        loop {
            let from = via.as_ref().map_or(origin, |source| &source.scope);
            let targets = self.targets(from);
            found.is_incomplete |= from.is_lost || targets.len() < from.globs.len();
            for (index, target) in targets {
                let own = from.imports[index as usize].visibility;
                if !own.is_visible_from(viewer) || !seen.insert(target) {
                    continue;
                }
                let (glob, visibility, depth) = match &via {
                    Some(via) => (via.glob, narrower(own, via.visibility), via.depth + 1),
                    None => (Some(index), own, 1),
                };
                if depth > MAX_REEXPORTS {
                    return Reach { is_incomplete: true, is_too_deep: true, ..found };
                }
                let scope = scope(self.db, target).clone();
                found.sources.push(Source { scope, glob, visibility, depth });
            }
            via = found.sources.get(next).cloned();
            next += 1;
            if via.is_none() {
                return found;
            }
        }
    }

    /// One glob's path may start with a name that another brings in, so this repeats while it
    /// makes progress. A nested call for the same scope gets what is known so far.
    fn targets(&mut self, scope: &Scope) -> Targets {
        if scope.globs.is_empty() {
            return Targets::new();
        }
        let table = self.glob_targets.get_or_insert_default();
        if let Some(known) = table.get(&scope.def) {
            return known.clone();
        }
        table.insert(scope.def, Targets::new());
        let chain = chain(self.db, scope.def);
        let mut pending = scope.globs.clone();
        loop {
            let before = pending.len();
            pending.retain(|&index| {
                let path = &scope.imports[index as usize].path;
                let steps = self.walk(chain, path.root, &path.segments, Namespace::Type);
                let target = steps.get(path.segments.len() - 1).and_then(|last| last.container());
                let known = self.glob_targets.get_or_insert_default().entry(scope.def).or_default();
                known.extend(target.map(|target| (index, target)));
                // An import that failed may have lacked only this glob.
                self.imports.retain(|_, result| result.is_none());
                target.is_none()
            });
            if pending.is_empty() || pending.len() == before {
                return self.glob_targets.get_or_insert_default()[&scope.def].clone();
            }
        }
    }
}
