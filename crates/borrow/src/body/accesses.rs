//! Where a body touches each borrowed local, and where it uses and defines each one with slots.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use riddle_base::graph::Buckets;
use riddle_mir::{
    Access, Body, BorrowKind, DropKind, Local, Place, ProjectionKind, StatementKind, TerminatorKind,
};
use riddle_types::{Mutability, TyKind};
use rustc_hash::FxHashMap;

use super::Touch;
use super::flows::Flows;
use super::points::Point;

#[derive(Clone, Copy)]
pub struct Touched {
    pub point: Point,
    pub place: Place,
    pub touch: Touch,
}

impl Touch {
    /// Whether it leaves shared loans alone.
    pub(super) fn only_reads(self) -> bool {
        matches!(self, Touch::Read | Touch::Inspect | Touch::Share | Touch::Reserve)
    }
}

/// Each list is by local, but for `drops`, and in the order of points.
pub struct Accesses {
    pub all: Buckets<Touched>,
    /// Those of `all` that do more than read.
    pub changes: Buckets<Touched>,
    pub uses: Buckets<Point>,
    /// Where the old value stops mattering: the first point with a new one, or with none.
    pub definitions: Buckets<Point>,
    /// Where some of it gets a value.
    pub writes: Buckets<Point>,
    /// The first point after all of it has been moved out.
    pub moves: Buckets<Point>,
    /// Where its storage begins, if it is borrowed.
    pub births: Buckets<Point>,
    /// By origin, the drops that use it.
    pub drops: Buckets<Point>,
}

type Events = Vec<(usize, Point)>;

struct Collector<'a, 'db> {
    flows: &'a mut Flows<'db>,
    borrowed: FixedBitSet,
    /// The two-phase loan that each reference is reserved for.
    reserved: FxHashMap<Local, (Place, Point)>,
    touched: Vec<Touched>,
    uses: Events,
    definitions: Events,
    writes: Events,
    moves: Events,
    births: Events,
    drops: Events,
}

impl Accesses {
    pub fn new(flows: &mut Flows<'_>) -> Self {
        let (locals, origins) = (flows.body.locals.len(), flows.graph.origin_count());
        let mut borrowed = FixedBitSet::with_capacity(locals);
        borrowed.extend(flows.loans.iter().map(|loan| loan.place.local.index()));
        let two_phase = flows.loans.iter().filter(|loan| loan.kind == BorrowKind::TwoPhase);
        let mut collector = Collector {
            reserved: two_phase.map(|loan| (loan.reference, (loan.place, loan.point))).collect(),
            flows,
            borrowed,
            touched: Vec::new(),
            uses: Vec::new(),
            definitions: Vec::new(),
            writes: Vec::new(),
            moves: Vec::new(),
            births: Vec::new(),
            drops: Vec::new(),
        };
        collector.collect();
        let touched =
            collector.touched.iter().map(|&touched| (touched.place.local.index(), touched));
        let by_local = |events: &Events| Buckets::new(locals, events.iter().copied());
        Self {
            all: Buckets::new(locals, touched.clone()),
            changes: Buckets::new(locals, touched.filter(|(_, it)| !it.touch.only_reads())),
            uses: by_local(&collector.uses),
            definitions: by_local(&collector.definitions),
            writes: by_local(&collector.writes),
            moves: by_local(&collector.moves),
            births: by_local(&collector.births),
            drops: Buckets::new(origins, collector.drops.iter().copied()),
        }
    }
}

impl Collector<'_, '_> {
    fn collect(&mut self) {
        let body = self.flows.body;
        for position in 0..self.flows.layout.blocks.len() {
            let block = &body.blocks[self.flows.layout.blocks[position]];
            let mut point = self.flows.layout.start(position);
            for statement in &block.statements {
                match statement.kind {
                    StatementKind::StorageLive(local) => self.births.push((local.index(), point)),
                    StatementKind::StorageDead(local) => self.end_storage(local, point),
                    _ => statement.visit_places(|place, access| self.access(place, access, point)),
                }
                point += 2;
            }
            if !matches!(block.terminator.kind, TerminatorKind::SwitchVariant { is_drop: true, .. })
            {
                block.terminator.visit_places(|place, access| self.access(place, access, point));
            }
            if block.terminator.kind == TerminatorKind::Return {
                self.uses.push((Local::RESULT.index(), point));
                body.parameters().for_each(|parameter| self.end_storage(parameter, point + 1));
            }
        }
    }

    fn end_storage(&mut self, local: Local, point: Point) {
        self.touch(local.into(), Touch::EndStorage, point);
        if self.has_slots(local) {
            self.definitions.push((local.index(), point));
        }
    }

    fn has_slots(&self, local: Local) -> bool {
        !self.flows.origins.of_local(local).is_empty()
    }

    fn access(&mut self, place: Place, access: Access, point: Point) {
        let point = point + Point::from(access == Access::Write);
        for step in place.projections {
            if let ProjectionKind::Index(index) = step.kind {
                self.touch(index.into(), Touch::Read, point);
            }
        }
        if let Some(touch) = touch_of(access) {
            // What lies behind a shared reference or a raw pointer is not the body's to lend.
            match first_alias(self.flows.body, place) {
                Some(pointer) => self.touch(pointer, Touch::Read, point),
                None => self.touch(place, touch, point),
            }
        }
        if self.has_slots(place.local) {
            self.track_liveness(place, access, point);
        }
    }

    fn touch(&mut self, place: Place, touch: Touch, point: Point) {
        if self.borrowed.contains(place.local.index()) {
            self.touched.push(Touched { point, place, touch });
        }
    }

    fn track_liveness(&mut self, place: Place, access: Access, point: Point) {
        let (event, whole) = ((place.local.index(), point), place.projections.is_empty());
        let body = self.flows.body;
        let indirect = || place.steps().any(|(base, _)| base.ty(body).pointee().is_some());
        match access {
            Access::Write if !indirect() => {
                self.writes.push(event);
                self.definitions.extend(whole.then_some(event));
            }
            Access::Drop(_) if !indirect() => {
                let dropped = self.flows.slots.shape(place.ty(body)).dropped;
                if !dropped.is_empty() {
                    let origins = self.flows.place_origins(place).into_iter().enumerate();
                    let used = origins.filter(|&(slot, _)| dropped.contains(slot));
                    self.drops.extend(used.map(|(_, origin)| (origin.index(), point)));
                }
            }
            Access::FreeBox(_) if !indirect() => {}
            _ => {
                self.uses.push(event);
                self.moves
                    .extend((whole && access == Access::Move).then_some((event.0, point + 1)));
                if let Some(&(reserved, made_at)) = self.reserved.get(&place.local) {
                    self.touch(reserved, Touch::Activate(made_at), point);
                }
            }
        }
    }
}

fn touch_of(access: Access) -> Option<Touch> {
    Some(match access {
        Access::Mention => return None,
        Access::Copy => Touch::Read,
        Access::Inspect => Touch::Inspect,
        Access::Move => Touch::Move,
        Access::Write => Touch::Write,
        Access::Borrow(BorrowKind::Shared) | Access::RawPointer { mutable: false } => Touch::Share,
        Access::Borrow(BorrowKind::TwoPhase) => Touch::Reserve,
        Access::Borrow(_) | Access::RawPointer { mutable: true } => Touch::BorrowMutably,
        Access::Drop(DropKind::Replace) | Access::FreeBox(DropKind::Replace) => Touch::Replace,
        Access::Drop(DropKind::ScopeEnd) | Access::FreeBox(DropKind::ScopeEnd) => Touch::Drop,
    })
}

/// The first shared reference or raw pointer that `place` goes through.
fn first_alias(body: &Body, place: Place) -> Option<Place> {
    let aliases = |base: &Place| {
        matches!(base.ty(body).kind(), TyKind::Ref(_, Mutability::Not) | TyKind::Ptr(..))
    };
    place.steps().map(|(base, _)| base).find(aliases)
}
