//! Finds undefined symbols in the C library, with the versions that new programs should use.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use indexmap::IndexSet;
use object::{LittleEndian as LE, elf};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::input::{self, SectionHeader, Sym, malformed, table, text_at};
use crate::{Result, unsupported};

pub(crate) const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
/// A later one is read, and needed at run time, only if the earlier ones leave a symbol undefined.
const LIBRARIES: [&str; 2] = ["libc.so.6", "libm.so.6"];
const DIRECTORIES: [&str; 4] = ["/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/usr/lib"];
/// No table of a C library is near this size.
const MAX_TABLE: u64 = 16 << 20;

pub(crate) struct Import<'a> {
    pub name: &'a [u8],
    pub library: &'static str,
    pub version: Vec<u8>,
    pub is_function: bool,
}

/// In the order of the names that were asked for.
pub(crate) struct Imports<'a>(pub Vec<Import<'a>>);

impl<'a> Imports<'a> {
    pub fn find(names: &IndexSet<&'a [u8], FxBuildHasher>) -> Result<Self> {
        let holds_libc = |directory: &&Path| directory.join(LIBRARIES[0]).exists();
        let directory = DIRECTORIES.into_iter().map(Path::new).find(holds_libc);
        let directory = directory.filter(|_| Path::new(LOADER).exists());
        let directory =
            directory.ok_or_else(|| unsupported("the GNU C library is not in a usual place"))?;
        let mut found: Vec<Option<Import>> = names.iter().map(|_| None).collect();
        for library in LIBRARIES {
            if found.iter().any(Option::is_none) {
                Library::open(&directory.join(library))?.supply(library, names, &mut found)?;
            }
        }
        let undefined =
            |name: &[u8]| unsupported(format!("`{}` is undefined", name.escape_ascii()));
        let imports = found
            .into_iter()
            .zip(names)
            .map(|(import, name)| import.ok_or_else(|| undefined(name)));
        Ok(Self(imports.collect::<Result<_>>()?))
    }
}

struct Library {
    file: File,
    sections: Vec<SectionHeader>,
}

fn read(file: &File, offset: u64, size: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size.min(MAX_TABLE) as usize];
    file.read_exact_at(&mut bytes, offset).map_err(|error| unsupported(error.to_string()))?;
    Ok(bytes)
}

impl Library {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| unsupported(error.to_string()))?;
        let start = read(&file, 0, size_of::<input::FileHeader>() as u64)?;
        let header = input::file_header(&start)?;
        let count = usize::from(header.e_shnum.get(LE));
        let sections =
            read(&file, header.e_shoff.get(LE), (count * size_of::<SectionHeader>()) as u64)?;
        Ok(Self { sections: table(&sections, 0, count)?.to_vec(), file })
    }

    fn section(&self, kind: u32) -> Result<&SectionHeader> {
        self.sections.iter().find(|section| section.sh_type.get(LE) == kind).ok_or_else(malformed)
    }

    fn contents(&self, section: &SectionHeader) -> Result<Vec<u8>> {
        read(&self.file, section.sh_offset.get(LE), section.sh_size.get(LE))
    }

    /// Where the name of each version is, among the library's strings.
    fn version_names(&self) -> Result<FxHashMap<u16, u32>> {
        let definitions = self.contents(self.section(elf::SHT_GNU_VERDEF)?)?;
        let (mut names, mut offset) = (FxHashMap::default(), 0);
        loop {
            let definition = &table::<elf::Verdef<LE>>(&definitions, offset, 1)?[0];
            let first_name = offset + u64::from(definition.vd_aux.get(LE));
            let name = &table::<elf::Verdaux<LE>>(&definitions, first_name, 1)?[0];
            names.insert(definition.vd_ndx.get(LE), name.vda_name.get(LE));
            match definition.vd_next.get(LE) {
                0 => return Ok(names),
                step => offset += u64::from(step),
            }
        }
    }

    fn supply<'a>(
        &self,
        library: &'static str,
        names: &IndexSet<&'a [u8], FxBuildHasher>,
        found: &mut [Option<Import<'a>>],
    ) -> Result<()> {
        let header = self.section(elf::SHT_DYNSYM)?;
        let strings = self
            .contents(self.sections.get(header.sh_link.get(LE) as usize).ok_or_else(malformed)?)?;
        let (symbols, versions) =
            (self.contents(header)?, self.contents(self.section(elf::SHT_GNU_VERSYM)?)?);
        let count = symbols.len() / size_of::<Sym>();
        let version_names = self.version_names()?;
        for (symbol, version) in
            table::<Sym>(&symbols, 0, count)?
                .iter()
                .zip(table::<elf::Versym<LE>>(&versions, 0, count)?)
        {
            // A hidden version, kept for old programs, has its top bit set and so is not listed.
            if symbol.st_shndx.get(LE) != elf::SHN_UNDEF
                && symbol.st_type() != elf::STT_TLS
                && let Some((index, &name)) =
                    names.get_full(text_at(&strings, symbol.st_name.get(LE)))
                && let Some(&version) = version_names.get(&version.0.get(LE))
            {
                let (version, is_function) =
                    (text_at(&strings, version).to_vec(), symbol.st_type() != elf::STT_OBJECT);
                found[index].get_or_insert(Import { name, library, version, is_function });
            }
        }
        Ok(())
    }
}
