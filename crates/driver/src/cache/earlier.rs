//! What still holds of some [`Base`]s after an edit, and what must be made again.

use indexmap::IndexSet;
use riddle_base::graph::Buckets;
use riddle_base::{Db, DefId};
use riddle_borrow::{Analysis, Coercion, DynamicCall, Part, Promotion, Summary};
use riddle_lir::FunctionFlags;
use riddle_lower::Origin;
use riddle_mir::Local;
use riddle_mono::{Instance, Vtable};
use riddle_types::Ty;
use rustc_hash::FxBuildHasher;

use super::base::{Base, StoredCall, StoredCoercion};
use super::edit::{Edit, State};
use super::tables::{Decoder, Taint};

/// How many times a changed summary is passed on to callers, before a whole analysis is cheaper.
const MAX_ROUNDS: usize = 24;

/// One base, and the state of each of its nodes.
struct Layer<'a> {
    base: &'a Base,
    decoder: Decoder<'a>,
    states: Vec<State>,
    summaries: Vec<Summary>,
    /// What names a void item. Without it, no interface has changed.
    taint: Option<Taint<'a>>,
}

/// What the borrow analysis takes from the layers, besides summaries.
#[derive(Default)]
struct Facts {
    edited: Vec<Instance>,
    coercions: Vec<Coercion>,
    withdrawn: Vec<Coercion>,
    obstructed: Option<Vec<Ty>>,
}

#[derive(Default)]
pub(crate) struct Earlier<'a> {
    layers: Vec<Layer<'a>>,
    /// Functions to compile, whether or not anything calls them.
    wanted: Vec<Origin>,
}

impl<'a> Earlier<'a> {
    /// Knows nothing, but asks for `functions` to be compiled.
    pub fn lacking(functions: impl IntoIterator<Item = Origin>) -> Self {
        Self { wanted: functions.into_iter().collect(), ..Self::default() }
    }

    /// With no `edit`, all of `base` holds.
    pub fn add(&mut self, base: &'a Base, edit: Option<&Edit>) {
        let mut layer = Layer {
            base,
            decoder: Decoder::new(&base.tables),
            states: vec![State::Intact; base.nodes.len()],
            summaries: base.summaries.iter().map(|pairs| Summary::from_pairs(pairs)).collect(),
            taint: None,
        };
        edit.into_iter().for_each(|edit| layer.apply(edit));
        self.layers.push(layer);
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// The functions whose code must be replaced.
    pub fn stale(&self) -> Vec<Origin> {
        self.layers.iter().flat_map(Layer::stale).chain(self.wanted.iter().copied()).collect()
    }

    /// The flags of a function that the objects define correctly, and whether it is small.
    pub fn code(&self, instance: Instance) -> Option<(FunctionFlags, bool)> {
        self.layers.iter().find_map(|layer| {
            let index =
                layer.base.find(instance).filter(|&index| layer.states[index] == State::Intact)?;
            let node = &layer.base.nodes[index];
            Some((FunctionFlags::from_bits_retain(node.flags?), node.is_small))
        })
    }

    /// Analyses `items` and the edited instances, and then the callers of those whose summaries
    /// have changed, and so on. `None` if the summary of a dynamic call changes.
    pub fn analyze<'db>(
        &mut self,
        db: &'db dyn Db,
        items: &[DefId],
        options: riddle_borrow::Options,
    ) -> Option<Analysis<'db>> {
        let mut items: IndexSet<DefId, FxBuildHasher> = items.iter().copied().collect();
        for _ in 0..MAX_ROUNDS {
            let mut analysis = self.analyze_once(db, &Vec::from_iter(items.clone()), options)?;
            let mut is_settled = true;
            for layer in &mut self.layers {
                is_settled &= !layer.edit_callers(&analysis, &mut items);
            }
            if is_settled {
                self.layers.iter().for_each(|layer| layer.supply_promotions(&mut analysis));
                return Some(analysis);
            }
        }
        None
    }

    /// The dynamic calls that no edit has voided, with their stored summaries.
    pub fn dynamic_calls(&self) -> Vec<(DynamicCall, Summary)> {
        self.layers.iter().flat_map(Layer::dynamic_calls).collect()
    }

    fn analyze_once<'db>(
        &self,
        db: &'db dyn Db,
        items: &[DefId],
        options: riddle_borrow::Options,
    ) -> Option<Analysis<'db>> {
        let mut facts = Facts::default();
        self.layers.iter().for_each(|layer| layer.add_facts(&mut facts));
        let layers: Vec<_> = self.layers.iter().map(Layer::settled).collect();
        let part = Part {
            items,
            instances: &facts.edited,
            settled: &|instance| layers.iter().find_map(|settled| settled(instance)),
            coercions: &facts.coercions,
            withdrawn: &facts.withdrawn,
            dynamic_calls: &self.dynamic_calls(),
            obstructed: facts.obstructed.as_deref(),
        };
        riddle_borrow::analyze_part(db, &part, options)
    }
}

impl Layer<'_> {
    fn apply(&mut self, edit: &Edit) {
        let base = self.base;
        for used in &base.uses {
            let state = match edit.states[used.item as usize] {
                State::Edited if used.is_fleeting => State::Void,
                state => state,
            };
            self.states[used.node as usize] = state.max(self.states[used.node as usize]);
        }
        if edit.changes_interfaces {
            let void = base.items.all.iter().zip(&edit.states).filter(|it| *it.1 == State::Void);
            let taint = self.taint.insert(Taint::new(&base.tables, void.map(|(item, _)| item.def)));
            for (node, state) in base.nodes.iter().zip(&mut self.states) {
                if node.instance.is_some_and(|instance| taint.has_instance(instance)) {
                    *state = State::Void;
                }
            }
        }
        let changed = (0..).zip(&self.states).filter(|&(_, &state)| state != State::Intact);
        self.outdate_inliners(changed.map(|(node, _)| node).collect());
    }

    fn outdate_inliners(&mut self, mut changed: Vec<u32>) {
        let inlinings = &self.base.inlinings;
        while let Some(callee) = changed.pop() {
            let first = inlinings.partition_point(|edge| edge.0 < callee);
            for &(_, caller) in inlinings[first..].iter().take_while(|edge| edge.0 == callee) {
                if self.states[caller as usize] == State::Intact {
                    self.states[caller as usize] = State::StaleCode;
                    changed.push(caller);
                }
            }
        }
    }

    fn instance(&self, node: usize) -> Option<Instance> {
        Some(self.decoder.instance(self.base.nodes[node].instance?))
    }

    fn stale(&self) -> impl Iterator<Item = Origin> {
        let nodes = self.base.nodes.iter().zip(&self.states).enumerate();
        let stale =
            nodes.filter(|(_, (_, state))| matches!(state, State::StaleCode | State::Edited));
        stale.flat_map(move |(index, (node, _))| {
            let kinds = [node.flags.map(|_| false), node.has_callback.then_some(true)];
            let origin =
                move |is_callback| Some(Origin { instance: self.instance(index)?, is_callback });
            kinds.into_iter().flatten().filter_map(origin)
        })
    }

    /// Gives the summaries that still hold. What an instance with type parameters names is not
    /// stored, so after a change to an interface it is analysed again if it is needed.
    fn settled(&self) -> impl Fn(Instance) -> Option<Summary> + Sync {
        let (base, states, summaries) = (self.base, &self.states, &self.summaries);
        let keeps_generic = self.taint.is_none();
        move |instance| {
            let index = base.find(instance).filter(|&index| states[index] < State::Edited)?;
            let node = Some(&base.nodes[index]).filter(|it| keeps_generic || it.instance.is_some());
            Some(summaries[node?.summary? as usize])
        }
    }

    fn dynamic_calls(&self) -> impl Iterator<Item = (DynamicCall, Summary)> {
        let calls = self.base.dynamic_calls.iter();
        let kept = calls.filter(|(call, _)| self.taint.as_ref().is_none_or(|it| !call.is_in(it)));
        kept.map(|&(call, summary)| {
            (decode_call(&self.decoder, call), self.summaries[summary as usize])
        })
    }

    fn add_facts(&self, facts: &mut Facts) {
        let (base, decoder) = (self.base, &self.decoder);
        let is_edited = |&node: &usize| {
            self.states[node] == State::Edited && base.nodes[node].summary.is_some()
        };
        facts
            .edited
            .extend((0..base.nodes.len()).filter(is_edited).filter_map(|it| self.instance(it)));
        for &(node, coercion) in &base.coercions {
            if self.states[node as usize] < State::Edited {
                facts.coercions.push(decode_coercion(decoder, coercion));
            } else if self.taint.as_ref().is_none_or(|taint| !coercion.has_target_in(taint)) {
                facts.withdrawn.push(decode_coercion(decoder, coercion));
            }
        }
        if let Some(obstructed) = &base.obstructed {
            facts
                .obstructed
                .get_or_insert_default()
                .extend(obstructed.iter().map(|&ty| decoder.ty(ty)));
        }
    }

    /// Marks as edited the callers of each edited node that `analysis` lacks, or gives another
    /// summary. One with type parameters cannot be asked for, so their items are added to `items`.
    /// Returns whether there were any.
    fn edit_callers(
        &mut self,
        analysis: &Analysis<'_>,
        items: &mut IndexSet<DefId, FxBuildHasher>,
    ) -> bool {
        let base = self.base;
        let nodes = base.nodes.iter().zip(&self.states);
        let mut differs: Vec<bool> =
            nodes.map(|(node, &state)| state == State::Edited && node.summary.is_some()).collect();
        if !differs.contains(&true) {
            return false;
        }
        for (instance, summary) in analysis.summaries() {
            let Some(node) = base.find(instance) else { continue };
            differs[node] &=
                base.nodes[node].summary.map(|it| self.summaries[it as usize]) != Some(summary);
        }
        let calls = base.calls.iter().filter(|&&(_, callee)| differs[callee as usize]);
        let mut callers: Vec<u32> = calls.map(|&(caller, _)| caller).collect();
        callers.retain(|&caller| {
            let state = &mut self.states[caller as usize];
            std::mem::replace(state, State::Edited.max(*state)) < State::Edited
        });
        if callers.is_empty() {
            return false;
        }
        let uses =
            Buckets::new(base.nodes.len(), base.uses.iter().map(|it| (it.node as usize, it.item)));
        let owners = callers.iter().flat_map(|&node| &uses[node as usize]);
        items.extend(owners.map(|&item| self.decoder.def(base.items.all[item as usize].def)));
        self.outdate_inliners(callers);
        true
    }

    fn supply_promotions(&self, analysis: &mut Analysis<'_>) {
        let promotion = |(local, paths): &(u32, Vec<_>)| Promotion {
            local: Local::from_u32(*local),
            paths: paths.clone(),
        };
        for &(node, ref promotions) in &self.base.promotions {
            if self.states[node as usize] < State::Edited
                && let Some(instance) = self.instance(node as usize)
            {
                analysis.settle_promotions(instance, promotions.iter().map(promotion).collect());
            }
        }
    }
}

impl StoredCoercion {
    fn has_target_in(self, taint: &Taint<'_>) -> bool {
        match self {
            StoredCoercion::Erase(_, object) | StoredCoercion::Upcast(_, object) => {
                taint.has_type(object)
            }
            StoredCoercion::Reify(sig, _) => taint.has_list(sig),
        }
    }
}

impl StoredCall {
    fn is_in(self, taint: &Taint<'_>) -> bool {
        match self {
            StoredCall::Virtual(call) => taint.has_instance(call),
            StoredCall::Pointer(sig) => taint.has_list(sig),
        }
    }
}

fn decode_coercion(decoder: &Decoder<'_>, coercion: StoredCoercion) -> Coercion {
    match coercion {
        StoredCoercion::Erase(concrete, object) => {
            Coercion::Erase(Vtable { concrete: decoder.ty(concrete), object: decoder.ty(object) })
        }
        StoredCoercion::Upcast(from, to) => Coercion::Upcast(decoder.ty(from), decoder.ty(to)),
        StoredCoercion::Reify(sig, function) => {
            Coercion::Reify(decoder.list(sig), decoder.instance(function))
        }
    }
}

fn decode_call(decoder: &Decoder<'_>, call: StoredCall) -> DynamicCall {
    match call {
        StoredCall::Virtual(call) => DynamicCall::Virtual(decoder.instance(call)),
        StoredCall::Pointer(sig) => DynamicCall::Pointer(decoder.list(sig)),
    }
}
