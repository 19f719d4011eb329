//! `as` casts, once inference has allowed them.

use riddle_base::{DefKind, Span};
use riddle_hir::{ExprKind, Mutability};
use riddle_types::{self as types, Ty, TyKind};

use super::access::Taker;
use super::place::Intent;
use super::{Builder, Node};
use crate::{CastKind, ConstKind, Operand, Rvalue};

impl Builder<'_> {
    pub(super) fn cast(&mut self, node: Node, to: Ty, span: Span) -> Rvalue {
        use TyKind::{Adt, FnDef, FnPtr, Ptr, Ref, Tuple};
        let from = self.ty(node);
        let kind = match (from.kind(), to.kind()) {
            _ if from == to => return self.rvalue(node),
            (Adt(..), _) => return self.enum_to_integer(node, to, span),
            (Ref(target, _), Ptr(_, mutability)) => {
                let pointer = Ty::pointer(target, mutability);
                let reference = self.place(node, Intent::Read);
                let address = self.raw_borrow(reference.deref(target), mutability, span);
                return Rvalue::Cast(CastKind::Pointer, self.hold(pointer, address, span), to);
            }
            (FnDef(..), _) => {
                let pointer = types::callable_sig(self.db, self.env, from).map_or(to, Ty::fn_ptr);
                let reified = Rvalue::Cast(CastKind::ReifyFunction, self.operand(node), pointer);
                let kind =
                    if to.is_integral() { CastKind::PointerToInt } else { CastKind::Pointer };
                return Rvalue::Cast(kind, self.hold(pointer, reified, span), to);
            }
            (Ptr(_, Mutability::Not), Ptr(_, Mutability::Mut)) => {
                self.require_unsafe("casting `*const` to `*mut`", span);
                CastKind::Pointer
            }
            (Ref(..), Ref(target, _)) if target == Ty::str() => {
                self.require_unsafe("casting bytes to `&str`", span);
                CastKind::Pointer
            }
            (Tuple(_), _) => {
                self.require_unsafe("making a slice from a pointer and a length", span);
                CastKind::SliceFromParts
            }
            (_, Tuple(_)) => {
                self.require_unsafe("taking a slice apart", span);
                CastKind::SliceToParts
            }
            (Ptr(..) | FnPtr(_) | Ref(..), Ptr(..) | FnPtr(_) | Ref(..)) => CastKind::Pointer,
            (Ptr(..) | FnPtr(_), _) => CastKind::PointerToInt,
            (_, Ptr(..)) => CastKind::IntToPointer,
            _ => CastKind::Numeric,
        };
        Rvalue::Cast(kind, self.operand(node), to)
    }

    fn enum_to_integer(&mut self, node: Node, to: Ty, span: Span) -> Rvalue {
        // One discriminant may be written with another, before their enum has a layout.
        if self.owner.kind() != DefKind::Function
            && let (ExprKind::Path(_), TyKind::Int(int)) = (self.kind(node), to.kind())
            && let Some(item) =
                self.inference.item(node.id).filter(|it| it.def.kind() == DefKind::Variant)
            && let Some(value) = types::discriminant_of(self.db, item.def)
        {
            return Rvalue::Use(Operand::constant(to, ConstKind::Int(int.extend(value as u128))));
        }
        let (from, mut place) = (self.ty(node), self.place(node, Intent::Read));
        if !self.is_copy(from) {
            let value = self.take(place, Taker::Expression, span);
            place = self.temporary(from, span).into();
            self.assign(place, Rvalue::Use(value), span);
        }
        Rvalue::Discriminant(self.resolve(place))
    }
}
