//! Operands and computations as C expressions.

use std::fmt::{self, Display, Formatter};

use riddle_lir::{
    AtomicOp, BinaryOp, CastOp, CompareOp, Function, Op, OverflowOp, Type, UnaryOp, Value,
};

use super::names::{Names, c_type, signed_type};

#[derive(Clone, Copy)]
pub(super) struct Expressions<'a> {
    pub names: &'a Names<'a>,
    pub function: &'a Function,
}

/// An integer or pointer constant whose C type is at least as wide as `ty`.
pub(super) fn integer(ty: Type, bits: u128) -> impl Display {
    fmt::from_fn(move |f| match ty {
        Type::I128 => write!(f, "((u128){}ul << 64 | {}ul)", bits >> 64, bits as u64),
        Type::Ptr => write!(f, "(ptr){bits}ul"),
        Type::I64 => write!(f, "{bits}ul"),
        Type::I32 => write!(f, "{bits}u"),
        _ => write!(f, "{bits}"),
    })
}

fn constant(f: &mut Formatter<'_>, ty: Type, bits: u128) -> fmt::Result {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
    match ty {
        // The shortest decimal form reads back exactly.
        Type::F32 if single.is_finite() => write!(f, "({single:e}f)"),
        Type::F64 if double.is_finite() => write!(f, "({double:e})"),
        Type::F32 => write!(f, "u32_as_f32({bits:#x}u)"),
        Type::F64 => write!(f, "u64_as_f64({bits:#x}ul)"),
        _ => integer(ty, bits).fmt(f),
    }
}

/// The suffix of a `math.h` function's name for this type.
fn math_suffix(ty: Type) -> &'static str {
    if ty == Type::F32 { "f" } else { "" }
}

impl<'a> Expressions<'a> {
    /// An expression that binds at least as tightly as a cast.
    pub fn operand(self, value: Value) -> impl Display + 'a {
        fmt::from_fn(move |f| match *self.function.op(value) {
            Op::Const(bits) => constant(f, self.function.ty(value), bits.get()),
            Op::Undef => constant(f, self.function.ty(value), 0),
            Op::Alloca(slot, 0) => slot.fmt(f),
            Op::Alloca(slot, offset) => write!(f, "({slot} + {offset})"),
            Op::DataAddr(symbol, 0) => write!(f, "(ptr)&{}", self.names.of(symbol)),
            Op::DataAddr(symbol, offset) => {
                write!(f, "((ptr)&{} + {offset})", self.names.of(symbol))
            }
            Op::FuncAddr(symbol) => write!(f, "(ptr)(u64){}", self.names.of(symbol)),
            _ => value.fmt(f),
        })
    }

    /// The memory at `addr + offset`, to read or to assign.
    pub fn place(self, ty: Type, addr: Value, offset: u32) -> impl Display + 'a {
        fmt::from_fn(move |f| match offset {
            0 => write!(f, "*(m{} *){}", c_type(ty), self.operand(addr)),
            _ => write!(f, "*(m{} *)({} + {offset})", c_type(ty), self.operand(addr)),
        })
    }

    /// An instruction's value, which assignment to its variable then truncates.
    pub fn computation(self, inst: Value) -> impl Display + 'a {
        let (ty, operand) = (self.function.ty(inst), move |value| self.operand(value));
        let name = c_type(ty);
        fmt::from_fn(move |f| match *self.function.op(inst) {
            Op::Unary(op, a) => self.unary(f, op, a),
            Op::Binary(op, a, b) => self.binary(f, op, a, b),
            Op::Compare(op, a, b) => self.compare(f, op, a, b),
            Op::Overflows(op, a, b) => self.overflows(f, op, a, b),
            Op::Cast(op, a) => self.cast(f, op, a, ty),
            Op::Select(a, b, c) => self.select(f, a, b, c),
            Op::PtrAdd(a, b) => write!(f, "{} + (i64){}", operand(a), operand(b)),
            Op::ThreadLocalAddr(symbol) => write!(f, "(ptr)&{}", self.names.of(symbol)),
            Op::Load { addr, offset, .. } => self.place(ty, addr, offset).fmt(f),
            Op::VolatileLoad(addr) => write!(f, "*(volatile m{name} *){}", operand(addr)),
            Op::AtomicLoad(addr) => {
                write!(f, "__atomic_load_n(({name} *){}, SEQ_CST)", operand(addr))
            }
            Op::AtomicRmw(op, addr, value) => {
                let (op, addr, value) = (atomic_op(op), operand(addr), operand(value));
                write!(f, "__atomic_{op}(({name} *){addr}, {value}, SEQ_CST)")
            }
            Op::AtomicCas { addr, expected, new } => {
                let [addr, expected, new] = [addr, expected, new].map(operand);
                write!(f, "__sync_val_compare_and_swap(({name} *){addr}, {expected}, {new})")
            }
            ref op => panic!("{op:?} is not a legal computation"),
        })
    }

    fn unary(self, f: &mut Formatter<'_>, op: UnaryOp, a: Value) -> fmt::Result {
        let (ty, a) = (self.function.ty(a), self.operand(a));
        let (name, suffix) = (c_type(ty), math_suffix(ty));
        match op {
            UnaryOp::Neg | UnaryOp::FNeg => write!(f, "-{a}"),
            UnaryOp::Not => write!(f, "~{a}"),
            UnaryOp::CountOnes => write!(f, "popcount_{name}({a})"),
            UnaryOp::LeadingZeros => write!(f, "clz_{name}({a})"),
            UnaryOp::TrailingZeros => write!(f, "ctz_{name}({a})"),
            UnaryOp::SwapBytes => write!(f, "bswap_{name}({a})"),
            UnaryOp::FAbs => write!(f, "__builtin_fabs{suffix}({a})"),
            UnaryOp::Sqrt => write!(f, "__builtin_sqrt{suffix}({a})"),
            UnaryOp::Floor => write!(f, "__builtin_floor{suffix}({a})"),
            UnaryOp::Ceil => write!(f, "__builtin_ceil{suffix}({a})"),
            UnaryOp::Trunc => write!(f, "__builtin_trunc{suffix}({a})"),
            UnaryOp::RoundEven => write!(f, "__builtin_rint{suffix}({a})"),
        }
    }

    fn binary(self, f: &mut Formatter<'_>, op: BinaryOp, a: Value, b: Value) -> fmt::Result {
        let (ty, a, b) = (self.function.ty(a), self.operand(a), self.operand(b));
        let (signed, mask) = (signed_type(ty), ty.bits() - 1);
        // C would promote a narrow operand to `int`, where overflow is undefined.
        let widen = if ty < Type::I32 { "(u32)" } else { "" };
        match op {
            BinaryOp::Add | BinaryOp::FAdd => write!(f, "{a} + {b}"),
            BinaryOp::Sub | BinaryOp::FSub => write!(f, "{a} - {b}"),
            BinaryOp::Mul | BinaryOp::FMul => write!(f, "{widen}{a} * {b}"),
            BinaryOp::UDiv | BinaryOp::FDiv => write!(f, "{a} / {b}"),
            BinaryOp::URem => write!(f, "{a} % {b}"),
            BinaryOp::SDiv => write!(f, "({signed}){a} / ({signed}){b}"),
            BinaryOp::SRem => write!(f, "({signed}){a} % ({signed}){b}"),
            BinaryOp::And => write!(f, "{a} & {b}"),
            BinaryOp::Or => write!(f, "{a} | {b}"),
            BinaryOp::Xor => write!(f, "{a} ^ {b}"),
            BinaryOp::Shl => write!(f, "{widen}{a} << ({b} & {mask})"),
            BinaryOp::UShr => write!(f, "{a} >> ({b} & {mask})"),
            BinaryOp::SShr => write!(f, "({signed}){a} >> ({b} & {mask})"),
            BinaryOp::RotateLeft => write!(f, "{a} << ({b} & {mask}) | {a} >> (-{b} & {mask})"),
            BinaryOp::RotateRight => write!(f, "{a} >> ({b} & {mask}) | {a} << (-{b} & {mask})"),
            BinaryOp::CopySign => write!(f, "__builtin_copysign{}({a}, {b})", math_suffix(ty)),
            BinaryOp::FRem => panic!("{op:?} is not legal"),
        }
    }

    fn compare(self, f: &mut Formatter<'_>, op: CompareOp, a: Value, b: Value) -> fmt::Result {
        let (ty, a, b) = (self.function.ty(a), self.operand(a), self.operand(b));
        let operator = match op {
            CompareOp::Eq | CompareOp::FEq => "==",
            CompareOp::Ne | CompareOp::FNe => "!=",
            CompareOp::SLt | CompareOp::ULt | CompareOp::FLt => "<",
            CompareOp::SLe | CompareOp::ULe | CompareOp::FLe => "<=",
        };
        let view = match op {
            CompareOp::SLt | CompareOp::SLe => signed_type(ty),
            // C orders pointers only within one object.
            CompareOp::ULt | CompareOp::ULe if ty == Type::Ptr => "u64",
            _ => return write!(f, "{a} {operator} {b}"),
        };
        write!(f, "({view}){a} {operator} ({view}){b}")
    }

    fn select(self, f: &mut Formatter<'_>, condition: Value, a: Value, b: Value) -> fmt::Result {
        let (then, otherwise) = (self.operand(a), self.operand(b));
        match *self.function.op(condition) {
            // GCC sees a minimum or a maximum only if it is spelled with one type throughout.
            Op::Compare(op @ (CompareOp::SLt | CompareOp::SLe), x, y)
                if [x, y] == [a, b] || [x, y] == [b, a] =>
            {
                let signed = signed_type(self.function.ty(a));
                self.compare(f, op, x, y)?;
                write!(f, " ? ({signed}){then} : ({signed}){otherwise}")
            }
            _ => write!(f, "{} ? {then} : {otherwise}", self.operand(condition)),
        }
    }

    fn overflows(self, f: &mut Formatter<'_>, op: OverflowOp, a: Value, b: Value) -> fmt::Result {
        let (ty, a, b) = (self.function.ty(a), self.operand(a), self.operand(b));
        let (name, view) = match op {
            OverflowOp::SAdd => ("add", signed_type(ty)),
            OverflowOp::UAdd => ("add", c_type(ty)),
            OverflowOp::SSub => ("sub", signed_type(ty)),
            OverflowOp::USub => ("sub", c_type(ty)),
            OverflowOp::SMul => ("mul", signed_type(ty)),
            OverflowOp::UMul => ("mul", c_type(ty)),
        };
        write!(f, "OVERFLOWS({name}, {view}, {a}, {b})")
    }

    fn cast(self, f: &mut Formatter<'_>, op: CastOp, a: Value, to: Type) -> fmt::Result {
        let (from, a) = (self.function.ty(a), self.operand(a));
        match op {
            CastOp::SignExtend | CastOp::SignedToFloat => {
                write!(f, "({})({}){a}", c_type(to), signed_type(from))
            }
            CastOp::Bitcast if from.is_float() != to.is_float() => {
                write!(f, "{}_as_{}({a})", c_type(from), c_type(to))
            }
            CastOp::FloatToSigned => write!(f, "{}_to_{}({a})", c_type(from), signed_type(to)),
            CastOp::FloatToUnsigned => write!(f, "{}_to_{}({a})", c_type(from), c_type(to)),
            CastOp::Truncate
            | CastOp::ZeroExtend
            | CastOp::Bitcast
            | CastOp::FloatResize
            | CastOp::UnsignedToFloat => write!(f, "({}){a}", c_type(to)),
        }
    }
}

fn atomic_op(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Swap => "exchange_n",
        AtomicOp::Add => "fetch_add",
        AtomicOp::Sub => "fetch_sub",
        AtomicOp::And => "fetch_and",
        AtomicOp::Or => "fetch_or",
        AtomicOp::Xor => "fetch_xor",
    }
}
