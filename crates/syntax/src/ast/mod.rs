//! The flat syntax tree. Every node is `Copy` and lives in a pool of an [`Ast`].
//!
//! Here a [`Span`] counts tokens from the start of the *file*; subtract the owning item's
//! `span.lo` to get the relative span that queries hold. No node of an item starts before it.
//! Parentheses are kept, and comments are found by position in [`Tokens`](crate::Tokens).

mod arena;
mod expr;
mod item;
mod ty;

pub use arena::{Ast, Id, List, Node};
pub use expr::*;
pub use item::*;
use riddle_base::{Span, Symbol};
pub use ty::*;

pub type ItemId = Id<Item>;
pub type ExprId = Id<Expr>;
pub type PatId = Id<Pat>;
pub type TypeId = Id<Type>;
pub type PathId = Id<Path>;

/// An identifier, a label (with its `'`), a tuple index, or one of `self`, `Self`, `super` and
/// `crate`. A name that an expansion invents starts with `$`; a missing name is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

impl Name {
    /// Whether the parser made this name up after reporting that one was needed.
    pub fn is_missing(self) -> bool {
        self.symbol.as_str().is_empty()
    }
}
