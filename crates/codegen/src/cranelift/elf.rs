//! Lays out compiled functions and data as an x86-64 ELF object.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, LibCall, UserExternalName, UserExternalNameRef};
use cranelift_codegen::{CompiledCode, FinalizedRelocTarget};
use cranelift_entity::PrimaryMap;
use object::write::{self, Object, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use riddle_base::Symbol;
use riddle_lir::{Data, DataKind, Function, Linkage};
use rustc_hash::FxHashMap;

use super::symbols::{Kind, Symbols};

const FUNCTION_ALIGN: u64 = 16;

/// `mov al, 8; jmp TARGET`. A variadic function reads from `al` how many vector registers may hold
/// arguments, and Cranelift has no way to set it.
const VARIADIC_STUB: [u8; 7] = [0xb0, 8, 0xe9, 0, 0, 0, 0];

pub(super) struct Elf {
    pub object: Object<'static>,
    pub text: SectionId,
    ids: FxHashMap<Symbol, SymbolId>,
    variadic_stubs: FxHashMap<Symbol, SymbolId>,
    relocations: Vec<(SectionId, write::Relocation)>,
}

impl Elf {
    pub fn new(symbols: &Symbols) -> Self {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        // Without this section the linker would make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        Self {
            text: object.section_id(StandardSection::Text),
            object,
            ids: FxHashMap::with_capacity_and_hasher(symbols.len(), Default::default()),
            variadic_stubs: FxHashMap::default(),
            relocations: Vec::new(),
        }
    }

    /// Gives the function's offset in the text section.
    pub fn define_function(
        &mut self,
        symbols: &Symbols,
        function: &Function,
        code: &CompiledCode,
        names: &PrimaryMap<UserExternalNameRef, UserExternalName>,
    ) -> u64 {
        let id = self.define(symbols, function.symbol, function.linkage);
        let align = FUNCTION_ALIGN.max(code.buffer.alignment.into());
        let start = self.object.add_symbol_data(id, self.text, code.code_buffer(), align);
        for reloc in code.buffer.relocs() {
            let target = match &reloc.target {
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                    match symbols.by_name(&names[*name]) {
                        (symbol, true) => self.variadic_stub(symbols, symbol),
                        (symbol, false) => self.id(symbols, symbol),
                    }
                }
                FinalizedRelocTarget::ExternalName(ExternalName::LibCall(
                    LibCall::ElfTlsGetAddr,
                )) => self.id(symbols, Symbol::new("__tls_get_addr")),
                other => panic!("the translation never refers to {other:?}"),
            };
            let r_type = match reloc.kind {
                Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4 => elf::R_X86_64_PLT32,
                // This form lets the linker turn the load of a local address into `lea`.
                Reloc::X86GOTPCRel4 => elf::R_X86_64_REX_GOTPCRELX,
                Reloc::ElfX86_64TlsGd => elf::R_X86_64_TLSGD,
                other => panic!("position-independent code has no {other} relocation"),
            };
            self.relocate(self.text, start + u64::from(reloc.offset), target, reloc.addend, r_type);
        }
        start
    }

    pub fn define_data(&mut self, symbols: &Symbols, data: &Data) {
        let id = self.define(symbols, data.symbol, data.linkage);
        let zeroed = data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let section = self.object.section_id(match data.kind {
            DataKind::ThreadLocal if zeroed => StandardSection::UninitializedTls,
            DataKind::ThreadLocal => StandardSection::Tls,
            _ if zeroed => StandardSection::UninitializedData,
            DataKind::Writable => StandardSection::Data,
            DataKind::ReadOnly if data.relocations.is_empty() => StandardSection::ReadOnlyData,
            DataKind::ReadOnly => StandardSection::ReadOnlyDataWithRel,
        });
        if zeroed {
            self.object.add_symbol_bss(id, section, data.size, data.align.into());
            return;
        }
        let mut bytes = data.bytes.clone();
        bytes.resize(data.size as usize, 0);
        let start = self.object.add_symbol_data(id, section, &bytes, data.align.into());
        for reloc in &data.relocations {
            let target = self.id(symbols, reloc.target.symbol());
            self.relocate(section, start + reloc.offset, target, reloc.addend, elf::R_X86_64_64);
        }
    }

    pub fn relocate(
        &mut self,
        section: SectionId,
        offset: u64,
        symbol: SymbolId,
        addend: i64,
        r_type: u32,
    ) {
        let flags = RelocationFlags::Elf { r_type };
        self.relocations.push((section, write::Relocation { offset, symbol, addend, flags }));
    }

    pub fn finish(mut self) -> write::Result<Vec<u8>> {
        for (section, relocation) in self.relocations {
            self.object.add_relocation(section, relocation)?;
        }
        self.object.write()
    }

    fn define(&mut self, symbols: &Symbols, symbol: Symbol, linkage: Linkage) -> SymbolId {
        let id = self.id(symbols, symbol);
        self.object.symbol_mut(id).scope = match linkage {
            Linkage::Local => SymbolScope::Compilation,
            Linkage::Hidden => SymbolScope::Linkage,
            Linkage::Export => SymbolScope::Dynamic,
        };
        id
    }

    fn id(&mut self, symbols: &Symbols, symbol: Symbol) -> SymbolId {
        *self.ids.entry(symbol).or_insert_with(|| {
            let kind = match symbols.kind(symbol) {
                Kind::Function => SymbolKind::Text,
                Kind::Data => SymbolKind::Data,
                Kind::ThreadLocal => SymbolKind::Tls,
            };
            self.object.add_symbol(undefined(
                symbol.as_str().to_owned(),
                kind,
                SymbolScope::Dynamic,
            ))
        })
    }

    fn variadic_stub(&mut self, symbols: &Symbols, symbol: Symbol) -> SymbolId {
        if let Some(&stub) = self.variadic_stubs.get(&symbol) {
            return stub;
        }
        let stub =
            undefined(format!("{symbol}.variadic"), SymbolKind::Text, SymbolScope::Compilation);
        let stub = self.object.add_symbol(stub);
        let start = self.object.add_symbol_data(stub, self.text, &VARIADIC_STUB, 1);
        let target = self.id(symbols, symbol);
        self.relocate(self.text, start + 3, target, -4, elf::R_X86_64_PLT32);
        self.variadic_stubs.insert(symbol, stub);
        stub
    }
}

fn undefined(name: String, kind: SymbolKind, scope: SymbolScope) -> write::Symbol {
    write::Symbol {
        name: name.into_bytes(),
        value: 0,
        size: 0,
        kind,
        scope,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}
