//! Translates a function's blocks, constants, calls and control flow to Cranelift IR.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64, Imm64};
use cranelift_codegen::ir::{
    self, BlockArg, ExtFuncData, ExternalName, GlobalValueData, InstBuilder, SourceLoc,
    StackSlotData, StackSlotKind, TrapCode, types,
};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use riddle_base::Symbol;
use riddle_lir::{
    Block, Call, Callee, Edge, Function, Op, Pos, Slot, SlotData, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::convention::{Convention, ResultArea};
use super::symbols::Symbols;
use crate::Error;

/// Cranelift aligns a frame to no more than this.
const FRAME_ALIGN: u32 = 16;
const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

type Types = SmallVec<[ir::Type; 8]>;

pub(super) fn function(
    source: &Function,
    symbols: &mut Symbols,
    target: &mut ir::Function,
    context: &mut FunctionBuilderContext,
    isa: &dyn TargetIsa,
    convention: Convention,
) -> Result<(), Error> {
    let params = source.signature.params.iter().map(|param| clif_type(param.ty));
    let results: Types = source.signature.results.iter().map(|&ty| clif_type(ty)).collect();
    target.signature = convention.signature(params, &results);
    let mut translator = Translator {
        source,
        symbols,
        convention,
        result_area: None,
        builder: FunctionBuilder::new(target, context),
        values: SecondaryMap::with_capacity(source.values.len()),
        blocks: PrimaryMap::with_capacity(source.blocks.len()),
        slots: PrimaryMap::with_capacity(source.slots.len()),
        signatures: FxHashMap::default(),
        callees: FxHashMap::default(),
        panics: Vec::new(),
        checked: None,
        refusal: None,
    };
    translator.declare_blocks_and_slots(convention.result_area(&results));
    source.blocks.keys().for_each(|block| translator.block(block));
    translator.panic_blocks();
    translator.builder.seal_all_blocks();
    translator.builder.finalize(isa.frontend_config());
    translator.refusal.map_or(Ok(()), |reason| Err(Error::new(source.symbol, reason)))
}

pub(super) fn clif_type(ty: Type) -> ir::Type {
    match ty {
        Type::I8 => types::I8,
        Type::I16 => types::I16,
        Type::I32 => types::I32,
        Type::I64 | Type::Ptr => types::I64,
        Type::I128 => types::I128,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
    }
}

pub(super) struct Translator<'a> {
    pub source: &'a Function,
    pub builder: FunctionBuilder<'a>,
    /// The last overflow check of this block, as the operation that it also computed and its result.
    pub checked: Option<(Op, ir::Value)>,
    symbols: &'a mut Symbols,
    convention: Convention,
    /// Where the caller wants the results, if in memory.
    result_area: Option<(ir::Value, ResultArea)>,
    values: SecondaryMap<Value, PackedOption<ir::Value>>,
    blocks: PrimaryMap<Block, ir::Block>,
    slots: PrimaryMap<Slot, ir::StackSlot>,
    signatures: FxHashMap<(Types, Types), ir::SigRef>,
    callees: FxHashMap<(ir::UserExternalName, ir::SigRef), ir::FuncRef>,
    /// The side blocks of `PanicIf`, filled in last.
    panics: Vec<(ir::Block, &'a Call, Pos)>,
    refusal: Option<&'static str>,
}

impl<'a> Translator<'a> {
    fn declare_blocks_and_slots(&mut self, mut result_area: Option<ResultArea>) {
        for data in self.source.blocks.values() {
            let block = self.builder.create_block();
            if let Some(area) = result_area.take() {
                self.result_area = Some((self.builder.append_block_param(block, types::I64), area));
            }
            for &param in &data.params {
                let ty = clif_type(self.source.ty(param));
                self.values[param] = self.builder.append_block_param(block, ty).into();
            }
            if data.cold && !self.blocks.is_empty() {
                self.builder.set_cold_block(block);
            }
            self.blocks.push(block);
        }
        for &SlotData { size, align } in self.source.slots.values() {
            let padded = size.saturating_add(align.saturating_sub(FRAME_ALIGN));
            let shift = align.min(FRAME_ALIGN).ilog2() as u8;
            let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, padded, shift);
            self.slots.push(self.builder.create_sized_stack_slot(slot));
        }
    }

    fn block(&mut self, block: Block) {
        let data = &self.source.blocks[block];
        self.builder.switch_to_block(self.blocks[block]);
        self.checked = None;
        for &inst in &data.insts {
            self.set_position(self.source.values[inst].pos);
            self.values[inst] = self.instruction(inst).into();
        }
        self.set_position(data.pos);
        self.terminator(&data.terminator);
    }

    fn set_position(&mut self, pos: Pos) {
        self.builder.set_srcloc(SourceLoc::new(pos.as_u32()));
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(condition, [yes, no]) => {
                let condition = self.value(*condition);
                let (yes_args, no_args) = (self.edge_args(yes), self.edge_args(no));
                let (yes, no) = (self.blocks[yes.block], self.blocks[no.block]);
                self.builder.ins().brif(condition, yes, &yes_args, no, &no_args);
            }
            Terminator::Switch { value, cases, edges } => self.switch(*value, cases, edges),
            Terminator::Return(values) => {
                let mut values = self.values(values);
                if let Some((address, area)) = &self.result_area {
                    area.store(&mut self.builder, *address, &std::mem::take(&mut values));
                }
                self.builder.ins().return_(&values);
            }
            Terminator::Unreachable => {
                self.builder.ins().trap(UNREACHABLE);
            }
        }
    }

    fn jump(&mut self, edge: &Edge) {
        let args = self.edge_args(edge);
        self.builder.ins().jump(self.blocks[edge.block], &args);
    }

    fn edge_args(&mut self, edge: &Edge) -> SmallVec<[BlockArg; 8]> {
        edge.args.iter().map(|&arg| self.value(arg).into()).collect()
    }

    fn switch(&mut self, value: Value, cases: &[u128], edges: &[Edge]) {
        // A jump table passes no arguments, so an edge that has some gets a block of its own.
        let target = |edge: &Edge| match edge.args.is_empty() {
            true => self.blocks[edge.block],
            false => self.builder.create_block(),
        };
        let targets: Vec<_> = edges.iter().map(target).collect();
        let mut switch = Switch::new();
        cases.iter().zip(&targets).for_each(|(&case, &target)| switch.set_entry(case, target));
        let value = self.value(value);
        switch.emit(&mut self.builder, value, targets[cases.len()]);
        for (edge, &target) in edges.iter().zip(&targets).filter(|(edge, _)| !edge.args.is_empty())
        {
            self.builder.switch_to_block(target);
            self.jump(edge);
        }
    }

    pub fn panic_if(&mut self, condition: Value, call: &'a Call, pos: Pos) {
        let (panic, next) = (self.builder.create_block(), self.builder.create_block());
        self.builder.set_cold_block(panic);
        let current = self.builder.current_block().expect("a block is being filled");
        if self.builder.func.layout.is_cold(current) {
            self.builder.set_cold_block(next);
        }
        let condition = self.value(condition);
        self.builder.ins().brif(condition, panic, &[], next, &[]);
        self.builder.switch_to_block(next);
        self.panics.push((panic, call, pos));
    }

    fn panic_blocks(&mut self) {
        for (block, call, pos) in std::mem::take(&mut self.panics) {
            self.builder.switch_to_block(block);
            self.set_position(pos);
            self.call(call);
            self.builder.ins().trap(UNREACHABLE);
        }
    }

    pub fn call(&mut self, call: &Call) {
        let mut args = self.values(&call.args);
        let results = call.results.iter().map(|&result| clif_type(self.source.ty(result)));
        let results: Types = results.collect();
        let area = self.convention.result_area(&results);
        let signature = self.signature_of(&args, results);
        let area = area.map(|area| (area.allocate(&mut self.builder), area));
        args.insert_many(0, area.as_ref().map(|area| area.0));
        let inst = match call.callee {
            Callee::Direct(symbol) => {
                let callee = self.callee(symbol, call.fixed_args.is_some(), signature);
                self.builder.ins().call(callee, &args)
            }
            Callee::Indirect(callee) => {
                if call.fixed_args.is_some() {
                    self.refusal = Some("Cranelift cannot call a variadic function by pointer");
                }
                let callee = self.value(callee);
                self.builder.ins().call_indirect(signature, callee, &args)
            }
        };
        let returned = match area {
            Some((address, area)) => area.load(&mut self.builder, address),
            None => self.builder.inst_results(inst).into(),
        };
        for (&result, value) in call.results.iter().zip(returned) {
            self.values[result] = value.into();
        }
    }

    /// Calls a function of the C library, and ignores its result.
    pub fn call_libc(&mut self, name: &str, args: &[ir::Value]) {
        let signature = self.signature_of(args, Types::new());
        let callee = self.callee(Symbol::new(name), false, signature);
        self.builder.ins().call(callee, args);
    }

    fn signature_of(&mut self, args: &[ir::Value], results: Types) -> ir::SigRef {
        let params = args.iter().map(|&arg| self.builder.func.dfg.value_type(arg)).collect();
        *self.signatures.entry((params, results)).or_insert_with_key(|(params, results)| {
            self.builder.import_signature(self.convention.signature(params.clone(), results))
        })
    }

    fn callee(&mut self, symbol: Symbol, variadic: bool, signature: ir::SigRef) -> ir::FuncRef {
        let name = self.symbols.name(symbol, variadic);
        *self.callees.entry((name.clone(), signature)).or_insert_with(|| {
            let name = ExternalName::user(self.builder.func.declare_imported_user_function(name));
            // Every call is a near one: the linker routes those to shared libraries through the PLT.
            let data = ExtFuncData { name, signature, colocated: true, patchable: false };
            self.builder.import_function(data)
        })
    }

    pub fn global(&mut self, symbol: Symbol, offset: u32, tls: bool) -> ir::GlobalValue {
        let name = self.symbols.name(symbol, false);
        let name = ExternalName::user(self.builder.func.declare_imported_user_function(name));
        let offset = Imm64::new(offset.into());
        self.builder.create_global_value(GlobalValueData::Symbol {
            name,
            offset,
            colocated: false,
            tls,
        })
    }

    fn values(&mut self, values: &[Value]) -> SmallVec<[ir::Value; 8]> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// An operand. Constants are made anew at each use, which keeps them out of registers.
    pub fn value(&mut self, value: Value) -> ir::Value {
        if let Some(defined) = self.values[value].expand() {
            return defined;
        }
        match *self.source.op(value) {
            Op::Const(bits) => self.constant(self.source.ty(value), bits.get()),
            Op::Undef => self.constant(self.source.ty(value), 0),
            Op::Alloca(slot, offset) => self.slot_address(slot, offset),
            Op::DataAddr(symbol, offset) => self.symbol_address(symbol, offset),
            Op::FuncAddr(symbol) => self.symbol_address(symbol, 0),
            _ => panic!("{value} is used before its definition in {}", self.source.symbol),
        }
    }

    fn constant(&mut self, ty: Type, bits: u128) -> ir::Value {
        match ty {
            Type::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            Type::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits as u64)),
            Type::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.constant(Type::I64, half));
                self.builder.ins().iconcat(low, high)
            }
            _ => self.builder.ins().iconst(clif_type(ty), (bits & ty.mask()) as i64),
        }
    }

    fn slot_address(&mut self, slot: Slot, offset: u32) -> ir::Value {
        let align = self.source.slots[slot].align;
        if align <= FRAME_ALIGN {
            return self.builder.ins().stack_addr(types::I64, self.slots[slot], offset as i32);
        }
        let padding = (align - FRAME_ALIGN) as i32;
        let unaligned = self.builder.ins().stack_addr(types::I64, self.slots[slot], padding);
        let start = self.builder.ins().band_imm_s(unaligned, -i64::from(align));
        self.builder.ins().iadd_imm_s(start, i64::from(offset))
    }

    fn symbol_address(&mut self, symbol: Symbol, offset: u32) -> ir::Value {
        let global = self.global(symbol, offset, false);
        self.builder.ins().symbol_value(types::I64, global)
    }
}
