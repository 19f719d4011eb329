//! The tables behind `dyn` values.
//!
//! A table holds the drop glue, the size and the alignment; then the methods of the trait and of
//! its supertraits; then, for upcasts, a pointer to each supertrait's table. Of the `Fn` traits only
//! the strongest has a method: adapters reach it from the others.

use riddle_base::{Db, DefId, DefKind, query};
use riddle_hir::{self as hir, AttrFlags};
use riddle_types::{
    self as types, Args, ClosureKind, DynTy, Fold, ParamEnv, Predicate, TraitRef, Ty, TyKind,
};

use crate::resolve::addressable;
use crate::{Instance, drop_glue, resolve};

/// The table that makes the sized type `concrete` a value of the `dyn` type `object`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vtable {
    pub concrete: Ty,
    pub object: Ty,
}

/// One word of a vtable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VtableEntry {
    /// Drop glue or a method; null if there is nothing to drop, or the method's bounds fail.
    Function(Option<Instance>),
    Size,
    Align,
    /// The table for an upcast.
    Super(Vtable),
}

pub const DROP_SLOT: usize = 0;
pub const SIZE_SLOT: usize = 1;
pub const ALIGN_SLOT: usize = 2;
const FIRST_METHOD_SLOT: usize = 3;

/// What the words after the first three are for, whatever the concrete type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slot {
    /// A method, with its trait's arguments after `Self`.
    Method(DefId, Args),
    /// A supertrait, with its arguments after `Self`.
    Super(DefId, Args),
}

#[query]
fn slots(db: &dyn Db, env: ParamEnv, object: Ty) -> Vec<Slot> {
    let TyKind::Dyn(bounds) = object.kind() else { return Vec::new() };
    let mut traits =
        bounds.trait_ref(object).map_or_else(Vec::new, |own| types::supertraits(db, own));
    let call_kind = |bound: &TraitRef| ClosureKind::of_trait(db, bound.def);
    let strongest = traits.iter().filter_map(call_kind).min();
    traits.retain(|bound| call_kind(bound).is_none_or(|kind| Some(kind) == strongest));

    let (mut methods, mut supers) = (Vec::new(), Vec::new());
    for (position, bound) in traits.into_iter().enumerate() {
        let args = types::normalize(db, env, &bound.args[1..]);
        let is_dispatched = |&&item: &&DefId| {
            item.kind() == DefKind::Function
                && (call_kind(&bound).is_some() || types::why_not_dispatchable(db, item).is_none())
        };
        let dispatched = hir::members(db, bound.def).iter().filter(is_dispatched);
        methods.extend(dispatched.map(|&method| Slot::Method(method, args)));
        if position > 0 && !hir::attrs(db, bound.def).has(AttrFlags::AUTO) {
            supers.push(Slot::Super(bound.def, args));
        }
    }
    methods.append(&mut supers);
    methods
}

#[query]
pub fn vtable_entries(db: &dyn Db, env: ParamEnv, vtable: Vtable) -> Vec<VtableEntry> {
    let glue = VtableEntry::Function(drop_glue(db, env, vtable.concrete));
    let rest = slots(db, env, vtable.object).iter().map(|&slot| match slot {
        Slot::Method(method, args) => {
            VtableEntry::Function(method_entry(db, env, vtable.concrete, method, args))
        }
        Slot::Super(trait_, args) => VtableEntry::Super(Vtable {
            object: super_object(db, env, vtable.object, trait_, args),
            ..vtable
        }),
    });
    [glue, VtableEntry::Size, VtableEntry::Align].into_iter().chain(rest).collect()
}

fn method_entry(
    db: &dyn Db,
    env: ParamEnv,
    concrete: Ty,
    method: DefId,
    args: Args,
) -> Option<Instance> {
    let is_consuming = ClosureKind::of_trait(db, method.parent()?) == Some(ClosureKind::FnOnce);
    let receiver = if is_consuming { types::box_of(db, concrete) } else { concrete };
    let args = Ty::list(std::iter::once(&receiver).chain(args));
    let inherited = types::predicates_of(db, method.parent()?).len();
    let mut own_bounds = types::predicates_of(db, method)[inherited..].iter();
    let is_callable = own_bounds.all(|bound| types::holds(db, env, bound.predicate.subst(args)));
    is_callable.then(|| addressable(db, resolve(db, env, method, args)))
}

/// `dyn Trait<args>`, with those of `object`'s associated types that are the trait's.
fn super_object(db: &dyn Db, env: ParamEnv, object: Ty, trait_: DefId, args: Args) -> Ty {
    let bound = TraitRef::new(trait_, std::iter::once(object).chain(args.iter().copied()));
    let implied = types::elaborate(db, [bound.into()]);
    let is_fixed = |item| {
        implied.iter().any(|it| matches!(it, Predicate::Projection { assoc, .. } if *assoc == item))
    };
    let mut bindings = Vec::new();
    for bound in types::supertraits(db, bound) {
        let items = hir::members(db, bound.def).iter().copied();
        let open = items.filter(|&item| item.kind() == DefKind::TypeAlias && !is_fixed(item));
        bindings.extend(
            open.map(|assoc| (assoc, types::normalize(db, env, Ty::projection(assoc, bound.args)))),
        );
    }
    Ty::new(TyKind::Dyn(DynTy::new(Some(trait_), args, bindings, Vec::new())))
}

fn position_of(db: &dyn Db, env: ParamEnv, object: Ty, slot: Slot) -> Option<usize> {
    Some(FIRST_METHOD_SLOT + slots(db, env, object).iter().position(|&known| known == slot)?)
}

/// The word that a `Virtual` instance calls, in any vtable of its `args[0]`.
pub fn vtable_slot(db: &dyn Db, call: Instance) -> usize {
    let (object, args) = (call.args()[0], &call.args()[1..]);
    let slot = call
        .def()
        .and_then(|method| position_of(db, call.env(), object, Slot::Method(method, args)));
    slot.expect("a virtual call names a method of its `dyn` type")
}

/// The word of a vtable of `from` that holds the one of `to`; `None` if the same table serves.
pub fn upcast_slot(db: &dyn Db, from: Ty, to: Ty) -> Option<usize> {
    let TyKind::Dyn(target) = to.kind() else { return None };
    position_of(db, ParamEnv::CONCRETE, from, Slot::Super(target.principal?, target.args()))
}

/// For an `Unsize` cast between two pointer types (`&`, raw, `Box`, `Rc`, ..), the innermost types
/// that differ: an array and a slice, a value and a `dyn`, or two `dyn`s.
pub fn unsized_tails(mut from: Ty, mut to: Ty) -> (Ty, Ty) {
    while !matches!(to.kind(), TyKind::Dyn(_) | TyKind::Slice(_))
        && let Some((&inner_from, &inner_to)) = {
            let mut pairs = from.children().iter().zip(to.children());
            pairs.clone().find(|(from, to)| from != to).or(pairs.next_back())
        }
    {
        (from, to) = (inner_from, inner_to);
    }
    (from, to)
}
