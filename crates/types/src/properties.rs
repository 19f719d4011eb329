//! Questions about types that hold no inference variables.

use riddle_base::{Db, DefId, DefKind, query};
use riddle_hir::{self as hir, LangItem};

use crate::{
    Args, FnSig, Fold, Mutability, ParamEnv, TraitRef, Ty, TyKind, TypeHooks, adt_def, drop_impl,
    fn_sig, holds, normalize,
};

/// Only a type that contains itself, which is reported where it is declared, nests deeper by value.
const MAX_VALUE_DEPTH: u32 = 512;

/// Whether `ty` implements a lang trait that takes no arguments.
pub fn implements(db: &dyn Db, env: ParamEnv, ty: Ty, trait_: LangItem) -> bool {
    implements_in(db, narrowed(env, ty), ty, trait_)
}

#[query(copy, on_cycle = assume_implemented)]
fn implements_in(db: &dyn Db, env: ParamEnv, ty: Ty, trait_: LangItem) -> bool {
    holds(db, env, TraitRef::new(hir::lang_item(db, trait_), [ty]).into())
}

fn assume_implemented(_: &dyn Db, _: ParamEnv, _: Ty, _: LangItem) -> bool {
    true
}

/// `env` without its bounds if they cannot matter to `ty`, so that more questions share an answer.
fn narrowed(env: ParamEnv, ty: Ty) -> ParamEnv {
    match (ty.has_params(), ty.has(crate::TyFlags::OPAQUE | crate::TyFlags::CLOSURE)) {
        (true, _) => env,
        (false, true) => ParamEnv::new(&[], env.reveals()),
        (false, false) => ParamEnv::CONCRETE,
    }
}

/// Whether `ty` is `Copy`, and so needs no dropping, by its constructor alone.
fn is_plain_data(ty: Ty) -> bool {
    use TyKind::*;
    matches!(
        ty.kind(),
        Bool | Char
            | Never
            | Int(_)
            | Float(_)
            | Ptr(..)
            | FnDef(..)
            | FnPtr(_)
            | Error
            | Ref(_, Mutability::Not)
            | Tuple([])
    )
}

pub fn is_copy(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    is_plain_data(ty)
        || !matches!(ty.kind(), TyKind::Ref(..)) && implements(db, env, ty, LangItem::Copy)
}

pub fn is_sized(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    sized_tail(db, ty).is_none() || implements(db, env, ty, LangItem::Sized)
}

pub fn is_collectable(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    is_plain_data(ty) || implements(db, env, ty, LangItem::Collectable)
}

/// The type whose being sized decides it for `ty`, not normalised; `None` if `ty` always is.
pub(crate) fn sized_tail(db: &dyn Db, ty: Ty) -> Option<Ty> {
    use TyKind::*;
    match ty.kind() {
        Str | Slice(_) | Dyn(_) | Param(_) | Projection(..) | Opaque(..) => Some(ty),
        Adt(def, args) if def.kind() == DefKind::Struct => Some(struct_tail(db, def)?.subst(args)),
        _ => None,
    }
}

/// The type of a struct's last field, unless that is sized for all arguments.
#[query(copy, on_cycle = no_tail)]
fn struct_tail(db: &dyn Db, def: DefId) -> Option<Ty> {
    let last = adt_def(db, def).variants[0].fields.last()?.ty;
    let mut tail = last;
    while tail.as_adt().is_some() {
        tail = sized_tail(db, tail)?;
    }
    sized_tail(db, tail)?;
    match tail.kind() {
        TyKind::Param(param)
            if !crate::generics_of(db, def).params[param.index as usize].maybe_unsized =>
        {
            None
        }
        _ => Some(last),
    }
}

fn no_tail(_: &dyn Db, _: DefId) -> Option<Ty> {
    None
}

/// Whether dropping a `ty` might run code.
pub fn needs_drop(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    let is_inert = is_plain_data(ty) || matches!(ty.kind(), TyKind::Ref(..) | TyKind::Str);
    !is_inert && needs_drop_in(db, narrowed(env, ty), ty)
}

#[query(copy, on_cycle = holds_itself)]
fn needs_drop_in(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool {
    let any_field =
        |variant| field_types(db, env, ty, variant).iter().any(|&ty| needs_drop(db, env, ty));
    match ty.kind() {
        _ if ty.depth() > MAX_VALUE_DEPTH => true,
        TyKind::Array(_, length) if length.as_const() == Some(0) => false,
        TyKind::Array(element, _) | TyKind::Slice(element) => needs_drop(db, env, element),
        TyKind::Tuple(_) | TyKind::Closure(..) => any_field(0),
        TyKind::Adt(def, _) => match hir::as_lang_item(db, def) {
            Some(LangItem::ManuallyDrop | LangItem::MaybeUninit) => false,
            Some(LangItem::Box) => true,
            _ => {
                drop_impl(db, def).is_some() || (0..adt_def(db, def).variants.len()).any(any_field)
            }
        },
        TyKind::Dyn(_) => true,
        _ => !is_copy(db, env, ty),
    }
}

fn holds_itself(_: &dyn Db, _: ParamEnv, _: Ty) -> bool {
    false
}

/// Whether no value of `ty` can exist: `!`, an empty enum, or something that holds one by value.
pub fn is_uninhabited(db: &dyn Db, ty: Ty) -> bool {
    match ty.kind() {
        TyKind::Never => true,
        TyKind::Tuple(elements) => elements.iter().any(|&element| is_uninhabited(db, element)),
        TyKind::Array(element, length) => {
            length.as_const().is_some_and(|length| length > 0) && is_uninhabited(db, element)
        }
        TyKind::Adt(..) => ty.depth() <= MAX_VALUE_DEPTH && is_uninhabited_adt(db, ty),
        _ => false,
    }
}

#[query(copy, on_cycle = assume_inhabited)]
fn is_uninhabited_adt(db: &dyn Db, ty: Ty) -> bool {
    let Some((def, args)) = ty.as_adt() else { return false };
    hir::as_lang_item(db, def) != Some(LangItem::MaybeUninit)
        && (adt_def(db, def).variants.iter()).all(|variant| {
            variant.fields.iter().any(|field| is_uninhabited(db, field.ty.subst(args)))
        })
}

fn assume_inhabited(_: &dyn Db, _: Ty) -> bool {
    false
}

/// The normalised types of the fields of a struct, tuple or lambda (`variant` 0) or of a variant.
pub fn field_types(db: &dyn Db, env: ParamEnv, ty: Ty, variant: usize) -> Args {
    let fields = match ty.kind() {
        TyKind::Tuple(elements) => return elements,
        TyKind::Adt(def, args) => Ty::list(
            adt_def(db, def).variants[variant].fields.iter().map(|field| field.ty.subst(args)),
        ),
        TyKind::Closure(def, args) => {
            (db.hooks::<TypeHooks>().closure_captures)(db, def).subst(args)
        }
        _ => return &[],
    };
    normalize(db, env, fields)
}

/// `T`, if `ty` is `Box<T>`.
pub fn boxed_ty(db: &dyn Db, ty: Ty) -> Option<Ty> {
    match ty.kind() {
        TyKind::Adt(def, &[inner]) if def.name() == "Box" => {
            (hir::as_lang_item(db, def) == Some(LangItem::Box)).then_some(inner)
        }
        _ => None,
    }
}

/// `Box<inner>`.
pub fn box_of(db: &dyn Db, inner: Ty) -> Ty {
    Ty::adt(hir::lang_item(db, LangItem::Box), [inner])
}

/// The normalised signature of a `FnDef`, `FnPtr` or `Closure`, without a lambda's environment.
pub fn callable_sig(db: &dyn Db, env: ParamEnv, ty: Ty) -> Option<FnSig> {
    match ty.kind() {
        TyKind::FnDef(def, args) => Some(normalize(db, env, fn_sig(db, def).subst(args))),
        TyKind::FnPtr(sig) => Some(sig),
        _ => ty.as_closure().map(|(_, _, sig)| sig),
    }
}
