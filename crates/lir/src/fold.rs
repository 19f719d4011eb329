//! The meaning of each operation on constants, for the optimiser and the interpreter.
//!
//! Operands and results are bit patterns, zero-extended to 128 bits.

use crate::{BinaryOp, CastOp, CompareOp, OverflowOp, Type, UnaryOp};

/// Widening is exact, and so `f32` arithmetic rounds correctly when it is done in `f64`.
fn float(ty: Type, bits: u128) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

fn float_bits(ty: Type, value: f64) -> u128 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

pub fn unary(op: UnaryOp, ty: Type, a: u128) -> u128 {
    let unused = 128 - ty.bits();
    let on_float = |function: fn(f64) -> f64| float_bits(ty, function(float(ty, a)));
    let bits = match op {
        UnaryOp::Neg => a.wrapping_neg(),
        UnaryOp::Not => !a,
        UnaryOp::CountOnes => a.count_ones().into(),
        UnaryOp::LeadingZeros => (a.leading_zeros() - unused).into(),
        UnaryOp::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::SwapBytes => a.swap_bytes() >> unused,
        UnaryOp::FNeg => a ^ sign_bit(ty),
        UnaryOp::FAbs => a & !sign_bit(ty),
        UnaryOp::Sqrt => on_float(f64::sqrt),
        UnaryOp::Floor => on_float(f64::floor),
        UnaryOp::Ceil => on_float(f64::ceil),
        UnaryOp::Trunc => on_float(f64::trunc),
        UnaryOp::RoundEven => on_float(f64::round_ties_even),
    };
    bits & ty.mask()
}

/// `None` for a division by zero.
pub fn binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> Option<u128> {
    let count = b as u32 % ty.bits();
    let rest = (ty.bits() - count) % ty.bits();
    let bits = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::SDiv => ty.signed(a).checked_div(ty.signed(b))? as u128,
        BinaryOp::SRem => ty.signed(a).checked_rem(ty.signed(b))? as u128,
        BinaryOp::UDiv => a.checked_div(b)?,
        BinaryOp::URem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::SShr => (ty.signed(a) >> count) as u128,
        BinaryOp::UShr => a >> count,
        BinaryOp::RotateLeft => a << count | a >> rest,
        BinaryOp::RotateRight => a >> count | a << rest,
        BinaryOp::FAdd => float_bits(ty, float(ty, a) + float(ty, b)),
        BinaryOp::FSub => float_bits(ty, float(ty, a) - float(ty, b)),
        BinaryOp::FMul => float_bits(ty, float(ty, a) * float(ty, b)),
        BinaryOp::FDiv => float_bits(ty, float(ty, a) / float(ty, b)),
        BinaryOp::FRem => float_bits(ty, float(ty, a) % float(ty, b)),
        BinaryOp::CopySign => a & !sign_bit(ty) | b & sign_bit(ty),
    };
    Some(bits & ty.mask())
}

/// `ty` is the operands' type.
pub fn compare(op: CompareOp, ty: Type, a: u128, b: u128) -> bool {
    match op {
        CompareOp::Eq => a == b,
        CompareOp::Ne => a != b,
        CompareOp::SLt => ty.signed(a) < ty.signed(b),
        CompareOp::SLe => ty.signed(a) <= ty.signed(b),
        CompareOp::ULt => a < b,
        CompareOp::ULe => a <= b,
        CompareOp::FEq => float(ty, a) == float(ty, b),
        CompareOp::FNe => float(ty, a) != float(ty, b),
        CompareOp::FLt => float(ty, a) < float(ty, b),
        CompareOp::FLe => float(ty, a) <= float(ty, b),
    }
}

/// `ty` is the operands' type.
pub fn overflows(op: OverflowOp, ty: Type, a: u128, b: u128) -> bool {
    let unsigned = |exact: Option<u128>| exact.is_none_or(|exact| exact > ty.mask());
    let signed = |exact: Option<i128>| exact.is_none_or(|exact| ty.signed(exact as u128) != exact);
    match op {
        OverflowOp::UAdd => unsigned(a.checked_add(b)),
        OverflowOp::USub => unsigned(a.checked_sub(b)),
        OverflowOp::UMul => unsigned(a.checked_mul(b)),
        OverflowOp::SAdd => signed(ty.signed(a).checked_add(ty.signed(b))),
        OverflowOp::SSub => signed(ty.signed(a).checked_sub(ty.signed(b))),
        OverflowOp::SMul => signed(ty.signed(a).checked_mul(ty.signed(b))),
    }
}

pub fn cast(op: CastOp, from: Type, to: Type, a: u128) -> u128 {
    let bits = match op {
        CastOp::Truncate | CastOp::ZeroExtend | CastOp::Bitcast => a,
        CastOp::SignExtend => from.signed(a) as u128,
        CastOp::FloatResize => float_bits(to, float(from, a)),
        // Going through `f64` would round twice.
        CastOp::SignedToFloat if to == Type::F32 => (from.signed(a) as f32).to_bits().into(),
        CastOp::UnsignedToFloat if to == Type::F32 => (a as f32).to_bits().into(),
        CastOp::SignedToFloat => float_bits(to, from.signed(a) as f64),
        CastOp::UnsignedToFloat => float_bits(to, a as f64),
        CastOp::FloatToSigned => {
            let max = (to.mask() >> 1) as i128;
            (float(from, a) as i128).clamp(-max - 1, max) as u128
        }
        CastOp::FloatToUnsigned => (float(from, a) as u128).min(to.mask()),
    };
    bits & to.mask()
}
