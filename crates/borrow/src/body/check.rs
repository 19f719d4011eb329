//! Finds the accesses and the ends of storage that meet a live loan.
//!
//! Three tests, each sound and each dearer than the last, must all agree: the access lies where an
//! origin with the loan is live; the loan gets there without a break; and `trace` finds the way.

use cranelift_entity::EntityRef;
use riddle_base::Span;
use riddle_mir::{BorrowKind, Place, ProjectionKind, StatementKind};
use riddle_types::{TyKind, drop_impl};
use rustc_hash::FxHashSet;

use super::accesses::{Accesses, Touched};
use super::flows::{Flows, Loan};
use super::liveness::{Liveness, Region};
use super::overlap::{Clash, clash, kills};
use super::points::{Point, Points, between};
use super::trace::{Tracer, Witness};
use super::{Conflict, Escape, Touch, Verdict};
use crate::summary::{Flow, Origin};

/// Thousands of escapes from thousands of branches would take quadratic time to confirm. Past this
/// much work in one body, the first test alone decides a promotion.
const MAX_BLOCKS_WALKED: usize = 1 << 20;

pub fn check_loans(flows: &mut Flows<'_>, verdict: &mut Verdict) {
    if flows.loans.is_empty() {
        return;
    }
    let accesses = Accesses::new(flows);
    let liveness = Liveness::new(flows, &accesses);
    let regions = liveness.regions(flows.loans.iter().map(|loan| loan.origin));
    let mut checker = Checker {
        flows,
        accesses: &accesses,
        liveness: &liveness,
        verdict,
        escaped: FxHashSet::default(),
        reported: FxHashSet::default(),
        blocks_walked: 0,
    };
    for loan in &flows.loans {
        regions[loan.origin.index()].iter().for_each(|region| checker.check(loan, region));
    }
}

struct Checker<'a> {
    flows: &'a Flows<'a>,
    accesses: &'a Accesses,
    liveness: &'a Liveness<'a>,
    verdict: &'a mut Verdict,
    escaped: FxHashSet<Place>,
    reported: FxHashSet<Span>,
    blocks_walked: usize,
}

impl<'a> Checker<'a> {
    fn check(&mut self, loan: &'a Loan, region: &Region) {
        let touched = match loan.kind {
            BorrowKind::Shared => &self.accesses.changes[loan.place.local.index()],
            _ => &self.accesses.all[loan.place.local.index()],
        };
        // No loan lasts from one life of a local's storage into the next.
        let births = &self.accesses.births[loan.place.local.index()];
        let birth = births.first().copied().filter(|_| births.len() == 1);
        let earliest = self.flows.layout.earliest_from(loan.point + 1, birth);
        let touched = between(touched, earliest, Point::MAX, |access| access.point);
        let suspect =
            |kind| within(touched, &region.live).find(|it| self.clash(loan, it) == Some(kind));
        let (error, escape) = (suspect(Clash::Error), suspect(Clash::Escape));
        if let (None, Some(&access)) = (error, escape)
            && self.blocks_walked > MAX_BLOCKS_WALKED
        {
            let witness = Witness { access, holder: Origin::STATIC, edges: Vec::new() };
            return self.record_escape(loan, &witness);
        }
        if error.or(escape).is_some() {
            let scope = self.scope(loan, &region.live);
            if let Some(witness) = self.confirm(loan, touched, &scope, Clash::Error) {
                return self.record_conflict(loan, &witness);
            }
            if let Some(witness) = self.confirm(loan, touched, &scope, Clash::Escape) {
                return self.record_escape(loan, &witness);
            }
        }
        if region.kept_by_c && self.owns(loan.place) {
            self.verdict.escapes.push(Escape {
                owner: self.promoted_part(loan.place),
                borrow_span: self.flows.span_at(loan.point),
                end: None,
                hops: self.flows.hops_between(Flow { from: loan.origin, to: Origin::FOREIGN }),
                later_use: None,
            });
        }
    }

    fn clash(&self, loan: &Loan, access: &Touched) -> Option<Clash> {
        let found = clash(self.flows.slots.db, self.flows.body, loan, access)?;
        let only_reserved = loan.kind == BorrowKind::TwoPhase
            && matches!(access.touch, Touch::Read | Touch::Inspect | Touch::Share)
            && self.liveness.of_local(loan.reference).contains(access.point);
        (!only_reserved).then_some(found)
    }

    /// The points that the loan reaches from where it is made, without leaving `live` or a kill.
    fn scope(&mut self, loan: &Loan, live: &Points) -> Points {
        let (layout, changes) =
            (&self.flows.layout, &self.accesses.changes[loan.place.local.index()]);
        let (mut runs, mut left) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![loan.point + 1];
        while let Some(first) = pending.pop() {
            let Some((_, run_end)) = live.run_at(first) else { continue };
            let block = layout.block_of(first);
            let end = run_end.min(layout.end(block));
            let mut changes = between(changes, first, end, |access| access.point).iter();
            let kill = changes.find(|access| kills(loan, access));
            runs.push((first, kill.map_or(end, |kill| kill.point + 1)));
            if kill.is_none() && end == layout.end(block) && left.insert(block) {
                pending.extend(layout.after(block));
            }
        }
        self.blocks_walked += left.len();
        Points::new(runs)
    }

    fn confirm(
        &self,
        loan: &'a Loan,
        touched: &[Touched],
        scope: &Points,
        kind: Clash,
    ) -> Option<Witness> {
        let wanted = |start, end| {
            let candidates = within(between(touched, start, end, |access| access.point), scope);
            candidates.copied().find(|access| self.clash(loan, access) == Some(kind))
        };
        let first = wanted(0, Point::MAX)?;
        if kind == Clash::Escape && self.escaped.contains(&self.promoted_part(loan.place)) {
            return None;
        }
        let changes = &self.accesses.changes[loan.place.local.index()];
        let tracer = || Tracer::new(self.flows, self.liveness, loan, changes);
        let witness = tracer().find(wanted)?;
        // Of several errors, the first in the body is the one to show.
        let only_first = |start, end| (start..end).contains(&first.point).then_some(first);
        let retry = kind == Clash::Error && witness.access.point != first.point;
        retry.then(|| tracer().find(only_first)).flatten().or(Some(witness))
    }

    fn record_conflict(&mut self, loan: &Loan, witness: &Witness) {
        let Touched { point, place, touch } = witness.access;
        let span = match touch {
            Touch::Activate(made_at) => self.flows.span_at(made_at),
            _ => self.span_of_access(point, place),
        };
        if self.reported.insert(span) {
            let borrow_span = self.flows.span_at(loan.point);
            self.verdict.conflicts.push(Conflict {
                borrowed: loan.place,
                borrow_kind: loan.kind,
                in_earlier_round: point <= loan.point && span.lo <= borrow_span.lo,
                hops: self.flows.hops(&witness.edges),
                later_use: self.liveness.next_use(witness.holder, point),
                borrow_span,
                place,
                touch,
                span,
            });
        }
    }

    /// For an argument of a call, that argument; otherwise the whole statement.
    fn span_of_access(&self, point: Point, place: Place) -> Span {
        let (block, index) = self.flows.layout.statement_at(point);
        let statement = self.flows.body.blocks[block].statements.get(index);
        if let Some(StatementKind::Call(call)) = statement.map(|statement| &statement.kind)
            && let Some(argument) = call.arguments.iter().find(|it| it.value.place() == Some(place))
        {
            return argument.span;
        }
        self.flows.span_at(point)
    }

    fn record_escape(&mut self, loan: &Loan, witness: &Witness) {
        let owner = self.promoted_part(loan.place);
        self.escaped.insert(owner);
        self.verdict.escapes.push(Escape {
            owner,
            borrow_span: self.flows.span_at(loan.point),
            end: Some(self.flows.span_at(witness.access.point)),
            hops: self.flows.hops(&witness.edges),
            later_use: self.liveness.next_use(witness.holder, witness.access.point),
        });
    }

    fn owns(&self, place: Place) -> bool {
        place.steps().all(|(base, _)| base.ty(self.flows.body).pointee().is_none())
    }

    /// The innermost field around `place` that can outlive the rest of its local.
    fn promoted_part(&self, place: Place) -> Place {
        let borrowed_whole = |base: Place| {
            self.accesses.all[place.local.index()].iter().any(|access| {
                let borrows =
                    matches!(access.touch, Touch::Share | Touch::Reserve | Touch::BorrowMutably);
                borrows && access.place == base
            })
        };
        let comes_apart = |base: Place| match base.ty(self.flows.body).kind() {
            TyKind::Tuple(_) => true,
            TyKind::Adt(def, _) => drop_impl(self.flows.slots.db, def).is_none(),
            _ => false,
        };
        let whole = place.steps().find(|&(base, step)| {
            !matches!(step.kind, ProjectionKind::Field(_))
                || !comes_apart(base)
                || borrowed_whole(base)
        });
        whole.map_or(place, |(base, _)| base)
    }
}

/// The members of `touched` whose points are in `points`. It skips whole gaps of either.
fn within<'t>(mut touched: &'t [Touched], points: &'t Points) -> impl Iterator<Item = &'t Touched> {
    std::iter::from_fn(move || {
        loop {
            let (first, rest) = touched.split_first()?;
            let (start, _) = points.run_from(first.point)?;
            if start <= first.point {
                touched = rest;
                return Some(first);
            }
            touched = between(rest, start, Point::MAX, |access| access.point);
        }
    })
}
