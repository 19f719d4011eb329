//! How the values of a type are held: as a few scalars, or in memory.

use riddle_base::{Db, query};
use riddle_hir::{LangItem, as_lang_item};
use riddle_lir::{Piece, Type};
use riddle_mono::{Layout, Tag, layout, unsized_tail};
use riddle_types::{FloatTy, Ty, TyKind};

/// A value that needs more scalars than this lives in memory.
const MAX_PIECES: usize = 6;
/// An object with more pointers than this is scanned as if every word were one.
const MAX_POINTERS: usize = 64;

#[derive(Debug, PartialEq)]
pub(crate) struct Repr {
    pub ty: Ty,
    pub layout: Layout,
    /// The scalars, in order of offset; `None` for a type that lives in memory.
    pub pieces: Option<Vec<Piece>>,
    /// The offsets of the words that may point into the heap, unless there are too many.
    pub pointers: Option<Vec<u32>>,
    /// Whether its own bytes stay the same behind a shared reference.
    pub is_frozen: bool,
}

impl Repr {
    pub fn size(&self) -> u32 {
        self.layout.size as u32
    }

    pub fn align(&self) -> u32 {
        self.layout.align
    }

    pub fn is_non_null(&self, piece: Piece) -> bool {
        let excludes_null = |niche: riddle_mono::Niche| {
            niche.offset == u64::from(piece.offset) && niche.size == 8 && niche.start == 0
        };
        piece.ty == Type::Ptr && self.layout.niche.is_some_and(excludes_null)
    }

    /// The bytes that tell the variants apart.
    pub fn tag_piece(&self) -> Option<Piece> {
        match self.layout.tag {
            Tag::Single(_) => None,
            Tag::Direct { size, .. } => Some(Piece { offset: 0, ty: Type::int(size) }),
            Tag::Niche { offset, size, .. } => {
                let offset = offset as u32;
                let is_pointer = size == 8
                    && self.pointers.as_ref().is_some_and(|pointers| pointers.contains(&offset));
                Some(Piece { offset, ty: if is_pointer { Type::Ptr } else { Type::int(size) } })
            }
        }
    }
}

/// The one scalar of a number, a truth value or a character.
pub(crate) fn scalar_type(ty: Ty) -> Option<Type> {
    match ty.kind() {
        TyKind::Bool => Some(Type::I8),
        TyKind::Char => Some(Type::I32),
        TyKind::Int(int) => Some(Type::int(int.bits() / 8)),
        TyKind::Float(FloatTy::F32) => Some(Type::F32),
        TyKind::Float(FloatTy::F64) => Some(Type::F64),
        _ => None,
    }
}

pub(crate) fn is_signed(ty: Ty) -> bool {
    matches!(ty.kind(), TyKind::Int(int) if int.is_signed())
}

pub(crate) fn array_len(ty: Ty) -> Option<u64> {
    let TyKind::Array(_, len) = ty.kind() else { return None };
    Some(len.as_const().unwrap_or(0) as u64)
}

#[query]
pub(crate) fn repr(db: &dyn Db, ty: Ty) -> Repr {
    let layout = layout(db, ty).clone();
    let mut parts = Parts { pieces: Some(Vec::new()), pointers: Some(Vec::new()), is_frozen: true };
    match ty.kind() {
        _ if layout.is_too_large => parts.pieces = None,
        TyKind::Ref(target, _) | TyKind::Ptr(target, _) => {
            parts.pointers = Some(vec![0]);
            parts.add_scalar(0, Type::Ptr);
            if let Some(tail) = unsized_tail(db, target) {
                parts.add_scalar(
                    8,
                    if matches!(tail.kind(), TyKind::Dyn(_)) { Type::Ptr } else { Type::I64 },
                );
            }
        }
        TyKind::FnPtr(_) => parts.add_scalar(0, Type::Ptr),
        TyKind::Array(element, _) => {
            parts.add_elements(repr(db, element), array_len(ty).unwrap_or(0))
        }
        TyKind::Slice(element) => parts.is_frozen = repr(db, element).is_frozen,
        TyKind::Dyn(_) => parts.is_frozen = false,
        _ if let Some(scalar) = scalar_type(ty) => parts.add_scalar(0, scalar),
        _ => {
            if let Tag::Direct { size, .. } = layout.tag {
                parts.add_scalar(0, Type::int(size));
            }
            let variants = layout.variants.iter().filter(|variant| !variant.is_uninhabited);
            for field in variants.flat_map(|variant| &variant.fields) {
                parts.add(repr(db, field.ty), field.offset as u32);
            }
            let is_cell = ty
                .as_adt()
                .is_some_and(|(def, _)| as_lang_item(db, def) == Some(LangItem::UnsafeCell));
            parts.is_frozen &= !is_cell;
        }
    }
    let pieces = parts.pieces.map(|mut pieces| Piece::partition(&mut pieces));
    let pieces = pieces.filter(|pieces| pieces.len() <= MAX_PIECES && !layout.is_unsized);
    let pointers = parts.pointers.map(|mut pointers| {
        pointers.sort_unstable();
        pointers.dedup();
        pointers
    });
    let pointers = pointers.filter(|pointers| pointers.len() <= MAX_POINTERS);
    Repr { ty, layout, pieces, pointers, is_frozen: parts.is_frozen }
}

/// What the fields of a type add up to. Those of different variants may overlap.
struct Parts {
    pieces: Option<Vec<Piece>>,
    pointers: Option<Vec<u32>>,
    is_frozen: bool,
}

impl Parts {
    fn add_scalar(&mut self, offset: u32, ty: Type) {
        self.pieces.iter_mut().for_each(|pieces| pieces.push(Piece { offset, ty }));
    }

    fn add(&mut self, field: &Repr, offset: u32) {
        fn extend<T: Copy>(
            all: &mut Option<Vec<T>>,
            more: &Option<Vec<T>>,
            shift: impl Fn(T) -> T,
        ) {
            match (all, more) {
                (Some(all), Some(more)) => all.extend(more.iter().copied().map(shift)),
                (all, _) => *all = None,
            }
        }
        extend(&mut self.pieces, &field.pieces, |piece| Piece {
            offset: offset + piece.offset,
            ..piece
        });
        extend(&mut self.pointers, &field.pointers, |pointer| offset + pointer);
        self.is_frozen &= field.is_frozen;
    }

    /// One element past both limits is enough to exceed them, if any number can.
    fn add_elements(&mut self, element: &Repr, count: u64) {
        let enough = MAX_PIECES.max(MAX_POINTERS) as u64 + 1;
        (0..count.min(enough) as u32).for_each(|index| self.add(element, index * element.size()));
    }
}
