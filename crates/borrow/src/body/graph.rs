//! The subset edges among the origins of a body.

use cranelift_entity::EntityRef;
use riddle_base::graph::Buckets;

use super::points::Point;
use crate::summary::{Flow, Origin};

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Origin,
    pub to: Origin,
    pub point: Point,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The statement at the edge's point copies, moves or borrows.
    Statement,
    /// The way back along an invariant slot, or the link between a parameter and the signature.
    Implied,
    /// This flow in the summary of the callee at this position.
    Call(u32, Flow),
}

/// The edges out of each origin, in the order of their points.
#[derive(Default)]
pub struct Graph(Buckets<Edge>);

impl Graph {
    pub fn new(origin_count: usize, edges: &[Edge]) -> Self {
        Self(Buckets::new(origin_count, edges.iter().map(|&edge| (edge.from.index(), edge))))
    }

    pub fn origin_count(&self) -> usize {
        self.0.len()
    }

    pub fn from(&self, origin: Origin) -> &[Edge] {
        &self.0[origin.index()]
    }

    /// All that `start` reaches, wherever the edges are, with the last edge of a shortest way there.
    pub fn search(&self, start: Origin) -> Search {
        let mut search = Search { start, reached: Vec::new() };
        if self.from(start).is_empty() {
            return search;
        }
        let mut seen = fixedbitset::FixedBitSet::with_capacity(self.origin_count());
        seen.insert(start.index());
        let (mut origin, mut done) = (start, 0);
        loop {
            search
                .reached
                .extend(self.from(origin).iter().filter(|edge| !seen.put(edge.to.index())));
            let Some(edge) = search.reached.get(done) else { return search };
            (origin, done) = (edge.to, done + 1);
        }
    }
}

pub struct Search {
    start: Origin,
    /// Nearest first.
    reached: Vec<Edge>,
}

impl Search {
    pub fn into_flows(self) -> impl Iterator<Item = Flow> {
        self.reached.into_iter().map(move |edge| Flow { from: self.start, to: edge.to })
    }

    /// Empty if `end` was not reached.
    pub fn path_to(&self, mut end: Origin) -> Vec<Edge> {
        let mut path = Vec::new();
        for &edge in self.reached.iter().rev() {
            if edge.to == end {
                path.push(edge);
                end = edge.from;
            }
        }
        path.reverse();
        path
    }
}
