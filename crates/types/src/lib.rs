//! Types, signatures, the trait solver and the checks on items.
//!
//! Invariants:
//! - A [`Ty`] is interned, so two normalised types are equal exactly when their pointers are.
//! - What the item queries return is in terms of the item's own parameters and is not normalised:
//!   [`Fold::subst`] it, then normalise it.
//! - The error type satisfies every goal and unifies with everything.

mod api;
mod display;
mod fold;
mod hooks;
mod number;
mod predicate;
mod ty;

pub use api::*;
pub use fold::Fold;
pub use hooks::TypeHooks;
pub use predicate::{Bound, ParamEnv, Predicate, TraitRef};
pub use number::{FloatTy, IntTy};
pub use riddle_hir::Mutability;
pub use ty::{Args, ClosureKind, DynTy, FnHeader, FnSig, InferTy, ParamTy, Ty, TyFlags, TyKind, VarKind};
