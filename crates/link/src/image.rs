//! Writes the headers of the executable, and the names that debuggers read.

use object::{LittleEndian as LE, U16, U32, U64, elf, pod};

use crate::dynamic::add_string;
use crate::input::{FileHeader, Object, Rela, SectionHeader, Sym};
use crate::layout::{Layout, Out, PAGE};
use crate::symbols::Symbols;

type Segment = elf::ProgramHeader64<LE>;

pub(crate) const SEGMENT_COUNT: usize = 10;

/// Version 1; the frames' address as a 32-bit distance; no search table, so they are read in order.
const FRAME_HEADER: [u8; 4] = [1, 0x1b, 0xff, 0xff];

fn section_names(layout: &Layout) -> (Vec<u8>, Vec<u32>) {
    let mut names = Vec::new();
    let offsets =
        layout.sections.iter().map(|section| add_string(&mut names, &section.name)).collect();
    (names, offsets)
}

pub(crate) fn reserve(layout: &mut Layout, objects: &[Object<'_>], symbols: &Symbols<'_>) {
    let count = 1 + symbols.listed.len();
    layout.reserve(Out::SYMTAB, (count * size_of::<Sym>()) as u64, 8);
    // Every symbol is listed as local, which is all the same to a debugger.
    layout[Out::SYMTAB].info = count as u32;
    layout.reserve(
        Out::STRTAB,
        objects.iter().map(|object| object.symbol_names.len() as u64).sum(),
        1,
    );
    layout.reserve(Out::SECTION_NAMES, section_names(layout).0.len() as u64, 1);
    layout.reserve(Out::FRAME_HEADER, 8, 4);
}

pub(crate) fn write(
    image: &mut [u8],
    layout: &Layout,
    objects: &[Object<'_>],
    symbols: &Symbols<'_>,
) {
    write_symbols(image, layout, objects, symbols);
    write_section_headers(image, layout);
    let distance =
        (layout[Out::FRAMES].address() - (layout[Out::FRAME_HEADER].address() + 4)) as u32;
    layout.fill(image, Out::FRAME_HEADER, &[FRAME_HEADER, distance.to_le_bytes()].concat());
    let header = file_header(layout, layout.address(symbols.entry));
    let headers = [pod::bytes_of(&header), pod::bytes_of_slice(&segments(layout))].concat();
    image[..headers.len()].copy_from_slice(&headers);
}

/// The objects' string tables are copied whole, one after another.
fn write_symbols(image: &mut [u8], layout: &Layout, objects: &[Object<'_>], symbols: &Symbols<'_>) {
    let (mut starts, mut end) = (Vec::new(), 0);
    for names in objects.iter().map(|object| object.symbol_names) {
        image[layout[Out::STRTAB].offset as usize + end..][..names.len()].copy_from_slice(names);
        starts.push(end as u32);
        end += names.len();
    }
    let listed = symbols.listed.iter().map(|&(object, symbol, place)| Sym {
        st_name: U32::new(LE, starts[object] + symbol.st_name.get(LE)),
        st_info: symbol.st_type(),
        st_other: elf::STV_DEFAULT,
        st_shndx: U16::new(LE, place.section.0),
        st_value: U64::new(LE, layout.address(place)),
        st_size: symbol.st_size,
    });
    let table: Vec<Sym> = std::iter::once(Sym::default()).chain(listed).collect();
    layout.fill(image, Out::SYMTAB, pod::bytes_of_slice(&table));
}

fn write_section_headers(image: &mut [u8], layout: &Layout) {
    let (names, name_offsets) = section_names(layout);
    layout.fill(image, Out::SECTION_NAMES, &names);
    let header = |(index, name): (u16, u32)| {
        let (link, entry_size) = match Out(index) {
            Out::HASH => (Out::DYNSYM, 4),
            Out::DYNSYM => (Out::DYNSTR, size_of::<Sym>()),
            Out::VERSYM => (Out::DYNSYM, 2),
            Out::VERNEED => (Out::DYNSTR, 0),
            Out::RELA => (Out::DYNSYM, size_of::<Rela>()),
            Out::DYNAMIC => (Out::DYNSTR, 16),
            Out::SYMTAB => (Out::STRTAB, size_of::<Sym>()),
            _ => (Out::NONE, 0),
        };
        let section = &layout[Out(index)];
        SectionHeader {
            sh_name: U32::new(LE, name),
            sh_type: U32::new(LE, section.kind),
            sh_flags: U64::new(LE, section.flags.into()),
            sh_addr: U64::new(LE, section.address()),
            sh_offset: U64::new(LE, section.offset),
            sh_size: U64::new(LE, section.size),
            sh_link: U32::new(LE, link.0.into()),
            sh_info: U32::new(LE, section.info),
            sh_addralign: U64::new(LE, section.align),
            sh_entsize: U64::new(LE, entry_size as u64),
        }
    };
    // The first header stays all zeros.
    let headers: Vec<_> = (0..).zip(name_offsets).skip(1).map(header).collect();
    let start = layout.section_headers as usize + size_of::<SectionHeader>();
    image[start..].copy_from_slice(pod::bytes_of_slice(&headers));
}

fn segments(layout: &Layout) -> [Segment; SEGMENT_COUNT] {
    let segment = |kind, flags, start: u64, end: u64, align| Segment {
        p_type: U32::new(LE, kind),
        p_flags: U32::new(LE, elf::PF_R | flags),
        p_offset: U64::new(LE, start),
        p_vaddr: U64::new(LE, start),
        p_paddr: U64::new(LE, start),
        p_filesz: U64::new(LE, end - start),
        p_memsz: U64::new(LE, end - start),
        p_align: U64::new(LE, align),
    };
    let of = |kind, flags, section: Out| {
        segment(kind, flags, layout[section].offset, layout[section].end(), layout[section].align)
    };
    let (headers, writable) = (size_of::<FileHeader>() as u64, layout[Out::TDATA].offset);
    let data = segment(elf::PT_LOAD, elf::PF_W, writable, layout[Out::DATA].end(), PAGE);
    [
        segment(
            elf::PT_PHDR,
            0,
            headers,
            headers + (SEGMENT_COUNT * size_of::<Segment>()) as u64,
            8,
        ),
        of(elf::PT_INTERP, 0, Out::INTERP),
        segment(elf::PT_LOAD, 0, 0, layout[Out::FRAMES].end(), PAGE),
        segment(elf::PT_LOAD, elf::PF_X, layout[Out::STUBS].offset, layout[Out::TEXT].end(), PAGE),
        Segment { p_memsz: U64::new(LE, layout[Out::BSS].end() - writable), ..data },
        of(elf::PT_DYNAMIC, elf::PF_W, Out::DYNAMIC),
        of(elf::PT_TLS, 0, Out::TDATA),
        of(elf::PT_GNU_EH_FRAME, 0, Out::FRAME_HEADER),
        segment(elf::PT_GNU_STACK, elf::PF_W, 0, 0, 16),
        segment(elf::PT_GNU_RELRO, 0, writable, layout[Out::DATA].offset, 1),
    ]
}

fn file_header(layout: &Layout, entry: u64) -> FileHeader {
    FileHeader {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LE, elf::ET_DYN),
        e_machine: U16::new(LE, elf::EM_X86_64),
        e_version: U32::new(LE, elf::EV_CURRENT.into()),
        e_entry: U64::new(LE, entry),
        e_phoff: U64::new(LE, size_of::<FileHeader>() as u64),
        e_shoff: U64::new(LE, layout.section_headers),
        e_flags: U32::new(LE, 0),
        e_ehsize: U16::new(LE, size_of::<FileHeader>() as u16),
        e_phentsize: U16::new(LE, size_of::<Segment>() as u16),
        e_phnum: U16::new(LE, SEGMENT_COUNT as u16),
        e_shentsize: U16::new(LE, size_of::<SectionHeader>() as u16),
        e_shnum: U16::new(LE, layout.sections.len() as u16),
        e_shstrndx: U16::new(LE, Out::SECTION_NAMES.0),
    }
}
