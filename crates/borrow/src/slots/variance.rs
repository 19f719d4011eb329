//! Which slots of a type are invariant, and which a drop uses.

use riddle_base::{Db, query};
use riddle_hir::{AttrFlags, LangItem, as_lang_item, attrs};
use riddle_types::{Mutability, ParamEnv, Ty, TyKind, drop_impl};
use rustc_hash::FxHashSet;

use super::{DYN_STORED, Member, SlotMap, anatomy, env_for, slot_range, width};

/// Some of the slots of one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotSet(u128);

impl SlotSet {
    pub const ALL: SlotSet = SlotSet(u128::MAX);

    pub fn contains(self, slot: usize) -> bool {
        self.0 >> slot & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn add(&mut self, slots: &[u8]) {
        slots.iter().for_each(|slot| self.0 |= 1 << slot);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    len: u8,
    /// Those that can be written through an alias, so that flows run both ways.
    pub invariant: SlotSet,
    /// Those that a destructor can see.
    pub dropped: SlotSet,
}

impl Shape {
    pub fn len(self) -> usize {
        self.len.into()
    }
}

/// A type whose fields keep growing its arguments has no end, so the walk gives up here.
const MAX_VISITS: usize = 20_000;

/// A type met inside the one that is asked about, with its slots as slots of that one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    ty: Ty,
    slots: SlotMap,
    /// Dropping the outer type drops it.
    owned: bool,
}

#[query(copy)]
pub(super) fn shape(db: &dyn Db, env: ParamEnv, ty: Ty) -> Shape {
    let len = width(db, env, ty);
    let mut shape = Shape { len: len as u8, ..Shape::default() };
    let mut pending = vec![Visit { ty, slots: slot_range(0, len), owned: true }];
    let mut seen = FxHashSet::default();
    while let Some(visit) = pending.pop() {
        if seen.len() > MAX_VISITS {
            return Shape { invariant: SlotSet::ALL, dropped: SlotSet::ALL, ..shape };
        }
        if !visit.slots.is_empty() && seen.insert(visit.clone()) {
            examine(db, env_for(visit.ty, env), &visit, &mut shape, &mut pending);
        }
    }
    shape
}

fn examine(db: &dyn Db, env: ParamEnv, visit: &Visit, shape: &mut Shape, pending: &mut Vec<Visit>) {
    let anatomy = anatomy(db, env, visit.ty);
    let slots_of = |member: &Member| -> SlotMap { member.select(&visit.slots).collect() };
    let mut descend = |members: &[Member], owned: bool| {
        let owned = owned && visit.owned;
        pending.extend(members.iter().map(|m| Visit { ty: m.ty, slots: slots_of(m), owned }));
    };
    match visit.ty.kind() {
        TyKind::Ref(_, Mutability::Not) | TyKind::Ptr(_, Mutability::Not) => {
            descend(&anatomy.parts, false);
        }
        TyKind::Ref(..) | TyKind::Ptr(..) => shape.invariant.add(&slots_of(&anatomy.parts[0])),
        TyKind::Dyn(_) => {
            shape.invariant.add(visit.slots.get(DYN_STORED..).unwrap_or_default());
            shape.dropped.add(if visit.owned { &visit.slots } else { &[] });
        }
        TyKind::Adt(def, _) => match as_lang_item(db, def) {
            Some(LangItem::Box) => descend(&anatomy.parts, true),
            Some(LangItem::UnsafeCell) => {
                shape.invariant.add(&visit.slots);
                descend(&anatomy.parts, true);
            }
            Some(
                LangItem::PhantomData
                | LangItem::NonNull
                | LangItem::ManuallyDrop
                | LangItem::MaybeUninit,
            ) => descend(&anatomy.parts, false),
            _ => {
                anatomy.variants.iter().for_each(|fields| descend(fields, true));
                match drop_impl(db, def).filter(|_| visit.owned) {
                    Some(drop) if attrs(db, drop).has(AttrFlags::CONTAINER) => {
                        descend(&anatomy.parts, true);
                    }
                    Some(_) => shape.dropped.add(&visit.slots),
                    None => {}
                }
            }
        },
        _ => descend(&anatomy.parts, true),
    }
}
