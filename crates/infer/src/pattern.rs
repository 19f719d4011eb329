//! Patterns with their types, implicit dereferences and constants made explicit.
//!
//! Exhaustiveness, capture analysis and MIR building all read this one form.

mod constant;

use riddle_base::{Db, DefKind, Span};
use riddle_hir::{
    self as hir, BindingId, Body, ExprId, ExprKind, Literal, PatId, PatKind, PatList, UnaryOp,
};
use riddle_types::{Fold, Ty, TyKind, TypeHooks};

use crate::{BindingMode, Inference, ItemRef};

#[derive(Clone, Debug)]
pub struct Pattern {
    /// The type of the place that it is tried against.
    pub ty: Ty,
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wild,
    Binding {
        binding: BindingId,
        mode: BindingMode,
        subpattern: Option<Box<Pattern>>,
    },
    Deref(Box<Pattern>),
    /// A tuple or struct, or with a `variant`, an enum. Fields that are left out match anything.
    Fields {
        variant: Option<u32>,
        fields: Vec<(u32, Pattern)>,
    },
    /// Integers, `char`s or `bool`s.
    Range(IntRange),
    /// A string, a float, or a constant that is compared with `==`.
    Equals(Constant),
    /// A range whose ends are not known integers.
    Between {
        start: Option<Constant>,
        end: Option<Constant>,
        inclusive: bool,
    },
    Slice {
        prefix: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        suffix: Vec<Pattern>,
    },
    Or(Vec<Pattern>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Literal { value: Literal, negated: bool },
    Item(ItemRef),
}

/// The values `low..=high`, as ranks: numbers that are ordered as the values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IntRange {
    pub low: u128,
    pub high: u128,
}

impl IntRange {
    /// Every value of an integer type, `char` or `bool`.
    pub fn of(ty: Ty) -> Option<IntRange> {
        let (low, high) = match ty.kind() {
            TyKind::Bool => (0, 1),
            TyKind::Char => (0, char::MAX.into()),
            TyKind::Int(int) => (int.min() as u128, int.max()),
            _ => return None,
        };
        Some(IntRange { low: Self::convert(ty, low), high: Self::convert(ty, high) })
    }

    pub fn single(rank: u128) -> IntRange {
        IntRange { low: rank, high: rank }
    }

    /// Turns a sign-extended value into its rank, and a rank back into its value.
    pub fn convert(ty: Ty, bits: u128) -> u128 {
        let is_signed = matches!(ty.kind(), TyKind::Int(int) if int.is_signed());
        bits ^ (u128::from(is_signed) << 127)
    }
}

impl Pattern {
    pub fn new(db: &dyn Db, body: &Body, inference: &Inference, pat: PatId) -> Pattern {
        Lowering { db, body, inference, nesting: 0 }.pattern(pat)
    }

    /// Visits this pattern and all inside it, in source order.
    pub fn walk<'p>(&'p self, visit: &mut impl FnMut(&'p Pattern)) {
        visit(self);
        match &self.kind {
            PatternKind::Binding { subpattern: Some(inner), .. } | PatternKind::Deref(inner) => {
                inner.walk(visit);
            }
            PatternKind::Fields { fields, .. } => fields.iter().for_each(|it| it.1.walk(visit)),
            PatternKind::Slice { prefix, rest, suffix } => {
                prefix.iter().chain(rest.as_deref()).chain(suffix).for_each(|it| it.walk(visit));
            }
            PatternKind::Or(alternatives) => alternatives.iter().for_each(|it| it.walk(visit)),
            _ => {}
        }
    }

    pub fn any(&self, test: impl Fn(&Pattern) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |pattern| found |= test(pattern));
        found
    }

    /// Whether this pattern itself, leaving aside those inside it, looks at the value.
    pub fn is_test(&self) -> bool {
        match &self.kind {
            PatternKind::Wild | PatternKind::Binding { .. } | PatternKind::Deref(_) => false,
            PatternKind::Or(_) => false,
            PatternKind::Fields { variant, .. } => variant.is_some(),
            PatternKind::Slice { prefix, rest, suffix } => {
                let fits_any_length = rest.is_some() && prefix.is_empty() && suffix.is_empty();
                matches!(self.ty.kind(), TyKind::Slice(_)) && !fits_any_length
            }
            PatternKind::Range(_) | PatternKind::Equals(_) | PatternKind::Between { .. } => true,
        }
    }
}

struct Lowering<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    inference: &'a Inference,
    /// How many constants are being read as patterns, each named in the one before.
    nesting: u32,
}

impl Lowering<'_> {
    fn pattern(&self, pat: PatId) -> Pattern {
        let (ty, span) = (self.inference.pat_ty(pat), self.body[pat].span);
        let innermost = Pattern { ty, kind: self.kind(pat, ty, span), span };
        self.inference.pat_derefs(pat).iter().rfold(innermost, |inner, &ty| Pattern {
            ty,
            kind: PatternKind::Deref(Box::new(inner)),
            span,
        })
    }

    fn patterns(&self, pats: &[PatId]) -> Vec<Pattern> {
        pats.iter().map(|&pat| self.pattern(pat)).collect()
    }

    fn boxed(&self, pat: PatId) -> Box<Pattern> {
        Box::new(self.pattern(pat))
    }

    fn kind(&self, pat: PatId, ty: Ty, span: Span) -> PatternKind {
        let item = self.inference.pat_item(pat);
        let binding = |binding, subpattern: Option<PatId>| PatternKind::Binding {
            binding,
            mode: self.inference.binding_mode(pat),
            subpattern: subpattern.map(|inner| self.boxed(inner)),
        };
        match (&self.body[pat].kind, item) {
            (PatKind::TupleStruct(_, list), Some(item)) => {
                let count = hir::variant(self.db, item.def).1.fields.len();
                self.fields(item, self.positional(list, count))
            }
            (PatKind::Struct { fields, .. }, Some(item)) => {
                let indices = self.inference.pattern_fields(pat).iter().copied();
                self.fields(item, indices.zip(fields.iter().map(|it| self.pattern(it.1))).collect())
            }
            (_, Some(item)) if item.def.kind() == DefKind::Const => {
                self.constant(Constant::Item(item), ty, span)
            }
            (_, Some(item)) => self.fields(item, Vec::new()),
            (&PatKind::Binding { binding: id, subpattern }, _) => binding(id, subpattern),
            (&PatKind::VariantOrBinding(id), _) => binding(id, None),
            (PatKind::Tuple(list), _) => PatternKind::Fields {
                variant: None,
                fields: self.positional(list, ty.children().len()),
            },
            (&PatKind::Ref(_, inner), _) => PatternKind::Deref(self.boxed(inner)),
            (&PatKind::Literal(expr), _) => match self.constant_of(expr) {
                Some(constant) => self.constant(constant, ty, span),
                None => PatternKind::Wild,
            },
            (&PatKind::Range { start, end, inclusive }, _) => {
                let [start, end] = [start, end].map(|end| self.constant_of(end?));
                let between = PatternKind::Between { start, end, inclusive };
                self.int_range(start, end, inclusive, ty).map_or(between, PatternKind::Range)
            }
            (PatKind::Slice { prefix, rest, suffix }, _) => PatternKind::Slice {
                prefix: self.patterns(prefix),
                rest: rest.map(|rest| self.boxed(rest)),
                suffix: self.patterns(suffix),
            },
            (PatKind::Or(alternatives), _) => PatternKind::Or(self.patterns(alternatives)),
            _ => PatternKind::Wild,
        }
    }

    fn fields(&self, item: ItemRef, fields: Vec<(u32, Pattern)>) -> PatternKind {
        let is_variant = item.def.kind() == DefKind::Variant;
        let variant = is_variant.then(|| hir::variant(self.db, item.def).0 as u32);
        PatternKind::Fields { variant, fields }
    }

    fn positional(&self, list: &PatList, count: usize) -> Vec<(u32, Pattern)> {
        let skipped = count.saturating_sub(list.pats.len()) as u32;
        let position = |index| match list.rest {
            Some(rest) if index >= rest => index + skipped,
            _ => index,
        };
        (0..).zip(&list.pats).map(|(index, &pat)| (position(index), self.pattern(pat))).collect()
    }

    fn constant_of(&self, expr: ExprId) -> Option<Constant> {
        match self.body[expr].kind {
            ExprKind::Literal(value) => Some(Constant::Literal { value, negated: false }),
            ExprKind::Unary(UnaryOp::Neg, inner) => match self.body[inner].kind {
                ExprKind::Literal(value) => Some(Constant::Literal { value, negated: true }),
                _ => None,
            },
            _ => self.inference.item(expr).map(Constant::Item),
        }
    }

    fn constant(&self, constant: Constant, ty: Ty, span: Span) -> PatternKind {
        if let Some(rank) = self.rank(constant, ty) {
            return PatternKind::Range(IntRange::single(rank));
        }
        match (constant, ty.pointee()) {
            (Constant::Literal { value: Literal::ByteStr(bytes), .. }, Some(sequence)) => {
                let byte = |&byte: &u8| {
                    let kind = PatternKind::Range(IntRange::single(byte.into()));
                    Pattern { ty: Ty::u8(), kind, span }
                };
                let prefix = bytes.iter().map(byte).collect();
                let kind = PatternKind::Slice { prefix, rest: None, suffix: Vec::new() };
                PatternKind::Deref(Box::new(Pattern { ty: sequence, kind, span }))
            }
            (Constant::Item(item), None) if let Some(kind) = self.spelt_out(item, span) => kind,
            _ => PatternKind::Equals(constant),
        }
    }

    fn rank(&self, constant: Constant, ty: Ty) -> Option<u128> {
        IntRange::of(ty)?;
        let bits = match constant {
            Constant::Literal { value: Literal::Bool(value), .. } => value.into(),
            Constant::Literal { value: Literal::Char(value), .. } => value.into(),
            Constant::Literal { value: Literal::Int(value, _), negated } => {
                if negated {
                    value.wrapping_neg()
                } else {
                    value
                }
            }
            Constant::Item(item) if !item.args.has_params() => {
                (self.db.hooks::<TypeHooks>().eval_const)(self.db, item.def, item.args)?
            }
            _ => return None,
        };
        let extended = if let TyKind::Int(int) = ty.kind() { int.extend(bits) } else { bits };
        Some(IntRange::convert(ty, extended))
    }

    /// An empty range comes out with `low` above `high`.
    fn int_range(
        &self,
        start: Option<Constant>,
        end: Option<Constant>,
        inclusive: bool,
        ty: Ty,
    ) -> Option<IntRange> {
        let whole = IntRange::of(ty)?;
        let low = start.map_or(Some(whole.low), |start| self.rank(start, ty))?;
        let Some(end) = end else { return Some(IntRange { low, high: whole.high }) };
        let high = self.rank(end, ty)?.checked_sub((!inclusive).into());
        Some(high.map_or(IntRange { low: 1, high: 0 }, |high| IntRange { low, high }))
    }
}
