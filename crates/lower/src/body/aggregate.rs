//! Building structs, enums and arrays, and telling an enum's variants apart.

use riddle_lir::{BinaryOp, Block, CompareOp, Edge, Op, Piece, Terminator, Type, Value};
use riddle_mono::Tag;
use riddle_types::discriminants;

use super::{Emitter, Operand, Place, Storage};
use crate::repr::{Repr, array_len};

/// An array of more constant numbers than this is copied from static data.
const MAX_STORED_ELEMENTS: usize = 8;

impl<'a> Emitter<'a> {
    /// Runs `fill` on `target`. A value of scalars is put together on the side, so that the parts
    /// that `fill` leaves out are known to be undefined, and each scalar is written once.
    fn assemble(&mut self, target: Place<'a>, fill: impl FnOnce(&mut Self, Place<'a>)) {
        let Some(pieces) = &target.repr.pieces else { return fill(self, target) };
        let first = self.variables.declare(pieces.iter().map(|piece| piece.ty));
        for (index, piece) in pieces.iter().enumerate() {
            let undefined = self.builder.undef(piece.ty);
            self.variables.write(self.builder.block, first.after(index), undefined);
        }
        let scratch = Place { storage: Storage::Variables(first, pieces), offset: 0, ..target };
        fill(self, scratch);
        let value = self.read(scratch);
        self.write(target, value);
    }

    /// Builds a struct, a tuple, a lambda or one variant of an enum.
    pub fn build_variant(&mut self, target: Place<'a>, variant: u32, fields: Vec<Operand>) {
        if target
            .repr
            .layout
            .variants
            .get(variant as usize)
            .is_none_or(|variant| variant.is_uninhabited)
        {
            return;
        }
        self.assemble(target, |this, place| {
            for (value, index) in fields.into_iter().zip(0..) {
                let field = this.field(place, variant, index);
                this.write(field, value);
            }
            this.write_tag(place, variant);
        });
    }

    fn write_tag(&mut self, place: Place<'a>, variant: u32) {
        let Some(piece) = place.repr.tag_piece() else { return };
        if let Some(bits) = stored_tag(place.repr, variant) {
            let tag = self.bits(piece.ty, bits);
            self.write_piece(place, piece.offset, tag);
        } else if let (Storage::Variables(..), &Tag::Niche { first, last, start, .. }) =
            (place.storage, &place.repr.layout.tag)
            && first == last
        {
            // Lets a `match` on this value, once inlined, see which variant it is.
            let tag = self.read_piece(place, piece);
            let is_payload = self.compare_with(CompareOp::Ne, tag, start);
            if matches!(self.op(is_payload), Op::Compare(CompareOp::Ne, ..)) {
                self.effect(Op::Assume(is_payload));
            }
        }
    }

    pub fn build_array(&mut self, target: Place<'a>, element: &'a Repr, elements: Vec<Operand>) {
        if elements.len() > MAX_STORED_ELEMENTS
            && let Some(bytes) = elements
                .iter()
                .map(|value| self.constant_bytes(value, element))
                .collect::<Option<Vec<_>>>()
            && target.repr.pieces.is_none()
        {
            let addr = self.bytes_address(&bytes.concat(), element.align());
            return self.write(target, Operand::Memory { addr, disposable: false });
        }
        self.assemble(target, |this, place| {
            for (value, index) in elements.into_iter().zip(0..) {
                this.write(place.part(index * u64::from(element.size()), element), value);
            }
        });
    }

    /// The bytes of `value` if it is made of plain constants. Padding is zero.
    fn constant_bytes(&self, value: &Operand, repr: &Repr) -> Option<Vec<u8>> {
        let Operand::Scalars(values) = value else { return None };
        let mut bytes = vec![0; repr.size() as usize];
        for (piece, &value) in repr.pieces.iter().flatten().zip(values) {
            let bits = if *self.op(value) == Op::Undef { 0 } else { self.constant(value)? };
            bytes[piece.offset as usize..piece.end() as usize]
                .copy_from_slice(&bits.to_le_bytes()[..piece.ty.bytes() as usize]);
        }
        Some(bytes)
    }

    pub fn build_repeat(&mut self, target: Place<'a>, element: &'a Repr, value: Operand) {
        let count = array_len(target.repr.ty).unwrap_or(0);
        if target.repr.size() == 0 {
            return;
        } else if target.repr.pieces.is_some() {
            return self.build_array(target, element, vec![value; count as usize]);
        }
        let base = self.address(target);
        if let Some(bytes) = self.constant_bytes(&value, element)
            && bytes.iter().all(|&byte| byte == bytes[0])
        {
            let (byte, len) =
                (self.bits(Type::I8, bytes[0].into()), self.word(target.repr.size().into()));
            return self.effect(Op::MemSet { dst: base, byte, len });
        }
        let (body, done, zero) = (self.new_block(), self.new_block(), self.word(0));
        self.jump(body, &[zero]);
        self.block = body;
        let offset = self.add_param(body, Type::I64);
        let addr = self.ptr_add(base, offset);
        self.write(Place::at(addr, element), value);
        let next = self.binary_with(BinaryOp::Add, offset, element.size().into());
        let more = self.compare_with(CompareOp::ULt, next, target.repr.size().into());
        self.terminate(Terminator::Branch(
            more,
            [Edge { block: body, args: [next][..].into() }, done.into()],
        ));
        self.block = done;
    }

    /// Ends the block with a jump to `target(variant)`, which is `None` if that cannot occur.
    pub fn switch_variant(
        &mut self,
        place: Place<'a>,
        mut target: impl FnMut(&mut Self, u32) -> Option<Block>,
    ) {
        let (mut arms, mut untagged) = (Vec::new(), None);
        for variant in inhabited_variants(place.repr) {
            match (target(self, variant), stored_tag(place.repr, variant)) {
                (Some(block), Some(bits)) => arms.push((bits, block)),
                (Some(block), None) => untagged = Some(block),
                (None, _) => {}
            }
        }
        let Some(default) = untagged.or(arms.last().map(|arm| arm.1)) else { return };
        arms.retain(|arm| arm.1 != default);
        let Some(piece) = place.repr.tag_piece().filter(|_| !arms.is_empty()) else {
            return self.jump(default, &[]);
        };
        let tag = self.read_tag(place, piece);
        self.switch(tag, &arms, default);
    }

    /// A tag may be null even where the enum has a niche of its own at that offset.
    fn read_tag(&mut self, place: Place<'a>, piece: Piece) -> Value {
        let repr = self.repr(riddle_types::Ty::unit());
        self.read_piece(Place { repr, ..place }, piece)
    }

    /// Ends the block with a jump to the arm whose bits equal `value`, or else to `default`.
    pub fn switch(&mut self, value: Value, arms: &[(u128, Block)], default: Block) {
        if let &[(bits, block)] = arms {
            let matches = self.compare_with(CompareOp::Eq, value, bits);
            return self.branch(matches, block, default);
        }
        let value = self.as_int(value);
        let cases = arms.iter().map(|arm| arm.0 & self.ty(value).mask()).collect();
        let edges = arms.iter().map(|arm| arm.1).chain([default]).map(Edge::from).collect();
        self.terminate(Terminator::Switch { value, cases, edges });
    }

    /// The declared discriminant of the enum at `place`, as a `to`; 0 for any other type.
    pub fn discriminant(&mut self, place: Place<'a>, to: Type) -> Value {
        let enum_def = place
            .repr
            .ty
            .as_adt()
            .map(|adt| adt.0)
            .filter(|def| def.kind() == riddle_base::DefKind::Enum);
        let Some(declared) = enum_def.map(|def| discriminants(self.db, def)) else {
            return self.bits(to, 0);
        };
        let of = |variant: u32| declared.get(variant as usize).map_or(0, |&value| value as u128);
        let tag = place.repr.tag_piece().map(|piece| self.read_tag(place, piece));
        match (&place.repr.layout.tag, tag) {
            (Tag::Direct { .. }, Some(tag)) => {
                self.resize(tag, to, declared.iter().any(|&value| value < 0))
            }
            (&Tag::Niche { dataful, first, last, start, .. }, Some(tag)) => {
                let payload = self.bits(to, of(dataful));
                if first < last
                    && (first..last).all(|variant| of(variant).wrapping_add(1) == of(variant + 1))
                {
                    let tag = self.as_int(tag);
                    let index = self.binary_with(BinaryOp::Sub, tag, start);
                    let in_niche = self.compare_with(CompareOp::ULe, index, (last - first).into());
                    let index = self.resize(index, to, false);
                    let value = self.binary_with(BinaryOp::Add, index, of(first));
                    return self.select(in_niche, value, payload);
                }
                (first..=last).fold(payload, |rest, variant| {
                    let matches =
                        self.compare_with(CompareOp::Eq, tag, start + u128::from(variant - first));
                    let value = self.bits(to, of(variant));
                    self.select(matches, value, rest)
                })
            }
            _ => self.bits(to, inhabited_variants(place.repr).next().map_or(0, of)),
        }
    }
}

fn inhabited_variants(repr: &Repr) -> impl Iterator<Item = u32> {
    repr.layout
        .variants
        .iter()
        .zip(0..)
        .filter(|(variant, _)| !variant.is_uninhabited)
        .map(|(_, index)| index)
}

/// What `variant` stores in the tag, unless it stores nothing.
fn stored_tag(repr: &Repr, variant: u32) -> Option<u128> {
    match repr.layout.tag {
        Tag::Single(_) => None,
        Tag::Direct { ref values, .. } => Some(values[variant as usize]),
        Tag::Niche { dataful, first, start, .. } => {
            (variant != dataful).then(|| start + u128::from(variant - first))
        }
    }
}
