//! Items, resolved names, expanded macros and desugared bodies.
//!
//! Invariants:
//! - Nothing here knows types. A path is resolved as far as names alone allow.
//! - Every [`Span`](riddle_base::Span) is relative to the enclosing item ([`span_owner`]), so an
//!   edit to one body leaves every other item's results equal.
//! - An `Error` node has been reported already, and later stages stay silent about it.

mod attrs;
mod body;
mod fingerprint;
mod index;
mod item;
mod lang;
mod lint;
mod lower;
mod outline;
mod print;
mod queries;
mod resolve;
mod source;
mod types;

pub use attrs::*;
pub use body::*;
pub use fingerprint::{FilePrint, ItemPart, Meaning, Print, file_print, has_sealed_body, meaning};
pub use index::*;
pub use item::*;
pub use lang::*;
pub use lint::{lint_level, package_lints};
pub use outline::Namespace;
pub use print::{Printed, print_annotated, print_package};
pub use queries::*;
pub use resolve::{
    Importable, ScopeEntry, closest_name, import_candidates, importable, is_trait_in_scope,
    names_in_scope, resolve_names, scope_entries,
};
pub use source::{
    FileSource, declaring_source, docs, field_docs, file_source, import_edit, locate, name_site,
    print_expanded, span_owner,
};
pub use types::*;
