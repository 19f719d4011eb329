//! Calls: of functions, methods, overloaded operators and callable values.

use riddle_base::{Db, DefId, DefKind, Span};
use riddle_hir::{self as hir, ExprId, ExprKind, LangItem, Mutability};
use riddle_infer::{Callable, FieldCall, ItemRef, Resolution};
use riddle_types::{ClosureKind, Ty, TyKind};

use super::access::{Change, Taker};
use super::place::Intent;
use super::{Builder, Node};
use crate::{
    AggregateKind, Argument, BorrowKind, Call, Callee, Operand, Place, ProjectionKind, Rvalue,
    StatementKind,
};

/// The method of an `Fn` trait.
pub fn call_method(db: &dyn Db, kind: ClosureKind) -> DefId {
    let members = hir::members(db, hir::lang_item(db, kind.lang_item()));
    let method = members.iter().find(|member| member.kind() == DefKind::Function);
    *method.expect("each `Fn` trait has a method")
}

/// Where a call is, and where its result goes.
#[derive(Clone, Copy)]
struct CallSite {
    destination: Place,
    span: Span,
    callee_span: Span,
}

impl Builder<'_> {
    pub(super) fn call(&mut self, destination: Place, node: Node) {
        let span = self.span(node);
        let site = CallSite { destination, span, callee_span: span };
        match (self.kind(node), self.inference.resolution(node.id)) {
            (ExprKind::Call { callee, args }, &Resolution::Call(callable)) => {
                self.call_expr(site, self.node(*callee), callable, args);
            }
            (ExprKind::MethodCall { receiver, name, args, .. }, resolution) => {
                let site = CallSite { callee_span: name.span, ..site };
                match resolution {
                    Resolution::FieldCall(call) => self.call_field(site, *receiver, call, args),
                    Resolution::Item(method) => self.call_method(site, *method, *receiver, args),
                    _ => unreachable!("inference resolves every method call"),
                }
            }
            (&ExprKind::Unary(_, operand), &Resolution::Item(method)) => {
                self.call_method(site, method, operand, &[]);
            }
            (
                &(ExprKind::Binary(_, left, right) | ExprKind::AssignOp(_, left, right)),
                &Resolution::Item(method),
            ) => self.call_method(site, method, left, &[right]),
            _ => unreachable!("inference resolves every call"),
        }
        if self.ty(node).is_never() {
            self.diverge();
        }
    }

    pub(super) fn boxed(&mut self, destination: Place, value: Node) {
        let span = self.span(value);
        let callee =
            Callee::Item(hir::lang_item(self.db, LangItem::BoxNew), Ty::args(&[self.ty(value)]));
        let arguments = vec![Argument { value: self.operand(value), span }];
        self.emit_call(destination, callee, arguments, span, span);
    }

    pub(super) fn emit_call(
        &mut self,
        destination: Place,
        callee: Callee,
        arguments: Vec<Argument>,
        span: Span,
        callee_span: Span,
    ) {
        arguments.iter().rev().for_each(|argument| self.release(argument.value));
        self.out.span = span;
        let call = Call { callee, arguments, destination, callee_span };
        self.out.push(StatementKind::Call(Box::new(call)));
    }

    fn call_item(&mut self, site: CallSite, item: ItemRef, arguments: Vec<Argument>) {
        if item.def.kind() != DefKind::Function {
            let kind = AggregateKind::Adt { variant: self.variant_index(item.def) };
            let fields = arguments.iter().map(|argument| argument.value).collect();
            return self.assign(site.destination, Rvalue::Aggregate(kind, fields), site.span);
        }
        if !self.in_unsafe && hir::function(self.db, item.def).is_unsafe {
            self.require_unsafe(&format!("calling `{}`", item.def.name()), site.span);
        }
        let callee = Callee::Item(item.def, item.args);
        self.emit_call(site.destination, callee, arguments, site.span, site.callee_span);
    }

    /// Evaluates `args` after `arguments`. `after_two_phase` says that one of those is a borrow
    /// which the call will activate, so that every read must come before the call.
    fn add_arguments(
        &mut self,
        arguments: &mut Vec<Argument>,
        args: &[Node],
        after_two_phase: bool,
    ) {
        let is_two_phase = |node: &Node| self.auto_borrow(*node).is_some_and(|it| it.two_phase);
        let reads_first = after_two_phase || args.iter().any(is_two_phase);
        let last_active = match reads_first {
            true => args.len().saturating_sub(1),
            false => args.iter().rposition(|&node| !self.is_inert(node)).unwrap_or(0),
        };
        for (index, &node) in args.iter().enumerate() {
            let (mut value, span) = (self.operand(node), self.span(node));
            if index < last_active || reads_first && matches!(value, Operand::Copy(_)) {
                value = self.hold_operand(value, span);
            }
            arguments.push(Argument { value, span });
        }
        let last_lent = match reads_first {
            true => arguments.len(),
            false => arguments.iter().rposition(|it| self.may_be_lent(it.value)).unwrap_or(0),
        };
        for argument in &mut arguments[..last_lent] {
            argument.value = self.hold_part(argument.value, argument.span);
        }
    }

    fn arguments(&mut self, args: impl IntoIterator<Item = ExprId>) -> Vec<Argument> {
        let nodes = self.nodes(args);
        let mut arguments = Vec::with_capacity(nodes.len());
        self.add_arguments(&mut arguments, &nodes, false);
        arguments
    }

    fn call_method(&mut self, site: CallSite, method: ItemRef, receiver: ExprId, args: &[ExprId]) {
        let borrow = self.auto_borrow(self.node(receiver));
        let Some(borrow) = borrow.filter(|it| it.two_phase && it.mutability.is_mut()) else {
            let arguments = self.arguments([receiver].into_iter().chain(args.iter().copied()));
            return self.call_item(site, method, arguments);
        };
        let (span, args) = (self.span(borrow.target), self.nodes(args.iter().copied()));
        let target = self.pending_place(borrow.target, Intent::Change);
        let mut arguments = Vec::with_capacity(args.len() + 1);
        let reference = if args.is_empty() || target.calls(Mutability::Mut) {
            // The arguments may read what `deref_mut` or `index_mut` is about to borrow.
            for &node in &args {
                arguments.push(Argument { value: self.held_operand(node), span: self.span(node) });
            }
            let place = self.complete(target);
            self.reference_to(place, BorrowKind::Mutable, Change::Borrow, span)
        } else {
            let place = self.complete(target);
            let reference = self.reference_to(place, BorrowKind::TwoPhase, Change::Borrow, span);
            self.add_arguments(&mut arguments, &args, true);
            reference
        };
        let value = self.coerce_reference(reference, borrow.coercion, span);
        arguments.insert(0, Argument { value, span });
        self.call_item(site, method, arguments);
    }

    fn call_expr(&mut self, site: CallSite, callee: Node, callable: Callable, args: &[ExprId]) {
        if let (ExprKind::Path(_), TyKind::FnDef(def, generics)) =
            (self.kind(callee), self.ty(callee).kind())
        {
            let arguments = self.arguments(args.iter().copied());
            return self.call_item(site, ItemRef { def, args: generics }, arguments);
        }
        let place = self.place(callee, Intent::Read);
        self.call_place(site, place, self.span(callee), callable, args);
    }

    fn call_field(&mut self, site: CallSite, receiver: ExprId, call: &FieldCall, args: &[ExprId]) {
        let span = self.hir[receiver].span.to(site.callee_span);
        let base = self.pending_place(self.node(receiver), Intent::Read);
        let (mut pending, mut ty) =
            (base.project(ProjectionKind::Field(call.field), call.field_ty), call.field_ty);
        for &step in &call.derefs {
            (pending, ty) = (self.adjust_place(pending, ty, step, span), step.target);
        }
        let place = self.complete(pending);
        self.call_place(site, place, span, call.callable, args);
    }

    fn call_place(
        &mut self,
        site: CallSite,
        place: Place,
        span: Span,
        callable: Callable,
        args: &[ExprId],
    ) {
        let ty = self.place_ty(place);
        let (kind, params) = match callable {
            Callable::Function => return self.call_function_value(site, place, span, args),
            Callable::Trait { kind, params } => (kind, params),
            Callable::Closure(def) => {
                let params = ty.as_closure().map_or(&[][..], |closure| closure.2.params());
                (self.closure_info(def).kind, Ty::tuple(params.iter().copied()))
            }
        };
        let value = match kind {
            ClosureKind::Fn => self.reference_to(place, BorrowKind::Shared, Change::Call, span),
            ClosureKind::FnMut => {
                self.reference_to(place, BorrowKind::TwoPhase, Change::Call, span)
            }
            ClosureKind::FnOnce => {
                let value = self.take(place, Taker::Call, span);
                self.hold_operand(value, span)
            }
        };
        let mut arguments = vec![Argument { value, span }];
        self.add_arguments(
            &mut arguments,
            &self.nodes(args.iter().copied()),
            kind == ClosureKind::FnMut,
        );
        let callee = Callee::Item(call_method(self.db, kind), Ty::args(&[ty, params]));
        self.emit_call(site.destination, callee, arguments, site.span, site.callee_span);
    }

    fn call_function_value(&mut self, site: CallSite, place: Place, span: Span, args: &[ExprId]) {
        let function = Operand::Copy(self.resolve(place));
        let function = self.hold_operand(function, span);
        let arguments = self.arguments(args.iter().copied());
        match self.place_ty(place).kind() {
            TyKind::FnDef(def, args) => self.call_item(site, ItemRef { def, args }, arguments),
            kind => {
                if matches!(kind, TyKind::FnPtr(sig) if sig.header.is_unsafe) {
                    self.require_unsafe("calling an `unsafe` function pointer", site.span);
                }
                let callee = Callee::Pointer(function);
                self.emit_call(site.destination, callee, arguments, site.span, site.callee_span);
            }
        }
    }
}
