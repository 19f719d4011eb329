//! Runs the analysis over everything that some packages reach.

mod coercions;
mod collectable;
mod dynamic;
mod partial;
mod solve;

use riddle_base::{Db, DefId, DefKind, Package, PackageKind, par_map};
use riddle_hir::{anon_consts, has_body, package_items};
use riddle_mir::{Local, Place, ProjectionKind};
use riddle_mono::{Instance, InstanceGraph, InstanceKind, identity, partial_graph};
use rustc_hash::FxHashMap;

use crate::body::{self, Escape, Verdict};
pub use coercions::Coercions;
pub use collectable::Obstacle;
pub use dynamic::Dispatch;
use partial::Affected;
pub use partial::{Coercion, DynamicCall, Part};
pub use solve::{Rule, Solution};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether there is a collected heap to promote to.
    pub gc: bool,
}

/// A local that lives on the collected heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Promotion {
    pub local: Local,
    /// The fields that outlive its scope and so are not dropped. An empty path is the whole local.
    pub paths: Vec<Vec<u32>>,
}

/// What becomes of storage that a reference outlives.
pub enum Fate {
    Promoted,
    /// Only C may keep the reference, and the value cannot be promoted.
    Stays,
    NoCollector,
    AtCompileTime,
    NotCollectable(Obstacle),
}

/// The summaries, errors and promotions of one program.
pub struct Analysis<'db> {
    pub(crate) options: Options,
    /// The first `root_count` instances are the packages' own bodies, each with its own parameters.
    pub(crate) graph: InstanceGraph,
    pub(crate) root_count: usize,
    pub(crate) coercions: Coercions,
    pub(crate) solution: Solution,
    /// By position in the graph, for the instances that have any findings.
    pub(crate) verdicts: Vec<(usize, &'db Verdict)>,
    promotions: FxHashMap<Instance, Vec<Promotion>>,
}

/// Works on every thread, so call it outside queries. Bodies with errors count as having no flows.
pub fn analyze<'db>(db: &'db dyn Db, packages: &[Package], options: Options) -> Analysis<'db> {
    let items: Vec<DefId> =
        packages.iter().flat_map(|&it| package_items(db, it)).copied().collect();
    run(db, &Part::whole(&items), options).0
}

/// `None` if the earlier findings about the rest of the program may no longer hold.
pub fn analyze_part<'db>(
    db: &'db dyn Db,
    part: &Part<'_>,
    options: Options,
) -> Option<Analysis<'db>> {
    let (analysis, affected) = run(db, part, options);
    affected.is_unchanged(db, part, &analysis).then_some(analysis)
}

fn run<'db>(db: &'db dyn Db, part: &Part<'_>, options: Options) -> (Analysis<'db>, Affected) {
    let roots = par_map(db, part.items, |db, &item| bodies_of(db, item)).concat();
    let is_open = |instance| (part.settled)(instance).is_none();
    let look_ahead = |db: &dyn Db, instance| solve::look_ahead(db, instance, false);
    let graph = partial_graph(db, &[&roots, part.instances].concat(), &is_open, &look_ahead);
    let usable = if graph.diagnostics.is_empty() { graph.instances.len() } else { 0 };
    let instances: Vec<Instance> = graph.instances.iter().take(usable).copied().collect();
    let coercions = Coercions::gather(db, &instances, part.coercions);
    let affected = Affected::new(db, part, &instances);
    let calls = affected.calls(part).into_iter().map(|(call, _)| call.target());
    let targets = instances.iter().copied().map(body::Target::Instance).chain(calls);
    let solution = Solution::solve(db, targets.collect(), roots.len(), &coercions, part.settled);

    let positions: Vec<usize> = (0..instances.len()).collect();
    let has_findings = par_map(db, &positions, |db, &index| {
        is_checked(db, instances[index], index < roots.len())
            && !body::verdict(db, instances[index], solution.inputs(index)).is_clean()
    });
    let verdicts = (positions.into_iter().filter(|&index| has_findings[index]))
        .map(|index| (index, body::verdict(db, instances[index], solution.inputs(index))))
        .collect();
    let (root_count, promotions) = (roots.len(), FxHashMap::default());
    let mut analysis =
        Analysis { options, graph, root_count, coercions, solution, verdicts, promotions };
    analysis.promotions = (analysis.verdicts.iter())
        .map(|&(index, verdict)| {
            (instances[index], analysis.promote(db, instances[index], verdict))
        })
        .collect();
    (analysis, affected)
}

/// Does the part of the analysis of `item` that needs no other body. It is optional, and quickest
/// just after the item's MIR is built.
pub fn prepare(db: &dyn Db, item: DefId) {
    bodies_of(db, item).into_iter().for_each(|instance| solve::look_ahead(db, instance, true));
}

/// The instances by which the code of one item is checked, used or not.
fn bodies_of(db: &dyn Db, item: DefId) -> Vec<Instance> {
    let mut defs = anon_consts(db, item);
    defs.extend(has_body(db, item).then_some(item));
    let mut next = 0;
    while let Some(&def) = defs.get(next) {
        let closures = riddle_mir::mir(db, def).into_iter().flat_map(|body| &body.closures);
        defs.extend(closures.map(|captures| captures.closure));
        next += 1;
    }
    let unique: indexmap::IndexSet<DefId> = defs.into_iter().collect();
    unique.into_iter().map(|def| identity(db, def)).collect()
}

/// Whether the loans of `instance` need checking. Those of `std` depend on the program only where
/// it is generic, and a constant expression in a function has none.
fn is_checked(db: &dyn Db, instance: Instance, is_root: bool) -> bool {
    let in_std = |def| db.package_of(def).kind(db) == PackageKind::Std;
    let varies = match instance.kind() {
        InstanceKind::Item(def) => !instance.args().is_empty() || !in_std(def),
        InstanceKind::Promoted(def, _) => def.kind() != DefKind::Function && !in_std(def),
        InstanceKind::CallAdapter(_) => true,
        _ => false,
    };
    is_root || varies && instance.is_concrete()
}

/// Whether the compiler may have to run `instance` itself.
fn may_run_at_compile_time(db: &dyn Db, instance: Instance) -> bool {
    let is_const_fun =
        |def: DefId| def.kind() == DefKind::Function && riddle_hir::function(db, def).is_const;
    instance.is_constant() || instance.def().is_some_and(is_const_fun)
}

impl Analysis<'_> {
    /// The locals of `instance` that go on the collected heap.
    pub fn promotions(&self, instance: Instance) -> &[Promotion] {
        self.promotions.get(&instance).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn fate(&self, db: &dyn Db, instance: Instance, escape: &Escape) -> Fate {
        let body = riddle_mono::body(db, instance).expect("only a body has findings").mir;
        let obstacle = || self.coercions.obstacle(db, instance.env(), escape.owner.ty(body));
        let refusal = match self.options.gc {
            _ if may_run_at_compile_time(db, instance) => Some(Fate::AtCompileTime),
            true => obstacle().map(Fate::NotCollectable),
            false => Some(Fate::NoCollector),
        };
        refusal.map_or(Fate::Promoted, |fate| if escape.end.is_some() { fate } else { Fate::Stays })
    }

    fn promote(&self, db: &dyn Db, instance: Instance, verdict: &Verdict) -> Vec<Promotion> {
        let promoted = |escape: &&Escape| matches!(self.fate(db, instance, escape), Fate::Promoted);
        let escapes = verdict.escapes.iter().filter(promoted);
        let mut places: Vec<_> = escapes.map(|it| (it.owner.local, field_path(it.owner))).collect();
        places.sort();
        places.dedup_by(|inner, outer| inner.0 == outer.0 && inner.1.starts_with(&outer.1));
        let promotion = |places: &[(Local, Vec<u32>)]| Promotion {
            local: places[0].0,
            paths: places.iter().map(|(_, path)| path.clone()).collect(),
        };
        places.chunk_by(|a, b| a.0 == b.0).map(promotion).collect()
    }
}

fn field_path(place: Place) -> Vec<u32> {
    let field = |kind| if let ProjectionKind::Field(index) = kind { Some(index) } else { None };
    place.projections.iter().filter_map(|step| field(step.kind)).collect()
}
