//! An instance: one piece of code with all of its generic arguments.

use std::fmt;

use riddle_base::intern::strong_hash;
use riddle_base::{DefId, DefKind, Table};
use riddle_types::{Args, ClosureKind, Fold, ParamEnv, Ty};

/// Interned, so equality is a pointer comparison. Its arguments are normalised, with `impl Trait`
/// revealed. They hold type parameters only while a generic definition is checked by itself.
#[derive(Clone, Copy)]
pub struct Instance(&'static InstanceData);

struct InstanceData {
    hash: u64,
    ordinal: u32,
    kind: InstanceKind,
    args: Args,
    env: ParamEnv,
}

riddle_base::interned_handle!(Instance);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstanceKind {
    /// The MIR of a function, constant, static or anonymous constant; or of a lambda, whose
    /// arguments are those of the item around it.
    Item(DefId),
    /// An entry of that definition's `Body::promoted`.
    Promoted(DefId, u32),

    // No body.
    Intrinsic(DefId),
    /// A function or static that C defines.
    Import(DefId),
    /// A trait's method on the `dyn` type `args[0]`. The receiver is a wide pointer (a `Box`, for
    /// `FnOnce`), and the function in [`vtable_slot`](crate::vtable_slot) takes its address half.
    Virtual(DefId),
    /// Drops the `dyn` type `args[0]`, through [`DROP_SLOT`](crate::DROP_SLOT), which is null if
    /// there is nothing to do. Takes `&mut args[0]`.
    VirtualDrop,
    /// A trait's method or constant, reached through a bound on a type parameter.
    Unresolved(DefId),
    /// Drops `args[0]`, a parameter or projection. Takes `&mut args[0]`.
    UnresolvedDrop,

    // Shims, whose MIR is made here.
    /// Drops the contents of a `&mut args[0]`.
    DropGlue,
    /// `Clone::clone` of the tuple, array, lambda or `Copy` type `args[0]`.
    Clone,
    /// Calls `args[0]` through this trait, with the elements of the tuple `args[1]`.
    CallAdapter(ClosureKind),
    /// A tuple struct or variant used as a function.
    Constructor(DefId),
    /// Gives an address and the plain signature to a function that lacks them: an intrinsic, a
    /// virtual method or one that is `#[track_caller]`.
    Reified(DefId),
    /// The lambda `args[0]`, which captures nothing, as a function without an environment.
    ReifiedClosure,
}

static INSTANCES: Table<InstanceData> = Table::new();

impl Instance {
    /// `env` is kept only if `args` hold type parameters.
    pub fn new(kind: InstanceKind, args: Args, env: ParamEnv) -> Self {
        let env = if args.has_params() { env.revealed() } else { ParamEnv::CONCRETE };
        let hash = strong_hash(&(kind, args, env));
        Self(INSTANCES.get_or_insert(
            hash,
            |known| (known.kind, known.args, known.env) == (kind, args, env),
            || InstanceData { hash, ordinal: INSTANCES.count(), kind, args, env },
        ))
    }

    /// A small number of its own, which differs from run to run.
    #[inline]
    pub fn ordinal(self) -> u32 {
        self.0.ordinal
    }

    /// The body of `def` with concrete arguments. For anything that may be a trait's item, an
    /// intrinsic or an import, use [`resolve`](crate::resolve).
    pub fn item(def: DefId, args: &[Ty]) -> Self {
        Self::new(InstanceKind::Item(def), Ty::args(args), ParamEnv::CONCRETE)
    }

    #[inline]
    pub fn kind(self) -> InstanceKind {
        self.0.kind
    }

    #[inline]
    pub fn args(self) -> Args {
        self.0.args
    }

    #[inline]
    pub fn env(self) -> ParamEnv {
        self.0.env
    }

    /// A hash of the content, the same in every process.
    pub fn stable_hash(self) -> u64 {
        self.0.hash
    }

    pub fn is_concrete(self) -> bool {
        !self.args().has_params()
    }

    /// The definition that it is made from, if there is one.
    pub fn def(self) -> Option<DefId> {
        use InstanceKind::*;
        match self.kind() {
            Item(def)
            | Promoted(def, _)
            | Intrinsic(def)
            | Import(def)
            | Virtual(def)
            | Unresolved(def)
            | Constructor(def)
            | Reified(def) => Some(def),
            VirtualDrop | UnresolvedDrop | DropGlue | Clone | CallAdapter(_) | ReifiedClosure => {
                None
            }
        }
    }

    /// Whether its MIR is made by the compiler. The spans of a shim mean nothing.
    pub fn is_shim(self) -> bool {
        use InstanceKind::*;
        matches!(
            self.kind(),
            DropGlue | Clone | CallAdapter(_) | Constructor(_) | Reified(_) | ReifiedClosure
        )
    }

    /// Whether it computes a constant or a static's first value, and so is never called.
    pub fn is_constant(self) -> bool {
        match self.kind() {
            InstanceKind::Promoted(..) => true,
            _ => self.def().is_some_and(|def| {
                matches!(def.kind(), DefKind::Const | DefKind::Static | DefKind::AnonConst)
            }),
        }
    }

    /// Entry `index` of the promoted constants that this instance's MIR names.
    pub fn promoted(self, index: u32) -> Instance {
        let def = self.def().expect("shims have no promoted constants");
        Instance::new(InstanceKind::Promoted(def, index), self.args(), self.env())
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{:?}", self.kind(), self.args())
    }
}
