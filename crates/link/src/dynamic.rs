//! The tables that tell the loader which libraries and symbols the program needs.

use indexmap::{IndexMap, IndexSet};
use object::{LittleEndian as LE, U16, U32, elf, pod};

use crate::input::{Rela, Sym};
use crate::layout::{Layout, Out};
use crate::libraries::{Imports, LOADER};

/// The entries of `.dynamic`, besides one for each library.
const ENTRIES: usize = 15;
/// Versions 0 and 1 mean "local" and "none".
const FIRST_VERSION: usize = 2;

pub(crate) struct Tables {
    sections: [(Out, Vec<u8>); 6],
    /// Where the name of each library is in `.dynstr`.
    libraries: Vec<u32>,
}

/// Adds `text` to a string table, and gives its offset.
pub(crate) fn add_string(strings: &mut Vec<u8>, text: &[u8]) -> u32 {
    let offset = strings.len() as u32;
    strings.extend(text.iter().chain(&[0]));
    offset
}

impl Tables {
    pub fn new(imports: &Imports<'_>) -> Self {
        let (mut strings, mut symbols, mut versym) = (vec![0], vec![Sym::default()], vec![0; 2]);
        let mut versions = IndexSet::new();
        for import in &imports.0 {
            let mut symbol = Sym {
                st_name: U32::new(LE, add_string(&mut strings, import.name)),
                ..Sym::default()
            };
            symbol.set_st_info(
                elf::STB_GLOBAL,
                if import.is_function { elf::STT_FUNC } else { elf::STT_OBJECT },
            );
            symbols.push(symbol);
            let version =
                FIRST_VERSION + versions.insert_full((import.library, &import.version[..])).0;
            versym.extend((version as u16).to_le_bytes());
        }
        let (verneed, libraries) = needed_versions(&versions, &mut strings);
        // The program exports nothing, so its hash table has one bucket, which is empty.
        let counts = [1, symbols.len() as u32].into_iter();
        let hash = counts
            .chain(std::iter::repeat_n(0, 1 + symbols.len()))
            .flat_map(u32::to_le_bytes)
            .collect();
        let sections = [
            (Out::INTERP, [LOADER.as_bytes(), &[0]].concat()),
            (Out::HASH, hash),
            (Out::DYNSYM, pod::bytes_of_slice(&symbols).to_vec()),
            (Out::DYNSTR, strings),
            (Out::VERSYM, versym),
            (Out::VERNEED, verneed),
        ];
        Self { sections, libraries }
    }

    pub fn reserve(&self, layout: &mut Layout) {
        for (section, bytes) in &self.sections {
            layout.reserve(*section, bytes.len() as u64, 8);
        }
        layout.reserve(Out::DYNAMIC, 16 * (ENTRIES + self.libraries.len()) as u64, 8);
        layout[Out::VERNEED].info = self.libraries.len() as u32;
        layout[Out::DYNSYM].info = 1;
    }

    pub fn write(&self, image: &mut [u8], layout: &Layout) {
        self.sections.iter().for_each(|(section, bytes)| layout.fill(image, *section, bytes));
        let entries: [(i64, u64); ENTRIES] = [
            (elf::DT_HASH, layout[Out::HASH].address()),
            (elf::DT_SYMTAB, layout[Out::DYNSYM].address()),
            (elf::DT_SYMENT, size_of::<Sym>() as u64),
            (elf::DT_STRTAB, layout[Out::DYNSTR].address()),
            (elf::DT_STRSZ, layout[Out::DYNSTR].size),
            (elf::DT_VERSYM, layout[Out::VERSYM].address()),
            (elf::DT_VERNEED, layout[Out::VERNEED].address()),
            (elf::DT_VERNEEDNUM, self.libraries.len() as u64),
            (elf::DT_RELA, layout[Out::RELA].address()),
            (elf::DT_RELASZ, layout[Out::RELA].size),
            (elf::DT_RELAENT, size_of::<Rela>() as u64),
            (elf::DT_FLAGS, elf::DF_BIND_NOW.into()),
            (elf::DT_FLAGS_1, (elf::DF_1_NOW | elf::DF_1_PIE).into()),
            // The loader stores here how a debugger can find the shared libraries.
            (elf::DT_DEBUG, 0),
            (elf::DT_NULL, 0),
        ];
        let needed = self.libraries.iter().map(|&name| (elf::DT_NEEDED, name.into()));
        let words = needed.chain(entries).flat_map(|(tag, value)| [tag as u64, value]);
        layout.fill(image, Out::DYNAMIC, &words.flat_map(u64::to_le_bytes).collect::<Vec<u8>>());
    }
}

/// The contents of `.gnu.version_r`, and the name of each library in it.
fn needed_versions(
    versions: &IndexSet<(&str, &[u8])>,
    strings: &mut Vec<u8>,
) -> (Vec<u8>, Vec<u32>) {
    const ENTRY: u32 = 16;
    let mut by_library: IndexMap<&str, Vec<_>> = IndexMap::new();
    for (index, &(library, version)) in (FIRST_VERSION as u16..).zip(versions) {
        by_library.entry(library).or_default().push((index, version));
    }
    let (mut bytes, mut libraries) = (Vec::new(), Vec::new());
    for (library, versions) in &by_library {
        let (name, count) = (add_string(strings, library.as_bytes()), versions.len() as u32);
        libraries.push(name);
        bytes.extend(pod::bytes_of(&elf::Verneed {
            vn_version: U16::new(LE, elf::VER_NEED_CURRENT),
            vn_cnt: U16::new(LE, count as u16),
            vn_file: U32::new(LE, name),
            vn_aux: U32::new(LE, ENTRY),
            vn_next: U32::new(
                LE,
                if libraries.len() < by_library.len() { ENTRY * (count + 1) } else { 0 },
            ),
        }));
        for (written, &(index, version)) in (1..).zip(versions) {
            bytes.extend(pod::bytes_of(&elf::Vernaux {
                vna_hash: U32::new(LE, elf::hash(version)),
                vna_flags: U16::new(LE, 0),
                vna_other: U16::new(LE, index),
                vna_name: U32::new(LE, add_string(strings, version)),
                vna_next: U32::new(LE, if written < count { ENTRY } else { 0 }),
            }));
        }
    }
    (bytes, libraries)
}
