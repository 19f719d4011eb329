//! Glob imports. Rather than copy names, a scope keeps the list of scopes that its globs reach.

use std::sync::Arc;

use riddle_base::{Db, DefId, Symbol, query};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Found, Resolver, chain};
use crate::outline::{ImportId, Namespace, Scope, scope};
use crate::{Res, Visibility};

/// Each glob of one scope that has been resolved, with its module or enum.
pub(super) type Targets = Vec<(u32, DefId)>;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct GlobSources {
    /// Nearer ones first.
    pub sources: Vec<GlobSource>,
    /// A glob on the way failed, so any name might have come through it.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct GlobSource {
    pub scope: Arc<Scope>,
    /// The importing scope's own glob that leads here.
    glob: ImportId,
    /// The narrowest of the globs on the way.
    visibility: Visibility,
    /// How many globs lie on the way.
    depth: u32,
}

#[query]
pub(super) fn glob_sources(db: &dyn Db, def: DefId) -> GlobSources {
    let mut resolver =
        Resolver { glob_targets: Some(FxHashMap::default()), ..Resolver::recursive(db) };
    resolver.find_sources(scope(db, def))
}

fn narrower(left: Visibility, right: Visibility) -> Visibility {
    match left {
        Visibility::Within(module) if right.is_visible_from(module) => left,
        _ => right,
    }
}

impl Resolver<'_> {
    pub(super) fn through_globs(
        &mut self,
        scope: &Scope,
        name: Symbol,
        namespace: Namespace,
    ) -> Option<Found> {
        if scope.globs.is_empty() {
            return None;
        }
        let unmemoised = self.glob_targets.is_some().then(|| self.find_sources(scope));
        let sources = unmemoised.as_ref().unwrap_or_else(|| glob_sources(self.db, scope.def));
        let mut best: Option<(Found, u32)> = None;
        for source in &sources.sources {
            if best.is_some_and(|(_, depth)| depth < source.depth) {
                break;
            }
            let found = self.explicit(&source.scope, name, namespace);
            let Some(found) = found.filter(|found| found.visibility.is_visible_from(scope.def))
            else {
                continue;
            };
            let visibility = narrower(found.visibility, source.visibility);
            match (&mut best, found.res) {
                (None, _) => {
                    best =
                        Some((Found { visibility, glob: Some(source.glob), ..found }, source.depth))
                }
                (Some((first, _)), Res::Def(def)) if first.res != found.res => {
                    first.rival = Some(def)
                }
                (Some((first, _)), _) if visibility == Visibility::Public => {
                    first.visibility = visibility
                }
                _ => {}
            }
        }
        best.map(|(found, _)| found)
    }

    fn find_sources(&mut self, origin: &Scope) -> GlobSources {
        let mut found = GlobSources::default();
        let mut seen = FxHashSet::from_iter([origin.def]);
        let mut via: Option<GlobSource> = None;
        for next in 0.. {
            let from = via.as_ref().map_or(origin, |source| &source.scope);
            let targets = self.targets(from);
            found.is_incomplete |= from.is_lost || targets.len() < from.globs.len();
            for (index, target) in targets {
                let own = from.imports[index as usize].visibility;
                if own.is_visible_from(origin.def) && seen.insert(target) {
                    let (glob, visibility, depth) = match &via {
                        Some(via) => (via.glob, narrower(own, via.visibility), via.depth + 1),
                        None => (ImportId { scope: origin.def, index }, own, 1),
                    };
                    let scope = scope(self.db, target).clone();
                    found.sources.push(GlobSource { scope, glob, visibility, depth });
                }
            }
            via = found.sources.get(next).cloned();
            if via.is_none() {
                break;
            }
        }
        found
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
