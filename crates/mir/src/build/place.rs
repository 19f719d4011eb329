//! Expressions as places.
//!
//! A place is found in two stages. First its base and all of its indices are evaluated; then come
//! the bounds checks and the calls of `deref` and `index`. So no user code runs between a check and
//! the access that it guards, and `v[v.len() - 1] = 5` reads `v` before it borrows it.

use riddle_base::{DefId, DefKind, Span, sym};
use riddle_hir::{self as hir, ExprId, ExprKind, LangItem, Mutability};
use riddle_infer::{Adjust, Adjustment, ItemRef, Resolution};
use riddle_types::{Ty, TyKind};
use smallvec::SmallVec;

use super::access::Change;
use super::scope::Extent;
use super::{Builder, Node};
use crate::{
    Argument, Callee, CastKind, ConstKind, Local, Operand, Place, ProjectionKind, Rvalue,
    StatementKind,
};

/// What a place is wanted for, which decides whether a constant may stay in static memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Share,
    Change,
}

impl From<Mutability> for Intent {
    fn from(mutability: Mutability) -> Self {
        if mutability.is_mut() { Intent::Change } else { Intent::Share }
    }
}

/// A place after the first stage.
pub(super) struct PendingPlace {
    base: Place,
    steps: SmallVec<[Step; 2]>,
}

enum Step {
    Project(ProjectionKind, Ty),
    Index { index: Local, element: Ty, span: Span },
    Call(Box<PlaceCall>),
}

/// A call of `deref`, `index` or their `_mut` forms.
struct PlaceCall {
    method: ItemRef,
    mutability: Mutability,
    /// The type that the reference to the base is coerced to, if it is.
    coercion: Option<Ty>,
    index: Option<Argument>,
    target: Ty,
    base_span: Span,
    span: Span,
}

impl From<Place> for PendingPlace {
    fn from(base: Place) -> Self {
        Self { base, steps: SmallVec::new() }
    }
}

impl PendingPlace {
    fn then(mut self, step: Step) -> Self {
        match step {
            Step::Project(kind, ty) if self.steps.is_empty() => {
                self.base = self.base.project(kind, ty)
            }
            _ => self.steps.push(step),
        }
        self
    }

    pub(super) fn project(self, kind: ProjectionKind, ty: Ty) -> Self {
        self.then(Step::Project(kind, ty))
    }

    pub(super) fn calls(&self, mutability: Mutability) -> bool {
        self.steps.iter().any(|it| matches!(it, Step::Call(call) if call.mutability == mutability))
    }
}

/// A borrow that inference added, and the unsizing that may follow it.
pub(super) struct AutoBorrow {
    pub target: Node,
    pub mutability: Mutability,
    pub two_phase: bool,
    pub coercion: Option<Ty>,
}

impl Builder<'_> {
    pub(super) fn is_place(&self, node: Node) -> bool {
        match self.peel(node) {
            Some((last, _)) => matches!(last.kind, Adjust::Deref | Adjust::OverloadedDeref(_)),
            None => match self.kind(node) {
                ExprKind::Local(_) | ExprKind::Field(..) => true,
                ExprKind::Deref(_) | ExprKind::Index(..) => true,
                _ => self.static_item(node.id).is_some(),
            },
        }
    }

    pub(super) fn static_item(&self, expr: ExprId) -> Option<DefId> {
        Some(self.inference.item(expr)?.def).filter(|def| def.kind() == DefKind::Static)
    }

    /// The pointer that `node` dereferences, if that is what it does and it needs no call.
    pub(super) fn builtin_deref(&self, node: Node) -> Option<Node> {
        match (self.peel(node), self.kind(node)) {
            (Some((last, inner)), _) => (last.kind == Adjust::Deref).then_some(inner),
            (None, &ExprKind::Deref(inner)) if self.inference.item(node.id).is_none() => {
                Some(self.node(inner))
            }
            _ => None,
        }
    }

    pub(super) fn auto_borrow(&self, node: Node) -> Option<AutoBorrow> {
        match self.peel(node)? {
            (Adjustment { kind: Adjust::Borrow { mutability, two_phase }, .. }, target) => {
                Some(AutoBorrow { target, mutability, two_phase, coercion: None })
            }
            (Adjustment { kind: Adjust::Unsize, target }, inner) => {
                let borrow = self.auto_borrow(inner).filter(|it| it.coercion.is_none())?;
                Some(AutoBorrow { coercion: Some(target), ..borrow })
            }
            _ => None,
        }
    }

    pub(super) fn place(&mut self, node: Node, intent: Intent) -> Place {
        let pending = self.pending_place(node, intent);
        self.complete(pending)
    }

    pub(super) fn pending_place(&mut self, node: Node, intent: Intent) -> PendingPlace {
        if !self.is_place(node) {
            return self.materialize(node, intent).into();
        }
        let (ty, span) = (self.ty(node), self.span(node));
        if let Some(pointer) = self.builtin_deref(node) {
            return self.pointer(pointer, intent, span).project(ProjectionKind::Deref, ty);
        }
        if let Some((last, inner)) = self.peel(node) {
            let is_mut = last.kind == Adjust::OverloadedDeref(Mutability::Mut);
            let base = self.pending_place(inner, Mutability::from_mutable(is_mut).into());
            return self.adjust_place(base, self.ty(inner), last, span);
        }
        match (self.kind(node), self.inference.resolution(node.id)) {
            (&ExprKind::Local(binding), _) => self.variable(binding).into(),
            (&ExprKind::Field(base, _), &Resolution::Field(index)) => self
                .pending_place(self.node(base), intent)
                .project(ProjectionKind::Field(index), ty),
            (&ExprKind::Deref(base), &Resolution::Item(method)) => {
                self.overloaded_place(node, method, base, None)
            }
            (&ExprKind::Index(base, index), &Resolution::Item(method)) => {
                self.overloaded_place(node, method, base, Some(index))
            }
            (&ExprKind::Index(base, index), _) => {
                self.element(self.node(base), self.node(index), intent, span)
            }
            (_, Resolution::Item(item)) => {
                if hir::static_data(self.db, item.def).is_unsafe {
                    self.require_unsafe("using a mutable or foreign static", span);
                }
                self.static_place(item.def, ty, span).into()
            }
            _ => unreachable!("inference resolves every field and static"),
        }
    }

    /// The place that holds a pointer which is about to be dereferenced at `span`.
    fn pointer(&mut self, node: Node, intent: Intent, span: Span) -> PendingPlace {
        let ty = self.ty(node);
        if let TyKind::Ptr(..) = ty.kind() {
            self.require_unsafe("dereferencing a raw pointer", span);
        }
        match (ty.pointee(), self.is_place(node)) {
            (None, _) => self.pending_place(node, intent),
            (Some(_), true) => self.pending_place(node, Intent::Read),
            (Some(_), false) => {
                let place = self.temporary(ty, self.span(node)).into();
                self.store(place, node);
                PendingPlace::from(place)
            }
        }
    }

    /// Applies a built-in or overloaded dereference to a place of type `from`.
    pub(super) fn adjust_place(
        &self,
        base: PendingPlace,
        from: Ty,
        step: Adjustment,
        span: Span,
    ) -> PendingPlace {
        let Adjust::OverloadedDeref(mutability) = step.kind else {
            return base.project(ProjectionKind::Deref, step.target);
        };
        let def = match mutability {
            Mutability::Not => self.lang_method(LangItem::Deref, sym!("deref")),
            Mutability::Mut => self.lang_method(LangItem::DerefMut, sym!("deref_mut")),
        };
        base.then(Step::Call(Box::new(PlaceCall {
            method: ItemRef { def, args: Ty::args(&[from]) },
            mutability,
            coercion: None,
            index: None,
            target: step.target,
            base_span: span,
            span,
        })))
    }

    fn overloaded_place(
        &mut self,
        node: Node,
        method: ItemRef,
        base: ExprId,
        index: Option<ExprId>,
    ) -> PendingPlace {
        let AutoBorrow { target, mutability, coercion, .. } =
            self.auto_borrow(self.node(base)).expect("an overloaded `*` or `[]` borrows its base");
        let mut pending = self.pending_place(target, mutability.into());
        let index = index.map(|index| {
            let index = self.node(index);
            self.catch_up(&mut pending, index);
            Argument { value: self.held_operand(index), span: self.span(index) }
        });
        let (base_span, span) = (self.span(target), self.span(node));
        let target = self.ty(node);
        let call = PlaceCall { method, mutability, coercion, index, target, base_span, span };
        pending.then(Step::Call(Box::new(call)))
    }

    fn element(&mut self, base: Node, index: Node, intent: Intent, span: Span) -> PendingPlace {
        let ty = self.ty(base);
        if let TyKind::Ptr(target, _) = ty.kind() {
            self.require_unsafe("indexing a raw pointer", span);
            let [pointer, count] = self.operand_pair(base, index);
            let place = self.temporary(ty, span).into();
            self.assign(place, Rvalue::Offset(pointer, count), span);
            return place.deref(target).into();
        }
        // Reading one element of a constant table must not copy the table.
        let intent =
            if intent == Intent::Read && self.is_copy(ty) { Intent::Share } else { intent };
        let mut pending = self.pending_place(base, intent);
        self.catch_up(&mut pending, index);
        let value = self.held_operand(index);
        let index = value.place().and_then(Place::as_local).unwrap_or_else(|| {
            let local = self.temporary(self.ty(index), self.span(index));
            self.out.assign(local.into(), Rvalue::Use(value));
            local
        });
        pending.then(Step::Index { index, element: ty.children()[0], span })
    }

    /// Makes the calls that only read, so that their effects come before those of `next`.
    fn catch_up(&mut self, pending: &mut PendingPlace, next: Node) {
        if pending.calls(Mutability::Not) && !pending.calls(Mutability::Mut) && !self.is_inert(next)
        {
            let steps = std::mem::take(&mut pending.steps);
            pending.base = self.complete(PendingPlace { base: pending.base, steps });
        }
    }

    pub(super) fn complete(&mut self, pending: PendingPlace) -> Place {
        pending.steps.into_iter().fold(pending.base, |place, step| match step {
            Step::Project(kind, ty) => place.project(kind, ty),
            Step::Index { index, element, span } => {
                let sequence = self.resolve(place);
                self.out.span = span;
                self.out.push(StatementKind::CheckBounds {
                    sequence,
                    index: Operand::Copy(index.into()),
                });
                place.project(ProjectionKind::Index(index), element)
            }
            Step::Call(call) => self.call_for_place(place, &call),
        })
    }

    fn call_for_place(&mut self, base: Place, call: &PlaceCall) -> Place {
        let kind = Self::borrow_kind(call.mutability, false);
        let reference = self.reference_to(base, kind, Change::Borrow, call.base_span);
        let value = self.coerce_reference(reference, call.coercion, call.base_span);
        let arguments = [Argument { value, span: call.base_span }].into_iter().chain(call.index);
        let result = self.temporary(Ty::reference(call.target, call.mutability), call.span).into();
        let callee = Callee::Item(call.method.def, call.method.args);
        self.emit_call(result, callee, arguments.collect(), call.span, call.span);
        result.deref(call.target)
    }

    pub(super) fn coerce_reference(
        &mut self,
        value: Operand,
        to: Option<Ty>,
        span: Span,
    ) -> Operand {
        to.map_or(value, |ty| self.hold(ty, Rvalue::Cast(CastKind::Unsize, value, ty), span))
    }

    pub(super) fn static_place(&mut self, def: DefId, ty: Ty, span: Span) -> Place {
        let data = hir::static_data(self.db, def);
        let address = match data.is_mut || data.is_import {
            true => Ty::pointer(ty, Mutability::Mut),
            false => Ty::reference(ty, Mutability::Not),
        };
        let local = self.temporary(address, span);
        self.frame.facts[local].static_item = Some(def);
        self.out
            .assign(local.into(), Rvalue::Use(Operand::constant(address, ConstKind::Static(def))));
        Place::from(local).deref(ty)
    }

    /// Gives a value somewhere to live.
    fn materialize(&mut self, node: Node, intent: Intent) -> Place {
        let (ty, span) = (self.ty(node), self.span(node));
        let extent = self.extended.get(&node.id).copied();
        if intent == Intent::Share && self.lives_in_static_memory(node) {
            let reference = Ty::reference(ty, Mutability::Not);
            let address = self.promote(node, reference);
            self.out.span = span;
            return self.out.compute(reference, Rvalue::Use(address)).deref(ty);
        }
        let local = self.temporary(ty, span);
        let scope = match extent {
            Some(Extent::Scope(scope)) => scope,
            None => self.innermost_scope(),
            // It is part of the item's value, so it never ends.
            Some(Extent::Static) => {
                self.require_unchanging(node, intent);
                self.store(local.into(), node);
                return local.into();
            }
        };
        // The one `let` may extend temporaries in several branches.
        self.frame.facts[local].may_be_unassigned = extent.is_some() && self.needs_drop(ty);
        self.out.push(StatementKind::StorageLive(local));
        self.schedule_storage_end(scope, local);
        self.store(local.into(), node);
        self.schedule_drop_in(scope, local);
        local.into()
    }
}
