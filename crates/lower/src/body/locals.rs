//! Where each local lives: in SSA variables, in a stack slot or on the collected heap.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use riddle_borrow::Promotion;
use riddle_lir::{HeapObject, Op, Terminator, Type, Value, Variable, too_many_variables};
use riddle_mir::{Access, Body, BorrowKind, Local, LocalKind, ProjectionKind};
use riddle_types::{ParamEnv, needs_drop};

use super::call::returns_in_memory;
use super::{Lowerer, Operand, Place, Storage};
use crate::repr::{Repr, scalar_type};

/// A word of these is neither an address nor a small number.
const POISON: u128 = 0xDD;

#[derive(Clone, Copy)]
pub(super) enum Home<'a> {
    Fixed(Place<'a>),
    /// A number that is only ever borrowed to be read. It stays in a variable, and each borrow
    /// first copies it to the slot, so printing a loop's total does not slow the loop.
    Mirrored {
        value: Place<'a>,
        slot: Place<'a>,
    },
    /// The variable points at the object that the latest `StorageLive` made.
    Heap {
        pointer: Variable,
        repr: &'a Repr,
        frozen: bool,
    },
}

/// What a body does with a local's own storage.
#[derive(Clone, Copy, Default)]
struct Usage {
    shared: bool,
    /// It is written through a reference, or reached by a raw pointer or a computed index.
    addressed: bool,
    mutably_borrowed: bool,
}

fn usages(mir: &Body) -> SecondaryMap<Local, Usage> {
    let mut usages = SecondaryMap::<Local, Usage>::new();
    let mut note = |place: riddle_mir::Place, access: Access| {
        let usage = &mut usages[place.local];
        for step in place.projections {
            match step.kind {
                ProjectionKind::Deref => return,
                ProjectionKind::Index(_) => usage.addressed = true,
                _ => {}
            }
        }
        match access {
            Access::Borrow(BorrowKind::Shared) => usage.shared = true,
            Access::RawPointer { mutable: false } => usage.addressed = true,
            Access::Borrow(_) | Access::RawPointer { .. } => {
                (usage.addressed, usage.mutably_borrowed) = (true, true)
            }
            _ => {}
        }
    };
    for block in mir.blocks.values() {
        block.statements.iter().for_each(|statement| statement.visit_places(&mut note));
        block.terminator.visit_places(&mut note);
    }
    let is_lasting = |local: &Local| {
        matches!(mir.locals[*local].kind, LocalKind::Variable | LocalKind::DropFlag)
    };
    if too_many_variables(mir.locals.keys().filter(is_lasting).count(), mir.blocks.len()) {
        mir.locals.keys().filter(is_lasting).for_each(|local| usages[local].addressed = true);
    }
    usages
}

impl<'a> Lowerer<'a> {
    /// Gives every local a home, and moves the arguments into theirs.
    pub fn declare_locals(&mut self, promotions: &[Promotion]) {
        let usages = usages(self.mir);
        let mut promoted = SecondaryMap::<Local, bool>::new();
        promotions.iter().for_each(|promotion| promoted[promotion.local] = true);
        let mut incoming = self.params().into_iter();
        self.homes = PrimaryMap::with_capacity(self.mir.locals.len());
        for (local, decl) in &self.mir.locals {
            self.site = self.site_of(decl.span);
            let repr = self.repr(decl.ty);
            let is_parameter = (1..=self.mir.parameter_count).contains(&(local.as_u32() as usize));
            let argument = is_parameter.then(|| Operand::take(&mut incoming, repr));
            let home = match argument {
                _ if local == Local::RESULT && returns_in_memory(self.instance, repr) => {
                    Home::Fixed(Place::at(incoming.next().expect("the signature has it"), repr))
                }
                _ if promoted[local] && repr.size() > 0 => {
                    let frozen = repr.is_frozen && !usages[local].mutably_borrowed;
                    Home::Heap { pointer: self.variables.declare([Type::Ptr]), repr, frozen }
                }
                Some(Operand::Memory { addr, .. }) => Home::Fixed(Place::at(addr, repr)),
                _ => self.stack_home(repr, usages[local]),
            };
            self.homes.push(home);
            if let Some(argument) = argument {
                self.storage_live(local);
                let place = self.local(local);
                self.write(place, argument);
            }
        }
        self.caller_location = incoming.next();
    }

    fn stack_home(&mut self, repr: &'a Repr, usage: Usage) -> Home<'a> {
        // Without a collector, C may keep a pointer to a local and expect to see later writes.
        let can_mirror =
            scalar_type(repr.ty).is_some() && !self.mir.uses_unsafe && self.options.collector;
        let in_variables = !usage.addressed && (!usage.shared || can_mirror);
        let Some(pieces) = repr.pieces.as_ref().filter(|_| in_variables) else {
            return Home::Fixed(self.temporary(repr));
        };
        let first = self.variables.declare(pieces.iter().map(|piece| piece.ty));
        let value =
            Place { storage: Storage::Variables(first, pieces), offset: 0, repr, metadata: None };
        if usage.shared {
            Home::Mirrored { value, slot: self.temporary(repr) }
        } else {
            Home::Fixed(value)
        }
    }

    pub fn storage_live(&mut self, local: Local) {
        if let Home::Heap { pointer, repr, frozen } = self.homes[local] {
            let object = HeapObject {
                size: repr.size(),
                align: repr.align(),
                pointers: repr.pointers.clone(),
                frozen,
            };
            let (object, block) =
                (self.value(Op::HeapAlloc(Box::new(object)), Type::Ptr), self.block);
            self.variables.write(block, pointer, object);
            // Only the collector can free the buffers that it owns, and the collector runs only
            // once something has been promoted. So this allocation must not be optimised away.
            if needs_drop(self.db, ParamEnv::CONCRETE, repr.ty) {
                self.value(Op::BlackBox(object), Type::Ptr);
            }
        }
    }

    /// Overwrites the stack slot of `local`, whose storage ends here, if the options ask for that.
    pub fn poison(&mut self, local: Local) {
        if self.options.poison_stack
            && let Home::Fixed(slot) | Home::Mirrored { slot, .. } = self.homes[local]
            && let Storage::Memory(dst) = slot.storage
        {
            let (byte, len) = (self.bits(Type::I8, POISON), self.word(slot.repr.size().into()));
            self.effect(Op::MemSet { dst, byte, len });
            // The optimisers would remove a store that no valid program reads.
            self.value(Op::BlackBox(dst), Type::Ptr);
        }
    }

    pub fn local(&mut self, local: Local) -> Place<'a> {
        match self.homes[local] {
            Home::Fixed(value) | Home::Mirrored { value, .. } => value,
            Home::Heap { pointer, repr, .. } => {
                let addr: Value = self.emitter.variables.read(&mut self.emitter.builder, pointer);
                Place::at(addr, repr)
            }
        }
    }

    /// `place`, in memory that a reference can point at.
    pub fn borrowed(&mut self, place: riddle_mir::Place) -> Place<'a> {
        let Home::Mirrored { value, slot } = self.homes[place.local] else {
            return self.place(place);
        };
        let value = self.read(value);
        self.write(slot, value);
        slot
    }

    /// Whether `place` lies in this call's own frame, where no other code can see it.
    pub fn is_private(&self, place: riddle_mir::Place) -> bool {
        !matches!(self.homes[place.local], Home::Heap { .. })
            && place.projections.iter().all(|step| step.kind != ProjectionKind::Deref)
    }

    pub fn leave(&mut self) {
        let result = self.local(Local::RESULT);
        let values = if returns_in_memory(self.instance, result.repr) {
            Operand::none()
        } else {
            self.read(result)
        };
        self.mir.parameters().for_each(|parameter| self.poison(parameter));
        self.terminate(Terminator::Return(values.scalars()));
    }
}
