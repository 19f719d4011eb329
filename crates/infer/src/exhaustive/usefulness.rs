//! Describes Riddle's types and patterns to the usefulness algorithm.

use std::fmt;

use ra_ap_rustc_pattern_analysis::constructor::{
    self, Constructor, ConstructorSet, MaybeInfiniteInt, OpaqueId, RangeEnd, Slice, SliceKind,
    VariantVisibility,
};
use ra_ap_rustc_pattern_analysis::pat::DeconstructedPat;
use ra_ap_rustc_pattern_analysis::usefulness::{
    PlaceValidity, Usefulness, compute_match_usefulness,
};
use ra_ap_rustc_pattern_analysis::{MatchArm, PatCx, PrivateUninhabitedField};
use riddle_base::{Db, DefId, Span, Symbol};
use riddle_hir::{self as hir, Literal};
use riddle_types::{self as types, Args, ParamEnv, Ty, TyKind};

use super::Row;
use crate::{Constant, IntRange, Pattern, PatternKind};

/// How many combinations of cases may be tried for one match, and how many more for each arm.
const COMBINATIONS: usize = 100_000;
const COMBINATIONS_PER_ARM: usize = 200;

pub(super) struct Verdict {
    /// Patterns for values that no row matches, as source text.
    pub missing: Vec<String>,
    pub unreachable: Vec<Span>,
}

/// `None` if the patterns are too complex.
pub(super) fn analyze(db: &dyn Db, owner: DefId, ty: Ty, rows: &[Row]) -> Option<Verdict> {
    let context = Context { db, env: types::param_env(db, owner) };
    let patterns: Vec<_> = rows.iter().map(|row| context.deconstruct(&row.0)).collect();
    let arms: Vec<_> = (patterns.iter().zip(rows))
        .map(|(pat, row)| MatchArm { pat, has_guard: row.1, arm_data: () })
        .collect();
    let limit = COMBINATIONS + COMBINATIONS_PER_ARM * rows.len();
    let report = compute_match_usefulness(&context, &arms, ty, PlaceValidity::ValidOnly, limit);
    let report = report.ok()?;

    let mut unreachable = Vec::new();
    for (arm, usefulness) in &report.arm_usefulness {
        match usefulness {
            Usefulness::Redundant(_) => unreachable.push(*arm.pat.data()),
            Usefulness::Useful(parts) => unreachable.extend(parts.iter().map(|it| *it.0.data())),
        }
    }
    let missing = report.non_exhaustiveness_witnesses.iter().map(|it| context.show(it)).collect();
    Some(Verdict { missing, unreachable })
}

pub(super) struct Context<'a> {
    pub db: &'a dyn Db,
    env: ParamEnv,
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Context")
    }
}

fn ranks(low: u128, high: u128) -> constructor::IntRange {
    let [low, high] = [low, high].map(MaybeInfiniteInt::new_finite_uint);
    constructor::IntRange::from_range(low, high, RangeEnd::Included)
}

pub(super) fn array_length(ty: Ty) -> Option<usize> {
    let TyKind::Array(_, length) = ty.kind() else { return None };
    length.as_const().map(|length| length as usize)
}

impl Context<'_> {
    fn deconstruct(&self, pattern: &Pattern) -> DeconstructedPat<Self> {
        let mut parts: Vec<(usize, &Pattern)> = Vec::new();
        let constructor = match &pattern.kind {
            PatternKind::Wild | PatternKind::Binding { subpattern: None, .. } => {
                Constructor::Wildcard
            }
            PatternKind::Binding { subpattern: Some(inner), .. } => return self.deconstruct(inner),
            // Nothing can test a bare `str`, and a reference to one has no `Ref` constructor.
            PatternKind::Deref(inner) if inner.ty == Ty::str() => Constructor::Wildcard,
            PatternKind::Deref(inner) => {
                parts.push((0, inner));
                Constructor::Ref
            }
            PatternKind::Fields { variant, fields } => {
                parts.extend(fields.iter().map(|(index, field)| (*index as usize, field)));
                variant.map_or(Constructor::Struct, |index| Constructor::Variant(index as usize))
            }
            PatternKind::Range(range) if pattern.ty == Ty::bool() => {
                Constructor::Bool(range.low == 1)
            }
            PatternKind::Range(range) => Constructor::IntRange(ranks(range.low, range.high)),
            PatternKind::Equals(Constant::Literal { value: Literal::Str(text), .. }) => {
                Constructor::Str(*text)
            }
            PatternKind::Equals(_) | PatternKind::Between { .. } => {
                Constructor::Opaque(OpaqueId::new())
            }
            PatternKind::Slice { prefix, rest, suffix } => {
                parts.extend(prefix.iter().chain(suffix).enumerate());
                let kind = match rest {
                    Some(_) => SliceKind::VarLen(prefix.len(), suffix.len()),
                    None => SliceKind::FixedLen(parts.len()),
                };
                Constructor::Slice(Slice::new(array_length(pattern.ty), kind))
            }
            PatternKind::Or(alternatives) => {
                parts.extend(alternatives.iter().enumerate());
                Constructor::Or
            }
        };
        let arity = match constructor {
            Constructor::Or => parts.len(),
            _ => self.ctor_arity(&constructor, &pattern.ty),
        };
        let parts = parts.iter().map(|&(index, part)| self.deconstruct(part).at_index(index));
        DeconstructedPat::new(constructor, parts.collect(), arity, pattern.ty, pattern.span)
    }

    fn part_types(&self, constructor: &Constructor<Self>, ty: Ty) -> Args {
        match *constructor {
            Constructor::Struct => types::field_types(self.db, self.env, ty, 0),
            Constructor::Variant(index) => types::field_types(self.db, self.env, ty, index),
            Constructor::Ref => ty.children(),
            Constructor::Slice(slice) => {
                Ty::list(std::iter::repeat_n(ty.children()[0], slice.arity()))
            }
            _ => &[],
        }
    }

    fn variants(&self, ty: Ty, count: usize) -> ConstructorSet<Self> {
        let visibility = |index| {
            let fields = types::field_types(self.db, self.env, ty, index);
            match fields.iter().any(|&field| types::is_uninhabited(self.db, field)) {
                true => VariantVisibility::Empty,
                false => VariantVisibility::Visible,
            }
        };
        match count {
            0 => ConstructorSet::NoConstructors,
            _ => ConstructorSet::Variants {
                variants: (0..count).map(visibility).collect(),
                non_exhaustive: false,
            },
        }
    }
}

impl PatCx for Context<'_> {
    type Ty = Ty;
    type Error = ();
    type VariantIdx = usize;
    type StrLit = Symbol;
    type ArmData = ();
    type PatData = Span;

    fn is_exhaustive_patterns_feature_on(&self) -> bool {
        false
    }

    fn ctor_arity(&self, constructor: &Constructor<Self>, ty: &Ty) -> usize {
        self.part_types(constructor, *ty).len()
    }

    fn ctor_sub_tys(
        &self,
        constructor: &Constructor<Self>,
        ty: &Ty,
    ) -> impl ExactSizeIterator<Item = (Ty, PrivateUninhabitedField)> {
        self.part_types(constructor, *ty).iter().map(|&ty| (ty, PrivateUninhabitedField(false)))
    }

    fn ctors_for_ty(&self, &ty: &Ty) -> Result<ConstructorSet<Self>, ()> {
        Ok(match ty.kind() {
            TyKind::Bool => ConstructorSet::Bool,
            TyKind::Char => ConstructorSet::Integers {
                range_1: ranks(0, 0xD7FF),
                range_2: Some(ranks(0xE000, char::MAX.into())),
            },
            TyKind::Int(_) => {
                let whole = IntRange::of(ty).ok_or(())?;
                ConstructorSet::Integers { range_1: ranks(whole.low, whole.high), range_2: None }
            }
            TyKind::Never => ConstructorSet::NoConstructors,
            // String literals are constructors of the reference itself, so it cannot be listed.
            TyKind::Ref(target, _) if target == Ty::str() => ConstructorSet::Unlistable,
            TyKind::Ref(..) => ConstructorSet::Ref,
            TyKind::Array(element, _) | TyKind::Slice(element) => ConstructorSet::Slice {
                array_len: array_length(ty),
                subtype_is_empty: types::is_uninhabited(self.db, element),
            },
            TyKind::Adt(def, _) if hir::adt(self.db, def).is_enum => {
                self.variants(ty, hir::adt(self.db, def).variants.len())
            }
            TyKind::Adt(..) | TyKind::Tuple(_) => {
                ConstructorSet::Struct { empty: types::is_uninhabited(self.db, ty) }
            }
            _ => ConstructorSet::Unlistable,
        })
    }

    fn write_variant_name(
        f: &mut fmt::Formatter<'_>,
        _: &Constructor<Self>,
        ty: &Ty,
    ) -> fmt::Result {
        write!(f, "{ty}")
    }

    fn bug(&self, _: fmt::Arguments<'_>) {}

    fn complexity_exceeded(&self) -> Result<(), ()> {
        Err(())
    }

    fn match_may_contain_deref_pats(&self) -> bool {
        false
    }

    fn report_mixed_deref_pat_ctors(&self, _: &DeconstructedPat<Self>, _: &DeconstructedPat<Self>) {
    }
}
