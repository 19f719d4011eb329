//! Walks over the places and types of a body.

use riddle_types::Ty;

use crate::{
    Body, BorrowKind, Callee, ConstKind, DropKind, Operand, Place, Rvalue, Statement,
    StatementKind, Terminator, TerminatorKind,
};

/// What a statement does to a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Copy,
    Move,
    Borrow(BorrowKind),
    RawPointer {
        mutable: bool,
    },
    /// Reads the length or the variant, and none of the contents.
    Inspect,
    Mention,
    Write,
    Drop(DropKind),
    FreeBox(DropKind),
}

impl Operand {
    fn visit_place(self, visit: &mut impl FnMut(Place, Access)) {
        match self {
            Operand::Copy(place) => visit(place, Access::Copy),
            Operand::Move(place) => visit(place, Access::Move),
            Operand::Const(_) => {}
        }
    }

    fn map_types(&mut self, map: &mut impl FnMut(Ty) -> Ty) {
        match self {
            Operand::Copy(place) | Operand::Move(place) => *place = place.map_types(map),
            Operand::Const(constant) => {
                let mut kind = constant.kind;
                match &mut kind {
                    ConstKind::Item(_, arguments) => map_list(arguments, map),
                    ConstKind::Generic(value) => *value = map(*value),
                    _ => {}
                }
                (constant.ty, constant.kind) = (map(constant.ty), kind);
            }
        }
    }
}

fn map_list(list: &mut &'static [Ty], map: &mut impl FnMut(Ty) -> Ty) {
    let mapped: smallvec::SmallVec<[Ty; 8]> = list.iter().map(|&ty| map(ty)).collect();
    if *mapped != **list {
        *list = Ty::args(&mapped);
    }
}

impl Rvalue {
    pub fn visit_places(&self, visit: &mut impl FnMut(Place, Access)) {
        match *self {
            Rvalue::Use(a) | Rvalue::Unary(_, a) | Rvalue::Cast(_, a, _) | Rvalue::Repeat(a) => {
                a.visit_place(visit);
            }
            Rvalue::Binary(_, a, b) | Rvalue::Offset(a, b) => {
                a.visit_place(visit);
                b.visit_place(visit);
            }
            Rvalue::Aggregate(_, ref fields) => fields.iter().for_each(|a| a.visit_place(visit)),
            Rvalue::Ref(kind, place) => visit(place, Access::Borrow(kind)),
            Rvalue::RawPointer { mutable, place } => visit(place, Access::RawPointer { mutable }),
            Rvalue::Len(place) | Rvalue::Discriminant(place) => visit(place, Access::Inspect),
        }
    }

    fn map_types(&mut self, map: &mut impl FnMut(Ty) -> Ty) {
        match self {
            Rvalue::Use(a) | Rvalue::Unary(_, a) | Rvalue::Repeat(a) => a.map_types(map),
            Rvalue::Cast(_, a, ty) => {
                a.map_types(map);
                *ty = map(*ty);
            }
            Rvalue::Binary(_, a, b) | Rvalue::Offset(a, b) => {
                a.map_types(map);
                b.map_types(map);
            }
            Rvalue::Aggregate(_, fields) => fields.iter_mut().for_each(|a| a.map_types(map)),
            Rvalue::Ref(_, place)
            | Rvalue::RawPointer { place, .. }
            | Rvalue::Len(place)
            | Rvalue::Discriminant(place) => *place = place.map_types(map),
        }
    }
}

impl Statement {
    /// Each place that is accessed, in order. The locals of `Index` steps and of storage markers
    /// are left to the caller.
    pub fn visit_places(&self, mut visit: impl FnMut(Place, Access)) {
        match self.kind {
            StatementKind::Assign(place, ref value) => {
                value.visit_places(&mut visit);
                visit(place, Access::Write);
            }
            StatementKind::Call(ref call) => {
                if let Callee::Pointer(pointer) = call.callee {
                    pointer.visit_place(&mut visit);
                }
                call.arguments.iter().for_each(|argument| argument.value.visit_place(&mut visit));
                visit(call.destination, Access::Write);
            }
            StatementKind::Drop { place, kind } => visit(place, Access::Drop(kind)),
            StatementKind::FreeBox { place, kind } => visit(place, Access::FreeBox(kind)),
            StatementKind::CheckBounds { sequence, index } => {
                index.visit_place(&mut visit);
                visit(sequence, Access::Inspect);
            }
            StatementKind::Mention(place) => visit(place, Access::Mention),
            StatementKind::StorageLive(_) | StatementKind::StorageDead(_) => {}
        }
    }

    fn map_types(&mut self, map: &mut impl FnMut(Ty) -> Ty) {
        match &mut self.kind {
            StatementKind::Assign(place, value) => {
                *place = place.map_types(map);
                value.map_types(map);
            }
            StatementKind::Call(call) => {
                match &mut call.callee {
                    Callee::Item(_, arguments) => map_list(arguments, map),
                    Callee::Pointer(pointer) => pointer.map_types(map),
                }
                call.arguments.iter_mut().for_each(|argument| argument.value.map_types(map));
                call.destination = call.destination.map_types(map);
            }
            StatementKind::CheckBounds { sequence, index } => {
                *sequence = sequence.map_types(map);
                index.map_types(map);
            }
            StatementKind::Drop { place, .. }
            | StatementKind::FreeBox { place, .. }
            | StatementKind::Mention(place) => *place = place.map_types(map),
            StatementKind::StorageLive(_) | StatementKind::StorageDead(_) => {}
        }
    }
}

impl Terminator {
    /// The place that decides the branch, if there is one.
    pub fn visit_places(&self, mut visit: impl FnMut(Place, Access)) {
        match self.kind {
            TerminatorKind::If { condition: value, .. } | TerminatorKind::Switch { value, .. } => {
                value.visit_place(&mut visit);
            }
            TerminatorKind::SwitchVariant { place, .. } => visit(place, Access::Inspect),
            TerminatorKind::Goto(_) | TerminatorKind::Return | TerminatorKind::Unreachable => {}
        }
    }

    fn map_types(&mut self, map: &mut impl FnMut(Ty) -> Ty) {
        match &mut self.kind {
            TerminatorKind::If { condition: value, .. } | TerminatorKind::Switch { value, .. } => {
                value.map_types(map);
            }
            TerminatorKind::SwitchVariant { place, .. } => *place = place.map_types(map),
            TerminatorKind::Goto(_) | TerminatorKind::Return | TerminatorKind::Unreachable => {}
        }
    }
}

impl Body {
    /// Replaces every type and const argument, in the promoted bodies too.
    pub fn map_types(&mut self, map: &mut impl FnMut(Ty) -> Ty) {
        for local in self.locals.values_mut() {
            local.ty = map(local.ty);
        }
        for block in self.blocks.values_mut() {
            block.statements.iter_mut().for_each(|statement| statement.map_types(map));
            block.terminator.map_types(map);
        }
        for capture in self.closures.iter_mut().flat_map(|closure| &mut closure.captures) {
            capture.place = capture.place.map_types(map);
        }
        self.promoted.iter_mut().for_each(|body| body.map_types(map));
    }
}
