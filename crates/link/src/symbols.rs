//! Decides what each symbol of each object stands for.

use indexmap::IndexSet;
use object::{LittleEndian as LE, elf};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::input::{Object, Sym};
use crate::layout::{Layout, Place};
use crate::startup::ENTRY_SYMBOL;
use crate::{Result, unsupported};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Defined(Place),
    /// A position in [`Symbols::imports`].
    Import(u32),
    /// In a section that is left out; or `__tls_get_addr`, every call of which is rewritten.
    Nothing,
}

pub(crate) struct Symbols<'a> {
    /// For each object, by symbol index.
    pub targets: Vec<Vec<Target>>,
    /// The symbols to show a debugger: an object, one of its symbols, and where that is.
    pub listed: Vec<(usize, &'a Sym, Place)>,
    pub imports: IndexSet<&'a [u8], FxBuildHasher>,
    pub entry: Place,
}

fn place_of(symbol: &Sym, places: &[Option<Place>]) -> Option<Place> {
    let start = (*places.get(usize::from(symbol.st_shndx.get(LE)))?)?;
    Some(Place { offset: start.offset + symbol.st_value.get(LE), ..start })
}

impl<'a> Symbols<'a> {
    pub fn resolve(objects: &[Object<'a>], layout: &Layout) -> Result<Self> {
        let globals = global_definitions(objects, layout);
        let entry =
            *globals.get(ENTRY_SYMBOL.as_bytes()).ok_or_else(|| unsupported("no entry point"))?;
        let mut symbols =
            Self { targets: Vec::new(), listed: Vec::new(), imports: IndexSet::default(), entry };
        for (index, (object, places)) in objects.iter().zip(&layout.places).enumerate() {
            let mut targets = Vec::with_capacity(object.symbols.len());
            for symbol in object.symbols {
                let own = place_of(symbol, places);
                let target = match symbol.st_bind() {
                    elf::STB_LOCAL => own.map_or(Target::Nothing, Target::Defined),
                    _ => symbols.global(&globals, object.symbol_name(symbol)),
                };
                let is_named = matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_OBJECT);
                if let Some(place) = own.filter(|&own| is_named && target == Target::Defined(own)) {
                    symbols.listed.push((index, symbol, place));
                }
                targets.push(target);
            }
            symbols.targets.push(targets);
        }
        Ok(symbols)
    }

    fn global(&mut self, globals: &FxHashMap<&[u8], Place>, name: &'a [u8]) -> Target {
        match globals.get(name) {
            Some(&place) => Target::Defined(place),
            None if name == b"__tls_get_addr" || name == b"_GLOBAL_OFFSET_TABLE_" => {
                Target::Nothing
            }
            None => Target::Import(self.imports.insert_full(name).0 as u32),
        }
    }
}

fn global_definitions<'a>(objects: &[Object<'a>], layout: &Layout) -> FxHashMap<&'a [u8], Place> {
    let mut globals = FxHashMap::default();
    globals.reserve(objects.iter().map(|object| object.symbols.len()).sum::<usize>() / 2);
    for binding in [elf::STB_GLOBAL, elf::STB_WEAK] {
        for (object, places) in objects.iter().zip(&layout.places) {
            for symbol in object.symbols.iter().filter(|symbol| symbol.st_bind() == binding) {
                if let Some(place) = place_of(symbol, places) {
                    globals.entry(object.symbol_name(symbol)).or_insert(place);
                }
            }
        }
    }
    globals
}
