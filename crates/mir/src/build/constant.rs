//! Literals, named constants, and the borrowed constant expressions that live in static memory.

use riddle_base::{DefKind, Span};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, BinaryOp, ExprId, ExprKind, LangItem, Literal, Path, Res};
use riddle_infer::{Adjust, Constant};
use riddle_types::{self as types, Ty, TyKind};
use rustc_hash::FxHashSet;

use super::place::Intent;
use super::scope::Extent;
use super::{Builder, Node};
use crate::{AggregateKind, BodyBuilder, ConstKind, Local, Operand, Rvalue, TerminatorKind};

fn literal(value: Literal, negated: bool, ty: Ty) -> ConstKind {
    match value {
        Literal::Bool(value) => ConstKind::Int(value.into()),
        Literal::Char(value) => ConstKind::Int(value.into()),
        Literal::Int(value, _) => {
            let bits = if negated { value.wrapping_neg() } else { value };
            ConstKind::Int(if let TyKind::Int(int) = ty.kind() { int.extend(bits) } else { bits })
        }
        Literal::Float(text, _) => {
            let single: f32 = text.as_str().parse().unwrap_or_default();
            let double: f64 = text.as_str().parse().unwrap_or_default();
            let (single, double) = if negated { (-single, -double) } else { (single, double) };
            ConstKind::Float { single: single.to_bits(), double: double.to_bits() }
        }
        Literal::Str(text) => ConstKind::Str(text),
        Literal::ByteStr(bytes) => ConstKind::Bytes(bytes),
        Literal::CStr(bytes) => {
            ConstKind::Bytes(riddle_base::intern::arena().alloc_slice_copy(&[bytes, &[0]].concat()))
        }
    }
}

impl Builder<'_> {
    pub(super) fn constant(&self, constant: Constant, ty: Ty) -> Operand {
        Operand::constant(
            ty,
            match constant {
                Constant::Literal { value, negated } => literal(value, negated, ty),
                Constant::Item(item) => ConstKind::Item(item.def, item.args),
            },
        )
    }

    pub(super) fn path(&self, expr: ExprId, path: &Path, ty: Ty) -> Rvalue {
        let kind = match (self.inference.item(expr), path.res()) {
            (Some(item), _) if item.def.kind() == DefKind::Const => {
                ConstKind::Item(item.def, item.args)
            }
            _ if matches!(ty.kind(), TyKind::FnDef(..)) => ConstKind::ZeroSized,
            (None, Some(Res::Param(param))) => {
                ConstKind::Generic(Ty::param(param.index, param.name))
            }
            (item, _) => {
                let variant = item.map_or(0, |item| self.variant_index(item.def));
                return Rvalue::Aggregate(AggregateKind::Adt { variant }, Box::new([]));
            }
        };
        Rvalue::Use(Operand::constant(ty, kind))
    }

    /// Whether a shared borrow of the value `node` can point to static memory.
    pub(super) fn lives_in_static_memory(&mut self, node: Node) -> bool {
        let is_part_of_item = matches!(self.extended.get(&node.id), Some(Extent::Static));
        self.is_constant(node)
            || is_part_of_item
                && !self.is_mutable_static()
                && self.is_frozen(self.ty(node), &mut FxHashSet::default())
                && !self.uses_outer_variable(node.id)
    }

    fn is_mutable_static(&self) -> bool {
        self.owner.kind() == DefKind::Static && hir::static_data(self.db, self.owner).is_mut
    }

    /// A temporary that the item's value points to is in read-only memory, and all uses share it.
    pub(super) fn require_unchanging(&mut self, node: Node, intent: Intent) {
        let reason = match intent {
            _ if self.is_mutable_static() => return,
            Intent::Change => "this is borrowed mutably",
            _ if self.is_frozen(self.ty(node), &mut FxHashSet::default()) => return,
            _ => "this may hold a cell, a lock or an atomic",
        };
        let message = "a constant or static cannot point to a temporary value that can change";
        let error = Diagnostic::error(60, message)
            .primary(self.site(self.span(node)), reason)
            .help("give the value a `static` of its own");
        self.report(error);
    }

    fn uses_outer_variable(&self, expr: ExprId) -> bool {
        let span = self.hir[expr].span;
        !self.hir.bindings.is_empty()
            && self.hir.exprs.values().any(|inner| match inner.kind {
                ExprKind::Local(it) => {
                    span.contains(inner.span) && !span.contains(self.hir[it].span)
                }
                _ => false,
            })
    }

    /// A `reference` to the value of `node`, which is worked out at compile time.
    pub(super) fn promote(&mut self, node: Node, reference: Ty) -> Operand {
        self.promote_with(reference, self.span(node), |this| this.store(Local::RESULT.into(), node))
    }

    /// A shared reference to the constant `value`.
    pub(super) fn promote_operand(&mut self, value: Operand, span: Span) -> Operand {
        let reference = Ty::reference(value.ty(&self.out.body), hir::Mutability::Not);
        self.promote_with(reference, span, |this| {
            this.out.assign(Local::RESULT.into(), Rvalue::Use(value))
        })
    }

    pub(super) fn promote_with(
        &mut self,
        reference: Ty,
        span: Span,
        write: impl FnOnce(&mut Self),
    ) -> Operand {
        let out = BodyBuilder::new(self.out.body.def, span, &[], reference.children()[0]);
        let body = self.nested(out, self.frame.closure, |this| {
            this.scoped(span, write);
            this.out.terminate(TerminatorKind::Return);
        });
        self.promoted.push(body);
        Operand::constant(reference, ConstKind::Promoted(self.promoted.len() as u32 - 1))
    }

    /// Whether `node` has a value that is known at compile time, never changes and needs no drop.
    fn is_constant(&mut self, node: Node) -> bool {
        if let Some((last, inner)) = self.peel(node) {
            return match last.kind {
                Adjust::Borrow { mutability, .. } => {
                    !mutability.is_mut() && self.is_constant(inner)
                }
                Adjust::Deref => {
                    matches!(self.ty(inner).kind(), TyKind::Ref(..)) && self.is_constant(inner)
                }
                Adjust::Unsize | Adjust::Reify | Adjust::Retype => self.is_constant(inner),
                _ => false,
            };
        }
        let ty = self.ty(node);
        let all = |this: &mut Self, parts: &[ExprId]| {
            parts.iter().all(|&it| this.is_constant(this.node(it)))
        };
        let is_builtin = self.inference.item(node.id).is_none();
        match self.kind(node) {
            ExprKind::Literal(_) => true,
            ExprKind::Path(_) => match self.inference.item(node.id).map(|item| item.def.kind()) {
                Some(DefKind::Static) => false,
                Some(DefKind::Const) => self.is_inert_value(ty),
                _ => self.is_plain_data(ty),
            },
            ExprKind::Block(block) => block.is_const && self.is_inert_value(ty),
            &ExprKind::Ref(mutability, inner) => {
                !mutability.is_mut() && (self.static_item(inner).is_some() || all(self, &[inner]))
            }
            &ExprKind::Unary(_, inner) => is_builtin && all(self, &[inner]),
            &ExprKind::Binary(op, left, right) => {
                is_builtin && self.cannot_trap(op, right) && all(self, &[left, right])
            }
            &ExprKind::Cast(inner, _) => {
                let from = self.inference.adjusted_ty(inner);
                let is_address = from.pointee().is_some()
                    || matches!(from.kind(), TyKind::FnDef(..) | TyKind::FnPtr(_));
                !(is_address && ty.is_integral()) && all(self, &[inner])
            }
            &ExprKind::Field(inner, _) | &ExprKind::Repeat(inner, _) => all(self, &[inner]),
            ExprKind::Tuple(parts) | ExprKind::Array(parts) => all(self, parts),
            ExprKind::Call { callee, args } => {
                self.constructed_variant(*callee).is_some()
                    && all(self, args)
                    && self.is_plain_data(ty)
            }
            ExprKind::Struct(literal) => {
                let mut parts = literal.fields.iter().map(|field| field.1).chain(literal.base);
                parts.all(|part| all(self, &[part])) && self.is_plain_data(ty)
            }
            ExprKind::Closure(closure) => self.closure_info(closure.def).captures.is_empty(),
            _ => false,
        }
    }

    /// Whether every value of `ty` needs no drop and cannot change behind a shared reference.
    fn is_inert_value(&mut self, ty: Ty) -> bool {
        !self.needs_drop(ty) && self.is_frozen(ty, &mut FxHashSet::default())
    }

    /// A division that might be by zero must wait until the program reaches it.
    fn cannot_trap(&self, op: BinaryOp, right: ExprId) -> bool {
        !matches!(op, BinaryOp::Div | BinaryOp::Rem)
            || matches!(
                self.hir[right].kind,
                ExprKind::Literal(Literal::Int(1.., _) | Literal::Float(..))
            )
    }

    /// Whether `ty` adds no destructor and no interior mutability to those of its fields.
    fn is_plain_data(&self, ty: Ty) -> bool {
        ty.as_adt().is_none_or(|(def, _)| {
            types::drop_impl(self.db, def).is_none()
                && hir::as_lang_item(self.db, def) != Some(LangItem::UnsafeCell)
        })
    }

    /// Whether a value of `ty` certainly cannot change behind a shared reference.
    fn is_frozen(&self, ty: Ty, seen: &mut FxHashSet<Ty>) -> bool {
        if super::is_scalar(ty) || !seen.insert(ty) {
            return true;
        }
        match ty.kind() {
            TyKind::Array(element, _) => self.is_frozen(element, seen),
            TyKind::Tuple(parts) => parts.iter().all(|&part| self.is_frozen(part, seen)),
            TyKind::Closure(..) => types::field_types(self.db, self.env, ty, 0)
                .iter()
                .all(|&it| self.is_frozen(it, seen)),
            TyKind::Adt(def, _)
                if hir::as_lang_item(self.db, def) != Some(LangItem::UnsafeCell) =>
            {
                (0..hir::adt(self.db, def).variants.len())
                    .flat_map(|variant| types::field_types(self.db, self.env, ty, variant))
                    .all(|&field| self.is_frozen(field, seen))
            }
            _ => false,
        }
    }
}
