//! MIR's places, operands and constants.

use riddle_base::DefId;
use riddle_lir::{BinaryOp, CastOp, Declared, Op, Piece, Target, Type, Value, fold};
use riddle_mir::{self as mir, ConstKind, ProjectionKind};
use riddle_mono::{Instance, InstanceKind};

use super::{Argument, Lowerer, Operand, Place};
use crate::constant::{Evaluated, evaluate};
use crate::global::{Global, is_thread_local};
use crate::repr::{Repr, is_signed, scalar_type};

impl<'a> Lowerer<'a> {
    pub fn place(&mut self, place: mir::Place) -> Place<'a> {
        let local = self.local(place.local);
        place.projections.iter().fold(local, |place, &step| self.project(place, step))
    }

    fn project(&mut self, place: Place<'a>, step: mir::Projection) -> Place<'a> {
        let index = match step.kind {
            ProjectionKind::Deref => {
                let (pointer, target) = (self.read(place).scalars(), self.repr(step.ty));
                return Place::behind(&pointer, target);
            }
            ProjectionKind::Field(field) => return self.field(place, 0, field),
            ProjectionKind::VariantField { variant, field } => {
                return self.field(place, variant, field);
            }
            ProjectionKind::Subslice { front, back } => {
                return self.subslice(place, front, back, step);
            }
            ProjectionKind::Index(local) => self.index(mir::Operand::Copy(local.into())),
            ProjectionKind::Element(index) => self.word(index.into()),
            ProjectionKind::ElementFromEnd { offset, .. } => {
                let len = self.len(place);
                self.binary_with(BinaryOp::Sub, len, offset.into())
            }
        };
        let element = self.repr(step.ty);
        self.element(place, index, element)
    }

    fn subslice(
        &mut self,
        whole: Place<'a>,
        front: u32,
        back: u32,
        step: mir::Projection,
    ) -> Place<'a> {
        let element = self.repr(step.ty.element().expect("a subslice has elements"));
        let (repr, first) = (self.repr(step.ty), self.word(front.into()));
        let metadata =
            whole.metadata.map(|len| self.binary_with(BinaryOp::Sub, len, (front + back).into()));
        Place { repr, metadata, ..self.element(whole, first, element) }
    }

    /// An integer of any type, as an `I64`.
    pub fn index(&mut self, operand: mir::Operand) -> Value {
        let (value, signed) = (self.operand(operand).scalar(), is_signed(operand.ty(self.mir)));
        self.resize(value, Type::I64, signed)
    }

    pub fn argument(&mut self, operand: mir::Operand) -> Argument<'a> {
        (self.operand(operand), self.emitter.repr(operand.ty(self.mir)))
    }

    pub fn operand(&mut self, operand: mir::Operand) -> Operand {
        let (source, moved) = match operand {
            mir::Operand::Copy(place) => (place, false),
            mir::Operand::Move(place) => (place, true),
            mir::Operand::Const(constant) => return self.const_operand(constant),
        };
        let place = self.place(source);
        match self.read(place) {
            Operand::Memory { addr, .. } => {
                Operand::Memory { addr, disposable: moved && self.is_private(source) }
            }
            scalars => scalars,
        }
    }

    fn const_operand(&mut self, mir::Const { ty, kind }: mir::Const) -> Operand {
        let scalar = scalar_type(ty).unwrap_or(Type::I64);
        let bits = match kind {
            ConstKind::Int(bits) if scalar.is_float() => {
                fold::cast(CastOp::SignedToFloat, Type::I128, scalar, bits)
            }
            ConstKind::Int(bits) => bits,
            ConstKind::Generic(value) => value.as_const().unwrap_or(0),
            ConstKind::Float { single, .. } if scalar == Type::F32 => single.into(),
            ConstKind::Float { double, .. } => double.into(),
            ConstKind::ZeroSized => return Operand::none(),
            ConstKind::Str(text) => return self.text(text.as_str().as_bytes()).into(),
            ConstKind::Bytes(bytes) => {
                let pointer = self.text(bytes);
                let width = self.repr(ty).pieces.as_ref().map_or(0, Vec::len);
                return Operand::Scalars(pointer[..width].into());
            }
            ConstKind::Static(def) => return self.static_address(def).into(),
            ConstKind::Promoted(index) => {
                return self
                    .emitter
                    .global_address(Global::Value(self.instance.promoted(index)))
                    .into();
            }
            ConstKind::Item(def, args) => {
                let repr = self.repr(ty);
                return self.named_constant(self.links.item(def, args), repr);
            }
        };
        self.bits(scalar, bits).into()
    }

    pub fn text(&mut self, bytes: &[u8]) -> [Value; 2] {
        [self.bytes_address(bytes, 1), self.word(bytes.len() as u64)]
    }

    fn static_address(&mut self, def: DefId) -> Value {
        let (db, instance) = (self.db, self.links.item(def, &[]));
        let thread_local = is_thread_local(db, def);
        let symbol = if let InstanceKind::Import(_) = instance.kind() {
            let symbol = riddle_mono::symbol(db, instance);
            self.needs
                .imports
                .push((symbol, if thread_local { Declared::ThreadLocal } else { Declared::Data }));
            symbol
        } else {
            self.needs.global(db, Global::Value(instance))
        };
        if thread_local {
            self.value(Op::ThreadLocalAddr(symbol), Type::Ptr)
        } else {
            self.intern(Op::DataAddr(symbol, 0), Type::Ptr)
        }
    }

    fn named_constant(&mut self, instance: Instance, repr: &'a Repr) -> Operand {
        let Some(pieces) = &repr.pieces else {
            return Operand::Memory {
                addr: self.global_address(Global::Value(instance)),
                disposable: false,
            };
        };
        let Evaluated { data, needs } = evaluate(self.db, instance);
        self.needs.extend(needs);
        let piece = |&piece: &Piece| match data {
            Some(data) => self.constant_piece(data, piece),
            None => self.undef(piece.ty),
        };
        Operand::Scalars(pieces.iter().map(piece).collect())
    }

    fn constant_piece(&mut self, data: &riddle_lir::Data, piece: Piece) -> Value {
        let Some(relocation) =
            data.relocations.iter().find(|relocation| relocation.offset == u64::from(piece.offset))
        else {
            return self.bits(piece.ty, data.bits(piece.offset.into(), piece.ty));
        };
        let address = match relocation.target {
            Target::Function(symbol) => Op::FuncAddr(symbol),
            Target::Data(symbol) => Op::DataAddr(symbol, 0),
        };
        let base = self.intern(address, Type::Ptr);
        let pointer = self.ptr_offset(base, relocation.addend as u64);
        self.reinterpret(pointer, piece.ty)
    }
}
