//! Checks that patterns cover every value, and that each arm can be reached.
//!
//! Most matches test one thing, with arms that do not overlap. Those are settled by sorting their
//! arms. The rest, and all that have something to report, go to the general algorithm.

mod usefulness;
mod witness;

use riddle_base::{Db, DefId, Span};
use riddle_diagnostics::{Diagnostic, Location};
use riddle_hir::{
    self as hir, Arm, Body, ExprId, ExprKind, Literal, MatchSource, PatId, PatKind, Stmt,
};
use riddle_types::{self as types, Fold, Ty};
use rustc_hash::FxHashSet;

use crate::{Constant, Inference, IntRange, Pattern, PatternKind};
use usefulness::Verdict;

const SHOWN_WITNESSES: usize = 3;
/// Guarded arms cover nothing, and asking whether each can be reached takes quadratic time. Past
/// this many, the question is skipped.
const MAX_GUARDED_ARMS: usize = 500;

/// A pattern, and whether it has a guard.
type Row = (Pattern, bool);

pub(crate) fn check(db: &dyn Db, owner: DefId, body: &Body, inference: &mut Inference) {
    let mut checker = Checker { db, owner, body, inference, diagnostics: Vec::new() };
    body.params.iter().for_each(|&pat| checker.irrefutable(pat, Binder::Parameter));
    body.exprs.values().for_each(|expr| checker.expr(&expr.kind, expr.span));
    let mut found = checker.diagnostics;
    inference.diagnostics.append(&mut found);
}

/// A construct whose pattern must always match.
#[derive(Clone, Copy)]
enum Binder {
    Let,
    For,
    Parameter,
}

struct Checker<'a> {
    db: &'a dyn Db,
    owner: DefId,
    body: &'a Body,
    inference: &'a Inference,
    diagnostics: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn expr(&mut self, kind: &ExprKind, span: Span) {
        match kind {
            ExprKind::Match { scrutinee, arms, source: MatchSource::Match } => {
                self.arms(*scrutinee, arms, span);
            }
            ExprKind::Match { arms, source: MatchSource::ForNext, .. } => {
                for arm in arms {
                    if let PatKind::TupleStruct(_, item) = &self.body[arm.pat].kind {
                        item.pats.iter().for_each(|&pat| self.irrefutable(pat, Binder::For));
                    }
                }
            }
            ExprKind::Let(pat, _) => drop(self.lower(*pat)),
            ExprKind::Closure(closure) => {
                closure.params.iter().for_each(|it| self.irrefutable(it.0, Binder::Parameter));
            }
            ExprKind::Block(block) => {
                for statement in &block.stmts {
                    match *statement {
                        Stmt::Let { pat, otherwise: None, .. } => {
                            self.irrefutable(pat, Binder::Let)
                        }
                        Stmt::Let { pat, .. } => drop(self.lower(pat)),
                        Stmt::Expr { .. } => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// `None` if the pattern is faulty.
    fn lower(&mut self, pat: PatId) -> Option<Pattern> {
        let pattern = Pattern::new(self.db, self.body, self.inference, pat);
        let mut is_sound = true;
        pattern.walk(&mut |part| {
            is_sound &= !part.ty.has_error();
            if matches!(part.kind, PatternKind::Range(range) if range.low > range.high) {
                is_sound = false;
                let error = Diagnostic::error(10, "this range pattern holds no value")
                    .primary(part.span.within(self.owner), "it ends before it starts");
                self.diagnostics.push(error);
            }
            if let PatternKind::Equals(Constant::Item(item)) = part.kind
                && !self.can_compare(part.ty)
            {
                is_sound = false;
                let message = format!("`{}` cannot be a pattern", item.def.name());
                let label = format!("`{}` does not implement `PartialEq`", part.ty);
                self.diagnostics.push(
                    Diagnostic::error(38, message).primary(part.span.within(self.owner), label),
                );
            }
        });
        is_sound.then_some(pattern)
    }

    fn can_compare(&self, ty: Ty) -> bool {
        let goal =
            types::TraitRef::new(hir::lang_item(self.db, hir::LangItem::PartialEq), [ty, ty]);
        types::holds(self.db, types::param_env(self.db, self.owner), goal.into())
    }

    fn irrefutable(&mut self, pat: PatId, binder: Binder) {
        if let PatKind::Wild | PatKind::Binding { subpattern: None, .. } = self.body[pat].kind {
            return;
        }
        let Some(pattern) = self.lower(pat).filter(|it| it.any(Pattern::is_test)) else { return };
        let (ty, span) = (pattern.ty, pattern.span);
        let Some(verdict) = self.analyze(ty, &[(pattern, false)], span) else { return };
        if verdict.missing.is_empty() {
            return;
        }
        let (subject, advice) = match binder {
            Binder::Let => ("`let`", "use `let ... else { ... }` or `if let` to handle the rest"),
            Binder::For => ("`for`", "bind the whole item, and test it inside the loop"),
            Binder::Parameter => ("parameter", "bind the whole value, and test it in the body"),
        };
        let error =
            Diagnostic::error(57, format!("the pattern of this {subject} can fail to match"))
                .primary(span.within(self.owner), not_covered(&verdict.missing))
                .help(advice);
        self.diagnostics.push(error);
    }

    fn arms(&mut self, scrutinee: ExprId, arms: &[Arm], span: Span) {
        let ty = self.inference.adjusted_ty(scrutinee);
        let rows = arms.iter().map(|arm| Some((self.lower(arm.pat)?, arm.guard.is_some())));
        let Some(mut rows) = rows.collect::<Option<Vec<Row>>>() else { return };
        if rows.iter().filter(|row| row.1).count() > MAX_GUARDED_ARMS {
            rows.retain(|row| !row.1);
        }
        if ty.has_error() || is_plain_partition(self.db, &rows) {
            return;
        }
        let at = self.body[scrutinee].span;
        let Some(verdict) = self.analyze(ty, &rows, at) else { return };
        // An arm that a macro wrote, such as the last of `matches!`, has the span of the whole call.
        for &unreachable in verdict.unreachable.iter().filter(|it| !it.contains(span)) {
            let warning =
                Diagnostic::warning("unreachable_patterns", "this pattern is never reached")
                    .primary(
                        unreachable.within(self.owner),
                        "earlier patterns match all that it does",
                    );
            self.diagnostics.push(warning);
        }
        if verdict.missing.is_empty() {
            return;
        }
        let mut error = Diagnostic::error(39, format!("this `match` does not cover every `{ty}`"))
            .primary(at.within(self.owner), not_covered(&verdict.missing));
        if rows.iter().any(|row| row.1) {
            error = error.note("an arm with a guard does not count, since the guard may be false");
        }
        let pattern = match verdict.missing.len() {
            ..=SHOWN_WITNESSES => verdict.missing.join(" | "),
            _ => "_".to_owned(),
        };
        let arm = format!("{pattern} => todo!(),");
        let advice = format!("add an arm: `{arm}`");
        self.diagnostics.push(match self.place_for_arm(arms, span) {
            Some((at, separator)) => error.fix(advice, at, format!("{separator} {arm}")),
            None => error.help(advice),
        });
    }

    /// Where a new last arm goes, and the comma that must come before it, if any.
    fn place_for_arm(&self, arms: &[Arm], span: Span) -> Option<(Location, &'static str)> {
        let before_brace = Span::new(span.hi.checked_sub(2)?, span.hi - 1);
        let lacks_comma =
            arms.last().is_some_and(|arm| self.body[arm.body].span.hi == before_brace.hi);
        Some((Location::After(before_brace.within(self.owner)), if lacks_comma { "," } else { "" }))
    }

    fn analyze(&mut self, ty: Ty, rows: &[Row], span: Span) -> Option<Verdict> {
        let verdict = usefulness::analyze(self.db, self.owner, ty, rows);
        if verdict.is_none() {
            let error = Diagnostic::error(39, "these patterns are too complex to check")
                .primary(span.within(self.owner), "too many combinations of cases")
                .help("match on one part of the value at a time");
            self.diagnostics.push(error);
        }
        verdict
    }
}

fn not_covered(missing: &[String]) -> String {
    let mut shown: Vec<_> =
        missing.iter().take(SHOWN_WITNESSES).map(|it| format!("`{it}`")).collect();
    if missing.len() > SHOWN_WITNESSES {
        shown.push(format!("{} more", missing.len() - SHOWN_WITNESSES));
    }
    match shown.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last} are not covered", rest.join(", ")),
        _ => format!("{} is not covered", shown.concat()),
    }
}

/// Whether the rows test one thing, never overlap, and cover everything with no arm to spare.
fn is_plain_partition(db: &dyn Db, rows: &[Row]) -> bool {
    let (tests, has_default) = match rows.split_last() {
        Some(((last, false), tests)) if !last.any(Pattern::is_test) => (tests, true),
        _ => (rows, false),
    };
    let mut cases = Cases { db, ranges: Vec::new(), strings: FxHashSet::default(), whole: None };
    if !tests.iter().all(|(pattern, guarded)| cases.add(pattern, *guarded)) {
        return false;
    }
    cases.ranges.sort_unstable();
    if cases.ranges.windows(2).any(|pair| pair[0].0.high >= pair[1].0.low) {
        return false;
    }
    let is_complete = cases.whole.is_some_and(|whole| {
        let mut next = Some(whole.low);
        for &(range, guarded) in &cases.ranges {
            if guarded || next != Some(range.low) {
                return false;
            }
            next = range.high.checked_add(1);
        }
        next == whole.high.checked_add(1)
    });
    is_complete != has_default
}

/// The values or variants that a match names, each with whether its arm has a guard.
struct Cases<'a> {
    db: &'a dyn Db,
    ranges: Vec<(IntRange, bool)>,
    strings: FxHashSet<Literal>,
    whole: Option<IntRange>,
}

impl Cases<'_> {
    /// Returns whether the pattern is simple enough.
    fn add(&mut self, pattern: &Pattern, guarded: bool) -> bool {
        let range = match &pattern.kind {
            PatternKind::Deref(inner) | PatternKind::Binding { subpattern: Some(inner), .. } => {
                return self.add(inner, guarded);
            }
            PatternKind::Or(alternatives) => {
                return alternatives.iter().all(|it| self.add(it, guarded));
            }
            PatternKind::Equals(Constant::Literal { value: text @ Literal::Str(_), .. }) => {
                return self.strings.insert(*text);
            }
            PatternKind::Range(range) => {
                self.whole = IntRange::of(pattern.ty);
                *range
            }
            PatternKind::Fields { variant: Some(variant), fields }
                if !fields.iter().any(|field| field.1.any(Pattern::is_test)) =>
            {
                self.whole = self.whole.or_else(|| {
                    let count = hir::adt(self.db, pattern.ty.as_adt()?.0).variants.len();
                    Some(IntRange { low: 0, high: count as u128 - 1 })
                });
                IntRange::single((*variant).into())
            }
            _ => return false,
        };
        self.ranges.push((range, guarded));
        true
    }
}
