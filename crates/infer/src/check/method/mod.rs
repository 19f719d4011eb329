//! Method calls and `Type::item` paths: from a pick to its arguments and adjustments.

mod probe;

use riddle_hir::{ExprId, GenericArgs, Mutability, Name};
use riddle_types::{self as types, Fold, Ty, TyKind, VarKind};
use smallvec::{SmallVec, smallvec};

pub(super) use self::probe::{Candidate, Misses, Mode, TraitItems};
use self::probe::{Pick, Receive};
use super::autoderef::{Autoderef, Steps, borrow};
use super::call::Call;
use super::path::CALL_ARGUMENTS;
use super::{Checker, Expect};
use crate::result::{Adjust, Adjustment, FieldCall, ItemRef, Resolution};

/// Every type that a receiver can be seen as.
struct Receiver {
    /// Its own type, each that it dereferences to, and last the slice of an array.
    types: SmallVec<[Ty; 4]>,
    derefs: Steps,
}

impl Checker<'_> {
    pub(super) fn check_method_call(
        &mut self,
        expr: ExprId,
        receiver: ExprId,
        name: Name,
        generics: Option<&GenericArgs>,
        args: &[ExprId],
        expect: Expect,
    ) -> Ty {
        let ty = self.check_expr(receiver, Expect::Nothing);
        let Some(mut seen) = self.see_receiver(receiver, ty, name) else {
            return self.check_orphans(args);
        };
        let mut found = self.probe(&seen.types, name.symbol, Mode::Method);
        if found.is_err() && self.settle_number(&mut seen.types) {
            found = self.probe(&seen.types, name.symbol, Mode::Method);
        }
        let pick = match found {
            Ok(pick) => pick,
            Err(misses) => {
                if misses.ambiguous.is_empty()
                    && let Some(result) = self.check_field_call(expr, receiver, name, args, expect)
                {
                    return result;
                }
                if !self.is_excused(ty) {
                    let diagnostic =
                        self.unknown_method(expr, receiver, &seen.types, name, &misses);
                    self.error(diagnostic);
                }
                return self.check_orphans(args);
            }
        };
        let adjusted = self.adjust_receiver(receiver, &seen, &pick);
        let ItemRef { def, args: generic_args } =
            self.confirm(pick.candidate, adjusted, name, generics);
        self.table.register_bounds(def, generic_args, self.cause(name.span));
        self.forbid_explicit_drop(def, name.span);
        self.resolve_to_item(expr, def, generic_args);
        let sig = self.reveal_own_opaques(types::fn_sig(self.db, def).subst(generic_args));
        let sig = self.normalize(sig, name.span);
        self.check_args(&Call { span: name.span, def: Some(def), sig, skipped: 1, args }, expect)
    }

    /// `None` if the receiver's type is wrong or not known yet.
    fn see_receiver(&mut self, receiver: ExprId, ty: Ty, name: Name) -> Option<Receiver> {
        let mut autoderef = Autoderef::new(self.known(ty), name.span);
        let mut types = SmallVec::new();
        loop {
            // A smart pointer to something still open has methods of its own to offer.
            let is_pointer = |ty: &Ty| !matches!(ty.kind(), TyKind::Ref(..));
            if autoderef.ty.is_general_var()
                && types.iter().any(is_pointer)
                && self.has_method(&types, name)
            {
                break;
            }
            self.require_known_step(receiver, &mut autoderef);
            if autoderef.ty.is_error() {
                return None;
            }
            types.push(self.table.resolve(autoderef.ty));
            if !self.step(&mut autoderef) {
                break;
            }
        }
        if let TyKind::Array(element, _) = autoderef.ty.kind() {
            types.push(Ty::slice(element));
        }
        Some(Receiver { types, derefs: autoderef.steps })
    }

    fn has_method(&mut self, types: &[Ty], name: Name) -> bool {
        let is_inherent = |pick: Pick| {
            pick.candidate
                .item
                .parent()
                .is_some_and(|parent| parent.kind() == riddle_base::DefKind::Impl)
        };
        self.probe(types, name.symbol, Mode::Method).is_ok_and(is_inherent)
    }

    /// Makes an `i32` or an `f64` of a receiver that is an open number. Says whether it was one.
    fn settle_number(&mut self, types: &mut [Ty]) -> bool {
        let Some(TyKind::Infer(var)) = types.last().map(|last| last.kind()) else { return false };
        let default = if var.kind == VarKind::Float { Ty::f64() } else { Ty::i32() };
        let settled = self.table.unify(types[types.len() - 1], default).is_ok();
        types.iter_mut().for_each(|ty| *ty = self.table.resolve(*ty));
        settled
    }

    /// Records the steps from the receiver to the method's first argument, and gives its type.
    fn adjust_receiver(&mut self, receiver: ExprId, seen: &Receiver, pick: &Pick) -> Ty {
        let is_unsized = pick.step > seen.derefs.len();
        let taken = pick.step.min(seen.derefs.len());
        let mut steps: Steps = seen.derefs[..taken].into();
        let ty = seen.types[taken];
        match (pick.receive, ty.kind()) {
            (Receive::Borrowed(mutability), _) => {
                steps.push(borrow(ty, mutability));
                if is_unsized {
                    let target = Ty::reference(seen.types[pick.step], mutability);
                    steps.push(Adjustment { kind: Adjust::Unsize, target });
                }
            }
            (Receive::AsIs, TyKind::Ref(target, Mutability::Mut)) => {
                steps.push(Adjustment { kind: Adjust::Deref, target });
                steps.push(borrow(target, Mutability::Mut));
            }
            (Receive::ConstPointer, TyKind::Ptr(target, _)) => {
                steps.push(Adjustment {
                    kind: Adjust::Retype,
                    target: Ty::pointer(target, Mutability::Not),
                });
            }
            _ => {}
        }
        self.adjust(receiver, &steps);
        steps.last().map_or(ty, |last| last.target)
    }

    /// Gives the candidate its generic arguments, such that it applies to `subject`.
    fn confirm(
        &mut self,
        candidate: Candidate,
        subject: Ty,
        name: Name,
        written: Option<&GenericArgs>,
    ) -> ItemRef {
        let leading = self.parent_args(candidate);
        let declared = self.normalize(candidate.subject.subst(leading), name.span);
        self.demand_same(name.span, declared, subject);
        // Known arguments spare the signature and the bounds a variable each.
        let leading = self.table.resolve(leading);
        let args = self.written_args(candidate.item, leading, written, name.span, CALL_ARGUMENTS);
        ItemRef { def: candidate.item, args }
    }

    /// `x.f(..)` where `f` is a field that can be called.
    fn check_field_call(
        &mut self,
        expr: ExprId,
        receiver: ExprId,
        name: Name,
        args: &[ExprId],
        expect: Expect,
    ) -> Option<Ty> {
        let field = self.find_field(receiver, self.expr_ty(receiver), name).ok()?;
        let mut autoderef = Autoderef::new(field.ty, name.span);
        let (callable, sig) = self.find_callable(expr, &mut autoderef, args.len())?;
        if !field.is_visible {
            self.error(self.private_field(field.owner, name));
        }
        self.adjust(receiver, &field.steps);
        let mut derefs = autoderef.steps.to_vec();
        if self.calls_mutably(callable) {
            let mut source = field.ty;
            for step in &mut derefs {
                if step.kind != Adjust::Deref && self.require_deref_mut(source, name.span) {
                    step.kind = Adjust::OverloadedDeref(Mutability::Mut);
                }
                source = step.target;
            }
            self.use_mutably(receiver);
        }
        let call = FieldCall { field: field.index, field_ty: field.ty, derefs, callable };
        self.resolve_to(expr, Resolution::FieldCall(Box::new(call)));
        Some(self.check_args(&Call { span: name.span, def: None, sig, skipped: 0, args }, expect))
    }

    /// The function or constant `owner::name`. `None` has been reported.
    pub(super) fn resolve_associated(
        &mut self,
        owner: Ty,
        name: Name,
        written: Option<&GenericArgs>,
    ) -> Option<ItemRef> {
        let owner = self.known(owner);
        let types: SmallVec<[Ty; 1]> = smallvec![self.table.resolve(owner)];
        if types[0].has_error() {
            return None;
        }
        match self.probe(&types, name.symbol, Mode::Path) {
            Ok(pick) => Some(self.confirm(pick.candidate, owner, name, written)),
            Err(_) if self.is_excused(owner) => None,
            Err(misses) => {
                let diagnostic = self.unknown_associated(types[0], name, &misses);
                self.error(diagnostic);
                None
            }
        }
    }
}
