//! What the analysis of a body finds, as data. Spans and places are that body's.

use riddle_base::Span;
use riddle_mir::{BorrowKind, Local, Place};

use super::Target;
use crate::summary::{Flow, Summary};

#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub summary: Summary,
    pub conflicts: Vec<Conflict>,
    pub escapes: Vec<Escape>,
    pub breaches: Vec<(Breach, Vec<Hop>)>,
}

impl Verdict {
    pub fn is_clean(&self) -> bool {
        self.conflicts.is_empty() && self.escapes.is_empty() && self.breaches.is_empty()
    }
}

/// An access against a live loan.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub borrowed: Place,
    pub borrow_kind: BorrowKind,
    pub borrow_span: Span,
    pub place: Place,
    pub touch: Touch,
    pub span: Span,
    /// The loan was made in an earlier round of a loop.
    pub in_earlier_round: bool,
    /// How the loan reached what keeps it live.
    pub hops: Vec<Hop>,
    pub later_use: Option<LaterUse>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LaterUse {
    pub local: Local,
    pub span: Span,
    pub is_drop: bool,
}

/// What an access does, as far as loans care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    /// Reads only the variant or the length.
    Inspect,
    Share,
    /// The start of a two-phase borrow.
    Reserve,
    /// The first use of the two-phase borrow that was made at this point.
    Activate(u32),
    BorrowMutably,
    Move,
    Write,
    /// Drops the old value before a write.
    Replace,
    /// Drops the value at the end of its scope.
    Drop,
    EndStorage,
}

/// A loan of storage that the body owns, which is live where that storage ends or is kept by C.
#[derive(Debug, PartialEq)]
pub struct Escape {
    /// The local, or the field of it, that has to live on.
    pub owner: Place,
    pub borrow_span: Span,
    /// Where the storage would end; `None` if C keeps the reference and nothing else does.
    pub end: Option<Span>,
    pub hops: Vec<Hop>,
    pub later_use: Option<LaterUse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    /// A flow that `#[flow]` does not state.
    Contract,
    /// What a caller stores through the result goes where `#[flow]` does not say.
    SharedResult,
    /// A destructor keeps its `&mut self`.
    Destructor,
    /// A callback keeps a reference that `unsafe` code made.
    Lent,
}

/// One step of a loan's way through a body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hop {
    pub span: Span,
    pub to: Holder,
    /// The callee that passes it on, and the flow of its summary.
    pub through: Option<(Target, Flow)>,
    /// It reaches the owner of a place by way of an alias, and no statement says so.
    pub implied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Local(Local),
    /// The caller, through the result or this parameter.
    Caller(Local),
    Static,
    Foreign,
}
