//! Links debug builds in process, against the system's C library.
//!
//! Starting `cc` and `ld` takes longer than compiling a small program. This linker does only what
//! Riddle's own objects need: x86-64 ELF in, a position-independent executable out, with `libc` and
//! `libm` as its shared libraries.
//!
//! Invariant: whatever it does not understand, an undefined symbol included, is [`Unsupported`].
//! The caller then runs the system's linker, which either copes or words the error.

mod dynamic;
mod image;
mod input;
mod layout;
mod libraries;
mod relocate;
mod startup;
mod symbols;

/// Why these inputs need the system's linker.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(String);

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported(reason: impl Into<String>) -> Unsupported {
    Unsupported(reason.into())
}

/// Links objects, and archives whose members are all wanted, into an executable that runs `main`.
///
/// Of several definitions of one symbol the first wins, so an object can replace functions in those
/// after it.
pub fn link(inputs: &[&[u8]]) -> Result<Vec<u8>> {
    let entry = startup::object()?;
    let mut objects = Vec::new();
    for &bytes in inputs.iter().chain([&&entry[..]]) {
        for member in input::members(bytes)? {
            objects.push(input::Object::parse(member)?);
        }
    }
    let mut layout = layout::Layout::gather(&objects)?;
    let symbols = symbols::Symbols::resolve(&objects, &layout)?;
    let imports = libraries::Imports::find(&symbols.imports)?;
    let needs = relocate::Needs::scan(&objects, &layout, &symbols)?;
    let tables = dynamic::Tables::new(&imports);

    needs.reserve(&mut layout);
    tables.reserve(&mut layout);
    image::reserve(&mut layout, &objects, &symbols);
    let mut image = layout.place();
    relocate::apply(&mut image, &objects, &layout, &symbols, &needs)?;
    tables.write(&mut image, &layout);
    image::write(&mut image, &layout, &objects, &symbols);
    Ok(image)
}
