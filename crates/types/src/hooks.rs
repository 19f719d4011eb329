//! What types need from later stages.

use riddle_base::{Db, DefId};

use crate::{Args, ClosureKind, Ty};

/// Installed by the driver. Types are given in terms of the enclosing item's parameters.
pub struct TypeHooks {
    /// The real type of an `impl Trait` result.
    pub hidden_type: fn(&dyn Db, DefId) -> Ty,
    /// The type of a const argument whose parameter depends on inference.
    pub const_argument_ty: fn(&dyn Db, DefId) -> Ty,
    pub closure_kind: fn(&dyn Db, DefId) -> ClosureKind,
    /// The type of each field of a lambda's environment: a reference, unless captured by value.
    pub closure_captures: fn(&dyn Db, DefId) -> Args,
    /// The bits of an integer, `bool` or `char` constant or anonymous constant, given concrete
    /// arguments. `None` if it has a fault, which is reported at the constant.
    pub eval_const: fn(&dyn Db, DefId, Args) -> Option<u128>,
}
