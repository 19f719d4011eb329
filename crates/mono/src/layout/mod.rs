//! Sizes, alignments and field offsets.
//!
//! A struct is laid out as C would. Tuples, lambdas and variants order their fields by alignment.

mod enums;

use riddle_base::{Db, DefId, query};
use riddle_hir::{self as hir, LangItem};
use riddle_types::{self as types, Args, ParamEnv, Ty, TyKind};

/// Where the bytes of a concrete type go. A wide pointer is its address, then its metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A multiple of `align`. For an unsized type, where its tail would start if aligned to 1.
    pub size: u64,
    /// For a type that ends in `dyn`, the least that it can be.
    pub align: u32,
    pub is_unsized: bool,
    pub is_uninhabited: bool,
    /// It exceeds [`MAX_SIZE`] or contains itself, and the numbers here mean nothing.
    pub is_too_large: bool,
    /// Some word of it may point into the heap.
    pub has_pointers: bool,
    /// One for a struct, tuple or lambda, one each for an enum, and none for any other type.
    pub variants: Vec<VariantLayout>,
    pub tag: Tag,
    /// Values that it never holds, for an enum around it to use.
    pub niche: Option<Niche>,
}

/// No value is larger, so every offset fits an `i32`.
pub const MAX_SIZE: u64 = (1 << 31) - 1;
/// Only a type that contains itself nests deeper by value.
const MAX_DEPTH: u32 = 512;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantLayout {
    /// In declaration order, which for a struct is also the order in memory.
    pub fields: Vec<FieldLayout>,
    /// It has no room in the layout, and is never built or matched.
    pub is_uninhabited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLayout {
    pub ty: Ty,
    pub offset: u64,
}

/// How the variant of a value is known. Stored values are unsigned integers of `size` bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tag {
    /// It is always this one; 0 for a type that is no enum.
    Single(u32),
    /// Each variant stores its entry of `values`, its truncated discriminant, at offset 0.
    Direct { size: u32, values: Vec<u128> },
    /// Each variant `v` in `first..=last`, other than `dataful`, stores `start + v - first`, which
    /// never wraps, in a place where `dataful` has a field that never holds it.
    Niche { offset: u64, size: u32, dataful: u32, first: u32, last: u32, start: u128 },
}

/// The `size` bytes at `offset` never hold `start..start + count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Niche {
    pub offset: u64,
    pub size: u32,
    pub start: u128,
    pub count: u128,
}

const NULL: Option<Niche> = Some(Niche { offset: 0, size: 8, start: 0, count: 1 });

impl Niche {
    /// Every value of `size` bytes above `largest`.
    fn above(largest: u128, size: u32) -> Option<Niche> {
        let count = (u128::MAX >> (128 - 8 * size)) - largest;
        (count > 0).then(|| Niche { offset: 0, size, start: largest + 1, count })
    }
}

impl Layout {
    fn plain(size: u64, align: u32) -> Self {
        Self {
            size,
            align,
            is_unsized: false,
            is_uninhabited: false,
            is_too_large: false,
            has_pointers: false,
            variants: Vec::new(),
            tag: Tag::Single(0),
            niche: None,
        }
    }

    fn scalar(size: u32, niche: Option<Niche>) -> Self {
        Self { niche, ..Self::plain(size.into(), size) }
    }

    /// Takes on what holding `part` implies, wherever it is.
    fn include(&mut self, part: &Layout) {
        self.align = self.align.max(part.align);
        self.is_too_large |= part.is_too_large;
        self.has_pointers |= part.has_pointers;
    }

    /// Pads the size to the alignment, and keeps it small enough for sums not to overflow.
    fn finish(mut self) -> Self {
        if !self.is_unsized {
            self.size = self.size.next_multiple_of(self.align.into());
        }
        if self.size > MAX_SIZE {
            (self.size, self.is_too_large) = (self.align.into(), true);
        }
        self
    }
}

#[query(on_cycle = infinite)]
pub fn layout(db: &dyn Db, ty: Ty) -> Layout {
    let fields = || types::field_types(db, ParamEnv::CONCRETE, ty, 0);
    let layout = match ty.kind() {
        _ if ty.depth() > MAX_DEPTH => infinite(db, ty),
        TyKind::Bool => Layout::scalar(1, Niche::above(1, 1)),
        TyKind::Char => Layout::scalar(4, Niche::above(char::MAX.into(), 4)),
        TyKind::Int(int) => Layout::scalar(int.bits() / 8, None),
        TyKind::Float(float) => Layout::scalar(float.bits() / 8, None),
        TyKind::FnPtr(_) => Layout::scalar(8, NULL),
        TyKind::Ref(target, _) => Layout { niche: NULL, ..pointer(db, target) },
        TyKind::Ptr(target, _) => pointer(db, target),
        TyKind::Never => Layout { is_uninhabited: true, ..Layout::plain(0, 1) },
        TyKind::Str => Layout { is_unsized: true, ..Layout::plain(0, 1) },
        TyKind::Dyn(_) => Layout { is_unsized: true, has_pointers: true, ..Layout::plain(0, 1) },
        TyKind::Slice(element) => {
            let mut slice = Layout { is_unsized: true, ..Layout::plain(0, 1) };
            slice.include(layout(db, element));
            slice
        }
        TyKind::Array(element, length) => {
            array(layout(db, element), length.as_const().unwrap_or(0))
        }
        TyKind::Tuple(_) | TyKind::Closure(..) => record(db, fields(), Order::LargestFirst, 0),
        TyKind::Adt(def, _) => adt(db, ty, def),
        // A function item has no bytes. The others are not concrete, or have been reported.
        _ => Layout::plain(0, 1),
    };
    layout.finish()
}

fn infinite(_: &dyn Db, _: Ty) -> Layout {
    Layout { is_too_large: true, ..Layout::plain(1, 1) }
}

fn pointer(db: &dyn Db, target: Ty) -> Layout {
    let size = if unsized_tail(db, target).is_some() { 16 } else { 8 };
    Layout { has_pointers: true, ..Layout::plain(size, 8) }
}

fn array(element: &Layout, length: u128) -> Layout {
    let size = length.saturating_mul(element.size.into()).min(u128::from(MAX_SIZE) + 1) as u64;
    let mut array = Layout::plain(size, element.align);
    if length > 0 {
        array.include(element);
        (array.is_uninhabited, array.niche) = (element.is_uninhabited, element.niche);
    }
    array
}

fn adt(db: &dyn Db, ty: Ty, def: DefId) -> Layout {
    let attrs = hir::attrs(db, def);
    let mut layout = match types::adt_def(db, def).is_enum {
        true => enums::layout(db, ty, def),
        false => record(db, types::field_types(db, ParamEnv::CONCRETE, ty, 0), Order::Declared, 0),
    };
    layout.align = layout.align.max(attrs.align.unwrap_or(1));
    match attrs.lang {
        Some(LangItem::NonNull | LangItem::Box) => layout.niche = NULL,
        Some(LangItem::NonZero) if layout.variants[0].fields[0].ty.is_integral() => {
            layout.niche = Some(Niche { offset: 0, size: layout.size as u32, start: 0, count: 1 });
        }
        // Another thread may be writing to it while the enum around it is matched.
        Some(LangItem::UnsafeCell) => layout.niche = None,
        Some(LangItem::MaybeUninit) => {
            (layout.niche, layout.is_uninhabited) = (None, false);
            layout.variants[0].is_uninhabited = false;
        }
        _ => {}
    }
    layout
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Declared,
    LargestFirst,
    /// Fills the padding after a tag.
    SmallestFirst,
}

/// The fields one after another from `start`. The size is not yet padded.
fn record(db: &dyn Db, fields: Args, order: Order, start: u64) -> Layout {
    let mut parts: Vec<_> = fields.iter().map(|&ty| layout(db, ty)).enumerate().collect();
    match order {
        Order::Declared => {}
        Order::LargestFirst => parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.align)),
        Order::SmallestFirst => parts.sort_by_key(|(_, part)| part.align),
    }
    let mut fields: Vec<_> = fields.iter().map(|&ty| FieldLayout { ty, offset: 0 }).collect();
    let mut record = Layout::plain(start, 1);
    for (index, part) in parts {
        let offset = record.size.next_multiple_of(part.align.into());
        fields[index].offset = offset;
        record.include(part);
        record.size = offset + part.size;
        record.is_unsized |= part.is_unsized;
        record.is_uninhabited |= part.is_uninhabited;
        if let Some(niche) =
            part.niche.filter(|niche| record.niche.is_none_or(|best| niche.count > best.count))
        {
            record.niche = Some(Niche { offset: offset + niche.offset, ..niche });
        }
    }
    record.variants.push(VariantLayout { fields, is_uninhabited: record.is_uninhabited });
    record
}

/// The `str`, slice or `dyn` type that an unsized type ends in; `None` if it is sized.
pub fn unsized_tail(db: &dyn Db, ty: Ty) -> Option<Ty> {
    match ty.kind() {
        TyKind::Str | TyKind::Slice(_) | TyKind::Dyn(_) => Some(ty),
        TyKind::Adt(..) if !types::is_sized(db, ParamEnv::CONCRETE, ty) => {
            unsized_tail(db, *types::field_types(db, ParamEnv::CONCRETE, ty, 0).last()?)
        }
        _ => None,
    }
}
