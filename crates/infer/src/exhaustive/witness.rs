//! Writes a value that no arm matches as a pattern.

use ra_ap_rustc_pattern_analysis::constructor::{self, Constructor, Slice, SliceKind};
use ra_ap_rustc_pattern_analysis::pat::WitnessPat;
use riddle_base::DefId;
use riddle_hir::{self as hir, LangItem, Shape};
use riddle_types::{Ty, TyKind};

use super::usefulness::{Context, array_length};
use crate::IntRange;

impl Context<'_> {
    pub(super) fn show(&self, witness: &WitnessPat<Self>) -> String {
        let parts: Vec<String> = witness.iter_fields().map(|part| self.show(part)).collect();
        let ty = *witness.ty();
        match (witness.ctor(), ty.kind()) {
            (Constructor::Bool(value), _) => value.to_string(),
            (Constructor::IntRange(range), _) => show_range(*range, ty),
            (Constructor::Str(text), _) => format!("{text:?}"),
            (Constructor::Ref, TyKind::Ref(_, mutability)) if mutability.is_mut() => {
                format!("&mut {}", parts.concat())
            }
            (Constructor::Ref, _) => format!("&{}", parts.concat()),
            (Constructor::Slice(slice), _) => show_slice(*slice, array_length(ty), parts),
            (Constructor::Struct, TyKind::Adt(def, _)) => self.show_variant(def, 0, &parts),
            (Constructor::Variant(index), TyKind::Adt(def, _)) => {
                self.show_variant(def, *index, &parts)
            }
            (Constructor::Struct, _) if parts.len() == 1 => format!("({},)", parts[0]),
            (Constructor::Struct, _) => format!("({})", parts.join(", ")),
            _ => "_".to_owned(),
        }
    }

    fn show_variant(&self, def: DefId, index: usize, parts: &[String]) -> String {
        let adt = hir::adt(self.db, def);
        let variant = &adt.variants[index];
        let is_in_prelude =
            matches!(hir::as_lang_item(self.db, def), Some(LangItem::Option | LangItem::Result));
        let name = match adt.is_enum && !is_in_prelude {
            true => format!("{}::{}", def.name(), variant.name.symbol),
            false => variant.name.symbol.to_string(),
        };
        match variant.shape {
            Shape::Unit => name,
            Shape::Tuple => format!("{name}({})", parts.join(", ")),
            Shape::Record => {
                let mut fields: Vec<_> = (variant.fields.iter().zip(parts))
                    .filter(|(_, part)| *part != "_")
                    .map(|(field, part)| format!("{}: {part}", field.name.symbol))
                    .collect();
                if fields.len() < parts.len() {
                    fields.push("..".to_owned());
                }
                format!("{name} {{ {} }}", fields.join(", "))
            }
        }
    }
}

fn show_slice(slice: Slice, length: Option<usize>, mut parts: Vec<String>) -> String {
    // The kind of a slice is private, but it can be told by comparing with each candidate.
    let count = parts.len();
    let has_rest_at =
        |&front: &usize| slice == Slice::new(length, SliceKind::VarLen(front, count - front));
    if let Some(front) = (0..=count).find(has_rest_at).filter(|_| length != Some(count)) {
        parts.insert(front, "..".to_owned());
    }
    format!("[{}]", parts.join(", "))
}

fn show_range(range: constructor::IntRange, ty: Ty) -> String {
    let low = range.lo.as_finite_uint().unwrap_or(0);
    let high = range.hi.as_finite_uint().map_or(u128::MAX, |end| end - 1);
    let whole = IntRange::of(ty);
    let show = |rank: u128| {
        let bits = IntRange::convert(ty, rank);
        match ty.kind() {
            TyKind::Char => format!("{:?}", char::from_u32(bits as u32).unwrap_or_default()),
            _ if whole.is_some_and(|whole| whole.high == rank) => format!("{ty}::MAX"),
            TyKind::Int(int) if int.is_signed() && bits as i128 == int.min() => {
                format!("{ty}::MIN")
            }
            TyKind::Int(int) if int.is_signed() => (bits as i128).to_string(),
            _ => bits.to_string(),
        }
    };
    if whole == Some(IntRange { low, high }) {
        "_".to_owned()
    } else if low == high {
        show(low)
    } else {
        format!("{}..={}", show(low), show(high))
    }
}
