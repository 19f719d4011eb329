//! Checks the rules that passes and backends rely on:
//! - a value is defined once, before each use on every path;
//! - operands, edge arguments and results have the types that their users expect;
//! - nothing jumps to the entry, and every edge that goes back goes to a dominator.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::{BinaryOp, Block, Callee, CastOp, CompareOp, Function, Op, Terminator, Type, Value};

impl Function {
    /// The first broken rule, if there is one.
    pub fn verify(&self) -> Result<(), String> {
        let cfg = Cfg::new(self);
        let mut verifier = Verifier { function: self, cfg: &cfg, defined_in: SecondaryMap::new() };
        let params = self.signature.params.iter().map(|param| param.ty);
        if !verifier.types(&self.blocks[self.entry()].params).eq(params) {
            return Err("the entry's parameters are not the signature's".to_owned());
        }
        let mut blocks = cfg.order.iter();
        blocks.try_for_each(|&block| {
            verifier.block(block).map_err(|problem| format!("{block}: {problem}"))
        })
    }

    /// In a compiler built with assertions, panics if `stage` left the function broken.
    pub fn debug_verify(&self, stage: &str) {
        if cfg!(debug_assertions)
            && let Err(problem) = self.verify()
        {
            panic!("invalid LIR after {stage}: {problem}\n{self}");
        }
    }
}

struct Verifier<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    defined_in: SecondaryMap<Value, Option<Block>>,
}

impl<'a> Verifier<'a> {
    fn types(&self, values: &'a [Value]) -> impl Iterator<Item = Type> + use<'a> {
        let function = self.function;
        values.iter().map(|&value| function.ty(value))
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), String> {
        match self.defined_in[value].replace(block) {
            Some(_) => Err(format!("{value} is defined twice")),
            None => Ok(()),
        }
    }

    fn check_use(&self, value: Value, block: Block) -> Result<(), String> {
        let available = self.function.op(value).is_constant()
            || self.defined_in[value].is_some_and(|home| self.cfg.dominates(home, block));
        let usable = available && self.function.values[value].ty.is_some();
        if usable { Ok(()) } else { Err(format!("{value} is used where it has no value")) }
    }

    fn block(&mut self, block: Block) -> Result<(), String> {
        let data = &self.function.blocks[block];
        data.params.iter().try_for_each(|&param| self.define(param, block))?;
        for &inst in &data.insts {
            let op = self.function.op(inst);
            let mut uses = Ok(());
            op.for_each_operand(|operand| {
                if uses.is_ok() {
                    uses = self.check_use(operand, block);
                }
            });
            uses?;
            if !self.is_well_typed(op, self.function.values[inst].ty) {
                return Err(format!("{inst} is ill-typed: {op:?}"));
            }
            self.define(inst, block)?;
            if let Op::Call(call) = op {
                call.results.iter().try_for_each(|&result| self.define(result, block))?;
            }
        }
        self.terminator(block, &data.terminator)
    }

    fn terminator(&self, block: Block, terminator: &'a Terminator) -> Result<(), String> {
        let function = self.function;
        terminator.operands().iter().try_for_each(|&operand| self.check_use(operand, block))?;
        for edge in terminator.edges() {
            edge.args.iter().try_for_each(|&arg| self.check_use(arg, block))?;
            if !self.types(&edge.args).eq(self.types(&function.blocks[edge.block].params)) {
                return Err(format!(
                    "the arguments for {} do not match its parameters",
                    edge.block
                ));
            }
            let goes_back = self.cfg.rank(edge.block) <= self.cfg.rank(block);
            if edge.block == function.entry() || goes_back && !self.cfg.dominates(edge.block, block)
            {
                return Err(format!("{} is not the head of a loop around this block", edge.block));
            }
        }
        let well_typed = match terminator {
            Terminator::Branch(condition, _) => function.ty(*condition) == Type::I8,
            Terminator::Switch { value, cases, edges } => {
                let ty = function.ty(*value);
                ty.is_int()
                    && edges.len() == cases.len() + 1
                    && cases.iter().all(|&case| case <= ty.mask())
            }
            Terminator::Return(values) => {
                self.types(values).eq(function.signature.results.iter().copied())
            }
            Terminator::Jump(_) | Terminator::Unreachable => true,
        };
        if well_typed { Ok(()) } else { Err("the terminator is ill-typed".to_owned()) }
    }

    fn is_well_typed(&self, op: &Op, result: Option<Type>) -> bool {
        use Type::{I8, I64, Ptr};
        let ty = |value: &Value| self.function.ty(*value);
        match (op, result) {
            (Op::Unary(_, a) | Op::BlackBox(a), Some(result)) => ty(a) == result,
            (Op::Binary(op, a, b), Some(result)) => {
                use BinaryOp::*;
                let on_floats = matches!(op, FAdd | FSub | FMul | FDiv | FRem | CopySign);
                [ty(a), ty(b)] == [result; 2]
                    && if on_floats { result.is_float() } else { result.is_int() }
            }
            (Op::Compare(op, a, b), Some(I8)) => {
                use CompareOp::*;
                ty(a) == ty(b) && ty(a).is_float() == matches!(op, FEq | FNe | FLt | FLe)
            }
            (Op::Overflows(_, a, b), Some(I8)) => ty(a) == ty(b) && ty(a).is_int(),
            (Op::Cast(op, a), Some(result)) => can_cast(*op, ty(a), result),
            (Op::Select(condition, a, b), Some(result)) => {
                [ty(condition), ty(a), ty(b)] == [I8, result, result]
            }
            (Op::PtrAdd(base, bytes), Some(Ptr)) => [ty(base), ty(bytes)] == [Ptr, I64],
            (Op::ThreadLocalAddr(_) | Op::HeapAlloc(_), Some(Ptr))
            | (Op::Fence | Op::Cold | Op::Pair, None) => true,
            (Op::Load { addr, .. } | Op::VolatileLoad(addr) | Op::AtomicLoad(addr), Some(_)) => {
                ty(addr) == Ptr
            }
            (Op::AtomicRmw(_, addr, operand), Some(result)) => {
                [ty(addr), ty(operand)] == [Ptr, result]
            }
            (Op::AtomicCas { addr, expected, new }, Some(result)) => {
                [ty(addr), ty(expected), ty(new)] == [Ptr, result, result]
            }
            (
                Op::Store { addr, .. }
                | Op::VolatileStore { addr, .. }
                | Op::AtomicStore { addr, .. },
                None,
            ) => ty(addr) == Ptr,
            (Op::MemCopy { dst, src, len, .. }, None) => {
                [ty(dst), ty(src), ty(len)] == [Ptr, Ptr, I64]
            }
            (Op::MemSet { dst, byte, len }, None) => [ty(dst), ty(byte), ty(len)] == [Ptr, I8, I64],
            (Op::Call(call), None) => {
                !matches!(&call.callee, Callee::Indirect(callee) if ty(callee) != Ptr)
            }
            (Op::PanicIf(condition, call), None) => {
                ty(condition) == I8 && matches!(call.callee, Callee::Direct(_))
            }
            (Op::Assume(condition), None) => ty(condition) == I8,
            _ => false,
        }
    }
}

fn can_cast(op: CastOp, from: Type, to: Type) -> bool {
    match op {
        CastOp::Truncate => from.is_int() && to < from,
        CastOp::ZeroExtend | CastOp::SignExtend => to.is_int() && from < to,
        CastOp::Bitcast => from.bytes() == to.bytes() && from.is_int() != to.is_int(),
        CastOp::FloatResize => from.is_float() && to.is_float() && from != to,
        CastOp::SignedToFloat | CastOp::UnsignedToFloat => from.is_int() && to.is_float(),
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => from.is_float() && to.is_int(),
    }
}
