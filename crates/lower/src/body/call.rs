//! Riddle's own calling convention, from both sides.

use riddle_base::{Db, DefKind, PackageKind};
use riddle_hir::{AttrFlags, Mutability};
use riddle_lir::{
    Callee, CompareOp, FunctionFlags, Param, ParamFacts, Signature, Type, Value, Values,
};
use riddle_mono::{DROP_SLOT, Instance, InstanceKind, tracks_caller, vtable_slot};
use riddle_types::{Ty, TyKind};

use super::{Emitter, Operand, Place};
use crate::repr::{Repr, repr};

/// A value, with its type.
pub(crate) type Argument<'a> = (Operand, &'a Repr);

const OWNED_MEMORY: Param =
    Param { ty: Type::Ptr, facts: ParamFacts::NON_NULL.union(ParamFacts::NO_ALIAS) };

/// A constant's value always comes back through memory, where the interpreter looks for it.
pub(super) fn returns_in_memory(instance: Instance, result: &Repr) -> bool {
    result.pieces.is_none() || instance.is_constant()
}

pub(crate) fn signature(
    db: &dyn Db,
    instance: Instance,
    params: impl Iterator<Item = Ty>,
    result: Ty,
) -> Signature {
    let result = repr(db, result);
    let mut signature = Signature { flags: flags(db, instance), ..Signature::default() };
    signature.flags.set(FunctionFlags::NO_RETURN, result.layout.is_uninhabited);
    if returns_in_memory(instance, result) {
        signature.params.push(OWNED_MEMORY);
    } else {
        signature.results.extend(result.pieces.iter().flatten().map(|piece| piece.ty));
    }
    for ty in params {
        let param = repr(db, ty);
        let Some(pieces) = &param.pieces else {
            signature.params.push(OWNED_MEMORY);
            continue;
        };
        signature.params.extend(pieces.iter().map(|&piece| {
            let facts =
                if piece.offset == 0 { reference_facts(db, ty) } else { ParamFacts::empty() };
            Param {
                ty: piece.ty,
                facts: if param.is_non_null(piece) { facts | ParamFacts::NON_NULL } else { facts },
            }
        }));
    }
    if !instance.is_constant() && tracks_caller(db, instance) {
        signature.params.push(Param { ty: Type::Ptr, facts: ParamFacts::NON_NULL });
    }
    signature
}

fn reference_facts(db: &dyn Db, ty: Ty) -> ParamFacts {
    match ty.kind() {
        TyKind::Ref(_, Mutability::Mut) => ParamFacts::NO_ALIAS,
        TyKind::Ref(target, _) if repr(db, target).is_frozen => {
            ParamFacts::NO_ALIAS | ParamFacts::READ_ONLY
        }
        _ => ParamFacts::empty(),
    }
}

fn flags(db: &dyn Db, instance: Instance) -> FunctionFlags {
    match instance.kind() {
        InstanceKind::Item(def) if def.kind() == DefKind::Function => {
            let meanings = [
                (AttrFlags::INLINE, FunctionFlags::INLINE_HINT),
                (AttrFlags::INLINE_ALWAYS, FunctionFlags::INLINE_ALWAYS),
                (AttrFlags::INLINE_NEVER, FunctionFlags::INLINE_NEVER),
                (AttrFlags::COLD, FunctionFlags::COLD),
            ];
            let attrs = riddle_hir::attrs(db, def);
            let meant = meanings.into_iter().filter(|it| attrs.has(it.0)).map(|it| it.1);
            let mut flags: FunctionFlags = meant.collect();
            let is_users = db.package_of(def).kind(db) != PackageKind::Std;
            flags.set(FunctionFlags::DEBUGGED, is_users && flags.is_empty());
            flags
        }
        InstanceKind::DropGlue | InstanceKind::Clone => FunctionFlags::empty(),
        _ => FunctionFlags::INLINE_HINT,
    }
}

impl<'a> Emitter<'a> {
    /// Calls any function but an intrinsic. A result that lives in memory goes to `target` if that
    /// is given, which nothing that the callee can reach may overlap.
    pub fn call_instance(
        &mut self,
        instance: Instance,
        mut args: Vec<Argument<'a>>,
        result: &'a Repr,
        target: Option<Place<'a>>,
    ) -> Operand {
        match instance.kind() {
            InstanceKind::Import(_) => self.call_import(instance, args, result),
            InstanceKind::Virtual(_) => {
                let receiver = std::mem::replace(&mut args[0].0, Operand::none()).scalars();
                args[0].0 = receiver[0].into();
                let method =
                    self.vtable_entry(receiver[1], vtable_slot(self.db, instance), Type::Ptr);
                self.call_riddle(Callee::Indirect(method), args, None, result, target)
            }
            InstanceKind::VirtualDrop => {
                self.drop_dynamically(&args.swap_remove(0).0.scalars());
                Operand::none()
            }
            _ => {
                let callee = instance.def().filter(|_| tracks_caller(self.db, instance));
                let location = callee.map(|callee| self.location_for(callee));
                let symbol = self.function_symbol(instance);
                self.call_riddle(Callee::Direct(symbol), args, location, result, target)
            }
        }
    }

    pub fn call_riddle(
        &mut self,
        callee: Callee,
        args: Vec<Argument<'a>>,
        location: Option<Value>,
        result: &'a Repr,
        target: Option<Place<'a>>,
    ) -> Operand {
        let mut values = Values::new();
        if result.pieces.is_none() {
            let target = target.unwrap_or_else(|| self.temporary(result));
            values.push(self.address(target));
        }
        for (value, repr) in args {
            match value {
                Operand::Scalars(scalars) => values.extend(scalars),
                memory => values.push(self.disposable(memory, repr)),
            }
        }
        values.extend(location);
        let types: smallvec::SmallVec<[Type; 8]> =
            result.pieces.iter().flatten().map(|piece| piece.ty).collect();
        let results = self.call(callee, &values, &types);
        if result.pieces.is_some() {
            Operand::Scalars(results)
        } else {
            Operand::Memory { addr: values[0], disposable: true }
        }
    }

    /// Calls drop glue, or `box_free`, on the scalars of a pointer.
    pub fn call_on_pointer(&mut self, instance: Instance, pointer: &[Value]) {
        if instance.kind() == InstanceKind::VirtualDrop {
            return self.drop_dynamically(pointer);
        }
        let symbol = self.function_symbol(instance);
        self.call(Callee::Direct(symbol), pointer, &[]);
    }

    fn drop_dynamically(&mut self, object: &[Value]) {
        let glue = self.vtable_entry(object[1], DROP_SLOT, Type::Ptr);
        let (needed, run, done) =
            (self.compare_with(CompareOp::Ne, glue, 0), self.new_block(), self.new_block());
        self.branch(needed, run, done);
        self.block = run;
        self.call(Callee::Indirect(glue), &object[..1], &[]);
        self.jump(done, &[]);
        self.block = done;
    }
}
