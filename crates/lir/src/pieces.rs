//! Bytes that are kept in scalar variables instead of memory.

use std::ops::Range;

use crate::{BinaryOp, Builder, Op, Type, UnaryOp, Value, Variable, Variables};

/// The scalar that holds the bytes of an aggregate from `offset` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub offset: u32,
    pub ty: Type,
}

impl Piece {
    pub fn end(self) -> u32 {
        self.offset + self.ty.bytes()
    }

    /// Covers `bytes` with aligned integers.
    pub fn cover(bytes: Range<u32>) -> impl Iterator<Item = Piece> {
        Self::cover_with(bytes, 8)
    }

    /// Covers `bytes` with aligned integers of at most `widest` bytes.
    pub(crate) fn cover_with(bytes: Range<u32>, widest: u32) -> impl Iterator<Item = Piece> {
        let at = move |offset: u32| {
            let width = 1
                << bytes
                    .end
                    .checked_sub(offset)?
                    .checked_ilog2()?
                    .min((offset | widest).trailing_zeros());
            Some(Piece { offset, ty: Type::int(width) })
        };
        std::iter::successors(at(bytes.start), move |piece| at(piece.end()))
    }

    /// Disjoint pieces, in order, that hold every byte of `parts`. A part that lies within another
    /// shares its piece, and a pointer stays one, so that nothing loses track of it.
    pub fn partition(parts: &mut [Piece]) -> Vec<Piece> {
        parts.sort_unstable_by_key(|part| (part.offset, std::cmp::Reverse(part.end())));
        let mut pieces: Vec<Piece> = Vec::new();
        for &part in &*parts {
            match pieces.last_mut() {
                Some(last) if part.end() > last.end() && part.offset < last.end() => {
                    let rest = last.end()..part.end();
                    pieces.extend(Piece::cover(rest));
                }
                Some(last) if part.offset < last.end() => {
                    let same_bytes = part.ty.bytes() == last.ty.bytes();
                    if same_bytes && part.ty == Type::Ptr {
                        last.ty = Type::Ptr;
                    } else if part.ty != last.ty && last.ty != Type::Ptr {
                        last.ty = Type::int(last.ty.bytes());
                    }
                }
                _ => pieces.push(part),
            }
        }
        pieces
    }

    /// The indices of those `pieces`, which are disjoint and in order, that overlap this one.
    pub fn overlaps(self, pieces: &[Piece]) -> Range<usize> {
        let first = pieces.partition_point(|piece| piece.end() <= self.offset);
        first..first + pieces[first..].iter().take_while(|piece| piece.offset < self.end()).count()
    }
}

impl Variables {
    /// Writes `value` at `offset` of an aggregate whose `pieces` are the variables from `first` on.
    pub fn write_bytes(
        &mut self,
        builder: &mut Builder,
        pieces: &[Piece],
        first: Variable,
        offset: u32,
        value: Value,
    ) {
        for index in (Piece { offset, ty: builder.ty(value) }).overlaps(pieces) {
            let variable = first.after(index);
            let merged = builder
                .insert(pieces[index], offset, value, |builder| self.read(builder, variable));
            self.write(builder.block, variable, merged);
        }
    }
}

impl Builder {
    /// The bytes `wanted`, out of `pieces`, whose values `get` gives by index.
    pub fn extract(
        &mut self,
        pieces: &[Piece],
        wanted: Piece,
        mut get: impl FnMut(&mut Builder, usize) -> Value,
    ) -> Value {
        let mut bits = None;
        for index in wanted.overlaps(pieces) {
            let value = get(self, index);
            if pieces[index] == wanted {
                return value;
            } else if *self.op(value) != Op::Undef {
                let part = self.align_to(value, pieces[index].offset, wanted);
                bits = Some(bits.map_or(part, |bits| self.binary(BinaryOp::Or, bits, part)));
            }
        }
        match bits {
            Some(bits) => self.reinterpret(bits, wanted.ty),
            None => self.undef(wanted.ty),
        }
    }

    /// The value of `piece` once `value` is written at `offset`. `old` gives its value before.
    pub fn insert(
        &mut self,
        piece: Piece,
        offset: u32,
        value: Value,
        old: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        let written = Piece { offset, ty: self.ty(value) };
        if written == piece {
            return value;
        }
        let mut bits = self.align_to(value, offset, piece);
        if offset > piece.offset || written.end() < piece.end() {
            let old = old(self);
            if *self.op(old) != Op::Undef {
                let ones = self.bits(Type::int(written.ty.bytes()), u128::MAX);
                let mask = self.align_to(ones, offset, piece);
                let (mask, old) = (self.unary(UnaryOp::Not, mask), self.as_int(old));
                let kept = self.binary(BinaryOp::And, old, mask);
                bits = self.binary(BinaryOp::Or, kept, bits);
            }
        }
        self.reinterpret(bits, piece.ty)
    }

    /// The bytes of `value`, which lies at `offset`, as they fall in an integer at `target`.
    fn align_to(&mut self, value: Value, offset: u32, target: Piece) -> Value {
        let bits = self.as_int(value);
        let bits = self.binary_with(
            BinaryOp::UShr,
            bits,
            (target.offset.saturating_sub(offset) * 8).into(),
        );
        let bits = self.resize(bits, Type::int(target.ty.bytes()), false);
        self.binary_with(BinaryOp::Shl, bits, (offset.saturating_sub(target.offset) * 8).into())
    }
}
