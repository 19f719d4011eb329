//! Gives each slot of each local an origin.

use cranelift_entity::EntityRef;
use riddle_base::graph::Buckets;
use riddle_mir::{
    Access, AggregateKind, Body, ConstKind, Local, Operand, Place, ProjectionKind, Rvalue,
    StatementKind,
};
use riddle_types::Args;
use rustc_hash::FxHashMap;

use super::Holder;
use crate::signature::{Signature, Supplies};
use crate::slots::{Slots, Supply};
use crate::summary::{Origin, Origins};

/// Longer array literals give all their elements the same origins.
const MAX_SPLIT_ELEMENTS: usize = 64;

#[derive(Clone, Copy)]
pub struct OriginInfo {
    pub holder: Holder,
    /// A loan that reaches it also reaches the aliases that were made earlier.
    pub invariant: bool,
    /// It stands for every occurrence of a type parameter in a body that uses `unsafe`.
    pub shared: bool,
}

pub struct OriginTable {
    pub infos: Vec<OriginInfo>,
    /// By local. For a split array, those of each element in turn.
    locals: Buckets<Origin>,
    split: SplitArrays,
}

impl OriginTable {
    /// `generic` is the body before substitution, if its type parameters share their origins.
    pub fn new(
        slots: &mut Slots<'_>,
        body: &Body,
        signature: &Signature,
        generic: Option<(&Body, Args, &Supplies)>,
    ) -> Self {
        let info = |holder| OriginInfo { holder, invariant: false, shared: false };
        let fixed = [Holder::Static, Holder::Foreign, Holder::Static, Holder::Static];
        let callers = signature.slots.iter().map(|slot| Holder::Caller(Local::new(slot.position)));
        let infos = fixed.into_iter().chain(callers).map(info).collect();
        let mut table =
            Self { infos, locals: Buckets::default(), split: SplitArrays::find(slots, body) };

        let mut shared: FxHashMap<Supply, Origin> = FxHashMap::default();
        for &(slot, supply) in generic.iter().flat_map(|(.., supplies)| &supplies.0) {
            shared.entry(supply).or_insert(slot.origin);
        }
        for (local, declared) in &body.locals {
            let shape = slots.shape(declared.ty);
            let supplied =
                generic.filter(|_| shape.len() > 0).map_or(Default::default(), |generic| {
                    slots.supplied(generic.0.locals[local].ty, generic.1)
                });
            let copies = table.split.lengths.get(&local).copied().unwrap_or(1);
            let origins = (0..copies).flat_map(|_| 0..shape.len()).map(|index| {
                let invariant = shape.invariant.contains(index);
                let mut fresh = |holder| {
                    table.infos.push(OriginInfo { invariant, ..info(holder) });
                    Origin::new(table.infos.len() - 1)
                };
                match supplied.iter().find(|&&(slot, _)| slot == index) {
                    Some(&(_, supply)) => {
                        *shared.entry(supply).or_insert_with(|| fresh(Holder::Caller(local)))
                    }
                    None => fresh(Holder::Local(local)),
                }
            });
            table.locals.push(origins);
        }
        for origin in shared.into_values() {
            let info = &mut table.infos[origin.index()];
            (info.invariant, info.shared) = (true, true);
        }
        table
    }

    pub fn of_local(&self, local: Local) -> &[Origin] {
        &self.locals[local.index()]
    }

    /// The origins of element `index` of an array that is held in `place` itself.
    pub fn of_element(&self, place: Place, index: usize) -> Option<&[Origin]> {
        let length = self.split.lengths.get(&place.local)?;
        let all = self.of_local(place.local);
        all.chunks(all.len() / length).nth(index)
    }

    /// The origins of the slots of `place`. `on_step` sees each prefix that a step starts from.
    pub fn of_place(
        &self,
        slots: &mut Slots<'_>,
        body: &Body,
        place: Place,
        mut on_step: impl FnMut(Place, ProjectionKind, &[Origin]),
    ) -> Origins {
        let element = self.split.element(place).and_then(|index| self.of_element(place, index));
        let mut origins = Origins::from_slice(element.unwrap_or(self.of_local(place.local)));
        for (base, step) in place.steps() {
            on_step(base, step.kind, &origins);
            origins = slots.project(base.ty(body), &origins, step);
        }
        origins
    }
}

/// The array literals that are only ever used one known element at a time.
#[derive(Default)]
struct SplitArrays {
    lengths: FxHashMap<Local, usize>,
    /// The locals that are written once, with an integer constant.
    constants: FxHashMap<Local, usize>,
}

impl SplitArrays {
    fn find(slots: &mut Slots<'_>, body: &Body) -> Self {
        let statements = || body.blocks.values().flat_map(|block| &block.statements);
        let assignments = || {
            statements().filter_map(|statement| match &statement.kind {
                StatementKind::Assign(place, value) => Some((place.as_local()?, value)),
                _ => None,
            })
        };
        let mut split = Self::default();
        for (local, value) in assignments() {
            if let Rvalue::Aggregate(AggregateKind::Array, elements) = value
                && (2..=MAX_SPLIT_ELEMENTS).contains(&elements.len())
                && local.index() > body.parameter_count
            {
                let shape = slots.shape(body.locals[local].ty);
                if shape.len() > 0 && shape.dropped.is_empty() {
                    split.lengths.insert(local, elements.len());
                }
            }
        }
        if split.lengths.is_empty() {
            return split;
        }

        let mut writes = vec![0; body.locals.len()];
        body.parameters().for_each(|parameter| writes[parameter.index()] = 1);
        statements().for_each(|statement| {
            statement.visit_places(|place, access| {
                let reads = matches!(access, Access::Copy | Access::Move | Access::Inspect);
                writes[place.local.index()] += usize::from(!reads && place.projections.is_empty());
            });
        });
        for (local, value) in assignments().filter(|(local, _)| writes[local.index()] == 1) {
            if let Rvalue::Use(Operand::Const(constant)) = value
                && let ConstKind::Int(index) = constant.kind
            {
                split.constants.extend(usize::try_from(index).ok().map(|index| (local, index)));
            }
        }
        for statement in statements() {
            let builds = matches!(statement.kind, StatementKind::Assign(_, Rvalue::Aggregate(..)));
            statement.visit_places(|place, access| {
                let whole = place.projections.is_empty();
                let harmless =
                    matches!(access, Access::Inspect | Access::Mention | Access::Drop(_));
                let fits = whole && (harmless || builds && access == Access::Write);
                if !fits && split.element(place).is_none() {
                    split.lengths.remove(&place.local);
                }
            });
        }
        split
    }

    /// Which element of a split array `place` lies in.
    fn element(&self, place: Place) -> Option<usize> {
        let &length = self.lengths.get(&place.local)?;
        let index = match place.projections.first()?.kind {
            ProjectionKind::Element(index) => index as usize,
            ProjectionKind::ElementFromEnd { offset, .. } => length.checked_sub(offset as usize)?,
            ProjectionKind::Index(local) => *self.constants.get(&local)?,
            _ => return None,
        };
        (index < length).then_some(index)
    }
}
