//! Types, signatures, the trait solver and the checks on items.
//!
//! Invariants:
//! - A [`Ty`] is interned, so two normalised types are equal exactly when their pointers are.
//! - What the item queries return is in terms of the item's own parameters and is not normalised:
//!   [`Fold::subst`] it, then normalise it.
//! - The error type satisfies every goal and unifies with everything.

mod check;
mod consts;
mod display;
mod fold;
mod generics;
mod hooks;
mod impls;
mod item;
mod lower;
mod nesting;
mod number;
mod predicate;
mod properties;
mod solve;
mod ty;

pub use check::{check_item, check_package};
pub use consts::{const_value, declared_const_ty};
pub use fold::Fold;
pub use generics::{
    GenericParam, Generics, bounds_on, const_param_ty, elaborate, generics_of, is_trait_item,
    item_bounds, param_default, param_env, predicates_of, super_predicates, supertraits,
};
pub use hooks::TypeHooks;
pub use impls::{drop_impl, inherent_items, trait_impls};
pub use item::{
    AdtDef, FieldDef, ImplHeader, VariantDef, adt_def, assoc_type_named, discriminant_of,
    discriminant_ty, discriminants, fn_sig, impl_assoc_ty, impl_header, impl_item,
    signature_diagnostics, type_of, variant_def, why_not_dispatchable,
};
pub use lower::TyLowering;
pub use nesting::{AdtGraph, adts_named_by, check_nesting};
pub use number::{FloatTy, IntTy};
pub use predicate::{Bound, ParamEnv, Predicate, TraitRef};
pub use properties::{
    box_of, boxed_ty, callable_sig, field_types, implements, is_collectable, is_copy, is_sized,
    is_uninhabited, needs_drop,
};
pub use riddle_hir::Mutability;
pub use solve::{
    Answer, Cause, InferTable, Mismatch, Obligation, Selection, Snapshot, SolveError,
    SolveErrorKind, Step, check, holds, normalize, select,
};
pub use ty::{
    Args, ClosureKind, DynTy, FnHeader, FnSig, InferTy, ParamTy, Ty, TyFlags, TyKind, VarKind,
};
