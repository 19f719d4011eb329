//! The two functions that a C compiler would take from its own static files.

use object::write::{self, StandardSection, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, elf};

use crate::{Result, unsupported};

pub(crate) const ENTRY_SYMBOL: &str = "_start";

/// Machine code, and the symbol whose distance follows it, if any.
type Instruction = (&'static [u8], Option<&'static str>);

/// Hands `main` and the kernel's arguments to the C library.
const START: &[Instruction] = &[
    (&[0x31, 0xed], None),                // xor ebp, ebp: the outermost frame
    (&[0x49, 0x89, 0xd1], None),          // mov r9, rdx: the loader's finaliser
    (&[0x5e], None),                      // pop rsi: argc
    (&[0x48, 0x89, 0xe2], None),          // mov rdx, rsp: argv
    (&[0x48, 0x83, 0xe4, 0xf0], None),    // and rsp, -16
    (&[0x50, 0x54], None),                // push rax; push rsp: the end of the stack
    (&[0x45, 0x31, 0xc0], None),          // xor r8d, r8d: no finaliser
    (&[0x31, 0xc9], None),                // xor ecx, ecx: no initialiser
    (&[0x48, 0x8d, 0x3d], Some("main")),  // lea rdi, [rip + main]
    (&[0xe8], Some("__libc_start_main")), // call
    (&[0xf4], None),                      // hlt
];

const AT_EXIT: &[Instruction] = &[
    (&[0x31, 0xf6], None),           // xor esi, esi: no argument
    (&[0x31, 0xd2], None),           // xor edx, edx: it belongs to no shared library
    (&[0xe9], Some("__cxa_atexit")), // jmp
];

pub(crate) fn object() -> Result<Vec<u8>> {
    let mut object =
        write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let defined = define(&mut object, ENTRY_SYMBOL, START)
        .and_then(|()| define(&mut object, "atexit", AT_EXIT));
    defined.and_then(|()| object.write()).map_err(|error| unsupported(error.to_string()))
}

fn define(object: &mut write::Object<'_>, name: &str, code: &[Instruction]) -> write::Result<()> {
    let (mut bytes, mut operands) = (Vec::new(), Vec::new());
    for &(instruction, target) in code {
        bytes.extend(instruction);
        if let Some(target) = target {
            operands.push((bytes.len() as u64, declare(object, target)));
            bytes.extend([0; 4]);
        }
    }
    let (text, function) = (object.section_id(StandardSection::Text), declare(object, name));
    let start = object.add_symbol_data(function, text, &bytes, 16);
    operands.into_iter().try_for_each(|(offset, symbol)| {
        let flags = RelocationFlags::Elf { r_type: elf::R_X86_64_PLT32 };
        object.add_relocation(
            text,
            write::Relocation { offset: start + offset, symbol, addend: -4, flags },
        )
    })
}

fn declare(object: &mut write::Object<'_>, name: &str) -> SymbolId {
    object.add_symbol(write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: object::SymbolKind::Text,
        scope: object::SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: object::SymbolFlags::None,
    })
}
