//! Runs LIR one instruction at a time, with a call stack of its own.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use riddle_base::Symbol;
use riddle_lir::{
    BinaryOp, Block, Call, Callee, CastOp, Edge, Function, Op, Pos, Target, Terminator, Type,
    Value, fold,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::memory::{Memory, Scalar};
use crate::{Error, Program};

const MAX_STEPS: u64 = 100_000_000;
const MAX_CALLS: usize = 10_000;
/// How many bytes of a copy or fill count as one step.
const BYTES_PER_STEP: usize = 256;
/// How many of the innermost and of the outermost calls an error lists.
const TRACE_ENDS: usize = 16;

type Scalars = SmallVec<[Scalar; 4]>;

struct Frame {
    function: Arc<Function>,
    values: Vec<Scalar>,
    slots: Vec<Scalar>,
    block: Block,
    /// The instruction that is running, or the length of the block at its terminator.
    index: usize,
}

impl Frame {
    fn position(&self) -> Pos {
        let block = &self.function.blocks[self.block];
        block.insts.get(self.index).map_or(block.pos, |&inst| self.function.values[inst].pos)
    }
}

/// Why a frame stops running.
enum Transfer {
    Call(Symbol, Scalars),
    Return(Scalars),
}

struct Machine<'a, 'p> {
    program: &'a dyn Program,
    memory: &'a mut Memory<'p>,
    functions: FxHashMap<Symbol, Arc<Function>>,
    steps: u64,
}

/// Calls `function` with `argument`. Its own slots stay alive, for the result to point into.
pub(crate) fn run(
    program: &dyn Program,
    memory: &mut Memory<'_>,
    function: Symbol,
    argument: Scalar,
) -> Result<(), Error> {
    let mut machine = Machine { program, memory, functions: FxHashMap::default(), steps: 0 };
    let mut stack = vec![machine.enter(function, &[argument])?];
    machine.run(&mut stack).map_err(|mut error| {
        if stack.len() > 2 * TRACE_ENDS {
            stack.drain(TRACE_ENDS..stack.len() - TRACE_ENDS);
        }
        for frame in stack.iter().rev() {
            let positions = &frame.function.positions;
            let chain =
                std::iter::successors(Some(frame.position()), |&pos| positions[pos].inlined_at);
            error.trace.extend(chain.filter_map(|pos| positions[pos].site));
        }
        error
    })
}

impl Machine<'_, '_> {
    fn run(&mut self, stack: &mut Vec<Frame>) -> Result<(), Error> {
        while let Some(frame) = stack.last_mut() {
            match self.resume(frame)? {
                Transfer::Call(..) if stack.len() >= MAX_CALLS => {
                    return Err(Error::new(format!("its calls nest more than {MAX_CALLS} deep")));
                }
                Transfer::Call(callee, args) => stack.push(self.enter(callee, &args)?),
                Transfer::Return(results) => {
                    let (Some(ended), Some(caller)) = (stack.pop(), stack.last_mut()) else {
                        break;
                    };
                    ended.slots.into_iter().for_each(|slot| self.memory.free(slot));
                    let inst = caller.function.blocks[caller.block].insts[caller.index];
                    if let Op::Call(call) = caller.function.op(inst) {
                        for (result, value) in call.results.iter().zip(results) {
                            caller.values[result.index()] = value;
                        }
                    }
                    caller.index += 1;
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, symbol: Symbol, args: &[Scalar]) -> Result<Frame, Error> {
        if !self.functions.contains_key(&symbol) {
            self.functions.insert(symbol, self.program.function(symbol)?);
        }
        let function = Arc::clone(&self.functions[&symbol]);
        self.spend(function.values.len() / 16 + function.slots.len())?;
        let (mut values, block) =
            (vec![Scalar::default(); function.values.len()], function.entry());
        for (param, &arg) in function.blocks[block].params.iter().zip(args) {
            values[param.index()] = arg;
        }
        let slots =
            function.slots.values().map(|slot| self.memory.allocate(slot.size.into(), slot.align));
        Ok(Frame { slots: slots.collect(), function, values, block, index: 0 })
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps = self.steps.saturating_add(steps as u64);
        match self.steps {
            ..=MAX_STEPS => Ok(()),
            _ => Err(Error::new(format!(
                "it is still running after {} million steps",
                MAX_STEPS / 1_000_000
            ))),
        }
    }

    fn resume(&mut self, frame: &mut Frame) -> Result<Transfer, Error> {
        let function = Arc::clone(&frame.function);
        loop {
            let block = &function.blocks[frame.block];
            // A jump costs the interpreter about as much as a few instructions.
            self.spend(block.insts.len() - frame.index + 4)?;
            while let Some(&inst) = block.insts.get(frame.index) {
                if let Some(transfer) = self.execute(frame, &function, inst)? {
                    return Ok(transfer);
                }
                frame.index += 1;
            }
            let edge = match &block.terminator {
                Terminator::Jump(edge) => edge,
                test @ (Terminator::Branch(value, _) | Terminator::Switch { value, .. }) => {
                    &test.edges()[test.edge_for(self.get(frame, *value).bits)]
                }
                Terminator::Return(values) => {
                    return Ok(Transfer::Return(self.get_all(frame, values)));
                }
                Terminator::Unreachable => {
                    return Err(Error::new("it reaches code that is marked unreachable"));
                }
            };
            self.jump(frame, &function, edge);
        }
    }

    fn jump(&mut self, frame: &mut Frame, function: &Function, edge: &Edge) {
        let args = self.get_all(frame, &edge.args);
        for (param, arg) in function.blocks[edge.block].params.iter().zip(args) {
            frame.values[param.index()] = arg;
        }
        (frame.block, frame.index) = (edge.block, 0);
    }

    #[inline]
    fn get(&mut self, frame: &Frame, value: Value) -> Scalar {
        match *frame.function.op(value) {
            Op::Const(bits) => bits.get().into(),
            Op::Alloca(slot, offset) => frame.slots[slot.index()].offset(offset.into()),
            Op::DataAddr(symbol, offset) => {
                self.memory.address_of(Target::Data(symbol)).offset(offset.into())
            }
            Op::FuncAddr(symbol) => self.memory.address_of(Target::Function(symbol)),
            _ => frame.values[value.index()],
        }
    }

    fn get_all(&mut self, frame: &Frame, values: &[Value]) -> Scalars {
        values.iter().map(|&value| self.get(frame, value)).collect()
    }

    /// A count of bytes, which is paid for in steps.
    fn length(&mut self, frame: &Frame, value: Value) -> Result<usize, Error> {
        let length = self.get(frame, value).bits as usize;
        self.spend(length / BYTES_PER_STEP).map(|()| length)
    }

    fn execute(
        &mut self,
        frame: &mut Frame,
        function: &Function,
        inst: Value,
    ) -> Result<Option<Transfer>, Error> {
        match *function.op(inst) {
            Op::Store { addr, offset, value } => self.store(frame, addr, offset, value)?,
            Op::VolatileStore { addr, value } | Op::AtomicStore { addr, value, .. } => {
                self.store(frame, addr, 0, value)?
            }
            Op::MemCopy { dst, src, len, .. } => {
                let (to, from, length) =
                    (self.get(frame, dst), self.get(frame, src), self.length(frame, len)?);
                self.memory.copy(to, from, length)?;
            }
            Op::MemSet { dst, byte, len } => {
                let (to, byte, length) =
                    (self.get(frame, dst), self.get(frame, byte), self.length(frame, len)?);
                self.memory.fill(to, byte.bits as u8, length)?;
            }
            Op::Call(ref call) => return self.call(frame, call),
            Op::PanicIf(condition, ref call) if self.get(frame, condition).bits != 0 => {
                return self.call(frame, call);
            }
            Op::PanicIf(..) | Op::Assume(_) | Op::Cold | Op::Pair | Op::Fence => {}
            _ => frame.values[inst.index()] = self.compute(frame, function, inst)?,
        }
        Ok(None)
    }

    fn store(
        &mut self,
        frame: &Frame,
        addr: Value,
        offset: u32,
        value: Value,
    ) -> Result<(), Error> {
        let (address, scalar) =
            (self.get(frame, addr).offset(offset.into()), self.get(frame, value));
        self.memory.store(address, frame.function.ty(value), scalar)
    }

    fn call(&mut self, frame: &mut Frame, call: &Call) -> Result<Option<Transfer>, Error> {
        let args = self.get_all(frame, &call.args);
        let callee = match call.callee {
            Callee::Direct(symbol) => symbol,
            Callee::Indirect(pointer) => {
                let address = self.get(frame, pointer);
                self.memory.function_at(address)?
            }
        };
        if let ("memcmp", &[left, right, length], &[result]) =
            (callee.as_str(), &args[..], &call.results[..])
        {
            self.spend(length.bits as usize)?;
            let order = self.memory.compare(left, right, length.bits as usize)?;
            frame.values[result.index()] = u128::from(order as u32).into();
            return Ok(None);
        }
        Ok(Some(Transfer::Call(callee, args)))
    }

    fn compute(
        &mut self,
        frame: &Frame,
        function: &Function,
        inst: Value,
    ) -> Result<Scalar, Error> {
        let ty = function.ty(inst);
        let mut get = |value| self.get(frame, value);
        Ok(match *function.op(inst) {
            Op::Unary(op, a) => fold::unary(op, ty, integer(get(a))?).into(),
            Op::Binary(op, a, b) => binary(op, ty, get(a), get(b))?,
            Op::Compare(op, a, b) => {
                u128::from(fold::compare(op, function.ty(a), get(a).bits, get(b).bits)).into()
            }
            Op::Overflows(op, a, b) => {
                u128::from(fold::overflows(op, function.ty(a), get(a).bits, get(b).bits)).into()
            }
            Op::Cast(CastOp::Bitcast, a) | Op::BlackBox(a) => get(a),
            Op::Cast(op, a) => {
                // The payload of an enum may carry an address in a wider integer.
                let is_whole =
                    matches!(op, CastOp::ZeroExtend | CastOp::Truncate) && ty.bits() >= 64;
                let operand = get(a);
                Scalar {
                    bits: fold::cast(op, function.ty(a), ty, operand.bits),
                    is_address: operand.is_address && is_whole,
                }
            }
            Op::Select(condition, a, b) => {
                let chosen = if get(condition).bits != 0 { a } else { b };
                get(chosen)
            }
            Op::PtrAdd(pointer, bytes) => get(pointer).offset(get(bytes).bits as i64),
            Op::Load { addr, offset, .. } => {
                let address = get(addr).offset(offset.into());
                self.memory.load(address, ty)?
            }
            Op::VolatileLoad(addr) | Op::AtomicLoad(addr) => {
                let address = get(addr);
                self.memory.load(address, ty)?
            }
            Op::HeapAlloc(ref object) => {
                self.spend(BYTES_PER_STEP / 8)?;
                self.memory.allocate(object.size.into(), object.align)
            }
            Op::ThreadLocalAddr(_) => return Err(Error::new("it uses a thread-local static")),
            _ => return Err(Error::new("it uses an operation that only a running program has")),
        })
    }
}

fn integer(value: Scalar) -> Result<u128, Error> {
    match value.is_address {
        true => Err(Error::new("it computes with an address, which is known only at run time")),
        false => Ok(value.bits),
    }
}

/// An address may be offset, measured against another in its object, or tested for alignment.
fn binary(op: BinaryOp, ty: Type, a: Scalar, b: Scalar) -> Result<Scalar, Error> {
    const LARGEST_ALIGN: u128 = 1 << 12;
    let is_address = match (op, a.is_address, b.is_address) {
        (_, false, false) => false,
        (BinaryOp::Add, true, false)
        | (BinaryOp::Add, false, true)
        | (BinaryOp::Sub, true, false) => true,
        (BinaryOp::Sub, true, true) if a.bits >> 32 == b.bits >> 32 => false,
        (BinaryOp::And, true, false) if b.bits < LARGEST_ALIGN => false,
        _ => return integer(a).and(integer(b)).map(Scalar::from),
    };
    let bits =
        fold::binary(op, ty, a.bits, b.bits).ok_or_else(|| Error::new("it divides by zero"))?;
    Ok(Scalar { bits, is_address })
}
