//! Lambdas: building their environments, and reaching outer variables from their bodies.
//!
//! Inside a lambda, a place of an outer variable is written as if that variable were a local, under
//! a number that no real local has. [`Builder::resolve`] turns it into a place of the environment
//! when it is accessed. By then it is long enough, although only `point.x` may have been captured.

use std::mem;

use cranelift_entity::EntityRef;
use riddle_base::{DefId, Span, Symbol};
use riddle_hir::{BindingId, Closure, Mutability};
use riddle_infer::{self as infer, ClosureInfo, PathStep};
use riddle_types::{ClosureKind, Ty};
use smallvec::SmallVec;

use super::Builder;
use super::access::{Change, Taker};
use crate::describe::describe_path;
use crate::{
    AggregateKind, BodyBuilder, BorrowKind, Capture, CaptureMode, ClosureCaptures, Local,
    LocalKind, Operand, Place, Projection, ProjectionKind, Rvalue,
};

const FIRST_OUTER_LOCAL: usize = 1 << 31;

fn projection(&(step, ty): &(PathStep, Ty)) -> Projection {
    match step {
        PathStep::Deref => Projection { kind: ProjectionKind::Deref, ty },
        PathStep::Field(index) => Projection { kind: ProjectionKind::Field(index), ty },
    }
}

impl<'a> Builder<'a> {
    pub(super) fn closure_info(&self, def: DefId) -> &'a ClosureInfo {
        self.inference.closure(def).expect("a body without errors has its captures")
    }

    pub(super) fn variable(&self, binding: BindingId) -> Place {
        match self.variables[binding] {
            Some(place) if self.hir[binding].closure == self.frame.closure => place,
            _ => Local::new(FIRST_OUTER_LOCAL + binding.index()).into(),
        }
    }

    /// The outer variable that `local` stands for.
    pub(super) fn outer_variable(local: Local) -> Option<BindingId> {
        local.index().checked_sub(FIRST_OUTER_LOCAL).map(BindingId::new)
    }

    /// The kind of the current lambda, if `place` is among its captures.
    pub(super) fn captor_kind(&self, place: Place) -> Option<ClosureKind> {
        Self::outer_variable(place.local)?;
        Some(self.closure_info(self.frame.closure?).kind)
    }

    pub(super) fn resolve(&self, place: Place) -> Place {
        self.try_resolve(place).expect("a lambda captures all that it accesses")
    }

    /// The real place behind `place`, unless it belongs to an outer variable and is not captured.
    pub(super) fn try_resolve(&self, place: Place) -> Option<Place> {
        let Some(binding) = Self::outer_variable(place.local) else { return Some(place) };
        let info = self.closure_info(self.frame.closure?);
        let (index, capture) = info.captures.iter().enumerate().find(|(_, capture)| {
            capture.binding == binding
                && capture.path.len() <= place.projections.len()
                && capture
                    .path
                    .iter()
                    .zip(place.projections)
                    .all(|(a, b)| projection(a).kind == b.kind)
        })?;
        let environment = Local::parameter(0);
        let deref =
            |pointer: Ty| Some(Projection { kind: ProjectionKind::Deref, ty: pointer.pointee()? });
        let field =
            Projection { kind: ProjectionKind::Field(index as u32), ty: info.field_types[index] };
        let steps: SmallVec<[Projection; 8]> = (deref(self.out.body.locals[environment].ty)
            .into_iter())
        .chain([field])
        .chain(deref(field.ty).filter(|_| capture.mode != CaptureMode::Value))
        .chain(place.projections[capture.path.len()..].iter().copied())
        .collect();
        Some(Place::new(environment, &steps))
    }

    pub(super) fn closure(&mut self, closure: &'a Closure, ty: Ty, span: Span) -> Rvalue {
        let info = self.closure_info(closure.def);
        // A guard is written once for each alternative of its pattern.
        if self.closures[closure.def.disambiguator() as usize].is_none() {
            self.closure_body(closure, ty, span);
        }
        let header = Span::new(
            span.lo,
            self.hir[closure.body].span.lo.clamp(span.lo + 1, span.hi.max(span.lo + 1)),
        );
        let (captures, fields): (Vec<_>, Vec<_>) =
            info.captures.iter().map(|capture| self.capture(capture, header)).unzip();
        self.out.body.closures.push(ClosureCaptures { closure: closure.def, captures, span });
        Rvalue::Aggregate(AggregateKind::Closure(closure.def), fields.into())
    }

    fn capture(&mut self, capture: &infer::Capture, header: Span) -> (Capture, Operand) {
        let place = (capture.path.iter().map(projection))
            .fold(self.variable(capture.binding), |place, step| place.project(step.kind, step.ty));
        let value = match (capture.mode, capture.handoff) {
            (CaptureMode::Shared, _) => {
                self.reference_to(place, BorrowKind::Shared, Change::Capture, header)
            }
            (CaptureMode::Mutable, _) => {
                self.reference_to(place, BorrowKind::Mutable, Change::Capture, header)
            }
            (CaptureMode::Value, None) => self.take(place, Taker::Expression, header),
            (CaptureMode::Value, Some(reason)) => {
                self.note_handoff(self.resolve(place), header, reason);
                self.move_out(place, Taker::Expression, header)
            }
        };
        let value = self.hold_operand(value, header);
        if let Operand::Move(held) = value {
            let declaration = &mut self.out.body.locals[held.local];
            (declaration.kind, declaration.span) = (LocalKind::Capture, capture.span);
        }
        (Capture { place: self.resolve(place), mode: capture.mode, span: capture.span }, value)
    }

    fn closure_body(&mut self, closure: &'a Closure, ty: Ty, span: Span) {
        let info = self.closure_info(closure.def);
        let (.., signature) = ty.as_closure().expect("a lambda has a closure type");
        let environment = match info.kind {
            ClosureKind::Fn => Ty::reference(ty, Mutability::Not),
            ClosureKind::FnMut => Ty::reference(ty, Mutability::Mut),
            ClosureKind::FnOnce => ty,
        };
        let parameters = [&[environment], signature.params()].concat();
        let mut out = BodyBuilder::new(closure.def, span, &parameters, signature.result());
        out.body.captured =
            info.captures.iter().map(|it| (self.capture_name(it), it.mode)).collect();
        out.body.uses_unsafe = self.in_unsafe;

        let params: Vec<_> = closure.params.iter().map(|param| param.0).collect();
        let outer_promoted = mem::take(&mut self.promoted);
        let mut body =
            self.nested(out, Some(closure.def), |this| this.function(1, &params, closure.body));
        body.promoted = mem::replace(&mut self.promoted, outer_promoted);
        self.closures[closure.def.disambiguator() as usize] = Some(body);
    }

    fn capture_name(&self, capture: &infer::Capture) -> Symbol {
        let (name, ty) =
            (self.hir[capture.binding].name, self.inference.binding_ty(capture.binding));
        let path: Vec<_> = capture.path.iter().map(projection).collect();
        if path.is_empty() { name } else { Symbol::new(&describe_path(self.db, name, ty, &path)) }
    }
}
