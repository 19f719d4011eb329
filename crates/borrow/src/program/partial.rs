//! Analyses part of a program, against what an earlier analysis found for the rest.
//!
//! The earlier findings stay true as long as every summary that they used does. Those of functions
//! are the caller's to compare. Those of dynamic calls, which change when a coercion comes or goes,
//! are worked out again here.

use riddle_base::{Db, DefId};
use riddle_mono::{Instance, InstanceGraph, InstanceKind, Vtable};
use riddle_types::{Args, ParamEnv, Ty};
use rustc_hash::FxHashSet;

use super::{Analysis, Fate, Promotion};
use crate::body::{Target, Verdict, reified};
use crate::summary::Summary;

/// One way in which a body adds to what dynamic calls can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coercion {
    Erase(Vtable),
    Upcast(Ty, Ty),
    /// A function becomes a pointer with these parameters and result.
    Reify(Args, Instance),
}

/// A call whose callee is chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DynamicCall {
    Virtual(Instance),
    Pointer(Args),
}

/// The code to analyse, and what is known of the rest.
pub struct Part<'a> {
    /// Items whose bodies are checked with their own parameters.
    pub items: &'a [DefId],
    pub instances: &'a [Instance],
    /// The summary of an instance that need not be looked at again.
    pub settled: &'a (dyn Fn(Instance) -> Option<Summary> + Sync),
    /// The coercions that settled instances make.
    pub coercions: &'a [Coercion],
    /// The coercions that the other instances used to make.
    pub withdrawn: &'a [Coercion],
    pub dynamic_calls: &'a [(DynamicCall, Summary)],
    /// The `dyn` types that could not be promoted; `None` if no earlier finding depends on that.
    pub obstructed: Option<&'a [Ty]>,
}

impl<'a> Part<'a> {
    /// All that `items` reach, with nothing known beforehand.
    pub fn whole(items: &'a [DefId]) -> Self {
        Self {
            items,
            instances: &[],
            settled: &|_| None,
            coercions: &[],
            withdrawn: &[],
            dynamic_calls: &[],
            obstructed: None,
        }
    }
}

impl Coercion {
    pub fn all_in(db: &dyn Db, instance: Instance) -> Vec<Coercion> {
        let body = riddle_mono::body(db, instance).filter(|_| instance.is_concrete());
        let Some(links) = body.map(|body| body.links) else { return Vec::new() };
        let erased = links.vtables.iter().map(|&(vtable, _)| Coercion::Erase(vtable));
        let upcasts = links.upcasts.iter().map(|&(from, to)| Coercion::Upcast(from, to));
        let pointers =
            reified(db, instance).into_iter().map(|(sig, to, _)| Coercion::Reify(sig, to));
        erased.chain(upcasts).chain(pointers).collect()
    }
}

impl DynamicCall {
    pub(super) fn target(self) -> Target {
        match self {
            DynamicCall::Virtual(call) => Target::Instance(call),
            DynamicCall::Pointer(sig) => Target::Pointer(sig),
        }
    }
}

/// The `dyn` types and pointer signatures whose candidates may have changed.
#[derive(Default)]
pub(super) struct Affected {
    objects: FxHashSet<Ty>,
    pointers: FxHashSet<Args>,
}

impl Affected {
    pub fn new(db: &dyn Db, part: &Part<'_>, instances: &[Instance]) -> Self {
        let mut affected = Self::default();
        if part.dynamic_calls.is_empty() && part.obstructed.is_none() {
            return affected;
        }
        let made = instances.iter().flat_map(|&instance| Coercion::all_in(db, instance));
        let upcasts = part.coercions.iter().filter(|it| matches!(it, Coercion::Upcast(..)));
        for coercion in made.chain(part.withdrawn.iter().chain(upcasts).copied()) {
            match coercion {
                Coercion::Erase(Vtable { object, .. }) | Coercion::Upcast(_, object) => {
                    affected.objects.insert(object)
                }
                Coercion::Reify(sig, _) => affected.pointers.insert(sig),
            };
        }
        affected
    }

    pub fn calls(&self, part: &Part<'_>) -> Vec<(DynamicCall, Summary)> {
        let is_affected = |call| match call {
            DynamicCall::Virtual(call) => self.objects.contains(&call.args()[0]),
            DynamicCall::Pointer(sig) => self.pointers.contains(sig),
        };
        part.dynamic_calls.iter().copied().filter(|&(call, _)| is_affected(call)).collect()
    }

    /// Whether all that the settled instances took from dynamic calls is as it was.
    pub fn is_unchanged(&self, db: &dyn Db, part: &Part<'_>, analysis: &Analysis<'_>) -> bool {
        let solution = &analysis.solution;
        let same_summary = |&(call, summary): &(DynamicCall, Summary)| {
            let index = solution.targets.get_index_of(&call.target());
            index.is_some_and(|index| solution.summaries[index] == summary)
        };
        let same_obstacles = |obstructed: &[Ty]| {
            self.objects
                .iter()
                .all(|&ty| analysis.is_obstructed(db, ty) == obstructed.contains(&ty))
        };
        self.calls(part).iter().all(same_summary) && part.obstructed.is_none_or(same_obstacles)
    }
}

impl Analysis<'_> {
    /// The instances that were analysed, and which of them each one names.
    pub fn graph(&self) -> &InstanceGraph {
        &self.graph
    }

    /// The instances that were analysed, rather than settled. Dynamic calls are left out.
    pub fn summaries(&self) -> impl Iterator<Item = (Instance, Summary)> {
        let all = self.graph.instances.iter().copied().zip(self.solution.summaries.iter().copied());
        all.filter(|(instance, _)| !matches!(instance.kind(), InstanceKind::Virtual(_)))
    }

    pub fn dynamic_calls(&self) -> impl Iterator<Item = (DynamicCall, Summary)> {
        let all = self.solution.targets.iter().zip(&self.solution.summaries);
        all.filter_map(|(&target, &summary)| match target {
            Target::Pointer(sig) => Some((DynamicCall::Pointer(sig), summary)),
            Target::Instance(call) if matches!(call.kind(), InstanceKind::Virtual(_)) => {
                Some((DynamicCall::Virtual(call), summary))
            }
            _ => None,
        })
    }

    /// Whether a value that is erased to `object` has a destructor that promotion would skip.
    pub fn is_obstructed(&self, db: &dyn Db, object: Ty) -> bool {
        self.coercions.obstacle(db, ParamEnv::CONCRETE, object).is_some()
    }

    /// Whether a reference outlives any storage, so that what can be promoted matters.
    pub fn has_escapes(&self) -> bool {
        self.verdicts.iter().any(|(_, verdict)| !verdict.escapes.is_empty())
    }

    /// Whether every fault lies in the own body of one of the items, and owes nothing to what the
    /// program erases to `dyn`. Then explaining it needs only what that body reaches.
    pub fn has_only_local_faults(&self, db: &dyn Db) -> bool {
        let is_local = |&(index, verdict): &(usize, &Verdict)| {
            let (instance, is_root) = (self.graph.instances[index], index < self.root_count);
            let escapes = verdict.escapes.iter().all(|it| match self.fate(db, instance, it) {
                Fate::Promoted | Fate::Stays => true,
                Fate::NoCollector | Fate::AtCompileTime => is_root,
                Fate::NotCollectable(obstacle) => is_root && obstacle.erased_at.is_none(),
            });
            escapes && (is_root || verdict.conflicts.is_empty() && verdict.breaches.is_empty())
        };
        self.graph.diagnostics.is_empty() && self.verdicts.iter().all(is_local)
    }

    /// Supplies the promotions of a settled instance.
    pub fn settle_promotions(&mut self, instance: Instance, promotions: Vec<Promotion>) {
        self.promotions.insert(instance, promotions);
    }
}
