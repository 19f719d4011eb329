//! Lays out an enum with a tag, or without one where a field has values to spare.

use riddle_base::{Db, DefId};
use riddle_hir::{self as hir, AttrFlags};
use riddle_types::{self as types, Args, IntTy, ParamEnv, Ty};

use super::{Layout, Niche, Order, Tag, record};

pub(super) fn layout(db: &dyn Db, ty: Ty, def: DefId) -> Layout {
    let count = types::adt_def(db, def).variants.len();
    let fields: Vec<Args> =
        (0..count).map(|index| types::field_types(db, ParamEnv::CONCRETE, ty, index)).collect();
    let packed: Vec<Layout> =
        fields.iter().map(|&fields| record(db, fields, Order::LargestFirst, 0)).collect();
    let inhabited: Vec<u32> =
        (0..).zip(&packed).filter(|(_, it)| !it.is_uninhabited).map(|(index, _)| index).collect();

    let attrs = hir::attrs(db, def);
    let c_int = attrs.has(AttrFlags::REPR_C).then_some(IntTy::I32);
    let declared = attrs.repr.and_then(IntTy::from_primitive).or(c_int);
    match inhabited[..] {
        [] => Layout { is_uninhabited: true, ..overlay(packed, Tag::Single(0), None) },
        [only] if declared.is_none() => {
            let niche = packed[only as usize].niche;
            overlay(packed, Tag::Single(only), niche)
        }
        _ => {
            let tagged = tagged(db, &fields, types::discriminants(db, def), declared);
            let filled = declared.is_none().then(|| fill_niche(packed, &inhabited)).flatten();
            filled.filter(|filled| filled.size < tagged.size).unwrap_or(tagged)
        }
    }
}

/// Puts the variants in one place.
fn overlay(variants: Vec<Layout>, tag: Tag, niche: Option<Niche>) -> Layout {
    let mut whole = Layout { tag, niche, ..Layout::plain(0, 1) };
    for mut variant in variants {
        if !variant.is_uninhabited {
            whole.include(&variant);
            whole.size = whole.size.max(variant.size);
        }
        whole.variants.append(&mut variant.variants);
    }
    whole.finish()
}

fn tagged(db: &dyn Db, fields: &[Args], discriminants: &[i128], declared: Option<IntTy>) -> Layout {
    let holds_all =
        |int: &IntTy| discriminants.iter().all(|&value| int.extend(value as u128) == value as u128);
    let smallest = [IntTy::U8, IntTy::I8, IntTy::U16, IntTy::I16, IntTy::U32, IntTy::I32]
        .into_iter()
        .find(holds_all);
    let size = declared.or(smallest).unwrap_or(IntTy::I64).bits() / 8;
    let mask = u128::MAX >> (128 - 8 * size);
    let values: Vec<u128> = discriminants.iter().map(|&value| value as u128 & mask).collect();
    let niche = Niche::above(values.iter().copied().max().unwrap_or(0), size);

    let order = if declared.is_some() { Order::Declared } else { Order::SmallestFirst };
    let variant = |&fields: &Args| {
        let variant = record(db, fields, order, size.into());
        Layout { align: variant.align.max(size), ..variant }
    };
    overlay(fields.iter().map(variant).collect(), Tag::Direct { size, values }, niche)
}

/// Keeps the largest variant as it is, and fits each other one before or after its niche.
fn fill_niche(mut variants: Vec<Layout>, inhabited: &[u32]) -> Option<Layout> {
    let rank = |&index: &u32| {
        let variant = &variants[index as usize];
        (variant.size, variant.niche.map(|niche| niche.count))
    };
    let dataful = inhabited.iter().copied().max_by_key(rank)?;
    let niche = variants[dataful as usize].niche?;
    let others = || inhabited.iter().copied().filter(|&index| index != dataful);
    let (first, last) = (others().next()?, others().next_back()?);
    let used = u128::from(last - first) + 1;
    let spare = niche.count.checked_sub(used)?;

    for index in others() {
        let variant = &mut variants[index as usize];
        if variant.size > niche.offset {
            let shift =
                (niche.offset + u64::from(niche.size)).next_multiple_of(variant.align.into());
            variant.size += shift;
            variant.variants[0].fields.iter_mut().for_each(|field| field.offset += shift);
        }
    }
    let Niche { offset, size, start, .. } = niche;
    let left = (spare > 0).then(|| Niche { start: start + used, count: spare, ..niche });
    Some(overlay(variants, Tag::Niche { offset, size, dataful, first, last, start }, left))
}
