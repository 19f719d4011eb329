//! Builds and edits a function. Constants are shared, and operations fold as they are added.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{EntityRef, PrimaryMap};
use riddle_base::memory::fitted;
use riddle_base::{Site, Symbol};
use rustc_hash::FxHashMap;

use crate::{
    BinaryOp, Bits, Block, BlockData, Call, Callee, CastOp, CompareOp, Edge, Function, Linkage, Op,
    OverflowOp, Pos, Position, Signature, Slot, SlotData, Terminator, Type, UnaryOp, Value,
    ValueData, Values,
};

/// A function under construction, with a cursor at the end of one block.
pub struct Builder {
    pub(crate) function: Function,
    /// Where new instructions go.
    pub block: Block,
    /// The position that they get.
    pub pos: Pos,
    constants: FxHashMap<(Op, Type), Value>,
    /// What each value has been replaced by; itself, or past the end, if nothing.
    replacements: Vec<Value>,
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}

impl From<Function> for Builder {
    fn from(function: Function) -> Self {
        let constants = (function.values.iter())
            .filter(|(_, data)| data.op.is_constant())
            .map(|(value, data)| ((data.op.clone(), function.ty(value)), value))
            .collect();
        let (block, pos) = (function.entry(), Pos::new(0));
        Self { function, block, pos, constants, replacements: Vec::new() }
    }
}

impl Builder {
    /// Starts a function that is declared at `site`. Its parameters are its first values.
    pub fn new(symbol: Symbol, signature: Signature, site: Option<Site>) -> Self {
        let mut builder = Self::from(Function {
            symbol,
            linkage: Linkage::Hidden,
            signature,
            blocks: PrimaryMap::new(),
            values: PrimaryMap::with_capacity(32),
            slots: PrimaryMap::new(),
            positions: [Position { site, inlined_at: None }].into_iter().collect(),
        });
        let entry = builder.new_block();
        for index in 0..builder.signature.params.len() {
            builder.add_param(entry, builder.signature.params[index].ty);
        }
        builder
    }

    pub fn finish(mut self) -> Function {
        self.apply_replacements();
        let Function { values, blocks, positions, .. } = self.function;
        Function {
            values: fitted(values),
            blocks: fitted(blocks),
            positions: fitted(positions),
            ..self.function
        }
    }

    pub fn params(&self) -> Values {
        self.blocks[self.entry()].params.clone()
    }

    /// Makes `site` the position of what is added next.
    pub fn set_site(&mut self, site: Site) {
        let position = Position { site: Some(site), inlined_at: None };
        if self.positions[self.pos] != position {
            self.pos = self.positions.push(position);
        }
    }

    /// An empty block, which is `Unreachable` until it is terminated.
    pub fn new_block(&mut self) -> Block {
        let (params, terminator, pos) = (Values::new(), Terminator::Unreachable, self.pos);
        self.blocks.push(BlockData { params, insts: Vec::new(), terminator, pos, cold: false })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.detached(Op::Param, Some(ty));
        self.blocks[block].params.push(param);
        param
    }

    /// A new block with parameters like those of `original`.
    pub(crate) fn block_like(&mut self, original: Block) -> (Block, Values) {
        let (block, params) = (self.new_block(), self.blocks[original].params.clone());
        (block, params.iter().map(|&param| self.add_param(block, self.ty(param))).collect())
    }

    /// The address of a new stack slot.
    pub fn alloca(&mut self, size: u32, align: u32) -> Value {
        let slot: Slot = self.slots.push(SlotData { size, align });
        self.intern(Op::Alloca(slot, 0), Type::Ptr)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        (block.terminator, block.pos) = (terminator, self.pos);
    }

    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge { block, args: args.into() }));
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.terminate(Terminator::Branch(condition, [then.into(), otherwise.into()]));
    }

    /// The one value of the constant `op`.
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        let values = &mut self.function.values;
        *self.constants.entry((op, ty)).or_insert_with_key(|(op, _)| {
            values.push(ValueData { op: op.clone(), ty: Some(ty), pos: Pos::new(0) })
        })
    }

    /// The constant made of the low bits of `bits`.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        self.intern(Op::Const(Bits::new(bits & ty.mask())), ty)
    }

    pub fn word(&mut self, value: u64) -> Value {
        self.bits(Type::I64, value.into())
    }

    pub fn truth(&mut self, value: bool) -> Value {
        self.bits(Type::I8, value.into())
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Op::Undef, ty)
    }

    /// A value that is in no block yet.
    pub(crate) fn detached(&mut self, op: Op, ty: Option<Type>) -> Value {
        self.function.values.push(ValueData { op, ty, pos: self.pos })
    }

    pub(crate) fn append(&mut self, inst: Value) {
        self.function.blocks[self.block].insts.push(inst);
    }

    /// Adds an instruction like `inst`, which is no call, with its operands renamed.
    pub(crate) fn append_copy(&mut self, inst: Value, renamed: impl Fn(Value) -> Value) -> Value {
        let mut data = self.values[inst].clone();
        data.op.for_each_operand_mut(|operand| *operand = renamed(*operand));
        let copy = self.values.push(data);
        self.append(copy);
        copy
    }

    /// Adds an instruction that has a value, unless something simpler gives the same.
    pub fn value(&mut self, mut op: Op, ty: Type) -> Value {
        self.peephole(&mut op, ty).unwrap_or_else(|| {
            let value = self.detached(op, Some(ty));
            self.append(value);
            value
        })
    }

    /// Adds an instruction that has no value, unless it does nothing.
    pub fn effect(&mut self, mut op: Op) {
        if self.simplify_effect(&mut op) {
            let inst = self.detached(op, None);
            self.append(inst);
        }
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(Op::Unary(op, a), self.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op, a, b), self.ty(a))
    }

    pub fn binary_with(&mut self, op: BinaryOp, a: Value, bits: u128) -> Value {
        let b = self.bits(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.value(Op::Compare(op, a, b), Type::I8)
    }

    pub fn compare_with(&mut self, op: CompareOp, a: Value, bits: u128) -> Value {
        let b = self.bits(self.ty(a), bits);
        self.compare(op, a, b)
    }

    pub fn overflows(&mut self, op: OverflowOp, a: Value, b: Value) -> Value {
        self.value(Op::Overflows(op, a, b), Type::I8)
    }

    pub fn not(&mut self, truth: Value) -> Value {
        self.binary_with(BinaryOp::Xor, truth, 1)
    }

    pub fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.value(Op::Cast(op, a), to) }
    }

    /// Converts between integer types.
    pub fn resize(&mut self, a: Value, to: Type, signed: bool) -> Value {
        let extend = if signed { CastOp::SignExtend } else { CastOp::ZeroExtend };
        self.cast(if to < self.ty(a) { CastOp::Truncate } else { extend }, a, to)
    }

    /// The bits of `a` as an integer.
    pub fn as_int(&mut self, a: Value) -> Value {
        self.cast(CastOp::Bitcast, a, Type::int(self.ty(a).bytes()))
    }

    /// The low bits of `a` as any type, with zeros above if that is wider.
    pub fn reinterpret(&mut self, a: Value, to: Type) -> Value {
        if self.ty(a) == to {
            return a;
        }
        let bits = self.as_int(a);
        let bits = self.resize(bits, Type::int(to.bytes()), false);
        self.cast(CastOp::Bitcast, bits, to)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.value(Op::Select(condition, then, otherwise), self.ty(then))
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.value(Op::PtrAdd(pointer, bytes), Type::Ptr)
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.word(bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, addr: Value, offset: u32) -> Value {
        self.value(Op::Load { addr, offset, non_null: false }, ty)
    }

    pub fn store(&mut self, addr: Value, offset: u32, value: Value) {
        self.effect(Op::Store { addr, offset, value });
    }

    /// Copies between ranges that are disjoint or identical.
    pub fn copy_bytes(&mut self, dst: Value, src: Value, len: u64) {
        let len = self.word(len);
        self.effect(Op::MemCopy { dst, src, len, overlapping: false });
    }

    pub fn call(&mut self, callee: Callee, args: &[Value], results: &[Type]) -> Values {
        self.call_variadic(callee, args, results, None)
    }

    pub fn call_variadic(
        &mut self,
        callee: Callee,
        args: &[Value],
        results: &[Type],
        fixed_args: Option<u32>,
    ) -> Values {
        let results: Values =
            results.iter().map(|&ty| self.detached(Op::Result, Some(ty))).collect();
        let call = Call { callee, args: args.into(), results: results.clone(), fixed_args };
        self.effect(Op::Call(Box::new(call)));
        results
    }

    pub fn panic_if(&mut self, condition: Value, callee: Symbol, args: &[Value]) {
        let callee = Callee::Direct(callee);
        let call = Call { callee, args: args.into(), results: Values::new(), fixed_args: None };
        self.effect(Op::PanicIf(condition, Box::new(call)));
    }

    /// Makes every use of `old` a use of `new`, once [`Self::resolve`] sees it.
    pub(crate) fn replace(&mut self, old: Value, new: Value) {
        debug_assert!(self.resolve(new) != old, "{old} would replace itself");
        if self.replacements.len() <= old.index() {
            self.replacements.extend((self.replacements.len()..self.values.len()).map(Value::new));
        }
        self.replacements[old.index()] = self.resolve(new);
    }

    #[inline]
    pub(crate) fn resolve(&self, value: Value) -> Value {
        resolve(&self.replacements, value)
    }

    /// Rewrites every use of a value that has been replaced.
    pub(crate) fn apply_replacements(&mut self) {
        if self.replacements.is_empty() {
            return;
        }
        let update = |value: &mut Value| *value = resolve(&self.replacements, *value);
        let Function { blocks, values, .. } = &mut self.function;
        for block in blocks.values_mut() {
            block.insts.iter().for_each(|&inst| values[inst].op.for_each_operand_mut(update));
            block.terminator.for_each_value_mut(update);
        }
        self.replacements.clear();
    }

    /// Takes the instructions out of `block`, and puts the cursor there to add them back.
    pub(crate) fn rewrite(&mut self, block: Block) -> Vec<Value> {
        self.block = block;
        let insts = &mut self.function.blocks[block].insts;
        std::mem::replace(insts, Vec::with_capacity(insts.len()))
    }
}

#[inline]
fn resolve(replacements: &[Value], mut value: Value) -> Value {
    while let Some(&next) = replacements.get(value.index()).filter(|&&next| next != value) {
        value = next;
    }
    value
}
