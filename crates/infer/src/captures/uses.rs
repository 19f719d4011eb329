//! Lists what a lambda's body does to the variables around it.

use riddle_base::{DefId, Span};
use riddle_hir::{
    BindingId, Block, Closure, ExprId, ExprKind, LangItem, Mutability, PatId, Stmt, StructLiteral,
};
use riddle_types::{self as types, ClosureKind, Ty, TyKind};

use super::{Analysis, Capture, CaptureMode, PathStep};
use crate::{Adjust, Adjustment, BindingMode, Callable, Pattern, PatternKind, Resolution};

pub(super) fn collect(analysis: &mut Analysis<'_>, closure: &Closure) -> Vec<Capture> {
    let mut walker = Walker { analysis, closure: closure.def, uses: Vec::new() };
    walker.consume(closure.body);
    walker.uses
}

/// A place that is reached from an outer variable.
#[derive(Clone)]
struct Place {
    binding: BindingId,
    path: Vec<(PathStep, Ty)>,
    ty: Ty,
    /// The path stops short, at an element, a variant or a raw pointer.
    is_cut: bool,
    /// The most that any use of this place can ask of the variable.
    ceiling: CaptureMode,
    is_behind_reference: bool,
}

impl Place {
    fn step(mut self, step: PathStep, ty: Ty) -> Place {
        if step == PathStep::Deref {
            self.is_cut |= matches!(self.ty.kind(), TyKind::Ptr(..));
            self.is_behind_reference |= self.ty.pointee().is_some();
            if let TyKind::Ptr(..) | TyKind::Ref(_, Mutability::Not) = self.ty.kind() {
                self.ceiling = CaptureMode::Shared;
            }
        }
        if !self.is_cut {
            self.path.push((step, ty));
        }
        Place { ty, ..self }
    }

    fn inside(self, ty: Ty) -> Place {
        Place { ty, is_cut: true, ..self }
    }
}

fn borrow_mode(mutability: Mutability) -> CaptureMode {
    if mutability.is_mut() { CaptureMode::Mutable } else { CaptureMode::Shared }
}

struct Walker<'w, 'a> {
    analysis: &'w mut Analysis<'a>,
    closure: DefId,
    uses: Vec<Capture>,
}

impl Walker<'_, '_> {
    fn record(&mut self, place: Option<Place>, mode: CaptureMode, span: Span) {
        let Some(Place { binding, path, ceiling, .. }) = place else { return };
        self.uses.push(Capture { binding, path, mode: mode.min(ceiling), span, handoff: None });
    }

    fn consume_place(&mut self, place: Option<Place>, span: Span) {
        let moves = place.as_ref().is_some_and(|place| {
            !place.is_behind_reference && !self.analysis.implements(place.ty, LangItem::Copy)
        });
        self.record(place, if moves { CaptureMode::Value } else { CaptureMode::Shared }, span);
    }

    fn consume(&mut self, expr: ExprId) {
        let place = self.place(expr);
        self.consume_place(place, self.analysis.body[expr].span);
    }

    fn consume_all(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        exprs.into_iter().for_each(|expr| self.consume(expr));
    }

    fn borrow(&mut self, expr: ExprId, mutability: Mutability) {
        let place = self.place(expr);
        self.record(place, borrow_mode(mutability), self.analysis.body[expr].span);
    }

    /// Walks `expr`, and returns the place that it is, unless that is the lambda's own.
    fn place(&mut self, expr: ExprId) -> Option<Place> {
        let place = self.unadjusted(expr);
        self.adjust(place, self.analysis.inference.adjustments(expr), self.analysis.body[expr].span)
    }

    fn adjust(
        &mut self,
        mut place: Option<Place>,
        steps: &[Adjustment],
        span: Span,
    ) -> Option<Place> {
        for step in steps {
            match step.kind {
                Adjust::Deref => place = Some(place?.step(PathStep::Deref, step.target)),
                Adjust::OverloadedDeref(mutability)
                | Adjust::Borrow { mutability, .. }
                | Adjust::RawBorrow(mutability) => {
                    self.record(place.take(), borrow_mode(mutability), span);
                }
                _ => self.consume_place(place.take(), span),
            }
        }
        place
    }

    fn variable(&self, binding: BindingId) -> Option<Place> {
        (self.analysis.body[binding].closure != Some(self.closure)).then(|| Place {
            binding,
            path: Vec::new(),
            ty: self.analysis.inference.binding_ty(binding),
            is_cut: false,
            ceiling: CaptureMode::Value,
            is_behind_reference: false,
        })
    }

    fn unadjusted(&mut self, expr: ExprId) -> Option<Place> {
        let (body, inference) = (self.analysis.body, self.analysis.inference);
        let (ty, span) = (inference.expr_ty(expr), body[expr].span);
        match (&body[expr].kind, inference.resolution(expr)) {
            (&ExprKind::Local(binding), _) => self.variable(binding),
            (&ExprKind::Field(base, _), &Resolution::Field(index)) => {
                Some(self.place(base)?.step(PathStep::Field(index), ty))
            }
            (&ExprKind::Deref(base), Resolution::None) => {
                Some(self.place(base)?.step(PathStep::Deref, ty))
            }
            (&ExprKind::Index(base, index), Resolution::None) => {
                let base = self.place(base);
                self.consume(index);
                // The bounds check needs the sequence even if the element is ignored.
                self.record(base.clone(), CaptureMode::Shared, span);
                base.map(|base| match base.ty.kind() {
                    TyKind::Ptr(..) => base.step(PathStep::Deref, ty),
                    _ => base.inside(ty),
                })
            }
            _ => {
                self.value(expr);
                None
            }
        }
    }

    fn value(&mut self, expr: ExprId) {
        let (body, inference) = (self.analysis.body, self.analysis.inference);
        match (&body[expr].kind, inference.resolution(expr)) {
            (&(ExprKind::Ref(mutability, inner) | ExprKind::RawRef(mutability, inner)), _) => {
                self.borrow(inner, mutability);
            }
            (&ExprKind::Assign(target, value), _)
            | (&ExprKind::AssignOp(_, target, value), Resolution::None) => {
                self.borrow(target, Mutability::Mut);
                self.consume(value);
            }
            (ExprKind::Call { callee, args }, &Resolution::Call(callable)) => {
                let place = self.place(*callee);
                self.call(place, callable, body[*callee].span);
                self.consume_all(args.iter().copied());
            }
            (ExprKind::MethodCall { receiver, args, .. }, Resolution::FieldCall(call)) => {
                let span = body[*receiver].span;
                let field = self.place(*receiver);
                let field = field.map(|it| it.step(PathStep::Field(call.field), call.field_ty));
                let callee = self.adjust(field, &call.derefs, span);
                self.call(callee, call.callable, span);
                self.consume_all(args.iter().copied());
            }
            (ExprKind::MethodCall { receiver, args, .. }, _) => {
                // A receiver that is a shared reference is reborrowed, so only its target is needed.
                let place = self.place(*receiver).map(|place| match place.ty.kind() {
                    TyKind::Ref(target, Mutability::Not) => place.step(PathStep::Deref, target),
                    _ => place,
                });
                self.consume_place(place, body[*receiver].span);
                self.consume_all(args.iter().copied());
            }
            (ExprKind::Struct(literal), _) => self.struct_literal(expr, literal),
            (ExprKind::Block(block), _) => self.block(block),
            (&ExprKind::Let(pat, value), _) => self.destructure(value, [pat]),
            (ExprKind::Match { scrutinee, arms, .. }, _) => {
                if arms.is_empty() {
                    self.borrow(*scrutinee, Mutability::Not);
                } else {
                    self.destructure(*scrutinee, arms.iter().map(|arm| arm.pat));
                }
                self.consume_all(
                    arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])),
                );
            }
            (ExprKind::Closure(closure), _) => self.inner_closure(closure.def),
            (kind, _) => self.operands(kind),
        }
    }

    /// The expressions that just use the values of their operands.
    fn operands(&mut self, kind: &ExprKind) {
        match *kind {
            ExprKind::Unary(_, inner)
            | ExprKind::Deref(inner)
            | ExprKind::Cast(inner, _)
            | ExprKind::Repeat(inner, _)
            | ExprKind::Loop { body: inner, .. } => self.consume(inner),
            ExprKind::Binary(_, left, right)
            | ExprKind::Logical(_, left, right)
            | ExprKind::AssignOp(_, left, right)
            | ExprKind::Index(left, right) => self.consume_all([left, right]),

            ExprKind::Tuple(ref parts) | ExprKind::Array(ref parts) => {
                self.consume_all(parts.iter().copied());
            }
            ExprKind::If { condition, then, otherwise } => {
                self.consume_all([condition, then].into_iter().chain(otherwise));
            }
            ExprKind::Break { value, .. } | ExprKind::Return(value) => self.consume_all(value),
            _ => {}
        }
    }

    fn call(&mut self, callee: Option<Place>, callable: Callable, span: Span) {
        if callee.is_none() {
            return;
        }
        let kind = match callable {
            Callable::Function => ClosureKind::Fn,
            Callable::Trait { kind, .. } => kind,
            Callable::Closure(def) => {
                self.analysis.closure(def).map_or(ClosureKind::Fn, |it| it.kind)
            }
        };
        match kind {
            ClosureKind::Fn => self.record(callee, CaptureMode::Shared, span),
            ClosureKind::FnMut => self.record(callee, CaptureMode::Mutable, span),
            ClosureKind::FnOnce => self.consume_place(callee, span),
        }
    }

    fn struct_literal(&mut self, expr: ExprId, literal: &StructLiteral) {
        self.consume_all(literal.fields.iter().map(|field| field.1));
        let Some(base) = literal.base else { return };
        let Some(place) = self.place(base) else { return };
        let Analysis { db, env, body, inference, .. } = *self.analysis;
        for (index, &ty) in (0..).zip(types::field_types(db, env, place.ty, 0)) {
            if !inference.literal_fields(expr).contains(&index) {
                let field = place.clone().step(PathStep::Field(index), ty);
                self.consume_place(Some(field), body[base].span);
            }
        }
    }

    fn block(&mut self, block: &Block) {
        for statement in &block.stmts {
            match *statement {
                Stmt::Let { pat, init, otherwise, .. } => {
                    init.into_iter().for_each(|init| self.destructure(init, [pat]));
                    self.consume_all(otherwise);
                }
                Stmt::Expr { expr, .. } => self.consume(expr),
            }
        }
        self.consume_all(block.tail);
    }

    fn inner_closure(&mut self, def: DefId) {
        let captures = self.analysis.closure(def).map(|it| it.captures.clone());
        for capture in captures.unwrap_or_default() {
            let place = (self.variable(capture.binding))
                .map(|root| capture.path.iter().fold(root, |place, it| place.step(it.0, it.1)));
            match (capture.mode, capture.handoff) {
                (CaptureMode::Value, None) => self.consume_place(place, capture.span),
                (mode, _) => self.record(place, mode, capture.span),
            }
        }
    }

    fn destructure(&mut self, value: ExprId, pats: impl IntoIterator<Item = PatId>) {
        let Some(place) = self.place(value) else { return };
        let Analysis { db, body, inference, .. } = *self.analysis;
        for pat in pats {
            self.pattern(place.clone(), &Pattern::new(db, body, inference, pat), body[value].span);
        }
    }

    fn pattern(&mut self, place: Place, pattern: &Pattern, span: Span) {
        if pattern.is_test() {
            self.record(Some(place.clone()), CaptureMode::Shared, span);
        }
        match &pattern.kind {
            PatternKind::Binding { mode, subpattern, .. } => {
                subpattern.iter().for_each(|inner| self.pattern(place.clone(), inner, span));
                match *mode {
                    BindingMode::Value => self.consume_place(Some(place), span),
                    BindingMode::Ref(mutability) => {
                        self.record(Some(place), borrow_mode(mutability), span)
                    }
                }
            }
            PatternKind::Deref(inner) => {
                self.pattern(place.step(PathStep::Deref, inner.ty), inner, span)
            }
            PatternKind::Fields { variant, fields } => {
                for (index, field) in fields {
                    let part = match variant {
                        Some(_) => place.clone().inside(field.ty),
                        None => place.clone().step(PathStep::Field(*index), field.ty),
                    };
                    self.pattern(part, field, span);
                }
            }
            PatternKind::Slice { prefix, rest, suffix } => {
                for part in prefix.iter().chain(rest.as_deref()).chain(suffix) {
                    self.pattern(place.clone().inside(part.ty), part, span);
                }
            }
            PatternKind::Or(alternatives) => {
                alternatives.iter().for_each(|it| self.pattern(place.clone(), it, span));
            }
            _ => {}
        }
    }
}
