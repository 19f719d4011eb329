//! The things that have a symbol, and what lowering one of them produces.

use std::sync::Arc;

use riddle_base::{Db, DefId, Site, Symbol};
use riddle_diagnostics::Diagnostic;
use riddle_lir::{Data, DataKind, Declared, Linkage, Relocation, Target};
use riddle_mono::{
    Instance, InstanceKind, Vtable, VtableEntry, layout, vtable_entries, vtable_symbol,
};
use riddle_types::ParamEnv;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// Something that is defined once, however many functions name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Global {
    /// The function, with Riddle's calling convention even if it is an import.
    Function(Instance),
    /// The function, behind C's calling convention.
    CEntry(Instance),
    /// The value of a static, a constant or a promoted expression.
    Value(Instance),
    Vtable(Vtable),
}

/// What a definition needs besides itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Needs {
    pub globals: Vec<(Symbol, Global)>,
    /// Anonymous objects. Two with the same symbol are the same.
    pub data: Vec<Arc<Data>>,
    pub imports: Vec<(Symbol, Declared)>,
    pub locations: Vec<LocationTable>,
    /// Why the definition is unusable. `None` stands for a fault that has been reported elsewhere.
    pub errors: Vec<Option<Diagnostic>>,
}

/// The places that one function can panic at, which become an array of `Location`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LocationTable {
    pub symbol: Symbol,
    pub sites: Vec<Site>,
}

/// A name for something anonymous that `hash` identifies. No Riddle or C name looks like it.
pub(crate) fn anonymous(kind: &str, hash: impl std::fmt::LowerHex) -> Symbol {
    Symbol::new(&format!("_r_{kind}_{hash:x}"))
}

impl Global {
    pub fn symbol(self, db: &dyn Db) -> Symbol {
        match self {
            Global::Function(instance) if is_import(instance) => {
                anonymous("import", instance.stable_hash())
            }
            Global::Function(instance) => riddle_mono::symbol(db, instance),
            Global::Value(instance) if is_static(instance) => riddle_mono::symbol(db, instance),
            Global::Value(instance) => anonymous("const", instance.stable_hash()),
            Global::CEntry(instance) => anonymous("callback", instance.stable_hash()),
            Global::Vtable(vtable) => vtable_symbol(db, vtable),
        }
    }
}

pub(crate) fn is_import(instance: Instance) -> bool {
    matches!(instance.kind(), InstanceKind::Import(_))
}

pub(crate) fn is_static(instance: Instance) -> bool {
    matches!(instance.kind(), InstanceKind::Item(def) if def.kind() == riddle_base::DefKind::Static)
}

/// Whether the static `def` has a copy for each thread.
pub(crate) fn is_thread_local(db: &dyn Db, def: DefId) -> bool {
    riddle_hir::attrs(db, def).has(riddle_hir::AttrFlags::THREAD_LOCAL)
}

pub(crate) fn read_only(
    symbol: Symbol,
    bytes: Vec<u8>,
    align: u32,
    relocations: Vec<Relocation>,
) -> Data {
    let size = bytes.len().max(1) as u64;
    Data {
        symbol,
        linkage: Linkage::Hidden,
        kind: DataKind::ReadOnly,
        size,
        align,
        bytes,
        relocations,
    }
}

impl Needs {
    pub fn global(&mut self, db: &dyn Db, global: Global) -> Symbol {
        let symbol = global.symbol(db);
        self.globals.push((symbol, global));
        symbol
    }

    pub fn bytes(&mut self, bytes: &[u8], align: u32) -> Symbol {
        let symbol = anonymous("bytes", xxh3_128_with_seed(bytes, align.into()));
        self.data.push(Arc::new(read_only(symbol, bytes.to_vec(), align, Vec::new())));
        symbol
    }

    pub fn extend(&mut self, other: &Needs) {
        self.globals.extend_from_slice(&other.globals);
        self.data.extend_from_slice(&other.data);
        self.imports.extend_from_slice(&other.imports);
        self.locations.extend_from_slice(&other.locations);
        self.errors.extend_from_slice(&other.errors);
    }
}

pub(crate) fn lower_vtable(db: &dyn Db, vtable: Vtable, needs: &mut Needs) -> Data {
    let layout = layout(db, vtable.concrete);
    let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
    for entry in vtable_entries(db, ParamEnv::CONCRETE, vtable) {
        let (word, target) = match *entry {
            VtableEntry::Size => (layout.size, None),
            VtableEntry::Align => (layout.align.into(), None),
            VtableEntry::Function(function) => (
                0,
                function
                    .map(|function| Target::Function(needs.global(db, Global::Function(function)))),
            ),
            VtableEntry::Super(table) => {
                (0, Some(Target::Data(needs.global(db, Global::Vtable(table)))))
            }
        };
        relocations.extend(target.map(|target| Relocation {
            offset: bytes.len() as u64,
            target,
            addend: 0,
        }));
        bytes.extend(u64::to_le_bytes(word));
    }
    read_only(vtable_symbol(db, vtable), bytes, 8, relocations)
}
