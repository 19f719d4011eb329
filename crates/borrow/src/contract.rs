//! Summaries that come from a declaration and not from a body: `#[flow]`, C imports, intrinsics.

use riddle_base::{Db, DefId, DefKind, query};
use riddle_hir::{FlowContract, FlowTarget, LangItem, attrs, find_lang_item, member};
use riddle_mono::{Instance, InstanceKind};
use riddle_types::{
    Mutability, Predicate, Ty, TyKind, fn_sig, impl_header, is_trait_item, param_env,
};

use crate::signature::{RECEIVER, RESULT, Signature, Slot, Supplies};
use crate::slots::Slots;
use crate::summary::{Flow, Origin, Summary};

/// The trait's method that `method` implements.
pub fn implemented_method(db: &dyn Db, method: DefId) -> Option<DefId> {
    let parent = method.parent().filter(|parent| parent.kind() == DefKind::Impl)?;
    member(db, impl_header(db, parent).trait_ref?.def, method.name())
}

/// The function whose `#[flow]` binds `def`: itself, or the trait's method that it implements.
#[query(copy)]
pub fn contract_owner(db: &dyn Db, def: DefId) -> Option<DefId> {
    let states_one =
        |def: &DefId| def.kind() == DefKind::Function && attrs(db, *def).flow.is_some();
    Some(def).filter(states_one).or_else(|| implemented_method(db, def).filter(states_one))
}

/// The summary of `instance` as far as its declaration decides it.
pub fn declared(
    slots: &mut Slots<'_>,
    instance: Instance,
    signature: &Signature,
) -> Option<Summary> {
    use InstanceKind::{Import, Intrinsic, Item, Virtual};
    let db = slots.db;
    let (Item(def) | Import(def) | Intrinsic(def) | Virtual(def)) = instance.kind() else {
        return None;
    };
    let contract = contract_owner(db, def).and_then(|owner| attrs(db, owner).flow.as_ref());
    if contract.is_none() && !matches!(instance.kind(), Intrinsic(_)) {
        return None;
    }
    let supplies = signature.supplied(slots, fn_sig(db, def), instance.args());
    let mut flows: Vec<Flow> = match contract {
        Some(contract) => stated_flows(contract, signature, &supplies),
        None => supplies.flows_to_result(signature).collect(),
    };
    let uses_unsafe = || riddle_mir::mir(db, def).is_some_and(|body| body.uses_unsafe);
    if !supplies.0.is_empty() && (matches!(instance.kind(), Intrinsic(_)) || uses_unsafe()) {
        flows.extend(supplies.shared_flows());
    }
    // What is known to be `static` borrows from nothing that the contract names.
    let fixed: Vec<Flow> = static_flows(db, def, &supplies).collect();
    flows.retain(|flow| !fixed.iter().any(|fixed| fixed.from == flow.to));
    flows.extend(fixed);
    Some(Summary::new(flows.into_iter().filter(|&flow| signature.shows(flow))))
}

/// The slots behind `&mut self` in a method that a trait's contract binds. The trait cannot know
/// them, so the flows among them are inferred.
pub fn open_slots<'a>(db: &dyn Db, instance: Instance, signature: &'a Signature) -> &'a [Slot] {
    let is_unique = |ty: &Ty| matches!(ty.kind(), TyKind::Ref(_, Mutability::Mut));
    match (instance.kind(), signature.at(RECEIVER)) {
        (InstanceKind::Item(def), [_, behind @ ..])
            if behind.len() > 1
                && signature.types.get(RECEIVER).is_some_and(is_unique)
                && contract_owner(db, def).is_some_and(is_trait_item) =>
        {
            behind
        }
        _ => &[],
    }
}

fn stated_flows(contract: &FlowContract, signature: &Signature, supplies: &Supplies) -> Vec<Flow> {
    let mut flows = Vec::new();
    for stated in &contract.flows {
        let position = stated.source as usize + 1;
        let Some(&ty) = signature.types.get(position) else { continue };
        let sources = signature.at(position);
        let sources = &sources[outer_references(ty, stated.derefs).min(sources.len())..];
        let targets = match stated.target {
            FlowTarget::Return => signature.at(RESULT),
            FlowTarget::Param(index) => signature.at(index as usize + 1),
            FlowTarget::Static => {
                // The result may be an alias of what is kept, through which more can be stored.
                let is_aliased = sources.iter().any(|source| source.invariant);
                let aliases = signature.at(RESULT).iter().filter(|it| is_aliased && it.invariant);
                let kept = sources.iter().chain(aliases);
                flows.extend(kept.map(|slot| Flow { from: slot.origin, to: Origin::STATIC }));
                continue;
            }
        };
        for &target in targets {
            for source in sources_for(target, sources, supplies) {
                flows.push(Flow { from: source.origin, to: target.origin });
                // What the caller stores through such a result reaches the argument.
                if target.position == RESULT && target.invariant && source.invariant {
                    flows.push(Flow { from: target.origin, to: source.origin });
                }
            }
        }
    }
    flows
}

fn outer_references(ty: Ty, at_most: u32) -> usize {
    match ty.kind() {
        TyKind::Ref(target, _) if at_most > 0 => 1 + outer_references(target, at_most - 1),
        _ => 0,
    }
}

/// A slot of a type parameter takes from that same slot if the source has it, and else from all.
fn sources_for(target: Slot, sources: &[Slot], supplies: &Supplies) -> Vec<Slot> {
    let supply = supplies.of(target);
    let same = sources.iter().filter(|&&source| supply.is_some() && supplies.of(source) == supply);
    let same: Vec<Slot> = same.copied().collect();
    if same.is_empty() { sources.to_vec() } else { same }
}

/// The types that `def` knows to be `Any`. A downcast forgets their slots, so those are `static`.
#[query]
pub fn any_types(db: &dyn Db, def: DefId) -> Vec<Ty> {
    let any = find_lang_item(db, LangItem::Any);
    let assumed = param_env(db, def).predicates().iter().filter_map(|predicate| match predicate {
        Predicate::Trait(trait_ref) => Some(*trait_ref),
        _ => None,
    });
    let parent = def.parent().filter(|parent| parent.kind() == DefKind::Impl);
    let implemented = parent.and_then(|parent| impl_header(db, parent).trait_ref);
    let bounds = assumed.chain(implemented).filter(|trait_ref| Some(trait_ref.def) == any);
    bounds.map(|trait_ref| trait_ref.self_ty()).collect()
}

pub fn static_flows(db: &dyn Db, def: DefId, supplies: &Supplies) -> impl Iterator<Item = Flow> {
    let fixed = supplies.0.iter().filter(move |(_, s)| any_types(db, def).contains(&s.generic));
    fixed.map(|(slot, _)| Flow { from: slot.origin, to: Origin::STATIC })
}

/// What C may do, for all that we know: keep any argument, and return it.
pub fn foreign_summary(signature: &Signature) -> Summary {
    let kept = signature.slots.iter().map(|slot| Flow { from: slot.origin, to: Origin::FOREIGN });
    let supplies = Supplies::default();
    let flows = supplies.flows_to_result(signature).chain(kept);
    Summary::new(flows.filter(|&flow| signature.shows(flow)))
}
