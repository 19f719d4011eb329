//! The release backend: LIR to C11, which the system's compiler optimises.
//!
//! The output includes no header, passes `-std=c11 -pedantic`, and relies on no undefined behaviour
//! of C. It uses the attributes and built-ins that GCC and Clang share. A C library's names appear
//! only as assembler labels, so they never meet a keyword, a macro or a conflicting prototype.

mod body;
mod data;
mod expression;
mod names;

use std::fmt::{self, Write};

use riddle_base::Symbol;
use riddle_lir::{Declared, FunctionFlags, Linkage, ParamFacts, Signature, Type, Unit};

use crate::{Options, heap};
use names::{Names, c_type};

/// What the C compiler needs, besides `-c`, `-g` and a level of optimisation.
pub const FLAGS: &[&str] = &[
    "-std=c11",
    "-march=x86-64-v2",
    "-mtune=generic",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    // At `-O2` GCC unrolls nothing, and vectorises only a loop that needs no test at run time.
    "-ftree-vectorize",
    "-funroll-loops",
    "-fvariable-expansion-in-unroller",
    "--param=max-unroll-times=4",
    "--param=max-unrolled-insns=64",
    // Left alone, it inlines and avoids branches far less than LLVM, which Rust's style relies on.
    "--param=max-inline-insns-auto=60",
    "--param=max-inline-insns-single=150",
    "--param=max-rtl-if-conversion-unpredictable-cost=80",
    // A large frame must not step over the guard page.
    "-fstack-clash-protection",
    "-fno-stack-protector",
    "-fcf-protection=none",
];

/// One translation unit.
pub fn source(unit: &Unit, options: &Options<'_>) -> String {
    let mut text = String::from(include_str!("prelude.h"));
    let unit = heap::expand(unit, options.runtime);
    write_unit(&mut text, &unit, options).expect("writing to a string succeeds");
    text
}

fn write_unit(out: &mut String, unit: &Unit, options: &Options<'_>) -> fmt::Result {
    let names = Names::new(unit);
    // Everything is written before the result types, which are collected on the way.
    let mut rest = String::new();
    for declaration in &unit.declarations {
        let linkage = if declaration.foreign { Linkage::Export } else { Linkage::Hidden };
        let symbol = declaration.symbol;
        match &declaration.kind {
            Declared::Function(signature) => {
                prototype(&mut rest, &names, symbol, linkage, signature)?
            }
            Declared::Data => data::import(&mut rest, &names, symbol, linkage, "")?,
            Declared::ThreadLocal => {
                data::import(&mut rest, &names, symbol, linkage, "_Thread_local ")?
            }
        }
    }
    for function in &unit.functions {
        prototype(&mut rest, &names, function.symbol, function.linkage, &function.signature)?;
    }
    if heap::allocates_small(unit) {
        rest.push_str(include_str!("allocate.h"));
    }
    data::write_all(&mut rest, &names, &unit.data)?;
    for function in &unit.functions {
        body::write(&mut rest, &names, function, options)?;
    }
    names.write_result_types(out)?;
    out.write_str(&rest)
}

fn storage_class(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Local => "static ",
        Linkage::Hidden => "extern HIDDEN ",
        Linkage::Export => "extern ",
    }
}

fn prototype(
    out: &mut String,
    names: &Names<'_>,
    symbol: Symbol,
    linkage: Linkage,
    signature: &Signature,
) -> fmt::Result {
    let hinted =
        signature.flags.intersects(FunctionFlags::INLINE_HINT | FunctionFlags::INLINE_ALWAYS);
    let inline = if hinted && linkage == Linkage::Local { "inline " } else { "" };
    let params = signature.params.iter().map(|param| param.ty);
    write!(out, "{}{inline}{} ", storage_class(linkage), names.result(&signature.results))?;
    write!(out, "{}({})", names.of(symbol), parameter_types(params, signature.variadic))?;
    names.write_label(out, symbol)?;
    for (flag, attribute) in [
        (FunctionFlags::NO_RETURN, "noreturn"),
        (FunctionFlags::COLD, "cold"),
        (FunctionFlags::INLINE_NEVER, "noinline"),
        (FunctionFlags::ALLOCATOR, "malloc, returns_nonnull"),
    ] {
        if signature.flags.contains(flag) {
            write!(out, " __attribute__(({attribute}))")?;
        }
    }
    for (index, param) in signature.params.iter().enumerate() {
        if param.facts.contains(ParamFacts::NON_NULL) && param.ty == Type::Ptr {
            write!(out, " __attribute__((nonnull({})))", index + 1)?;
        }
    }
    out.write_str(";\n")
}

fn parameter_types(types: impl Iterator<Item = Type>, variadic: bool) -> String {
    let types: Vec<_> = types.map(c_type).chain(variadic.then_some("...")).collect();
    if types.is_empty() { "void".to_owned() } else { types.join(", ") }
}

/// Shows any bytes as a string literal.
fn literal(bytes: &[u8]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                // Question marks could form a trigraph.
                b'"' | b'\\' | b'?' => write!(f, "\\{}", char::from(byte))?,
                b'\n' => f.write_str("\\n")?,
                b' '..=b'~' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    })
}
