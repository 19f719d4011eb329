//! Statements about types, and the sets of them that generic code may assume.

use riddle_base::intern::{arena, strong_hash};
use riddle_base::{DefId, Site, Table};

use crate::{Args, Ty};

/// `args[0]: Trait<args[1..]>`. The `Fn` traits take their parameter types as one tuple.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TraitRef {
    pub def: DefId,
    pub args: Args,
}

impl TraitRef {
    pub fn new(def: DefId, args: impl IntoIterator<Item = Ty>) -> Self {
        Self { def, args: Ty::list(args) }
    }

    pub fn self_ty(self) -> Ty {
        self.args[0]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Predicate {
    Trait(TraitRef),
    /// `<args[0] as Trait<args[1..]>>::assoc == value`. For an unevaluated constant `assoc` is
    /// that constant.
    Projection {
        assoc: DefId,
        args: Args,
        value: Ty,
    },
}

impl From<TraitRef> for Predicate {
    fn from(trait_ref: TraitRef) -> Self {
        Predicate::Trait(trait_ref)
    }
}

impl Predicate {
    pub fn as_trait(self) -> Option<TraitRef> {
        if let Predicate::Trait(trait_ref) = self { Some(trait_ref) } else { None }
    }

    /// The trait's arguments, `Self` first.
    pub fn args(self) -> Args {
        match self {
            Predicate::Trait(TraitRef { args, .. }) | Predicate::Projection { args, .. } => args,
        }
    }
}

/// A predicate and the place where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub predicate: Predicate,
    pub site: Site,
}

/// What may be assumed about type parameters, supertraits included, and whether `impl Trait`
/// results are seen as their real types.
#[derive(Clone, Copy)]
pub struct ParamEnv(&'static EnvData);

struct EnvData {
    hash: u64,
    predicates: &'static [Predicate],
    reveals: bool,
}

riddle_base::interned_handle!(ParamEnv);

static ENVS: Table<EnvData> = Table::new();

impl ParamEnv {
    /// Assumes nothing, and keeps `impl Trait` opaque.
    pub const EMPTY: ParamEnv = {
        static DATA: EnvData = EnvData { hash: 0, predicates: &[], reveals: false };
        ParamEnv(&DATA)
    };

    /// Assumes nothing, and reveals `impl Trait`: the environment of concrete code.
    pub const CONCRETE: ParamEnv = {
        static DATA: EnvData = EnvData { hash: 1, predicates: &[], reveals: true };
        ParamEnv(&DATA)
    };

    /// Assumes exactly `predicates`; see [`elaborate`](crate::elaborate) for their supertraits.
    pub fn new(predicates: &[Predicate], reveals: bool) -> Self {
        if predicates.is_empty() {
            return if reveals { Self::CONCRETE } else { Self::EMPTY };
        }
        let hash = strong_hash(&(predicates, reveals));
        Self(ENVS.get_or_insert(
            hash,
            |known| known.predicates == predicates && known.reveals == reveals,
            || EnvData { hash, predicates: arena().alloc_slice_copy(predicates), reveals },
        ))
    }

    pub fn predicates(self) -> &'static [Predicate] {
        self.0.predicates
    }

    pub fn reveals(self) -> bool {
        self.0.reveals
    }

    /// The same assumptions, with `impl Trait` revealed.
    pub fn revealed(self) -> Self {
        if self.reveals() { self } else { Self::new(self.predicates(), true) }
    }
}

impl std::fmt::Debug for ParamEnv {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.predicates().fmt(f)
    }
}
