//! Where each origin is live, and so where the loans that reach it may be.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use riddle_base::graph::components;
use riddle_mir::Local;
use rustc_hash::FxHashSet;

use super::Holder;
use super::accesses::Accesses;
use super::finding::LaterUse;
use super::flows::Flows;
use super::points::{Point, Points, between};
use crate::summary::Origin;

/// Works each answer out when it is first asked for.
pub struct Liveness<'a> {
    flows: &'a Flows<'a>,
    accesses: &'a Accesses,
    locals: Vec<OnceCell<Points>>,
    dropped_origins: Vec<OnceCell<Points>>,
    everywhere: Points,
    nowhere: Points,
}

/// All that an origin's loans can reach, wherever the edges are.
#[derive(Default)]
pub struct Region {
    pub live: Points,
    pub kept_by_c: bool,
}

impl<'a> Liveness<'a> {
    pub fn new(flows: &'a Flows<'a>, accesses: &'a Accesses) -> Self {
        Self {
            locals: vec![OnceCell::new(); flows.body.locals.len()],
            dropped_origins: vec![OnceCell::new(); flows.graph.origin_count()],
            everywhere: Points::new([(0, flows.layout.point_count())]),
            nowhere: Points::default(),
            flows,
            accesses,
        }
    }

    /// Where a use of `local`, other than a drop, may follow.
    pub fn of_local(&self, local: Local) -> &Points {
        let uses = &self.accesses.uses[local.index()];
        self.locals[local.index()].get_or_init(|| self.leading_to(local, uses))
    }

    pub fn of_origin(&self, origin: Origin) -> &Points {
        let drops = &self.accesses.drops[origin.index()];
        match self.flows.holder(origin) {
            Holder::Local(local) if drops.is_empty() => self.of_local(local),
            Holder::Local(local) => self.dropped_origins[origin.index()].get_or_init(|| {
                let until_dropped = self.leading_to(local, drops).intersection(&self.filled(local));
                Points::new(self.of_local(local).runs().chain(until_dropped.runs()))
            }),
            Holder::Caller(_) | Holder::Static => &self.everywhere,
            Holder::Foreign => &self.nowhere,
        }
    }

    /// The points from which one of `targets` can be reached with no new value in `local`.
    fn leading_to(&self, local: Local, targets: &[Point]) -> Points {
        let (layout, definitions) = (&self.flows.layout, &self.accesses.definitions[local.index()]);
        let (mut runs, mut entered) = (Vec::new(), FxHashSet::default());
        let mut pending = targets.to_vec();
        while let Some(last) = pending.pop() {
            let block = layout.block_of(last);
            let defined =
                between(definitions, layout.start(block), last + 1, |&point| point).last();
            runs.push((defined.copied().unwrap_or(layout.start(block)), last + 1));
            if defined.is_none() && entered.insert(block) {
                pending.extend(layout.before(block));
            }
        }
        Points::new(runs)
    }

    /// The points at which `local` may hold a value.
    fn filled(&self, local: Local) -> Points {
        let (layout, moves) = (&self.flows.layout, &self.accesses.moves[local.index()]);
        if moves.is_empty() {
            return self.everywhere.clone();
        }
        let (mut runs, mut left) = (Vec::new(), FxHashSet::default());
        let mut pending = self.accesses.writes[local.index()].to_vec();
        pending.extend((local.index() <= self.flows.body.parameter_count).then_some(0));
        while let Some(first) = pending.pop() {
            let block = layout.block_of(first);
            let moved = between(moves, first + 1, layout.end(block), |&point| point).first();
            runs.push((first, moved.copied().unwrap_or(layout.end(block))));
            if moved.is_none() && left.insert(block) {
                pending.extend(layout.after(block));
            }
        }
        Points::new(runs)
    }

    /// By origin, the region of each that `roots` reach.
    pub fn regions(&self, roots: impl Iterator<Item = Origin>) -> Vec<Option<Rc<Region>>> {
        let graph = &self.flows.graph;
        let next = |origin| graph.from(Origin::new(origin)).iter().map(|edge| edge.to.index());
        let mut regions: Vec<Option<Rc<Region>>> = vec![None; graph.origin_count()];
        let (mut runs, mut merged) = (Vec::new(), FxHashSet::default());
        for component in components(regions.len(), roots.map(Origin::index), next).iter() {
            let mut kept_by_c = component.contains(&Origin::FOREIGN.index());
            for &origin in component {
                runs.extend(self.of_origin(Origin::new(origin)).runs());
                for reached in next(origin).filter_map(|next| regions[next].as_ref()) {
                    if merged.insert(Rc::as_ptr(reached)) {
                        runs.extend(reached.live.runs());
                        kept_by_c |= reached.kept_by_c;
                    }
                }
            }
            merged.clear();
            let region = Rc::new(Region { live: Points::new(runs.drain(..)), kept_by_c });
            component.iter().for_each(|&origin| regions[origin] = Some(region.clone()));
        }
        regions
    }

    /// The nearest use that keeps `origin` live at `point`.
    pub fn next_use(&self, origin: Origin, point: Point) -> Option<LaterUse> {
        let Holder::Local(local) = self.flows.holder(origin) else { return None };
        let is_drop = !self.of_local(local).contains(point);
        let uses = match is_drop {
            true => &self.accesses.drops[origin.index()],
            false => &self.accesses.uses[local.index()],
        };
        let (layout, live) = (&self.flows.layout, self.of_origin(origin));
        let (mut pending, mut left) = (VecDeque::from([point]), FxHashSet::default());
        while let Some(first) = pending.pop_front() {
            let block = layout.block_of(first);
            if let Some(&found) = between(uses, first, layout.end(block), |&point| point).first() {
                return Some(LaterUse { local, span: self.flows.span_at(found), is_drop });
            }
            if left.insert(block) {
                pending.extend(layout.after(block).filter(|&next| live.contains(next)));
            }
        }
        None
    }
}
