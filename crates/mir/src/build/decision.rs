//! Compiles patterns to switches.
//!
//! The first candidate picks a test. As many candidates as follow it and need the same test are
//! sorted by its outcome, and each group is compiled in turn. A group that fails falls back to the
//! candidates that were left over. No candidate is ever copied into two groups, so the code stays
//! linear in the size of the patterns.

use std::collections::VecDeque;

use indexmap::IndexMap;
use riddle_base::{Span, sym};
use riddle_hir::{self as hir, BindingId, LangItem};
use riddle_infer::{BindingMode, Constant, IntRange, Pattern, PatternKind};
use riddle_types::{Ty, TyKind};
use rustc_hash::FxBuildHasher;

use super::Builder;
use super::access::Change;
use super::bind::Scrutinee;
use crate::{
    Argument, BinaryOp, Block, BodyBuilder, BorrowKind, Callee, ConstKind, Operand, Place,
    ProjectionKind, Rvalue, TerminatorKind,
};

pub(super) struct Decision {
    /// For each pattern, the ways in which it can match.
    pub leaves: Vec<Vec<Leaf>>,
    pub tested: Vec<Place>,
    guarded: Vec<bool>,
    span: Span,
}

/// An empty block that is reached when a pattern has matched.
pub(super) struct Leaf {
    pub block: Block,
    pub bindings: Vec<Bind>,
    /// Where to go if the guard is false.
    pub otherwise: Option<Block>,
}

#[derive(Clone, Copy)]
pub(super) struct Bind {
    pub binding: BindingId,
    pub mode: BindingMode,
    pub place: Place,
    pub span: Span,
}

/// A pattern, or one of its alternatives, that may yet match.
#[derive(Clone, Default)]
struct Candidate<'p> {
    row: usize,
    tests: VecDeque<(Place, &'p Pattern)>,
    /// Or-patterns wait until all that is certain has been tested.
    choices: VecDeque<(Place, &'p [Pattern])>,
    bindings: Vec<Bind>,
}

type Candidates<'p> = VecDeque<Candidate<'p>>;

impl<'p> Candidate<'p> {
    fn add(&mut self, place: Place, pattern: &'p Pattern) {
        match pattern.is_test() {
            true => self.tests.push_back((place, pattern)),
            false => self.add_parts(place, pattern),
        }
    }

    /// Adds what remains of `pattern` once its own test has passed.
    fn add_parts(&mut self, place: Place, pattern: &'p Pattern) {
        match &pattern.kind {
            PatternKind::Binding { binding, mode, subpattern } => {
                // The parts are bound first, since the whole may be moved.
                subpattern.iter().for_each(|inner| self.add(place, inner));
                self.bindings.push(Bind {
                    binding: *binding,
                    mode: *mode,
                    place,
                    span: pattern.span,
                });
            }
            PatternKind::Deref(inner) => self.add(place.deref(inner.ty), inner),
            PatternKind::Fields { variant, fields } => {
                for (field, part) in
                    fields.iter().filter(|it| !matches!(it.1.kind, PatternKind::Wild))
                {
                    let kind = match *variant {
                        Some(variant) => ProjectionKind::VariantField { variant, field: *field },
                        None => ProjectionKind::Field(*field),
                    };
                    self.add(place.project(kind, part.ty), part);
                }
            }
            PatternKind::Slice { prefix, rest, suffix } => {
                let (front, back) = (prefix.len() as u32, suffix.len() as u32);
                for (index, part) in (0..).zip(prefix) {
                    self.add(place.project(ProjectionKind::Element(index), part.ty), part);
                }
                if let Some(part) = rest {
                    self.add(
                        place.project(ProjectionKind::Subslice { front, back }, part.ty),
                        part,
                    );
                }
                let length = pattern.ty.children().get(1).and_then(|length| length.as_const());
                for (offset, part) in (1..=back).rev().zip(suffix) {
                    let kind = match length {
                        Some(length) => ProjectionKind::Element(length as u32 - offset),
                        None => ProjectionKind::ElementFromEnd { offset, min_length: front + back },
                    };
                    self.add(place.project(kind, part.ty), part);
                }
            }
            PatternKind::Or(alternatives) => self.choices.push_back((place, alternatives)),
            _ => {}
        }
    }

    /// Removes the test of `place` and returns its outcome, if it is one that a switch can make.
    fn take_case(&mut self, place: Place) -> Option<u128> {
        let index = self.tests.iter().position(|test| test.0 == place)?;
        let pattern = self.tests[index].1;
        let case = case_of(pattern)?;
        self.tests.remove(index);
        self.add_parts(place, pattern);
        Some(case)
    }
}

/// The one variant, value or length that `pattern` asks for.
fn case_of(pattern: &Pattern) -> Option<u128> {
    match &pattern.kind {
        PatternKind::Fields { variant, .. } => variant.map(u128::from),
        PatternKind::Range(range) if range.low == range.high => {
            Some(IntRange::convert(pattern.ty, range.low))
        }
        PatternKind::Slice { prefix, rest: None, .. } => Some(prefix.len() as u128),
        _ => None,
    }
}

fn binds(alternatives: &[Pattern]) -> bool {
    alternatives.iter().any(|it| it.any(|part| matches!(part.kind, PatternKind::Binding { .. })))
}

/// Replaces the first candidate by its alternatives, for as long as they are all that it has left.
/// Several choices that bind nothing stay, since they can be tested in turn with no multiplying.
fn split_front(candidates: &mut Candidates<'_>) {
    while let Some(first) = candidates.front_mut()
        && first.tests.is_empty()
        && first.choices.front().is_some_and(|it| first.choices.len() == 1 || binds(it.1))
        && let Some((place, alternatives)) = first.choices.pop_front()
        && let Some(first) = candidates.pop_front()
    {
        for alternative in alternatives.iter().rev() {
            let mut candidate = first.clone();
            let outer = std::mem::take(&mut candidate.bindings);
            candidate.add(place, alternative);
            candidate.bindings.extend(outer);
            candidates.push_front(candidate);
        }
    }
}

impl Builder<'_> {
    /// Tries each pattern, with whether it has a guard, and carries on where none has matched.
    pub(super) fn decide<'p>(
        &mut self,
        scrutinee: Scrutinee,
        rows: impl IntoIterator<Item = (&'p Pattern, bool)>,
    ) -> Decision {
        let Scrutinee { place, span } = scrutinee;
        let mut decision =
            Decision { leaves: Vec::new(), tested: Vec::new(), guarded: Vec::new(), span };
        let mut candidates = Candidates::new();
        for (row, (pattern, guarded)) in rows.into_iter().enumerate() {
            let mut candidate = Candidate { row, ..Candidate::default() };
            candidate.add(place, pattern);
            candidates.push_back(candidate);
            decision.leaves.push(Vec::new());
            decision.guarded.push(guarded);
        }
        if place.projections.iter().any(|step| matches!(step.kind, ProjectionKind::Index(_))) {
            // The bounds check was a test too.
            decision.tested.push(place);
        }
        self.try_candidates(candidates, &mut decision);
        decision
    }

    fn try_candidates(&mut self, mut candidates: Candidates<'_>, decision: &mut Decision) {
        loop {
            split_front(&mut candidates);
            let Some(first) = candidates.front() else { return };
            self.out.span = decision.span;
            let fallback = self.out.new_block();
            if let Some(&(place, pattern)) = first.tests.front() {
                if !decision.tested.iter().rev().take(8).any(|&known| known == place) {
                    decision.tested.push(place);
                }
                match case_of(pattern) {
                    Some(_) => self.switch(place, &mut candidates, fallback, decision),
                    None => self.try_first(&mut candidates, fallback, decision),
                }
            } else if !first.choices.is_empty() {
                self.try_first(&mut candidates, fallback, decision);
            } else if let Some(Candidate { row, bindings, .. }) = candidates.pop_front() {
                let otherwise = decision.guarded[row].then_some(fallback);
                decision.leaves[row].push(Leaf { block: self.out.block, bindings, otherwise });
                if otherwise.is_none() {
                    candidates.clear();
                }
            }
            self.out.block = fallback;
        }
    }

    /// Makes those tests of the first candidate that no other can share.
    fn try_first(
        &mut self,
        candidates: &mut Candidates<'_>,
        fallback: Block,
        decision: &mut Decision,
    ) {
        let Some(mut first) = candidates.pop_front() else { return };
        if let Some((place, pattern)) = first.tests.pop_front() {
            self.compare(place, pattern, fallback, decision.span);
            first.add_parts(place, pattern);
        } else if let Some((place, alternatives)) = first.choices.pop_front() {
            let scrutinee = Scrutinee { place, span: decision.span };
            let inner = self.decide(scrutinee, alternatives.iter().map(|it| (it, false)));
            self.out.goto(fallback);
            let success = self.out.new_block();
            for leaf in inner.leaves.iter().flatten() {
                self.out.block = leaf.block;
                self.out.goto(success);
            }
            self.out.block = success;
            decision.tested.extend(inner.tested);
        }
        self.try_candidates([first].into(), decision);
        self.out.goto(fallback);
    }

    fn switch(
        &mut self,
        place: Place,
        candidates: &mut Candidates<'_>,
        fallback: Block,
        decision: &mut Decision,
    ) {
        let mut groups: IndexMap<u128, Candidates<'_>, FxBuildHasher> = IndexMap::default();
        while let Some(case) = candidates.front_mut().and_then(|first| first.take_case(place)) {
            groups.entry(case).or_default().extend(candidates.pop_front());
            split_front(candidates);
        }
        let cases: Vec<_> = groups.keys().map(|&case| (case, self.out.new_block())).collect();
        let (ty, place) = (self.place_ty(place), self.resolve(place));
        let terminator = match ty.kind() {
            TyKind::Adt(def, _) => TerminatorKind::SwitchVariant {
                place,
                cases: cases.iter().map(|&(variant, block)| (variant as u32, block)).collect(),
                otherwise: (cases.len() < hir::adt(self.db, def).variants.len())
                    .then_some(fallback),
                is_drop: false,
            },
            TyKind::Bool => {
                let target =
                    |value| cases.iter().find(|it| it.0 == value).map_or(fallback, |it| it.1);
                TerminatorKind::If {
                    condition: Operand::Copy(place),
                    then: target(1),
                    otherwise: target(0),
                }
            }
            kind => {
                let value = if let TyKind::Slice(_) = kind {
                    length(&mut self.out, place)
                } else {
                    Operand::Copy(place)
                };
                TerminatorKind::Switch {
                    value,
                    cases: cases.as_slice().into(),
                    otherwise: fallback,
                }
            }
        };
        self.out.terminate(terminator);
        for ((_, block), group) in cases.into_iter().zip(groups.into_values()) {
            self.out.block = block;
            self.try_candidates(group, decision);
            self.out.goto(fallback);
        }
    }

    /// Goes to `failure` unless the value at `place` passes the test of `pattern`.
    fn compare(&mut self, place: Place, pattern: &Pattern, failure: Block, span: Span) {
        let ty = pattern.ty;
        let mut value = Operand::Copy(self.resolve(place));
        let int = |ty, bits| Operand::constant(ty, ConstKind::Int(bits));
        let bounds = match &pattern.kind {
            PatternKind::Range(range) => {
                let whole = IntRange::of(ty).unwrap_or(*range);
                let bound = |op, rank, limit| {
                    (rank != limit).then(|| (op, int(ty, IntRange::convert(ty, rank))))
                };
                [
                    bound(BinaryOp::Ge, range.low, whole.low),
                    bound(BinaryOp::Le, range.high, whole.high),
                ]
            }
            PatternKind::Between { start, end, inclusive } => {
                let below = if *inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                [(BinaryOp::Ge, start), (below, end)]
                    .map(|(op, end)| Some((op, self.constant((*end)?, ty))))
            }
            PatternKind::Slice { prefix, suffix, .. } => {
                let sequence = self.resolve(place);
                value = length(&mut self.out, sequence);
                [
                    Some((BinaryOp::Ge, int(Ty::usize(), (prefix.len() + suffix.len()) as u128))),
                    None,
                ]
            }
            &PatternKind::Equals(constant) => {
                let equal = self.equals(place, constant, span);
                return self.require(equal, failure, span);
            }
            _ => [None, None],
        };
        for (op, bound) in bounds.into_iter().flatten() {
            let holds = self.hold(Ty::bool(), Rvalue::Binary(op, value, bound), span);
            self.require(holds, failure, span);
        }
    }

    fn equals(&mut self, place: Place, constant: Constant, span: Span) -> Operand {
        let ty = self.place_ty(place);
        let (left, right) = (Operand::Copy(self.resolve(place)), self.constant(constant, ty));
        let is_builtin = matches!(constant, Constant::Literal { .. })
            || super::is_scalar(ty) && !matches!(ty.kind(), TyKind::Ref(..) | TyKind::Tuple(_));
        let (callee, values) = if ty == Ty::str_ref() {
            (Callee::Item(hir::lang_item(self.db, LangItem::StrEq), &[]), [left, right])
        } else if is_builtin && !matches!(ty.kind(), TyKind::Ref(..)) {
            return self.hold(Ty::bool(), Rvalue::Binary(BinaryOp::Eq, left, right), span);
        } else {
            let method = self.lang_method(LangItem::PartialEq, sym!("eq"));
            let left = self.reference_to(place, BorrowKind::Shared, Change::Borrow, span);
            (Callee::Item(method, Ty::args(&[ty, ty])), [left, self.promote_operand(right, span)])
        };
        let result = self.temporary(Ty::bool(), span).into();
        self.emit_call(
            result,
            callee,
            values.map(|value| Argument { value, span }).into(),
            span,
            span,
        );
        Operand::Move(result)
    }
}

fn length(out: &mut BodyBuilder, sequence: Place) -> Operand {
    Operand::Copy(out.compute(Ty::usize(), Rvalue::Len(sequence)))
}
