//! Numbers the symbols of a unit, since Cranelift names everything outside a function by number.

use cranelift_codegen::ir::UserExternalName;
use indexmap::IndexMap;
use riddle_base::Symbol;
use riddle_lir::{DataKind, Declared, Unit};
use rustc_hash::FxBuildHasher;

/// The namespace of a name that stands for the entry stub of a variadic function.
const VARIADIC_STUB: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Function,
    Data,
    ThreadLocal,
}

pub(super) struct Symbols(IndexMap<Symbol, Kind, FxBuildHasher>);

impl Symbols {
    pub fn new(unit: &Unit) -> Self {
        let declared = unit.declarations.iter().map(|declaration| match declaration.kind {
            Declared::Function(_) => (declaration.symbol, Kind::Function),
            Declared::Data => (declaration.symbol, Kind::Data),
            Declared::ThreadLocal => (declaration.symbol, Kind::ThreadLocal),
        });
        let functions = unit.functions.iter().map(|function| (function.symbol, Kind::Function));
        let data = unit.data.iter().map(|data| match data.kind {
            DataKind::ReadOnly | DataKind::Writable => (data.symbol, Kind::Data),
            DataKind::ThreadLocal => (data.symbol, Kind::ThreadLocal),
        });
        Self(declared.chain(functions).chain(data).collect())
    }

    /// A symbol that the unit does not list is a C library function that the translation adds.
    pub fn name(&mut self, symbol: Symbol, variadic: bool) -> UserExternalName {
        let entry = self.0.entry(symbol);
        let index = entry.index() as u32;
        entry.or_insert(Kind::Function);
        UserExternalName::new(if variadic { VARIADIC_STUB } else { 0 }, index)
    }

    /// The symbol, and whether the name stands for its variadic stub.
    pub fn by_name(&self, name: &UserExternalName) -> (Symbol, bool) {
        let (&symbol, _) = self.0.get_index(name.index as usize).expect("`name` gave this index");
        (symbol, name.namespace == VARIADIC_STUB)
    }

    pub fn kind(&self, symbol: Symbol) -> Kind {
        self.0.get(&symbol).copied().unwrap_or(Kind::Function)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
