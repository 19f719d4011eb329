//! The slots of a signature, in the order that summaries number them.

use riddle_types::{Args, FnSig, Ty};
use smallvec::SmallVec;

use crate::slots::{Slots, Supply};
use crate::summary::{Flow, Origin};

/// The result is position 0, and the parameters follow, as with the locals of a body.
pub const RESULT: usize = 0;
pub const RECEIVER: usize = 1;

#[derive(Clone, Copy)]
pub struct Slot {
    pub origin: Origin,
    pub position: usize,
    /// Among the slots of that position's type.
    pub index: usize,
    pub invariant: bool,
}

impl Slot {
    /// Whether a caller can put loans in.
    pub fn is_input(self) -> bool {
        self.position != RESULT || self.invariant
    }

    /// Whether a caller can get loans out.
    pub fn is_output(self) -> bool {
        self.position == RESULT || self.invariant
    }
}

pub struct Signature {
    /// By position.
    pub types: SmallVec<[Ty; 4]>,
    pub slots: SmallVec<[Slot; 8]>,
}

fn by_position(sig: FnSig) -> impl Iterator<Item = Ty> {
    [sig.result()].into_iter().chain(sig.params().iter().copied())
}

impl Signature {
    pub fn new(slots: &mut Slots<'_>, sig: FnSig) -> Self {
        Self::of_types(slots, by_position(sig))
    }

    pub fn of_types(slots: &mut Slots<'_>, types: impl IntoIterator<Item = Ty>) -> Self {
        let mut signature = Self { types: types.into_iter().collect(), slots: SmallVec::new() };
        for (position, &ty) in signature.types.iter().enumerate() {
            let shape = slots.shape(ty);
            for index in 0..shape.len() {
                let origin = Origin::of_slot(signature.slots.len());
                let invariant = shape.invariant.contains(index);
                signature.slots.push(Slot { origin, position, index, invariant });
            }
        }
        signature
    }

    /// The slot that `origin` stands for, if it is one of this signature's.
    pub fn slot(&self, origin: Origin) -> Option<Slot> {
        self.slots.get(origin.slot()?).copied()
    }

    pub fn at(&self, position: usize) -> &[Slot] {
        let start = self.slots.partition_point(|slot| slot.position < position);
        let end = self.slots.partition_point(|slot| slot.position <= position);
        &self.slots[start..end]
    }

    pub fn arguments(&self) -> &[Slot] {
        &self.slots[self.at(RESULT).len()..]
    }

    /// Whether `flow` makes any difference to a caller.
    pub fn shows(&self, flow: Flow) -> bool {
        let leaves = [Origin::STATIC, Origin::FOREIGN].contains(&flow.to);
        self.slot(flow.from).is_some_and(Slot::is_input)
            && (leaves || self.slot(flow.to).is_some_and(Slot::is_output))
    }

    /// The slots that type parameters supply, where this is `generic` with `args` put in.
    pub fn supplied(&self, slots: &mut Slots<'_>, generic: FnSig, args: Args) -> Supplies {
        let mut supplies = Vec::new();
        for (position, ty) in by_position(generic).enumerate() {
            let here = self.at(position);
            let found = slots.supplied(ty, args).into_iter();
            supplies.extend(found.filter_map(|(index, supply)| Some((*here.get(index)?, supply))));
        }
        Supplies(supplies)
    }
}

#[derive(Default)]
pub struct Supplies(pub Vec<(Slot, Supply)>);

impl Supplies {
    pub fn of(&self, slot: Slot) -> Option<Supply> {
        self.0.iter().find(|(known, _)| known.origin == slot.origin).map(|&(_, supply)| supply)
    }

    /// The flows that join all occurrences of each type parameter.
    pub fn shared_flows(&self) -> impl Iterator<Item = Flow> {
        self.0.iter().flat_map(|&(from, supply)| {
            let twins = self.0.iter().filter(move |&&(_, other)| other == supply);
            twins.map(move |(to, _)| Flow { from: from.origin, to: to.origin })
        })
    }

    /// The flows from every argument to the slots of the result that no type parameter supplies.
    pub fn flows_to_result(&self, signature: &Signature) -> impl Iterator<Item = Flow> {
        let own = signature.at(RESULT).iter().filter(|&&slot| self.of(slot).is_none());
        own.flat_map(|to| {
            signature.arguments().iter().map(|from| Flow { from: from.origin, to: to.origin })
        })
    }
}
