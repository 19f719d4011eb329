//! Expressions as values.
//!
//! An operand names a variable directly unless something that is evaluated later could change it.
//! Only then is it *held* in a temporary, which is dropped if an early exit comes before its use.
//! The borrow analysis sees all the operands of a statement at once, so one that reads part of a
//! variable is also held if a later one may touch what that variable borrows, as in `*r + x`.

use riddle_base::{DefId, DefKind, Span};
use riddle_hir::{self as hir, ExprId, ExprKind, Mutability, StructLiteral};
use riddle_infer::{Adjust, Adjustment, Constant};
use riddle_types::{self as types, Ty};

use super::access::{Change, Taker};
use super::place::Intent;
use super::{Builder, Node};
use crate::{
    AggregateKind, BinaryOp, BorrowKind, CastKind, ConstKind, DropKind, LocalKind, Operand, Place,
    Rvalue, StatementKind, UnaryOp,
};

pub(super) fn unit() -> Operand {
    Operand::constant(Ty::unit(), ConstKind::ZeroSized)
}

impl Builder<'_> {
    /// Whether `node` branches or calls, and so needs a destination to write to.
    fn needs_destination(&self, node: Node) -> bool {
        if let Some((last, _)) = self.peel(node) {
            return matches!(last.kind, Adjust::NeverToAny | Adjust::Box);
        }
        match self.kind(node) {
            ExprKind::Unary(..) | ExprKind::Binary(..) => self.inference.item(node.id).is_some(),
            ExprKind::Call { callee, .. } => self.constructed_variant(*callee).is_none(),
            ExprKind::MethodCall { .. } | ExprKind::Assign(..) | ExprKind::AssignOp(..) => true,
            ExprKind::Block(_) | ExprKind::If { .. } | ExprKind::Match { .. } => true,
            ExprKind::Logical(..) | ExprKind::Let(..) | ExprKind::Loop { .. } => true,
            ExprKind::Break { .. } | ExprKind::Continue { .. } | ExprKind::Return(_) => true,
            _ => false,
        }
    }

    /// Whether evaluating `node` as an operand or a place emits nothing.
    pub(super) fn is_inert(&self, node: Node) -> bool {
        match (self.builtin_deref(node), self.kind(node)) {
            (Some(pointer), _) => self.is_inert(pointer),
            _ if node.steps > 0 => false,
            (_, ExprKind::Literal(_) | ExprKind::Local(_)) => true,
            (_, ExprKind::Path(_)) => self.static_item(node.id).is_none(),
            (_, &ExprKind::Field(base, _)) => self.is_inert(self.node(base)),
            _ => false,
        }
    }

    /// Evaluates `node` into `destination`, which nothing else can see yet.
    pub(super) fn store(&mut self, destination: Place, node: Node) {
        let span = self.span(node);
        if !self.needs_destination(node) {
            let value = self.rvalue(node);
            if value != Rvalue::Use(unit()) {
                self.assign(destination, value, span);
            }
            return;
        }
        match (self.peel(node), self.kind(node)) {
            (Some((Adjustment { kind: Adjust::Box, .. }, inner)), _) => {
                self.boxed(destination, inner)
            }
            (Some((_, never)), _) => {
                self.discard(never);
                self.diverge();
            }
            (_, &ExprKind::Assign(target, value)) => {
                self.assignment(self.node(target), self.node(value), span);
            }
            (_, &ExprKind::AssignOp(op, target, value))
                if self.inference.item(node.id).is_none() =>
            {
                self.compound_assignment(op, self.node(target), self.node(value), span);
            }
            (_, ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::AssignOp(..))
            | (_, ExprKind::Call { .. } | ExprKind::MethodCall { .. }) => {
                self.call(destination, node)
            }
            _ => self.control_flow(destination, node),
        }
    }

    /// Like [`Self::store`], and then drops the temporaries of `expr`.
    pub(super) fn store_scoped(&mut self, destination: Place, expr: ExprId) {
        self.scoped(self.hir[expr].span, |this| this.store(destination, this.node(expr)));
    }

    /// Evaluates `node`, and leaves its value to be dropped with the current scope.
    pub(super) fn discard(&mut self, node: Node) {
        match self.sink(self.ty(node)) {
            Some(sink) => self.store(sink, node),
            None => drop(self.held_operand(node)),
        }
    }

    /// The one local for all results of `ty`, if that is `()` or `!`.
    pub(super) fn sink(&mut self, ty: Ty) -> Option<Place> {
        let index = [ty.is_unit(), ty.is_never()].iter().position(|&is| is)?;
        Some((*self.frame.sinks[index].get_or_insert_with(|| self.out.temporary(ty))).into())
    }

    pub(super) fn assign(&mut self, place: Place, value: Rvalue, span: Span) {
        match &value {
            Rvalue::Aggregate(_, fields) => fields.iter().rev().for_each(|&it| self.release(it)),
            &(Rvalue::Use(it) | Rvalue::Repeat(it) | Rvalue::Cast(_, it, _)) => self.release(it),
            _ => {}
        }
        self.out.span = span;
        self.out.assign(place, value);
    }

    /// Puts `value` in a temporary, for use as one operand.
    pub(super) fn hold(&mut self, ty: Ty, value: Rvalue, span: Span) -> Operand {
        self.hold_with(ty, span, |this, place| this.assign(place, value, span))
    }

    fn hold_with(&mut self, ty: Ty, span: Span, fill: impl FnOnce(&mut Self, Place)) -> Operand {
        let local = self.temporary(ty, span);
        fill(self, local.into());
        self.frame.facts[local].is_operand = true;
        self.schedule_drop(local);
        Operand::Move(local.into())
    }

    /// An operand that must be used before anything else is evaluated.
    pub(super) fn operand(&mut self, node: Node) -> Operand {
        match self.rvalue(node) {
            Rvalue::Use(operand) if !self.exact_spans || self.is_held(operand) => operand,
            value => self.hold(self.ty(node), value, self.span(node)),
        }
    }

    /// An operand whose value no later code can affect.
    pub(super) fn held_operand(&mut self, node: Node) -> Operand {
        let operand = self.operand(node);
        self.hold_operand(operand, self.span(node))
    }

    pub(super) fn hold_operand(&mut self, operand: Operand, span: Span) -> Operand {
        match self.is_held(operand) {
            true => operand,
            false => self.hold(operand.ty(&self.out.body), Rvalue::Use(operand), span),
        }
    }

    fn is_held(&self, operand: Operand) -> bool {
        let Some(place) = operand.place() else { return true };
        let (declaration, facts) =
            (&self.out.body.locals[place.local], self.frame.facts[place.local]);
        let is_constant = matches!(operand, Operand::Copy(_))
            && !(declaration.mutable || facts.is_deferred || self.exact_spans)
            && declaration.kind != LocalKind::GuardBinding;
        place.projections.is_empty() && (facts.is_operand || is_constant)
    }

    /// Whether `operand` may be on loan, perhaps since an earlier round of a loop.
    pub(super) fn may_be_lent(&self, operand: Operand) -> bool {
        let facts = operand.place().map(|place| self.frame.facts[place.local]);
        facts.is_some_and(|it| it.is_lent || !it.is_operand && self.frame.targets.len() > 1)
    }

    /// Holds `operand` if it is part of a variable, whose loans can then end before the next one.
    pub(super) fn hold_part(&mut self, operand: Operand, span: Span) -> Operand {
        match operand.place() {
            Some(place) if !place.projections.is_empty() => self.hold_operand(operand, span),
            _ => operand,
        }
    }

    /// The operands of one rvalue. `more` says that something else is evaluated after them.
    fn operands(&mut self, nodes: &[Node], more: bool) -> Vec<Operand> {
        let last_active = nodes.iter().rposition(|&node| !self.is_inert(node)).unwrap_or(0);
        let evaluate = |(index, &node)| match more || index < last_active {
            true => self.held_operand(node),
            false => self.operand(node),
        };
        let mut operands: Vec<_> = nodes.iter().enumerate().map(evaluate).collect();
        let last_lent = operands.iter().rposition(|&it| self.may_be_lent(it)).unwrap_or(0);
        for (index, (operand, &node)) in operands.iter_mut().zip(nodes).enumerate() {
            // What is on loan gets its own statement, so that a conflict can point at it.
            if nodes.len() > 1
                && operand.place().is_some_and(|it| self.frame.facts[it.local].is_lent)
            {
                *operand = self.hold_operand(*operand, self.span(node));
            } else if index < last_lent {
                *operand = self.hold_part(*operand, self.span(node));
            }
        }
        operands
    }

    pub(super) fn operand_pair(&mut self, left: Node, right: Node) -> [Operand; 2] {
        let first = if self.is_inert(right) { self.operand(left) } else { self.held_operand(left) };
        match self.operand(right) {
            second if self.may_be_lent(second) => [self.hold_part(first, self.span(left)), second],
            second => [first, second],
        }
    }

    /// A value that must be assigned before anything else is evaluated.
    pub(super) fn rvalue(&mut self, node: Node) -> Rvalue {
        let (ty, span) = (self.ty(node), self.span(node));
        if self.is_place(node) {
            let place = self.place(node, Intent::Read);
            return match (self.try_resolve(place), ty.pointee()) {
                // A lambda captures a receiver `r: &T` as `*r`.
                (None, Some(target)) => {
                    self.borrow(place.deref(target), BorrowKind::Shared, Change::Borrow, span)
                }
                _ => Rvalue::Use(self.take(place, Taker::Expression, span)),
            };
        }
        if self.needs_destination(node) {
            return Rvalue::Use(if ty.is_unit() {
                self.discard(node);
                unit()
            } else {
                self.hold_with(ty, span, |this, place| this.store(place, node))
            });
        }
        match self.peel(node) {
            Some((last, inner)) => self.adjusted(last, inner),
            None => self.unadjusted(node, ty, span),
        }
    }

    fn adjusted(&mut self, step: Adjustment, inner: Node) -> Rvalue {
        let cast = match step.kind {
            Adjust::Borrow { mutability, two_phase } => {
                return self.reference(inner, mutability, two_phase, self.span(inner));
            }
            Adjust::RawBorrow(mutability) => {
                let place = self.place(inner, mutability.into());
                return self.raw_borrow(place, mutability, self.span(inner));
            }
            Adjust::Unsize => CastKind::Unsize,
            Adjust::Reify => CastKind::ReifyFunction,
            Adjust::ClosureToPointer => CastKind::ReifyClosure,
            _ => CastKind::Pointer,
        };
        Rvalue::Cast(cast, self.operand(inner), step.target)
    }

    fn unadjusted(&mut self, node: Node, ty: Ty, span: Span) -> Rvalue {
        let aggregate = |this: &mut Self, kind, parts: &[ExprId]| {
            Rvalue::Aggregate(kind, this.operands(&this.nodes(parts.iter().copied()), false).into())
        };
        match self.kind(node) {
            &ExprKind::Literal(value) => {
                Rvalue::Use(self.constant(Constant::Literal { value, negated: false }, ty))
            }
            ExprKind::Path(path) => self.path(node.id, path, ty),
            &ExprKind::Unary(op, inner) => self.unary(op, self.node(inner), ty),
            &ExprKind::Binary(op, left, right) => {
                let [left, right] = self.operand_pair(self.node(left), self.node(right));
                Rvalue::Binary(op, left, right)
            }
            &ExprKind::Ref(mutability, inner) => {
                self.reference(self.node(inner), mutability, false, span)
            }
            &ExprKind::RawRef(mutability, inner) => {
                // Taking the address of a static is safe, whatever using it would be.
                let place = match self.static_item(inner) {
                    Some(def) => self.static_place(def, self.inference.expr_ty(inner), span),
                    None => self.place(self.node(inner), mutability.into()),
                };
                self.raw_borrow(place, mutability, span)
            }
            &ExprKind::Cast(inner, _) => self.cast(self.node(inner), ty, span),
            ExprKind::Tuple(parts) if parts.is_empty() => Rvalue::Use(unit()),
            ExprKind::Tuple(parts) => aggregate(self, AggregateKind::Tuple, parts),
            ExprKind::Array(parts) => aggregate(self, AggregateKind::Array, parts),
            ExprKind::Call { callee, args } => {
                let variant = self.constructed_variant(*callee).unwrap_or(0);
                aggregate(self, AggregateKind::Adt { variant }, args)
            }
            &ExprKind::Repeat(element, _) => self.repeat(self.node(element), ty),
            ExprKind::Struct(literal) => self.struct_literal(node.id, literal, ty),
            ExprKind::Closure(closure) => self.closure(closure, ty, span),
            _ => {
                unreachable!("the other expressions are places, need a destination, or are errors")
            }
        }
    }

    fn unary(&mut self, op: hir::UnaryOp, inner: Node, ty: Ty) -> Rvalue {
        match (op, self.kind(inner)) {
            // `-128i8` is one constant, since `128i8` does not exist.
            (hir::UnaryOp::Neg, &ExprKind::Literal(value)) => {
                Rvalue::Use(self.constant(Constant::Literal { value, negated: true }, ty))
            }
            (hir::UnaryOp::Neg, _) => Rvalue::Unary(UnaryOp::Neg, self.operand(inner)),
            (hir::UnaryOp::Not, _) => Rvalue::Unary(UnaryOp::Not, self.operand(inner)),
            (hir::UnaryOp::Plus, _) => self.rvalue(inner),
        }
    }

    fn reference(
        &mut self,
        target: Node,
        mutability: Mutability,
        two_phase: bool,
        span: Span,
    ) -> Rvalue {
        let ty = Ty::reference(self.ty(target), mutability);
        // `&*r` is `r`. So is `&mut *r`, if nothing else can name `r`.
        if let Some(pointer) = self.builtin_deref(target)
            && self.ty(pointer) == ty
        {
            if !self.is_place(pointer) {
                return self.rvalue(pointer);
            }
            if !mutability.is_mut() {
                let pointer = self.place(pointer, Intent::Read);
                // A lambda may have captured `*r` and not `r`.
                return match self.try_resolve(pointer) {
                    Some(pointer) => Rvalue::Use(Operand::Copy(pointer)),
                    None => self.borrow(
                        pointer.deref(self.ty(target)),
                        BorrowKind::Shared,
                        Change::Borrow,
                        span,
                    ),
                };
            }
        }
        let is_empty_array =
            matches!(self.kind(target), ExprKind::Array(parts) if parts.is_empty());
        if (!mutability.is_mut() || is_empty_array)
            && !self.is_place(target)
            && self.lives_in_static_memory(target)
        {
            return Rvalue::Use(self.promote(target, ty));
        }
        let place = self.place(target, mutability.into());
        self.borrow(place, Self::borrow_kind(mutability, two_phase), Change::Borrow, span)
    }

    fn repeat(&mut self, element: Node, array: Ty) -> Rvalue {
        if self.is_copy(self.ty(element)) {
            return Rvalue::Repeat(self.operand(element));
        }
        match (array.children()[1].as_const(), self.held_operand(element)) {
            (Some(0), _) => Rvalue::Aggregate(AggregateKind::Array, Box::new([])),
            (Some(1), value) => Rvalue::Aggregate(AggregateKind::Array, Box::new([value])),
            // Inference allows this only for a constant, every copy of which is a value of its own.
            (_, value) => Rvalue::Repeat(value),
        }
    }

    pub(super) fn variant_index(&self, def: DefId) -> u32 {
        if def.kind() == DefKind::Variant { hir::variant(self.db, def).0 as u32 } else { 0 }
    }

    fn struct_literal(&mut self, expr: ExprId, literal: &StructLiteral, ty: Ty) -> Rvalue {
        let variant = self.inference.item(expr).map_or(0, |item| self.variant_index(item.def));
        let nodes = self.nodes(literal.fields.iter().map(|field| field.1));
        let written = self.operands(&nodes, literal.base.is_some());
        let mut fields: Vec<_> =
            self.inference.literal_fields(expr).iter().copied().zip(written).collect();
        fields.sort_unstable_by_key(|field| field.0);
        if let Some(base) = literal.base {
            let (span, written) = (self.hir[base].span, fields.len());
            let base = self.place(self.node(base), Intent::Read);
            for (index, &ty) in (0..).zip(types::field_types(self.db, self.env, ty, 0)) {
                if fields[..written].binary_search_by_key(&index, |field| field.0).is_err() {
                    let value = self.take(base.field(index, ty), Taker::Expression, span);
                    fields.push((index, self.hold_operand(value, span)));
                }
            }
            fields.sort_unstable_by_key(|field| field.0);
        }
        Rvalue::Aggregate(
            AggregateKind::Adt { variant },
            fields.into_iter().map(|it| it.1).collect(),
        )
    }

    fn assignment(&mut self, target: Node, source: Node, span: Span) {
        let ty = self.ty(target);
        let needs_drop = self.needs_drop(ty);
        let value = match self.rvalue(source) {
            Rvalue::Use(operand) if self.is_held(operand) => Rvalue::Use(operand),
            // Only a scalar is read whole before any of the target is written.
            value if self.is_inert(target) && super::is_scalar(ty) && !self.exact_spans => value,
            value => Rvalue::Use(self.hold(ty, value, self.span(source))),
        };
        let place = self.place(target, Intent::Change);
        self.require_mutable(place, Change::Assign, span);
        let place = self.resolve(place);
        if needs_drop {
            self.out.span = span;
            self.out.push(StatementKind::Drop { place, kind: DropKind::Replace });
        }
        self.assign(place, value, span);
    }

    fn compound_assignment(&mut self, op: BinaryOp, target: Node, source: Node, span: Span) {
        let mut value =
            if self.is_inert(target) { self.operand(source) } else { self.held_operand(source) };
        let place = self.place(target, Intent::Change);
        self.require_mutable(place, Change::Assign, span);
        let place = self.resolve(place);
        if self.may_be_lent(Operand::Copy(place)) {
            value = self.hold_part(value, self.span(source));
        }
        self.assign(place, Rvalue::Binary(op, Operand::Copy(place), value), span);
    }
}
