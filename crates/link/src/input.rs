//! Reads relocatable objects in place.

use object::pod::{self, Pod};
use object::{LittleEndian as LE, elf};

use crate::{Result, unsupported};

pub(crate) type FileHeader = elf::FileHeader64<LE>;
pub(crate) type SectionHeader = elf::SectionHeader64<LE>;
pub(crate) type Sym = elf::Sym64<LE>;
pub(crate) type Rela = elf::Rela64<LE>;

pub(crate) fn malformed() -> crate::Unsupported {
    unsupported("a file is not valid ELF")
}

/// `count` values of `T`, from `offset` on.
pub(crate) fn table<T: Pod>(bytes: &[u8], offset: u64, count: usize) -> Result<&[T]> {
    let rest = bytes.get(offset as usize..).ok_or_else(malformed)?;
    Ok(pod::slice_from_bytes(rest, count).map_err(|()| malformed())?.0)
}

/// The NUL-terminated text at `offset`.
pub(crate) fn text_at(strings: &[u8], offset: u32) -> &[u8] {
    let rest = strings.get(offset as usize..).unwrap_or_default();
    std::ffi::CStr::from_bytes_until_nul(rest).map_or(rest, |text| text.to_bytes())
}

pub(crate) fn file_header(bytes: &[u8]) -> Result<&FileHeader> {
    let header = &table::<FileHeader>(bytes, 0, 1)?[0];
    let is_ours = header.e_ident.magic == elf::ELFMAG
        && header.e_ident.class == elf::ELFCLASS64
        && header.e_machine.get(LE) == elf::EM_X86_64;
    if is_ours { Ok(header) } else { Err(malformed()) }
}

pub(crate) struct Object<'a> {
    bytes: &'a [u8],
    pub sections: &'a [SectionHeader],
    pub symbols: &'a [Sym],
    pub symbol_names: &'a [u8],
    section_names: &'a [u8],
}

impl<'a> Object<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let header = file_header(bytes)?;
        let sections = table(bytes, header.e_shoff.get(LE), header.e_shnum.get(LE).into())?;
        let mut object =
            Self { bytes, sections, symbols: &[], symbol_names: &[], section_names: &[] };
        let section = |index: usize| sections.get(index).ok_or_else(malformed);
        object.section_names = object.contents(section(header.e_shstrndx.get(LE).into())?)?;
        if let Some(symbols) = sections.iter().find(|it| it.sh_type.get(LE) == elf::SHT_SYMTAB) {
            object.symbols = object.contents(symbols)?;
            object.symbol_names = object.contents(section(symbols.sh_link.get(LE) as usize)?)?;
        }
        Ok(object)
    }

    pub fn contents<T: Pod>(&self, section: &SectionHeader) -> Result<&'a [T]> {
        let count = section.sh_size.get(LE) as usize / size_of::<T>();
        table(self.bytes, section.sh_offset.get(LE), count)
    }

    pub fn section_name(&self, section: &SectionHeader) -> &'a [u8] {
        text_at(self.section_names, section.sh_name.get(LE))
    }

    pub fn symbol_name(&self, symbol: &Sym) -> &'a [u8] {
        text_at(self.symbol_names, symbol.st_name.get(LE))
    }

    /// Each list of relocations, with the index of the section that it applies to.
    pub fn relocations(&self) -> impl Iterator<Item = Result<(usize, &'a [Rela])>> {
        let lists = self.sections.iter().filter(|it| it.sh_type.get(LE) == elf::SHT_RELA);
        lists.map(|list| Ok((list.sh_info.get(LE) as usize, self.contents(list)?)))
    }
}

/// The objects in an archive; or `bytes` itself, if it is none.
pub(crate) fn members(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    let Some(mut rest) = bytes.strip_prefix(b"!<arch>\n") else { return Ok(vec![bytes]) };
    let mut members = Vec::new();
    while let Some((header, after)) = rest.split_at_checked(60) {
        let size =
            str::from_utf8(&header[48..58]).ok().and_then(|size| size.trim().parse::<usize>().ok());
        let member = size.and_then(|size| after.get(..size)).ok_or_else(malformed)?;
        // The other members are the archive's index and its long names.
        members.extend(member.starts_with(&elf::ELFMAG).then_some(member));
        rest = after.get(member.len().next_multiple_of(2)..).unwrap_or_default();
    }
    Ok(members)
}
