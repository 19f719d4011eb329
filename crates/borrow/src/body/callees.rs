//! Whose summaries a body needs.

use indexmap::IndexSet;
use riddle_base::{Db, Span, query};
use riddle_mir::{Body, Call, Callee, CastKind, Rvalue, StatementKind};
use riddle_mono::{Instance, InstanceKind, Links, Vtable, signature};
use riddle_types::{Args, Fold, ParamEnv, TyKind};
use rustc_hash::FxBuildHasher;

use crate::slots::Slots;

/// Something that has a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Instance(Instance),
    /// A call through a function pointer with these parameters and result.
    Pointer(Args),
    /// A value becoming a `dyn`, as a function from the one to the other.
    Erasure(Vtable, ParamEnv),
}

impl Target {
    pub fn erasure(vtable: Vtable, env: ParamEnv) -> Self {
        let generic = vtable.concrete.has_params() || vtable.object.has_params();
        Target::Erasure(vtable, if generic { env } else { ParamEnv::CONCRETE })
    }

    /// What `call` runs; `None` for dropping a value that needs no drop.
    pub(super) fn of_call(body: &Body, links: &Links, call: &Call) -> Option<Self> {
        let instance = match call.callee {
            Callee::Item(def, args) => links.item(def, args),
            Callee::Pointer(pointer) => {
                let TyKind::FnPtr(sig) = pointer.ty(body).kind() else { return None };
                return Some(Target::Pointer(sig.types));
            }
        };
        match instance.kind() {
            InstanceKind::Intrinsic(def) if def.name() == riddle_base::sym!("drop_in_place") => {
                links.drop_glue(instance.args()[0]).map(Target::Instance)
            }
            _ => Some(Target::Instance(instance)),
        }
    }
}

#[derive(Debug, Default)]
pub struct Callees(pub IndexSet<Target, FxBuildHasher>);

/// Summaries are passed by position, so unlike a set's, this equality minds the order.
impl PartialEq for Callees {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_slice() == other.0.as_slice()
    }
}

/// All that the body of `instance` calls, drops or erases, each once, and the constants through
/// which it might store a reference.
#[query]
pub fn callees(db: &dyn Db, instance: Instance) -> Callees {
    let Some(body) = riddle_mono::body(db, instance) else { return Callees::default() };
    let statements = body.mir.blocks.values().flat_map(|block| &block.statements);
    let called = statements.filter_map(|statement| match &statement.kind {
        StatementKind::Call(call) => Target::of_call(body.mir, body.links, call),
        StatementKind::Drop { place, .. } => {
            body.links.drop_glue(place.ty(body.mir)).map(Target::Instance)
        }
        _ => None,
    });
    let erased =
        body.links.vtables.iter().map(|&(table, _)| Target::erasure(table, instance.env()));
    let mut slots = Slots::new(db, instance.env());
    let constants = body.links.instances().map(|(linked, _)| linked).filter(|&linked| {
        linked.is_constant() && !slots.shape(signature(db, linked).result()).invariant.is_empty()
    });
    Callees(called.chain(erased).chain(constants.map(Target::Instance)).collect())
}

/// Each function that the body of `instance` makes a pointer to, with the pointer's signature.
pub fn reified(db: &dyn Db, instance: Instance) -> Vec<(Args, Instance, Span)> {
    let body = riddle_mono::body(db, instance).filter(|body| body.links.has_reified());
    let Some(body) = body else { return Vec::new() };
    let statements = body.mir.blocks.values().flat_map(|block| &block.statements);
    let found = statements.filter_map(|statement| {
        if let StatementKind::Assign(_, Rvalue::Cast(kind, callable, pointer)) = statement.kind
            && matches!(kind, CastKind::ReifyFunction | CastKind::ReifyClosure)
            && let TyKind::FnPtr(sig) = pointer.kind()
        {
            return Some((sig.types, body.links.reified(callable.ty(body.mir)), statement.span));
        }
        None
    });
    found.collect()
}
