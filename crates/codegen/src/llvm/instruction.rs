//! Single LIR instructions as LLVM's.

use std::fmt;

use riddle_lir::{AtomicOp, BinaryOp, CastOp, CompareOp, Op, OverflowOp, Type, UnaryOp, Value};

use super::body::Body;
use super::{global, llvm_type};
use crate::text::commas;

/// The right-hand side of an instruction.
type Text = Result<String, fmt::Error>;

/// How a type is spelled in the name of an intrinsic.
fn suffix(ty: Type) -> &'static str {
    match ty {
        Type::F32 => "f32",
        Type::F64 => "f64",
        _ => llvm_type(ty),
    }
}

impl Body<'_> {
    pub(super) fn instruction(&mut self, inst: Value) -> fmt::Result {
        let data = &self.function.values[inst];
        match (&data.op, data.ty) {
            (Op::Call(call), _) => self.call(call),
            (Op::PanicIf(condition, call), _) => self.panic_if(inst, *condition, call),
            (op, Some(ty)) => {
                let text = self.computation(op, ty)?;
                self.emit(format_args!("%{inst} = {text}"))
            }
            (op, None) => self.effect(op).and_then(|text| self.emit(text)),
        }
    }

    fn computation(&mut self, op: &Op, ty: Type) -> Text {
        let (name, bytes) = (llvm_type(ty), ty.bytes());
        Ok(match *op {
            Op::Unary(op, a) => self.unary(op, a, ty)?,
            Op::Binary(op, a, b) => self.binary(op, a, b, ty)?,
            Op::Compare(op, a, b) => {
                let (a, b) = (self.typed(a)?, self.operand(b)?);
                format!(
                    "zext i1 {} to i8",
                    self.temporary(format_args!("{} {a}, {b}", comparison(op)))?
                )
            }
            Op::Overflows(op, a, b) => self.overflows(op, a, b)?,
            Op::Cast(op, a) => self.cast(op, a, ty)?,
            Op::Select(a, b, c) => {
                format!("select {}, {}, {}", self.condition(a)?, self.typed(b)?, self.typed(c)?)
            }
            Op::PtrAdd(a, b) => {
                format!("getelementptr inbounds i8, {}, {}", self.typed(a)?, self.typed(b)?)
            }
            Op::ThreadLocalAddr(symbol) => {
                format!("getelementptr i8, ptr {}, i64 0", global(symbol))
            }
            Op::Load { addr, offset, non_null } => {
                let fact = if non_null && ty == Type::Ptr { ", !nonnull !{}" } else { "" };
                format!("load {name}, {}, align 1{fact}", self.address(addr, offset)?)
            }
            Op::VolatileLoad(addr) => {
                format!("load volatile {name}, {}, align 1", self.typed(addr)?)
            }
            Op::AtomicLoad(addr) => {
                format!("load atomic {name}, {} seq_cst, align {bytes}", self.typed(addr)?)
            }
            Op::AtomicRmw(op, addr, value) => {
                let (addr, value) = (self.typed(addr)?, self.typed(value)?);
                format!("atomicrmw {} {addr}, {value} seq_cst", atomic_op(op))
            }
            Op::AtomicCas { addr, expected, new } => {
                let (addr, expected, new) =
                    (self.typed(addr)?, self.typed(expected)?, self.typed(new)?);
                let pair = self
                    .temporary(format_args!("cmpxchg {addr}, {expected}, {new} seq_cst seq_cst"))?;
                format!("extractvalue {{{name}, i1}} {pair}, 0")
            }
            Op::BlackBox(value) => {
                let register = if ty.is_float() {
                    'x'
                } else if ty == Type::I128 {
                    'A'
                } else {
                    'r'
                };
                let constraints = format!("\"={register},0,~{{memory}}\"");
                format!("call {name} asm sideeffect \"\", {constraints}({})", self.typed(value)?)
            }
            _ => panic!("{op:?} is not a legal computation"),
        })
    }

    fn effect(&mut self, op: &Op) -> Text {
        Ok(match *op {
            Op::Store { addr, offset, value } => {
                format!("store {}, {}, align 1", self.typed(value)?, self.address(addr, offset)?)
            }
            Op::VolatileStore { addr, value } => {
                format!("store volatile {}, {}, align 1", self.typed(value)?, self.typed(addr)?)
            }
            Op::AtomicStore { addr, value, seq_cst } => {
                let order = if seq_cst { "seq_cst" } else { "release" };
                let align = self.function.ty(value).bytes();
                format!(
                    "store atomic {}, {} {order}, align {align}",
                    self.typed(value)?,
                    self.typed(addr)?
                )
            }
            Op::Fence => "fence seq_cst".to_owned(),
            Op::MemCopy { dst, src, len, overlapping } => {
                let name = if overlapping { "memmove.p0.p0.i64" } else { "memcpy.p0.p0.i64" };
                let args =
                    [self.typed(dst)?, self.typed(src)?, self.typed(len)?, "i1 false".into()];
                self.intrinsic("void", name, &args)
            }
            Op::MemSet { dst, byte, len } => {
                let args =
                    [self.typed(dst)?, self.typed(byte)?, self.typed(len)?, "i1 false".into()];
                self.intrinsic("void", "memset.p0.i64", &args)
            }
            Op::Assume(condition) => {
                let condition = self.condition(condition)?;
                self.intrinsic("void", "assume", &[condition])
            }
            Op::Pair => String::new(),
            _ => panic!("{op:?} is not a legal effect"),
        })
    }

    fn address(&mut self, base: Value, offset: u32) -> Text {
        let base = self.typed(base)?;
        if offset == 0 {
            return Ok(base);
        }
        let sum =
            self.temporary(format_args!("getelementptr inbounds i8, {base}, i64 {offset}"))?;
        Ok(format!("ptr {sum}"))
    }

    /// Declares `llvm.NAME`, and gives a call of it. Each argument starts with its type.
    fn intrinsic(&mut self, result: &str, name: &str, args: &[String]) -> String {
        let types = commas(args.iter().filter_map(|arg| arg.split(' ').next()));
        self.module.intrinsics.insert(format!("declare {result} @llvm.{name}({types})"));
        format!("call {result} @llvm.{name}({})", args.join(", "))
    }

    /// Calls the intrinsic that is overloaded on its result's type.
    fn overloaded(&mut self, name: &str, ty: Type, args: &[String]) -> Text {
        Ok(self.intrinsic(llvm_type(ty), &format!("{name}.{}", suffix(ty)), args))
    }

    fn unary(&mut self, op: UnaryOp, a: Value, ty: Type) -> Text {
        let a = self.typed(a)?;
        let name = match op {
            UnaryOp::Neg => return Ok(format!("mul {a}, -1")),
            UnaryOp::Not => return Ok(format!("xor {a}, -1")),
            UnaryOp::FNeg => return Ok(format!("fneg {a}")),
            UnaryOp::LeadingZeros => return self.overloaded("ctlz", ty, &[a, "i1 false".into()]),
            UnaryOp::TrailingZeros => return self.overloaded("cttz", ty, &[a, "i1 false".into()]),
            UnaryOp::CountOnes => "ctpop",
            UnaryOp::SwapBytes => "bswap",
            UnaryOp::FAbs => "fabs",
            UnaryOp::Sqrt => "sqrt",
            UnaryOp::Floor => "floor",
            UnaryOp::Ceil => "ceil",
            UnaryOp::Trunc => "trunc",
            UnaryOp::RoundEven => "rint",
        };
        self.overloaded(name, ty, &[a])
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Text {
        let (a, mut b) = (self.typed(a)?, self.operand(b)?);
        let typed_b = format!("{} {b}", llvm_type(ty));
        if matches!(op, BinaryOp::Shl | BinaryOp::SShr | BinaryOp::UShr) {
            b = self.temporary(format_args!("and {typed_b}, {}", ty.bits() - 1))?;
        }
        let name = match op {
            BinaryOp::RotateLeft => return self.overloaded("fshl", ty, &[a.clone(), a, typed_b]),
            BinaryOp::RotateRight => return self.overloaded("fshr", ty, &[a.clone(), a, typed_b]),
            BinaryOp::CopySign => return self.overloaded("copysign", ty, &[a, typed_b]),
            BinaryOp::Add => "add",
            BinaryOp::Sub => "sub",
            BinaryOp::Mul => "mul",
            BinaryOp::SDiv => "sdiv",
            BinaryOp::UDiv => "udiv",
            BinaryOp::SRem => "srem",
            BinaryOp::URem => "urem",
            BinaryOp::And => "and",
            BinaryOp::Or => "or",
            BinaryOp::Xor => "xor",
            BinaryOp::Shl => "shl",
            BinaryOp::SShr => "ashr",
            BinaryOp::UShr => "lshr",
            BinaryOp::FAdd => "fadd",
            BinaryOp::FSub => "fsub",
            BinaryOp::FMul => "fmul",
            BinaryOp::FDiv => "fdiv",
            BinaryOp::FRem => "frem",
        };
        Ok(format!("{name} {a}, {b}"))
    }

    fn overflows(&mut self, op: OverflowOp, a: Value, b: Value) -> Text {
        let name = match op {
            OverflowOp::SAdd => "sadd",
            OverflowOp::UAdd => "uadd",
            OverflowOp::SSub => "ssub",
            OverflowOp::USub => "usub",
            OverflowOp::SMul => "smul",
            OverflowOp::UMul => "umul",
        };
        let (ty, args) = (llvm_type(self.function.ty(a)), [self.typed(a)?, self.typed(b)?]);
        let result = format!("{{{ty}, i1}}");
        let call = self.intrinsic(&result, &format!("{name}.with.overflow.{ty}"), &args);
        let pair = self.temporary(call)?;
        let flag = self.temporary(format_args!("extractvalue {result} {pair}, 1"))?;
        Ok(format!("zext i1 {flag} to i8"))
    }

    fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Text {
        let (from, a) = (self.function.ty(a), self.typed(a)?);
        let name = match op {
            _ if from == to => "bitcast",
            CastOp::Truncate => "trunc",
            CastOp::ZeroExtend => "zext",
            CastOp::SignExtend => "sext",
            CastOp::Bitcast if from == Type::Ptr => "ptrtoint",
            CastOp::Bitcast if to == Type::Ptr => "inttoptr",
            CastOp::Bitcast => "bitcast",
            CastOp::FloatResize if to == Type::F64 => "fpext",
            CastOp::FloatResize => "fptrunc",
            CastOp::SignedToFloat => "sitofp",
            CastOp::UnsignedToFloat => "uitofp",
            CastOp::FloatToSigned | CastOp::FloatToUnsigned => {
                let kind = if op == CastOp::FloatToSigned { "fptosi" } else { "fptoui" };
                let name = format!("{kind}.sat.{}.{}", suffix(to), suffix(from));
                return Ok(self.intrinsic(llvm_type(to), &name, &[a]));
            }
        };
        Ok(format!("{name} {a} to {}", llvm_type(to)))
    }
}

fn comparison(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "icmp eq",
        CompareOp::Ne => "icmp ne",
        CompareOp::SLt => "icmp slt",
        CompareOp::SLe => "icmp sle",
        CompareOp::ULt => "icmp ult",
        CompareOp::ULe => "icmp ule",
        CompareOp::FEq => "fcmp oeq",
        CompareOp::FNe => "fcmp une",
        CompareOp::FLt => "fcmp olt",
        CompareOp::FLe => "fcmp ole",
    }
}

fn atomic_op(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Swap => "xchg",
        AtomicOp::Add => "add",
        AtomicOp::Sub => "sub",
        AtomicOp::And => "and",
        AtomicOp::Or => "or",
        AtomicOp::Xor => "xor",
    }
}
