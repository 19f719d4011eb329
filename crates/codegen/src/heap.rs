//! Turns each `HeapAlloc` into a call of the runtime, before any backend sees it.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use riddle_base::Symbol;
use riddle_lir::{
    Bits, Call, Callee, Data, DataKind, Declaration, Declared, Function, FunctionFlags, HeapObject,
    Linkage, Op, Signature, Type, Unit, Value, ValueData,
};
use riddle_runtime::{Runtime, Shape};
use rustc_hash::FxBuildHasher;

/// Takes a shape and a size. A backend may inline its fast path, which `rgc.h` describes.
pub(crate) const ALLOC_SMALL: &str = "rgc_alloc_small";
const ALLOC_OBJECT: &str = "rgc_alloc_object";

pub(crate) fn expand(unit: &Unit, runtime: Runtime) -> Cow<'_, Unit> {
    let allocates = |function: &Function| {
        let mut insts = function.blocks.values().flat_map(|block| &block.insts);
        insts.any(|&inst| matches!(function.op(inst), Op::HeapAlloc(_)))
    };
    let mut expanded = Cow::Borrowed(unit);
    let mut expander = Expander { runtime, ..Expander::default() };
    for (index, _) in unit.functions.iter().enumerate().filter(|(_, function)| allocates(function))
    {
        expander.function(Arc::make_mut(&mut expanded.to_mut().functions[index]));
    }
    for (symbol, params) in expander.callees {
        let declarations = &mut expanded.to_mut().declarations;
        declarations.retain(|declaration| declaration.symbol != symbol);
        declarations.push(allocator(symbol, &params));
    }
    for (index, offsets) in expander.descriptors.iter().enumerate() {
        expanded.to_mut().data.push(Arc::new(descriptor(index, offsets)));
    }
    expanded
}

/// Whether an expanded unit calls [`ALLOC_SMALL`].
pub(crate) fn allocates_small(unit: &Unit) -> bool {
    unit.declarations.iter().any(|declaration| declaration.symbol == ALLOC_SMALL)
}

#[derive(Default)]
struct Expander {
    runtime: Runtime,
    callees: IndexMap<Symbol, Vec<Type>, FxBuildHasher>,
    descriptors: IndexSet<Vec<u32>, FxBuildHasher>,
}

impl Expander {
    fn function(&mut self, function: &mut Function) {
        for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            let ValueData { op: Op::HeapAlloc(object), pos, .. } = &function.values[*inst] else {
                continue;
            };
            let ((callee, args), pos) = (self.call(object), *pos);
            self.callees.entry(callee).or_insert_with(|| args.iter().map(|arg| arg.1).collect());
            let mut add = |op, ty| -> Value { function.values.push(ValueData { op, ty, pos }) };
            let call = Call {
                callee: Callee::Direct(callee),
                args: args.into_iter().map(|(op, ty)| add(op, Some(ty))).collect(),
                results: [*inst].into_iter().collect(),
                fixed_args: None,
            };
            let object = std::mem::replace(inst, add(Op::Call(Box::new(call)), None));
            function.values[object].op = Op::Result;
        }
    }

    fn call(&mut self, object: &HeapObject) -> (Symbol, Vec<(Op, Type)>) {
        let word = |number: usize| (Op::Const(Bits::new(number as u128)), Type::I64);
        let (size, align) = (object.size as usize, object.align as usize);
        if self.runtime == Runtime::Collector
            && let Some(shape) = Shape::of(size, align, object.pointers.as_deref(), object.frozen)
        {
            return (Symbol::new(ALLOC_SMALL), vec![word(shape.index()), word(shape.size())]);
        }
        let descriptor = object.pointers.clone().map_or(Op::Const(Bits::new(0)), |offsets| {
            Op::DataAddr(descriptor_symbol(self.descriptors.insert_full(offsets).0), 0)
        });
        let frozen = word(object.frozen.into());
        (Symbol::new(ALLOC_OBJECT), vec![word(size), word(align), (descriptor, Type::Ptr), frozen])
    }
}

fn allocator(symbol: Symbol, params: &[Type]) -> Declaration {
    let signature = Signature {
        params: params.iter().map(|&ty| ty.into()).collect(),
        results: vec![Type::Ptr],
        variadic: false,
        flags: FunctionFlags::ALLOCATOR,
    };
    Declaration { symbol, kind: Declared::Function(signature), foreign: true }
}

fn descriptor_symbol(index: usize) -> Symbol {
    Symbol::new(&format!("riddle_descriptor_{index}"))
}

fn descriptor(index: usize, offsets: &[u32]) -> Data {
    let count = [offsets.len() as u32];
    let bytes: Vec<_> = count.iter().chain(offsets).flat_map(|word| word.to_le_bytes()).collect();
    Data {
        symbol: descriptor_symbol(index),
        linkage: Linkage::Local,
        kind: DataKind::ReadOnly,
        size: bytes.len() as u64,
        align: 4,
        bytes,
        relocations: Vec::new(),
    }
}
