//! Turns allocation into calls of the chosen runtime, before any backend sees it.

use std::borrow::Cow;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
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

const WORD: u32 = 8;
/// The alignment of `malloc`, and the one buffer flag that means nothing to it.
const NATURAL_ALIGN: u128 = 16;
const POINTERS: u128 = 1;

pub(crate) fn expand(unit: &Unit, runtime: Runtime) -> Cow<'_, Unit> {
    let allocates = |function: &Function| {
        let mut insts = function.blocks.values().flat_map(|block| &block.insts);
        insts.any(|&inst| match runtime {
            Runtime::NoCollector => plain_buffer_call(function, inst).is_some(),
            _ => matches!(function.op(inst), Op::HeapAlloc(_)),
        })
    };
    let mut expanded = Cow::Borrowed(unit);
    let mut expander = Expander { runtime, ..Expander::default() };
    for index in (0..unit.functions.len()).filter(|&index| allocates(&unit.functions[index])) {
        let function = Arc::make_mut(&mut expanded.to_mut().functions[index]);
        match runtime {
            Runtime::NoCollector => expander.buffers(function),
            _ => expander.objects(function),
        }
    }
    for (symbol, signature) in expander.callees {
        let declarations = &mut expanded.to_mut().declarations;
        declarations.retain(|declaration| declaration.symbol != symbol);
        declarations.push(Declaration {
            symbol,
            kind: Declared::Function(signature),
            foreign: true,
        });
    }
    for (index, offsets) in expander.descriptors.iter().enumerate() {
        expanded.to_mut().data.push(Arc::new(descriptor(index, offsets)));
    }
    expanded
}

/// Without a collector, the simpler call that does the same as `inst`, if that is a call about a
/// buffer which needs nothing but what `riddle_alloc` gives.
fn plain_buffer_call(function: &Function, inst: Value) -> Option<Call> {
    let Op::Call(call) = function.op(inst) else { return None };
    let Callee::Direct(callee) = call.callee else { return None };
    let (name, args, align, flags) = match (callee.as_str(), &call.args[..]) {
        ("riddle_buffer_alloc", &[size, align, flags]) => {
            ("riddle_alloc", vec![size], align, Some(flags))
        }
        ("riddle_buffer_realloc", &[buffer, _, size, align, flags]) => {
            ("riddle_realloc", vec![buffer, size], align, Some(flags))
        }
        ("riddle_buffer_free", &[buffer, _, align]) => ("riddle_free", vec![buffer], align, None),
        _ => return None,
    };
    let flags = flags.map_or(Some(0), |flags| function.constant(flags))?;
    let plain = function.constant(align)? <= NATURAL_ALIGN && flags & !POINTERS == 0;
    let callee = Callee::Direct(Symbol::new(name));
    plain.then(|| Call { callee, args: args.into(), ..(**call).clone() })
}

/// Whether an expanded unit calls [`ALLOC_SMALL`].
pub(crate) fn allocates_small(unit: &Unit) -> bool {
    unit.declarations.iter().any(|declaration| declaration.symbol == ALLOC_SMALL)
}

#[derive(Default)]
struct Expander {
    runtime: Runtime,
    callees: IndexMap<Symbol, Signature, FxBuildHasher>,
    descriptors: IndexSet<Vec<u32>, FxBuildHasher>,
}

impl Expander {
    fn buffers(&mut self, function: &mut Function) {
        for &inst in function.blocks.values().flat_map(|block| &block.insts) {
            if let Some(call) = plain_buffer_call(function, inst) {
                self.declare(&call, &function.values);
                function.values[inst].op = Op::Call(Box::new(call));
            }
        }
    }

    fn declare(&mut self, call: &Call, values: &PrimaryMap<Value, ValueData>) {
        let Callee::Direct(callee) = call.callee else { return };
        let types =
            |list: &[Value]| list.iter().filter_map(|&it| values[it].ty).collect::<Vec<_>>();
        // A buffer that has been moved may hold pointers already, which an allocator's never does.
        let fresh = !call.results.is_empty() && callee != "riddle_realloc";
        self.callees.entry(callee).or_insert_with(|| Signature {
            params: types(&call.args).into_iter().map(Into::into).collect(),
            results: types(&call.results),
            variadic: false,
            flags: if fresh { FunctionFlags::ALLOCATOR } else { FunctionFlags::empty() },
        });
    }

    fn objects(&mut self, function: &mut Function) {
        for block in function.blocks.values_mut() {
            let insts = std::mem::take(&mut block.insts);
            for (at, &inst) in insts.iter().enumerate() {
                let ValueData { op: Op::HeapAlloc(object), pos, .. } = &function.values[inst]
                else {
                    block.insts.push(inst);
                    continue;
                };
                let (shape, pos) = (self.shape(object), *pos);
                let (callee, args) = self.call(object, shape);
                let unwritten = shape.map_or(0, |shape| {
                    shape.pointers() & !words_written(&function.values, inst, &insts[at + 1..])
                });
                let mut add = |op, ty| function.values.push(ValueData { op, ty, pos });
                let call = Call {
                    callee: Callee::Direct(callee),
                    args: args.into_iter().map(|(op, ty)| add(op, Some(ty))).collect(),
                    results: [inst].into_iter().collect(),
                    fixed_args: None,
                };
                block.insts.push(add(Op::Call(Box::new(call.clone())), None));
                // What a small object's last owner left in it must not keep garbage alive.
                for word in (0..u8::BITS).filter(|word| unwritten >> word & 1 != 0) {
                    let value = add(Op::Const(Bits::new(0)), Some(Type::Ptr));
                    block
                        .insts
                        .push(add(Op::Store { addr: inst, offset: word * WORD, value }, None));
                }
                self.declare(&call, &function.values);
                function.values[inst].op = Op::Result;
            }
        }
    }

    fn shape(&self, object: &HeapObject) -> Option<Shape> {
        let (size, align) = (object.size as usize, object.align as usize);
        Shape::of(size, align, object.pointers.as_deref(), object.frozen)
            .filter(|_| self.runtime == Runtime::Collector)
    }

    fn call(&mut self, object: &HeapObject, shape: Option<Shape>) -> (Symbol, Vec<(Op, Type)>) {
        let word = |number: usize| (Op::Const(Bits::new(number as u128)), Type::I64);
        let (size, align) = (object.size as usize, object.align as usize);
        if let Some(shape) = shape {
            return (Symbol::new(ALLOC_SMALL), vec![word(shape.index()), word(shape.size())]);
        }
        let descriptor = object.pointers.clone().map_or(Op::Const(Bits::new(0)), |offsets| {
            Op::DataAddr(descriptor_symbol(self.descriptors.insert_full(offsets).0), 0)
        });
        let frozen = word(object.frozen.into());
        (Symbol::new(ALLOC_OBJECT), vec![word(size), word(align), (descriptor, Type::Ptr), frozen])
    }
}

/// A bit for each of the first words of `object` that `insts` write before any call or allocation.
fn words_written(values: &PrimaryMap<Value, ValueData>, object: Value, insts: &[Value]) -> u8 {
    let ops = insts.iter().map(|&inst| &values[inst].op);
    ops.take_while(|op| !matches!(op, Op::Call(_) | Op::HeapAlloc(_))).fold(
        0,
        |words, op| match *op {
            Op::Store { addr, offset, value }
                if addr == object
                    && offset % WORD == 0
                    && matches!(values[value].ty, Some(Type::Ptr | Type::I64)) =>
            {
                words | 1u8.unbounded_shl(offset / WORD)
            }
            _ => words,
        },
    )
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
