//! Splits each stack slot whose address goes nowhere into scalars, and keeps those in SSA values.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::cfg::reverse_postorder;
use crate::{
    Block, Builder, Function, Op, Piece, Slot, Value, Variable, Variables, too_many_variables,
};

/// A longer copy stays one instruction, and keeps its slots in memory.
const MAX_COPIED_BYTES: u128 = 160;
/// The most scalars for a slot that is copied as a whole.
const MAX_COPIED_PIECES: usize = 24;

#[derive(Clone, Default)]
struct Usage {
    escapes: bool,
    /// The latest block that uses it, and whether another does too.
    block: Option<Block>,
    spans_blocks: bool,
    pieces: Vec<Piece>,
    /// The extent of the bytes that are copied or filled.
    copied: Option<Range<u32>>,
    /// The variable of the first piece, once the slot is to be promoted.
    first: Option<Variable>,
}

/// A copy from one slot to another.
struct Transfer {
    from: (Slot, u32),
    to: (Slot, u32),
    len: u32,
}

/// Returns whether it promoted any slot.
pub(super) fn run(builder: &mut Builder) -> bool {
    if builder.slots.is_empty() {
        return false;
    }
    let order = reverse_postorder(builder);
    let mut survey =
        Survey { function: builder, slots: SecondaryMap::new(), transfers: Vec::new() };
    order.iter().for_each(|&block| survey.block(block));
    let mut slots = survey.finish();
    let candidates = slots
        .values()
        .filter(|usage| !usage.escapes && !usage.pieces.is_empty() && usage.spans_blocks);
    if too_many_variables(candidates.count(), order.len()) {
        slots.values_mut().for_each(|usage| usage.escapes |= usage.spans_blocks);
    }
    let mut variables = Variables::default();
    for usage in slots.values_mut().filter(|usage| !usage.escapes && !usage.pieces.is_empty()) {
        usage.first = Some(variables.declare(usage.pieces.iter().map(|piece| piece.ty)));
    }
    if slots.values().all(|usage| usage.first.is_none()) {
        return false;
    }
    let mut rewriter = Rewriter { builder, slots: &slots, variables };
    for block in order {
        for inst in rewriter.builder.rewrite(block) {
            if rewriter.rewrite(inst).is_none() {
                rewriter.builder.append(inst);
            }
        }
    }
    rewriter.variables.finish(builder);
    true
}

struct Survey<'a> {
    function: &'a Function,
    slots: SecondaryMap<Slot, Usage>,
    transfers: Vec<Transfer>,
}

impl Survey<'_> {
    fn block(&mut self, block: Block) {
        let function = self.function;
        let data = &function.blocks[block];
        let short = |len| {
            function.constant(len).filter(|&len| len <= MAX_COPIED_BYTES).map(|len| len as u32)
        };
        for &inst in &data.insts {
            function.op(inst).for_each_operand(|operand| {
                if let Op::Alloca(slot, _) = *function.op(operand) {
                    let usage = &mut self.slots[slot];
                    usage.spans_blocks |=
                        usage.block.replace(block).is_some_and(|other| other != block);
                }
            });
            match *function.op(inst) {
                Op::Load { addr, offset, .. } => {
                    self.access(addr, Piece { offset, ty: function.ty(inst) })
                }
                Op::Store { addr, offset, value } => {
                    self.access(addr, Piece { offset, ty: function.ty(value) });
                    self.escape(value);
                }
                Op::MemCopy { dst, src, len, .. } if let Some(len) = short(len) => {
                    if let (Some(to), Some(from)) = (self.copy(dst, len), self.copy(src, len)) {
                        self.transfers.push(Transfer { from, to, len });
                    }
                }
                Op::MemSet { dst, byte, len }
                    if let (Some(len), Some(_)) = (short(len), function.constant(byte)) =>
                {
                    self.copy(dst, len);
                }
                ref op => op.for_each_operand(|operand| self.escape(operand)),
            }
        }
        let args = data.terminator.edges().iter().flat_map(|edge| &edge.args);
        data.terminator.operands().iter().chain(args).for_each(|&value| self.escape(value));
    }

    fn escape(&mut self, value: Value) {
        if let Op::Alloca(slot, _) = *self.function.op(value) {
            self.slots[slot].escapes = true;
        }
    }

    fn access(&mut self, addr: Value, piece: Piece) {
        if let Op::Alloca(slot, base) = *self.function.op(addr) {
            self.slots[slot].pieces.push(Piece { offset: base + piece.offset, ..piece });
        }
    }

    fn copy(&mut self, addr: Value, len: u32) -> Option<(Slot, u32)> {
        let Op::Alloca(slot, start) = *self.function.op(addr) else { return None };
        let copied = self.slots[slot].copied.get_or_insert(start..start + len);
        *copied = copied.start.min(start)..copied.end.max(start + len);
        Some((slot, start))
    }

    /// Chooses each slot's pieces.
    fn finish(mut self) -> SecondaryMap<Slot, Usage> {
        for usage in self.slots.values_mut().filter(|usage| !usage.escapes) {
            usage.pieces = Piece::partition(&mut usage.pieces);
        }
        // Slots that are copied to each other should split alike, or values would be repacked.
        let forwards =
            self.transfers.iter().map(|transfer| (transfer.from, transfer.to, transfer.len));
        let backwards =
            self.transfers.iter().rev().map(|transfer| (transfer.to, transfer.from, transfer.len));
        for ((from, start), (to, target), len) in forwards.chain(backwards) {
            if self.slots[from].escapes || self.slots[to].escapes {
                continue;
            }
            let within = self.slots[from]
                .pieces
                .iter()
                .filter(|piece| start <= piece.offset && piece.end() <= start + len);
            let moved =
                within.map(|piece| Piece { offset: piece.offset - start + target, ..*piece });
            let mut parts: Vec<Piece> =
                moved.chain(self.slots[to].pieces.iter().copied()).collect();
            self.slots[to].pieces = Piece::partition(&mut parts);
        }
        for (slot, usage) in self.slots.iter_mut().filter(|(_, usage)| !usage.escapes) {
            let Some(copied) = usage.copied.clone() else { continue };
            // A word would join two fields, which a caller would then have to shift apart.
            let widest = if self.function.slots[slot].align == 4 { 4 } else { 8 };
            let starts =
                [copied.start].into_iter().chain(usage.pieces.iter().map(|piece| piece.end()));
            let ends = usage.pieces.iter().map(|piece| piece.offset).chain([copied.end]);
            let gaps = starts.zip(ends).flat_map(|(start, end)| {
                Piece::cover_with(start.max(copied.start)..end.min(copied.end), widest)
            });
            let gaps: Vec<Piece> = gaps.take(MAX_COPIED_PIECES + 1).collect();
            usage.pieces.extend(gaps);
            usage.pieces.sort_unstable_by_key(|piece| piece.offset);
            usage.escapes = usage.pieces.len() > MAX_COPIED_PIECES;
        }
        self.slots
    }
}

struct Rewriter<'a> {
    builder: &'a mut Builder,
    slots: &'a SecondaryMap<Slot, Usage>,
    variables: Variables,
}

/// An address within a promoted slot.
#[derive(Clone, Copy)]
struct Promoted<'a> {
    pieces: &'a [Piece],
    first: Variable,
    offset: u32,
}

impl Promoted<'_> {
    /// The next `len` bytes, cut where the slot's pieces end, with offsets from this address.
    fn parts(self, len: u32) -> Vec<Piece> {
        let end = self.offset + len;
        let mut parts = Vec::new();
        for &piece in self.pieces {
            if self.offset <= piece.offset && piece.end() <= end {
                parts.push(piece);
            } else {
                parts.extend(Piece::cover(piece.offset.max(self.offset)..piece.end().min(end)));
            }
        }
        parts.iter_mut().for_each(|part| part.offset -= self.offset);
        parts
    }
}

impl<'a> Rewriter<'a> {
    fn promoted(&self, addr: Value) -> Option<Promoted<'a>> {
        let Op::Alloca(slot, offset) = *self.builder.op(addr) else { return None };
        let usage = &self.slots[slot];
        Some(Promoted { pieces: &usage.pieces, first: usage.first?, offset })
    }

    /// Does what `inst` does to promoted slots; `None` if it touches none.
    fn rewrite(&mut self, inst: Value) -> Option<()> {
        self.builder.pos = self.builder.values[inst].pos;
        match *self.builder.op(inst) {
            Op::Load { addr, offset, .. } => {
                self.promoted(addr)?;
                let value = self.read(addr, Piece { offset, ty: self.builder.ty(inst) });
                self.builder.replace(inst, value);
            }
            Op::Store { addr, offset, value } => {
                self.promoted(addr)?;
                self.write(addr, offset, self.builder.resolve(value));
            }
            Op::MemCopy { dst, src, len, .. } => {
                let slot = self.promoted(dst).or(self.promoted(src))?;
                let parts = slot.parts(self.builder.constant(len)? as u32);
                let values: Vec<Value> = parts.iter().map(|&part| self.read(src, part)).collect();
                parts
                    .iter()
                    .zip(values)
                    .for_each(|(part, value)| self.write(dst, part.offset, value));
            }
            Op::MemSet { dst, byte, len } => {
                let slot = self.promoted(dst)?;
                let pattern = u128::from_ne_bytes([self.builder.constant(byte)? as u8; 16]);
                for part in slot.parts(self.builder.constant(len)? as u32) {
                    let value = self.builder.bits(part.ty, pattern);
                    self.write(dst, part.offset, value);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn read(&mut self, addr: Value, piece: Piece) -> Value {
        let Some(slot) = self.promoted(addr) else {
            return self.builder.load(piece.ty, addr, piece.offset);
        };
        let wanted = Piece { offset: slot.offset + piece.offset, ..piece };
        self.builder.extract(slot.pieces, wanted, |builder, index| {
            self.variables.read(builder, slot.first.after(index))
        })
    }

    fn write(&mut self, addr: Value, offset: u32, value: Value) {
        match self.promoted(addr) {
            Some(slot) => self.variables.write_bytes(
                self.builder,
                slot.pieces,
                slot.first,
                slot.offset + offset,
                value,
            ),
            None => self.builder.store(addr, offset, value),
        }
    }
}
