//! Places and values, and moving one into the other.

use riddle_lir::{BinaryOp, Op, Piece, Type, Value, Values, Variable};
use riddle_mono::{ALIGN_SLOT, SIZE_SLOT};
use riddle_types::TyKind;

use super::Emitter;
use crate::repr::{Repr, array_len};

/// A value on its way from one place to another.
#[derive(Clone, Debug)]
pub(crate) enum Operand {
    /// One value for each of its type's pieces.
    Scalars(Values),
    /// Still in memory. If `disposable`, whoever gets it may overwrite that memory.
    Memory { addr: Value, disposable: bool },
}

impl Operand {
    pub fn none() -> Self {
        Operand::Scalars(Values::new())
    }

    /// The next argument among a function's `incoming` parameters.
    pub fn take(incoming: &mut impl Iterator<Item = Value>, repr: &Repr) -> Self {
        match &repr.pieces {
            Some(pieces) => Operand::Scalars(incoming.take(pieces.len()).collect()),
            None => Operand::Memory {
                addr: incoming.next().expect("the signature has it"),
                disposable: true,
            },
        }
    }

    /// The scalars of a type that is known to have them.
    pub fn scalars(self) -> Values {
        match self {
            Operand::Scalars(values) => values,
            Operand::Memory { .. } => unreachable!("numbers and pointers are scalars"),
        }
    }

    pub fn scalar(self) -> Value {
        self.scalars()[0]
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Operand::Scalars([value][..].into())
    }
}

impl From<[Value; 2]> for Operand {
    fn from(values: [Value; 2]) -> Self {
        Operand::Scalars(values[..].into())
    }
}

/// The bytes from `offset` on of some storage, seen as a `repr`.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub storage: Storage<'a>,
    pub offset: u32,
    pub repr: &'a Repr,
    /// The length or vtable of an unsized place.
    pub metadata: Option<Value>,
}

#[derive(Clone, Copy)]
pub(crate) enum Storage<'a> {
    /// Consecutive variables, one for each piece.
    Variables(Variable, &'a [Piece]),
    Memory(Value),
}

impl<'a> Place<'a> {
    pub fn at(addr: Value, repr: &'a Repr) -> Self {
        Self { storage: Storage::Memory(addr), offset: 0, repr, metadata: None }
    }

    /// The target of a pointer, given as its address and any metadata.
    pub fn behind(pointer: &[Value], repr: &'a Repr) -> Self {
        Self { metadata: pointer.get(1).copied(), ..Self::at(pointer[0], repr) }
    }

    /// The sized part that starts `offset` bytes in.
    pub fn part(self, offset: u64, repr: &'a Repr) -> Self {
        Self {
            storage: self.storage,
            offset: self.offset.wrapping_add(offset as u32),
            repr,
            metadata: None,
        }
    }
}

impl<'a> Emitter<'a> {
    /// New stack memory.
    pub fn temporary(&mut self, repr: &'a Repr) -> Place<'a> {
        let addr = if repr.size() == 0 {
            self.dangling(repr.align())
        } else {
            self.alloca(repr.size(), repr.align())
        };
        Place::at(addr, repr)
    }

    /// Where `place` is. One in variables is copied to new memory first.
    pub fn address(&mut self, place: Place<'a>) -> Value {
        match place.storage {
            Storage::Memory(addr) => self.ptr_offset(addr, place.offset.into()),
            Storage::Variables(..) => {
                let (value, copy) = (self.read(place), self.temporary(place.repr));
                self.write(copy, value);
                self.address(copy)
            }
        }
    }

    /// The scalars of a pointer to `place`.
    pub fn pointer_to(&mut self, place: Place<'a>) -> Values {
        [self.address(place)].into_iter().chain(place.metadata).collect()
    }

    pub fn read(&mut self, place: Place<'a>) -> Operand {
        match &place.repr.pieces {
            Some(pieces) => Operand::Scalars(
                pieces.iter().map(|&piece| self.read_piece(place, piece)).collect(),
            ),
            None => Operand::Memory { addr: self.address(place), disposable: false },
        }
    }

    pub fn read_piece(&mut self, place: Place<'a>, piece: Piece) -> Value {
        let offset = place.offset + piece.offset;
        match place.storage {
            Storage::Memory(addr) => self.value(
                Op::Load { addr, offset, non_null: place.repr.is_non_null(piece) },
                piece.ty,
            ),
            Storage::Variables(first, pieces) => {
                self.builder.extract(pieces, Piece { offset, ..piece }, |builder, index| {
                    self.variables.read(builder, first.after(index))
                })
            }
        }
    }

    pub fn write(&mut self, place: Place<'a>, value: Operand) {
        match value {
            Operand::Scalars(values) => {
                for (piece, value) in place.repr.pieces.iter().flatten().zip(values) {
                    self.write_piece(place, piece.offset, value);
                }
            }
            Operand::Memory { addr, .. } => {
                let target = self.address(place);
                self.copy_bytes(target, addr, place.repr.size().into());
            }
        }
    }

    pub fn write_piece(&mut self, place: Place<'a>, offset: u32, value: Value) {
        let offset = place.offset + offset;
        match place.storage {
            Storage::Memory(addr) => self.store(addr, offset, value),
            Storage::Variables(first, pieces) => {
                self.variables.write_bytes(&mut self.builder, pieces, first, offset, value)
            }
        }
    }

    /// The address of a copy of `value` that its user may overwrite.
    pub fn disposable(&mut self, value: Operand, repr: &'a Repr) -> Value {
        if let Operand::Memory { addr, disposable: true } = value {
            return addr;
        }
        let copy = self.temporary(repr);
        self.write(copy, value);
        self.address(copy)
    }

    pub fn field(&mut self, place: Place<'a>, variant: u32, index: u32) -> Place<'a> {
        let variant = &place.repr.layout.variants[variant as usize];
        let field = variant.fields[index as usize];
        let repr = self.repr(field.ty);
        if variant.is_uninhabited {
            // The layout has no room for it, and this code never runs.
            return self.temporary(repr);
        } else if !repr.layout.is_unsized {
            return place.part(field.offset, repr);
        }
        let (_, align) = self.size_and_align(repr, place.metadata);
        let (base, start) = (self.address(place), self.word(field.offset));
        let offset = self.round_up(start, align);
        Place { metadata: place.metadata, ..Place::at(self.ptr_add(base, offset), repr) }
    }

    /// The element at `index`, an `I64`, of an array or a slice.
    pub fn element(&mut self, sequence: Place<'a>, index: Value, element: &'a Repr) -> Place<'a> {
        let offset = self.binary_with(BinaryOp::Mul, index, element.size().into());
        match self.constant(offset) {
            Some(offset) if offset < sequence.repr.size().into() => {
                sequence.part(offset as u64, element)
            }
            _ => {
                let base = self.address(sequence);
                Place::at(self.ptr_add(base, offset), element)
            }
        }
    }

    /// The number of elements of an array or a slice.
    pub fn len(&mut self, sequence: Place<'a>) -> Value {
        sequence.metadata.unwrap_or_else(|| self.word(array_len(sequence.repr.ty).unwrap_or(0)))
    }

    pub fn vtable_entry(&mut self, vtable: Value, slot: usize, ty: Type) -> Value {
        self.load(ty, vtable, slot as u32 * 8)
    }

    pub fn size_and_align(&mut self, repr: &'a Repr, metadata: Option<Value>) -> (Value, Value) {
        let least_align = self.word(repr.align().into());
        let Some(metadata) = metadata.filter(|_| repr.layout.is_unsized) else {
            return (self.word(repr.size().into()), least_align);
        };
        match repr.ty.kind() {
            TyKind::Str => (metadata, least_align),
            TyKind::Slice(element) => {
                let element = self.repr(element);
                (self.binary_with(BinaryOp::Mul, metadata, element.size().into()), least_align)
            }
            TyKind::Dyn(_) => (
                self.vtable_entry(metadata, SIZE_SLOT, Type::I64),
                self.vtable_entry(metadata, ALIGN_SLOT, Type::I64),
            ),
            _ => {
                let tail =
                    *repr.layout.variants[0].fields.last().expect("an unsized struct has a tail");
                let tail_repr = self.repr(tail.ty);
                let (tail_size, tail_align) = self.size_and_align(tail_repr, Some(metadata));
                let tail_is_stricter =
                    self.compare(riddle_lir::CompareOp::ULt, least_align, tail_align);
                let (align, start) = (
                    self.select(tail_is_stricter, tail_align, least_align),
                    self.word(tail.offset),
                );
                let start = self.round_up(start, tail_align);
                let end = self.binary(BinaryOp::Add, start, tail_size);
                (self.round_up(end, align), align)
            }
        }
    }

    fn round_up(&mut self, size: Value, align: Value) -> Value {
        let (slack, mask) = (
            self.binary_with(BinaryOp::Sub, align, 1),
            self.unary(riddle_lir::UnaryOp::Neg, align),
        );
        let raised = self.binary(BinaryOp::Add, size, slack);
        self.binary(BinaryOp::And, raised, mask)
    }
}
