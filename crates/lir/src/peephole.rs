//! Rules that simplify one instruction by looking at its operands.
//!
//! In the canonical form a constant is the right operand of a commutative operation, a subtraction
//! of a constant is an addition, and constant offsets are part of the load or store.

use cranelift_entity::EntityRef;

use crate::{
    BinaryOp, Builder, Callee, CastOp, CompareOp, Function, Op, OverflowOp, ParamFacts, Type,
    UnaryOp, Value, fold,
};

/// How many definitions a search for bounds looks through.
const BOUND_DEPTH: u32 = 4;
/// Larger offsets stay in a `PtrAdd`, so that every backend can encode the rest.
const MAX_OFFSET: u128 = 1 << 30;

impl CompareOp {
    /// The comparison of the swapped operands that gives the opposite answer.
    pub(crate) fn negated(self) -> Option<CompareOp> {
        match self {
            Self::Eq => Some(Self::Ne),
            Self::Ne => Some(Self::Eq),
            Self::SLt => Some(Self::SLe),
            Self::SLe => Some(Self::SLt),
            Self::ULt => Some(Self::ULe),
            Self::ULe => Some(Self::ULt),
            Self::FEq => Some(Self::FNe),
            Self::FNe => Some(Self::FEq),
            Self::FLt | Self::FLe => None,
        }
    }
}

impl Function {
    /// What is known of `value` if it is one of the function's parameters.
    pub(crate) fn facts(&self, value: Value) -> ParamFacts {
        self.signature.params.get(value.index()).map_or(ParamFacts::empty(), |param| param.facts)
    }

    pub(crate) fn is_non_null(&self, mut value: Value) -> bool {
        for _ in 0..BOUND_DEPTH {
            match *self.op(value) {
                Op::Alloca(..) | Op::DataAddr(..) | Op::FuncAddr(_) | Op::HeapAlloc(_) => {
                    return true;
                }
                Op::Load { non_null, .. } => return non_null,
                Op::Const(bits) => return bits.get() != 0,
                Op::PtrAdd(base, _) | Op::Cast(CastOp::Bitcast, base) => value = base,
                _ => return self.facts(value).contains(ParamFacts::NON_NULL),
            }
        }
        false
    }

    /// A number that `value`, read as unsigned, never exceeds.
    pub(crate) fn upper_bound(&self, value: Value) -> u128 {
        self.bound_within(value, BOUND_DEPTH)
    }

    fn bound_within(&self, value: Value, depth: u32) -> u128 {
        self.bound_from(value, |operand| match depth {
            0 => self.ty(operand).mask(),
            _ => self.bound_within(operand, depth - 1),
        })
    }

    /// An upper bound on `value`, given one on each of its operands.
    pub(crate) fn bound_from(&self, value: Value, bound: impl Fn(Value) -> u128) -> u128 {
        let ty = self.ty(value);
        let found = match *self.op(value) {
            Op::Const(bits) => Some(bits.get()),
            Op::Compare(..) | Op::Overflows(..) => Some(1),
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, _) => {
                Some(ty.bits().into())
            }
            Op::Cast(CastOp::ZeroExtend | CastOp::Truncate, a) => Some(bound(a)),
            Op::Cast(CastOp::SignExtend, a) => {
                Some(bound(a)).filter(|&b| b <= self.ty(a).mask() >> 1)
            }
            Op::Select(_, a, b) => Some(bound(a).max(bound(b))),
            Op::Binary(op, a, b) => match (op, self.constant(b)) {
                (BinaryOp::And, _) => Some(bound(a).min(bound(b))),
                (BinaryOp::Or | BinaryOp::Xor, _) => {
                    u128::MAX.checked_shr((bound(a) | bound(b)).leading_zeros())
                }
                (BinaryOp::Add, _) => bound(a).checked_add(bound(b)),
                (BinaryOp::Sub, _) => self.constant(a).filter(|&k| bound(b) <= k),
                (BinaryOp::Mul, _) => bound(a).checked_mul(bound(b)),
                (BinaryOp::URem, _) => Some(bound(b).saturating_sub(1)),
                (BinaryOp::UDiv | BinaryOp::UShr, Some(k)) => fold::binary(op, ty, bound(a), k),
                (BinaryOp::Shl, Some(k)) => bound(a).checked_mul(1 << (k as u32 % ty.bits())),
                _ => None,
            },
            _ => None,
        };
        found.map_or(ty.mask(), |found| found.min(ty.mask()))
    }

    /// The truth values `[a < b, b < a]`, if `value` is the -1, 0 or 1 that `a.cmp(b)` makes of them.
    pub(crate) fn as_ordering(&self, value: Value) -> Option<[Value; 2]> {
        let (greater, less) = match *self.op(value) {
            Op::Cast(CastOp::SignExtend, inner) => return self.as_ordering(inner),
            Op::Binary(BinaryOp::Sub, greater, less) => (greater, less),
            _ => return None,
        };
        let Op::Compare(op @ (CompareOp::SLt | CompareOp::ULt | CompareOp::FLt), a, b) =
            *self.op(less)
        else {
            return None;
        };
        (*self.op(greater) == Op::Compare(op, b, a)).then_some([less, greater])
    }

    /// `value` as `a op constant`.
    fn with_constant(&self, op: BinaryOp, value: Value) -> Option<(Value, u128)> {
        match *self.op(value) {
            Op::Binary(found, a, b) if found == op => Some((a, self.constant(b)?)),
            _ => None,
        }
    }
}

impl Builder {
    /// An existing value that equals `op`, or else `None`, with `op` in its canonical form.
    pub(crate) fn peephole(&mut self, op: &mut Op, ty: Type) -> Option<Value> {
        loop {
            let outcome = match *op {
                Op::Unary(unary, a) => {
                    let bits = fold::unary(unary, ty, self.constant(a)?);
                    return Some(self.bits(ty, bits));
                }
                Op::Binary(binary, a, b) => self.simplify_binary(binary, a, b, ty)?,
                Op::Compare(compare, a, b) => self.simplify_compare(compare, a, b)?,
                Op::Overflows(overflow, a, b) => {
                    let overflows = self.decide_overflow(overflow, a, b)?;
                    return Some(self.truth(overflows));
                }
                Op::Cast(cast, a) => self.simplify_cast(cast, a, ty)?,
                Op::Select(condition, a, b) => self.simplify_select(condition, a, b)?,
                Op::PtrAdd(base, bytes) => self.simplify_ptr_add(base, bytes)?,
                Op::Load { ref mut addr, ref mut offset, .. } => {
                    self.absorb_offset(addr, offset);
                    return None;
                }
                _ => return None,
            };
            match outcome {
                Simpler::Value(value) => return Some(value),
                Simpler::Bits(bits) => return Some(self.bits(ty, bits)),
                Simpler::Op(simpler) if simpler.is_constant() => {
                    return Some(self.intern(simpler, ty));
                }
                Simpler::Op(simpler) => *op = simpler,
            }
        }
    }

    /// Puts an instruction without a value in canonical form. Returns whether it does anything.
    pub(crate) fn simplify_effect(&mut self, op: &mut Op) -> bool {
        match op {
            Op::Store { addr, offset, value } => {
                self.absorb_offset(addr, offset);
                *self.op(*value) != Op::Undef
            }
            Op::MemCopy { dst, src, len, .. } => {
                if *self.op(*src) == Op::Undef {
                    return false;
                }
                let Some(size) = self.constant(*len) else { return true };
                if !matches!(size, 1 | 2 | 4 | 8) || dst == src {
                    return size != 0 && dst != src;
                }
                let value = self.load(Type::int(size as u32), *src, 0);
                self.store(*dst, 0, value);
                false
            }
            Op::MemSet { len, .. } => self.constant(*len) != Some(0),
            Op::PanicIf(condition, _) => self.constant(*condition) != Some(0),
            Op::Assume(condition) => !self.op(*condition).is_constant(),
            Op::Call(call) => {
                if let Callee::Indirect(pointer) = call.callee
                    && let Op::FuncAddr(symbol) = *self.op(pointer)
                {
                    call.callee = Callee::Direct(symbol);
                }
                true
            }
            _ => true,
        }
    }

    fn absorb_offset(&mut self, addr: &mut Value, offset: &mut u32) {
        let (base, extra) = match *self.op(*addr) {
            Op::Alloca(slot, extra @ 1..) => {
                (self.intern(Op::Alloca(slot, 0), Type::Ptr), extra.into())
            }
            Op::PtrAdd(base, bytes) => (base, self.constant(bytes).unwrap_or(MAX_OFFSET)),
            _ => return,
        };
        if extra + u128::from(*offset) < MAX_OFFSET {
            (*addr, *offset) = (base, *offset + extra as u32);
        }
    }

    fn simplify_binary(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Simpler> {
        use BinaryOp::*;
        match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => fold::binary(op, ty, a, b).map(Simpler::Bits),
            _ if !ty.is_int() => None,
            (Some(_), None) if matches!(op, Add | Mul | And | Or | Xor) => {
                Some(Op::Binary(op, b, a).into())
            }
            (_, Some(k)) => self.simplify_binary_with(op, a, k, ty),
            _ => match (op, self.op(a)) {
                (And | Or, _) if a == b => Some(a.into()),
                (Sub | Xor, _) if a == b => Some(Simpler::Bits(0)),
                (Sub, &Op::Binary(Add, x, y)) if x == b => Some(y.into()),
                (Sub, &Op::Binary(Add, x, y)) if y == b => Some(x.into()),
                _ => None,
            },
        }
    }

    fn simplify_binary_with(
        &mut self,
        op: BinaryOp,
        a: Value,
        k: u128,
        ty: Type,
    ) -> Option<Simpler> {
        use BinaryOp::*;
        let (op, a, k) = match (op, k) {
            (Add | Sub | Or | Xor | Shl | SShr | UShr | RotateLeft | RotateRight, 0)
            | (Mul | SDiv | UDiv, 1) => return Some(a.into()),
            (Mul | And, 0) | (SRem | URem, 1) => return Some(Simpler::Bits(0)),
            (And, _) if k & k.wrapping_add(1) == 0 && self.upper_bound(a) <= k => {
                return Some(a.into());
            }
            (Xor, 1) if let Op::Compare(compare, x, y) = *self.op(a) => {
                return Some(Op::Compare(compare.negated()?, y, x).into());
            }
            (Sub, _) => (Add, a, k.wrapping_neg()),
            (UDiv, _) if k.is_power_of_two() => (UShr, a, k.ilog2().into()),
            (URem, _) if k.is_power_of_two() => (And, a, k - 1),
            (SDiv | SRem, _) if self.upper_bound(a).max(k) <= ty.mask() >> 1 => {
                (if op == SDiv { UDiv } else { URem }, a, k)
            }
            (Add | Mul | And | Or | Xor, _) => {
                let (inner, first) = self.with_constant(op, a)?;
                (op, inner, fold::binary(op, ty, first, k)?)
            }
            _ => return None,
        };
        Some(Op::Binary(op, a, self.bits(ty, k)).into())
    }

    fn simplify_compare(&mut self, op: CompareOp, a: Value, b: Value) -> Option<Simpler> {
        use CompareOp::*;
        let ty = self.ty(a);
        let (left, right) = (self.constant(a), self.constant(b));
        let decided = |truth: bool| Some(Simpler::Bits(truth.into()));
        match (op, left, right) {
            (_, Some(a), Some(b)) => decided(fold::compare(op, ty, a, b)),
            _ if ty.is_float() => None,
            _ if a == b => decided(matches!(op, Eq | SLe | ULe)),
            (.., Some(k)) if let Some(ordering) = self.as_ordering(a) => self.test_ordering(
                ordering,
                [ty.mask(), 0, 1].map(|bits| fold::compare(op, ty, bits, k)),
            ),
            (_, Some(k), _) if let Some(ordering) = self.as_ordering(b) => self.test_ordering(
                ordering,
                [ty.mask(), 0, 1].map(|bits| fold::compare(op, ty, k, bits)),
            ),
            (Eq | Ne, Some(_), _) => Some(Op::Compare(op, b, a).into()),
            (Eq | Ne, _, Some(k)) => self.simplify_equality(op, a, k),
            (Eq | Ne, ..) => (a > b).then(|| Op::Compare(op, b, a).into()),
            (ULt, _, Some(0)) => decided(false),
            (ULe, Some(0), _) => decided(true),
            (.., Some(k)) | (_, Some(k), _) => {
                // The other operand lies in `0..=bound`, so the two ends may agree on the answer.
                let bound = self.upper_bound(if left.is_some() { b } else { a });
                let at =
                    |end| fold::compare(op, ty, left.map_or(end, |_| k), right.map_or(end, |_| k));
                let ordered = matches!(op, ULt | ULe) || bound <= ty.mask() >> 1;
                if ordered && at(0) == at(bound) { decided(at(0)) } else { None }
            }
            (ULt, ..) if matches!(*self.op(a), Op::Binary(BinaryOp::URem, _, by) if by == b) => {
                decided(true)
            }
            (ULe, ..) if matches!(*self.op(b), Op::Binary(BinaryOp::URem, _, by) if by == a) => {
                decided(false)
            }
            _ => None,
        }
    }

    /// One comparison that gives these answers for less, equal and greater.
    fn test_ordering(
        &mut self,
        [less, greater]: [Value; 2],
        answers: [bool; 3],
    ) -> Option<Simpler> {
        let Op::Compare(_, a, b) = *self.op(less) else { return None };
        let unless = |builder: &mut Self, truth| {
            Op::Binary(BinaryOp::Xor, truth, builder.truth(true)).into()
        };
        Some(match answers {
            [true, false, false] => less.into(),
            [false, false, true] => greater.into(),
            [false, true, true] => unless(self, less),
            [true, true, false] => unless(self, greater),
            [others, equal, _] if others == equal => Simpler::Bits(equal.into()),
            _ if self.ty(a).is_float() => return None,
            [_, equal, _] => {
                Op::Compare(if equal { CompareOp::Eq } else { CompareOp::Ne }, a, b).into()
            }
        })
    }

    /// Simplifies `a == k` or `a != k`.
    fn simplify_equality(&mut self, op: CompareOp, a: Value, k: u128) -> Option<Simpler> {
        let equal = op == CompareOp::Eq;
        let bound = self.upper_bound(a);
        if k > bound || k == 0 && self.is_non_null(a) {
            return Some(Simpler::Bits((!equal).into()));
        }
        let (condition, holds) = match *self.op(a) {
            _ if bound == 1 && self.ty(a) == Type::I8 => (a, equal == (k == 1)),
            Op::Cast(CastOp::ZeroExtend | CastOp::Bitcast, inner) if !self.ty(inner).is_float() => {
                return Some(Op::Compare(op, inner, self.bits(self.ty(inner), k)).into());
            }
            Op::Select(condition, x, y) => match (self.constant(x)? == k, self.constant(y)? == k) {
                (then, otherwise) if then == otherwise => {
                    return Some(Simpler::Bits((then == equal).into()));
                }
                (then, _) => (condition, then == equal),
            },
            _ => return None,
        };
        Some(if holds {
            condition.into()
        } else {
            Op::Binary(BinaryOp::Xor, condition, self.truth(true)).into()
        })
    }

    fn decide_overflow(&self, op: OverflowOp, a: Value, b: Value) -> Option<bool> {
        use OverflowOp::*;
        let ty = self.ty(a);
        match (op, self.constant(a), self.constant(b)) {
            (_, Some(a), Some(b)) => return Some(fold::overflows(op, ty, a, b)),
            (_, _, Some(0)) | (SAdd | UAdd | SMul | UMul, Some(0), _) => return Some(false),
            (SMul | UMul, Some(1), _) | (SMul | UMul, _, Some(1)) => return Some(false),
            (USub, Some(k), _) => return (self.upper_bound(b) <= k).then_some(false),
            (USub, ..) => return None,
            _ => {}
        }
        let (a, b) = (self.upper_bound(a), self.upper_bound(b));
        let ordered = matches!(op, UAdd | UMul) || a.max(b) <= ty.mask() >> 1;
        (ordered && !fold::overflows(op, ty, a, b)).then_some(false)
    }

    fn simplify_cast(&mut self, op: CastOp, a: Value, to: Type) -> Option<Simpler> {
        use CastOp::*;
        let from = self.ty(a);
        match (op, self.op(a)) {
            _ if from == to => Some(a.into()),
            (_, Op::Const(bits)) => Some(Simpler::Bits(fold::cast(op, from, to, bits.get()))),
            (Bitcast | Truncate, Op::Undef) => Some(Op::Undef.into()),
            (Bitcast, &Op::Cast(Bitcast, inner)) if self.ty(inner) == to => Some(inner.into()),
            (Truncate, &Op::Cast(first @ (Truncate | ZeroExtend | SignExtend), inner)) => {
                Some(Op::Cast(if to < self.ty(inner) { Truncate } else { first }, inner).into())
            }
            (ZeroExtend | SignExtend, &Op::Cast(ZeroExtend, inner)) => {
                Some(Op::Cast(ZeroExtend, inner).into())
            }
            (SignExtend, &Op::Cast(SignExtend, inner)) => Some(Op::Cast(SignExtend, inner).into()),
            _ => None,
        }
    }

    fn simplify_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Simpler> {
        if let Some(truth) = self.constant(condition) {
            return Some(if truth != 0 { a } else { b }.into());
        }
        if a == b || *self.op(b) == Op::Undef {
            return Some(a.into());
        }
        match (self.ty(a), self.constant(a)?, self.upper_bound(b)) {
            (ty, 1, 0) if ty.is_int() => Some(Op::Cast(CastOp::ZeroExtend, condition).into()),
            (Type::I8, 0, _) if self.constant(b) == Some(1) => {
                Some(Op::Binary(BinaryOp::Xor, condition, b).into())
            }
            (Type::I8, 1, 1) => Some(Op::Binary(BinaryOp::Or, condition, b).into()),
            _ => None,
        }
    }

    fn simplify_ptr_add(&mut self, base: Value, bytes: Value) -> Option<Simpler> {
        let k = self.constant(bytes)? as u64;
        let moved = |offset: u32| {
            let offset = u64::from(offset).wrapping_add(k);
            (u128::from(offset) < MAX_OFFSET).then_some(offset as u32)
        };
        Some(match *self.op(base) {
            _ if k == 0 => base.into(),
            Op::Const(address) => Simpler::Bits(address.get() + u128::from(k)),
            Op::Alloca(slot, offset) => Op::Alloca(slot, moved(offset)?).into(),
            Op::DataAddr(symbol, offset) => Op::DataAddr(symbol, moved(offset)?).into(),
            Op::PtrAdd(inner, first) => {
                let total = (self.constant(first)? as u64).wrapping_add(k);
                Op::PtrAdd(inner, self.word(total)).into()
            }
            _ => return None,
        })
    }
}

/// What a rule turns an instruction into.
enum Simpler {
    Value(Value),
    Bits(u128),
    Op(Op),
}

impl From<Value> for Simpler {
    fn from(value: Value) -> Self {
        Simpler::Value(value)
    }
}

impl From<Op> for Simpler {
    fn from(op: Op) -> Self {
        Simpler::Op(op)
    }
}
