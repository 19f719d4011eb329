//! Origins, and what a caller needs to know of the flows among them.

use cranelift_entity::{EntityRef, entity_impl};
use riddle_base::intern::Interner;
use smallvec::SmallVec;

/// A set of loans. After the fixed ones come the slots of the signature, the result's first, and in
/// a body, then those of its locals.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin(u32);
entity_impl!(Origin, "o");

pub type Origins = SmallVec<[Origin; 4]>;

impl Origin {
    /// Lives as long as the program.
    pub const STATIC: Origin = Origin(0);
    /// Whatever reaches it may be kept by C. It is never live.
    pub const FOREIGN: Origin = Origin(1);
    /// The source of each reference that `unsafe` code makes from a raw pointer.
    pub const FORGED: Origin = Origin(2);
    /// Stands for a slot of a constant, which holds no loan and takes none.
    pub const NOWHERE: Origin = Origin(3);
    const FIXED: usize = 4;

    pub fn of_slot(slot: usize) -> Origin {
        Origin::new(Self::FIXED + slot)
    }

    /// Its position after the fixed origins.
    pub fn slot(self) -> Option<usize> {
        self.index().checked_sub(Self::FIXED)
    }
}

/// Every loan of `from` is also one of `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Flow {
    pub from: Origin,
    pub to: Origin,
}

/// The flows among the slots of a signature, and from them to `static` and to C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Summary(&'static [Flow]);

static SUMMARIES: Interner<[Flow]> = Interner::new();

impl Summary {
    pub(crate) fn new(flows: impl IntoIterator<Item = Flow>) -> Self {
        let mut flows: SmallVec<[Flow; 16]> =
            flows.into_iter().filter(|f| f.from != f.to).collect();
        flows.sort_unstable();
        flows.dedup();
        Self(SUMMARIES.intern_slice(&flows))
    }

    /// The flows as plain numbers, for storing.
    pub fn to_pairs(self) -> Vec<(u32, u32)> {
        self.flows().map(|flow| (flow.from.0, flow.to.0)).collect()
    }

    pub fn from_pairs(pairs: &[(u32, u32)]) -> Self {
        Self::new(pairs.iter().map(|&(from, to)| Flow { from: Origin(from), to: Origin(to) }))
    }

    pub(crate) fn flows(self) -> impl Iterator<Item = Flow> + Clone {
        self.0.iter().copied()
    }

    /// Whether a caller that applies this summary also gets the effect of `flow`.
    pub(crate) fn covers(self, flow: Flow) -> bool {
        let reaches = |from| self.has(from, flow.to) || self.has(from, Origin::STATIC);
        reaches(flow.from) || self.flows().any(|it| it.from == flow.from && reaches(it.to))
    }

    fn has(self, from: Origin, to: Origin) -> bool {
        self.0.binary_search(&Flow { from, to }).is_ok()
    }
}
