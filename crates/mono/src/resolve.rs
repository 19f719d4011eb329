//! From a name and its arguments to the code that it stands for.

use riddle_base::{Db, DefId, DefKind, PackageKind, query};
use riddle_hir::{self as hir, AttrFlags, LangItem};
use riddle_mir::call_method;
use riddle_types::{
    self as types, Args, ClosureKind, FnSig, Fold, ParamEnv, Selection, TraitRef, Ty, TyKind,
    TypeHooks,
};

use crate::{Instance, InstanceKind};

/// What a use of `def` with normalised `args` runs: a function, a trait's method, a constructor, a
/// constant or a static. Concrete code passes `ParamEnv::CONCRETE`.
pub fn resolve(db: &dyn Db, env: ParamEnv, def: DefId, args: Args) -> Instance {
    if !types::is_trait_item(def) {
        return Instance::new(direct_kind(db, def), args, env);
    }
    resolve_trait_item(db, Instance::new(InstanceKind::Unresolved(def), args, env))
}

fn direct_kind(db: &dyn Db, def: DefId) -> InstanceKind {
    match def.kind() {
        DefKind::Struct | DefKind::Variant => InstanceKind::Constructor(def),
        DefKind::Function | DefKind::Static => {
            let item = hir::item(db, def);
            match &item.kind {
                _ if item.attrs.has(AttrFlags::INTRINSIC) => InstanceKind::Intrinsic(def),
                hir::ItemKind::Function(hir::Function { is_import: true, .. })
                | hir::ItemKind::Static(hir::Static { is_import: true, .. }) => {
                    InstanceKind::Import(def)
                }
                _ => InstanceKind::Item(def),
            }
        }
        _ => InstanceKind::Item(def),
    }
}

#[query(copy, on_cycle = unresolved)]
fn resolve_trait_item(db: &dyn Db, named: Instance) -> Instance {
    try_resolve(db, named).unwrap_or(named)
}

fn unresolved(_: &dyn Db, named: Instance) -> Instance {
    named
}

fn try_resolve(db: &dyn Db, named: Instance) -> Option<Instance> {
    let (item, args, env) = (named.def()?, named.args(), named.env());
    let trait_ = item.parent()?;
    let (trait_args, own_args) = args.split_at_checked(hir::generics(db, trait_).count())?;
    if args.has_error() {
        return None;
    }
    let selection = types::select(db, env, TraitRef::new(trait_, trait_args.iter().copied()))?;
    if let Some(kind) = ClosureKind::of_trait(db, trait_) {
        return resolve_call(db, named, kind, selection);
    }
    let kind = match selection {
        Selection::Impl(impl_, impl_args) => match types::impl_item(db, impl_, item) {
            Some(own) => {
                let args = Ty::list(impl_args.iter().chain(own_args));
                return Some(Instance::new(InstanceKind::Item(own), args, env));
            }
            None => InstanceKind::Item(item),
        },
        Selection::Builtin(_) if item.name() == "clone" => InstanceKind::Clone,
        Selection::Builtin(_) => InstanceKind::Item(item),
        Selection::Bound if matches!(args[0].kind(), TyKind::Dyn(_)) => {
            match item.kind() == DefKind::Function
                && types::why_not_dispatchable(db, item).is_none()
            {
                true => InstanceKind::Virtual(item),
                // The defaults of `std` mean the same as whatever overrides them.
                false if is_in_std(db, item) && hir::has_body(db, item) => InstanceKind::Item(item),
                false => return None,
            }
        }
        Selection::Bound | Selection::Ambiguous => return None,
    };
    Some(Instance::new(kind, args, env))
}

pub(crate) fn is_in_std(db: &dyn Db, def: DefId) -> bool {
    db.package_of(def).kind(db) == PackageKind::Std
}

/// A call through the `Fn` trait `kind`. Only a callable's own kind needs no adapter.
fn resolve_call(
    db: &dyn Db,
    named: Instance,
    kind: ClosureKind,
    selection: Selection,
) -> Option<Instance> {
    let (method, args, env) = (named.def()?, named.args(), named.env());
    let is_own_kind = |callable| own_call_kind(db, env, callable, args[1]) == Some(kind);
    let (kind, args) = match (args[0].kind(), selection) {
        (TyKind::Closure(def, [parent_args @ .., _]), _) if is_own_kind(args[0]) => {
            (InstanceKind::Item(def), parent_args)
        }
        (TyKind::Dyn(_), Selection::Bound) if is_own_kind(args[0]) => {
            (InstanceKind::Virtual(method), args)
        }
        (_, Selection::Impl(impl_, impl_args)) if is_own_kind(args[0]) => {
            (InstanceKind::Item(hir::member(db, impl_, riddle_base::sym!("call"))?), impl_args)
        }
        (TyKind::Param(_) | TyKind::Projection(..) | TyKind::Opaque(..), _) => return None,
        _ => match types::boxed_ty(db, args[0]) {
            Some(object)
                if kind == ClosureKind::FnOnce
                    && matches!(object.kind(), TyKind::Dyn(_))
                    && is_own_kind(object) =>
            {
                (InstanceKind::Virtual(method), Ty::args(&[object, args[1]]))
            }
            _ => (InstanceKind::CallAdapter(kind), args),
        },
    };
    Some(Instance::new(kind, args, env))
}

/// The one `Fn` trait for which a lambda, a `dyn` type or a type with an impl has code of its own.
pub(crate) fn own_call_kind(
    db: &dyn Db,
    env: ParamEnv,
    callable: Ty,
    params: Ty,
) -> Option<ClosureKind> {
    match callable.kind() {
        TyKind::Closure(def, _) => Some((db.hooks::<TypeHooks>().closure_kind)(db, def)),
        TyKind::Dyn(object) => {
            let traits = types::supertraits(db, object.trait_ref(callable)?);
            traits.iter().filter_map(|bound| ClosureKind::of_trait(db, bound.def)).min()
        }
        _ => {
            let goal = TraitRef::new(hir::lang_item(db, LangItem::FnOnce), [callable, params]);
            let Selection::Impl(impl_, _) = types::select(db, env, goal)? else { return None };
            ClosureKind::of_trait(db, types::impl_header(db, impl_).trait_ref?.def)
        }
    }
}

/// The signature of a call of `callable` through an `Fn` trait, with the parameters untupled.
pub(crate) fn call_signature(db: &dyn Db, env: ParamEnv, kind: ClosureKind, args: Args) -> FnSig {
    let declared = types::fn_sig(db, call_method(db, kind)).subst(args);
    let params = std::iter::once(declared.params()[0]).chain(args[1].children().iter().copied());
    FnSig::new(params, types::normalize(db, env, declared.result()))
}

/// `def` with its own parameters as arguments, under its own bounds.
pub fn identity(db: &dyn Db, def: DefId) -> Instance {
    let args = types::generics_of(db, def).identity;
    Instance::new(direct_kind(db, def), args, types::param_env(db, def))
}

/// What drops a `ty`, given `&mut ty`; `None` if nothing needs doing.
pub fn drop_glue(db: &dyn Db, env: ParamEnv, ty: Ty) -> Option<Instance> {
    let kind = match ty.kind() {
        TyKind::Dyn(_) => InstanceKind::VirtualDrop,
        TyKind::Param(_) | TyKind::Projection(..) | TyKind::Opaque(..) => {
            InstanceKind::UnresolvedDrop
        }
        _ => InstanceKind::DropGlue,
    };
    types::needs_drop(db, env.revealed(), ty).then(|| Instance::new(kind, Ty::args(&[ty]), env))
}

/// What a pointer made from this function item or capture-free lambda points at. For an import it
/// is the C function itself.
pub fn reify(db: &dyn Db, env: ParamEnv, callable: Ty) -> Instance {
    match callable.kind() {
        TyKind::FnDef(def, args) => addressable(db, resolve(db, env, def, args)),
        _ => Instance::new(InstanceKind::ReifiedClosure, Ty::args(&[callable]), env),
    }
}

/// `instance`, or a shim around it if it has no address or takes a hidden argument.
pub(crate) fn addressable(db: &dyn Db, instance: Instance) -> Instance {
    let def = match instance.kind() {
        InstanceKind::Intrinsic(def) | InstanceKind::Virtual(def) => def,
        InstanceKind::Item(def) if tracks_caller(db, instance) => def,
        _ => return instance,
    };
    Instance::new(InstanceKind::Reified(def), instance.args(), instance.env())
}

/// Whether it takes the caller's location as a hidden argument. No shim or virtual call does.
pub fn tracks_caller(db: &dyn Db, instance: Instance) -> bool {
    matches!(instance.kind(), InstanceKind::Item(def) if def.kind() == DefKind::Function && is_tracking(db, def))
}

/// The attribute on a trait's method holds for every impl of it.
#[query(copy)]
fn is_tracking(db: &dyn Db, function: DefId) -> bool {
    let declared = || {
        let impl_ = function.parent().filter(|parent| parent.kind() == DefKind::Impl)?;
        hir::member(db, hir::impl_data(db, impl_).trait_ref.as_ref()?.trait_def, function.name())
    };
    let is_marked = |def| hir::attrs(db, def).has(AttrFlags::TRACK_CALLER);
    let is_called_from_outside =
        hir::function(db, function).is_extern_c || hir::attrs(db, function).has(AttrFlags::TEST);
    !is_called_from_outside && (is_marked(function) || declared().is_some_and(is_marked))
}

/// The normalised parameters and result of any instance. A lambda's first is its environment.
#[query(copy)]
pub fn signature(db: &dyn Db, instance: Instance) -> FnSig {
    use InstanceKind::*;
    let (args, env) = (instance.args(), instance.env());
    let call_kind = |method: DefId| {
        types::is_trait_item(method).then(|| ClosureKind::of_trait(db, method.parent()?))?
    };
    let sig = match instance.kind() {
        Virtual(method) if call_kind(method) == Some(ClosureKind::FnOnce) => {
            let boxed = Ty::args(&[types::box_of(db, args[0]), args[1]]);
            return call_signature(db, env, ClosureKind::FnOnce, boxed);
        }
        Virtual(method) | Unresolved(method) if let Some(kind) = call_kind(method) => {
            return call_signature(db, env, kind, args);
        }
        CallAdapter(kind) => return call_signature(db, env, kind, args),
        DropGlue | VirtualDrop | UnresolvedDrop => {
            return FnSig::new([Ty::reference(args[0], hir::Mutability::Mut)], Ty::unit());
        }
        Clone => return FnSig::new([Ty::reference(args[0], hir::Mutability::Not)], args[0]),
        ReifiedClosure => {
            return args[0].as_closure().map_or_else(unknown_signature, |(_, _, sig)| sig);
        }
        Promoted(..) => return body_signature(db, instance),
        Item(def) | Intrinsic(def) | Import(def) | Virtual(def) | Unresolved(def)
        | Constructor(def) | Reified(def) => match def.kind() {
            DefKind::Closure => return body_signature(db, instance),
            DefKind::Function | DefKind::Struct | DefKind::Variant => types::fn_sig(db, def),
            _ => FnSig::new([], types::type_of(db, def)),
        },
    };
    types::normalize(db, env, sig.subst(args))
}

fn body_signature(db: &dyn Db, instance: Instance) -> FnSig {
    crate::body(db, instance).map_or_else(unknown_signature, |body| {
        FnSig::new(
            body.mir.parameters().map(|local| body.mir.locals[local].ty),
            body.mir.result_ty(),
        )
    })
}

fn unknown_signature() -> FnSig {
    FnSig::new([], Ty::error())
}
