//! Positions: relative to an item inside queries, and in bytes at the edges.

use crate::DefId;

/// The tokens `lo..hi`, counted from the first token of the owning item.
/// Comments and white space are not tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub lo: u32,
    pub hi: u32,
}

impl Span {
    pub fn new(lo: u32, hi: u32) -> Self {
        Self { lo, hi }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    pub fn first_token(self) -> Span {
        Span::new(self.lo, self.hi.min(self.lo + 1))
    }

    /// For a block, its closing brace.
    pub fn last_token(self) -> Span {
        Span::new(self.lo.max(self.hi.saturating_sub(1)), self.hi)
    }

    pub fn contains(self, other: Span) -> bool {
        self.lo <= other.lo && other.hi <= self.hi
    }

    pub fn within(self, owner: DefId) -> Site {
        Site { owner, span: self }
    }
}

/// A span, with the item that it is relative to. A closure's spans are relative to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub owner: DefId,
    pub span: Span,
}

/// The bytes `start..end` of a file's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TextRange {
    pub start: u32,
    pub end: u32,
}

impl TextRange {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub fn bytes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}
