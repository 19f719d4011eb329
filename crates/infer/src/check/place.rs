//! Places: fields, elements and dereferences, and making them mutable after the fact.

use cranelift_entity::EntityRef;
use riddle_base::{DefKind, Span, sym};
use riddle_diagnostics::{Diagnostic, Location};
use riddle_hir::{self as hir, ExprId, ExprKind, LangItem, Mutability, Name};
use riddle_types::{self as types, Fold, Ty, TyKind};

use super::autoderef::{Autoderef, Steps, borrow};
use super::report::Reason;
use super::waiting::Node;
use super::{Checker, Expect};
use crate::result::{Adjust, Adjustment, Resolution};

/// A field that a name leads to.
pub(super) struct FoundField {
    /// From the base to the struct or tuple.
    pub steps: Steps,
    pub owner: Ty,
    pub index: u32,
    pub ty: Ty,
    pub is_visible: bool,
}

impl Checker<'_> {
    pub(super) fn is_place(&self, expr: ExprId) -> bool {
        match self.body[expr].kind {
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => {
                true
            }
            ExprKind::Path(_) => {
                self.out.item(expr).is_some_and(|it| it.def.kind() == DefKind::Static)
            }
            _ => false,
        }
    }

    pub(super) fn check_field(&mut self, expr: ExprId, base: ExprId, name: Name) -> Ty {
        let base_ty = self.check_expr(base, Expect::Nothing);
        match self.find_field(base, base_ty, name) {
            Ok(field) => {
                if !field.is_visible {
                    self.error(self.private_field(field.owner, name));
                }
                self.adjust(base, &field.steps);
                self.resolve_to(expr, Resolution::Field(field.index));
                field.ty
            }
            Err(last) if last.is_error() => self.reported(),
            Err(_) => {
                let diagnostic = self.unknown_field(base, base_ty, name);
                self.error(diagnostic)
            }
        }
    }

    /// The first visible field called `name`, else the first private one, else the last type tried.
    pub(super) fn find_field(
        &mut self,
        base: ExprId,
        ty: Ty,
        name: Name,
    ) -> Result<FoundField, Ty> {
        let mut autoderef = Autoderef::new(ty, name.span);
        let mut private = None;
        loop {
            self.require_known_step(base, &mut autoderef);
            if let Some((index, ty, is_visible)) = self.own_field(autoderef.ty, name) {
                let (steps, owner) = (autoderef.steps.clone(), autoderef.ty);
                let field = FoundField { steps, owner, index: index as u32, ty, is_visible };
                if is_visible {
                    return Ok(field);
                }
                private.get_or_insert(field);
            }
            if !self.step(&mut autoderef) {
                return private.ok_or(autoderef.ty);
            }
        }
    }

    fn own_field(&mut self, owner: Ty, name: Name) -> Option<(usize, Ty, bool)> {
        match owner.kind() {
            TyKind::Tuple(elements) => {
                let index = name.symbol.as_str().parse::<usize>().ok()?;
                Some((index, *elements.get(index)?, true))
            }
            TyKind::Adt(def, args) if def.kind() == DefKind::Struct => {
                let fields = &types::variant_def(self.db, def).fields;
                let index = fields.iter().position(|field| field.name == name.symbol)?;
                let is_visible = self.owner.is_within(def.module())
                    || hir::variant(self.db, def).1.fields[index]
                        .visibility
                        .is_visible_from(self.owner);
                Some((index, self.normalize(fields[index].ty.subst(args), name.span), is_visible))
            }
            _ => None,
        }
    }

    pub(super) fn check_deref(&mut self, expr: ExprId, operand: ExprId) -> Ty {
        let ty = self.check_expr(operand, Expect::Nothing);
        let ty = self.require_known(Node::Expr(operand), ty);
        if let Some(target) = ty.pointee() {
            return target;
        }
        match self.deref_once(ty, self.span(expr)) {
            Some(Adjustment { kind: Adjust::Deref, target }) => target,
            Some(Adjustment { target, .. }) => {
                self.adjust(operand, &[borrow(ty, Mutability::Not)]);
                let method = self.lang_member(LangItem::Deref, sym!("deref"));
                self.resolve_to_item(expr, method, Ty::args(&[ty]));
                target
            }
            None if ty.has_error() => self.reported(),
            None => {
                let at = self.site(self.span(expr));
                let star = Location::Site(self.site(at.span.first_token()));
                let diagnostic =
                    Diagnostic::error(8, format!("{} cannot be dereferenced", self.show(ty)))
                        .primary(at, "this is not a reference or a pointer")
                        .fix("use the value itself", star, "");
                self.error(diagnostic)
            }
        }
    }

    pub(super) fn check_index(&mut self, expr: ExprId, base: ExprId, index: ExprId) -> Ty {
        let base_ty = self.check_expr(base, Expect::Nothing);
        let index_ty = self.check_value(index);
        let index_ty = if index_ty.is_general_var() { self.known(index_ty) } else { index_ty };
        let mut autoderef = Autoderef::new(base_ty, self.span(expr));
        loop {
            self.require_known_step(base, &mut autoderef);
            if autoderef.ty.is_error() || self.table.resolve(index_ty).has_error() {
                return self.reported();
            }
            if let Some(element) = self.index_step(expr, base, index, index_ty, &autoderef) {
                return element;
            }
            if !self.step(&mut autoderef) {
                let diagnostic = self.wrong_index(self.span(expr), base_ty, index_ty);
                return self.error(diagnostic);
            }
        }
    }

    /// The element type, if the type that `autoderef` has reached can be indexed.
    fn index_step(
        &mut self,
        expr: ExprId,
        base: ExprId,
        index: ExprId,
        index_ty: Ty,
        autoderef: &Autoderef,
    ) -> Option<Ty> {
        let ty = autoderef.ty;
        let element =
            if let TyKind::Ptr(element, _) = ty.kind() { Some(element) } else { ty.element() };
        let is_sequence = element.is_some() || self.lang_args(ty, LangItem::Vector).is_some();
        let is_open = is_sequence && self.table.shallow(index_ty).is_general_var();
        if is_open && !self.apply_hint(Node::Index(index), index_ty) {
            // Taken for an integer. If it turns out to be a range, the next round knows.
            self.open_indices.push((Node::Index(index), index_ty));
        }
        let index_ty = self.table.shallow(index_ty);
        if is_sequence && (self.is_integer(index_ty) || index_ty.is_general_var()) {
            if matches!(index_ty.kind(), TyKind::Infer(_)) && !index_ty.is_general_var() {
                self.demand_same(self.span(index), Ty::usize(), index_ty);
            }
            // A vector's elements are its slice's, which the next step reaches without a call.
            let element = element?;
            self.adjust(base, &autoderef.steps);
            return Some(element);
        }
        if matches!(ty.kind(), TyKind::Ref(..)) {
            return None;
        }
        let key = self.table.new_var();
        let indexed = match ty.kind() {
            TyKind::Array(element, _) => Ty::slice(element),
            _ => ty,
        };
        if !self.may_implement(LangItem::Index, &[indexed, key]) {
            return None;
        }
        let mut steps = autoderef.steps.clone();
        steps.push(borrow(ty, Mutability::Not));
        if indexed != ty {
            let target = Ty::reference(indexed, Mutability::Not);
            steps.push(Adjustment { kind: Adjust::Unsize, target });
        }
        self.adjust(base, &steps);
        Some(self.overloaded_index(expr, index, index_ty, Ty::args(&[indexed, key])))
    }

    fn overloaded_index(
        &mut self,
        expr: ExprId,
        index: ExprId,
        index_ty: Ty,
        args: types::Args,
    ) -> Ty {
        let cause = self.cause_for(self.span(expr), Reason::Index);
        self.table.register(self.lang_bound(LangItem::Index, args), cause);
        // With one impl this settles the key, so that the index can be coerced to it.
        self.table.solve_pending();
        if self.demand_coerce(index, index_ty, args[1]).is_error() {
            return Ty::error();
        }
        if !self.may_implement(LangItem::Index, args) {
            return self.reported();
        }
        if matches!(self.known(index_ty).kind(), TyKind::Infer(_))
            && self.may_implement(LangItem::Index, &[args[0], Ty::usize()])
        {
            self.defaults.push((index_ty, Ty::usize()));
        }
        self.settle_range_index(args[0], index_ty);
        self.resolve_to_item(expr, self.lang_member(LangItem::Index, sym!("index")), args);
        let output = self.lang_member(LangItem::Index, sym!("Output"));
        self.table.normalize(Ty::projection(output, args), cause)
    }

    /// `1..3` in an index is a range of `usize`, if the container takes one.
    fn settle_range_index(&mut self, container: Ty, index: Ty) {
        let index = self.table.shallow(index);
        if let TyKind::Adt(_, &[bound]) = index.kind()
            && matches!(self.table.shallow(bound).kind(), TyKind::Infer(_))
        {
            let of_usize = index.with_children(&[Ty::usize()]);
            if self.may_implement(LangItem::Index, &[container, of_usize]) {
                // A range of floats stays as it is, and fails its bound.
                let _ = self.table.unify(index, of_usize);
            }
        }
    }

    /// Switches the overloaded steps that lead to the place `expr` to `DerefMut` and `IndexMut`.
    ///
    /// It stops where mutability no longer matters or cannot be had; MIR reports the latter.
    pub(super) fn use_mutably(&mut self, mut expr: ExprId) {
        while self.upgrade_steps(expr) {
            expr = match self.body[expr].kind {
                ExprKind::Field(base, _) => base,
                ExprKind::Index(base, _) | ExprKind::Deref(base) => {
                    let continues = match self.out.item(expr) {
                        Some(item) => self.upgrade_operator(expr, base, item.args),
                        None => !self.shares(self.out.adjusted_ty(base)),
                    };
                    if !continues {
                        return;
                    }
                    base
                }
                _ => return,
            };
        }
    }

    /// Whether what lies behind a `ty` is reached the same way however the `ty` itself is.
    fn shares(&self, ty: Ty) -> bool {
        matches!(self.table.shallow(ty).kind(), TyKind::Ref(_, Mutability::Not) | TyKind::Ptr(..))
    }

    /// Upgrades the dereferences among the adjustments of `expr`, last first.
    fn upgrade_steps(&mut self, expr: ExprId) -> bool {
        let range = self.out.exprs[expr.index()].adjustments.clone();
        for at in range.clone().rev().map(|at| at as usize) {
            let is_first = at == range.start as usize;
            let source =
                if is_first { self.expr_ty(expr) } else { self.out.adjustments[at - 1].target };
            match self.out.adjustments[at].kind {
                Adjust::Deref if self.shares(source) => return false,
                Adjust::OverloadedDeref(Mutability::Not) => {
                    if !self.require_deref_mut(source, self.span(expr)) {
                        return false;
                    }
                    self.out.adjustments[at].kind = Adjust::OverloadedDeref(Mutability::Mut);
                }
                _ => {}
            }
        }
        true
    }

    pub(super) fn require_deref_mut(&mut self, ty: Ty, span: Span) -> bool {
        let bound = self.lang_bound(LangItem::DerefMut, &[ty]);
        let answer = self.table.evaluate(bound);
        if answer == types::Answer::Maybe {
            self.table.register(bound, self.cause(span));
        }
        answer != types::Answer::No
    }

    /// Upgrades an overloaded `*base` or `base[..]`, and the borrow that it takes.
    fn upgrade_operator(&mut self, expr: ExprId, base: ExprId, args: types::Args) -> bool {
        let span = self.span(expr);
        let method = if matches!(self.body[expr].kind, ExprKind::Deref(_)) {
            if !self.require_deref_mut(args[0], span) {
                return false;
            }
            self.lang_member(LangItem::DerefMut, sym!("deref_mut"))
        } else {
            self.lang_member(LangItem::IndexMut, sym!("index_mut"))
        };
        if self.out.item(expr).is_some_and(|item| item.def == method) {
            return false;
        }
        if args.len() == 2 {
            let cause = self.cause_for(span, Reason::IndexMut);
            self.table.register(self.lang_bound(LangItem::IndexMut, args), cause);
        }
        self.resolve_to_item(expr, method, args);
        let range = self.out.exprs[base.index()].adjustments.clone();
        for step in self.out.adjustments[range.start as usize..range.end as usize].iter_mut().rev()
        {
            let Some(place) = step.target.pointee() else { break };
            step.target = Ty::reference(place, Mutability::Mut);
            if step.kind != Adjust::Unsize {
                *step = borrow(place, Mutability::Mut);
                break;
            }
        }
        true
    }
}
