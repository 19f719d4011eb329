//! Data objects, each as a packed struct of byte runs and addresses.

use std::fmt::{self, Write};
use std::sync::Arc;

use riddle_base::Symbol;
use riddle_lir::{Data, DataKind, Linkage, Target};

use super::names::Names;
use super::{literal, storage_class};
use crate::text::{Piece, commas, pieces};

/// C promises string literals of 4095 characters.
const LONGEST_LITERAL: usize = 4000;

pub(super) fn import(
    out: &mut String,
    names: &Names<'_>,
    symbol: Symbol,
    linkage: Linkage,
    qualifier: &str,
) -> fmt::Result {
    write!(out, "{}{qualifier}char {}[]", storage_class(linkage), names.of(symbol))?;
    names.write_label(out, symbol)?;
    out.write_str(";\n")
}

pub(super) fn write_all(out: &mut String, names: &Names<'_>, all: &[Arc<Data>]) -> fmt::Result {
    // Objects may point at each other, so all are declared before any is defined.
    all.iter().enumerate().try_for_each(|(index, data)| declare(out, names, index, data))?;
    all.iter().enumerate().try_for_each(|(index, data)| define(out, names, index, data))
}

fn qualifier(kind: DataKind) -> &'static str {
    match kind {
        DataKind::ReadOnly => "const ",
        DataKind::Writable => "",
        DataKind::ThreadLocal => "_Thread_local ",
    }
}

fn declare(out: &mut String, names: &Names<'_>, index: usize, data: &Data) -> fmt::Result {
    let (storage, qualifier) = (storage_class(data.linkage), qualifier(data.kind));
    write!(
        out,
        "{storage}{qualifier}struct __attribute__((packed, aligned({}))) d{index} {{",
        data.align
    )?;
    for (field, piece) in pieces(data, LONGEST_LITERAL).iter().enumerate() {
        match piece {
            Piece::Bytes(bytes) => write!(out, " u8 f{field}[{}];", bytes.len())?,
            Piece::Zeros(count) => write!(out, " u8 f{field}[{count}];")?,
            Piece::Address(Target::Function(_), _) => write!(out, " void (*f{field})(void);")?,
            Piece::Address(Target::Data(_), _) => write!(out, " ptr f{field};")?,
        }
    }
    write!(out, " }} {}", names.of(data.symbol))?;
    names.write_label(out, data.symbol)?;
    out.write_str(";\n")
}

fn define(out: &mut String, names: &Names<'_>, index: usize, data: &Data) -> fmt::Result {
    let pieces = pieces(data, LONGEST_LITERAL);
    let values = pieces.iter().map(|piece| {
        fmt::from_fn(move |f| match *piece {
            Piece::Bytes(bytes) => write!(f, "{}", literal(bytes)),
            Piece::Zeros(_) => f.write_str("{0}"),
            Piece::Address(Target::Function(symbol), _) => {
                write!(f, "(void (*)(void)){}", names.of(symbol))
            }
            Piece::Address(Target::Data(symbol), addend) => {
                write!(f, "(ptr)&{} + {addend}", names.of(symbol))
            }
        })
    });
    let storage = if data.linkage == Linkage::Local { "static " } else { "" };
    let (qualifier, name) = (qualifier(data.kind), names.of(data.symbol));
    writeln!(out, "{storage}{qualifier}struct d{index} {name} = {{{}}};", commas(values))
}
