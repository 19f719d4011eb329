//! Scalar types and the operations on them.

use riddle_base::Symbol;

use crate::{Slot, Value, Values};

/// Integers have no sign; operations do. A truth value is an `I8` that is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
    Ptr,
}

impl Type {
    /// The integer type that is `bytes` wide.
    pub fn int(bytes: u32) -> Type {
        match bytes {
            1 => Type::I8,
            2 => Type::I16,
            4 => Type::I32,
            8 => Type::I64,
            16 => Type::I128,
            _ => panic!("no integer type is {bytes} bytes wide"),
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 | Type::Ptr => 8,
            Type::I128 => 16,
        }
    }

    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    pub fn is_int(self) -> bool {
        self <= Type::I128
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Every bit of this type, set.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// Reads the low bits of `bits` as a signed integer of this width.
    pub fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.bits();
        (bits << unused) as i128 >> unused
    }
}

/// The bits of a constant, zero-extended. Two halves keep [`Op`] small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits([u64; 2]);

impl Bits {
    pub fn new(bits: u128) -> Self {
        Self([bits as u64, (bits >> 64) as u64])
    }

    pub fn get(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

/// What defines a [`Value`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Constants. They are in no block: a backend writes them out at each use.
    /// An integer, the bits of a float, or an address that points at no object.
    Const(Bits),
    /// Any bits at all; zero will do.
    Undef,
    /// The address of a stack slot, plus a byte offset.
    Alloca(Slot, u32),
    /// The address of a data object, plus a byte offset.
    DataAddr(Symbol, u32),
    FuncAddr(Symbol),

    // Defined by something else, and in no block's `insts`.
    /// One of a block's `params`.
    Param,
    /// One of a call's `results`.
    Result,

    // Instructions with a value.
    /// The operand has the result's type.
    Unary(UnaryOp, Value),
    /// Both operands have the result's type.
    Binary(BinaryOp, Value, Value),
    /// A truth value. Pointers compare as unsigned integers.
    Compare(CompareOp, Value, Value),
    /// A truth value: whether the exact result does not fit the operands' type.
    /// Multiplication of `I128` is not legal.
    Overflows(OverflowOp, Value, Value),
    /// Converts to the result's type.
    Cast(CastOp, Value),
    /// `if .0 { .1 } else { .2 }`.
    Select(Value, Value, Value),
    /// A pointer plus a signed `I64` count of bytes, within one object.
    PtrAdd(Value, Value),
    /// This thread's copy of a [`DataKind::ThreadLocal`](crate::DataKind) object.
    ThreadLocalAddr(Symbol),
    /// Reads at `addr + offset`. `non_null` promises that the pointer read is not null.
    Load {
        addr: Value,
        offset: u32,
        non_null: bool,
    },
    /// A read that is never removed, merged or moved past another volatile access.
    VolatileLoad(Value),
    /// A sequentially consistent read of an integer or pointer.
    AtomicLoad(Value),
    /// `(op, addr, operand)`: a sequentially consistent update of an integer; gives the old value.
    AtomicRmw(AtomicOp, Value, Value),
    /// A strong, sequentially consistent compare-and-swap of an integer; gives the old value.
    AtomicCas {
        addr: Value,
        expected: Value,
        new: Value,
    },
    /// Gives its operand back, and hides from every optimiser what it is and what is done with it.
    BlackBox(Value),
    /// A new, uninitialised object on the collected heap.
    HeapAlloc(Box<HeapObject>),

    // Instructions without a value.
    Store {
        addr: Value,
        offset: u32,
        value: Value,
    },
    VolatileStore {
        addr: Value,
        value: Value,
    },
    /// A release store, or a sequentially consistent one.
    AtomicStore {
        addr: Value,
        value: Value,
        seq_cst: bool,
    },
    /// A sequentially consistent fence.
    Fence,
    /// Copies `len` (an `I64`) bytes. Unless `overlapping`, the ranges are disjoint or identical.
    /// The pointers are never null, but may dangle when `len` is zero.
    MemCopy {
        dst: Value,
        src: Value,
        len: Value,
        overlapping: bool,
    },
    /// Fills `len` (an `I64`) bytes with `byte` (an `I8`).
    MemSet {
        dst: Value,
        byte: Value,
        len: Value,
    },
    Call(Box<Call>),
    /// If the truth value holds, which is rare, makes the call, which is direct and never returns.
    PanicIf(Value, Box<Call>),
    /// Promises that the truth value holds. A backend may ignore it.
    Assume(Value),
    /// Says that its block is rarely run. Not legal.
    Cold,
    /// Says that the next two instructions are both square roots or both divisions of `F64`, and
    /// that the second does not use the first. A backend may do them at once.
    Pair,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeapObject {
    /// Never zero.
    pub size: u32,
    pub align: u32,
    /// The offsets of the words that may point into the heap, in order; `None` if any may.
    pub pointers: Option<Vec<u32>>,
    /// Only the function that allocates the object writes to it.
    pub frozen: bool,
}

/// The signature of a call is the types of its `args` and `results`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Callee,
    pub args: Values,
    /// Values whose op is [`Op::Result`].
    pub results: Values,
    /// For a variadic C function, how many of `args` come before the `...`. The rest are already
    /// promoted to `I32`, `I64`, `F64` or `Ptr`.
    pub fixed_args: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(Symbol),
    Indirect(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    /// Flips every bit. A truth value is negated by `Xor` with 1.
    Not,
    CountOnes,
    /// The width, for zero.
    LeadingZeros,
    /// The width, for zero.
    TrailingZeros,
    /// Never on `I8`.
    SwapBytes,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
}

/// Integer arithmetic wraps. Shifts and rotations take their count modulo the width. Division by
/// zero and `MIN / -1` never happen. Division and remainder of `I128` are not legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    SShr,
    UShr,
    RotateLeft,
    RotateRight,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// C's `fmod`. Not legal.
    FRem,
    CopySign,
}

/// Every float comparison but `FNe` is false when an operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
    FEq,
    FNe,
    FLt,
    FLe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowOp {
    SAdd,
    UAdd,
    SSub,
    USub,
    SMul,
    UMul,
}

/// Conversions between floats and integers are legal only for `I32` and `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    /// To a narrower integer.
    Truncate,
    ZeroExtend,
    SignExtend,
    /// Keeps the bits: between an integer and a float or pointer of its width.
    Bitcast,
    /// Between `F32` and `F64`.
    FloatResize,
    SignedToFloat,
    UnsignedToFloat,
    /// Saturates, and gives 0 for NaN.
    FloatToSigned,
    /// Saturates, and gives 0 for NaN.
    FloatToUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    Add,
    Sub,
    And,
    Or,
    Xor,
}

/// Visits the operands of an [`Op`] by shared or by mutable reference.
macro_rules! visit_operands {
    ($op:expr, $visit:ident $(, $mutable:tt)?) => {
        match $op {
            Op::Const(_)
            | Op::Undef
            | Op::Alloca(..)
            | Op::DataAddr(..)
            | Op::FuncAddr(_)
            | Op::Param
            | Op::Result
            | Op::ThreadLocalAddr(_)
            | Op::HeapAlloc(_)
            | Op::Cold
            | Op::Pair
            | Op::Fence => {}
            Op::Unary(_, a)
            | Op::Cast(_, a)
            | Op::Load { addr: a, .. }
            | Op::VolatileLoad(a)
            | Op::AtomicLoad(a)
            | Op::BlackBox(a)
            | Op::Assume(a) => $visit(a),
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Overflows(_, a, b)
            | Op::PtrAdd(a, b)
            | Op::AtomicRmw(_, a, b)
            | Op::Store { addr: a, value: b, .. }
            | Op::VolatileStore { addr: a, value: b }
            | Op::AtomicStore { addr: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::Select(a, b, c)
            | Op::AtomicCas { addr: a, expected: b, new: c }
            | Op::MemCopy { dst: a, src: b, len: c, .. }
            | Op::MemSet { dst: a, byte: b, len: c } => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Op::Call(call) => {
                if let Callee::Indirect(callee) = &$($mutable)? call.callee {
                    $visit(callee);
                }
                for arg in &$($mutable)? call.args {
                    $visit(arg);
                }
            }
            Op::PanicIf(condition, call) => {
                $visit(condition);
                for arg in &$($mutable)? call.args {
                    $visit(arg);
                }
            }
        }
    };
}

impl Op {
    pub fn is_constant(&self) -> bool {
        matches!(
            self,
            Op::Const(_) | Op::Undef | Op::Alloca(..) | Op::DataAddr(..) | Op::FuncAddr(_)
        )
    }

    /// Whether the value depends on the operands alone.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Unary(..)
                | Op::Binary(..)
                | Op::Compare(..)
                | Op::Overflows(..)
                | Op::Cast(..)
                | Op::Select(..)
                | Op::PtrAdd(..)
                | Op::ThreadLocalAddr(_)
        )
    }

    #[inline]
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |operand: &Value| visit(*operand);
        visit_operands!(self, visit);
    }

    #[inline]
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit_operands!(self, visit, mut);
    }
}
