//! The sections of the executable, and where each input section lands in them.
//!
//! A loaded section's address equals its offset in the file.

use std::ops::{Index, IndexMut};

use object::{LittleEndian as LE, elf};

use crate::input::{Object, SectionHeader};
use crate::{Result, unsupported};

pub(crate) const PAGE: u64 = 4096;
/// Room for the file header and the program headers.
const HEADERS: u64 = 64 + 56 * crate::image::SEGMENT_COUNT as u64;

/// The position of a section in [`Layout::sections`], which is also its index in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Out(pub u16);

const READ: u32 = elf::SHF_ALLOC;
const WRITE: u32 = READ | elf::SHF_WRITE;

macro_rules! fixed_sections {
    ($($id:ident $name:literal $kind:ident $flags:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($id),* }

        impl Out {
            $(pub const $id: Out = Out(Position::$id as u16);)*
        }

        const FIXED: &[(&str, u32, u32)] = &[$(($name, elf::$kind, $flags)),*];
    };
}

// In the order of the file. Debug sections follow.
fixed_sections! {
    NONE "" SHT_NULL 0;
    INTERP ".interp" SHT_PROGBITS READ;
    HASH ".hash" SHT_HASH READ;
    DYNSYM ".dynsym" SHT_DYNSYM READ;
    DYNSTR ".dynstr" SHT_STRTAB READ;
    VERSYM ".gnu.version" SHT_GNU_VERSYM READ;
    VERNEED ".gnu.version_r" SHT_GNU_VERNEED READ;
    RELA ".rela.dyn" SHT_RELA READ;
    RODATA ".rodata" SHT_PROGBITS READ;
    FRAME_HEADER ".eh_frame_hdr" SHT_PROGBITS READ;
    FRAMES ".eh_frame" SHT_PROGBITS READ;
    STUBS ".plt" SHT_PROGBITS READ | elf::SHF_EXECINSTR;
    TEXT ".text" SHT_PROGBITS READ | elf::SHF_EXECINSTR;
    TDATA ".tdata" SHT_PROGBITS WRITE | elf::SHF_TLS;
    RELRO ".data.rel.ro" SHT_PROGBITS WRITE;
    DYNAMIC ".dynamic" SHT_DYNAMIC WRITE;
    GOT ".got" SHT_PROGBITS WRITE;
    DATA ".data" SHT_PROGBITS WRITE;
    BSS ".bss" SHT_NOBITS WRITE;
    SYMTAB ".symtab" SHT_SYMTAB 0;
    STRTAB ".strtab" SHT_STRTAB 0;
    SECTION_NAMES ".shstrtab" SHT_STRTAB 0;
}

pub(crate) struct Section {
    pub name: Vec<u8>,
    pub kind: u32,
    pub flags: u32,
    pub align: u64,
    pub size: u64,
    pub offset: u64,
    /// What its header's `sh_info` means depends on the kind.
    pub info: u32,
}

impl Section {
    fn new(name: &[u8], kind: u32, flags: u32) -> Self {
        Self { name: name.to_vec(), kind, flags, align: 1, size: 0, offset: 0, info: 0 }
    }

    pub fn is_loaded(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }

    pub fn is_writable(&self) -> bool {
        self.flags & elf::SHF_WRITE != 0
    }

    /// Zero for one that is not loaded, so that references to it are offsets into it.
    pub fn address(&self) -> u64 {
        if self.is_loaded() { self.offset } else { 0 }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.size
    }
}

/// A byte of an output section.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub section: Out,
    pub offset: u64,
}

pub(crate) struct Layout {
    pub sections: Vec<Section>,
    /// For each object, where each of its sections starts; `None` for one that is left out.
    pub places: Vec<Vec<Option<Place>>>,
    pub section_headers: u64,
}

impl Index<Out> for Layout {
    type Output = Section;

    fn index(&self, section: Out) -> &Section {
        &self.sections[usize::from(section.0)]
    }
}

impl IndexMut<Out> for Layout {
    fn index_mut(&mut self, section: Out) -> &mut Section {
        &mut self.sections[usize::from(section.0)]
    }
}

impl Layout {
    pub fn gather(objects: &[Object<'_>]) -> Result<Self> {
        let sections =
            FIXED.iter().map(|&(name, kind, flags)| Section::new(name.as_bytes(), kind, flags));
        let mut layout =
            Self { sections: sections.collect(), places: Vec::new(), section_headers: 0 };
        for object in objects {
            let places = object.sections.iter().map(|section| layout.add(object, section));
            let places = places.collect::<Result<_>>()?;
            layout.places.push(places);
        }
        // A length of zero ends the frames.
        layout.reserve(Out::FRAMES, 4, 4);
        Ok(layout)
    }

    fn add(&mut self, object: &Object<'_>, input: &SectionHeader) -> Result<Option<Place>> {
        let Some(section) = self.destination(object.section_name(input), input)? else {
            return Ok(None);
        };
        let (size, align) = (input.sh_size.get(LE), input.sh_addralign.get(LE).max(1));
        if align > PAGE || size > i32::MAX as u64 {
            return Err(unsupported("a section is too large or too strictly aligned"));
        }
        // Padding between frames would end them early.
        let align = if section == Out::FRAMES { 4 } else { align };
        Ok(Some(Place { section, offset: self.reserve(section, size, align) }))
    }

    fn destination(&mut self, name: &[u8], input: &SectionHeader) -> Result<Option<Out>> {
        let (kind, has) =
            (input.sh_type.get(LE), |flag: u32| input.sh_flags.get(LE) & u64::from(flag) != 0);
        Ok(Some(match kind {
            _ if name.starts_with(b".debug_") && !has(elf::SHF_COMPRESSED) => {
                self.debug_section(name)
            }
            _ if !has(elf::SHF_ALLOC) || kind == elf::SHT_NOTE => return Ok(None),
            _ if name == b".eh_frame" => Out::FRAMES,
            // Thread-local zeros are few, so they are simply stored.
            elf::SHT_PROGBITS | elf::SHT_NOBITS if has(elf::SHF_TLS) => Out::TDATA,
            elf::SHT_NOBITS => Out::BSS,
            elf::SHT_PROGBITS if has(elf::SHF_EXECINSTR) => Out::TEXT,
            elf::SHT_PROGBITS if name.starts_with(b".data.rel.ro") => Out::RELRO,
            elf::SHT_PROGBITS if has(elf::SHF_WRITE) => Out::DATA,
            elf::SHT_PROGBITS => Out::RODATA,
            _ => return Err(unsupported(format!("the section `{}`", name.escape_ascii()))),
        }))
    }

    fn debug_section(&mut self, name: &[u8]) -> Out {
        let position =
            self.sections.iter().position(|known| known.name == name).unwrap_or_else(|| {
                self.sections.push(Section::new(name, elf::SHT_PROGBITS, 0));
                self.sections.len() - 1
            });
        Out(position as u16)
    }

    /// Adds `size` bytes to a section, and gives their offset in it.
    pub fn reserve(&mut self, section: Out, size: u64, align: u64) -> u64 {
        let section = &mut self[section];
        let offset = section.size.next_multiple_of(align);
        (section.size, section.align) = (offset + size, section.align.max(align));
        offset
    }

    /// Gives every section its offset, and makes an empty file of the right size.
    pub fn place(&mut self) -> Vec<u8> {
        let mut end = HEADERS;
        for (index, section) in (0..).zip(&mut self.sections).skip(1) {
            // These begin a segment, or end the part that is read-only once relocated.
            let starts_page = [Out::STUBS, Out::TDATA, Out::DATA].contains(&Out(index));
            section.offset = end.next_multiple_of(if starts_page { PAGE } else { section.align });
            if section.kind != elf::SHT_NOBITS {
                end = section.end();
            }
        }
        self.section_headers = end.next_multiple_of(8);
        vec![0; self.section_headers as usize + self.sections.len() * size_of::<SectionHeader>()]
    }

    pub fn address(&self, place: Place) -> u64 {
        self[place.section].address() + place.offset
    }

    /// Copies `bytes` to the start of `section`.
    pub fn fill(&self, image: &mut [u8], section: Out, bytes: &[u8]) {
        image[self[section].offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}
