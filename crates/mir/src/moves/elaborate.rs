//! Rewrites each drop of a tracked place so that it drops exactly what is there.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use riddle_hir as hir;
use riddle_types::{self as types, Ty, TyKind};

use super::Context;
use super::flow::{Effect, Event, Flow, Point, State};
use super::paths::{Key, Lookup, PathId, Paths, array_length};
use crate::{
    Block, Body, BodyBuilder, ConstKind, DropKind, Local, LocalKind, Operand, Place,
    ProjectionKind, Rvalue, StatementKind, TerminatorKind,
};

enum Action {
    Drop(Place),
    FreeBox(Place),
    /// Only if the flag of this bit is set.
    If(u32, Vec<Action>),
    Switch {
        place: Place,
        cases: Vec<(u32, Vec<Action>)>,
        otherwise: Vec<Action>,
    },
}

pub(super) fn drops(context: &Context<'_>, out: &mut BodyBuilder, paths: &Paths, flow: &Flow) {
    let mut flagged = Vec::new();
    let mut plans = BTreeMap::new();
    for event in &flow.events {
        let (Effect::Observe(start), Lookup::Exact(id)) = (event.effect, paths.lookup(event.place))
        else {
            continue;
        };
        let (states, first_bit) = (&flow.states[start..], event.bits.start);
        let mut planner =
            Planner { context, body: &out.body, paths, states, first_bit, flagged: &mut flagged };
        let plan = planner.part(id);
        if !matches!(plan[..], [Action::Drop(place)] if place == event.place) {
            plans.insert(event.point, plan);
        }
    }
    if plans.is_empty() {
        return;
    }

    out.span = out.body.span;
    let mut writer = Writer { out, flags: BTreeMap::new() };
    for bit in flagged {
        writer
            .flags
            .entry(bit)
            .or_insert_with(|| writer.out.local(LocalKind::DropFlag, Ty::bool()));
    }
    let mut events = &flow.events[..];
    for block in writer.out.body.blocks.keys() {
        let (own, later) = events.split_at(events.partition_point(|it| it.point.block == block));
        events = later;
        if !own.is_empty() || block == Block::ENTRY {
            writer.block(block, own, &plans, &flow.parameter_bits);
        }
    }
    out.body.tidy_blocks();
}

/// Decides one drop.
struct Planner<'a> {
    context: &'a Context<'a>,
    body: &'a Body,
    paths: &'a Paths,
    states: &'a [State<bool>],
    first_bit: u32,
    flagged: &'a mut Vec<u32>,
}

impl Planner<'_> {
    fn state(&self, bit: u32) -> State<bool> {
        self.states[(bit - self.first_bit) as usize]
    }

    fn needs_drop(&self, ty: Ty) -> bool {
        types::needs_drop(self.context.db, self.context.env, ty)
    }

    /// `actions`, on those paths where the part `id` itself holds a value.
    fn guard(&mut self, id: PathId, actions: Vec<Action>) -> Vec<Action> {
        let bit = self.paths[id].bits.start;
        match self.state(bit) {
            State { maybe_full: false, .. } => Vec::new(),
            State { maybe_empty: true, .. } if !actions.is_empty() => {
                self.flagged.push(bit);
                vec![Action::If(bit, actions)]
            }
            _ => actions,
        }
    }

    /// Drops a `place` within the part `id` that is not tracked by itself.
    fn untracked(&mut self, id: PathId, place: Place) -> Vec<Action> {
        match self.needs_drop(place.ty(self.body)) {
            true => self.guard(id, vec![Action::Drop(place)]),
            false => Vec::new(),
        }
    }

    fn part(&mut self, id: PathId) -> Vec<Action> {
        let path = &self.paths[id];
        let is_whole = path
            .bits
            .clone()
            .all(|bit| self.state(bit) == State { maybe_full: true, maybe_empty: false });
        match path.children.first() {
            _ if !self.state(path.bits.start).maybe_full => Vec::new(),
            Some(&(key, child)) if !is_whole => match key {
                Key::Contents => {
                    let mut actions = self.part(child);
                    actions.extend(self.guard(id, vec![Action::FreeBox(path.place)]));
                    actions
                }
                Key::Field(_) => self.fields(id, None),
                Key::Element(_) => self.elements(id),
                Key::Variant(_) | Key::OtherVariants => self.variants(id),
            },
            _ => self.untracked(id, path.place),
        }
    }

    fn field_types(&self, place: Place, variant: u32) -> &'static [Ty] {
        types::field_types(self.context.db, self.context.env, place.ty(self.body), variant as usize)
    }

    fn fields(&mut self, id: PathId, variant: Option<u32>) -> Vec<Action> {
        let place = self.paths[id].place;
        let mut actions = Vec::new();
        for (field, &ty) in (0..).zip(self.field_types(place, variant.unwrap_or(0))) {
            let kind = variant.map_or(ProjectionKind::Field(field), |variant| {
                ProjectionKind::VariantField { variant, field }
            });
            actions.extend(match self.paths.child(id, Key::Field(field)) {
                Some(child) => self.part(child),
                None => self.untracked(id, place.project(kind, ty)),
            });
        }
        actions
    }

    fn elements(&mut self, id: PathId) -> Vec<Action> {
        let place = self.paths[id].place;
        let ty = place.ty(self.body);
        let length = array_length(ty).unwrap_or(0);
        let run = |this: &mut Self, elements: Range<u32>| {
            if elements.is_empty() {
                return Vec::new();
            }
            let kind =
                ProjectionKind::Subslice { front: elements.start, back: length - elements.end };
            this.untracked(
                id,
                place.project(kind, Ty::array(ty.children()[0], elements.len() as u64)),
            )
        };
        let (mut pieces, mut next) = (Vec::new(), 0);
        for &(key, child) in &self.paths[id].children {
            let Key::Element(index) = key else { continue };
            pieces.extend([run(self, next..index), self.part(child)]);
            next = index + 1;
        }
        pieces.push(run(self, next..length));
        // As in Rust, the pieces of an array that has been taken apart go from last to first.
        pieces.into_iter().rev().flatten().collect()
    }

    fn variants(&mut self, id: PathId) -> Vec<Action> {
        let place = self.paths[id].place;
        let (mut cases, mut otherwise) = (Vec::new(), Vec::new());
        for &(key, child) in &self.paths[id].children {
            match key {
                Key::Variant(variant) => cases.push((variant, self.fields(child, Some(variant)))),
                _ if self.state(self.paths[child].bits.start).maybe_full
                    && self.others_need_drop(id) =>
                {
                    otherwise.push(Action::Drop(place));
                }
                _ => {}
            }
        }
        if otherwise.is_empty() {
            cases.retain(|case| !case.1.is_empty());
            if cases.is_empty() {
                return Vec::new();
            }
        }
        self.guard(id, vec![Action::Switch { place, cases, otherwise }])
    }

    fn others_need_drop(&self, id: PathId) -> bool {
        let place = self.paths[id].place;
        let TyKind::Adt(def, _) = place.ty(self.body).kind() else { return true };
        (0..hir::adt(self.context.db, def).variants.len() as u32)
            .filter(|&variant| self.paths.child(id, Key::Variant(variant)).is_none())
            .any(|variant| self.field_types(place, variant).iter().any(|&ty| self.needs_drop(ty)))
    }
}

struct Writer<'a> {
    out: &'a mut BodyBuilder,
    flags: BTreeMap<u32, Local>,
}

impl Writer<'_> {
    fn block(
        &mut self,
        block: Block,
        mut events: &[Event],
        plans: &BTreeMap<Point, Vec<Action>>,
        parameter_bits: &[Range<u32>],
    ) {
        let data = &mut self.out.body.blocks[block];
        let (statements, terminator) = (mem::take(&mut data.statements), data.terminator.clone());
        self.out.block = block;
        if block == Block::ENTRY {
            self.set_flags(0..u32::MAX, false);
            parameter_bits.iter().for_each(|bits| self.set_flags(bits.clone(), true));
        }
        for (index, statement) in statements.into_iter().enumerate() {
            self.out.span = statement.span;
            match statement.kind {
                StatementKind::Drop { kind, .. }
                    if let Some(plan) = plans.get(&Point { block, index }) =>
                {
                    self.actions(plan, kind);
                }
                other => self.out.push(other),
            }
            while let [event, rest @ ..] = events
                && event.point.index == index
            {
                if matches!(event.effect, Effect::Fill | Effect::Move | Effect::Clear) {
                    self.set_flags(event.bits.clone(), event.effect == Effect::Fill);
                }
                events = rest;
            }
        }
        self.out.body.blocks[self.out.block].terminator = terminator;
    }

    fn set_flags(&mut self, bits: Range<u32>, value: bool) {
        for (_, &flag) in self.flags.range(bits) {
            let value = Operand::constant(Ty::bool(), ConstKind::Int(value.into()));
            self.out.assign(flag.into(), Rvalue::Use(value));
        }
    }

    fn actions(&mut self, actions: &[Action], kind: DropKind) {
        for action in actions {
            match *action {
                Action::Drop(place) => self.out.push(StatementKind::Drop { place, kind }),
                Action::FreeBox(place) => self.out.push(StatementKind::FreeBox { place, kind }),
                Action::If(bit, ref actions) => {
                    let end = self.out.new_block();
                    let (condition, then) =
                        (Operand::Copy(self.flags[&bit].into()), self.branch(actions, kind, end));
                    self.out.terminate(TerminatorKind::If { condition, then, otherwise: end });
                    self.out.block = end;
                }
                Action::Switch { place, ref cases, ref otherwise } => {
                    let end = self.out.new_block();
                    let cases = cases
                        .iter()
                        .map(|case| (case.0, self.branch(&case.1, kind, end)))
                        .collect();
                    let otherwise = Some(self.branch(otherwise, kind, end));
                    self.out.terminate(TerminatorKind::SwitchVariant {
                        place,
                        cases,
                        otherwise,
                        is_drop: true,
                    });
                    self.out.block = end;
                }
            }
        }
    }

    /// A new block that performs `actions` and goes to `end`.
    fn branch(&mut self, actions: &[Action], kind: DropKind, end: Block) -> Block {
        let start = self.out.new_block();
        let current = mem::replace(&mut self.out.block, start);
        self.actions(actions, kind);
        self.out.goto(end);
        self.out.block = current;
        start
    }
}
