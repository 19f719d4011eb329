//! Names, identities, positions and inputs that every stage shares.
//!
//! Invariants:
//! - Interned values live as long as the process, compare by address, and hash by content. So the
//!   order of a hash table never depends on which thread interned a value first.
//! - A [`Span`] counts tokens from the start of its item, so editing a comment or another item
//!   changes no query result that holds one.

mod db;
mod def;
pub mod graph;
pub mod intern;
#[doc(hidden)]
pub mod memo;
pub mod memory;
mod numbered;
mod span;
mod symbol;
mod table;
mod task;

pub use db::{Database, Db, Dependency, File, Package, PackageKind, Reader, beside, par_map};
pub use def::{DefId, DefKind};
pub use riddle_query::query;
pub use span::{Site, Span, TextRange};
pub use symbol::Symbol;
pub use table::Table;
pub use task::Task;
