//! Words the errors: a use after a move, a use before assignment, and a second assignment.

use std::collections::VecDeque;

use riddle_base::Span;
use riddle_diagnostics::{Diagnostic, Location};
use riddle_hir::LangItem;
use riddle_infer::Handoff;
use riddle_types as types;
use rustc_hash::FxHashSet;

use super::Context;
use super::flow::{Effect, Event, Flow};
use crate::build::suggest_mut;
use crate::{Access, Block, Body, LocalKind, Place, StatementKind};

/// Finding the cause of an error can search the whole body, so only this many are looked into.
const MAX_ERRORS: usize = 200;

pub(super) fn errors(context: &Context<'_>, body: &Body, flow: &Flow) -> Vec<Diagnostic> {
    if !flow.failed.contains(&true) {
        return Vec::new();
    }
    let reporter =
        Reporter { context, body, events: &flow.events, predecessors: body.predecessors() };
    // One move, or one missing assignment, is one mistake.
    let (mut moves, mut unassigned) = (FxHashSet::default(), FxHashSet::default());
    let mut failures: Vec<_> = (0..flow.events.len()).filter(|&index| flow.failed[index]).collect();
    failures.sort_by_key(|&index| reporter.span(&flow.events[index]).lo);
    let describe = |index: usize| {
        let event = &flow.events[index];
        let Effect::Use(access) = event.effect else { return Some(reporter.reassigned(index)) };
        match reporter.cause(index, Effect::Move, Effect::Fill) {
            Some(cause) => {
                moves.insert(cause).then(|| reporter.moved(event, access, cause, cause > index))
            }
            None => {
                unassigned.insert(event.place.local).then(|| reporter.unassigned(event, access))
            }
        }
    };
    failures.into_iter().take(MAX_ERRORS).filter_map(describe).collect()
}

struct Reporter<'a> {
    context: &'a Context<'a>,
    body: &'a Body,
    events: &'a [Event],
    predecessors: cranelift_entity::PrimaryMap<Block, smallvec::SmallVec<[Block; 4]>>,
}

impl Reporter<'_> {
    fn span(&self, event: &Event) -> Span {
        let block = &self.body.blocks[event.point.block];
        block.statements.get(event.point.index).map_or(block.terminator.span, |it| it.span)
    }

    fn quote(&self, place: Place) -> String {
        let name = self.body.describe(self.context.db, place);
        name.map_or_else(|| "this value".to_owned(), |name| format!("`{name}`"))
    }

    /// The nearest event with the effect `wanted` that reaches event `start` and is not undone by a
    /// `barrier` on the way.
    fn cause(&self, start: usize, wanted: Effect, barrier: Effect) -> Option<usize> {
        let bits = &self.events[start].bits;
        let end_of = |block| self.events.partition_point(|event| event.point.block <= block);
        let mut seen = FxHashSet::default();
        let mut pending = VecDeque::from([(self.events[start].point.block, start)]);
        'blocks: while let Some((block, end)) = pending.pop_front() {
            let earlier = self.events[..end].iter().enumerate().rev();
            for (index, event) in earlier.take_while(|it| it.1.point.block == block) {
                if event.effect == wanted
                    && event.bits.start < bits.end
                    && bits.start < event.bits.end
                {
                    return Some(index);
                }
                let covers = event.bits.start <= bits.start && bits.end <= event.bits.end;
                if covers && (event.effect == barrier || event.effect == Effect::Clear) {
                    continue 'blocks;
                }
            }
            let fresh = self.predecessors[block].iter().filter(|&&previous| seen.insert(previous));
            pending.extend(fresh.map(|&previous| (previous, end_of(previous))));
        }
        None
    }

    fn moved(&self, event: &Event, access: Access, cause: usize, by_loop: bool) -> Diagnostic {
        let cause = &self.events[cause];
        let (used, moved) = (self.body.site(self.span(event)), self.body.site(self.span(cause)));
        let is_partial = cause.place.projections.len() > event.place.projections.len();
        let name = self.quote(if is_partial { event.place } else { cause.place });
        let part = if is_partial { "part of it" } else { "it" };
        let need = match access {
            Access::Borrow(_) | Access::RawPointer { .. } => "borrowed here",
            Access::Write => "part of it is assigned here",
            _ => "needed again here",
        };
        let error = Diagnostic::error(100, format!("{name} is used after {part} was moved"));
        let ty = cause.place.ty(self.body);
        let handoff = (self.context.handoffs.iter())
            .find(|it| it.place == cause.place && it.span == moved.span);
        let what = if is_partial { self.quote(cause.place) } else { "it".to_owned() };
        let mut reason = match (handoff, self.is_captured(cause)) {
            (Some(_), _) => format!("this lambda takes {what} to another thread"),
            (None, true) => format!("this lambda takes {what}, because `{ty}` is not `Copy`"),
            (None, false) => format!("this moves {what}, because `{ty}` is not `Copy`"),
        };
        if by_loop {
            reason += ", in an earlier turn of the loop";
        }
        let error = match used == moved {
            true => error.primary(used, reason),
            false => error.primary(used, need).secondary(moved, reason),
        };
        match handoff {
            Some(handoff) => explain_handoff(error, &name, &ty.to_string(), handoff.reason),
            None => self.advise(error, cause),
        }
    }

    fn destination(&self, event: &Event) -> Option<LocalKind> {
        match self.body.blocks[event.point.block].statements.get(event.point.index)?.kind {
            StatementKind::Assign(place, _) => Some(self.body.locals[place.local].kind),
            _ => None,
        }
    }

    fn is_captured(&self, event: &Event) -> bool {
        self.destination(event) == Some(LocalKind::Capture)
    }

    fn advise(&self, error: Diagnostic, cause: &Event) -> Diagnostic {
        let Context { db, env, .. } = *self.context;
        let (ty, site) = (cause.place.ty(self.body), self.body.site(self.span(cause)));
        let Some(name) = self.body.describe(db, cause.place) else { return error };
        let is_binding =
            self.body.locals.values().any(|it| it.name.is_some() && it.span == site.span);
        if self.is_captured(cause) {
            error.help(format!("let the lambda capture a reference to `{name}`, or a clone of it"))
        } else if is_binding {
            error.help("match on a reference, so that the bindings borrow")
        } else if ty.as_closure().is_some() {
            error.note("a lambda that gives away what it has captured can run only once")
        } else if ty.pointee().is_some() {
            error.help(format!("to keep `{name}`, lend it as `&mut *{name}`"))
        } else if types::implements(db, env, ty, LangItem::Clone) && !name.starts_with('*') {
            error.fix(
                format!("lend it as `&{name}` if that will do, or else clone it"),
                Location::After(site),
                ".clone()",
            )
        } else {
            error.help(format!("to keep `{name}`, lend it as `&{name}` the first time"))
        }
    }

    fn unassigned(&self, event: &Event, access: Access) -> Diagnostic {
        let local = event.place.local;
        let name = self.quote(local.into());
        let label =
            if access == Access::Write { "only part of it is assigned here" } else { "used here" };
        Diagnostic::error(59, format!("{name} is used where it may not have been assigned"))
            .primary(self.body.site(self.span(event)), label)
            .secondary(self.body.site(self.body.locals[local].span), "declared with no value")
            .help("give it a value on every path that leads here")
    }

    fn reassigned(&self, index: usize) -> Diagnostic {
        let event = &self.events[index];
        let site = self.body.site(self.span(event));
        let message = format!(
            "{} cannot be assigned twice, because it is not `mut`",
            self.quote(event.place)
        );
        let mut error = Diagnostic::error(31, message).primary(site, "it may have a value already");
        if let Some(first) = self.cause(index, Effect::Fill, Effect::Clear)
            && self.events[first].point != event.point
        {
            error = error
                .secondary(self.body.site(self.span(&self.events[first])), "first assigned here");
        }
        suggest_mut(error, self.body.site(self.body.locals[event.place.local].span))
    }
}

fn explain_handoff(error: Diagnostic, name: &str, ty: &str, reason: Handoff) -> Diagnostic {
    let (why, advice) = match reason {
        Handoff::Written => (
            "the lambda changes it".to_owned(),
            "keep it in a `Mutex` or an atomic, or return it from the thread",
        ),
        Handoff::Consumed => ("the lambda gives it away".to_owned(), "give the thread a clone"),
        Handoff::NotSync => {
            (format!("`{ty}` is not `Sync`"), "use a `Mutex` or an atomic, which threads can share")
        }
        Handoff::NotCollectable => (
            format!("`{ty}` has a destructor, so it cannot move to the collected heap"),
            "give the thread a clone, or use `thread::scope`",
        ),
    };
    error.note(format!("{name} could not be shared with the thread, because {why}")).help(advice)
}
