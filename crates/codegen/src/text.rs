//! What the backends that write text share.

use std::fmt;

use riddle_lir::{Data, Target};

/// A part of a data object.
pub(crate) enum Piece<'a> {
    Bytes(&'a [u8]),
    Zeros(u64),
    /// A symbol's address, plus an addend.
    Address(Target, i64),
}

/// No piece is empty, and no run of bytes is longer than `longest`.
pub(crate) fn pieces(data: &Data, longest: usize) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for relocation in data.relocations.iter().map(Some).chain([None]) {
        let end = relocation.map_or(data.size, |relocation| relocation.offset);
        let clamp = |offset: u64| data.bytes.len().min(offset as usize);
        let bytes = &data.bytes[clamp(start)..clamp(end)];
        pieces.extend(bytes.chunks(longest).map(Piece::Bytes));
        let zeros = end - start - bytes.len() as u64;
        pieces.extend((zeros > 0).then_some(Piece::Zeros(zeros)));
        pieces.extend(relocation.map(|it| Piece::Address(it.target, it.addend)));
        start = end + 8;
    }
    pieces
}

/// Shows `items` with commas between them.
pub(crate) fn commas<T: fmt::Display>(items: impl Iterator<Item = T> + Clone) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().enumerate();
        items.try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { ", " } else { "" }))
    })
}
