//! Assignments: each kind of MIR value, and the casts between pointers.

use riddle_lir::{BinaryOp, CastOp, Op, Type, Value};
use riddle_mir::{self as mir, AggregateKind, CastKind, Rvalue};
use riddle_mono::{Vtable, unsized_tails, upcast_slot};
use riddle_types::{Ty, TyKind};

use super::{Lowerer, Operand, Place};
use crate::global::Global;
use crate::repr::{array_len, is_signed, scalar_type};

impl<'a> Lowerer<'a> {
    pub fn assign(&mut self, destination: mir::Place, value: &Rvalue) {
        let ty = destination.ty(self.mir);
        let value = match *value {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::Ref(_, place) | Rvalue::RawPointer { place, .. } => {
                let place = self.borrowed(place);
                Operand::Scalars(self.pointer_to(place))
            }
            Rvalue::Unary(operator, a) => {
                let a = self.operand(a).scalar();
                self.prefix(operator, ty, a).into()
            }
            Rvalue::Binary(operator, a, b) => {
                let (ty, a, b) =
                    (a.ty(self.mir), self.operand(a).scalars(), self.operand(b).scalars());
                if operator.is_comparison() {
                    self.comparison(operator, ty, &a, &b)
                } else {
                    self.arithmetic(operator, ty, a[0], b[0])
                }
                .into()
            }
            Rvalue::Cast(kind, operand, to) => self.convert(kind, operand, to),
            Rvalue::Len(place) => {
                let place = self.place(place);
                self.len(place).into()
            }
            Rvalue::Discriminant(place) => {
                let place = self.place(place);
                self.discriminant(place, scalar_type(ty).unwrap_or(Type::I64)).into()
            }
            Rvalue::Offset(pointer, count) => {
                let (pointer, count) = (self.operand(pointer).scalar(), self.index(count));
                self.offset(pointer, ty, count).into()
            }
            Rvalue::Aggregate(kind, ref operands) => {
                let values = operands.iter().map(|&operand| self.operand(operand)).collect();
                let target = self.place(destination);
                return self.aggregate(target, kind, values);
            }
            Rvalue::Repeat(operand) => {
                let ((value, element), target) = (self.argument(operand), self.place(destination));
                return self.build_repeat(target, element, value);
            }
        };
        let target = self.place(destination);
        self.write(target, value);
    }

    fn aggregate(&mut self, target: Place<'a>, kind: AggregateKind, values: Vec<Operand>) {
        match kind {
            AggregateKind::Array => {
                let element = self.repr(target.repr.ty.element().expect("an array has elements"));
                self.build_array(target, element, values);
            }
            AggregateKind::Adt { variant } => self.build_variant(target, variant, values),
            AggregateKind::Tuple | AggregateKind::Closure(_) => {
                self.build_variant(target, 0, values)
            }
        }
    }

    /// `pointer`, of the type `ty`, moved on by `count` elements.
    pub fn offset(&mut self, pointer: Value, ty: Ty, count: Value) -> Value {
        let size = ty.pointee().map_or(1, |element| self.repr(element).size());
        let bytes = self.binary_with(BinaryOp::Mul, count, size.into());
        self.ptr_add(pointer, bytes)
    }

    fn convert(&mut self, kind: CastKind, operand: mir::Operand, to: Ty) -> Operand {
        let (from, mut scalars) = (operand.ty(self.mir), self.operand(operand).scalars());
        match kind {
            CastKind::Numeric => self.convert_number(scalars[0], from, to).into(),
            CastKind::Pointer => {
                scalars.truncate(self.repr(to).pieces.as_ref().map_or(0, Vec::len));
                Operand::Scalars(scalars)
            }
            CastKind::SliceFromParts | CastKind::SliceToParts => Operand::Scalars(scalars),
            CastKind::PointerToInt => {
                self.reinterpret(scalars[0], scalar_type(to).unwrap_or(Type::I64)).into()
            }
            CastKind::IntToPointer => {
                let address = self.resize(scalars[0], Type::I64, is_signed(from));
                self.cast(CastOp::Bitcast, address, Type::Ptr).into()
            }
            CastKind::Unsize => {
                [scalars[0], self.metadata(from, to, scalars.get(1).copied())].into()
            }
            CastKind::ReifyFunction | CastKind::ReifyClosure => match to.kind() {
                TyKind::FnPtr(sig) if sig.header.is_extern_c => {
                    self.emitter.c_function_address(from).into()
                }
                _ => {
                    let symbol = self.emitter.function_symbol(self.links.reified(from));
                    self.intern(Op::FuncAddr(symbol), Type::Ptr).into()
                }
            },
        }
    }

    /// What a pointer of type `from` needs beside its address to become one of type `to`.
    fn metadata(&mut self, from: Ty, to: Ty, old: Option<Value>) -> Value {
        let (from, to) = unsized_tails(from, to);
        match (old, to.kind()) {
            (None, TyKind::Dyn(_)) => {
                self.global_address(Global::Vtable(Vtable { concrete: from, object: to }))
            }
            (None, _) => self.word(array_len(from).unwrap_or(0)),
            (Some(vtable), TyKind::Dyn(_)) if let Some(slot) = upcast_slot(self.db, from, to) => {
                self.vtable_entry(vtable, slot, Type::Ptr)
            }
            (Some(same), _) => same,
        }
    }
}
