//! Copies the input sections into the executable, and fills in the addresses that they name.

use indexmap::IndexSet;
use object::{I64, LittleEndian as LE, U64, elf, pod};
use rustc_hash::FxBuildHasher;

use crate::input::{Object, Rela, malformed};
use crate::layout::{Layout, Out, Place};
use crate::symbols::{Symbols, Target};
use crate::{Result, unsupported};

const WORD: u64 = 8;
/// `jmp [rip + slot]`, padded with traps.
const STUB: [u8; 8] = [0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc];
const MOV: u8 = 0x8b;
const LEA: u8 = 0x8d;
/// The start of the sixteen bytes that ask `__tls_get_addr` for a thread-local's address.
const TLS_CALL: [u8; 4] = [0x66, 0x48, 0x8d, 0x3d];
/// What replaces them in an executable: `mov rax, fs:0; lea rax, [rax + offset]`.
const TLS_DIRECT: [u8; 12] = [0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0, 0x48, 0x8d, 0x80];

/// One relocation, with its symbol resolved.
struct Site<'a> {
    kind: u32,
    target: Target,
    addend: i64,
    place: Place,
    /// The bytes of its section that come before it.
    before: &'a [u8],
}

impl Site<'_> {
    /// Whether it loads a known address from the table, which `lea` can compute instead.
    fn is_relaxable(&self) -> bool {
        self.kind == elf::R_X86_64_REX_GOTPCRELX
            && matches!(self.target, Target::Defined(_))
            && matches!(self.before, [.., MOV, _])
    }

    fn uses_table(&self) -> bool {
        use elf::{
            R_X86_64_GOTPCREL, R_X86_64_GOTPCRELX, R_X86_64_GOTTPOFF, R_X86_64_REX_GOTPCRELX,
        };
        matches!(
            self.kind,
            R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX | R_X86_64_GOTTPOFF
        ) && !self.is_relaxable()
    }
}

fn for_each_site(
    objects: &[Object<'_>],
    layout: &Layout,
    symbols: &Symbols<'_>,
    wants: impl Fn(Out) -> bool,
    mut visit: impl FnMut(Site<'_>) -> Result<()>,
) -> Result<()> {
    for ((object, places), targets) in objects.iter().zip(&layout.places).zip(&symbols.targets) {
        for list in object.relocations() {
            let (section, list) = list?;
            let Some(start) =
                places.get(section).ok_or_else(malformed)?.filter(|it| wants(it.section))
            else {
                continue;
            };
            let bytes: &[u8] = object.contents(&object.sections[section])?;
            for relocation in list {
                let offset = relocation.r_offset.get(LE);
                visit(Site {
                    kind: relocation.r_type(LE, false),
                    target: *targets
                        .get(relocation.r_sym(LE, false) as usize)
                        .ok_or_else(malformed)?,
                    addend: relocation.r_addend.get(LE),
                    place: Place { offset: start.offset + offset, ..start },
                    before: bytes.get(..offset as usize).ok_or_else(malformed)?,
                })?;
            }
        }
    }
    Ok(())
}

/// What the relocations need besides the input sections.
pub(crate) struct Needs {
    /// The global offset table, the imports first. A thread-local's entry is its offset.
    table: IndexSet<Target, FxBuildHasher>,
    imports: u64,
    /// How many words of data hold an address, which the loader must adjust.
    addresses: u64,
}

fn is_thread_local(target: Target) -> bool {
    matches!(target, Target::Defined(Place { section: Out::TDATA, .. }))
}

impl Needs {
    pub fn scan(objects: &[Object<'_>], layout: &Layout, symbols: &Symbols<'_>) -> Result<Self> {
        let imports = symbols.imports.len() as u32;
        let table = (0..imports).map(Target::Import).collect();
        let mut needs = Self { table, imports: imports.into(), addresses: 0 };
        for_each_site(
            objects,
            layout,
            symbols,
            |section| layout[section].is_loaded(),
            |site| {
                if site.uses_table() {
                    needs.table.insert(site.target);
                }
                needs.addresses += u64::from(site.kind == elf::R_X86_64_64);
                Ok(())
            },
        )?;
        Ok(needs)
    }

    pub fn reserve(&self, layout: &mut Layout) {
        let adjusted = self.table.iter().filter(|&&target| !is_thread_local(target)).count() as u64;
        layout.reserve(Out::RELA, (adjusted + self.addresses) * size_of::<Rela>() as u64, WORD);
        layout.reserve(Out::GOT, self.table.len() as u64 * WORD, WORD);
        layout.reserve(Out::STUBS, self.imports * STUB.len() as u64, 16);
    }
}

pub(crate) fn apply(
    image: &mut [u8],
    objects: &[Object<'_>],
    layout: &Layout,
    symbols: &Symbols<'_>,
    needs: &Needs,
) -> Result<()> {
    let mut writer = Writer { image, layout, needs, for_loader: Vec::new() };
    for (object, places) in objects.iter().zip(&layout.places) {
        for (section, place) in object.sections.iter().zip(places) {
            if let Some(place) = place.filter(|_| section.sh_type.get(LE) != elf::SHT_NOBITS) {
                writer.put(place, object.contents(section)?)?;
            }
        }
    }
    writer.write_table()?;
    for_each_site(objects, layout, symbols, |_| true, |site| writer.relocate(&site))?;
    layout.fill(writer.image, Out::RELA, pod::bytes_of_slice(&writer.for_loader));
    Ok(())
}

struct Writer<'a> {
    image: &'a mut [u8],
    layout: &'a Layout,
    needs: &'a Needs,
    for_loader: Vec<Rela>,
}

impl Writer<'_> {
    fn put(&mut self, place: Place, bytes: &[u8]) -> Result<()> {
        let section = &self.layout[place.section];
        if place.offset + bytes.len() as u64 > section.size {
            return Err(malformed());
        }
        self.image[(section.offset + place.offset) as usize..][..bytes.len()]
            .copy_from_slice(bytes);
        Ok(())
    }

    fn put_i32(&mut self, place: Place, value: i64) -> Result<()> {
        let value =
            i32::try_from(value).map_err(|_| unsupported("the program is larger than 2 GiB"))?;
        self.put(place, &value.to_le_bytes())
    }

    /// Writes the distance from `place` to `address`.
    fn put_relative(&mut self, place: Place, address: u64, addend: i64) -> Result<()> {
        self.put_i32(place, address as i64 + addend - self.layout.address(place) as i64)
    }

    /// Has the loader write the address of `target` at `place`.
    fn put_address(&mut self, place: Place, target: Target, addend: i64) -> Result<()> {
        let (kind, symbol, addend) = match target {
            _ if !self.layout[place.section].is_writable() => {
                return Err(unsupported("an address in read-only data"));
            }
            Target::Import(index) => (elf::R_X86_64_64, index + 1, addend),
            _ => (elf::R_X86_64_RELATIVE, 0, self.address(target)? as i64 + addend),
        };
        self.for_loader.push(Rela {
            r_offset: U64::new(LE, self.layout.address(place)),
            r_info: Rela::r_info(LE, false, symbol, kind),
            r_addend: I64::new(LE, addend),
        });
        Ok(())
    }

    fn address(&self, target: Target) -> Result<u64> {
        match target {
            Target::Defined(place) => Ok(self.layout.address(place)),
            _ => Err(unsupported("a symbol's address is needed before the program is loaded")),
        }
    }

    /// From the thread pointer, which points just past the executable's thread-locals.
    fn thread_offset(&self, target: Target) -> Result<i64> {
        let block = &self.layout[Out::TDATA];
        match target {
            Target::Defined(Place { section: Out::TDATA, offset }) => {
                Ok(offset as i64 - block.size.next_multiple_of(block.align) as i64)
            }
            _ => Err(unsupported("a thread-local of another library")),
        }
    }

    fn write_table(&mut self) -> Result<()> {
        for (index, &target) in (0..).zip(&self.needs.table) {
            let slot = Place { section: Out::GOT, offset: index * WORD };
            match is_thread_local(target) {
                true => self.put(slot, &self.thread_offset(target)?.to_le_bytes())?,
                false => self.put_address(slot, target, 0)?,
            }
            if let Target::Import(import) = target {
                let stub = stub_of(import);
                self.put(stub, &STUB)?;
                self.put_relative(
                    Place { offset: stub.offset + 2, ..stub },
                    self.layout.address(slot),
                    -4,
                )?;
            }
        }
        Ok(())
    }

    fn relocate(&mut self, site: &Site<'_>) -> Result<()> {
        let &Site { kind, target, addend, place, .. } = site;
        if !self.layout[place.section].is_loaded() {
            return self.relocate_debug_info(site);
        }
        let moved = |bytes: i64| Place { offset: place.offset.wrapping_add_signed(bytes), ..place };
        match (kind, target) {
            _ if site.is_relaxable() => {
                self.put(moved(-2), &[LEA])?;
                self.put_relative(place, self.address(target)?, addend)
            }
            _ if site.uses_table() => {
                let slot = self.needs.table.get_index_of(&target).ok_or_else(malformed)? as u64;
                self.put_relative(place, self.layout[Out::GOT].address() + slot * WORD, addend)
            }
            (elf::R_X86_64_NONE, _) | (elf::R_X86_64_PLT32, Target::Nothing) => Ok(()),
            (elf::R_X86_64_PLT32, Target::Import(import)) => {
                self.put_relative(place, self.layout.address(stub_of(import)), addend)
            }
            (elf::R_X86_64_PLT32 | elf::R_X86_64_PC32, _) => {
                self.put_relative(place, self.address(target)?, addend)
            }
            (elf::R_X86_64_64, _) => self.put_address(place, target, addend),
            (elf::R_X86_64_TPOFF32, _) => self.put_i32(place, self.thread_offset(target)? + addend),
            (elf::R_X86_64_TLSGD, _) if site.before.ends_with(&TLS_CALL) => {
                self.put(moved(-4), &TLS_DIRECT)?;
                self.put_i32(moved(8), self.thread_offset(target)? + addend + 4)
            }
            _ => Err(unsupported(format!("relocation type {kind}"))),
        }
    }

    fn relocate_debug_info(&mut self, site: &Site<'_>) -> Result<()> {
        let value = self.address(site.target).unwrap_or(0).wrapping_add_signed(site.addend);
        match site.kind {
            elf::R_X86_64_64 => self.put(site.place, &value.to_le_bytes()),
            elf::R_X86_64_32 => self.put_i32(site.place, value as i64),
            kind => Err(unsupported(format!("relocation type {kind} in debug information"))),
        }
    }
}

fn stub_of(import: u32) -> Place {
    Place { section: Out::STUBS, offset: u64::from(import) * STUB.len() as u64 }
}
