//! Follows one loan through origins and points together.
//!
//! An edge holds only at its own point. From there a loan is carried forward while the origin that
//! has it is live, and for an invariant origin also backward, to reach the aliases made before.
//! This is what lets a reference that is returned on one path leave the other paths alone.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::accesses::Touched;
use super::flows::{Flows, Loan};
use super::graph::Edge;
use super::liveness::Liveness;
use super::overlap::kills;
use super::points::{Point, between};
use crate::summary::Origin;

/// The loan is in `holder`, which is live, at `access`. It got there by `edges`.
pub struct Witness {
    pub access: Touched,
    pub holder: Origin,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Way {
    /// The entry of `Tracer::crossed` for the last edge.
    last: Option<usize>,
    /// It has only gone forward in time, so a kill on the way ends it.
    in_order: bool,
}

enum Step<'a> {
    Arrive(Origin, Point, Way),
    /// Edges yet to be crossed. The latest goes first, since ends of scopes come late.
    Cross(&'a [Edge], Way),
}

pub struct Tracer<'a> {
    flows: &'a Flows<'a>,
    liveness: &'a Liveness<'a>,
    loan: &'a Loan,
    changes: &'a [Touched],
    pending: Vec<Step<'a>>,
    crossed: Vec<(Edge, Option<usize>)>,
    /// For an origin and the end of a stretch within a block, the lowest point that has been seen.
    seen: FxHashMap<(Origin, Point, bool), Point>,
}

impl<'a> Tracer<'a> {
    pub fn new(
        flows: &'a Flows<'a>,
        liveness: &'a Liveness<'a>,
        loan: &'a Loan,
        changes: &'a [Touched],
    ) -> Self {
        let pending =
            vec![Step::Arrive(loan.origin, loan.point, Way { last: None, in_order: true })];
        Self {
            flows,
            liveness,
            loan,
            changes,
            pending,
            crossed: Vec::new(),
            seen: FxHashMap::default(),
        }
    }

    /// Goes on until `wanted` picks an access from a range of points at which the loan is live.
    pub fn find(mut self, wanted: impl Fn(Point, Point) -> Option<Touched>) -> Option<Witness> {
        while let Some(step) = self.pending.pop() {
            match step {
                Step::Cross(edges, way) => self.cross(edges, way),
                Step::Arrive(holder, point, way) => {
                    let found = self.arrive(holder, point, way).and_then(|(a, b)| wanted(a, b));
                    if let Some(access) = found {
                        return Some(Witness { access, holder, edges: self.edges_of(way) });
                    }
                }
            }
        }
        None
    }

    fn cross(&mut self, edges: &'a [Edge], way: Way) {
        let Some((&edge, earlier)) = edges.split_last() else { return };
        self.crossed.push((edge, way.last));
        self.pending.push(Step::Cross(earlier, way));
        let last = Some(self.crossed.len() - 1);
        self.pending.push(Step::Arrive(edge.to, edge.point, Way { last, ..way }));
    }

    /// Carries the loan through one block. Returns the new points at which `origin` is live with it.
    fn arrive(&mut self, origin: Origin, point: Point, mut way: Way) -> Option<(Point, Point)> {
        let (layout, live) = (&self.flows.layout, self.liveness.of_origin(origin));
        let block = layout.block_of(point);
        let invariant = self.flows.origins.infos[origin.index()].invariant;
        way.in_order &= !invariant;

        let mut end = live.run_at(point + 1).map_or(point + 1, |run| run.1).min(layout.end(block));
        let mut goes_on = end == layout.end(block);
        let mut changes = between(self.changes, point, end, |access| access.point).iter();
        if way.in_order
            && let Some(kill) = changes.find(|access| kills(self.loan, access))
        {
            (end, goes_on) = (kill.point + 1, false);
        }
        let first_live = match live.run_at(point) {
            Some(run) if invariant => run.0.max(layout.start(block)),
            Some(_) => point,
            None => point + 1,
        };
        // A value is defined one point after the edges that bring it in.
        let start = if invariant { first_live.min(point) & !1 } else { point };

        let seen = self.seen.entry((origin, end, way.in_order)).or_insert(end);
        let new_end = std::mem::replace(seen, start.min(*seen));
        if start >= new_end {
            return None;
        }
        let edges = between(self.flows.graph.from(origin), start, new_end, |edge| edge.point);
        self.pending.push(Step::Cross(edges, way));
        let before =
            layout.before(block).filter(|_| invariant && first_live == layout.start(block));
        let after = layout.after(block).filter(|_| goes_on && new_end == end);
        let next = before.chain(after).filter(|&next| live.contains(next));
        self.pending.extend(next.map(|next| Step::Arrive(origin, next, way)));
        Some((first_live, end))
    }

    fn edges_of(&self, way: Way) -> Vec<Edge> {
        let entries = std::iter::successors(way.last, |&entry| self.crossed[entry].1);
        let mut edges: Vec<Edge> = entries.map(|entry| self.crossed[entry].0).collect();
        edges.reverse();
        edges
    }
}
