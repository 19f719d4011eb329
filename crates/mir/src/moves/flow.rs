//! Finds which tracked parts may be initialised, and which may not be, at each use and drop.
//!
//! The body is first reduced to events on ranges of bits. The bits are then solved one machine word
//! at a time, so memory stays linear however many variables and blocks there are.

use std::ops::Range;

use cranelift_entity::EntityRef;
use riddle_base::graph::Buckets;
use riddle_hir as hir;

use super::Context;
use super::paths::{Key, Lookup, PathId, Paths};
use crate::{Access, Block, Body, BorrowKind, Place, StatementKind, TerminatorKind};

const WORD: u32 = u64::BITS;

/// A statement, or with an index past the last, a terminator.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Point {
    pub block: Block,
    pub index: usize,
}

pub(super) struct Event {
    pub point: Point,
    pub place: Place,
    pub bits: Range<u32>,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Fill,
    Move,
    /// The value is dropped, or a new variable starts with none.
    Clear,
    /// Every bit must be initialised.
    Use(Access),
    /// The variable must not have been assigned yet.
    FirstAssignment,
    /// A drop, whose bits' states are kept from this position of [`Flow::states`].
    Observe(usize),
    /// On this outgoing edge the enum is another variant, so these parts do not exist.
    Exclude(usize),
    /// The enum may change variant, so every part may exist again.
    Include,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct State<T> {
    pub maybe_full: T,
    pub maybe_empty: T,
}

pub(super) struct Flow {
    /// In the order of the blocks.
    pub events: Vec<Event>,
    /// For each event, whether what it requires can fail.
    pub failed: Vec<bool>,
    pub states: Vec<State<bool>>,
    /// The bits that are initialised on entry.
    pub parameter_bits: Vec<Range<u32>>,
}

impl Flow {
    pub fn solve(context: &Context<'_>, body: &Body, paths: &Paths) -> Flow {
        let point = Point { block: Block::ENTRY, index: 0 };
        let mut collector =
            Collector { context, body, paths, point, events: Vec::new(), observed: 0 };
        collector.body();
        let Collector { events, observed, .. } = collector;
        let mut flow = Flow {
            failed: vec![false; events.len()],
            states: vec![State::default(); observed],
            parameter_bits: body
                .parameters()
                .filter_map(|it| Some(paths[paths.root(it)?].bits.clone()))
                .collect(),
            events,
        };

        let words = |(index, event): (usize, &Event)| {
            (event.bits.start / WORD..event.bits.end.div_ceil(WORD))
                .map(move |word| (word as usize, index))
        };
        let word_count = paths.bit_count().div_ceil(WORD) as usize;
        let by_word = Buckets::new(word_count, flow.events.iter().enumerate().flat_map(words));
        let mut successors = Buckets::default();
        for block in body.blocks.values() {
            successors.push(block.terminator.successors().map(Block::index));
        }
        let mut entries = Vec::new();
        for (word, events) in (0..).zip(by_word.iter()) {
            entries.clear();
            entries.resize(body.blocks.len(), State::default());
            let full = flow.parameter_bits.iter().fold(0, |full, bits| full | mask(bits, word));
            entries[0] = State { maybe_full: full, maybe_empty: !full };
            while flow.sweep(word, events, &successors, &mut entries) {}
        }
        flow
    }

    /// Visits each block once. Returns whether a loop carried anything new back.
    fn sweep(
        &mut self,
        word: u32,
        mut events: &[usize],
        successors: &Buckets<usize>,
        entries: &mut [State<u64>],
    ) -> bool {
        let mut again = false;
        for (block, targets) in successors.iter().enumerate() {
            let mut state = entries[block];
            while let [index, rest @ ..] = events
                && self.events[*index].point.block.index() == block
                && !matches!(self.events[*index].effect, Effect::Exclude(_))
            {
                self.apply(*index, word, &mut state);
                events = rest;
            }
            for (edge, &target) in targets.iter().enumerate() {
                let mut maybe_full = state.maybe_full;
                while let [index, rest @ ..] = events
                    && let event = &self.events[*index]
                    && event.effect == Effect::Exclude(edge)
                    && event.point.block.index() == block
                {
                    maybe_full &= !mask(&event.bits, word);
                    events = rest;
                }
                let before = entries[target];
                entries[target].maybe_full |= maybe_full;
                entries[target].maybe_empty |= state.maybe_empty;
                again |= target <= block && entries[target] != before;
            }
        }
        again
    }

    fn apply(&mut self, index: usize, word: u32, state: &mut State<u64>) {
        let event = &self.events[index];
        let bits = mask(&event.bits, word);
        let State { maybe_full, maybe_empty } = *state;
        match event.effect {
            Effect::Fill => {
                *state = State { maybe_full: maybe_full | bits, maybe_empty: maybe_empty & !bits }
            }
            Effect::Move | Effect::Clear => {
                *state = State { maybe_full: maybe_full & !bits, maybe_empty: maybe_empty | bits };
            }
            Effect::Include => state.maybe_full |= bits,
            Effect::Use(_) => self.failed[index] |= maybe_empty & bits != 0,
            Effect::FirstAssignment => self.failed[index] |= maybe_full & bits != 0,
            Effect::Observe(start) => {
                for bit in event.bits.start.max(word * WORD)..event.bits.end.min((word + 1) * WORD)
                {
                    let has = |set: u64| set >> (bit % WORD) & 1 == 1;
                    self.states[start + (bit - event.bits.start) as usize] =
                        State { maybe_full: has(maybe_full), maybe_empty: has(maybe_empty) };
                }
            }
            Effect::Exclude(_) => {}
        }
    }
}

/// The part of `bits` that falls in this word.
fn mask(bits: &Range<u32>, word: u32) -> u64 {
    let below = |bit: u32| !u64::MAX.unbounded_shl(bit.saturating_sub(word * WORD));
    below(bits.end) & !below(bits.start)
}

struct Collector<'a> {
    context: &'a Context<'a>,
    body: &'a Body,
    paths: &'a Paths,
    point: Point,
    events: Vec<Event>,
    observed: usize,
}

impl Collector<'_> {
    fn body(&mut self) {
        for (block, data) in &self.body.blocks {
            for (index, statement) in data.statements.iter().enumerate() {
                self.point = Point { block, index };
                if let StatementKind::StorageLive(local) = statement.kind
                    && let Some(bit) = self.paths.assigned_bit(local)
                {
                    self.push(local.into(), bit..bit + 1, Effect::Clear);
                }
                statement.visit_places(|place, access| self.access(place, access));
            }
            self.point = Point { block, index: data.statements.len() };
            data.terminator.visit_places(|place, access| self.access(place, access));
            if let TerminatorKind::SwitchVariant { place, ref cases, otherwise, .. } =
                data.terminator.kind
                && let Lookup::Exact(id) = self.paths.lookup(place)
                && !self.paths[id].children.is_empty()
            {
                self.switch(id, cases, otherwise.is_some());
            }
        }
    }

    fn push(&mut self, place: Place, bits: Range<u32>, effect: Effect) {
        if !bits.is_empty() {
            self.events.push(Event { point: self.point, place, bits, effect });
        }
    }

    fn access(&mut self, place: Place, access: Access) {
        let paths = self.paths;
        match (paths.lookup(place), access) {
            (Lookup::Untracked, _) | (_, Access::Mention) => {}
            (Lookup::Exact(id), Access::Write) => self.write(place, id),
            (Lookup::Exact(id), Access::Drop(_)) => {
                self.push(place, paths[id].bits.clone(), Effect::Observe(self.observed));
                self.observed += paths[id].bits.len();
                self.push(place, paths[id].bits.clone(), Effect::Clear);
            }
            // The assignment that follows reports anything that is wrong.
            (_, Access::Drop(_)) => {}
            (Lookup::Exact(id), _) => self.read(place, paths[id].bits.clone(), access),
            (Lookup::AnyElement(id), _) => self.read(place, paths[id].bits.clone(), access),
            (Lookup::Inside(id), _) => self.push(place, paths.own_bit(id), Effect::Use(access)),
            (Lookup::Elements(id, elements), _) => {
                self.push(place, paths.own_bit(id), Effect::Use(access));
                self.read(place, paths.element_bits(id, &elements).unwrap_or_default(), access);
            }
        }
    }

    fn read(&mut self, place: Place, bits: Range<u32>, access: Access) {
        self.push(place, bits.clone(), Effect::Use(access));
        match access {
            Access::Move => self.push(place, bits, Effect::Move),
            Access::Copy | Access::Inspect | Access::Borrow(BorrowKind::Shared) => {}
            _ if bits.len() > 1 => self.push(place, bits, Effect::Include),
            _ => {}
        }
    }

    fn write(&mut self, place: Place, id: PathId) {
        if let Some(last) = place.projections.len().checked_sub(1) {
            if let Lookup::Exact(parent) = self.paths.lookup(place.prefix(last)) {
                self.push(place, self.paths.own_bit(parent), Effect::Use(Access::Write));
            }
        } else if let Some(bit) = self.paths.assigned_bit(place.local) {
            self.push(place, bit..bit + 1, Effect::FirstAssignment);
            self.push(place, bit..bit + 1, Effect::Fill);
        }
        self.push(place, self.paths[id].bits.clone(), Effect::Fill);
    }

    fn switch(&mut self, id: PathId, cases: &[(u32, Block)], has_otherwise: bool) {
        let paths = self.paths;
        let (place, parts) = (paths[id].place, paths[id].bits.start + 1..paths[id].bits.end);
        let own = |variant| paths.child(id, Key::Variant(variant));
        let Some(others) = paths.child(id, Key::OtherVariants) else { return };
        for (edge, &(variant, _)) in cases.iter().enumerate() {
            let kept = &paths[own(variant).unwrap_or(others)].bits;
            self.push(place, parts.start..kept.start, Effect::Exclude(edge));
            self.push(place, kept.end..parts.end, Effect::Exclude(edge));
        }
        if !has_otherwise {
            return;
        }
        let mut excluded: Vec<_> = cases.iter().filter_map(|case| own(case.0)).collect();
        let variants = place
            .ty(self.body)
            .as_adt()
            .map_or(0, |it| hir::adt(self.context.db, it.0).variants.len());
        if cases.len() - excluded.len() + paths[id].children.len() - 1 == variants {
            excluded.push(others);
        }
        for part in excluded {
            self.push(place, paths[part].bits.clone(), Effect::Exclude(cases.len()));
        }
    }
}
