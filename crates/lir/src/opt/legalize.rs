//! The last pass: expands the operations that backends need not know.

use riddle_base::Symbol;
use rustc_hash::FxHashSet;

use super::{Consumer, Context, counted, finish, fold, heap, pair, promote, run, sweep, unroll};
use crate::{
    BinaryOp, Builder, Callee, CastOp, CompareOp, Function, Op, OverflowOp, Type, UnaryOp, Value,
    ValueData,
};

const MAX_UNROLLED_DEPTH: usize = 3;

/// `function` is compact, and so is the result.
pub(crate) fn legalize(function: Function, context: &dyn Context) -> Function {
    let needs_work = |value| {
        is_hint(&function, value)
            || !is_legal(&function, value)
            || matches!(function.op(value), Op::HeapAlloc(_) | Op::Cold)
    };
    let has_loop = || {
        function
            .blocks
            .iter()
            .any(|(block, data)| data.terminator.edges().iter().any(|edge| edge.block <= block))
    };
    let counts_loops = context.consumer() == Consumer::Optimizing && has_loop();
    if !counts_loops && !function.values.keys().any(needs_work) {
        return function;
    }
    let builder = &mut Builder::from(function);
    for block in builder.blocks.keys() {
        for inst in builder.rewrite(block) {
            if !is_legal(builder, inst) {
                builder.pos = builder.values[inst].pos;
                let value = expand(builder, inst);
                builder.replace(inst, value);
            } else if !is_hint(builder, inst) {
                builder.append(inst);
            }
        }
    }
    builder.apply_replacements();
    let unrolled = counts_loops && unroll_loops(builder, context);
    match counts_loops && run(builder, "counting iterations", counted::run) {
        true => fold(builder, context),
        false => sweep(builder),
    }
    if counts_loops {
        multiply_by_shifting(builder);
    }
    heap::sink(builder);
    if unrolled {
        run(builder, "pairing", pair::run);
    }
    let mut function = finish(builder, context);
    let Function { blocks, values, .. } = &mut function;
    blocks.values_mut().for_each(|block| block.insts.retain(|&inst| values[inst].op != Op::Cold));
    function.debug_verify("legalising");
    function
}

/// Unrolling a loop may fix the count of those inside it, and frees the one around it.
fn unroll_loops(builder: &mut Builder, context: &dyn Context) -> bool {
    let mut rounds = 0;
    while rounds < MAX_UNROLLED_DEPTH && run(builder, "unrolling", unroll::run) {
        fold(builder, context);
        if run(builder, "promoting slots", promote::run) {
            fold(builder, context);
        }
        rounds += 1;
    }
    rounds > 0
}

/// GCC vectorises no multiplication of `I64`, even by two. An offset stays a product, the form in
/// which it follows addresses through a loop.
fn multiply_by_shifting(builder: &mut Builder) {
    let offset = |value: &ValueData| if let Op::PtrAdd(_, it) = value.op { Some(it) } else { None };
    let offsets: FxHashSet<Value> = builder.values.values().filter_map(offset).collect();
    for inst in builder.values.keys().filter(|inst| !offsets.contains(inst)) {
        if let Op::Binary(BinaryOp::Mul, a, by) = *builder.op(inst)
            && builder.ty(inst) == Type::I64
            && let Some(factor) = builder.constant(by).filter(|factor| factor.is_power_of_two())
        {
            builder.values[inst].op =
                Op::Binary(BinaryOp::Shl, a, builder.word(factor.ilog2().into()));
        }
    }
}

/// Whether `inst` only says that a payload is not its enum's niche, which jump threading has used.
fn is_hint(function: &Function, inst: Value) -> bool {
    matches!(*function.op(inst), Op::Assume(condition) if matches!(function.op(condition), Op::Compare(CompareOp::Ne, ..)))
}

fn is_legal(function: &Function, inst: Value) -> bool {
    use BinaryOp::*;
    let is_register = |ty| matches!(ty, Type::I32 | Type::I64);
    match *function.op(inst) {
        Op::Binary(FRem, ..) => false,
        Op::Binary(SDiv | UDiv | SRem | URem, a, _)
        | Op::Overflows(OverflowOp::SMul | OverflowOp::UMul, a, _) => function.ty(a) != Type::I128,
        Op::Cast(CastOp::SignedToFloat | CastOp::UnsignedToFloat, a) => is_register(function.ty(a)),
        Op::Cast(CastOp::FloatToSigned | CastOp::FloatToUnsigned, _) => {
            is_register(function.ty(inst))
        }
        _ => true,
    }
}

/// Calls a function of the C library or of the C compiler's support library.
fn library_call(builder: &mut Builder, name: &str, args: &[Value], result: Type) -> Value {
    builder.call(Callee::Direct(Symbol::new(name)), args, &[result])[0]
}

fn expand(builder: &mut Builder, inst: Value) -> Value {
    let ty = builder.ty(inst);
    match *builder.op(inst) {
        Op::Binary(op, a, b) => {
            let name = match op {
                BinaryOp::SDiv => "__divti3",
                BinaryOp::UDiv => "__udivti3",
                BinaryOp::SRem => "__modti3",
                BinaryOp::URem => "__umodti3",
                _ if ty == Type::F32 => "fmodf",
                _ => "fmod",
            };
            library_call(builder, name, &[a, b], ty)
        }
        Op::Overflows(OverflowOp::UMul, a, b) => unsigned_product_overflows(builder, a, b),
        Op::Overflows(_, a, b) => signed_product_overflows(builder, a, b),
        Op::Cast(op @ (CastOp::SignedToFloat | CastOp::UnsignedToFloat), a) => {
            int_to_float(builder, a, op == CastOp::SignedToFloat, ty)
        }
        Op::Cast(op, a) if ty == Type::I128 => {
            float_to_wide(builder, a, op == CastOp::FloatToSigned)
        }
        Op::Cast(op, a) => float_to_narrow(builder, a, op == CastOp::FloatToSigned, ty),
        _ => unreachable!("every other operation is legal"),
    }
}

fn unsigned_product_overflows(builder: &mut Builder, a: Value, b: Value) -> Value {
    use BinaryOp::*;
    let [a_high, b_high] = [a, b].map(|value| builder.binary_with(UShr, value, 64));
    let [a_low, b_low] = [a, b].map(|value| builder.binary_with(And, value, u64::MAX.into()));
    let [a_wide, b_wide] =
        [a_high, b_high].map(|high| builder.compare_with(CompareOp::Ne, high, 0));
    let both_wide = builder.binary(And, a_wide, b_wide);
    // Otherwise one of the cross products is zero, and this sum cannot wrap.
    let low = builder.binary(Mul, a_low, b_low);
    let mut middle = builder.binary_with(UShr, low, 64);
    for (high, low) in [(a_high, b_low), (b_high, a_low)] {
        let cross = builder.binary(Mul, high, low);
        middle = builder.binary(Add, middle, cross);
    }
    let top = builder.binary_with(UShr, middle, 64);
    let carries = builder.compare_with(CompareOp::Ne, top, 0);
    builder.binary(Or, both_wide, carries)
}

fn signed_product_overflows(builder: &mut Builder, a: Value, b: Value) -> Value {
    let [a_size, b_size] = [a, b].map(|value| {
        let (negative, negated) =
            (builder.compare_with(CompareOp::SLt, value, 0), builder.unary(UnaryOp::Neg, value));
        builder.select(negative, negated, value)
    });
    let too_wide = unsigned_product_overflows(builder, a_size, b_size);
    // A negative product may be one larger than a positive one.
    let signs = builder.binary(BinaryOp::Xor, a, b);
    let negative = builder.binary_with(BinaryOp::UShr, signs, 127);
    let limit = builder.binary_with(BinaryOp::Add, negative, i128::MAX as u128);
    let product = builder.binary(BinaryOp::Mul, a_size, b_size);
    let too_large = builder.compare(CompareOp::ULt, limit, product);
    builder.binary(BinaryOp::Or, too_wide, too_large)
}

fn int_to_float(builder: &mut Builder, value: Value, signed: bool, to: Type) -> Value {
    if builder.ty(value) != Type::I128 {
        let wide = builder.resize(value, Type::I32, signed);
        return builder.cast(CastOp::SignedToFloat, wide, to);
    }
    let name = match (signed, to) {
        (true, Type::F32) => "__floattisf",
        (true, _) => "__floattidf",
        (false, Type::F32) => "__floatuntisf",
        (false, _) => "__floatuntidf",
    };
    library_call(builder, name, &[value], to)
}

/// The least and the greatest value of an integer type.
fn range(ty: Type, signed: bool) -> [u128; 2] {
    if signed { [!(ty.mask() >> 1), ty.mask() >> 1] } else { [0, ty.mask()] }
}

fn float_to_narrow(builder: &mut Builder, value: Value, signed: bool, to: Type) -> Value {
    let [min, max] = range(to, signed).map(|bits| builder.bits(Type::I32, bits));
    let wide = builder.cast(CastOp::FloatToSigned, value, Type::I32);
    let (below, above) =
        (builder.compare(CompareOp::SLt, wide, min), builder.compare(CompareOp::SLt, max, wide));
    let raised = builder.select(below, min, wide);
    let clamped = builder.select(above, max, raised);
    builder.resize(clamped, to, signed)
}

/// The support library's result is meaningless for NaN and out of range, so those are chosen here.
fn float_to_wide(builder: &mut Builder, value: Value, signed: bool) -> Value {
    let value = builder.cast(CastOp::FloatResize, value, Type::F64);
    let mut result = library_call(
        builder,
        if signed { "__fixdfti" } else { "__fixunsdfti" },
        &[value],
        Type::I128,
    );
    let limits =
        if signed { [i128::MIN as f64, i128::MAX as f64] } else { [0.0, u128::MAX as f64] };
    let [low, high] = limits.map(|limit| builder.bits(Type::F64, limit.to_bits().into()));
    let [min, max] = range(Type::I128, signed);
    let exceptions = [
        (CompareOp::FLe, value, low, min),
        (CompareOp::FLe, high, value, max),
        (CompareOp::FNe, value, value, 0),
    ];
    for (op, left, right, bits) in exceptions {
        let (applies, instead) = (builder.compare(op, left, right), builder.bits(Type::I128, bits));
        result = builder.select(applies, instead, result);
    }
    result
}
