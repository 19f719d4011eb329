//! What still holds of some [`Base`]s after an edit, and what must be made again.

use riddle_base::{Db, DefId};
use riddle_borrow::{Analysis, Coercion, DynamicCall, Part, Promotion, Summary};
use riddle_lir::FunctionFlags;
use riddle_lower::Origin;
use riddle_mir::Local;
use riddle_mono::{Instance, Vtable};
use riddle_types::Ty;

use super::base::{Base, StoredCall, StoredCoercion};
use super::tables::Decoder;

/// How an edit bears on a node. Each state includes what those before it say.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Intact,
    /// Its code holds a copy of something that has changed.
    StaleCode,
    /// Its body, or the place of its body, has changed.
    Edited,
    /// It names a part of an edited body. If it still exists, that body reaches it.
    Void,
}

struct Layer<'a> {
    base: &'a Base,
    states: Vec<State>,
    summaries: Vec<Summary>,
}

#[derive(Default)]
pub(crate) struct Earlier<'a> {
    layers: Vec<Layer<'a>>,
    /// The edited instances that code elsewhere may use.
    edited: Vec<Instance>,
    /// The functions whose code must be replaced.
    pub stale: Vec<Origin>,
    coercions: Vec<Coercion>,
    withdrawn: Vec<Coercion>,
    dynamic_calls: Vec<(DynamicCall, Summary)>,
    obstructed: Option<Vec<Ty>>,
    promotions: Vec<(Instance, Vec<Promotion>)>,
}

impl<'a> Earlier<'a> {
    /// Knows nothing, but asks for `functions` to be compiled whether or not anything calls them.
    pub fn lacking(functions: impl IntoIterator<Item = Origin>) -> Self {
        Self { stale: functions.into_iter().collect(), ..Self::default() }
    }

    /// `edited` are positions in [`Base::modules`].
    pub fn add(&mut self, base: &'a Base, edited: &[u32]) {
        let (decoder, states) = (Decoder::new(&base.tables), states(base, edited));
        let summaries: Vec<Summary> =
            base.summaries.iter().map(|pairs| Summary::from_pairs(pairs)).collect();
        for (node, &state) in base.nodes.iter().zip(&states) {
            let Some(instance) =
                node.instance.filter(|_| matches!(state, State::StaleCode | State::Edited))
            else {
                continue;
            };
            let instance = decoder.instance(instance);
            self.edited
                .extend((state == State::Edited && node.summary.is_some()).then_some(instance));
            self.stale.extend(node.flags.map(|_| Origin { instance, is_callback: false }));
            self.stale.extend(node.has_callback.then_some(Origin { instance, is_callback: true }));
        }
        for &(node, coercion) in &base.coercions {
            let kept = if states[node as usize] < State::Edited {
                &mut self.coercions
            } else {
                &mut self.withdrawn
            };
            kept.push(decode_coercion(&decoder, coercion));
        }
        for (node, promotions) in
            base.promotions.iter().filter(|(node, _)| states[*node as usize] < State::Edited)
        {
            let promotion = |(local, paths): &(u32, Vec<_>)| Promotion {
                local: Local::from_u32(*local),
                paths: paths.clone(),
            };
            let instance =
                base.nodes[*node as usize].instance.map(|instance| decoder.instance(instance));
            self.promotions.extend(
                instance.map(|instance| (instance, promotions.iter().map(promotion).collect())),
            );
        }
        self.dynamic_calls.extend(base.dynamic_calls.iter().map(|&(call, summary)| {
            let call = match call {
                StoredCall::Virtual(call) => DynamicCall::Virtual(decoder.instance(call)),
                StoredCall::Pointer(sig) => DynamicCall::Pointer(decoder.list(sig)),
            };
            (call, summaries[summary as usize])
        }));
        if let Some(obstructed) = &base.obstructed {
            self.obstructed
                .get_or_insert_default()
                .extend(obstructed.iter().map(|&ty| decoder.ty(ty)));
        }
        self.layers.push(Layer { base, states, summaries });
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    fn summary(&self, instance: Instance) -> Option<Summary> {
        self.layers.iter().find_map(|layer| {
            let index =
                layer.base.find(instance).filter(|&index| layer.states[index] < State::Edited)?;
            Some(layer.summaries[layer.base.nodes[index].summary? as usize])
        })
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

    /// Analyses `items` and the edited instances. `None` if that changes anything for the others.
    pub fn analyze<'db>(
        &self,
        db: &'db dyn Db,
        items: &[DefId],
        options: riddle_borrow::Options,
    ) -> Option<Analysis<'db>> {
        let part = Part {
            items,
            instances: &self.edited,
            settled: &|instance| self.summary(instance),
            coercions: &self.coercions,
            withdrawn: &self.withdrawn,
            dynamic_calls: &self.dynamic_calls,
            obstructed: self.obstructed.as_deref(),
        };
        let mut analysis = riddle_borrow::analyze_part(db, &part, options)?;
        if !self.layers.iter().all(|layer| layer.agrees_with(&analysis)) {
            return None;
        }
        for (instance, promotions) in &self.promotions {
            analysis.settle_promotions(*instance, promotions.clone());
        }
        Some(analysis)
    }
}

impl Layer<'_> {
    /// Whether every edited node has been analysed again, and has the summary that it had.
    fn agrees_with(&self, analysis: &Analysis<'_>) -> bool {
        let summary_if_edited = |index: usize| {
            let summary =
                self.base.nodes[index].summary.filter(|_| self.states[index] == State::Edited)?;
            Some(self.summaries[summary as usize])
        };
        let edited = (0..self.states.len()).filter_map(summary_if_edited).count();
        let agrees = |&(instance, summary): &(Instance, Summary)| {
            self.base.find(instance).and_then(summary_if_edited) == Some(summary)
        };
        edited == 0 || analysis.summaries().filter(agrees).count() == edited
    }
}

fn states(base: &Base, edited: &[u32]) -> Vec<State> {
    let (mut states, mut changed) = (vec![State::Intact; base.nodes.len()], Vec::new());
    for used in base.uses.iter().filter(|used| edited.contains(&used.module)) {
        let state = &mut states[used.node as usize];
        *state = (*state).max(if used.is_fleeting { State::Void } else { State::Edited });
        changed.push(used.node);
    }
    while let Some(callee) = changed.pop() {
        let first = base.inlinings.partition_point(|edge| edge.0 < callee);
        for &(_, caller) in base.inlinings[first..].iter().take_while(|edge| edge.0 == callee) {
            if states[caller as usize] == State::Intact {
                states[caller as usize] = State::StaleCode;
                changed.push(caller);
            }
        }
    }
    states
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
