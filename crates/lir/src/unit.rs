//! Data objects, and the units that a backend turns into object files.

use std::sync::Arc;

use riddle_base::Symbol;

use crate::{Function, Signature, Type};

/// Who can name a definition. A symbol is the linker's name for it, and unless the linkage is
/// `Export` it is also a valid C identifier that no C library uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// This unit only; other units may hold copies of their own.
    Local,
    /// Every unit of the program, but nothing outside it.
    Hidden,
    /// C code too.
    Export,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    pub symbol: Symbol,
    pub linkage: Linkage,
    pub kind: DataKind,
    /// Never zero.
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest, up to `size`, are zero. Those under a relocation are zero too.
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
}

impl Data {
    /// The bits of the `ty` at `offset`, leaving relocations aside.
    pub fn bits(&self, offset: u64, ty: Type) -> u128 {
        let bytes = self.bytes.iter().skip(offset as usize).take(ty.bytes() as usize);
        bytes.rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataKind {
    ReadOnly,
    /// The collector scans it for roots.
    Writable,
    ThreadLocal,
}

/// The eight bytes at `offset` hold the address of `target`, plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relocation {
    pub offset: u64,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Function(Symbol),
    Data(Symbol),
}

impl Target {
    pub fn symbol(self) -> Symbol {
        let (Target::Function(symbol) | Target::Data(symbol)) = self;
        symbol
    }
}

/// Something that a unit names and does not define.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Declaration {
    pub symbol: Symbol,
    pub kind: Declared,
    /// Defined by C code or the runtime, perhaps in a shared library. A program may declare one C
    /// function in several ways, so a call's own types can differ from the signature given here.
    pub foreign: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Declared {
    Function(Signature),
    Data,
    ThreadLocal,
}

/// One object file's worth of code. Its `Hash` depends on content alone, so it can key a cache.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Unique in the program, and safe in a file name.
    pub name: String,
    /// It holds only what [`Program::set_rare_code_aside`](crate::Program) has set aside.
    pub is_rare: bool,
    pub functions: Vec<Arc<Function>>,
    pub data: Vec<Arc<Data>>,
    pub declarations: Vec<Declaration>,
}
