//! The functions of `std::intrinsics`, each expanded in place.

use riddle_base::{Symbol, sym};
use riddle_lir::{
    AtomicOp, BinaryOp, CastOp, FunctionFlags, Op, Terminator, Type, UnaryOp, Value, Values,
};
use riddle_mir::BinaryOp as Operator;
use riddle_types::{Args, ParamEnv, Ty, TyKind, is_copy};

use super::arithmetic::checked;
use super::{Argument, Lowerer, Operand, Place};
use crate::repr::{Repr, is_signed};

/// The flags of `riddle_buffer_alloc`.
const MAY_HOLD_POINTERS: u64 = 1;
const ZEROED: u64 = 2;

/// One call of an intrinsic.
struct Use<'a> {
    name: &'static str,
    /// The first generic argument, or `()`.
    subject: &'a Repr,
    args: Vec<Argument<'a>>,
    /// The scalars of all the arguments, in order.
    scalars: Values,
    result: &'a Repr,
}

impl<'a> Lowerer<'a> {
    pub fn intrinsic(
        &mut self,
        name: Symbol,
        generics: Args,
        args: Vec<Argument<'a>>,
        result: &'a Repr,
    ) -> Operand {
        let subject = self.repr(generics.first().copied().unwrap_or_else(Ty::unit));
        let scalars = args.iter().flat_map(|(value, _)| match value {
            Operand::Scalars(values) => &values[..],
            Operand::Memory { .. } => &[],
        });
        let call =
            Use { name: name.as_str(), subject, scalars: scalars.copied().collect(), args, result };
        let families = [
            Self::on_types,
            Self::on_values,
            Self::on_memory,
            Self::on_buffers,
            Self::on_numbers,
            Self::on_atomics,
        ];
        families.into_iter().find_map(|family| family(self, &call)).unwrap_or_else(|| {
            self.error(
                format!("there is no intrinsic `{name}`"),
                "the compiler cannot expand this call".to_owned(),
            );
            self.uninitialised(result)
        })
    }

    fn on_types(&mut self, call: &Use<'a>) -> Option<Operand> {
        let (subject, ty) = (call.subject, call.subject.ty);
        let truth = match call.name {
            "size_of" | "size_of_val" => {
                return Some(self.size_and_align(subject, call.scalars.get(1).copied()).0.into());
            }
            "align_of" | "align_of_val" => {
                return Some(self.size_and_align(subject, call.scalars.get(1).copied()).1.into());
            }
            "type_id" => return Some(self.word(ty.stable_hash()).into()),
            "type_name" => return Some(self.text(ty.to_string().as_bytes()).into()),
            "discriminant_value" => {
                return Some(
                    self.discriminant(Place::at(call.scalars[0], subject), Type::I64).into(),
                );
            }
            "needs_drop" => riddle_types::needs_drop(self.db, ParamEnv::CONCRETE, ty),
            "has_pointers" => subject.layout.has_pointers,
            "has_cells" => !subject.is_frozen,
            "is_bytewise_eq" => matches!(ty.kind(), TyKind::Int(_) | TyKind::Bool | TyKind::Char),
            "is_copy" => is_copy(self.db, ParamEnv::CONCRETE, ty),
            "is_signed" => is_signed(ty),
            "has_collector" => self.options.collector,
            "overflow_checks" => self.options.overflow_checks,
            _ => return None,
        };
        Some(self.truth(truth).into())
    }

    fn on_values(&mut self, call: &Use<'a>) -> Option<Operand> {
        let argument = |index: usize| call.args[index].0.clone();
        Some(match call.name {
            "forget" => Operand::none(),
            "transmute" => self.transmute(argument(0), call.subject, call.result),
            "uninit" => self.uninitialised(call.result),
            "zeroed" => {
                let place = self.temporary(call.result);
                let (dst, byte, len) = (
                    self.address(place),
                    self.bits(Type::I8, 0),
                    self.word(call.result.size().into()),
                );
                self.effect(Op::MemSet { dst, byte, len });
                self.read(place)
            }
            "black_box" => self.map_words(argument(0), |this, value, _| {
                let ty = this.ty(value);
                this.value(Op::BlackBox(value), ty)
            }),
            "select" => {
                let others = match argument(2) {
                    Operand::Scalars(values) => values,
                    Operand::Memory { addr, .. } => [addr][..].into(),
                };
                self.map_words(argument(1), |this, value, index| {
                    this.select(call.scalars[0], value, others[index])
                })
            }
            "slice_from_raw_parts" => Operand::Scalars(call.scalars.clone()),
            "slice_len" => call.scalars[1].into(),
            "with_address" => {
                let (&address, old) = call.scalars.split_last()?;
                Operand::Scalars([address].into_iter().chain(old.get(1).copied()).collect())
            }
            "caller_location" => self.emitter.location_for(self.mir.def).into(),
            "assume" => self.nothing_but(Op::Assume(call.scalars[0])),
            "cold_path" => self.nothing_but(Op::Cold),
            "unreachable" => self.diverge(),
            "abort" => {
                self.call_runtime(
                    sym!("abort"),
                    &[],
                    &[],
                    FunctionFlags::NO_RETURN | FunctionFlags::COLD,
                );
                self.diverge()
            }
            _ => return None,
        })
    }

    fn on_memory(&mut self, call: &Use<'a>) -> Option<Operand> {
        let (subject, scalars) = (call.subject, &call.scalars);
        let bytes =
            |this: &mut Self| this.binary_with(BinaryOp::Mul, scalars[2], subject.size().into());
        Some(match call.name {
            "read" => self.read(Place::at(scalars[0], subject)),
            "write" => {
                self.write(Place::at(scalars[0], subject), call.args[1].0.clone());
                Operand::none()
            }
            "volatile_read" => self.volatile_read(scalars[0], subject),
            "volatile_write" => self.volatile_write(scalars[0], call.args[1].0.clone(), subject),
            "offset" => self.offset(scalars[0], subject.ty, scalars[1]).into(),
            "distance" => {
                let (start, end) = (self.as_int(scalars[0]), self.as_int(scalars[1]));
                let (bytes, size) = (self.binary(BinaryOp::Sub, end, start), subject.size().max(1));
                // The division is exact, so a shift needs no rounding.
                let (op, by) = if size.is_power_of_two() {
                    (BinaryOp::SShr, size.ilog2())
                } else {
                    (BinaryOp::SDiv, size)
                };
                self.binary_with(op, bytes, by.into()).into()
            }
            "copy" | "copy_nonoverlapping" => {
                let len = bytes(self);
                self.nothing_but(Op::MemCopy {
                    dst: scalars[1],
                    src: scalars[0],
                    len,
                    overlapping: call.name == "copy",
                })
            }
            "write_bytes" => {
                let len = bytes(self);
                self.nothing_but(Op::MemSet { dst: scalars[0], byte: scalars[1], len })
            }
            "compare_bytes" => Operand::Scalars(self.call_runtime(
                sym!("memcmp"),
                scalars,
                &[Type::I32],
                FunctionFlags::empty(),
            )),
            "drop_in_place" => {
                if let Some(glue) = self.links.drop_glue(subject.ty) {
                    self.call_on_pointer(glue, scalars);
                }
                Operand::none()
            }
            _ => return None,
        })
    }

    fn on_buffers(&mut self, call: &Use<'a>) -> Option<Operand> {
        let (name, zeroed) = match call.name {
            "allocate" => (sym!("riddle_buffer_alloc"), 0),
            "allocate_zeroed" => (sym!("riddle_buffer_alloc"), ZEROED),
            "reallocate" => (sym!("riddle_buffer_realloc"), 0),
            "deallocate" => {
                let (&size, pointer) = call.scalars.split_last()?;
                let (_, align) = self.size_and_align(call.subject, pointer.get(1).copied());
                self.call_runtime(
                    sym!("riddle_buffer_free"),
                    &[pointer[0], size, align],
                    &[],
                    FunctionFlags::empty(),
                );
                return Some(Operand::none());
            }
            _ => return None,
        };
        let flags = zeroed | if call.subject.layout.has_pointers { MAY_HOLD_POINTERS } else { 0 };
        let mut args = call.scalars.clone();
        args.extend([self.word(call.subject.align().into()), self.word(flags)]);
        // A buffer that has been moved may hold pointers already, which an allocator's never does.
        let flags = if call.name == "reallocate" {
            FunctionFlags::empty()
        } else {
            FunctionFlags::ALLOCATOR
        };
        Some(Operand::Scalars(self.call_runtime(name, &args, &[Type::Ptr], flags)))
    }

    fn on_numbers(&mut self, call: &Use<'a>) -> Option<Operand> {
        let signed = is_signed(call.subject.ty);
        let value = match call.scalars[..] {
            [a] => {
                let op = unary_op(call.name)?;
                let value = if op == UnaryOp::SwapBytes && self.ty(a) == Type::I8 {
                    a
                } else {
                    self.unary(op, a)
                };
                let counts = matches!(
                    op,
                    UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros
                );
                if counts { self.resize(value, Type::I32, false) } else { value }
            }
            [a, b] => match call.name {
                "wrapping_add" => self.binary(BinaryOp::Add, a, b),
                "wrapping_sub" => self.binary(BinaryOp::Sub, a, b),
                "wrapping_mul" => self.binary(BinaryOp::Mul, a, b),
                "copysign" => self.binary(BinaryOp::CopySign, a, b),
                "wrapping_shl" => self.shift_by(BinaryOp::Shl, a, b),
                "wrapping_shr" => {
                    self.shift_by(if signed { BinaryOp::SShr } else { BinaryOp::UShr }, a, b)
                }
                "rotate_left" => self.shift_by(BinaryOp::RotateLeft, a, b),
                "rotate_right" => self.shift_by(BinaryOp::RotateRight, a, b),
                "add_overflows" => self.overflows(checked(Operator::Add, signed).1, a, b),
                "sub_overflows" => self.overflows(checked(Operator::Sub, signed).1, a, b),
                "mul_overflows" => self.overflows(checked(Operator::Mul, signed).1, a, b),
                _ => return None,
            },
            _ => return None,
        };
        Some(value.into())
    }

    fn on_atomics(&mut self, call: &Use<'a>) -> Option<Operand> {
        let name = call.name.strip_prefix("atomic_")?;
        let [addr, ref operands @ ..] = call.scalars[..] else {
            return Some(self.nothing_but(Op::Fence));
        };
        let ty = call.subject.pieces.as_ref()?.first()?.ty;
        let operands: Values = operands.iter().map(|&operand| self.as_int(operand)).collect();
        let op = match (name, &operands[..]) {
            ("load", _) => return Some(self.value(Op::AtomicLoad(addr), ty).into()),
            ("store" | "store_release", &[value]) => {
                return Some(self.nothing_but(Op::AtomicStore {
                    addr,
                    value,
                    seq_cst: name == "store",
                }));
            }
            ("compare_exchange", &[expected, new]) => Op::AtomicCas { addr, expected, new },
            (_, &[operand]) => Op::AtomicRmw(atomic_op(name)?, addr, operand),
            _ => return None,
        };
        let old = self.value(op, Type::int(ty.bytes()));
        Some(self.cast(CastOp::Bitcast, old, ty).into())
    }

    fn nothing_but(&mut self, effect: Op) -> Operand {
        self.effect(effect);
        Operand::none()
    }

    /// Ends the block. Whatever follows goes into one that nothing reaches.
    fn diverge(&mut self) -> Operand {
        self.terminate(Terminator::Unreachable);
        self.block = self.new_block();
        Operand::none()
    }

    fn uninitialised(&mut self, repr: &'a Repr) -> Operand {
        match &repr.pieces {
            Some(pieces) => {
                Operand::Scalars(pieces.iter().map(|piece| self.undef(piece.ty)).collect())
            }
            None => Operand::Memory { addr: self.undef(Type::Ptr), disposable: false },
        }
    }

    /// Maps each scalar of `value`, or its address, given with its index.
    fn map_words(
        &mut self,
        value: Operand,
        mut map: impl FnMut(&mut Self, Value, usize) -> Value,
    ) -> Operand {
        match value {
            Operand::Scalars(values) => Operand::Scalars(
                values.into_iter().zip(0..).map(|(value, index)| map(self, value, index)).collect(),
            ),
            Operand::Memory { addr, .. } => {
                Operand::Memory { addr: map(self, addr, 0), disposable: false }
            }
        }
    }

    fn transmute(&mut self, value: Operand, from: &'a Repr, to: &'a Repr) -> Operand {
        if from.size() != to.size() {
            let sizes = format!("the one has {} bytes, and the other {}", from.size(), to.size());
            self.error(format!("cannot transmute `{}` to `{}`", from.ty, to.ty), sizes);
            return self.uninitialised(to);
        }
        if let (Operand::Scalars(values), Some(have), Some(want)) =
            (&value, &from.pieces, &to.pieces)
        {
            return Operand::Scalars(
                want.iter()
                    .map(|&piece| self.extract(have, piece, |_, index| values[index]))
                    .collect(),
            );
        }
        let addr = self.alloca(to.size(), from.align().max(to.align()));
        self.write(Place::at(addr, from), value);
        self.read(Place::at(addr, to))
    }

    fn volatile_read(&mut self, source: Value, repr: &'a Repr) -> Operand {
        let Some(pieces) = &repr.pieces else {
            return Operand::Memory {
                addr: self.value(Op::BlackBox(source), Type::Ptr),
                disposable: false,
            };
        };
        let read = |piece: &riddle_lir::Piece| {
            let addr = self.ptr_offset(source, piece.offset.into());
            self.value(Op::VolatileLoad(addr), piece.ty)
        };
        Operand::Scalars(pieces.iter().map(read).collect())
    }

    fn volatile_write(&mut self, target: Value, value: Operand, repr: &'a Repr) -> Operand {
        let Some(pieces) = &repr.pieces else {
            self.write(Place::at(target, repr), value);
            self.value(Op::BlackBox(target), Type::Ptr);
            return Operand::none();
        };
        for (piece, value) in pieces.iter().zip(value.scalars()) {
            let addr = self.ptr_offset(target, piece.offset.into());
            self.effect(Op::VolatileStore { addr, value });
        }
        Operand::none()
    }
}

fn unary_op(name: &str) -> Option<UnaryOp> {
    Some(match name {
        "count_ones" => UnaryOp::CountOnes,
        "leading_zeros" => UnaryOp::LeadingZeros,
        "trailing_zeros" => UnaryOp::TrailingZeros,
        "swap_bytes" => UnaryOp::SwapBytes,
        "sqrt" => UnaryOp::Sqrt,
        "fabs" => UnaryOp::FAbs,
        "floor" => UnaryOp::Floor,
        "ceil" => UnaryOp::Ceil,
        "trunc" => UnaryOp::Trunc,
        "round_ties_even" => UnaryOp::RoundEven,
        _ => return None,
    })
}

fn atomic_op(name: &str) -> Option<AtomicOp> {
    Some(match name {
        "swap" => AtomicOp::Swap,
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        _ => return None,
    })
}
