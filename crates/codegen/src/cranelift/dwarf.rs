//! Unwind tables, line tables and the tree of inlined calls, in DWARF.

use std::ops::Range;

use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_codegen::{CodegenResult, CompiledCode};
use gimli::write::{
    self, Address, AttributeValue, CieId, DwarfUnit, EhFrame, EndianVec, FileId, FrameTable,
    LineProgram, LineString, RangeList, RelocateWriter, Relocation, RelocationTarget, Sections,
    UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, LittleEndian, SectionId};
use indexmap::IndexMap;
use object::write::StandardSection;
use object::{SectionKind, elf};
use riddle_base::Symbol;
use riddle_lir::Pos;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::elf::Elf;
use crate::lines::{Line, Lines, Location};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

pub(super) struct DebugInfo {
    isa: &'static dyn TargetIsa,
    frames: FrameTable,
    cie: CieId,
    /// Made for the first function that has lines.
    unit: Option<CompileUnit>,
}

impl DebugInfo {
    pub fn new(isa: &'static dyn TargetIsa) -> Self {
        let mut cie = isa.create_systemv_cie().expect("x86-64 has System V unwind tables");
        // Absolute addresses, the default, would need relocating when the program starts.
        cie.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let mut frames = FrameTable::default();
        Self { isa, cie: frames.add_cie(cie), frames, unit: None }
    }

    pub fn add_frame(&mut self, start: u64, code: &CompiledCode) -> CodegenResult<()> {
        if let Some(UnwindInfo::SystemV(info)) = code.create_unwind_info(self.isa)? {
            self.frames.add_fde(self.cie, info.to_fde(text_address(start)));
        }
        Ok(())
    }

    pub fn add_lines(&mut self, symbol: Symbol, start: u64, code: &CompiledCode, lines: &Lines) {
        let Some(declaration) = lines.declaration() else { return };
        let located = code.buffer.get_srclocs_sorted().iter().filter(|at| !at.loc.is_default());
        let rows = located
            .filter_map(|at| Some((u64::from(at.start), lines.get(Pos::from_u32(at.loc.bits()))?)));
        let mut rows: Vec<_> = rows.collect();
        rows.dedup_by_key(|(_, line)| *line);
        let code = start..start + code.code_buffer().len() as u64;
        let unit = self.unit.get_or_insert_with(|| CompileUnit::new(declaration.file));
        unit.add_line_sequence(&code, declaration, &rows);
        let subprogram = unit.add_subprogram(symbol, &code, declaration);
        unit.add_inlined_calls(subprogram, &code, &rows, lines);
    }

    pub fn write(self, unit_name: &str, elf: &mut Elf) -> write::Result<()> {
        let mut eh_frame = EhFrame(Section::default());
        self.frames.write_eh_frame(&mut eh_frame)?;
        let id = elf.object.section_id(StandardSection::EhFrame);
        elf.object.set_section_data(id, eh_frame.0.bytes.slice().to_vec(), 8);
        eh_frame.0.relocate_into(elf, id, &FxHashMap::default());
        self.unit.map_or(Ok(()), |unit| unit.write(unit_name, elf))
    }
}

/// The text section is the only symbol that debug information refers to.
fn text_address(offset: u64) -> Address {
    Address::Symbol { symbol: 0, addend: offset as i64 }
}

fn string(text: &str) -> AttributeValue {
    AttributeValue::String(text.as_bytes().to_vec())
}

struct CompileUnit {
    dwarf: DwarfUnit,
    files: FxHashMap<Symbol, FileId>,
    /// The entry that inlined copies of each function point at.
    origins: FxHashMap<Symbol, UnitEntryId>,
    code: Vec<Range<u64>>,
}

impl CompileUnit {
    fn new(file: Symbol) -> Self {
        let [directory, file] = [".", file.as_str()].map(|path| LineString::String(path.into()));
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program =
            LineProgram::new(ENCODING, LineEncoding::default(), directory, None, file, None);
        Self { dwarf, files: FxHashMap::default(), origins: FxHashMap::default(), code: Vec::new() }
    }

    fn file(&mut self, path: Symbol) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self.files.entry(path).or_insert_with(|| {
            let directory = program.default_directory();
            program.add_file(LineString::String(path.as_str().into()), directory, None)
        })
    }

    fn add_line_sequence(
        &mut self,
        code: &Range<u64>,
        declaration: Location,
        rows: &[(u64, Line)],
    ) {
        self.dwarf.unit.line_program.begin_sequence(Some(text_address(code.start)));
        let body = rows.iter().map(|&(offset, line)| (offset, line.location));
        for (index, (offset, location)) in [(0, declaration)].into_iter().chain(body).enumerate() {
            let file = self.file(location.file);
            let program = &mut self.dwarf.unit.line_program;
            let row = program.row();
            (row.address_offset, row.file, row.line) = (offset, file, location.line.into());
            row.prologue_end = index == 1;
            program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(code.end - code.start);
        self.code.push(code.clone());
    }

    fn add_subprogram(&mut self, symbol: Symbol, code: &Range<u64>, at: Location) -> UnitEntryId {
        let attributes = [
            (gimli::DW_AT_name, string(at.function.as_str())),
            (gimli::DW_AT_linkage_name, string(symbol.as_str())),
            (gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(self.file(at.file)))),
            (gimli::DW_AT_decl_line, AttributeValue::Udata(at.line.into())),
            (gimli::DW_AT_low_pc, AttributeValue::Address(text_address(code.start))),
            (gimli::DW_AT_high_pc, AttributeValue::Udata(code.end - code.start)),
        ];
        self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, attributes)
    }

    fn add_inlined_calls(
        &mut self,
        subprogram: UnitEntryId,
        code: &Range<u64>,
        rows: &[(u64, Line)],
        lines: &Lines,
    ) {
        // Each call, with its callee and its code. A call comes after the one that it is inside.
        let mut calls = IndexMap::<Pos, (Symbol, Vec<Range<u64>>), FxBuildHasher>::default();
        let ends = rows.iter().skip(1).map(|&(offset, _)| code.start + offset).chain([code.end]);
        for (&(offset, line), end) in rows.iter().zip(ends) {
            let chain = std::iter::successors(Some(line), |line| lines.get(line.inlined_at?));
            let chain: Vec<_> =
                chain.filter_map(|line| Some((line.inlined_at?, line.location.function))).collect();
            for (call, callee) in chain.into_iter().rev() {
                calls.entry(call).or_insert((callee, Vec::new())).1.push(code.start + offset..end);
            }
        }
        let mut entries = FxHashMap::default();
        for (call, (callee, ranges)) in calls {
            let Some(Line { location, inlined_at }) = lines.get(call) else { continue };
            let attributes = [
                (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(self.origin(callee))),
                (gimli::DW_AT_ranges, self.ranges(ranges)),
                (gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.file(location.file)))),
                (gimli::DW_AT_call_line, AttributeValue::Udata(location.line.into())),
            ];
            let parent = inlined_at.map_or(subprogram, |outer| entries[&outer]);
            entries.insert(call, self.add(parent, gimli::DW_TAG_inlined_subroutine, attributes));
        }
    }

    fn origin(&mut self, function: Symbol) -> UnitEntryId {
        if let Some(&entry) = self.origins.get(&function) {
            return entry;
        }
        let attributes = [
            (gimli::DW_AT_name, string(function.as_str())),
            // Without this, `addr2line` shows the symbol of the function that it is inlined into.
            (gimli::DW_AT_linkage_name, string(function.as_str())),
            (gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined)),
        ];
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, attributes);
        self.origins.insert(function, entry);
        entry
    }

    fn ranges(&mut self, mut ranges: Vec<Range<u64>>) -> AttributeValue {
        ranges.dedup_by(|next, kept| {
            let adjacent = kept.end == next.start;
            kept.end = if adjacent { next.end } else { kept.end };
            adjacent
        });
        let list =
            ranges.iter().filter(|range| !range.is_empty()).map(|range| write::Range::StartEnd {
                begin: text_address(range.start),
                end: text_address(range.end),
            });
        AttributeValue::RangeListRef(self.dwarf.unit.ranges.add(RangeList(list.collect())))
    }

    fn add<const N: usize>(
        &mut self,
        parent: UnitEntryId,
        tag: DwTag,
        attributes: [(DwAt, AttributeValue); N],
    ) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        self.set(entry, attributes);
        entry
    }

    fn set<const N: usize>(&mut self, entry: UnitEntryId, attributes: [(DwAt, AttributeValue); N]) {
        let entry = self.dwarf.unit.get_mut(entry);
        attributes.into_iter().for_each(|(name, value)| entry.set(name, value));
    }

    fn write(mut self, name: &str, elf: &mut Elf) -> write::Result<()> {
        let code = std::mem::take(&mut self.code);
        let attributes = [
            (gimli::DW_AT_producer, string("riddlec")),
            // Debuggers know no Riddle, and its paths and symbols are spelled as Rust's are.
            (gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Rust)),
            (gimli::DW_AT_name, string(name)),
            (gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0))),
            (gimli::DW_AT_ranges, self.ranges(code)),
        ];
        self.set(self.dwarf.unit.root(), attributes);
        let mut sections = Sections::new(Section::default());
        self.dwarf.write(&mut sections)?;
        let mut ids = FxHashMap::default();
        sections.for_each(|kind, section| {
            if !section.bytes.slice().is_empty() {
                let id = elf.object.add_section(Vec::new(), kind.name().into(), SectionKind::Debug);
                elf.object.set_section_data(id, section.bytes.slice().to_vec(), 1);
                ids.insert(kind, id);
            }
            write::Result::Ok(())
        })?;
        sections.for_each(|kind, section| {
            ids.get(&kind).into_iter().for_each(|&id| section.relocate_into(elf, id, &ids));
            Ok(())
        })
    }
}

/// A section's bytes, and the places in them that the linker fills in.
#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl Default for Section {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl Section {
    fn relocate_into(
        &self,
        elf: &mut Elf,
        id: object::write::SectionId,
        ids: &FxHashMap<SectionId, object::write::SectionId>,
    ) {
        for relocation in &self.relocations {
            let symbol = elf.object.section_symbol(match relocation.target {
                RelocationTarget::Symbol(_) => elf.text,
                RelocationTarget::Section(kind) => ids[&kind],
            });
            let r_type = match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => elf::R_X86_64_PC32,
                (None, 4) => elf::R_X86_64_32,
                (None, _) => elf::R_X86_64_64,
            };
            elf.relocate(id, relocation.offset as u64, symbol, relocation.addend, r_type);
        }
    }
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
