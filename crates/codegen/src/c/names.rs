//! The C names of symbols and types.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Write};

use riddle_base::Symbol;
use riddle_lir::{Declared, Linkage, Signature, Type, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::literal;

pub(super) fn c_type(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "u8",
        Type::I16 => "u16",
        Type::I32 => "u32",
        Type::I64 => "u64",
        Type::I128 => "u128",
        Type::F32 => "f32",
        Type::F64 => "f64",
        Type::Ptr => "ptr",
    }
}

pub(super) fn signed_type(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I128 => "i128",
        _ => "i64",
    }
}

pub(super) struct Names<'a> {
    /// Symbols that C code shares, which may be any text.
    labelled: FxHashSet<Symbol>,
    signatures: FxHashMap<Symbol, &'a Signature>,
    /// Each list of several results that has been named.
    results: RefCell<BTreeSet<Vec<Type>>>,
}

impl<'a> Names<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let functions = unit.functions.iter().map(|function| (function.symbol, function.linkage));
        let data = unit.data.iter().map(|data| (data.symbol, data.linkage));
        let exported = functions.chain(data).filter(|&(_, linkage)| linkage == Linkage::Export);
        let foreign = unit.declarations.iter().filter(|declaration| declaration.foreign);
        let declared = unit.declarations.iter().filter_map(|declaration| match &declaration.kind {
            Declared::Function(signature) => Some((declaration.symbol, signature)),
            Declared::Data | Declared::ThreadLocal => None,
        });
        let defined = unit.functions.iter().map(|function| (function.symbol, &function.signature));
        Self {
            labelled: exported
                .map(|(symbol, _)| symbol)
                .chain(foreign.map(|it| it.symbol))
                .collect(),
            signatures: declared.chain(defined).collect(),
            results: RefCell::default(),
        }
    }

    pub fn signature(&self, function: Symbol) -> Option<&'a Signature> {
        self.signatures.get(&function).copied()
    }

    /// The identifier for a symbol.
    pub fn of(&self, symbol: Symbol) -> impl fmt::Display + use<> {
        let labelled = self.labelled.contains(&symbol);
        fmt::from_fn(move |f| {
            let text = symbol.as_str();
            if !labelled {
                f.write_str(text)
            } else if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                write!(f, "c_{text}")
            } else {
                f.write_str("x_")?;
                text.bytes().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        })
    }

    /// Ends a declarator with the linker's name, where that differs from the identifier.
    pub fn write_label(&self, out: &mut String, symbol: Symbol) -> fmt::Result {
        if self.labelled.contains(&symbol) {
            write!(out, " __asm__({})", literal(symbol.as_str().as_bytes()))?;
        }
        Ok(())
    }

    /// The type that a function with these results returns.
    pub fn result(&self, types: &[Type]) -> String {
        match types {
            [] => "void".to_owned(),
            [only] => c_type(*only).to_owned(),
            _ => {
                self.results.borrow_mut().insert(types.to_vec());
                struct_name(types)
            }
        }
    }

    pub fn write_result_types(&self, out: &mut String) -> fmt::Result {
        for types in self.results.borrow().iter() {
            out.write_str("typedef struct {")?;
            for (index, &ty) in types.iter().enumerate() {
                // A register each: packing two narrow fields into one costs shifts at both ends.
                let align = if ty.bytes() < 8 { "_Alignas(8) " } else { "" };
                write!(out, " {align}{} f{index};", c_type(ty))?;
            }
            writeln!(out, " }} {};", struct_name(types))?;
        }
        Ok(())
    }
}

fn struct_name(types: &[Type]) -> String {
    types.iter().map(|&ty| c_type(ty)).collect::<Vec<_>>().join("_")
}
