//! The summaries of calls whose callee is chosen at run time, and of erasing a value.
//!
//! A method's flows are shared out. Those among the erased value's own slots, and from them to
//! `static`, apply where it is erased. The others apply at each call, through the `dyn`'s slots.
//! An erased slot that a method may hand out an alias of uses only the slot for what is stored, so
//! that the value's other loans do not flow back in by way of that alias.

use riddle_base::{Db, Site};
use riddle_mono::{
    Instance, InstanceKind, Vtable, VtableEntry, signature, vtable_entries, vtable_slot,
};
use riddle_types::{ParamEnv, TyKind};

use super::Coercions;
use crate::body::Target;
use crate::contract;
use crate::signature::{RECEIVER, Signature};
use crate::slots::{DYN_HELD, DYN_STORED, Slots};
use crate::summary::{Flow, Origin, Summary};

/// A target whose summary is put together from those of other functions.
pub struct Dispatch {
    target: Target,
    /// Each with the place that makes it a candidate, where there is one.
    pub candidates: Vec<(Instance, Option<Site>)>,
}

/// What an origin of a method's summary is to the `dyn` value.
#[derive(Clone, Copy)]
enum Role {
    /// This slot of the erased value.
    Erased(usize),
    /// This slot of the type at this position in the signature.
    Other(usize, usize),
    Fixed(Origin),
}

impl Dispatch {
    pub fn of(db: &dyn Db, target: Target, coercions: &Coercions) -> Option<Self> {
        let function = |entry: &VtableEntry| match *entry {
            VtableEntry::Function(function) => function,
            _ => None,
        };
        let candidates = match target {
            Target::Pointer(sig) => {
                coercions.pointed_to(sig).map(|(f, at)| (f, Some(at))).collect()
            }
            Target::Erasure(vtable, env) => {
                let entries = vtable_entries(db, env, vtable).iter();
                entries.filter_map(function).map(|method| (method, None)).collect()
            }
            Target::Instance(call) if matches!(call.kind(), InstanceKind::Virtual(_)) => {
                let object = call.args()[0];
                let methods = coercions.erased_as(object).filter_map(|(concrete, site)| {
                    let entries =
                        vtable_entries(db, ParamEnv::CONCRETE, Vtable { concrete, object });
                    Some((function(entries.get(vtable_slot(db, call))?)?, Some(site)))
                });
                methods.collect()
            }
            Target::Instance(_) => return None,
        };
        Some(Self { target, candidates })
    }

    /// `summaries` are those of the candidates.
    pub fn summary(&self, db: &dyn Db, summaries: &[Summary]) -> Summary {
        let candidates = self.candidates.iter().zip(summaries);
        let inherited = candidates.flat_map(|(&(candidate, _), &summary)| {
            self.translate(db, candidate, summary).into_iter().map(|(flow, _)| flow)
        });
        Summary::new(inherited.chain(self.own_flows(db)))
    }

    fn own_flows(&self, db: &dyn Db) -> Vec<Flow> {
        match self.target {
            Target::Pointer(_) => Vec::new(),
            Target::Erasure(vtable, env) => {
                let erased = 0..Slots::new(db, env).shape(vtable.concrete).len();
                erased
                    .map(|slot| Flow { from: erased_slot(slot), to: Origin::of_slot(DYN_HELD) })
                    .collect()
            }
            Target::Instance(call) => {
                let mut slots = Slots::new(db, call.env());
                let interface = Signature::new(&mut slots, signature(db, call));
                contract::declared(&mut slots, call, &interface)
                    .unwrap_or_default()
                    .flows()
                    .collect()
            }
        }
    }

    /// Each flow that this target owes to `candidate`, with the candidate's flow behind it.
    pub fn translate(
        &self,
        db: &dyn Db,
        candidate: Instance,
        summary: Summary,
    ) -> Vec<(Flow, Flow)> {
        if summary == Summary::default() || matches!(self.target, Target::Pointer(_)) {
            return summary.flows().map(|flow| (flow, flow)).collect();
        }
        let mut slots = Slots::new(db, candidate.env());
        let method = Signature::new(&mut slots, signature(db, candidate));
        let (outer, erased) = match method.types[RECEIVER].kind() {
            TyKind::Ref(target, _) => (1, slots.shape(target)),
            _ => (0, slots.shape(method.types[RECEIVER])),
        };
        let role = |origin| match method.slot(origin) {
            Some(it) if it.position == RECEIVER && it.index >= outer => {
                Role::Erased(it.index - outer)
            }
            Some(it) => Role::Other(it.position, it.index),
            None => Role::Fixed(origin),
        };
        let call = match self.target {
            Target::Instance(call) => Some(Signature::new(&mut slots, signature(db, call))),
            _ => None,
        };
        let translated = summary.flows().flat_map(|flow| {
            let (from, to) = (role(flow.from), role(flow.to));
            let is_aliased = matches!(from, Role::Erased(slot) if erased.invariant.contains(slot))
                && method.slot(flow.to).is_some_and(|slot| slot.invariant);
            let flows = match &call {
                Some(call) => at_call(call, outer, from, to, is_aliased),
                None => at_erasure(from, to, is_aliased).into_iter().collect(),
            };
            flows.into_iter().map(move |translated| (translated, flow))
        });
        translated.collect()
    }
}

/// An erasure's signature is the `dyn`'s slots and then the erased value's.
fn erased_slot(slot: usize) -> Origin {
    Origin::of_slot(DYN_STORED + 1 + slot)
}

fn at_erasure(from: Role, to: Role, is_aliased: bool) -> Option<Flow> {
    let (from, to) = match (from, to) {
        (Role::Erased(from), Role::Erased(to)) => (erased_slot(from), erased_slot(to)),
        (Role::Erased(from), Role::Fixed(to)) => (erased_slot(from), to),
        (Role::Erased(from), _) if is_aliased => (erased_slot(from), Origin::of_slot(DYN_STORED)),
        (_, Role::Erased(to)) => (Origin::of_slot(DYN_STORED), erased_slot(to)),
        _ => return None,
    };
    Some(Flow { from, to })
}

fn at_call(call: &Signature, outer: usize, from: Role, to: Role, is_aliased: bool) -> Vec<Flow> {
    let origin = |role, dyn_slot: usize| match role {
        Role::Erased(_) => call.at(RECEIVER).get(outer + dyn_slot).map(|slot| slot.origin),
        Role::Other(position, index) => call.at(position).get(index).map(|slot| slot.origin),
        Role::Fixed(origin) => Some(origin),
    };
    if matches!((from, to), (Role::Erased(_), Role::Erased(_) | Role::Fixed(_))) {
        return Vec::new();
    }
    let sources: &[usize] = if is_aliased { &[DYN_STORED] } else { &[DYN_HELD, DYN_STORED] };
    let flow = |&source| Some(Flow { from: origin(from, source)?, to: origin(to, DYN_STORED)? });
    sources.iter().filter_map(flow).collect()
}
