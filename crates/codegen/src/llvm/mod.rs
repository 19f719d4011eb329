//! LIR to the text form of LLVM IR, which Clang 15 or later compiles.

mod body;
mod instruction;
mod metadata;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

use riddle_base::Symbol;
use riddle_lir::{
    Data, DataKind, Declaration, Declared, FunctionFlags, Linkage, ParamFacts, Signature, Type,
    Unit, Value,
};

use crate::text::{Piece, commas, pieces};
use crate::{Options, heap};
use metadata::Metadata;

/// What Clang needs, besides `-c` and a level of optimisation.
pub const FLAGS: &[&str] = &["-x", "ir", "-Wno-override-module"];

/// Stack probes keep a large frame from stepping over the guard page.
const ATTRIBUTES: &str = r#"attributes #0 = { nounwind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64-v2" "tune-cpu"="generic" }"#;

/// One module.
pub fn source(unit: &Unit, options: &Options<'_>) -> String {
    let mut module = Module::default();
    module
        .write(&heap::expand(unit, options.runtime), options)
        .expect("writing to a string succeeds");
    module.out
}

#[derive(Default)]
struct Module {
    out: String,
    /// The declaration of each intrinsic that is called.
    intrinsics: BTreeSet<String>,
    metadata: Metadata,
}

impl Module {
    fn write(&mut self, unit: &Unit, options: &Options<'_>) -> fmt::Result {
        writeln!(self.out, "source_filename = {}", quoted(unit.name.as_bytes()))?;
        self.out.write_str("target triple = \"x86_64-unknown-linux-gnu\"\n\n")?;
        unit.declarations.iter().try_for_each(|declaration| self.declare(declaration))?;
        unit.data.iter().try_for_each(|data| self.define_data(data))?;
        if heap::allocates_small(unit) {
            self.out.write_str(include_str!("allocate.ll"))?;
        }
        unit.functions.iter().try_for_each(|function| body::write(self, function, options))?;
        self.intrinsics.iter().try_for_each(|declaration| writeln!(self.out, "{declaration}"))?;
        writeln!(self.out, "{ATTRIBUTES}")?;
        self.metadata.write(&mut self.out)
    }

    fn declare(&mut self, declaration: &Declaration) -> fmt::Result {
        let (name, hidden) =
            (global(declaration.symbol), if declaration.foreign { "" } else { "hidden " });
        match &declaration.kind {
            Declared::Function(signature) => {
                writeln!(self.out, "declare {hidden}{}", header(declaration.symbol, signature, &[]))
            }
            Declared::Data => writeln!(self.out, "{name} = external {hidden}global [0 x i8]"),
            Declared::ThreadLocal => {
                writeln!(self.out, "{name} = external {hidden}thread_local global [0 x i8]")
            }
        }
    }

    fn define_data(&mut self, data: &Data) -> fmt::Result {
        let kind = match data.kind {
            DataKind::ReadOnly => "constant",
            DataKind::Writable => "global",
            DataKind::ThreadLocal => "thread_local global",
        };
        let pieces = pieces(data, usize::MAX);
        let types = commas(pieces.iter().map(piece_type));
        let values = commas(pieces.iter().map(|piece| {
            fmt::from_fn(move |f| match *piece {
                Piece::Bytes(bytes) => write!(f, "{} c{}", piece_type(piece), quoted(bytes)),
                Piece::Zeros(_) => write!(f, "{} zeroinitializer", piece_type(piece)),
                Piece::Address(target, addend) => {
                    write!(f, "ptr {}", address(target.symbol(), addend))
                }
            })
        }));
        let (name, linkage, align) = (global(data.symbol), linkage(data.linkage), data.align);
        writeln!(self.out, "{name} = {linkage}{kind} <{{{types}}}> <{{{values}}}>, align {align}")
    }
}

fn piece_type(piece: &Piece<'_>) -> String {
    match piece {
        Piece::Bytes(bytes) => format!("[{} x i8]", bytes.len()),
        Piece::Zeros(count) => format!("[{count} x i8]"),
        Piece::Address(..) => "ptr".to_owned(),
    }
}

/// A function's result, name, parameters and attributes. A declaration has no `names`.
fn header(symbol: Symbol, signature: &Signature, names: &[Value]) -> String {
    let params = signature.params.iter().enumerate().map(|(index, param)| {
        let mut text = llvm_type(param.ty).to_owned();
        for (facts, attribute) in [
            (ParamFacts::NON_NULL, " nonnull"),
            // Memory that nothing writes cannot conflict with any other access.
            (ParamFacts::NO_ALIAS | ParamFacts::READ_ONLY, " noalias"),
            (ParamFacts::READ_ONLY, " readonly"),
        ] {
            if param.ty == Type::Ptr && param.facts.intersects(facts) {
                text += attribute;
            }
        }
        names.get(index).map_or(text.clone(), |name| format!("{text} %{name}"))
    });
    let params: Vec<_> = params.chain(signature.variadic.then(|| "...".to_owned())).collect();
    let fresh =
        if signature.flags.contains(FunctionFlags::ALLOCATOR) { "noalias nonnull " } else { "" };
    let (result, name) = (result_type(&signature.results), global(symbol));
    let mut text = format!("{fresh}{result} {name}({}) #0", params.join(", "));
    for (flags, attribute) in [
        (FunctionFlags::NO_RETURN, " noreturn"),
        (FunctionFlags::COLD, " cold"),
        (FunctionFlags::INLINE_NEVER, " noinline"),
        (FunctionFlags::INLINE_HINT | FunctionFlags::INLINE_ALWAYS, " inlinehint"),
    ] {
        if signature.flags.intersects(flags) {
            text += attribute;
        }
    }
    text
}

fn linkage(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Local => "internal ",
        Linkage::Hidden => "hidden ",
        Linkage::Export => "",
    }
}

fn llvm_type(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::I128 => "i128",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Ptr => "ptr",
    }
}

fn result_type(types: &[Type]) -> String {
    match types {
        [] => "void".to_owned(),
        [only] => llvm_type(*only).to_owned(),
        _ => format!("{{{}}}", commas(types.iter().map(|&ty| llvm_type(ty)))),
    }
}

fn global(symbol: Symbol) -> impl Display {
    fmt::from_fn(move |f| write!(f, "@{}", quoted(symbol.as_str().as_bytes())))
}

fn address(symbol: Symbol, offset: i64) -> impl Display {
    fmt::from_fn(move |f| match offset {
        0 => global(symbol).fmt(f),
        _ => write!(f, "getelementptr (i8, ptr {}, i64 {offset})", global(symbol)),
    })
}

fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}
