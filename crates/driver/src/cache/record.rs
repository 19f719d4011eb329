//! Makes a [`Base`] of a whole build.

use indexmap::IndexMap;
use riddle_base::{Db, DefId, Package, beside, par_map};
use riddle_borrow::{Analysis, Coercion, DynamicCall, Summary};
use riddle_lir::Item;
use riddle_mono::{Instance, InstanceKind};
use riddle_types::{Fold, Ty, TyFlags, TyKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Key;
use super::base::{Base, Node, StoredCall, StoredCoercion, StoredPromotion, Use};
use super::finding::Finding;
use super::inputs::Inputs;
use super::items::{self, Items, Positions};
use super::tables::{Encoder, TyRef};
use crate::build::{Lowered, Outside};
use crate::check::Findings;

/// What became of the functions of a build, taken before they go to the backend.
#[derive(Default)]
pub(crate) struct Code {
    /// With its flags if it is defined.
    functions: Vec<(riddle_lower::Origin, Option<u8>, bool)>,
    inlinings: Vec<(Instance, Instance)>,
}

impl Code {
    pub fn of(lowered: &Lowered) -> Self {
        let defined = lowered.program.definitions.iter().filter_map(|definition| match &definition
            .item
        {
            Item::Function(function) => Some((function.symbol, function.signature.flags.bits())),
            Item::Data(_) => None,
        });
        let (defined, mut code): (FxHashMap<_, _>, _) = (defined.collect(), Self::default());
        // The functions without an origin are the roots, which every build makes again.
        for inlining in &lowered.inlining {
            let Some(&origin) = lowered.origins.get(&inlining.function) else { continue };
            code.functions.push((
                origin,
                defined.get(&inlining.function).copied(),
                inlining.is_small,
            ));
            let callees = inlining.inlined.iter().filter_map(|callee| lowered.origins.get(callee));
            code.inlinings.extend(callees.map(|callee| (callee.instance, origin.instance)));
        }
        code
    }
}

/// All that goes into a [`Base`], besides the borrow analysis.
pub(crate) struct Work<'a> {
    pub packages: &'a [Package],
    pub inputs: Inputs,
    pub findings: &'a Findings,
    pub code: Code,
    pub objects: Vec<Key>,
    pub outside: Outside,
}

impl<'a> Work<'a> {
    /// Of a check that compiled nothing.
    pub fn checked(packages: &'a [Package], inputs: Inputs, findings: &'a Findings) -> Self {
        let (code, objects, outside) = Default::default();
        Self { packages, inputs, findings, code, objects, outside }
    }
}

#[derive(Default)]
struct Recorder {
    encoder: Encoder,
    summaries: indexmap::IndexSet<Summary, FxBuildHasher>,
    nodes: IndexMap<Instance, Node, FxBuildHasher>,
}

impl Base {
    pub fn record(db: &dyn Db, analysis: &Analysis<'_>, work: Work<'_>) -> Self {
        let Work { packages, inputs, findings, code, objects, outside } = work;
        let mut recorder = Recorder::default();
        let positions = items::positions(db, packages);
        let (surveys, (uses, calls)) = beside(
            db,
            |db| items::survey(db, packages, &positions),
            || {
                recorder.add_nodes(analysis, &code);
                (uses(db, recorder.nodes.keys().copied(), &positions), recorder.calls(analysis))
            },
        );
        let coercions = recorder.coercions(db, analysis);
        let mut encode = |found| Finding::encode(db, &mut recorder.encoder, found);
        Self {
            item_findings: (findings.in_items.iter())
                .map(|(item, found)| (positions[item], encode(found)))
                .collect(),
            package_findings: findings.in_packages.iter().map(encode).collect(),
            items: Items::record(db, surveys, &positions, &mut recorder.encoder),
            inlinings: recorder.inlinings(&code),
            promotions: recorder.promotions(analysis),
            dynamic_calls: recorder.dynamic_calls(analysis),
            obstructed: analysis
                .has_escapes()
                .then(|| recorder.obstructed(db, analysis, &coercions)),
            coercions: coercions
                .into_iter()
                .map(|(node, it)| (node, recorder.coercion(it)))
                .collect(),
            exports: recorder.encoder.defs(&outside.exports),
            libraries: outside.libraries,
            summaries: recorder.summaries.iter().map(|summary| summary.to_pairs()).collect(),
            nodes: recorder.nodes.into_values().collect(),
            tables: recorder.encoder.tables,
            uses,
            calls,
            inputs,
            objects,
        }
    }
}

impl Recorder {
    fn summary(&mut self, summary: Summary) -> u32 {
        self.summaries.insert_full(summary).0 as u32
    }

    fn position(&self, instance: Instance) -> u32 {
        self.nodes.get_index_of(&instance).expect("every instance has a node") as u32
    }

    fn add_nodes(&mut self, analysis: &Analysis<'_>, code: &Code) {
        for (instance, summary) in analysis.summaries() {
            self.nodes.entry(instance).or_default().summary = Some(self.summary(summary));
        }
        for &(origin, flags, is_small) in &code.functions {
            let node = self.nodes.entry(origin.instance).or_default();
            match origin.is_callback {
                true => node.has_callback = true,
                false => (node.flags, node.is_small) = (flags, is_small),
            }
        }
        for (&instance, node) in &mut self.nodes {
            node.hash = instance.stable_hash();
            node.instance = instance.is_concrete().then(|| self.encoder.instance(instance));
        }
        self.nodes.sort_unstable_by(|_, a, _, b| a.hash.cmp(&b.hash));
    }

    fn calls(&self, analysis: &Analysis<'_>) -> Vec<(u32, u32)> {
        let graph = analysis.graph();
        let node = |instance| self.nodes.get_index_of(instance).map(|node| node as u32);
        let nodes: Vec<Option<u32>> = graph.instances.iter().map(node).collect();
        let calls = nodes.iter().zip(graph.edges.iter()).flat_map(|(&caller, callees)| {
            let nodes = &nodes;
            callees.iter().filter_map(move |&callee| caller.zip(nodes[callee as usize]))
        });
        calls.collect()
    }

    fn inlinings(&self, code: &Code) -> Vec<(u32, u32)> {
        let edge = |&(callee, caller): &(Instance, Instance)| {
            (self.position(callee), self.position(caller))
        };
        let mut edges: Vec<_> = code.inlinings.iter().map(edge).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn promotions(&self, analysis: &Analysis<'_>) -> Vec<(u32, Vec<StoredPromotion>)> {
        let stored = |it: &riddle_borrow::Promotion| (it.local.as_u32(), it.paths.clone());
        let concrete = (0..).zip(self.nodes.keys()).filter(|(_, instance)| instance.is_concrete());
        let all = concrete.map(|(node, &instance)| {
            (node, Vec::from_iter(analysis.promotions(instance).iter().map(stored)))
        });
        all.filter(|(_, promotions)| !promotions.is_empty()).collect()
    }

    fn coercions(&self, db: &dyn Db, analysis: &Analysis<'_>) -> Vec<(u32, Coercion)> {
        let instances: Vec<Instance> = analysis.summaries().map(|(instance, _)| instance).collect();
        let made = par_map(db, &instances, |db, &instance| Coercion::all_in(db, instance));
        let of_each = instances.into_iter().zip(made);
        of_each
            .flat_map(|(instance, made)| {
                made.into_iter().map(move |it| (self.position(instance), it))
            })
            .collect()
    }

    fn coercion(&mut self, coercion: Coercion) -> StoredCoercion {
        let encoder = &mut self.encoder;
        match coercion {
            Coercion::Erase(vtable) => {
                StoredCoercion::Erase(encoder.ty(vtable.concrete), encoder.ty(vtable.object))
            }
            Coercion::Upcast(from, to) => StoredCoercion::Upcast(encoder.ty(from), encoder.ty(to)),
            Coercion::Reify(sig, function) => {
                StoredCoercion::Reify(encoder.list(sig), encoder.instance(function))
            }
        }
    }

    /// A call whose types hold parameters has no candidates, whatever the program coerces.
    fn dynamic_calls(&mut self, analysis: &Analysis<'_>) -> Vec<(StoredCall, u32)> {
        let stored = |(call, summary)| {
            let call = match call {
                DynamicCall::Virtual(call) => {
                    StoredCall::Virtual(call.is_concrete().then(|| self.encoder.instance(call))?)
                }
                DynamicCall::Pointer(sig) => {
                    StoredCall::Pointer((!sig.has_params()).then(|| self.encoder.list(sig))?)
                }
            };
            Some((call, self.summary(summary)))
        };
        analysis.dynamic_calls().filter_map(stored).collect()
    }

    fn obstructed(
        &mut self,
        db: &dyn Db,
        analysis: &Analysis<'_>,
        coercions: &[(u32, Coercion)],
    ) -> Vec<TyRef> {
        let object = |&(_, coercion): &(u32, Coercion)| match coercion {
            Coercion::Erase(riddle_mono::Vtable { object, .. }) | Coercion::Upcast(_, object) => {
                Some(object)
            }
            Coercion::Reify(..) => None,
        };
        let objects: FxHashSet<Ty> = coercions.iter().filter_map(object).collect();
        objects
            .into_iter()
            .filter(|&ty| analysis.is_obstructed(db, ty))
            .map(|ty| self.encoder.ty(ty))
            .collect()
    }
}

/// Which items each instance is made from.
fn uses(db: &dyn Db, instances: impl Iterator<Item = Instance>, items: &Positions) -> Vec<Use> {
    let (mut uses, mut parts, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let mut is_sealed: FxHashMap<DefId, bool> = FxHashMap::default();
    for (node, instance) in (0..).zip(instances) {
        parts.extend(
            instance.def().map(|def| (def, matches!(instance.kind(), InstanceKind::Promoted(..)))),
        );
        instance.args().iter().for_each(|&arg| closures_in(arg, &mut seen, &mut parts));
        seen.clear();
        for (def, is_promoted) in parts.drain(..) {
            let owner = riddle_hir::span_owner(def);
            let Some(&item) = items.get(&owner) else { continue };
            let is_fleeting = (is_promoted || owner != def)
                && *is_sealed
                    .entry(owner)
                    .or_insert_with(|| riddle_hir::has_sealed_body(db, owner));
            uses.push(Use { node, item, is_fleeting });
        }
    }
    uses.dedup();
    uses
}

fn closures_in(ty: Ty, seen: &mut FxHashSet<Ty>, found: &mut Vec<(DefId, bool)>) {
    if ty.has(TyFlags::CLOSURE) && seen.insert(ty) {
        if let TyKind::Closure(def, _) = ty.kind() {
            found.push((def, false));
        }
        ty.children().iter().for_each(|&child| closures_in(child, seen, found));
    }
}
