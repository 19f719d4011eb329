//! Translates single LIR instructions to Cranelift IR.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use riddle_lir::{AtomicOp, BinaryOp, CastOp, CompareOp, Op, OverflowOp, Type, UnaryOp, Value};
use smallvec::SmallVec;

use super::translate::{Translator, clif_type};

/// An ordinary access, which may be unaligned, and is dropped if its value is unused.
const PLAIN: MemFlagsData = MemFlagsData::new().with_notrap();
/// An access that Cranelift must keep, because it might trap.
const KEPT: MemFlagsData = MemFlagsData::new();
/// Copies and fills of a known length up to this are written out instead of calling the C library.
const INLINE_BYTES: u128 = 128;

impl Translator<'_> {
    /// Gives the instruction's value, if it has one.
    pub(super) fn instruction(&mut self, inst: Value) -> Option<ir::Value> {
        let data = &self.source.values[inst];
        match data.ty {
            Some(ty) => Some(self.computation(&data.op, clif_type(ty))),
            None => {
                self.effect(inst);
                None
            }
        }
    }

    fn computation(&mut self, op: &Op, ty: ir::Type) -> ir::Value {
        if let Some((checked, result)) = &self.checked
            && checked == op
        {
            return *result;
        }
        match *op {
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::PtrAdd(a, b) => self.binary(BinaryOp::Add, a, b),
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Overflows(op, a, b) => self.overflows(op, a, b),
            Op::Cast(op, a) => self.cast(op, a, ty),
            Op::Select(condition, yes, no) => {
                let [condition, yes, no] = [condition, yes, no].map(|value| self.value(value));
                self.builder.ins().select(condition, yes, no)
            }
            Op::ThreadLocalAddr(symbol) => {
                let global = self.global(symbol, 0, true);
                self.builder.ins().tls_value(ty, global)
            }
            Op::Load { addr, offset, .. } => {
                let (addr, offset) = self.address(addr, offset);
                self.builder.ins().load(ty, PLAIN, addr, offset)
            }
            Op::VolatileLoad(addr) if ty.is_float() || ty == types::I128 => {
                let addr = self.value(addr);
                self.builder.ins().fence();
                self.builder.ins().load(ty, KEPT, addr, 0)
            }
            Op::VolatileLoad(addr) | Op::AtomicLoad(addr) => {
                let addr = self.value(addr);
                self.builder.ins().atomic_load(ty, KEPT, addr)
            }
            Op::AtomicRmw(op, addr, operand) => {
                let [addr, operand] = [addr, operand].map(|value| self.value(value));
                self.builder.ins().atomic_rmw(ty, KEPT, atomic_op(op), addr, operand)
            }
            Op::AtomicCas { addr, expected, new } => {
                let [addr, expected, new] = [addr, expected, new].map(|value| self.value(value));
                self.builder.ins().atomic_cas(KEPT, addr, expected, new)
            }
            // Cranelift neither inlines nor removes calls and loops, so there is nothing to hide.
            Op::BlackBox(value) => self.value(value),
            _ => panic!("{op:?} is not a legal computation"),
        }
    }

    fn effect(&mut self, inst: Value) {
        let data = &self.source.values[inst];
        match data.op {
            Op::Store { addr, offset, value } => {
                let (value, (addr, offset)) = (self.value(value), self.address(addr, offset));
                self.builder.ins().store(PLAIN, value, addr, offset);
            }
            Op::AtomicStore { addr, value, seq_cst: true } => {
                let [addr, value] = [addr, value].map(|value| self.value(value));
                self.builder.ins().atomic_store(KEPT, value, addr);
            }
            // Cranelift keeps stores in order, and on x86-64 every store releases.
            Op::VolatileStore { addr, value } | Op::AtomicStore { addr, value, .. } => {
                let [addr, value] = [addr, value].map(|value| self.value(value));
                self.builder.ins().store(KEPT, value, addr, 0);
            }
            Op::Fence => {
                self.builder.ins().fence();
            }
            Op::MemCopy { dst, src, len, overlapping } => self.copy(dst, src, len, overlapping),
            Op::MemSet { dst, byte, len } => self.fill(dst, byte, len),
            Op::Call(ref call) => self.call(call),
            Op::PanicIf(condition, ref call) => self.panic_if(condition, call, data.pos),
            Op::Assume(_) | Op::Pair => {}
            ref op => panic!("{op:?} is not a legal effect"),
        }
    }

    fn address(&mut self, base: Value, offset: u32) -> (ir::Value, i32) {
        let base = self.value(base);
        match i32::try_from(offset) {
            Ok(offset) => (base, offset),
            Err(_) => (self.builder.ins().iadd_imm_s(base, i64::from(offset)), 0),
        }
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> ir::Value {
        let a = self.value(a);
        let ins = self.builder.ins();
        match op {
            UnaryOp::Neg => ins.ineg(a),
            UnaryOp::Not => ins.bnot(a),
            UnaryOp::CountOnes => ins.popcnt(a),
            UnaryOp::LeadingZeros => ins.clz(a),
            UnaryOp::TrailingZeros => ins.ctz(a),
            UnaryOp::SwapBytes => ins.bswap(a),
            UnaryOp::FNeg => ins.fneg(a),
            UnaryOp::FAbs => ins.fabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Trunc => ins.trunc(a),
            UnaryOp::RoundEven => ins.nearest(a),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> ir::Value {
        let [a, b] = [a, b].map(|value| self.value(value));
        let ins = self.builder.ins();
        match op {
            BinaryOp::Add => ins.iadd(a, b),
            BinaryOp::Sub => ins.isub(a, b),
            BinaryOp::Mul => ins.imul(a, b),
            BinaryOp::SDiv => ins.sdiv(a, b),
            BinaryOp::UDiv => ins.udiv(a, b),
            BinaryOp::SRem => ins.srem(a, b),
            BinaryOp::URem => ins.urem(a, b),
            BinaryOp::And => ins.band(a, b),
            BinaryOp::Or => ins.bor(a, b),
            BinaryOp::Xor => ins.bxor(a, b),
            BinaryOp::Shl => ins.ishl(a, b),
            BinaryOp::SShr => ins.sshr(a, b),
            BinaryOp::UShr => ins.ushr(a, b),
            BinaryOp::RotateLeft => ins.rotl(a, b),
            BinaryOp::RotateRight => ins.rotr(a, b),
            BinaryOp::FAdd => ins.fadd(a, b),
            BinaryOp::FSub => ins.fsub(a, b),
            BinaryOp::FMul => ins.fmul(a, b),
            BinaryOp::FDiv => ins.fdiv(a, b),
            BinaryOp::CopySign => ins.fcopysign(a, b),
            BinaryOp::FRem => panic!("{op:?} is not legal"),
        }
    }

    fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> ir::Value {
        let [a, b] = [a, b].map(|value| self.value(value));
        let ins = self.builder.ins();
        match op {
            CompareOp::Eq => ins.icmp(IntCC::Equal, a, b),
            CompareOp::Ne => ins.icmp(IntCC::NotEqual, a, b),
            CompareOp::SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            CompareOp::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            CompareOp::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            CompareOp::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            CompareOp::FEq => ins.fcmp(FloatCC::Equal, a, b),
            CompareOp::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            CompareOp::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            CompareOp::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    fn overflows(&mut self, op: OverflowOp, a: Value, b: Value) -> ir::Value {
        let [left, right] = [a, b].map(|value| self.value(value));
        let ins = self.builder.ins();
        let (wrapping, (result, overflowed)) = match op {
            OverflowOp::SAdd => (BinaryOp::Add, ins.sadd_overflow(left, right)),
            OverflowOp::UAdd => (BinaryOp::Add, ins.uadd_overflow(left, right)),
            OverflowOp::SSub => (BinaryOp::Sub, ins.ssub_overflow(left, right)),
            OverflowOp::USub => (BinaryOp::Sub, ins.usub_overflow(left, right)),
            OverflowOp::SMul => (BinaryOp::Mul, ins.smul_overflow(left, right)),
            OverflowOp::UMul => (BinaryOp::Mul, ins.umul_overflow(left, right)),
        };
        self.checked = Some((Op::Binary(wrapping, a, b), result));
        overflowed
    }

    fn cast(&mut self, op: CastOp, a: Value, ty: ir::Type) -> ir::Value {
        let (from, a) = (clif_type(self.source.ty(a)), self.value(a));
        let ins = self.builder.ins();
        match op {
            _ if from == ty => a,
            CastOp::Truncate => ins.ireduce(ty, a),
            CastOp::ZeroExtend => ins.uextend(ty, a),
            CastOp::SignExtend => ins.sextend(ty, a),
            CastOp::Bitcast => ins.bitcast(ty, MemFlagsData::new(), a),
            CastOp::FloatResize if ty == types::F64 => ins.fpromote(ty, a),
            CastOp::FloatResize => ins.fdemote(ty, a),
            CastOp::SignedToFloat => ins.fcvt_from_sint(ty, a),
            CastOp::UnsignedToFloat => ins.fcvt_from_uint(ty, a),
            CastOp::FloatToSigned => ins.fcvt_to_sint_sat(ty, a),
            CastOp::FloatToUnsigned => ins.fcvt_to_uint_sat(ty, a),
        }
    }

    fn copy(&mut self, dst: Value, src: Value, len: Value, overlapping: bool) {
        let [dst, src] = [dst, src].map(|value| self.value(value));
        let Some(len) = self.short_length(len) else {
            let len = self.value(len);
            return self
                .call_libc(if overlapping { "memmove" } else { "memcpy" }, &[dst, src, len]);
        };
        // Reading everything first makes overlap harmless.
        let read = |(offset, ty)| (offset, self.builder.ins().load(ty, PLAIN, src, offset));
        let pieces: SmallVec<[_; 8]> = pieces(len, 16).map(read).collect();
        for (offset, piece) in pieces {
            self.builder.ins().store(PLAIN, piece, dst, offset);
        }
    }

    fn fill(&mut self, dst: Value, byte: Value, len: Value) {
        let dst = self.value(dst);
        let (Some(byte), Some(len)) = (self.source.constant(byte), self.short_length(len)) else {
            let [byte, len] = [byte, len].map(|value| self.value(value));
            let byte = self.builder.ins().uextend(types::I32, byte);
            return self.call_libc("memset", &[dst, byte, len]);
        };
        for (offset, ty) in pieces(len, 8) {
            let pattern = u64::from_ne_bytes([byte as u8; 8]) >> (64 - ty.bits());
            let piece = self.builder.ins().iconst(ty, pattern as i64);
            self.builder.ins().store(PLAIN, piece, dst, offset);
        }
    }

    fn short_length(&self, len: Value) -> Option<u32> {
        self.source.constant(len).filter(|&len| len <= INLINE_BYTES).map(|len| len as u32)
    }
}

/// Cuts `len` bytes into the fewest accesses of at most `widest` bytes, as offsets and types.
fn pieces(len: u32, widest: u32) -> impl Iterator<Item = (i32, ir::Type)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (offset, width) = (next, 1 << (len - next).min(widest).checked_ilog2()?);
        next += width;
        let ty = if width == 16 { types::I8X16 } else { clif_type(Type::int(width)) };
        Some((offset as i32, ty))
    })
}

fn atomic_op(op: AtomicOp) -> AtomicRmwOp {
    match op {
        AtomicOp::Swap => AtomicRmwOp::Xchg,
        AtomicOp::Add => AtomicRmwOp::Add,
        AtomicOp::Sub => AtomicRmwOp::Sub,
        AtomicOp::And => AtomicRmwOp::And,
        AtomicOp::Or => AtomicRmwOp::Or,
        AtomicOp::Xor => AtomicRmwOp::Xor,
    }
}
