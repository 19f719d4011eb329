//! The MIR of what the compiler supplies: drop glue, clones, call adapters and constructors.

use riddle_base::{Db, DefId, Span, sym};
use riddle_hir::{self as hir, LangItem, Mutability};
use riddle_mir::{
    AggregateKind, BinaryOp, Body, BodyBuilder, BorrowKind, Callee, ConstKind, DropKind, Local,
    Operand, Place, ProjectionKind, Rvalue, StatementKind, TerminatorKind, call_method,
};
use riddle_types::{self as types, ClosureKind, Fold, ParamEnv, Ty, TyKind};

use crate::resolve::own_call_kind;
use crate::{Instance, InstanceKind, signature};

/// `None` if the instance's types have errors.
pub(crate) fn build(db: &dyn Db, instance: Instance) -> Option<Body> {
    let (sig, args) = (signature(db, instance), instance.args());
    if sig.has_error() {
        return None;
    }
    let def = instance.def().unwrap_or_else(|| hir::lang_item(db, LangItem::Drop));
    let builder = BodyBuilder::new(def, Span::new(0, 1), sig.params(), sig.result());
    let mut shim = Shim { db, env: instance.env(), builder };
    match instance.kind() {
        InstanceKind::DropGlue => shim.drop_contents(first_parameter().deref(args[0]), args[0]),
        InstanceKind::Clone => shim.clone_value(first_parameter().deref(args[0]), args[0]),
        InstanceKind::CallAdapter(kind) => shim.adapt_call(kind, args[0], args[1])?,
        InstanceKind::Constructor(variant) => shim.construct(variant),
        InstanceKind::Reified(def) => shim.forward(Callee::Item(def, args), None, 0),
        InstanceKind::ReifiedClosure => {
            shim.call_empty_closure(args[0], Ty::tuple(sig.params().iter().copied()))?
        }
        _ => return None,
    }
    let returns = !sig.result().is_never();
    shim.builder.terminate(if returns {
        TerminatorKind::Return
    } else {
        TerminatorKind::Unreachable
    });
    Some(shim.builder.finish())
}

fn first_parameter() -> Place {
    Local::parameter(0).into()
}

fn result() -> Place {
    Local::RESULT.into()
}

struct Shim<'db> {
    db: &'db dyn Db,
    env: ParamEnv,
    builder: BodyBuilder,
}

impl Shim<'_> {
    fn borrow(&mut self, place: Place, mutability: Mutability) -> Operand {
        let kind = if mutability.is_mut() { BorrowKind::Mutable } else { BorrowKind::Shared };
        let ty = Ty::reference(place.ty(&self.builder.body), mutability);
        Operand::Move(self.builder.compute(ty, Rvalue::Ref(kind, place)))
    }

    fn lang_method(&self, trait_: LangItem, name: riddle_base::Symbol, self_ty: Ty) -> Callee {
        let method = hir::member(self.db, hir::lang_item(self.db, trait_), name);
        Callee::Item(method.expect("a lang trait has its method"), Ty::args(&[self_ty]))
    }

    /// Runs `each` with a local that counts through the array or slice.
    fn for_each_index(&mut self, sequence: Place, each: impl FnOnce(&mut Self, Local)) {
        let number = |value| Operand::constant(Ty::usize(), ConstKind::Int(value));
        let builder = &mut self.builder;
        let length = Operand::Copy(builder.compute(Ty::usize(), Rvalue::Len(sequence)));
        let index = builder.compute(Ty::usize(), Rvalue::Use(number(0)));
        let (test, then, otherwise) =
            (builder.new_block(), builder.new_block(), builder.new_block());
        builder.goto(test);
        builder.block = test;
        let more =
            builder.compute(Ty::bool(), Rvalue::Binary(BinaryOp::Lt, Operand::Copy(index), length));
        builder.terminate(TerminatorKind::If { condition: Operand::Move(more), then, otherwise });
        builder.block = then;
        each(self, index.local);
        let builder = &mut self.builder;
        builder.assign(index, Rvalue::Binary(BinaryOp::Add, Operand::Copy(index), number(1)));
        builder.goto(test);
        builder.block = otherwise;
    }

    fn drop(&mut self, place: Place) {
        if types::needs_drop(self.db, self.env, place.ty(&self.builder.body)) {
            self.builder.push(StatementKind::Drop { place, kind: DropKind::ScopeEnd });
        }
    }

    fn drop_contents(&mut self, place: Place, ty: Ty) {
        if let Some(inner) = types::boxed_ty(self.db, ty) {
            self.drop(place.deref(inner));
            return self.builder.push(StatementKind::FreeBox { place, kind: DropKind::ScopeEnd });
        }
        if let Some(element) = ty.element() {
            return self.for_each_index(place, |shim, index| {
                shim.drop(place.project(ProjectionKind::Index(index), element));
            });
        }
        if let Some((def, _)) = ty.as_adt() {
            if types::drop_impl(self.db, def).is_some() {
                let (callee, receiver) = (
                    self.lang_method(LangItem::Drop, sym!("drop"), ty),
                    self.borrow(place, Mutability::Mut),
                );
                let unit = self.builder.temporary(Ty::unit());
                self.builder.call(unit.into(), callee, [receiver]);
            }
            let adt = types::adt_def(self.db, def);
            if adt.is_enum {
                return self.drop_variants(place, ty, adt.variants.len() as u32);
            }
        }
        for (index, &field) in (0..).zip(types::field_types(self.db, self.env, ty, 0)) {
            self.drop(place.field(index, field));
        }
    }

    fn drop_variants(&mut self, place: Place, ty: Ty, count: u32) {
        let (start, end) = (self.builder.block, self.builder.new_block());
        let mut cases = Vec::new();
        for variant in 0..count {
            let fields = types::field_types(self.db, self.env, ty, variant as usize);
            if !fields.iter().any(|&field| types::needs_drop(self.db, self.env, field)) {
                continue;
            }
            self.builder.block = self.builder.new_block();
            cases.push((variant, self.builder.block));
            for (field, &ty) in (0..).zip(fields) {
                self.drop(place.project(ProjectionKind::VariantField { variant, field }, ty));
            }
            self.builder.goto(end);
        }
        self.builder.block = start;
        let otherwise = (cases.len() < count as usize).then_some(end);
        self.builder.terminate(match cases.is_empty() {
            true => TerminatorKind::Goto(end),
            false => TerminatorKind::SwitchVariant {
                place,
                cases: cases.into(),
                otherwise,
                is_drop: false,
            },
        });
        self.builder.block = end;
    }

    fn clone_value(&mut self, source: Place, ty: Ty) {
        if types::is_copy(self.db, self.env, ty) {
            return self.builder.assign(result(), Rvalue::Use(Operand::Copy(source)));
        }
        if let Some(element) = ty.element() {
            return self.for_each_index(source, |shim, index| {
                shim.clone_part(source, ProjectionKind::Index(index), element);
            });
        }
        for (index, &field) in (0..).zip(types::field_types(self.db, self.env, ty, 0)) {
            self.clone_part(source, ProjectionKind::Field(index), field);
        }
    }

    fn clone_part(&mut self, source: Place, step: ProjectionKind, ty: Ty) {
        let receiver = self.borrow(source.project(step, ty), Mutability::Not);
        let (callee, copy) =
            (self.lang_method(LangItem::Clone, sym!("clone"), ty), self.builder.temporary(ty));
        self.builder.call(copy.into(), callee, [receiver]);
        self.builder.assign(result().project(step, ty), Rvalue::Use(Operand::Move(copy.into())));
    }

    fn construct(&mut self, variant: DefId) {
        let fields =
            self.builder.body.parameters().map(|local| Operand::Move(local.into())).collect();
        let kind = AggregateKind::Adt { variant: hir::variant(self.db, variant).0 as u32 };
        self.builder.assign(result(), Rvalue::Aggregate(kind, fields));
    }

    /// Calls `callee` with `receiver`, and then with the shim's parameters after the first `skip`.
    fn forward(&mut self, callee: Callee, receiver: Option<Operand>, skip: usize) {
        let rest =
            self.builder.body.parameters().skip(skip).map(|local| Operand::Move(local.into()));
        self.builder.call(result(), callee, receiver.into_iter().chain(rest));
    }

    /// Calls the value in `place` through the `Fn` trait `kind`.
    fn call_place(&mut self, place: Place, kind: ClosureKind, params: Ty, skip: usize) {
        let args = Ty::args(&[place.ty(&self.builder.body), params]);
        let receiver = match kind {
            ClosureKind::Fn => self.borrow(place, Mutability::Not),
            ClosureKind::FnMut => self.borrow(place, Mutability::Mut),
            ClosureKind::FnOnce => Operand::Move(place),
        };
        self.forward(Callee::Item(call_method(self.db, kind), args), Some(receiver), skip);
    }

    fn adapt_call(&mut self, kind: ClosureKind, callable: Ty, params: Ty) -> Option<()> {
        let is_owned = kind == ClosureKind::FnOnce;
        let place = if is_owned { first_parameter() } else { first_parameter().deref(callable) };
        let own_kind = |callable| own_call_kind(self.db, self.env, callable, params);
        match (callable.kind(), types::boxed_ty(self.db, callable)) {
            (TyKind::FnDef(def, args), _) => self.forward(Callee::Item(def, args), None, 1),
            (TyKind::FnPtr(_), _) => self.forward(Callee::Pointer(Operand::Copy(place)), None, 1),
            (TyKind::Ref(target, mutability), _) => {
                let kind = if mutability.is_mut() { ClosureKind::FnMut } else { ClosureKind::Fn };
                self.call_place(place.deref(target), kind, params, 1);
            }
            (_, Some(inner)) if !is_owned => self.call_place(place.deref(inner), kind, params, 1),
            (_, Some(inner)) if matches!(inner.kind(), TyKind::Dyn(_)) => {
                self.call_place(place.deref(inner), own_kind(inner)?, params, 1);
            }
            (_, Some(inner)) => {
                let unboxed =
                    self.builder.compute(inner, Rvalue::Use(Operand::Move(place.deref(inner))));
                self.builder.push(StatementKind::FreeBox { place, kind: DropKind::ScopeEnd });
                self.call_place(unboxed, kind, params, 1);
                return Some(());
            }
            (_, None) => self.call_place(place, own_kind(callable)?, params, 1),
        }
        if is_owned && !self.builder.body.result_ty().is_never() {
            self.drop(place);
        }
        Some(())
    }

    fn call_empty_closure(&mut self, closure: Ty, params: Ty) -> Option<()> {
        let environment = self.builder.temporary(closure);
        self.builder.push(StatementKind::StorageLive(environment));
        let empty = Rvalue::Use(Operand::constant(closure, ConstKind::ZeroSized));
        self.builder.assign(environment.into(), empty);
        self.call_place(
            environment.into(),
            own_call_kind(self.db, self.env, closure, params)?,
            params,
            0,
        );
        if !self.builder.body.result_ty().is_never() {
            self.builder.push(StatementKind::StorageDead(environment));
        }
        Some(())
    }
}
